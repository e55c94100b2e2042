#include "bvh/split.h"

#include "base/thread.h"

#define OBJECT_BINS 32
#define SPATIAL_BINS 16
// Near the root there are fewer nodes than cores, so a large node is read in slices.
#define LARGE_SPAN 131072
// Of a node's size. Among many triangles, sides that overlap by less have little to gain by a cut.
#define LEAST_OVERLAP_DEPTH 0.03f
#define MANY_REFERENCES 128
#define NODE_COST 1.0f // Relative to one triangle test.

typedef struct {
    Box box;
    uint32_t entering, leaving; // References that start and that end in this bin.
} Bin;

// Maps a coordinate on each axis to a bin.
typedef struct {
    Lanes origin, scale;
    int count;
} Binning;

typedef struct {
    float cost;    // The sum over both sides of area times count.
    int axis, bin; // The second side starts with this bin.
    Box boxes[2];
    uint32_t counts[2];
} Plane;

static Binning binning_over(Box range, int count)
{
    Binning binning = {.origin = range.low, .count = count};
    for (int axis = 0; axis < 3; axis++) {
        float size = range.high[axis] - range.low[axis];
        binning.scale[axis] = size > 1e-30f ? (float)count / size : 0;
    }
    return binning;
}

static inline IntLanes bins_of(const Binning *binning, Lanes point)
{
    Lanes place = lanes_max((point - binning->origin) * binning->scale, lanes_all(0));
    return __builtin_convertvector(lanes_min(place, lanes_all((float)binning->count - 1)),
                                   IntLanes);
}

static inline Lanes doubled_center(Box box)
{
    return box.low + box.high;
}

static inline Box bounds_of(const Reference *references, Slice slice, bool of_centers)
{
    Box box = box_empty();
    for (size_t i = slice.first; i < slice.end; i++)
        box = of_centers ? box_with_point(box, doubled_center(references[i]))
                         : box_union(box, references[i]);
    return box;
}

typedef struct {
    const Reference *references;
    bool of_centers;
    Box boxes[MOST_SLICES];
} Measuring;

static void measure_slice(void *context, Slice slice)
{
    Measuring *all = context;
    all->boxes[slice.index] = bounds_of(all->references, slice, all->of_centers);
}

static inline Box measure(const Span *span, bool of_centers)
{
    if (span->count < LARGE_SPAN)
        return bounds_of(span->references, (Slice){.end = span->count}, of_centers);
    Measuring all = {.references = span->references, .of_centers = of_centers};
    size_t slices = parallel_slices(span->count, measure_slice, &all);
    return bounds_of(all.boxes, (Slice){.end = slices}, false);
}

Box span_measure(const Span *span)
{
    return measure(span, false);
}

static void clear_bins(Bin *bins, int count)
{
    for (int i = 0; i < count; i++)
        bins[i] = (Bin){box_empty(), 0, 0};
}

// Improves `best` with the planes between one axis's bins.
static void sweep(const Bin *bins, int count, int axis, Plane *best)
{
    Bin after[OBJECT_BINS];
    Bin sum = {box_empty(), 0, 0};
    for (int i = count - 1; i > 0; i--) {
        sum.box = box_union(sum.box, bins[i].box);
        sum.leaving += bins[i].leaving;
        after[i] = sum;
    }
    Box before = box_empty();
    uint32_t entered = 0;
    for (int i = 1; i < count; i++) {
        before = box_union(before, bins[i - 1].box);
        entered += bins[i - 1].entering;
        if (!entered || !after[i].leaving)
            continue;
        float cost =
            box_area(before) * (float)entered + box_area(after[i].box) * (float)after[i].leaving;
        if (cost < best->cost)
            *best = (Plane){cost, axis, i, {before, after[i].box}, {entered, after[i].leaving}};
    }
}

typedef struct {
    Bin of[3][OBJECT_BINS]; // For each axis.
} Bins;

typedef struct Census Census;
struct Census {
    void (*fill)(const Census *census, const Reference *references, uint32_t count, Bins *bins);
    const BvhGeometry *geometry;
    const Span *span;
    Binning binning;
    Bins *bins;
    pthread_mutex_t lock;
};

static void fill_from_empty(const Census *census, uint32_t first, uint32_t count, Bins *bins)
{
    for (int axis = 0; axis < 3; axis++)
        clear_bins(bins->of[axis], census->binning.count);
    if (count)
        census->fill(census, census->span->references + first, count, bins);
}

// Unions and counts are exact, so the order of the slices does not matter.
static void bin_slice(void *context, Slice slice)
{
    Census *census = context;
    Bins own;
    fill_from_empty(census, (uint32_t)slice.first, (uint32_t)(slice.end - slice.first), &own);
    pthread_mutex_lock(&census->lock);
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < census->binning.count; i++) {
            Bin *sum = &census->bins->of[axis][i], *part = &own.of[axis][i];
            *sum = (Bin){box_union(sum->box, part->box), sum->entering + part->entering,
                         sum->leaving + part->leaving};
        }
    }
    pthread_mutex_unlock(&census->lock);
}

static Plane find_plane(Census *census)
{
    Bins bins;
    uint32_t count = census->span->count;
    bool is_large = count >= LARGE_SPAN;
    fill_from_empty(census, 0, is_large ? 0 : count, &bins);
    if (is_large) {
        census->bins = &bins;
        pthread_mutex_init(&census->lock, NULL);
        parallel_slices(count, bin_slice, census);
        pthread_mutex_destroy(&census->lock);
        census->bins = NULL;
    }
    Plane best = {.cost = INFINITY};
    for (int axis = 0; axis < 3; axis++)
        sweep(bins.of[axis], census->binning.count, axis, &best);
    return best;
}

static void bin_objects(const Census *census, const Reference *references, uint32_t count,
                        Bins *bins)
{
    const Binning binning = census->binning;
    for (uint32_t i = 0; i < count; i++) {
        Reference reference = references[i];
        IntLanes places = bins_of(&binning, doubled_center(reference));
        for (int axis = 0; axis < 3; axis++) {
            Bin *bin = &bins->of[axis][places[axis]];
            bin->box = box_union(bin->box, reference);
            bin->leaving = ++bin->entering;
        }
    }
}

static Plane find_object_plane(const Span *span, Binning *binning)
{
    *binning = binning_over(measure(span, true), (int)MIN_OF(OBJECT_BINS, 2 + span->count));
    return find_plane(&(Census){.fill = bin_objects, .span = span, .binning = *binning});
}

// A triangle's corners in order along one axis, ready to be cut across it.
typedef struct {
    Lanes low, middle, high;
    Lanes long_slope, low_slope, high_slope;
    int axis;
} Cutter;

static inline Lanes slope_between(Lanes from, Lanes to, int axis)
{
    float run = to[axis] - from[axis];
    return (to - from) * (run > 1e-30f ? 1 / run : 0);
}

static inline Cutter cutter_for(const BvhGeometry *geometry, uint32_t triangle, int axis)
{
    Lanes corners[3];
    bvh_load_corners(geometry, triangle, corners);
    int low = corners[1][axis] < corners[0][axis], high = 1 - low, middle = 2;
    if (corners[2][axis] < corners[low][axis]) {
        middle = low;
        low = 2;
    } else if (corners[2][axis] > corners[high][axis]) {
        middle = high;
        high = 2;
    }
    return (Cutter){corners[low],
                    corners[middle],
                    corners[high],
                    slope_between(corners[low], corners[high], axis),
                    slope_between(corners[low], corners[middle], axis),
                    slope_between(corners[middle], corners[high], axis),
                    axis};
}

// Bounds the line in which the triangle meets a plane across the axis.
static inline Box cross_section(const Cutter *cutter, float position)
{
    int axis = cutter->axis;
    position = CLAMPED(position, cutter->low[axis], cutter->high[axis]);
    Lanes on_long = cutter->low + cutter->long_slope * (position - cutter->low[axis]);
    Lanes slope = position < cutter->middle[axis] ? cutter->low_slope : cutter->high_slope;
    Lanes on_short = cutter->middle + slope * (position - cutter->middle[axis]);
    return (Box){lanes_min(on_long, on_short), lanes_max(on_long, on_short)};
}

// The same at one end of a reference, or a little beyond it. That end has been rounded, and on a
// triangle that nearly lies in the plane, an ulp across it is a long way along it.
static inline Box end_section(const Cutter *cutter, Reference reference, bool is_high)
{
    int axis = cutter->axis;
    float doubt = MAX_OF(-cutter->low[axis], cutter->high[axis]) * 0x1p-20f;
    return cross_section(cutter,
                         is_high ? reference.high[axis] + doubt : reference.low[axis] - doubt);
}

// Bounds the triangle between two cross sections, within its reference. Rounding may leave the
// slice just outside the reference, so it is clamped instead of intersected.
static inline Box slice(const Cutter *cutter, Box from, Box to, Reference reference)
{
    Box box = box_union(from, to);
    float middle = cutter->middle[cutter->axis];
    if (middle >= box.low[cutter->axis] && middle <= box.high[cutter->axis])
        box = box_with_point(box, cutter->middle);
    return (Box){lanes_min(lanes_max(box.low, reference.low), reference.high),
                 lanes_max(lanes_min(box.high, reference.high), reference.low)};
}

static float plane_position(const Binning *binning, int axis, int bin)
{
    return binning->origin[axis] + (float)bin / binning->scale[axis];
}

static void bin_space(const Census *census, const Reference *references, uint32_t count, Bins *bins)
{
    const Binning *binning = &census->binning;
    float positions[3][SPATIAL_BINS];
    for (int axis = 0; axis < 3; axis++)
        for (int bin = 0; bin < binning->count; bin++)
            positions[axis][bin] = plane_position(binning, axis, bin);
    for (uint32_t i = 0; i < count; i++) {
        Reference reference = references[i];
        IntLanes first = bins_of(binning, reference.low), last = bins_of(binning, reference.high);
        for (int axis = 0; axis < 3; axis++) {
            Bin *row = bins->of[axis];
            row[first[axis]].entering++;
            row[last[axis]].leaving++;
            if (first[axis] == last[axis]) {
                row[first[axis]].box = box_union(row[first[axis]].box, reference);
                continue;
            }
            Cutter cutter = cutter_for(census->geometry, reference_item(reference), axis);
            Box from = end_section(&cutter, reference, false);
            for (int bin = first[axis]; bin <= last[axis]; bin++) {
                Box to = bin < last[axis] ? cross_section(&cutter, positions[axis][bin + 1])
                                          : end_section(&cutter, reference, true);
                row[bin].box = box_union(row[bin].box, slice(&cutter, from, to, reference));
                from = to;
            }
        }
    }
}

static Plane find_spatial_plane(const BvhGeometry *geometry, const Span *span, Binning *binning)
{
    *binning = binning_over(span->bounds, span->count < 64 ? SPATIAL_BINS / 2 : SPATIAL_BINS);
    return find_plane(
        &(Census){.fill = bin_space, .geometry = geometry, .span = span, .binning = *binning});
}

// Moves the references whose centre is before the plane to the front, and counts them.
static uint32_t partition_objects(const Span *span, const Binning *binning, const Plane *plane)
{
    uint32_t front = 0;
    for (uint32_t i = 0; i < span->count; i++) {
        Reference reference = span->references[i];
        span->references[i] = span->references[front];
        span->references[front] = reference;
        front += bins_of(binning, doubled_center(reference))[plane->axis] < plane->bin;
    }
    return front;
}

// The same for a spatial split. The second parts of cut references are appended to the span.
static uint32_t partition_space(const BvhGeometry *geometry, Span *span, const Binning *binning,
                                Plane plane)
{
    int axis = plane.axis;
    float position = plane_position(binning, axis, plane.bin);
    uint32_t front = 0, count = span->count;
    for (uint32_t i = 0; i < count; i++) {
        Reference reference = span->references[i];
        bool first = bins_of(binning, reference.low)[axis] < plane.bin;
        if (first && bins_of(binning, reference.high)[axis] >= plane.bin) {
            // Keeping a reference whole on one side is often cheaper than cutting it.
            float whole[2];
            for (int side = 0; side < 2; side++)
                whole[side] = (box_area(box_union(plane.boxes[side], reference)) -
                               box_area(plane.boxes[side])) *
                                  (float)plane.counts[side] -
                              box_area(plane.boxes[!side]);
            int side = whole[1] < whole[0];
            if ((whole[side] < 0 && plane.counts[!side] > 1) || span->count == span->capacity) {
                plane.boxes[side] = box_union(plane.boxes[side], reference);
                plane.counts[!side]--;
                first = side == 0;
            } else {
                uint32_t item = reference_item(reference);
                Cutter cutter = cutter_for(geometry, item, axis);
                Box cut = cross_section(&cutter, position);
                Box start = end_section(&cutter, reference, false);
                Box end = end_section(&cutter, reference, true);
                span->references[span->count++] =
                    reference_make(slice(&cutter, cut, end, reference), item);
                reference = reference_make(slice(&cutter, start, cut, reference), item);
            }
        }
        span->references[i] = span->references[front];
        span->references[front] = reference;
        front += first;
    }
    return front;
}

// Shares the spare room between the halves, in proportion to their counts.
static void make_halves(const Span *span, uint32_t front, Span halves[2])
{
    uint32_t back = span->count - front;
    uint32_t gap = (uint32_t)((uint64_t)(span->capacity - span->count) * front / span->count);
    uint32_t moved = MIN_OF(gap, back);
    memcpy(span->references + span->count + gap - moved, span->references + front,
           moved * sizeof(Reference));
    halves[0] = (Span){span->references, front, front + gap, box_empty()};
    halves[1] =
        (Span){span->references + front + gap, back, span->capacity - front - gap, box_empty()};
    for (int side = 0; side < 2; side++)
        halves[side].bounds = span_measure(&halves[side]);
}

// Enough for a spatial split to be worth looking for, which takes three times as long.
static bool sides_overlap(const SplitRules *rules, const Span *span, const Plane *plane)
{
    if (!isfinite(plane->cost))
        return box_area(span->bounds) > rules->least_overlap;
    Box overlap = box_overlap(plane->boxes[0], plane->boxes[1]);
    Lanes depth = overlap.high - overlap.low, size = span->bounds.high - span->bounds.low;
    return !box_is_empty(overlap) && box_area(overlap) > rules->least_overlap &&
           (span->count < MANY_REFERENCES ||
            depth[plane->axis] >= LEAST_OVERLAP_DEPTH * size[plane->axis]);
}

bool split_span(const SplitRules *rules, const Span *span, bool balanced, Span halves[2])
{
    bool may_be_leaf = span->count <= rules->leaf_size;
    if (span->count == 1 || (balanced && may_be_leaf))
        return false;
    Span result = *span;
    uint32_t front = 0;
    if (!balanced) {
        Binning object_bins, space_bins = {0};
        Plane object = find_object_plane(span, &object_bins), space = {.cost = INFINITY};
        if (rules->geometry && span->capacity > span->count && !may_be_leaf &&
            sides_overlap(rules, span, &object))
            space = find_spatial_plane(rules->geometry, span, &space_bins);
        if (may_be_leaf &&
            !(object.cost < box_area(span->bounds) * ((float)span->count - NODE_COST)))
            return false;
        if (rules->geometry && space.cost < object.cost)
            front = partition_space(rules->geometry, &result, &space_bins, space);
        else if (isfinite(object.cost))
            front = partition_objects(span, &object_bins, &object);
    }
    if (front == 0 || front == result.count)
        front = result.count / 2;
    make_halves(&result, front, halves);
    return true;
}
