#include "view/cleaner.h"

// The denoiser takes cores from CPU devices, so it runs each time the samples grow this many times.
#define GROWTH 4

static bool denoise(void *print, Error *error)
{
    return print_denoise(print, error);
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
    if (errand_collect(&cleaner->errand)) {
        *error = cleaner->errand.error;
        if (!cleaner->errand.succeeded)
            return false;
        print_free(&cleaner->ready.print);
        cleaner->ready = cleaner->working;
        cleaner->working = (CleanPrint){0};
        *has_news = true;
    }
    uint32_t cleaned = cleaner_print_of(cleaner, plate) ? cleaner->ready.samples : 0;
    if (cleaner->errand.busy || plate->samples == cleaned ||
        (!is_final && plate->samples < GROWTH * MAX_OF(cleaned, 1)))
        return true;
    FilmShape shape = film_shape(plate->film);
    print_free(&cleaner->working.print);
    cleaner->working = (CleanPrint){.view_number = plate->view_number, .samples = plate->samples};
    if (!print_develop(&cleaner->working.print, plate->film,
                       (Region){0, 0, shape.width, shape.height}, plate->stereo, DENOISER_LAYERS,
                       error))
        return false;
    errand_start(&cleaner->errand, denoise, &cleaner->working.print);
    return true;
}

void cleaner_free(Cleaner *cleaner)
{
    errand_finish(&cleaner->errand, &(Error){0});
    print_free(&cleaner->working.print);
    print_free(&cleaner->ready.print);
}
