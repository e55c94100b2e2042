#include "film/tiling.h"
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
                pixel[0] = samples * (tile.x + x);
                pixel[1] = samples * (tile.y + y);
                pixel[2] = (uint64_t)samples * tile.eye;
            }
        }
        film_add_tile(film, &tile, sums, tiling.tile_width, samples);
    }
    free(sums);
}

TEST(any_tiling_covers_each_pixel_once)
{
    static const uint32_t edges[] = {1, 7, 32, 33, 64, 5000};
    static const FilmShape shapes[] = {{1, 1, 1, .scale = 4},
                                       {97, 65, 2, .scale = 4},
                                       {64, 32, 1, .scale = 4},
                                       {3, 200, 1, .scale = 4}};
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

TEST(sums_saturate_instead_of_wrapping)
{
    Error error;
    Film *film = film_create((FilmShape){1, 1, 1, .scale = 1}, &error);
    CHECK_OK(film, error);
    const uint64_t sums[3] = {UINT64_MAX - 5, 6, 0};
    for (int i = 0; i < 2; i++)
        film_add_tile(film, &(Tile){0, 0, 1, 1, 0}, sums, 1, 1);
    float rgb[3 * FILM_BLOCK_PIXELS];
    film_read_block(film, 0, 0, rgb);
    REQUIRE(rgb[0] == 0x1p63f && rgb[1] == 6);
    film_destroy(film);
}

RUN_TESTS(CASE(any_tiling_covers_each_pixel_once), CASE(sums_saturate_instead_of_wrapping))
