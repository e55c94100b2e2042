// Building kernels, from the cache if possible.
#pragma once

#include "device/context.h"

typedef struct {
    // Only in a driver's own process, since trying a binary out may crash it.
    bool fills_cache;
    bool skips_cache;   // What is there may be what crashed the driver.
    bool is_ahead;      // No frame waits for it, so all that one may need is built.
    int64_t timeout_ns; // For whoever watches the build.
} BuildPolicy;

// The full build options: those that the same-bits rules need on this device, then `defines`,
// which may name another language than OpenCL C 1.2, then $TESSERA_KERNEL_OPTIONS.
bool program_options(const DeviceInfo *device, const char *defines, Buffer *options, Error *error);

// Identifies the code that renders: the embedded kernel files, and $TESSERA_KERNEL_OPTIONS. It is
// the same for every device, and never zero.
uint64_t program_kernel_hash(void);

// `text` is OpenCL C that may include the embedded files. Returns NULL on failure.
cl_program program_build(const DeviceContext *device, const char *text, const char *defines,
                         const BuildPolicy *policy, Error *error);

bool program_is_cached(const DeviceContext *device, const char *text, const char *defines);
