// What the steps of packing share. Each step keeps the inputs that it last saw, brings its own
// sections up to date, and notes here what that means for later steps. All zeroes is the state of a
// step that has packed nothing yet; after a failure, that state can only be freed.
#pragma once

#include "pack/pack.h"

// Where single rays may now give other answers, in the packed space.
typedef struct {
    Box boxes[16];
    size_t count;
    bool is_everywhere;
} ChangedRegion;

// One update.
typedef struct {
    const Scene *scene;
    PackedScene *packed; // The packer's own copy, which it hands out snapshots of.
    unsigned layouts;
    double detail_radius; // See subdivision.h.
    bool space_changed, emitters_changed;
    ChangedRegion region;
} Packing;

// Only for sections that are always replaced as a whole.
#define PACKED_ARRAY(packed, type, which) ((const type *)(packed)->common[which].data)
#define PACKED_ITEM(packed, type, which, index) CHUNKED_ITEM(&(packed)->common[which], type, index)

// Sets up the sections of a scene without content.
void packed_scene_init(PackedScene *packed);
void packed_scene_free_sections(PackedScene *packed);
bool packed_scene_has_changed_sections(const PackedScene *packed);

// With one reference. NULL without memory.
PackedScene *packed_scene_snapshot(PackedScene *packed);

static inline void region_add(ChangedRegion *region, Box box)
{
    if (region->count < COUNT_OF(region->boxes))
        region->boxes[region->count++] = box;
    else
        region->boxes[region->count - 1] = box_union(region->boxes[region->count - 1], box);
}

static inline bool region_is_empty(const ChangedRegion *region)
{
    return !region->count && !region->is_everywhere;
}

// Zero for arrays that are not sealed.
static inline uint64_t serial_of(const Shared *shared)
{
    return shared ? shared->serial : 0;
}

static inline bool is_same_serial(uint64_t first, uint64_t second)
{
    return first && first == second;
}

static inline bool viewpoint_is_same(const Viewpoint *first, const Viewpoint *second)
{
    return first->exists == second->exists && IS_SAME(first->position, second->position);
}

static inline Vec3 packed_point(const PackedScene *packed, Vec3 point)
{
    return vec3_scale(vec3_subtract(point, packed->origin), packed->scale);
}

static inline const float *packed_vertex_uv(const PackedScene *packed, uint32_t vertex, uint8_t set)
{
    return set && packed->header.has_extras
               ? PACKED_ITEM(packed, VertexExtra, SECTION_EXTRAS, vertex)->uv
               : PACKED_ITEM(packed, Vertex, SECTION_VERTICES, vertex)->uv;
}

// The texel nearest to a point of a triangle, whose last two corners have these weights.
void packed_texel(const PackedScene *packed, const Texture *texture, const Triangle *triangle,
                  double second, double third, bool is_srgb, float rgba[4]);

// The share of rays that a triangle stops there, as in material/opacity.cl.
float packed_coverage(const PackedScene *packed, const Triangle *triangle, double second,
                      double third);

static inline const Material *packed_material(const PackedScene *packed, const Triangle *triangle)
{
    return PACKED_ITEM(packed, Material, SECTION_MATERIALS, solid_material(triangle->material));
}

// The power of two that brings `size` to between 1/2 and 1.
double normalizing_scale(double size);

Transform transform_from_rows(const float rows[3][4]);
void transform_to_rows(const Transform *transform, float rows[3][4]);
void packed_triangle_corners(const PackedScene *packed, uint32_t instance, uint32_t triangle,
                             Vec3 corners[3]);
