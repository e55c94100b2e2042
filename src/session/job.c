#include "session/job.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/task.h"
#include "film/film_state.h"

#define WATCH_INTERVAL_NS (50 * NS_PER_MS)

typedef struct {
    const ImageJob *job;
    uint32_t first_own;   // The first sample that this run renders.
    uint32_t next_sample; // Every pixel that is to have them has those before it.
    int64_t begun_ns;
    int64_t start_ns;     // When its first unit went out, or zero.
    int64_t suspended_ns; // The renderer's, at that time.
    bool stopping, has_withdrawn, has_checkpointed;
    PilotFindings findings;
    // To go back to: the film as this run found it, and as it last had even samples.
    FilmState found, even;

    int64_t checkpoint_due_ns;
    BackgroundTask writer;
    Buffer encoded;
} JobState;

static bool write_checkpoint(void *context, Error *error)
{
    const JobState *self = context;
    return file_write_atomic(self->job->checkpoint_path, buffer_view(&self->encoded), error);
}

static void warn_of_checkpoint(const JobState *self, const Error *error)
{
    notifier_warn(&self->job->notifier, "%s; any earlier checkpoint is kept", error->message);
}

static bool finish_checkpoint(JobState *self)
{
    Error error;
    bool written = task_finish(&self->writer, &error);
    if (!written)
        warn_of_checkpoint(self, &error);
    return written;
}

// Only the copy holds the devices up. It is written while they go on.
static bool start_checkpoint(JobState *self)
{
    Error error;
    finish_checkpoint(self);
    self->checkpoint_due_ns = clock_now_ns() + self->job->checkpoint_interval_ns;
    if (!self->job->checkpoint_path)
        return false;
    if (!film_file_encode(self->job->file, &self->encoded, &error)) {
        warn_of_checkpoint(self, &error);
        return false;
    }
    task_start(&self->writer, write_checkpoint, self);
    self->has_checkpointed = true;
    return true;
}

static bool is_checkpoint_due(const JobState *self)
{
    return self->job->ends_evenly && clock_now_ns() > self->checkpoint_due_ns;
}

// What counts against the budget.
static int64_t time_spent_ns(const JobState *self)
{
    if (!self->start_ns)
        return 0;
    int64_t suspended_ns = renderer_suspended_ns(self->job->renderer) - self->suspended_ns;
    return clock_now_ns() - self->start_ns - suspended_ns;
}

static FrameStatus overall_status(const JobState *self, const FrameJob *range, FrameStatus frame)
{
    const FrameJob *work = &self->job->work;
    double samples = range->first_sample - self->first_own +
                     frame.progress * (range->end_sample - range->first_sample);
    frame.start_ns = self->start_ns;
    frame.progress = samples / (work->end_sample - self->first_own);
    if (work->budget_ns && self->start_ns)
        frame.progress = fmin((double)time_spent_ns(self) / (double)work->budget_ns, 0.99);
    return frame;
}

static FrameStatus watch_range(JobState *self, const FrameJob *range)
{
    const ImageJob *job = self->job;
    for (;;) {
        if (!self->start_ns)
            self->suspended_ns = renderer_suspended_ns(job->renderer);
        if (range->end_sample == job->work.end_sample && !self->stopping)
            job->queue_next(job->context);
        FrameStatus frame = renderer_wait(job->renderer, clock_now_ns() + WATCH_INTERVAL_NS);
        self->start_ns = frame.start_ns ? MAX_OF(frame.start_ns, self->begun_ns) : 0;
        if (frame.state != FRAME_RUNNING)
            return frame;
        FrameStatus overall = overall_status(self, range, frame);
        if (!job->watch(job->context, &overall))
            self->stopping = true;
        if (task_collect(&self->writer) && !self->writer.succeeded)
            warn_of_checkpoint(self, &self->writer.error);
        bool wants_checkpoint = frame.merged_units && !self->writer.busy && is_checkpoint_due(self);
        if (self->stopping && !job->ends_evenly)
            renderer_stop_frame(job->renderer);
        else if (self->stopping || wants_checkpoint)
            renderer_wind_down(job->renderer);
        frame = renderer_wait(job->renderer, 0); // Either may have ended it.
        if (frame.state != FRAME_RUNNING)
            return frame;
    }
}

// Sets `range` to the next samples to render, or to none. Its tiles are for the caller to release.
static bool plan_range(const JobState *self, FrameJob *range, Error *error)
{
    const ImageJob *job = self->job;
    *range = job->work;
    range->film = job->file->film;
    pilot_apply(&self->findings, range);
    range->first_sample = self->next_sample;
    range->continues |= self->start_ns || self->has_withdrawn;
    if (range->budget_ns)
        range->budget_ns -= time_spent_ns(self);
    if (self->stopping || (job->work.budget_ns && range->budget_ns <= 0))
        range->end_sample = range->first_sample;
    // What the last device leaves unfinished cannot be kept, so that is never over half of the
    // work.
    uint64_t depth =
        MAX_OF(self->next_sample - self->first_own, renderer_least_depth(job->renderer));
    if (job->ends_evenly && range->first_sample + depth * 3 / 2 < range->end_sample)
        range->end_sample = range->first_sample + (uint32_t)depth;
    if (job->noise == 0 || range->first_sample >= range->end_sample)
        return true;
    range->tiles =
        film_noisy_cells(range->film, range->first_sample, job->noise, self->findings.darkest);
    if (!range->tiles)
        return FAIL_MEMORY(error);
    range->end_sample = range->tiles->count
                            ? MIN_OF(range->end_sample, noise_next_decision(range->first_sample))
                            : range->first_sample;
    return true;
}

// Sets `goes_on` if another range may follow.
static bool render_range(JobState *self, const FrameJob *range, ImageResult *result, bool *goes_on,
                         Error *error)
{
    const ImageJob *job = self->job;
    if (self->next_sample > self->first_own && is_checkpoint_due(self))
        start_checkpoint(self);
    if (job->ends_evenly && !film_state_keep(&self->even, job->file, error))
        return false;
    if (!renderer_start_frame(job->renderer, range, error))
        return false;
    result->frame = watch_range(self, range);
    result->is_even = result->frame.state == FRAME_DONE;
    if (!result->is_even)
        return true;
    SampleRange done = {.first = self->next_sample, .end = result->frame.complete_samples};
    if (!film_file_add_range(job->file, done, error))
        return false;
    self->next_sample = done.end;
    bool ran_out_of_time =
        range->budget_ns && done.end < range->end_sample && !is_checkpoint_due(self);
    *goes_on = !ran_out_of_time;
    return true;
}

static bool watch_pilot(void *context)
{
    const JobState *self = context;
    FrameStatus waiting = {.state = FRAME_RUNNING, .complete_samples = self->next_sample};
    return self->job->watch(self->job->context, &waiting);
}

static bool run_pilot(JobState *self, ImageResult *result, Error *error)
{
    const ImageJob *job = self->job;
    Pilot pilot = job->pilot;
    pilot.trials_ns = &result->pilot_ns;
    pilot.goes_on = watch_pilot;
    pilot.context = self;
    pilot.work.continues |= self->has_withdrawn;
    return pilot_run(&pilot, &self->findings, error);
}

static void record_pilot(const JobState *self)
{
    const ImageJob *job = self->job;
    PilotRecord own = {.hash = pilot_hash(&self->findings),
                       .needs_photons = self->findings.photons.add_light};
    if (!job->file->ranges.count)
        job->file->pilot = own;
    const char *conflict = pilot_record_conflict(job->file->pilot, own);
    if (conflict)
        notifier_warn(&job->notifier, "%s: %s", job->checkpoint_path, conflict);
    film_file_add_pilot(job->file, own);
}

static bool render_ranges(JobState *self, ImageResult *result, Error *error)
{
    bool ok = run_pilot(self, result, error);
    if (ok && self->findings.state == FRAME_DONE)
        record_pilot(self);
    result->frame.state = self->findings.state;
    result->used_portals = self->findings.portal_use != PORTALS_OFF;
    result->photons = self->findings.photons;
    for (bool goes_on = ok && self->findings.state == FRAME_DONE; goes_on;) {
        FrameJob range;
        goes_on = false;
        ok = plan_range(self, &range, error);
        if (ok && range.first_sample < range.end_sample)
            ok = render_range(self, &range, result, &goes_on, error);
        tile_list_release(range.tiles);
    }
    return ok;
}

// The wrong device may have had a part in any pixel, in the pilot, and in the checkpoint. A sum
// forgets the small terms beside a large one, so its terms cannot be taken out again.
static void withdraw_samples(JobState *self, ImageResult *result)
{
    const ImageJob *job = self->job;
    notifier_warn(
        &job->notifier,
        "all samples that this run has given the image are withdrawn, and rendered again");
    *job->pilot.memory = (PilotMemory){0};
    film_state_restore(&self->found, job->file);
    film_state_free(&self->even);
    renderer_withdraw_work(job->renderer);
    result->is_even = true;
    result->frame.complete_samples = self->next_sample = self->first_own;
    self->begun_ns = clock_now_ns();
    self->start_ns = 0;
    self->has_withdrawn = true;
    if (self->has_checkpointed)
        start_checkpoint(self);
}

// A film file cannot hold pixels that are at different samples.
static void go_back_to_even(JobState *self, ImageResult *result)
{
    if (result->is_even || !self->even.film)
        return;
    film_state_restore(&self->even, self->job->file);
    result->is_even = true;
    result->frame.complete_samples = self->next_sample;
}

bool image_job_run(const ImageJob *job, ImageResult *result, Error *error)
{
    const FilmFile *file = job->file;
    uint32_t first = file->ranges.count ? file->ranges.items[0].end : job->work.first_sample;
    int64_t now_ns = clock_now_ns();
    JobState self = {.job = job,
                     .first_own = first,
                     .next_sample = first,
                     .begun_ns = now_ns,
                     .checkpoint_due_ns = now_ns + job->checkpoint_interval_ns};
    *result = (ImageResult){.frame = {.state = FRAME_DONE,
                                      .progress = 1,
                                      .complete_samples = first,
                                      .start_ns = now_ns,
                                      .end_ns = now_ns},
                            .is_even = true};
    if (first >= job->work.end_sample)
        return true;
    renderer_mark_work(job->renderer);
    bool is_audited = job->work.audit.share > 0 && renderer_device_count(job->renderer) > 1;
    bool ok = !is_audited || film_state_keep(&self.found, file, error);
    // Each time, there is a device less.
    for (bool is_spoiled = ok; is_spoiled;) {
        ok = render_ranges(&self, result, error);
        is_spoiled = ok && result->frame.state == FRAME_SPOILED;
        if (is_spoiled)
            withdraw_samples(&self, result);
    }
    go_back_to_even(&self, result);
    if (self.stopping && self.next_sample < job->work.end_sample)
        result->frame.state = FRAME_NONE;
    if (job->checkpoint_path && self.next_sample > first && result->is_even)
        result->checkpointed = start_checkpoint(&self);
    result->checkpointed &= finish_checkpoint(&self);
    buffer_free(&self.encoded);
    film_state_free(&self.found);
    film_state_free(&self.even);
    return ok;
}
