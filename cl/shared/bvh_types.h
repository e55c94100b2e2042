// The two layouts of the bounding volume hierarchy: binary for GPUs, wide for CPUs.
#pragma once

#include "shared/portable.h"

// A child is a node's index, or one of these bits with an index.
#define CHILD_LEAF 0x80000000U     // The first LeafTriangle, or the LeafPacket.
#define CHILD_INSTANCE 0xc0000000U // An instance.
#define CHILD_INDEX 0x3fffffffU

// The most levels of one tree. A ray may be in two at once: the top level and an instance's.
#define BVH_MAX_DEPTH 48
#define BVH_LEAF_SIZE 4
#define BVH_WIDTH 8

// A triangle's id in a leaf is its index with these bits.
#define TRIANGLE_LAST 0x80000000U // Of its leaf; binary layout only.
#define TRIANGLE_SEE_THROUGH 0x40000000U
#define TRIANGLE_INDEX 0x3fffffffU

// Where rays diverge, a GPU's time goes with the number of 16-byte loads, so a node takes three.
typedef struct {
    struct {
        float centers[2];    // Of each child.
        uint16_t extents[2]; // Half their sizes, rounded up to the upper 16 bits of a float.
        uint32_t child;      // The first and the second child, and then nothing.
    } axis[3];
} BinaryNode;
ASSERT_SIZE(BinaryNode, 48);

// Stored by axis, so that the watertight test's permutation of axes is a choice of address.
typedef struct {
    struct {
        float corners[3];
        uint32_t id;
    } axis[3];
} LeafTriangle;
ASSERT_SIZE(LeafTriangle, 48);

// Unused lanes have inverted bounds, which no ray hits.
typedef struct {
    float bounds[3][2][BVH_WIDTH]; // Axis, low or high, child.
    uint32_t children[BVH_WIDTH];
    uint32_t padding[BVH_WIDTH];
} WideNode;
ASSERT_SIZE(WideNode, 256);

// Unused lanes have the id NO_INDEX.
typedef struct {
    float corners[3][3][BVH_LEAF_SIZE]; // Axis, corner, triangle.
    uint32_t ids[BVH_LEAF_SIZE];
} LeafPacket;
ASSERT_SIZE(LeafPacket, 160);
