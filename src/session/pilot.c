#include "session/pilot.h"

#include "base/clock.h"
#include "film/layers.h"
#include "pack/survey.h"

#define PILOT_PIXELS 2048
#define PILOT_SAMPLES 16
#define PILOT_SEED 0x9110U
#define WATCH_INTERVAL_NS (5 * NS_PER_MS)

// The noisiest pixels are left out of the absolute error, as one rare path would decide it.
#define OUTLIERS 4
// Of the error without portals. The relative one has to pay for the time that they take.
#define MOST_RELATIVE_ERROR 0.8
#define MOST_ABSOLUTE_ERROR 1.05

typedef struct {
    size_t count;
    Luminance pixels[PILOT_PIXELS];
} Trial;

static bool read_trial(Film *film, Trial *trial, Error *error)
{
    FilmBlock *block = NEW(FilmBlock);
    if (!block)
        return FAIL_MEMORY(error);
    for (size_t index = 0; index < film_block_count(film); index++) {
        Tile area = film_copy_block(film, index, block);
        for (size_t y = 0; y < area.height; y++)
            for (size_t x = 0; x < area.width; x++)
                trial->pixels[trial->count++] =
                    film_block_luminance(block, film_shape(film), y * FILM_BLOCK_EDGE + x);
    }
    free(block);
    return true;
}

static FrameState await_trial(const Pilot *pilot)
{
    for (;;) {
        FrameState state = renderer_wait(pilot->renderer, clock_now_ns() + WATCH_INTERVAL_NS).state;
        if (state != FRAME_RUNNING)
            return state;
        if (!pilot->goes_on(pilot->context)) {
            renderer_stop_frame(pilot->renderer);
            return FRAME_NONE;
        }
    }
}

static bool run_trial(const Pilot *pilot, uint32_t pixels, uint32_t portal_use, Trial *trial,
                      FrameState *state, Error *error)
{
    uint32_t width = (uint32_t)CLAMPED(sqrt(pixels * pilot->aspect), 1, pixels);
    FilmShape shape = {
        .width = width, .height = pixels / width, .eyes = 1, .layers = LAYER_BIT(LAYER_VARIANCE)};
    const FrameJob *work = &pilot->work;
    FrameJob job = {.film = film_create(shape, error),
                    .camera = work->camera,
                    .end_sample = PILOT_SAMPLES,
                    .seed = PILOT_SEED,
                    .bounces = work->bounces,
                    .glass_is_free = work->glass_is_free,
                    .portal_use = portal_use,
                    .is_pilot = true,
                    .clamp = work->clamp,
                    .tile_edge = 16,
                    .continues = work->continues};
    job.camera.eye_offset = job.camera.eye_skew = 0;
    bool ok = job.film && renderer_start_frame(pilot->renderer, &job, error);
    if (ok)
        *state = await_trial(pilot);
    if (ok && *state == FRAME_DONE)
        ok = read_trial(job.film, trial, error);
    film_destroy(job.film);
    return ok;
}

// What is much darker than the picture's highlights and its typical pixel shows little of its
// noise.
static double find_darkest(const Trial *trial)
{
    double lit[PILOT_PIXELS];
    size_t count = 0;
    for (size_t i = 0; i < trial->count; i++)
        if (trial->pixels[i].mean > 0)
            lit[count++] = trial->pixels[i].mean;
    sort_doubles(lit, count);
    return count ? fmin(0.1 * lit[count * 9 / 10], 0.5 * lit[count / 2]) : 0;
}

typedef struct {
    double relative, absolute; // Sums of variances.
    double light;              // The sum of the relative means, whose variance is `relative`.
} Score;

// Here and below, the uses from `first` on have had a trial.
static Score score_trial(const Trial trials[PORTAL_USES], uint32_t first, uint32_t use,
                         double darkest)
{
    Score score = {0};
    double variances[PILOT_PIXELS];
    size_t count = trials[use].count;
    for (size_t i = 0; i < count; i++) {
        double mean = 0;
        for (uint32_t other = first; other < PORTAL_USES; other++)
            mean += trials[other].pixels[i].mean / (PORTAL_USES - first);
        Luminance pixel = trials[use].pixels[i];
        double square = mean * mean + darkest * darkest;
        variances[i] = pixel.variance;
        if (square > 0) {
            score.relative += pixel.variance / square;
            score.light += pixel.mean / sqrt(square);
        }
    }
    sort_doubles(variances, count);
    for (size_t i = 0; i + OUTLIERS < count; i++)
        score.absolute += variances[i];
    return score;
}

// A trial that has missed light looks less noisy than it is. That light would come in samples so
// rare that none of the trial's was one, which adds at least its square to the variance.
static void charge_missed_light(Score scores[PORTAL_USES], uint32_t first)
{
    Score brightest = scores[first];
    for (uint32_t use = first; use < PORTAL_USES; use++)
        brightest = scores[use].light > brightest.light ? scores[use] : brightest;
    for (uint32_t use = first; use < PORTAL_USES; use++) {
        Score *score = &scores[use];
        double missed =
            brightest.light - score->light - 3 * sqrt(brightest.relative + score->relative);
        if (missed > 0 && score->relative > 0)
            score->absolute *= 1 + missed * missed / score->relative;
        score->relative += missed > 0 ? missed * missed : 0;
    }
}

static uint32_t choose_portal_use(const Trial trials[PORTAL_USES], uint32_t first)
{
    Score scores[PORTAL_USES];
    double darkest = find_darkest(&trials[PORTALS_CAUTIOUS]);
    for (uint32_t use = first; use < PORTAL_USES; use++)
        scores[use] = score_trial(trials, first, use, darkest);
    charge_missed_light(scores, first);
    uint32_t best = PORTALS_OFF;
    double least = MOST_RELATIVE_ERROR * scores[PORTALS_OFF].relative;
    for (uint32_t use = first; use < PORTALS_OFF; use++) {
        if (scores[use].relative < least &&
            scores[use].absolute <= MOST_ABSOLUTE_ERROR * scores[PORTALS_OFF].absolute) {
            best = use;
            least = scores[use].relative;
        }
    }
    return best;
}

// Portals make the fireflies of small lights brighter, and those are too rare for a trial to see.
static uint32_t boldest_portal_use(const PackedScene *scene)
{
    const float spot_peak = 6, sun_peak = 80;
    if (!scene->header.portal_count)
        return PORTALS_OFF;
    float peak = survey_environment_peak(scene);
    if (peak > sun_peak)
        return PORTALS_OFF;
    return peak > spot_peak || scene->header.local_light_count ? PORTALS_CAUTIOUS : PORTALS_TRUSTED;
}

bool pilot_run(const Pilot *pilot, PilotFindings *findings, Error *error)
{
    uint32_t first =
        pilot->windows == WINDOWS_AUTO ? boldest_portal_use(pilot->scene) : PORTALS_TRUSTED;
    bool compares = pilot->windows == WINDOWS_AUTO && first != PORTALS_OFF;
    bool trusts = pilot->scene->header.portal_count && pilot->windows == WINDOWS_ON;
    *findings =
        (PilotFindings){.state = FRAME_DONE, .portal_use = trusts ? PORTALS_TRUSTED : PORTALS_OFF};
    if (!compares && !pilot->needs_darkest)
        return true;
    uint32_t pixels = compares ? PILOT_PIXELS : (uint32_t)MIN_OF(pilot->image_pixels, PILOT_PIXELS);
    Trial *trials = NEW_ARRAY(Trial, PORTAL_USES);
    bool ok = trials || FAIL_MEMORY(error);
    for (uint32_t use = first; ok && findings->state == FRAME_DONE && use < PORTAL_USES; use++)
        if (compares || use == findings->portal_use)
            ok = run_trial(pilot, pixels, use, &trials[use], &findings->state, error);
    if (ok && findings->state == FRAME_DONE) {
        if (compares)
            findings->portal_use = choose_portal_use(trials, first);
        findings->darkest = find_darkest(&trials[findings->portal_use]);
    }
    free(trials);
    return ok;
}
