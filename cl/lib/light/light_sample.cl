// One sample over all of a scene's lights. A single number chooses among the sky, the directional
// lamps and the local lamps, in that order, by the chances in the scene's header.
#pragma once

#include "lib/scene.cl"

typedef struct {
    float3 direction;     // Toward the light, of unit length.
    float3 target;        // Where the shadow ray ends, unless the light is distant.
    float3 weight;        // Incident radiance over the density. Zero: no sample.
    float pdf;            // Over solid angle. Zero for a light that no scattered ray can hit.
    float photon_density; // For photon/weights.cl. Only set for a path that may be merged.
    uint hidden_from;     // The kinds of scattered ray that cannot hit it.
    uint group;
    bool distant, is_sky;
} LightSample;

INLINE __global const Light *scene_light(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Light, SECTION_LIGHTS, index);
}
