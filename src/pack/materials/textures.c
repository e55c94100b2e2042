// Textures and texels. Where an image lies does not show in the picture, so one that outgrows its
// place goes to the end, and the others stay.
#include "pack/materials/materials.h"

#define TEXELS_PER_WORD (SCENE_WORD_BYTES / 4)

// Places and sizes here count texels of four bytes, of which a deeper one takes several.
static size_t texel_count(const TextureImage *image)
{
    return texture_image_bytes(image) / 4;
}

static size_t room_for(const SceneImage *image)
{
    return round_up(texel_count(&image->pixels), TEXELS_PER_WORD);
}

// Closes the gaps once they take as much as the images. Returns the texels that all then need.
static size_t place_images(Textures *textures, const Scene *scene, size_t end)
{
    size_t needed = 0, added = 0;
    for (size_t i = 0; i < scene->images.count; i++) {
        size_t room = room_for(&scene->images.items[i]);
        needed += room;
        added += room > textures->images.items[i].room ? room : 0;
    }
    bool starts_over = end + added > 2 * needed;
    end = starts_over ? 0 : end;
    for (size_t i = 0; i < scene->images.count; i++) {
        size_t room = room_for(&scene->images.items[i]);
        if (starts_over || room > textures->images.items[i].room) {
            textures->images.items[i] =
                (ImageSlot){.first_texel = end, .room = room, .has_changed = true};
            end += room;
        }
    }
    return end;
}

static bool update_texels(Textures *textures, const Scene *scene, Section *texels)
{
    if (!LIST_RESERVE(textures->images, scene->images.count))
        return false;
    for (size_t i = 0; i < scene->images.count; i++) {
        if (i >= textures->images.count)
            textures->images.items[i] = (ImageSlot){0};
        textures->images.items[i].has_changed = false;
    }
    textures->images.count = scene->images.count;
    if (!chunked_resize(texels, place_images(textures, scene, texels->count)))
        return false;
    for (size_t i = 0; i < scene->images.count; i++) {
        const SceneImage *image = &scene->images.items[i];
        ImageSlot *slot = &textures->images.items[i];
        if (is_same_serial(slot->serial, serial_of(image->shared)))
            continue;
        slot->serial = serial_of(image->shared);
        if (!chunked_write(texels, slot->first_texel, image->pixels.rgba,
                           texel_count(&image->pixels), &slot->has_changed))
            return false;
    }
    return true;
}

bool textures_update(Textures *textures, Packing *packing)
{
    const Scene *scene = packing->scene;
    Section *section = &packing->packed->common[SECTION_TEXTURES];
    if (!update_texels(textures, scene, &packing->packed->common[SECTION_TEXELS]))
        return false;
    if (!LIST_RESERVE(textures->has_changed, scene->textures.count))
        return false;
    textures->has_changed.count = scene->textures.count;
    const Texture *old = section->data;
    Texture *packed = NEW_ARRAY(Texture, scene->textures.count);
    for (size_t i = 0; packed && i < scene->textures.count; i++) {
        Texture *texture = &packed[i];
        *texture = scene->textures.items[i];
        const ImageSlot *slot = &textures->images.items[texture->image];
        texture->first_word = (uint32_t)(slot->first_texel / TEXELS_PER_WORD);
        texture->width = scene->images.items[texture->image].pixels.width;
        texture->height = scene->images.items[texture->image].pixels.height;
        texture->format = scene->images.items[texture->image].pixels.format;
        textures->has_changed.items[i] =
            slot->has_changed || i >= section->count || !IS_SAME(*texture, old[i]);
    }
    return chunked_replace(section, packed, scene->textures.count);
}
