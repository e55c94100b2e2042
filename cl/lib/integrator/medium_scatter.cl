// Scattering at a collision, for a path from the camera or from a light.
//
// In a dense medium it is a step of a random walk. That counts as no event, samples no light, and
// to the light that it finds is like a delta lobe.
#pragma once

#include "lib/integrator/dimensions.cl"
#include "lib/integrator/event.cl"
#include "lib/medium/phase.cl"
#include "lib/medium/span.cl"

typedef struct {
    float3 position;
    __global const Material *material;
    bool is_dense;
} Collision;

INLINE float3 collision_position(Ray ray, const Hit *hit)
{
    return ray.origin + ray.direction * hit->barycentrics.x;
}

INLINE Collision collision_of(const Scene *scene, const Path *path, float3 position)
{
    return (Collision){.position = position,
                       .material = medium_or_fog(scene, path->media),
                       .is_dense = is_dense(scene, path->media)};
}

// Counts the step, and replaces the bounce's random numbers by its own. False after too many.
INLINE bool take_walk_step(Sampler sampler, uint bounce, Path *path, SamplePairs *random)
{
    *random = sampler_draw(sampler, walk_stage(bounce, path->walk_steps));
    return ++path->walk_steps < MOST_WALK_STEPS;
}

// Its `pdf` is the phase function's, even in a walk.
INLINE void medium_scatter(const FrameConstants *frame, const Path *path,
                           const Collision *collision, const SamplePairs *random,
                           ScatterEvent *event)
{
    float g = collision->material->medium.anisotropy;
    event->ray.origin = collision->position;
    event->ray.direction = phase_sample(g, path->ray.direction, random_direction(random));
    event->weight = 1.0f;
    event->pdf = phase_value(g, dot3(path->ray.direction, event->ray.direction));
    event->media = path->media;
    event->crosses = event->skips_roulette = false;
    event->is_free = !collision->is_dense && has_free_events(frame, path);
}

// Tells whether a path from the camera goes on.
INLINE bool path_leave_collision(const Scene *scene, Path *path, const Collision *collision,
                                 const ScatterEvent *event, uint bounce, const SamplePairs *random)
{
    bool goes_on = path_continue(scene, path, event, bounce, random_roulette(random));
    path->pdf = collision->is_dense ? 0.0f : path->pdf;
    path->free_path = random_lobe(random).x;
    return goes_on;
}

// Photons are only kept in homogeneous media, where they cannot be arbitrarily bright.
INLINE bool keeps_photons(const Collision *collision)
{
    return !collision->material->medium.grid;
}

// A sphere that reaches out of the medium finds too little. That darkens it by about a sixth of the
// radius in free paths, which this keeps under 1%.
INLINE float radius_in_medium(const Collision *collision, float radius)
{
    return min_of(radius, divide(0.05f, max_component(medium_extinction(collision->material))));
}

// The chance of a collision within the sphere takes the place of a surface's cosine.
INLINE float collision_etendue(const Scene *scene, const Path *path, const Collision *collision,
                               float radius, float pdf)
{
    radius = radius_in_medium(collision, radius);
    float chance = (4.0f / 3) * radius * mean_component(medium_scattering(collision->material));
    return keeps_photons(collision)
               ? merge_etendue(scene, radius, medium_ior(scene, path->media), chance, pdf)
               : 0.0f;
}
