#include "view/navigate.h"

// The camera stops this many radians short of looking straight up or down.
#define POLE_MARGIN 0.01
#define KEPT_DIGITS 6
#define WALL_MARGIN 0.04 // In focus distances.
#define WIDEST_HALF_HEIGHT 5.0

// Keeps the printed command readable. `size` is the length that the value is measured against.
static double tidy(double value, double size)
{
    double decimals = KEPT_DIGITS - ceil(log10(size));
    return decimals >= 0 && decimals <= 22
               ? round(value * pow(10, decimals)) / pow(10, decimals) + 0.0
               : value;
}

static Vec3 tidy_vector(Vec3 v, double size)
{
    return (Vec3){tidy(v.x, size), tidy(v.y, size), tidy(v.z, size)};
}

// The axis to turn about: the one asked for, else +Y unless the camera is rolled.
static Vec3 pole(const ViewRequest *request, const Camera *camera)
{
    if (request->has_up)
        return vec3_normalize(request->up);
    return fabs(camera_right(camera).y) < 0.02 && camera->up.y > POLE_MARGIN ? (Vec3){0, 1, 0}
                                                                             : camera->up;
}

void navigate_reset(ViewRequest *request)
{
    *request = (ViewRequest){.width = request->width,
                             .height = request->height,
                             .stereo = request->stereo,
                             .eye_distance = request->eye_distance,
                             .convergence = request->convergence};
}

static void set_camera(ViewRequest *request, const Camera *camera, Vec3 up)
{
    // Closer than this, eye and target would be the same point.
    double distance =
        CLAMPED(camera->focus_distance, fmax(1e-9 * vec3_length(camera->position), 1e-25), 1e25);
    navigate_reset(request);
    request->has_eye = request->has_target = request->has_up = true;
    request->eye = tidy_vector(camera->position, distance);
    request->target =
        tidy_vector(vec3_advance(camera->position, camera->forward, distance), distance);
    request->up = tidy_vector(up, 1);
    if (camera->orthographic)
        request->orthographic_height =
            tidy(CLAMPED(2 * camera->half_height, 1e-25, 1e25), camera->half_height);
    else
        request->fov_degrees = tidy(camera_fov_degrees(camera), 10 * camera_fov_degrees(camera));
    request->has_lens_radius = camera->lens_radius > 0;
    request->lens_radius = camera->lens_radius;
}

// Rodrigues's formula.
static Vec3 turned(Vec3 v, Vec3 axis, double radians)
{
    return vec3_advance(
        vec3_advance(vec3_scale(v, cos(radians)), vec3_cross(axis, v), sin(radians)), axis,
        vec3_dot(axis, v) * (1 - cos(radians)));
}

// `pivot_distance` is how far ahead the point lies that stays in place.
static void turn_about(ViewRequest *request, const View *view, double around, double over,
                       double pivot_distance)
{
    Camera camera = view->camera;
    Vec3 up = pole(request, &camera),
         pivot = vec3_advance(camera.position, camera.forward, pivot_distance);
    double pitch = asin(CLAMPED(vec3_dot(camera.forward, up), -1, 1));
    double new_pitch =
        CLAMPED(pitch + 2 * M_PI * over, POLE_MARGIN - M_PI / 2, M_PI / 2 - POLE_MARGIN);
    camera.forward = turned(turned(camera.forward, camera_right(&camera), new_pitch - pitch), up,
                            -2 * M_PI * around);
    camera.position = vec3_advance(pivot, camera.forward, -pivot_distance);
    set_camera(request, &camera, up);
}

void navigate_orbit(ViewRequest *request, const View *view, double around, double over)
{
    turn_about(request, view, around, over, view->camera.focus_distance);
}

void navigate_look(ViewRequest *request, const View *view, double around, double over)
{
    turn_about(request, view, around, over, 0);
}

// From the picture's centre to a point of it: at distance 1 for a perspective camera.
static Vec3 picture_offset(const View *view, double x, double y)
{
    const Camera *camera = &view->camera;
    return vec3_scale(vec3_advance(vec3_scale(camera->up, y), camera_right(camera),
                                   x * view->width / view->height),
                      camera->half_height);
}

void navigate_pan(ViewRequest *request, const View *view, double x, double y)
{
    Camera camera = view->camera;
    camera.position = vec3_advance(camera.position, picture_offset(view, x, y),
                                   camera.orthographic ? -1 : -camera.focus_distance);
    set_camera(request, &camera, pole(request, &camera));
}

void navigate_zoom(ViewRequest *request, const View *view, double factor)
{
    Camera camera = view->camera;
    if (camera.orthographic) {
        camera.half_height *= factor;
    } else {
        camera.position =
            vec3_advance(camera.position, camera.forward, camera.focus_distance * (1 - factor));
        camera.focus_distance *= factor;
    }
    set_camera(request, &camera, pole(request, &camera));
}

void navigate_fly(ViewRequest *request, const View *view, Vec3 step)
{
    Camera camera = view->camera;
    Transform axes = {camera_right(&camera), pole(request, &camera), camera.forward,
                      camera.position};
    camera.position = transform_point(&axes, step);
    set_camera(request, &camera, axes.y);
}

void navigate_widen(ViewRequest *request, const View *view, double factor)
{
    Camera camera = view->camera;
    camera.half_height *= factor;
    if (!camera.orthographic)
        camera.half_height = CLAMPED(camera.half_height, 1e-3, WIDEST_HALF_HEIGHT);
    set_camera(request, &camera, pole(request, &camera));
}

// Most directions end at a surface, some of them above. A room may lack a wall, or have windows.
static bool is_indoors(const Camera *camera, const PreparedScene *scene)
{
    enum { RAYS = 32 };
    const double golden_angle = 2.399963;
    int hits = 0;
    for (int i = 0; i < RAYS; i++) {
        double y = 1 - (2 * i + 1.0) / RAYS, radius = sqrt(1 - y * y);
        Vec3 direction = {radius * cos(golden_angle * i), y, radius * sin(golden_angle * i)};
        hits += isfinite(prepared_scene_pick(scene, camera->position, direction));
    }
    return !camera->orthographic && hits > 2 * RAYS / 3;
}

void navigate_along_axis(ViewRequest *request, const View *view, Vec3 axis,
                         const PreparedScene *scene)
{
    Camera camera = view->camera;
    if (!is_indoors(&camera, scene))
        camera.position =
            vec3_advance(camera.position, vec3_add(camera.forward, axis), camera.focus_distance);
    camera.forward = vec3_scale(axis, -1);
    set_camera(request, &camera, axis.y != 0 ? (Vec3){0, 0, -axis.y} : (Vec3){0, 1, 0});
}

bool navigate_stay_inside(ViewRequest *moved, const View *before, const PreparedScene *scene)
{
    enum { MOST_STEPS = 60 };
    const Camera *camera = &before->camera;
    if (!is_indoors(camera, scene))
        return true;
    Vec3 back = vec3_subtract(moved->eye, moved->target);
    for (int step = 0; step < MOST_STEPS; step++) {
        Vec3 way = vec3_subtract(moved->eye, camera->position);
        double length = vec3_length(way), margin = WALL_MARGIN * vec3_length(back);
        if (length < 1e-4 * margin ||
            prepared_scene_pick(scene, camera->position, way) * length > length + margin)
            return true;
        back = vec3_scale(back, 0.97);
        moved->eye = tidy_vector(vec3_add(moved->target, back), vec3_length(back));
    }
    return false;
}

void navigate_frame_all(ViewRequest *request, const View *view, Bounds bounds)
{
    Camera camera = view->camera;
    camera_frame_bounds(&camera, bounds, (double)view->width / view->height);
    set_camera(request, &camera, pole(request, &camera));
}

bool navigate_focus(ViewRequest *request, const View *view, const PreparedScene *scene, double x,
                    double y, bool turn)
{
    Camera camera = view->camera;
    Vec3 offset = picture_offset(view, x, y);
    Vec3 origin = camera.orthographic ? vec3_add(camera.position, offset) : camera.position;
    Vec3 direction = camera.orthographic ? camera.forward : vec3_add(camera.forward, offset);
    camera.focus_distance = prepared_scene_pick(scene, origin, direction);
    if (!isfinite(camera.focus_distance))
        return false;
    if (turn) {
        camera.position = origin;
        camera.focus_distance *= vec3_length(direction);
        camera.forward = vec3_normalize(direction);
    }
    set_camera(request, &camera, pole(request, &view->camera));
    return true;
}
