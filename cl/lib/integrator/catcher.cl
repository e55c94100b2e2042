// What a path adds at a shadow catcher, beside its own light: see film/passes.cl.
#pragma once

#include "lib/integrator/found_light.cl"

INLINE void catcher_add_background(const Scene *scene, const Path *path)
{
    float3 background = 1.0f;
    if (!has_passes(scene, LAYER_BIT(LAYER_TRANSPARENCY))) {
        EnvironmentValues sky = environment_toward(scene, vectors_all(path->ray.direction));
        background = vector_in_lane(&sky.radiance, 0);
    }
    passes_add_to(scene, path->slot, LAYER_CATCHER, path->throughput * background);
}

// As path_shade_miss would, for the ray with which the path has left the catcher.
INLINE void catcher_add_open_sky(const Scene *scene, const FrameConstants *frame, uint bounce,
                                 const Path *path)
{
    SkyValues sky =
        sky_along(scene, vectors_all(path->ray.origin), vectors_all(path->ray.direction));
    float3 light = weighted_sky(scene, path, &sky, 0);
    uint group;
    if (HAS_FEATURE(FEATURE_LAMP_SHAPES))
        light += path->throughput * light_of_discs(scene, path, bounce, &group);
    passes_add_to(scene, path->slot, LAYER_CATCHER_UNSHADOWED, clamped_light(frame, light, bounce));
}

// Then the light sample alone has stood for the lamp that the ray has hit.
INLINE bool has_left_catcher(const Scene *scene, const Path *path)
{
    return path->pdf > 0.0f &&
           label_has(scene, CATCHER_LAYERS, path->slot, PASS_PATH_LABEL, LABEL_LEAVES_CATCHER);
}
