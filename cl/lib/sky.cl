// Sampling the environment as a light: by its own brightness, and indoors also through the windows.
#pragma once

#include "lib/environment.cl"
#include "lib/window.cl"

#define SUN_PDF 4.0f // Per steradian.
#define SUN_STRAY_CHANCE 0.4f

typedef struct {
    float3 direction;
    float3 weight; // Radiance over the true density.
    float pdf;     // What sky_density gives.
} SkySample;

// A direction through a window, which a path may follow to what is lit outside.
typedef struct {
    float3 direction;
    float spread; // The inverse of its density, shared among windows that overlap. Zero: none.
    float pdf;    // Stands in for the density of any direction through a window.
} Lead;

// Of keeping a sample of the map that crosses no window. A sun is kept more often: scattered rays
// cannot stand in for it where a surface is out of doors after all, or lit through a chink.
INLINE float stray_chance(const Scene *scene, float map_pdf)
{
    return map_pdf > SUN_PDF ? SUN_STRAY_CHANCE : scene->header.stray_chance;
}

// Stands in for the density of light samples in weights against scattered rays. It need only be the
// same for both, so it leaves out the normal, which a scattered ray no longer knows.
// `map_pdf` is environment_sample's own density for this direction.
INLINE float sky_density(const Scene *scene, Ray ray, float map_pdf)
{
    if (!is_in_room(scene, ray.origin))
        return map_pdf;
    if (windows_crossed(scene, ray.origin, ray.direction) == 0.0f)
        return map_pdf * stray_chance(scene, map_pdf);
    return map_pdf + reciprocal(outlook_from(scene, ray.origin, 0.0f).solid_angle);
}

INLINE float sky_sample_promise(const SkySample *sample, float3 normal)
{
    return mean_component(sample->weight) * max_of(dot3(sample->direction, normal), 0.02f);
}

// Indoors there are two candidates: the map's knows of the sun, and the other of the windows. They
// share each direction by the balance heuristic, and one is kept by what it promises.
// `normal` is on the lit side, or zero if both are.
INLINE SkySample sky_sample(const Scene *scene, float3 point, float3 normal, float2 u, float choice,
                            Lead *lead)
{
    SkySample own, framed;
    EnvironmentValue value = environment_sample(scene, u, &own.direction);
    own.pdf = value.pdf;
    own.weight = value.pdf > 0x1p-50f ? value.radiance * reciprocal(value.pdf) : 0.0f;
    if (!is_in_room(scene, point))
        return own;
    float chance = stray_chance(scene, value.pdf);
    own.pdf *= chance;
    Outlook outlook = outlook_from(scene, point, normal);
    if (outlook.solid_angle == 0.0f)
        return own;

    float spread = windows_sample(scene, &outlook, point, u, &framed.direction);
    lead->direction = framed.direction;
    lead->spread = divide(spread, max_of(windows_crossed(scene, point, framed.direction), 1.0f));
    lead->pdf = reciprocal(outlook.solid_angle);
    EnvironmentValue seen = environment_toward(scene, framed.direction);
    framed.pdf = seen.pdf + lead->pdf;
    framed.weight = seen.radiance * divide(lead->spread * lead->pdf, framed.pdf);

    if (windows_crossed(scene, point, own.direction) > 0.0f) {
        own.pdf = value.pdf + lead->pdf;
        own.weight = value.radiance * reciprocal(own.pdf);
        float promise = sky_sample_promise(&own, normal);
        chance = divide(promise, max_of(promise + sky_sample_promise(&framed, normal), 0x1p-100f));
    }
    bool keeps_own = choice < chance;
    SkySample kept = {keeps_own ? own.direction : framed.direction,
                      keeps_own ? own.weight : framed.weight, keeps_own ? own.pdf : framed.pdf};
    kept.weight *= reciprocal(keeps_own ? chance : 1.0f - chance);
    return kept;
}
