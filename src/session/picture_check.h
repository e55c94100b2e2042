// Finds a picture that is black or empty, and its likely cause.
#pragma once

#include "film/film.h"
#include "session/scene_source.h"

typedef struct {
    const char *fault;     // A string literal, or NULL.
    bool needs_more_light; // Most of it is black, and an environment would light it.
    bool is_underexposed;  // Most of it has light that the default exposure does not show.
} PictureCheck;

PictureCheck picture_check(const Settings *settings, const PreparedScene *scene, const View *view,
                           Film *film);
