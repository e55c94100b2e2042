#include "device/program.h"

#include <string.h>
#include <xxhash.h>

#include "base/embedded.h"
#include "base/text.h"
#include "device/cache.h"
#include "device/kernel_source.h"

#define MOST_KERNELS 64

// Left alone, shading takes 200 registers, and too few warps fit to hide its latency. Its code
// is larger than the instruction cache, so one group fills a multiprocessor: its warps start
// together.
#define REGISTER_LIMIT " -cl-nv-maxrregcount=128 -DSHADING_GROUP_SIZE=512"

bool program_options(const DeviceInfo *device, const char *defines, Buffer *options, Error *error)
{
    const char *extra = getenv("TESSERA_KERNEL_OPTIONS");
    *options = (Buffer){0};
    buffer_printf(options, "%s-w %s%s%s %s %s", strstr(defines, "-cl-std=") ? "" : "-cl-std=CL1.2 ",
                  device->exact_divide ? "-cl-fp32-correctly-rounded-divide-sqrt"
                                       : "-DINEXACT_DIVIDE_AND_SQRT",
                  device->has_fma ? "" : " -DSOFTWARE_FMA",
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
        error_set(error, STATUS_DEVICE, "%s; the compiler said: %.700s", call.message, log);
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

// Some drivers do most of their compiling only here.
static bool create_all_kernels(cl_program program, Error *error)
{
    cl_kernel kernels[MOST_KERNELS];
    cl_uint count = 0;
    if (!OPENCL_CALL(error, clCreateKernelsInProgram, program, MOST_KERNELS, kernels, &count))
        return false;
    while (count)
        device_release_kernel(&kernels[--count]);
    return true;
}

// PoCL's binary is an archive of its own cache, with any file that another process is writing just
// then, and loading such a one aborts. So only a binary that has been loaded is kept. It is also
// the one to use, as drivers key their own caches on it.
static cl_program keep_in_cache(const DeviceContext *device, cl_program program,
                                const CacheKey *key, const char *options, Error *error)
{
    Buffer binary = {0};
    if (!create_all_kernels(program, error)) {
        device_release_program(&program);
        return NULL;
    }
    fetch_binary(program, &binary);
    cl_program loaded = binary.size ? build_binary(device, buffer_view(&binary), options) : NULL;
    if (loaded) {
        cache_store(key, buffer_view(&binary));
        device_release_program(&program);
    }
    buffer_free(&binary);
    return loaded ? loaded : program;
}

// What the compiler is given.
typedef struct {
    Buffer source, options;
    CacheKey key;
} Recipe;

// Free it even on failure.
static bool recipe_create(Recipe *recipe, const DeviceInfo *device, const char *text,
                          const char *defines, Error *error)
{
    *recipe = (Recipe){0};
    if (!kernel_source_expand(text, &recipe->source, error) ||
        !program_options(device, defines, &recipe->options, error))
        return false;
    recipe->key =
        cache_key(device, buffer_text(&recipe->source), buffer_text(&recipe->options), "kernels");
    return true;
}

static void recipe_free(Recipe *recipe)
{
    buffer_free(&recipe->source);
    buffer_free(&recipe->options);
}

static cl_program load_or_build(const DeviceContext *device, const Recipe *recipe,
                                const BuildPolicy *policy, Error *error)
{
    const char *options = buffer_text(&recipe->options);
    Buffer binary = {0};
    cl_program program = NULL;
    if (!policy->skips_cache && cache_load(&recipe->key, &binary))
        program = build_binary(device, buffer_view(&binary), options);
    buffer_free(&binary);
    if (program)
        return program;
    program = build_source(device, buffer_text(&recipe->source), options, error);
    return program && policy->fills_cache
               ? keep_in_cache(device, program, &recipe->key, options, error)
               : program;
}

cl_program program_build(const DeviceContext *device, const char *text, const char *defines,
                         const BuildPolicy *policy, Error *error)
{
    Recipe recipe;
    cl_program program = recipe_create(&recipe, &device->info, text, defines, error)
                             ? load_or_build(device, &recipe, policy, error)
                             : NULL;
    recipe_free(&recipe);
    return program;
}

bool program_is_cached(const DeviceContext *device, const char *text, const char *defines)
{
    Recipe recipe;
    bool is_cached =
        recipe_create(&recipe, &device->info, text, defines, &(Error){0}) && cache_has(&recipe.key);
    recipe_free(&recipe);
    return is_cached;
}
