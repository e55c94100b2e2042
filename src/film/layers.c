#include "film/layers.h"

#include "base/thread.h"
#include "shared/exact_math.h"

#define FIRST_DECISION 16
#define NOMINAL_SAMPLES 256 // A cell that stops here has just the error that was asked for.
// Noise in a pixel darker than this is measured against this instead.
#define DARKEST_LUMINANCE 0.1
#define CELLS_ACROSS_BLOCK (FILM_BLOCK_EDGE / NOISE_CELL_EDGE)
#define CELLS_IN_BLOCK ((size_t)CELLS_ACROSS_BLOCK * CELLS_ACROSS_BLOCK)

const char *const layer_names[LAYER_SAMPLES + 1] = {
    "color", "variance", "alpha", "albedo", "normal", "depth", "object", "material", "samples"};

typedef struct {
    uint32_t counts[FILM_BLOCK_PIXELS];
    uint64_t sums[FILM_BLOCK_PIXELS * MOST_FILM_CHANNELS];
} BlockCopy;

static double mean_luminance(FilmShape shape, const uint64_t *sums, double count)
{
    return luminance_of((float)sums[0], (float)sums[1], (float)sums[2]) / (shape.scale * count);
}

// Of the pixel's mean luminance, as if its samples were independent.
static double variance(FilmShape shape, const uint64_t *sums, double count)
{
    double unit = (double)shape.scale * SQUARED_STEPS_FACTOR,
           mean = mean_luminance(shape, sums, count);
    return count > 1 ? fmax((double)sums[3] / (unit * unit * count) - mean * mean, 0) / (count - 1)
                     : 0;
}

static float pixel_value(FilmShape shape, int layer, const uint64_t *sums, size_t offset,
                         uint32_t count, size_t channel)
{
    switch (count ? layer : LAYER_SAMPLES) {
    case LAYER_COLOR:
        return (float)((double)sums[channel] * (1 / ((double)shape.scale * count)));
    case LAYER_VARIANCE:
        return (float)variance(shape, sums, count);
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
    size_t channels = film_shape_channels(shape), offset = layer_offset(shape.layers, job->layer);
    BlockCopy block;
    Tile area = film_copy_block(job->film, index, block.counts, block.sums);
    for (size_t i = 0; i < (size_t)area.height * FILM_BLOCK_EDGE; i++) {
        // Unsigned, so that pixels before the region count as past it.
        size_t x = shape.x + area.x + i % FILM_BLOCK_EDGE - job->region.x,
               y = shape.y + area.y + i / FILM_BLOCK_EDGE - job->region.y;
        for (size_t c = 0; x < job->region.width && y < job->region.height && c < 3; c++)
            float_image_pixel(&job->picture->eyes[area.eye], x, y)[c] = pixel_value(
                shape, job->layer, &block.sums[i * channels], offset, block.counts[i], c);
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
                 &(ResolveJob){film, layer, region, picture});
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
    double noise;
    Tile *cells; // Those of each block in turn. One that stops has no width.
} NoiseTest;

static void test_block(void *context, size_t index)
{
    const NoiseTest *job = context;
    FilmShape shape = film_shape(job->film);
    size_t channels = film_shape_channels(shape);
    bool may_stop = job->samples && noise_next_decision(job->samples - 1) == job->samples;
    BlockCopy block;
    Tile area = film_copy_block(job->film, index, block.counts, block.sums);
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
            const uint64_t *sums =
                &block.sums[((top + i / width) * FILM_BLOCK_EDGE + left + i % width) * channels];
            double mean = mean_luminance(shape, sums, job->samples);
            error += variance(shape, sums, job->samples) /
                     (mean * mean + DARKEST_LUMINANCE * DARKEST_LUMINANCE);
        }
        // The image's error is least, for its samples, when each cell's count is proportional to
        // its standard deviation (Neyman's allocation). Equal errors would gain nothing over even
        // counts.
        double allowed = job->noise * job->noise * job->samples / NOMINAL_SAMPLES;
        if (!may_stop || error > allowed * (double)(width * height))
            job->cells[index * CELLS_IN_BLOCK + cell] =
                (Tile){(uint16_t)(area.x + left), (uint16_t)(area.y + top), (uint16_t)width,
                       (uint16_t)height, area.eye};
    }
}

TileList *film_noisy_cells(Film *film, uint32_t samples, double noise)
{
    size_t count = film_block_count(film) * CELLS_IN_BLOCK;
    TileList *list = tile_list_create(NOISE_CELL_EDGE, count);
    if (!list)
        return NULL;
    parallel_for(film_block_count(film), test_block,
                 &(NoiseTest){film, samples, noise, list->tiles});
    for (size_t i = 0; i < count; i++)
        if (list->tiles[i].width)
            list->tiles[list->count++] = list->tiles[i];
    return list;
}
