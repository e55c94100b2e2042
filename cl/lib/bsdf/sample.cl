// Sampling the BSDF. One lobe is picked by its chance and gives the direction. A delta lobe's
// weight is its own value over that chance. Any other direction is weighed by all the non-delta
// lobes: the sum of their values over the sum of chance times density, which is the balance
// heuristic.
#pragma once

#include "lib/bsdf/bsdf.cl"

typedef struct {
    float3 wi;
    float3 weight; // The BSDF times the cosine, over the density. Zero: the path ends.
    float pdf;     // Zero for a delta lobe, whose direction no light sample can find.
    bool refracted;
    bool is_non_delta; // Then bsdf_weigh sets the weight and the density.
} BsdfSample;

// The diffuse, sheen and translucent lobes. `choice` is what the other lobes' chances have left.
INLINE void pick_diffuse(const Bsdf *bsdf, float2 u, float choice, BsdfSample *sample)
{
    float past_sheen = choice - bsdf->sheen_chance;
    bool is_sheen = HAS_FEATURE(FEATURE_SHEEN) && past_sheen < 0.0f;
    sample->wi = is_sheen ? sheen_sample(u) : sample_cosine_hemisphere(u);
    if (HAS_FEATURE(FEATURE_TRANSLUCENCY) && past_sheen >= 0.0f &&
        past_sheen < bsdf->translucent_chance)
        sample->wi.z = -sample->wi.z;
    sample->is_non_delta = true;
}

INLINE void pick_coat(const Bsdf *bsdf, float2 u, BsdfSample *sample)
{
    const CoatLobe *coat = &bsdf->coat;
    sample->wi = coat_sample(coat, u);
    if (sample->wi.z == 0.0f || bsdf_crosses(bsdf, sample->wi))
        return;
    if (coat->smooth)
        sample->weight = specular_fresnel(&coat->gloss, coat->wo.z) * reciprocal(bsdf->coat_chance);
    else
        sample->is_non_delta = true;
}

// The glass, thin-wall and specular lobes, which share the sampling of a microfacet.
INLINE void pick_microfacet(const Bsdf *bsdf, float2 u, float2 choice, BsdfSample *sample)
{
    bool glass = choice.x < bsdf->glass_chance;
    bool thin = !glass && choice.x < bsdf->glass_chance + bsdf->thin_chance;
    bool smooth = glass ? bsdf->smooth_glass : bsdf->smooth;
    float3 facet = (float3)(0.0f, 0.0f, 1.0f);
    if (!smooth)
        facet = ggx_sample_visible(glass ? bsdf->glass.alpha : bsdf->alpha, bsdf->wo, u);
    float3 weight;
    if (glass)
        sample->refracted =
            glass_scatter(&bsdf->glass, bsdf->wo, facet, choice.y, &sample->wi, &weight);
    else
        sample->wi = reflected(bsdf->wo, facet);
    if ((sample->wi.z < 0.0f) != sample->refracted)
        return;
    sample->wi.z = thin ? -sample->wi.z : sample->wi.z;
    if (!smooth) {
        sample->is_non_delta = true;
        return;
    }
    float chance = bsdf->glass_chance;
    if (!glass) {
        weight = thin ? bsdf->thin : specular_fresnel(&bsdf->specular, bsdf->wo.z);
        chance = thin ? bsdf->thin_chance : bsdf->specular_chance;
    }
    sample->weight = weight * reciprocal(chance);
}

// `choice.x` picks the lobe, and `choice.y` between reflection and refraction.
INLINE BsdfSample bsdf_pick(const Bsdf *bsdf, float2 u, float2 choice)
{
    BsdfSample sample = {0};
    float past_gloss = choice.x - (bsdf->glass_chance + bsdf->thin_chance + bsdf->specular_chance);
    if (past_gloss >= bsdf->coat_chance)
        pick_diffuse(bsdf, u, past_gloss - bsdf->coat_chance, &sample);
    else if (HAS_FEATURE(FEATURE_COAT) && past_gloss >= 0.0f)
        pick_coat(bsdf, u, &sample);
    else
        pick_microfacet(bsdf, u, choice, &sample);
    return sample;
}

INLINE BsdfSample bsdf_weigh(const Bsdf *bsdf, BsdfSample sample)
{
    if (!sample.is_non_delta)
        return sample;
    BsdfEval scattering = bsdf_evaluate(bsdf, sample.wi);
    if (scattering.pdf > 0x1p-40f) {
        sample.weight = scattering.value * reciprocal(scattering.pdf);
        sample.pdf = scattering.pdf;
    }
    return sample;
}
