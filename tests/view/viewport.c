// Every picture that a viewport gets, while one of its two devices is far slower than the other.
#include "session/viewport/viewport.h"
#include "base/clock.h"
#include "scene/share.h"
#include "session/viewport/live_scene.h"
#include "support/rendering.h"

enum { LAMPS = 5, VIEWS = 150 };

static PreparedScene *prepare_lamps(Session *session, const Settings *settings)
{
    LoadedScene loaded;
    Error error;
    CHECK_OK(loaded_scene_create_empty(&loaded, settings, &error), error);
    for (int i = 0; i < LAMPS; i++)
        add_square(loaded.scene, emitter((1.0 + i) / 10), (Vec3){10.0 * i, 0, 0}, 4, false);
    REQUIRE(scene_seal(loaded.scene));
    LiveScene *live = NULL;
    PreparedScene *scene =
        live_scene_prepare(&live, session, &loaded, settings, (SceneEdits){0}, &error);
    CHECK_OK(scene, error);
    live_scene_destroy(live);
    loaded_scene_free(&loaded);
    return scene;
}

static Session *start_session(Settings *settings, Viewport *viewport)
{
    const char *options[][2] = {
        {"devices", "all"}, {"tile", "8"}, {"bounces", "0"}, {"env", "none"}, {"preview", "lit"}};
    Error error;
    settings_init(settings);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        CHECK_OK(settings_set(settings, options[i][0], options[i][1], &error), error);
    Session *session = session_create(&(SessionOptions){.settings = settings}, &error);
    CHECK_OK(session && session_start_viewport(session, settings, viewport, &error), error);
    return session;
}

// Each view is filled by one lamp, so any other shade is from another view, or a hole.
static void check_frame(const DisplayFrame *frame)
{
    double radiance = (double)(1 + frame->view_number % LAMPS) / 10;
    double code = 255 * (1.055 * pow(radiance, 1 / 2.4) - 0.055);
    for (size_t i = 0; i < (size_t)frame->image.width * frame->image.height; i++)
        for (int c = 0; c < 3; c++)
            CHECK_NEAR(frame->image.rgba[4 * i + c], code, 0.6);
}

static bool all_ready(const ViewportStatus *status)
{
    return status->device_count == 2 && !status->devices[0].activity &&
           !status->devices[1].activity;
}

TEST(no_picture_mixes_two_views)
{
    const char *variables[][2] = {{"OCL_ICD_VENDORS", "pocl.icd"},
                                  {"POCL_DEVICES", "basic basic"},
                                  {"OPENCL_LAYERS", getenv("FAULT_LAYER")},
                                  {"FAULT", "delay"},
                                  {"FAULT_CALL", "clFlush"},
                                  {"FAULT_LASTING", "1"},
                                  {"FAULT_DEVICE", "0"},
                                  {"FAULT_MS", "40"}};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        REQUIRE(variables[i][1] && setenv(variables[i][0], variables[i][1], 1) == 0);
    unsetenv("OCL_ICD_FILENAMES");
    Viewport viewport;
    viewport_init(&viewport);
    Settings settings;
    Session *session = start_session(&settings, &viewport);
    ViewerRequest asked = {.scene = prepare_lamps(session, &settings),
                           .spp = 24,
                           .tone = {.mapper = TONEMAP_NONE, .exposure_mode = EXPOSURE_FIXED}};

    DisplayFrame frame = {0};
    ViewportStatus status = {0};
    uint64_t random = 3, previews = 0, slow_device_counted = 0;
    while (asked.view_number++ < VIEWS) {
        asked.view = (View){
            .camera = camera_above((Vec3){10.0 * (double)(asked.view_number % LAMPS), 1, 0}, 1),
            .width = 200 + random_below(&random, 2),
            .height = 120,
            .stereo = random_below(&random, 4)};
        asked.lock_step = asked.view_number % 16 == 0;
        asked.forces_overlap = asked.view_number / 10 % 2;
        // Some views are left at once, some while they refine, and some when they are done.
        bool to_the_end = asked.view_number % 25 == 1 || asked.view_number == VIEWS;
        asked.changed_ns = clock_now_ns() - random_below(&random, 2) * NS_PER_SECOND;
        viewport_send_request(&viewport, &asked);
        int64_t until_ns = clock_now_ns() + random_below(&random, 40) * NS_PER_MS;
        while (clock_now_ns() < until_ns || !all_ready(&status) ||
               (to_the_end && !(frame.is_final && frame.view_number == asked.view_number))) {
            if (viewport_take_frame(&viewport, &frame, &status)) {
                check_frame(&frame);
                previews += !frame.samples;
                slow_device_counted += status.devices[0].share > 0;
            }
            CHECK_OK(!status.failure.status, status.failure);
            clock_sleep_ns(200 * NS_PER_US);
        }
    }
    REQUIRE(previews && slow_device_counted && frame.samples == 24);
    session_destroy(session);
    viewport_destroy(&viewport);
    prepared_scene_release(asked.scene);
    settings_free(&settings);
    byte_image_free(&frame.image);
}

RUN_TESTS(CASE(no_picture_mixes_two_views))
