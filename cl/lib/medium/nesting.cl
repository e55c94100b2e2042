// Solids that nest and overlap (after Schmidt and Budge, "Simple Nested Dielectrics in Ray Traced
// Images", 2002). A path lists the solids that it is inside, and the smallest of them is its
// medium. So ice displaces water, and a glass the liquid that overlaps its wall.
#pragma once

#include "lib/geometry/surface.cl"

// Up to four SOLID_ words, the smallest first, and then NO_INDEX.
typedef uint4 Media;

INLINE uint solid_at(const Scene *scene, uint instance, uint triangle)
{
    uint solid = SCENE_RECORD(scene, Triangle, SECTION_TRIANGLES, triangle)->material;
    return is_instanced(instance)
               ? solid_resized(solid, scene_instance(scene, instance)->size_offset)
               : solid;
}

INLINE bool is_in_medium(Media media)
{
    return HAS_FEATURE(FEATURE_SOLIDS) && media.x != NO_INDEX;
}

INLINE __global const Material *medium_material(const Scene *scene, Media media)
{
    return scene_material(scene, solid_material(media.x));
}

INLINE float medium_ior(const Scene *scene, Media media)
{
    return is_in_medium(media) ? max_of(medium_material(scene, media)->values.ior, 1.0f) : 1.0f;
}

// Of five, the largest is forgotten.
INLINE Media media_enter(Media media, uint solid)
{
    Media shifted = (Media)(0, media.xyz);
    return min(media, max(shifted, (Media)(solid)));
}

// The place of the solid, or else of another of its material, as the walls of a hollow one have
// different sizes. 4 if there is none.
INLINE uint media_find(Media media, uint solid)
{
    int4 is_same = media == solid;
    if (!(is_same.x | is_same.y | is_same.z | is_same.w))
        is_same = ((media ^ solid) & SOLID_MATERIAL_MASK) == 0;
    return is_same.x ? 0 : is_same.y ? 1 : is_same.z ? 2 : is_same.w ? 3 : 4;
}

INLINE Media media_without(Media media, uint place)
{
    return (Media)(place > 0 ? media.x : media.y, place > 1 ? media.y : media.z,
                   place > 2 ? media.z : media.w, place > 3 ? media.w : NO_INDEX);
}
