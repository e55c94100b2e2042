#include "support/rendering.h"

#include "base/clock.h"
#include "device/driver_process.h"
#include "device/listing.h"
#include "device/select.h"
#include "pack/photons/targets.h"

DeviceInfo test_device(void)
{
    DeviceList list;
    Error error;
    bool left_thread = false;
    CHECK_OK(device_list_all(&list, 60 * NS_PER_SECOND, NULL, &left_thread, &error), error);
    driver_process_end_spares(NULL);
    size_t index = 0;
    while (index < list.count &&
           !(list.items[index].type == DEVICE_CPU && device_is_default(&list, &list.items[index])))
        index++;
    CHECK(index < list.count, "the tests need a CPU device; install pocl-opencl-icd");
    DeviceInfo device = list.items[index];
    free(list.items);
    return device;
}

Scene *new_scene(void)
{
    Scene *scene = scene_create();
    REQUIRE(scene);
    return scene;
}

Material lambertian(double albedo)
{
    Material material = material_plastic(ALL(albedo), 1);
    material.values.specular = 0;
    return material;
}

Material emitter(double radiance)
{
    Material material = lambertian(0);
    material.flags = 0;
    vec3_store(material.values.emission, ALL(radiance));
    return material;
}

Material clear_glass(double roughness)
{
    Material material = material_plastic(ALL(1), roughness);
    material.values.transmission = 1;
    material.flags |= MATERIAL_SOLID;
    return material;
}

void add_square(Scene *scene, Material material, Vec3 center, double half_size, bool facing_down)
{
    Vec3 scale = {half_size, facing_down ? -half_size : half_size, half_size};
    REQUIRE(scene_place(scene, shape_add_square(scene, scene_add_material(scene, material)), center,
                        0, scale));
}

void add_sphere(Scene *scene, Material material, Vec3 center, double radius, uint32_t segments)
{
    REQUIRE(scene_place(scene,
                        shape_add_sphere(scene, scene_add_material(scene, material), segments),
                        center, 0, ALL(radius)));
}

void add_box(Scene *scene, Material material, Vec3 center, Vec3 half_sizes, double turns)
{
    static const uint32_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                         {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    uint32_t index = scene_add_material(scene, material);
    Mesh mesh = {0};
    for (int corner = 0; corner < 8; corner++) {
        Vertex vertex = {
            .position = {corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1}};
        REQUIRE(LIST_PUSH(mesh.vertices, vertex));
    }
    for (int face = 0; face < 6; face++) {
        for (int half = 1; half <= 2; half++) {
            Triangle triangle = {
                .vertex = {faces[face][0], faces[face][half], faces[face][half + 1]},
                .material = index};
            REQUIRE(LIST_PUSH(mesh.triangles, triangle));
        }
    }
    REQUIRE(LIST_PUSH(scene->meshes, mesh));
    REQUIRE(scene_place(scene, (uint32_t)scene->meshes.count - 1, center, turns, half_sizes));
}

void set_texture(Scene *scene, Material *material, int slot, uint32_t width, uint32_t height,
                 const uint8_t *rgba)
{
    SceneImage image = {.pixels = {.width = width,
                                   .height = height,
                                   .rgba = memory_copy(rgba, (size_t)width * height, 4)}};
    Texture texture = {.image = (uint32_t)scene->images.count,
                       .wrap = {WRAP_CLAMP, WRAP_CLAMP},
                       .uv_transform = {{1, 0, 0}, {0, 1, 0}}};
    material->textures[slot] = (uint32_t)scene->textures.count;
    material->texture_mask |= 1U << slot;
    REQUIRE(image.pixels.rgba && LIST_PUSH(scene->images, image) &&
            LIST_PUSH(scene->textures, texture));
}

Camera camera_above(Vec3 position, double half_size)
{
    return (Camera){.position = position,
                    .forward = {0, -1, 0},
                    .up = {0, 0, -1},
                    .orthographic = true,
                    .half_height = half_size};
}

FrameStatus finish_frame(Renderer *renderer)
{
    return renderer_wait(renderer, clock_now_ns() + 500 * NS_PER_SECOND);
}

static Renderer *shared_renderer;

static void destroy_shared_renderer(void)
{
    renderer_destroy(shared_renderer);
}

// One renderer serves all renderings, which also tests changing its scene.
static Renderer *get_renderer(void)
{
    if (!shared_renderer) {
        DeviceInfo device = test_device();
        Error error;
        shared_renderer =
            renderer_create(&(RendererOptions){.devices = &(DeviceList){&device, 1, 1}}, &error);
        CHECK_OK(shared_renderer && atexit(destroy_shared_renderer) == 0, error);
    }
    return shared_renderer;
}

PackedScene *pack_and_destroy(Scene *scene)
{
    Error error;
    scene_reset_viewpoint(scene);
    PackedScene *packed = pack_scene(scene, ALL_LAYOUTS, &error);
    CHECK_OK(packed, error);
    scene_destroy(scene);
    return packed;
}

void scene_file_free(SceneFile *file)
{
    loaded_scene_free(&file->loaded);
    packed_scene_release(file->packed);
    *file = (SceneFile){0};
}

void scene_file_open(SceneFile *file, const char *path, const Settings *settings)
{
    Settings defaults;
    Error error;
    settings_init(&defaults);
    scene_file_free(file);
    CHECK_OK(loaded_scene_read(&file->loaded, path, settings ? settings : &defaults, (Notifier){0},
                               &error),
             error);
    file->scene = file->loaded.scene;
}

void scene_file_pack(SceneFile *file, unsigned layouts)
{
    Error error;
    packed_scene_release(file->packed);
    file->packed = pack_scene(file->scene, layouts, &error);
    CHECK_OK(file->packed, error);
}

static bool with_all_features;

void use_all_features(bool all)
{
    with_all_features = all;
}

static void add_photons(const PackedScene *packed, RenderSpec spec, FrameJob *job)
{
    Importance importance;
    REQUIRE(importance_survey(packed, &job->camera, job->bounces, &importance));
    job->photon_use = PHOTONS_ON;
    job->photon_plan = photon_plan_targets(packed, &importance);
    job->photon_plan.path_count = 1 << 13;
    job->photon_plan.trust = (float)spec.photon_trust;
    job->photon_plan.spread =
        (float)(spec.photon_spread * (spec.camera.orthographic ? packed->scale : 1));
    job->photon_plan.nearest = spec.camera.orthographic ? 1 : 0;
    free(importance.vertices);
    REQUIRE(job->photon_plan.target_count);
}

Rendering render_packed(const PackedScene *packed, RenderSpec spec)
{
    Renderer *renderer = get_renderer();
    Error error;
    FilmShape shape = {.width = spec.width ? spec.width : 8,
                       .height = spec.height ? spec.height : 8,
                       .eyes = spec.rig.eye_distance > 0 ? 2 : 1};
    FrameJob job = {
        .film = film_create(shape, &error),
        .camera = pack_camera(packed, &spec.camera, (double)shape.width / shape.height, spec.rig),
        .end_sample = spec.spp,
        .bounces = spec.bounces,
        .glass_is_free = spec.glass_is_free,
        .seed = spec.seed};
    if (spec.photon_trust > 0)
        add_photons(packed, spec, &job);
    renderer_set_scene(renderer,
                       (SceneOrder){.packed = (PackedScene *)packed,
                                    .job_features = with_all_features ? FEATURE_COMMON : 0});
    CHECK_OK(job.film && renderer_start_frame(renderer, &job, &error), error);
    FrameState state = finish_frame(renderer).state;
    DeviceStatus status = renderer_device_status(renderer, 0);
    CHECK(state == FRAME_DONE, "%s", status.reason);
    Rendering rendering = {.work = status.work};
    Picture picture;
    CHECK_OK(film_to_picture(job.film, shape.eyes > 1 ? STEREO_SIDE_BY_SIDE : STEREO_NONE, &picture,
                             &error) &&
                 picture_to_linear(&picture, &rendering.image, &error),
             error);
    picture_free(&picture);
    film_destroy(job.film);
    return rendering;
}

Rendering render_scene(Scene *scene, RenderSpec spec)
{
    PackedScene *packed = pack_and_destroy(scene);
    Rendering rendering = render_packed(packed, spec);
    packed_scene_release(packed);
    return rendering;
}

Vec3 image_mean(const FloatImage *image, size_t x, size_t y, size_t width, size_t height)
{
    Vec3 sum = {0, 0, 0};
    for (size_t row = y; row < y + height; row++)
        for (size_t column = x; column < x + width; column++)
            sum = vec3_add(sum, vec3_load(float_image_pixel(image, column, row)));
    return vec3_scale(sum, 1.0 / (double)(width * height));
}

Vec3 mean_color(Scene *scene, RenderSpec spec)
{
    Rendering rendering = render_scene(scene, spec);
    CHECK(!rendering.work.dropped_samples, "%llu samples were not finite",
          (unsigned long long)rendering.work.dropped_samples);
    Vec3 mean = image_mean(&rendering.image, 0, 0, rendering.image.width, rendering.image.height);
    float_image_free(&rendering.image);
    return mean;
}

double mean_radiance(Scene *scene, RenderSpec spec)
{
    return vec3_dot(mean_color(scene, spec), ALL(1.0 / 3));
}

RenderSpec floor_spec(uint32_t spp)
{
    return (RenderSpec){.camera = camera_above((Vec3){0, 0.01, 0}, 1e-4), .spp = spp, .bounces = 1};
}

Scene *white_floor(void)
{
    Scene *scene = new_scene();
    add_square(scene, lambertian(1), ALL(0), 5, false);
    return scene;
}

SceneLight point_light(Vec3 position, double candela)
{
    return (SceneLight){.position = position,
                        .direction = {0, -1, 0},
                        .intensity = ALL(candela),
                        .cos_inner = -1,
                        .cos_outer = -1};
}

SceneLight sun(Vec3 direction, double lux)
{
    return (SceneLight){.directional = true, .direction = direction, .intensity = ALL(lux)};
}

double form_factor(double half_size, double height)
{
    double slope = half_size / hypot(half_size, height);
    return 4 / M_PI * slope * atan(slope);
}
