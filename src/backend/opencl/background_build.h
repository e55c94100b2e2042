// Building a scene's own kernels in another process, while the device renders with general ones.
// That process outlives a short render, so that the next finds them in the cache.
#pragma once

#include "backend/backend.h"

// The program's first argument, in that process.
#define BUILDER_COMMAND "build-kernels"

typedef struct {
    BackendParams params;
    uint32_t features;
} BuildOrder;

// Its exit statuses. One builder runs at a time, so that a row of short renders does not pile them
// up.
enum { BUILDER_DONE, BUILDER_FAILED, BUILDER_BUSY };

// All zeroes wants nothing.
typedef struct {
    bool is_wanted;
    BuildOrder order;
    int process;   // Zero: none.
    bool is_stale; // That process works on an earlier order.
    int64_t due_ns;
} BackgroundBuild;

void background_build_start(BackgroundBuild *build, const BackendParams *params, uint32_t features);

typedef enum {
    BUILD_NO_NEWS, // It is asked four times a second at most.
    BUILD_GOES_ON,
    BUILD_DONE, // Given once.
} BuildNews;

// Never waits.
BuildNews background_build_poll(BackgroundBuild *build);
