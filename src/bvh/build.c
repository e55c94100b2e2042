// Drives the splits: threads take large nodes from a shared stack and finish small ones alone.
#include <stdatomic.h>

#include "base/thread.h"
#include "bvh/split.h"

#define SMALL_SPAN 8192     // The greatest capacity of a span that one thread finishes alone.
#define SPLIT_OVERLAP 1e-5f // Stich's alpha: a share of the root's area.

typedef struct {
    Span span;
    uint32_t node, depth;
} Task;

typedef struct {
    SplitRules rules;
    uint32_t most_levels;
    size_t draft_nodes;
    Bvh *bvh;
    Reference *references;
    atomic_uint node_count;
    Monitor monitor; // Guards what follows.
    LIST(Task) waiting;
    size_t unfinished;
    bool failed;
} Builder;

static BvhNode make_leaf(const Builder *builder, const Span *span)
{
    BvhNode node = {.first = (uint32_t)(span->references - builder->references),
                    .count = span->count};
    float size = 0;
    for (uint32_t i = 0; i < node.count; i++) {
        builder->bvh->items[node.first + i] = reference_item(span->references[i]);
        size = MAX_OF(size, reference_item_size(span->references[i]));
    }
    bvh_node_set_box(&node, bvh_leaf_box(span->bounds, size));
    return node;
}

static bool split(const Builder *builder, const Span *span, uint32_t depth, Span halves[2])
{
    bool is_balanced = depth + bvh_balanced_levels(span->capacity) >= builder->most_levels;
    return split_span(&builder->rules, span, is_balanced, halves);
}

static void fit_to_children(BvhNode *node, const BvhNode *children)
{
    bvh_node_set_box(node, box_union(bvh_node_box(&children[0]), bvh_node_box(&children[1])));
}

// The nodes of a small subtree. They join the tree all at once, so that threads seldom meet.
typedef struct {
    BvhNode *nodes;
    uint32_t count;
    uint32_t deepest; // Of all leaves that this thread has made.
} Draft;

// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static BvhNode draft_subtree(const Builder *builder, const Span *span, uint32_t depth, Draft *draft)
{
    Span halves[2];
    if (!split(builder, span, depth, halves)) {
        draft->deepest = MAX_OF(draft->deepest, depth);
        return make_leaf(builder, span);
    }
    BvhNode node = {.first = draft->count};
    draft->count += 2;
    for (int side = 0; side < 2; side++)
        draft->nodes[node.first + side] = draft_subtree(builder, &halves[side], depth + 1, draft);
    fit_to_children(&node, &draft->nodes[node.first]);
    return node;
}

static BvhNode moved_by(BvhNode node, uint32_t offset)
{
    node.first += node.count ? 0 : offset;
    return node;
}

static void finish_alone(Builder *builder, const Task *task, Draft *draft)
{
    draft->count = 0;
    BvhNode root = draft_subtree(builder, &task->span, task->depth, draft);
    uint32_t first = atomic_fetch_add(&builder->node_count, draft->count);
    builder->bvh->nodes[task->node] = moved_by(root, first);
    for (uint32_t i = 0; i < draft->count; i++)
        builder->bvh->nodes[first + i] = moved_by(draft->nodes[i], first);
}

static void offer(Builder *builder, Task task)
{
    monitor_lock(&builder->monitor);
    bool is_offered = LIST_PUSH(builder->waiting, task);
    builder->unfinished += is_offered;
    builder->failed |= !is_offered;
    monitor_notify(&builder->monitor);
    monitor_unlock(&builder->monitor);
}

// Goes down the first halves, and offers the second. The large nodes' boxes stay empty for now.
static void run_task(Builder *builder, Task task, Draft *draft)
{
    Span halves[2];
    while (task.span.capacity > SMALL_SPAN && split(builder, &task.span, task.depth, halves)) {
        BvhNode node = {.first = atomic_fetch_add(&builder->node_count, 2)};
        bvh_node_set_box(&node, box_empty());
        builder->bvh->nodes[task.node] = node;
        offer(builder, (Task){halves[1], node.first + 1, task.depth + 1});
        task = (Task){halves[0], node.first, task.depth + 1};
    }
    finish_alone(builder, &task, draft);
}

static void run_builder(void *context, size_t thread)
{
    (void)thread;
    Builder *builder = context;
    Draft draft = {.nodes = malloc(builder->draft_nodes * sizeof(BvhNode))};
    monitor_lock(&builder->monitor);
    builder->failed |= !draft.nodes;
    while (draft.nodes && builder->unfinished) {
        if (!builder->waiting.count) {
            monitor_wait(&builder->monitor);
            continue;
        }
        Task task = builder->waiting.items[--builder->waiting.count];
        monitor_unlock(&builder->monitor);
        run_task(builder, task, &draft);
        monitor_lock(&builder->monitor);
        builder->unfinished--;
    }
    builder->bvh->levels = MAX_OF(builder->bvh->levels, draft.deepest);
    monitor_notify(&builder->monitor);
    monitor_unlock(&builder->monitor);
    free(draft.nodes);
}

// NOLINTNEXTLINE(misc-no-recursion): at most BVH_MAX_DEPTH deep
static void fit_large_nodes(const Bvh *bvh, BvhNode *node)
{
    if (node->count || !box_is_empty(bvh_node_box(node)))
        return;
    for (int side = 0; side < 2; side++)
        fit_large_nodes(bvh, &bvh->nodes[node->first + side]);
    fit_to_children(node, &bvh->nodes[node->first]);
}

static bool build_nodes(Bvh *bvh, SplitRules rules, Span span, uint32_t most_levels)
{
    size_t most_nodes = 2 * (size_t)span.capacity;
    bvh->nodes = NEW_ARRAY(BvhNode, most_nodes);
    bvh->items = NEW_ARRAY(uint32_t, span.capacity);
    if (!bvh->nodes || !bvh->items)
        return false;
    span_measure(&span);
    // With millions of triangles, the search for small cuts would take half of the build.
    float coarseness = CLAMPED((float)span.count / 1e6f, 1, 10);
    rules.least_overlap = SPLIT_OVERLAP * coarseness * box_area(span.bounds);
    Builder builder = {.rules = rules,
                       .most_levels = most_levels,
                       .draft_nodes = MIN_OF(most_nodes, (size_t)2 * SMALL_SPAN),
                       .bvh = bvh,
                       .references = span.references,
                       .node_count = 1};
    monitor_init(&builder.monitor);
    offer(&builder, (Task){.span = span});
    parallel_for(MIN_OF(divide_up(span.count, SMALL_SPAN), MOST_SLICES), run_builder, &builder);
    monitor_destroy(&builder.monitor);
    free(builder.waiting.items);
    bvh->node_count = builder.node_count;
    if (!builder.failed)
        fit_large_nodes(bvh, bvh->nodes);
    return !builder.failed;
}

// Takes over the span's references.
static bool build(Bvh *bvh, SplitRules rules, Span span, uint32_t most_levels)
{
    *bvh = (Bvh){0};
    bool ok = span.references && (!span.count || build_nodes(bvh, rules, span, most_levels));
    free(span.references);
    if (!ok)
        bvh_free(bvh);
    return ok;
}

static Span span_create(uint32_t capacity)
{
    return (Span){.references = NEW_ARRAY(Reference, capacity), .capacity = capacity};
}

typedef struct {
    const BvhTriangles *triangles;
    Reference *references;
    Slice filled[MOST_SLICES];
} Listing;

// Of the triangles of all runs, one after the other.
static void list_references(void *context, Slice slice)
{
    Listing *listing = context;
    const BvhTriangles *triangles = listing->triangles;
    const TriangleRun *run = triangles->runs;
    size_t end = slice.first, run_start = 0;
    for (size_t i = slice.first; i < slice.end; i++) {
        for (; i >= run_start + run->count; run++)
            run_start += run->count;
        uint32_t triangle = run->first + (uint32_t)(i - run_start);
        Lanes corners[3];
        bvh_load_corners(triangles->geometry, triangle, corners);
        Box box = bvh_triangle_box(corners);
        if (triangles->refittable || bvh_has_area(corners))
            listing->references[end++] = reference_make(box, triangle, box_longest_edge(box));
    }
    listing->filled[slice.index] = (Slice){.first = slice.first, .end = end};
}

bool bvh_build_triangles(Bvh *bvh, const BvhTriangles *triangles)
{
    uint32_t count = 0;
    for (size_t i = 0; i < triangles->run_count; i++)
        count += triangles->runs[i].count;
    // Huge meshes are scans of small, even triangles, which gain little from being cut.
    const uint32_t ample_room = 1 << 20;
    uint32_t room_to_cut = triangles->refittable ? 0 : MAX_OF(count / 8, MIN_OF(count, ample_room));
    Span span = span_create(count + room_to_cut);
    Listing listing = {.triangles = triangles, .references = span.references};
    size_t slices = span.references ? parallel_slices(count, list_references, &listing) : 0;
    for (const Slice *filled = listing.filled; filled < listing.filled + slices; filled++) {
        size_t length = filled->end - filled->first;
        if (span.count != filled->first)
            memmove(span.references + span.count, span.references + filled->first,
                    length * sizeof(Reference));
        span.count += (uint32_t)length;
    }
    SplitRules rules = {.geometry = triangles->geometry, .leaf_size = BVH_LEAF_SIZE};
    return build(bvh, rules, span, triangles->most_levels);
}

bool bvh_build_boxes(Bvh *bvh, const Box *boxes, uint32_t count, uint32_t most_levels)
{
    Span span = span_create(count);
    for (uint32_t i = 0; span.references && i < count; i++)
        if (!box_is_empty(boxes[i]))
            span.references[span.count++] = reference_make(boxes[i], i, 0);
    return build(bvh, (SplitRules){.leaf_size = 1}, span, most_levels);
}

void bvh_free(Bvh *bvh)
{
    free(bvh->nodes);
    free(bvh->items);
    *bvh = (Bvh){0};
}
