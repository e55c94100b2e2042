#include "film/named_layers.h"

#include <stdio.h>

#include "film/cryptomatte.h"

#define MATTE_RANKS 6
#define LONGEST_GROUP_NAME 23 // OpenEXR's short names have up to 31 characters.

#define COLOR_LAYER(text, which)                                                                   \
    {                                                                                              \
        .name = (text), .suffixes = "RGB", .part = {.layer = (which), .channels = 3},              \
        .is_color = true                                                                           \
    }
#define DATA_LAYER(text, channel, which)                                                           \
    {                                                                                              \
        .name = (text), .only_channel = (channel), .part = {.layer = (which), .channels = 1},      \
        .needs_float = true                                                                        \
    }

static const NamedLayer plain_layers[] = {
    DATA_LAYER("variance", "variance.Y", LAYER_VARIANCE),
    COLOR_LAYER("albedo", LAYER_ALBEDO),
    {.name = "normal", .suffixes = "XYZ", .part = {.layer = LAYER_NORMAL, .channels = 3}},
    DATA_LAYER("depth", "Z", LAYER_DEPTH),
    DATA_LAYER("object", "object.id", LAYER_OBJECT),
    DATA_LAYER("material", "material.id", LAYER_MATERIAL),
    DATA_LAYER("samples", "samples.count", LAYER_SAMPLES),
    {.name = "motion",
     .suffixes = "XYZW",
     .part = {.layer = LAYER_MOTION, .channels = 4},
     .needs_float = true},
    COLOR_LAYER("emission", LAYER_EMISSION),
    COLOR_LAYER("diffuse", LAYER_DIFFUSE),
    COLOR_LAYER("specular", LAYER_SPECULAR),
    COLOR_LAYER("transmission", LAYER_TRANSMISSION),
    COLOR_LAYER("volume", LAYER_VOLUME),
};

static const struct {
    const char *name, *items;
} mattes[] = {{"CryptoObject", "objects"}, {"CryptoMaterial", "materials"}};

static void add_mattes(NamedLayers *list, int kind)
{
    for (uint32_t rank = 0; rank < MATTE_RANKS; rank += 2) {
        NamedLayer *layer = &list->items[list->count++];
        *layer = (NamedLayer){
            .suffixes = "RGBA",
            .part = {.layer = LAYER_OBJECT_MATTES + kind, .channels = 4, .first_rank = rank},
            .needs_float = true};
        snprintf(layer->name, sizeof layer->name, "%s%02u", mattes[kind].name, rank / 2);
    }
}

static bool is_taken(const NamedLayers *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return true;
    return false;
}

// Compositors take dots and blanks apart, so only plain characters stay.
static void add_light_group(NamedLayers *list, const FilmFile *file, int group)
{
    const json_t *names = json_object_get(file->names, "light_groups");
    const char *name = json_string_value(json_array_get(names, (size_t)group));
    NamedLayer layer = COLOR_LAYER("", LAYER_LIGHT_GROUP + group);
    snprintf(layer.name, sizeof layer.name, "light_%.*s", LONGEST_GROUP_NAME, name ? name : "");
    for (char *at = layer.name; *at; at++)
        if (!strchr("0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", *at))
            *at = '_';
    size_t end = MIN_OF(strlen(layer.name), LONGEST_GROUP_NAME + 4);
    for (int number = 2; is_taken(list, layer.name); number++)
        snprintf(layer.name + end, sizeof layer.name - end, "_%d", number);
    list->items[list->count++] = layer;
}

NamedLayers film_named_layers(const FilmFile *file, uint32_t layers)
{
    FilmShape shape = film_shape(file->film);
    NamedLayers list = {0};
    for (const NamedLayer *layer = plain_layers; layer < plain_layers + COUNT_OF(plain_layers);
         layer++)
        if ((layers & LAYER_BIT(layer->part.layer)) && film_has_layer(shape, layer->part.layer))
            list.items[list.count++] = *layer;
    for (int kind = 0; kind < 2; kind++)
        if (layers & shape.layers & LAYER_BIT(LAYER_OBJECT_MATTES + kind))
            add_mattes(&list, kind);
    for (int group = 0; group < MOST_LIGHT_GROUPS; group++)
        if ((layers & LAYER_BIT(LAYER_LIGHT_GROUP)) &&
            film_has_layer(shape, LAYER_LIGHT_GROUP + group))
            add_light_group(&list, file, group);
    return list;
}

bool named_layer_resolve(const FilmFile *file, const NamedLayer *layer, LayerImage *image,
                         Error *error)
{
    LayerPart part = layer->part;
    uint32_t *hashes = NULL;
    *image = (LayerImage){0};
    if (LAYER_BIT(part.layer) & MATTE_LAYERS) {
        json_t *names =
            json_object_get(file->names, mattes[part.layer - LAYER_OBJECT_MATTES].items);
        part.hashes = hashes = cryptomatte_hashes(names);
        part.hash_count = json_array_size(names) + 1;
        if (!hashes)
            return FAIL_MEMORY(error);
    }
    bool ok = film_resolve_part(file->film, part, file->crop, file->stereo, image, error);
    free(hashes);
    return ok;
}

json_t *film_matte_attributes(const FilmFile *file)
{
    json_t *attributes = json_object();
    for (int kind = 0; kind < 2; kind++) {
        if (!film_has_layer(film_shape(file->film), LAYER_OBJECT_MATTES + kind))
            continue;
        json_t *names = json_object_get(file->names, mattes[kind].items);
        attributes = json_extended(attributes, cryptomatte_attributes(mattes[kind].name, names));
    }
    return attributes;
}
