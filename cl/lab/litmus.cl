// Runs many copies of a litmus test. A team of work-groups takes the parts of the test's groups,
// and meets before each round. Other groups keep the memory system busy (after Alglave et al., "GPU
// Concurrency: Weak Behaviours and Programming Assumptions", 2015).
#include "lab/common.cl"
#include "lab/litmus_layout.h"

#ifndef GROUPS // The host makes these from the test, and then `play`.
#define GROUPS 2
#define SLOTS 1 // The most threads in a group.
#define LOCATIONS 2
#endif

#define MOST_LANES 64

// A work-item's part in one copy of the test.
typedef struct {
    uint group, slot; // Its thread. The work-items of a slot are neighbours, one for each copy.
    uint index, lane, copies, stride, fence;
    bool has_met;
    __global int *memory, *results;
    __local int *local_memory;
} Part;

#define PART_FUNCTION static inline __attribute__((always_inline))

PART_FUNCTION __global int *global_at(const Part *part, uint location)
{
    return part->memory + LITMUS_WORD(location, part->index, part->copies, part->stride);
}

PART_FUNCTION __local int *local_at(const Part *part, uint location)
{
    return part->local_memory + location * MOST_LANES + part->lane;
}

PART_FUNCTION void record(const Part *part, uint row, int value)
{
    part->results[row * part->copies + part->index] = value;
}

// OpenCL C 1.2 has no fence for a whole device, so this is each compiler's own.
#if defined(__NV_CL_C_VERSION)
#define WHOLE_DEVICE_FENCE __asm__ volatile("membar.gl;" ::: "memory")
#elif defined(__x86_64__) || defined(__aarch64__)
#define WHOLE_DEVICE_FENCE __sync_synchronize()
#endif

PART_FUNCTION void chosen_fence(const Part *part)
{
    if (part->fence == MEM_FENCE)
        mem_fence(CLK_GLOBAL_MEM_FENCE);
#ifdef WHOLE_DEVICE_FENCE
    if (part->fence == DEVICE_FENCE)
        WHOLE_DEVICE_FENCE;
#endif
}

// NOLINTBEGIN(clang-diagnostic-undefined-internal): the host appends them.
PART_FUNCTION void set_local_memory(const Part *part);
PART_FUNCTION void play(const Part *part);
// NOLINTEND(clang-diagnostic-undefined-internal)

static inline void stress_memory(SharedWords scratch, uint rounds, uint key)
{
    for (uint round = 0; round < rounds; round++) {
        key = key * 1664525U + 1013904223U;
        uint at = key >> 20 & (LITMUS_SCRATCH_WORDS - 1) & ~31U;
        scratch[at] = scratch[at ^ 32] + 1;
    }
}

__kernel void run_litmus(Words memory, Words records, uint rounds, uint seed)
{
    __local int local_memory[LOCATIONS * MOST_LANES];
    uint teams = records[LITMUS_TEAMS], limit = records[LITMUS_SPIN_LIMIT];
    uint stress = records[LITMUS_STRESS], team = get_group_id(0) / GROUPS;
    uint lanes = get_local_size(0) / SLOTS;
    bool plays = team < teams;
    Words arrivals = records + LITMUS_HEADER_WORDS;
    Part part = {.group = plays ? get_group_id(0) % GROUPS : GROUPS,
                 .slot = get_local_id(0) / lanes,
                 .lane = get_local_id(0) % lanes,
                 .copies = records[LITMUS_COPIES],
                 .stride = records[LITMUS_STRIDE],
                 .fence = records[LITMUS_FENCE],
                 .memory = (__global int *)memory,
                 .results = (__global int *)arrivals + teams * LITMUS_TEAM_WORDS,
                 .local_memory = local_memory};
    SharedWords scratch = memory + LOCATIONS * part.copies * part.stride;
    uint key = ((uint)get_group_id(0) + seed * 7919U) * 2654435761U;
#ifdef WHOLE_DEVICE_FENCE
    if (get_global_id(0) == 0)
        records[LITMUS_HAS_DEVICE_FENCE] = 1;
#endif
    for (uint round = 0; round < rounds; round++) {
        key = key * 1664525U + 1013904223U;
        part.index = plays ? (round * teams + team) * lanes + part.lane : 0;
        set_local_memory(&part);
        // Where the team's groups do not run at once, one long wait is enough.
        if (plays && get_local_id(0) == 0) {
            SharedWords counter = arrivals + team * LITMUS_TEAM_WORDS;
            atomic_inc(counter);
            part.has_met = await(counter, GROUPS * (round + 1), limit);
            limit = part.has_met ? limit : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        stress_memory(scratch, plays ? min(key >> 30, stress) : stress, key + get_local_id(0));
        play(&part);
    }
}
