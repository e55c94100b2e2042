#include "lab/common.cl"

enum { POLL, STALE_READS, MEMBERS, ARRIVED, GAVE_UP };
#define CLOSED 0x80000000U

static inline bool meet(SharedWords state, uint *arrivals, uint members, uint limit)
{
    *arrivals += members;
    atomic_inc(&state[ARRIVED]);
    return await(&state[ARRIVED], *arrivals, limit);
}

static inline bool take_part(SharedWords state, SharedWords mail, uint rounds, uint limit)
{
    // >>>
    uint me = atomic_inc(&state[POLL]);
    if (me & CLOSED)
        return true; // Too late: this group takes no part, and frees its place.
    await(&state[POLL], CLOSED, limit / 64); // Others get a while to sign up.
    uint signed_up = atomic_or(&state[POLL], CLOSED);
    if (!(signed_up & CLOSED))
        atomic_xchg(&state[MEMBERS], signed_up);
    // <<<
    bool met = await(&state[MEMBERS], 1, limit);
    uint members = atomic_or(&state[MEMBERS], 0), arrivals = 0;
    for (uint round = 1; met && round <= rounds; round++) {
        // The arrival depends on the old value, so it cannot overtake the write.
        if (atomic_xchg(&mail[me], round) > round || !meet(state, &arrivals, members, limit))
            return false;
        if (atomic_or(&mail[(me + 1) % members], 0) != round)
            atomic_inc(&state[STALE_READS]);
        met = meet(state, &arrivals, members, limit);
    }
    return met;
}

__kernel void discover_and_meet(SharedWords state, SharedWords mail, uint rounds, uint limit)
{
    if (get_local_id(0) == 0 && !take_part(state, mail, rounds, limit))
        atomic_or(&state[GAVE_UP], 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
}
