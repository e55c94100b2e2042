#include "scene/camera.h"

#include "shared/exact_math.h"

#define FRAMING_MARGIN 1.08

double camera_half_height_from_fov(double fov_degrees)
{
    SineCosine half = sine_cosine_of_turns((float)(fov_degrees / 720));
    return (double)half.sine / half.cosine;
}

double camera_fov_degrees(const Camera *camera)
{
    return atan(camera->half_height) * 360 / M_PI;
}

bool camera_aim(Camera *camera, Vec3 forward, Vec3 up)
{
    forward = vec3_normalize(forward);
    if (vec3_length(forward) == 0)
        return false;
    Vec3 right = vec3_cross(forward, vec3_normalize(up));
    if (vec3_length(right) < 1e-9)
        right = vec3_cross(forward, fabs(forward.y) > 0.9 ? (Vec3){0, 0, -1} : (Vec3){0, 1, 0});
    camera->forward = forward;
    camera->up = vec3_cross(vec3_normalize(right), forward);
    return true;
}

bool camera_set_transform(Camera *camera, const Transform *transform)
{
    camera->position = transform->origin;
    return camera_aim(camera, vec3_scale(transform->z, -1), transform->y);
}

void camera_move(Camera *camera, const Transform *rigid)
{
    camera->position = transform_point(rigid, camera->position);
    camera->forward = transform_vector(rigid, camera->forward);
    camera->up = transform_vector(rigid, camera->up);
    for (int end = 0; camera->moves && end < 2; end++) {
        CameraPose *pose = &camera->shutter_poses[end];
        *pose = (CameraPose){.position = transform_point(rigid, pose->position),
                             .forward = transform_vector(rigid, pose->forward),
                             .up = transform_vector(rigid, pose->up)};
    }
}

static Vec3 classic_direction(Vec3 size)
{
    if (size.z < 0.3 * fmin(size.x, size.y))
        return (Vec3){0, 0, -1};
    return (Vec3){-0.45, size.y < 0.1 * fmin(size.x, size.z) ? -1.2 : -0.35, -1};
}

Vec3 camera_default_direction(Bounds bounds, bool is_classic)
{
    if (bounds_is_empty(bounds))
        return (Vec3){0, 0, -1};
    Vec3 size = vec3_subtract(bounds.high, bounds.low);
    if (is_classic)
        return classic_direction(size);
    double front = fmin(size.x, size.y), top = fmin(size.x, size.z);
    // A chart is meant to be seen squarely, and a relief nearly so.
    if (size.z < 0.3 * front)
        return size.z < 0.02 * front ? (Vec3){0, 0, -1} : (Vec3){-0.35, -0.25, -1};
    // The flatter it lies, the more of its top shows; and of a long one, more of its side.
    double flatness = top > 0 ? 1 - fmin(2 * size.y / top, 1) : 0;
    double side = size.z > 2 * size.x ? 1.5 : size.x > 2 * size.z ? 0.35 : 0.65;
    Vec3 level = vec3_normalize((Vec3){-side, 0, -1});
    return (Vec3){level.x, -0.38 - 0.7 * flatness, level.z};
}

void camera_frame_bounds(Camera *camera, Bounds bounds, double aspect)
{
    if (bounds_is_empty(bounds) || bounds_radius(bounds) == 0)
        bounds = (Bounds){{-1, -1, -1}, {1, 1, 1}};
    Vec3 center = bounds_center(bounds), right = camera_right(camera);
    double distance = 0, half_height = 0;
    for (int corner = 0; corner < 8; corner++) {
        Vec3 offset = vec3_subtract(bounds_corner(bounds, corner), center);
        double reach = FRAMING_MARGIN * fmax(fabs(vec3_dot(offset, camera->up)),
                                             fabs(vec3_dot(offset, right)) / aspect);
        half_height = fmax(half_height, reach);
        distance = fmax(distance, reach / camera->half_height - vec3_dot(offset, camera->forward));
    }
    if (camera->orthographic) {
        camera->half_height = fmax(half_height, 1e-3 * bounds_radius(bounds));
        distance = 2 * bounds_radius(bounds);
    }
    camera->position = vec3_advance(center, camera->forward, -distance);
    camera->focus_distance = distance;
}
