// Motion blur, pixel filters, lens shift and the panorama, on edges whose images are known.
#include "scene/share.h"
#include "support/rendering.h"

#define WIDTH 16

// A lamp that covers all x below this.
static Scene *edge_at(double x)
{
    Scene *scene = new_scene();
    add_square(scene, emitter(1), (Vec3){x - 20, 0, 0}, 20, false);
    return scene;
}

// A pixel is a unit wide, and x = 0 is between the middle two.
static RenderSpec across_edge(void)
{
    return (RenderSpec){
        .camera = camera_above((Vec3){0, 3, 0}, 2), .width = WIDTH, .height = 4, .spp = 8192};
}

static void check_columns(Scene *scene, RenderSpec spec, double (*expected)(double x),
                          double tolerance)
{
    REQUIRE(scene_seal(scene));
    Rendering rendering = render_scene(scene, spec);
    for (size_t x = 0; x < WIDTH; x++)
        CHECK_NEAR(image_mean(&rendering.image, x, 0, 1, 4).x,
                   expected((double)x + 0.5 - WIDTH / 2.0), tolerance);
    float_image_free(&rendering.image);
}

// The object is at these offsets, or has these meshes, when the shutter opens and closes.
static void add_poses(Scene *scene, size_t index, Vec3 travel, const uint32_t meshes[2])
{
    for (int end = 0; end < 2; end++) {
        Object pose = scene->objects.items[index];
        pose.hidden = true;
        pose.mesh = meshes ? meshes[end] : pose.mesh;
        pose.transform.origin = vec3_advance(pose.transform.origin, travel, end - 0.5);
        REQUIRE(LIST_PUSH(scene->objects, pose));
        scene->objects.items[index].shutter_poses[end] = (uint32_t)scene->objects.count;
    }
}

static double ramp(double x)
{
    return CLAMPED(0.5 - x / 10, 0, 1);
}

TEST(a_moving_edge_is_a_ramp)
{
    Scene *scene = edge_at(0);
    add_poses(scene, 0, (Vec3){10, 0, 0}, NULL);
    check_columns(scene, across_edge(), ramp, 3e-3);
}

TEST(so_is_that_of_a_mesh_that_deforms)
{
    Scene *scene = edge_at(0);
    uint32_t meshes[2];
    for (int end = 0; end < 2; end++) {
        meshes[end] = shape_add_square(scene, 0);
        Mesh *mesh = &scene->meshes.items[meshes[end]];
        for (size_t i = 0; i < mesh->vertices.count; i++)
            if (mesh->vertices.items[i].position[0] > 0)
                mesh->vertices.items[i].position[0] = end ? 1.25f : 0.75f;
    }
    add_poses(scene, 0, ALL(0), meshes);
    check_columns(scene, across_edge(), ramp, 3e-3);
}

static RenderSpec with_moving_camera(void)
{
    RenderSpec spec = across_edge();
    spec.camera.moves = true;
    for (int end = 0; end < 2; end++) {
        spec.camera.shutter_poses[end] = camera_pose(&spec.camera);
        spec.camera.shutter_poses[end].position.x = end ? 5 : -5;
    }
    return spec;
}

static double step(double x)
{
    return x < 0;
}

TEST(a_moving_camera_blurs_all_but_what_it_follows)
{
    check_columns(edge_at(0), with_moving_camera(), ramp, 3e-3);
    Scene *scene = edge_at(0);
    add_poses(scene, 0, (Vec3){10, 0, 0}, NULL);
    check_columns(scene, with_moving_camera(), step, 1e-3);
}

TEST(a_shadow_moves_with_its_object)
{
    Scene *scene = new_scene();
    add_square(scene, lambertian(0), (Vec3){20, 5, 0}, 20, false);
    add_poses(scene, 0, (Vec3){10, 0, 0}, NULL);
    add_square(scene, lambertian(1), ALL(0), 20, false);
    REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, M_PI)));
    RenderSpec spec = across_edge();
    spec.bounces = 1;
    check_columns(scene, spec, ramp, 3e-3);
}

// A lamp that rises from 1 to 3 lights the floor by the mean of its form factors.
TEST(a_moving_lamp_is_sampled_where_it_is)
{
    Scene *scene = white_floor();
    add_square(scene, emitter(1), (Vec3){0, 2, 0}, 0.5, true);
    add_poses(scene, 1, (Vec3){0, 2, 0}, NULL);
    double expected = 0;
    for (int i = 0; i < 1000; i++)
        expected += form_factor(0.5, 1 + (i + 0.5) / 500) / 1000;
    CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(512)), expected, 5e-3);
}

// A square that turns by a quarter covers a point at this radius for 1 - 4 / pi * acos(1 / r) of
// the time.
TEST(a_turning_object_keeps_its_size)
{
    Scene *scene = new_scene();
    add_square(scene, emitter(1), ALL(0), 1, false);
    for (int end = 0; end < 2; end++) {
        REQUIRE(scene_place(scene, 0, ALL(0), end ? 0.125 : -0.125, ALL(1)));
        scene->objects.items[1 + end].hidden = true;
        scene->objects.items[0].shutter_poses[end] = 2 + (uint32_t)end;
    }
    RenderSpec spec = {.camera = camera_above((Vec3){1.2, 3, 0}, 1e-4), .spp = 256};
    CHECK_NEAR(mean_radiance(scene, spec), 1 - 4 / M_PI * acos(1 / 1.2), 0.015);
}

static PixelFilter filter;

// Of a filter of radius 4, at a point within it.
static double filter_weight(double x, double y)
{
    double phase = M_PI * x / 4;
    if (filter == FILTER_GAUSSIAN)
        return x * x + y * y < 16 ? exp(-4.5 * (x * x + y * y) / 16) : 0;
    if (filter == FILTER_BLACKMAN_HARRIS)
        return 0.35875 + 0.48829 * cos(phase) + 0.14128 * cos(2 * phase) + 0.01168 * cos(3 * phase);
    return filter == FILTER_TENT ? 4 - fabs(x) : 1;
}

static double filtered_step(double center)
{
    double lit = 0, all = 0;
    for (int i = 0; i < 160; i++) {
        for (int j = 0; j < 160; j++) {
            double x = (i - 79.5) / 20, weight = filter_weight(x, (j - 79.5) / 20);
            all += weight;
            lit += weight * step(center + x);
        }
    }
    return lit / all;
}

TEST(each_filter_spreads_an_edge_by_its_integral)
{
    for (filter = FILTER_BOX; filter <= FILTER_BLACKMAN_HARRIS; filter++) {
        RenderSpec spec = across_edge();
        spec.camera.filter = filter;
        spec.camera.filter_radius = 4;
        check_columns(edge_at(0), spec, filtered_step, 3e-3);
    }
}

TEST(a_shift_moves_the_view_by_a_share_of_its_width)
{
    for (int orthographic = 0; orthographic < 2; orthographic++) {
        RenderSpec spec = across_edge();
        spec.camera.orthographic = orthographic;
        spec.camera.half_height = orthographic ? 2 : 2.0 / 3;
        spec.camera.shift[0] = 0.25;
        check_columns(edge_at(4), spec, step, 1e-3);
    }
}

TEST(a_panorama_of_an_environment_is_its_map)
{
    enum { HEIGHT = 16 };
    Scene *scene = new_scene();
    FloatImage *map = &scene->environment.map;
    Error error;
    CHECK_OK(float_image_create(map, 2 * HEIGHT, HEIGHT, &error), error);
    scene->environment.color = ALL(1);
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < map->width; x++)
            vec3_store(float_image_pixel(map, x, y), (Vec3){(double)x, (double)y, 1});
    RenderSpec spec = {.camera = {.forward = {0, 0, -1}, .up = {0, 1, 0}, .panorama = true},
                       .width = 2 * HEIGHT,
                       .height = HEIGHT,
                       .spp = 64};
    Rendering rendering = render_scene(scene, spec);
    for (size_t y = 1; y + 1 < HEIGHT; y++)
        for (size_t x = 1; x + 1 < spec.width; x++)
            CHECK_AT(image_mean(&rendering.image, x, y, 1, 1), 0.02, (double)x, (double)y, 1);
    float_image_free(&rendering.image);
}

RUN_TESTS(CASE(a_moving_edge_is_a_ramp), CASE(so_is_that_of_a_mesh_that_deforms),
          CASE(a_moving_camera_blurs_all_but_what_it_follows), CASE(a_shadow_moves_with_its_object),
          CASE(a_moving_lamp_is_sampled_where_it_is), CASE(a_turning_object_keeps_its_size),
          CASE(each_filter_spreads_an_edge_by_its_integral),
          CASE(a_shift_moves_the_view_by_a_share_of_its_width),
          CASE(a_panorama_of_an_environment_is_its_map))
