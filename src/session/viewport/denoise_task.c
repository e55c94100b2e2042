#include "session/viewport/denoise_task.h"

// The denoiser takes cores from CPU devices, so it runs each time the samples grow this many times.
#define GROWTH 4

static bool denoise(void *image, Error *error)
{
    return resolved_image_denoise(image, error);
}

const DenoisedImage *denoise_task_result(const DenoiseTask *denoiser, const ViewFilm *target)
{
    const DenoisedImage *ready = &denoiser->ready;
    return ready->samples && ready->view_number == target->view_number &&
                   ready->samples <= target->samples
               ? ready
               : NULL;
}

bool denoise_task_update(DenoiseTask *denoiser, const ViewFilm *target, bool is_final,
                         bool *has_news, Error *error)
{
    if (task_collect(&denoiser->task)) {
        *error = denoiser->task.error;
        if (!denoiser->task.succeeded)
            return false;
        resolved_image_free(&denoiser->ready.image);
        denoiser->ready = denoiser->working;
        denoiser->working = (DenoisedImage){0};
        *has_news = true;
    }
    uint32_t denoised = denoise_task_result(denoiser, target) ? denoiser->ready.samples : 0;
    if (denoiser->task.busy || target->samples == denoised ||
        (!is_final && target->samples < GROWTH * MAX_OF(denoised, 1)))
        return true;
    FilmShape shape = film_shape(target->film);
    resolved_image_free(&denoiser->working.image);
    denoiser->working =
        (DenoisedImage){.view_number = target->view_number, .samples = target->samples};
    if (!resolved_image_create(&denoiser->working.image, target->film,
                               (Region){.width = shape.width, .height = shape.height},
                               target->stereo, true, error))
        return false;
    task_start(&denoiser->task, denoise, &denoiser->working.image);
    return true;
}

void denoise_task_free(DenoiseTask *denoiser)
{
    task_finish(&denoiser->task, &(Error){0});
    resolved_image_free(&denoiser->working.image);
    resolved_image_free(&denoiser->ready.image);
}
