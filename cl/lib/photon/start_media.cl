// The solids that a lamp is inside, such as the water of a lit pool. Define TRAVERSE before
// including this.
#pragma once

#include "lib/geometry/tie.cl"

#define MOST_PROBED_FACES 32

// Those that a ray leaves without having entered them. It goes up, as water is often open below,
// and along no axis, so that it meets no edges.
INLINE Media media_around(const Scene *scene, float3 point)
{
    Ray ray = {.origin = point, .direction = (float3)(0.11f, 1.0f, 0.07f)};
    RayQuery query = query_start(ray, FAR_AWAY, false);
    Media around = NO_INDEX, entered = NO_INDEX;
    for (uint faces = 0; faces < MOST_PROBED_FACES; faces++) {
        Hit hit = TRAVERSE(scene, &query);
        if (hit.triangle == NO_INDEX)
            break;
        query_pass(&query, hit);
        Surface surface = surface_of(scene, hit);
        if (!(scene_material(scene, surface.triangle.material)->flags & MATERIAL_SOLID))
            continue;
        uint solid = solid_at(scene, hit.instance, hit.triangle),
             place = media_find(entered, solid);
        if (faces_ray(&surface, ray))
            entered = media_enter(entered, solid);
        else if (place < 4)
            entered = media_without(entered, place);
        else
            around = media_enter(around, solid);
    }
    return around;
}
