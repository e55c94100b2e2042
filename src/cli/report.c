#include "cli/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"

json_t *device_to_json(const DeviceInfo *device)
{
    return json_pack("{si,so,so,so,ss}", "index", (int)device->index, "id",
                     text_to_json(device->id), "name", text_to_json(device->name), "platform",
                     text_to_json(device->platform), "type", device_type_name(device->type));
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

// Why a device did less than one would expect, or "".
static void write_note(const DeviceStatus *status, Buffer *note)
{
    if (status->health != HEALTH_OK)
        buffer_append_text(note, status->reason);
    else if (!status->ready_ns)
        buffer_printf(note, "it was still %s when the frame ended",
                      status->activity ? status->activity : "starting");
    else if (!status->work.samples)
        buffer_append_text(note, "the others finished the frame before it had a result");
    else if (status->inexact)
        buffer_append_text(note, "its arithmetic is not bit-exact");
}

static json_t *device_record_to_json(const RunRecord *run, const DeviceRecord *device,
                                     uint64_t all_samples)
{
    const DeviceStatus *status = &device->status;
    const DeviceWork *work = &status->work;
    Buffer note = {0};
    write_note(status, &note);
    // clang-format off
    json_t *figures = json_pack("{ss,so,sb,sI,sf,sI,sI,sI,sf,sf,sf,sf,sf,sf,sf,so}",
        "status", health_name(status->health),
        "note", text_to_json(buffer_text(&note)),
        "exact", !status->inexact,
        "samples", (json_int_t)work->samples,
        "share", ratio((double)work->samples, (double)all_samples),
        "rays", (json_int_t)work->rays,
        "units", (json_int_t)work->units,
        "duplicate_samples", (json_int_t)work->duplicate_samples,
        "busy_seconds", seconds_from_ns(work->busy_ns),
        "transfer_seconds", seconds_from_ns(work->transfer_ns),
        "idle_seconds", seconds_from_ns(run_idle_ns(run, work)),
        "barrier_seconds", seconds_from_ns(work->barrier_ns),
        "host_cpu_seconds", seconds_from_ns(work->host_cpu_ns),
        "host_starved_seconds", seconds_from_ns(work->host_starved_ns),
        "longest_launch_seconds", seconds_from_ns(work->longest_launch_ns),
        "ready_seconds", status->ready_ns ? json_real(seconds_from_ns(status->ready_ns - run->launch_ns)) : json_null());
    // clang-format on
    buffer_free(&note);
    return json_extended(device_to_json(&status->info), figures);
}

json_t *run_to_json(const RunRecord *run, Film *film)
{
    DeviceWork total = run_total_work(run);
    Diagnosis diagnosis = diagnose(run);
    FilmShape shape = film ? film_shape(film) : (FilmShape){0};
    json_t *devices = json_array();
    for (size_t i = 0; i < run->device_count; i++)
        devices =
            json_appended(devices, device_record_to_json(run, &run->devices[i], total.samples));
    char hash[17];
    snprintf(hash, sizeof hash, "%016" PRIx64, film ? film_hash(film) : 0);
    // clang-format off
    return json_pack("{ss,sb,si,si,si,si,sI,sI,ss,sf,sf,sf,sI,so,ss,so}",
        "version", TESSERA_VERSION,
        "complete", run->frame.state == FRAME_DONE,
        "width", (int)shape.width,
        "height", (int)shape.height,
        "eyes", (int)shape.eyes,
        "spp", (int)run->frame.complete_samples,
        "rays", (json_int_t)total.rays,
        "dropped_samples", (json_int_t)total.dropped_samples,
        "film_hash", hash,
        "startup_seconds", seconds_from_ns(MAX_OF(run->frame.start_ns - run->launch_ns, 0)),
        "render_seconds", seconds_from_ns(run_render_ns(run)),
        "total_seconds", seconds_from_ns(clock_now_ns() - run->launch_ns),
        "peak_memory_bytes", (json_int_t)process_peak_memory_bytes(),
        "bottleneck", text_to_json(diagnosis.sentence),
        "bottleneck_kind", bottleneck_name(diagnosis.bottleneck),
        "devices", devices);
    // clang-format on
}

void run_write_summary(const RunRecord *run, Film *film, Buffer *output)
{
    DeviceWork total = run_total_work(run);
    FilmShape shape = film_shape(film);
    double seconds = seconds_from_ns(run_render_ns(run));
    buffer_printf(output, "%ux%u at %u spp in %s, after %s of start-up: %s samples/s, %s rays/s\n",
                  shape.width, shape.height, run->frame.complete_samples,
                  text_duration(seconds).text,
                  text_duration(seconds_from_ns(run->frame.start_ns - run->launch_ns)).text,
                  text_count(ratio((double)total.samples, seconds)).text,
                  text_count(ratio((double)total.rays, seconds)).text);
    buffer_printf(output, "  %-43s %-7s %6s %9s %9s %9s\n", "device", "status", "share", "busy",
                  "transfer", "idle");
    for (size_t i = 0; i < run->device_count; i++) {
        const DeviceStatus *status = &run->devices[i].status;
        const DeviceWork *work = &status->work;
        buffer_printf(output, "  %-2u %-40.40s %-7s %5.1f%% %7.2f s %7.2f s %7.2f s\n",
                      status->info.index, status->info.name, health_name(status->health),
                      100 * ratio((double)work->samples, (double)total.samples),
                      seconds_from_ns(work->busy_ns), seconds_from_ns(work->transfer_ns),
                      seconds_from_ns(run_idle_ns(run, work)));
        Buffer note = {0};
        if (status->health == HEALTH_OK) // The rest have had their warning.
            write_note(status, &note);
        if (note.size)
            buffer_printf(output, "     (%s)\n", buffer_text(&note));
        buffer_free(&note);
    }
    if (total.samples)
        buffer_printf(output, "%s\n", diagnose(run).sentence);
}
