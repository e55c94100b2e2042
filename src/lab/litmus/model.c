#include "lab/litmus/model.h"

static EventSet image_of(const Relation *relation, EventSet set)
{
    EventSet image = 0;
    FOR_EACH_EVENT (event, set)
        image |= relation->from[event];
    return image;
}

// Warshall's algorithm. Returns an event on a cycle, or `count`.
static size_t close_transitively(Relation *relation, size_t count)
{
    for (size_t via = 0; via < count; via++)
        for (size_t i = 0; relation->from[via] && i < count; i++)
            if (relates(relation, i, via))
                relation->from[i] |= relation->from[via];
    size_t event = 0;
    while (event < count && !relates(relation, event, event))
        event++;
    return event;
}

static bool is_inclusive(const Litmus *test, const Event *a, const Event *b)
{
    const LitmusThread *first = &test->threads[a->thread], *second = &test->threads[b->thread];
    return a->scope == b->scope &&
           (a->scope == SCOPE_ALL_DEVICES ||
            (a->scope == SCOPE_DEVICE && first->device == second->device) ||
            (a->scope == SCOPE_WORK_GROUP && threads_share_group(first, second)));
}

static bool is_exit_for(const Litmus *test, const Event *entry, const Event *exit)
{
    return entry->barrier == BARRIER_ENTRY && exit->barrier == BARRIER_EXIT &&
           entry->thread != exit->thread && entry->barrier_round == exit->barrier_round &&
           threads_share_group(&test->threads[entry->thread], &test->threads[exit->thread]) &&
           strcmp(entry->statement->label, exit->statement->label) == 0;
}

static void relate_to_others(Model *model, const Execution *execution, size_t a)
{
    const Litmus *test = execution->test;
    const Event *events = execution->events;
    size_t missing = 0;
    for (size_t i = 0; i < test->thread_count; i++)
        missing += i != events[a].thread &&
                   threads_share_group(&test->threads[i], &test->threads[events[a].thread]);
    for (size_t b = test->location_count; b < execution->count; b++) {
        model->sb.from[a] |= (EventSet)is_sequenced_before(execution, a, b) << b;
        model->earlier.from[a] |= (EventSet)is_sequenced_before(execution, b, a) << b;
        if (is_inclusive(test, &events[a], &events[b]))
            model->inclusive.from[a] |= EVENT_BIT(b);
        if (is_exit_for(test, &events[a], &events[b])) {
            model->barriers.from[a] |= EVENT_BIT(b);
            missing--;
        }
    }
    model->diverges |= events[a].barrier == BARRIER_ENTRY && missing;
}

void model_begin_paths(Model *model, const Execution *execution)
{
    memset(model, 0, sizeof *model);
    for (size_t i = 0; i < execution->count; i++) {
        const Event *event = &execution->events[i];
        *(event->reads || event->writes ? &model->accesses[event->location] : &model->fences) |=
            EVENT_BIT(i);
        model->writes |= (EventSet)event->writes << i;
        model->sequential |= (EventSet)(event->order == ORDER_SEQ_CST) << i;
        for (size_t region = 0; region < REGION_COUNT; region++)
            model->in_region[region] |= (EventSet)(event->regions >> region & 1) << i;
        if (event->thread != INITIAL_THREAD)
            relate_to_others(model, execution, i);
    }
}

static void find_communication(Model *model, const Execution *execution)
{
    const Event *events = execution->events;
    for (size_t a = 0; a < execution->count; a++) {
        model->rf.from[a] = model->mo.from[a] = 0;
        if (events[a].writes)
            FOR_EACH_EVENT (b, model->writes & model->accesses[events[a].location])
                model->mo.from[a] |= (EventSet)(events[b].rank > events[a].rank) << b;
    }
    for (size_t read = 0; read < execution->count; read++) {
        if (!events[read].reads)
            continue;
        model->rf.from[events[read].source] |= EVENT_BIT(read);
        model->rb.from[read] = model->mo.from[events[read].source] & ~EVENT_BIT(read);
    }
}

// The atomic writes whose release sequence holds this one: since each, only its own thread and
// read-modify-writes have written.
static EventSet sequence_heads(const Model *model, const Execution *execution, size_t write)
{
    const Event *events = execution->events;
    EventSet heads = 0, later = model->mo.from[write];
    FOR_EACH_EVENT (head, model->writes & model->accesses[events[write].location] & ~later) {
        bool is_unbroken = events[head].scope != SCOPE_WORK_ITEM;
        FOR_EACH_EVENT (next, model->mo.from[head] & ~later)
            is_unbroken &= events[next].reads || events[next].thread == events[head].thread;
        heads |= (EventSet)is_unbroken << head;
    }
    return heads;
}

// It holds for the region of the location, and for the other one too between two seq_cst events or
// two fences that name both.
static void synchronise_through(Model *model, const Execution *execution, size_t read)
{
    const Event *events = execution->events;
    size_t region = events[read].regions == REGION_LOCAL ? LOCAL_MEMORY : GLOBAL_MEMORY;
    EventSet heads = sequence_heads(model, execution, events[read].source);
    EventSet releases = heads | (image_of(&model->earlier, heads) & model->fences);
    EventSet acquires = EVENT_BIT(read) | (model->sb.from[read] & model->fences);
    FOR_EACH_EVENT (a, releases & model->in_region[region]) {
        FOR_EACH_EVENT (b, acquires & model->in_region[region] & model->inclusive.from[a]) {
            if (!(events[a].order & ORDER_RELEASE) || !(events[b].order & ORDER_ACQUIRE) ||
                events[a].thread == events[b].thread)
                continue;
            model->sw[region].from[a] |= EVENT_BIT(b);
            if ((events[a].order & events[b].order) == ORDER_SEQ_CST ||
                (events[a].regions & events[b].regions) == (REGION_GLOBAL | REGION_LOCAL))
                model->sw[!region].from[a] |= EVENT_BIT(b);
        }
    }
}

static void find_synchronisation(Model *model, const Execution *execution)
{
    for (size_t region = 0; region < REGION_COUNT; region++) {
        EventSet own = model->in_region[region];
        for (size_t a = 0; a < execution->count; a++)
            model->sw[region].from[a] = own >> a & 1 ? model->barriers.from[a] & own : 0;
    }
    for (size_t i = 0; i < execution->count; i++)
        if (execution->events[i].reads && execution->events[i].scope != SCOPE_WORK_ITEM)
            synchronise_through(model, execution, i);
}

static Violation find_happens_before(Model *model, const Execution *execution, size_t region)
{
    size_t initial_count = execution->test->location_count;
    EventSet own = model->in_region[region], of_threads = ~(EVENT_BIT(initial_count) - 1);
    for (size_t a = 0; a < execution->count; a++) {
        EventSet after = a < initial_count ? of_threads : model->sb.from[a];
        model->hb[region].from[a] = (own >> a & 1 ? after & own : 0) | model->sw[region].from[a];
    }
    size_t event = close_transitively(&model->hb[region], execution->count);
    return (Violation){event < execution->count ? AXIOM_HAPPENS_BEFORE : AXIOM_NONE, region,
                       .a = event};
}

// The paper has no modification order for a plain location. Here it gives the last value.
static Violation check_coherence(const Model *model, const Execution *execution, size_t a,
                                 size_t region)
{
    const Event *event = &execution->events[a];
    const Location *location = &execution->test->locations[event->location];
    const Relation *hb = &model->hb[region];
    FOR_EACH_EVENT (read, model->rf.from[a])
        if (relates(hb, read, a))
            return (Violation){AXIOM_READ, region, a, read, read};
    FOR_EACH_EVENT (b, model->mo.from[a] | model->rb.from[a])
        FOR_EACH_EVENT (c, EVENT_BIT(b) | model->rf.from[b])
            if (relates(hb, c, a))
                return (Violation){AXIOM_COHERENCE, region, a, b, c};
    // The rule is stated for global and local memory, so it leaves out other pointers.
    bool must_see = event->reads && !location->is_atomic && location->region == 1U << region;
    if (must_see && !relates(hb, event->source, a))
        return (Violation){AXIOM_VISIBLE, region, event->source, a, a};
    return (Violation){0};
}

static Violation check_atomicity(const Model *model, const Execution *execution, size_t a)
{
    const Event *event = &execution->events[a];
    if (!event->reads || !event->writes)
        return (Violation){0};
    FOR_EACH_EVENT (b, model->rb.from[a])
        if (relates(&model->mo, b, a))
            return (Violation){AXIOM_ATOMICITY, .a = a, .b = b};
    return (Violation){relates(&model->mo, a, event->source) ? AXIOM_ATOMICITY : AXIOM_NONE, .a = a,
                       .b = event->source};
}

EventSet model_ordered_after(const Model *model, const Execution *execution, size_t event)
{
    const Event *own = &execution->events[event];
    EventSet after = model->hb[GLOBAL_MEMORY].from[event] | model->hb[LOCAL_MEMORY].from[event];
    bool is_atomic =
        (own->reads || own->writes) && execution->test->locations[own->location].is_atomic;
    return is_atomic ? after | model->mo.from[event] | model->rb.from[event] : after;
}

EventSet model_sequential_step(const Model *model, const Execution *execution, size_t event)
{
    EventSet starts = EVENT_BIT(event) | (model->fences >> event & 1 ? model->sb.from[event] : 0);
    EventSet ends = 0;
    FOR_EACH_EVENT (start, starts)
        ends |= model_ordered_after(model, execution, start);
    ends |= image_of(&model->sb, ends) & model->fences;
    return ends & model->sequential & model->inclusive.from[event];
}

static Violation check_sequential(const Model *model, const Execution *execution)
{
    Relation order;
    for (size_t i = 0; i < execution->count; i++)
        order.from[i] = model->sequential >> i & 1 ? model_sequential_step(model, execution, i) : 0;
    size_t event = close_transitively(&order, execution->count);
    return (Violation){event < execution->count ? AXIOM_SEQUENTIAL : AXIOM_NONE, .a = event};
}

Violation model_judge(Model *model, const Execution *execution)
{
    find_communication(model, execution);
    find_synchronisation(model, execution);
    Violation found = {0};
    for (size_t region = 0; region < REGION_COUNT && !found.axiom; region++)
        found = find_happens_before(model, execution, region);
    for (size_t a = 0; a < execution->count && !found.axiom; a++) {
        if (model->fences >> a & 1)
            continue;
        found = check_atomicity(model, execution, a);
        for (size_t region = 0; region < REGION_COUNT && !found.axiom; region++)
            found = check_coherence(model, execution, a, region);
    }
    return found.axiom || !model->sequential ? found : check_sequential(model, execution);
}

bool model_find_race(const Model *model, const Execution *execution, size_t pair[2])
{
    const Event *events = execution->events;
    for (size_t a = execution->test->location_count; a < execution->count; a++) {
        if (model->fences >> a & 1)
            continue;
        EventSet others = model->accesses[events[a].location] & ~model->inclusive.from[a];
        FOR_EACH_EVENT (b, events[a].writes ? others : others & model->writes) {
            bool is_ordered = events[a].thread == events[b].thread;
            for (size_t region = 0; region < REGION_COUNT; region++)
                is_ordered |=
                    relates(&model->hb[region], a, b) || relates(&model->hb[region], b, a);
            if (!is_ordered) {
                pair[0] = a;
                pair[1] = b;
                return true;
            }
        }
    }
    return false;
}

bool model_is_interleaving(const Model *model, const Execution *execution)
{
    Relation order;
    for (size_t i = 0; i < execution->count; i++)
        order.from[i] = model->sb.from[i] | model->barriers.from[i] | model->rf.from[i] |
                        model->mo.from[i] | model->rb.from[i];
    return close_transitively(&order, execution->count) == execution->count;
}
