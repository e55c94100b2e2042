#include "render/stage.h"

#include <xxhash.h>

#include "base/text.h"
#include "scene/arrange.h"
#include "scene/builtin.h"

#define DEFAULT_LONG_EDGE 1280
#define DEFAULT_ASPECT (16.0 / 9)
// Stereographers' rule of thumb for the eye distance, as a share of the convergence.
#define COMFORTABLE_STEREO_BASE (1.0 / 30)

static bool set_environment(Stage *stage, const StageRequest *request, Error *error)
{
    Scene *scene = stage->scene;
    Environment *environment = &scene->environment;
    if (request->lighting == LIGHTING_COLOR) {
        environment->color = request->environment_color;
        return true;
    }
    if (request->lighting == LIGHTING_FILE) {
        environment->color = (Vec3){1, 1, 1};
        return image_load_linear(request->environment_path,
                                 import_limit(&request->import, LIMIT_IMAGE_PIXELS),
                                 &environment->map, error);
    }
    stage->lit_as_authored = request->lighting == LIGHTING_DEFAULT && scene->cameras.count &&
                             (scene->lights.count || stage->summary.emissive_triangles);
    return stage->lit_as_authored || builtin_lighting_create(environment, error);
}

static bool read_scene(Stage *stage, const StageRequest *request, Error *error)
{
    *stage = (Stage){.scene = request->starts_empty ? scene_create()
                              : request->scene_path
                                  ? import_scene(request->scene_path, &request->import, error)
                                  : builtin_scene_create(error)};
    Scene *scene = stage->scene;
    if (!scene)
        return request->starts_empty && FAIL_MEMORY(error);
    stage->features = request->features;
    scene_reset_viewpoint(scene);
    if (request->cull)
        scene_cull_back_faces(scene);
    if (request->z_up)
        scene_move(scene, &(Transform){{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0, 0}});
    stage->content_hash = scene->content_hash;
    stage->cameras.items = memory_copy(scene->cameras.items, scene->cameras.count, sizeof(Camera));
    stage->cameras.count = stage->cameras.capacity = scene->cameras.count;
    return stage->cameras.items || FAIL_MEMORY(error);
}

bool stage_load(Stage *stage, const StageRequest *request, Error *error)
{
    if (!read_scene(stage, request, error) ||
        !(scene_summarize(stage->scene, &stage->summary) || FAIL_MEMORY(error)) ||
        !set_environment(stage, request, error))
        return false;
    if (!stage->summary.triangles && request->scene_path)
        notifier_warn(&request->import.notifier, "%s: there are no triangles to show",
                      request->scene_path);
    Environment *environment = &stage->scene->environment;
    if (request->environment_strength > 0)
        environment->color = vec3_scale(environment->color, request->environment_strength);
    environment->rotation_turns += request->environment_degrees / 360;
    if (request->lighting == LIGHTING_FILE)
        stage->environment_hash =
            XXH3_64bits(environment->map.rgb,
                        3 * sizeof(float) * environment->map.width * environment->map.height);
    return !request->ground ||
           (scene_find_ground(stage->scene, stage->summary.bounds, &stage->ground_height) &&
            scene_add_ground(stage->scene, stage->summary.bounds, stage->ground_height)) ||
           FAIL_MEMORY(error);
}

bool stage_load_pose(Stage *stage, const StageRequest *request, const Stage *first, double seconds,
                     Error *error)
{
    StageRequest posed = *request;
    posed.import.notifier = (Notifier){0}; // The warnings would be those of the first again.
    posed.import.decoded = first->scene;
    posed.import.posed = true;
    posed.import.pose_seconds = seconds;
    if (!read_scene(stage, &posed, error))
        return false;
    if (stage->content_hash != first->content_hash)
        return FAIL(error, STATUS_INPUT, "%s: it has changed while it was being rendered",
                    request->scene_path);
    stage->summary = first->summary;
    stage->environment_hash = first->environment_hash;
    stage->scene->environment = first->scene->environment;
    FloatImage *map = &stage->scene->environment.map;
    return ((!map->rgb || (map->rgb = memory_copy(map->rgb, (size_t)map->width * map->height,
                                                  3 * sizeof(float)))) &&
            (!request->ground ||
             scene_add_ground(stage->scene, first->summary.bounds, first->ground_height))) ||
           FAIL_MEMORY(error);
}

bool stage_pack(Stage *stage, unsigned layouts, Error *error)
{
    stage->packed = pack_scene(stage->scene, layouts, error);
    scene_destroy(stage->scene);
    stage->scene = NULL;
    return stage->packed != NULL;
}

void stage_free(Stage *stage)
{
    scene_destroy(stage->scene);
    packed_scene_release(stage->packed);
    free(stage->cameras.items);
    *stage = (Stage){0};
}

// A name wins over an index.
static bool find_camera(const Stage *stage, const char *name, Camera *camera, Error *error)
{
    char wanted[sizeof camera->name], *end;
    text_copy(wanted, sizeof wanted, name);
    size_t index = strtoull(name, &end, 10);
    index = name[0] && !*end ? index : SIZE_MAX;
    for (size_t i = stage->cameras.count; name[0] && i-- > 0;)
        if (strcmp(wanted, stage->cameras.items[i].name) == 0 ||
            strcmp(wanted, stage->cameras.items[i].node_name) == 0)
            index = i;
    if (index < stage->cameras.count) {
        *camera = stage->cameras.items[index];
        return true;
    }
    Buffer known = {0};
    for (size_t i = 0; i < MIN_OF(stage->cameras.count, 12); i++)
        buffer_printf(&known, "%s%zu \"%s\"", i ? ", " : "", i, stage->cameras.items[i].name);
    error_set(error, STATUS_USAGE, "--camera: there is no camera \"%s\"; the scene has %s", name,
              known.size ? buffer_text(&known) : "none");
    buffer_free(&known);
    return false;
}

static Vec3 scene_center(const Stage *stage)
{
    return bounds_is_empty(stage->summary.bounds) ? (Vec3){0, 0, 0}
                                                  : bounds_center(stage->summary.bounds);
}

static bool place_camera(const Stage *stage, const ViewRequest *request, Camera *camera,
                         Error *error)
{
    if (request->has_eye)
        camera->position = request->eye;
    Vec3 target = request->has_target ? request->target : scene_center(stage);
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
        double radius =
            bounds_is_empty(stage->summary.bounds) ? 1 : bounds_radius(stage->summary.bounds);
        camera->focus_distance =
            fmax(vec3_dot(toward, camera->forward), fmax(0.25 * radius, 1e-30));
    }
    return true;
}

static void choose_size(const ViewRequest *request, View *view)
{
    double aspect = view->camera.aspect > 0 ? view->camera.aspect : DEFAULT_ASPECT;
    view->width = request->width;
    view->height = request->height;
    if (!view->width) {
        view->width = (uint32_t)fmax(DEFAULT_LONG_EDGE * fmin(aspect, 1) + 0.5, 1);
        view->height = (uint32_t)fmax(DEFAULT_LONG_EDGE / fmax(aspect, 1) + 0.5, 1);
    }
}

static void choose_stereo(const ViewRequest *request, View *view)
{
    double convergence =
        request->convergence > 0 ? request->convergence : view->camera.focus_distance;
    double eye_distance =
        request->eye_distance > 0 ? request->eye_distance : convergence * COMFORTABLE_STEREO_BASE;
    view->stereo = request->stereo;
    view->rig = (StereoRig){request->stereo ? eye_distance : 0, convergence};
}

bool stage_choose_view(const Stage *stage, const ViewRequest *request, View *view, Error *error)
{
    Camera *camera = &view->camera;
    // An explicit eye starts from a plain camera, unless one is named too.
    bool authored = request->name || (stage->cameras.count && !request->has_eye);
    *camera = (Camera){.half_height = camera_half_height_from_fov(CAMERA_DEFAULT_FOV_DEGREES)};
    if (request->name && !find_camera(stage, request->name, camera, error))
        return false;
    if (authored && !request->name)
        *camera = stage->cameras.items[0];
    if (request->fov_degrees > 0 || request->orthographic_height > 0) {
        camera->orthographic = request->orthographic_height > 0;
        camera->half_height = camera->orthographic
                                  ? request->orthographic_height / 2
                                  : camera_half_height_from_fov(request->fov_degrees);
    }
    if (request->has_lens_radius)
        camera->lens_radius = request->lens_radius;
    choose_size(request, view);
    if (!authored && !request->has_eye) {
        double half_height = camera->half_height;
        camera_aim(camera, camera_default_direction(stage->summary.bounds), (Vec3){0, 1, 0});
        camera_frame_bounds(camera, stage->summary.bounds, (double)view->width / view->height);
        camera->half_height = half_height;
    }
    if (!place_camera(stage, request, camera, error))
        return false;
    choose_stereo(request, view);
    return true;
}

CameraFrame view_camera_frame(const View *view, const PackedScene *packed)
{
    return pack_camera(packed, &view->camera, (double)view->width / view->height, view->rig);
}

FilmShape view_film_shape(const View *view, const PackedScene *packed)
{
    return (FilmShape){view->width,
                       view->height,
                       stereo_eye_count(view->stereo),
                       packed->film_scale,
                       .whole_width = view->width,
                       .whole_height = view->height};
}
