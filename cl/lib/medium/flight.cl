// A ray's way through media, span by span as traversal finds their ends. A shadow ray is dimmed by
// them. Any other may collide, and gathers what they emit.
//
// Crossing a boundary is no event: the ray keeps its origin, so lights beyond are sampled like any
// other.
#pragma once

#include "lib/geometry/tie.cl"
#include "lib/medium/grid.cl"
#include "lib/medium/homogeneous.cl"

typedef struct {
    Media media, before; // `before` the boundary at `start`.
    float start;         // Of the present span.
    float limit;         // The query's own.
    float u;             // For the next free path.
    uint key;
    float3 color;   // The path's throughput.
    float3 emitted; // Relative to that.
    bool is_first;  // It is a camera's ray that has been through nothing.
} Flight;

// A collision keeps its distance where a hit has its barycentrics, and whether shaft.cl has sampled
// the lights for it.
INLINE Hit collision_at(float distance, float time, bool in_shaft)
{
    Hit hit = no_hit_within(distance);
    hit.triangle = COLLISION;
    hit.instance = 0;
    hit.barycentrics = (float2)(distance, in_shaft ? 1.0f : 0.0f);
    hit.time = time;
    return hit;
}

INLINE bool is_in_shaft(const Hit *collision)
{
    return collision->barycentrics.y > 0.0f;
}

INLINE bool has_shaft(const Scene *scene, Span span, Media media)
{
    return !span.material->medium.grid && max_component(medium_scattering(span.material)) > 0.0f &&
           !is_dense(scene, media);
}

INLINE void flight_start(const Scene *scene, Flight *flight, const RayQuery *query, Media media)
{
    if (!HAS_FEATURE(FEATURE_MEDIA))
        return;
    flight->media = flight->before = media;
    flight->start = 0.0f;
    flight->limit = query->limit;
    flight->key = has_media(scene) ? ~ray_key(query->ray) : 0;
    flight->u = 0.0f;
    flight->color = 1.0f;
    flight->emitted = 0.0f;
    flight->is_first = false;
}

// For a ray that is no shadow ray. `u` is as a path's `free_path`.
INLINE void flight_set_path(const Scene *scene, Flight *flight, RayQuery *query, float3 color,
                            float u, bool is_from_camera)
{
    if (!has_media(scene))
        return;
    flight->color = color;
    flight->u = u >= 0.0f ? u : next_random(&flight->key);
    flight->is_first = is_from_camera;
    if (!is_dense(scene, flight->media))
        return;
    // Most steps of a walk are short, and so then is their traversal.
    __global const Material *material = medium_material(scene, flight->media);
    if (!material->medium.grid && !medium_emits(material)) {
        float reach = sample_free_path(material, channel_chances(color), flight->u);
        query->limit = min_of(query->limit, reach * 1.001f + 0x1p-40f);
    }
}

INLINE bool is_boundary(const Scene *scene, const Hit *hit)
{
    return hit->triangle != NO_INDEX && (hit_material(scene, hit)->flags & MATERIAL_BOUNDARY);
}

// Entering twice, or leaving what it is not in, changes nothing.
INLINE Media media_beyond_boundary(const Scene *scene, Media media, Ray ray, Hit hit)
{
    Surface surface = surface_of(scene, hit);
    uint solid = solid_at(scene, hit.instance, hit.triangle);
    if (!faces_ray(&surface, ray))
        return media_without(media, media_find(media, solid));
    bool is_inside = media.x == solid || media.y == solid || media.z == solid || media.w == solid;
    return is_inside ? media : media_enter(media, solid);
}

// Returns the distance of a collision, or FAR_AWAY.
INLINE float flight_track(const Scene *scene, Flight *flight, Ray ray, Span span, float3 *weight)
{
    float u = flight->u;
    flight->u = next_random(&flight->key);
    if (span.material->medium.grid)
        return grid_track(scene, ray, span, flight->color, u, &flight->key, weight,
                          &flight->emitted);
    float length = span.end - span.start;
    if (medium_emits(span.material))
        flight->emitted += *weight * homogeneous_emission(span.material, length);
    float3 chances = channel_chances(flight->color * *weight);
    float distance = sample_free_path(span.material, chances, u);
    *weight *=
        free_path_weight(span.material, chances, min_of(distance, length), distance < length);
    return distance < length ? span.start + distance : FAR_AWAY;
}

// Takes the ray up to the closest hit, which it replaces if the ray collides first.
INLINE void flight_reach(const Scene *scene, Flight *flight, RayQuery *query, Hit *hit,
                         bool is_shadow, float3 *weight)
{
    Ray ray = query->ray;
    Span span = span_of(scene, flight->media, ray, flight->start, hit->distance);
    float distance = FAR_AWAY;
    if (span.material && is_shadow) {
        float length = length3(ray.direction);
        *weight *= span.material->medium.grid
                       ? grid_transmittance(scene, ray, span, length, &flight->key)
                       : homogeneous_transmittance(span.material, (span.end - span.start) * length);
    } else if (span.material) {
        distance = flight_track(scene, flight, ray, span, weight);
    }
    if (distance < FAR_AWAY) {
        *hit = collision_at(distance, ray.time,
                            flight->is_first && has_shaft(scene, span, flight->media));
        return;
    }
    if (hit->triangle == NO_INDEX)
        return;
    // A box of fog may stand on a floor. A ray that stays on this side has then not left it.
    uint flags = hit_material(scene, hit)->flags;
    bool is_at_start = hit->distance <= flight->start * (1.0f + TIE_SHARE) + query->tie_margin;
    if (is_at_start && !(flags & MATERIAL_TRANSMITS))
        flight->media = flight->before;
    flight->before = flight->media;
    if (flags & MATERIAL_BOUNDARY)
        flight->media = media_beyond_boundary(scene, flight->media, ray, *hit);
    flight->is_first = flight->is_first && !span.material && (flags & MATERIAL_BOUNDARY);
    flight->start = hit->distance;
    query->limit = flight->limit;
}
