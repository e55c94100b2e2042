// Through options by name, a program can do what `tessera render` does, and gets the same files.
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "include/tessera.h"
#include "support/check.h"

enum { WIDTH = 24, HEIGHT = 16, PIXELS = WIDTH * HEIGHT };

// Names and values in turn.
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SMALL "size", "24x16", "spp", "4"

static TesseraError error;
static TesseraScene *scene;
static TesseraRenderer *renderer;
static char warnings[4096];

static void keep_warning(void *context, const char *message)
{
    (void)context;
    size_t used = strlen(warnings);
    snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

static TesseraOptions *make_options(const char *const *pairs)
{
    TesseraOptions *options = tessera_options_create(&error);
    CHECK_OK(options, error);
    tessera_options_set_warn(options, keep_warning, NULL);
    for (; *pairs; pairs += 2)
        CHECK_OK(tessera_options_set(options, pairs[0], pairs[1], &error), error);
    return options;
}

static void close_all(void)
{
    tessera_renderer_destroy(renderer);
    tessera_scene_destroy(scene);
    renderer = NULL;
    scene = NULL;
}

static void open_scene(const char *path, const char *const *pairs)
{
    close_all();
    TesseraOptions *options = make_options(pairs);
    scene = tessera_scene_open(path, options, &error);
    renderer = scene ? tessera_renderer_open(options, &error) : NULL;
    CHECK_OK(renderer && tessera_renderer_set_scene(renderer, scene, &error), error);
    tessera_options_destroy(options);
}

static void open_medley(void)
{
    open_scene(test_path("data/medley.gltf").text, OPTIONS("devices", "cpu"));
}

static bool start(const char *const *pairs)
{
    TesseraOptions *options = make_options(pairs);
    bool started = tessera_renderer_start(renderer, options, &error);
    tessera_options_destroy(options);
    return started;
}

static TesseraFilm *snapshot(void)
{
    TesseraFilm *film;
    CHECK_OK(tessera_renderer_snapshot(renderer, &film, &error) && film, error);
    return film;
}

static void run(const char *const *pairs)
{
    CHECK_OK(start(pairs), error);
    const TesseraProgress *progress = tessera_renderer_poll(renderer, 500, &error);
    CHECK_OK(progress, error);
    REQUIRE(!progress->running && progress->share == 1);
}

// In the scratch folder.
static void run_command(const char *scene_path, const char *arguments)
{
    char command[4096];
    snprintf(command, sizeof command,
             "cd '%s' && \"$TESSERA\" render '%s' -q --size 24x16 --spp 4 %s",
             scratch_path("").text, scene_path, arguments);
    REQUIRE(system(command) == 0); // NOLINT(cert-env33-c): the test's own text
}

static Buffer content(const char *name)
{
    Buffer bytes = {0};
    Error cause;
    CHECK_OK(file_read(scratch_path(name).text, &bytes, &cause), cause);
    return bytes;
}

static bool are_same(const char *name, const char *other_name)
{
    Buffer first = content(name), second = content(other_name);
    bool same = first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
    buffer_free(&first);
    buffer_free(&second);
    return same;
}

TEST(crops_cameras_and_stereo_give_the_files_of_the_command)
{
    open_medley();
    run(OPTIONS(SMALL, "crop", "3,2,9,7", "stereo", "sbs", "eye", "1,2,4", "ortho", "3", "exposure",
                "1", "output", scratch_path("a.png").text, "output", scratch_path("a.film").text));
    run_command(
        test_path("data/medley.gltf").text,
        "--crop 3,2,9,7 --stereo sbs --eye 1,2,4 --ortho 3 --exposure 1 -o b.png -o b.film");
    REQUIRE(are_same("a.png", "b.png") && are_same("a.film", "b.film"));
    TesseraFilm *film = snapshot();
    REQUIRE(tessera_film_info(film)->width == 18 && tessera_film_info(film)->height == 7);
    tessera_film_destroy(film);
}

TEST(parts_and_checkpoints_add_up_to_the_whole)
{
    open_medley();
    Path parts[] = {scratch_path("late.film"), scratch_path("early.film")};
    run(OPTIONS(SMALL, "output", scratch_path("whole.pfm").text));
    run(OPTIONS(SMALL, "samples", "1:4", "output", parts[0].text));
    run(OPTIONS(SMALL, "samples", "0:1", "output", parts[1].text));
    TesseraOptions *options = make_options(OPTIONS("output", scratch_path("merged.pfm").text));
    const char *paths[] = {parts[0].text, parts[1].text};
    TesseraFilm *film = tessera_film_merge(paths, 2, options, &error);
    CHECK_OK(film && tessera_film_write(film, options, &error), error);
    REQUIRE(are_same("merged.pfm", "whole.pfm") && tessera_film_info(film)->samples_per_pixel == 4);
    tessera_film_destroy(film);
    tessera_film_destroy(tessera_film_merge(paths, 1, options, &error));
    CHECK_CONTAINS(warnings, "samples 0:1 are missing");
    tessera_options_destroy(options);

    run(OPTIONS(SMALL, "checkpoint", parts[1].text, "resume", "true", "output",
                scratch_path("resumed.pfm").text));
    film = snapshot();
    REQUIRE(are_same("resumed.pfm", "whole.pfm"));
    REQUIRE(tessera_devices_get(tessera_film_info(film)->devices, 0)->samples ==
            (size_t)3 * PIXELS);
    tessera_film_destroy(film);
}

TEST(frames_and_layers_come_from_memory_once_the_file_is_read)
{
    Path original = test_path("data/everything.gltf");
    Buffer text = {0};
    Error cause;
    CHECK_OK(file_read(original.text, &text, &cause), cause);
    Path copy = scratch_file("moving.gltf", text.data, text.size);
    buffer_free(&text);
    open_scene(copy.text, OPTIONS("cull", "true", "pose", "0"));
    file_remove(copy.text);
    run(OPTIONS(SMALL, "frames", "1:3", "fps", "2", "aov", "all", "output",
                scratch_path("a#.exr").text));
    run_command(original.text, "--cull --frames 1:3 --fps 2 --aov all -o b#.exr");
    REQUIRE(are_same("a1.exr", "b1.exr") && are_same("a2.exr", "b2.exr"));
    REQUIRE(!are_same("a1.exr", "a2.exr"));

    // The same pose as an edit.
    float expected[PIXELS], got[PIXELS];
    TesseraFilm *film = snapshot();
    CHECK_OK(tessera_film_read_layer(film, "depth", expected, PIXELS, &error), error);
    tessera_film_destroy(film);
    CHECK_OK(tessera_scene_pose(scene, 1, &error), error);
    CHECK_OK(tessera_renderer_update_scene(renderer, scene, &error), error);
    run(OPTIONS(SMALL, "aov", "depth"));
    film = snapshot();
    CHECK_OK(tessera_film_read_layer(film, "depth", got, PIXELS, &error), error);
    assert_memory_equal(got, expected, sizeof got);
    CHECK_OK(tessera_film_read_layer(film, "samples", got, PIXELS, &error) && got[9] == 4, error);
    REQUIRE(!tessera_film_read_layer(film, "albedo", got, PIXELS, &error));
    CHECK_CONTAINS(error.message,
                   "no layer \"albedo\", but color, depth, samples; `aov` adds more");
    tessera_film_destroy(film);
}

TEST(denoising_gives_the_picture_of_the_command)
{
    Path path = test_path("data/everything.gltf");
    open_scene(path.text, OPTIONS("cull", "true"));
    if (!start(OPTIONS(SMALL, "denoise", "true", "output", scratch_path("clean.pfm").text))) {
        CHECK_OK(!getenv("CI"), error);
        print_message("%s\n", error.message);
        skip();
    }
    CHECK_OK(tessera_renderer_poll(renderer, 500, &error), error);
    run_command(path.text, "--cull --denoise -o command.pfm");
    REQUIRE(are_same("clean.pfm", "command.pfm"));
    float noisy[3 * PIXELS], clean[3 * PIXELS];
    TesseraFilm *film = snapshot();
    CHECK_OK(tessera_film_read_layer(film, "color", noisy, COUNT_OF(noisy), &error), error);
    CHECK_OK(tessera_film_read(film, clean, COUNT_OF(clean), &error), error);
    assert_memory_not_equal(noisy, clean, sizeof clean);
    tessera_film_destroy(film);
}

TEST(a_render_goes_on_by_itself_and_can_be_watched_and_cancelled)
{
    open_medley();
    Path path = scratch_path("unwatched.pfm");
    CHECK_OK(start(OPTIONS(SMALL, "output", path.text)), error);
    for (int i = 0; i < 30000 && !file_exists(path.text); i++)
        clock_sleep_ns(10 * NS_PER_MS);
    REQUIRE(file_exists(path.text) && tessera_renderer_poll(renderer, 500, &error));

    CHECK_OK(start(OPTIONS("size", "24x16", "spp", "16000000")), error);
    const TesseraProgress *progress;
    do {
        progress = tessera_renderer_poll(renderer, 0.01, &error);
        CHECK_OK(progress && progress->running, error);
    } while (progress->samples_per_pixel < 2);
    REQUIRE(!start(OPTIONS(SMALL)) && !tessera_renderer_update_scene(renderer, scene, &error));
    CHECK_CONTAINS(error.message, "a render is running");
    float samples[PIXELS];
    TesseraFilm *film = snapshot();
    CHECK_OK(tessera_film_read_layer(film, "samples", samples, PIXELS, &error), error);
    for (size_t i = 0; i < PIXELS; i++)
        REQUIRE(samples[i] >= 2);
    tessera_film_destroy(film);
    tessera_renderer_cancel(renderer);
    REQUIRE(!tessera_renderer_poll(renderer, 500, &error) &&
            error.status == TESSERA_ERROR_CANCELLED);
    run(OPTIONS(SMALL, "output", scratch_path("after.pfm").text));
    REQUIRE(are_same("after.pfm", "unwatched.pfm"));
}

TEST(an_update_gives_the_film_of_a_fresh_start)
{
    open_medley();
    run(OPTIONS(SMALL, "output", scratch_path("before.pfm").text));
    TesseraId object = tessera_scene_item(scene, TESSERA_OBJECT, 1);
    double matrix[16];
    REQUIRE(tessera_scene_get(scene, object, "transform", matrix, 16, &error));
    matrix[12] += 0.3;
    REQUIRE(tessera_scene_set(scene, object, "transform", matrix, 16, &error));
    REQUIRE(tessera_scene_set(scene, tessera_scene_item(scene, TESSERA_MATERIAL, 0), "roughness",
                              &(double){0.11}, 1, &error));
    CHECK_OK(tessera_renderer_update_scene(renderer, scene, &error), error);
    run(OPTIONS(SMALL, "output", scratch_path("updated.pfm").text));
    CHECK_OK(tessera_renderer_set_scene(renderer, scene, &error), error);
    run(OPTIONS(SMALL, "output", scratch_path("fresh.pfm").text));
    REQUIRE(are_same("updated.pfm", "fresh.pfm") && !are_same("updated.pfm", "before.pfm"));
}

TEST(messages_use_the_names_that_the_caller_does)
{
    open_medley();
    TesseraOptions *options = make_options(OPTIONS("env_strength", "2"));
    REQUIRE(!tessera_options_set(options, "bonces", "3", &error));
    CHECK_CONTAINS(error.message, "did you mean \"bounces\"");
    REQUIRE(!tessera_options_set(options, "spp", "--spp", &error));
    CHECK_CONTAINS(error.message, "`spp` \"--spp\"");
    REQUIRE(!tessera_renderer_start(renderer, options, &error));
    CHECK_CONTAINS(error.message, "`env-strength` takes effect when the scene is opened");
    tessera_options_destroy(options);
    REQUIRE(!start(OPTIONS("resume", "true")));
    assert_string_equal(error.message, "`resume` needs `checkpoint`, `frames` or `cameras`");
    TesseraRendererOptions fields = {.size = sizeof fields, .devices = "77"};
    REQUIRE(!tessera_renderer_create(&fields, &error) && !strstr(error.message, "--"));
    close_all();
}

RUN_TESTS(CASE(crops_cameras_and_stereo_give_the_files_of_the_command),
          CASE(parts_and_checkpoints_add_up_to_the_whole),
          CASE(frames_and_layers_come_from_memory_once_the_file_is_read),
          CASE(denoising_gives_the_picture_of_the_command),
          CASE(a_render_goes_on_by_itself_and_can_be_watched_and_cancelled),
          CASE(an_update_gives_the_film_of_a_fresh_start),
          CASE(messages_use_the_names_that_the_caller_does))
