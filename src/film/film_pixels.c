#include "film/film_pixels.h"

#include <stdatomic.h>

#include "base/thread.h"

// Version 1 summed the squares of: luminance in steps, times 2 to this power.
#define SQUARED_STEPS_EXPONENT (-17)

// The file has each of these for all pixels, in reading order, before the next.
enum { PLANE_SUMS, PLANE_COUNTS, PLANE_CARRIES, PLANE_COUNT };

static size_t plane_pixel_bytes(FilmShape shape, uint32_t version, int plane)
{
    if (plane == PLANE_SUMS)
        return film_shape_channels(shape) * sizeof(uint64_t);
    if (plane == PLANE_COUNTS)
        return sizeof(uint32_t);
    return version > 1 ? film_shape_radiance_channels(shape) * sizeof(uint32_t) : 0;
}

uint64_t film_pixel_bytes(FilmShape shape, uint32_t version)
{
    uint64_t bytes = 0;
    for (int plane = 0; plane < PLANE_COUNT; plane++)
        bytes += plane_pixel_bytes(shape, version, plane);
    return bytes * shape.width * shape.height * shape.eyes;
}

typedef struct {
    Film *film;
    PixelFormat format;
    uint8_t *destination; // One of these two is set.
    const uint8_t *source;
    _Atomic uint64_t clipped_pixels;
} Transfer;

static void copy_rows(const Transfer *job, Tile area, FilmBlock *block)
{
    FilmShape shape = film_shape(job->film);
    uint8_t *planes[PLANE_COUNT] = {(uint8_t *)block->sums, (uint8_t *)block->counts,
                                    (uint8_t *)block->carries};
    size_t start = 0;
    for (int plane = 0; plane < PLANE_COUNT; plane++) {
        size_t size = plane_pixel_bytes(shape, job->format.version, plane);
        for (size_t y = 0; y < area.height; y++) {
            size_t first = ((size_t)area.eye * shape.height + area.y + y) * shape.width + area.x;
            uint8_t *row = planes[plane] + y * FILM_BLOCK_EDGE * size;
            if (job->source)
                memcpy(row, job->source + start + first * size, area.width * size);
            else
                memcpy(job->destination + start + first * size, row, area.width * size);
        }
        start += size * shape.width * shape.height * shape.eyes;
    }
}

static void write_block(void *context, size_t index)
{
    const Transfer *job = context;
    FilmBlock block;
    copy_rows(job, film_copy_block(job->film, index, &block), &block);
}

void film_write_pixels(Film *film, uint8_t *bytes)
{
    Transfer job = {.film = film, .format = {.version = 2}};
    job.destination = bytes;
    parallel_for(film_block_count(film), write_block, &job);
}

// Version 1 counted radiance in steps of one size, and its sums saturated.
static void migrate_block(Transfer *job, FilmBlock *block)
{
    FilmShape shape = film_shape(job->film);
    size_t channels = film_shape_channels(shape), radiances = film_shape_radiance_channels(shape);
    int exponent = job->format.scale_exponent;
    for (size_t pixel = 0; pixel < FILM_BLOCK_PIXELS; pixel++) {
        uint64_t *sums = &block->sums[pixel * channels];
        if (sums[0] == UINT64_MAX || sums[1] == UINT64_MAX || sums[2] == UINT64_MAX)
            job->clipped_pixels++;
        for (size_t c = 0; c < radiances; c++) {
            double total = ldexp((double)sums[c],
                                 c < 3 ? -exponent : -2 * (exponent + SQUARED_STEPS_EXPONENT));
            long_sum_store(long_sum_from_value(total, block->counts[pixel]), &sums[c],
                           &block->carries[pixel * radiances + c]);
        }
    }
}

static void read_block(void *context, size_t index)
{
    Transfer *job = context;
    FilmBlock block = {0};
    copy_rows(job, film_block_area(job->film, index), &block);
    if (job->format.version == 1)
        migrate_block(job, &block);
    film_add_block(job->film, index, &block);
}

uint64_t film_read_pixels(Film *film, const uint8_t *bytes, PixelFormat format)
{
    Transfer job = {.film = film, .format = format, .source = bytes};
    parallel_for(film_block_count(film), read_block, &job);
    return job.clipped_pixels;
}
