// A hung device is noticed whatever the program that uses the library is doing meanwhile.
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "include/tessera.h"
#include "support/check.h"

static bool dawdle(void *calls, double share)
{
    (void)share;
    clock_sleep_ns(3 * NS_PER_SECOND / 2);
    return ++*(int *)calls < 100;
}

TEST(a_slow_progress_callback_does_not_hide_a_hang)
{
    Path log = scratch_path("strikes");
    const char *variables[][2] = {{"OPENCL_LAYERS", getenv("FAULT_LAYER")},
                                  {"FAULT", "hang"},
                                  {"FAULT_CALL", "clFlush"},
                                  {"FAULT_NTH", "5"},
                                  {"FAULT_LASTING", "1"},
                                  {"FAULT_LOG", log.text}};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        REQUIRE(variables[i][1] && setenv(variables[i][0], variables[i][1], 1) == 0);
    TesseraError error;
    TesseraScene *scene = tessera_scene_load(test_path("data/medley.gltf").text, NULL, &error);
    TesseraRendererOptions devices = {
        .size = sizeof devices, .devices = "cpu", .device_timeout_seconds = 1};
    TesseraRenderer *renderer = tessera_renderer_create(&devices, &error);
    CHECK_OK(renderer && tessera_renderer_set_scene(renderer, scene, &error), error);
    int calls = 0;
    TesseraRenderOptions options = {.size = sizeof options,
                                    .width = 32,
                                    .height = 32,
                                    .samples_per_pixel = 1 << 20,
                                    .progress = dawdle,
                                    .context = &calls};
    TesseraFilm *film;
    REQUIRE(!tessera_render(renderer, &options, &film, &error) && calls > 0);
    CHECK_OK(error.status == TESSERA_ERROR_DEVICE, error);
    REQUIRE(film);
    assert_string_equal(tessera_devices_get(tessera_film_info(film)->devices, 0)->status, "hung");
    REQUIRE(tessera_renderer_destroy(renderer));
    REQUIRE(waitpid(-1, NULL, WNOHANG) < 0); // No process is left.
    tessera_film_destroy(film);
    tessera_scene_destroy(scene);
}

RUN_TESTS(CASE(a_slow_progress_callback_does_not_hide_a_hang))
