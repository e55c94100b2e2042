#include "render/take.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/task.h"

#define WATCH_INTERVAL_NS (50 * NS_PER_MS)

typedef struct {
    const Take *take;
    uint32_t reached;                              // The next sample.
    uint32_t first_own;                            // The first that this run renders.
    int64_t begun_ns, start_ns, checkpoint_due_ns; // The second is when its first unit went out.
    bool stopping;
    BackgroundTask writer;
    Buffer snapshot;
} Progress;

static bool write_snapshot(void *context, Error *error)
{
    const Progress *progress = context;
    return file_write_atomic(progress->take->checkpoint_path, buffer_view(&progress->snapshot),
                             error);
}

static void warn_of_checkpoint(const Progress *progress, const Error *error)
{
    notifier_warn(&progress->take->notifier, "%s; any earlier checkpoint is kept", error->message);
}

static bool finish_checkpoint(Progress *progress)
{
    Error error;
    return task_finish(&progress->writer, &error) || (warn_of_checkpoint(progress, &error), false);
}

// Only the copy holds the devices up. It is written while they go on.
static bool start_checkpoint(Progress *progress)
{
    Error error;
    finish_checkpoint(progress);
    progress->checkpoint_due_ns = clock_now_ns() + progress->take->checkpoint_interval_ns;
    if (!film_file_encode(progress->take->negative, &progress->snapshot, &error))
        return warn_of_checkpoint(progress, &error), false;
    task_start(&progress->writer, write_snapshot, progress);
    return true;
}

static FrameStatus watch_leg(Progress *progress, const FrameJob *leg)
{
    const Take *take = progress->take;
    for (;;) {
        FrameStatus frame = renderer_wait(take->renderer, clock_now_ns() + WATCH_INTERVAL_NS);
        progress->start_ns = frame.start_ns ? MAX_OF(frame.start_ns, progress->begun_ns) : 0;
        if (frame.state != FRAME_RUNNING)
            return frame;
        double samples = leg->first_sample - progress->first_own +
                         frame.progress * (leg->end_sample - leg->first_sample);
        FrameStatus overall = frame;
        overall.start_ns = progress->start_ns;
        overall.progress = samples / (take->job.end_sample - progress->first_own);
        if (take->job.budget_ns && frame.start_ns)
            overall.progress = fmin(
                (double)(clock_now_ns() - overall.start_ns) / (double)take->job.budget_ns, 0.99);
        progress->stopping |= !take->watch(take->context, &overall);
        if (task_collect(&progress->writer) && !progress->writer.succeeded)
            warn_of_checkpoint(progress, &progress->writer.error);
        bool checkpoint_due = take->checkpoint_path && frame.merged_units &&
                              !progress->writer.busy &&
                              clock_now_ns() > progress->checkpoint_due_ns;
        if (progress->stopping && !take->ends_evenly)
            renderer_stop_frame(take->renderer);
        else if (progress->stopping || checkpoint_due)
            renderer_wind_down(take->renderer);
    }
}

// Tells whether there is another leg. Its tiles are for the caller to release.
static bool plan_leg(const Progress *progress, FrameJob *leg, bool *out_of_memory)
{
    const Take *take = progress->take;
    *leg = take->job;
    leg->film = take->negative->film;
    leg->first_sample = progress->reached;
    leg->continues |= progress->start_ns != 0;
    leg->budget_ns -=
        leg->budget_ns && progress->start_ns ? clock_now_ns() - progress->start_ns : 0;
    if (progress->stopping || leg->first_sample >= leg->end_sample ||
        (take->job.budget_ns && leg->budget_ns <= 0))
        return false;
    if (take->noise == 0)
        return true;
    leg->end_sample = MIN_OF(leg->end_sample, noise_next_decision(leg->first_sample));
    leg->tiles = film_noisy_cells(leg->film, leg->first_sample, take->noise);
    *out_of_memory = !leg->tiles;
    return leg->tiles && leg->tiles->count;
}

bool take_run(const Take *take, TakeResult *result, Error *error)
{
    FilmFile *negative = take->negative;
    Progress progress = {.take = take,
                         .reached = negative->ranges.count ? negative->ranges.items[0].end
                                                           : take->job.first_sample,
                         .checkpoint_due_ns = clock_now_ns() + take->checkpoint_interval_ns};
    *result = (TakeResult){{FRAME_DONE, 1, progress.reached, 0, clock_now_ns(), clock_now_ns()},
                           .is_even = true};
    progress.first_own = progress.reached;
    progress.begun_ns = result->frame.start_ns;
    bool ok = true, out_of_memory = false, has_news = false;
    FrameJob leg;
    while (plan_leg(&progress, &leg, &out_of_memory)) {
        if (has_news && take->checkpoint_path && clock_now_ns() > progress.checkpoint_due_ns)
            start_checkpoint(&progress);
        if (!(ok = renderer_start_frame(take->renderer, &leg, error)))
            break;
        result->frame = watch_leg(&progress, &leg);
        result->is_even = result->frame.state == FRAME_DONE;
        if (!result->is_even ||
            !(ok = film_file_add_range(
                  negative, (SampleRange){progress.reached, result->frame.complete_samples},
                  error)))
            break;
        has_news |= result->frame.complete_samples > progress.reached;
        progress.reached = result->frame.complete_samples;
        // A leg that ends early by itself has run out of time.
        if (leg.budget_ns && progress.reached < leg.end_sample &&
            (!take->checkpoint_path || clock_now_ns() < progress.checkpoint_due_ns))
            break;
        tile_list_release(leg.tiles);
    }
    tile_list_release(leg.tiles);
    if (progress.stopping && progress.reached < take->job.end_sample)
        result->frame.state = FRAME_NONE;
    bool started =
        take->checkpoint_path && has_news && result->is_even && start_checkpoint(&progress);
    result->checkpointed = finish_checkpoint(&progress) && started;
    buffer_free(&progress.snapshot);
    return ok && (!out_of_memory || FAIL_MEMORY(error));
}
