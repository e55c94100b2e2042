#include "device/program.h"

#include <string.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/process.h"
#include "base/text.h"
#include "device/cache.h"
#include "device/kernel_source.h"

#define MOST_KERNELS 64
// PoCL's binary is an archive of its own cache, with any file that another process is writing just
// then, and loading such a one aborts. So only a binary that a helper has loaded is ever kept, and
// a helper that crashes gets a second chance.
#define BUILD_ATTEMPTS 2

// Left alone, shading takes 200 registers, and too few warps fit to hide its latency.
#define REGISTER_LIMIT " -cl-nv-maxrregcount=128"

bool program_options(const DeviceInfo *device, const char *defines, Buffer *options, Error *error)
{
    const char *extra = getenv("TESSERA_KERNEL_OPTIONS");
    *options = (Buffer){0};
    buffer_printf(options, "-cl-std=CL1.2 -w %s%s %s %s",
                  device->exact_divide ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                       : "-DINEXACT_DIVIDE_AND_SQRT",
                  device->takes_register_limit ? REGISTER_LIMIT : "", defines, extra ? extra : "");
    return !options->failed || FAIL_MEMORY(error);
}

uint64_t program_kernel_hash(void)
{
    const char *extra = getenv("TESSERA_KERNEL_OPTIONS");
    uint64_t hash = XXH3_64bits(extra, extra ? strlen(extra) : 0);
    for (const EmbeddedFile *file = embedded_kernel_files; file->name; file++)
        if (strncmp(file->name, "lab/", 4) != 0)
            hash = XXH3_64bits_withSeed(file->text, strlen(file->text), hash);
    return hash ? hash : 1;
}

static void add_build_log(const DeviceContext *device, cl_program program, Error *error)
{
    size_t size = 0;
    if (clGetProgramBuildInfo(program, device->info.handle, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) !=
        CL_SUCCESS)
        return;
    char *log = NEW_ARRAY(char, size + 1);
    if (log &&
        clGetProgramBuildInfo(program, device->info.handle, CL_PROGRAM_BUILD_LOG, size, log,
                              NULL) == CL_SUCCESS &&
        log[strspn(log, " \n")]) {
        Error call = *error;
        error_set(error, STATUS_DEVICE, "%s; the compiler said:\n%.700s", call.message, log);
    }
    free(log);
}

// Takes a new program and the code of the call that made it.
static cl_program finish_build(const DeviceContext *device, cl_program program, cl_int code,
                               const char *call, const char *options, Error *error)
{
    if (!opencl_check(code, call, error))
        return NULL;
    if (!OPENCL_CALL(error, clBuildProgram, program, 1, &device->info.handle, options, NULL,
                     NULL)) {
        add_build_log(device, program, error);
        device_release_program(&program);
    }
    return program;
}

static cl_program build_source(const DeviceContext *device, const char *source, const char *options,
                               Error *error)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    return finish_build(device, program, code, "clCreateProgramWithSource", options, error);
}

static cl_program build_binary(const DeviceContext *device, ByteView binary, const char *options)
{
    cl_int code;
    Error ignored;
    cl_program program = clCreateProgramWithBinary(device->context, 1, &device->info.handle,
                                                   &binary.size, &binary.data, NULL, &code);
    return finish_build(device, program, code, "clCreateProgramWithBinary", options, &ignored);
}

// Leaves `binary` empty where the driver gives none.
static void fetch_binary(cl_program program, Buffer *binary)
{
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) ==
            CL_SUCCESS &&
        size && memory_reserve(&binary->data, &binary->capacity, size + 1, 1) &&
        clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary->data, &binary->data, NULL) ==
            CL_SUCCESS)
        binary->size = size;
}

// Succeeds without a binary if the helper cannot be run at all.
static bool build_in_helper(const DeviceContext *device, const char *text, const char *options,
                            const BuildPolicy *policy, Buffer *binary, Error *error)
{
    const char *const arguments[] = {
        policy->helper, PROGRAM_HELPER_COMMAND, device->info.id, text, options, NULL};
    ProcessOutcome outcome = {.end = PROCESS_CRASHED};
    for (int attempt = 0; attempt < BUILD_ATTEMPTS && outcome.end == PROCESS_CRASHED; attempt++) {
        buffer_free(&outcome.result);
        if (!process_run(arguments, clock_now_ns() + policy->timeout_ns, policy->cancel, &outcome,
                         error))
            return true;
    }
    if (outcome.end == PROCESS_EXITED && outcome.code == 0) {
        *binary = outcome.result;
        return true;
    }
    if (outcome.end == PROCESS_CANCELLED)
        error_set(error, STATUS_INTERRUPTED, "the kernel build was cancelled");
    else if (outcome.end == PROCESS_TIMED_OUT)
        error_set(error, STATUS_TIMED_OUT, "its kernel compiler did not finish within %s",
                  text_duration(seconds_from_ns(policy->timeout_ns)).text);
    else if (outcome.end == PROCESS_CRASHED)
        error_set(error, STATUS_DEVICE, "its kernel compiler crashed (%s)",
                  strsignal(outcome.code));
    else if (outcome.result.size)
        error_set(error, STATUS_DEVICE, "%s", buffer_text(&outcome.result));
    else
        error_set(error, STATUS_DEVICE, "its kernel compiler exited with status %d", outcome.code);
    buffer_free(&outcome.result);
    return false;
}

static cl_program build_afresh(const DeviceContext *device, const char *text, const char *source,
                               const char *options, const BuildPolicy *policy, Buffer *binary,
                               Error *error)
{
    if (policy->helper && !build_in_helper(device, text, options, policy, binary, error))
        return NULL;
    cl_program program = binary->size ? build_binary(device, buffer_view(binary), options) : NULL;
    if (program)
        return program;
    buffer_free(binary);
    return build_source(device, source, options, error);
}

cl_program program_build(const DeviceContext *device, const char *text, const char *defines,
                         const BuildPolicy *policy, Error *error)
{
    Buffer source = {0}, options = {0}, binary = {0};
    cl_program program = NULL;
    if (kernel_source_expand(text, &source, error) &&
        program_options(&device->info, defines, &options, error)) {
        CacheKey key =
            cache_key(&device->info, buffer_text(&source), buffer_text(&options), "kernels");
        if (cache_load(&key, &binary))
            program = build_binary(device, buffer_view(&binary), buffer_text(&options));
        if (!program) {
            buffer_free(&binary);
            program = build_afresh(device, text, buffer_text(&source), buffer_text(&options),
                                   policy, &binary, error);
            if (program && binary.size)
                cache_store(&key, buffer_view(&binary));
        }
    }
    buffer_free(&source);
    buffer_free(&options);
    buffer_free(&binary);
    return program;
}

// Some drivers do most of their compiling only here.
static bool create_all_kernels(cl_program program, Error *error)
{
    cl_kernel kernels[MOST_KERNELS];
    return OPENCL_CALL(error, clCreateKernelsInProgram, program, MOST_KERNELS, kernels, NULL);
}

bool program_serve_build(const char *device_id, const char *text, const char *options)
{
    process_follow_parent();
    const int64_t listing_timeout_ns = 60 * NS_PER_SECOND;
    Error error = {0};
    DeviceList list;
    Buffer source = {0}, binary = {0};
    DeviceContext device = {0};
    cl_program program = NULL;
    bool left_thread = false;
    if (device_list_all(&list, listing_timeout_ns, NULL, &left_thread, &error)) {
        for (size_t i = 0; i < list.count; i++)
            if (strcmp(list.items[i].id, device_id) == 0 &&
                kernel_source_expand(text, &source, &error) &&
                device_open(&device, &list.items[i], &error))
                program = build_source(&device, buffer_text(&source), options, &error);
    }
    if (program && !create_all_kernels(program, &error))
        device_release_program(&program);
    if (program)
        fetch_binary(program, &binary);
    if (binary.size && !build_binary(&device, buffer_view(&binary), options))
        buffer_free(&binary);
    // A device that does not show here gets an empty result, and the parent builds for itself.
    bool failed = !program && error.status != STATUS_OK;
    ByteView message = {(const uint8_t *)error.message, strlen(error.message)};
    bool sent = process_send_result(failed ? message : buffer_view(&binary));
    buffer_free(&source);
    buffer_free(&binary);
    free(list.items);
    return !failed && sent; // The process ends here, and takes the driver's objects with it.
}
