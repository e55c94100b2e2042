// OpenCL's memory model, as Batty, Donaldson and Wickerson state it ("Overhauling SC Atomics in C11
// and OpenCL", 2016), with their axiom for sequential consistency within a scope.
#pragma once

#include "lab/litmus/execution.h"

typedef __uint128_t EventSet;

// For each event, those that it leads to.
typedef struct {
    EventSet from[MOST_EVENTS];
} Relation;

#define EVENT_BIT(index) ((EventSet)1 << (index))

static inline size_t event_set_first(EventSet set)
{
    return (size_t)((uint64_t)set ? __builtin_ctzll((uint64_t)set)
                                  : 64 + __builtin_ctzll((uint64_t)(set >> 64)));
}

#define FOR_EACH_EVENT(index, set)                                                                 \
    for (EventSet index##_rest = (set), index##_once = 1; index##_once; index##_once = 0)          \
        for (size_t(index); index##_rest && ((index) = event_set_first(index##_rest), true);       \
             index##_rest &= index##_rest - 1)

static inline bool relates(const Relation *relation, size_t from, size_t to)
{
    return relation->from[from] >> to & 1;
}

enum { GLOBAL_MEMORY, LOCAL_MEMORY, REGION_COUNT };

typedef struct {
    // These follow from the threads' paths.
    EventSet fences, sequential, accesses[LITMUS_LOCATIONS], writes, in_region[REGION_COUNT];
    Relation sb;        // Sequenced before.
    Relation earlier;   // Its inverse.
    Relation inclusive; // Both have one scope, which holds both.
    Relation barriers;  // From an entry to the exits that wait for it.
    bool diverges;      // A thread never reaches a barrier of its group.

    Relation rf, mo, rb;       // Reads from, modification order, and reads before.
    Relation sw[REGION_COUNT]; // Synchronises with.
    Relation hb[REGION_COUNT]; // Happens before.
} Model;

typedef enum {
    AXIOM_NONE,
    AXIOM_HAPPENS_BEFORE, // a hb a
    AXIOM_READ,           // a rf b hb a
    AXIOM_COHERENCE,      // a (mo or rb) b, perhaps rf, c hb a
    AXIOM_VISIBLE,        // a rf b, a plain read, without a hb b
    AXIOM_ATOMICITY,      // a rb b mo a, or a mo b rf a
    AXIOM_SEQUENTIAL,     // a cycle of model_sequential_step from a
} Axiom;

typedef struct {
    Axiom axiom;
    size_t region, a, b, c;
} Violation;

void model_begin_paths(Model *model, const Execution *execution);

// Works out the other relations, and gives an axiom that the execution breaks, if there is one.
Violation model_judge(Model *model, const Execution *execution);

// These need model_judge first.

bool model_find_race(const Model *model, const Execution *execution, size_t pair[2]);

// Whether taking the threads' events in turn, in some order, gives it.
bool model_is_interleaving(const Model *model, const Execution *execution);

// What an event must come before in the order of seq_cst events, leaving fences aside.
EventSet model_ordered_after(const Model *model, const Execution *execution, size_t event);

// The seq_cst events that one of them must come before.
EventSet model_sequential_step(const Model *model, const Execution *execution, size_t event);
