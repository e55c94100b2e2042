#include "session/pilot_trial.h"

#include "base/clock.h"

#define PILOT_SEED 0x9110U
#define WATCH_INTERVAL_NS (5 * NS_PER_MS)

static void read_trial(Film *film, Trial *trial)
{
    FilmShape shape = film_shape(film);
    trial->width = shape.width;
    trial->count = (size_t)shape.width * shape.height;
    for (size_t index = 0; index < film_block_count(film); index++) {
        FilmBlock block = film_lock_block(film, index);
        Tile area = block.area;
        for (size_t y = 0; y < area.height; y++) {
            for (size_t x = 0; x < area.width; x++) {
                size_t pixel = y * FILM_BLOCK_EDGE + x,
                       place = (area.y + y) * shape.width + area.x + x;
                trial->pixels[place] = film_block_luminance(&block, pixel);
                for (size_t c = 0; c < 3; c++)
                    trial->colors[place][c] =
                        film_block_total(&block, pixel, c) / block.counts[pixel];
            }
        }
        film_unlock_block(film, index);
    }
}

static FrameStatus await_trial(const Pilot *pilot)
{
    for (;;) {
        FrameStatus frame = renderer_wait(pilot->renderer, clock_now_ns() + WATCH_INTERVAL_NS);
        if (frame.state != FRAME_RUNNING)
            return frame;
        if (!pilot->goes_on(pilot->context)) {
            renderer_stop_frame(pilot->renderer);
            return (FrameStatus){.state = FRAME_NONE};
        }
    }
}

// Its film is NULL on failure.
static FrameJob plan_trial(const Pilot *pilot, TrialOrder order, Error *error)
{
    uint32_t pixels = order.pixels;
    uint32_t width = (uint32_t)CLAMPED(sqrt(pixels * pilot->aspect), 1, pixels);
    FilmShape shape = {
        .width = width, .height = pixels / width, .eyes = 1, .layers = LAYER_BIT(LAYER_VARIANCE)};
    const FrameJob *work = &pilot->work;
    FrameJob job = {.film = film_create(shape, error),
                    .camera = work->camera,
                    .end_sample = order.samples,
                    .seed = PILOT_SEED,
                    .bounces = work->bounces,
                    .glass_is_free = work->glass_is_free,
                    .source_chances = order.source_chances,
                    .portal_use = order.portal_use,
                    .photon_use = order.photon_use,
                    .is_pilot = true,
                    .clamp = work->clamp,
                    .tile_edge = 16,
                    .continues = work->continues};
    if (order.photon_use != PHOTONS_OFF)
        job.photon_plan = *order.photon_plan;
    job.camera.eye_offset = job.camera.eye_skew = 0;
    return job;
}

// For the renderer's current frame. Destroys the film.
static FrameState conclude_trial(const Pilot *pilot, Film *film, Trial *trial)
{
    int64_t begun_ns = clock_now_ns();
    FrameStatus frame = await_trial(pilot);
    if (frame.state == FRAME_DONE)
        read_trial(film, trial);
    if (frame.state == FRAME_DONE && pilot->trials_ns)
        *pilot->trials_ns += MAX_OF(frame.end_ns - MAX_OF(frame.start_ns, begun_ns), 0);
    film_destroy(film);
    return frame.state;
}

bool trial_run(const Pilot *pilot, TrialOrder order, Trial *trial, FrameState *state, Error *error)
{
    FrameJob job = plan_trial(pilot, order, error);
    if (!job.film || !renderer_start_frame(pilot->renderer, &job, error)) {
        film_destroy(job.film);
        *state = FRAME_NONE;
        return false;
    }
    *state = conclude_trial(pilot, job.film, trial);
    return true;
}

QueuedTrial trial_queue(const Pilot *pilot, TrialOrder order)
{
    FrameJob job = plan_trial(pilot, order, &(Error){0});
    return (QueuedTrial){.film = job.film,
                         .number = job.film ? renderer_queue_frame(pilot->renderer, &job) : 0};
}

bool trial_collect(const Pilot *pilot, TrialOrder order, QueuedTrial *queued, Trial *trial,
                   FrameState *state, Error *error)
{
    bool is_queued = renderer_turn_to_frame(pilot->renderer, queued->number);
    if (is_queued)
        *state = conclude_trial(pilot, queued->film, trial);
    else
        film_destroy(queued->film);
    *queued = (QueuedTrial){0};
    return is_queued || trial_run(pilot, order, trial, state, error);
}

double trial_darkest(const Trial *trial)
{
    double lit[PILOT_PIXELS];
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++)
        if (trial->pixels[i].mean > 0)
            lit[count++] = trial->pixels[i].mean;
    sort_doubles(lit, count);
    return count ? fmin(0.1 * lit[count * 9 / 10], 0.5 * lit[count / 2]) : 0;
}

double sum_without_outliers(const double *figures, size_t count)
{
    double outliers[4] = {0}, sum = 0; // The largest first.
    for (size_t i = 0; i < count; i++) {
        double passed_on = figures[i];
        for (size_t place = 0; place < COUNT_OF(outliers); place++) {
            double kept = MAX_OF(outliers[place], passed_on);
            passed_on = MIN_OF(outliers[place], passed_on);
            outliers[place] = kept;
        }
        sum += passed_on;
    }
    return sum;
}
