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

static uint64_t all_samples(const Bench *bench)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < DEVICE_COUNT; i++)
        samples += samples_of(bench, i);
    return samples;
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
        REQUIRE(all_samples(&bench) ==
                (uint64_t)shape.width * shape.height * shape.eyes * job.end_sample);
        film_destroy(job.film);
    }
    bench_destroy(&bench);
}

static FrameJob continuing_job(uint32_t width, uint32_t height, uint32_t samples)
{
    Error error;
    FrameJob job = {
        .film = film_create((FilmShape){.width = width, .height = height, .eyes = 1}, &error),
        .end_sample = samples,
        .continues = true};
    CHECK_OK(job.film, error);
    return job;
}

TEST(queued_frames_count_each_sample_once_through_switches)
{
    enum { FRAMES = 200, RING = 1 + MOST_QUEUED_FRAMES };
    Bench bench = bench_create();
    uint64_t random = 5, expected = 0, numbers[RING];
    FrameJob jobs[RING];
    for (int done = 0, queued = 0; done < FRAMES; done++) {
        int wanted = done + 1 + (int)random_below(&random, MOST_QUEUED_FRAMES);
        for (; queued < MIN_OF(wanted, FRAMES); queued++) {
            uint32_t width = 1 + random_below(&random, 300), samples = 1 + queued % 7;
            jobs[queued % RING] = continuing_job(width, 90, samples);
            numbers[queued % RING] = renderer_queue_frame(bench.renderer, &jobs[queued % RING]);
            expected += (uint64_t)width * 90 * samples;
        }
        clock_sleep_ns(random_below(&random, 2000) * NS_PER_US);
        renderer_enable_device(bench.renderer, 1 + random_below(&random, DEVICE_COUNT - 1),
                               random_below(&random, 3) != 0);
        REQUIRE(renderer_turn_to_frame(bench.renderer, numbers[done % RING]));
        REQUIRE(finish_frame(bench.renderer).state == FRAME_DONE);
        film_destroy(jobs[done % RING].film);
    }
    REQUIRE(all_samples(&bench) == expected);
    bench_destroy(&bench);
}

TEST(devices_go_on_to_a_queued_frame_until_it_is_stopped)
{
    Bench bench = bench_create();
    Error error;
    FrameJob first = continuing_job(50, 40, 3), second = continuing_job(30, 20, 5),
             endless = continuing_job(1000, 1000, 1 << 20);
    CHECK_OK(renderer_start_frame(bench.renderer, &first, &error), error);
    REQUIRE(renderer_queue_frame(bench.renderer, &second));
    while (all_samples(&bench) != 50 * 40 * 3 + 30 * 20 * 5)
        clock_sleep_ns(NS_PER_MS);
    REQUIRE(finish_frame(bench.renderer).complete_samples == 3);

    renderer_stop_frame(bench.renderer);
    uint64_t number = renderer_queue_frame(bench.renderer, &endless);
    for (int more = 1; more <= MOST_QUEUED_FRAMES; more++)
        REQUIRE((renderer_queue_frame(bench.renderer, &second) != 0) ==
                (more < MOST_QUEUED_FRAMES));
    renderer_set_scene(bench.renderer, (SceneOrder){.packed = bench.packed});
    uint64_t samples = all_samples(&bench);
    clock_sleep_ns(60 * NS_PER_MS);
    REQUIRE(number && !renderer_turn_to_frame(bench.renderer, number));
    REQUIRE(all_samples(&bench) == samples);

    second.audit.share = 0.1; // It would go unchecked.
    REQUIRE(!renderer_queue_frame(bench.renderer, &second));
    film_destroy(first.film);
    film_destroy(second.film);
    film_destroy(endless.film);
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
          CASE(queued_frames_count_each_sample_once_through_switches),
          CASE(devices_go_on_to_a_queued_frame_until_it_is_stopped),
          CASE(each_eye_can_have_a_device_of_its_own))
