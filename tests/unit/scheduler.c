// The scheduler in simulated time, with seeded devices that are late, slow, fail and hang.
#include <math.h>

#include "base/clock.h"
#include "sched/sched.h"
#include "support/check.h"

#define MOST_DEVICES 8
#define NEVER INT64_MAX

typedef struct {
    double rate;                       // Paths a nanosecond.
    int64_t join_ns, hang_ns, drop_ns; // From `hang_ns` on it finishes nothing.
    bool joined, dropped;
    Unit units[SCHED_UNITS_PER_DEVICE];
    int64_t end_ns[SCHED_UNITS_PER_DEVICE], busy_ns[SCHED_UNITS_PER_DEVICE];
    unsigned count, units_done;
    SampleSpan held; // The samples whose light paths it has traced, or begun to.
    uint32_t traced;
} Device;

typedef struct {
    SchedParams params;
    Pace paces[MOST_DEVICES];
    Device devices[MOST_DEVICES];
    double jitter; // A unit takes up to this share longer or shorter.
    uint64_t random;
    uint8_t *times_done; // For each tile and sample.
    int64_t now_ns, longest_unit_ns;
    unsigned races;
} World;

static World world_with(uint32_t device_count, uint32_t tile_count, uint32_t samples)
{
    World world = {.params = {.device_count = device_count,
                              .tile_count = tile_count,
                              .tile_pixels = 1024,
                              .group_count = 1,
                              .end_sample = samples,
                              .unit_ns = 50 * NS_PER_MS,
                              .pass_ns = 2 * NS_PER_SECOND}};
    for (uint32_t i = 0; i < device_count; i++) {
        world.paces[i] = (Pace){.first_paths = 1024, .most_paths = 1 << 26, .most_pixels = 1 << 20};
        world.devices[i] = (Device){.rate = 1e-3, .hang_ns = NEVER, .drop_ns = NEVER};
    }
    return world;
}

static void record(World *world, WorkRange range)
{
    REQUIRE(range.first_tile + range.tile_count <= world->params.tile_count &&
            range.first_sample >= world->params.first_sample &&
            range.first_sample + range.sample_count <= world->params.end_sample);
    for (size_t tile = range.first_tile; tile < range.first_tile + range.tile_count; tile++)
        for (size_t sample = range.first_sample; sample < range.first_sample + range.sample_count;
             sample++)
            world->times_done[tile * world->params.end_sample + sample]++;
}

// As the backend does. Returns how many it has to trace for this unit.
static uint32_t trace_light_paths(const World *world, Device *device, const Unit *unit)
{
    if (!span_holds(device->held, work_samples(unit->range))) {
        device->held = work_samples(unit->range);
        device->traced = 0;
    }
    uint32_t end = (device->held.end - device->held.first) * world->params.light_paths;
    uint32_t before = device->traced;
    device->traced =
        MAX_OF(before, unit->range.tile_count ? end : MIN_OF(end, unit->light_path_end));
    return device->traced - before;
}

static void start_units(World *world, Scheduler *scheduler, uint32_t index)
{
    Device *device = &world->devices[index];
    for (Unit unit; sched_take(scheduler, index, world->now_ns, &unit);) {
        REQUIRE(device->count < SCHED_UNITS_PER_DEVICE &&
                (work_size(unit.range) > 0 || unit.light_path_end));
        REQUIRE(unit.range.tile_count == 1 || unit.range.tile_count * world->params.tile_pixels <=
                                                  world->paces[index].most_pixels);
        double factor = 1 + world->jitter * (2 * random_unit(&world->random) - 1);
        double paths = (double)work_size(unit.range) * world->params.tile_pixels +
                       trace_light_paths(world, device, &unit);
        int64_t busy_ns = 50 * NS_PER_US + (int64_t)(paths / device->rate * factor);
        device->units[device->count] = unit;
        device->busy_ns[device->count] = busy_ns;
        device->end_ns[device->count] =
            (device->count ? device->end_ns[device->count - 1] : world->now_ns) + busy_ns;
        device->count++;
        world->longest_unit_ns = MAX_OF(world->longest_unit_ns, busy_ns);
        world->races += unit.racing;
    }
}

static void step_device(World *world, Scheduler *scheduler, uint32_t index)
{
    Device *device = &world->devices[index];
    if (device->dropped || world->now_ns < device->join_ns)
        return;
    if (!device->joined)
        sched_join(scheduler, index,
                   world->params.group_count > 1 && index < 2 ? index : SCHED_ANY_GROUP);
    device->joined = true;
    if (world->now_ns >= device->drop_ns) {
        sched_drop(scheduler, index);
        device->dropped = true;
    } else if (world->now_ns < device->hang_ns) {
        if (device->count && world->now_ns >= device->end_ns[0]) {
            if (sched_finish(scheduler, index, world->now_ns, device->busy_ns[0]))
                record(world, device->units[0].range);
            device->units[0] = device->units[1];
            device->end_ns[0] = device->end_ns[1];
            device->busy_ns[0] = device->busy_ns[1];
            device->count--;
            device->units_done++;
        }
        start_units(world, scheduler, index);
    }
}

static Scheduler *start(World *world)
{
    world->params.paces = world->paces;
    Scheduler *scheduler = sched_create(&world->params);
    REQUIRE(scheduler);
    return scheduler;
}

// Checks that each sample was done exactly once, and returns how many each pixel got.
static uint32_t run(World *world)
{
    Scheduler *scheduler = start(world);
    world->times_done =
        NEW_ARRAY(uint8_t, (size_t)world->params.tile_count * world->params.end_sample);
    REQUIRE(world->times_done);
    while (!sched_is_done(scheduler)) {
        world->now_ns += 200 * NS_PER_US;
        CHECK(world->now_ns < 600 * NS_PER_SECOND, "the frame never ends");
        for (uint32_t i = 0; i < world->params.device_count; i++)
            step_device(world, scheduler, i);
    }
    uint32_t end = sched_complete_samples(scheduler);
    for (size_t i = 0; i < (size_t)world->params.tile_count * world->params.end_sample; i++) {
        size_t sample = i % world->params.end_sample;
        REQUIRE(world->times_done[i] == (sample >= world->params.first_sample && sample < end));
    }
    REQUIRE(sched_progress(scheduler, world->now_ns) == 1);
    sched_destroy(scheduler);
    free(world->times_done);
    return end;
}

TEST(every_sample_is_done_exactly_once_whatever_happens)
{
    unsigned races = 0;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        uint64_t random = seed;
        uint32_t devices = 1 + random_below(&random, MOST_DEVICES),
                 groups = devices > 2 && seed % 5 == 0 ? 2 : 1;
        uint32_t tiles = groups * (1 + random_below(&random, seed % 3 ? 60 : 3));
        World world = world_with(devices, tiles, 1 + random_below(&random, 40));
        world.params.first_sample = random_below(&random, world.params.end_sample);
        world.params.group_count = groups;
        world.params.lock_step = seed % 4 == 0;
        world.params.light_paths = seed % 7 < 2 ? 4096U << random_below(&random, 4) : 0;
        world.params.channels = seed % 2 ? 3 : 300;
        world.jitter = 0.9;
        for (uint32_t i = 0; i < devices; i++) {
            Device *device = &world.devices[i];
            device->rate = 1e-4 * pow(1000, random_unit(&random));
            device->join_ns = random_below(&random, 30) * NS_PER_MS;
            world.paces[i].most_pixels = 1U << (8 + random_below(&random, 10));
            world.paces[i].most_light_paths = 1U << (12 + random_below(&random, 8));
            world.paces[i].is_host = seed % 3 == 1 && i + 1 == devices;
            // The last device always survives.
            if (i + 1 < devices && random_below(&random, 2)) {
                device->hang_ns = random_below(&random, 100) * NS_PER_MS;
                device->drop_ns =
                    device->hang_ns + (int64_t)random_below(&random, 2) * 300 * NS_PER_MS;
            }
        }
        CHECK(run(&world) == world.params.end_sample, "seed %llu", (unsigned long long)seed);
        races += world.races;
    }
    REQUIRE(races > 100);
}

// For a frame of about a second.
static double efficiency(const double *speeds, uint32_t count, bool lock_step)
{
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += speeds[i];
    World world = world_with(count, 510, (uint32_t)(total * 2));
    world.params.lock_step = lock_step;
    world.jitter = 0.1;
    for (uint32_t i = 0; i < count; i++)
        world.devices[i].rate = speeds[i] * 1e-3;
    double paths = 510.0 * 1024 * run(&world);
    REQUIRE(world.longest_unit_ns < 200 * NS_PER_MS);
    return paths / (total * 1e-3) / (double)world.now_ns;
}

TEST(like_and_unlike_devices_finish_together)
{
    static const double like[] = {5, 5, 5, 5, 5, 5, 5, 5}, unlike[] = {1, 15, 200},
                        crawler[] = {0.02, 200};
    REQUIRE(efficiency(like, 4, false) > 0.97 && efficiency(like, 8, false) > 0.97);
    REQUIRE(efficiency(unlike, 3, false) > 0.97 && efficiency(crawler, 2, false) > 0.98);
    // Equal shares go at three times the speed of the slowest.
    CHECK_WITHIN_SHARE(efficiency(unlike, 3, true), 3.0 / 216, 0.05);
}

TEST(devices_seldom_repeat_each_others_light_paths)
{
    static const double rates[][3] = {{5, 5, 5}, {1, 15, 200}, {0.02, 0.02, 200}};
    for (size_t mix = 0; mix < COUNT_OF(rates); mix++) {
        double total = rates[mix][0] + rates[mix][1] + rates[mix][2];
        World world = world_with(3, 256, (uint32_t)(total * 8));
        world.params.light_paths = 256 * 1024;
        world.jitter = 0.1;
        for (uint32_t i = 0; i < 3; i++) {
            world.devices[i].rate = rates[mix][i] * 1e-3;
            world.paces[i].most_light_paths = 1 << 22;
        }
        double paths = 2.0 * 256 * 1024 * run(&world);
        double reached = paths / (total * 1e-3) / (double)world.now_ns;
        CHECK(reached > 0.95, "mix %zu reaches %g of its speed", mix, reached);
    }
}

TEST(a_hung_device_does_not_hold_the_frame_until_its_timeout)
{
    World world = world_with(2, 100, 10);
    world.devices[0].hang_ns = 100 * NS_PER_MS;
    run(&world);
    REQUIRE(world.races > 0 && world.now_ns < 1100 * NS_PER_MS);
}

// A CPU with a hundredth of a GPU's speed, which is known from earlier frames.
static World world_with_minor_cpu(uint32_t samples)
{
    World world = world_with(2, 100, samples);
    for (int i = 0; i < 2; i++) {
        world.devices[i].rate = world.paces[i].rate = world.paces[i].slowest_rate = i ? 1e-4 : 1e-2;
        world.paces[i].largest_timed = world.devices[i].rate * 50e6;
    }
    world.paces[1].is_host = true;
    return world;
}

TEST(a_minor_cpu_sits_out_a_short_frame_unless_the_gpu_hangs)
{
    World brief = world_with_minor_cpu(100), lengthy = world_with_minor_cpu(1000),
          hanging = world_with_minor_cpu(10);
    hanging.devices[0].hang_ns = 20 * NS_PER_MS;
    run(&brief);
    run(&lengthy);
    run(&hanging);
    REQUIRE(!brief.devices[1].units_done && lengthy.devices[1].units_done > 100);
    REQUIRE(hanging.devices[1].units_done);
}

TEST(a_minor_cpu_waits_a_moment_for_a_gpu_that_is_late_or_still_loading)
{
    for (int is_loading = 0; is_loading < 2; is_loading++) {
        World world = world_with_minor_cpu(10);
        Scheduler *scheduler = start(&world);
        Unit unit;
        sched_join(scheduler, 1, SCHED_ANY_GROUP);
        if (is_loading) {
            sched_expect(scheduler, 0, 0);
        } else {
            sched_join(scheduler, 0, SCHED_ANY_GROUP);
            REQUIRE(sched_take(scheduler, 0, 0, &unit));
        }
        REQUIRE(!sched_take(scheduler, 1, 150 * NS_PER_MS, &unit));
        REQUIRE(sched_take(scheduler, 1, 300 * NS_PER_MS, &unit));
        sched_destroy(scheduler);
    }
}

TEST(a_cpu_that_starts_first_takes_little_and_leaves_the_gpu_a_deep_pass)
{
    World world = world_with(2, 2000, 64);
    world.params.first_depth = 16;
    world.params.least_ns_per_pixel = 150;
    world.paces[1].is_host = true;
    pace_record(&world.paces[1], 1e5, 20 * NS_PER_MS);
    Scheduler *scheduler = start(&world);
    Unit unit;
    sched_join(scheduler, 1, SCHED_ANY_GROUP);
    sched_expect(scheduler, 0, 0);
    REQUIRE(sched_take(scheduler, 1, 0, &unit));
    REQUIRE(unit.range.sample_count == 16 && unit.range.tile_count == 1);
    // Once the GPU is given up, units have their usual 50 ms.
    sched_drop(scheduler, 0);
    REQUIRE(sched_take(scheduler, 1, 0, &unit) && unit.range.tile_count == 15);
    sched_destroy(scheduler);
}

TEST(a_frame_of_a_fast_device_ends_with_a_small_result)
{
    World world = world_with(1, 1000, 16);
    world.params.first_depth = 16;
    world.params.channels = 3;
    pace_record(&world.paces[0], 2e7, 20 * NS_PER_MS);
    Scheduler *scheduler = start(&world);
    Unit first, last;
    sched_join(scheduler, 0, SCHED_ANY_GROUP);
    REQUIRE(sched_take(scheduler, 0, 0, &first) && sched_take(scheduler, 0, 0, &last));
    REQUIRE(last.range.first_tile == first.range.tile_count && last.range.tile_count < 250);
    REQUIRE(work_size(first.range) + work_size(last.range) == 16000);
    sched_destroy(scheduler);
}

TEST(a_device_that_was_never_timed_rescues_the_last_unit)
{
    World world = world_with(2, 1, 1);
    world.devices[0].hang_ns = NS_PER_MS;
    world.devices[1].join_ns = 10 * NS_PER_MS;
    run(&world);
    REQUIRE(world.races == 1 && world.now_ns < 20 * NS_PER_MS);
}

TEST(a_third_device_rescues_a_unit_from_two_that_hang)
{
    World world = world_with(3, 1, 1);
    world.devices[0].hang_ns = NS_PER_MS;
    world.devices[1].join_ns = 10 * NS_PER_MS;
    world.devices[1].hang_ns = 11 * NS_PER_MS;
    world.devices[2].join_ns = 20 * NS_PER_MS;
    run(&world);
    REQUIRE(world.races == 2 && world.now_ns < 30 * NS_PER_MS);
}

TEST(a_time_budget_ends_on_time_with_even_samples)
{
    World world = world_with(3, 50, 100000);
    world.params.budget_ns = 3 * NS_PER_SECOND;
    world.jitter = 0.2;
    REQUIRE(run(&world) > 100);
    CHECK_WITHIN_SHARE(seconds_from_ns(world.now_ns), 3, 0.02);
}

RUN_TESTS(CASE(every_sample_is_done_exactly_once_whatever_happens),
          CASE(like_and_unlike_devices_finish_together),
          CASE(devices_seldom_repeat_each_others_light_paths),
          CASE(a_hung_device_does_not_hold_the_frame_until_its_timeout),
          CASE(a_minor_cpu_sits_out_a_short_frame_unless_the_gpu_hangs),
          CASE(a_minor_cpu_waits_a_moment_for_a_gpu_that_is_late_or_still_loading),
          CASE(a_cpu_that_starts_first_takes_little_and_leaves_the_gpu_a_deep_pass),
          CASE(a_frame_of_a_fast_device_ends_with_a_small_result),
          CASE(a_device_that_was_never_timed_rescues_the_last_unit),
          CASE(a_third_device_rescues_a_unit_from_two_that_hang),
          CASE(a_time_budget_ends_on_time_with_even_samples))
