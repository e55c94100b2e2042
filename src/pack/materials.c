// Materials, textures and texels.
#include "pack/parts.h"
#include "shared/tables.h"

// Rougher glass spreads light by over a degree, so shadow rays must not go straight through it.
#define ROUGHEST_PANE 0.1f

static bool pack_textures(Packing *packing, Error *error)
{
    const Scene *scene = packing->scene;
    uint64_t *first_words = NEW_ARRAY(uint64_t, scene->images.count + 1);
    if (!first_words)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < scene->images.count; i++) {
        const ByteImage *image = &scene->images.items[i].pixels;
        first_words[i + 1] = first_words[i] + divide_up((uint64_t)image->width * image->height * 4,
                                                        SCENE_WORD_BYTES);
    }
    uint8_t *texels = section_allocate(&packing->packed->common[SECTION_TEXELS],
                                       first_words[scene->images.count], SCENE_WORD_BYTES);
    Texture *textures = ALLOCATE_SECTION(packing, Texture, SECTION_TEXTURES, scene->textures.count);
    for (size_t i = 0; texels && i < scene->images.count; i++) {
        const ByteImage *image = &scene->images.items[i].pixels;
        if (image->rgba)
            memcpy(texels + first_words[i] * SCENE_WORD_BYTES, image->rgba,
                   (size_t)image->width * image->height * 4);
    }
    for (size_t i = 0; textures && i < scene->textures.count; i++) {
        Texture *texture = &textures[i];
        *texture = scene->textures.items[i];
        texture->first_word = (uint32_t)first_words[texture->image];
        texture->width = scene->images.items[texture->image].pixels.width;
        texture->height = scene->images.items[texture->image].pixels.height;
    }
    free(first_words);
    return (texels && textures) || FAIL_MEMORY(error);
}

uint32_t material_features(const Material *material)
{
    const MaterialValues *values = &material->values;
    bool solid = material->flags & MATERIAL_SOLID;
    uint32_t layers = (values->coat > 0 ? FEATURE_COAT : 0) |
                      (vec3_length(vec3_load(values->sheen_color)) > 0 ? FEATURE_SHEEN : 0) |
                      (values->anisotropy > 0 ? FEATURE_ANISOTROPY : 0) |
                      (values->iridescence > 0 ? FEATURE_IRIDESCENCE : 0) |
                      (material->flags & MATERIAL_UNLIT ? FEATURE_UNLIT : 0);
    bool is_pane = values->transmission > 0 && values->roughness <= ROUGHEST_PANE &&
                   values->ior != 0 && !solid && !layers && !material_emits(material);
    return layers | (is_pane ? FEATURE_PANES : 0) |
           (values->dispersion > 0 && values->transmission > 0 && solid ? FEATURE_DISPERSION : 0) |
           (material->flags & MATERIAL_CULLED ? FEATURE_CULLING : 0) |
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

bool pack_materials(Packing *packing, Error *error)
{
    const Scene *scene = packing->scene;
    Material *materials =
        ALLOCATE_SECTION(packing, Material, SECTION_MATERIALS, scene->materials.count);
    if (!materials)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = &materials[i];
        *material = scene->materials.items[i];
        for (int slot = 0; slot < SLOT_COUNT; slot++)
            if (material->texture_mask >> slot & 1 &&
                !scene->images.items[scene->textures.items[material->textures[slot]].image]
                     .pixels.rgba)
                material->texture_mask &= ~(1U << slot);
        material->flags |= material_emits(material) ? MATERIAL_EMISSIVE : 0;
        uint32_t features = material_features(material);
        material->flags |= features & FEATURE_PANES ? MATERIAL_PANE : 0;
        material->flags |= is_sharp(material, features) ? MATERIAL_SHARP : 0;
        material->flags |= material->values.transmission + material->values.translucency > 0
                               ? MATERIAL_TRANSMITS
                               : 0;
        material->values.dispersion =
            features & FEATURE_DISPERSION ? material->values.dispersion : 0;
        if (features & FEATURE_UNLIT)
            packing_note_brightness(packing, 1);
        for (int c = 0; c < 3; c++)
            material->absorption[c] =
                (float)fmin(material->absorption[c] / packing->packed->scale, 1e20);
    }
    return pack_textures(packing, error);
}
