#include "session/pilot.h"

#include <xxhash.h>

#include "session/pilot_photons.h"
#include "session/pilot_trial.h"

// Of the error without portals. The relative one has to pay for the time that they take.
#define MOST_RELATIVE_ERROR 0.8
#define MOST_ABSOLUTE_ERROR 1.05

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
    score.absolute = sum_without_outliers(variances, count);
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
    double darkest = trial_darkest(&trials[PORTALS_CAUTIOUS]);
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

// Paths that follow portals make the fireflies of lamps brighter, which a trial would not see.
static uint32_t boldest_portal_use(const PackedScene *scene)
{
    if (!scene->header.portal_count)
        return PORTALS_OFF;
    return scene->header.local_light_count ? PORTALS_CAUTIOUS : PORTALS_TRUSTED;
}

// Leaves the trial of the use that it chooses in `trials`, if it has run one.
static bool find_portal_use(const Pilot *pilot, Trial trials[PORTAL_USES], PilotFindings *findings,
                            Error *error)
{
    bool trusts = pilot->scene->header.portal_count && pilot->windows == WINDOWS_ON;
    findings->portal_use = trusts ? PORTALS_TRUSTED : PORTALS_OFF;
    uint32_t first =
        pilot->windows == WINDOWS_AUTO ? boldest_portal_use(pilot->scene) : PORTALS_OFF;
    if (first == PORTALS_OFF)
        return true;
    for (uint32_t use = first; use < PORTAL_USES; use++) {
        TrialOrder order = trial_order(findings);
        order.portal_use = use;
        if (!trial_run(pilot, order, &trials[use], &findings->state, error))
            return false;
        if (findings->state != FRAME_DONE)
            return true;
    }
    findings->portal_use = choose_portal_use(trials, first);
    return true;
}

// `trial` is one of the chosen techniques, if there has been any.
static bool find_darkest(const Pilot *pilot, Trial *trial, PilotFindings *findings, Error *error)
{
    TrialOrder order = trial_order(findings);
    order.pixels = (uint32_t)MIN_OF(pilot->image_pixels, PILOT_PIXELS);
    if (!trial->count && !trial_run(pilot, order, trial, &findings->state, error))
        return false;
    findings->darkest = trial_darkest(trial);
    return true;
}

static bool has_several_sources(const SceneHeader *header)
{
    return header->environment_chance < 1 && header->directional_chance < 1 &&
           header->local_chance < 1 && header->directional_chance + header->local_chance > 0;
}

// By what each kind brings to this view, as a bright sky may not get into a room at all.
static SourceChances choose_source_chances(const SceneHeader *header, const Importance *importance)
{
    SourceChances own = source_chances_of_scene(header);
    double weights[SOURCE_KINDS];
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        weights[kind] = importance->source_shares[kind] + 0x1p-20 * own.of[kind];
    return source_chances_from(weights);
}

PilotSurvey pilot_survey(const Pilot *pilot)
{
    PilotSurvey survey = {.is_done = true};
    Importance *importance = &survey.importance;
    if (has_several_sources(&pilot->scene->header) || pilot_may_want_photons(pilot))
        survey.is_done =
            importance_survey(pilot->scene, &pilot->work.camera, pilot->work.bounces, importance);
    if (survey.is_done && pilot_may_want_photons(pilot))
        survey.targets = pilot_aim_photons(pilot, importance);
    free(importance->vertices);
    importance->vertices = NULL;
    importance->count = 0;
    return survey;
}

static bool run_trials(const Pilot *pilot, const PilotSurvey *survey, PilotFindings *findings,
                       Error *error)
{
    Trial *trials = NEW_ARRAY(Trial, PORTAL_USES);
    if (!trials)
        return FAIL_MEMORY(error);
    bool ok = find_portal_use(pilot, trials, findings, error);
    Trial *chosen = &trials[findings->portal_use];
    if (ok && findings->state == FRAME_DONE && survey->targets.target_count)
        ok = pilot_choose_photons(pilot, survey, chosen, findings, error);
    if (ok && findings->state == FRAME_DONE && pilot->needs_darkest)
        ok = find_darkest(pilot, chosen, findings, error);
    free(trials);
    return ok;
}

// Of all that the findings depend on, but for the scene.
static uint64_t hash_view(const Pilot *pilot)
{
    const FrameJob *work = &pilot->work;
    double choices[] = {pilot->aspect,        (double)pilot->image_pixels,
                        pilot->windows,       pilot->caustics,
                        pilot->needs_darkest, work->bounces,
                        work->glass_is_free,  work->clamp};
    return XXH3_64bits_withSeed(&work->camera, sizeof work->camera,
                                XXH3_64bits(choices, sizeof choices)) |
           1;
}

bool pilot_run(const Pilot *pilot, PilotFindings *findings, Error *error)
{
    uint64_t view_hash = hash_view(pilot);
    if (pilot->memory && pilot->memory->view_hash == view_hash) {
        *findings = pilot->memory->findings;
        return true;
    }
    PilotSurvey survey = pilot->survey.is_done ? pilot->survey : pilot_survey(pilot);
    *findings = (PilotFindings){
        .state = FRAME_DONE,
        .source_chances = choose_source_chances(&pilot->scene->header, &survey.importance)};
    bool ok = survey.is_done ? run_trials(pilot, &survey, findings, error) : FAIL_MEMORY(error);
    if (ok && pilot->memory && findings->state == FRAME_DONE)
        *pilot->memory = (PilotMemory){.view_hash = view_hash, .findings = *findings};
    return ok;
}

void pilot_apply(const PilotFindings *findings, FrameJob *job)
{
    job->source_chances = findings->source_chances;
    job->portal_use = findings->portal_use;
    job->photon_use = findings->photons.light_paths ? PHOTONS_ON : PHOTONS_OFF;
    job->photon_plan = findings->photon_plan;
}

uint64_t pilot_hash(const PilotFindings *findings)
{
    uint64_t hash = XXH3_64bits_withSeed(&findings->source_chances, sizeof(SourceChances),
                                         findings->portal_use);
    return XXH3_64bits_withSeed(&findings->photon_plan, sizeof(PhotonPlan), hash) | 1;
}
