#include "session/pilot_portals.h"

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

uint32_t pilot_choose_portal_use(const Trial trials[PORTAL_USES], uint32_t first)
{
    Score scores[PORTAL_USES] = {0};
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
uint32_t pilot_boldest_portal_use(const PackedScene *scene)
{
    if (!scene->header.portal_count)
        return PORTALS_OFF;
    return scene->header.local_light_count ? PORTALS_CAUTIOUS : PORTALS_TRUSTED;
}
