// The vertices of each kind of light are split into clusters, and each gets a sphere. Where light
// is worth w over an area a, the noise is least with a share of the paths in proportion to sqrt(w
// a), and is then in proportion to the square of the sum of those. Splits make that sum smaller.
//
// Some paths always go to the whole scene, since the survey may have missed what matters.
#include "pack/photons/targets.h"

#define TARGETS_PER_KIND (MOST_PHOTON_TARGETS / SOURCE_KINDS)
#define MOST_CLUSTERS (TARGETS_PER_KIND - 2)
#define SPLIT_BINS 16
#define MARGIN 0.03           // Around a cluster: of the view's width and the size of all clusters.
#define LEAST_SPLIT_GAIN 0.03 // Of the sum. Each target costs every light sample some time.

// The path tracer finds other light too, but not this.
#define CAUSTIC_WORTH 16

// Of a kind's paths: for the surroundings of all its clusters, and for the whole scene.
#define SURROUNDINGS_CHANCE 0.1
#define SCENE_CHANCE 0.2
// Of all paths: the least for lamps, and the least for which the sky gets any.
#define LEAST_LAMP_CHANCE 0.1
#define LEAST_SKY_CHANCE 0.05

typedef struct {
    Bounds bounds;
    double worth;
    double nearness; // The sum of worth over the squared distance to the light.
    size_t count;
} Extent;

typedef struct {
    FirstVertex *vertices;
    Extent extent;
} Cluster;

typedef struct {
    double gain;
    int axis;
    double position;
} Split;

#define EXTENT_EMPTY ((Extent){.bounds = BOUNDS_EMPTY})

static double worth_of(const FirstVertex *vertex)
{
    return vertex->is_caustic ? CAUSTIC_WORTH * vertex->light : vertex->light;
}

static void extent_add(Extent *extent, const FirstVertex *vertex)
{
    bounds_include(&extent->bounds, vertex->position);
    extent->worth += worth_of(vertex);
    if (vertex->kind == SOURCE_LOCAL)
        extent->nearness += worth_of(vertex) / fmax(vertex->distance * vertex->distance, 0x1p-60);
    extent->count++;
}

static Extent extent_union(Extent first, Extent second)
{
    if (!second.count)
        return first;
    bounds_include(&first.bounds, second.bounds.low);
    bounds_include(&first.bounds, second.bounds.high);
    first.worth += second.worth;
    first.nearness += second.nearness;
    first.count += second.count;
    return first;
}

static Cluster cluster_of(FirstVertex *vertices, size_t count)
{
    Cluster cluster = {.vertices = vertices, .extent = EXTENT_EMPTY};
    for (size_t i = 0; i < count; i++)
        extent_add(&cluster.extent, &vertices[i]);
    return cluster;
}

// A few vertices say little of how far their surface goes on.
static double target_radius(Extent extent, double margin)
{
    return bounds_radius(extent.bounds) * (1 + 1 / sqrt((double)extent.count)) + margin;
}

// sqrt(w a). For a local light the area is a solid angle, which cannot exceed the sphere.
static double path_share(Extent extent, double margin)
{
    if (!extent.count)
        return 0;
    double radius = target_radius(extent, margin), area = radius * radius;
    if (extent.nearness > 0)
        area = fmin(area * extent.nearness / extent.worth, 4);
    return sqrt(extent.worth * area);
}

static Split best_split(const Cluster *cluster, double margin)
{
    Split best = {0};
    for (int axis = 0; axis < 3; axis++) {
        double low = vec3_component(cluster->extent.bounds.low, axis);
        double step = (vec3_component(cluster->extent.bounds.high, axis) - low) / SPLIT_BINS;
        if (!(step > 0))
            continue;
        Extent bins[SPLIT_BINS], above[SPLIT_BINS], below = EXTENT_EMPTY;
        for (size_t bin = 0; bin < SPLIT_BINS; bin++)
            bins[bin] = EXTENT_EMPTY;
        for (size_t i = 0; i < cluster->extent.count; i++) {
            double place = (vec3_component(cluster->vertices[i].position, axis) - low) / step;
            extent_add(&bins[(size_t)fmin(place, SPLIT_BINS - 1)], &cluster->vertices[i]);
        }
        above[SPLIT_BINS - 1] = bins[SPLIT_BINS - 1];
        for (size_t bin = SPLIT_BINS - 1; bin-- > 0;)
            above[bin] = extent_union(above[bin + 1], bins[bin]);
        for (size_t bin = 1; bin < SPLIT_BINS; bin++) {
            below = extent_union(below, bins[bin - 1]);
            double gain = path_share(cluster->extent, margin) - path_share(below, margin) -
                          path_share(above[bin], margin);
            if (gain > best.gain)
                best = (Split){.gain = gain, .axis = axis, .position = low + step * (double)bin};
        }
    }
    return best;
}

static void swap_vertices(FirstVertex *first, FirstVertex *second)
{
    FirstVertex kept = *first;
    *first = *second;
    *second = kept;
}

// Returns the upper part.
static Cluster split_cluster(Cluster *cluster, Split split)
{
    FirstVertex *vertices = cluster->vertices;
    size_t count = cluster->extent.count, below = 0;
    for (size_t i = 0; i < count; i++)
        if (vec3_component(vertices[i].position, split.axis) < split.position)
            swap_vertices(&vertices[i], &vertices[below++]);
    *cluster = cluster_of(vertices, below);
    return cluster_of(vertices + below, count - below);
}

static double total_share(const Cluster *clusters, size_t count, double margin)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += path_share(clusters[i].extent, margin);
    return total;
}

// Returns their number. The seen vertices start as a cluster of their own, since they may be a
// small patch in the midst of the others.
static size_t make_clusters(Cluster all, Cluster clusters[MOST_CLUSTERS], double margin)
{
    size_t seen = 0, count = 0;
    for (size_t i = 0; i < all.extent.count; i++)
        if (all.vertices[i].is_seen)
            swap_vertices(&all.vertices[i], &all.vertices[seen++]);
    if (seen)
        clusters[count++] = cluster_of(all.vertices, seen);
    if (seen < all.extent.count)
        clusters[count++] = cluster_of(all.vertices + seen, all.extent.count - seen);
    Split splits[MOST_CLUSTERS] = {0};
    for (size_t i = 0; i < count; i++)
        splits[i] = best_split(&clusters[i], margin);
    for (; count < MOST_CLUSTERS; count++) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            best = splits[i].gain > splits[best].gain ? i : best;
        if (splits[best].gain <= LEAST_SPLIT_GAIN * total_share(clusters, count, margin))
            break;
        clusters[count] = split_cluster(&clusters[best], splits[best]);
        splits[best] = best_split(&clusters[best], margin);
        splits[count] = best_split(&clusters[count], margin);
    }
    return count;
}

static void add_target(PhotonPlan *plan, Vec3 center, double radius, double chance)
{
    PhotonTarget *target = &plan->targets[plan->target_count++];
    *target = (PhotonTarget){.radius = (float)radius, .chance = (float)chance};
    vec3_store(target->center, center);
}

static void add_targets_of_kind(PhotonPlan *plan, SourceKind kind, Cluster all, double chance,
                                double view_width)
{
    double scene_chance = chance;
    if (all.extent.count) {
        double margin = MARGIN * (bounds_radius(all.extent.bounds) + view_width);
        double surroundings = 3 * target_radius(all.extent, margin);
        Cluster clusters[MOST_CLUSTERS];
        size_t count = make_clusters(all, clusters, margin);
        double scale = chance * (1 - SURROUNDINGS_CHANCE - SCENE_CHANCE) /
                       total_share(clusters, count, margin);
        for (size_t i = 0; i < count; i++)
            if (clusters[i].extent.count)
                add_target(plan, bounds_center(clusters[i].extent.bounds),
                           target_radius(clusters[i].extent, margin),
                           scale * path_share(clusters[i].extent, margin));
        bool has_surroundings = surroundings < plan->scene_radius;
        if (has_surroundings)
            add_target(plan, bounds_center(all.extent.bounds), surroundings,
                       chance * SURROUNDINGS_CHANCE);
        scene_chance = chance * (SCENE_CHANCE + (has_surroundings ? 0 : SURROUNDINGS_CHANCE));
    }
    add_target(plan, vec3_load(plan->scene_center), kind == SOURCE_LOCAL ? 0 : plan->scene_radius,
               scene_chance);
}

static void choose_kind_chances(const SceneHeader *header, const Cluster kinds[SOURCE_KINDS],
                                double chances[SOURCE_KINDS])
{
    const float sampled[SOURCE_KINDS] = {header->environment_chance, header->directional_chance,
                                         header->local_chance};
    double worth = 0, total = 0;
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        worth += kinds[kind].extent.worth;
    for (int kind = 0; kind < SOURCE_KINDS; kind++) {
        double share = worth > 0 ? kinds[kind].extent.worth / worth : sampled[kind];
        if (kind == SOURCE_SKY)
            chances[kind] = share >= LEAST_SKY_CHANCE ? share : 0;
        else
            chances[kind] = sampled[kind] > 0 ? fmax(share, LEAST_LAMP_CHANCE) : 0;
        total += chances[kind];
    }
    for (int kind = 0; total > 0 && kind < SOURCE_KINDS; kind++)
        chances[kind] /= total;
}

PhotonPlan photon_plan_targets(const PackedScene *packed, Importance *importance)
{
    PhotonPlan plan = {
        .trust = 1, .steady_samples = 8, .lamps_in_solids = importance->lamps_in_solids};
    if (bounds_is_empty(packed->bounds) || !(bounds_radius(packed->bounds) > 0))
        return plan;
    vec3_store(plan.scene_center, bounds_center(packed->bounds));
    plan.scene_radius = (float)(1.01 * bounds_radius(packed->bounds));

    Cluster kinds[SOURCE_KINDS];
    size_t sorted = 0;
    for (SourceKind kind = 0; kind < SOURCE_KINDS; kind++) {
        size_t first = sorted;
        for (size_t i = first; i < importance->count; i++)
            if (importance->vertices[i].kind == kind)
                swap_vertices(&importance->vertices[i], &importance->vertices[sorted++]);
        kinds[kind] = cluster_of(importance->vertices + first, sorted - first);
    }
    double chances[SOURCE_KINDS];
    choose_kind_chances(&packed->header, kinds, chances);
    uint32_t ends[SOURCE_KINDS];
    for (SourceKind kind = 0; kind < SOURCE_KINDS; kind++) {
        if (chances[kind] > 0)
            add_targets_of_kind(&plan, kind, kinds[kind], chances[kind], importance->view_width);
        ends[kind] = plan.target_count;
    }
    plan.sky_end = ends[SOURCE_SKY];
    plan.directional_end = ends[SOURCE_DIRECTIONAL];
    return plan;
}
