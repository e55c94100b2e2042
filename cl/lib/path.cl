// One step of a path, from a ray's hit to the next two rays. Both kernel structures call these
// parts and add their results in the same order, which is why they give the same bits.
#pragma once

#include "lib/arrival.cl"
#include "lib/bsdf.cl"
#include "lib/triangle.cl"
#include "shared/frame_types.h"

// Roulette starts with this scattering event, counted from 0.
#define FIRST_ROULETTE_BOUNCE 1
// How often a matte surface follows a lead: at the first hit, and later.
#define FIRST_LEAD_CHANCE 0.25f
#define LATER_LEAD_CHANCE 0.15f

typedef struct {
    Ray ray;
    float3 throughput;
    float pdf;   // Of the scattering that made the ray; zero from the camera or a mirror.
    uint medium; // The material that the ray is inside, or NO_INDEX.
} Path;

typedef struct {
    float3 emitted; // To add at once.
    bool has_shadow_ray;
    Ray shadow_ray;
    float shadow_limit;
    float3 direct; // To add next, if nothing blocks the shadow ray.
    bool continues;
} Step;

INLINE Path path_start(Ray ray)
{
    Path path = {ray, (float3)(1.0f), 0.0f, NO_INDEX};
    return path;
}

// Veach's power heuristic. An own density of zero marks a sample that has no rival.
INLINE float mis_weight(float own_pdf, float other_pdf)
{
    return own_pdf > 0.0f ? reciprocal(1.0f + squared(min_of(divide(other_pdf, own_pdf), 0x1p30f)))
                          : 1.0f;
}

INLINE float3 clamped_light(const FrameConstants *frame, float3 light, uint scatterings)
{
    float peak = max_component(light);
    return scatterings > 1 && peak > frame->clamp ? light * divide(frame->clamp, peak) : light;
}

// Tilts a shading normal just enough for the mirror direction to clear the real surface.
// Otherwise grazing views of smooth or mapped normals turn black.
INLINE float3 normal_facing(float3 normal, float3 geometric, float3 view)
{
    float3 mirror = reflected(view, normal);
    float height = dot3(mirror, geometric);
    float least = min_of(0.9f * dot3(view, geometric), 0.01f);
    if (height >= least && dot3(normal, view) > 0.0f)
        return normal;
    float3 lifted = normalized(mirror + geometric * max_of(least - height, 0.0f));
    float3 halfway = view + lifted;
    return dot3(halfway, halfway) > 0x1p-20f ? normalized(halfway) : geometric;
}

// What both the light sample and the scattered ray need to know of a hit.
typedef struct {
    Surface surface;
    float3 facing; // The geometric normal on the viewer's side.
    Basis basis;
    Bsdf bsdf;
    uint medium_beyond; // What a ray that crosses the surface is inside.
} Junction;

// A ray starts on the side that its lobe says. Shading normals can send it into the real surface,
// which it then hits again, so no light is lost. Such a ray starts from the curved surface that
// the normals imply, or a coarse mesh would shadow itself in steps.
INLINE float3 junction_departure(const Scene *scene, const Junction *junction, float3 direction,
                                 bool crosses)
{
    float3 start =
        surface_departure(&junction->surface, crosses ? -junction->facing : junction->facing);
    if (!crosses && dot3(direction, junction->facing) < 0.0f)
        start += surface_bulge(scene, &junction->surface, junction->facing);
    return start;
}

// From here on the path carries one channel, chosen by its share of the throughput, and has a
// wavelength in that channel's band. Returns the index of refraction there, as glTF defines it.
INLINE float path_disperse(Path *path, Sampler sampler, float ior, float dispersion)
{
    SamplePairs random = sampler_draw(sampler, 0);
    float3 light = path->throughput;
    float total = light.x + light.y + light.z, pick = random.u.z * total;
    int channel = pick < light.x ? 0 : pick < light.x + light.y || light.z == 0.0f ? 1 : 2;
    path->throughput = (float3)(channel == 0 ? total : 0.0f, channel == 1 ? total : 0.0f,
                                channel == 2 ? total : 0.0f);
    float wavelength_nm = (channel == 0   ? 615.0f
                           : channel == 1 ? 545.0f
                                          : 465.0f) +
                          100.0f * (random.v.z - 0.5f);
    return max_of(ior + (ior - 1.0f) * dispersion * 0.05f *
                            (divide(523655.0f, squared(wavelength_nm)) - 1.5168f),
                  1.0f);
}

INLINE void path_take_light(const Scene *scene, const Path *path, const Junction *junction,
                            LightSample light, Step *step)
{
    float3 wi = to_local(&junction->basis, light.direction);
    bool crosses = bsdf_crosses(&junction->bsdf, wi);
    if (!(max_component(light.weight) > 0.0f))
        return;
    Scattering scattering = bsdf_evaluate(&junction->bsdf, wi);
    step->direct = path->throughput * scattering.value *
                   (light.weight * mis_weight(light.pdf, scattering.pdf));
    if (!(max_component(step->direct) > 0.0f))
        return;
    step->shadow_ray.origin = junction_departure(scene, junction, light.direction, crosses);
    step->shadow_ray.direction =
        light.distant ? light.direction : light.target - step->shadow_ray.origin;
    step->shadow_limit = light.distant ? FAR_AWAY : 1.0f - 0x1p-18f;
    uint medium = crosses ? junction->medium_beyond : path->medium;
    if (medium != NO_INDEX && !light.distant)
        step->direct *= medium_transmittance(scene_material(scene, medium),
                                             length3(step->shadow_ray.direction));
    step->has_shadow_ray = max_component(step->direct) > 0.0f;
}

// Sunlit ground and portal bays light a room too, and the BSDF alone would seldom find them. So a
// path may follow the lead instead.
INLINE BsdfSample junction_scatter(const Junction *junction, const Lead *lead, float lead_chance,
                                   const SamplePairs *random)
{
    BsdfSample sample = {to_local(&junction->basis, lead->direction), (float3)(0.0f), 0.0f, false,
                         true};
    if (random->u.z >= lead_chance)
        sample = bsdf_pick(&junction->bsdf, (float2)(random->u.y, random->v.y),
                           (float2)(lead_chance > 0.0f ? sample_remainder(random->u.z, lead_chance,
                                                                          1.0f - lead_chance)
                                                       : random->u.z,
                                    random->v.z));
    return bsdf_weigh(&junction->bsdf, sample);
}

// A factor on the weight of a scattered ray, whose BSDF has the density `pdf`. The lead and the
// BSDF share each direction through a portal by the balance heuristic.
INLINE float lead_balance(const Scene *scene, const Lead *lead, float lead_chance, bool follows,
                          Ray ray, float pdf)
{
    bool shared =
        pdf > 0.0f && (follows || any_lane(portals_crossed(scene, vectors_all(ray.origin),
                                                           vectors_all(ray.direction)) > 0.0f));
    float own_pdf = shared ? pdf : 1.0f;
    return divide(follows ? own_pdf * lead->spread * lead->pdf : own_pdf,
                  (1.0f - lead_chance) * own_pdf + (shared ? lead_chance * lead->pdf : 0.0f));
}

INLINE bool path_scatter(const Scene *scene, Path *path, const Junction *junction, const Lead *lead,
                         const SamplePairs *random, uint bounce)
{
    float lead_chance = lead->spread > 0.0f ? (bounce ? LATER_LEAD_CHANCE : FIRST_LEAD_CHANCE) *
                                                  junction->bsdf.diffuse_chance
                                            : 0.0f;
    BsdfSample sample = junction_scatter(junction, lead, lead_chance, random);
    float3 direction = from_local(&junction->basis, sample.wi);
    bool crosses = bsdf_crosses(&junction->bsdf, sample.wi);
    bool follows = random->u.z < lead_chance;
    if (lead_chance > 0.0f)
        sample.weight *= lead_balance(scene, lead, lead_chance, follows,
                                      (Ray){junction->surface.position, direction}, sample.pdf);
    path->throughput *= sample.weight;
    float strength = max_component(path->throughput);
    if (!(strength > 0x1p-40f))
        return false;
    path->ray.origin = junction_departure(scene, junction, direction, crosses);
    path->ray.direction = normalized(direction);
    path->pdf = sample.pdf;
    path->medium = crosses ? junction->medium_beyond : path->medium;
    // A lead has a low weight because it is likely to find much light.
    if (bounce < FIRST_ROULETTE_BOUNCE || follows)
        return true;

    // Inside a solid the throughput is low by the square of its index, until the path leaves.
    if (path->medium != NO_INDEX)
        strength *= squared(max_of(scene_material(scene, path->medium)->values.ior, 1.0f));

    // With 1.3 times this, rooms take 9 to 21% more rays, and have 19 to 26% less error.
    float survival = min_of(square_root(strength), 1.0f);
    path->throughput *= reciprocal(survival);
    return random->v.w < survival;
}

// What a ray that hits nothing adds, given what sky_along has found for its lane. Here and below,
// `bounce` counts the scattering events before this ray.
INLINE float3 path_escape(const Scene *scene, const FrameConstants *frame, uint bounce,
                          const Path *path, const EnvironmentValues *sky, uint lane)
{
    if (HAS_FEATURE(FEATURE_FIRST_HITS) && bounce == 0 && (frame->layers & LAYER_BIT(LAYER_ALPHA)))
        return 0.0f;
    float weight =
        mis_weight(path->pdf, LANE_OF(sky->pdf, lane) * scene->header.environment_chance);
    return clamped_light(frame, path->throughput * vector_in_lane(&sky->radiance, lane) * weight,
                         bounce);
}

INLINE Step path_meet(const Scene *scene, const FrameConstants *frame, Sampler sampler, uint bounce,
                      uint triangle, const Arrival *arrival, Path *path)
{
    Step step = {0};
    Junction junction;
    junction.surface = arrival->surface;
    const Surface *surface = &junction.surface;
    __global const Material *material = scene_material(scene, surface->triangle.material);
    float3 view = -path->ray.direction;
    float front_cosine = dot3(view, surface->normal);
    bool behind = front_cosine < 0.0f;
    if (path->medium != NO_INDEX)
        path->throughput *= medium_transmittance(scene_material(scene, path->medium),
                                                 length3(surface->position - path->ray.origin));

    if ((material->flags & MATERIAL_EMISSIVE) && emits_toward(material, front_cosine)) {
        float weight = 1.0f;
        if (path->pdf > 0.0f)
            weight = mis_weight(path->pdf, light_triangle_pdf(scene, path->ray, surface, triangle));
        float3 emitted = path->throughput * material_emission(scene, material, surface) * weight;
        step.emitted = clamped_light(frame, emitted, bounce);
    }
    bool unlit = HAS_FEATURE(FEATURE_UNLIT) && (material->flags & MATERIAL_UNLIT);
    if (bounce == frame->bounces && !unlit)
        return step;

    junction.facing = behind ? -surface->normal : surface->normal;
    LocalMaterial here = material_at(scene, material, surface);
    if (unlit) {
        step.emitted = clamped_light(frame, path->throughput * here.base_color, bounce);
        return step;
    }
    if (HAS_FEATURE(FEATURE_DISPERSION) && material->values.dispersion > 0.0f)
        here.ior = path_disperse(path, sampler, here.ior, material->values.dispersion);
    float3 normal = normal_facing(behind ? -here.normal : here.normal, junction.facing, view);
    junction.basis = HAS_FEATURE(FEATURE_ANISOTROPY) && here.anisotropy > 0.0f
                         ? material_anisotropy_basis(scene, material, &here, surface, normal)
                         : basis_around(normal);
    junction.medium_beyond = !here.solid ? path->medium
                             : behind    ? NO_INDEX
                                         : surface->triangle.material;
    float3 wo = to_local(&junction.basis, view);
    wo.z = max_of(wo.z, 0x1p-14f);
    float3 coat_normal =
        normal_facing(behind ? -here.coat_normal : here.coat_normal, junction.facing, view);
    junction.bsdf = bsdf_create(scene, &here, wo, to_local(&junction.basis, coat_normal), behind,
                                acts_as_pane(material, path->pdf > 0.0f));

    if (bsdf_spreads_light(&junction.bsdf)) {
        path_take_light(scene, path, &junction, arrival->light, &step);
        step.direct = clamped_light(frame, step.direct, bounce + 1);
    }
    step.continues = path_scatter(scene, path, &junction, &arrival->lead, &arrival->random, bounce);
    return step;
}

// For one path alone. shade_lanes.cl takes many through the same parts.
INLINE Step path_step(const Scene *scene, const FrameConstants *frame, Sampler sampler, uint bounce,
                      Hit hit, Path *path)
{
    if (hit.triangle == NO_INDEX) {
        EnvironmentValues sky =
            sky_along(scene, vectors_all(path->ray.origin), vectors_all(path->ray.direction));
        Step step = {0};
        step.emitted = path_escape(scene, frame, bounce, path, &sky, 0);
        return step;
    }
    Arrival arrival = {0};
    arrival.surface = surface_at(scene, hit.instance, hit.triangle, hit.weights);
    arrival.random = sampler_draw(sampler, bounce + 1);
    LightWish wish = arrival_wish(scene, frame, bounce, &arrival);
    if (wish == WANTS_SKY) {
        SkyRequests request;
        Leads lead;
        arrival_request_sky(scene, &arrival, path->ray, &request, 0);
        SkySamples sky = sky_sample(scene, &request, &lead);
        arrival.light = light_from_sky(scene, &sky, 0);
        arrival.lead = lead_in_lane(&lead, 0);
    } else if (wish == WANTS_LAMPS) {
        arrival_sample_lamps(scene, &arrival);
    }
    return path_meet(scene, frame, sampler, bounce, hit.triangle, &arrival, path);
}
