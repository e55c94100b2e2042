// What the host and cl/lab/litmus.cl share.
#pragma once

// The second buffer starts with these words. A counter for each team follows, and then the results:
// rows with a word for each copy of the test.
enum {
    LITMUS_TEAMS,
    LITMUS_COPIES, // A power of two.
    LITMUS_STRIDE,
    LITMUS_SPIN_LIMIT,
    LITMUS_STRESS,
    LITMUS_FENCE,
    LITMUS_HAS_DEVICE_FENCE,
    LITMUS_HEADER_WORDS = 32,
    LITMUS_TEAM_WORDS = 32,
    LITMUS_SCRATCH_WORDS = 4096
};

enum { NO_FENCE, MEM_FENCE, DEVICE_FENCE };

// A thread's row. Zero is left where a driver cuts a loop short, or the test's own loop goes on.
enum { THREAD_RAN = 1, THREAD_OVERLAPPED = 2 };

// Each location has its own order of copies, so that those of a copy lie far apart.
#define LITMUS_WORD(location, copy, copies, stride)                                                \
    (((location) * (copies) + ((copy) * (1 + 422 * (location)) & ((copies)-1))) * (stride))
