// What a sample of a pixel gets from the photons. Define TRAVERSE before including this.
//
// Its path is traced again here, as far as its first wide direction, which keeps the maps out of
// the path tracer's kernels. At each vertex that is not delta it adds
//
//   throughput * sum over photons of weight * flux * bsdf * kernel(distance / radius) / (pi
//   radius^2)
//
// The distance is that at which the photon's ray crosses the tangent plane, so that the corners of
// a room do not darken (after Havran et al., "Ray Maps for Global Illumination", 2005).
#pragma once

#include "lib/bsdf/sample.cl"
#include "lib/film/lobe_label.cl"
#include "lib/film/pixel.cl"
#include "lib/integrator/camera.cl"
#include "lib/integrator/event.cl"
#include "lib/integrator/mis.cl"
#include "lib/photon/map.cl"
#include "lib/photon/walk.cl"

// A probe counts a path as rare for the path tracer between these ratios. Any that is rarer would
// seldom show in a picture, and count only as light that is missing.
#define RARE_RATIO 4.0f
#define RAREST_RATIO 4096.0f

#define MOST_WALL_TESTS 8 // After so many hidden photons, all count as hidden.

typedef struct {
    const PathVertex *vertex;
    const Path *path;
    float radius;
    uint bounces_left;
} Lookup;

// A probe gives, for the mean of the channels:
//   x  the second moment that the path tracer alone would have from its rare paths;
//   y  the light of caustics that are rarer still, or that it cannot find at all;
//   z  the variance of merging.
// `light` is that of all the photons that one stands for, and `single` that of one, without the
// kernel. Found by the path tracer, it would be `ratio` times as bright.
INLINE float3 probe_figures(float light, float single, float ratio, uint history)
{
    bool is_unreachable = (history & PHOTON_IS_CAUSTIC) && ratio > RAREST_RATIO;
    float moment = ratio > RARE_RATIO ? light * single * min_of(ratio, RAREST_RATIO) : 0.0f;
    return (float3)(moment, is_unreachable ? light : 0.0f,
                    squared(light * (1.0f - path_tracing_weight(ratio))));
}

// `single` is a photon's light without the kernel and the multiple, which make up `factor`.
INLINE float3 weighted_photon(const FrameConstants *frame, __global const Photon *photon,
                              float3 single, float factor, float etendue)
{
    float ratio = merge_ratio(etendue, photon->position.w);
    float3 light = single * factor;
    if (frame->photon_use == PHOTONS_PROBE)
        return probe_figures(mean_component(light), mean_component(single), ratio,
                             photon_history(photon));
    return light * (1.0f - path_tracing_weight(ratio));
}

// Over a sphere, with the phase function for the BSDF.
INLINE float3 merge_in_medium(const Scene *scene, const FrameConstants *frame, const Lookup *lookup,
                              __global const Photon *photon, float multiple)
{
    const Collision *collision = &lookup->vertex->collision;
    const Path *path = lookup->path;
    float radius = radius_in_medium(collision, lookup->radius);
    float3 offset = (photon->position.xyz - collision->position) * reciprocal(radius);
    uint history = photon_history(photon), bounces = history & PHOTON_BOUNCES_MASK;
    bounces += collision->is_dense || has_free_events(frame, path) ? 0 : 1;
    float phase = phase_value(collision->material->medium.anisotropy,
                              dot3(path->ray.direction, photon->direction.xyz));
    if (!(dot3(offset, offset) < 1.0f) || bounces > lookup->bounces_left ||
        (phase >= NARROW_PDF && !(history & PHOTON_IS_FIRST)))
        return 0.0f;
    float3 single = path->throughput * photon->flux.xyz *
                    divide(0.75f * INVERSE_PI * phase, radius * radius * radius);
    return weighted_photon(frame, photon, single, 2.5f * (1.0f - dot3(offset, offset)) * multiple,
                           collision_etendue(scene, path, collision, lookup->radius, phase));
}

// At a surface, sets `value` to the BSDF's.
INLINE float3 merge_photon(const Scene *scene, const FrameConstants *frame, const Lookup *lookup,
                           __global const Photon *photon, float multiple, float3 *value)
{
    bool is_afloat = HAS_FEATURE(FEATURE_MEDIA) && (photon_history(photon) & PHOTON_IS_IN_MEDIUM);
    if (is_afloat != has_collided(lookup->vertex))
        return 0.0f;
    if (is_afloat)
        return merge_in_medium(scene, frame, lookup, photon, multiple);
    const ShadingPoint *point = &lookup->vertex->point;
    float3 direction = photon->direction.xyz,
           offset = photon->position.xyz - point->surface.position;
    float cosine = dot3(direction, point->facing);
    float3 crossing = offset * cosine - direction * dot3(offset, point->facing);
    float distance2 = dot3(crossing, crossing), most2 = squared(lookup->radius * cosine);
    if (!(distance2 < most2) || magnitude(cosine) < 0x1p-10f)
        return 0.0f;

    uint history = photon_history(photon), bounces = 1 + (history & PHOTON_BOUNCES_MASK);
    bool crosses = cosine < 0.0f, behind = lookup->vertex->behind;
    if (HAS_FEATURE(FEATURE_SOLIDS) && (lookup->vertex->material->flags & MATERIAL_SOLID)) {
        // Otherwise it lies on the far face of a thin wall.
        if (((history & PHOTON_IS_BEHIND) != 0) != (behind != crosses))
            return 0.0f;
        bounces -= is_free_event(frame, lookup->path, crosses, behind);
    }
    float3 wi = to_local(&point->basis, direction);
    if (bounces > lookup->bounces_left || crosses != bsdf_crosses(&point->bsdf, wi))
        return 0.0f;
    BsdfEval scattering = bsdf_evaluate(&point->bsdf, wi);
    if (!(scattering.pdf > 0x1p-40f) ||
        (scattering.pdf >= NARROW_PDF && !(history & PHOTON_IS_FIRST)))
        return 0.0f;

    *value = scattering.value;
    float etendue = merge_etendue(scene, lookup->radius, medium_ior(scene, lookup->path->media),
                                  cosine, scattering.pdf);
    float3 single = lookup->path->throughput * scattering.value * photon->flux.xyz *
                    divide(INVERSE_PI * magnitude(cosine), most2);
    // Epanechnikov's kernel.
    float falloff = 2.0f * (1.0f - divide(distance2, most2));
    return weighted_photon(frame, photon, single, falloff * multiple, etendue);
}

// Whether no wall stands between the vertex and a photon. Both ends go back a little along their
// own rays, where there is known to be room.
INLINE bool sees_photon(const Scene *scene, const Lookup *lookup, __global const Photon *photon)
{
    const ShadingPoint *point = &lookup->vertex->point;
    float3 direction = photon->direction.xyz, position = point->surface.position;
    float3 photon_lift = direction * (0.5f * min_of(lookup->radius, photon->flux.w));
    float own_length = length3(position - lookup->path->ray.origin);
    float3 own_lift = lookup->path->ray.direction * (-0.5f * min_of(lookup->radius, own_length));
    Ray ray = {.origin = position, .time = lookup->path->ray.time};
    if (has_collided(lookup->vertex)) {
        photon_lift = 0.0f;
    } else {
        bool crosses = dot3(direction, point->facing) < 0.0f;
        ray.origin =
            surface_ray_origin(&point->surface, direction) + (crosses ? photon_lift : own_lift);
    }
    ray.direction = photon->position.xyz + photon_lift - ray.origin;
    if (dot3(ray.direction, ray.direction) < 0x1p-80f)
        return true;
    RayQuery query = query_start(ray, 1.0f, true);
    for (;;) {
        Hit hit = TRAVERSE(scene, &query);
        if (!has_media(scene) || !is_boundary(scene, &hit))
            return hit.triangle == NO_INDEX;
        if (!query.any_hit)
            query_pass(&query, hit);
        query.any_hit = false;
    }
}

INLINE void passes_add_photon(const Scene *scene, const Lookup *lookup,
                              __global const Photon *photon, float3 value, float3 light)
{
    const ShadingPoint *point = &lookup->vertex->point;
    Label label = has_collided(lookup->vertex)
                      ? label_collided(label_load(scene, 0, PASS_PATH_LABEL))
                      : label_at_surface(scene, 0, &point->bsdf,
                                         to_local(&point->basis, photon->direction.xyz), value);
    uint group = (photon_history(photon) >> PHOTON_GROUP_SHIFT) % MOST_LIGHT_GROUPS;
    passes_add(scene, 0, label_of_group(label, group), light);
}

// Light that leaks through a wall shows where it is brighter than what belongs there. So the
// brightest photon is tested, and if it is hidden, the sum is made again without it. One more round
// sorts the sum that stands into the passes.
INLINE float3 merge_at(const Scene *scene, const FrameConstants *frame, const PhotonMap *map,
                       const Lookup *lookup, bool is_far_side)
{
    Neighbours found;
    photon_map_find(map, lookup->vertex->point.surface.position, lookup->radius, is_far_side,
                    &found);
    float3 result = 0.0f;
    float kept = 0.0f; // What the clamp has left of the sum that stands.
    for (uint tests = 0; tests < MOST_WALL_TESTS || kept > 0.0f; tests++) {
        float3 sum = 0.0f;
        float most = 0.0f;
        uint brightest = 0, count = 0;
        for (uint i = 0; i < found.count; i++) {
            uint item = found.items[i];
            __global const Photon *photon = &map->photons[item & PHOTON_INDEX_MASK];
            float3 value = 0.0f;
            float3 light = merge_photon(scene, frame, lookup, photon,
                                        found.multiples[item >> PHOTON_INDEX_BITS], &value);
            if (has_passes(scene, PATH_LAYERS) && kept > 0.0f)
                passes_add_photon(scene, lookup, photon, value, light * kept);
            float own = frame->photon_use == PHOTONS_PROBE ? light.z : mean_component(light);
            sum += light;
            brightest = own > most ? count : brightest;
            most = max_of(own, most);
            found.items[count] = item;
            count += own > 0.0f;
        }
        if (kept > 0.0f)
            return result;
        found.count = count;
        if (count && !sees_photon(scene, lookup,
                                  &map->photons[found.items[brightest] & PHOTON_INDEX_MASK])) {
            found.items[brightest] = found.items[--found.count];
            continue;
        }
        result = frame->photon_use == PHOTONS_PROBE ? sum : clamped_light(frame, sum, 2);
        if (has_passes(scene, PATH_LAYERS) && count)
            kept = divide(max_component(result), max_of(max_component(sum), 0x1p-100f));
        if (!(kept > 0.0f))
            return result;
    }
    return 0.0f;
}

// As the path tracer does, but without portals. Tells whether a later vertex may be merged at.
INLINE bool scatter_toward_merge(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                                 uint bounce, const PathVertex *vertex, bool is_solid, Path *path)
{
    const ShadingPoint *point = &vertex->point;
    if (point->bsdf.diffuse_chance == 1.0f)
        return false;
    SamplePairs random = sampler_draw(sampler, bounce_stage(bounce, 0));
    BsdfSample sample = bsdf_weigh(
        &point->bsdf, bsdf_pick(&point->bsdf, random_direction(&random), random_lobe(&random)));
    ScatterEvent event = {.weight = sample.weight, .pdf = sample.pdf};
    event.ray.direction = normalized(from_local(&point->basis, sample.wi));
    event.crosses = bsdf_crosses(&point->bsdf, sample.wi);
    if ((sample.is_non_delta && sample.pdf < NARROW_PDF) ||
        !is_on_own_side(point, event.ray.direction, event.crosses))
        return false;
    if (has_passes(scene, PATH_LAYERS))
        label_store(
            scene, 0, PASS_PATH_LABEL,
            label_at_surface(scene, 0, &point->bsdf, sample.wi, sample.weight * sample.pdf));
    event.ray.origin = surface_ray_origin(&point->surface, event.ray.direction);
    event.media = event.crosses ? point->media_beyond : path->media;
    event.is_free = is_solid && is_free_event(frame, path, event.crosses, vertex->behind);
    if (is_solid && event.crosses)
        event.weight *= contact_tint(scene, &point->surface, vertex->contact);
    return path_continue(scene, path, &event, bounce, random_roulette(&random));
}

// The same at a collision.
INLINE bool scatter_in_medium_toward_merge(const Scene *scene, const FrameConstants *frame,
                                           Sampler sampler, uint bounce, const Collision *collision,
                                           Path *path)
{
    SamplePairs random = sampler_draw(sampler, bounce_stage(bounce, 0));
    if (collision->is_dense && !take_walk_step(sampler, bounce, path, &random))
        return false;
    passes_collide(scene, 0);
    ScatterEvent event;
    medium_scatter(frame, path, collision, &random, &event);
    return event.pdf >= NARROW_PDF &&
           path_leave_collision(scene, path, collision, &event, bounce, &random);
}

INLINE float3 merge_at_vertex(const Scene *scene, const FrameConstants *frame, const PhotonMap *map,
                              const PathVertex *vertex, const Path *path, uint sample, uint bounce)
{
    float distance = view_distance(&frame->camera, vertex->point.surface.position);
    Lookup lookup = {.vertex = vertex,
                     .path = path,
                     .radius = merge_radius(scene, merge_spread(scene, sample), distance),
                     .bounces_left = frame->bounces + path->free_events - bounce};
    bool needs_far_side = has_collided(vertex) || bounce || frame->camera.moves ||
                          (vertex->material->flags & MATERIAL_TRANSMITS);
    float3 light = 0.0f;
    for (uint side = has_collided(vertex) ? 1 : 0; side < (needs_far_side ? 2 : 1); side++)
        light += merge_at(scene, frame, map, &lookup, side);
    return light;
}

INLINE float3 merge_sample(const Scene *scene, const FrameConstants *frame, const PhotonMap *map,
                           Pixel pixel, uint sample)
{
    Sampler sampler = sampler_start(frame->seed, pixel.x, pixel.y, sample);
    Path path;
    path_start_at_camera(&path, frame, sampler_draw(sampler, camera_stage(0)), pixel, sample, 0);
    path_enter_camera_media(&path, &frame->camera);
    float3 radiance = 0.0f;
    for (uint bounce = 0; bounce < frame->rounds;) {
        PathVertex vertex;
        const Surface *surface = &vertex.point.surface;
        RayQuery query = path_query(scene, frame, &path, bounce);
        if (!walk_to_vertex(scene, query, path.pdf > 0.0f, &path, &vertex) || is_unlit(&vertex))
            break;
        bool collided = has_collided(&vertex), is_solid = false;
        if (!collided && is_hidden_boundary(&vertex)) {
            if (!path_pass_boundary(scene, surface, vertex.boundary, &path))
                break;
            bounce++;
            continue;
        }
        if (is_at_bounce_limit(frame, &path, bounce))
            break;
        if (!collided) {
            passes_enter_surface(scene, 0, vertex.material);
            LocalMaterial here = material_at(scene, vertex.material, surface);
            path_adjust_ior(&path, sampler, vertex.material, vertex.boundary, &here);
            shading_point_complete(&vertex.point, scene, vertex.material, &here,
                                   -path.ray.direction, vertex.behind, path.pdf > 0.0f);
            is_solid = here.solid;
        }
        if (collided ? keeps_photons(&vertex.collision) : bsdf_has_non_delta(&vertex.point.bsdf))
            radiance += merge_at_vertex(scene, frame, map, &vertex, &path, sample, bounce);
        bool goes_on = collided ? scatter_in_medium_toward_merge(scene, frame, sampler, bounce,
                                                                 &vertex.collision, &path)
                                : scatter_toward_merge(scene, frame, sampler, bounce, &vertex,
                                                       is_solid, &path);
        if (!goes_on)
            break;
        bounce += !collided || !vertex.collision.is_dense;
    }
    return radiance;
}
