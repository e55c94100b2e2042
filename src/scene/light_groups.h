// Which lights share a layer. As authored, the `light_group` of a light or a material counts from
// 1, and is zero where none is chosen. Once they are settled it counts from 0, as kernels have it.
// The first group is the environment's.
#pragma once

#include "scene/scene.h"

// For NAME=PATTERN,...: puts the lights and emissive materials whose names match a pattern into the
// group of this name. The pattern "environment" stands for that.
bool light_groups_choose(Scene *scene, const char *request, Error *error);

// If no group is chosen, each name gets one for as long as they last. What is left is "other". A
// group that gives no light is left without a name.
void light_groups_settle(Scene *scene);

// Of a settled scene: that of its first medium that glows.
uint32_t light_group_of_media(const Scene *scene);
