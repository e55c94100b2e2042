#include "image/denoise.h"

#include "image/helper.h"

static bool denoise_planes(const FloatImage *const *planes, size_t count, Error *error)
{
    ImageHelper helper = {
        .option = "--denoise", .program = "tessera-denoise", .arguments = {count > 1 ? "1" : "0"}};
    return image_helper_run(&helper, planes, count, error);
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
