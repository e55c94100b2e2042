// The camera as the kernels take it, with the solids that it is inside.
#include "pack/parts.h"
#include "pack/pick.h"

#define MOST_CROSSINGS 256
#define MOST_SOLIDS 32
// A surface of less than this index above the camera is taken for that of water, even if nothing
// closes it below.
#define DENSEST_LIQUID 1.4f
#define UPWARD_RAYS 3
#define LEAST_VOTES 5

// Meshes have holes and rays slip through edges, so these vote. None follows an axis or a diagonal.
static const Vec3 directions[] = {{0.11, 1, 0.07},  {-0.31, 1, 0.23},  {0.19, 1, -0.37},
                                  {1, 0.013, 0.43}, {-0.71, -1, 0.29}, {0.53, -1, 0.61},
                                  {0.17, -1, -0.83}};

typedef struct {
    uint32_t solid;
    int exits; // Less the entries, along the present ray.
    int votes, upward_votes;
} Candidate;

typedef struct {
    Candidate items[MOST_SOLIDS];
    size_t count;
} Candidates;

static void count_crossing(Candidates *candidates, SolidCrossing crossing)
{
    size_t place = 0;
    while (place < candidates->count &&
           solid_material(candidates->items[place].solid) != solid_material(crossing.solid))
        place++;
    if (place == MOST_SOLIDS)
        return;
    Candidate *candidate = &candidates->items[place];
    if (place == candidates->count)
        candidates->items[candidates->count++] = (Candidate){.solid = crossing.solid};
    if (crossing.leaves && candidate->exits == 0 && !candidate->votes)
        candidate->solid = crossing.solid;
    candidate->exits += crossing.leaves ? 1 : -1;
}

static int compare_solids(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

bool packed_scene_media_at(const PackedScene *packed, Vec3 position, uint32_t smallest[4])
{
    Candidates candidates = {0};
    for (size_t ray = 0; ray < COUNT_OF(directions); ray++) {
        SolidCrossing crossings[MOST_CROSSINGS];
        size_t count = packed_scene_cross_solids(
            packed, (HostRay){.origin = position, .direction = directions[ray]}, crossings,
            MOST_CROSSINGS);
        for (size_t i = 0; count < MOST_CROSSINGS && i < count; i++)
            count_crossing(&candidates, crossings[i]);
        for (size_t i = 0; i < candidates.count; i++) {
            Candidate *candidate = &candidates.items[i];
            candidate->votes += candidate->exits > 0;
            candidate->upward_votes += candidate->exits > 0 && ray < UPWARD_RAYS;
            candidate->exits = 0;
        }
    }
    uint32_t media[MOST_SOLIDS];
    memset(media, 0xff, sizeof media);
    for (size_t i = 0; i < candidates.count; i++) {
        const Candidate *candidate = &candidates.items[i];
        const Material *material =
            PACKED_ITEM(packed, Material, SECTION_MATERIALS, solid_material(candidate->solid));
        if (candidate->votes >= LEAST_VOTES ||
            (candidate->upward_votes == UPWARD_RAYS && material->values.ior < DENSEST_LIQUID &&
             !(material->flags & MATERIAL_BOUNDARY)))
            media[i] = candidate->solid;
    }
    qsort(media, MOST_SOLIDS, sizeof *media, compare_solids);
    memcpy(smallest, media, 4 * sizeof *media);
    return media[0] != NO_INDEX;
}

// How the camera's vectors change from one pose to another. `half` is the image's size.
static CameraMotion motion_between(const PackedScene *packed, CameraPose from, CameraPose to,
                                   const double half[2])
{
    Vec3 right = vec3_subtract(vec3_cross(to.forward, to.up), vec3_cross(from.forward, from.up));
    CameraMotion motion;
    vec3_store(motion.position,
               vec3_scale(vec3_subtract(to.position, from.position), packed->scale));
    vec3_store(motion.forward, vec3_subtract(to.forward, from.forward));
    vec3_store(motion.right, vec3_scale(right, half[0]));
    vec3_store(motion.up, vec3_scale(vec3_subtract(to.up, from.up), half[1]));
    return motion;
}

CameraFrame pack_camera(const PackedScene *packed, const Camera *camera, double aspect,
                        StereoRig rig)
{
    bool is_orthographic = camera->orthographic && !camera->panorama;
    double half_height =
        camera->panorama ? M_PI_2 : camera->half_height * (is_orthographic ? packed->scale : 1);
    double half_width = camera->panorama ? M_PI : half_height * aspect;
    CameraFrame frame = {.orthographic = is_orthographic,
                         .focus_distance = (float)(camera->focus_distance * packed->scale),
                         .lens_radius = (float)(camera->lens_radius * packed->scale),
                         .near_plane = (float)fmin(camera->near_plane * packed->scale, 1e20),
                         .far_plane = (float)fmin(camera->far_plane * packed->scale, 1e20),
                         .shift = {(float)(2 * camera->shift[0]), (float)(2 * camera->shift[1])},
                         .panorama = camera->panorama,
                         .filter = camera->filter,
                         .filter_radius = (float)camera->filter_radius,
                         .moves = camera->moves};
    Vec3 position = packed_point(packed, camera->position);
    vec3_store(frame.position, position);
    vec3_store(frame.forward, camera->forward);
    vec3_store(frame.right, vec3_scale(camera_right(camera), half_width));
    vec3_store(frame.up, vec3_scale(camera->up, half_height));
    for (int end = 0; camera->moves && end < 2; end++)
        frame.motion[end] = motion_between(packed, camera_pose(camera), camera->shutter_poses[end],
                                           (double[2]){half_width, half_height});
    if (rig.eye_distance != 0) {
        frame.eye_offset = (float)(0.5 * rig.eye_distance * packed->scale / half_width);
        frame.eye_skew = (float)(0.5 * rig.eye_distance / rig.convergence / half_width);
    }
    if (packed->features & FEATURE_SOLIDS)
        frame.in_media = packed_scene_media_at(
            packed, vec3_advance(position, camera->forward, frame.near_plane), frame.media);
    return frame;
}
