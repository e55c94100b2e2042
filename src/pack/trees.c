// A tree for each group of triangles and, where there are instances, one over those.
#include "base/thread.h"
#include "pack/parts.h"

// Covers the rounding of a ray's change of space, from origins up to some scene sizes away.
#define INSTANCE_PADDING 0x1p-18f
// Groups up to this size are built side by side, one thread each.
#define SMALL_GROUP 8192

typedef struct {
    Packing *packing;
    BvhGeometry geometry;
    Bvh *group_trees, top;
    unsigned layouts;
    atomic_bool failed;
} TreeJob;

static void build_group(TreeJob *job, size_t index)
{
    const Group *group = &job->packing->groups.items[index];
    Error error;
    if (!bvh_build_triangles(&job->group_trees[index], &job->geometry, group->first_triangle,
                             group->triangle_count, &error))
        job->failed = true;
}

static void build_group_if_small(void *context, size_t index)
{
    TreeJob *job = context;
    if (job->packing->groups.items[index].triangle_count <= SMALL_GROUP)
        build_group(job, index);
}

static Box instance_box(const Instance *instance, const Bvh *tree)
{
    if (!tree->node_count)
        return box_empty();
    Transform to_world = transform_from_rows(instance->to_world);
    Bounds bounds = transform_bounds(
        &to_world, (Bounds){vec3_load(tree->nodes->low), vec3_load(tree->nodes->high)});
    float low[3], high[3];
    vec3_store(low, bounds.low);
    vec3_store(high, bounds.high);
    return box_padded((Box){lanes_load3(low), lanes_load3(high)}, 1, INSTANCE_PADDING);
}

static bool build_top(TreeJob *job, Error *error)
{
    const Packing *packing = job->packing;
    Box *boxes = NEW_ARRAY(Box, packing->instance_count);
    if (!boxes)
        return FAIL_MEMORY(error);
    for (uint32_t i = 0; i < packing->instance_count; i++)
        boxes[i] = instance_box(&PACKED_ARRAY(packing, Instance, SECTION_INSTANCES)[i],
                                &job->group_trees[packing->instance_groups[i]]);
    bool ok = bvh_build_boxes(&job->top, boxes, packing->instance_count, error);
    free(boxes);
    return ok;
}

// Traversal starts at node 0: the top-level tree if there is one, else the world's.
static void write_layout(void *context, size_t layout)
{
    TreeJob *job = context;
    if (!(job->layouts >> layout & 1))
        return;
    const Packing *packing = job->packing;
    Section *sections = packing->packed->trees[layout];
    bool (*append)(Forest *, const Bvh *, const BvhGeometry *, uint32_t *) =
        layout == LAYOUT_WIDE ? layout_append_wide : layout_append_binary;
    uint32_t *group_roots = NEW_ARRAY(uint32_t, packing->groups.count), top_root;
    uint32_t *roots =
        section_allocate(&sections[SECTION_ROOTS], packing->instance_count, sizeof *roots);
    Forest forest = {0};
    bool ok = group_roots && roots &&
              (packing->instance_count == 1 || append(&forest, &job->top, NULL, &top_root));
    for (size_t i = 0; ok && i < packing->groups.count; i++)
        ok = append(&forest, &job->group_trees[i], &job->geometry, &group_roots[i]);
    for (uint32_t i = 0; ok && i < packing->instance_count; i++)
        roots[i] = group_roots[packing->instance_groups[i]];
    sections[SECTION_NODES] = (Section){forest.nodes.data, forest.nodes.size};
    sections[SECTION_LEAVES] = (Section){forest.leaves.data, forest.leaves.size};
    free(group_roots);
    if (!ok)
        job->failed = true;
}

bool pack_trees(Packing *packing, unsigned layouts, Error *error)
{
    TreeJob job = {.packing = packing,
                   .geometry = {PACKED_ARRAY(packing, Vertex, SECTION_VERTICES),
                                PACKED_ARRAY(packing, Triangle, SECTION_TRIANGLES),
                                PACKED_ARRAY(packing, Material, SECTION_MATERIALS)},
                   .group_trees = NEW_ARRAY(Bvh, packing->groups.count),
                   .layouts = layouts};
    if (!job.group_trees)
        return FAIL_MEMORY(error);
    parallel_for(packing->groups.count, build_group_if_small, &job);
    for (size_t i = 0; i < packing->groups.count; i++)
        if (packing->groups.items[i].triangle_count > SMALL_GROUP)
            build_group(&job, i);
    bool ok = !job.failed && (packing->instance_count == 1 || build_top(&job, error));
    if (ok)
        parallel_for(LAYOUT_COUNT, write_layout, &job);
    for (size_t i = 0; i < packing->groups.count; i++)
        bvh_free(&job.group_trees[i]);
    free(job.group_trees);
    bvh_free(&job.top);
    return (ok && !job.failed) || FAIL_MEMORY(error);
}
