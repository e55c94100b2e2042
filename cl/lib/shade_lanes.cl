// Shading for CPUs: a few dozen paths go through each part of a step together, so that their random
// numbers and samples of the sky fill vectors.
#pragma once

#include "lib/path.cl"
#include "lib/traverse_wide.cl"
#include "lib/unit.cl"

#define LANES (MOST_WALKS / 2) // Each has a ray and a shadow ray.
#define BUNDLES (LANES / BUNDLE_SIZE)

typedef struct {
    Path path;
    Arrival arrival;
    float3 radiance, direct;
    Sampler sampler;
    Pixel pixel;
    uint pixel_index, bounce;
    bool in_use, has_ray, has_shadow_ray;
} Lane;

INLINE void fetch_base_color(const Scene *scene, const Hit *hit)
{
    Triangle triangle = scene_triangle(scene, hit->triangle);
    __global const Texture *texture =
        material_texture(scene, scene_material(scene, triangle.material), SLOT_BASE_COLOR);
    float2 uv =
        texture_transform(texture, interpolate_uv(scene, triangle, hit->weights, texture->uv_set));
    TexelSpan x = texel_span(uv.x, texture->width, WRAP_REPEAT, false),
              y = texel_span(uv.y, texture->height, WRAP_REPEAT, false);
    fetch_ahead(texel_address(scene, texture, x.first, y.first), 1);
    fetch_ahead(texel_address(scene, texture, x.first, y.second), 1);
}

// Lanes by their indices. Appending has no branch.
typedef struct {
    uint count, items[LANES + 1];
} LaneList;

INLINE void append_if(LaneList *list, uint lane, bool condition)
{
    list->items[list->count] = lane;
    list->count += condition;
}

// Plain hits come before textured ones, so that shading's branches are predictable. On the
// way it fetches what shading would wait for: each triangle, its vertices, and then its texels.
INLINE void order_for_shading(const Scene *scene, const Lane *lanes, const Walk *walks,
                              LaneList *misses, LaneList *order)
{
    LaneList hits, textured;
    misses->count = order->count = hits.count = textured.count = 0;
    for (uint i = 0; i < LANES; i++) {
        bool has_hit = walks[2 * i].closest.triangle != NO_INDEX;
        append_if(misses, i, lanes[i].has_ray & !has_hit);
        append_if(&hits, i, lanes[i].has_ray & has_hit);
    }
    for (uint place = 0; place < hits.count; place++) {
        uint i = hits.items[place];
        Triangle triangle = scene_triangle(scene, walks[2 * i].closest.triangle);
#pragma unroll
        for (int corner = 0; corner < 3; corner++)
            fetch_ahead(scene_vertex(scene, triangle.vertex[corner]), sizeof(Vertex));
        bool has_texture =
            scene_material(scene, triangle.material)->texture_mask >> SLOT_BASE_COLOR & 1;
        append_if(&textured, i, has_texture);
        append_if(order, i, !has_texture);
    }
    for (uint place = 0; place < textured.count; place++) {
        fetch_base_color(scene, &walks[2 * textured.items[place]].closest);
        append_if(order, textured.items[place], true);
    }
}

INLINE void lane_take_light(Lane *lane, const Walk *shadow)
{
    bool is_lit = lane->has_shadow_ray & (shadow->closest.triangle == NO_INDEX);
    lane->radiance += as_float3(as_uint3(lane->direct) & -(uint)is_lit);
    lane->has_shadow_ray = false;
}

// Sets each lane's `arrival.random`.
INLINE void draw_for(Lane *lanes, const LaneList *list, bool for_camera)
{
    uint stage_keys[LANES] = {0}, samples[LANES] = {0};
    SamplePairs pairs[LANES];
    for (uint place = 0; place < list->count; place++) {
        const Lane *lane = &lanes[list->items[place]];
        stage_keys[place] = sampler_stage_key(lane->sampler, for_camera ? 0 : lane->bounce + 1);
        samples[place] = lane->sampler.sample;
    }
    for (uint place = 0; place < list->count; place += DRAWS_AT_ONCE)
        sampler_draw_several(stage_keys + place, samples + place, pairs + place);
    for (uint place = 0; place < list->count; place++)
        lanes[list->items[place]].arrival.random = pairs[place];
}

// Here and below, a last bundle that is not full is filled with its last path.
INLINE void end_misses(const Scene *scene, const FrameConstants *frame, Lane *lanes,
                       const LaneList *misses)
{
    Vectors origins[BUNDLES], directions[BUNDLES];
    EnvironmentValues skies[BUNDLES];
    uint bundles = (misses->count + BUNDLE_SIZE - 1) / BUNDLE_SIZE;
    for (uint place = 0; place < bundles * BUNDLE_SIZE; place++) {
        const Ray *ray = &lanes[misses->items[LANE_MIN(place, misses->count - 1)]].path.ray;
        put_in_lane(&origins[place / BUNDLE_SIZE], place % BUNDLE_SIZE, ray->origin);
        put_in_lane(&directions[place / BUNDLE_SIZE], place % BUNDLE_SIZE, ray->direction);
    }
    for (uint i = 0; i < bundles; i++)
        skies[i] = sky_along(scene, origins[i], directions[i]);
    for (uint place = 0; place < misses->count; place++) {
        Lane *lane = &lanes[misses->items[place]];
        lane->radiance += path_escape(scene, frame, lane->bounce, &lane->path,
                                      &skies[place / BUNDLE_SIZE], place % BUNDLE_SIZE);
        lane->has_ray = false;
    }
}

INLINE void sample_sky_for(const Scene *scene, Lane *lanes, const LaneList *list)
{
    SkyRequests requests[BUNDLES];
    SkySamples skies[BUNDLES];
    Leads leads[BUNDLES];
    uint bundles = (list->count + BUNDLE_SIZE - 1) / BUNDLE_SIZE;
    for (uint place = 0; place < bundles * BUNDLE_SIZE; place++) {
        const Lane *lane = &lanes[list->items[LANE_MIN(place, list->count - 1)]];
        arrival_request_sky(scene, &lane->arrival, lane->path.ray, &requests[place / BUNDLE_SIZE],
                            place % BUNDLE_SIZE);
    }
    for (uint i = 0; i < bundles; i++)
        skies[i] = sky_sample(scene, &requests[i], &leads[i]);
    for (uint place = 0; place < list->count; place++) {
        Arrival *arrival = &lanes[list->items[place]].arrival;
        arrival->light = light_from_sky(scene, &skies[place / BUNDLE_SIZE], place % BUNDLE_SIZE);
        arrival->lead = lead_in_lane(&leads[place / BUNDLE_SIZE], place % BUNDLE_SIZE);
    }
}

// In short loops, whose rounds overlap in the core.
INLINE void prepare_arrivals(const Scene *scene, const FrameConstants *frame, Lane *lanes,
                             const Walk *walks, const LaneList *hits)
{
    draw_for(lanes, hits, false);
    LaneList for_sky, for_lamps;
    for_sky.count = for_lamps.count = 0;
    for (uint place = 0; place < hits->count; place++) {
        uint i = hits->items[place];
        const Hit *hit = &walks[2 * i].closest;
        Arrival *arrival = &lanes[i].arrival;
        arrival->surface = surface_at(scene, hit->instance, hit->triangle, hit->weights);
        arrival->light.weight = 0.0f;
        arrival->lead.spread = 0.0f;
        LightWish wish = arrival_wish(scene, frame, lanes[i].bounce, arrival);
        append_if(&for_sky, i, wish == WANTS_SKY);
        append_if(&for_lamps, i, wish == WANTS_LAMPS);
    }
    sample_sky_for(scene, lanes, &for_sky);
    for (uint place = 0; place < for_lamps.count; place++)
        arrival_sample_lamps(scene, &lanes[for_lamps.items[place]].arrival);
}

// Shades what its ray has found, and sets the query of its next shadow ray.
INLINE void lane_advance(Lane *lane, Walk *walks, const Scene *scene, const FrameConstants *frame)
{
    Path path = lane->path;
    Step step = path_meet(scene, frame, lane->sampler, lane->bounce++, walks[0].closest.triangle,
                          &lane->arrival, &path);
    lane->path = path;
    lane->radiance += step.emitted;
    lane->direct = step.direct;
    lane->has_ray = step.continues;
    lane->has_shadow_ray = step.has_shadow_ray;
    walks[1].query = query_start(step.shadow_ray, step.shadow_limit, true);
}

INLINE void advance_lanes(const Scene *scene, const FrameConstants *frame, Lane *lanes, Walk *walks)
{
    LaneList misses, hits;
    order_for_shading(scene, lanes, walks, &misses, &hits);
    for (uint i = 0; i < LANES; i++)
        lane_take_light(&lanes[i], &walks[2 * i + 1]);
    end_misses(scene, frame, lanes, &misses);
    prepare_arrivals(scene, frame, lanes, walks, &hits);
    for (uint place = 0; place < hits.count; place++)
        lane_advance(&lanes[hits.items[place]], &walks[2 * hits.items[place]], scene, frame);
}
