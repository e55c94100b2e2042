// What the layouts share: putting a tree's records in depth-first order, on all cores.
#pragma once

#include "bvh/layout.h"

#define LARGE_TREE_NODES 32768 // A smaller tree is left to one thread.

typedef struct {
    uint32_t node;   // Of the tree that is written.
    uint32_t leaves; // The leaf records that stand for it; zero if a node does.
} LayoutChild;

typedef struct LayoutWriter LayoutWriter;
struct LayoutWriter {
    const Bvh *bvh;
    LayoutItems items;
    size_t node_bytes, leaf_bytes;
    const void *empty_leaf; // Leaf 0, for missing children to point at.
    unsigned width;         // Children of a node.
    // For the record that stands for a node. Only a root's has fewer than two.
    size_t (*list_children)(const LayoutWriter *writer, uint32_t node, LayoutChild *children);
    void (*fill_leaves)(const LayoutWriter *writer, const BvhNode *node, void *leaves);
    void (*set_child)(void *record, size_t lane, uint32_t child, Box box);
};

bool layout_write(const LayoutWriter *writer, Forest *forest, uint32_t *root);
