// The real workers, on simulated devices: frames, restarts and switching, also under
// ThreadSanitizer.
#include "base/clock.h"
#include "support/rendering.h"

#define DEVICE_COUNT 6

typedef struct {
    Renderer *renderer;
    PackedScene *packed;
    Timeline *timeline;
} Bench;

static Bench bench_create(void)
{
    DeviceInfo devices[DEVICE_COUNT];
    for (uint32_t i = 0; i < DEVICE_COUNT; i++)
        devices[i] = (DeviceInfo){
            .index = i, .type = DEVICE_SIMULATOR, .simulated_speed = 1e6 * (1 + 4 * i)};
    Error error;
    Bench bench = {.packed = pack_and_destroy(new_scene()), .timeline = timeline_create(64, 0)};
    bench.renderer =
        renderer_create(&(RendererOptions){.devices = &(DeviceList){devices, DEVICE_COUNT, 0},
                                           .timeline = bench.timeline},
                        &error);
    CHECK_OK(bench.renderer, error);
    renderer_set_scene(bench.renderer, (SceneOrder){.packed = bench.packed});
    return bench;
}

static void bench_destroy(Bench *bench)
{
    REQUIRE(renderer_destroy(bench->renderer));
    packed_scene_release(bench->packed);
    timeline_release(bench->timeline);
}

static uint64_t samples_of(const Bench *bench, size_t device)
{
    return renderer_device_status(bench->renderer, device).work.samples;
}

TEST(frames_count_each_sample_once_through_restarts_and_switches)
{
    Bench bench = bench_create();
    uint64_t random = 3;
    for (int round = 0; round < 120; round++) {
        Error error;
        FilmShape shape = {.width = 1 + random_below(&random, 200),
                           .height = 1 + random_below(&random, 150),
                           .eyes = 1 + round % 2};
        FrameJob job = {.film = film_create(shape, &error),
                        .end_sample = 1 + random_below(&random, 12),
                        .tile_edge = 4 + random_below(&random, 60),
                        .lock_step = round % 3 == 0,
                        .interactive = round % 5 == 0};
        CHECK_OK(job.film && renderer_start_frame(bench.renderer, &job, &error), error);
        renderer_wait(bench.renderer, clock_now_ns() + random_below(&random, 2000) * NS_PER_US);
        renderer_enable_device(bench.renderer, 1 + random_below(&random, DEVICE_COUNT - 1),
                               random_below(&random, 3) != 0);
        if (round % 10 == 0)
            renderer_set_scene(bench.renderer, (SceneOrder){.packed = bench.packed});
        if (round % 2 == 0)
            CHECK_OK(renderer_start_frame(bench.renderer, &job, &error), error);
        FrameStatus frame = renderer_wait(bench.renderer, 0);
        REQUIRE((frame.state == FRAME_RUNNING ? finish_frame(bench.renderer) : frame).state ==
                FRAME_DONE);
        uint64_t samples = 0;
        for (size_t i = 0; i < DEVICE_COUNT; i++)
            samples += samples_of(&bench, i);
        REQUIRE(samples == (uint64_t)shape.width * shape.height * shape.eyes * job.end_sample);
        film_destroy(job.film);
    }
    bench_destroy(&bench);
}

TEST(each_eye_can_have_a_device_of_its_own)
{
    Bench bench = bench_create();
    Error error;
    FrameJob job = {.film = film_create((FilmShape){.width = 100, .height = 70, .eyes = 2}, &error),
                    .end_sample = 9,
                    .eye_devices = {5, 2}};
    CHECK_OK(job.film && renderer_start_frame(bench.renderer, &job, &error), error);
    REQUIRE(finish_frame(bench.renderer).state == FRAME_DONE);
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        REQUIRE(samples_of(&bench, i) == (i == 4 || i == 1 ? 100 * 70 * 9 : 0));
    film_destroy(job.film);
    bench_destroy(&bench);
}

RUN_TESTS(CASE(frames_count_each_sample_once_through_restarts_and_switches),
          CASE(each_eye_can_have_a_device_of_its_own))
