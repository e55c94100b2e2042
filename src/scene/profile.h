// How the intensity of a point or spot light varies with the direction.
#pragma once

#include "scene/scene.h"

// Of a unit vector whose z is along the light's direction, and whose x is along its `across`.
typedef Vec3 ProfileFunction(const void *context, Vec3 direction);

// Adds a texture of this many azimuths and angles to the axis. Sets a light's `profile`.
bool scene_add_profile(Scene *scene, uint32_t width, uint32_t height, ProfileFunction *function,
                       const void *context, uint32_t *profile, Error *error);
