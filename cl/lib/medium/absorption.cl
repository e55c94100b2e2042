// The inside of a solid: a homogeneous medium that only absorbs.
#pragma once

#include "lib/medium/nesting.cl"

// In a scene with any other medium, tracing sees to them all: see flight.cl.
INLINE bool absorbs_at_shading(const Scene *scene, Media media)
{
    return is_in_medium(media) && !has_media(scene);
}

// The share of light that crosses `distance` inside a material (Beer and Lambert).
INLINE float3 medium_transmittance(__global const Material *material, float distance)
{
    float3 depth = LOAD3(material->absorption) * distance; // Optical, to the base 2.
    return (float3)(exponential2(-depth.x), exponential2(-depth.y), exponential2(-depth.z));
}
