// Shading for CPUs: the pool's paths go through each part of a step together, so that their random
// numbers and samples of the sky fill the SIMD lanes. Define TRAVERSE before including this.
#pragma once

#include "lib/cpu/shading_order.cl"
#include "lib/integrator/path.cl"
#include "lib/integrator/trace.cl"

#define MOST_GROUPS (POOL_SIZE / SIMD_WIDTH)

INLINE void add_direct_light(const Scene *scene, PoolEntry *entry, const Traversal *shadow)
{
    bool is_lit = entry->has_shadow_ray & (shadow->closest.triangle == NO_INDEX);
    entry->radiance += as_float3(as_uint3(entry->shadow.light) & -(uint)is_lit);
    if (is_lit)
        passes_add_direct(scene, entry->shadow.slot, entry->shadow.light);
    entry->has_shadow_ray = false;
}

// Here and below, paths go in groups of SIMD_WIDTH. The last path fills what is left of its group.
OUT_OF_LINE void shade_misses(const Scene *restrict scene, const FrameConstants *restrict frame,
                              PoolEntry *restrict pool, const SlotList *restrict misses)
{
    Vectors origins[MOST_GROUPS], directions[MOST_GROUPS];
    SkyValues skies[MOST_GROUPS];
    uint groups = (misses->count + SIMD_WIDTH - 1) / SIMD_WIDTH;
    for (uint place = 0; place < groups * SIMD_WIDTH; place++) {
        const Ray *ray = &pool[misses->items[LANE_MIN(place, misses->count - 1)]].path.ray;
        put_in_lane(&origins[place / SIMD_WIDTH], place % SIMD_WIDTH, ray->origin);
        put_in_lane(&directions[place / SIMD_WIDTH], place % SIMD_WIDTH, ray->direction);
    }
    for (uint i = 0; i < groups; i++)
        skies[i] = sky_along(scene, origins[i], directions[i]);
    for (uint place = 0; place < misses->count; place++) {
        PoolEntry *entry = &pool[misses->items[place]];
        entry->radiance += path_shade_miss(scene, frame, entry->bounce, &entry->path,
                                           &skies[place / SIMD_WIDTH], place % SIMD_WIDTH);
        entry->has_ray = false;
    }
}

OUT_OF_LINE void sample_sky_for(const Scene *restrict scene, PoolEntry *restrict pool,
                                const SlotList *restrict list)
{
    SkyRequests requests[MOST_GROUPS];
    SkySamples skies[MOST_GROUPS];
    PortalSamples portals[MOST_GROUPS];
    uint groups = (list->count + SIMD_WIDTH - 1) / SIMD_WIDTH;
    for (uint place = 0; place < groups * SIMD_WIDTH; place++) {
        const PoolEntry *entry = &pool[list->items[LANE_MIN(place, list->count - 1)]];
        hit_request_sky(scene, &entry->samples, entry->path.ray, &requests[place / SIMD_WIDTH],
                        place % SIMD_WIDTH);
    }
    for (uint i = 0; i < groups; i++)
        skies[i] = sky_sample(scene, &requests[i], &portals[i]);
    for (uint place = 0; place < list->count; place++) {
        PoolEntry *entry = &pool[list->items[place]];
        hit_take_sky(scene, &entry->path, &skies[place / SIMD_WIDTH], &portals[place / SIMD_WIDTH],
                     place % SIMD_WIDTH, &entry->samples);
    }
}

OUT_OF_LINE void sample_lamps_for(const Scene *restrict scene, PoolEntry *restrict pool,
                                  const SlotList *restrict list)
{
    for (uint place = 0; place < list->count; place++) {
        PoolEntry *entry = &pool[list->items[place]];
        hit_sample_lamps(scene, &entry->path, &entry->samples);
    }
}

// In short loops, whose rounds overlap in the core.
OUT_OF_LINE void sample_hits(const Scene *restrict scene, const FrameConstants *restrict frame,
                             PoolEntry *restrict pool, const Traversal *restrict traversals,
                             const SlotList *restrict hits)
{
    draw_for(pool, hits, false);
    SlotList for_sky, for_lamps;
    for_sky.count = for_lamps.count = 0;
    for (uint place = 0; place < hits->count; place++) {
        uint slot = hits->items[place];
        const Hit *hit = &traversals[RAY_OF(slot)].closest;
        HitSamples *samples = &pool[slot].samples;
        hit_find_surface(scene, pool[slot].path.ray, *hit, pool[slot].tie.contact, samples);
        samples->light.weight = 0.0f;
        samples->portal.inverse_pdf = 0.0f;
        bool is_last = is_at_bounce_limit(frame, &pool[slot].path, pool[slot].bounce);
        LightChoice choice = hit_choose_light(scene, &pool[slot].path, hit, samples, is_last);
        append_if(&for_sky, slot, choice == CHOOSE_SKY);
        append_if(&for_lamps, slot, choice == CHOOSE_LAMPS);
    }
    sample_sky_for(scene, pool, &for_sky);
    sample_lamps_for(scene, pool, &for_lamps);
}

// Shades what the path's ray has found, and sets the query of its shadow ray.
INLINE void shade_hit(const Scene *scene, const FrameConstants *frame, PoolEntry *pool,
                      Traversal *traversals, uint slot)
{
    PoolEntry *entry = &pool[slot];
    Path path; // A copy, which the compiler can keep in registers.
    path_reset(&path);
    path_copy(&path, &entry->path);
    PathStep step;
    path_shade_hit(scene, frame, entry->sampler, entry->bounce,
                   traversals[RAY_OF(slot)].closest.triangle, &entry->samples, &path, &step);
    path_copy(&entry->path, &path);
    shadow_ray_copy(&entry->shadow, &step.shadow);
    entry->bounce += !step.is_walk;
    entry->radiance += step.emitted;
    entry->has_ray = step.continues;
    entry->has_shadow_ray = step.has_shadow_ray;
    traversals[SHADOW_RAY_OF(slot)].query =
        start_shadow_trace(scene, &step.shadow, &entry->shadow_flight);
}

OUT_OF_LINE void shade_hits(const Scene *restrict scene, const FrameConstants *restrict frame,
                            PoolEntry *restrict pool, Traversal *restrict traversals,
                            const SlotList *restrict hits)
{
    for (uint place = 0; place < hits->count; place++)
        shade_hit(scene, frame, pool, traversals, hits->items[place]);
}

OUT_OF_LINE void shade_pool(const Scene *restrict scene, const FrameConstants *restrict frame,
                            PoolEntry *restrict pool, Traversal *restrict traversals)
{
    SlotList misses, hits;
    order_for_shading(scene, pool, traversals, &misses, &hits);
    for (uint slot = 0; slot < POOL_SIZE; slot++) {
        PoolEntry *entry = &pool[slot];
        add_direct_light(scene, entry, &traversals[SHADOW_RAY_OF(slot)]);
        if (HAS_FEATURE(FEATURE_PANES | FEATURE_MEDIA))
            entry->radiance += end_path_trace(scene, frame, &entry->path, entry->bounce,
                                              &entry->flight, entry->tint);
    }
    shade_misses(scene, frame, pool, &misses);
    sample_hits(scene, frame, pool, traversals, &hits);
    shade_hits(scene, frame, pool, traversals, &hits);
}
