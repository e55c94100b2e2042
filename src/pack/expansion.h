// Turns what a scene only describes into the items that the other steps of packing know: area
// lights and bulbs into objects, the sky into a map and a sun, fog into a material, and the poses
// of a deforming object into a mesh with motions.
#pragma once

#include "pack/parts.h"

// A mesh that was made, and what from.
typedef struct {
    uint64_t recipe[3];
    Mesh mesh;
} MadeMesh;

typedef LIST(MadeMesh) MadeMeshes;

typedef struct {
    Scene view; // The scene with those items. It owns only the lists that they are in.
    MadeMeshes meshes;
    Environment sky; // As it was last drawn.
} Expansion;

// The FEATURE_ bits that kernels need for all these.
uint32_t expansion_features(const Scene *scene);

// May replace the packing's scene until the next update.
bool expansion_update(Expansion *expansion, Packing *packing, Error *error);
void expansion_free(Expansion *expansion);
