// The tree builder's ways to split a node, against brute force.
#include "bvh/object_split.h"
#include "bvh/sweep.h"
#include "support/check.h"

#define MOST_REFERENCES 5000

static Reference references[MOST_REFERENCES];

static Span scatter_boxes(uint32_t count, float size, uint64_t *random)
{
    for (uint32_t i = 0; i < count; i++) {
        Box box = {0};
        for (int axis = 0; axis < 3; axis++) {
            box.low[axis] = (float)random_unit(random);
            box.high[axis] = box.low[axis] + size * (float)random_unit(random);
        }
        references[i] = reference_make(box, i, 0);
    }
    Span span = {.references = references, .count = count, .capacity = count};
    span_measure(&span);
    return span;
}

static void check_all_are_kept(uint32_t count)
{
    bool is_seen[MOST_REFERENCES] = {0};
    for (uint32_t i = 0; i < count; i++)
        is_seen[reference_item(references[i])] = true;
    for (uint32_t i = 0; i < count; i++)
        CHECK(is_seen[i], "%u of %u is lost", i, count);
}

static double cost_of_range(uint32_t first, uint32_t end)
{
    Box box = box_empty();
    for (uint32_t i = first; i < end; i++)
        box = box_union(box, references[i]);
    return (double)box_area(box) * (end - first);
}

// Of all planes through a centre.
static double least_cost(uint32_t count)
{
    double least = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        for (uint32_t through = 0; through < count; through++) {
            Box boxes[2] = {box_empty(), box_empty()};
            double counts[2] = {0};
            for (uint32_t i = 0; i < count; i++) {
                int side = reference_center(references[i])[axis] >=
                           reference_center(references[through])[axis];
                boxes[side] = box_union(boxes[side], references[i]);
                counts[side]++;
            }
            if (counts[0] > 0)
                least =
                    fmin(least, box_area(boxes[0]) * counts[0] + box_area(boxes[1]) * counts[1]);
        }
    }
    return least;
}

TEST(a_sweep_finds_the_best_plane)
{
    uint64_t random = 1;
    for (uint32_t trial = 0; trial < 600; trial++) {
        uint32_t count = scatter_boxes(2 + trial % (MOST_SWEPT - 1), 0.5f, &random).count;
        double least = least_cost(count);
        Division sides = sweep_references(references, count);
        uint32_t front = sides.counts[0];
        check_all_are_kept(count);
        CHECK_WITHIN_SHARE(sides.cost, least, 1e-5);
        CHECK_WITHIN_SHARE(cost_of_range(0, front) + cost_of_range(front, count), least, 1e-5);
    }
}

TEST(a_sweep_halves_equal_boxes_and_keeps_those_without_a_center)
{
    for (uint32_t i = 0; i < 8; i++)
        references[i] = reference_make((Box){.high = lanes_all(1)}, i, 0);
    REQUIRE(sweep_references(references, 8).counts[0] == 4);
    check_all_are_kept(8);
    scatter_boxes(8, 0.5f, &(uint64_t){1});
    references[3] = reference_make((Box){lanes_all(-INFINITY), lanes_all(INFINITY)}, 3, 0);
    sweep_references(references, 8);
    check_all_are_kept(8);
}

TEST(a_partition_puts_each_box_on_its_side)
{
    uint64_t random = 1;
    for (uint32_t count = 1; count < 700; count++) {
        Span span = scatter_boxes(count, 0.1f, &random);
        Binning binning = binning_over((Box){.high = lanes_all(2)}, MOST_BINS);
        Plane plane = {.sides.axis = (int)(count % 3),
                       .bin = (int)random_below(&random, MOST_BINS + 2)};
        uint32_t front = partition_objects(&span, &binning, &plane);
        check_all_are_kept(count);
        for (uint32_t i = 0; i < count; i++) {
            float place = reference_center(references[i])[plane.sides.axis] * MOST_BINS / 2;
            CHECK((place < (float)plane.bin) == (i < front), "%u of %u", i, count);
        }
    }
}

// A fixed step of eight would see only one of the two.
TEST(a_sample_finds_the_gap_between_two_clouds)
{
    Span span = scatter_boxes(MOST_REFERENCES, 0.01f, &(uint64_t){1});
    for (uint32_t i = 1; i < span.count; i += 2) {
        references[i].low[1] += 3;
        references[i].high[1] += 3;
    }
    span_measure(&span);
    Binning binning;
    Plane plane = find_object_plane(&span, &binning);
    REQUIRE(plane.sides.axis == 1);
    REQUIRE(partition_objects(&span, &binning, &plane) == span.count / 2);
    CHECK_WITHIN_SHARE(plane.sides.cost,
                       cost_of_range(0, span.count / 2) + cost_of_range(span.count / 2, span.count),
                       0.03);
}

RUN_TESTS(CASE(a_sweep_finds_the_best_plane),
          CASE(a_sweep_halves_equal_boxes_and_keeps_those_without_a_center),
          CASE(a_partition_puts_each_box_on_its_side),
          CASE(a_sample_finds_the_gap_between_two_clouds))
