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

static size_t plane_bytes(const Transfer *job, int plane)
{
    return plane_pixel_bytes(film_shape(job->film), job->format.version, plane);
}

// Where a row of a block lies in the file.
static size_t row_offset(const Transfer *job, Tile area, size_t row, int plane)
{
    FilmShape shape = film_shape(job->film);
    size_t start = 0;
    for (int before = 0; before < plane; before++)
        start += plane_bytes(job, before) * shape.width * shape.height * shape.eyes;
    size_t first = ((size_t)area.eye * shape.height + area.y + row) * shape.width + area.x;
    return start + first * plane_bytes(job, plane);
}

static void write_block(void *context, size_t index)
{
    const Transfer *job = context;
    FilmBlock block = film_lock_block(job->film, index);
    const void *planes[PLANE_COUNT] = {block.sums, block.counts, block.carries};
    for (int plane = 0; plane < PLANE_COUNT; plane++) {
        size_t size = plane_bytes(job, plane);
        for (size_t y = 0; y < block.area.height; y++)
            memcpy(job->destination + row_offset(job, block.area, y, plane),
                   (const uint8_t *)planes[plane] + y * FILM_BLOCK_EDGE * size,
                   block.area.width * size);
    }
    film_unlock_block(job->film, index);
}

void film_write_pixels(Film *film, uint8_t *bytes)
{
    Transfer job = {.film = film, .format = {.version = 2}};
    job.destination = bytes;
    parallel_for(film_block_count(film), write_block, &job);
}

typedef struct {
    uint64_t sums[FILM_BLOCK_EDGE * MOST_FILM_CHANNELS];
    uint32_t counts[FILM_BLOCK_EDGE], carries[FILM_BLOCK_EDGE * MOST_RADIANCE_CHANNELS];
} Row;

// Version 1 counted radiance in steps of one size, and its sums saturated.
static void migrate_row(Transfer *job, Row *row)
{
    FilmShape shape = film_shape(job->film);
    size_t channels = film_shape_channels(shape), radiances = film_shape_radiance_channels(shape);
    int exponent = job->format.scale_exponent;
    for (size_t pixel = 0; pixel < FILM_BLOCK_EDGE; pixel++) {
        uint64_t *sums = &row->sums[pixel * channels];
        if (sums[0] == UINT64_MAX || sums[1] == UINT64_MAX || sums[2] == UINT64_MAX)
            job->clipped_pixels++;
        for (size_t c = 0; c < radiances; c++) {
            double total = ldexp((double)sums[c],
                                 c < 3 ? -exponent : -2 * (exponent + SQUARED_STEPS_EXPONENT));
            long_sum_store(long_sum_from_value(total, row->counts[pixel]), &sums[c],
                           &row->carries[pixel * radiances + c]);
        }
    }
}

static void read_block(void *context, size_t index)
{
    Transfer *job = context;
    Tile area = film_block_area(job->film, index);
    Row row;
    void *planes[PLANE_COUNT] = {row.sums, row.counts, row.carries};
    memset(&row, 0, sizeof row);
    for (size_t y = 0; y < area.height; y++) {
        for (int plane = 0; plane < PLANE_COUNT; plane++)
            memcpy(planes[plane], job->source + row_offset(job, area, y, plane),
                   area.width * plane_bytes(job, plane));
        if (job->format.version == 1)
            migrate_row(job, &row);
        film_add_rows(job->film, index, y, 1,
                      &(FilmBlock){.counts = row.counts, .sums = row.sums, .carries = row.carries});
    }
}

uint64_t film_read_pixels(Film *film, const uint8_t *bytes, PixelFormat format)
{
    Transfer job = {.film = film, .format = format, .source = bytes};
    parallel_for(film_block_count(film), read_block, &job);
    return job.clipped_pixels;
}
