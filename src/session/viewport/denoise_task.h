// Denoises copies of the viewport's film, away from the session's thread. All zeroes is idle.
#pragma once

#include "base/task.h"
#include "film/resolved_image.h"
#include "session/viewport/view_film.h"

typedef struct {
    ResolvedImage image;
    uint64_t view_number;
    uint32_t samples;
} DenoisedImage;

typedef struct {
    BackgroundTask task;
    DenoisedImage working, ready;
} DenoiseTask;

// Starts on the film if it is idle and the film has gained enough, or `is_final`. Sets `has_news`
// when another image is ready.
bool denoise_task_update(DenoiseTask *denoiser, const ViewFilm *target, bool is_final,
                         bool *has_news, Error *error);

// The latest denoised picture of this film, or NULL.
const DenoisedImage *denoise_task_result(const DenoiseTask *denoiser, const ViewFilm *target);

// Waits for the denoiser.
void denoise_task_free(DenoiseTask *denoiser);
