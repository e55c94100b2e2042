// tessera-denoise FILE WIDTH HEIGHT GUIDED: filters the first of the float RGB planes in FILE, in
// place. The albedo and the normal follow it if GUIDED is 1.
//
// It is a program of its own, on the C library alone, because Open Image Denoise comes with a newer
// C++ runtime than the one that OpenCL drivers load, and a process has room for only one.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/process.h"

#define LIBRARY_NAME "libOpenImageDenoise.so.2"
#define REPORT(...) (dprintf(PROCESS_RESULT_DESCRIPTOR, __VA_ARGS__), false)

enum { DEVICE_TYPE_CPU = 1, FORMAT_FLOAT3 = 3 };

// The few functions of its C interface that are used, so that building needs none of its files.
typedef struct {
    void *(*new_device)(int type);
    void (*set_device_flag)(void *device, const char *name, bool value);
    void (*commit_device)(void *device);
    int (*device_error)(void *device, const char **message);
    void *(*new_filter)(void *device, const char *type);
    void (*set_image)(void *filter, const char *name, void *pixels, int format, size_t width,
                      size_t height, size_t offset, size_t pixel_stride, size_t row_stride);
    void (*set_flag)(void *filter, const char *name, bool value);
    void (*commit_filter)(void *filter);
    void (*execute_filter)(void *filter);
} Library;

static bool load(Library *library)
{
    static const char *const places[][2] = {{"TESSERA_DENOISER", ""},
                                            {"XDG_DATA_HOME", "/tessera/denoiser"},
                                            {"HOME", "/.local/share/tessera/denoiser"}};
    static const char *const names[] = {
        "oidnNewDevice",      "oidnSetDeviceBool", "oidnCommitDevice",
        "oidnGetDeviceError", "oidnNewFilter",     "oidnSetSharedFilterImage",
        "oidnSetFilterBool",  "oidnCommitFilter",  "oidnExecuteFilter"};
    char path[PATH_MAX] = LIBRARY_NAME;
    for (size_t i = COUNT_OF(places); i-- > 0;) {
        const char *folder = getenv(places[i][0]);
        if (folder && folder[0])
            snprintf(path, sizeof path, "%s%s/lib/" LIBRARY_NAME, folder, places[i][1]);
    }
    void *handle = dlopen(path, RTLD_NOW), *functions[COUNT_OF(names)];
    char cause[PATH_MAX];
    snprintf(cause, sizeof cause, "%s", handle ? "" : dlerror());
    if (!handle && !(handle = dlopen(LIBRARY_NAME, RTLD_NOW)))
        return REPORT("--denoise needs Intel Open Image Denoise 2, which "
                      "install_denoiser.sh installs; it is in tools, or in share/tessera (%s)",
                      cause);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!(functions[i] = dlsym(handle, names[i])))
            return REPORT("the denoiser's library lacks %s", names[i]);
    _Static_assert(sizeof functions == sizeof *library, "a name for each function");
    memcpy(library, functions, sizeof functions);
    return true;
}

static bool denoise(const char *path, size_t width, size_t height, size_t plane_count)
{
    static const char *const names[] = {"color", "albedo", "normal"};
    Library library;
    if (!load(&library))
        return false;
    size_t plane_floats = 3 * width * height;
    float *planes = mmap(NULL, plane_count * plane_floats * sizeof *planes, PROT_READ | PROT_WRITE,
                         MAP_SHARED, open(path, O_RDWR), 0);
    if (planes == MAP_FAILED)
        return REPORT("the denoiser cannot map the picture");
    void *device = library.new_device(DEVICE_TYPE_CPU);
    if (device) {
        library.set_device_flag(device, "setAffinity", false); // Rendering may go on beside it.
        library.commit_device(device);
    }
    void *filter = device ? library.new_filter(device, "RT") : NULL;
    if (filter) {
        library.set_image(filter, "output", planes, FORMAT_FLOAT3, width, height, 0, 0, 0);
        for (size_t i = 0; i < plane_count; i++)
            library.set_image(filter, names[i], planes + i * plane_floats, FORMAT_FLOAT3, width,
                              height, 0, 0, 0);
        library.set_flag(filter, "hdr", true);
        library.commit_filter(filter);
        library.execute_filter(filter);
    }
    const char *message = NULL;
    return (!library.device_error(device, &message) && filter) ||
           REPORT("the denoiser failed: %s", message ? message : "it gave no reason");
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("This is a part of `tessera render --denoise`.\n", stderr);
        return EXIT_FAILURE;
    }
    // An interrupted render still denoises what it has.
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return denoise(argv[1], strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10),
                   strcmp(argv[4], "1") == 0 ? 3 : 1)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
