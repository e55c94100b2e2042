// Materials and their extensions. Values outside their range are clamped, as viewers do.
#include "import/gltf.h"
#include "shared/exact_math.h"

#define UNBOUNDED 1e30f

static float read_factor(const Field *object, const char *key, float fallback, float most)
{
    float value = clamp_to((float)field_number(object, key, fallback), 0, most);
    return value < 0x1p-60f ? 0 : value;
}

static void read_color(const Field *object, const char *key, float *color, size_t count, float most)
{
    double values[4] = {0};
    if (field_numbers(object, key, values, count))
        for (size_t c = 0; c < count; c++)
            color[c] = values[c] < 0x1p-60 ? 0 : min_of((float)values[c], most);
}

static void read_slot(Gltf *gltf, const Field *object, const char *key, int slot,
                      Material *material)
{
    Field info = field_member(object, key);
    uint32_t texture = info.json ? gltf_read_texture(gltf, &info) : NO_INDEX;
    if (texture != NO_INDEX) {
        material->textures[slot] = texture;
        material->texture_mask |= 1U << slot;
    }
}

static void read_metallic_roughness(Gltf *gltf, const Field *field, Material *material)
{
    Field pbr = field_member(field, "pbrMetallicRoughness");
    MaterialValues *values = &material->values;
    float color[4] = {1, 1, 1, 1};
    read_color(&pbr, "baseColorFactor", color, 4, 1);
    memcpy(values->base_color, color, sizeof values->base_color);
    values->alpha = color[3];
    values->metallic = read_factor(&pbr, "metallicFactor", 1, 1);
    values->roughness = read_factor(&pbr, "roughnessFactor", 1, 1);
    read_slot(gltf, &pbr, "baseColorTexture", SLOT_BASE_COLOR, material);
    read_slot(gltf, &pbr, "metallicRoughnessTexture", SLOT_METALLIC_ROUGHNESS, material);
}

static void read_alpha(const Field *field, Material *material)
{
    Field mode = field_member(field, "alphaMode");
    const char *name = field_as_string(&mode, "OPAQUE");
    if (strcmp(name, "MASK") == 0)
        material->flags |= MATERIAL_ALPHA_MASK;
    else if (strcmp(name, "BLEND") == 0)
        material->flags |= MATERIAL_ALPHA_BLEND;
    else if (strcmp(name, "OPAQUE") != 0)
        field_report(&mode, "expected OPAQUE, MASK or BLEND");
    material->alpha_cutoff = read_factor(field, "alphaCutoff", 0.5f, UNBOUNDED);
}

static void read_emission(Gltf *gltf, const Field *field, Material *material)
{
    Extension extension;
    const Field *boost = gltf_extension(&extension, field, "KHR_materials_emissive_strength");
    float *emission = material->values.emission;
    float strength = read_factor(boost, "emissiveStrength", 1, UNBOUNDED);
    read_color(field, "emissiveFactor", emission, 3, UNBOUNDED);
    for (int c = 0; c < 3; c++)
        emission[c] = min_of(emission[c] * strength, UNBOUNDED);
    if (material_emits(material))
        read_slot(gltf, field, "emissiveTexture", SLOT_EMISSION, material);
}

static void read_specular(Gltf *gltf, const Field *field, Material *material)
{
    Extension extension;
    const Field *specular = gltf_extension(&extension, field, "KHR_materials_specular");
    material->values.specular = read_factor(specular, "specularFactor", 1, 1);
    read_color(specular, "specularColorFactor", material->values.specular_color, 3, 1e6f);
    read_slot(gltf, specular, "specularTexture", SLOT_SPECULAR, material);
    read_slot(gltf, specular, "specularColorTexture", SLOT_SPECULAR_COLOR, material);
    material->values.ior =
        read_factor(gltf_extension(&extension, field, "KHR_materials_ior"), "ior", 1.5f, 100);
}

static void read_transmission(Gltf *gltf, const Field *field, Material *material)
{
    Extension extension;
    const Field *transmission = gltf_extension(&extension, field, "KHR_materials_transmission");
    material->values.transmission = read_factor(transmission, "transmissionFactor", 0, 1);
    read_slot(gltf, transmission, "transmissionTexture", SLOT_TRANSMISSION, material);

    // Thickness only tells solid from thin-walled: a path tracer measures the real one.
    const Field *volume = gltf_extension(&extension, field, "KHR_materials_volume");
    if (read_factor(volume, "thicknessFactor", 0, UNBOUNDED) > 0)
        material->flags |= MATERIAL_SOLID;
    float color[3] = {1, 1, 1}, distance = read_factor(volume, "attenuationDistance", 0, UNBOUNDED);
    read_color(volume, "attenuationColor", color, 3, 1);
    for (int c = 0; distance > 0 && c < 3; c++)
        material->absorption[c] = max_of(-logarithm2(max_of(color[c], 1e-12f)) / distance, 0);
}

bool gltf_read_materials(Gltf *gltf)
{
    for (size_t i = 0; i < field_length(&gltf->materials) && field_ok(&gltf->root); i++) {
        Field field = field_element(&gltf->materials, i);
        Field normal = field_member(&field, "normalTexture");
        Material material = material_default();
        material.flags |= field_flag(&field, "doubleSided") ? MATERIAL_DOUBLE_SIDED : 0;
        material.values.normal_scale =
            clamp_to((float)field_number(&normal, "scale", 1), -1e6f, 1e6f);
        read_slot(gltf, &field, "normalTexture", SLOT_NORMAL, &material);
        read_metallic_roughness(gltf, &field, &material);
        read_alpha(&field, &material);
        read_emission(gltf, &field, &material);
        read_specular(gltf, &field, &material);
        read_transmission(gltf, &field, &material);
        if (!LIST_PUSH(gltf->scene->materials, material))
            return FIELD_FAIL_MEMORY(&field);
    }
    gltf->scene->authored_materials = gltf->scene->materials.count;
    return field_ok(&gltf->root);
}
