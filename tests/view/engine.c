// Every picture that the engine sends, while one of its two devices is far slower than the other.
#include "view/engine.h"

#include "base/clock.h"
#include "support/studio.h"

enum { LAMPS = 5, VIEWS = 150 };

static Renderer *start_devices(void *context, Notifier notifier, FrameJob *job, Error *error)
{
    (void)notifier;
    DeviceList list;
    if (!device_list_all(&list, 60 * NS_PER_SECOND, NULL, &(bool){false}, error))
        return NULL;
    *job = (FrameJob){.tile_edge = 8};
    *(Renderer **)context = renderer_create(&(RendererOptions){.devices = &list}, error);
    free(list.items);
    return *(Renderer **)context;
}

static void stop_devices(void *context)
{
    while (renderer_device_status(*(Renderer **)context, 0).activity)
        clock_sleep_ns(NS_PER_MS);
    renderer_destroy(*(Renderer **)context);
}

// Each view is filled by one lamp, so any other shade is from another view, or a hole.
static void check_slide(const Slide *slide)
{
    double radiance = (double)(1 + slide->view_number % LAMPS) / 10;
    double code = 255 * (1.055 * pow(radiance, 1 / 2.4) - 0.055);
    for (size_t i = 0; i < (size_t)slide->image.width * slide->image.height; i++)
        for (int c = 0; c < 3; c++)
            CHECK_NEAR(slide->image.rgba[4 * i + c], code, 0.6);
}

static bool all_ready(const EngineStatus *status)
{
    return status->device_count == 2 && !status->devices[0].activity &&
           !status->devices[1].activity;
}

TEST(no_picture_mixes_two_views)
{
    const char *settings[][2] = {{"OCL_ICD_VENDORS", "pocl.icd"},
                                 {"POCL_DEVICES", "basic basic"},
                                 {"OPENCL_LAYERS", getenv("FAULT_LAYER")},
                                 {"FAULT", "delay"},
                                 {"FAULT_CALL", "clFlush"},
                                 {"FAULT_LASTING", "1"},
                                 {"FAULT_DEVICE", "0"},
                                 {"FAULT_MS", "40"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        REQUIRE(settings[i][1] && setenv(settings[i][0], settings[i][1], 1) == 0);
    unsetenv("OCL_ICD_FILENAMES");
    Scene *scene = new_scene();
    for (int i = 0; i < LAMPS; i++)
        add_square(scene, emitter((1.0 + i) / 10), (Vec3){10.0 * i, 0, 0}, 4, false);
    Wishes wishes = {
        .scene = pack_and_destroy(scene), .spp = 24, .tone = {TONEMAP_NONE, EXPOSURE_FIXED, 0}};
    Exchange exchange;
    exchange_init(&exchange);
    Renderer *renderer;
    EngineSetup setup = {.exchange = &exchange, .source = {start_devices, stop_devices, &renderer}};
    pthread_t thread;
    REQUIRE(thread_start(&thread, engine_run, &setup));

    Slide slide = {0};
    EngineStatus status = {0};
    uint64_t random = 3, previews = 0, slow_device_counted = 0;
    while (wishes.view_number++ < VIEWS) {
        wishes.view = (View){
            .camera = camera_above((Vec3){10.0 * (double)(wishes.view_number % LAMPS), 1, 0}, 1),
            .width = 200 + random_below(&random, 2),
            .height = 120,
            .stereo = random_below(&random, 4)};
        wishes.lock_step = wishes.view_number % 16 == 0;
        // Some views are left at once, some while they refine, and some when they are done.
        bool to_the_end = wishes.view_number % 25 == 1 || wishes.view_number == VIEWS;
        wishes.changed_ns = clock_now_ns() - random_below(&random, 2) * NS_PER_SECOND;
        exchange_send_wishes(&exchange, &wishes);
        int64_t until_ns = clock_now_ns() + random_below(&random, 40) * NS_PER_MS;
        while (clock_now_ns() < until_ns || !all_ready(&status) ||
               (to_the_end && !(slide.is_final && slide.view_number == wishes.view_number))) {
            if (exchange_take_slide(&exchange, &slide, &status)) {
                check_slide(&slide);
                previews += !slide.samples;
                slow_device_counted += status.devices[0].share > 0;
            }
            CHECK_OK(!status.failure.status, status.failure);
            clock_sleep_ns(200 * NS_PER_US);
        }
    }
    REQUIRE(previews && slow_device_counted && slide.samples == 24);
    wishes.quitting = true;
    exchange_send_wishes(&exchange, &wishes);
    pthread_join(thread, NULL);
    exchange_destroy(&exchange);
    packed_scene_release(wishes.scene);
    byte_image_free(&slide.image);
}

RUN_TESTS(CASE(no_picture_mixes_two_views))
