#include "session/report.h"

#include <math.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "device/program.h"
#include "film/film_file.h"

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
    else if (status->restarts && status->reason[0])
        buffer_printf(note, "it was started again after: %s", status->reason);
    else if (!status->ready_ns)
        buffer_printf(note, "it was still %s when the frame ended",
                      status->activity ? status->activity : "starting");
    else if (!status->work.samples)
        buffer_append_text(note, "the others finished the frame before it had a result");
    else if (status->inexact)
        buffer_append_text(note, "its arithmetic is not bit-exact");
    else if (status->host_texel_bytes)
        buffer_printf(note, "it had no room for %s of the textures, and read them from the host",
                      text_bytes(status->host_texel_bytes).text);
    else if (status->work.general_samples)
        buffer_append_text(note, "it ran slower, general kernels while the scene's own were built");
}

static double idle_seconds(const Report *report, const DeviceWork *work)
{
    return fmax(report->render_seconds - seconds_from_ns(work->busy_ns + work->transfer_ns), 0);
}

static json_t *status_to_json(const Report *report, const DeviceStatus *status)
{
    const DeviceWork *work = &status->work;
    Buffer note = {0};
    write_note(status, &note);
    // clang-format off
    json_t *figures = json_pack("{ss,so,sb,sI,sf,sI,sI,sI,sf,sf,sf,sf,sf,sf,sf,so,si,sI,sI,sI}",
        "status", health_name(status->health),
        "note", text_to_json(buffer_text(&note)),
        "exact", !status->inexact,
        "samples", (json_int_t)work->samples,
        "share", ratio((double)work->samples, (double)report->total.samples),
        "rays", (json_int_t)work->rays,
        "units", (json_int_t)work->units,
        "duplicate_samples", (json_int_t)work->duplicate_samples,
        "busy_seconds", seconds_from_ns(work->busy_ns),
        "transfer_seconds", seconds_from_ns(work->transfer_ns),
        "idle_seconds", idle_seconds(report, work),
        "barrier_seconds", seconds_from_ns(work->barrier_ns),
        "host_cpu_seconds", seconds_from_ns(work->host_cpu_ns),
        "host_starved_seconds", seconds_from_ns(work->host_starved_ns),
        "longest_launch_seconds", seconds_from_ns(work->longest_launch_ns),
        "ready_seconds", status->ready_ns ? json_real(seconds_from_ns(MAX_OF(status->ready_ns - report->launch_ns, 0))) : json_null(),
        "restarts", (int)status->restarts,
        "general_kernel_samples", (json_int_t)work->general_samples,
        "audited_samples", (json_int_t)work->audited_samples,
        "withdrawn_samples", (json_int_t)work->withdrawn_samples);
    // clang-format on
    buffer_free(&note);
    return json_extended(device_to_json(&status->info), figures);
}

static json_t *photons_to_json(const PhotonFindings *photons)
{
    if (!photons->light_paths)
        return json_null();
    static const char *const reasons[] = {[PHOTONS_ASKED_FOR] = "option",
                                          [PHOTONS_FIND_MORE] = "missing-light",
                                          [PHOTONS_ARE_SOONER] = "noise"};
    // clang-format off
    return json_pack("{sI,sf,ss}",
        "light_paths", (json_int_t)photons->light_paths,
        "radius_pixels", photons->radius,
        "reason", reasons[photons->reason]);
    // clang-format on
}

json_t *report_to_json(const Report *report, uint64_t film_hash)
{
    json_t *devices = json_array();
    uint64_t peak_bytes = process_peak_memory_bytes();
    for (size_t i = 0; i < report->device_count; i++) {
        devices = json_appended(devices, status_to_json(report, &report->devices[i]));
        peak_bytes += report->devices[i].peak_memory_bytes;
    }
    // clang-format off
    return json_pack("{ss,sb,si,si,si,si,sI,sI,ss,ss,sf,sf,sf,sf,sf,sI,so,ss,so,sI,sI,sI,sI,so}",
        "version", TESSERA_VERSION,
        "complete", report->complete,
        "width", (int)report->width,
        "height", (int)report->height,
        "eyes", (int)report->eyes,
        "spp", (int)report->spp,
        "rays", (json_int_t)report->total.rays,
        "dropped_samples", (json_int_t)report->total.dropped_samples,
        "film_hash", hash_text(film_hash).text,
        "kernel_hash", hash_text(program_kernel_hash()).text,
        "startup_seconds", report->startup_seconds,
        "render_seconds", report->render_seconds,
        "save_seconds", report->save_seconds,
        "denoise_seconds", report->denoise_seconds,
        "total_seconds", report->total_seconds,
        "peak_memory_bytes", (json_int_t)peak_bytes,
        "bottleneck", text_to_json(report->bottleneck),
        "bottleneck_kind", report->bottleneck_kind,
        "devices", devices,
        "samples", (json_int_t)report->film_samples,
        "windows", (json_int_t)report->portals,
        "frames", (json_int_t)report->frames,
        "clipped_samples", (json_int_t)report->total.clipped_samples,
        "photons", photons_to_json(&report->photons));
    // clang-format on
}

static void write_photons(const PhotonFindings *photons, Buffer *output)
{
    if (!photons->light_paths)
        return;
    buffer_printf(output,
                  "With photons: %u light paths a sample, merged within %.1f pixels at first",
                  photons->light_paths, photons->radius);
    if (photons->reason == PHOTONS_FIND_MORE)
        buffer_printf(output, ". Paths from the camera would miss some of the light");
    if (photons->reason == PHOTONS_ARE_SOONER)
        buffer_printf(output, ". A trial was %.1f times sooner with them", photons->gain);
    buffer_printf(output, ".\n");
}

void report_write_summary(const Report *report, Buffer *output)
{
    DeviceWork total = report->total;
    double seconds = report->render_seconds;
    buffer_printf(output, "%ux%u at %u spp in %s, after %s of start-up: %s samples/s, %s rays/s\n",
                  report->width, report->height, report->spp, text_duration(seconds).text,
                  text_duration(report->startup_seconds).text,
                  text_count(ratio((double)total.samples, seconds)).text,
                  text_count(ratio((double)total.rays, seconds)).text);
    write_photons(&report->photons, output);
    buffer_printf(output, "  %-43s %-7s %6s %9s %9s %9s\n", "device", "status", "share", "busy",
                  "transfer", "idle");
    for (size_t i = 0; i < report->device_count; i++) {
        const DeviceStatus *status = &report->devices[i];
        const DeviceWork *work = &status->work;
        buffer_printf(output, "  %-2u %-40.40s %-7s %5.1f%% %7.2f s %7.2f s %7.2f s\n",
                      status->info.index, status->info.name, health_name(status->health),
                      100 * ratio((double)work->samples, (double)total.samples),
                      seconds_from_ns(work->busy_ns), seconds_from_ns(work->transfer_ns),
                      idle_seconds(report, work));
        Buffer note = {0};
        if (status->health == HEALTH_OK) // The rest have had their warning.
            write_note(status, &note);
        if (note.size)
            buffer_printf(output, "     (%s)\n", buffer_text(&note));
        buffer_free(&note);
    }
    if (total.samples)
        buffer_printf(output, "%s\n", report->bottleneck);
}

void report_free(Report *report)
{
    free(report->devices);
    *report = (Report){0};
}
