// A binary bounding volume hierarchy, built with the surface area heuristic and spatial splits
// (Stich, Friedrich and Dietrich, 2009). Its shape never changes what a ray hits.
#pragma once

#include "base/chunked_array.h"
#include "bvh/box.h"
#include "shared/bvh_types.h"
#include "shared/scene_types.h"

#define BVH_MAX_ITEMS (1U << 29)

typedef struct {
    float low[3];
    uint32_t first; // A leaf's first item; or the first child, which the second follows.
    float high[3];
    uint32_t count; // A leaf's items, up to BVH_LEAF_SIZE; zero for an inner node.
} BvhNode;

// Node 0 is the root, and children come after their parents. No nodes: nothing to hit.
typedef struct {
    BvhNode *nodes;
    size_t node_count;
    uint32_t *items; // Triangles or boxes by index. A split triangle is in several leaves.
    uint32_t levels; // The most inner nodes on a way down.
} Bvh;

typedef struct {
    const ChunkedArray *vertices, *triangles, *motions;
    const Material *materials;
} BvhGeometry;

typedef struct {
    uint32_t first, count;
} TriangleRun;

// One less than kernels can take, which leaves room for a node that joins two trees.
#define BVH_MOST_LEVELS (BVH_MAX_DEPTH - 1)

typedef struct {
    const BvhGeometry *geometry;
    const TriangleRun *runs;
    size_t run_count;
    uint32_t most_levels; // Over 30.
    // Each triangle is then in just one leaf. Otherwise those without area are left out.
    bool refittable;
} BvhTriangles;

// Uses all cores for many triangles. False without memory.
bool bvh_build_triangles(Bvh *bvh, const BvhTriangles *triangles);

// Builds over boxes, one to a leaf. Empty ones are left out. `most_levels` must be at least
// bvh_balanced_levels(count). False without memory.
bool bvh_build_boxes(Bvh *bvh, const Box *boxes, uint32_t count, uint32_t most_levels);

static inline uint32_t bvh_balanced_levels(uint32_t count)
{
    return 32 - (uint32_t)__builtin_clz(count | 1);
}

void bvh_free(Bvh *bvh);

static inline Box bvh_node_box(const BvhNode *node)
{
    return (Box){lanes_load3(node->low), lanes_load3(node->high)};
}

static inline void bvh_node_set_box(BvhNode *node, Box box)
{
    for (int axis = 0; axis < 3; axis++) {
        node->low[axis] = box.low[axis];
        node->high[axis] = box.high[axis];
    }
}

static inline void bvh_load_corners(const BvhGeometry *geometry, uint32_t index, Lanes corners[3])
{
    const Triangle *triangle = CHUNKED_ITEM(geometry->triangles, Triangle, index);
    for (int i = 0; i < 3; i++)
        corners[i] =
            lanes_load3(CHUNKED_ITEM(geometry->vertices, Vertex, triangle->vertex[i])->position);
}

static inline Box bvh_triangle_box(const Lanes corners[3])
{
    return box_with_point(box_with_point((Box){corners[0], corners[0]}, corners[1]), corners[2]);
}

static inline Vec3 bvh_perpendicular(const Lanes corners[3])
{
    const Vec3 points[3] = {lanes_vec3(corners[0]), lanes_vec3(corners[1]), lanes_vec3(corners[2])};
    return triangle_perpendicular(points);
}

// Rounding could let a ray hit a triangle without area, so no tree may offer one.
static inline bool bvh_has_area(const Lanes corners[3])
{
    Vec3 normal = bvh_perpendicular(corners);
    return vec3_dot(normal, normal) > 0;
}

// Pads by more than the triangle test's error: about 16 ulps of the coordinates and of the size of
// the largest triangle within.
static inline Box bvh_leaf_box(Box box, float triangle_size)
{
    return box_padded(box, triangle_size, 0x1p-20f);
}
