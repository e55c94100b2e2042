// Several models in one scene: --add and --row.
#pragma once

#include "session/settings.h"

// What one file has brought.
typedef struct {
    char name[128]; // That of the file, without its folder and extension.
    size_t first_material, end_material;
} Model;

typedef LIST(Model) Models;

bool model_option_check(const char *text, Error *error);

// Adds the settings' models to a scene that has just been read from `path`, which is optional. All
// are turned to have Y up, and items without a name get their file's. Free the list's items even on
// failure.
bool models_set_up(Scene *scene, const char *path, const Settings *settings, Models *models,
                   Error *error);
