// Light that scatters once in the first homogeneous medium along a camera's ray, which is what
// shows as shafts. Define TRAVERSE before including this.
//
// In thin fog few paths collide, and seldom near a lamp. So every sample takes a light sample of
// its own in that span, and a path that collides there takes none. Its distance is drawn by the
// transmittance, or evenly in the angle that a lamp sees (Kulla and Fajardo, "Importance Sampling
// Techniques for Path Tracing in Participating Media", 2012). Of several candidates one is kept by
// its unshadowed light (Talbot et al., "Importance Resampling for Global Illumination", 2005).
#pragma once

#include "lib/integrator/direct_light.cl"
#include "lib/integrator/hit_samples.cl"
#include "lib/integrator/trace.cl"

#define EQUIANGULAR_CHANCE 0.625f
// With a lamp, and with one that may light only a short stretch of the ray.
#define LAMP_CANDIDATES 2
#define SPOT_CANDIDATES 8

// Distances are from the span's start.
typedef struct {
    float rate, reached;      // Of the exponential density, and its share within the span.
    float nearest, clearance; // Where the ray passes the lamp, and by how much.
    float first_angle, angle; // Zero: there is no lamp.
    uint candidates;
} ShaftSampler;

// Sets the path's media to those of the span.
INLINE Span find_first_span(const Scene *scene, const FrameConstants *frame, Path *path)
{
    RayQuery query = path_query(scene, frame, path, 0);
    for (float start = 0.0f;;) {
        Hit hit = TRAVERSE(scene, &query);
        Span span = span_of(scene, path->media, path->ray, start, hit.distance);
        if (span.material || !is_boundary(scene, &hit))
            return span;
        path->media = media_beyond_boundary(scene, path->media, path->ray, hit);
        start = hit.distance;
        query_pass(&query, hit);
    }
}

INLINE float exponential_distance(const ShaftSampler *self, float u)
{
    return divide(sample_depth(min_of(u * self->reached, ONE_BELOW_ONE)), self->rate);
}

// The lamp only shapes the density, so any that lights the span will do.
INLINE void shaft_sampler_start(const Scene *scene, Ray ray, Span span, float2 u,
                                ShaftSampler *self)
{
    float3 extinction = medium_extinction(span.material);
    float length = span.end - span.start;
    self->rate = max_of(max_of(min_component(extinction), 0.25f * mean_component(extinction)),
                        divide(0.01f, length));
    self->reached = 1.0f - exponential(-self->rate * length);
    self->nearest = self->clearance = self->first_angle = self->angle = 0.0f;
    self->candidates = 1;
    if (!(scene->header.local_chance > 0.0f))
        return;
    float3 start = ray.origin + ray.direction * span.start;
    LightChance ignored = {0};
    uint index = light_tree_pick(scene, start + ray.direction * exponential_distance(self, u.x),
                                 0.0f, false, u.y, &ignored);
    if (index == NO_INDEX)
        return;
    __global const Light *light = scene_light(scene, index);
    float3 offset = LOAD3(light->position) - start;
    self->nearest = dot3(offset, ray.direction);
    self->clearance = max_of(length3(cross3(offset, ray.direction)), 0x1p-20f);
    self->first_angle = arc_tangent2(-self->nearest, self->clearance);
    float angle = arc_tangent2(length - self->nearest, self->clearance) - self->first_angle;
    self->angle = angle > 0.001f ? angle : 0.0f;
    bool is_spot = light->kind == LIGHT_POINT && (light->cone_scale > 0.0f || light->profile);
    self->candidates = is_spot ? SPOT_CANDIDATES : LAMP_CANDIDATES;
}

INLINE float shaft_distance(const ShaftSampler *self, float length, float u, float *pdf)
{
    float chance = self->angle > 0.0f ? EQUIANGULAR_CHANCE : 0.0f, distance;
    if (u < chance) {
        SineCosine angle = sine_cosine(self->first_angle + self->angle * divide(u, chance));
        distance =
            self->nearest + self->clearance * divide(angle.sine, max_of(angle.cosine, 0x1p-24f));
    } else {
        distance = exponential_distance(self, sample_remainder(u, chance, 1.0f - chance));
    }
    distance = clamp_to(distance, 0.0f, length);
    *pdf =
        (1.0f - chance) * divide(self->rate * exponential(-self->rate * distance), self->reached);
    if (chance > 0.0f)
        *pdf += divide(chance * self->clearance, self->angle * (squared(self->clearance) +
                                                                squared(distance - self->nearest)));
    return distance;
}

INLINE LightSample light_in_medium(const Scene *scene, float3 point, float time, float2 u,
                                   float choice)
{
    if (choice >= scene->header.environment_chance)
        return light_from_lamps(scene, point, 0.0f, time, u, choice, false);
    SkyRequests request;
    PortalSamples portal;
    for (uint lane = 0; lane < SIMD_WIDTH; lane++)
        light_request_sky(scene, point, 0.0f, u, choice, &request, lane);
    SkySamples sky = sky_sample(scene, &request, &portal);
    return light_from_sky(scene, &sky, 0);
}

// For a path that has just started, and is in the camera's media.
INLINE float3 sample_shaft(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                           Path path)
{
    if (!has_media(scene) || !frame->bounces)
        return 0.0f;
    Span span = find_first_span(scene, frame, &path);
    if (!span.material || !(span.end - span.start > 0x1p-40f) ||
        !has_shaft(scene, span, path.media))
        return 0.0f;
    SamplePairs random = sampler_draw(sampler, camera_stage(SHAFT_SET));
    ShaftSampler distances;
    shaft_sampler_start(scene, path.ray, span, random_direction(&random), &distances);
    float share = reciprocal((float)(int)distances.candidates), total = 0.0f;
    float u = random_lobe(&random).y, choice = random_light_choice(&random);
    ShadowRay kept, candidate;
    shadow_ray_reset(&kept);
    shadow_ray_reset(&candidate);
    for (int i = 0; i < (int)distances.candidates; i++) {
        float pdf, place = min_of(((float)i + random_lobe(&random).x) * share, ONE_BELOW_ONE);
        float distance = shaft_distance(&distances, span.end - span.start, place, &pdf);
        float3 point = path.ray.origin + path.ray.direction * (span.start + distance);
        path.throughput = medium_scattering(span.material) *
                          homogeneous_transmittance(span.material, distance) *
                          divide(share, max_of(pdf, 0x1p-60f));
        LightSample light =
            light_in_medium(scene, point, path.ray.time, random_on_light(&random), choice);
        choice += choice < 0.375f ? 0.625f : -0.375f;
        choice = min_of(choice, ONE_BELOW_ONE);
        if (!connect_in_medium(scene, &path, point, span.material->medium.anisotropy, light,
                               &candidate))
            continue;
        float own = mean_component(candidate.light);
        total += own;
        float chance = divide(own, max_of(total, 0x1p-100f));
        if (u < chance) {
            shadow_ray_copy(&kept, &candidate);
            label_shadow_in_medium(scene, path.slot, light.group);
        }
        u = u < chance ? sample_remainder(u, 0.0f, chance)
                       : sample_remainder(u, chance, 1.0f - chance);
    }
    if (!(mean_component(kept.light) > 0x1p-100f))
        return 0.0f;
    kept.light *= divide(total, mean_component(kept.light));
    return trace_shadow(scene, &kept) ? kept.light : 0.0f;
}
