#include "film/layers.h"

#include <float.h>

#include "base/geometry.h"
#include "base/thread.h"
#include "shared/matte.h"

// Where shadows fade: the share of the image's shorter side that it takes, and the depth of a
// shadow that is too faint to keep.
#define FADE_WIDTH 0.16
#define FAINT_SHADOW 0.02

// One with samples.
typedef struct {
    const FilmBlock *block;
    const uint8_t *offsets; // Of each layer's first channel.
    size_t index;
    double weight; // Of one sample.
    double margin; // Its distance from the image's edge, in FADE_WIDTH; negative if nothing fades.
} FilmPixel;

static bool has(FilmPixel pixel, int layer)
{
    return pixel.block->layers & LAYER_BIT(layer);
}

static const uint64_t *sums_of(FilmPixel pixel, int layer)
{
    const FilmBlock *block = pixel.block;
    return &block->sums[pixel.index * block->channels + pixel.offsets[layer]];
}

static double mean_radiance(FilmPixel pixel, int layer, size_t channel)
{
    return film_block_total(pixel.block, pixel.index, pixel.offsets[layer] + channel) *
           pixel.weight;
}

static double mean_of_steps(FilmPixel pixel, int layer, size_t channel)
{
    return (double)sums_of(pixel, layer)[channel] / UNIT_STEPS / pixel.block->counts[pixel.index];
}

// The background behind a shadow catcher, in its shadow. Light that the scene adds does not show.
static double caught_background(FilmPixel pixel, size_t channel)
{
    if (!has(pixel, LAYER_CATCHER))
        return 0;
    double lit = mean_radiance(pixel, LAYER_CATCHER_LIT, channel);
    double unshadowed = mean_radiance(pixel, LAYER_CATCHER_UNSHADOWED, channel);
    double shadow = lit < unshadowed ? 1 - lit / unshadowed : 0;
    if (pixel.margin >= 0)
        shadow =
            fmax(shadow - FAINT_SHADOW, 0) / (1 - FAINT_SHADOW) * smooth_step(0, 1, pixel.margin);
    return mean_radiance(pixel, LAYER_CATCHER, channel) * (1 - shadow);
}

static double transparency(FilmPixel pixel, size_t channel)
{
    if (has(pixel, LAYER_ALPHA))
        return 1 - mean_of_steps(pixel, LAYER_ALPHA, 0);
    return fmin(
        mean_of_steps(pixel, LAYER_TRANSPARENCY, channel) + caught_background(pixel, channel), 1);
}

static double light(FilmPixel pixel, int layer, size_t channel)
{
    double value = mean_radiance(pixel, layer, channel);
    if (!has(pixel, LAYER_CATCHER))
        return value;
    if (layer == LAYER_COLOR)
        value = fmax(value - mean_radiance(pixel, LAYER_CATCHER_LIT, channel), 0);
    bool has_background =
        layer == LAYER_COLOR || layer == LAYER_EMISSION || layer == LAYER_LIGHT_GROUP;
    if (has_background && !has(pixel, LAYER_TRANSPARENCY))
        value += caught_background(pixel, channel);
    return value;
}

static double pixel_value(FilmPixel pixel, int layer, size_t channel)
{
    switch (layer) {
    case LAYER_VARIANCE:
        return fmin(film_block_luminance(pixel.block, pixel.index).variance, FLT_MAX);
    case LAYER_ALPHA:
        return 1 - (transparency(pixel, 0) + transparency(pixel, 1) + transparency(pixel, 2)) / 3;
    case LAYER_TRANSPARENCY:
        return transparency(pixel, channel);
    case LAYER_ALBEDO:
    case LAYER_GUIDE_ALBEDO:
        return mean_of_steps(pixel, layer, channel);
    case LAYER_NORMAL:
    case LAYER_GUIDE_NORMAL:
        return 2 * mean_of_steps(pixel, layer, channel) - 1;
    case LAYER_DEPTH:
        return *sums_of(pixel, layer) ? float_from_bits((uint32_t)*sums_of(pixel, layer))
                                      : INFINITY;
    case LAYER_MOTION:
        return float_from_bits((uint32_t)sums_of(pixel, layer)[channel]);
    case LAYER_OBJECT:
    case LAYER_MATERIAL:
        return (double)*sums_of(pixel, layer);
    case LAYER_SAMPLES:
        return pixel.block->counts[pixel.index];
    default:
        return light(pixel, layer, channel);
    }
}

typedef struct {
    uint32_t hash;
    uint64_t coverage;
} Rank;

static int compare_ranks(const void *first, const void *second)
{
    const Rank *a = first, *b = second;
    if (a->coverage != b->coverage)
        return a->coverage < b->coverage ? 1 : -1;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

// Ids of one name count as one. Those that were kept stand for any that were not.
static void rank_mattes(FilmPixel pixel, const LayerPart *part, float values[4])
{
    const uint64_t *channels = sums_of(pixel, part->layer);
    Rank ranks[MATTE_CHANNELS] = {{0}};
    size_t count = 0;
    uint64_t kept = 0;
    for (size_t i = 1; i < MATTE_CHANNELS && channels[i]; i++) {
        uint32_t hash = part->hashes[MIN_OF(matte_id(channels[i]) - 1, part->hash_count - 1)];
        size_t place = 0;
        while (place < count && ranks[place].hash != hash)
            place++;
        count = MAX_OF(count, place + 1);
        ranks[place].hash = hash;
        ranks[place].coverage += matte_coverage(channels[i]);
        kept += matte_coverage(channels[i]);
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    double scale = kept ? (double)channels[0] / (double)kept / MATTE_STEPS * pixel.weight : 0;
    for (size_t i = 0; i < 2; i++) {
        values[2 * i] = float_from_bits(ranks[part->first_rank + i].hash);
        values[2 * i + 1] = (float)((double)ranks[part->first_rank + i].coverage * scale);
    }
}

static double margin_at(FilmShape shape, size_t x, size_t y)
{
    if (!shape.fades_shadows)
        return -1;
    size_t across = MIN_OF(x, shape.whole_width - 1 - x),
           down = MIN_OF(y, shape.whole_height - 1 - y);
    double width = FADE_WIDTH * MIN_OF(shape.whole_width, shape.whole_height);
    return fmin((double)across / width, 1) * fmin((double)down / width, 1);
}

typedef struct {
    uint8_t of[LAYER_COUNT];
} LayerOffsets;

static LayerOffsets offsets_in(uint32_t layers)
{
    _Static_assert(MOST_FILM_CHANNELS <= UINT8_MAX, "an offset fits a byte");
    LayerOffsets offsets;
    for (uint32_t layer = 0; layer < LAYER_COUNT; layer++)
        offsets.of[layer] = (uint8_t)layer_offset(layers, layer);
    return offsets;
}

static void resolve_pixel(const FilmBlock *block, const LayerOffsets *offsets, size_t index,
                          double margin, const LayerPart *part, float *values)
{
    uint32_t count = block->counts[index];
    FilmPixel pixel = {.block = block,
                       .offsets = offsets->of,
                       .index = index,
                       .weight = 1.0 / MAX_OF(count, 1),
                       .margin = margin};
    if (count && (LAYER_BIT(part->layer) & MATTE_LAYERS)) {
        rank_mattes(pixel, part, values);
        return;
    }
    for (size_t c = 0; c < part->channels; c++)
        values[c] = count ? (float)pixel_value(pixel, part->layer, c)
                          : (float)(part->layer == LAYER_TRANSPARENCY);
}

// Most of what is saved is a plain mean, which needs no choice for each channel.
static bool is_plain_mean(uint32_t layers, int layer)
{
    return (RADIANCE_LAYERS & LAYER_BIT(layer)) && layer != LAYER_VARIANCE &&
           !(layers & CATCHER_LAYERS);
}

static void resolve_plain_means(const FilmBlock *block, size_t first_channel, size_t first,
                                size_t count, float *rgb)
{
    for (size_t i = 0; i < count; i++) {
        double weight = 1.0 / MAX_OF(block->counts[first + i], 1);
        for (size_t c = 0; c < 3; c++)
            rgb[3 * i + c] =
                (float)(film_block_total(block, first + i, first_channel + c) * weight);
    }
}

typedef struct {
    Film *film;
    LayerPart part;
    Region region;
    StereoCanvas canvases[2]; // For each eye.
} ResolveJob;

static void resolve_block(void *context, size_t index)
{
    const ResolveJob *job = context;
    FilmShape shape = film_shape(job->film);
    Region region = job->region;
    Tile area = film_block_area(job->film, index);
    size_t left = shape.x + area.x, top = shape.y + area.y;
    if (top >= region.y + region.height || top + area.height <= region.y)
        return;
    FilmBlock block = film_lock_block(job->film, index);
    LayerOffsets offsets = offsets_in(block.layers);
    size_t first = MAX_OF(left, region.x),
           end = MIN_OF(left + block.area.width, region.x + region.width);
    size_t bottom = MIN_OF(top + block.area.height, region.y + region.height);
    for (size_t y = MAX_OF(top, region.y); y < bottom && first < end; y++) {
        float row[4 * FILM_BLOCK_EDGE];
        size_t start = (y - top) * FILM_BLOCK_EDGE + first - left;
        if (is_plain_mean(block.layers, job->part.layer))
            resolve_plain_means(&block, offsets.of[job->part.layer], start, end - first, row);
        else
            for (size_t i = 0; i < end - first; i++)
                resolve_pixel(&block, &offsets, start + i, margin_at(shape, first + i, y),
                              &job->part, &row[i * job->part.channels]);
        stereo_put_pixels(&job->canvases[block.area.eye], block.area.eye, first - region.x,
                          y - region.y, row, end - first);
    }
    film_unlock_block(job->film, index);
}

void film_read_block_part(Film *film, size_t index, LayerPart part, float *values)
{
    FilmBlock block = film_lock_block(film, index);
    LayerOffsets offsets = offsets_in(block.layers);
    for (size_t pixel = 0; pixel < block.area.height * (size_t)FILM_BLOCK_EDGE; pixel++)
        resolve_pixel(&block, &offsets, pixel, -1, &part, &values[pixel * part.channels]);
    film_unlock_block(film, index);
}

bool film_has_layer(FilmShape shape, int layer)
{
    uint32_t held = shape.layers | LAYER_BIT(LAYER_COLOR) | LAYER_BIT(LAYER_SAMPLES);
    return (held & BACKGROUND_LAYERS ? held | BACKGROUND_LAYERS : held) & LAYER_BIT(layer);
}

static StereoCanvas canvas_of(float *values, size_t channels, Region region, StereoMode stereo)
{
    return (StereoCanvas){.mode = stereo,
                          .eye_width = region.width,
                          .eye_height = region.height,
                          .pixel_bytes = channels * sizeof(float),
                          // An anaglyph's other data are the left eye's.
                          .red_bytes = (channels == 3 ? 1 : channels) * sizeof(float),
                          .pixels = values};
}

bool film_resolve_part(Film *film, LayerPart part, Region region, StereoMode stereo,
                       LayerImage *image, Error *error)
{
    if (!layer_image_create(image, region.width * stereo_columns(stereo),
                            region.height * stereo_rows(stereo), part.channels, error))
        return false;
    ResolveJob job = {.film = film, .part = part, .region = region};
    job.canvases[0] = job.canvases[1] = canvas_of(image->values, part.channels, region, stereo);
    parallel_for(film_block_count(film), resolve_block, &job);
    return true;
}

bool film_resolve_layer(Film *film, int layer, Region region, StereoMode stereo, Picture *picture,
                        Error *error)
{
    *picture = (Picture){.stereo = stereo};
    ResolveJob job = {.film = film, .part = {.layer = layer, .channels = 3}, .region = region};
    for (uint32_t eye = 0; eye < film_shape(film).eyes; eye++) {
        if (!float_image_create(&picture->eyes[eye], region.width, region.height, error))
            return false;
        job.canvases[eye] = canvas_of(picture->eyes[eye].rgb, 3, region, STEREO_NONE);
    }
    parallel_for(film_block_count(film), resolve_block, &job);
    return true;
}
