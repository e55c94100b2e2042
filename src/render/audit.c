#include "render/audit.h"

#include "render/dispute.h"
#include "render/worker_pool.h"
#include "shared/exact_math.h"

// However small, a check takes a GPU some milliseconds, so they are gathered for this long.
#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)
#define LONGEST_INTERVAL_NS NS_PER_SECOND
// A check takes the others a hundredth of the frame's time so far, within these bounds, since the
// frame's end may have to wait for it. Only a binding share makes it longer.
#define SHORTEST_CHECK_NS NS_PER_MS
#define LONGEST_CHECK_NS (10 * NS_PER_MS)
#define MOST_FILLED_ROWS 256
#define MOST_CHECK_PIXELS 65536

// These hold unless the policy is binding.
#define SPARE_SHARE 0.1       // Of the other devices' time.
#define MOST_WAITING_CHECKS 2 // For each device.
#define PATIENCE_NS (500 * NS_PER_MS)

void audit_free(Audit *audit)
{
    free(audit->checks.items);
    free(audit->auditees);
    *audit = (Audit){0};
}

// In paths a nanosecond; negative if there is no other device.
static double rate_of_others(const Worker *worker)
{
    const Renderer *renderer = worker->renderer;
    double rate = -1;
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        if (place != worker->place && worker_can_audit(&renderer->workers[place]))
            rate = fmax(rate, 0) + renderer->paces[place].rate;
    return rate;
}

static void remove_check(Audit *audit, size_t index)
{
    memmove(&audit->checks.items[index], &audit->checks.items[index + 1],
            (--audit->checks.count - index) * sizeof(Check));
}

static void add_checks(Worker *worker, CheckKind kind, const UnitOrder *order, const uint64_t *sums,
                       uint32_t rows)
{
    Audit *audit = &worker->renderer->frame->audit;
    uint32_t most_rows = MAX_OF(MOST_CHECK_PIXELS / order->tiling.tile_width, 1);
    Check check = {.kind = kind,
                   .rows = {.range = order->unit.range,
                            .spread = rows,
                            .shift = mix_bits((uint32_t)order->unit.id)},
                   .author = worker->place,
                   .holder = NO_INDEX};
    for (; check.rows.first < rows; check.rows.first += most_rows) {
        check.id = ++audit->checks_made;
        check.rows.count = MIN_OF(rows - check.rows.first, most_rows);
        check.claim = row_sample_digest(&check.rows, &order->tiling, sums);
        if (!LIST_PUSH(audit->checks, check))
            return;
    }
}

void audit_note_result(Worker *worker, const UnitOrder *order, const uint64_t *sums)
{
    Renderer *renderer = worker->renderer;
    Frame *frame = renderer->frame;
    Audit *audit = &frame->audit;
    AuditPolicy policy = frame->job.audit;
    double others_rate = rate_of_others(worker), own_rate = renderer->paces[worker->place].rate;
    if (policy.share == 0 || others_rate < 0 || !worker_can_audit(worker))
        return;
    if (!audit->auditees) {
        audit->auditees = NEW_ARRAY(Auditee, renderer->worker_count);
        audit->start_ns = clock_now_ns();
    }
    if (!audit->auditees)
        return;
    size_t waiting = 0;
    for (size_t i = audit->checks.count; i-- > 0;) {
        const Check *check = &audit->checks.items[i];
        waiting += check->author == worker->place && check->kind == CHECK_ROUTINE;
        if (check->author == worker->place && check->kind == CHECK_LATEST)
            remove_check(audit, i);
    }

    Auditee *auditee = &audit->auditees[worker->place];
    double row_paths = (double)order->tiling.tile_width * order->unit.range.sample_count;
    double all_rows = (double)unit_row_count(order), share = policy.share;
    if (!policy.is_binding && own_rate > 0)
        share = fmin(share, SPARE_SHARE * others_rate / own_rate);
    auditee->owed_paths += share * all_rows * row_paths;
    int64_t now_ns = clock_now_ns(), elapsed_ns = now_ns - audit->start_ns;
    double fitting_rows =
        floor(fmin(others_rate, 4 * own_rate) *
              (double)CLAMPED(elapsed_ns / 100, SHORTEST_CHECK_NS, LONGEST_CHECK_NS) / row_paths);
    double most_rows = policy.is_binding ? all_rows : CLAMPED(fitting_rows, 1, all_rows);
    double owed_rows = auditee->owed_paths / row_paths;
    double rows =
        CLAMPED(fmax(round(owed_rows), fmin(fitting_rows, MOST_FILLED_ROWS)), 1, most_rows);

    int64_t waited_ns = now_ns - MAX_OF(auditee->checked_ns, audit->start_ns);
    bool is_due = owed_rows >= most_rows ||
                  waited_ns >= CLAMPED(elapsed_ns / 2, SHORTEST_INTERVAL_NS, LONGEST_INTERVAL_NS);
    is_due &= policy.is_binding || waiting < MOST_WAITING_CHECKS;
    // However few its rows, a check needs all the light paths of the unit's samples.
    double light_paths =
        (double)frame_job_light_paths(&frame->job) * order->unit.range.sample_count;
    if (!policy.is_binding && light_paths > 0) {
        is_due &= light_paths <= SPARE_SHARE * others_rate * (double)waited_ns;
        if (!is_due && light_paths > others_rate * LONGEST_CHECK_NS)
            return;
    }
    if (is_due)
        *auditee = (Auditee){.owed_paths = fmax(auditee->owed_paths - rows * row_paths, 0),
                             .checked_ns = now_ns};
    add_checks(worker, is_due ? CHECK_ROUTINE : CHECK_LATEST, order, sums, (uint32_t)rows);
}

static bool may_take(const Audit *audit, const Check *check, const Worker *worker)
{
    if (!worker_can_audit(worker) || check->kind == CHECK_LATEST)
        return false;
    if (check->kind == CHECK_ROUTINE)
        return !audit->is_disputed && check->author != worker->place;
    return check->kind == CHECK_REPEAT ? check->author == worker->place
                                       : !is_party(audit, worker->place);
}

uint64_t audit_take(Worker *worker, UnitOrder *order)
{
    Frame *frame = worker->renderer->frame;
    Audit *audit = &frame->audit;
    for (size_t i = 0; i < audit->checks.count && !frame->status.end_ns; i++) {
        Check *check = &audit->checks.items[i];
        if (check->holder != NO_INDEX || !may_take(audit, check, worker))
            continue;
        *order = (UnitOrder){
            .constants = frame->constants,
            .photon_plan = frame->job.photon_plan,
            .tiling = frame->tiling,
            .unit = {.id = AUDIT_UNIT | check->id,
                     .launch_paths = pace_launch_paths(&worker->renderer->paces[worker->place])}};
        if (!row_sample_order(&check->rows, order))
            return 0;
        check->holder = worker->place;
        return check->id;
    }
    return 0;
}

void audit_finish(Worker *worker, uint64_t id, RowDigest answer)
{
    Renderer *renderer = worker->renderer;
    Audit *audit = &renderer->frame->audit;
    for (size_t i = 0; i < audit->checks.count; i++) {
        Check check = audit->checks.items[i];
        if (check.id != id)
            continue;
        remove_check(audit, i);
        if (check.kind != CHECK_ROUTINE)
            dispute_hear(worker, &check, answer);
        else if (answer.hash == check.claim.hash)
            renderer->workers[check.author].status.work.audited_samples += answer.samples;
        else if (!audit->is_disputed)
            dispute_open(worker, &check, answer);
        return;
    }
}

void audit_release_checks(Audit *audit, uint32_t place)
{
    for (size_t i = 0; i < audit->checks.count; i++)
        if (audit->checks.items[i].holder == place)
            audit->checks.items[i].holder = NO_INDEX;
}

// A far slower device must not hold up each frame of an animation, least of all in vain.
static int64_t patience_ns(const Worker *worker, const Check *check)
{
    const Renderer *renderer = worker->renderer;
    bool is_slow = 4 * renderer->paces[worker->place].rate < renderer->paces[check->author].rate;
    if (!is_slow || !renderer->frame->job.continues)
        return PATIENCE_NS;
    int64_t share_ns = (clock_now_ns() - renderer->frame->audit.start_ns) / 50;
    return share_ns < 2 * SHORTEST_CHECK_NS ? 0 : MIN_OF(share_ns, PATIENCE_NS);
}

static bool is_awaited(const Renderer *renderer, const Check *check, int64_t waited_ns)
{
    const Frame *frame = renderer->frame;
    for (const Worker *worker = renderer->workers;
         worker < renderer->workers + renderer->worker_count; worker++) {
        bool is_prompt =
            worker_is_ready(worker) && !worker->behind && waited_ns < patience_ns(worker, check);
        if (may_take(&frame->audit, check, worker) && (frame->job.audit.is_binding || is_prompt))
            return true;
    }
    return false;
}

bool audit_concludes(Renderer *renderer)
{
    Audit *audit = &renderer->frame->audit;
    if (!audit->whole_since_ns) {
        audit->whole_since_ns = pool_awake_ns(renderer);
        for (size_t i = 0; i < audit->checks.count; i++)
            if (audit->checks.items[i].kind == CHECK_LATEST)
                audit->checks.items[i].kind = CHECK_ROUTINE;
        monitor_notify(&renderer->monitor);
    }
    if (audit->is_disputed || audit->has_convicted)
        return false;
    int64_t waited_ns = pool_awake_ns(renderer) - audit->whole_since_ns;
    for (size_t i = 0; i < audit->checks.count; i++)
        if (is_awaited(renderer, &audit->checks.items[i], waited_ns))
            return false;
    return true;
}
