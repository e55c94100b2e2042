// Which devices work for a viewport, and what the window says of them.
#include "base/clock.h"
#include "base/text.h"
#include "session/viewport/refinement_state.h"

#define LEAST_PREVIEW_SHARE 0.05

// A device that would add little to a preview sits it out, as it may take cores from the threads
// that carry the picture to the window. It is back as soon as the preview is overdue.
static double least_useful_speed(const Refinement *self, uint32_t off)
{
    if (!self->running || self->running == &self->full || self->request.lock_step ||
        self->job.eye_devices[0] || clock_now_ns() - self->started_ns > 5 * PREVIEW_NS)
        return 0;
    double fastest = 0;
    for (size_t i = 0; i < self->status.device_count; i++)
        if (self->status.devices[i].health == HEALTH_OK && !(off >> i & 1))
            fastest = fmax(fastest, self->speeds[i]);
    return fastest * LEAST_PREVIEW_SHARE;
}

void refinement_switch_devices(const Refinement *self)
{
    size_t count = renderer_device_count(self->renderer);
    uint32_t off = self->request.devices_off;
    bool any_on = count > self->status.device_count;
    for (size_t i = 0; i < self->status.device_count; i++)
        any_on |= self->status.devices[i].health == HEALTH_OK && !(off >> i & 1);
    bool paused = self->request.paused && self->running == &self->full;
    off = any_on ? off : 0;
    double least_speed = least_useful_speed(self, off);
    for (size_t i = 0; i < count; i++) {
        bool on = !paused &&
                  (i >= MOST_SHOWN_DEVICES ||
                   (!(off >> i & 1) && (self->speeds[i] == 0 || self->speeds[i] >= least_speed)));
        if (renderer_device_status(self->renderer, i).enabled != on)
            renderer_enable_device(self->renderer, i, on);
    }
}

void refinement_describe_devices(Refinement *self, const FrameStatus *frame)
{
    ViewportStatus *status = &self->status;
    status->device_count = MIN_OF(renderer_device_count(self->renderer), MOST_SHOWN_DEVICES);
    double frame_ns = (double)((frame->end_ns ? frame->end_ns : clock_now_ns()) - frame->start_ns);
    double samples[MOST_SHOWN_DEVICES], total = 0;
    // Figures of a frame that has only just begun would flicker.
    bool telling = frame->merged_units && !self->request.paused &&
                   (frame->end_ns || frame_ns > 10 * PREVIEW_NS);
    for (size_t i = 0; i < status->device_count; i++) {
        DeviceStatus device = renderer_device_status(self->renderer, i);
        DeviceLine *line = &status->devices[i];
        *line = (DeviceLine){.index = device.info.index,
                             .host_track = device.host_track,
                             .queue_track = device.queue_track,
                             .health = device.health,
                             .activity = device.activity,
                             .enabled = device.enabled,
                             .share = line->share,
                             .busy = telling ? fmin((double)device.work.busy_ns / frame_ns, 1)
                                             : line->busy};
        text_copy(line->name, sizeof line->name, device.info.name);
        if (device.work.busy_ns)
            self->speeds[i] = (double)(device.work.samples + device.work.duplicate_samples) /
                              (double)device.work.busy_ns;
        samples[i] = (double)device.work.samples;
        total += samples[i];
    }
    for (size_t i = 0; telling && total > 0 && i < status->device_count; i++)
        status->devices[i].share = samples[i] / total;
    status->samples_per_second = telling ? 1e9 * total / frame_ns : status->samples_per_second;
}
