// A hit, and the light that is sampled for it. That is done before the BSDF is made, so that the
// two do not hold a GPU's registers at once, and so that a CPU can sample for many hits together.
#pragma once

#include "lib/light.cl"
#include "shared/frame_types.h"

typedef struct {
    Surface surface;
    SamplePairs random;
    LightSample light;
    Lead lead;
} Arrival;

typedef enum { WANTS_NO_LIGHT, WANTS_SKY, WANTS_LAMPS } LightWish;

INLINE LightWish arrival_wish(const Scene *scene, const FrameConstants *frame, uint bounce,
                              const Arrival *arrival)
{
    if (bounce == frame->bounces ||
        (scene_material(scene, arrival->surface.triangle.material)->flags & MATERIAL_SHARP))
        return WANTS_NO_LIGHT;
    return arrival->random.u.w < scene->header.environment_chance ? WANTS_SKY : WANTS_LAMPS;
}

INLINE void arrival_request_sky(const Scene *scene, const Arrival *arrival, Ray ray,
                                SkyRequests *requests, uint lane)
{
    const Surface *surface = &arrival->surface;
    float3 facing =
        dot3(ray.direction, surface->normal) > 0.0f ? -surface->normal : surface->normal;
    bool transmits = scene_material(scene, surface->triangle.material)->flags & MATERIAL_TRANSMITS;
    light_request_sky(scene, surface->position, transmits ? 0.0f : facing,
                      (float2)(arrival->random.u.x, arrival->random.v.x), arrival->random.u.w,
                      requests, lane);
}

INLINE void arrival_sample_lamps(const Scene *scene, Arrival *arrival)
{
    arrival->light =
        light_from_lamps(scene, arrival->surface.position,
                         (float2)(arrival->random.u.x, arrival->random.v.x), arrival->random.u.w);
}
