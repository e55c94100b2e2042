#include "film/film.h"

#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "base/text.h"
#include "base/thread.h"

// Each row belongs to one of these, so that workers seldom wait for each other.
#define LOCK_COUNT 64
// A film up to this size gets its pages at once, which spares workers the faults.
#define POPULATED_BYTES (1024 * MEBIBYTE)

struct Film {
    FilmShape shape;
    size_t pixel_count, bytes;
    uint64_t *sums; // The eyes lie one below the other.
    uint32_t *counts;
    struct {
        pthread_mutex_t mutex;
        char own_cache_line[64];
    } locks[LOCK_COUNT];
};

Film *film_create(FilmShape shape, Error *error)
{
    size_t pixel_count = (size_t)shape.width * shape.height * shape.eyes;
    size_t bytes = pixel_count * (FILM_CHANNELS * sizeof(uint64_t) + sizeof(uint32_t));
    Film *film = NEW(Film);
    void *memory =
        film ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
             : MAP_FAILED;
    if (memory == MAP_FAILED) {
        free(film);
        error_set(error, STATUS_MEMORY, "no memory for a film of %ux%u, which takes %s",
                  shape.width, shape.height, text_bytes(bytes).text);
        return NULL;
    }
    madvise(memory, bytes, MADV_HUGEPAGE); // Tiles arrive in scattered order.
    if (bytes <= POPULATED_BYTES)
        memset(memory, 0, bytes);
    *film = (Film){.shape = shape, .pixel_count = pixel_count, .bytes = bytes, .sums = memory};
    film->counts = (uint32_t *)(film->sums + pixel_count * FILM_CHANNELS);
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
    munmap(film->sums, film->bytes);
    free(film);
}

FilmShape film_shape(const Film *film)
{
    return film->shape;
}

// Locks a row and returns the index of its first pixel.
static size_t lock_row(Film *film, size_t row)
{
    pthread_mutex_lock(&film->locks[row % LOCK_COUNT].mutex);
    return row * film->shape.width;
}

static void unlock_row(Film *film, size_t row)
{
    pthread_mutex_unlock(&film->locks[row % LOCK_COUNT].mutex);
}

static size_t row_count(const Film *film)
{
    return (size_t)film->shape.height * film->shape.eyes;
}

void film_clear(Film *film)
{
    for (size_t row = 0; row < row_count(film); row++) {
        size_t first = lock_row(film, row), width = film->shape.width;
        memset(&film->sums[first * FILM_CHANNELS], 0, width * FILM_CHANNELS * sizeof *film->sums);
        memset(&film->counts[first], 0, width * sizeof *film->counts);
        unlock_row(film, row);
    }
}

void film_add_tile(Film *film, const Tile *tile, const uint64_t *sums, uint32_t row_pixels,
                   uint32_t samples)
{
    for (size_t y = 0; y < tile->height; y++) {
        size_t row = (size_t)tile->eye * film->shape.height + tile->y + y;
        size_t first = lock_row(film, row) + tile->x;
        uint64_t *restrict totals = &film->sums[first * FILM_CHANNELS];
        const uint64_t *restrict terms = &sums[y * row_pixels * FILM_CHANNELS];
        // Saturating addition of unsigned numbers is as free of order as the plain kind.
        for (size_t i = 0; i < (size_t)tile->width * FILM_CHANNELS; i++) {
            uint64_t total = totals[i] + terms[i];
            totals[i] = total < terms[i] ? UINT64_MAX : total;
        }
        for (size_t x = 0; x < tile->width; x++)
            film->counts[first + x] += samples;
        unlock_row(film, row);
    }
}

void film_read_row(Film *film, uint32_t eye, uint32_t x, uint32_t y, uint32_t count, float *rgb)
{
    size_t row = (size_t)eye * film->shape.height + y;
    size_t first = lock_row(film, row) + x;
    uint32_t samples = 0;
    double factor = 0;
    for (size_t i = 0; i < count; i++) {
        if (film->counts[first + i] != samples) {
            samples = film->counts[first + i];
            factor = samples ? 1 / ((double)film->shape.scale * samples) : 0;
        }
        for (size_t c = 0; c < 3; c++)
            rgb[3 * i + c] = (float)((double)film->sums[(first + i) * FILM_CHANNELS + c] * factor);
    }
    unlock_row(film, row);
}

uint64_t film_sample_count(Film *film)
{
    uint64_t total = 0;
    for (size_t row = 0; row < row_count(film); row++) {
        size_t first = lock_row(film, row);
        for (size_t x = 0; x < film->shape.width; x++)
            total += film->counts[first + x];
        unlock_row(film, row);
    }
    return total;
}

uint64_t film_hash(Film *film)
{
    uint64_t hash = 0;
    for (size_t row = 0; row < row_count(film); row++) {
        size_t first = lock_row(film, row), width = film->shape.width;
        hash = XXH3_64bits_withSeed(&film->sums[first * FILM_CHANNELS],
                                    width * FILM_CHANNELS * sizeof *film->sums, hash);
        hash = XXH3_64bits_withSeed(&film->counts[first], width * sizeof *film->counts, hash);
        unlock_row(film, row);
    }
    return hash;
}

typedef struct {
    Film *film;
    uint32_t eye;
    FloatImage *image;
} Development;

static void develop_row(void *context, size_t y)
{
    Development *job = context;
    film_read_row(job->film, job->eye, 0, (uint32_t)y, job->image->width,
                  float_image_pixel(job->image, 0, y));
}

bool film_develop(Film *film, uint32_t eye, FloatImage *image, Error *error)
{
    if (!float_image_create(image, film->shape.width, film->shape.height, error))
        return false;
    parallel_for(image->height, develop_row, &(Development){film, eye, image});
    return true;
}
