// What is behind the public handles that more than one file needs.
#pragma once

#include "api/boundary.h"
#include "session/session.h"

struct TesseraOptions {
    Settings settings;
    PublicWarnings warnings;
};

struct TesseraScene {
    LoadedScene loaded;
};

struct TesseraRenderer {
    Session *session;
    PublicWarnings warnings;
    ViewRequest camera; // It owns the name.
    TesseraProgress progress;
    Names files;        // Those that the render has finished.
    size_t files_shown; // By earlier polls.
};

#define LARGEST_VALUE 1e30 // Of a coordinate or a radiance.

static inline Scene *public_scene_content(const TesseraScene *scene)
{
    return scene->loaded.scene;
}

// A view of the options, which may be NULL: see Settings.
TesseraOptions public_options_view(const TesseraOptions *options);

// Fails while a render is running.
bool public_renderer_is_idle(TesseraRenderer *renderer, Error *error);

void public_renderer_forget_files(TesseraRenderer *renderer);

// Copies the devices' figures. NULL without memory.
TesseraDevices *public_devices_create(const DeviceStatus *statuses, size_t count, Terms terms);

// Takes over the snapshot and the report's JSON, also when it fails for want of memory. Both forms
// of the report are optional.
TesseraFilm *public_film_create(Snapshot *snapshot, const Report *report, json_t *figures,
                                Terms terms);
