// The steps of packing, which fill a PackedScene in turn.
#pragma once

#include "pack/pack.h"

// A run of triangles with a tree of its own: the world, or a mesh that is instanced.
typedef struct {
    uint32_t first_triangle, triangle_count;
    uint32_t emissive_count; // These come first.
} Group;

typedef struct {
    const Scene *scene;
    PackedScene *packed;
    LIST(Group) groups; // The world is the first.
    uint32_t *instance_groups;
    uint32_t instance_count;
    // Radiances that the lights will cause, roughly, for choosing the film's scale.
    double dimmest, brightest;
    double environment_irradiance;
} Packing;

// Allocates a zeroed section and returns it, or NULL.
void *section_allocate(Section *section, size_t count, size_t item_bytes);
#define PACKED_ARRAY(packing, type, which) ((type *)(packing)->packed->common[which].data)
#define ALLOCATE_SECTION(packing, type, which, count)                                              \
    ((type *)section_allocate(&(packing)->packed->common[which], count, sizeof(type)))

void packing_note_brightness(Packing *packing, double radiance);

static inline Vec3 packed_point(const PackedScene *packed, Vec3 point)
{
    return vec3_scale(vec3_subtract(point, packed->origin), packed->scale);
}

// The power of two that brings `size` to between 1/2 and 1.
double normalizing_scale(double size);

Transform transform_from_rows(const float rows[3][4]);
void packed_triangle_corners(const PackedScene *packed, uint32_t instance, uint32_t triangle,
                             Vec3 corners[3]);

// The FEATURE_ bits that kernels need for it.
uint32_t material_features(const Material *material);

bool pack_materials(Packing *packing, Error *error);
bool pack_geometry(Packing *packing, Error *error);
bool pack_trees(Packing *packing, unsigned layouts, Error *error);
bool pack_environment(Packing *packing, Error *error);
bool pack_lights(Packing *packing, Error *error);
bool pack_portals(Packing *packing, Error *error);
bool pack_tables(Packing *packing, Error *error);
