// The paths that one work-item keeps going at once.
#pragma once

#include "lib/cpu/traversal_state.cl"
#include "lib/film/pixel.cl"
#include "lib/integrator/hit_samples.cl"

// Each path has two traversals: one for its ray, and one for its shadow ray.
#define POOL_SIZE (MOST_TRAVERSALS / 2)
#define RAY_OF(slot) (2 * (slot))
#define SHADOW_RAY_OF(slot) (2 * (slot) + 1)

typedef struct {
    Path path;
    ShadowRay shadow;
    Tie tie;
    float3 tint; // Of the panes and media that its ray has crossed.
    Flight flight, shadow_flight;
    HitSamples samples;
    float3 radiance;
    Sampler sampler;
    Pixel pixel;
    uint pixel_index, bounce;
    bool in_use, has_ray, has_shadow_ray;
} PoolEntry;

// Places in the pool. Appending has no branch.
typedef struct {
    uint count, items[POOL_SIZE + 1];
} SlotList;

INLINE void append_if(SlotList *list, uint slot, bool condition)
{
    list->items[list->count] = slot;
    list->count += condition;
}

// Sets each entry's `samples.random` to set 0 of the camera, or of its bounce.
INLINE void draw_for(PoolEntry *pool, const SlotList *list, bool for_camera)
{
    uint stage_keys[POOL_SIZE] = {0}, samples[POOL_SIZE] = {0};
    SamplePairs pairs[POOL_SIZE];
    for (uint place = 0; place < list->count; place++) {
        const PoolEntry *entry = &pool[list->items[place]];
        uint stage = for_camera ? camera_stage(0) : bounce_stage(entry->bounce, 0);
        stage_keys[place] = sampler_stage_key(entry->sampler, stage);
        samples[place] = entry->sampler.sample;
    }
    for (uint place = 0; place < list->count; place += DRAWS_AT_ONCE)
        sampler_draw_several(stage_keys + place, samples + place, pairs + place);
    for (uint place = 0; place < list->count; place++)
        pool[list->items[place]].samples.random = pairs[place];
}
