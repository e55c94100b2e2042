// What single rays on the host find out about a view, to explain a picture that shows nothing.
#pragma once

#include "pack/pack.h"

// Whether any of a fine grid of the camera's rays meets the scene.
bool survey_sees_scene(const PackedScene *packed, const CameraFrame *camera);

typedef struct {
    bool is_enclosed;   // No path from the camera gets out of the scene.
    bool sees_cullable; // It mostly sees the backs of single-sided faces.
} Surroundings;

Surroundings survey_surroundings(const PackedScene *packed, const CameraFrame *camera);

// The environment's highest density over the unit square. That of an even one is at most pi / 2.
float survey_environment_peak(const PackedScene *packed);
