#include "bvh/sweep.h"

typedef struct {
    uint8_t along[3][MOST_SWEPT];
} Orders;

// By counting what comes before each, which has no branches and does all axes at once.
static Orders order_by_center(const Reference *references, uint32_t count)
{
    Lanes centers[MOST_SWEPT];
    IntLanes ranks[MOST_SWEPT];
    for (uint32_t i = 0; i < count; i++) {
        // This turns a NaN, which would have no place in the order, into a number.
        centers[i] = lanes_max(reference_center(references[i]), lanes_all(-INFINITY));
        IntLanes rank = {0};
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            IntLanes comes_first = centers[earlier] <= centers[i]; // -1 or 0.
            rank -= comes_first;
            ranks[earlier] += 1 + comes_first;
        }
        ranks[i] = rank;
    }
    Orders orders = {0};
    for (uint32_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            orders.along[axis][ranks[i][axis]] = (uint8_t)i;
    return orders;
}

Division sweep_references(Reference *references, uint32_t count)
{
    Orders orders = order_by_center(references, count);
    // Lanes are axes here. The index is that of the second side's first reference.
    Lanes costs[MOST_SWEPT];
    Box before[3] = {box_empty(), box_empty(), box_empty()},
        after[3] = {box_empty(), box_empty(), box_empty()};
    for (uint32_t i = 1; i < count; i++) {
        for (int axis = 0; axis < 3; axis++)
            before[axis] = box_union(before[axis], references[orders.along[axis][i - 1]]);
        costs[i] = box_areas(before) * (float)i;
    }
    Lanes least = lanes_all(INFINITY);
    IntLanes fronts = {1, 1, 1, 1};
    for (uint32_t i = count - 1; i > 0; i--) {
        for (int axis = 0; axis < 3; axis++)
            after[axis] = box_union(after[axis], references[orders.along[axis][i]]);
        Lanes cost = costs[i] + box_areas(after) * (float)(count - i);
        // Among equals, the middle.
        IntLanes is_better = 2 * i >= count ? cost <= least : cost < least;
        fronts = (is_better & (int32_t)i) | (~is_better & fronts);
        least = lanes_min(cost, least);
    }
    int axis = least[1] < least[0];
    axis = least[2] < least[axis] ? 2 : axis;
    uint32_t front = (uint32_t)fronts[axis];
    Division best = {.cost = least[axis],
                     .axis = axis,
                     .boxes = {box_empty(), box_empty()},
                     .counts = {front, count - front}};
    Reference sorted[MOST_SWEPT];
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = references[orders.along[axis][i]];
    for (uint32_t i = 0; i < count; i++) {
        references[i] = sorted[i];
        best.boxes[i >= front] = box_union(best.boxes[i >= front], sorted[i]);
    }
    return best;
}
