// The search of herd (Alglave, Maranget and Tautschnig, 2014): choose each thread's path, then a
// write for each read, then work out the values, and then order each location's writes.
// NOLINTBEGIN(misc-no-recursion): at most twice MOST_EVENTS deep
#include "lab/litmus/execution.h"

#define MOST_WORK 30000000 // Some seconds.
#define MOST_GUESSES 16

// A statement on a path. An access chooses an element, and others a way: 1 is taken, or succeeds.
typedef struct {
    const Statement *statement;
    uint8_t choice, choice_count;
    uint8_t event;
} Step;

typedef struct {
    Step steps[LITMUS_STATEMENTS];
    size_t count;
    bool is_abandoned;
} Path;

typedef struct {
    const Litmus *test;
    const CandidateVisitor *visitor;
    Path paths[LITMUS_THREADS];
    Execution execution;
    int32_t guesses[MOST_GUESSES];
    size_t guess_count, work;
    bool is_over;
} Search;

// Which values of the events are known.
typedef struct {
    bool read[MOST_EVENTS], written[MOST_EVENTS];
} Knowledge;

static uint8_t way_count(const Statement *statement)
{
    return statement->kind == STATEMENT_IF || statement->kind == STATEMENT_COMPARE_EXCHANGE ? 2 : 1;
}

static bool takes_way(const Step *step)
{
    return step->choice % way_count(step->statement) == 1;
}

static uint8_t element_of(const Step *step)
{
    return step->choice / way_count(step->statement);
}

// Keeps the choices of the first `kept` steps, and takes the first of each later one.
static void follow_path(const Litmus *test, const LitmusThread *thread, size_t kept, Path *path)
{
    path->count = 0;
    path->is_abandoned = false;
    for (size_t at = 0; at < thread->statement_count && !path->is_abandoned; at++) {
        const Statement *statement = &thread->statements[at];
        Step *step = &path->steps[path->count];
        uint8_t elements =
            statement_is_access(statement) ? test->locations[statement->location].length : 1;
        *step = (Step){.statement = statement,
                       .choice = path->count++ < kept ? step->choice : 0,
                       .choice_count = elements * way_count(statement)};
        if (statement->kind == STATEMENT_ELSE ||
            (statement->kind == STATEMENT_IF && !takes_way(step)))
            at = statement->jump;
        path->is_abandoned = statement->kind == STATEMENT_ABANDON;
    }
}

// False if it has come round to the first.
static bool next_path(const Litmus *test, const LitmusThread *thread, Path *path)
{
    size_t kept = path->count;
    while (kept && ++path->steps[kept - 1].choice == path->steps[kept - 1].choice_count)
        kept--;
    follow_path(test, thread, kept, path);
    return kept > 0;
}

static Event event_of(const Litmus *test, const Step *step, uint8_t thread)
{
    const Statement *statement = step->statement;
    Event event = {.thread = thread,
                   .statement = statement,
                   .regions = statement->regions,
                   .order = statement->order,
                   .scope = statement->scope};
    if (!statement_is_access(statement))
        return event;
    bool fails = statement->kind == STATEMENT_COMPARE_EXCHANGE && !takes_way(step);
    event.location = statement->location + element_of(step);
    event.regions = location_region(&test->locations[event.location]);
    event.reads = statement->kind != STATEMENT_STORE;
    event.writes = statement->kind != STATEMENT_LOAD && !fails;
    event.order = fails ? statement->failure_order : event.order;
    return event;
}

// A release fence on the way in, and an acquire fence on the way out.
static void add_barrier(Execution *execution, Event event)
{
    for (const Event *other = execution->events; other < execution->events + execution->count;
         other++)
        event.barrier_round += other->thread == event.thread && other->barrier == BARRIER_ENTRY &&
                               strcmp(other->statement->label, event.statement->label) == 0;
    for (event.barrier = BARRIER_ENTRY; event.barrier <= BARRIER_EXIT; event.barrier++) {
        event.order = event.barrier == BARRIER_ENTRY ? ORDER_RELEASE : ORDER_ACQUIRE;
        execution->events[execution->count++] = event;
    }
}

static bool make_events(Search *search, Error *error)
{
    const Litmus *test = search->test;
    Execution *execution = &search->execution;
    execution->count = test->location_count;
    for (uint8_t thread = 0; thread < test->thread_count; thread++) {
        Path *path = &search->paths[thread];
        for (Step *step = path->steps; step < path->steps + path->count; step++) {
            const Statement *statement = step->statement;
            if (execution->count + 2 > MOST_EVENTS)
                return FAIL(error, STATUS_INPUT, "a test has at most %d events", MOST_EVENTS - 2);
            step->event = (uint8_t)execution->count;
            if (statement->kind == STATEMENT_BARRIER)
                add_barrier(execution, event_of(test, step, thread));
            else if (statement_is_access(statement) || statement->kind == STATEMENT_FENCE)
                execution->events[execution->count++] = event_of(test, step, thread);
        }
    }
    return true;
}

typedef struct {
    const Litmus *test;
    int32_t values[LITMUS_REGISTERS];
    uint64_t known;
} Registers;

static bool evaluate(const Registers *registers, ExpressionId id, int32_t *value)
{
    return expression_evaluate(registers->test, id, registers->values, registers->known, value);
}

static void set_register(Registers *registers, uint8_t index, int32_t value, bool is_known)
{
    registers->values[index] = value;
    registers->known = (registers->known & ~(1ULL << index)) | (uint64_t)is_known << index;
}

// False if its values contradict the path. An index counts modulo its array's length.
static bool run_access(const Step *step, Event *event, Registers *registers, Knowledge *knowledge)
{
    const Statement *statement = step->statement;
    int32_t index, value, expected;
    bool knows_read = knowledge->read[step->event];
    bool knows_value = evaluate(registers, statement->value, &value);
    if (evaluate(registers, statement->index, &index) &&
        (uint32_t)index % registers->test->locations[statement->location].length !=
            element_of(step))
        return false;
    if (statement->kind == STATEMENT_COMPARE_EXCHANGE) {
        if (evaluate(registers, statement->expected, &expected) && knows_read &&
            (event->read_value == expected) != event->writes &&
            (event->writes || !statement->is_weak))
            return false;
        set_register(registers, statement->success, event->writes, true);
    } else if (statement->kind == STATEMENT_UPDATE) {
        value = operator_apply(statement->update, event->read_value, value);
        knows_value &= knows_read || statement->update == OPERATOR_EXCHANGE;
    }
    event->written_value = value;
    knowledge->written[step->event] = knows_value;
    if (event->reads)
        set_register(registers, statement->target, event->read_value, knows_read);
    return true;
}

static bool run_thread(Search *search, uint8_t thread, Knowledge *knowledge)
{
    const Litmus *test = search->test;
    const Path *path = &search->paths[thread];
    Execution *execution = &search->execution;
    Registers registers = {.test = test, .known = UINT64_MAX};
    memcpy(registers.values, test->threads[thread].initial, sizeof registers.values);
    for (const Step *step = path->steps; step < path->steps + path->count; step++) {
        const Statement *statement = step->statement;
        if (statement_is_access(statement)) {
            if (!run_access(step, &execution->events[step->event], &registers, knowledge))
                return false;
            continue;
        }
        int32_t value;
        bool is_known = evaluate(&registers, statement->value, &value);
        if (statement->kind == STATEMENT_ASSIGN)
            set_register(&registers, statement->target, value, is_known);
        if (statement->kind == STATEMENT_IF && is_known && (value != 0) != takes_way(step))
            return false;
    }
    for (size_t i = 0; i < test->observed_count; i++)
        if (test->observed[i].thread == thread)
            execution->observed[i] = registers.values[test->observed[i].index];
    return true;
}

// Passes values on from writes to the reads before `sourced`, until nothing more follows. False on
// a contradiction.
static bool propagate(Search *search, size_t sourced, Knowledge *knowledge)
{
    Event *events = search->execution.events;
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (uint8_t thread = 0; thread < search->test->thread_count; thread++)
            if (!run_thread(search, thread, knowledge))
                return false;
        for (size_t i = 0; i < sourced; i++) {
            if (!events[i].reads || !knowledge->written[events[i].source])
                continue;
            int32_t value = events[events[i].source].written_value;
            if (knowledge->read[i] && events[i].read_value != value)
                return false;
            has_news |= !knowledge->read[i];
            knowledge->read[i] = true;
            events[i].read_value = value;
        }
    }
    return true;
}

static bool goes_on(Search *search)
{
    search->is_over |= ++search->work > MOST_WORK;
    return !search->is_over;
}

static bool writes_to(const Event *event, size_t location)
{
    return event->writes && event->location == location;
}

// Against the thread's order, or between a read-modify-write and the write that it reads.
static bool is_out_of_turn(const Search *search, size_t write, size_t before)
{
    const Event *events = search->execution.events, *event = &events[write];
    for (size_t i = search->test->location_count; i < write; i++)
        if (writes_to(&events[i], event->location) && !events[i].rank &&
            is_sequenced_before(&search->execution, i, write))
            return true;
    return event->reads && event->source != before;
}

// `last` is the write that has the highest rank so far. Those without one have zero.
static void order_writes(Search *search, size_t location, size_t last)
{
    const Litmus *test = search->test;
    Execution *execution = &search->execution;
    Event *events = execution->events;
    if (location == test->location_count) {
        if (goes_on(search))
            search->is_over = !search->visitor->visit(search->visitor->context, execution);
        return;
    }
    bool is_complete = true;
    for (size_t i = test->location_count; i < execution->count && !search->is_over; i++) {
        if (!writes_to(&events[i], location) || events[i].rank)
            continue;
        is_complete = false;
        if (!search->visitor->includes_incoherent && is_out_of_turn(search, i, last))
            continue;
        events[i].rank = events[last].rank + 1;
        order_writes(search, location, i);
        events[i].rank = 0;
    }
    if (!is_complete || !goes_on(search))
        return;
    for (size_t i = 0; i < test->observed_count; i++)
        if (test->observed[i].thread == IN_MEMORY && test->observed[i].index == location)
            execution->observed[i] = events[last].written_value;
    order_writes(search, location + 1, location + 1);
}

// A value that depends on itself comes out of thin air, which the model does not rule out. It could
// be any, so the test's own constants are tried.
static void settle_values(Search *search, const Knowledge *knowledge)
{
    Execution *execution = &search->execution;
    size_t open = 0;
    while (open < execution->count && (!execution->events[open].reads || knowledge->read[open]))
        open++;
    if (open == execution->count) {
        order_writes(search, 0, 0);
        return;
    }
    for (size_t i = 0; i < search->guess_count && goes_on(search); i++) {
        Knowledge guessed = *knowledge;
        guessed.read[open] = true;
        execution->events[open].read_value = search->guesses[i];
        if (propagate(search, execution->count, &guessed))
            settle_values(search, &guessed);
    }
}

// A later write of the reader's own thread, or one that its thread has replaced.
static bool cannot_be_seen(const Execution *execution, size_t write, size_t read)
{
    const Event *events = execution->events;
    for (size_t i = write + 1; i < read; i++)
        if (writes_to(&events[i], events[read].location) &&
            is_sequenced_before(execution, i, read) &&
            (events[write].thread == INITIAL_THREAD || is_sequenced_before(execution, write, i)))
            return true;
    return is_sequenced_before(execution, read, write);
}

static void choose_sources(Search *search, size_t read, const Knowledge *knowledge)
{
    Execution *execution = &search->execution;
    Event *events = execution->events;
    while (read < execution->count && !events[read].reads)
        read++;
    if (read == execution->count) {
        settle_values(search, knowledge);
        return;
    }
    for (size_t write = 0; write < execution->count; write++) {
        if (write == read || !writes_to(&events[write], events[read].location) ||
            (!search->visitor->includes_incoherent && cannot_be_seen(execution, write, read)))
            continue;
        Knowledge more = *knowledge;
        events[read].source = (uint8_t)write;
        if (goes_on(search) && propagate(search, read + 1, &more))
            choose_sources(search, read + 1, &more);
    }
}

static void add_guess(Search *search, int32_t value)
{
    for (size_t i = 0; i < search->guess_count; i++)
        if (search->guesses[i] == value)
            return;
    if (search->guess_count < MOST_GUESSES)
        search->guesses[search->guess_count++] = value;
}

static void start(Search *search, Knowledge *knowledge)
{
    const Litmus *test = search->test;
    add_guess(search, 0);
    // From the end, where the condition is.
    for (size_t i = test->expression_count; i--;)
        if (test->expressions[i].operation == OPERATOR_CONSTANT)
            add_guess(search, test->expressions[i].value);
    search->execution.test = test;
    for (uint8_t i = 0; i < test->location_count; i++) {
        search->execution.events[i] = (Event){.thread = INITIAL_THREAD,
                                              .location = i,
                                              .regions = location_region(&test->locations[i]),
                                              .writes = true,
                                              .written_value = test->locations[i].initial};
        knowledge->written[i] = true;
    }
    for (size_t i = 0; i < test->thread_count; i++)
        follow_path(test, &test->threads[i], 0, &search->paths[i]);
}

static bool search_paths(Search *search, Error *error)
{
    const Litmus *test = search->test;
    Knowledge initial = {0};
    start(search, &initial);
    for (bool has_more = true; has_more && goes_on(search);) {
        bool is_abandoned = false;
        for (size_t i = 0; i < test->thread_count; i++)
            is_abandoned |= search->paths[i].is_abandoned;
        if (!make_events(search, error))
            return false;
        Knowledge knowledge = initial;
        if (!is_abandoned && propagate(search, 0, &knowledge)) {
            search->work += search->execution.count;
            search->visitor->begin_paths(search->visitor->context, &search->execution);
            choose_sources(search, 0, &knowledge);
        }
        has_more = false;
        for (size_t i = 0; !has_more && i < test->thread_count; i++)
            has_more = next_path(test, &test->threads[i], &search->paths[i]);
    }
    return search->work <= MOST_WORK ||
           FAIL(error, STATUS_INPUT, "it has too many executions to go through; make it smaller");
}

bool litmus_for_each_candidate(const Litmus *test, const CandidateVisitor *visitor, Error *error)
{
    Search *search = NEW(Search);
    if (!search)
        return FAIL_MEMORY(error);
    search->test = test;
    search->visitor = visitor;
    bool ok = search_paths(search, error);
    free(search);
    return ok;
}
// NOLINTEND(misc-no-recursion)
