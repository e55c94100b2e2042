#include "view/cleaner.h"

// The denoiser takes cores from CPU devices, so it runs each time the samples grow this many times.
#define GROWTH 4

static bool denoise(void *print, Error *error)
{
    return resolved_image_denoise(print, error);
}

const CleanPrint *cleaner_print_of(const Cleaner *cleaner, const Plate *plate)
{
    const CleanPrint *ready = &cleaner->ready;
    return ready->samples && ready->view_number == plate->view_number &&
                   ready->samples <= plate->samples
               ? ready
               : NULL;
}

bool cleaner_tend(Cleaner *cleaner, const Plate *plate, bool is_final, bool *has_news, Error *error)
{
    if (task_collect(&cleaner->task)) {
        *error = cleaner->task.error;
        if (!cleaner->task.succeeded)
            return false;
        resolved_image_free(&cleaner->ready.print);
        cleaner->ready = cleaner->working;
        cleaner->working = (CleanPrint){0};
        *has_news = true;
    }
    uint32_t cleaned = cleaner_print_of(cleaner, plate) ? cleaner->ready.samples : 0;
    if (cleaner->task.busy || plate->samples == cleaned ||
        (!is_final && plate->samples < GROWTH * MAX_OF(cleaned, 1)))
        return true;
    FilmShape shape = film_shape(plate->film);
    resolved_image_free(&cleaner->working.print);
    cleaner->working = (CleanPrint){.view_number = plate->view_number, .samples = plate->samples};
    if (!resolved_image_create(&cleaner->working.print, plate->film,
                               (Region){0, 0, shape.width, shape.height}, plate->stereo,
                               DENOISER_LAYERS, error))
        return false;
    task_start(&cleaner->task, denoise, &cleaner->working.print);
    return true;
}

void cleaner_free(Cleaner *cleaner)
{
    task_finish(&cleaner->task, &(Error){0});
    resolved_image_free(&cleaner->working.print);
    resolved_image_free(&cleaner->ready.print);
}
