// Materials and their extensions. Values outside their range are clamped, as viewers do.
#include "import/gltf/gltf.h"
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

static void read_base_color(Gltf *gltf, const Field *object, const char *factor_key,
                            const char *texture_key, Material *material)
{
    float color[4] = {1, 1, 1, 1};
    read_color(object, factor_key, color, 4, 1);
    memcpy(material->values.base_color, color, sizeof material->values.base_color);
    material->values.alpha = color[3];
    read_slot(gltf, object, texture_key, SLOT_BASE_COLOR, material);
}

// An index of refraction of zero leaves the specular colour as the reflectance itself.
static void read_specular_glossiness(Gltf *gltf, const Field *model, Material *material)
{
    MaterialValues *values = &material->values;
    read_base_color(gltf, model, "diffuseFactor", "diffuseTexture", material);
    read_color(model, "specularFactor", values->specular_color, 3, 1);
    values->roughness = 1 - read_factor(model, "glossinessFactor", 1, 1);
    values->metallic = 0;
    values->ior = 0;
    read_slot(gltf, model, "specularGlossinessTexture", SLOT_SPECULAR_GLOSSINESS, material);
}

static void read_metallic_roughness(Gltf *gltf, const Field *field, Material *material)
{
    Field pbr = field_member(field, "pbrMetallicRoughness");
    MaterialValues *values = &material->values;
    read_base_color(gltf, &pbr, "baseColorFactor", "baseColorTexture", material);
    values->metallic = read_factor(&pbr, "metallicFactor", 1, 1);
    values->roughness = read_factor(&pbr, "roughnessFactor", 1, 1);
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
    if (material_emits(material) || gltf->properties.count)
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
    float color[3] = {1, 1, 1};
    float distance = read_factor(volume, "attenuationDistance", 0, UNBOUNDED);
    read_color(volume, "attenuationColor", color, 3, 1);
    for (int c = 0; distance > 0 && c < 3; c++)
        material->absorption[c] = max_of(-logarithm2(max_of(color[c], 1e-12f)) / distance, 0);
}

// The volume's attenuation is all that its medium takes from a ray. This says how much of it
// scatters.
static void read_scattering(const Field *field, Material *material)
{
    Extension extension;
    const Field *scatter = gltf_extension(&extension, field, "KHR_materials_volume_scatter");
    float color[3] = {0, 0, 0};
    read_color(scatter, "multiscatterColor", color, 3, 1);
    read_color(scatter, "multiscatterColorFactor", color, 3, 1);
    material->medium.anisotropy =
        clamp_to((float)field_number(scatter, "scatterAnisotropy", 0), -0.99f, 0.99f);
    for (int c = 0; c < 3; c++) {
        float albedo = color[c] > 0 ? (float)single_scattering_albedo(color[c], 0) : 0;
        material->medium.scattering[c] = material->absorption[c] * LN_2 * albedo;
        material->absorption[c] *= 1 - albedo;
    }
}

static float read_normal_map(Gltf *gltf, const Field *object, const char *key, int slot,
                             Material *material)
{
    Field info = field_member(object, key);
    read_slot(gltf, object, key, slot, material);
    return clamp_to((float)field_number(&info, "scale", 1), -1e6f, 1e6f);
}

static void read_coat_and_sheen(Gltf *gltf, const Field *field, Material *material)
{
    MaterialValues *values = &material->values;
    Extension extension;
    const Field *coat = gltf_extension(&extension, field, "KHR_materials_clearcoat");
    values->coat = read_factor(coat, "clearcoatFactor", 0, 1);
    values->coat_roughness = read_factor(coat, "clearcoatRoughnessFactor", 0, 1);
    values->coat_normal_scale =
        read_normal_map(gltf, coat, "clearcoatNormalTexture", SLOT_COAT_NORMAL, material);
    read_slot(gltf, coat, "clearcoatTexture", SLOT_COAT, material);
    read_slot(gltf, coat, "clearcoatRoughnessTexture", SLOT_COAT_ROUGHNESS, material);

    const Field *sheen = gltf_extension(&extension, field, "KHR_materials_sheen");
    read_color(sheen, "sheenColorFactor", values->sheen_color, 3, 1);
    values->sheen_roughness = read_factor(sheen, "sheenRoughnessFactor", 0, 1);
    read_slot(gltf, sheen, "sheenColorTexture", SLOT_SHEEN_COLOR, material);
    read_slot(gltf, sheen, "sheenRoughnessTexture", SLOT_SHEEN_ROUGHNESS, material);
}

static void read_anisotropy_and_film(Gltf *gltf, const Field *field, Material *material)
{
    MaterialValues *values = &material->values;
    Extension extension;
    const Field *anisotropy = gltf_extension(&extension, field, "KHR_materials_anisotropy");
    SineCosine turn =
        sine_cosine((float)fmod(field_number(anisotropy, "anisotropyRotation", 0), 2 * M_PI));
    values->anisotropy = read_factor(anisotropy, "anisotropyStrength", 0, 1);
    values->anisotropy_direction[0] = turn.cosine;
    values->anisotropy_direction[1] = turn.sine;
    read_slot(gltf, anisotropy, "anisotropyTexture", SLOT_ANISOTROPY, material);

    const Field *film = gltf_extension(&extension, field, "KHR_materials_iridescence");
    values->iridescence = read_factor(film, "iridescenceFactor", 0, 1);
    values->film_ior = max_of(read_factor(film, "iridescenceIor", 1.3f, 100), 1);
    values->film_thinnest_nm = read_factor(film, "iridescenceThicknessMinimum", 100, 1e5f);
    values->film_thickest_nm = read_factor(film, "iridescenceThicknessMaximum", 400, 1e5f);
    read_slot(gltf, film, "iridescenceTexture", SLOT_IRIDESCENCE, material);
    read_slot(gltf, film, "iridescenceThicknessTexture", SLOT_FILM_THICKNESS, material);
}

static void read_translucency_and_dispersion(Gltf *gltf, const Field *field, Material *material)
{
    MaterialValues *values = &material->values;
    Extension extension;
    const Field *diffuse = gltf_extension(&extension, field, "KHR_materials_diffuse_transmission");
    values->translucency = read_factor(diffuse, "diffuseTransmissionFactor", 0, 1);
    read_color(diffuse, "diffuseTransmissionColorFactor", values->translucency_color, 3, 1);
    read_slot(gltf, diffuse, "diffuseTransmissionTexture", SLOT_TRANSLUCENCY, material);
    read_slot(gltf, diffuse, "diffuseTransmissionColorTexture", SLOT_TRANSLUCENCY_COLOR, material);
    values->dispersion = read_factor(gltf_extension(&extension, field, "KHR_materials_dispersion"),
                                     "dispersion", 0, 100);
}

Material gltf_read_material(Gltf *gltf, const Field *field)
{
    Material material = material_default();
    Extension extension;
    if (field_flag(field, "doubleSided"))
        material.flags |= MATERIAL_DOUBLE_SIDED;
    read_alpha(field, &material);
    const Field *older_model =
        gltf_extension(&extension, field, "KHR_materials_pbrSpecularGlossiness");
    if (older_model->json) {
        read_specular_glossiness(gltf, older_model, &material);
    } else {
        read_metallic_roughness(gltf, field, &material);
        read_specular(gltf, field, &material);
    }
    if (gltf_extension(&extension, field, "KHR_materials_unlit")->json) {
        material.flags |= MATERIAL_UNLIT;
        return material;
    }
    material.values.normal_scale =
        read_normal_map(gltf, field, "normalTexture", SLOT_NORMAL, &material);
    read_emission(gltf, field, &material);
    read_transmission(gltf, field, &material);
    read_scattering(field, &material);
    read_coat_and_sheen(gltf, field, &material);
    read_anisotropy_and_film(gltf, field, &material);
    read_translucency_and_dispersion(gltf, field, &material);
    return material;
}

bool gltf_read_materials(Gltf *gltf)
{
    for (size_t i = 0; i < field_length(&gltf->materials) && field_ok(&gltf->root); i++) {
        Field field = field_element(&gltf->materials, i);
        Material material = gltf_read_material(gltf, &field);
        if (!LIST_PUSH(gltf->scene->materials, material))
            return FIELD_FAIL_MEMORY(&field);
        gltf_name_items(gltf, ITEM_MATERIAL, i, 1, &field, "");
    }
    gltf->scene->authored_materials = gltf->scene->materials.count;
    return field_ok(&gltf->root);
}
