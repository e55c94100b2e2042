// A candidate execution of a litmus test: its events, and what each read reads from.
#pragma once

#include "lab/litmus/test.h"

#define MOST_EVENTS 128
#define INITIAL_THREAD UINT8_MAX

typedef enum { NOT_IN_BARRIER, BARRIER_ENTRY, BARRIER_EXIT } BarrierPart;

// A read-modify-write is one event. One that neither reads nor writes is a fence.
typedef struct {
    uint8_t thread, location, regions;
    bool reads, writes;
    Order order;
    Scope scope;
    BarrierPart barrier;
    const Statement *statement;
    uint8_t barrier_round; // How often its thread has passed that barrier's label before.
    int32_t read_value, written_value;
    uint8_t source; // The write that it reads from.
    uint8_t rank;   // A write's place in its location's modification order.
} Event;

// Event n is the initial write of location n. Each thread's follow in its program's order.
typedef struct {
    const Litmus *test;
    size_t count;
    Event events[MOST_EVENTS];
    int32_t observed[LITMUS_OBSERVED];
} Execution;

static inline bool is_sequenced_before(const Execution *execution, size_t a, size_t b)
{
    const Event *first = &execution->events[a], *second = &execution->events[b];
    if (a >= b || first->thread != second->thread || first->thread == INITIAL_THREAD)
        return false;
    const Statement *statements = execution->test->threads[first->thread].statements;
    return !(second->statement->unsequenced >> (first->statement - statements) & 1);
}

typedef struct {
    // Whether to include those that go against a thread's own order, which no model allows.
    bool includes_incoherent;
    // The events have changed in more than their values, sources and ranks.
    void (*begin_paths)(void *context, const Execution *execution);
    bool (*visit)(void *context, const Execution *execution); // False ends the search.
    void *context;
} CandidateVisitor;

// Every choice of paths, sources and modification orders whose values agree with each other. Fails
// if there are too many.
bool litmus_for_each_candidate(const Litmus *test, const CandidateVisitor *visitor, Error *error);
