// Short random walks spread over the room, from the scene's first camera or else from a spot that a
// glance over all surfaces has found to be indoors.
#include "pack/survey.h"

#include "base/thread.h"
#include "shared/exact_math.h"

#define GLANCE_SPOTS 512
#define GLANCE_RAYS 16
#define ROOM_SPOTS 4096
#define ROOM_RAYS 16
#define TRIAL_SPOTS 128 // These tell whether the rest are worth their time.
#define WALK_STEPS 3
#define OUTLYING_SHARE 0.01 // Of the spots, on each side: those that strayed next door.
#define OUTDOOR_SKY 0.35    // A spot that sees more of the sky than this is out of doors.
#define CLEARANCE 0x1p-16

typedef struct {
    Spot spot;
    uint32_t escapes; // A bit for each ray.
} Lookout;

typedef struct {
    const PackedScene *packed;
    Lookout *lookouts;
    uint32_t rays, steps, key;
} Round;

static double random_unit(uint32_t key, uint32_t dimension)
{
    return unit_from_bits(mix_bits(mix_bits(key) + dimension));
}

// Cosine-distributed: the normal plus a point of the unit sphere.
static Sightline sightline_from(const Spot *spot, uint32_t key)
{
    double z = 1 - 2 * random_unit(key, 0), radius = sqrt(1 - z * z);
    SineCosine angle = sine_cosine_of_turns((float)random_unit(key, 1));
    Vec3 on_sphere = {radius * angle.cosine, radius * angle.sine, z};
    return (Sightline){vec3_advance(spot->position, spot->normal, CLEARANCE),
                       vec3_normalize(vec3_advance(on_sphere, spot->normal, 1.001))};
}

static uint32_t ray_key(const Round *round, size_t lookout, uint32_t ray)
{
    return round->key + (uint32_t)lookout * 2 * ROOM_RAYS + ray;
}

static void look_around(void *context, size_t index)
{
    const Round *round = context;
    Lookout *lookout = &round->lookouts[index];
    for (uint32_t step = 0; step < round->steps; step++) {
        Sightline line = sightline_from(&lookout->spot, ray_key(round, index, ROOM_RAYS + step));
        HostHit hit = packed_scene_trace(round->packed, line.origin, line.direction);
        if (hit.distance < INFINITY)
            lookout->spot = (Spot){vec3_advance(line.origin, line.direction, hit.distance),
                                   hit.normal, hit.edge};
    }
    for (uint32_t ray = 0; ray < round->rays; ray++) {
        Sightline line = sightline_from(&lookout->spot, ray_key(round, index, ray));
        if (packed_scene_trace(round->packed, line.origin, line.direction).distance == INFINITY)
            lookout->escapes |= 1U << ray;
    }
}

static bool is_outdoors(const Round *round, size_t index)
{
    return __builtin_popcount(round->lookouts[index].escapes) > OUTDOOR_SKY * round->rays;
}

static size_t count_outdoors(const Round *round, size_t count)
{
    size_t outdoors = 0;
    for (size_t i = 0; i < count; i++)
        outdoors += is_outdoors(round, i);
    return outdoors;
}

// By the root of their area, so that neither a vast ground nor a fine mesh takes all spots. Rooms
// are made of triangles that are not instanced, which are few enough to visit.
static bool scatter_spots(const Packing *packing, Lookout *lookouts)
{
    uint32_t triangles = packing->groups.items[0].triangle_count,
             stride = triangles / (1 << 17) + 1, count = 0;
    double total = 0;
    for (int pass = 0; pass < 2; pass++) {
        double passed = 0;
        for (uint32_t triangle = 0; triangle < triangles; triangle += stride) {
            Vec3 corners[3];
            packed_triangle_corners(packing->packed, 0, triangle, corners);
            Vec3 perpendicular = triangle_perpendicular(corners),
                 edge = vec3_subtract(corners[1], corners[0]);
            passed += sqrt(vec3_length(perpendicular));
            for (; pass && count < GLANCE_SPOTS && (count + 0.5) * total < passed * GLANCE_SPOTS;
                 count++) {
                double a = sqrt(random_unit(count, 2)), b = random_unit(count, 3);
                Vec3 position = vec3_advance(vec3_advance(corners[0], edge, a),
                                             vec3_subtract(corners[2], corners[1]), a * b);
                lookouts[count].spot = (Spot){
                    position, vec3_scale(vec3_normalize(perpendicular), count % 2 ? -1 : 1), edge};
            }
        }
        total = passed;
    }
    return count == GLANCE_SPOTS;
}

// The most central of the spots that see a little of the sky.
static bool find_indoor_spot(const Packing *packing, Lookout *lookouts, Spot *spot)
{
    Round glance = {packing->packed, lookouts, GLANCE_RAYS, 0, 1U << 24};
    if (!scatter_spots(packing, lookouts))
        return false;
    parallel_for(GLANCE_SPOTS, look_around, &glance);
    size_t count = 0;
    for (size_t i = 0; i < GLANCE_SPOTS; i++)
        if (lookouts[i].escapes && !is_outdoors(&glance, i))
            lookouts[count++] = lookouts[i];
    double least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double distances = 0;
        for (size_t other = 0; other < count; other++)
            distances += vec3_length(
                vec3_subtract(lookouts[i].spot.position, lookouts[other].spot.position));
        *spot = distances < least ? lookouts[i].spot : *spot;
        least = MIN_OF(distances, least);
    }
    return count > 0;
}

// Without a normal, a spot's rays go every way.
static void walk_from(Spot start, Round *walk, size_t count)
{
    for (size_t i = 0; i < count; i++)
        walk->lookouts[i] = (Lookout){start, 0};
    parallel_for(count, look_around, walk);
}

static bool note_indoor_spots(Survey *survey, const Round *walk)
{
    for (size_t i = 0; i < ROOM_SPOTS; i++) {
        const Lookout *lookout = &walk->lookouts[i];
        if (is_outdoors(walk, i) || vec3_length(lookout->spot.normal) == 0)
            continue;
        if (!LIST_PUSH(survey->spots, lookout->spot))
            return false;
        for (uint32_t ray = 0; ray < ROOM_RAYS; ray++)
            if ((lookout->escapes >> ray & 1) &&
                !LIST_PUSH(survey->escapes, sightline_from(&lookout->spot, ray_key(walk, i, ray))))
                return false;
    }
    return true;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure_room(Survey *survey)
{
    size_t count = survey->spots.count, outlying = (size_t)(OUTLYING_SHARE * (double)count);
    double low[3], high[3], sorted[ROOM_SPOTS];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = vec3_component(survey->spots.items[i].position, axis);
        qsort(sorted, count, sizeof *sorted, compare_doubles);
        low[axis] = sorted[outlying];
        high[axis] = sorted[count - 1 - outlying];
    }
    survey->room = (Bounds){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
}

static bool survey_from(Survey *survey, const PackedScene *packed, Spot start, Lookout *lookouts)
{
    Round walk = {packed, lookouts, ROOM_RAYS, WALK_STEPS, 2U << 24};
    walk_from(start, &walk, TRIAL_SPOTS);
    if (count_outdoors(&walk, TRIAL_SPOTS) > TRIAL_SPOTS / 3)
        return true;
    walk_from(start, &walk, ROOM_SPOTS);
    if (!note_indoor_spots(survey, &walk))
        return false;
    if (survey->spots.count)
        measure_room(survey);
    return true;
}

bool survey_make(Survey *survey, const Packing *packing)
{
    *survey = (Survey){0};
    Lookout *lookouts = NEW_ARRAY(Lookout, ROOM_SPOTS);
    const Scene *scene = packing->scene;
    Spot start = {0};
    bool ok = lookouts != NULL;
    if (ok && scene->viewpoint.exists) {
        start.position = packed_point(packing->packed, scene->viewpoint.position);
        ok = survey_from(survey, packing->packed, start, lookouts);
    }
    if (ok && !survey->spots.count && find_indoor_spot(packing, lookouts, &start))
        ok = survey_from(survey, packing->packed, start, lookouts);
    free(lookouts);
    return ok;
}

void survey_free(Survey *survey)
{
    free(survey->spots.items);
    free(survey->escapes.items);
}
