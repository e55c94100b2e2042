#include "lab/litmus/check.h"

#include "base/text.h"
#include "lab/litmus/graph.h"

#define MOST_OUTCOMES 20000
#define MOST_EXPLAINED 2000

typedef struct {
    const Litmus *test;
    LitmusVerdict *verdict;
    Model model;
    json_t *answer, *race; // Graphs.
    size_t cycle_threads, explained;
    bool failed;
    Error *error;
} Check;

static bool holds(const Litmus *test, ExpressionId condition, const int32_t *values)
{
    int32_t result;
    expression_evaluate(test, condition, values, UINT64_MAX, &result);
    return result;
}

bool litmus_passes_filter(const Litmus *test, const int32_t *values)
{
    return !test->filter || holds(test, test->filter, values);
}

static int compare_values(const int32_t *a, const int32_t *b)
{
    for (size_t i = 0; i < LITMUS_OBSERVED; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

size_t litmus_outcome_place(const LitmusVerdict *verdict, const int32_t *values, bool *is_there)
{
    size_t low = 0, high = verdict->outcomes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_values(verdict->outcomes.items[middle].values, values) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *is_there = low < verdict->outcomes.count &&
                !compare_values(verdict->outcomes.items[low].values, values);
    return low;
}

static LitmusOutcome *find_or_add_outcome(Check *check, const int32_t *values)
{
    LitmusVerdict *verdict = check->verdict;
    bool is_there;
    size_t place = litmus_outcome_place(verdict, values, &is_there),
           count = verdict->outcomes.count;
    if (is_there)
        return &verdict->outcomes.items[place];
    bool has_room = count < MOST_OUTCOMES ||
                    FAIL(check->error, STATUS_INPUT, "it has over %d outcomes", MOST_OUTCOMES);
    if (has_room && !LIST_RESERVE(verdict->outcomes, count + 1))
        has_room = FAIL_MEMORY(check->error);
    check->failed = !has_room;
    if (!has_room)
        return NULL;
    LitmusOutcome *outcome = &verdict->outcomes.items[place];
    memmove(outcome + 1, outcome, (verdict->outcomes.count++ - place) * sizeof *outcome);
    *outcome = (LitmusOutcome){.is_weak = true,
                               .is_asked = holds(check->test, check->test->condition, values)};
    memcpy(outcome->values, values, sizeof outcome->values);
    return outcome;
}

static void begin_paths(void *context, const Execution *execution)
{
    model_begin_paths(&((Check *)context)->model, execution);
}

static bool keep_graph(Check *check, json_t **kept, json_t *graph)
{
    json_decref(*kept);
    *kept = graph;
    check->failed = !graph && !FAIL_MEMORY(check->error);
    return graph;
}

static bool classify(void *context, const Execution *execution)
{
    Check *check = context;
    LitmusVerdict *verdict = check->verdict;
    if (!litmus_passes_filter(check->test, execution->observed))
        return true;
    LitmusOutcome *outcome = find_or_add_outcome(check, execution->observed);
    if (!outcome)
        return false;
    if (outcome->is_allowed && !outcome->is_weak && verdict->is_racy)
        return true;
    bool is_consistent = !model_judge(&check->model, execution).axiom;
    outcome->is_weak = outcome->is_weak && !model_is_interleaving(&check->model, execution);
    outcome->is_allowed |= is_consistent;
    verdict->diverges |= is_consistent && check->model.diverges;
    size_t pair[2];
    if (!is_consistent || verdict->is_racy || !model_find_race(&check->model, execution, pair))
        return true;
    verdict->is_racy = true;
    return keep_graph(check, &check->race, graph_of_race(&check->model, execution, pair));
}

static bool is_asked(const Check *check, const int32_t *values)
{
    bool is_there;
    size_t place = litmus_outcome_place(check->verdict, values, &is_there);
    if (check->test->is_short)
        return is_there && check->verdict->outcomes.items[place].is_asked;
    return litmus_passes_filter(check->test, values) &&
           holds(check->test, check->test->condition, values);
}

// Of the cycles, one through many threads is more likely to be what the test is about.
static bool explain(void *context, const Execution *execution)
{
    Check *check = context;
    if (!is_asked(check, execution->observed))
        return true;
    Violation violation = model_judge(&check->model, execution);
    if (!violation.axiom) {
        keep_graph(check, &check->answer, graph_of_witness(&check->model, execution));
        return false;
    }
    if (check->verdict->is_allowed)
        return true;
    size_t threads;
    json_t *graph = graph_of_violation(&check->model, execution, violation, &threads);
    if (graph && check->answer && threads <= check->cycle_threads) {
        json_decref(graph);
        return ++check->explained < MOST_EXPLAINED;
    }
    check->cycle_threads = threads;
    return keep_graph(check, &check->answer, graph);
}

static bool run_check(Check *check)
{
    const Litmus *test = check->test;
    LitmusVerdict *verdict = check->verdict;
    CandidateVisitor visitor = {.begin_paths = begin_paths, .visit = classify, .context = check};
    if (!litmus_for_each_candidate(test, &visitor, check->error) || check->failed)
        return false;
    bool has_candidate = false;
    for (size_t i = 0; i < verdict->outcomes.count; i++) {
        LitmusOutcome *outcome = &verdict->outcomes.items[i];
        outcome->is_asked |= test->is_short && outcome->is_weak;
        has_candidate |= outcome->is_asked;
        verdict->is_allowed |= outcome->is_asked && outcome->is_allowed;
    }
    // The verdict stands even if this search is too long.
    visitor.visit = explain;
    visitor.includes_incoherent = !has_candidate;
    if (has_candidate || !test->is_short)
        litmus_for_each_candidate(test, &visitor, &(Error){0});
    verdict->graphs = json_pack("[O*O*]", check->answer, check->race);
    return !check->failed && (verdict->graphs || FAIL_MEMORY(check->error));
}

bool litmus_check(const Litmus *test, LitmusVerdict *verdict, Error *error)
{
    *verdict = (LitmusVerdict){0};
    Check *check = NEW(Check);
    if (!check)
        return FAIL_MEMORY(error);
    check->test = test;
    check->verdict = verdict;
    check->error = error;
    bool ok = run_check(check);
    json_decref(check->answer);
    json_decref(check->race);
    free(check);
    return ok;
}

void litmus_verdict_free(LitmusVerdict *verdict)
{
    free(verdict->outcomes.items);
    json_decref(verdict->graphs);
}

const char *litmus_caveat(const LitmusVerdict *verdict)
{
    if (verdict->diverges)
        return "A thread can miss a barrier that another of its group reaches, so its behaviour is "
               "undefined.";
    return verdict->is_racy
               ? "It has a data race, so its behaviour is undefined: a device may give "
                 "any outcome."
               : "";
}

static json_t *outcome_to_json(const Litmus *test, const LitmusOutcome *outcome)
{
    Buffer text = {0};
    litmus_describe(test, outcome->values, &text);
    json_t *json = text.failed ? NULL
                               : json_pack("{ss,sb,sb,sb}", "outcome", buffer_text(&text),
                                           "allowed", outcome->is_allowed, "weak", outcome->is_weak,
                                           "asked", outcome->is_asked);
    buffer_free(&text);
    return json;
}

static bool has_loop(const Litmus *test)
{
    for (const LitmusThread *thread = test->threads; thread < test->threads + test->thread_count;
         thread++)
        for (size_t i = 0; i < thread->statement_count; i++)
            if (thread->statements[i].kind == STATEMENT_ABANDON)
                return true;
    return false;
}

json_t *litmus_verdict_to_json(const Litmus *test, const LitmusVerdict *verdict)
{
    json_t *outcomes = json_array(), *notes = json_array();
    for (size_t i = 0; i < verdict->outcomes.count; i++)
        outcomes = json_appended(outcomes, outcome_to_json(test, &verdict->outcomes.items[i]));
    if (json_array_size(verdict->graphs) == verdict->is_racy)
        notes = json_appended(
            notes,
            json_string(test->is_short ? "It has no weak outcome."
                                       : "No choice of writes for its reads gives the outcome."));
    if (*litmus_caveat(verdict))
        notes = json_appended(notes, json_string(litmus_caveat(verdict)));
    if (has_loop(test))
        notes = json_appended(
            notes, json_sprintf("Only executions whose loops end within %d rounds count.",
                                LITMUS_LOOP_ROUNDS));
    return json_pack("{so,sb,sb,ss,so,sO,so}", "name", text_to_json(test->name), "allowed",
                     verdict->is_allowed, "racy", verdict->is_racy, "verdict",
                     verdict->is_allowed ? "allowed" : "forbidden", "outcomes", outcomes, "graphs",
                     verdict->graphs, "notes", notes);
}
