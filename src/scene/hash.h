// What identifies a scene's content.
#pragma once

#include "scene/scene.h"

// The hash of the scene's files until it is edited, and then one of all in it that reaches a film.
// Equal content gives the same in any process. Sealed arrays are read only the first time. Several
// threads may call it on one scene, or on scenes that share arrays.
uint64_t scene_content_hash(const Scene *scene);
