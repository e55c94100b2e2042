// What is behind the public handles that more than one file needs.
#pragma once

#include "api/boundary.h"
#include "api/rig.h"

struct TesseraScene {
    Stage stage; // Never packed.
};

#define LARGEST_VALUE 1e30 // Of a coordinate or a radiance.

static inline Scene *public_scene_content(const TesseraScene *scene)
{
    return scene->stage.scene;
}

// Copies the devices' figures. NULL without memory.
TesseraDevices *public_devices_create(const DeviceRecord *records, size_t count);

// Takes over the film, also when it fails for want of memory.
TesseraFilm *public_film_create(Film *film, const RunRecord *run);
