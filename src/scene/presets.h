// Materials by name.
#pragma once

#include "scene/scene.h"

// NULL past the last.
const char *material_preset_name(size_t index);

// `size` is that of the model, for those that light goes into.
Material material_preset(size_t index, double size);

// Sets what gives it its colour.
void material_tint(Material *material, Vec3 color, double size);
