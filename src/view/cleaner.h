// Denoises copies of the viewer's film, away from the engine's thread. All zeroes is idle.
#pragma once

#include "base/task.h"
#include "film/resolved_image.h"
#include "view/plate.h"

typedef struct {
    ResolvedImage print;
    uint64_t view_number;
    uint32_t samples;
} CleanPrint;

typedef struct {
    BackgroundTask task;
    CleanPrint working, ready;
} Cleaner;

// Starts on the plate if it is idle and the plate has gained enough, or `is_final`. Sets `has_news`
// when another print is ready.
bool cleaner_tend(Cleaner *cleaner, const Plate *plate, bool is_final, bool *has_news,
                  Error *error);

// The latest denoised picture of this plate, or NULL.
const CleanPrint *cleaner_print_of(const Cleaner *cleaner, const Plate *plate);

// Waits for the denoiser.
void cleaner_free(Cleaner *cleaner);
