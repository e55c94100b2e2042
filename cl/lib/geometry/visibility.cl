// Which intersections count as hits: back-face culling and the alpha test, inside traversal.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/material/opacity.cl"
#include "shared/bvh_types.h"

INLINE bool stops_ray(const Scene *scene, const RayQuery *query, const Hit *hit)
{
    Triangle triangle = scene_triangle(scene, hit->triangle);
    __global const Material *material = scene_material(scene, triangle.material);
    if (HAS_FEATURE(FEATURE_CULLING) && (material->flags & MATERIAL_CULLED)) {
        Surface surface =
            surface_at(scene, hit->instance, hit->triangle, (float2)(0.0f), query->ray.time);
        float3 to_camera = scene->viewpoint.xyz - surface.position * scene->viewpoint.w;
        if (dot3(to_camera, surface.normal) < 0.0f)
            return false;
    }
    if (HAS_FEATURE(FEATURE_PASSES) && (material->flags & MATERIAL_CATCHER) &&
        (query->kind & RAYS_FROM_CATCHER))
        return false;
    if (!has_alpha(material))
        return true;
    bool is_sure = HAS_FEATURE(FEATURE_FIRST_HITS) && query->stops_at_any_alpha;
    return (is_sure ? 0.0f : hit_random(ray_key(query->ray), hit)) <
           material_coverage(scene, material, triangle, hit->barycentrics);
}

// If this hit counts, it replaces `closest` or is noted as the next one. A tree may offer a
// triangle twice.
INLINE void offer_hit(const Scene *scene, const RayQuery *query, Hit hit, uint id, Hit *closest)
{
    bool is_closest = comes_before(&hit, closest);
    bool is_next = !query->any_hit && hit.distance < closest->next_distance &&
                   hit.distance <= query_reach(query, closest) &&
                   (hit.triangle != closest->triangle || hit.instance != closest->instance);
    if (!is_closest && !is_next)
        return;
    if (query->has_passed && !comes_before(&query->passed, &hit))
        return;
    bool is_see_through = HAS_FEATURE(FEATURE_ALPHA | FEATURE_CULLING | FEATURE_PASSES) &&
                          (id & TRIANGLE_SEE_THROUGH);
    if (is_see_through && !stops_ray(scene, query, &hit))
        return;
    if (is_closest) {
        hit.next_distance =
            closest->triangle != NO_INDEX ? closest->distance : closest->next_distance;
        hit.time = query->ray.time;
        *closest = hit;
    } else {
        closest->next_distance = hit.distance;
    }
}
