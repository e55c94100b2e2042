// What happens to any path at a surface, whether it comes from the camera or from a light.
#pragma once

#include "lib/integrator/boundary.cl"
#include "lib/integrator/dispersion.cl"
#include "lib/material/material.cl"
#include "lib/medium/absorption.cl"

INLINE void path_absorb(const Scene *scene, const Surface *surface, Path *path)
{
    if (absorbs_at_shading(scene, path->media))
        path->throughput *= medium_transmittance(medium_material(scene, path->media),
                                                 length3(surface->position - path->ray.origin));
}

// Through a boundary with the same medium on both sides.
INLINE bool path_pass_boundary(const Scene *scene, const Surface *surface, Boundary boundary,
                               Path *path)
{
    path->throughput *= unshaded_boundary_tint(scene, surface->triangle.material, path->media.x);
    path->ray.origin = surface_ray_origin(surface, path->ray.direction);
    path->pdf = 0.0f; // Shadow rays stop here, so the light beyond is this ray's to find.
    path->merge = merge_state_passed(path->merge);
    path->media = boundary.beyond;
    path->free_path = -1.0f;
    path->free_events++;
    return max_component(path->throughput) > 0x1p-40f;
}

// Sets the index of refraction to that at the path's wavelength, relative to what is outside.
INLINE void path_adjust_ior(Path *path, Sampler sampler, __global const Material *material,
                            Boundary boundary, LocalMaterial *here)
{
    if (HAS_FEATURE(FEATURE_DISPERSION) && material->values.dispersion > 0.0f)
        here->ior = path_disperse(path, sampler, here->ior, material->values.dispersion);
    if (here->solid)
        here->ior = divide(max_of(here->ior, 1.0f), boundary.outside_ior);
}

// Whether an event at a solid does not count as a bounce.
INLINE bool is_free_event(const FrameConstants *frame, const Path *path, bool crosses, bool behind)
{
    return (crosses || behind) && has_free_events(frame, path);
}

// For a ray that crosses the boundary of a solid.
INLINE float3 contact_tint(const Scene *scene, const Surface *surface, Contact contact)
{
    return unshaded_boundary_tint(scene, contact.solids.x, surface->triangle.material);
}
