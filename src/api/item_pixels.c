// A texture's image and the environment's map, from arrays.
#include "api/item.h"
#include "shared/exact_math.h"

#define LONGEST_EDGE (1 << 20) // See image_check_size.

static bool has_pixels(const TesseraPixels *source)
{
    return source->width || source->height || source->bytes || source->floats;
}

static bool check_pixels(const TesseraPixels *source, double brightest, Error *error)
{
    if (!source->bytes == !source->floats)
        return FAIL(error, STATUS_USAGE, "give either bytes or floats");
    if (!CHECK_FIELD(source, width, 1, LONGEST_EDGE, error) ||
        !CHECK_FIELD(source, height, 1, LONGEST_EDGE, error))
        return false;
    size_t channels = source->channels;
    if (channels != 1 && channels != 3 && channels != 4)
        return FAIL(error, STATUS_USAGE, "channels is %zu; expected 1, 3 or 4", channels);
    size_t count = (size_t)source->width * source->height * channels;
    for (size_t i = 0; source->floats && i < count; i++)
        if (!boundary_check("a value", source->floats[i], 0, brightest, error))
            return FAIL_AT(error, "pixel %zu,%zu", i / channels % source->width,
                           i / channels / source->width);
    return true;
}

// Where a pixel's red, green, blue or alpha is in the caller's array.
static size_t place_of(const TesseraPixels *source, size_t pixel, size_t channel)
{
    return pixel * source->channels + (source->channels == 1 ? 0 : channel);
}

// Texels are bytes, which the kernels read as sRGB in a colour's slot and as they are in any other.
static bool choose_encoding(const Scene *scene, uint32_t image, bool *is_srgb, Error *error)
{
    bool as_color = false, as_data = false, as_alpha = false;
    for (size_t i = 0; i < scene->materials.count; i++) {
        const Material *material = &scene->materials.items[i];
        for (int slot = 0; slot < SLOT_COUNT; slot++) {
            if (!(material->texture_mask >> slot & 1) ||
                scene->textures.items[material->textures[slot]].image != image)
                continue;
            // These slots read only the alpha, which is never sRGB.
            if (slot == SLOT_ALPHA || slot == SLOT_SPECULAR || slot == SLOT_SHEEN_ROUGHNESS ||
                slot == SLOT_TRANSLUCENCY) {
                as_alpha = true;
                continue;
            }
            as_color |= slot < SLOT_FIRST_LINEAR;
            as_data |= slot >= SLOT_FIRST_LINEAR;
        }
    }
    if (as_color && as_data)
        return FAIL(error, STATUS_USAGE,
                    "floats cannot be stored both as colours and as data; use two textures");
    if (!as_color && !as_data && !as_alpha)
        return FAIL(error, STATUS_USAGE,
                    "floats are stored as colours or as data, by their use; put the texture in a "
                    "material first, or give bytes");
    *is_srgb = as_color;
    return true;
}

// The linear values at which the sRGB code goes up by one.
typedef struct {
    float above[255];
} SrgbSteps;

static void srgb_steps_init(SrgbSteps *steps)
{
    for (int code = 0; code < 255; code++)
        steps->above[code] = linear_from_srgb(((float)code + 0.5f) / 255);
}

static uint8_t srgb_code(const SrgbSteps *steps, float linear)
{
    unsigned code = 0;
    for (unsigned bit = 128; bit; bit /= 2)
        code += linear >= steps->above[code + bit - 1] ? bit : 0;
    return (uint8_t)code;
}

static void fill_image(const TesseraPixels *source, bool is_srgb, ByteImage *image)
{
    SrgbSteps steps;
    srgb_steps_init(&steps);
    size_t given = source->channels == 4 ? 4 : 3;
    for (size_t pixel = 0; pixel < (size_t)image->width * image->height; pixel++) {
        uint8_t *texel = &image->rgba[4 * pixel];
        texel[3] = UINT8_MAX;
        for (size_t c = 0; c < given; c++) {
            size_t place = place_of(source, pixel, c);
            if (source->bytes)
                texel[c] = source->bytes[place];
            else if (is_srgb && c < 3)
                texel[c] = srgb_code(&steps, source->floats[place]);
            else
                texel[c] = (uint8_t)(source->floats[place] * UINT8_MAX + 0.5f);
        }
    }
}

static bool read_image(const Scene *scene, uint32_t index, const TesseraPixels *source,
                       ByteImage *image, Error *error)
{
    bool is_srgb = false;
    if (!check_pixels(source, 1, error))
        return false;
    if (source->floats && !choose_encoding(scene, index, &is_srgb, error))
        return false;
    if (!byte_image_create(image, source->width, source->height, error))
        return false;
    fill_image(source, is_srgb, image);
    return true;
}

static bool set_image(Scene *scene, uint32_t index, const TesseraPixels *source, Error *error)
{
    SceneImage image = {.shared = shared_create()};
    if (!image.shared)
        return FAIL_MEMORY(error);
    if (has_pixels(source) && !read_image(scene, index, source, &image.pixels, error)) {
        scene_image_free(&image);
        return false;
    }
    scene_image_free(&scene->images.items[index]);
    scene->images.items[index] = image;
    return true;
}

static bool read_map(const TesseraPixels *source, FloatImage *map, Error *error)
{
    if (!check_pixels(source, LARGEST_VALUE, error))
        return false;
    if (!float_image_create(map, source->width, source->height, error))
        return false;
    float linear[256];
    for (int code = 0; code < 256; code++)
        linear[code] = linear_from_srgb((float)code / 255);
    for (size_t pixel = 0; pixel < (size_t)map->width * map->height; pixel++) {
        for (size_t c = 0; c < 3; c++) {
            size_t place = place_of(source, pixel, c);
            map->rgb[3 * pixel + c] =
                source->bytes ? linear[source->bytes[place]] : source->floats[place];
        }
    }
    return true;
}

static bool set_map(Environment *environment, const TesseraPixels *source, Error *error)
{
    Environment made = {.shared = shared_create()};
    if (!made.shared)
        return FAIL_MEMORY(error);
    if (has_pixels(source) && !read_map(source, &made.map, error)) {
        environment_free_map(&made);
        return false;
    }
    environment_free_map(environment);
    environment->map = made.map;
    environment->shared = made.shared;
    return true;
}

static bool set_pixels(Scene *scene, Item item, const TesseraPixels *given, Error *error)
{
    TesseraPixels source;
    if (!COPY_OPTIONS(TesseraPixels, &source, given, error))
        return false;
    bool ok;
    if (item.kind == TESSERA_TEXTURE)
        ok = set_image(scene, ((const Texture *)item.data)->image, &source, error);
    else if (item.kind == TESSERA_ENVIRONMENT)
        ok = set_map(item.data, &source, error);
    else
        ok = FAIL(error, STATUS_USAGE, "expected the id of a texture or of the environment");
    scene->is_edited |= ok;
    return ok;
}

bool tessera_scene_set_pixels(TesseraScene *scene, TesseraId id, const TesseraPixels *pixels,
                              TesseraError *error)
{
    Error own;
    if (!NEED(scene, &own))
        return boundary_report(false, &own, error);
    Scene *content = public_scene_content(scene);
    Item item;
    bool ok = item_resolve(content, id, &item, &own);
    if (ok && !set_pixels(content, item, pixels, &own))
        ok = item_blame(content, item, &own);
    return boundary_report(ok, &own, error);
}
