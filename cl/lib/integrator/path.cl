// One step of a path, from a ray's hit to the next two rays. Both kernel structures call these
// parts and add their results in the same order, which is why they give the same bits.
//
// A sample is the sum over its steps of throughput * emission * power_heuristic(p_bsdf, p_light),
// for what the ray has found, and of one light sample (direct_light.cl). With photons, both leave a
// share to merging (photon/weights.cl), and the sample starts with what that has found.
#pragma once

#include "lib/integrator/catcher.cl"
#include "lib/integrator/direct_light.cl"
#include "lib/integrator/surface_scatter.cl"
#include "lib/integrator/vertex.cl"

typedef struct {
    float3 emitted;   // To add at once.
    ShadowRay shadow; // To trace and add next.
    bool has_shadow_ray;
    bool continues;
    bool is_walk; // Then the bounce stays the same.
} PathStep;

INLINE void step_reset(PathStep *step)
{
    step->emitted = 0.0f;
    shadow_ray_reset(&step->shadow);
    step->has_shadow_ray = false;
    step->continues = false;
    step->is_walk = false;
}

INLINE void step_emit(const Scene *scene, const FrameConstants *frame, uint bounce,
                      const Path *path, uint group, float3 light, PathStep *step)
{
    step->emitted = clamped_light(frame, light, bounce);
    passes_add_found(scene, path->slot, group, step->emitted);
}

INLINE float merge_radius_at(const Scene *scene, const FrameConstants *frame, uint sample,
                             float3 position)
{
    return merge_radius(scene, merge_spread(scene, sample),
                        view_distance(&frame->camera, position));
}

// After an event at this point.
INLINE MergeState next_merge_state(const Scene *scene, const FrameConstants *frame, uint sample,
                                   const Path *path, const ShadingPoint *point,
                                   const ScatterEvent *event)
{
    if (!is_on_own_side(point, event->ray.direction, event->crosses))
        return MERGE_SETTLED;
    if (event->pdf == 0.0f || (path->merge & MERGE_SETTLED))
        return merge_state_passed(path->merge);
    float radius = merge_radius_at(scene, frame, sample, point->surface.position);
    float etendue = merge_etendue(scene, radius, medium_ior(scene, path->media),
                                  dot3(event->ray.direction, point->facing), event->pdf);
    return merge_state_moved(path->merge, etendue, event->pdf);
}

INLINE void path_shade_surface(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                               uint bounce, uint triangle, const HitSamples *samples, Path *path,
                               PathStep *step)
{
    step_reset(step);
    ShadingPoint point;
    point.surface = samples->surface;
    const Surface *surface = &point.surface;
    __global const Material *material = scene_material(scene, surface->triangle.material);
    float front_cosine = dot3(-path->ray.direction, surface->normal);
    bool behind = front_cosine < 0.0f;
    path_absorb(scene, surface, path);
    if (HAS_FEATURE(FEATURE_LAMP_SHAPES) && (material->flags & MATERIAL_BULB)) {
        if (!has_left_catcher(scene, path))
            step_emit(scene, frame, bounce, path,
                      light_of_triangle(scene, surface->instance, 0)->group,
                      weighted_bulb(scene, path, surface), step);
        return;
    }
    Boundary boundary =
        boundary_at(scene, path->media, material, surface, triangle, samples->contact, behind);
    point.media_beyond = boundary.beyond;
    if ((material->flags & MATERIAL_EMISSIVE) && emits_toward(material, front_cosine) &&
        !has_left_catcher(scene, path))
        step_emit(scene, frame, bounce, path, material->light_group,
                  weighted_emission(scene, path, material, surface, triangle), step);
    if (HAS_FEATURE(FEATURE_SOLIDS) && boundary.is_hidden) {
        step->continues =
            bounce < frame->rounds && path_pass_boundary(scene, surface, boundary, path);
        return;
    }
    bool is_caught = passes_enter_surface(scene, path->slot, material);
    if (is_caught)
        catcher_add_background(scene, path);
    bool unlit = HAS_FEATURE(FEATURE_UNLIT) && (material->flags & MATERIAL_UNLIT);
    if (is_at_bounce_limit(frame, path, bounce) && !unlit)
        return;

    LocalMaterial here = material_at(scene, material, surface);
    if (unlit) {
        step_emit(scene, frame, bounce, path, material->light_group,
                  path->throughput * here.base_color, step);
        return;
    }
    path_adjust_ior(path, sampler, material, boundary, &here);
    shading_point_complete(&point, scene, material, &here, -path->ray.direction, behind,
                           path->pdf > 0.0f);

    if (bsdf_has_non_delta(&point.bsdf)) {
        step->has_shadow_ray = connect_to_light(scene, path, &point, samples->light, &step->shadow);
        step->shadow.light = clamped_light(frame, step->shadow.light, bounce + 1);
    }
    ScatterEvent event;
    surface_scatter(scene, path, &point, samples, bounce, &event);
    if (here.solid) {
        event.is_free = is_free_event(frame, path, event.crosses, behind);
        if (event.crosses)
            event.weight *= contact_tint(scene, surface, samples->contact);
    }
    if (scene->has_photons)
        path->merge = next_merge_state(scene, frame, sampler.sample, path, &point, &event);
    step->continues = path_continue(scene, path, &event, bounce, random_roulette(&samples->random));
    if (is_caught && step->has_shadow_ray)
        passes_add_to(scene, path->slot, LAYER_CATCHER_UNSHADOWED, step->shadow.light);
    if (is_caught && step->continues)
        catcher_add_open_sky(scene, frame, bounce + 1, path);
}

INLINE void path_shade_collision(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                                 uint bounce, const HitSamples *samples, Path *path, PathStep *step)
{
    step_reset(step);
    Collision collision = collision_of(scene, path, samples->surface.position);
    SamplePairs random = samples->random;
    step->is_walk = collision.is_dense;
    if (is_at_bounce_limit(frame, path, bounce) ||
        (collision.is_dense && !take_walk_step(sampler, bounce, path, &random)))
        return;
    step->has_shadow_ray =
        connect_in_medium(scene, path, collision.position, collision.material->medium.anisotropy,
                          samples->light, &step->shadow);
    step->shadow.light = clamped_light(frame, step->shadow.light, bounce + 1);
    if (step->has_shadow_ray)
        label_shadow_in_medium(scene, path->slot, samples->light.group);
    passes_collide(scene, path->slot);
    ScatterEvent event;
    medium_scatter(frame, path, &collision, &random, &event);
    if (scene->has_photons && (path->merge & MERGE_SETTLED)) {
        path->merge = merge_state_passed(path->merge);
    } else if (scene->has_photons) {
        float radius = merge_radius_at(scene, frame, sampler.sample, collision.position);
        float etendue = collision_etendue(scene, path, &collision, radius, event.pdf);
        path->merge = merge_state_moved(path->merge, etendue, event.pdf);
    }
    step->continues = path_leave_collision(scene, path, &collision, &event, bounce, &random);
}

INLINE void path_shade_hit(const Scene *scene, const FrameConstants *frame, Sampler sampler,
                           uint bounce, uint triangle, const HitSamples *samples, Path *path,
                           PathStep *step)
{
    if (is_in_mid_air(samples))
        path_shade_collision(scene, frame, sampler, bounce, samples, path, step);
    else
        path_shade_surface(scene, frame, sampler, bounce, triangle, samples, path, step);
}

// For one path alone. cpu/shade_pool.cl takes many through the same parts.
INLINE void path_step(const Scene *scene, const FrameConstants *frame, Sampler sampler, uint bounce,
                      Hit hit, Contact contact, Path *path, PathStep *step)
{
    if (hit.triangle == NO_INDEX) {
        SkyValues sky =
            sky_along(scene, vectors_all(path->ray.origin), vectors_all(path->ray.direction));
        step_reset(step);
        step->emitted = path_shade_miss(scene, frame, bounce, path, &sky, 0);
        return;
    }
    HitSamples samples = {0};
    hit_find_surface(scene, path->ray, hit, contact, &samples);
    samples.random = sampler_draw(sampler, bounce_stage(bounce, 0));
    LightChoice choice =
        hit_choose_light(scene, path, &hit, &samples, is_at_bounce_limit(frame, path, bounce));
    if (choice == CHOOSE_SKY) {
        SkyRequests request;
        PortalSamples portal;
        hit_request_sky(scene, &samples, path->ray, &request, 0);
        SkySamples sky = sky_sample(scene, &request, &portal);
        hit_take_sky(scene, path, &sky, &portal, 0, &samples);
    } else if (choice == CHOOSE_LAMPS) {
        hit_sample_lamps(scene, path, &samples);
    }
    path_shade_hit(scene, frame, sampler, bounce, hit.triangle, &samples, path, step);
}
