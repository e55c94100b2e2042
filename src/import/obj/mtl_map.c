// The texture maps of MTL files.
#include "import/obj/mtl.h"

// From black to white, a height map rises by this share of its width.
#define BUMP_HEIGHT 0.01

typedef struct {
    double offset[3], scale[3], bump_scale;
    bool clamps;
} MapOptions;

static void read_optional_numbers(Lines *lines, double *values, size_t most)
{
    double value;
    for (Lines ahead = *lines; most-- && word_to_number(lines_word(&ahead), &value); *lines = ahead)
        *values++ = fabs(value) <= 1e9 ? value : 0;
}

static MapOptions read_options(Lines *lines)
{
    static const char *const with_a_word[] = {"-blendu",  "-blendv", "-cc",
                                              "-imfchan", "-type",   "-colorspace"};
    MapOptions options = {.scale = {1, 1, 1}, .bump_scale = 1};
    double ignored[3];
    for (Lines ahead = *lines;; *lines = ahead) {
        Word word = lines_word(&ahead);
        bool takes_word = false;
        for (size_t i = 0; i < COUNT_OF(with_a_word); i++)
            takes_word |= word_is(word, with_a_word[i]);
        if (takes_word)
            lines_word(&ahead);
        else if (word_is(word, "-clamp"))
            options.clamps = word_is(lines_word(&ahead), "on");
        else if (word_is(word, "-o") || word_is(word, "-s"))
            read_optional_numbers(&ahead, word_is(word, "-o") ? options.offset : options.scale, 3);
        else if (word_is(word, "-bm"))
            read_optional_numbers(&ahead, &options.bump_scale, 1);
        else if (word_is(word, "-t") || word_is(word, "-mm") || word_is(word, "-boost") ||
                 word_is(word, "-texres"))
            read_optional_numbers(&ahead, ignored, 3);
        else
            return options;
    }
}

// Takes over `name`. A file that is missing, or in a format that is not read, gives an image
// without bytes.
static bool add_image(MtlSet *set, const char *path, const Lines *lines, char *name, MapUse use)
{
    if (!LIST_RESERVE(set->images, set->images.count + 1) ||
        !LIST_PUSH(set->map_files, (MapFile){name, use})) {
        free(name);
        return FAIL_MEMORY(lines->error);
    }
    EncodedImage *image = &set->images.items[set->images.count++];
    *image = (EncodedImage){0};
    Error cause;
    ByteImage unused;
    if (importer_read_external(set->importer, path, name, &image->owned, NULL, &cause)) {
        // With no pixels allowed, decoding only looks at the header.
        if (image_decode(buffer_view(&image->owned), 0, &unused, &cause) ||
            cause.status != STATUS_UNSUITABLE) {
            image->bytes = buffer_view(&image->owned);
            return true;
        }
        error_locate(&cause, "%s", name);
    } else if (cause.status != STATUS_SYSTEM) {
        return LINES_FAIL(lines, "%s", cause.message);
    }
    notifier_warn(&set->importer->options->notifier, "%s: line %zu: %s; going on without it", path,
                  lines->line, cause.message);
    return true;
}

static bool find_image(MtlSet *set, const char *path, const Lines *lines, Word name, MapUse use,
                       uint32_t *index)
{
    Buffer key = {0};
    buffer_printf(&key, "%d%s\n%.*s", use, path, (int)MIN_OF(name.length, 4096), name.text);
    json_t *known = json_object_get(set->image_indices, buffer_text(&key));
    *index = (uint32_t)(known ? (size_t)json_integer_value(known) : set->images.count);
    char *copy = known ? NULL : strndup(name.text, name.length);
    bool ok = known || (copy && !key.failed &&
                        json_object_set_new_nocheck(set->image_indices, buffer_text(&key),
                                                    json_integer(*index)) == 0);
    buffer_free(&key);
    if (!ok)
        free(copy);
    return ok ? known || add_image(set, path, lines, copy, use) : FAIL_MEMORY(lines->error);
}

bool mtl_read_map(MtlSet *set, const char *path, Lines *lines, int slot, MapUse use,
                  Material *material)
{
    MapOptions options = read_options(lines);
    Word name = lines_rest(lines);
    uint8_t wrap = options.clamps ? WRAP_CLAMP : WRAP_REPEAT;
    // OBJ counts v upward, and images count their rows downward.
    Texture texture = {.wrap = {wrap, wrap},
                       .uv_transform = {{(float)options.scale[0], 0, (float)options.offset[0]},
                                        {0, (float)options.scale[1],
                                         (float)(1 - options.scale[1] - options.offset[1])}}};
    if (!name.length || word_is(name, "."))
        return true;
    if (!find_image(set, path, lines, name, use, &texture.image))
        return false;
    if (!set->images.items[texture.image].bytes.data)
        return true;
    material->textures[slot] = (uint32_t)set->importer->scene->textures.count;
    material->texture_mask |= 1U << slot;
    if (slot == SLOT_NORMAL)
        material->values.normal_scale = (float)CLAMPED(options.bump_scale, -1e6, 1e6);
    return LIST_PUSH(set->importer->scene->textures, texture) || FAIL_MEMORY(lines->error);
}

// An image without transparency gives its brightness as opacity.
static void make_opacity_map(ByteImage *image)
{
    size_t count = (size_t)image->width * image->height;
    for (size_t i = 0; i < count; i++)
        if (image->rgba[4 * i + 3] != 255)
            return;
    for (size_t i = 0; i < count; i++)
        image->rgba[4 * i + 3] = image->rgba[4 * i + 1];
}

// Programs write both height maps and normal maps as bump maps. Only the first kind is grey.
static void make_normal_map(ByteImage *image)
{
    size_t width = image->width, height = image->height;
    uint64_t blueness = 0;
    for (size_t i = 0; i < width * height; i++)
        blueness += (uint64_t)abs(image->rgba[4 * i + 2] - image->rgba[4 * i + 1]);
    if (blueness > 32 * width * height)
        return;
    for (size_t i = 0; i < width * height; i++)
        image->rgba[4 * i + 3] =
            image->rgba[4 * i + 1]; // Heights stay there while the rest changes.
    double steepness = BUMP_HEIGHT * (double)width / (2 * 255);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            const uint8_t *row = &image->rgba[4 * y * width + 3], *column = &image->rgba[4 * x + 3];
            int rightward = row[4 * ((x + 1) % width)] - row[4 * ((x + width - 1) % width)];
            int upward = column[4 * width * ((y + height - 1) % height)] -
                         column[4 * width * ((y + 1) % height)];
            Vec3 normal = vec3_normalize((Vec3){-steepness * rightward, -steepness * upward, 1});
            for (int axis = 0; axis < 3; axis++)
                image->rgba[4 * (y * width + x) + (size_t)axis] =
                    (uint8_t)(127.5 * vec3_component(normal, axis) + 128);
        }
    }
}

bool mtl_decode_maps(MtlSet *set)
{
    const Importer *importer = set->importer;
    size_t culprit;
    if (!importer_decode_images(importer, set->images.items, set->images.count, &culprit,
                                importer->error))
        return set->images.count &&
               FAIL_AT(importer->error, "%s", set->map_files.items[culprit].name);
    for (size_t i = 0; i < set->images.count; i++) {
        if (set->map_files.items[i].use == MAP_OPACITY)
            make_opacity_map(&importer->scene->images.items[i].pixels);
        else if (set->map_files.items[i].use == MAP_BUMP)
            make_normal_map(&importer->scene->images.items[i].pixels);
    }
    return true;
}
