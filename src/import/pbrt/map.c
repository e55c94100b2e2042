// The images of textures and lights, and their values on the host.
#include "import/pbrt/pbrt.h"
#include "shared/exact_math.h"

#define MEAN_SAMPLES 64 // Along each edge.

static float decode(const PbrtMap *map, float value)
{
    return map->gamma == 0   ? linear_from_srgb(value)
           : map->gamma == 1 ? value
                             : power(value, (float)map->gamma);
}

static bool count_texels(Pbrt *pbrt, uint64_t texels)
{
    pbrt->texels += texels;
    return pbrt_check_limit(pbrt, LIMIT_IMAGE_PIXELS, (double)texels) &&
           pbrt_check_limit(pbrt, LIMIT_TEXTURE_PIXELS, (double)pbrt->texels);
}

bool pbrt_create_image(Pbrt *pbrt, TextureImage *image, uint32_t width, uint32_t height,
                       uint32_t format)
{
    *image = (TextureImage){0};
    return count_texels(pbrt, (uint64_t)width * height) &&
           pbrt_check(pbrt,
                      texture_image_create(image, width, height, format, pbrt->importer->error));
}

static bool read_encoding(Pbrt *pbrt, const char *encoding, double *gamma)
{
    Word word = word_from(encoding);
    *gamma = word_is(word, "linear");
    if (word_is(word, "linear") || word_is(word, "srgb"))
        return true;
    return (word_starts_with(word, "gamma ") &&
            word_to_number(word_from(encoding + strlen("gamma ")), gamma) && *gamma > 0.01 &&
            *gamma < 100) ||
           PBRT_FAIL(pbrt,
                     "the encoding is \"%.80s\"; expected sRGB, linear, or gamma and a number",
                     encoding);
}

// A missing file leaves it without pixels.
bool pbrt_load_map(Pbrt *pbrt, const char *name, const char *encoding, PbrtMap *map)
{
    Buffer content;
    Error *error = pbrt->importer->error;
    *map = (PbrtMap){.placement = PLAIN_TEXTURE};
    if (!read_encoding(pbrt, encoding, &map->gamma) || !pbrt_read_file(pbrt, name, true, &content))
        return false;
    bool ok = !content.size || count_texels(pbrt, image_measure(buffer_view(&content)));
    if (ok && content.size &&
        !image_decode(buffer_view(&content),
                      import_limit(pbrt->importer->options, LIMIT_IMAGE_PIXELS), &map->image,
                      error)) {
        error->status = error->status == STATUS_MEMORY ? STATUS_MEMORY : STATUS_INPUT;
        ok = pbrt_check(pbrt, FAIL_AT(error, "%.300s", name));
    }
    buffer_free(&content);
    for (int code = 0; code < 256; code++)
        map->decoded[code] = decode(map, (float)code / 255);
    return ok;
}

PbrtValue pbrt_add_map(Pbrt *pbrt, PbrtMap *map)
{
    if (map->image.rgba &&
        pbrt_check_memory(pbrt, LIST_RESERVE(pbrt->maps, pbrt->maps.count + 1))) {
        pbrt->maps.items[pbrt->maps.count++] = *map;
        return (PbrtValue){.factor = {1, 1, 1}, .map = (uint32_t)pbrt->maps.count};
    }
    texture_image_free(&map->image);
    return (PbrtValue){.factor = vec3_all(0.5)};
}

Vec3 pbrt_map_texel(const PbrtMap *map, uint32_t x, uint32_t y)
{
    const TextureImage *image = &map->image;
    size_t first = 4 * ((size_t)y * image->width + x);
    if (map->channels == READ_ALPHA)
        return vec3_all(texture_image_get(image, first + 3));
    float rgb[3];
    for (size_t c = 0; c < 3; c++)
        rgb[c] = image->format == TEXELS_BYTES ? map->decoded[image->rgba[first + c]]
                 : image->format == TEXELS_FLOATS
                     ? image->floats[first + c]
                     : decode(map, texture_image_get(image, first + c));
    return map->channels == READ_MEAN ? vec3_all(((double)rgb[0] + rgb[1] + rgb[2]) / 3)
                                      : vec3_load(rgb);
}

static uint32_t wrapped(double place, uint32_t size, uint8_t wrap)
{
    place = wrap == WRAP_REPEAT ? place - size * floor(place / size) : place;
    return (uint32_t)fmin(fmax(place, 0), size - 1);
}

Vec3 pbrt_map_at(const PbrtMap *map, double x, double y)
{
    const Texture *texture = &map->placement;
    uint32_t width = map->image.width, height = map->image.height;
    x = x * width - 0.5;
    y = y * height - 0.5;
    if (texture->nearest) {
        x = floor(x + 0.5);
        y = floor(y + 0.5);
    }
    Vec3 sum = {0, 0, 0};
    for (int corner = 0; corner < 4; corner++) {
        double column = floor(x) + (corner & 1), row = floor(y) + (corner >> 1);
        double weight = (1 - fabs(x - column)) * (1 - fabs(y - row));
        if (weight > 0)
            sum = vec3_advance(sum,
                               pbrt_map_texel(map, wrapped(column, width, texture->wrap[0]),
                                              wrapped(row, height, texture->wrap[1])),
                               weight);
    }
    return sum;
}

// The octahedral mapping of Clarberg, "Fast Equal-Area Mapping of the (Hemi)Sphere using SIMD",
// 2008.
Vec3 pbrt_map_toward(const PbrtMap *map, Vec3 direction)
{
    double radius = sqrt(fmax(1 - fabs(direction.z), 0));
    double v = radius * arc_tangent2((float)fabs(direction.y), (float)fabs(direction.x)) * M_2_PI,
           u = radius - v;
    if (direction.z < 0) {
        double folded = 1 - v;
        v = 1 - u;
        u = folded;
    }
    return pbrt_map_texel(map,
                          wrapped((1 + copysign(u, direction.x)) / 2 * map->image.width,
                                  map->image.width, WRAP_CLAMP),
                          wrapped((1 + copysign(v, direction.y)) / 2 * map->image.height,
                                  map->image.height, WRAP_CLAMP));
}

Vec3 pbrt_value_mean(const Pbrt *pbrt, PbrtValue value)
{
    if (!value.map)
        return value.factor;
    Vec3 sum = {0, 0, 0};
    for (int y = 0; y < MEAN_SAMPLES; y++)
        for (int x = 0; x < MEAN_SAMPLES; x++)
            sum = vec3_add(sum, pbrt_map_at(&pbrt->maps.items[value.map - 1],
                                            (x + 0.5) / MEAN_SAMPLES, (y + 0.5) / MEAN_SAMPLES));
    return vec3_multiply(value.factor, vec3_scale(sum, 1.0 / (MEAN_SAMPLES * MEAN_SAMPLES)));
}
