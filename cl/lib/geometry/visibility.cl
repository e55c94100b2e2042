// Which intersections count as hits: back-face culling and the alpha test, inside traversal.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/material/opacity.cl"
#include "shared/bvh_types.h"

INLINE bool stops_ray(const Scene *scene, Ray ray, const Hit *hit)
{
    Triangle triangle = scene_triangle(scene, hit->triangle);
    __global const Material *material = scene_material(scene, triangle.material);
    if (HAS_FEATURE(FEATURE_CULLING) && (material->flags & MATERIAL_CULLED)) {
        Surface surface = surface_at(scene, hit->instance, hit->triangle, (float2)(0.0f));
        float3 to_camera = scene->viewpoint.xyz - surface.position * scene->viewpoint.w;
        if (dot3(to_camera, surface.normal) < 0.0f)
            return false;
    }
    if (!has_alpha(material))
        return true;
    return hit_random(ray_key(ray), hit) <
           material_coverage(scene, material, triangle, hit->barycentrics);
}

// Replaces `closest` if this hit is nearer, and counts.
INLINE void offer_hit(const Scene *scene, const RayQuery *query, Hit hit, uint id, Hit *closest)
{
    if (!comes_before(&hit, closest))
        return;
    if (HAS_FEATURE(FEATURE_PANES) && !comes_before(&query->passed, &hit))
        return;
    bool is_see_through =
        HAS_FEATURE(FEATURE_ALPHA | FEATURE_CULLING) && (id & TRIANGLE_SEE_THROUGH);
    if (!is_see_through || stops_ray(scene, query->ray, &hit))
        *closest = hit;
}
