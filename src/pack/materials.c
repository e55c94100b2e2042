// Materials, textures and texels.
#include "pack/parts.h"

static bool pack_textures(Packing *packing, Error *error)
{
    const Scene *scene = packing->scene;
    uint64_t *first_words = NEW_ARRAY(uint64_t, scene->images.count + 1);
    if (!first_words)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < scene->images.count; i++) {
        const ByteImage *image = &scene->images.items[i];
        first_words[i + 1] = first_words[i] + divide_up((uint64_t)image->width * image->height * 4,
                                                        SCENE_WORD_BYTES);
    }
    uint8_t *texels = section_allocate(&packing->packed->common[SECTION_TEXELS],
                                       first_words[scene->images.count], SCENE_WORD_BYTES);
    Texture *textures = ALLOCATE_SECTION(packing, Texture, SECTION_TEXTURES, scene->textures.count);
    for (size_t i = 0; texels && i < scene->images.count; i++) {
        const ByteImage *image = &scene->images.items[i];
        if (image->rgba)
            memcpy(texels + first_words[i] * SCENE_WORD_BYTES, image->rgba,
                   (size_t)image->width * image->height * 4);
    }
    for (size_t i = 0; textures && i < scene->textures.count; i++) {
        Texture *texture = &textures[i];
        *texture = scene->textures.items[i];
        texture->first_word = (uint32_t)first_words[texture->image];
        texture->width = scene->images.items[texture->image].width;
        texture->height = scene->images.items[texture->image].height;
    }
    free(first_words);
    return (texels && textures) || FAIL_MEMORY(error);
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
        material->flags |= material_emits(material) ? MATERIAL_EMISSIVE : 0;
        for (int c = 0; c < 3; c++)
            material->absorption[c] =
                (float)fmin(material->absorption[c] / packing->packed->scale, 1e20);
    }
    return pack_textures(packing, error);
}
