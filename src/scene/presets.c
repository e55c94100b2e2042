#include "scene/presets.h"

#define WAX_DEPTH 0.06 // As a share of the model's size.

typedef enum { MATTE, PLASTIC, METAL, LACQUER, GLASS, WAX, FABRIC } Finish;

// The metals' colours are their reflectances at normal incidence.
static const struct {
    const char *name;
    Finish finish;
    Vec3 color;
    double roughness, ior;
} presets[] = {
    {"gold", METAL, {1, 0.766, 0.336}, 0.2, 1.5},
    {"silver", METAL, {0.972, 0.96, 0.915}, 0.16, 1.5},
    {"copper", METAL, {0.955, 0.638, 0.538}, 0.24, 1.5},
    {"brass", METAL, {0.91, 0.778, 0.423}, 0.28, 1.5},
    {"steel", METAL, {0.56, 0.57, 0.58}, 0.32, 1.5},
    {"aluminium", METAL, {0.913, 0.922, 0.924}, 0.4, 1.5},
    {"chrome", METAL, {0.654, 0.685, 0.701}, 0.04, 1.5},
    {"mirror", METAL, {0.95, 0.95, 0.95}, 0, 1.5},
    {"glass", GLASS, {1, 1, 1}, 0, 1.5},
    {"frosted-glass", GLASS, {1, 1, 1}, 0.3, 1.5},
    {"water", GLASS, {1, 1, 1}, 0, 1.333},
    {"diamond", GLASS, {1, 1, 1}, 0, 2.417},
    {"clay", MATTE, {0.6, 0.55, 0.5}, 1, 1.5},
    {"matte", MATTE, {0.5, 0.5, 0.5}, 1, 1.5},
    {"plastic", PLASTIC, {0.05, 0.2, 0.6}, 0.28, 1.5},
    {"rubber", PLASTIC, {0.025, 0.025, 0.025}, 0.65, 1.5},
    {"porcelain", PLASTIC, {0.8, 0.8, 0.78}, 0.06, 1.55},
    {"car-paint", LACQUER, {0.55, 0.02, 0.02}, 0.4, 1.5},
    {"velvet", FABRIC, {0.25, 0.01, 0.04}, 1, 1.5},
    {"wax", WAX, {0.9, 0.72, 0.42}, 0.3, 1.45},
    {"jade", WAX, {0.25, 0.62, 0.35}, 0.12, 1.62},
};

const char *material_preset_name(size_t index)
{
    return index < COUNT_OF(presets) ? presets[index].name : NULL;
}

void material_tint(Material *material, Vec3 color, double size)
{
    if (material->medium.subsurface > 0) {
        vec3_store(material->medium.subsurface_color, color);
        // Light goes furthest in the channels that are absorbed least.
        vec3_store(material->medium.subsurface_radius,
                   vec3_scale(vec3_add(color, vec3_all(0.2)), WAX_DEPTH * size));
        return;
    }
    vec3_store(material->values.base_color, color);
    if (material->values.sheen_roughness > 0)
        vec3_store(material->values.sheen_color,
                   (Vec3){sqrt(color.x), sqrt(color.y), sqrt(color.z)});
}

Material material_preset(size_t index, double size)
{
    Finish finish = presets[index].finish;
    Material material = material_plastic(vec3_all(1), presets[index].roughness);
    MaterialValues *values = &material.values;
    values->ior = (float)presets[index].ior;
    values->specular = finish == MATTE || finish == FABRIC ? 0 : 1;
    values->metallic = finish == METAL ? 1 : finish == LACQUER ? 0.6f : 0;
    values->coat = finish == LACQUER ? 1 : 0;
    values->sheen_roughness = finish == FABRIC ? 0.5f : 0;
    values->transmission = finish == GLASS ? 1 : 0;
    material.flags |= finish == GLASS ? MATERIAL_SOLID : 0;
    material.medium.subsurface = finish == WAX ? 1 : 0;
    material_tint(&material, presets[index].color, size);
    return material;
}
