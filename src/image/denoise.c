#include "image/denoise.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"

#define HELPER_NAME "tessera-denoise"

static bool run_helper(int descriptor, const FloatImage *image, bool guided, Error *error)
{
    char program[PATH_MAX + sizeof HELPER_NAME], file[64], width[24], height[24];
    if (!realpath(process_own_program(), program))
        return FAIL_SYSTEM(error, errno, "cannot find " HELPER_NAME);
    memcpy(strrchr(program, '/') + 1, HELPER_NAME, sizeof HELPER_NAME);
    snprintf(file, sizeof file, "/proc/%d/fd/%d", (int)getpid(), descriptor);
    snprintf(width, sizeof width, "%zu", (size_t)image->width);
    snprintf(height, sizeof height, "%zu", (size_t)image->height);
    ProcessOutcome outcome;
    if (!process_run((const char *[]){program, file, width, height, guided ? "1" : "0", NULL},
                     INT64_MAX, NULL, &outcome, error))
        return false;
    bool ok = (outcome.end == PROCESS_EXITED && outcome.code == 0) ||
              FAIL(error, STATUS_SYSTEM, "%s",
                   outcome.result.size ? buffer_text(&outcome.result) : "the denoiser crashed");
    buffer_free(&outcome.result);
    return ok;
}

static bool denoise_planes(const FloatImage *const *planes, size_t count, Error *error)
{
    size_t bytes = 3 * sizeof(float) * planes[0]->width * planes[0]->height;
    int descriptor = memfd_create("picture", MFD_CLOEXEC);
    uint8_t *shared =
        descriptor >= 0 && ftruncate(descriptor, (off_t)(count * bytes)) == 0
            ? mmap(NULL, count * bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0)
            : MAP_FAILED;
    bool ok = shared != MAP_FAILED ||
              FAIL_SYSTEM(error, errno, "cannot pass the picture to the denoiser");
    for (size_t i = 0; ok && i < count; i++)
        memcpy(shared + i * bytes, planes[i]->rgb, bytes);
    ok = ok && run_helper(descriptor, planes[0], count > 1, error);
    if (ok)
        memcpy(planes[0]->rgb, shared, bytes);
    if (shared != MAP_FAILED)
        munmap(shared, count * bytes);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool denoiser_check(Error *error)
{
    const FloatImage *pixel = &(FloatImage){.width = 1, .height = 1, .rgb = (float[3]){0}};
    return denoise_planes(&pixel, 1, error);
}

bool picture_denoise(Picture *color, const Picture *albedo, const Picture *normal, Error *error)
{
    bool guided = albedo && normal, ok = true;
    for (uint32_t eye = 0; ok && eye < stereo_eye_count(color->stereo); eye++)
        ok = denoise_planes((const FloatImage *[]){&color->eyes[eye],
                                                   guided ? &albedo->eyes[eye] : NULL,
                                                   guided ? &normal->eyes[eye] : NULL},
                            guided ? 3 : 1, error);
    return ok;
}
