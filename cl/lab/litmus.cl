// Runs many copies of a litmus test. Its threads are work-items of different groups, a team, which
// meet before each round. The rest of the groups stir up the memory system (after Alglave et al.,
// "GPU Concurrency: Weak Behaviours and Programming Assumptions", 2015).
#include "lab/common.cl"

#ifndef THREADS // The host makes these from the test.
#define THREADS 2
#define PLAY(FENCE) seen[0] = *places[thread]
#endif

// OpenCL C 1.2 has no fence for a whole device, so this is each compiler's own.
#if defined(__NV_CL_C_VERSION)
#define DEVICE_FENCE __asm__ volatile("membar.gl;" ::: "memory")
#elif defined(__x86_64__) || defined(__aarch64__)
#define DEVICE_FENCE __sync_synchronize()
#endif

// The first words of `records`. A counter for each team follows, and then each thread's results.
enum { TEAMS, COPIES, STRIDE, SPIN_LIMIT, HAS_DEVICE_FENCE, HEADER_WORDS = 32 };
#define TEAM_WORDS 32
#define SCRATCH_WORDS 4096

static inline void stir(SharedWords scratch, uint rounds, uint key)
{
    for (uint round = 0; round < rounds; round++) {
        key = key * 1664525U + 1013904223U;
        uint at = key >> 20 & (SCRATCH_WORDS - 1) & ~31U;
        scratch[at] = scratch[at ^ 32] + 1;
    }
}

// `mode` is the form, and above two bits a seed.
__kernel void run_litmus(SharedWords memory, SharedWords records, uint rounds, uint mode)
{
    uint teams = records[TEAMS], copies = records[COPIES], stride = records[STRIDE],
         limit = records[SPIN_LIMIT];
    uint team = get_group_id(0) / THREADS, thread = get_group_id(0) % THREADS;
    SharedWords scratch = memory + 4 * copies * stride,
                arrivals = records + HEADER_WORDS + team * TEAM_WORDS;
    SharedWords results = records + HEADER_WORDS + teams * TEAM_WORDS + thread * copies;
    uint key = ((uint)get_group_id(0) + mode * 7919U) * 2654435761U;
#ifdef DEVICE_FENCE
    if (get_global_id(0) == 0)
        records[HAS_DEVICE_FENCE] = 1;
#endif
    for (uint round = 0; round < rounds; round++) {
        key = key * 1664525U + 1013904223U;
        // Where the team's groups do not run at once, one long wait is enough.
        if (team < teams && get_local_id(0) == 0) {
            atomic_inc(arrivals);
            limit = await(arrivals, THREADS * (round + 1), limit) ? limit : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        stir(scratch, team < teams ? key >> 30 : 8, key + get_local_id(0));
        if (team < teams) {
            uint copy = (round * teams + team) * get_local_size(0) + get_local_id(0), seen[8] = {0};
            // Each place has its own order, so that those of a copy lie in different parts of
            // memory.
            SharedWords places[4];
#pragma unroll
            for (uint i = 0; i < 4; i++)
                places[i] = memory + (i * copies + (copy * (1 + 422 * i) & (copies - 1))) * stride;
            // NOLINTNEXTLINE(bugprone-branch-clone): the host defines PLAY, and then they differ.
            if ((mode & 3) == 0) {
                PLAY();
            } else if ((mode & 3) == 1) {
                PLAY(mem_fence(CLK_GLOBAL_MEM_FENCE));
            } else {
#ifdef DEVICE_FENCE
                PLAY(DEVICE_FENCE);
#endif
            }
            uint packed = 0;
#pragma unroll
            for (uint i = 0; i < 8; i++)
                packed |= min(seen[i], 15U) << 4 * i;
            results[copy] = ~packed; // Zero is left where a driver cut the loop short.
        }
    }
}
