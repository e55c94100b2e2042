#include "pack/lights/light_tree.h"

#include "base/memory.h"

#define MAX_LEVELS 32 // A trail has this many bits.

typedef struct {
    LightNode *nodes;
    uint32_t node_count;
    Light *lights;
    double *costs; // Scratch, one for each emitter.
} TreeBuilder;

static void include_emitter(Bounds *bounds, const Emitter *emitter)
{
    bounds_include(bounds, emitter->bounds.low);
    bounds_include(bounds, emitter->bounds.high);
}

static LightNode summarize(const Emitter *emitters, uint32_t count)
{
    LightNode node = {0};
    Bounds bounds = BOUNDS_EMPTY;
    double intensity = 0;
    bool two_sided = false;
    for (uint32_t i = 0; i < count; i++) {
        include_emitter(&bounds, &emitters[i]);
        intensity += emitters[i].intensity;
        two_sided |= emitters[i].two_sided;
    }
    Vec3 axis = {0, 0, 0};
    for (uint32_t i = 0; i < count; i++)
        axis = vec3_advance(axis, emitters[i].normal,
                            two_sided && vec3_dot(axis, emitters[i].normal) < 0 ? -1 : 1);
    axis = vec3_normalize(axis);
    double cosine = vec3_length(axis) > 0 ? 1 : -1;
    for (uint32_t i = 0; i < count; i++) {
        double along = vec3_dot(axis, emitters[i].normal);
        cosine = fmin(cosine, vec3_length(emitters[i].normal) == 0 ? -1
                              : two_sided                          ? fabs(along)
                                                                   : along);
    }
    vec3_store(node.center, bounds_center(bounds));
    vec3_store(node.axis, axis);
    node.radius = (float)bounds_radius(bounds);
    node.cos_spread = cosine > -1 ? (float)cosine : -2;
    node.sin_spread = (float)sqrt(fmax(0, 1 - cosine * cosine));
    node.intensity = (float)(intensity > 0x1p-60 ? intensity : 0x1p-60);
    node.flags = two_sided ? LIGHT_NODE_TWO_SIDED : 0;
    return node;
}

// A total order, so that every sorting algorithm gives the same tree.
static int compare_along(const void *first, const void *second, void *axis)
{
    const Emitter *a = first, *b = second;
    double at_a = vec3_component(bounds_center(a->bounds), *(int *)axis);
    double at_b = vec3_component(bounds_center(b->bounds), *(int *)axis);
    if (at_a != at_b)
        return at_a < at_b ? -1 : 1;
    return (a->light > b->light) - (a->light < b->light);
}

static void sort_along_longest_axis(Emitter *emitters, uint32_t count)
{
    Bounds centers = BOUNDS_EMPTY;
    for (uint32_t i = 0; i < count; i++)
        bounds_include(&centers, bounds_center(emitters[i].bounds));
    Vec3 size = vec3_subtract(centers.high, centers.low);
    int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    qsort_r(emitters, count, sizeof *emitters, compare_along, &axis);
}

// The split with the least sum of intensity times squared size; the middle among equals.
static uint32_t cheapest_split(const Emitter *emitters, uint32_t count, double *costs)
{
    for (int side = 0; side < 2; side++) {
        Bounds bounds = BOUNDS_EMPTY;
        double intensity = 0;
        for (uint32_t taken = 1; taken < count; taken++) {
            const Emitter *emitter = &emitters[side ? count - taken : taken - 1];
            include_emitter(&bounds, emitter);
            intensity += emitter->intensity;
            double cost = intensity * bounds_radius(bounds) * bounds_radius(bounds);
            costs[side ? count - taken : taken] = side ? costs[count - taken] + cost : cost;
        }
    }
    uint32_t best = count / 2;
    for (uint32_t split = 1; split < count; split++)
        best = costs[split] < costs[best] ? split : best;
    return best;
}

static bool are_alike(const LightNode *a, const LightNode *b)
{
    const double most_gap = 0.3, least_cosine = 0.99;
    double gap = vec3_length(vec3_subtract(vec3_load(a->center), vec3_load(b->center)));
    return (a->child & b->child & LIGHT_NODE_LEAF) && a->flags == b->flags &&
           gap + fabsf(a->radius - b->radius) < most_gap * a->radius &&
           vec3_dot(vec3_load(a->axis), vec3_load(b->axis)) > least_cosine;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_LEVELS deep
static void build_node(TreeBuilder *builder, uint32_t index, Emitter *emitters, uint32_t count,
                       uint32_t level, uint32_t trail)
{
    LightNode *node = &builder->nodes[index];
    *node = summarize(emitters, count);
    if (count == 1) {
        node->child = LIGHT_NODE_LEAF | emitters->light;
        builder->lights[emitters->light].trail = trail;
        return;
    }
    sort_along_longest_axis(emitters, count);
    uint32_t levels_needed = 32 - (uint32_t)__builtin_clz(count - 1);
    uint32_t split = level + levels_needed < MAX_LEVELS
                         ? cheapest_split(emitters, count, builder->costs)
                         : count / 2;
    node->child = builder->node_count;
    builder->node_count += 2;
    build_node(builder, node->child, emitters, split, level + 1, trail);
    build_node(builder, node->child + 1, emitters + split, count - split, level + 1,
               trail | 1U << level);
    LightNode *children = &builder->nodes[node->child];
    if (are_alike(&children[0], &children[1]))
        children[0].flags |= LIGHT_NODE_LIKE_SIBLING;
}

bool light_tree_build(Emitter *emitters, uint32_t count, LightNode *nodes, Light *lights)
{
    TreeBuilder builder = {
        .nodes = nodes, .node_count = 1, .lights = lights, .costs = NEW_ARRAY(double, count)};
    if (!builder.costs)
        return false;
    // Only ratios matter, and relative intensities cannot overflow a float.
    double total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += emitters[i].intensity;
    for (uint32_t i = 0; total > 0 && i < count; i++)
        emitters[i].intensity /= total;
    build_node(&builder, 0, emitters, count, 0, 0);
    free(builder.costs);
    return true;
}
