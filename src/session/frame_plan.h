// What a job works out from its settings for each image: the view, the film and the work.
#pragma once

#include "film/film_file.h"
#include "render/renderer.h"
#include "session/scene_source.h"

// Without a film, a camera or the eyes' devices.
FrameJob frame_plan_job(const Settings *settings);

// Also checks the crop and the outputs' formats against its size. With `turns`, the camera is that
// of this frame of a turntable.
bool frame_plan_view(const Settings *settings, const Framing *framing, bool turns, uint32_t frame,
                     View *view, Error *error);

CameraFrame view_camera_frame(const View *view, const PreparedScene *scene);
FilmShape view_film_shape(const View *view);

// Gives an empty film file a blank film, reusing `spare` (optional; it is taken over) if that fits;
// or with --resume, the frame's checkpoint. Free the file even on failure.
bool frame_plan_film(const Settings *settings, const PreparedScene *scene, const View *view,
                     uint32_t frame, Film *spare, const Notifier *notifier, FilmFile *file,
                     Error *error);
