// The solids that a lamp is inside, such as the water of a lit pool. Define TRAVERSE before
// including this.
#pragma once

#include "lib/geometry/tie.cl"

#define MOST_PROBED_FACES 32

// Those that a ray from the point leaves without having entered them, of materials with these
// flags.
INLINE Media media_left_by(const Scene *scene, RayQuery query, uint flags, Media around)
{
    Media entered = NO_INDEX;
    for (uint faces = 0; faces < MOST_PROBED_FACES; faces++) {
        Hit hit = TRAVERSE(scene, &query);
        if (hit.triangle == NO_INDEX)
            break;
        query_pass(&query, hit);
        Surface surface = surface_of(scene, hit);
        if ((hit_material(scene, &hit)->flags & (MATERIAL_SOLID | MATERIAL_BOUNDARY)) != flags)
            continue;
        uint solid = solid_at(scene, hit.instance, hit.triangle),
             place = media_find(entered, solid);
        if (faces_ray(&surface, query.ray))
            entered = media_enter(entered, solid);
        else if (place < 4)
            entered = media_without(entered, place);
        else
            around = media_enter(around, solid);
    }
    return around;
}

// For solids with a surface a ray goes up, as water is often open below, and along no axis, so that
// it meets no edges. Walls may close the bounds of a medium, so for those it goes past the camera.
INLINE Media media_around(const Scene *scene, Ray start)
{
    Media around = NO_INDEX;
    float3 to_camera = scene->viewpoint.xyz - start.origin * scene->viewpoint.w;
    for (uint probe = 0; probe < (has_media(scene) ? 2 : 1); probe++) {
        start.direction = probe ? to_camera : (float3)(0.11f, 1.0f, 0.07f);
        RayQuery query = query_start(start, FAR_AWAY, false);
        query.kind = RAYS_SHADOW;
        around =
            media_left_by(scene, query, MATERIAL_SOLID | (probe ? MATERIAL_BOUNDARY : 0), around);
    }
    return around;
}
