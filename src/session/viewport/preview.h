// Chooses how a moving view is drawn, from what the last pictures cost. All zeroes knows nothing.
#pragma once

#include "film/film.h"
#include "session/settings.h"
#include "session/viewport/look.h"

#define PREVIEW_NS (14 * NS_PER_MS)

typedef struct {
    double lit_ns, unlit_ns; // What a path takes, smoothed. Zero: not measured.
    uint32_t divisor;
    bool is_shaded;
} PreviewPlanner;

// Shrinks the shape to that of the next preview, and gives its look.
LookKind preview_plan(PreviewPlanner *planner, const Settings *settings, LookKind asked,
                      FilmShape *shape);

void preview_note_cost(PreviewPlanner *planner, LookKind look, double path_ns);
