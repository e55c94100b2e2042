// Drives the splits: threads take large nodes from a shared stack and finish small ones alone.
#include <stdatomic.h>

#include "base/thread.h"
#include "bvh/split.h"

#define SHARED_SPAN 4096    // Nodes with more references than this are offered to other threads.
#define SPLIT_OVERLAP 1e-5f // Stich's alpha: a share of the root's area.

typedef struct {
    Span span;
    uint32_t node, depth;
} Task;

typedef struct {
    SplitRules rules;
    uint32_t most_levels;
    Bvh *bvh;
    Reference *references;
    atomic_uint node_count;
    Monitor monitor; // Guards what follows.
    LIST(Task) waiting;
    size_t unfinished;
} Builder;

static void make_leaf(Builder *builder, const Task *task)
{
    BvhNode *node = &builder->bvh->nodes[task->node];
    node->first = (uint32_t)(task->span.references - builder->references);
    node->count = task->span.count;
    float size = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        uint32_t item = reference_item(task->span.references[i]);
        builder->bvh->items[node->first + i] = item;
        if (builder->rules.geometry) {
            Lanes corners[3];
            bvh_load_corners(builder->rules.geometry, item, corners);
            size = MAX_OF(size, box_longest_edge(bvh_triangle_box(corners)));
        }
    }
    bvh_node_set_box(node, bvh_leaf_box(task->span.bounds, size));
}

static bool offer(Builder *builder, const Task *task)
{
    monitor_lock(&builder->monitor);
    bool offered = LIST_PUSH(builder->waiting, *task);
    builder->unfinished += offered;
    monitor_notify(&builder->monitor);
    monitor_unlock(&builder->monitor);
    return offered;
}

// Returns the depth of the deepest leaf that it made.
static uint32_t build_subtree(Builder *builder, Task root)
{
    uint32_t deepest = 0;
    Task stack[BVH_MAX_DEPTH + 2] = {root};
    for (size_t height = 1; height;) {
        Task task = stack[--height];
        uint32_t levels_needed = bvh_balanced_levels(task.span.capacity);
        Span halves[2];
        if (!split_span(&builder->rules, &task.span,
                        task.depth + levels_needed >= builder->most_levels, halves)) {
            make_leaf(builder, &task);
            deepest = MAX_OF(deepest, task.depth);
            continue;
        }
        uint32_t first = atomic_fetch_add_explicit(&builder->node_count, 2, memory_order_relaxed);
        builder->bvh->nodes[task.node] = (BvhNode){.first = first};
        Task second = {halves[1], first + 1, task.depth + 1};
        if (second.span.count <= SHARED_SPAN || !offer(builder, &second))
            stack[height++] = second;
        stack[height++] = (Task){halves[0], first, task.depth + 1};
    }
    return deepest;
}

static void run_builder(void *context, size_t thread)
{
    (void)thread;
    Builder *builder = context;
    monitor_lock(&builder->monitor);
    while (builder->unfinished) {
        if (!builder->waiting.count) {
            monitor_wait(&builder->monitor);
            continue;
        }
        Task task = builder->waiting.items[--builder->waiting.count];
        monitor_unlock(&builder->monitor);
        uint32_t deepest = build_subtree(builder, task);
        monitor_lock(&builder->monitor);
        builder->bvh->levels = MAX_OF(builder->bvh->levels, deepest);
        builder->unfinished--;
    }
    monitor_notify(&builder->monitor);
    monitor_unlock(&builder->monitor);
}

static void fit_inner_boxes(Bvh *bvh)
{
    for (size_t i = bvh->node_count; i-- > 0;) {
        BvhNode *node = &bvh->nodes[i];
        if (!node->count)
            bvh_node_set_box(node, box_union(bvh_node_box(&bvh->nodes[node->first]),
                                             bvh_node_box(&bvh->nodes[node->first + 1])));
    }
}

// Takes over the span's references.
static bool build(Bvh *bvh, SplitRules rules, Span span, uint32_t most_levels)
{
    *bvh = (Bvh){0};
    bool ok = span.references != NULL;
    if (ok && span.count) {
        for (uint32_t i = 0; i < span.count; i++)
            span.bounds = box_union(span.bounds, span.references[i]);
        rules.least_overlap = SPLIT_OVERLAP * box_area(span.bounds);
        bvh->nodes = NEW_ARRAY(BvhNode, 2 * (size_t)span.capacity);
        bvh->items = NEW_ARRAY(uint32_t, span.capacity);
        Builder builder = {.rules = rules,
                           .most_levels = most_levels,
                           .bvh = bvh,
                           .references = span.references,
                           .node_count = 1};
        monitor_init(&builder.monitor);
        ok = bvh->nodes && bvh->items && offer(&builder, &(Task){.span = span});
        if (ok) {
            parallel_for(divide_up(span.count, (uint64_t)2 * SHARED_SPAN), run_builder, &builder);
            bvh->node_count = builder.node_count;
            fit_inner_boxes(bvh);
        }
        monitor_destroy(&builder.monitor);
        free(builder.waiting.items);
    }
    free(span.references);
    if (!ok)
        bvh_free(bvh);
    return ok;
}

static Span span_create(uint32_t capacity)
{
    return (Span){NEW_ARRAY(Reference, capacity), 0, capacity, box_empty()};
}

bool bvh_build_triangles(Bvh *bvh, const BvhTriangles *triangles)
{
    const TriangleRun *runs_end = triangles->runs + triangles->run_count;
    uint32_t count = 0;
    for (const TriangleRun *run = triangles->runs; run < runs_end; run++)
        count += run->count;
    // Huge meshes are scans of small, even triangles, which gain little from being cut.
    const uint32_t ample_room = 1 << 20;
    uint32_t room_to_cut = triangles->refittable ? 0 : MAX_OF(count / 8, MIN_OF(count, ample_room));
    Span span = span_create(count + room_to_cut);
    for (const TriangleRun *run = triangles->runs; span.references && run < runs_end; run++) {
        for (uint32_t triangle = run->first; triangle < run->first + run->count; triangle++) {
            Lanes corners[3];
            bvh_load_corners(triangles->geometry, triangle, corners);
            if (triangles->refittable || bvh_has_area(corners))
                span.references[span.count++] = reference_make(bvh_triangle_box(corners), triangle);
        }
    }
    SplitRules rules = {.geometry = triangles->geometry, .leaf_size = BVH_LEAF_SIZE};
    return build(bvh, rules, span, triangles->most_levels);
}

bool bvh_build_boxes(Bvh *bvh, const Box *boxes, uint32_t count, uint32_t most_levels)
{
    Span span = span_create(count);
    for (uint32_t i = 0; span.references && i < count; i++)
        if (!box_is_empty(boxes[i]))
            span.references[span.count++] = reference_make(boxes[i], i);
    return build(bvh, (SplitRules){.leaf_size = 1}, span, most_levels);
}

void bvh_free(Bvh *bvh)
{
    free(bvh->nodes);
    free(bvh->items);
    *bvh = (Bvh){0};
}
