// Finds a room's portals: rectangles in its walls that the escaping rays crowd through. They only
// guide sampling, so a wrong one costs noise and never changes what the image converges to.
#include "pack/survey.h"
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
    size_t spots;
} Wall;

typedef struct {
    double at[2];
} Crossing;

typedef struct {
    double low[2], high[2];
    size_t rays;
} Frame;

// The portals that one wall would give.
typedef struct {
    Frame frames[MOST_PORTALS];
    size_t count, most, least_rays;
    double even_density, merit;
} Proposal;

static Wall wall_through(Spot spot)
{
    // Portals are upright, or in a ceiling parallel to its edges.
    Vec3 hint = fabs(spot.normal.y) < 0.99 ? (Vec3){0, 1, 0} : spot.edge;
    Vec3 across = vec3_normalize(vec3_cross(hint, spot.normal));
    return (Wall){{across, vec3_cross(spot.normal, across)},
                  spot.normal,
                  vec3_dot(spot.position, spot.normal),
                  0};
}

// The sides of the room's box, for walls that are missing, and the planes with the most spots.
static size_t list_walls(const Survey *survey, Wall walls[MOST_WALLS])
{
    enum { SIDES = 6, CANDIDATES = 256 };
    const Vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int side = 0; side < SIDES; side++)
        walls[side] = wall_through((Spot){side % 2 ? survey->room.high : survey->room.low,
                                          vec3_scale(axes[side / 2], side % 2 ? -1 : 1), axes[0]});
    Wall candidates[CANDIDATES];
    double tolerance = 0.004 * bounds_radius(survey->room);
    size_t found = 0, count = SIDES;
    for (size_t i = 0; i < survey->spots.count; i++) {
        Spot spot = survey->spots.items[i];
        size_t match = 0;
        while (match < found && !(vec3_dot(spot.normal, candidates[match].inward) > 0.999 &&
                                  fabs(vec3_dot(spot.position, candidates[match].inward) -
                                       candidates[match].offset) < tolerance))
            match++;
        if (match == found && found < CANDIDATES)
            candidates[found++] = wall_through(spot);
        if (match < found)
            candidates[match].spots++;
    }
    for (; count < MIN_OF(MOST_WALLS, SIDES + found); count++) {
        Wall *best = candidates;
        for (size_t i = 1; i < found; i++)
            best = candidates[i].spots > best->spots ? &candidates[i] : best;
        walls[count] = *best;
        best->spots = 0;
    }
    return count;
}

static Bounds room_with_bays(const Survey *survey)
{
    return bounds_grown(survey->room, BAY_SHARE * bounds_radius(survey->room));
}

static bool cross_wall(const Wall *wall, const Sightline *line, const Survey *survey,
                       Crossing *crossing)
{
    double height = vec3_dot(line->origin, wall->inward) - wall->offset,
           descent = -vec3_dot(line->direction, wall->inward);
    if (!(height > 0 && descent > 0))
        return false;
    Vec3 point = vec3_advance(line->origin, line->direction, height / descent);
    *crossing = (Crossing){{vec3_dot(point, wall->axes[0]), vec3_dot(point, wall->axes[1])}};
    return bounds_contain(room_with_bays(survey), point);
}

static Frame frame_with(Frame frame, Crossing crossing)
{
    for (int axis = 0; axis < 2; axis++) {
        frame.low[axis] =
            frame.rays ? MIN_OF(frame.low[axis], crossing.at[axis]) : crossing.at[axis];
        frame.high[axis] =
            frame.rays ? MAX_OF(frame.high[axis], crossing.at[axis]) : crossing.at[axis];
    }
    frame.rays++;
    return frame;
}

// The outermost rays fall short of the true edges, by about the rays' spacing.
static double frame_half_size(const Frame *frame, int axis)
{
    return (frame->high[axis] - frame->low[axis]) * (0.5 + 2 / (double)frame->rays) + 0x1p-20;
}

// The bits that its rays save against a search of all the room's surfaces. Cutting an evenly lit
// portal in two gains nothing by this.
static double frame_merit(const Frame *frame, const Proposal *proposal)
{
    if (frame->rays < proposal->least_rays)
        return 0;
    double rays = (double)frame->rays,
           area = 4 * frame_half_size(frame, 0) * frame_half_size(frame, 1);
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

// NOLINTNEXTLINE(misc-no-recursion): `depth` ends it
static void propose(Proposal *proposal, Crossing *crossings, size_t count, int depth)
{
    if (count < proposal->least_rays || proposal->count == proposal->most)
        return;
    Frame whole = {0};
    double rest_merits[MOST_ESCAPES], best = 0;
    size_t cut = 0;
    int cut_axis = 0;
    for (int axis = 0; axis < 2; axis++) {
        qsort(crossings, count, sizeof *crossings, axis ? compare_upward : compare_across);
        whole = (Frame){0};
        for (size_t i = count; i-- > 0;) {
            whole = frame_with(whole, crossings[i]);
            rest_merits[i] = frame_merit(&whole, proposal);
        }
        Frame first = {0};
        for (size_t i = 1; i < count; i++) {
            first = frame_with(first, crossings[i - 1]);
            double merit = frame_merit(&first, proposal) + rest_merits[i];
            if (merit > best) {
                best = merit;
                cut = i;
                cut_axis = axis;
            }
        }
    }
    if (!depth || best <= frame_merit(&whole, proposal) + SPLIT_BITS * (double)count) {
        proposal->frames[proposal->count++] = whole;
        proposal->merit += frame_merit(&whole, proposal);
        return;
    }
    if (cut_axis == 0)
        qsort(crossings, count, sizeof *crossings, compare_across);
    propose(proposal, crossings, cut, depth - 1);
    propose(proposal, crossings + cut, count - cut, depth - 1);
}

// Also takes the rays that cross it out of the survey.
static void add_portal(const Wall *wall, const Frame *frame, Survey *survey, Portal *portal)
{
    double middle[3] = {(frame->low[0] + frame->high[0]) / 2, (frame->low[1] + frame->high[1]) / 2,
                        wall->offset};
    for (int axis = 0; axis < 3; axis++) {
        for (int component = 0; component < 3; component++) {
            double value = vec3_component(axis < 2 ? wall->axes[axis] : wall->inward, component);
            portal->axes[axis][component] = fabs(value) < 0x1p-30 ? 0 : (float)value;
        }
        portal->axes[axis][3] = (float)-middle[axis];
        if (axis < 2)
            portal->half_size[axis] = (float)frame_half_size(frame, axis);
    }

    size_t kept = 0;
    for (size_t i = 0; i < survey->escapes.count; i++) {
        Crossing crossing;
        if (!cross_wall(wall, &survey->escapes.items[i], survey, &crossing) ||
            fabs(crossing.at[0] - middle[0]) > portal->half_size[0] ||
            fabs(crossing.at[1] - middle[1]) > portal->half_size[1])
            survey->escapes.items[kept++] = survey->escapes.items[i];
    }
    survey->escapes.count = kept;
}

// Takes the best wall's portals, and goes on with the rays that they leave.
static uint32_t fit_portals(Survey *survey, Portal portals[MOST_PORTALS])
{
    Wall walls[MOST_WALLS];
    size_t wall_count = list_walls(survey, walls);
    size_t least_rays = MAX_OF(LEAST_RAYS, (size_t)(LEAST_SHARE * (double)survey->escapes.count));
    Vec3 size = vec3_subtract(survey->room.high, survey->room.low);
    double even_density =
        (double)survey->escapes.count / (2 * vec3_dot(size, (Vec3){size.y, size.z, size.x}));
    uint32_t count = 0;
    for (const Wall *best_wall = walls; best_wall && count < MOST_PORTALS;) {
        Proposal best = {0};
        best_wall = NULL;
        for (const Wall *wall = walls; wall < walls + wall_count; wall++) {
            Crossing crossings[MOST_ESCAPES];
            size_t crossed = 0;
            for (size_t i = 0; i < survey->escapes.count; i++)
                crossed += cross_wall(wall, &survey->escapes.items[i], survey, &crossings[crossed]);
            Proposal proposal = {.most = MOST_PORTALS - count,
                                 .least_rays = least_rays,
                                 .even_density = even_density};
            propose(&proposal, crossings, crossed, 4);
            if (proposal.merit > best.merit) {
                best = proposal;
                best_wall = wall;
            }
        }
        for (size_t i = 0; i < best.count; i++, count++)
            add_portal(best_wall, &best.frames[i], survey, &portals[count]);
    }
    return count;
}

bool pack_portals(Packing *packing, Error *error)
{
    SceneHeader *header = &packing->packed->header;
    Portal *portals = ALLOCATE_SECTION(packing, Portal, SECTION_PORTALS, MOST_PORTALS);
    Survey survey = {0};
    bool ok = portals && (header->environment_chance == 0 || survey_make(&survey, packing));
    size_t escapes = survey.escapes.count = MIN_OF(survey.escapes.count, MOST_ESCAPES);
    if (ok && escapes) {
        uint32_t count = fit_portals(&survey, portals);
        double stray = (double)survey.escapes.count / (double)escapes;
        header->portal_count = 1 - stray > LEAST_COVERED ? count : 0;
        header->stray_chance = (float)MAX_OF(stray / 2, LEAST_STRAY_CHANCE);
        vec3_store(header->room_low, room_with_bays(&survey).low);
        vec3_store(header->room_high, room_with_bays(&survey).high);
    }
    survey_free(&survey);
    return ok || FAIL_MEMORY(error);
}
