// The camera, and what a scene asks of the picture.
#include "image/picture.h"
#include "import/pbrt/pbrt.h"

bool pbrt_read_camera(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    PbrtCamera *camera = &pbrt->camera;
    const char *type = statement_text(statement);
    if (!statement_parameters(statement))
        return false;
    for (int end = 0; end < 2; end++)
        if (!transform_invert(&pbrt->state.transform.at[end], &camera->to_world.at[end]))
            return PBRT_FAIL(pbrt, "the camera's transform flattens an axis");
    camera->medium = pbrt->state.outside;
    camera->orthographic = is_text(type, "orthographic");
    camera->panorama = is_text(type, "spherical");
    camera->fov_degrees = parameter_number(
        statement, "fov", is_text(type, "realistic") ? CAMERA_DEFAULT_FOV_DEGREES : 90);
    camera->lens_radius = fmax(parameter_number(statement, "lensradius", 0), 0);
    camera->focus_distance =
        fmax(parameter_number(statement, "focaldistance", camera->lens_radius > 0 ? 1e6 : 0), 0);
    camera->aspect = parameter_number(statement, "frameaspectratio", 0);
    camera->has_window = parameter_numbers(statement, "screenwindow", camera->window, 4);
    camera->shutter[0] = parameter_number(statement, "shutteropen", 0);
    camera->shutter[1] = parameter_number(statement, "shutterclose", 1);
    if (!(camera->fov_degrees > 1e-4 && camera->fov_degrees < 179.99))
        return PBRT_FAIL(pbrt, "fov is %g; expected an angle between 0 and 180",
                         camera->fov_degrees);
    if (camera->has_window && !(camera->window[1] - camera->window[0] > 1e-9 &&
                                camera->window[3] - camera->window[2] > 1e-9))
        return PBRT_FAIL(pbrt, "the screenwindow is empty");
    if (camera->panorama && !is_text(parameter_text(statement, "mapping", ""), "equirectangular"))
        pbrt_approximate(pbrt, "the equal-area camera, by an equirectangular one");
    else if (!camera->panorama && !camera->orthographic && !is_text(type, "perspective"))
        pbrt_approximate(pbrt, "Camera \"%.80s\", by a pinhole", type);
    pbrt_leave_out_unused(pbrt, type);
    return pbrt_check_memory(pbrt, LIST_PUSH(pbrt->systems, camera->to_world)) &&
           pbrt_define(pbrt, NAME_SYSTEM, "camera", pbrt->systems.count - 1);
}

static uint32_t read_count(Pbrt *pbrt, const char *name, double fallback, double least, double most)
{
    double count = parameter_number(pbrt->statement, name, fallback);
    if (count < least)
        statement_report(pbrt->statement, "%s is %g; expected at least %g", name, count, least);
    return (uint32_t)CLAMPED(count, least, most);
}

static void read_film(Pbrt *pbrt, const char *type)
{
    ScenePreferences *preferences = &pbrt->scene->preferences;
    preferences->width = read_count(pbrt, "xresolution", 1280, 1, MAX_IMAGE_EDGE);
    preferences->height = read_count(pbrt, "yresolution", 720, 1, MAX_IMAGE_EDGE);
    pbrt->camera.iso = parameter_number(pbrt->statement, "iso", 100);
    static const char *const harmless[] = {"filename", "savefp16", "diagonal", "coordinatesystem"};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        parameter_named(pbrt->statement, harmless[i]);
    pbrt_leave_out_unused(pbrt, type);
}

// The Gaussian here reaches three standard deviations. Filters with negative lobes get one as wide.
static void read_filter(Pbrt *pbrt, const char *type)
{
    ScenePreferences *preferences = &pbrt->scene->preferences;
    Statement *statement = pbrt->statement;
    PixelFilter filter = is_text(type, "box")        ? FILTER_BOX
                         : is_text(type, "triangle") ? FILTER_TENT
                                                     : FILTER_GAUSSIAN;
    double usual = filter == FILTER_BOX ? 0.5 : filter == FILTER_TENT ? 2 : 1.5;
    double radius = (parameter_number(statement, "xradius", usual) +
                     parameter_number(statement, "yradius", usual)) /
                    2;
    if (filter == FILTER_GAUSSIAN)
        radius = fmin(radius, 3 * parameter_number(statement, "sigma", 0.5));
    if (filter == FILTER_GAUSSIAN && !is_text(type, "gaussian"))
        pbrt_approximate(pbrt, "PixelFilter \"%.80s\", by a Gaussian", type);
    preferences->filter = filter;
    preferences->filter_radius =
        filter == FILTER_BOX && radius == 0.5 ? 0 : CLAMPED(radius, 0.01, 100);
}

bool pbrt_read_option(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    ScenePreferences *preferences = &pbrt->scene->preferences;
    const char *type = statement_text(statement);
    if (!statement_parameters(statement))
        return false;
    if (word_is(statement->keyword, "film")) {
        read_film(pbrt, type);
    } else if (word_is(statement->keyword, "pixelfilter")) {
        read_filter(pbrt, type);
    } else if (word_is(statement->keyword, "sampler")) {
        double strata =
            read_count(pbrt, "xsamples", 4, 1, 4096) * read_count(pbrt, "ysamples", 4, 1, 4096);
        preferences->samples = read_count(pbrt, "pixelsamples", strata, 1, UINT32_MAX);
    } else if (word_is(statement->keyword, "integrator")) {
        preferences->bounces = read_count(pbrt, "maxdepth", 5, 0, MAX_BOUNCES);
        if (is_text(type, "ambientocclusion"))
            pbrt_leave_out(pbrt, "Integrator \"ambientocclusion\"");
    }
    return !statement->has_failed;
}

static CameraPose pose_at(const Pbrt *pbrt, double share)
{
    Transform to_world = pbrt_transform_at(pbrt, &pbrt->camera.to_world, share);
    Camera camera = {.position = to_world.origin, .forward = {0, 0, -1}, .up = {0, 1, 0}};
    camera_aim(&camera, pbrt->camera.panorama ? vec3_scale(to_world.x, -1) : to_world.z,
               to_world.y);
    return camera_pose(&camera);
}

// The field of view spans from -1 to 1 of the window, which by default is its shorter edge.
static void set_projection(const Pbrt *pbrt, Camera *camera)
{
    const PbrtCamera *source = &pbrt->camera;
    const ScenePreferences *preferences = &pbrt->scene->preferences;
    double aspect = (double)preferences->width / preferences->height,
           frame = source->aspect > 1e-9 ? source->aspect : aspect;
    double x = fmax(frame, 1), y = fmax(1 / frame, 1);
    const double *window = source->has_window ? source->window : (const double[4]){-x, x, -y, y};
    const Transform *to_world = &source->to_world.at[0];
    double unit = source->orthographic ? vec3_length(to_world->y)
                                       : camera_half_height_from_fov(source->fov_degrees) *
                                             vec3_length(to_world->y) / vec3_length(to_world->z);
    camera->aspect = aspect;
    camera->half_height = unit * (window[3] - window[2]) / 2;
    for (size_t axis = 0; axis < 2 && !source->panorama; axis++)
        camera->shift[axis] = (window[2 * axis] + window[2 * axis + 1]) / 2 /
                              (window[2 * axis + 1] - window[2 * axis]);
    camera->lens_radius = source->lens_radius * vec3_length(to_world->y);
    camera->focus_distance = source->focus_distance * vec3_length(to_world->z);
}

// pbrt's image has the camera's +x on its right, so a camera that keeps handedness sees a mirror
// image. Its panorama has the other sense.
bool pbrt_begin_world(Pbrt *pbrt)
{
    const PbrtCamera *source = &pbrt->camera;
    if ((transform_determinant(&source->to_world.at[0]) > 0) != source->panorama)
        pbrt->root.x.x = -1;
    for (size_t i = 0; i < pbrt->scene->grids.count; i++)
        pbrt->scene->grids.items[i].to_world =
            transform_compose(&pbrt->root, &pbrt->scene->grids.items[i].to_world);
    CameraPose pose = pose_at(pbrt, 0.5);
    Camera camera = {.name = "camera",
                     .position = pose.position,
                     .forward = pose.forward,
                     .up = pose.up,
                     .orthographic = source->orthographic,
                     .panorama = source->panorama,
                     .moves = pbrt_moves(&source->to_world),
                     .shutter_poses = {pose_at(pbrt, 0), pose_at(pbrt, 1)}};
    set_projection(pbrt, &camera);
    pbrt->is_in_world = pbrt->state.is_active[0] = pbrt->state.is_active[1] = true;
    pbrt->state.transform = (PbrtTransform){{TRANSFORM_IDENTITY, TRANSFORM_IDENTITY}};
    return pbrt_check_memory(pbrt, LIST_PUSH(pbrt->scene->cameras, camera) &&
                                       LIST_PUSH(pbrt->systems, pbrt->state.transform)) &&
           pbrt_define(pbrt, NAME_SYSTEM, "world", pbrt->systems.count - 1);
}
