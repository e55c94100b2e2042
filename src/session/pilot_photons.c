#include "session/pilot_photons.h"

#include "pack/photons/targets.h"

#define LEAST_LIGHT_PATHS (1U << 12)
#define RADIUS_PIXELS 2
// Where photons are sparse the radius grows, until their relative variance is down to this.
#define WANTED_VARIANCE 0.3
#define MOST_RADIUS_GROWTH 2
// Bias hides in noise, so the radius is kept for this many samples times the relative variance.
#define STEADY_SAMPLES 16
// Photons have more noise than their density tells: their flux varies, and neighbours share them.
#define TRUST 0.25

#define TRIAL_LIGHT_PATHS 4096
#define TRIAL_SAMPLES 8
#define PROBE_SAMPLES 4

// What is worth a trial. A sky has a sun if its density over the unit square peaks above this.
#define SUN_PEAK 80
#define LEAST_CAUSTIC_SHARE 0.0005
#define LEAST_INDIRECT_SHARE 0.3
#define LEAST_VARIANCE 4

// In the path tracer's time for a sample: looking photons up for it, and a light path. That takes
// 1.2 on a CPU and 2.1 on a GPU in a closed room, where the survey's paths have so many hits.
#define LOOKUP_COST 0.45
#define LIGHT_PATH_COST 1.6
#define HITS_IN_A_ROOM 3
#define HITS_PER_START 0.5 // What a sample costs before it hits anything.
// Photons are biased, so they must be clearly better, or bring at least this share of the light.
// The gain is that without the worst fireflies, and so is less than the real one.
#define LEAST_GAIN 1.25
#define LEAST_UNREACHABLE 0.0002

static bool has_small_lights(const PackedScene *scene)
{
    const SceneHeader *header = &scene->header;
    return header->local_chance > 0 || header->directional_chance > 0 ||
           (header->environment_chance > 0 && scene->environment_peak > SUN_PEAK);
}

// The width of one of so many pixels, at a distance of 1.
static double pixel_width(const CameraFrame *camera, double pixels)
{
    double area = 4 * vec3_length(vec3_load(camera->right)) * vec3_length(vec3_load(camera->up));
    return sqrt(area / pixels);
}

// About one for each pixel.
static uint32_t light_paths_for(uint64_t pixels)
{
    uint32_t paths = LEAST_LIGHT_PATHS;
    while (paths < MOST_LIGHT_PATHS && 1.5 * paths < (double)pixels)
        paths *= 2;
    return paths;
}

static void set_spread(PhotonPlan *plan, const CameraFrame *camera, double spread)
{
    plan->spread = (float)(camera->orthographic ? spread : fmin(spread, WIDEST_PHOTON_SPREAD));
}

static PhotonPlan make_plan(const Pilot *pilot)
{
    const PilotSurvey *survey = &pilot->survey;
    const CameraFrame *camera = &pilot->work.camera;
    PhotonPlan plan = survey->targets;
    plan.path_count = light_paths_for(pilot->image_pixels);
    plan.trust = (float)TRUST;
    // What is near the camera may be seen in a mirror, from much further.
    plan.nearest = camera->orthographic ? 1 : (float)(0.25 * survey->importance.view_distance);
    set_spread(&plan, camera, RADIUS_PIXELS * pixel_width(camera, (double)pilot->image_pixels));
    return plan;
}

// Fewer paths within a wider radius have the same noise.
static PhotonPlan plan_for_trial(PhotonPlan plan, const CameraFrame *camera)
{
    uint32_t paths = MIN_OF(plan.path_count, TRIAL_LIGHT_PATHS);
    set_spread(&plan, camera, plan.spread * sqrt((double)plan.path_count / paths));
    plan.path_count = paths;
    return plan;
}

typedef struct {
    Trial merged, probe;
    // For each pixel, the square of the brightness that its noise is measured against.
    double scales[PILOT_PIXELS];
} PhotonTrials;

// A pixel's own mean would hide its noise, as a rare path raises both. So its neighbours count too.
static void find_scales(const Trial *trial, double scales[PILOT_PIXELS])
{
    const size_t reach = 2, width = trial->width, height = trial->count / width;
    double darkest = trial_darkest(trial);
    for (size_t i = 0; i < trial->count; i++) {
        size_t column = i % width, row = i / width;
        double sum = 0, count = 0;
        for (size_t y = row - MIN_OF(row, reach); y <= row + reach && y < height; y++) {
            for (size_t x = column - MIN_OF(column, reach); x <= column + reach && x < width; x++) {
                sum += trial->pixels[y * width + x].mean;
                count++;
            }
        }
        scales[i] = sum * sum / (count * count) + darkest * darkest;
    }
}

// Here and below, figures are means over the pixels, relative to their scales. Variances are those
// of one sample.
static double relative_variance(const Trial *trial, uint32_t samples, const double *scales)
{
    double variances[PILOT_PIXELS];
    for (size_t i = 0; i < trial->count; i++)
        variances[i] = scales[i] > 0 ? trial->pixels[i].variance / scales[i] : 0;
    return sum_without_outliers(variances, trial->count) * samples / (double)trial->count;
}

typedef struct {
    double plain;       // The variance without photons.
    double photons;     // That of merging, with the plan's light paths.
    double rest;        // That of what the path tracer still does beside it.
    double unreachable; // The light that hardly any path from the camera finds.
    double path_cost;   // Of a light path, in samples of the whole image.
} Forecast;

static Forecast make_forecast(const Trial *plain, PhotonTrials *trials)
{
    find_scales(&trials->merged, trials->scales);
    double moments[PILOT_PIXELS] = {0}, count = (double)plain->count;
    Forecast forecast = {0};
    for (size_t i = 0; i < plain->count; i++) {
        const double *figures = trials->probe.colors[i];
        double scale = trials->scales[i];
        if (scale > 0) {
            moments[i] = figures[0] / (scale * count);
            forecast.unreachable += figures[1] / (sqrt(scale) * count);
            forecast.photons += figures[2] / (scale * count);
        }
    }
    double merged = relative_variance(&trials->merged, TRIAL_SAMPLES, trials->scales);
    forecast.plain = fmax(relative_variance(plain, PILOT_SAMPLES, trials->scales),
                          sum_without_outliers(moments, plain->count));
    // The two trials are noisy, so their difference is not trusted to be small.
    forecast.photons = fmin(forecast.photons, merged);
    forecast.rest = fmax(merged - forecast.photons, 0.1 * merged);
    return forecast;
}

static double light_path_cost(const Pilot *pilot, const Importance *importance)
{
    double hits = fmin(importance->mean_hits, HITS_IN_A_ROOM);
    double in_samples =
        LIGHT_PATH_COST * (HITS_PER_START + HITS_IN_A_ROOM) / (HITS_PER_START + hits);
    return in_samples / (double)pilot->image_pixels;
}

static double sample_cost(Forecast forecast, uint32_t light_paths)
{
    return 1 + LOOKUP_COST + forecast.path_cost * light_paths;
}

// Sets the light paths that give the least variance times cost, and then the radius. Returns the
// gain over the path tracer alone.
static double tune_plan(const Pilot *pilot, Forecast forecast, PhotonPlan *plan)
{
    const uint32_t planned = plan->path_count;
    double least = INFINITY, variance = 0;
    for (uint32_t paths = MAX_OF(planned / 4, LEAST_LIGHT_PATHS);
         paths <= CLAMPED(2 * planned, 8 * LEAST_LIGHT_PATHS, MOST_LIGHT_PATHS); paths *= 2) {
        double own = forecast.photons * planned / paths;
        // A wider radius only turns noise into blotches, so it is no reason for fewer paths.
        double product = (forecast.rest + own) * sample_cost(forecast, paths);
        if (product < least) {
            least = product;
            variance = own;
            plan->path_count = paths;
        }
    }
    double before = plan->spread;
    double growth = CLAMPED(sqrt(variance / WANTED_VARIANCE), 1, MOST_RADIUS_GROWTH);
    set_spread(plan, &pilot->work.camera, before * growth);
    variance *= before * before / ((double)plan->spread * plan->spread);
    plan->steady_samples =
        (uint32_t)CLAMPED(STEADY_SAMPLES * (forecast.rest + variance), plan->steady_samples, 256);
    double product = (forecast.rest + variance) * sample_cost(forecast, plan->path_count);
    return product > 0 ? forecast.plain / product : 0;
}

static bool run_photon_trials(const Pilot *pilot, const PhotonPlan *plan, PhotonTrials *trials,
                              PilotFindings *findings, Error *error)
{
    PhotonPlan small = plan_for_trial(*plan, &pilot->work.camera);
    TrialOrder order = trial_order(findings);
    order.samples = TRIAL_SAMPLES;
    order.photon_use = PHOTONS_ON;
    order.photon_plan = &small;
    if (!trial_run(pilot, order, &trials->merged, &findings->state, error))
        return false;
    order.samples = PROBE_SAMPLES;
    order.photon_use = PHOTONS_PROBE;
    return findings->state != FRAME_DONE ||
           trial_run(pilot, order, &trials->probe, &findings->state, error);
}

static void decide(const Pilot *pilot, PhotonPlan plan, Forecast forecast, PilotFindings *findings)
{
    double gain = tune_plan(pilot, forecast, &plan);
    PhotonReason reason = pilot->caustics == CAUSTICS_ON             ? PHOTONS_ASKED_FOR
                          : forecast.unreachable > LEAST_UNREACHABLE ? PHOTONS_FIND_MORE
                                                                     : PHOTONS_ARE_SOONER;
    if (reason == PHOTONS_ARE_SOONER && gain < LEAST_GAIN)
        return;
    findings->photon_plan = plan;
    findings->photons = (PhotonFindings){
        .light_paths = plan.path_count,
        .radius = plan.spread / pixel_width(&pilot->work.camera, (double)pilot->image_pixels),
        .reason = reason,
        .gain = gain,
        .add_light = forecast.unreachable > LEAST_UNREACHABLE};
}

// Then the path tracer may be wrong without looking noisy.
static bool photons_are_likely(const Pilot *pilot, const Importance *importance)
{
    return pilot->caustics == CAUSTICS_ON || importance->is_dark ||
           importance->caustic_share > LEAST_CAUSTIC_SHARE;
}

static bool try_photons(const Pilot *pilot, Trial *trial, PhotonTrials *trials,
                        PilotFindings *findings, Error *error)
{
    const Importance *importance = &pilot->survey.importance;
    PhotonPlan plan = make_plan(pilot);
    find_scales(trial, trials->scales);
    if (!photons_are_likely(pilot, importance) &&
        relative_variance(trial, PILOT_SAMPLES, trials->scales) < LEAST_VARIANCE)
        return true;
    if (!run_photon_trials(pilot, &plan, trials, findings, error))
        return false;
    if (findings->state != FRAME_DONE)
        return true;
    Forecast forecast = make_forecast(trial, trials);
    forecast.path_cost = light_path_cost(pilot, importance);
    decide(pilot, plan, forecast, findings);
    if (findings->photons.light_paths)
        *trial = trials->merged;
    return true;
}

bool pilot_may_want_photons(const Pilot *pilot)
{
    // A photon has scattered once before it is merged.
    return pilot->caustics != CAUSTICS_OFF && pilot->work.bounces >= 2 &&
           (pilot->caustics == CAUSTICS_ON || has_small_lights(pilot->scene));
}

PhotonPlan pilot_aim_photons(const Pilot *pilot, Importance *importance)
{
    if (importance->view_distance == 0 || (!photons_are_likely(pilot, importance) &&
                                           importance->indirect_share <= LEAST_INDIRECT_SHARE))
        return (PhotonPlan){0};
    return photon_plan_targets(pilot->scene, importance);
}

bool pilot_choose_photons(const Pilot *pilot, Trial *trial, PilotFindings *findings, Error *error)
{
    PhotonTrials *trials = NEW(PhotonTrials);
    bool ok = trials ? try_photons(pilot, trial, trials, findings, error) : FAIL_MEMORY(error);
    free(trials);
    return ok;
}
