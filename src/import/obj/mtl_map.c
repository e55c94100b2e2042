// The texture maps of MTL files.
#include "import/obj/mtl.h"

typedef struct {
    double offset[3], scale[3], bump_scale;
    double range[2];
    char channel;
    bool clamps;
} MapOptions;

static void read_optional_numbers(Lines *lines, double *values, size_t most)
{
    for (size_t i = 0; i < most; i++) {
        Lines ahead = *lines;
        double value;
        if (!word_to_number(lines_word(&ahead), &value))
            return;
        values[i] = fabs(value) <= 1e9 ? value : 0;
        *lines = ahead;
    }
}

static char read_channel(Lines *lines)
{
    static const char *const names[] = {"r", "g", "b", "m", "l", "z"};
    Word word = lines_word(lines);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (word_is(word, names[i]))
            return names[i][0];
    return 0;
}

// False if the next word is no option.
static bool read_option(Lines *lines, MapOptions *options)
{
    Word word = lines_word(lines);
    double ignored[3];
    if (word_is(word, "-clamp"))
        options->clamps = word_is(lines_word(lines), "on");
    else if (word_is(word, "-o"))
        read_optional_numbers(lines, options->offset, 3);
    else if (word_is(word, "-s"))
        read_optional_numbers(lines, options->scale, 3);
    else if (word_is(word, "-bm"))
        read_optional_numbers(lines, &options->bump_scale, 1);
    else if (word_is(word, "-mm"))
        read_optional_numbers(lines, options->range, 2);
    else if (word_is(word, "-imfchan"))
        options->channel = read_channel(lines);
    else if (word_is(word, "-t") || word_is(word, "-boost") || word_is(word, "-texres"))
        read_optional_numbers(lines, ignored, 3);
    else if (word_is(word, "-blendu") || word_is(word, "-blendv") || word_is(word, "-cc") ||
             word_is(word, "-type") || word_is(word, "-colorspace"))
        lines_word(lines);
    else
        return false;
    return true;
}

static MapOptions read_options(Lines *lines)
{
    MapOptions options = {.scale = {1, 1, 1}, .bump_scale = 1, .range = {0, 1}};
    Lines ahead = *lines;
    while (read_option(&ahead, &options))
        *lines = ahead;
    return options;
}

// With no pixels allowed, decoding only looks at the header.
static bool is_known_format(ByteView bytes, Error *cause)
{
    TextureImage unused;
    return image_decode(bytes, 0, &unused, cause) || cause->status != STATUS_UNSUITABLE;
}

// A file that is missing, or in a format that is not read, gives an image without bytes.
static bool add_image(MtlSet *set, const char *path, const Lines *lines, Word word,
                      MapReading reading)
{
    size_t index = set->images.count;
    if (!LIST_RESERVE(set->images, index + 1) || !LIST_RESERVE(set->map_files, index + 1))
        return FAIL_MEMORY(lines->error);
    char *name = strndup(word.text, word.length);
    if (!name)
        return FAIL_MEMORY(lines->error);
    set->map_files.items[set->map_files.count++] = (MapFile){.name = name, .reading = reading};
    set->images.items[set->images.count++] = (EncodedImage){0};
    EncodedImage *image = &set->images.items[index];
    Error cause;
    if (importer_read_external(set->importer, path, name, &image->owned, NULL, &cause)) {
        if (is_known_format(buffer_view(&image->owned), &cause)) {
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

static bool find_image(MtlSet *set, const char *path, const Lines *lines, Word name,
                       MapReading reading, uint32_t *index)
{
    Buffer text = {0};
    buffer_printf(&text, "%d %d %d %a %a %s\n%.*s", reading.use,
                  reading.is_color && (reading.base != 0 || reading.gain != 1), reading.channel,
                  reading.base, reading.gain, path, (int)MIN_OF(name.length, 4096), name.text);
    Word key = word_from(buffer_text(&text));
    *index = name_table_find(set->image_indices, key);
    bool ok = true;
    if (*index == NO_INDEX) {
        *index = (uint32_t)set->images.count;
        if (!text.failed && name_table_set(set->image_indices, key, *index))
            ok = add_image(set, path, lines, name, reading);
        else
            ok = FAIL_MEMORY(lines->error);
    }
    buffer_free(&text);
    return ok;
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
    MapReading reading = {.use = use,
                          .is_color = slot < SLOT_FIRST_LINEAR,
                          .channel = options.channel,
                          .base = options.range[0],
                          .gain = options.range[1]};
    if (!find_image(set, path, lines, name, reading, &texture.image))
        return false;
    if (!set->images.items[texture.image].bytes.data)
        return true;
    material->textures[slot] = (uint32_t)set->importer->scene->textures.count;
    material->texture_mask |= 1U << slot;
    if (slot == SLOT_NORMAL)
        material->values.normal_scale = (float)CLAMPED(options.bump_scale, -1e6, 1e6);
    if (!importer_name_items(set->importer, ITEM_TEXTURE, material->textures[slot], 1, name))
        return FAIL_MEMORY(lines->error);
    return LIST_PUSH(set->importer->scene->textures, texture) || FAIL_MEMORY(lines->error);
}

bool mtl_decode_maps(MtlSet *set)
{
    const Importer *importer = set->importer;
    size_t culprit;
    if (!importer_decode_images(importer, set->images.items, set->images.count, &culprit,
                                importer->error)) {
        if (set->images.count)
            error_locate(importer->error, "%s", set->map_files.items[culprit].name);
        return false;
    }
    for (size_t i = 0; i < set->images.count; i++)
        if (!mtl_convert_map(&importer->scene->images.items[i].pixels,
                             &set->map_files.items[i].reading, importer->error))
            return false;
    return true;
}
