// Cameras, in the scene's own coordinates.
#pragma once

#include "base/error.h"
#include "base/geometry.h"
#include "shared/frame_types.h"

typedef struct {
    Vec3 position, forward, up;
} CameraPose;

typedef struct {
    char name[128], node_name[128]; // Either picks it.
    Vec3 position, forward, up;     // The directions are of unit length and perpendicular.
    bool orthographic;
    // Half the image's height: at distance 1 for a perspective camera, else in the scene's units.
    double half_height;
    double aspect;                // Width over height as authored, or 0.
    double lens_radius;           // Zero: everything is sharp.
    double near_plane, far_plane; // As authored, along `forward`. Zero: none.
    double focus_distance;        // Also where a viewer's orbit is centred; 0 if unknown.
    bool panorama;                // It sees all round, and has no other projection.
    double shift[2];              // Of the image to the right and up, in its width and height.
    PixelFilter filter;
    double filter_radius; // In pixels.
    bool moves;
    CameraPose shutter_poses[2]; // When the shutter opens and closes, if it moves.
} Camera;

#define CAMERA_DEFAULT_FOV_DEGREES 40.0

double camera_half_height_from_fov(double fov_degrees);
double camera_fov_degrees(const Camera *camera);

// Points the camera. Fails if `forward` is zero; an `up` along it is replaced by another.
bool camera_aim(Camera *camera, Vec3 forward, Vec3 up);

// Puts it at the transform's origin, looking along its -z with its y up. Fails if z is zero.
bool camera_set_transform(Camera *camera, const Transform *transform);

// By a rotation and a translation.
void camera_move(Camera *camera, const Transform *rigid);

static inline CameraPose camera_pose(const Camera *camera)
{
    return (CameraPose){.position = camera->position, .forward = camera->forward, .up = camera->up};
}

static inline Vec3 camera_right(const Camera *camera)
{
    return vec3_cross(camera->forward, camera->up);
}

// A good way to look at a model: from the front, a little above and to the right.
Vec3 camera_default_direction(Bounds bounds, bool is_classic);

// Moves the camera, without turning it, so that all of `bounds` is in an image of this aspect.
void camera_frame_bounds(Camera *camera, Bounds bounds, double aspect);
