#include "film/noise.h"

#include "base/thread.h"
#include "shared/exact_math.h"

#define FIRST_DECISION 16
#define NOMINAL_SAMPLES 256 // A cell that stops here has just the error that was asked for.
#define CELLS_ACROSS_BLOCK (FILM_BLOCK_EDGE / NOISE_CELL_EDGE)
#define CELLS_IN_BLOCK ((size_t)CELLS_ACROSS_BLOCK * CELLS_ACROSS_BLOCK)

Luminance film_block_luminance(const FilmBlock *block, size_t pixel)
{
    // Summed in doubles, as the totals may be beyond a float's range.
    const double weights[3] = {luminance_of(1, 0, 0), luminance_of(0, 1, 0), luminance_of(0, 0, 1)};
    double count = block->counts[pixel];
    Luminance luminance = {0};
    for (size_t c = 0; count > 0 && c < 3; c++)
        luminance.mean += weights[c] * film_block_total(block, pixel, c) / count;
    if (count > 1) {
        double mean_square = film_block_total(block, pixel, 3) / count;
        luminance.variance = fmax(mean_square - luminance.mean * luminance.mean, 0) / (count - 1);
    }
    return luminance;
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
    bool may_stop = job->samples && noise_next_decision(job->samples - 1) == job->samples;
    FilmBlock block = film_lock_block(job->film, index);
    Tile area = block.area;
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
            Luminance seen = film_block_luminance(&block, pixel);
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
    film_unlock_block(job->film, index);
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
