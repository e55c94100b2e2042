// The kernel for CPUs: one work-item for each core, taking pixels until none is left. It keeps a
// few dozen paths going, so that their rays can be traced together, and replaces each that ends.
// Drivers hand out work-groups in large runs, which would leave cores idle.
#define BUNDLE_SIZE 8
#include "lib/shade_lanes.cl"

#define TRAVERSE traverse_wide
#include "lib/first_hit.cl"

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
    lane->pixel = pixel;
    lane->radiance = 0.0f;
    lane->pixel_index = supply->index - 1;
    lane->bounce = 0;
    lane->in_use = lane->has_ray = true;
    lane->has_shadow_ray = false;
}

INLINE void aim_camera_rays(const FrameConstants *frame, Lane *lanes, const LaneList *started)
{
    draw_for(lanes, started, true);
    for (uint place = 0; place < started->count; place++) {
        Lane *lane = &lanes[started->items[place]];
        Pixel pixel = lane->pixel;
        lane->path =
            path_start(camera_ray(frame, lane->arrival.random, pixel.x, pixel.y, pixel.eye));
    }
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

// Tells whether the lane had a sample to add to its pixel.
INLINE bool lane_finish(Lane *lane, const FrameConstants *frame, __global UnitTally *tally)
{
    if (!lane->in_use)
        return false;
    PixelSum sum = pixel_load(tally, frame, lane->pixel_index);
    pixel_add_sample(&sum, frame, lane->radiance);
    pixel_store(tally, frame, lane->pixel_index, &sum);
    lane->in_use = false;
    return true;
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
    for (uint i = 0; i < LANES; i++) {
        lanes[i] = (Lane){0};
        walks[2 * i].closest = walks[2 * i + 1].closest = no_hit_within(0.0f);
    }

    uint samples = 0, rays = 0, count;
    do {
        LaneList idle, started;
        idle.count = started.count = 0;
        for (uint i = 0; i < LANES; i++)
            append_if(&idle, i, !(lanes[i].has_ray | lanes[i].has_shadow_ray));
        for (uint place = 0; place < idle.count; place++) {
            Lane *lane = &lanes[idle.items[place]];
            samples += lane_finish(lane, &frame, tally);
            if (supply_refill(&supply, &scene, &frame, &batch, tiles, tally, cursor))
                lane_start(lane, &supply, &frame, &batch);
            append_if(&started, idle.items[place], lane->in_use);
        }
        aim_camera_rays(&frame, lanes, &started);
        uint wanted[MOST_WALKS + 1];
        count = 0;
        for (uint i = 0; i < LANES; i++) {
            const Lane *lane = &lanes[i];
            walks[2 * i].query = query_start(lane->path.ray, FAR_AWAY, false);
            wanted[count] = 2 * i;
            count += lane->has_ray;
            wanted[count] = 2 * i + 1;
            count += lane->has_shadow_ray;
        }
        rays += count;
        trace_lanes(&scene, lanes, walks, wanted, count);
        advance_lanes(&scene, &frame, lanes, walks);
    } while (count);
    atomic_add(&tally->samples, samples);
    atomic_add(&tally->rays, rays);
    report_if_cut_short(tally, &frame);
}
