#include "film/layers.h"

#include <float.h>

#include "base/thread.h"
#include "shared/exact_math.h"

#define FIRST_DECISION 16
#define NOMINAL_SAMPLES 256 // A cell that stops here has just the error that was asked for.
#define CELLS_ACROSS_BLOCK (FILM_BLOCK_EDGE / NOISE_CELL_EDGE)
#define CELLS_IN_BLOCK ((size_t)CELLS_ACROSS_BLOCK * CELLS_ACROSS_BLOCK)

const char *const layer_names[LAYER_SAMPLES + 1] = {
    "color", "variance", "alpha", "albedo", "normal", "depth", "object", "material", "samples"};

Luminance film_block_luminance(const FilmBlock *block, FilmShape shape, size_t pixel)
{
    // Summed in doubles, as the totals may be beyond a float's range.
    const double weights[3] = {luminance_of(1, 0, 0), luminance_of(0, 1, 0), luminance_of(0, 0, 1)};
    double count = block->counts[pixel];
    Luminance luminance = {0};
    for (size_t c = 0; count > 0 && c < 3; c++)
        luminance.mean += weights[c] * film_block_total(block, shape, pixel, c) / count;
    if (count > 1) {
        double mean_square = film_block_total(block, shape, pixel, 3) / count;
        luminance.variance = fmax(mean_square - luminance.mean * luminance.mean, 0) / (count - 1);
    }
    return luminance;
}

static float pixel_value(FilmShape shape, int layer, const FilmBlock *block, size_t pixel,
                         size_t channel)
{
    const uint64_t *sums = &block->sums[pixel * film_shape_channels(shape)];
    size_t offset = layer_offset(shape.layers, layer);
    uint32_t count = block->counts[pixel];
    switch (count ? layer : LAYER_SAMPLES) {
    case LAYER_COLOR:
        return (float)(film_block_total(block, shape, pixel, channel) * (1.0 / count));
    case LAYER_VARIANCE:
        return (float)fmin(film_block_luminance(block, shape, pixel).variance, FLT_MAX);
    case LAYER_ALPHA:
        return (float)((double)sums[offset] / UNIT_STEPS / count);
    case LAYER_ALBEDO:
        return (float)((double)sums[offset + channel] / UNIT_STEPS / count);
    case LAYER_NORMAL:
        return (float)(2 * (double)sums[offset + channel] / UNIT_STEPS / count - 1);
    case LAYER_DEPTH:
        return sums[offset] ? float_from_bits((uint32_t)sums[offset]) : INFINITY;
    case LAYER_SAMPLES:
        return (float)count;
    default:
        return (float)sums[offset];
    }
}

typedef struct {
    Film *film;
    int layer;
    Region region;
    Picture *picture;
} ResolveJob;

static void resolve_block(void *context, size_t index)
{
    const ResolveJob *job = context;
    FilmShape shape = film_shape(job->film);
    FilmBlock block;
    Tile area = film_copy_block(job->film, index, &block);
    for (size_t i = 0; i < (size_t)area.height * FILM_BLOCK_EDGE; i++) {
        // Unsigned, so that pixels before the region count as past it.
        size_t x = shape.x + area.x + i % FILM_BLOCK_EDGE - job->region.x,
               y = shape.y + area.y + i / FILM_BLOCK_EDGE - job->region.y;
        for (size_t c = 0; x < job->region.width && y < job->region.height && c < 3; c++)
            float_image_pixel(&job->picture->eyes[area.eye], x, y)[c] =
                pixel_value(shape, job->layer, &block, i, c);
    }
}

bool film_resolve_layer(Film *film, int layer, Region region, StereoMode stereo, Picture *picture,
                        Error *error)
{
    *picture = (Picture){.stereo = stereo};
    for (uint32_t eye = 0; eye < film_shape(film).eyes; eye++)
        if (!float_image_create(&picture->eyes[eye], region.width, region.height, error))
            return false;
    parallel_for(film_block_count(film), resolve_block,
                 &(ResolveJob){.film = film, .layer = layer, .region = region, .picture = picture});
    return true;
}

// Powers of two, at which the samples are stratified best.
uint32_t noise_next_decision(uint32_t samples)
{
    uint32_t power = FIRST_DECISION;
    while (power <= samples && power <= UINT32_MAX / 2)
        power *= 2;
    return power > samples ? power : UINT32_MAX;
}

typedef struct {
    Film *film;
    uint32_t samples;
    double noise, darkest;
    Tile *cells; // Those of each block in turn. One that stops has no width.
} NoiseTest;

static void test_block(void *context, size_t index)
{
    const NoiseTest *job = context;
    FilmShape shape = film_shape(job->film);
    bool may_stop = job->samples && noise_next_decision(job->samples - 1) == job->samples;
    FilmBlock block;
    Tile area = film_copy_block(job->film, index, &block);
    for (size_t cell = 0; cell < CELLS_IN_BLOCK; cell++) {
        size_t left = cell % CELLS_ACROSS_BLOCK * NOISE_CELL_EDGE,
               top = cell / CELLS_ACROSS_BLOCK * NOISE_CELL_EDGE;
        if (left >= area.width || top >= area.height ||
            block.counts[top * FILM_BLOCK_EDGE + left] != job->samples)
            continue;
        size_t width = MIN_OF(NOISE_CELL_EDGE, area.width - left),
               height = MIN_OF(NOISE_CELL_EDGE, area.height - top);
        double error = 0;
        for (size_t i = 0; may_stop && i < width * height; i++) {
            size_t pixel = (top + i / width) * FILM_BLOCK_EDGE + left + i % width;
            Luminance seen = film_block_luminance(&block, shape, pixel);
            if (seen.variance > 0)
                error += seen.variance / (seen.mean * seen.mean + job->darkest * job->darkest);
        }
        // The image's error is least, for its samples, when each cell's count is proportional to
        // its standard deviation (Neyman's allocation). Equal errors would gain nothing over even
        // counts.
        double allowed = job->noise * job->noise * job->samples / NOMINAL_SAMPLES;
        if (!may_stop || error > allowed * (double)(width * height))
            job->cells[index * CELLS_IN_BLOCK + cell] = (Tile){.x = (uint16_t)(area.x + left),
                                                               .y = (uint16_t)(area.y + top),
                                                               .width = (uint16_t)width,
                                                               .height = (uint16_t)height,
                                                               .eye = area.eye};
    }
}

TileList *film_noisy_cells(Film *film, uint32_t samples, double noise, double darkest)
{
    size_t count = film_block_count(film) * CELLS_IN_BLOCK;
    TileList *list = tile_list_create(NOISE_CELL_EDGE, count);
    if (!list)
        return NULL;
    parallel_for(film_block_count(film), test_block,
                 &(NoiseTest){.film = film,
                              .samples = samples,
                              .noise = noise,
                              .darkest = darkest,
                              .cells = list->tiles});
    for (size_t i = 0; i < count; i++)
        if (list->tiles[i].width)
            list->tiles[list->count++] = list->tiles[i];
    return list;
}
