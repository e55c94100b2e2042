// The work of a frame that no device holds: rectangles of tiles by samples.
#pragma once

#include "base/memory.h"

typedef struct {
    uint32_t first_tile, tile_count;
    uint32_t first_sample, sample_count;
} WorkRange;

// In samples of whole tiles.
static inline uint64_t work_size(WorkRange range)
{
    return (uint64_t)range.tile_count * range.sample_count;
}

typedef struct {
    uint32_t first, end;
} SampleSpan;

static inline SampleSpan work_samples(WorkRange range)
{
    return (SampleSpan){range.first_sample, range.first_sample + range.sample_count};
}

static inline bool span_holds(SampleSpan outer, SampleSpan inner)
{
    return inner.first >= outer.first && inner.end <= outer.end;
}

typedef LIST(WorkRange) Backlog;

typedef struct {
    uint64_t size;
    uint32_t most_tiles;
    uint32_t first_tile, end_tile; // Only ranges that start within these are wanted.
    SampleSpan samples;            // Unless this is all zeroes, only ranges within it are.
} WorkRequest;

bool work_is_wanted(const WorkRange *range, const WorkRequest *request);

// Whether the request could be served at all.
bool backlog_offers(const Backlog *backlog, const WorkRequest *request);

// Cuts off a range of about the requested size: whole tiles at their full depth where that fits,
// or else some samples of one tile. Needs backlog_offers, and room for one more range.
WorkRange backlog_take(Backlog *backlog, const WorkRequest *request);

// Leaves at most `depth` samples in a range of the backlog, and makes another of the rest. Needs
// room for it.
void backlog_split(Backlog *backlog, WorkRange *range, uint32_t depth);

uint64_t backlog_size(const Backlog *backlog);
