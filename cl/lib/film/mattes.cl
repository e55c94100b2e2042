// Adding what a camera ray hits to its pixel's mattes: see shared/matte.h.
#pragma once

#include "lib/geometry/surface.cl"
#include "shared/matte.h"

// Each unit traces the pixel's first samples again, to learn which ids are preferred.
#define MATTE_PROBES 4

typedef struct {
    __global ulong *objects; // The materials' channels follow.
    uint4 probed_objects, probed_materials;
    bool is_open; // Otherwise nothing is added.
} Mattes;

// Counted from 1, as a material's id is.
INLINE uint object_id(const Scene *scene, uint instance, Triangle triangle)
{
    if (is_instanced(instance))
        return 1 + scene_instance(scene, instance)->object;
    uint low = 0;
    for (uint size = scene_instance(scene, 0)->object; size > 1; size -= size / 2)
        if (SCENE_RECORD(scene, WorldObject, SECTION_OBJECTS, low + size / 2)->first_vertex <=
            triangle.vertex[0])
            low += size / 2;
    return 1 + SCENE_RECORD(scene, WorldObject, SECTION_OBJECTS, low)->object;
}

INLINE void mattes_note_probe(const Scene *scene, Mattes *mattes, Hit hit)
{
    Triangle triangle = scene_triangle(scene, hit.triangle);
    mattes->probed_objects =
        (uint4)(mattes->probed_objects.yzw, object_id(scene, hit.instance, triangle));
    mattes->probed_materials = (uint4)(mattes->probed_materials.yzw, 1 + triangle.material);
}

INLINE void matte_cover(__global ulong *channels, uint4 probed, uint id, uint steps)
{
    bool is_preferred = id == probed.x || id == probed.y || id == probed.z || id == probed.w;
    channels[0] += steps;
    matte_add(channels, matte_entry(id, is_preferred, steps));
}

// `share` is that of the ray which the hit has stopped.
INLINE void mattes_add(const Scene *scene, const Mattes *mattes, Hit hit, float share)
{
    uint steps = (uint)(int)(saturated(share) * MATTE_STEPS + 0.5f);
    if (!mattes->is_open || !steps)
        return;
    Triangle triangle = scene_triangle(scene, hit.triangle);
    if (scene_material(scene, triangle.material)->flags & MATERIAL_CATCHER)
        return;
    matte_cover(mattes->objects, mattes->probed_objects, object_id(scene, hit.instance, triangle),
                steps);
    matte_cover(mattes->objects + MATTE_CHANNELS, mattes->probed_materials, 1 + triangle.material,
                steps);
}
