// What single rays on the host find out about a view, such as why it shows nothing.
#pragma once

#include "pack/pick.h"

// The n-th of a grid's rays, in an order that soon gets everywhere.
HostRay survey_camera_ray(const CameraFrame *camera, uint32_t n);

// Uniform over the sphere.
Vec3 survey_direction(uint32_t key);

// Starts clear of the surface.
HostRay survey_ray_from(Vec3 point, Vec3 normal, Vec3 direction);

// Whether any of a fine grid of the camera's rays meets the scene.
bool survey_sees_scene(const PackedScene *packed, const CameraFrame *camera);

typedef struct {
    bool is_enclosed;   // No path from the camera gets out of the scene.
    bool sees_cullable; // It mostly sees the backs of single-sided faces.
} Surroundings;

Surroundings survey_surroundings(const PackedScene *packed, const CameraFrame *camera);
