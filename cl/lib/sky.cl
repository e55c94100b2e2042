// Sampling the environment as a light: by its own brightness, and indoors also through the portals.
#pragma once

#include "lib/environment.cl"
#include "lib/portal.cl"

#define SUN_PDF 4.0f // Per steradian.
#define SUN_STRAY_CHANCE 0.4f

// Points that want a sample, with three random numbers for each.
typedef struct {
    Vectors point;
    Vectors normal; // On the lit side, or zero if both are.
    Floats u, v, choice;
} SkyRequests;

typedef struct {
    Vectors direction;
    Vectors weight; // Radiance over the true density.
    Floats pdf;     // What sky_along gives.
} SkySamples;

// A direction through a portal, which a path may follow to what is lit outside.
typedef struct {
    Vectors direction;
    Floats spread; // The inverse of its density, shared among portals that overlap. Zero: none.
    Floats pdf;    // Stands in for the density of any direction through a portal.
} Leads;

// Of keeping a sample of the map that crosses no portal. A sun is kept more often: scattered rays
// cannot stand in for it where a surface is out of doors after all, or lit through a chink.
INLINE Floats stray_chance(const Scene *scene, Floats map_pdf)
{
    return map_pdf > SUN_PDF ? (Floats)(SUN_STRAY_CHANCE) : scene->header.stray_chance;
}

// What rays that hit nothing see. The density stands in for that of light samples, in weights
// against scattered rays. It need only be the same for both, so it leaves out the normal, which a
// scattered ray no longer knows.
INLINE EnvironmentValues sky_along(const Scene *scene, Vectors origin, Vectors direction)
{
    EnvironmentValues value = environment_toward(scene, direction);
    Ints indoors = is_in_room(scene, origin);
    if (!any_lane(indoors))
        return value;
    Floats shares[MOST_PORTALS];
    Outlook outlook = outlook_from(scene, origin, vectors_all(0.0f), shares);
    Floats pdf = portals_crossed(scene, origin, direction) > 0.0f
                     ? value.pdf + quotients(1.0f, outlook.solid_angle)
                     : value.pdf * stray_chance(scene, value.pdf);
    value.pdf = indoors ? pdf : value.pdf;
    return value;
}

INLINE Floats sky_promise(const SkySamples *sample, Vectors normal)
{
    return (sample->weight.x + sample->weight.y + sample->weight.z) * 0.333333333f *
           maxes_of(dots(sample->direction, normal), 0.02f);
}

INLINE SkySamples sample_through_portals(const Scene *scene, const SkyRequests *request,
                                         const Floats shares[MOST_PORTALS], Outlook outlook,
                                         Leads *lead)
{
    Floats spread = portals_sample(scene, shares, outlook.all_shares, request->point, request->u,
                                   request->v, &lead->direction);
    lead->spread =
        quotients(spread, maxes_of(portals_crossed(scene, request->point, lead->direction), 1.0f));
    lead->pdf = quotients(1.0f, outlook.solid_angle);
    EnvironmentValues seen = environment_toward(scene, lead->direction);
    Floats pdf = seen.pdf + lead->pdf;
    return (SkySamples){lead->direction,
                        vectors_scaled(seen.radiance, quotients(lead->spread * lead->pdf, pdf)),
                        pdf};
}

// Indoors there are two candidates: the map's knows of the sun, and the other of the portals. They
// share each direction by the balance heuristic, and one is kept by what it promises.
INLINE SkySamples sky_sample(const Scene *scene, const SkyRequests *request, Leads *lead)
{
    SkySamples own;
    EnvironmentValues value = environment_sample(scene, request->u, request->v, &own.direction);
    own.pdf = value.pdf;
    own.weight =
        vectors_scaled(value.radiance, value.pdf > 0x1p-50f ? quotients(1.0f, value.pdf) : 0.0f);
    *lead = (Leads){own.direction, 0.0f, 0.0f};
    Ints indoors = is_in_room(scene, request->point);
    if (!any_lane(indoors))
        return own;
    Floats chance = stray_chance(scene, value.pdf), shares[MOST_PORTALS];
    own.pdf = indoors ? own.pdf * chance : own.pdf;
    Outlook outlook = outlook_from(scene, request->point, request->normal, shares);
    Ints sees_portals = indoors & (outlook.solid_angle > 0.0f);
    SkySamples framed = sample_through_portals(scene, request, shares, outlook, lead);
    lead->spread = sees_portals ? lead->spread : 0.0f;

    Ints shared = sees_portals & (portals_crossed(scene, request->point, own.direction) > 0.0f);
    if (any_lane(shared)) {
        own.pdf = shared ? value.pdf + lead->pdf : own.pdf;
        own.weight = vectors_where(shared, vectors_scaled(value.radiance, quotients(1.0f, own.pdf)),
                                   own.weight);
        Floats promise = sky_promise(&own, request->normal);
        Floats both = maxes_of(promise + sky_promise(&framed, request->normal), 0x1p-100f);
        chance = shared ? quotients(promise, both) : chance;
    }
    chance = sees_portals ? chance : 1.0f;
    Ints keeps_own = request->choice < chance;
    return (SkySamples){vectors_where(keeps_own, own.direction, framed.direction),
                        vectors_scaled(vectors_where(keeps_own, own.weight, framed.weight),
                                       quotients(1.0f, keeps_own ? chance : 1.0f - chance)),
                        keeps_own ? own.pdf : framed.pdf};
}
