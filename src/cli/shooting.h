// What `render` works out from its options for each image: the scene, the view and the film.
#pragma once

#include "cli/settings.h"

// Checks the options against each other, and fills in what follows from them.
bool shooting_complete_settings(Settings *settings, Error *error);

// Whether frames differ by the scene's own animation, rather than by a turn of the camera.
// `first` is the scene as the settings load it, not yet packed.
bool shooting_is_animated(const Settings *settings, const Stage *first);

double shooting_frame_seconds(const Settings *settings, uint32_t frame);

// Loads and packs one pose of an animation. Free the stage even on failure.
bool shooting_load_pose(const Settings *settings, const Stage *first, double seconds,
                        unsigned layouts, Stage *stage, Error *error);

bool shooting_choose_view(const Settings *settings, const Stage *stage, uint32_t frame, View *view,
                          Error *error);

// What the scene contributes to an image's identity, as a JSON object. NULL without memory.
json_t *shooting_describe_scene(const Settings *settings, const Stage *stage);

// Gives the negative a blank film, reusing the one that it has if that fits; or with --resume,
// the frame's checkpoint. Free the negative even on failure.
bool shooting_load_negative(const Settings *settings, const Stage *stage, const View *view,
                            uint32_t frame, FilmFile *negative, Error *error);
