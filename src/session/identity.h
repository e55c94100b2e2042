// What a film's sums depend on, as the JSON object that its file records. Films combine only if
// theirs are equal. The functions return new objects, or NULL without memory.
#pragma once

#include <jansson.h>

#include "session/settings.h"

// For a scene that has just been set up.
json_t *identity_of_scene(const Scene *scene, bool is_built_in, const Settings *settings);

// The same once it may have been edited, or, with `pose_seconds`, posed for a frame.
json_t *identity_of_version(json_t *as_loaded, const Scene *scene, const double *pose_seconds);

// Adds the view and the job's settings.
json_t *identity_of_image(json_t *of_scene, const View *view, const Settings *settings);
