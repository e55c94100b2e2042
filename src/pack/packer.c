#include "pack/packer.h"

struct Packer {
    unsigned layouts;
};

Packer *packer_create(unsigned layouts)
{
    return memory_copy(&(Packer){.layouts = layouts}, 1, sizeof(Packer));
}

void packer_destroy(Packer *packer)
{
    free(packer);
}

PackedScene *packer_update(Packer *packer, const Scene *scene, Error *error)
{
    return pack_scene(scene, packer->layouts, error);
}
