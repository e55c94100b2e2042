// How often a light sample goes to each kind of light.
#pragma once

#include "shared/frame_types.h"
#include "shared/scene_types.h"

// Multiples of 1/256, so that they add up to exactly 1. All zeroes: there is no light.
typedef struct {
    float of[SOURCE_KINDS];
} SourceChances;

// About in proportion to the weights. Only a kind without weight gets none.
SourceChances source_chances_from(const double weights[SOURCE_KINDS]);

// Those that the scene's lights have by their strength.
SourceChances source_chances_of_scene(const SceneHeader *header);

// `learned` if they are for the kinds that the scene has, or else the scene's own.
SourceChances source_chances_checked(SourceChances learned, const SceneHeader *header);
