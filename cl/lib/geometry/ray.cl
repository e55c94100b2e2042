// Rays, their hits, and what a traversal is asked.
#pragma once

#include "lib/scene.cl"

typedef struct {
    float3 origin, direction;
} Ray;

typedef struct {
    float distance;      // In lengths of the ray's direction.
    float2 barycentrics; // Of the second and third corner.
    uint triangle;       // NO_INDEX for a miss.
    uint instance;
} Hit;

INLINE Hit no_hit_within(float distance)
{
    return (Hit){.distance = distance, .triangle = NO_INDEX, .instance = NO_INDEX};
}

// Without its distance.
INLINE float4 hit_packed(Hit hit)
{
    return (float4)(hit.barycentrics, as_float(hit.triangle), as_float(hit.instance));
}

INLINE Hit hit_unpacked(float4 words)
{
    return (Hit){
        .barycentrics = words.xy, .triangle = as_uint(words.z), .instance = as_uint(words.w)};
}

// Of two hits at one distance, the lower instance and then triangle index comes first.
INLINE bool comes_before(const Hit *first, const Hit *second)
{
    bool wins_tie = first->instance == second->instance ? first->triangle < second->triangle
                                                        : first->instance < second->instance;
    return first->distance < second->distance || (first->distance == second->distance && wins_tie);
}

// What a traversal looks for: the closest hit within `limit` or, with `any_hit`, whichever it
// finds first. Hits up to `passed` do not count, which lets a ray go on without a new origin.
typedef struct {
    Ray ray;
    float limit;
    bool any_hit;
    Hit passed;
} RayQuery;

INLINE RayQuery query_start(Ray ray, float limit, bool any_hit)
{
    RayQuery query = {
        .ray = ray, .limit = limit, .any_hit = any_hit, .passed = no_hit_within(0.0f)};
    return query;
}

// A random number for the ray that needs no sampler. The shifts drop the signs of zeroes.
INLINE uint ray_key(Ray ray)
{
    uint3 bits = (as_uint3(ray.direction) << 1) + (as_uint3(ray.origin) << 1) * 0x9e3779b9U;
    return mix_bits(mix_bits(mix_bits(bits.x) + bits.y) + bits.z);
}

// Depends on ray and triangle alone, never on the order in which the tree offers them.
INLINE float hit_random(uint key, const Hit *hit)
{
    return unit_from_bits(mix_bits(mix_bits(key + hit->triangle) + hit->instance));
}
