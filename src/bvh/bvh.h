// A binary bounding volume hierarchy, built with the surface area heuristic and spatial splits
// (Stich, Friedrich and Dietrich, 2009). Its shape never changes what a ray hits.
#pragma once

#include "base/error.h"
#include "base/memory.h"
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
} Bvh;

typedef struct {
    const Vertex *vertices;
    const Triangle *triangles;
    const Material *materials;
} BvhGeometry;

// Builds over a run of triangles, on all cores if it is long. Those without area are left out.
// Boxes are padded by more than the triangle test's error.
bool bvh_build_triangles(Bvh *bvh, const BvhGeometry *geometry, uint32_t first, uint32_t count,
                         Error *error);

// Builds over boxes, one to a leaf. Empty ones are left out.
bool bvh_build_boxes(Bvh *bvh, const Box *boxes, uint32_t count, Error *error);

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

static inline const float *bvh_corner(const BvhGeometry *geometry, uint32_t triangle, int corner)
{
    return geometry->vertices[geometry->triangles[triangle].vertex[corner]].position;
}
