#include "image/picture.h"

#include <string.h>

#include "base/thread.h"

void stereo_put_pixels(const StereoCanvas *canvas, uint32_t eye, size_t x, size_t y,
                       const void *pixels, size_t count)
{
    size_t columns = stereo_columns(canvas->mode), size = canvas->pixel_bytes;
    x += (columns - 1) * eye * canvas->eye_width;
    y += (size_t)(stereo_rows(canvas->mode) - 1) * eye * canvas->eye_height;
    char *destination = (char *)canvas->pixels + (y * columns * canvas->eye_width + x) * size;
    if (canvas->mode != STEREO_ANAGLYPH) {
        memcpy(destination, pixels, count * size);
        return;
    }
    size_t first = eye ? canvas->red_bytes : 0, end = eye ? size : canvas->red_bytes;
    for (size_t i = 0; i < count; i++)
        for (size_t byte = first; byte < end; byte++)
            destination[i * size + byte] = ((const char *)pixels)[i * size + byte];
}

bool picture_to_linear(const Picture *picture, FloatImage *image, Error *error)
{
    uint32_t width = picture->eyes[0].width, height = picture->eyes[0].height;
    if (!float_image_create(image, width * stereo_columns(picture->stereo),
                            height * stereo_rows(picture->stereo), error))
        return false;
    StereoCanvas canvas = {picture->stereo,   width,         height,
                           3 * sizeof(float), sizeof(float), image->rgb};
    for (uint32_t eye = 0; eye < stereo_eye_count(picture->stereo); eye++)
        for (size_t y = 0; y < height; y++)
            stereo_put_pixels(&canvas, eye, 0, y, float_image_pixel(&picture->eyes[eye], 0, y),
                              width);
    return true;
}

bool picture_to_layer(const Picture *picture, LayerImage *image, Error *error)
{
    FloatImage joined;
    if (!picture_to_linear(picture, &joined, error))
        return false;
    *image = (LayerImage){
        .width = joined.width, .height = joined.height, .channels = 3, .values = joined.rgb};
    return true;
}

typedef struct {
    const Picture *picture;
    ToneCurve curve;
    StereoCanvas canvas;
} DisplayJob;

static void display_row(void *context, size_t y)
{
    enum { RUN = 256 };
    const DisplayJob *job = context;
    uint8_t rgba[4 * RUN];
    for (uint32_t eye = 0; eye < stereo_eye_count(job->picture->stereo); eye++) {
        for (size_t x = 0; x < job->canvas.eye_width; x += RUN) {
            size_t count = MIN_OF(RUN, job->canvas.eye_width - x);
            tone_curve_apply(&job->curve, float_image_pixel(&job->picture->eyes[eye], x, y), rgba,
                             count);
            stereo_put_pixels(&job->canvas, eye, x, y, rgba, count);
        }
    }
}

bool picture_to_display(const Picture *picture, const ToneSettings *tone, ByteImage *image,
                        Error *error)
{
    uint32_t width = picture->eyes[0].width, height = picture->eyes[0].height;
    if (!byte_image_create(image, width * stereo_columns(picture->stereo),
                           height * stereo_rows(picture->stereo), error))
        return false;
    DisplayJob job = {.picture = picture,
                      .canvas = {picture->stereo, width, height, 4, 1, image->rgba}};
    tone_curve_init(&job.curve, tone, tone_exposure(tone, &picture->eyes[0]));
    parallel_for(height, display_row, &job);
    return true;
}

bool picture_copy(const Picture *picture, Picture *copy, Error *error)
{
    *copy = (Picture){.stereo = picture->stereo};
    for (uint32_t eye = 0; eye < stereo_eye_count(picture->stereo); eye++) {
        const FloatImage *image = &picture->eyes[eye];
        copy->eyes[eye] = (FloatImage){
            image->width, image->height,
            memory_copy(image->rgb, (size_t)image->width * image->height, 3 * sizeof(float))};
        if (!copy->eyes[eye].rgb)
            return FAIL_MEMORY(error);
    }
    return true;
}

void picture_free(Picture *picture)
{
    float_image_free(&picture->eyes[0]);
    float_image_free(&picture->eyes[1]);
}
