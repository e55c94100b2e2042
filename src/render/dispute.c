#include "render/dispute.h"

#include "render/worker_pool.h"

// Of the rows' light. Devices that round differently send a few paths elsewhere, and no more.
#define ROUNDING_SHARE 0.02

bool worker_can_audit(const Worker *worker)
{
    const DeviceStatus *status = &worker->status;
    return status->health == HEALTH_OK && status->enabled && !status->inexact &&
           status->info.simulated_speed == 0;
}

static Worker *party(Renderer *renderer, int side)
{
    return &renderer->workers[renderer->frame->audit.sides[side].author];
}

// `cause` ends with the other party.
static void convict(Renderer *renderer, int side, const char *cause)
{
    Error reason;
    error_set(&reason, STATUS_DEVICE, "%s device %u", cause,
              party(renderer, !side)->status.info.index);
    renderer->frame->audit.has_convicted = true;
    worker_drop(party(renderer, side), HEALTH_WRONG, reason.message);
    monitor_notify(&renderer->monitor);
}

static void convict_both(Renderer *renderer)
{
    for (int side = 0; side < 2; side++)
        convict(renderer, side,
                "it cannot be trusted, as no third device tells whether it is right or");
}

static void ask(Renderer *renderer, int side, CheckKind kind)
{
    Audit *audit = &renderer->frame->audit;
    Check check = audit->sides[side];
    check.id = ++audit->checks_made;
    check.kind = kind;
    check.holder = NO_INDEX;
    if (!LIST_PUSH(audit->checks, check))
        convict_both(renderer);
}

static void ask_parties_afresh(Renderer *renderer)
{
    for (int side = 0; side < 2; side++) {
        worker_restart(party(renderer, side));
        ask(renderer, side, CHECK_REPEAT);
    }
}

static bool has_third_device(const Renderer *renderer)
{
    for (uint32_t place = 0; place < renderer->worker_count; place++)
        if (!is_party(&renderer->frame->audit, place) &&
            worker_can_audit(&renderer->workers[place]))
            return true;
    return false;
}

void dispute_open(Worker *worker, const Check *check, RowDigest answer)
{
    Renderer *renderer = worker->renderer;
    Audit *audit = &renderer->frame->audit;
    audit->is_disputed = true;
    audit->confirmations = 0;
    audit->sides[0] = audit->sides[1] = *check;
    audit->sides[1].author = worker->place;
    audit->sides[1].claim = answer;
    notifier_warn(&renderer->options.notifier,
                  "devices %u and %u give different results for the same work",
                  party(renderer, 0)->status.info.index, worker->status.info.index);
    ask(renderer, 0, CHECK_THIRD);
    dispute_review(renderer);
}

// Each has given its answer twice, so they differ by their drivers and not by an accident.
static void settle_lasting_difference(Renderer *renderer)
{
    Audit *audit = &renderer->frame->audit;
    double lights[2] = {audit->sides[0].claim.light, audit->sides[1].claim.light};
    if (renderer->options.exact ||
        !(fabs(lights[0] - lights[1]) <= ROUNDING_SHARE * fmin(lights[0], lights[1]))) {
        convict_both(renderer);
        return;
    }
    party(renderer, 0)->status.inexact = party(renderer, 1)->status.inexact = true;
    audit->is_disputed = false;
    notifier_warn(&renderer->options.notifier,
                  "devices %u and %u differ slightly, and each does so again when started afresh; "
                  "the image is not bit-exact, and `tessera devices --check` may tell why",
                  party(renderer, 0)->status.info.index, party(renderer, 1)->status.info.index);
}

void dispute_hear(Worker *worker, const Check *check, RowDigest answer)
{
    Renderer *renderer = worker->renderer;
    Audit *audit = &renderer->frame->audit;
    if (check->kind == CHECK_REPEAT && answer.hash != check->claim.hash)
        convict(renderer, worker == party(renderer, 1),
                "started afresh, it contradicts the result on which it differed from");
    else if (check->kind == CHECK_REPEAT && ++audit->confirmations == 2)
        settle_lasting_difference(renderer);
    if (check->kind == CHECK_REPEAT)
        return;
    for (int side = 0; side < 2; side++) {
        if (answer.hash == audit->sides[side].claim.hash) {
            convict(renderer, !side, "a third device gives the result of");
            return;
        }
    }
    ask_parties_afresh(renderer);
}

void dispute_review(Renderer *renderer)
{
    Audit *audit = &renderer->frame->audit;
    if (!audit->is_disputed || audit->has_convicted)
        return;
    // One that has dropped out cannot clear itself, so its work goes.
    for (int side = 0; side < 2; side++)
        audit->has_convicted |= !worker_can_audit(party(renderer, side));
    if (audit->has_convicted || has_third_device(renderer))
        return;
    for (size_t i = 0; i < audit->checks.count; i++) {
        if (audit->checks.items[i].kind == CHECK_THIRD) {
            audit->checks.items[i] = audit->checks.items[--audit->checks.count];
            ask_parties_afresh(renderer);
            return;
        }
    }
}
