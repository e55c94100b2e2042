// Taking a path through a scattering event. Nothing here knows what kind of event it was.
//
// Russian roulette: a path survives with the chance s = min(1, 5 t), where t is the root mean
// square of its throughput's channels, and its throughput is divided by s. A chance in proportion
// to t gives the least variance times cost (Rath et al., "EARS", 2022).
#pragma once

#include "lib/integrator/path_state.cl"
#include "lib/medium/nesting.cl"

// Roulette starts with this scattering event, counted from 0.
#define FIRST_ROULETTE_BOUNCE 1
// From 4 to 6, error times cost is within 8% of the least in each of the rooms.
#define ROULETTE_MILDNESS 5.0f

typedef struct {
    Ray ray;
    float3 weight; // On the throughput. Zero: the path ends.
    float pdf;     // For the MIS weight of what the ray finds. Zero for a delta lobe.
    Media media;   // What the ray is inside.
    bool crosses;  // It went through a surface.
    bool is_free;  // It does not count as a bounce.
    bool skips_roulette;
} ScatterEvent;

// Tells whether the path goes on. `u` is the roulette's random number.
INLINE bool path_continue(const Scene *scene, Path *path, const ScatterEvent *event, uint bounce,
                          float u)
{
    path->throughput *= event->weight;
    if (!(max_component(path->throughput) > 0x1p-40f))
        return false;
    path->ray.origin = event->ray.origin;
    path->ray.direction = event->ray.direction;
    path->free_path = -1.0f;
    path->pdf = event->pdf;
    path->media = event->media;
    path->free_events += event->is_free;
    if (bounce < FIRST_ROULETTE_BOUNCE || event->skips_roulette)
        return true;

    float strength = square_root(mean_component(path->throughput * path->throughput));
    // Inside a solid the throughput is low by the square of its index, until the path leaves.
    if (is_in_medium(path->media))
        strength *= squared(medium_ior(scene, path->media));
    float survival = min_of(ROULETTE_MILDNESS * strength, 1.0f);
    path->throughput *= reciprocal(survival);
    return u < survival;
}
