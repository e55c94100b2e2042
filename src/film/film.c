#include "film/film.h"

#include <string.h>
#include <xxhash.h>

#include "base/pages.h"
#include "base/text.h"
#include "base/thread.h"

// Each block belongs to one of these, so that workers seldom wait for each other.
#define LOCK_COUNT 64
// A film up to this size gets its pages at once, which spares workers the faults.
#define POPULATED_BYTES (1024 * MEBIBYTE)

typedef struct {
    uint64_t *sums;
    uint32_t *counts;
} Block;

struct Film {
    FilmShape shape;
    size_t columns, rows, block_count; // `rows` is for one eye.
    size_t channels, block_bytes;
    char *blocks;
    bool *in_use; // A block that is not counts as zeroes, which makes clearing free.
    struct {
        pthread_mutex_t mutex;
        char own_cache_line[64];
    } locks[LOCK_COUNT];
};

Film *film_create(FilmShape shape, Error *error)
{
    size_t columns = divide_up(shape.width, FILM_BLOCK_EDGE),
           rows = divide_up(shape.height, FILM_BLOCK_EDGE);
    size_t count = columns * rows * shape.eyes,
           block_bytes = FILM_BLOCK_PIXELS *
                         (film_shape_channels(shape) * sizeof(uint64_t) + sizeof(uint32_t)),
           bytes = count * block_bytes;
    Film *film = NEW(Film);
    bool *in_use = NEW_ARRAY(bool, count);
    void *memory = film && in_use ? pages_take(bytes) : NULL;
    if (!memory) {
        free(film);
        free(in_use);
        error_set(error, STATUS_MEMORY, "no memory for a film of %ux%u, which takes %s",
                  shape.width, shape.height, text_bytes(bytes).text);
        return NULL;
    }
    if (bytes <= POPULATED_BYTES)
        memset(memory, 0, bytes);
    *film = (Film){.shape = shape,
                   .columns = columns,
                   .rows = rows,
                   .block_count = count,
                   .channels = film_shape_channels(shape),
                   .block_bytes = block_bytes,
                   .blocks = memory,
                   .in_use = in_use};
    for (int i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_init(&film->locks[i].mutex, NULL);
    return film;
}

void film_destroy(Film *film)
{
    if (!film)
        return;
    for (int i = 0; i < LOCK_COUNT; i++)
        pthread_mutex_destroy(&film->locks[i].mutex);
    pages_give_back(film->blocks, film->block_count * film->block_bytes);
    free(film->in_use);
    free(film);
}

bool film_renew(Film **film, FilmShape shape, Error *error)
{
    Film *old = *film;
    if (old && old->shape.width == shape.width && old->shape.height == shape.height &&
        old->shape.eyes == shape.eyes && old->shape.layers == shape.layers) {
        old->shape = shape;
        film_clear(old);
        return true;
    }
    film_destroy(old);
    return (*film = film_create(shape, error)) != NULL;
}

FilmShape film_shape(const Film *film)
{
    return film->shape;
}

static Block block_at(const Film *film, size_t index)
{
    uint64_t *sums = (uint64_t *)(film->blocks + index * film->block_bytes);
    return (Block){sums, (uint32_t *)(sums + FILM_BLOCK_PIXELS * film->channels)};
}

// Tells whether the block is in use.
static bool lock_block(Film *film, size_t index)
{
    pthread_mutex_lock(&film->locks[index % LOCK_COUNT].mutex);
    return film->in_use[index];
}

static void unlock_block(Film *film, size_t index)
{
    pthread_mutex_unlock(&film->locks[index % LOCK_COUNT].mutex);
}

size_t film_block_count(const Film *film)
{
    return film->block_count;
}

Tile film_block_area(const Film *film, size_t index)
{
    size_t x = index % film->columns * FILM_BLOCK_EDGE,
           y = index / film->columns % film->rows * FILM_BLOCK_EDGE;
    return (Tile){(uint16_t)x, (uint16_t)y,
                  (uint16_t)MIN_OF(FILM_BLOCK_EDGE, film->shape.width - x),
                  (uint16_t)MIN_OF(FILM_BLOCK_EDGE, film->shape.height - y),
                  (uint32_t)(index / (film->columns * film->rows))};
}

void film_clear(Film *film)
{
    for (size_t index = 0; index < film->block_count; index++) {
        lock_block(film, index);
        film->in_use[index] = false;
        unlock_block(film, index);
    }
}

// Saturating addition of unsigned numbers is as free of order as the plain kind.
static void add_sums(uint64_t *restrict totals, const uint64_t *restrict terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t total = totals[i] + terms[i];
        totals[i] = total < terms[i] ? UINT64_MAX : total;
    }
}

static void add_to_block(Film *film, size_t index, const Tile *tile, const uint64_t *sums,
                         size_t row_pixels, uint32_t samples)
{
    Block block = block_at(film, index);
    Tile area = film_block_area(film, index);
    size_t left = MAX_OF(tile->x, area.x), top = MAX_OF(tile->y, area.y);
    size_t width = (size_t)MIN_OF(tile->x + tile->width, area.x + area.width) - left;
    size_t height = (size_t)MIN_OF(tile->y + tile->height, area.y + area.height) - top;
    bool fresh = !lock_block(film, index), replace = fresh && width * height == FILM_BLOCK_PIXELS;
    if (fresh && !replace)
        memset(block.sums, 0, film->block_bytes);
    for (size_t y = top; y < top + height; y++) {
        size_t first = (y - area.y) * FILM_BLOCK_EDGE + left - area.x;
        const uint64_t *terms =
            &sums[((y - tile->y) * row_pixels + left - tile->x) * film->channels];
        if (replace)
            memcpy(&block.sums[first * film->channels], terms,
                   sizeof *terms * FILM_BLOCK_EDGE * film->channels);
        else
            add_sums(&block.sums[first * film->channels], terms, width * film->channels);
        for (size_t x = first; x < first + width; x++)
            block.counts[x] = replace ? samples : block.counts[x] + samples;
    }
    film->in_use[index] = true;
    unlock_block(film, index);
}

void film_add_tile(Film *film, const Tile *tile, const uint64_t *sums, uint32_t row_pixels,
                   uint32_t samples)
{
    size_t right = (size_t)tile->x + tile->width, bottom = (size_t)tile->y + tile->height;
    for (size_t row = tile->y / FILM_BLOCK_EDGE; row * FILM_BLOCK_EDGE < bottom; row++)
        for (size_t column = tile->x / FILM_BLOCK_EDGE; column * FILM_BLOCK_EDGE < right; column++)
            add_to_block(film, (tile->eye * film->rows + row) * film->columns + column, tile, sums,
                         row_pixels, samples);
}

Tile film_read_block(Film *film, size_t index, float blank, float rgb[3 * FILM_BLOCK_PIXELS])
{
    Block block = block_at(film, index);
    bool in_use = lock_block(film, index);
    for (size_t i = 0; !in_use && i < 3 * FILM_BLOCK_PIXELS; i++)
        rgb[i] = blank;
    uint32_t samples = 0;
    double factor = 0;
    for (size_t i = 0; in_use && i < FILM_BLOCK_PIXELS; i++) {
        if (block.counts[i] && block.counts[i] != samples) {
            samples = block.counts[i];
            factor = 1 / ((double)film->shape.scale * samples);
        }
        for (size_t c = 0; c < 3; c++)
            rgb[3 * i + c] = block.counts[i]
                                 ? (float)((double)block.sums[i * film->channels + c] * factor)
                                 : blank;
    }
    unlock_block(film, index);
    return film_block_area(film, index);
}

Tile film_copy_block(Film *film, size_t index, uint32_t counts[FILM_BLOCK_PIXELS], uint64_t *sums)
{
    size_t count_bytes = FILM_BLOCK_PIXELS * sizeof *counts,
           sum_bytes = film->block_bytes - count_bytes;
    if (lock_block(film, index)) {
        memcpy(counts, block_at(film, index).counts, count_bytes);
        memcpy(sums, block_at(film, index).sums, sum_bytes);
    } else {
        memset(counts, 0, count_bytes);
        memset(sums, 0, sum_bytes);
    }
    unlock_block(film, index);
    return film_block_area(film, index);
}

void film_add_block(Film *film, size_t index, const uint32_t counts[FILM_BLOCK_PIXELS],
                    const uint64_t *sums)
{
    Block block = block_at(film, index);
    if (!lock_block(film, index))
        memset(block.sums, 0, film->block_bytes);
    add_sums(block.sums, sums, FILM_BLOCK_PIXELS * film->channels);
    for (size_t i = 0; i < FILM_BLOCK_PIXELS; i++)
        block.counts[i] += counts[i];
    film->in_use[index] = true;
    unlock_block(film, index);
}

static void add_other_block(void *context, size_t index)
{
    Film **films = context;
    uint32_t counts[FILM_BLOCK_PIXELS];
    uint64_t sums[FILM_BLOCK_PIXELS * MOST_FILM_CHANNELS];
    film_copy_block(films[1], index, counts, sums);
    film_add_block(films[0], index, counts, sums);
}

void film_add(Film *film, Film *other)
{
    parallel_for(film->block_count, add_other_block, (Film *[2]){film, other});
}

uint64_t film_sample_count(Film *film)
{
    uint64_t total = 0;
    for (size_t index = 0; index < film->block_count; index++) {
        bool in_use = lock_block(film, index);
        for (size_t i = 0; in_use && i < FILM_BLOCK_PIXELS; i++)
            total += block_at(film, index).counts[i];
        unlock_block(film, index);
    }
    return total;
}

uint64_t film_hash(Film *film)
{
    uint64_t hash = 0;
    for (size_t index = 0; index < film->block_count; index++) {
        bool in_use = lock_block(film, index);
        hash =
            XXH3_64bits_withSeed(block_at(film, index).sums, in_use ? film->block_bytes : 0, hash);
        unlock_block(film, index);
    }
    return hash;
}

typedef struct {
    Film *film;
    size_t first_block;
    FloatImage *image;
} ResolveJob;

static void resolve_block(void *context, size_t index)
{
    ResolveJob *job = context;
    float rgb[3 * FILM_BLOCK_PIXELS];
    Tile area = film_read_block(job->film, job->first_block + index, 0, rgb);
    for (size_t y = 0; y < area.height; y++)
        memcpy(float_image_pixel(job->image, area.x, area.y + y), &rgb[3 * y * FILM_BLOCK_EDGE],
               3 * sizeof *rgb * area.width);
}

bool film_resolve(Film *film, uint32_t eye, FloatImage *image, Error *error)
{
    if (!float_image_create(image, film->shape.width, film->shape.height, error))
        return false;
    size_t blocks = film->columns * film->rows;
    parallel_for(blocks, resolve_block, &(ResolveJob){film, eye * blocks, image});
    return true;
}

bool film_to_picture(Film *film, StereoMode stereo, Picture *picture, Error *error)
{
    *picture = (Picture){.stereo = stereo};
    return film_resolve(film, 0, &picture->eyes[0], error) &&
           (!stereo || film_resolve(film, 1, &picture->eyes[1], error));
}
