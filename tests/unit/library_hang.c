// A hung device is noticed whatever the program that uses the library is doing meanwhile.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    const char *variables[][2] = {{"OPENCL_LAYERS", getenv("FAULT_LAYER")},
                                  {"FAULT", "hang"},
                                  {"FAULT_CALL", "clFlush"},
                                  {"FAULT_NTH", "5"}};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        REQUIRE(variables[i][1] && setenv(variables[i][0], variables[i][1], 1) == 0);
    TesseraError error;
    TesseraScene *scene = tessera_scene_load(test_path("data/medley.gltf").text, NULL, &error);
    TesseraRendererOptions devices = {
        .size = sizeof devices, .devices = "cpu", .device_timeout_seconds = 2};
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
    REQUIRE(!tessera_renderer_destroy(renderer));
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(a_slow_progress_callback_does_not_hide_a_hang)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    fflush(NULL);
    _exit(failures); // A thread is left in the driver.
}
