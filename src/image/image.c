#include "image/image.h"

#include <inttypes.h>

static bool fail_to_allocate(uint32_t width, uint32_t height, Error *error)
{
    return FAIL(error, STATUS_MEMORY, "no memory for an image of %ux%u", width, height);
}

bool byte_image_create(ByteImage *image, uint32_t width, uint32_t height, Error *error)
{
    *image = (ByteImage){width, height, memory_populated((size_t)width * height, 4)};
    return image->rgba || fail_to_allocate(width, height, error);
}

bool float_image_create(FloatImage *image, uint32_t width, uint32_t height, Error *error)
{
    *image =
        (FloatImage){width, height, memory_populated((size_t)width * height, 3 * sizeof(float))};
    return image->rgb || fail_to_allocate(width, height, error);
}

bool texture_image_create(TextureImage *image, uint32_t width, uint32_t height, uint32_t format,
                          Error *error)
{
    *image = (TextureImage){.width = width,
                            .height = height,
                            .format = format,
                            .rgba = memory_zeroed((size_t)width * height, (size_t)4 << format)};
    return image->rgba || fail_to_allocate(width, height, error);
}

void texture_image_free(TextureImage *image)
{
    free(image->rgba);
    *image = (TextureImage){0};
}

float texture_image_get(const TextureImage *image, size_t place)
{
    if (image->format == TEXELS_BYTES)
        return (float)image->rgba[place] / UINT8_MAX;
    if (image->format == TEXELS_SHORTS)
        return (float)image->shorts[place] / UINT16_MAX;
    return image->floats[place];
}

void texture_image_set(TextureImage *image, size_t place, float value)
{
    // Devices may flush denormals, so none may be stored.
    float kept = value >= 0x1p-60f ? MIN_OF(value, image->format == TEXELS_FLOATS ? 1e30f : 1) : 0;
    if (image->format == TEXELS_BYTES)
        image->rgba[place] = (uint8_t)(kept * UINT8_MAX + 0.5f);
    else if (image->format == TEXELS_SHORTS)
        image->shorts[place] = (uint16_t)(kept * UINT16_MAX + 0.5f);
    else
        image->floats[place] = kept;
}

void byte_image_free(ByteImage *image)
{
    free(image->rgba);
    *image = (ByteImage){0};
}

void float_image_free(FloatImage *image)
{
    free(image->rgb);
    *image = (FloatImage){0};
}

bool image_check_size(uint64_t width, uint64_t height, uint64_t max_pixels, Error *error)
{
    // Beyond this edge a float no longer places a texture coordinate within its texel.
    const uint64_t max_edge = 1 << 20;
    if (!width || !height)
        return FAIL(error, STATUS_INPUT, "the image has no pixels");
    if (width > max_edge || height > max_edge || width * height > max_pixels)
        return FAIL(error, STATUS_INPUT,
                    "an image of %" PRIu64 "x%" PRIu64 " is over the limit of %" PRIu64
                    " pixels (image-pixels) or %" PRIu64 " along an edge",
                    width, height, max_pixels, max_edge);
    return true;
}

bool layer_image_create(LayerImage *image, uint32_t width, uint32_t height, uint32_t channels,
                        Error *error)
{
    *image =
        (LayerImage){.width = width,
                     .height = height,
                     .channels = channels,
                     .values = memory_populated((size_t)width * height, channels * sizeof(float))};
    return image->values || FAIL_MEMORY(error);
}

void layer_image_free(LayerImage *image)
{
    free(image->values);
    *image = (LayerImage){0};
}
