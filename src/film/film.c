#include "film/film.h"

#include <string.h>
#include <xxhash.h>

#include "base/pages.h"
#include "base/text.h"
#include "base/thread.h"
#include "shared/matte.h"

// Each block belongs to one of these, so that workers seldom wait for each other.
#define LOCK_COUNT 64
// A film up to this size gets its pages at once, which spares workers the faults.
#define POPULATED_BYTES (1024 * MEBIBYTE)

typedef enum {
    BLOCK_BLANK, // It counts as zeroes, which makes clearing free.
    BLOCK_SHORT, // No pixel has over SUM_MOST_TERMS samples, so its carries count as zeroes.
    BLOCK_LONG,
} BlockState;

typedef struct {
    uint64_t *sums;
    uint32_t *counts, *carries;
} Block;

struct Film {
    FilmShape shape;
    size_t columns, rows, block_count; // `rows` is for one eye.
    size_t channels, radiance_channels;
    size_t block_bytes, carry_bytes; // Of one block.
    char *blocks;                    // All sums and counts, and then all carries.
    BlockState *states;
    uint64_t *block_samples; // The sum of each block's counts.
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
    size_t carry_bytes = FILM_BLOCK_PIXELS * film_shape_radiance_channels(shape) * sizeof(uint32_t);
    Film *film = NEW(Film);
    BlockState *states = NEW_ARRAY(BlockState, count);
    uint64_t *block_samples = NEW_ARRAY(uint64_t, count);
    void *memory = film && states && block_samples ? pages_take(bytes + count * carry_bytes) : NULL;
    if (!memory) {
        free(film);
        free(states);
        free(block_samples);
        error_set(error, STATUS_MEMORY, "no memory for a film of %ux%u, which takes %s",
                  shape.width, shape.height, text_bytes(bytes).text);
        return NULL;
    }
    if (bytes <= POPULATED_BYTES)
        pages_populate(memory, bytes);
    *film = (Film){.shape = shape,
                   .columns = columns,
                   .rows = rows,
                   .block_count = count,
                   .channels = film_shape_channels(shape),
                   .radiance_channels = film_shape_radiance_channels(shape),
                   .block_bytes = block_bytes,
                   .carry_bytes = carry_bytes,
                   .blocks = memory,
                   .states = states,
                   .block_samples = block_samples};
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
    pages_give_back(film->blocks, film->block_count * (film->block_bytes + film->carry_bytes));
    free(film->states);
    free(film->block_samples);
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
    char *carries = film->blocks + film->block_count * film->block_bytes;
    return (Block){.sums = sums,
                   .counts = (uint32_t *)(sums + FILM_BLOCK_PIXELS * film->channels),
                   .carries = (uint32_t *)(carries + index * film->carry_bytes)};
}

static BlockState lock_block(Film *film, size_t index)
{
    pthread_mutex_lock(&film->locks[index % LOCK_COUNT].mutex);
    return film->states[index];
}

void film_unlock_block(Film *film, size_t index)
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
    return (Tile){.x = (uint16_t)x,
                  .y = (uint16_t)y,
                  .width = (uint16_t)MIN_OF(FILM_BLOCK_EDGE, film->shape.width - x),
                  .height = (uint16_t)MIN_OF(FILM_BLOCK_EDGE, film->shape.height - y),
                  .eye = (uint32_t)(index / (film->columns * film->rows))};
}

void film_clear(Film *film)
{
    for (size_t index = 0; index < film->block_count; index++) {
        lock_block(film, index);
        film->states[index] = BLOCK_BLANK;
        film->block_samples[index] = 0;
        film_unlock_block(film, index);
    }
}

// Pixels side by side, to be added to a block.
typedef struct {
    size_t first, count;
    const uint64_t *sums;
    const uint32_t *carries; // Optional.
} PixelRun;

// The block is locked, and its counts already include the run's.
static void add_run(Film *film, size_t index, PixelRun run)
{
    Block block = block_at(film, index);
    uint32_t most = 0;
    for (size_t i = 0; i < run.count; i++)
        most = MAX_OF(most, block.counts[run.first + i]);
    bool is_long = most > SUM_MOST_TERMS;
    if (is_long && film->states[index] != BLOCK_LONG) {
        memset(block.carries, 0, film->carry_bytes);
        film->states[index] = BLOCK_LONG;
    }
    const size_t channels = film->channels, radiances = film->radiance_channels;
    const size_t first_matte = layer_offset(film->shape.layers, LAYER_OBJECT_MATTES);
    for (size_t i = 0; i < run.count; i++) {
        uint64_t *sums = &block.sums[(run.first + i) * channels];
        const uint64_t *terms = &run.sums[i * channels];
        for (size_t c = 0; !is_long && c < radiances; c++)
            sums[c] = sum_add(sums[c], terms[c]);
        for (size_t c = 0; is_long && c < radiances; c++) {
            uint32_t *carries = &block.carries[(run.first + i) * radiances + c];
            LongSum term =
                long_sum_load(terms[c], run.carries ? run.carries[i * radiances + c] : 0);
            long_sum_store(long_sum_add(long_sum_load(sums[c], *carries), term), &sums[c], carries);
        }
        for (size_t c = radiances; c < first_matte; c++)
            sums[c] += terms[c];
        for (size_t c = first_matte; c < channels; c += MATTE_CHANNELS) {
            sums[c] += terms[c];
            for (size_t place = 1; place < MATTE_CHANNELS; place++)
                matte_add(&sums[c], terms[c + place]);
        }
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
    bool fresh = lock_block(film, index) == BLOCK_BLANK;
    bool replace = fresh && width * height == FILM_BLOCK_PIXELS;
    if (fresh && !replace)
        memset(block.sums, 0, film->block_bytes);
    if (fresh)
        film->states[index] = BLOCK_SHORT;
    film->block_samples[index] += (uint64_t)width * height * samples;
    for (size_t y = top; y < top + height; y++) {
        size_t first = (y - area.y) * FILM_BLOCK_EDGE + left - area.x;
        const uint64_t *terms =
            &sums[((y - tile->y) * row_pixels + left - tile->x) * film->channels];
        for (size_t x = first; x < first + width; x++)
            block.counts[x] = replace ? samples : block.counts[x] + samples;
        if (replace)
            memcpy(&block.sums[first * film->channels], terms,
                   sizeof *terms * FILM_BLOCK_EDGE * film->channels);
        else
            add_run(film, index, (PixelRun){.first = first, .count = width, .sums = terms});
    }
    film_unlock_block(film, index);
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

// Zero if they differ.
static uint32_t common_count(const uint32_t *counts)
{
    uint32_t differences = 0;
    for (size_t i = 0; i < FILM_BLOCK_PIXELS; i++)
        differences |= counts[i] ^ counts[0];
    return differences ? 0 : counts[0];
}

static void read_any_block(const Film *film, size_t index, float blank, float *rgb)
{
    Block block = block_at(film, index);
    BlockState state = film->states[index];
    uint32_t samples = 0;
    double factor = 0;
    for (size_t i = 0; i < FILM_BLOCK_PIXELS; i++) {
        uint32_t count = state == BLOCK_BLANK ? 0 : block.counts[i];
        if (count && count != samples) {
            samples = count;
            factor = 1.0 / samples;
        }
        for (size_t c = 0; c < 3; c++) {
            uint32_t carries =
                state == BLOCK_LONG ? block.carries[i * film->radiance_channels + c] : 0;
            LongSum total = long_sum_load(block.sums[i * film->channels + c], carries);
            rgb[3 * i + c] = count ? (float)(long_sum_value(total) * factor) : blank;
        }
    }
}

Tile film_read_block(Film *film, size_t index, float blank, float rgb[3 * FILM_BLOCK_PIXELS])
{
    Block block = block_at(film, index);
    bool is_plain = lock_block(film, index) == BLOCK_SHORT && film->channels == 3;
    uint32_t count = is_plain ? common_count(block.counts) : 0;
    // The usual case is a loop that compilers vectorise.
    for (size_t i = 0; count && i < 3 * FILM_BLOCK_PIXELS; i++)
        rgb[i] = (float)(short_sum_value(block.sums[i]) * (1.0 / count));
    if (!count)
        read_any_block(film, index, blank, rgb);
    film_unlock_block(film, index);
    return film_block_area(film, index);
}

FilmBlock film_lock_block(Film *film, size_t index)
{
    static uint64_t no_sums[FILM_BLOCK_PIXELS * MOST_FILM_CHANNELS];
    static uint32_t no_counts[FILM_BLOCK_PIXELS * MOST_RADIANCE_CHANNELS];
    Block block = block_at(film, index);
    BlockState state = lock_block(film, index);
    return (FilmBlock){.area = film_block_area(film, index),
                       .layers = film->shape.layers,
                       .channels = film->channels,
                       .radiance_channels = film->radiance_channels,
                       .counts = state == BLOCK_BLANK ? no_counts : block.counts,
                       .sums = state == BLOCK_BLANK ? no_sums : block.sums,
                       .carries = state == BLOCK_LONG ? block.carries : no_counts};
}

static void add_rows(Film *film, size_t index, size_t first_row, size_t rows,
                     const FilmBlock *terms)
{
    Block block = block_at(film, index);
    if (film->states[index] == BLOCK_BLANK) {
        memset(block.sums, 0, film->block_bytes);
        film->states[index] = BLOCK_SHORT;
    }
    PixelRun run = {.first = first_row * FILM_BLOCK_EDGE,
                    .count = rows * FILM_BLOCK_EDGE,
                    .sums = terms->sums,
                    .carries = terms->carries};
    for (size_t i = 0; i < run.count; i++) {
        block.counts[run.first + i] += terms->counts[i];
        film->block_samples[index] += terms->counts[i];
    }
    add_run(film, index, run);
}

void film_add_rows(Film *film, size_t index, size_t first_row, size_t rows, const FilmBlock *terms)
{
    lock_block(film, index);
    add_rows(film, index, first_row, rows, terms);
    film_unlock_block(film, index);
}

static void add_other_block(void *context, size_t index)
{
    Film **films = context;
    FilmBlock block = film_lock_block(films[1], index);
    add_rows(films[0], index, 0, FILM_BLOCK_EDGE, &block);
    film_unlock_block(films[1], index);
}

void film_add(Film *film, Film *other)
{
    parallel_for(film->block_count, add_other_block, (Film *[2]){film, other});
}

uint64_t film_sample_count(Film *film)
{
    uint64_t total = 0;
    for (size_t index = 0; index < film->block_count; index++) {
        lock_block(film, index);
        total += film->block_samples[index];
        film_unlock_block(film, index);
    }
    return total;
}

uint64_t film_hash(Film *film)
{
    uint64_t hash = 0;
    for (size_t index = 0; index < film->block_count; index++) {
        Block block = block_at(film, index);
        BlockState state = lock_block(film, index);
        hash = XXH3_64bits_withSeed(block.sums, state == BLOCK_BLANK ? 0 : film->block_bytes, hash);
        if (state == BLOCK_LONG)
            hash = XXH3_64bits_withSeed(block.carries, film->carry_bytes, hash);
        film_unlock_block(film, index);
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
    parallel_for(blocks, resolve_block,
                 &(ResolveJob){.film = film, .first_block = eye * blocks, .image = image});
    return true;
}

bool film_to_picture(Film *film, StereoMode stereo, Picture *picture, Error *error)
{
    *picture = (Picture){.stereo = stereo};
    return film_resolve(film, 0, &picture->eyes[0], error) &&
           (!stereo || film_resolve(film, 1, &picture->eyes[1], error));
}
