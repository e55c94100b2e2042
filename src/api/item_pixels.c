// A texture's image and the environment's map, from arrays; and a light's profile.
#include "api/item.h"
#include "import/ies.h"
#include "shared/exact_math.h"

#define LONGEST_EDGE (1 << 20) // See image_check_size.

static bool has_pixels(const TesseraPixels *source)
{
    return source->width || source->height || source->bytes || source->floats;
}

static bool check_pixels(const TesseraPixels *source, Error *error)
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
        if (!boundary_check("a value", source->floats[i], 0, LARGEST_VALUE, error))
            return FAIL_AT(error, "pixel %zu,%zu", i / channels % source->width,
                           i / channels / source->width);
    return true;
}

// Where a pixel's red, green, blue or alpha is in the caller's array.
static size_t place_of(const TesseraPixels *source, size_t pixel, size_t channel)
{
    return pixel * source->channels + (source->channels == 1 ? 0 : channel);
}

static bool read_image(const TesseraPixels *source, TextureImage *image, Error *error)
{
    if (!check_pixels(source, error))
        return false;
    uint32_t format = source->floats ? TEXELS_FLOATS : TEXELS_BYTES;
    if (!texture_image_create(image, source->width, source->height, format, error))
        return false;
    for (size_t pixel = 0; pixel < (size_t)image->width * image->height; pixel++) {
        for (size_t c = 0; c < 4; c++) {
            if (c == 3 && source->channels < 4)
                texture_image_set(image, 4 * pixel + c, 1);
            else if (source->floats)
                texture_image_set(image, 4 * pixel + c, source->floats[place_of(source, pixel, c)]);
            else
                image->rgba[4 * pixel + c] = source->bytes[place_of(source, pixel, c)];
        }
    }
    return true;
}

static bool set_image(Scene *scene, uint32_t index, const TesseraPixels *source, Error *error)
{
    SceneImage image = {.shared = shared_create()};
    if (!image.shared)
        return FAIL_MEMORY(error);
    if (has_pixels(source) && !read_image(source, &image.pixels, error)) {
        scene_image_free(&image);
        return false;
    }
    scene_image_free(&scene->images.items[index]);
    scene->images.items[index] = image;
    return true;
}

static bool read_map(const TesseraPixels *source, FloatImage *map, Error *error)
{
    if (!check_pixels(source, error))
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

static bool read_profile(Scene *scene, SceneLight *light, const char *path, Error *error)
{
    uint32_t profile;
    double candela;
    if (light->directional || light->shape != AREA_NONE)
        return FAIL(error, STATUS_USAGE, "only a point or a spot light has a profile");
    if (!ies_load(path, &(ImportOptions){0}, scene, &profile, &candela, error))
        return false;
    light->profile = profile;
    light->intensity = vec3_all(candela);
    scene->is_edited = true;
    return true;
}

bool tessera_scene_read_profile(TesseraScene *scene, TesseraId light, const char *path,
                                TesseraError *error)
{
    Error own;
    if (!NEED(scene, &own) || !NEED(path, &own))
        return boundary_report(false, &own, error);
    Scene *content = public_scene_content(scene);
    Item item;
    bool ok = item_resolve_as(content, light, TESSERA_LIGHT, &item, &own);
    if (ok && !read_profile(content, item.data, path, &own))
        ok = item_blame(content, item, &own);
    return boundary_report(ok, &own, error);
}
