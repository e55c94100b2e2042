#include "image/background.h"

#include "base/file.h"
#include "base/thread.h"

#define MOST_PIXELS ((uint64_t)1 << 29)
#define MOST_TAPS 16 // Along each axis of a pixel.

typedef struct {
    TextureImage source;
    FloatImage *drawn;
    double left, top, step; // In the source's pixels.
} Scaling;

// Where the picture itself is transparent, white shows.
static Vec3 texel_at(const TextureImage *image, double x, double y)
{
    size_t place = 4 * ((size_t)CLAMPED(y, 0, image->height - 1) * image->width +
                        (size_t)CLAMPED(x, 0, image->width - 1));
    float rgb[3], alpha = texture_image_get(image, place + 3);
    for (size_t c = 0; c < 3; c++) {
        float value = texture_image_get(image, place + c);
        rgb[c] = (image->format == TEXELS_FLOATS ? srgb_from_linear(value) : value) * alpha +
                 (1 - alpha);
    }
    return vec3_load(rgb);
}

static Vec3 interpolated(const TextureImage *image, double x, double y)
{
    double left = floor(x - 0.5), top = floor(y - 0.5), across = x - 0.5 - left,
           down = y - 0.5 - top;
    Vec3 sum = vec3_all(0);
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 2; column++)
            sum = vec3_advance(sum, texel_at(image, left + column, top + row),
                               (column ? across : 1 - across) * (row ? down : 1 - down));
    return sum;
}

static void scale_row(void *context, size_t y)
{
    const Scaling *job = context;
    int taps = (int)CLAMPED(ceil(job->step), 1, MOST_TAPS);
    for (size_t x = 0; x < job->drawn->width; x++) {
        Vec3 sum = vec3_all(0);
        for (int row = 0; row < taps; row++)
            for (int column = 0; column < taps; column++)
                sum = vec3_add(
                    sum, interpolated(&job->source,
                                      job->left + ((double)x + (column + 0.5) / taps) * job->step,
                                      job->top + ((double)y + (row + 0.5) / taps) * job->step));
        vec3_store(float_image_pixel(job->drawn, x, y), vec3_scale(sum, 1.0 / (taps * taps)));
    }
}

static bool load(const char *path, TextureImage *image, Error *error)
{
    Buffer content;
    if (!file_read(path, &content, error))
        return FAIL_AT(error, "--background");
    bool ok = image_decode(buffer_view(&content), MOST_PIXELS, image, error);
    buffer_free(&content);
    if (!ok && error->status == STATUS_UNSUITABLE)
        error->status = STATUS_INPUT;
    return ok || FAIL_AT(error, "--background: %s", path);
}

bool background_draw(const Background *background, Region crop, uint32_t width, uint32_t height,
                     FloatImage *drawn, Error *error)
{
    if (!float_image_create(drawn, crop.width, crop.height, error))
        return false;
    if (!background->path) {
        for (size_t i = 0; i < (size_t)crop.width * crop.height; i++)
            vec3_store(&drawn->rgb[3 * i], background->color);
        return true;
    }
    Scaling job = {.drawn = drawn};
    if (!load(background->path, &job.source, error))
        return false;
    job.step = fmin((double)job.source.width / width, (double)job.source.height / height);
    job.left = job.source.width / 2.0 + (crop.x - width / 2.0) * job.step;
    job.top = job.source.height / 2.0 + (crop.y - height / 2.0) * job.step;
    parallel_for(crop.height, scale_row, &job);
    texture_image_free(&job.source);
    return true;
}
