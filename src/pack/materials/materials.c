#include "pack/materials/materials.h"

#include "shared/tables.h"

// Rougher glass spreads light by over a degree, so shadow rays must not go straight through it.
#define ROUGHEST_PANE 0.1f

// A volume that no light can enter is none.
static bool bounds_volume(const Material *material)
{
    return (material->flags & MATERIAL_SOLID) && !(material->flags & MATERIAL_UNLIT) &&
           material->values.transmission + material->values.translucency > 0;
}

// Its surface becomes white and diffuse, so that its colour comes from the medium alone.
static void expand_subsurface(Material *material)
{
    const MediumValues *medium = &material->medium;
    double scattering[3], absorption[3];
    for (int c = 0; c < 3; c++) {
        double extinction = 1 / fmax(medium->subsurface_radius[c], 1e-20);
        double albedo = single_scattering_albedo(medium->subsurface_color[c], medium->anisotropy);
        scattering[c] = extinction * albedo;
        absorption[c] = extinction * (1 - albedo);
    }
    material_set_medium(material, (Vec3){scattering[0], scattering[1], scattering[2]},
                        (Vec3){absorption[0], absorption[1], absorption[2]});
    material->values.translucency = medium->subsurface;
    material->flags |= MATERIAL_SOLID;
}

// What kernels are to see of it.
static Material expanded_material(Material material)
{
    if (material.flags & MATERIAL_BOUNDARY) {
        material.flags = MATERIAL_BOUNDARY | MATERIAL_SOLID;
        material.texture_mask = 0;
        material.values = material_plastic(vec3_all(1), 0).values;
        material.values.transmission = material.values.ior = 1;
        material.medium.subsurface = 0;
    }
    if (material.medium.subsurface > 0)
        expand_subsurface(&material);
    const MediumValues *medium = &material.medium;
    if (bounds_volume(&material) &&
        (medium->grid || vec3_largest(vec3_load(medium->scattering)) > 0 ||
         vec3_largest(vec3_load(medium->emission)) > 0))
        material.flags |= MATERIAL_MEDIUM;
    return material;
}

uint32_t material_features(const Material *original)
{
    const Material expanded = expanded_material(*original), *material = &expanded;
    const MaterialValues *values = &material->values;
    bool solid = bounds_volume(material);
    uint32_t layers = (values->coat > 0 ? FEATURE_COAT : 0) |
                      (vec3_length(vec3_load(values->sheen_color)) > 0 ? FEATURE_SHEEN : 0) |
                      (values->anisotropy > 0 ? FEATURE_ANISOTROPY : 0) |
                      (values->iridescence > 0 ? FEATURE_IRIDESCENCE : 0) |
                      (material->flags & MATERIAL_UNLIT ? FEATURE_UNLIT : 0);
    bool is_pane = values->transmission > 0 && values->roughness <= ROUGHEST_PANE &&
                   values->ior != 0 && !solid && !layers && !material_emits(material);
    return layers | (solid ? FEATURE_SOLIDS : 0) | (is_pane ? FEATURE_PANES : 0) |
           (values->dispersion > 0 && values->transmission > 0 && solid ? FEATURE_DISPERSION : 0) |
           (material->flags & MATERIAL_CULLED ? FEATURE_CULLING : 0) |
           (material->flags & MATERIAL_CATCHER ? FEATURE_PASSES | FEATURE_FIRST_HITS : 0) |
           (material->flags & (MATERIAL_MEDIUM | MATERIAL_BOUNDARY) ? FEATURE_MEDIA : 0) |
           (values->translucency > 0 ? FEATURE_TRANSLUCENCY : 0) |
           (material->flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND) ? FEATURE_ALPHA : 0);
}

static bool is_sharp(const Material *material, uint32_t features)
{
    const MaterialValues *values = &material->values;
    const uint32_t harmless = 1U << SLOT_BASE_COLOR | 1U << SLOT_NORMAL | 1U << SLOT_EMISSION;
    return values->roughness < SMOOTH_ROUGHNESS &&
           (values->metallic == 1 || values->transmission == 1) &&
           !(material->texture_mask & ~harmless) &&
           !(features & (FEATURE_COAT | FEATURE_SHEEN | FEATURE_ANISOTROPY));
}

static float per_packed_length(const Packing *packing, float value)
{
    return (float)fmin(value / packing->packed->scale, 1e20);
}

static Material pack_material(const Packing *packing, Material material)
{
    const Scene *scene = packing->scene;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (!(material.texture_mask >> slot & 1))
            continue;
        uint32_t image = scene->textures.items[material.textures[slot]].image;
        if (!scene->images.items[image].pixels.rgba)
            material.texture_mask &= ~(1U << slot);
    }
    uint32_t features = material_features(&material);
    material = expanded_material(material);
    MaterialValues *values = &material.values;
    if (!(features & FEATURE_SOLIDS))
        material.flags &= ~MATERIAL_SOLID;
    material.flags |= material_emits(&material) ? MATERIAL_EMISSIVE : 0;
    material.flags |= features & FEATURE_PANES ? MATERIAL_PANE : 0;
    material.flags |= is_sharp(&material, features) ? MATERIAL_SHARP : 0;
    material.flags |= values->transmission + values->translucency > 0 ? MATERIAL_TRANSMITS : 0;
    values->dispersion = features & FEATURE_DISPERSION ? values->dispersion : 0;
    for (int c = 0; c < 3; c++) {
        material.absorption[c] = per_packed_length(packing, material.absorption[c]);
        material.medium.scattering[c] = per_packed_length(packing, material.medium.scattering[c]);
        material.medium.emission[c] = per_packed_length(packing, material.medium.emission[c]);
    }
    return material;
}

static bool textures_differ(const Textures *textures, const Material *before, const Material *now,
                            uint32_t slots)
{
    if ((before->texture_mask ^ now->texture_mask) & slots)
        return true;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if ((now->texture_mask & slots) >> slot & 1 &&
            (before->textures[slot] != now->textures[slot] ||
             textures->has_changed.items[now->textures[slot]]))
            return true;
    return false;
}

static uint8_t compare(const Textures *textures, const Material *before, const Material *now)
{
    uint32_t flipped = before->flags ^ now->flags;
    uint8_t bits = 0;
    if (flipped & MATERIAL_EMISSIVE)
        bits |= CHANGED_EMISSIVE_FLAG;
    if ((now->flags & MATERIAL_EMISSIVE) &&
        ((flipped & MATERIAL_DOUBLE_SIDED) ||
         !IS_SAME(before->values.emission, now->values.emission) ||
         textures_differ(textures, before, now, 1U << SLOT_EMISSION)))
        bits |= CHANGED_EMISSION;
    if (!(before->flags & MATERIAL_SEE_THROUGH) != !(now->flags & MATERIAL_SEE_THROUGH))
        bits |= CHANGED_SEE_THROUGH_FLAG;
    if (flipped & MATERIAL_SOLID)
        bits |= CHANGED_SOLID_FLAG;
    const uint32_t alpha_modes = MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND;
    bool other_alpha =
        before->values.alpha != now->values.alpha || before->alpha_cutoff != now->alpha_cutoff ||
        textures_differ(textures, before, now, 1U << SLOT_ALPHA | 1U << SLOT_BASE_COLOR);
    if ((flipped & (MATERIAL_PANE | MATERIAL_BOUNDARY | alpha_modes)) ||
        ((now->flags & alpha_modes) && other_alpha))
        bits |= CHANGED_VISIBILITY;
    return bits;
}

bool materials_update(Materials *materials, Packing *packing)
{
    const Scene *scene = packing->scene;
    MaterialChanges *changes = &materials->changes;
    if (!textures_update(&materials->textures, packing))
        return false;
    if (!LIST_RESERVE(changes->bits, scene->materials.count))
        return false;
    changes->bits.count = scene->materials.count;
    changes->first = UINT32_MAX;
    changes->end = 0;
    Section *section = &packing->packed->common[SECTION_MATERIALS];
    const Material *old = section->data;
    Material *packed = NEW_ARRAY(Material, scene->materials.count);
    for (uint32_t i = 0; packed && i < scene->materials.count; i++) {
        packed[i] = pack_material(packing, scene->materials.items[i]);
        // Only new meshes can use a new material.
        uint8_t bits = i < section->count ? compare(&materials->textures, &old[i], &packed[i]) : 0;
        changes->bits.items[i] = bits;
        if (bits) {
            changes->first = MIN_OF(changes->first, i);
            changes->end = i + 1;
        }
    }
    return chunked_replace(section, packed, scene->materials.count);
}

void materials_free(Materials *materials)
{
    free(materials->textures.images.items);
    free(materials->textures.has_changed.items);
    free(materials->changes.bits.items);
}
