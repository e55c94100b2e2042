// The environment, the lights and the fog that the settings ask for.
#pragma once

#include "session/loaded_scene.h"

// For a scene that has its summary.
bool lighting_set_up(LoadedScene *loaded, const Settings *settings, Error *error);
