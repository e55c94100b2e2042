#include "film/layers.h"
#include "support/check.h"

// Gives each pixel of each tile `samples` samples of a value that tells its place.
static void expose(Film *film, uint32_t edge, uint32_t samples)
{
    Tiling tiling = tiling_create(film_shape(film), edge);
    uint64_t *sums = NEW_ARRAY(uint64_t, (size_t)tiling.tile_width * tiling.tile_height * 3);
    REQUIRE(sums);
    for (uint32_t i = 0; i < tiling_count(&tiling); i++) {
        Tile tile = tiling_tile(&tiling, i);
        for (size_t y = 0; y < tile.height; y++) {
            for (size_t x = 0; x < tile.width; x++) {
                uint64_t *pixel = &sums[(y * tiling.tile_width + x) * 3];
                const float values[3] = {(float)(tile.x + x), (float)(tile.y + y), (float)tile.eye};
                for (size_t c = 0; c < 3; c++) {
                    pixel[c] = 0;
                    for (uint32_t sample = 0; sample < samples; sample++)
                        pixel[c] = sum_add(pixel[c], sum_term(values[c] / 4, 0));
                }
            }
        }
        film_add_tile(film, &tile, sums, tiling.tile_width, samples);
    }
    free(sums);
}

TEST(any_tiling_covers_each_pixel_once)
{
    static const uint32_t edges[] = {1, 7, 32, 33, 64, 5000};
    static const FilmShape shapes[] = {{.width = 1, .height = 1, .eyes = 1},
                                       {.width = 97, .height = 65, .eyes = 2},
                                       {.width = 64, .height = 32, .eyes = 1},
                                       {.width = 3, .height = 200, .eyes = 1}};
    for (const FilmShape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        Error error;
        Film *film = film_create(*shape, &error);
        CHECK_OK(film, error);
        expose(film, 32, 5);
        uint64_t hash = film_hash(film);
        for (size_t i = 0; i < COUNT_OF(edges); i++) {
            film_clear(film);
            expose(film, edges[i], 2);
            REQUIRE(film_hash(film) != hash);
            expose(film, edges[(i + 1) % COUNT_OF(edges)], 3);
            REQUIRE(film_hash(film) == hash &&
                    film_sample_count(film) ==
                        (uint64_t)5 * shape->width * shape->height * shape->eyes);
        }
        FloatImage image;
        CHECK_OK(film_resolve(film, shape->eyes - 1, &image, &error), error);
        for (size_t y = 0; y < image.height; y++) {
            for (size_t x = 0; x < image.width; x++) {
                const float *pixel = float_image_pixel(&image, x, y);
                REQUIRE(pixel[0] * 4 == (float)x && pixel[1] * 4 == (float)y &&
                        pixel[2] * 4 == (float)shape->eyes - 1);
            }
        }
        float_image_free(&image);
        film_destroy(film);
    }
}

// One pixel, with its variance, from units of at most `most` of these samples.
static Film *film_of(const float *samples, size_t count, size_t most, uint64_t *random)
{
    Error error;
    Film *film = film_create(
        (FilmShape){.width = 1, .height = 1, .eyes = 1, .layers = LAYER_BIT(LAYER_VARIANCE)},
        &error);
    CHECK_OK(film, error);
    for (size_t first = 0; first < count;) {
        size_t length = 1 + random_below(random, (uint32_t)most);
        length = MIN_OF(length, count - first);
        uint64_t sums[4] = {0};
        for (size_t i = first; i < first + length; i++)
            for (size_t c = 0; c < 4; c++)
                sums[c] = sum_add(sums[c],
                                  c < 3 ? sum_term(samples[i], 0) : sum_squared_term(samples[i]));
        film_add_tile(film, &(Tile){.width = 1, .height = 1}, sums, 1, (uint32_t)length);
        first += length;
    }
    return film;
}

static Luminance luminance_in(Film *film)
{
    FilmBlock block = film_lock_block(film, 0);
    Luminance luminance = film_block_luminance(&block, 0);
    film_unlock_block(film, 0);
    return luminance;
}

TEST(sums_hold_any_range_in_any_order)
{
    enum { COUNT = 3000 };
    uint64_t random = 15;
    for (int round = 0; round < 300; round++) {
        float samples[COUNT];
        int top = -90 + (int)random_below(&random, 160),
            spread = 1 + (int)random_below(&random, 30);
        double sum = 0, squares = 0, largest = 0;
        for (size_t i = 0; i < COUNT; i++) {
            samples[i] = (float)ldexp(random_unit(&random),
                                      top - (int)random_below(&random, (uint32_t)spread));
            sum += samples[i];
            squares += (double)samples[i] * samples[i];
            largest = fmax(largest, samples[i]);
        }
        Film *film = film_of(samples, COUNT, SUM_MOST_TERMS, &random);
        Luminance got = luminance_in(film);
        double mean = sum / COUNT;
        CHECK_NEAR(got.mean, mean, largest * 0x1p-19);
        if (top > -60)
            CHECK_WITHIN_SHARE(got.variance, (squares / COUNT - mean * mean) / (COUNT - 1), 1e-3);
        for (size_t i = 1; i < COUNT; i++) {
            size_t other = random_below(&random, (uint32_t)i + 1);
            float kept = samples[i];
            samples[i] = samples[other];
            samples[other] = kept;
        }
        Film *shuffled = film_of(samples, COUNT, 7, &random);
        REQUIRE(film_hash(shuffled) == film_hash(film));
        film_destroy(shuffled);
        film_destroy(film);
    }
}

TEST(the_most_samples_of_the_brightest_light_still_fit)
{
    Error error;
    Film *film = film_create((FilmShape){.width = 1, .height = 1, .eyes = 1}, &error);
    CHECK_OK(film, error);
    const float values[3] = {0x1.fffffep127f, 0x1.fffffep8f, 0x1p-100f};
    uint64_t sums[3] = {0};
    for (uint32_t i = 0; i < 3 * SUM_MOST_TERMS; i++)
        sums[i % 3] = sum_add(sums[i % 3], sum_term(values[i % 3], 0));
    for (uint32_t unit = 0; unit < (1U << 24) / SUM_MOST_TERMS; unit++)
        film_add_tile(film, &(Tile){.width = 1, .height = 1}, sums, 1, SUM_MOST_TERMS);
    float rgb[3 * FILM_BLOCK_PIXELS];
    film_read_block(film, 0, 0, rgb);
    for (size_t c = 0; c < 3; c++)
        CHECK_WITHIN_SHARE(rgb[c], values[c], 1e-6);
    film_destroy(film);
}

RUN_TESTS(CASE(any_tiling_covers_each_pixel_once), CASE(sums_hold_any_range_in_any_order),
          CASE(the_most_samples_of_the_brightest_light_still_fit))
