// The kernel for CPUs: one work-item for each core, taking pixels until none is left. It keeps a
// few dozen paths going, so that their rays can be traced together, and replaces each that ends.
// Drivers hand out work-groups in large runs, which would leave cores idle.
#include "lib/path.cl"
#include "lib/traverse_wide.cl"
#include "lib/unit.cl"

#define TRAVERSE traverse_wide
#include "lib/first_hit.cl"

#define LANES (MOST_WALKS / 2) // Each has a ray and a shadow ray.

typedef struct {
    Path path;
    float3 radiance, direct;
    Sampler sampler;
    uint pixel_index, bounce;
    bool in_use, has_ray, has_shadow_ray;
} Lane;

// The samples that a work-item has claimed and not yet started.
typedef struct {
    uint index, end_index; // Of pixels.
    uint samples_left;     // Of the pixel before `index`.
    Pixel pixel;
    bool is_dry;
} Supply;

// `cursor` counts runs of pixels, which are short if each has many samples.
INLINE bool supply_refill(Supply *supply, const Scene *scene, const FrameConstants *frame,
                          const Batch *batch, __global const Tile *tiles, __global UnitTally *tally,
                          __global uint *cursor)
{
    while (!supply->samples_left && !supply->is_dry) {
        if (supply->index == supply->end_index) {
            uint run = (batch->sample_count + 31) / batch->sample_count;
            uint start = min(atomic_add(cursor, run), batch->pixel_count);
            supply->index = batch->first_pixel + start;
            supply->end_index = batch->first_pixel + min(start + run, batch->pixel_count);
            supply->is_dry = start == batch->pixel_count;
            continue;
        }
        supply->pixel = unit_pixel(frame, tiles, supply->index);
        supply->samples_left = supply->pixel.exists ? batch->sample_count : 0;
        PixelSum nothing = {0, 0, 0, 0, 0};
        pixel_store(tally, frame, supply->index, &nothing);
        if (HAS_FEATURE(FEATURE_FIRST_HITS) && (frame->layers & FIRST_HIT_LAYERS))
            store_first_hits(scene, frame, batch, supply->pixel, tally, supply->index);
        supply->index++;
    }
    return !supply->is_dry;
}

INLINE void lane_start(Lane *lane, Supply *supply, const FrameConstants *frame, const Batch *batch)
{
    Pixel pixel = supply->pixel;
    lane->sampler =
        sampler_start(frame->seed, pixel.x, pixel.y, batch->first_sample + --supply->samples_left);
    lane->path = path_start(camera_ray(frame, lane->sampler, pixel.x, pixel.y, pixel.eye));
    lane->radiance = 0.0f;
    lane->pixel_index = supply->index - 1;
    lane->bounce = 0;
    lane->in_use = lane->has_ray = true;
    lane->has_shadow_ray = false;
}

// Lane i has the walks 2i for its ray and 2i + 1 for its shadow ray. Overwrites `wanted`.
INLINE void trace_lanes(const Scene *scene, Lane *lanes, Walk *walks, uint *wanted, uint count)
{
    while (count) {
        Walk *list[MOST_WALKS + 1];
        for (uint i = 0; i < count; i++)
            list[i] = &walks[wanted[i]];
        traverse_together(scene, list, count);

        uint traced = HAS_FEATURE(FEATURE_PANES) ? count : 0;
        count = 0;
        for (uint i = 0; i < traced; i++) {
            Walk *walk = &walks[wanted[i]];
            Lane *lane = &lanes[wanted[i] / 2];
            bool is_shadow = wanted[i] % 2;
            if (crosses_pane(scene, &walk->query, walk->closest, is_shadow,
                             is_shadow || lane->path.pdf > 0.0f,
                             is_shadow ? &lane->direct : &lane->path.throughput))
                wanted[count++] = wanted[i];
        }
    }
}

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

// Shading would otherwise wait for each triangle, then for its vertices, and then for its texels.
INLINE void fetch_hit_surfaces(const Scene *scene, const Lane *lanes, const Walk *walks)
{
    const Hit *hits[LANES];
    uint count = 0, textured = 0;
    for (uint i = 0; i < LANES; i++) {
        hits[count] = &walks[2 * i].closest;
        count += lanes[i].has_ray && hits[count]->triangle != NO_INDEX;
    }
    for (uint i = 0; i < count; i++) {
        Triangle triangle = scene_triangle(scene, hits[i]->triangle);
#pragma unroll
        for (int corner = 0; corner < 3; corner++)
            fetch_ahead(scene_vertex(scene, triangle.vertex[corner]), sizeof(Vertex));
        hits[textured] = hits[i];
        textured += scene_material(scene, triangle.material)->texture_mask >> SLOT_BASE_COLOR & 1;
    }
    for (uint i = 0; i < textured; i++)
        fetch_base_color(scene, hits[i]);
}

// Takes in what its two walks have found, and sets their next queries.
INLINE void lane_advance(Lane *lane, Walk *walks, const Scene *scene, const FrameConstants *frame)
{
    if (lane->has_shadow_ray && walks[1].closest.triangle == NO_INDEX)
        lane->radiance += lane->direct;
    lane->has_shadow_ray = false;
    if (!lane->has_ray)
        return;
    Path path = lane->path;
    Step step = path_step(scene, frame, lane->sampler, lane->bounce++, walks[0].closest, &path);
    lane->path = path;
    lane->radiance += step.emitted;
    lane->direct = step.direct;
    lane->has_ray = step.continues;
    lane->has_shadow_ray = step.has_shadow_ray;
    walks[1].query = query_start(step.shadow_ray, step.shadow_limit, true);
}

// `cursor` starts at zero.
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
render_pixels(SCENE_PARAMETERS, FrameConstants frame, Batch batch, __global const Tile *tiles,
              __global UnitTally *tally, __global uint *cursor)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    scene.viewpoint = camera_viewpoint(&frame.camera);
    Supply supply = {0};
    Lane lanes[LANES];
    Walk walks[MOST_WALKS];
    for (uint i = 0; i < LANES; i++)
        lanes[i].in_use = lanes[i].has_ray = lanes[i].has_shadow_ray = false;

    uint samples = 0, rays = 0, count;
    do {
        uint wanted[MOST_WALKS + 1];
        count = 0;
        for (uint i = 0; i < LANES; i++) {
            Lane *lane = &lanes[i];
            lane_advance(lane, &walks[2 * i], &scene, &frame);
            if (lane->in_use && !lane->has_ray && !lane->has_shadow_ray) {
                PixelSum sum = pixel_load(tally, &frame, lane->pixel_index);
                pixel_add_sample(&sum, &frame, lane->radiance);
                pixel_store(tally, &frame, lane->pixel_index, &sum);
                lane->in_use = false;
                samples++;
            }
            if (!lane->in_use &&
                supply_refill(&supply, &scene, &frame, &batch, tiles, tally, cursor))
                lane_start(lane, &supply, &frame, &batch);
            walks[2 * i].query = query_start(lane->path.ray, FAR_AWAY, false);
            wanted[count] = 2 * i;
            count += lane->has_ray;
            wanted[count] = 2 * i + 1;
            count += lane->has_shadow_ray;
        }
        rays += count;
        trace_lanes(&scene, lanes, walks, wanted, count);
        fetch_hit_surfaces(&scene, lanes, walks);
    } while (count);
    atomic_add(&tally->samples, samples);
    atomic_add(&tally->rays, rays);
    report_if_cut_short(tally, &frame);
}
