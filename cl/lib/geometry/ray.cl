// Rays, their hits, and what a traversal is asked.
#pragma once

#include "lib/scene.cl"

typedef struct {
    float3 origin, direction;
    float time;
} Ray;

typedef struct {
    float distance;      // In lengths of the ray's direction.
    float2 barycentrics; // Of the second and third corner.
    uint triangle;       // NO_INDEX for a miss.
    uint instance;
    float next_distance; // Of the nearest other hit, if that is within query_reach.
    float time;          // That of the ray.
} Hit;

// In place of a hit's triangle: the ray has ended in a medium. See medium/flight.cl.
#define COLLISION 0xfffffffeU

INLINE bool is_collision(const Hit *hit)
{
    return HAS_FEATURE(FEATURE_MEDIA) && hit->triangle == COLLISION;
}

INLINE Hit no_hit_within(float distance)
{
    return (Hit){.distance = distance,
                 .triangle = NO_INDEX,
                 .instance = NO_INDEX,
                 .next_distance = 2.0f * FAR_AWAY};
}

// Without its distance and time.
INLINE float4 hit_packed(Hit hit)
{
    return (float4)(hit.barycentrics, as_float(hit.triangle), as_float(hit.instance));
}

INLINE Hit hit_unpacked(float4 words)
{
    return (Hit){
        .barycentrics = words.xy, .triangle = as_uint(words.z), .instance = as_uint(words.w)};
}

INLINE bool is_earlier_in_scene(const Hit *first, const Hit *second)
{
    return first->instance == second->instance ? first->triangle < second->triangle
                                               : first->instance < second->instance;
}

INLINE bool comes_before(const Hit *first, const Hit *second)
{
    return first->distance < second->distance ||
           (first->distance == second->distance && is_earlier_in_scene(first, second));
}

// Hits that are this share of their coordinates apart may be on faces that coincide.
#define TIE_SHARE 0x1p-14f

// What a traversal looks for: the closest hit within `limit` or, with `any_hit`, whichever it
// finds first. Hits up to `passed` do not count, which lets a ray go on without a new origin.
typedef struct {
    Ray ray;
    float limit;
    float tie_margin;
    uint kind; // A RAYS_ bit, or zero if nothing is hidden from it.
    bool any_hit;
    bool stops_at_any_alpha; // Instead of by chance.
    bool has_passed;
    Hit passed;
} RayQuery;

INLINE RayQuery query_start(Ray ray, float limit, bool any_hit)
{
    RayQuery query = {.ray = ray,
                      .limit = limit,
                      .tie_margin =
                          any_hit ? 0.0f : max_component(magnitude3(ray.origin)) * TIE_SHARE,
                      .kind = any_hit ? RAYS_SHADOW : RAYS_CAMERA,
                      .any_hit = any_hit};
    query.passed = no_hit_within(limit); // Zeroes become a memset that Oclgrind cannot run.
    return query;
}

INLINE void query_pass(RayQuery *query, Hit hit)
{
    query->has_passed = true;
    query->passed = hit;
}

// How far a traversal must look, given the closest hit so far.
INLINE float query_reach(const RayQuery *query, const Hit *closest)
{
    return closest->distance * (1.0f + TIE_SHARE) + query->tie_margin;
}

INLINE bool may_be_tied(const RayQuery *query, const Hit *hit)
{
    return hit->triangle != NO_INDEX && hit->next_distance <= query_reach(query, hit);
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
