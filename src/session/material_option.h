// --material [NAME=]PRESET[,KEY=VALUE...]
#pragma once

#include "session/models.h"

bool material_option_check(const char *text, Error *error);

// Without a name it replaces the materials of all the models. `size` is that of the scene.
bool material_option_apply(const char *text, const Models *models, double size, Scene *scene,
                           Error *error);
