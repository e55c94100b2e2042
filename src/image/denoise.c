#include "image/denoise.h"

#include <stdio.h>
#include <string.h>

#include "base/pages.h"
#include "base/process.h"

#define HELPER_NAME "tessera-denoise"

static bool run_helper(const char *file, const FloatImage *image, bool guided, Error *error)
{
    char *program = process_find_helper(HELPER_NAME);
    if (!program)
        return FAIL(error, STATUS_SYSTEM,
                    "--denoise needs the program " HELPER_NAME ", beside Tessera or in $PATH");
    char width[24], height[24];
    snprintf(width, sizeof width, "%zu", (size_t)image->width);
    snprintf(height, sizeof height, "%zu", (size_t)image->height);
    ProcessOutcome outcome;
    bool started =
        process_run((const char *[]){program, file, width, height, guided ? "1" : "0", NULL},
                    INT64_MAX, &outcome, error);
    free(program);
    if (!started)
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
    SharedPages shared;
    bool ok = shared_pages_create(&shared, count * bytes, error);
    for (size_t i = 0; ok && i < count; i++)
        memcpy(shared.memory + i * bytes, planes[i]->rgb, bytes);
    ok = ok && run_helper(shared.path, planes[0], count > 1, error);
    if (ok)
        memcpy(planes[0]->rgb, shared.memory, bytes);
    shared_pages_free(&shared);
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
