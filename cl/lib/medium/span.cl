// The part of a ray that lies in one medium.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/medium/nesting.cl"

// A solid that is more free paths across than this is crossed by a random walk.
#define DENSE_OPTICAL_SIZE 4.0f

typedef struct {
    __global const Material *material; // NULL: there is nothing.
    float start, end;                  // In lengths of the ray's direction.
} Span;

INLINE float3 medium_scattering(__global const Material *material)
{
    return LOAD3(material->medium.scattering);
}

INLINE float3 medium_extinction(__global const Material *material)
{
    return medium_scattering(material) + LOAD3(material->absorption) * LN_2;
}

INLINE bool medium_emits(__global const Material *material)
{
    return max_component(LOAD3(material->medium.emission)) > 0.0f;
}

// That of a ray which has collided.
INLINE __global const Material *medium_or_fog(const Scene *scene, Media media)
{
    return scene_material(scene,
                          is_in_medium(media) ? solid_material(media.x) : scene->header.fog - 1);
}

// Its surface stops all shadow rays, so no light is sampled inside it.
INLINE bool is_dense(const Scene *scene, Media media)
{
    if (!is_in_medium(media))
        return false;
    __global const Material *material = medium_material(scene, media);
    if ((material->flags & (MATERIAL_MEDIUM | MATERIAL_BOUNDARY)) != MATERIAL_MEDIUM)
        return false;
    int size = (int)(media.x >> SOLID_MATERIAL_BITS) - SOLID_UNIT_SIZE;
    float edge = exponential2((float)size * (1.0f / (3 * SOLID_SIZES_PER_OCTAVE)));
    return material->medium.subsurface > 0.0f ||
           max_component(medium_scattering(material)) * edge > DENSE_OPTICAL_SIZE;
}

// Keeps clear of zero, with the sign that it has.
INLINE float3 safe_reciprocals(float3 direction)
{
    float3 inverse = divide3(1.0f, max3(magnitude3(direction), 0x1p-60f));
    return direction < 0.0f ? -inverse : inverse;
}

// `inverse` is that of the ray's direction. The span may end up with its end before its start.
INLINE void span_clip(Span *span, float3 origin, float3 inverse, float3 low, float3 high)
{
    float3 first = (low - origin) * inverse, second = (high - origin) * inverse;
    span->start = max_of(span->start, max_component(min3(first, second)));
    span->end = min_of(span->end, min_component(max3(first, second)));
}

// A ray that never leaves its solid has slipped through a hole, and counts as outside.
INLINE Span span_of(const Scene *scene, Media media, Ray ray, float start, float end)
{
    Span span = {.material = 0, .start = start, .end = end};
    if (is_in_medium(media)) {
        __global const Material *material = medium_material(scene, media);
        bool is_clear = !(material->flags & MATERIAL_MEDIUM) &&
                        max_component(LOAD3(material->absorption)) == 0.0f;
        span.material = !is_clear && (end < FAR_AWAY || material->medium.grid) ? material : 0;
    } else if (scene->header.fog) {
        span_clip(&span, ray.origin, safe_reciprocals(ray.direction), LOAD3(scene->header.fog_low),
                  LOAD3(scene->header.fog_high));
        span.material = span.start < span.end ? medium_or_fog(scene, media) : 0;
    }
    return span;
}

// An optical depth with the density exp(-depth).
INLINE float sample_depth(float u)
{
    return -LN_2 * logarithm2(1.0f - u);
}

// Steps a sequence of random numbers, for tracking that needs any number of them.
INLINE float next_random(uint *key)
{
    *key = mix_bits(*key + 0x9e3779b9U);
    return unit_from_bits(*key);
}
