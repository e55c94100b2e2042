#include "session/pilot.h"

#include <xxhash.h>

#include "session/pilot_photons.h"
#include "session/pilot_portals.h"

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

static bool is_remembered(const Pilot *pilot)
{
    return pilot->memory && pilot->memory->view_hash == hash_view(pilot);
}

// What is known before any trial.
static PilotFindings first_findings(const Pilot *pilot)
{
    const SceneHeader *header = &pilot->scene->header;
    bool trusts = header->portal_count && pilot->windows == WINDOWS_ON;
    return (PilotFindings){.state = FRAME_DONE,
                           .source_chances =
                               choose_source_chances(header, &pilot->survey.importance),
                           .portal_use = trusts ? PORTALS_TRUSTED : PORTALS_OFF};
}

typedef struct {
    uint32_t first, end;
} UseRange;

// Those that there is a choice between; or else the only one, if photons are to be compared to it.
static UseRange uses_to_try(const Pilot *pilot)
{
    uint32_t boldest = pilot_boldest_portal_use(pilot->scene);
    if (pilot->windows == WINDOWS_AUTO && boldest != PORTALS_OFF)
        return (UseRange){boldest, PORTAL_USES};
    uint32_t only = first_findings(pilot).portal_use;
    return (UseRange){only, pilot->survey.targets.target_count ? only + 1 : only};
}

static TrialOrder first_order(const Pilot *pilot, uint32_t use)
{
    PilotFindings findings = first_findings(pilot);
    findings.portal_use = use;
    return trial_order(&findings);
}

void pilot_queue_trials(const Pilot *pilot)
{
    if (!pilot->survey.is_done || pilot->first->view_hash || is_remembered(pilot))
        return;
    UseRange uses = uses_to_try(pilot);
    for (uint32_t use = uses.first; use < uses.end; use++)
        pilot->first->of_use[use] = trial_queue(pilot, first_order(pilot, use));
    pilot->first->view_hash = hash_view(pilot);
}

void pilot_drop_trials(Renderer *renderer, FirstTrials *first)
{
    for (uint32_t use = 0; use < PORTAL_USES; use++) {
        if (first->of_use[use].number)
            renderer_stop_frame(renderer);
        film_destroy(first->of_use[use].film);
    }
    *first = (FirstTrials){0};
}

static bool run_first_trials(const Pilot *pilot, Trial trials[PORTAL_USES], PilotFindings *findings,
                             Error *error)
{
    UseRange uses = uses_to_try(pilot);
    pilot_queue_trials(pilot);
    bool ok = true;
    for (uint32_t use = uses.first; ok && findings->state == FRAME_DONE && use < uses.end; use++)
        ok = trial_collect(pilot, first_order(pilot, use), &pilot->first->of_use[use], &trials[use],
                           &findings->state, error);
    pilot_drop_trials(pilot->renderer, pilot->first);
    if (ok && findings->state == FRAME_DONE && uses.end > uses.first + 1)
        findings->portal_use = pilot_choose_portal_use(trials, uses.first);
    return ok;
}

static bool run_trials(const Pilot *pilot, PilotFindings *findings, Error *error)
{
    Trial *trials = NEW_ARRAY(Trial, PORTAL_USES);
    if (!trials)
        return FAIL_MEMORY(error);
    bool ok = run_first_trials(pilot, trials, findings, error);
    Trial *chosen = &trials[findings->portal_use];
    if (ok && findings->state == FRAME_DONE && pilot->survey.targets.target_count)
        ok = pilot_choose_photons(pilot, chosen, findings, error);
    if (ok && findings->state == FRAME_DONE && pilot->needs_darkest)
        ok = find_darkest(pilot, chosen, findings, error);
    free(trials);
    return ok;
}

bool pilot_run(const Pilot *pilot, PilotFindings *findings, Error *error)
{
    FirstTrials own = {0};
    Pilot complete = *pilot;
    complete.first = pilot->first ? pilot->first : &own;
    if (complete.first->view_hash != hash_view(pilot))
        pilot_drop_trials(pilot->renderer, complete.first);
    if (is_remembered(pilot)) {
        *findings = pilot->memory->findings;
        return true;
    }
    if (!pilot->survey.is_done)
        complete.survey = pilot_survey(pilot);
    *findings = first_findings(&complete);
    bool ok = complete.survey.is_done ? run_trials(&complete, findings, error) : FAIL_MEMORY(error);
    if (ok && pilot->memory && findings->state == FRAME_DONE)
        *pilot->memory = (PilotMemory){.view_hash = hash_view(pilot), .findings = *findings};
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
