// The denoiser's albedo and normal, as Open Image Denoise's documentation asks for them: those of
// what is seen in a mirror or through glass, and the sky's colour for a miss.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/light/environment.cl"
#include "lib/material/material.cl"
#include "shared/fresnel.h"

#define MOST_GUIDE_EVENTS 6
#define ROUGHEST_MIRROR 0.1f

// A bright sky keeps its hue and its features.
INLINE float3 guide_of_background(const Scene *scene, const FrameConstants *frame, float3 direction)
{
    if (frame->layers & BACKGROUND_LAYERS)
        return 0.0f;
    EnvironmentValues sky = environment_toward(scene, vectors_all(direction));
    float3 radiance = vector_in_lane(&sky.radiance, 0);
    return radiance * reciprocal(max_of(max_component(radiance), 1.0f));
}

// Sends the ray on along the stronger branch, so that the guides have no noise. False where the
// surface shows a look of its own. `normal` faces the ray.
INLINE bool guide_goes_on(const Surface *surface, const LocalMaterial *here, float3 normal,
                          Ray *ray, float3 *tint)
{
    bool is_mirror = here->metallic > 0.9f;
    if (here->roughness > ROUGHEST_MIRROR || !(is_mirror || here->transmission > 0.9f))
        return false;
    float cosine = max_of(-dot3(ray->direction, normal), 0x1p-10f);
    float ior = here->solid ? max_of(here->ior, 1.0f) : 1.0f;
    float eta = dot3(ray->direction, surface->normal) > 0.0f ? reciprocal(ior) : ior;
    float3 direction = reflected(-ray->direction, normal);
    if (!is_mirror && fresnel_dielectric(cosine, eta) < 0.5f)
        direction = (ray->direction + normal * cosine) * reciprocal(eta) -
                    normal * refracted_cosine(cosine, eta);
    *tint *= here->solid ? square_root3(here->base_color) : here->base_color;
    ray->direction = normalized(direction);
    ray->origin = surface_ray_origin(surface, direction);
    return true;
}
