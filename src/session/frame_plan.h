// What a job works out from its settings for each image: the view, the film and the work.
#pragma once

#include "film/film_file.h"
#include "render/renderer.h"
#include "session/scene_source.h"

// Without a film, a camera or the eyes' devices.
FrameJob frame_plan_job(const Settings *settings);

// Checks the crop and the outputs' formats against its size.
bool frame_plan_check_view(const Settings *settings, const View *view, Error *error);

CameraFrame view_camera_frame(const View *view, const PreparedScene *scene);
FilmShape view_film_shape(const View *view);

// Gives an empty film file these names (optional) and a blank film, reusing `spare` (optional; it
// is taken over) if that fits; or with --resume, the frame's checkpoint. Free the file even on
// failure.
bool frame_plan_film(const Settings *settings, const PreparedScene *scene, const View *view,
                     uint32_t frame, json_t *names, Film *spare, const Notifier *notifier,
                     FilmFile *file, Error *error);
