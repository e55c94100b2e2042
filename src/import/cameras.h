// Cameras from a transforms.json, as NeRF, Instant NGP and Nerfstudio write it.
#pragma once

#include "import/import.h"

#define USUAL_VIEW_EDGE 800 // Of NeRF's own pictures, whose files give no size.

typedef struct {
    Camera camera;          // Its name is the frame's file_path.
    uint32_t width, height; // Zero: not given.
    double half_width;      // At distance 1. Zero: the camera's half height holds for any shape.
} ListedCamera;

typedef LIST(ListedCamera) CameraList;

// Free the list's items even on failure. Messages leave out the path.
bool cameras_decode(ByteView content, const Notifier *notifier, CameraList *list, Error *error);
bool cameras_load(const char *path, const ImportOptions *options, CameraList *list, Error *error);
