#include "image/display.h"

#include "base/thread.h"
#include "image/helper.h"
#include "shared/exact_math.h"

static bool apply_view(const ImageStyle *style, const FloatImage *image, Error *error)
{
    const char *config = style->ocio_config ? style->ocio_config : getenv("OCIO");
    if (!config || !config[0])
        return FAIL(error, STATUS_USAGE, "--ocio-view needs --ocio-config, or $OCIO");
    ImageHelper helper = {.option = "--ocio-view needs a build with OpenColorIO: it",
                          .program = "tessera-ocio",
                          .arguments = {config, style->ocio_view}};
    return image_helper_run(&helper, &image, 1, error);
}

bool image_check_style(const ImageStyle *style, Error *error)
{
    FloatImage pixel = {0};
    bool ok =
        background_draw(&style->background, (Region){.width = 1, .height = 1}, 1, 1, &pixel, error);
    if (ok && style->ocio_view)
        ok = apply_view(style, &pixel, error);
    float_image_free(&pixel);
    return ok;
}

bool display_is_srgb(const ImageStyle *style)
{
    return !style->ocio_view || !strchr(style->ocio_view, '/') || strstr(style->ocio_view, "sRGB");
}

// One eye on its way.
typedef struct {
    const ImageStyle *style;
    ToneCurve curve;
    const FloatImage *color, *transparency; // The second is optional.
    FloatImage background, shown;
    const DisplayImage *image;
    StereoCanvas canvas;
    uint32_t eye;
} EyeJob;

// The share of the pixel that its light is taken to come from, for tone mapping. Over a background
// it grows with that light, so that highlights on glass stay bright.
static float coverage_at(const EyeJob *job, size_t x, size_t y)
{
    if (!job->transparency)
        return 1;
    const float *clear = float_image_pixel(job->transparency, x, y);
    float coverage = 1 - min_of(min_of(clear[0], clear[1]), clear[2]);
    if (job->image->channels == 4)
        return coverage;
    float brightest = (float)vec3_largest(vec3_load(float_image_pixel(job->color, x, y)));
    return max_of(coverage, min_of(brightest * job->curve.gain, 1));
}

static void tone_map_row(void *context, size_t y)
{
    const EyeJob *job = context;
    for (size_t x = 0; x < job->shown.width; x++) {
        float coverage = coverage_at(job, x, y), *color = float_image_pixel(&job->shown, x, y);
        for (size_t c = 0; c < 3; c++)
            color[c] = coverage > 0 ? float_image_pixel(job->color, x, y)[c] / coverage : 0;
        tone_curve_expose(&job->curve, color);
        if (!job->style->ocio_view)
            tone_curve_compress(&job->curve, color);
    }
}

// Light is added as the display emits it. One alpha cannot hold a tint, so what coloured glass lets
// through beyond it counts as white light.
static void compose_pixel(const EyeJob *job, size_t x, size_t y, float rgba[4])
{
    float coverage = coverage_at(job, x, y);
    rgba[3] = coverage;
    for (size_t c = 0; c < 3; c++) {
        float shown = saturated(float_image_pixel(&job->shown, x, y)[c]);
        float clear = job->transparency ? float_image_pixel(job->transparency, x, y)[c] : 0;
        float behind = float_image_pixel(&job->background, x, y)[c];
        if (clear == 0 && coverage == 1)
            rgba[c] = shown;
        else if (job->image->channels == 4)
            rgba[c] = coverage > 0 ? srgb_from_linear(linear_from_srgb(shown) +
                                                      (clear - (1 - coverage)) / coverage)
                                   : 0;
        else if (clear == 1 && coverage == 0)
            rgba[c] = behind;
        else
            rgba[c] = srgb_from_linear(coverage * linear_from_srgb(shown) +
                                       clear * linear_from_srgb(behind));
    }
}

static void compose_row(void *context, size_t y)
{
    const EyeJob *job = context;
    for (size_t x = 0; x < job->shown.width; x++) {
        float rgba[4];
        uint16_t shorts[4];
        uint8_t bytes[4];
        compose_pixel(job, x, y, rgba);
        for (size_t c = 0; c < 4; c++) {
            shorts[c] = (uint16_t)(rgba[c] * UINT16_MAX + 0.5f);
            bytes[c] = (uint8_t)(rgba[c] * UINT8_MAX + 0.5f);
        }
        stereo_put_pixels(&job->canvas, job->eye, x, y,
                          job->image->is_deep ? (void *)shorts : bytes, 1);
    }
}

static bool compose_eyes(EyeJob *job, const Picture *picture, const ImageExtras *extras,
                         Error *error)
{
    uint32_t width = picture->eyes[0].width, height = picture->eyes[0].height;
    Region crop = extras->crop.width ? extras->crop : (Region){.width = width, .height = height};
    if (!float_image_create(&job->shown, width, height, error) ||
        !background_draw(&job->style->background, crop, MAX_OF(extras->whole_width, width),
                         MAX_OF(extras->whole_height, height), &job->background, error))
        return false;
    for (job->eye = 0; job->eye < stereo_eye_count(picture->stereo); job->eye++) {
        job->color = &picture->eyes[job->eye];
        job->transparency = extras->transparency ? &extras->transparency->eyes[job->eye] : NULL;
        parallel_for(height, tone_map_row, job);
        if (job->style->ocio_view && !apply_view(job->style, &job->shown, error))
            return false;
        parallel_for(height, compose_row, job);
    }
    return true;
}

static bool compose(DisplayImage *image, const Picture *picture, const ImageStyle *style,
                    const ImageExtras *extras, Error *error)
{
    size_t value_bytes = image->is_deep ? 2 : 1;
    image->values =
        memory_zeroed((size_t)image->width * image->height, image->channels * value_bytes);
    if (!image->values)
        return FAIL_MEMORY(error);
    EyeJob job = {.style = style,
                  .image = image,
                  .canvas = {.mode = picture->stereo,
                             .eye_width = picture->eyes[0].width,
                             .eye_height = picture->eyes[0].height,
                             .pixel_bytes = image->channels * value_bytes,
                             .red_bytes = value_bytes,
                             .pixels = image->values}};
    tone_curve_init(&job.curve, &style->tone, tone_exposure(&style->tone, &picture->eyes[0]));
    bool ok = compose_eyes(&job, picture, extras, error);
    float_image_free(&job.shown);
    float_image_free(&job.background);
    return ok;
}

bool display_image_create(DisplayImage *image, DisplayImage format, const Picture *picture,
                          const ImageStyle *style, const ImageExtras *extras, Error *error)
{
    bool has_alpha = format.channels == 4 && extras->transparency &&
                     (!style->background.exists || style->prefers_alpha);
    *image = (DisplayImage){.width = picture->eyes[0].width * stereo_columns(picture->stereo),
                            .height = picture->eyes[0].height * stereo_rows(picture->stereo),
                            .channels = has_alpha ? 4 : 3,
                            .is_deep = format.is_deep};
    if (extras->transparency || style->ocio_view || image->is_deep)
        return compose(image, picture, style, extras, error);
    ByteImage plain;
    if (!picture_to_display(picture, &style->tone, &plain, error))
        return false;
    image->values = plain.rgba;
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        for (size_t c = 0; c < 3; c++)
            image->values[3 * i + c] = image->values[4 * i + c];
    return true;
}
