// The samples that a work-item has claimed and not yet started. Work-items claim pixels themselves,
// because drivers hand out work-groups in large runs, which would leave cores idle.
#pragma once

#include "lib/film/first_hit.cl"

typedef struct {
    uint index, end_index; // Of pixels.
    uint samples_left;     // Of the pixel before `index`.
    Pixel pixel;
    bool is_finished;
} SampleQueue;

// Tells whether a sample is left. `cursor` counts the pixels of the batch that are claimed.
INLINE bool sample_queue_refill(SampleQueue *queue, const Scene *scene, const FrameConstants *frame,
                                const Batch *batch, __global const Tile *tiles,
                                __global UnitTally *tally, __global uint *cursor)
{
    while (!queue->samples_left && !queue->is_finished) {
        if (queue->index == queue->end_index) {
            // Pixels with at least 32 samples in all.
            uint run = (batch->sample_count + 31) / batch->sample_count;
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
        if (HAS_FEATURE(FEATURE_FIRST_HITS) && (frame->layers & FIRST_HIT_LAYERS))
            store_first_hits(scene, frame, batch, queue->pixel, tally, queue->index);
        queue->index++;
    }
    return !queue->is_finished;
}
