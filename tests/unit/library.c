// The public functions, used as a program would use them.
#include <math.h>
#include <string.h>

#include "base/thread.h"
#include "include/tessera.h"
#include "support/check.h"

enum { EDGE = 8, FLOATS = 3 * EDGE * EDGE };

static const float corners[] = {-9, 0, 9, 9, 0, 9, 9, 0, -9, -9, 0, -9};
static const uint32_t square[] = {0, 1, 2, 0, 2, 3};
static const TesseraMesh matte_floor = {
    sizeof(TesseraMesh), 4, 2, corners, NULL, square, .base_color = {0.25f, 0.5f, 0.75f}};
static const TesseraRenderOptions small = {sizeof(TesseraRenderOptions), EDGE, EDGE,
                                           .samples_per_pixel = 256};

#define CHECK_FAILS(call, expected, words)                                                         \
    do {                                                                                           \
        TesseraError error = {0};                                                                  \
        REQUIRE(!(call) && error.status == (expected));                                            \
        CHECK_CONTAINS(error.message, words);                                                      \
    } while (0)

// These two use no checks, as other threads call them too.
static bool look_along(TesseraRenderer *renderer, double height,
                       const TesseraRenderOptions *options, float *rgb)
{
    TesseraCamera camera = {sizeof camera, .eye = (double[3]){0, 1, 0},
                            .target = (double[3]){0, height, 0}};
    TesseraFilm *film = NULL;
    bool ok = tessera_renderer_set_camera(renderer, &camera, NULL) &&
              tessera_render(renderer, options, &film, NULL) &&
              tessera_film_read(film, rgb, FLOATS, NULL);
    tessera_film_destroy(film);
    return ok;
}

// The scene is gone by the time that it returns.
static TesseraRenderer *floor_under_sky(float radiance)
{
    TesseraSceneOptions options = {sizeof options,
                                   .environment_color = (float[3]){radiance, radiance, radiance}};
    TesseraScene *scene = tessera_scene_create(&options, NULL);
    TesseraRenderer *renderer = tessera_renderer_create(
        &(TesseraRendererOptions){sizeof(TesseraRendererOptions), .devices = "cpu"}, NULL);
    if (!tessera_scene_add_mesh(scene, &matte_floor, NULL) ||
        !tessera_renderer_set_scene(renderer, scene, NULL)) {
        tessera_renderer_destroy(renderer);
        renderer = NULL;
    }
    tessera_scene_destroy(scene);
    return renderer;
}

typedef struct {
    pthread_t thread;
    float radiance, floor[FLOATS], sky[FLOATS];
    bool ok;
} Client;

static void *run_client(void *argument)
{
    Client *client = argument;
    TesseraRenderer *renderer = floor_under_sky(client->radiance);
    client->ok = look_along(renderer, 0, &small, client->floor) &&
                 look_along(renderer, 2, &small, client->sky);
    client->ok &= tessera_renderer_destroy(renderer);
    return NULL;
}

// First, so that the two also race to start the driver.
TEST(two_renderers_work_side_by_side)
{
    Client clients[2] = {{.radiance = 1}, {.radiance = 3}};
    for (int i = 0; i < 2; i++)
        REQUIRE(thread_start(&clients[i].thread, run_client, &clients[i]));
    for (int i = 0; i < 2; i++)
        REQUIRE(pthread_join(clients[i].thread, NULL) == 0);
    for (const Client *client = clients; client < clients + 2; client++) {
        REQUIRE(client->ok);
        for (size_t i = 0; i < FLOATS; i++) {
            CHECK_WITHIN_SHARE(client->floor[i], client->radiance * matte_floor.base_color[i % 3],
                               0.02);
            REQUIRE(client->sky[i] == client->radiance);
        }
    }
}

static bool stop_once_begun(void *last_share, double share)
{
    REQUIRE(share >= *(double *)last_share && share < 1);
    *(double *)last_share = share;
    return share == 0;
}

TEST(a_cancelled_render_keeps_its_samples_and_the_renderer_goes_on)
{
    TesseraRenderer *renderer = floor_under_sky(1);
    float before[FLOATS], after[FLOATS];
    REQUIRE(look_along(renderer, 0, &small, before));
    double share = 0;
    TesseraRenderOptions endless = {sizeof endless,   64, 64, 1 << 24, .progress = stop_once_begun,
                                    .context = &share};
    TesseraFilm *film;
    CHECK_FAILS(tessera_render(renderer, &endless, &film, &error), TESSERA_ERROR_CANCELLED,
                "cancelled");
    REQUIRE(film && look_along(renderer, 0, &small, after) && tessera_renderer_destroy(renderer));
    assert_memory_equal(before, after, sizeof before);

    const TesseraFilmInfo *info = tessera_film_info(film);
    const TesseraDevice *device = tessera_devices_get(info->devices, 0);
    REQUIRE(info->width == 64 && info->samples_per_pixel < 1 << 24 && info->render_seconds > 0 &&
            info->bottleneck[0]);
    REQUIRE(device && device->samples > 0 && strcmp(device->status, "ok") == 0);
    CHECK_FAILS(tessera_film_read(film, before, FLOATS, &error), TESSERA_ERROR_USAGE,
                "room for 192");
    CHECK_FAILS(tessera_film_save(film, "/nowhere/a.png", NULL, &error), TESSERA_ERROR_SYSTEM,
                "/nowhere/a.png");
    CHECK_FAILS(tessera_film_save(film, "a.gif", NULL, &error), TESSERA_ERROR_USAGE, "a.gif");
    tessera_film_destroy(film);
}

TEST(options_of_earlier_and_later_releases_are_understood)
{
    TesseraRenderer *renderer = floor_under_sky(1);
    float expected[FLOATS], got[FLOATS];
    struct {
        TesseraRenderOptions options;
        uint64_t later;
    } newer = {small, 0};
    TesseraRenderOptions older = small;
    newer.options.size = sizeof newer;
    older.size = offsetof(TesseraRenderOptions, bounces);
    older.bounces = TESSERA_NO_BOUNCES;
    REQUIRE(look_along(renderer, 0, &newer.options, expected) &&
            look_along(renderer, 0, &older, got));
    assert_memory_equal(expected, got, sizeof got);
    older.size = sizeof older;
    REQUIRE(look_along(renderer, 0, &older, got) && got[0] == 0 && expected[0] > 0);

    TesseraFilm *film;
    newer.later = 1;
    older.size = 0;
    CHECK_FAILS(tessera_render(renderer, &newer.options, &film, &error), TESSERA_ERROR_USAGE,
                "does not have");
    CHECK_FAILS(tessera_render(renderer, &older, &film, &error), TESSERA_ERROR_USAGE,
                "sizeof(TesseraRenderOptions)");
    tessera_renderer_destroy(renderer);
}

TEST(mistakes_are_named)
{
    TesseraScene *scene = tessera_scene_create(NULL, NULL);
    TesseraMesh mesh = matte_floor;
    mesh.vertex_count = 3;
    CHECK_FAILS(tessera_scene_add_mesh(scene, &mesh, &error), TESSERA_ERROR_USAGE,
                "triangle 1: it uses vertex 3");
    mesh.positions = (float[9]){[4] = NAN};
    CHECK_FAILS(tessera_scene_add_mesh(scene, &mesh, &error), TESSERA_ERROR_USAGE,
                "vertex 1: its position");
    mesh.roughness = 2;
    CHECK_FAILS(tessera_scene_add_mesh(scene, &mesh, &error), TESSERA_ERROR_USAGE,
                "roughness is 2");
    CHECK_FAILS(tessera_scene_add_mesh(scene, NULL, &error), TESSERA_ERROR_USAGE, "NULL");
    CHECK_FAILS(tessera_scene_load("/nowhere.glb", NULL, &error), TESSERA_ERROR_SYSTEM,
                "/nowhere.glb");
    CHECK_FAILS(tessera_scene_load(scratch_file("bad.gltf", "{", 1).text, NULL, &error),
                TESSERA_ERROR_INPUT, "bad.gltf");
    CHECK_FAILS(
        tessera_renderer_create(
            &(TesseraRendererOptions){sizeof(TesseraRendererOptions), .devices = "77"}, &error),
        TESSERA_ERROR_USAGE, "77");

    TesseraRenderer *renderer = tessera_renderer_create(NULL, NULL);
    TesseraFilm *film;
    CHECK_FAILS(tessera_render(renderer, NULL, &film, &error), TESSERA_ERROR_USAGE, "no scene");
    REQUIRE(tessera_renderer_set_scene(renderer, scene, NULL));
    CHECK_FAILS(tessera_renderer_set_camera(
                    renderer, &(TesseraCamera){sizeof(TesseraCamera), .name = "front"}, &error),
                TESSERA_ERROR_USAGE, "no camera \"front\"");
    CHECK_FAILS(
        tessera_render(renderer, &(TesseraRenderOptions){sizeof small, .width = 4}, &film, &error),
        TESSERA_ERROR_USAGE, "height is 0");
    REQUIRE(!film && tessera_render(renderer, &small, &film, NULL));
    tessera_film_destroy(film);
    tessera_renderer_destroy(renderer);
    tessera_scene_destroy(scene);
}

TEST(a_listed_device_can_be_chosen_by_its_id)
{
    TesseraDevices *devices = tessera_devices_list(NULL);
    const TesseraDevice *first = tessera_devices_get(devices, 0);
    REQUIRE(first && first->index == 0 && first->name[0] && !tessera_devices_get(devices, 1000));
    TesseraRenderer *renderer = tessera_renderer_create(
        &(TesseraRendererOptions){sizeof(TesseraRendererOptions), .devices = first->id}, NULL);
    REQUIRE(renderer);
    tessera_renderer_destroy(renderer);
    tessera_devices_destroy(devices);
}

RUN_TESTS(CASE(two_renderers_work_side_by_side), CASE(a_listed_device_can_be_chosen_by_its_id),
          CASE(a_cancelled_render_keeps_its_samples_and_the_renderer_goes_on),
          CASE(options_of_earlier_and_later_releases_are_understood), CASE(mistakes_are_named))
