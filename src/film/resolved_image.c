#include "film/resolved_image.h"

#include "image/denoise.h"

// Some rounding lies between a sum of shares and 1.
#define NEARLY_CLEAR 0.99999f

bool resolved_image_create(ResolvedImage *image, Film *film, Region region, StereoMode stereo,
                           bool wants_guides, Error *error)
{
    FilmShape shape = film_shape(film);
    *image = (ResolvedImage){.marks_background = !(~shape.layers & GUIDE_LAYERS)};
    if (!film_resolve_layer(film, LAYER_COLOR, region, stereo, &image->color, error))
        return false;
    if (film_has_layer(shape, LAYER_TRANSPARENCY) &&
        !film_resolve_layer(film, LAYER_TRANSPARENCY, region, stereo, &image->transparency, error))
        return false;
    if (!wants_guides || !film_has_guides(shape))
        return true;
    int albedo = image->marks_background ? LAYER_GUIDE_ALBEDO : LAYER_ALBEDO;
    int normal = image->marks_background ? LAYER_GUIDE_NORMAL : LAYER_NORMAL;
    return film_resolve_layer(film, albedo, region, stereo, &image->albedo, error) &&
           film_resolve_layer(film, normal, region, stereo, &image->normal, error);
}

static const Picture *if_there(const Picture *picture)
{
    return picture->eyes[0].rgb ? picture : NULL;
}

static bool is_zero(const float rgb[3])
{
    return rgb[0] == 0 && rgb[1] == 0 && rgb[2] == 0;
}

static bool is_background(const ResolvedImage *raw, uint32_t eye, size_t x, size_t y)
{
    return raw->marks_background && if_there(&raw->normal) &&
           is_zero(float_image_pixel(&raw->normal.eyes[eye], x, y));
}

// Whether no shadow and no object is within two pixels.
static bool is_in_the_clear(const FloatImage *transparency, size_t x, size_t y)
{
    const size_t reach = 2;
    for (size_t row = MAX_OF(y, reach) - reach; row <= MIN_OF(y + reach, transparency->height - 1);
         row++)
        for (size_t column = MAX_OF(x, reach) - reach;
             column <= MIN_OF(x + reach, transparency->width - 1); column++)
            for (size_t c = 0; c < 3; c++)
                if (float_image_pixel(transparency, column, row)[c] < NEARLY_CLEAR)
                    return false;
    return true;
}

// The denoiser changes every pixel a little, even where there is no noise. `clean` holds what it
// has made of the colour, and of the share of the background that is hidden.
static void take_denoised_pixel(const ResolvedImage *raw, ResolvedImage *clean, uint32_t eye,
                                size_t x, size_t y)
{
    const float *raw_color = float_image_pixel(&raw->color.eyes[eye], x, y);
    bool keeps_color = is_background(raw, eye, x, y);
    if (if_there(&raw->transparency)) {
        const FloatImage *shares = &raw->transparency.eyes[eye];
        const float *share = float_image_pixel(shares, x, y);
        float *hidden = float_image_pixel(&clean->transparency.eyes[eye], x, y);
        bool is_opaque = is_zero(share) && !is_zero(raw_color);
        bool keeps_share = keeps_color || is_opaque || is_in_the_clear(shares, x, y);
        for (size_t c = 0; c < 3; c++)
            hidden[c] = keeps_share ? share[c] : CLAMPED(1 - hidden[c], 0, 1);
        keeps_color |=
            is_zero(raw_color) &&
            (if_there(&raw->albedo) ? is_zero(float_image_pixel(&raw->albedo.eyes[eye], x, y))
                                    : !is_zero(share));
    }
    if (keeps_color)
        memcpy(float_image_pixel(&clean->color.eyes[eye], x, y), raw_color, 3 * sizeof(float));
}

static bool denoise_copies(const ResolvedImage *raw, ResolvedImage *clean, Error *error)
{
    const Picture *albedo = if_there(&raw->albedo), *normal = if_there(&raw->normal);
    if (!picture_copy(&raw->color, &clean->color, error) ||
        !picture_denoise(&clean->color, albedo, normal, error))
        return false;
    if (!if_there(&raw->transparency))
        return true;
    if (!picture_copy(&raw->transparency, &clean->transparency, error))
        return false;
    for (uint32_t eye = 0; eye < stereo_eye_count(raw->color.stereo); eye++) {
        FloatImage *shares = &clean->transparency.eyes[eye];
        for (size_t i = 0; i < (size_t)3 * shares->width * shares->height; i++)
            shares->rgb[i] = 1 - shares->rgb[i];
    }
    return picture_denoise(&clean->transparency, albedo, normal, error);
}

bool resolved_image_denoise(ResolvedImage *image, Error *error)
{
    ResolvedImage clean = {.is_denoised = true};
    if (!denoise_copies(image, &clean, error)) {
        resolved_image_free(&clean);
        return false;
    }
    for (uint32_t eye = 0; eye < stereo_eye_count(image->color.stereo); eye++)
        for (size_t y = 0; y < image->color.eyes[0].height; y++)
            for (size_t x = 0; x < image->color.eyes[0].width; x++)
                take_denoised_pixel(image, &clean, eye, x, y);
    resolved_image_free(image);
    *image = clean;
    return true;
}

void resolved_image_free(ResolvedImage *image)
{
    picture_free(&image->color);
    picture_free(&image->transparency);
    picture_free(&image->albedo);
    picture_free(&image->normal);
}

ImageExtras resolved_image_extras(const ResolvedImage *image, const FilmFile *file)
{
    FilmShape shape = film_shape(file->film);
    return (ImageExtras){.transparency = if_there(&image->transparency),
                         .crop = file->crop,
                         .whole_width = shape.whole_width,
                         .whole_height = shape.whole_height};
}
