// The samples that a work-item has claimed and not yet started. Work-items claim pixels themselves,
// because drivers hand out work-groups in large runs, which would leave cores idle.
#pragma once

#include "lib/film/first_hit.cl"

typedef struct {
    uint index, end_index; // Of pixels.
    uint samples_left;     // Of the pixel before `index`.
    uint work_items;
    Pixel pixel;
    bool is_finished;
} SampleQueue;

// Cores that add to neighbouring pixels share cache lines, so runs are long. They shrink toward the
// batch's end, down to 32 samples, so that all cores finish together.
INLINE uint next_run(const SampleQueue *queue, const Batch *batch)
{
    uint left = batch->first_pixel + batch->pixel_count - max(queue->end_index, batch->first_pixel);
    uint least = (batch->sample_count + 31) / batch->sample_count;
    return clamp(left / (8 * queue->work_items), least, 256U);
}

OUT_OF_LINE void start_pixel_layers(const Scene *restrict scene,
                                    const FrameConstants *restrict frame,
                                    const Batch *restrict batch, const SampleQueue *restrict queue,
                                    __global UnitTally *tally)
{
    start_layers(scene, frame, batch, queue->pixel, tally, queue->index);
}

// Tells whether a sample is left. `cursor` counts the pixels of the batch that are claimed.
INLINE bool sample_queue_refill(SampleQueue *queue, const Scene *scene, const FrameConstants *frame,
                                const Batch *batch, __global const Tile *tiles,
                                __global UnitTally *tally, __global uint *cursor)
{
    while (!queue->samples_left && !queue->is_finished) {
        if (queue->index == queue->end_index) {
            uint run = next_run(queue, batch);
            uint claimed = atomic_add(cursor, run);
            uint start = min(claimed, batch->pixel_count);
            queue->index = batch->first_pixel + start;
            queue->end_index = batch->first_pixel + min(start + run, batch->pixel_count);
            queue->is_finished = start == batch->pixel_count;
            continue;
        }
        queue->pixel = unit_pixel(frame, tiles, queue->index);
        queue->samples_left = queue->pixel.exists ? batch->sample_count : 0;
        PixelSum nothing = {0};
        pixel_store(tally, frame, queue->index, &nothing);
        if (HAS_FEATURE(FEATURE_FIRST_HITS | FEATURE_PASSES))
            start_pixel_layers(scene, frame, batch, queue, tally);
        queue->index++;
    }
    return !queue->is_finished;
}
