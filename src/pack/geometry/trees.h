// Which trees there are, and which of them an edit builds, refits or leaves alone. No tree's shape
// changes a hit, so this may depend on what was packed before.
//
// At first the world has one tree, the base, and each instanced mesh has one. These are "settled".
// A part that is added gets a tree of its own, and one that moves leaves the base for a tree that
// can be refitted. A few nodes join those to the base. Where there are instances, the top tree is
// over them and the world.
#pragma once

#include "pack/geometry/arrangement.h"

typedef struct {
    Tree base, top;
    bool top_has_world;
    ForestSize settled_size, size_without_joins;
    size_t settled_items;
    size_t lost_items; // Of those, by parts that have gone or begun to move.
    size_t dead_items; // Of later trees that are no longer used.
} Trees;

// After the arrays and instances have been written. False without memory.
bool trees_update(Trees *trees, const Packing *packing, Arrangement *now,
                  const Arrangement *before);
