#include "lab/litmus/graph.h"

#include <stdio.h>

#include "base/text.h"

typedef struct {
    const Model *model;
    const Execution *execution;
    json_t *edges;
    EventSet touched;
} Graph;

// The threads' events are a, b, c and so on, and initial writes have their location's name.
static json_t *event_id(const Execution *execution, size_t event)
{
    const Litmus *test = execution->test;
    Buffer text = {0};
    if (event < test->location_count) {
        buffer_append_text(&text, "initial ");
        location_write_name(&test->locations[event], &text);
    } else {
        size_t number = event - test->location_count;
        buffer_printf(&text, "%c%.0zu", (int)('a' + number % 26), number / 26);
    }
    json_t *id = text.failed ? NULL : json_string(buffer_text(&text));
    buffer_free(&text);
    return id;
}

static void describe_event(const Litmus *test, const Event *event, Buffer *text)
{
    static const char *const fences[] = {"fence", "barrier entry", "barrier exit"};
    static const char *const regions[] = {"", " global", " local", " global+local"};
    if (!event->reads && !event->writes) {
        buffer_printf(text, "%s%s", fences[event->barrier], regions[event->regions]);
    } else {
        buffer_printf(text, "%s%s ", event->reads ? "R" : "", event->writes ? "W" : "");
        location_write_name(&test->locations[event->location], text);
        buffer_printf(text, "=%d", event->reads ? event->read_value : event->written_value);
        if (event->reads && event->writes)
            buffer_printf(text, "->%d", event->written_value);
        buffer_append_text(text, event->regions == REGION_LOCAL ? " local" : "");
    }
    if (!event->barrier && (event->scope != SCOPE_WORK_ITEM || event->order))
        buffer_printf(text, " %s %s", order_names[event->order], scope_names[event->scope]);
}

static json_t *event_to_json(const Execution *execution, size_t index)
{
    const Event *event = &execution->events[index];
    Buffer text = {0};
    describe_event(execution->test, event, &text);
    json_t *json = text.failed ? NULL
                               : json_pack("{so,si,ss}", "id", event_id(execution, index), "thread",
                                           event->thread == INITIAL_THREAD ? -1 : event->thread,
                                           "text", buffer_text(&text));
    buffer_free(&text);
    return json;
}

static void add_edge(Graph *graph, size_t from, const char *relation, size_t to)
{
    graph->touched |= EVENT_BIT(from) | EVENT_BIT(to);
    graph->edges = json_appended(
        graph->edges, json_pack("{so,so,ss}", "from", event_id(graph->execution, from), "to",
                                event_id(graph->execution, to), "relation", relation));
}

static json_t *finish(const Graph *graph, const char *caption, bool is_cycle)
{
    const Litmus *test = graph->execution->test;
    json_t *events = json_array(), *threads = json_array();
    for (size_t i = 0; i < graph->execution->count; i++)
        if (i >= test->location_count || graph->touched >> i & 1)
            events = json_appended(events, event_to_json(graph->execution, i));
    for (size_t i = 0; i < test->thread_count; i++) {
        const LitmusThread *thread = &test->threads[i];
        json_t *name = thread->group > INT32_MAX ? json_sprintf("P%zu, own group", i)
                       : thread->device          ? json_sprintf("P%zu, group %u of device %u", i,
                                                                thread->group, thread->device)
                                                 : json_sprintf("P%zu, group %u", i, thread->group);
        threads = json_appended(threads, name);
    }
    return json_pack("{ss,sb,so,so,so}", "caption", caption, "is_cycle", is_cycle, "threads",
                     threads, "events", events, "edges", graph->edges);
}

static bool synchronises(const Model *model, size_t a, size_t b)
{
    return relates(&model->sw[GLOBAL_MEMORY], a, b) || relates(&model->sw[LOCAL_MEMORY], a, b);
}

// Without those that follow from others, or only lead from an initial write to the next.
static Graph communication(const Model *model, const Execution *execution)
{
    Graph graph = {.model = model, .execution = execution, .edges = json_array()};
    const Event *events = execution->events;
    for (size_t a = 0; a < execution->count; a++) {
        for (size_t b = execution->test->location_count; b < execution->count; b++) {
            if (synchronises(model, a, b))
                add_edge(&graph, a, relates(&model->rf, a, b) ? "rf+sw" : "sw", b);
            else if (relates(&model->rf, a, b))
                add_edge(&graph, a, "rf", b);
            else if (relates(&model->mo, a, b) && events[a].rank &&
                     events[b].rank == events[a].rank + 1)
                add_edge(&graph, a, "mo", b);
            else if (relates(&model->rb, a, b) &&
                     events[b].rank == events[events[a].source].rank + 1)
                add_edge(&graph, a, "rb", b);
        }
    }
    return graph;
}

json_t *graph_of_witness(const Model *model, const Execution *execution)
{
    Graph graph = communication(model, execution);
    return finish(&graph, "An execution that has the outcome", false);
}

json_t *graph_of_race(const Model *model, const Execution *execution, const size_t pair[2])
{
    Graph graph = communication(model, execution);
    add_edge(&graph, pair[0], "race", pair[1]);
    return finish(
        &graph,
        "A race: neither access happens before the other, and they are not atomics with one "
        "scope that holds both",
        false);
}

// Fills `path` with the events after `from`, up to `to`, and returns their number.
static size_t shortest_path(const Relation *steps, size_t from, size_t to, size_t path[MOST_EVENTS])
{
    size_t queue[MOST_EVENTS + 1] = {from}, before[MOST_EVENTS] = {0}, queued = 1, length = 0;
    EventSet reached = 0;
    for (size_t next = 0; next < queued && !(reached >> to & 1); next++) {
        FOR_EACH_EVENT (event, steps->from[queue[next]] & ~reached) {
            before[event] = queue[next];
            reached |= EVENT_BIT(event);
            queue[queued++] = event;
        }
    }
    for (size_t event = to; reached >> to & 1 && (!length || event != from); event = before[event])
        length++;
    for (size_t event = to, i = length; i--; event = before[event])
        path[i] = event;
    return length;
}

static void add_happens_before(Graph *graph, size_t region, size_t from, size_t to)
{
    const Model *model = graph->model;
    Relation steps;
    for (size_t i = 0; i < graph->execution->count; i++) {
        bool is_initial = i < graph->execution->test->location_count;
        EventSet own_thread =
            model->in_region[region] >> i & 1 ? model->sb.from[i] & model->in_region[region] : 0;
        steps.from[i] =
            is_initial ? model->hb[region].from[i] : own_thread | model->sw[region].from[i];
    }
    size_t path[MOST_EVENTS], length = shortest_path(&steps, from, to, path);
    for (size_t i = 0; i < length; from = path[i++])
        add_edge(graph, from,
                 relates(&model->sb, from, path[i])   ? "sb"
                 : synchronises(model, from, path[i]) ? "sw"
                                                      : "hb",
                 path[i]);
}

static void add_ordering(Graph *graph, size_t from, size_t to)
{
    const Model *model = graph->model;
    if (relates(&model->mo, from, to) || relates(&model->rb, from, to))
        add_edge(graph, from, relates(&model->mo, from, to) ? "mo" : "rb", to);
    else
        add_happens_before(graph, relates(&model->hb[LOCAL_MEMORY], from, to), from, to);
}

// A fence stands for what follows it on the way out, and for what comes before it on the way in.
static void add_sequential_step(Graph *graph, size_t from, size_t to)
{
    const Model *model = graph->model;
    EventSet starts = EVENT_BIT(from) | (model->fences >> from & 1 ? model->sb.from[from] : 0);
    EventSet ends = EVENT_BIT(to) | (model->fences >> to & 1 ? model->earlier.from[to] : 0);
    FOR_EACH_EVENT (start, starts) {
        EventSet reached = model_ordered_after(model, graph->execution, start) & ends;
        if (!reached)
            continue;
        size_t end = reached >> to & 1 ? to : event_set_first(reached);
        if (start != from)
            add_edge(graph, from, "sb", start);
        add_ordering(graph, start, end);
        if (end != to)
            add_edge(graph, end, "sb", to);
        return;
    }
}

static void add_sequential_cycle(Graph *graph, size_t event)
{
    Relation steps = {0};
    FOR_EACH_EVENT (i, graph->model->sequential)
        steps.from[i] = model_sequential_step(graph->model, graph->execution, i);
    size_t path[MOST_EVENTS], length = shortest_path(&steps, event, event, path);
    for (size_t i = 0; i < length; event = path[i++])
        add_sequential_step(graph, event, path[i]);
}

json_t *graph_of_violation(const Model *model, const Execution *execution, Violation violation,
                           size_t *thread_count)
{
    static const char *const captions[] = {
        [AXIOM_HAPPENS_BEFORE] = "It would take this cycle, but nothing happens before itself",
        [AXIOM_READ] =
            "It would take this cycle, but no read happens before the write that it reads",
        [AXIOM_COHERENCE] = "It would take this cycle, but the order of a location's values agrees "
                            "with what happens before what (coherence)",
        [AXIOM_VISIBLE] =
            "It would take this, but a plain read sees only a write that happens before it",
        [AXIOM_ATOMICITY] =
            "It would take this cycle, but a read-modify-write reads the write just "
            "before its own (atomicity)",
        [AXIOM_SEQUENTIAL] =
            "It would take this cycle, but seq_cst operations of one scope fit into "
            "one order"};
    Graph graph = {.model = model, .execution = execution, .edges = json_array()};
    size_t a = violation.a, b = violation.b, c = violation.c;
    if (violation.axiom == AXIOM_SEQUENTIAL) {
        add_sequential_cycle(&graph, a);
    } else if (violation.axiom == AXIOM_HAPPENS_BEFORE) {
        add_happens_before(&graph, violation.region, a, a);
    } else if (violation.axiom == AXIOM_ATOMICITY) {
        add_ordering(&graph, a, b);
        add_edge(&graph, b, relates(&model->mo, b, a) ? "mo" : "rf", a);
    } else {
        if (violation.axiom == AXIOM_COHERENCE)
            add_ordering(&graph, a, b);
        if (violation.axiom != AXIOM_COHERENCE || b != c)
            add_edge(&graph, violation.axiom == AXIOM_COHERENCE ? b : a, "rf", c);
        if (violation.axiom != AXIOM_VISIBLE)
            add_happens_before(&graph, violation.region, c, a);
    }
    uint32_t threads = 0;
    FOR_EACH_EVENT (event, graph.touched >> execution->test->location_count)
        threads |= 1U << execution->events[event + execution->test->location_count].thread;
    *thread_count = (size_t)__builtin_popcount(threads);
    return finish(&graph, captions[violation.axiom], violation.axiom != AXIOM_VISIBLE);
}
