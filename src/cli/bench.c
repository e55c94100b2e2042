// tessera bench
#include <stdio.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"
#include "session/benchmark.h"

#define DEFAULT_SECONDS "2"
#define HEALTH_CHECK_NS (200 * NS_PER_MS)
#define MAX_SIMULATED_DEVICES 64

// One frame on the devices from `first` to before `end`.
typedef struct {
    size_t first, end;
    bool lock_step;
    double seconds, samples_per_second, rays_per_second;
    double efficiency; // Its speed over the sum of those devices' speeds alone.
    const char *bottleneck_kind;
} Trial;

typedef struct {
    const Settings *settings;
    const char *scene_path;
    Session *session;
    View view;
    LIST(Trial) trials;                             // Each device alone comes first.
    TraversalSpeed (*traversal)[TRAVERSAL_BOUNCES]; // For each device, if it was measured.
    double *ready_seconds;                          // For each device.
    uint64_t peak_memory_bytes;                     // Up to the end of rendering.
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

static bool are_all_healthy(Session *session)
{
    for (size_t i = 0; i < session_devices(session)->count; i++)
        if (session_device_status(session, i).health != HEALTH_OK)
            return false;
    return true;
}

static bool render_image(const Bench *bench, bool lock_step, Error *error)
{
    Settings settings = *bench->settings;
    settings.lock_step = lock_step;
    if (!session_start(bench->session, &settings, error))
        return false;
    JobStatus status;
    do {
        status = session_poll(bench->session, clock_now_ns() + HEALTH_CHECK_NS);
        if (!are_all_healthy(bench->session))
            return FAIL(error, STATUS_DEVICE, "a device dropped out; leave it out with --devices");
    } while (job_is_running(status.state));
    *error = status.error;
    return status.state == JOB_DONE;
}

static bool run_trial(Bench *bench, Trial trial, Error *error)
{
    char line[64];
    snprintf(line, sizeof line, "measuring, run %zu...", bench->trials.count + 1);
    cli_show_progress(line);
    for (size_t i = 0; i < session_devices(bench->session)->count; i++)
        session_enable_device(bench->session, i, i >= trial.first && i < trial.end);
    Report report;
    if (!render_image(bench, trial.lock_step, error) ||
        !session_report(bench->session, &report, error))
        return false;
    trial.seconds = report.render_seconds;
    trial.samples_per_second = (double)report.total.samples / trial.seconds;
    trial.rays_per_second = (double)report.total.rays / trial.seconds;
    trial.bottleneck_kind = report.render_bottleneck_kind;
    report_free(&report);
    double ideal = 0;
    for (size_t i = trial.first; i < trial.end; i++)
        ideal += i < bench->trials.count ? bench->trials.items[i].samples_per_second
                                         : trial.samples_per_second;
    trial.efficiency = trial.samples_per_second / ideal;
    return LIST_PUSH(bench->trials, trial) || FAIL_MEMORY(error);
}

static bool run_trials(Bench *bench, Error *error)
{
    bool scaling = bench->settings->scaling, lock_step = bench->settings->lock_step && !scaling;
    size_t count = session_devices(bench->session)->count;
    for (size_t i = 0; i < count; i++)
        if (!run_trial(bench, (Trial){.first = i, .end = i + 1, .lock_step = lock_step}, error))
            return false;
    for (size_t end = scaling ? 2 : MAX_OF(count, 2); end <= count; end++) {
        if (!run_trial(bench, (Trial){.end = end, .lock_step = lock_step}, error))
            return false;
        if (scaling && !run_trial(bench, (Trial){.end = end, .lock_step = true}, error))
            return false;
    }
    return true;
}

static bool measure_traversal(Bench *bench, Error *error)
{
    size_t count = session_devices(bench->session)->count;
    bench->traversal = memory_zeroed(count, sizeof *bench->traversal);
    if (!bench->traversal)
        return FAIL_MEMORY(error);
    cli_show_progress("measuring traversal...");
    for (size_t i = 0; i < count; i++)
        if (!session_time_traversal(bench->session, &bench->view, i, bench->traversal[i], error))
            return false;
    return true;
}

static bool measure(Bench *bench, Error *error)
{
    const Settings *settings = bench->settings;
    size_t count = session_devices(bench->session)->count;
    // Another device's compiler would otherwise take cores from the first measurement.
    session_await_ready(bench->session);
    bench->ready_seconds = NEW_ARRAY(double, count);
    if (!bench->ready_seconds)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        bench->ready_seconds[i] =
            seconds_from_ns(session_device_status(bench->session, i).ready_ns - cli_launch_ns());
    if (!settings->traversal && !run_trials(bench, error))
        return false;
    bench->peak_memory_bytes = process_peak_memory_bytes();
    return settings->scaling || settings->simulated_speeds || measure_traversal(bench, error);
}

static json_t *traversal_to_json(const Bench *bench)
{
    const DeviceList *list = session_devices(bench->session);
    json_t *sets = json_array();
    for (size_t i = 0; bench->traversal && i < list->count; i++)
        for (int set = 0; set < TRAVERSAL_BOUNCES; set++)
            sets = json_appended(
                sets, json_pack("{si,si,sI,sf}", "device", list->items[i].index, "bounce", set,
                                "rays", (json_int_t)bench->traversal[i][set].rays,
                                "rays_per_second", bench->traversal[i][set].rays_per_second));
    return sets;
}

static json_t *bench_to_json(const Bench *bench)
{
    const DeviceList *list = session_devices(bench->session);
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
            "bottleneck_kind", trial->bottleneck_kind));
    }
    return json_pack("{sb,si,si,si,sf,sf,sI,so,so,so}",
        "simulated", bench->settings->simulated_speeds != NULL,
        "width", (int)bench->view.width,
        "height", (int)bench->view.height,
        "bounces", (int)bench->settings->bounces,
        "load_seconds", session_read_seconds(bench->session),
        "build_seconds", session_pack_seconds(bench->session),
        "peak_memory_bytes", (json_int_t)bench->peak_memory_bytes,
        "devices", devices,
        "runs", trials,
        "traversal", traversal_to_json(bench));
    // clang-format on
}

static void write_table(const Bench *bench, Buffer *output)
{
    const DeviceList *list = session_devices(bench->session);
    const char *scene = bench->scene_path;
    buffer_printf(
        output,
        "%s at %ux%u, %u bounces: read in %.2f s, trees built in %.2f s, peak host memory %s\n",
        scene ? scene : "Built-in scene", bench->view.width, bench->view.height,
        bench->settings->bounces, session_read_seconds(bench->session),
        session_pack_seconds(bench->session), text_bytes(bench->peak_memory_bytes).text);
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
                      100 * trial->efficiency, trial->bottleneck_kind);
    }
}

static void write_traversal(const Bench *bench, Buffer *output)
{
    const DeviceList *list = session_devices(bench->session);
    buffer_printf(output, "\nTraversal alone, in Mrays/s\n%-10s %10s %10s %10s\n", "device",
                  "camera", "bounce 1", "bounce 2");
    for (size_t i = 0; i < list->count; i++) {
        buffer_printf(output, "%-10u", list->items[i].index);
        for (int set = 0; set < TRAVERSAL_BOUNCES; set++)
            buffer_printf(output, " %10.1f", bench->traversal[i][set].rays_per_second / 1e6);
        buffer_append_text(output, "\n");
    }
}

static bool load_scene(Bench *bench, Error *error)
{
    LoadedScene loaded;
    bool ok = session_read_scene(bench->session, &loaded, bench->scene_path, bench->settings,
                                 cli_notifier(), error);
    if (ok) {
        Framing framing = loaded_scene_framing(&loaded);
        ok = view_choose(&framing, &bench->settings->view, &bench->view, error);
    }
    if (ok)
        ok = session_set_scene(bench->session, &loaded, SCENE_FINAL, error);
    loaded_scene_free(&loaded);
    return ok && session_pack_scene(bench->session, error);
}

static bool set_up(Bench *bench, Settings *settings, Error *error)
{
    if (settings->traversal && (settings->scaling || settings->simulated_speeds))
        return FAIL(error, STATUS_USAGE, "--traversal goes with neither --scaling nor --simulate");
    if (!settings->spp && settings->seconds == 0 &&
        !settings_set(settings, "time", DEFAULT_SECONDS, error))
        return false;
    Selection selection = {0};
    if (settings->simulated_speeds &&
        !add_simulated_devices(&selection.devices, settings->simulated_speeds, error)) {
        selection_free(&selection);
        return false;
    }
    bench->session = cli_create_session(settings, selection, error);
    if (!bench->session || !session_await_devices(bench->session, error))
        return false;
    return load_scene(bench, error);
}

static int run_bench(CommandLine *line)
{
    const Settings *settings = &line->settings;
    Bench bench = {.settings = settings, .scene_path = command_line_scene(line)};
    Error error;
    Buffer output = {0};
    // General kernels would be measured in place of the scene's own. Drivers' processes inherit it.
    bool ok = setenv("TESSERA_WAIT_FOR_KERNELS", "1", 1) == 0 || FAIL_MEMORY(&error);
    if (ok)
        ok = set_up(&bench, &line->settings, &error);
    if (ok)
        ok = measure(&bench, &error);
    if (ok && settings->json)
        text_append_json(&output, bench_to_json(&bench));
    else if (ok)
        write_table(&bench, &output);
    if (ok && !settings->json && bench.traversal)
        write_traversal(&bench, &output);
    int status = ok ? cli_print(&output) : cli_fail(&error);
    cli_destroy_session(bench.session);
    free(bench.trials.items);
    free(bench.traversal);
    free(bench.ready_seconds);
    return status;
}

static const SettingOverride overrides[] = {
    {.name = "size", .fallback = "640x360"},
    {.name = "spp", .fallback_note = "as many as --time allows"},
    {.name = "time",
     .help = "Of each run",
     .fallback_note = DEFAULT_SECONDS ", unless --spp is given"},
    {0},
};

const Command bench_command = {
    .name = "bench",
    .usage = "bench [SCENE] [OPTIONS]",
    .summary = "Measure each device and all together",
    .examples = "  tessera bench\n"
                "  tessera bench room.glb --size 1920x1080 --spp 256 --bounces 8 --devices gpu\n"
                "  tessera bench room.glb --traversal --size 3840x2160\n"
                "  tessera bench --scaling --simulate 1,15,200\n",
    .user = FOR_BENCH,
    .overrides = overrides,
    .most_arguments = 1,
    .run = run_bench,
};
