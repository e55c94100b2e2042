// Building kernels: from the cache if possible, or else in a child process or in this one.
#pragma once

#include <stdatomic.h>

#include "device/context.h"

// A helper program must pass the three arguments after this word to program_serve_build.
#define PROGRAM_HELPER_COMMAND "build-kernels"

typedef struct {
    // A program that compiles for us, so that a compiler's crash or hang is not ours. Without
    // one, the cache is read but not filled.
    const char *helper;
    int64_t timeout_ns;        // For the helper.
    const atomic_bool *cancel; // Stops the helper. Optional.
} BuildPolicy;

// The full build options: those that the same-bits rules need on this device, then `defines`,
// then $TESSERA_KERNEL_OPTIONS.
bool program_options(const DeviceInfo *device, const char *defines, Buffer *options, Error *error);

// Identifies the code that renders: the embedded kernel files, and $TESSERA_KERNEL_OPTIONS. It is
// the same for every device, and never zero.
uint64_t program_kernel_hash(void);

// `text` is OpenCL C that may include the embedded files. Returns NULL on failure.
cl_program program_build(const DeviceContext *device, const char *text, const char *defines,
                         const BuildPolicy *policy, Error *error);

// The helper's side: builds, sends the binary or the reason for failure, and tells which.
bool program_serve_build(const char *device_id, const char *text, const char *options);
