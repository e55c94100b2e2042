// tessera bench
#include <stdio.h>

#include "backend/opencl/traversal_bench.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/option_table.h"
#include "cli/report.h"
#include "cli/setup.h"

#define DEFAULT_SECONDS 2
#define HEALTH_CHECK_NS (200 * NS_PER_MS)
#define MAX_SIMULATED_DEVICES 64

// One frame on the devices from `first` to before `end`.
typedef struct {
    size_t first, end;
    bool lock_step;
    double seconds, samples_per_second, rays_per_second;
    double efficiency; // Its speed over the sum of those devices' speeds alone.
    Diagnosis diagnosis;
} Trial;

typedef struct {
    Settings *settings;
    Rig rig;
    FrameJob job;
    Stage stage;
    View view;
    Film *film;
    LIST(Trial) trials;                      // Each device alone comes first.
    RaySetSpeed (*traversal)[RAY_SET_COUNT]; // For each device, if it was measured.
    double *ready_seconds;                   // For each device.
    uint64_t peak_memory_bytes;              // Up to the end of rendering.
} Bench;

static bool add_simulated_devices(DeviceList *devices, const char *text, Error *error)
{
    double speeds[MAX_SIMULATED_DEVICES];
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    bool ok = count <= MAX_SIMULATED_DEVICES && parse_numbers(text, ',', speeds, count);
    for (uint32_t i = 0; ok && i < count; i++) {
        DeviceInfo device = {.index = i,
                             .platform = "simulated",
                             .type = DEVICE_SIMULATOR,
                             .simulated_speed = 1e6 * speeds[i]};
        snprintf(device.id, sizeof device.id, "simulated-%u", i);
        snprintf(device.name, sizeof device.name, "simulated, %g Msamples/s", speeds[i]);
        ok = speeds[i] >= 0.01 && speeds[i] <= 1e4;
        if (!LIST_PUSH(*devices, device))
            return FAIL_MEMORY(error);
    }
    return ok ||
           FAIL(error, STATUS_USAGE,
                "--simulate \"%s\": expected up to %d speeds from 0.01 to 10000, such as 1,15,200",
                text, MAX_SIMULATED_DEVICES);
}

static bool render_frame(Bench *bench, const FrameJob *job, FrameStatus *frame, Error *error)
{
    Renderer *renderer = bench->rig.renderer;
    film_clear(bench->film);
    if (!renderer_start_frame(renderer, job, error))
        return false;
    for (bool healthy = true; healthy;) {
        *frame = renderer_wait(renderer, clock_now_ns() + HEALTH_CHECK_NS);
        for (size_t i = 0; i < renderer_device_count(renderer); i++)
            healthy &= renderer_device_status(renderer, i).health == HEALTH_OK;
        if (healthy && frame->state == FRAME_DONE)
            return true;
    }
    renderer_stop_frame(renderer);
    return FAIL(error, STATUS_DEVICE, "a device dropped out; leave it out with --devices");
}

// Another device's compiler would otherwise take cores from the first measurement.
static void wait_until_ready(Renderer *renderer)
{
    for (size_t i = 0; i < renderer_device_count(renderer); i++)
        for (DeviceStatus status; status = renderer_device_status(renderer, i),
                                  status.health == HEALTH_OK && !status.ready_ns;)
            renderer_wait(renderer, clock_now_ns() + 10 * NS_PER_MS);
}

static bool run_trial(Bench *bench, Trial trial, Error *error)
{
    Renderer *renderer = bench->rig.renderer;
    char line[64];
    snprintf(line, sizeof line, "measuring, run %zu...", bench->trials.count + 1);
    cli_show_progress(line);
    for (size_t i = 0; i < renderer_device_count(renderer); i++)
        renderer_enable_device(renderer, i, i >= trial.first && i < trial.end);
    FrameJob job = bench->job;
    job.film = bench->film;
    job.camera = view_camera_frame(&bench->view, bench->stage.packed);
    job.lock_step = trial.lock_step;
    RunRecord run = {.lock_step = trial.lock_step};
    bool ok = render_frame(bench, &job, &run.frame, error) &&
              (run_record_collect(&run, renderer) || FAIL_MEMORY(error));
    if (ok) {
        run.launch_ns = run.frame.start_ns;
        rig_note_other_users(&bench->rig, &run);
        DeviceWork total = run_total_work(&run);
        trial.seconds = seconds_from_ns(run_render_ns(&run));
        trial.samples_per_second = (double)total.samples / trial.seconds;
        trial.rays_per_second = (double)total.rays / trial.seconds;
        trial.diagnosis = diagnose(&run);
        double ideal = 0;
        for (size_t i = trial.first; i < trial.end; i++)
            ideal += i < bench->trials.count ? bench->trials.items[i].samples_per_second
                                             : trial.samples_per_second;
        trial.efficiency = trial.samples_per_second / ideal;
        ok = LIST_PUSH(bench->trials, trial) || FAIL_MEMORY(error);
    }
    free(run.devices);
    return ok;
}

static bool run_trials(Bench *bench, Error *error)
{
    const Settings *settings = bench->settings;
    size_t count = renderer_device_count(bench->rig.renderer);
    bool lock_step = settings->lock_step && !settings->scaling, ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = run_trial(bench, (Trial){.first = i, .end = i + 1, .lock_step = lock_step}, error);
    for (size_t end = settings->scaling ? 2 : MAX_OF(count, 2); ok && end <= count; end++)
        ok =
            run_trial(bench, (Trial){.end = end, .lock_step = lock_step}, error) &&
            (!settings->scaling || run_trial(bench, (Trial){.end = end, .lock_step = true}, error));
    return ok;
}

static bool measure_traversal(Bench *bench, Error *error)
{
    const Settings *settings = bench->settings;
    const DeviceList *list = &bench->rig.selection.devices;
    if (!(bench->traversal = memory_zeroed(list->count, sizeof *bench->traversal)))
        return FAIL_MEMORY(error);
    cli_show_progress("measuring traversal...");
    for (size_t i = 0; i < list->count; i++) {
        TraversalJob job = {&list->items[i],
                            settings->kernel,
                            setup_build_policy(settings),
                            bench->stage.packed,
                            view_camera_frame(&bench->view, bench->stage.packed),
                            bench->view.width,
                            bench->view.height};
        if (!traversal_measure(&job, bench->traversal[i], error))
            return FAIL_AT(error, "device %u", list->items[i].index);
    }
    return true;
}

// The traversal benchmark uploads the scene for itself, and a device may have no room for two.
static bool finish_rendering(Bench *bench, Error *error)
{
    size_t count = bench->rig.selection.devices.count;
    if (!(bench->ready_seconds = NEW_ARRAY(double, count)))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        bench->ready_seconds[i] = seconds_from_ns(
            renderer_device_status(bench->rig.renderer, i).ready_ns - cli_launch_ns());
    bench->peak_memory_bytes = process_peak_memory_bytes();
    bench->rig.left_thread |= !renderer_destroy(bench->rig.renderer);
    bench->rig.renderer = NULL;
    return true;
}

static bool measure(Bench *bench, Error *error)
{
    const Settings *settings = bench->settings;
    wait_until_ready(bench->rig.renderer);
    if (!settings->traversal &&
        !((bench->film = film_create(view_film_shape(&bench->view, bench->stage.packed), error)) &&
          run_trials(bench, error)))
        return false;
    return finish_rendering(bench, error) &&
           (settings->scaling || settings->simulated_speeds || measure_traversal(bench, error));
}

static json_t *traversal_to_json(const Bench *bench)
{
    const DeviceList *list = &bench->rig.selection.devices;
    json_t *sets = json_array();
    for (size_t i = 0; bench->traversal && i < list->count; i++)
        for (int set = 0; set < RAY_SET_COUNT; set++)
            sets = json_appended(
                sets, json_pack("{si,si,sI,sf}", "device", list->items[i].index, "bounce", set,
                                "rays", (json_int_t)bench->traversal[i][set].rays,
                                "rays_per_second", bench->traversal[i][set].rays_per_second));
    return sets;
}

static json_t *bench_to_json(const Bench *bench)
{
    const DeviceList *list = &bench->rig.selection.devices;
    json_t *devices = json_array(), *trials = json_array();
    for (size_t i = 0; i < list->count; i++)
        devices = json_appended(
            devices, json_extended(device_to_json(&list->items[i]),
                                   json_pack("{sf}", "ready_seconds", bench->ready_seconds[i])));
    for (const Trial *trial = bench->trials.items;
         trial < bench->trials.items + bench->trials.count; trial++) {
        json_t *indices = json_array();
        for (size_t i = trial->first; i < trial->end; i++)
            indices = json_appended(indices, json_integer(list->items[i].index));
        // clang-format off
        trials = json_appended(trials, json_pack("{so,ss,sf,sf,sf,sf,ss}",
            "devices", indices,
            "sync", trial->lock_step ? "finish" : "events",
            "seconds", trial->seconds,
            "samples_per_second", trial->samples_per_second,
            "rays_per_second", trial->rays_per_second,
            "efficiency", trial->efficiency,
            "bottleneck_kind", bottleneck_name(trial->diagnosis.bottleneck)));
    }
    return json_pack("{sb,si,si,si,sf,sf,sI,so,so,so}",
        "simulated", bench->settings->simulated_speeds != NULL,
        "width", (int)bench->view.width,
        "height", (int)bench->view.height,
        "bounces", (int)bench->settings->bounces,
        "load_seconds", seconds_from_ns(bench->rig.load_ns),
        "build_seconds", seconds_from_ns(bench->rig.pack_ns),
        "peak_memory_bytes", (json_int_t)bench->peak_memory_bytes,
        "devices", devices,
        "runs", trials,
        "traversal", traversal_to_json(bench));
    // clang-format on
}

static void write_table(const Bench *bench, Buffer *output)
{
    const DeviceList *list = &bench->rig.selection.devices;
    const char *scene = bench->settings->stage.scene_path;
    buffer_printf(
        output,
        "%s at %ux%u, %u bounces: read in %.2f s, trees built in %.2f s, peak host memory %s\n",
        scene ? scene : "Built-in scene", bench->view.width, bench->view.height,
        bench->settings->bounces, seconds_from_ns(bench->rig.load_ns),
        seconds_from_ns(bench->rig.pack_ns), text_bytes(bench->peak_memory_bytes).text);
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(output, "  device %u: %s, ready after %.2f s\n", list->items[i].index,
                      list->items[i].name, bench->ready_seconds[i]);
    if (bench->settings->simulated_speeds)
        buffer_append_text(output,
                           "The figures below are simulated: the devices only take time.\n");
    if (bench->trials.count)
        buffer_printf(output, "\n%-10s %-7s %8s %12s %10s %11s  %s\n", "devices", "sync", "seconds",
                      "Msamples/s", "Mrays/s", "efficiency", "limit");
    for (const Trial *trial = bench->trials.items;
         trial < bench->trials.items + bench->trials.count; trial++) {
        char name[32];
        if (trial->end - trial->first == 1)
            snprintf(name, sizeof name, "%u alone", list->items[trial->first].index);
        else
            snprintf(name, sizeof name, "first %zu", trial->end);
        buffer_printf(output, "%-10s %-7s %8.2f %12.3f %10.1f %10.1f%%  %s\n", name,
                      trial->lock_step ? "finish" : "events", trial->seconds,
                      trial->samples_per_second / 1e6, trial->rays_per_second / 1e6,
                      100 * trial->efficiency, bottleneck_name(trial->diagnosis.bottleneck));
    }
}

static void write_traversal(const Bench *bench, Buffer *output)
{
    const DeviceList *list = &bench->rig.selection.devices;
    buffer_printf(output, "\nTraversal alone, in Mrays/s\n%-10s %10s %10s %10s\n", "device",
                  "camera", "bounce 1", "bounce 2");
    for (size_t i = 0; i < list->count; i++) {
        buffer_printf(output, "%-10u", list->items[i].index);
        for (int set = 0; set < RAY_SET_COUNT; set++)
            buffer_printf(output, " %10.1f", bench->traversal[i][set].rays_per_second / 1e6);
        buffer_append_text(output, "\n");
    }
}

static int run_bench(Settings *settings)
{
    Bench bench = {.settings = settings};
    Error error;
    Buffer output = {0};
    if (!settings->spp && settings->seconds == 0)
        settings->seconds = DEFAULT_SECONDS;
    if (!settings->view.width) {
        settings->view.width = 640;
        settings->view.height = 360;
    }
    bool ok =
        (!settings->traversal || (!settings->scaling && !settings->simulated_speeds) ||
         FAIL(&error, STATUS_USAGE, "--traversal goes with neither --scaling nor --simulate")) &&
        (!settings->simulated_speeds ||
         add_simulated_devices(&bench.rig.selection.devices, settings->simulated_speeds, &error)) &&
        setup_start_rig(&bench.rig, settings, setup_renderer_options(settings), &bench.job,
                        &error) &&
        rig_read(&bench.rig, &settings->stage, &bench.stage, &error) &&
        stage_choose_view(&bench.stage, &settings->view, &bench.view, &error) &&
        rig_pack(&bench.rig, &bench.stage, &error) && measure(&bench, &error);
    if (ok && settings->json)
        text_append_json(&output, bench_to_json(&bench));
    else if (ok)
        write_table(&bench, &output);
    if (ok && !settings->json && bench.traversal)
        write_traversal(&bench, &output);
    int status = ok ? cli_print(&output) : cli_fail(&error);
    setup_free_rig(&bench.rig);
    film_destroy(bench.film);
    stage_free(&bench.stage);
    free(bench.trials.items);
    free(bench.traversal);
    free(bench.ready_seconds);
    return status;
}

const Command bench_command = {
    .name = "bench",
    .usage = "bench [SCENE] [OPTIONS]",
    .summary = "Measure each device and all together (by default for 2 s each, at 640x360)",
    .examples = "  tessera bench\n"
                "  tessera bench room.glb --size 1920x1080 --spp 256 --bounces 8 --devices gpu\n"
                "  tessera bench room.glb --traversal --size 3840x2160\n"
                "  tessera bench --scaling --simulate 1,15,200\n",
    .options = OPTIONS_SCENE | OPTIONS_PICTURE | OPTIONS_DEVICE_CHOICE | OPTIONS_SCHEDULING |
               OPTIONS_JSON | OPTIONS_BENCH,
    .most_arguments = 1,
    .run = run_bench,
};
