// Short random walks spread over the room, from the scene's viewpoint or else from a point that
// probes on all surfaces have found to be indoors. At its end, each looks for the sky.
#include "pack/lights/room.h"

#include "base/thread.h"
#include "shared/exact_math.h"

#define SCATTERED_PROBES 512
#define ROOM_PROBES 4096
#define TRIAL_PROBES 128 // These tell whether the rest are worth their time.
#define PROBE_RAYS 16
#define WALK_STEPS 3
#define OUTLYING_SHARE 0.01     // Of the points, on each side: those that strayed next door.
#define OUTDOOR_SKY 0.35        // A probe that sees more of the sky than this is out of doors.
#define CLEARANCE 0x1p-16       // Of the distance from the origin.
#define REGION_PADDING 0x1p-14f // For hits that rounding puts just outside a box.

// Distances are infinite for a miss.
struct RoomProbe {
    SurfacePoint walk[WALK_STEPS + 1];
    double step_distances[WALK_STEPS];
    double ray_distances[PROBE_RAYS]; // To something in the way, not always the nearest.
};

// The tracing of one set of probes.
typedef struct {
    const Packing *packing;
    ProbeSet *set;
    size_t known; // The probes that hold the last search's rays.
    uint32_t steps, key;
    const SurfacePoint *starts;
    size_t start_count; // One for all, or one for each.
} Round;

static double random_unit(uint32_t key, uint32_t dimension)
{
    return unit_from_bits(mix_bits(mix_bits(key) + dimension));
}

// Cosine-distributed: the normal plus a point of the unit sphere.
static HostRay ray_from(const SurfacePoint *point, uint32_t key)
{
    double z = 1 - 2 * random_unit(key, 0), radius = sqrt(1 - z * z);
    SineCosine angle = sine_cosine_of_turns((float)random_unit(key, 1));
    Vec3 on_sphere = {radius * angle.cosine, radius * angle.sine, z};
    return (HostRay){.origin = vec3_advance(point->position, point->normal,
                                            CLEARANCE * vec3_length(point->position)),
                     .direction = vec3_normalize(vec3_advance(on_sphere, point->normal, 1.001))};
}

static uint32_t ray_key(const Round *round, size_t probe, uint32_t ray)
{
    return round->key + (uint32_t)probe * 2 * PROBE_RAYS + ray;
}

static Bounds region_bounds(const ChangedRegion *region, size_t index)
{
    return box_bounds(box_padded(region->boxes[index], 1, REGION_PADDING));
}

static bool region_contains(const ChangedRegion *region, Vec3 point)
{
    for (size_t i = 0; i < region->count; i++)
        if (bounds_contain(region_bounds(region, i), point))
            return true;
    return false;
}

static bool crosses_region(const ChangedRegion *region, HostRay ray, double limit)
{
    for (size_t i = 0; i < region->count; i++)
        if (host_ray_meets(ray, limit, region_bounds(region, i)))
            return true;
    return false;
}

// A blocked ray stays so while what blocked it is there.
static bool may_have_changed(const ChangedRegion *region, HostRay ray, double obstacle_distance)
{
    if (obstacle_distance == INFINITY)
        return crosses_region(region, ray, INFINITY);
    return region_contains(region, vec3_advance(ray.origin, ray.direction, obstacle_distance));
}

// Tells whether the walk ends where it did before.
static bool walk(const Round *round, size_t index)
{
    RoomProbe *probe = &round->set->probes[index];
    const SurfacePoint *start = &round->starts[index % round->start_count];
    bool is_known = index < round->known && IS_SAME(probe->walk[0], *start);
    probe->walk[0] = *start;
    for (uint32_t step = 0; step < round->steps; step++) {
        HostRay ray = ray_from(&probe->walk[step], ray_key(round, index, PROBE_RAYS + step));
        if (is_known && !crosses_region(&round->packing->region, ray, probe->step_distances[step]))
            continue;
        HostHit hit = packed_scene_trace(round->packing->packed, ray);
        SurfacePoint next = probe->walk[step];
        if (hit.distance < INFINITY)
            next = (SurfacePoint){.position = vec3_advance(ray.origin, ray.direction, hit.distance),
                                  .normal = hit.normal,
                                  .edge = hit.edge};
        is_known = is_known && IS_SAME(probe->walk[step + 1], next);
        probe->walk[step + 1] = next;
        probe->step_distances[step] = hit.distance;
    }
    return is_known;
}

static void trace_probe(void *context, size_t offset)
{
    const Round *round = context;
    size_t index = round->set->traced + offset;
    RoomProbe *probe = &round->set->probes[index];
    bool is_known = walk(round, index);
    for (uint32_t i = 0; i < PROBE_RAYS; i++) {
        HostRay ray = ray_from(&probe->walk[round->steps], ray_key(round, index, i));
        double *distance = &probe->ray_distances[i];
        if (!is_known || may_have_changed(&round->packing->region, ray, *distance))
            *distance = packed_scene_obstacle(round->packing->packed, ray);
    }
}

// Goes on until the set has `count` probes.
static void trace_probes(Round *round, size_t count)
{
    parallel_for(count - round->set->traced, trace_probe, round);
    round->set->traced = count;
}

static unsigned count_escapes(const RoomProbe *probe)
{
    unsigned escapes = 0;
    for (int i = 0; i < PROBE_RAYS; i++)
        escapes += probe->ray_distances[i] == INFINITY;
    return escapes;
}

static bool is_outdoors(const RoomProbe *probe)
{
    return count_escapes(probe) > OUTDOOR_SKY * PROBE_RAYS;
}

static SurfacePoint point_on_triangle(const PackedScene *packed, uint32_t triangle, uint32_t key)
{
    Vec3 corners[3];
    packed_triangle_corners(packed, 0, triangle, corners);
    Vec3 edge = vec3_subtract(corners[1], corners[0]);
    double a = sqrt(random_unit(key, 2)), b = random_unit(key, 3);
    return (SurfacePoint){
        .position = vec3_advance(vec3_advance(corners[0], edge, a),
                                 vec3_subtract(corners[2], corners[1]), a * b),
        .normal = vec3_scale(vec3_normalize(triangle_perpendicular(corners)), key % 2 ? -1 : 1),
        .edge = edge};
}

// By the root of their area, so that neither a vast ground nor a fine mesh takes all points. Rooms
// are made of triangles that are not instanced, which are few enough to visit. Sets `count` to
// SCATTERED_PROBES unless they have no area. False without memory.
static bool scatter_points(const PackedScene *packed, uint32_t triangles, SurfacePoint *points,
                           uint32_t *count)
{
    uint32_t stride = triangles / (1 << 17) + 1, visits = (uint32_t)divide_up(triangles, stride);
    double *passed = NEW_ARRAY(double, visits), total = 0;
    if (!passed)
        return false;
    const BvhGeometry world = {.vertices = &packed->common[SECTION_VERTICES],
                               .triangles = &packed->common[SECTION_TRIANGLES]};
    for (uint32_t i = 0; i < visits; i++) {
        Lanes corners[3];
        bvh_load_corners(&world, i * stride, corners);
        total += sqrt(vec3_length(bvh_perpendicular(corners)));
        passed[i] = total;
    }
    uint32_t made = 0;
    for (uint32_t i = 0; i < visits; i++)
        for (; made < SCATTERED_PROBES && (made + 0.5) * total < passed[i] * SCATTERED_PROBES;
             made++)
            points[made] = point_on_triangle(packed, i * stride, made);
    free(passed);
    *count = made;
    return true;
}

// The most central of the probes that see a little of the sky, or NULL.
static const SurfacePoint *find_indoor_point(const ProbeSet *set)
{
    const SurfacePoint *indoors[SCATTERED_PROBES], *best = NULL;
    size_t count = 0;
    for (size_t i = 0; i < set->traced; i++)
        if (count_escapes(&set->probes[i]) && !is_outdoors(&set->probes[i]))
            indoors[count++] = &set->probes[i].walk[0];
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double distances = 0;
        for (size_t other = 0; other < count; other++)
            distances += vec3_length(vec3_subtract(indoors[i]->position, indoors[other]->position));
        best = distances < least ? indoors[i] : best;
        least = MIN_OF(distances, least);
    }
    return best;
}

static bool note_indoor_points(Room *room, const Round *round)
{
    for (size_t i = 0; i < ROOM_PROBES; i++) {
        const RoomProbe *probe = &round->set->probes[i];
        const SurfacePoint *point = &probe->walk[WALK_STEPS];
        if (is_outdoors(probe) || vec3_length(point->normal) == 0)
            continue;
        if (!LIST_PUSH(room->points, *point))
            return false;
        for (uint32_t ray = 0; ray < PROBE_RAYS; ray++)
            if (probe->ray_distances[ray] == INFINITY &&
                !LIST_PUSH(room->escapes, ray_from(point, ray_key(round, i, ray))))
                return false;
    }
    return true;
}

static void measure_room(Room *room)
{
    size_t count = room->points.count, outlying = (size_t)(OUTLYING_SHARE * (double)count);
    double low[3], high[3], sorted[ROOM_PROBES];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = vec3_component(room->points.items[i].position, axis);
        sort_doubles(sorted, count);
        low[axis] = sorted[outlying];
        high[axis] = sorted[count - 1 - outlying];
    }
    room->bounds = (Bounds){.low = {low[0], low[1], low[2]}, .high = {high[0], high[1], high[2]}};
}

static bool reserve_probes(ProbeSet *set, size_t count)
{
    if (!set->probes)
        set->probes = NEW_ARRAY(RoomProbe, count);
    return set->probes != NULL;
}

// Without a normal, a start's rays go every way.
static bool search_from(Room *room, Round round, const SurfacePoint *start)
{
    round.starts = start;
    round.start_count = 1;
    round.steps = WALK_STEPS;
    round.key = 2U << 24;
    if (!reserve_probes(round.set, ROOM_PROBES))
        return false;
    trace_probes(&round, TRIAL_PROBES);
    size_t outdoors = 0;
    for (size_t i = 0; i < TRIAL_PROBES; i++)
        outdoors += is_outdoors(&round.set->probes[i]);
    if (outdoors > TRIAL_PROBES / 3)
        return true;
    trace_probes(&round, ROOM_PROBES);
    if (!note_indoor_points(room, &round))
        return false;
    if (room->points.count)
        measure_room(room);
    return true;
}

static bool trace_scattered_probes(Round round, uint32_t world_triangles)
{
    SurfacePoint starts[SCATTERED_PROBES];
    uint32_t count;
    if (!reserve_probes(round.set, SCATTERED_PROBES))
        return false;
    if (!scatter_points(round.packing->packed, world_triangles, starts, &count))
        return false;
    round.starts = starts;
    round.start_count = count;
    round.key = 1U << 24;
    if (count == SCATTERED_PROBES)
        trace_probes(&round, count);
    return true;
}

// Probes that this search does not get to are out of date after it.
static Round begin_round(const Packing *packing, ProbeSet *set)
{
    Round round = {
        .packing = packing, .set = set, .known = packing->region.is_everywhere ? 0 : set->traced};
    set->traced = 0;
    return round;
}

bool room_search_is_current(const RoomSearch *search, const Packing *packing)
{
    return search->is_done && region_is_empty(&packing->region) &&
           viewpoint_is_same(&search->viewpoint, &packing->scene->viewpoint);
}

bool room_find(Room *room, RoomSearch *search, const Packing *packing, uint32_t world_triangles)
{
    *room = (Room){0};
    Round from_viewpoint = begin_round(packing, &search->from_viewpoint);
    Round scattered = begin_round(packing, &search->scattered);
    Round from_indoors = begin_round(packing, &search->from_indoors);
    search->viewpoint = packing->scene->viewpoint;
    search->is_done = true;
    if (search->viewpoint.exists) {
        SurfacePoint start = {.position =
                                  packed_point(packing->packed, search->viewpoint.position)};
        if (!search_from(room, from_viewpoint, &start))
            return false;
    }
    if (room->points.count)
        return true;
    if (!trace_scattered_probes(scattered, world_triangles))
        return false;
    const SurfacePoint *indoors = find_indoor_point(&search->scattered);
    return !indoors || search_from(room, from_indoors, indoors);
}

void room_free(Room *room)
{
    free(room->points.items);
    free(room->escapes.items);
    *room = (Room){0};
}

void room_search_free(RoomSearch *search)
{
    free(search->from_viewpoint.probes);
    free(search->scattered.probes);
    free(search->from_indoors.probes);
    *search = (RoomSearch){0};
}
