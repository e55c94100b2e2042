// The names of a scene's ids and light groups, for files.
#pragma once

#include <jansson.h>

#include "scene/scene.h"

// As FilmFile has them, of a scene whose light groups are settled. An item without a name gets its
// kind and its id. NULL without memory.
json_t *names_of_scene(const Scene *scene, bool with_items);

// The layers of the groups that they list.
uint32_t names_light_layers(const json_t *names);
