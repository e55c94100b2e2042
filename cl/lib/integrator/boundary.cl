// What lies on each side of a surface that a path has hit.
#pragma once

#include "lib/geometry/tie.cl"
#include "lib/math/vector.cl"

typedef struct {
    Media beyond;      // What a ray that crosses the surface is inside.
    float outside_ior; // Of what adjoins the surface's own solid.
    bool is_hidden;    // The same medium is on both sides, so the ray goes straight on.
} Boundary;

// `behind`: the path sees the back of the triangle.
INLINE Boundary boundary_at(const Scene *scene, Media media, __global const Material *material,
                            const Surface *surface, uint triangle, Contact contact, bool behind)
{
    Boundary boundary = {.beyond = media, .outside_ior = 1.0f};
    if (!has_solids(scene))
        return boundary;
    bool is_solid = material->flags & MATERIAL_SOLID, was_never_entered = false;
    if (is_solid) {
        uint solid = solid_at(scene, surface->instance, triangle);
        uint place = media_find(media, solid);
        // A solid of several materials is left through another than it was entered by.
        was_never_entered = behind && place == 4;
        boundary.beyond = behind ? media_without(media, place % 4) : media_enter(media, solid);
    }
    for (; contact.solids.x != NO_INDEX; contact.leaves /= 2) {
        uint solid = contact.solids.x;
        boundary.beyond = contact.leaves % 2
                              ? media_without(boundary.beyond, media_find(boundary.beyond, solid))
                              : media_enter(boundary.beyond, solid);
        contact.solids = (uint3)(contact.solids.yz, NO_INDEX);
    }
    if (is_solid) {
        boundary.outside_ior = medium_ior(scene, behind ? boundary.beyond : media);
        boundary.is_hidden =
            !was_never_entered && solid_material(boundary.beyond.x) == solid_material(media.x);
    }
    return boundary;
}

// A solid shows its base colour once over its two boundaries, also where those do not scatter,
// unless it is one with the solid that adjoins it.
INLINE float3 unshaded_boundary_tint(const Scene *scene, uint solid, uint adjoining)
{
    if (solid == NO_INDEX || solid_material(solid) == solid_material(adjoining))
        return 1.0f;
    return square_root3(LOAD3(scene_material(scene, solid_material(solid))->values.base_color));
}
