// Which meshes go where in the packed arrays. A mesh that is placed once joins the world, already
// transformed, which spares rays a change of space. Any other is stored once and instanced.
//
// The order of triangles and instances decides ties and seeds random numbers, so it depends on the
// scene alone, and never on what was packed before.
#pragma once

#include "pack/geometry/forest.h"

// What is kept of a mesh, so that its arrays are only read when they change.
typedef struct {
    uint64_t serial;
    Bounds bounds; // While the shutter is open.
    uint32_t lowest_material, highest_material;
    uint32_t emissive_count;
    int16_t *solid_sizes;     // See solids.h.
    bool is_new;              // In this update.
    uint8_t material_changes; // The CHANGED_ bits of its materials, in this update.
} MeshFacts;

enum { RUN_EMISSIVE, RUN_OTHER, RUN_COUNT };

typedef struct Part Part;

// One copy of a mesh in the packed arrays.
struct Part {
    uint32_t mesh;
    uint32_t object;     // NO_INDEX where it is instanced.
    Transform transform; // To the packed space or, if instanced, to a space of about size 1.
    Box box;             // In that space.
    uint32_t first_vertex;
    int32_t size_offset; // What the transform adds to the size of a solid.
    TriangleRun runs[RUN_COUNT];

    // Only valid during an update.
    Part *before;     // The same part in the last arrangement, if any.
    bool has_changed; // In more than its place in the arrays.
    bool needs_flags; // Of its materials, in its tree.

    bool deforms; // While the shutter is open.
    uint32_t first_motion;
    bool is_moving; // It has moved or changed shape before, so it probably will again.
    bool is_in_base_tree;
    Tree tree; // Otherwise.
};

// What belongs to an instance on the host.
typedef struct {
    Box box;
    uint32_t part; // NO_INDEX for the world.
    uint32_t bulb; // As its object has it.
    TriangleRun emissive;
} Placement;

typedef struct {
    LIST(Part) parts; // Those of the world come first.
    size_t world_parts;
    LIST(Placement) placements;
    LIST(Instance) instances; // Until they become a section.
    LIST(MotionKey) keys;     // The same.
    uint32_t motion_count;
    uint32_t vertex_count, triangle_count, world_triangles, emitter_count;
    bool has_extras;
} Arrangement;

// Free the arrangement even on failure.
bool arrangement_make(Arrangement *arrangement, const Packing *packing, const MeshFacts *meshes,
                      Error *error);
void arrangement_free(Arrangement *arrangement);

// At a step from 0, when the shutter opens, to MOTION_STEPS.
Transform object_transform_at(const Scene *scene, const Object *object, int step);

// Bounds what an instance with this transform makes of a box.
Box placed_box(const Transform *to_world, Box box);

static inline uint32_t part_triangle_count(const Part *part)
{
    return part->runs[RUN_EMISSIVE].count + part->runs[RUN_OTHER].count;
}

static inline bool part_is_renumbered(const Part *part)
{
    for (int run = 0; part->before && run < RUN_COUNT; run++) {
        TriangleRun now = part->runs[run], before = part->before->runs[run];
        if (now.count != before.count || (now.count && now.first != before.first))
            return true;
    }
    return false;
}
