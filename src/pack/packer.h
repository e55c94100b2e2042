// Packs a scene again and again, as it changes. One thread at a time may use a packer.
#pragma once

#include "pack/pack.h"

typedef struct Packer Packer;

// It builds the layouts whose bits are set in `layouts`. NULL without memory.
Packer *packer_create(unsigned layouts);

// What it has packed outlives it. Takes NULL.
void packer_destroy(Packer *packer);

// Returns a reference to the packed scene, which does not change while anyone holds one. It renders
// to the same bits as pack_scene's, whatever was packed before. After a failure the packer still
// works.
PackedScene *packer_update(Packer *packer, const Scene *scene, Error *error);
