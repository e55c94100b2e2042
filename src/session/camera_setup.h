// From a scene's cameras and what the user asks for to the camera and size of an image.
#pragma once

#include "image/picture.h"
#include "scene/scene.h"

// What a camera set-up needs to know of a scene. It borrows the cameras.
typedef struct {
    const Camera *cameras;
    size_t camera_count;
    Bounds bounds; // Without the ground.
    ScenePreferences preferences;
} Framing;

// All zeroes asks for the scene's first camera, or one that frames it.
typedef struct {
    const char *name; // Or an index.
    bool has_eye, has_target, has_up, has_lens_radius;
    Vec3 eye, target, up;
    double fov_degrees, lens_radius, focus_distance;
    double orthographic_height;   // Nonzero makes the camera orthographic.
    bool clips;                   // At the camera's own planes.
    double near_plane, far_plane; // Zero: not given.
    uint32_t width, height;       // Of one eye.
    StereoMode stereo;
    double eye_distance, convergence;
    bool has_shift, has_filter, panorama;
    double shift[2], filter_radius;
    PixelFilter filter;
} ViewRequest;

typedef struct {
    Camera camera;
    uint32_t width, height;
    StereoMode stereo;
    double eye_distance, convergence; // In the scene's units. No distance: one eye.
    bool frames_scene;                // Nobody has placed the camera.
} View;

bool view_choose(const Framing *framing, const ViewRequest *request, View *view, Error *error);

// For a turntable: a camera that was not given moves back, so that the scene fits from every side.
void view_make_room(const Framing *framing, const ViewRequest *request, View *view);

// Turns it about the vertical through its point in focus. The shutter is open for `shutter` frames.
void view_turn(View *view, uint32_t frame, uint32_t frames_per_turn, double shutter);
