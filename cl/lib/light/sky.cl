// Sampling the environment as a light: by its own brightness, and indoors also through the portals.
//
// Indoors there are two candidates: one from the map, with density m, and one through a portal,
// with density q. A direction through a portal is shared between them by the balance heuristic,
// with the weights m / (m + Q) and Q / (m + Q). Q is one over the portals' solid angle; it stands
// in for q, which is dear to evaluate, and the weights still sum to one. Only one candidate gets a
// shadow ray, and it is divided by the chance that it was kept.
#pragma once

#include "lib/light/environment.cl"
#include "lib/light/portal.cl"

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
    Floats pdf;     // For MIS weights: what sky_along gives.
    Floats map_pdf; // That of the map alone.
} SkySamples;

typedef struct {
    Vectors radiance;
    Floats pdf, map_pdf; // As in SkySamples.
} SkyValues;

// Directions through a portal, which paths may also follow to what is lit outside.
typedef struct {
    Vectors direction;
    Floats inverse_pdf; // 1 / q, shared among portals that overlap. Zero: no sample.
    Floats mis_pdf;     // Q.
} PortalSamples;

// Of keeping a sample of the map that crosses no portal. A sun is kept more often: scattered rays
// cannot stand in for it where a surface is out of doors after all, or lit through a gap.
INLINE Floats stray_chance(const Scene *scene, Floats map_pdf)
{
    Floats least = map_pdf > SUN_PDF ? (Floats)(SUN_STRAY_CHANCE) : 0.0f;
    return maxes_of(least, scene->header.stray_chance);
}

// What rays that hit nothing see. The density stands in for that of light samples, in weights
// against scattered rays. It need only be the same for both, so it leaves out the normal, which a
// scattered ray no longer knows.
INLINE SkyValues sky_along(const Scene *scene, Vectors origin, Vectors direction)
{
    EnvironmentValues map = environment_toward(scene, direction);
    SkyValues value = {.radiance = map.radiance, .pdf = map.pdf, .map_pdf = map.pdf};
    Ints indoors = is_in_room(scene, origin);
    if (!any_lane(indoors))
        return value;
    Floats importances[MOST_PORTALS];
    PortalView view = portal_view_from(scene, origin, vectors_all(0.0f), importances);
    Floats pdf = portals_crossed(scene, origin, direction) > 0.0f
                     ? value.pdf + quotients(1.0f, view.solid_angle)
                     : value.pdf * stray_chance(scene, value.pdf);
    value.pdf = indoors ? pdf : value.pdf;
    return value;
}

// A rough estimate of what a candidate adds, by which one of the two is kept.
INLINE Floats sky_contribution(const SkySamples *sample, Vectors normal)
{
    return (sample->weight.x + sample->weight.y + sample->weight.z) * 0.333333333f *
           maxes_of(dots(sample->direction, normal), 0.02f);
}

INLINE SkySamples sample_through_portals(const Scene *scene, const SkyRequests *request,
                                         const Floats importances[MOST_PORTALS], PortalView view,
                                         PortalSamples *portal)
{
    Floats inverse_pdf = portals_sample(scene, importances, view.total, request->point, request->u,
                                        request->v, &portal->direction);
    Floats overlapping = portals_crossed(scene, request->point, portal->direction);
    portal->inverse_pdf = quotients(inverse_pdf, maxes_of(overlapping, 1.0f));
    portal->mis_pdf = quotients(1.0f, view.solid_angle);
    EnvironmentValues seen = environment_toward(scene, portal->direction);
    Floats pdf = seen.pdf + portal->mis_pdf;
    Floats weight = quotients(portal->inverse_pdf * portal->mis_pdf, pdf);
    return (SkySamples){.direction = portal->direction,
                        .weight = vectors_scaled(seen.radiance, weight),
                        .pdf = pdf,
                        .map_pdf = seen.pdf};
}

// Also sets `portal` to the second candidate, whether or not it is kept.
INLINE SkySamples sky_sample(const Scene *scene, const SkyRequests *request, PortalSamples *portal)
{
    SkySamples from_map;
    EnvironmentValues map = environment_sample(scene, request->u, request->v, &from_map.direction);
    from_map.pdf = from_map.map_pdf = map.pdf;
    from_map.weight =
        vectors_scaled(map.radiance, map.pdf > 0x1p-50f ? quotients(1.0f, map.pdf) : 0.0f);
    *portal =
        (PortalSamples){.direction = from_map.direction, .inverse_pdf = 0.0f, .mis_pdf = 0.0f};
    Ints indoors = is_in_room(scene, request->point);
    if (!any_lane(indoors))
        return from_map;

    Floats map_chance = stray_chance(scene, map.pdf);
    from_map.pdf = indoors ? from_map.pdf * map_chance : from_map.pdf;
    Floats importances[MOST_PORTALS];
    PortalView view = portal_view_from(scene, request->point, request->normal, importances);
    Ints sees_portals = indoors & (view.solid_angle > 0.0f);
    SkySamples from_portal = sample_through_portals(scene, request, importances, view, portal);
    portal->inverse_pdf = sees_portals ? portal->inverse_pdf : 0.0f;

    Ints shared =
        sees_portals & (portals_crossed(scene, request->point, from_map.direction) > 0.0f);
    if (any_lane(shared)) {
        from_map.pdf = shared ? map.pdf + portal->mis_pdf : from_map.pdf;
        Vectors balanced = vectors_scaled(map.radiance, quotients(1.0f, from_map.pdf));
        from_map.weight = vectors_where(shared, balanced, from_map.weight);
        Floats of_map = sky_contribution(&from_map, request->normal);
        Floats of_both =
            maxes_of(of_map + sky_contribution(&from_portal, request->normal), 0x1p-100f);
        map_chance = shared ? quotients(of_map, of_both) : map_chance;
    }
    map_chance = sees_portals ? map_chance : 1.0f;
    Ints keeps_map = request->choice < map_chance;
    Vectors weight = vectors_where(keeps_map, from_map.weight, from_portal.weight);
    Floats chance = keeps_map ? map_chance : 1.0f - map_chance;
    return (SkySamples){.direction =
                            vectors_where(keeps_map, from_map.direction, from_portal.direction),
                        .weight = vectors_scaled(weight, quotients(1.0f, chance)),
                        .pdf = keeps_map ? from_map.pdf : from_portal.pdf,
                        .map_pdf = keeps_map ? from_map.map_pdf : from_portal.map_pdf};
}
