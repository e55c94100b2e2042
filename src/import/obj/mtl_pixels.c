// What an MTL map's options, and the slot that it is for, make of its pixels.
#include "import/obj/mtl.h"
#include "shared/exact_math.h"

// From black to white, a height map rises by this share of its width.
#define BUMP_HEIGHT 0.01

static size_t texel_count(const TextureImage *image)
{
    return (size_t)image->width * image->height;
}

// "m" is the matte. No image here has depth, so "z" is the luminance, as "l" is.
static void spread_channel(TextureImage *image, char channel)
{
    for (size_t i = 0; i < texel_count(image); i++) {
        float texel[4];
        for (size_t c = 0; c < 4; c++)
            texel[c] = texture_image_get(image, 4 * i + c);
        const char *letters = "rgbm", *letter = strchr(letters, channel);
        float value = letter ? texel[letter - letters] : luminance_of(texel[0], texel[1], texel[2]);
        for (size_t c = 0; c < 4; c++)
            texture_image_set(image, 4 * i + c, c < 3 ? value : 1);
    }
}

// An image without transparency gives its brightness as opacity.
static void make_opacity_map(TextureImage *image)
{
    for (size_t i = 0; i < texel_count(image); i++)
        if (texture_image_get(image, 4 * i + 3) != 1)
            return;
    for (size_t i = 0; i < texel_count(image); i++)
        texture_image_set(image, 4 * i + 3, texture_image_get(image, 4 * i + 1));
}

// Programs write both height maps and normal maps as bump maps. Only the first kind is grey.
static bool is_height_map(const TextureImage *image)
{
    double blueness = 0;
    for (size_t i = 0; i < texel_count(image); i++)
        blueness +=
            fabsf(texture_image_get(image, 4 * i + 2) - texture_image_get(image, 4 * i + 1));
    return blueness <= (double)texel_count(image) / 8;
}

static double height_at(const TextureImage *image, size_t x, size_t y)
{
    return texture_image_get(image, 4 * (y % image->height * image->width + x % image->width) + 3);
}

static void make_normal_map(TextureImage *image, double gain)
{
    size_t width = image->width, height = image->height;
    // The heights stay in the alpha channel while the others change.
    for (size_t i = 0; i < width * height; i++)
        texture_image_set(image, 4 * i + 3, texture_image_get(image, 4 * i + 1));
    double steepness = gain * BUMP_HEIGHT * (double)width / 2;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            double rightward = height_at(image, x + 1, y) - height_at(image, x + width - 1, y);
            double upward = height_at(image, x, y + height - 1) - height_at(image, x, y + 1);
            Vec3 normal = vec3_normalize((Vec3){-steepness * rightward, -steepness * upward, 1});
            for (int axis = 0; axis < 3; axis++)
                texture_image_set(image, 4 * (y * width + x) + (size_t)axis,
                                  (float)(0.5 * vec3_component(normal, axis) + 0.5));
        }
    }
}

// Applies to linear values, which then need floats.
static bool change_range(TextureImage *image, const MapReading *reading, Error *error)
{
    TextureImage changed;
    if (!texture_image_create(&changed, image->width, image->height, TEXELS_FLOATS, error))
        return false;
    for (size_t i = 0; i < 4 * texel_count(image); i++) {
        bool is_alpha = i % 4 == 3;
        float value = texture_image_get(image, i);
        if (reading->is_color && !is_alpha && image->format != TEXELS_FLOATS)
            value = linear_from_srgb(value);
        if (is_alpha == (reading->use == MAP_OPACITY))
            value = (float)(reading->base + reading->gain * value);
        texture_image_set(&changed, i, is_alpha ? min_of(value, 1) : value);
    }
    texture_image_free(image);
    *image = changed;
    return true;
}

bool mtl_convert_map(TextureImage *image, const MapReading *reading, Error *error)
{
    if (!image->rgba)
        return true;
    if (reading->use == MAP_BUMP && (!reading->channel || reading->channel == 'l') &&
        !is_height_map(image))
        return true;
    if (reading->channel)
        spread_channel(image, reading->channel);
    if (reading->use == MAP_OPACITY)
        make_opacity_map(image);
    if (reading->use == MAP_BUMP) {
        make_normal_map(image, reading->gain);
        return true;
    }
    return (reading->base == 0 && reading->gain == 1) || change_range(image, reading, error);
}
