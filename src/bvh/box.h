// Axis-aligned boxes in four-lane vectors, for the builder's inner loops.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/geometry.h"
#include "base/lanes.h"

// The fourth lanes mean nothing.
typedef struct {
    Lanes low, high;
} Box;

static inline Box box_empty(void)
{
    return (Box){lanes_all(1e30f), lanes_all(-1e30f)};
}

static inline Box box_union(Box a, Box b)
{
    return (Box){lanes_min(a.low, b.low), lanes_max(a.high, b.high)};
}

static inline Box box_overlap(Box a, Box b)
{
    return (Box){lanes_max(a.low, b.low), lanes_min(a.high, b.high)};
}

static inline Box box_with_point(Box box, Lanes point)
{
    return box_union(box, (Box){point, point});
}

static inline bool box_is_empty(Box box)
{
    return box.low[0] > box.high[0] || box.low[1] > box.high[1] || box.low[2] > box.high[2];
}

static inline Vec3 lanes_vec3(Lanes v)
{
    return (Vec3){v[0], v[1], v[2]};
}

static inline Bounds box_bounds(Box box)
{
    return (Bounds){.low = lanes_vec3(box.low), .high = lanes_vec3(box.high)};
}

static inline bool boxes_meet(Box a, Box b)
{
    return !box_is_empty(box_overlap(a, b));
}

// Half the surface area; zero for box_empty().
static inline float box_area(Box box)
{
    Lanes size = lanes_max(box.high - box.low, lanes_all(0));
    return size[0] * size[1] + (size[0] + size[1]) * size[2];
}

// Of three boxes that are not empty, a lane for each.
static inline Lanes box_areas(const Box boxes[3])
{
    Lanes a = boxes[0].high - boxes[0].low, b = boxes[1].high - boxes[1].low,
          c = boxes[2].high - boxes[2].low;
    Lanes x = {a[0], b[0], c[0]}, y = {a[1], b[1], c[1]}, z = {a[2], b[2], c[2]};
    return x * y + (x + y) * z;
}

static inline float box_longest_edge(Box box)
{
    Lanes size = box.high - box.low;
    float longer = size[0] > size[1] ? size[0] : size[1];
    return longer > size[2] ? longer : size[2];
}

// Grows a box by `share` of its coordinates' magnitude plus `size`.
static inline Box box_padded(Box box, float size, float share)
{
    Lanes padding = (lanes_max(-box.low, box.high) + size) * share;
    return (Box){box.low - padding, box.high + padding};
}
