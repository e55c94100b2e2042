// The tree over local lights that cl/lib/light/light_tree.cl walks.
#pragma once

#include "base/geometry.h"
#include "shared/scene_types.h"

typedef struct {
    Bounds bounds;
    Vec3 normal; // Zero for a light that shines all round.
    double intensity;
    uint32_t light;
    bool two_sided;
} Emitter;

// Fills 2 count - 1 nodes and each light's trail. Reorders `emitters`. False without memory.
bool light_tree_build(Emitter *emitters, uint32_t count, LightNode *nodes, Light *lights);
