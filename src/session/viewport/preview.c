#include "session/viewport/preview.h"

#include "base/clock.h"

// A device whose launches take longer than a preview should would otherwise shrink it to nothing.
#define LEAST_PIXELS 3000
// Only slow devices shrink these, and there detail is worth more than a higher rate.
#define UNLIT_PREVIEW_NS (2 * PREVIEW_NS)
#define FIRST_UNLIT_NS 150
#define LIT_COST_FACTOR 7 // A guess, until a lit picture is measured.
// Enlarged more than this, the noise of one sample hides the scene. There is a gap between the two
// so that the look does not flicker.
#define SHADED_ABOVE_DIVISOR 2.5
#define LIT_BELOW_DIVISOR 2.0

static double cost_ns(const PreviewPlanner *planner, LookKind look)
{
    double unlit_ns = planner->unlit_ns > 0 ? planner->unlit_ns : FIRST_UNLIT_NS;
    if (look != LOOK_PICTURE)
        return unlit_ns;
    return planner->lit_ns > 0 ? planner->lit_ns : LIT_COST_FACTOR * unlit_ns;
}

static bool prefers_shading(PreviewPlanner *planner, const Settings *settings, double pixels)
{
    if (settings->preview != PREVIEW_AUTO || settings->full_resolution)
        return settings->preview == PREVIEW_SHADED;
    double divisor = sqrt(pixels * cost_ns(planner, LOOK_PICTURE) / PREVIEW_NS);
    planner->is_shaded = divisor > (planner->is_shaded ? LIT_BELOW_DIVISOR : SHADED_ABOVE_DIVISOR);
    return planner->is_shaded;
}

LookKind preview_plan(PreviewPlanner *planner, const Settings *settings, LookKind asked,
                      FilmShape *shape)
{
    double pixels = (double)shape->width * shape->height * shape->eyes;
    LookKind look =
        asked == LOOK_PICTURE && prefers_shading(planner, settings, pixels) ? LOOK_SHADED : asked;
    double allowed_ns = look == LOOK_PICTURE ? PREVIEW_NS : UNLIT_PREVIEW_NS;
    double ideal = sqrt(fmin(pixels * cost_ns(planner, look) / allowed_ns, pixels / LEAST_PIXELS));
    // It changes only for a clear gain, since each change is a visible jump.
    if (ideal > 1.1 * planner->divisor || ideal < 0.9 * (planner->divisor - 1))
        planner->divisor = (uint32_t)fmax(ceil(ideal), 1);
    uint32_t divisor = settings->full_resolution ? 1 : planner->divisor;
    shape->width = shape->whole_width = (uint32_t)divide_up(shape->width, divisor);
    shape->height = shape->whole_height = (uint32_t)divide_up(shape->height, divisor);
    shape->layers = look_layers(look);
    return look;
}

// One slow picture, as after a build, counts for little.
void preview_note_cost(PreviewPlanner *planner, LookKind look, double path_ns)
{
    double before_ns = cost_ns(planner, look);
    *(look == LOOK_PICTURE ? &planner->lit_ns : &planner->unlit_ns) =
        before_ns + (fmin(path_ns, 2 * before_ns) - before_ns) / 3;
}
