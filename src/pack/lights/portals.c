// Finds a room's portals: rectangles in its walls that the escaping rays crowd through. They only
// guide sampling, so a wrong one costs noise and never changes what the image converges to.
#include "base/thread.h"
#include "pack/lights/lights.h"
#include "shared/exact_math.h"

#define MOST_WALLS 32
#define MOST_ESCAPES 2048
#define LEAST_RAYS 12     // Of a portal.
#define LEAST_SHARE 0.02  // The same, of all rays.
#define SPLIT_BITS 0.3    // For each ray. A portal more costs time at every hit.
#define LEAST_COVERED 0.6 // Of the rays, or the room is too open for portals to help.
#define BAY_SHARE 0.12    // How far outside the room a portal may be, of its radius.
#define LEAST_STRAY_CHANCE 0.04

typedef struct {
    Vec3 axes[2], inward;
    double offset; // Along `inward`.
    size_t points;
} Wall;

typedef struct {
    double at[2];
    uint32_t ray; // Among the escapes.
} Crossing;

typedef struct {
    double low[2], high[2];
    size_t rays;
} Rectangle;

// The portals that one wall would give.
typedef struct {
    Rectangle rectangles[MOST_PORTALS];
    size_t count, most, least_rays;
    double even_density, merit;
} Proposal;

static Wall wall_through(SurfacePoint point)
{
    // Portals are upright, or in a ceiling parallel to its edges.
    Vec3 hint = fabs(point.normal.y) < 0.99 ? (Vec3){0, 1, 0} : point.edge;
    Vec3 across = vec3_normalize(vec3_cross(hint, point.normal));
    return (Wall){.axes = {across, vec3_cross(point.normal, across)},
                  .inward = point.normal,
                  .offset = vec3_dot(point.position, point.normal)};
}

// The sides of the room's box, for walls that are missing, and the planes with the most points.
static size_t list_walls(const Room *room, Wall walls[MOST_WALLS])
{
    enum { SIDES = 6, CANDIDATES = 256 };
    const Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int side = 0; side < SIDES; side++)
        walls[side] =
            wall_through((SurfacePoint){.position = side % 2 ? room->bounds.high : room->bounds.low,
                                        .normal = vec3_scale(axes[side / 2], side % 2 ? -1 : 1),
                                        .edge = axes[0]});
    Wall candidates[CANDIDATES];
    double tolerance = 0.004 * bounds_radius(room->bounds);
    size_t found = 0, count = SIDES;
    for (size_t i = 0; i < room->points.count; i++) {
        SurfacePoint point = room->points.items[i];
        size_t match = 0;
        while (match < found && !(vec3_dot(point.normal, candidates[match].inward) > 0.999 &&
                                  fabs(vec3_dot(point.position, candidates[match].inward) -
                                       candidates[match].offset) < tolerance))
            match++;
        if (match == found && found < CANDIDATES)
            candidates[found++] = wall_through(point);
        if (match < found)
            candidates[match].points++;
    }
    for (; count < MIN_OF(MOST_WALLS, SIDES + found); count++) {
        Wall *best = candidates;
        for (size_t i = 1; i < found; i++)
            best = candidates[i].points > best->points ? &candidates[i] : best;
        walls[count] = *best;
        best->points = 0;
    }
    return count;
}

static Bounds room_with_bays(const Room *room)
{
    return bounds_grown(room->bounds, BAY_SHARE * bounds_radius(room->bounds));
}

static bool cross_wall(const Wall *wall, const HostRay *ray, Bounds within, Crossing *crossing)
{
    double height = vec3_dot(ray->origin, wall->inward) - wall->offset,
           descent = -vec3_dot(ray->direction, wall->inward);
    if (!(height > 0 && descent > 0))
        return false;
    Vec3 point = vec3_advance(ray->origin, ray->direction, height / descent);
    crossing->at[0] = vec3_dot(point, wall->axes[0]);
    crossing->at[1] = vec3_dot(point, wall->axes[1]);
    return bounds_contain(within, point);
}

static Rectangle rectangle_with(Rectangle rectangle, Crossing crossing)
{
    for (int axis = 0; axis < 2; axis++) {
        rectangle.low[axis] =
            rectangle.rays ? MIN_OF(rectangle.low[axis], crossing.at[axis]) : crossing.at[axis];
        rectangle.high[axis] =
            rectangle.rays ? MAX_OF(rectangle.high[axis], crossing.at[axis]) : crossing.at[axis];
    }
    rectangle.rays++;
    return rectangle;
}

// The outermost rays fall short of the true edges, by about the rays' spacing.
static double rectangle_half_size(const Rectangle *rectangle, int axis)
{
    return (rectangle->high[axis] - rectangle->low[axis]) * (0.5 + 2 / (double)rectangle->rays) +
           0x1p-20;
}

// The bits that its rays save against a search of all the room's surfaces. Cutting an evenly lit
// portal in two gains nothing by this.
static double rectangle_merit(const Rectangle *rectangle, const Proposal *proposal)
{
    if (rectangle->rays < proposal->least_rays)
        return 0;
    double rays = (double)rectangle->rays,
           area = 4 * rectangle_half_size(rectangle, 0) * rectangle_half_size(rectangle, 1);
    return rays * logarithm2((float)(rays / (area * proposal->even_density)));
}

static int compare_along(const Crossing *a, const Crossing *b, int axis)
{
    axis ^= a->at[axis] == b->at[axis];
    return (a->at[axis] > b->at[axis]) - (a->at[axis] < b->at[axis]);
}

static int compare_across(const void *a, const void *b)
{
    return compare_along(a, b, 0);
}

static int compare_upward(const void *a, const void *b)
{
    return compare_along(a, b, 1);
}

// Where rays cross a wall, in order along each of its axes.
typedef struct {
    Crossing *sorted[2];
    size_t count;
} Crossings;

// Moves the marked crossings to the back, and keeps the order of both kinds. Counts the others.
static size_t move_back(Crossing *crossings, size_t count, const bool *is_marked)
{
    Crossing marked[MOST_ESCAPES];
    size_t front = 0, back = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_marked[crossings[i].ray])
            marked[back++] = crossings[i];
        else
            crossings[front++] = crossings[i];
    }
    memcpy(crossings + front, marked, back * sizeof *marked);
    return front;
}

typedef struct {
    double merit;
    size_t place;
    int axis;
} Cut;

static Cut find_best_cut(const Proposal *proposal, Crossings crossings, Rectangle *whole)
{
    Cut best = {0};
    double rest_merits[MOST_ESCAPES];
    for (int axis = 0; axis < 2; axis++) {
        const Crossing *sorted = crossings.sorted[axis];
        Rectangle first = {0}, rest = {0};
        for (size_t i = crossings.count; i-- > 0;) {
            rest = rectangle_with(rest, sorted[i]);
            rest_merits[i] = rectangle_merit(&rest, proposal);
        }
        *whole = rest;
        for (size_t i = 1; i < crossings.count; i++) {
            first = rectangle_with(first, sorted[i - 1]);
            double merit = rectangle_merit(&first, proposal) + rest_merits[i];
            if (merit > best.merit)
                best = (Cut){.merit = merit, .place = i, .axis = axis};
        }
    }
    return best;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` ends it
static void propose(Proposal *proposal, Crossings crossings, int depth)
{
    size_t count = crossings.count;
    if (count < proposal->least_rays || proposal->count == proposal->most)
        return;
    Rectangle whole;
    Cut cut = find_best_cut(proposal, crossings, &whole);
    double merit = rectangle_merit(&whole, proposal);
    if (!depth || cut.merit <= merit + SPLIT_BITS * (double)count) {
        proposal->rectangles[proposal->count++] = whole;
        proposal->merit += merit;
        return;
    }
    bool is_beyond[MOST_ESCAPES] = {0};
    for (size_t i = cut.place; i < count; i++)
        is_beyond[crossings.sorted[cut.axis][i].ray] = true;
    move_back(crossings.sorted[!cut.axis], count, is_beyond);
    Crossings beyond = {
        .sorted = {crossings.sorted[0] + cut.place, crossings.sorted[1] + cut.place},
        .count = count - cut.place};
    crossings.count = cut.place;
    propose(proposal, crossings, depth - 1);
    propose(proposal, beyond, depth - 1);
}

typedef struct {
    const Room *room;
    Wall walls[MOST_WALLS];
    Crossing sorted[MOST_WALLS][2][MOST_ESCAPES];
    size_t crossing_counts[MOST_WALLS];
    bool is_covered[MOST_ESCAPES]; // By the portals so far.
    Proposal empty_proposal, proposals[MOST_WALLS];
} Fit;

static void list_crossings(void *context, size_t wall)
{
    Fit *fit = context;
    Bounds within = room_with_bays(fit->room);
    Crossing *across = fit->sorted[wall][0], *upward = fit->sorted[wall][1];
    size_t count = 0;
    for (uint32_t ray = 0; ray < fit->room->escapes.count; ray++) {
        Crossing crossing = {.ray = ray};
        if (cross_wall(&fit->walls[wall], &fit->room->escapes.items[ray], within, &crossing))
            across[count++] = crossing;
    }
    memcpy(upward, across, count * sizeof *across);
    qsort(across, count, sizeof *across, compare_across);
    qsort(upward, count, sizeof *upward, compare_upward);
    fit->crossing_counts[wall] = count;
}

static void propose_for_wall(void *context, size_t wall)
{
    Fit *fit = context;
    Crossing sorted[2][MOST_ESCAPES];
    Crossings uncovered = {.sorted = {sorted[0], sorted[1]}};
    for (int axis = 0; axis < 2; axis++) {
        uncovered.count = 0;
        for (size_t i = 0; i < fit->crossing_counts[wall]; i++)
            if (!fit->is_covered[fit->sorted[wall][axis][i].ray])
                sorted[axis][uncovered.count++] = fit->sorted[wall][axis][i];
    }
    fit->proposals[wall] = fit->empty_proposal;
    propose(&fit->proposals[wall], uncovered, 4);
}

// Also marks the rays that cross it.
static void add_portal(Fit *fit, size_t wall_index, const Rectangle *rectangle, Portal *portal)
{
    const Wall *wall = &fit->walls[wall_index];
    double middle[3] = {(rectangle->low[0] + rectangle->high[0]) / 2,
                        (rectangle->low[1] + rectangle->high[1]) / 2, wall->offset};
    for (int axis = 0; axis < 3; axis++) {
        for (int component = 0; component < 3; component++) {
            double value = vec3_component(axis < 2 ? wall->axes[axis] : wall->inward, component);
            portal->axes[axis][component] = fabs(value) < 0x1p-30 ? 0 : (float)value;
        }
        portal->axes[axis][3] = (float)-middle[axis];
        if (axis < 2)
            portal->half_size[axis] = (float)rectangle_half_size(rectangle, axis);
    }
    for (size_t i = 0; i < fit->crossing_counts[wall_index]; i++) {
        const Crossing *crossing = &fit->sorted[wall_index][0][i];
        if (fabs(crossing->at[0] - middle[0]) <= portal->half_size[0] &&
            fabs(crossing->at[1] - middle[1]) <= portal->half_size[1])
            fit->is_covered[crossing->ray] = true;
    }
}

// Takes the best wall's portals, and goes on with the rays that they leave.
static uint32_t choose_portals(Fit *fit, Portal portals[MOST_PORTALS])
{
    const Room *room = fit->room;
    size_t wall_count = list_walls(room, fit->walls);
    parallel_for(wall_count, list_crossings, fit);
    Vec3 size = vec3_subtract(room->bounds.high, room->bounds.low);
    double rays = (double)room->escapes.count;
    fit->empty_proposal =
        (Proposal){.least_rays = MAX_OF(LEAST_RAYS, (size_t)(LEAST_SHARE * rays)),
                   .even_density = rays / (2 * vec3_dot(size, (Vec3){size.y, size.z, size.x}))};
    uint32_t count = 0;
    while (count < MOST_PORTALS) {
        fit->empty_proposal.most = MOST_PORTALS - count;
        parallel_for(wall_count, propose_for_wall, fit);
        const Proposal *best = &fit->empty_proposal;
        for (size_t wall = 0; wall < wall_count; wall++)
            best = fit->proposals[wall].merit > best->merit ? &fit->proposals[wall] : best;
        if (!best->count)
            break;
        for (size_t i = 0; i < best->count; i++)
            add_portal(fit, (size_t)(best - fit->proposals), &best->rectangles[i],
                       &portals[count++]);
    }
    return count;
}

static bool fit_portals(const Room *room, Portal portals[MOST_PORTALS], SceneHeader *header)
{
    Fit *fit = NEW(Fit);
    if (!fit)
        return false;
    fit->room = room;
    uint32_t count = choose_portals(fit, portals);
    size_t strays = 0;
    for (size_t ray = 0; ray < room->escapes.count; ray++)
        strays += !fit->is_covered[ray];
    free(fit);
    double stray = (double)strays / (double)room->escapes.count;
    header->portal_count = 1 - stray > LEAST_COVERED ? count : 0;
    header->stray_chance = (float)MAX_OF(stray / 2, LEAST_STRAY_CHANCE);
    vec3_store(header->room_low, room_with_bays(room).low);
    vec3_store(header->room_high, room_with_bays(room).high);
    return true;
}

static bool pack_portals(const Room *room, PackedScene *packed)
{
    SceneHeader *header = &packed->header;
    header->portal_count = 0;
    header->stray_chance = 0;
    memset(header->room_low, 0, sizeof header->room_low);
    memset(header->room_high, 0, sizeof header->room_high);
    Portal *portals = NEW_ARRAY(Portal, MOST_PORTALS);
    bool ok = portals && (!room->escapes.count || fit_portals(room, portals, header));
    ok &= chunked_replace(&packed->common[SECTION_PORTALS], portals, MOST_PORTALS);
    return ok;
}

static bool is_same_room(const Room *a, const Room *b)
{
    return a->points.count == b->points.count && a->escapes.count == b->escapes.count &&
           is_same_bytes(a->points.items, b->points.items,
                         a->points.count * sizeof(SurfacePoint)) &&
           is_same_bytes(a->escapes.items, b->escapes.items, a->escapes.count * sizeof(HostRay));
}

bool portals_update(Portals *portals, const Packing *packing, uint32_t world_triangles)
{
    PackedScene *packed = packing->packed;
    if (packed->header.environment_chance == 0) {
        portals_free(portals);
        return pack_portals(&portals->room, packed);
    }
    if (room_search_is_current(&portals->search, packing))
        return true;
    bool is_first = !portals->search.is_done;
    Room before = portals->room;
    Room *room = &portals->room;
    bool ok = room_find(room, &portals->search, packing, world_triangles);
    room->escapes.count = MIN_OF(room->escapes.count, MOST_ESCAPES);
    if (ok && (is_first || !is_same_room(room, &before)))
        ok = pack_portals(room, packed);
    room_free(&before);
    return ok;
}

void portals_free(Portals *portals)
{
    room_search_free(&portals->search);
    room_free(&portals->room);
}
