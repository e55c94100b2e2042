#include "session/camera_setup.h"

#include <string.h>

#include "base/text.h"
#include "scene/arrange.h"

#define DEFAULT_LONG_EDGE 1280
#define DEFAULT_ASPECT (16.0 / 9)
// Stereographers' rule of thumb for the eye distance, as a share of the convergence.
#define COMFORTABLE_STEREO_BASE (1.0 / 30)

// A name wins over an index.
static bool find_camera(const Framing *framing, const char *name, Camera *camera, Error *error)
{
    char wanted[sizeof camera->name], *end;
    text_copy(wanted, sizeof wanted, name);
    size_t index = strtoull(name, &end, 10);
    index = name[0] && !*end ? index : SIZE_MAX;
    for (size_t i = framing->camera_count; name[0] && i-- > 0;)
        if (strcmp(wanted, framing->cameras[i].name) == 0 ||
            strcmp(wanted, framing->cameras[i].node_name) == 0)
            index = i;
    if (index < framing->camera_count) {
        *camera = framing->cameras[index];
        return true;
    }
    Buffer known = {0};
    for (size_t i = 0; i < MIN_OF(framing->camera_count, 12); i++)
        buffer_printf(&known, "%s%zu \"%s\"", i ? ", " : "", i, framing->cameras[i].name);
    error_set(error, STATUS_USAGE, "--camera: there is no camera \"%s\"; the scene has %s", name,
              known.size ? buffer_text(&known) : "none");
    buffer_free(&known);
    return false;
}

static Vec3 scene_center(const Framing *framing)
{
    return bounds_is_empty(framing->bounds) ? (Vec3){0, 0, 0} : bounds_center(framing->bounds);
}

static bool place_camera(const Framing *framing, const ViewRequest *request, Camera *camera,
                         Error *error)
{
    camera->moves &= !request->has_eye && !request->has_target && !request->has_up;
    if (request->has_eye)
        camera->position = request->eye;
    Vec3 target = request->has_target ? request->target : scene_center(framing);
    Vec3 toward = vec3_subtract(target, camera->position);
    if (request->has_eye || request->has_target) {
        camera->focus_distance = vec3_length(toward);
        if (!camera_aim(camera, toward, request->has_up ? request->up : (Vec3){0, 1, 0}))
            return FAIL(error, STATUS_USAGE, "the camera's eye and target are the same point");
    } else if (request->has_up) {
        camera_aim(camera, camera->forward, request->up);
    }
    if (request->focus_distance > 0)
        camera->focus_distance = request->focus_distance;
    if (camera->focus_distance == 0) {
        double radius = bounds_is_empty(framing->bounds) ? 1 : bounds_radius(framing->bounds);
        camera->focus_distance =
            fmax(vec3_dot(toward, camera->forward), fmax(0.25 * radius, 1e-30));
    }
    return true;
}

static void choose_size(const ScenePreferences *preferences, const ViewRequest *request, View *view)
{
    const Camera *camera = &view->camera;
    double aspect = camera->panorama ? 2 : camera->aspect > 0 ? camera->aspect : DEFAULT_ASPECT;
    bool is_preferred = !request->width && !request->panorama;
    view->width = is_preferred ? preferences->width : request->width;
    view->height = is_preferred ? preferences->height : request->height;
    if (!view->width) {
        view->width = (uint32_t)fmax(DEFAULT_LONG_EDGE * fmin(aspect, 1) + 0.5, 1);
        view->height = (uint32_t)fmax(DEFAULT_LONG_EDGE / fmax(aspect, 1) + 0.5, 1);
    }
}

static void choose_filter(const ScenePreferences *preferences, const ViewRequest *request,
                          Camera *camera)
{
    static const double usual_radii[] = {[FILTER_BOX] = 0,
                                         [FILTER_TENT] = 1,
                                         [FILTER_GAUSSIAN] = 1.5,
                                         [FILTER_BLACKMAN_HARRIS] = 1.5};
    camera->filter = request->has_filter ? request->filter : preferences->filter;
    camera->filter_radius = request->filter_radius > 0 ? request->filter_radius
                            : request->has_filter      ? usual_radii[request->filter]
                                                       : preferences->filter_radius;
}

static void choose_stereo(const ViewRequest *request, View *view)
{
    double convergence =
        request->convergence > 0 ? request->convergence : view->camera.focus_distance;
    double eye_distance =
        request->eye_distance > 0 ? request->eye_distance : convergence * COMFORTABLE_STEREO_BASE;
    view->stereo = request->stereo;
    view->eye_distance = request->stereo ? eye_distance : 0;
    view->convergence = convergence;
}

static bool choose_planes(const ViewRequest *request, Camera *camera, Error *error)
{
    if (request->near_plane > 0 || !request->clips)
        camera->near_plane = request->near_plane;
    if (request->far_plane > 0 || !request->clips)
        camera->far_plane = request->far_plane;
    return camera->far_plane == 0 || camera->far_plane > camera->near_plane ||
           FAIL(error, STATUS_USAGE, "the far plane, at %g, is not beyond the near one, at %g",
                camera->far_plane, camera->near_plane);
}

// A camera that looks up or down would bend the horizon. One that is rolled has another up.
static void level_panorama(Camera *camera)
{
    if (fabs(camera_right(camera).y) > 0.01 || camera->up.y <= 0)
        return;
    camera_aim(camera, (Vec3){camera->forward.x, 0, camera->forward.z}, (Vec3){0, 1, 0});
    for (int end = 0; camera->moves && end < 2; end++) {
        CameraPose *pose = &camera->shutter_poses[end];
        pose->up = camera->up;
        pose->forward = vec3_across(pose->up, pose->forward);
    }
}

bool view_choose(const Framing *framing, const ViewRequest *request, View *view, Error *error)
{
    Camera *camera = &view->camera;
    // An explicit eye starts from a plain camera, unless one is named too.
    bool authored = request->name || (framing->camera_count && !request->has_eye);
    *camera = (Camera){.half_height = camera_half_height_from_fov(CAMERA_DEFAULT_FOV_DEGREES)};
    if (request->name && !find_camera(framing, request->name, camera, error))
        return false;
    if (authored && !request->name)
        *camera = framing->cameras[0];
    if (request->fov_degrees > 0 || request->orthographic_height > 0) {
        camera->orthographic = request->orthographic_height > 0;
        camera->panorama = false;
        camera->half_height = camera->orthographic
                                  ? request->orthographic_height / 2
                                  : camera_half_height_from_fov(request->fov_degrees);
    }
    if (request->has_lens_radius)
        camera->lens_radius = request->lens_radius;
    if (request->has_shift)
        memcpy(camera->shift, request->shift, sizeof camera->shift);
    camera->panorama |= request->panorama;
    if (camera->panorama && request->stereo)
        return FAIL(error, STATUS_USAGE, "a panorama has only one eye, so it cannot have --stereo");
    choose_size(&framing->preferences, request, view);
    choose_filter(&framing->preferences, request, camera);
    view->frames_scene = !authored && !request->has_eye && !request->has_target &&
                         !request->has_shift && !camera->orthographic && !camera->panorama;
    if (!authored && !request->has_eye) {
        double half_height = camera->half_height;
        camera_aim(camera,
                   camera_default_direction(framing->bounds, framing->preferences.is_classic),
                   (Vec3){0, 1, 0});
        camera_frame_bounds(camera, framing->bounds, (double)view->width / view->height);
        camera->half_height = half_height;
    }
    if (!place_camera(framing, request, camera, error))
        return false;
    if (request->panorama && !request->has_up)
        level_panorama(camera);
    choose_stereo(request, view);
    return choose_planes(request, camera, error);
}

static void orbit(Camera *camera, float turns)
{
    Vec3 pivot = vec3_advance(camera->position, camera->forward, camera->focus_distance);
    Transform turn = turn_about(pivot, turns);
    camera_move(camera, &turn);
}

void view_make_room(const Framing *framing, const ViewRequest *request, View *view)
{
    Camera *camera = &view->camera;
    Bounds bounds = framing->bounds;
    if (!framing->camera_count && !request->has_eye && !request->has_target &&
        !camera->orthographic && !bounds_is_empty(bounds)) {
        Vec3 center = bounds_center(bounds), size = vec3_subtract(bounds.high, center);
        double reach = sqrt(size.x * size.x + size.z * size.z);
        size = (Vec3){0.85 * reach, size.y, 0.85 * reach};
        camera_frame_bounds(camera, (Bounds){vec3_subtract(center, size), vec3_add(center, size)},
                            (double)view->width / view->height);
    }
}

void view_turn(View *view, uint32_t frame, uint32_t frames_per_turn, double shutter)
{
    Camera *camera = &view->camera;
    orbit(camera, (float)(frame % frames_per_turn) / (float)frames_per_turn);
    for (int end = 0; shutter > 0 && end < 2; end++) {
        Camera moved = *camera;
        orbit(&moved, (float)fmod((end - 0.5) * shutter / frames_per_turn, 1));
        camera->shutter_poses[end] = camera_pose(&moved);
        camera->moves = true;
    }
}
