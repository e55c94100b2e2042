// Whole renders of scenes whose answer is known in closed form.
#include "pack/photons/importance.h"
#include "support/rendering.h"

static double floor_under(SceneLight light)
{
    Scene *scene = white_floor();
    REQUIRE(LIST_PUSH(scene->lights, light));
    return mean_radiance(scene, floor_spec(1));
}

TEST(directional_light)
{
    CHECK_WITHIN_SHARE(floor_under(sun((Vec3){0, -1, 0}, 1)), 1 / M_PI, 1e-6);
    CHECK_WITHIN_SHARE(floor_under(sun((Vec3){0.8, -0.6, 0}, 1e5)), 0.6e5 / M_PI, 1e-6);
    CHECK_NEAR(floor_under(sun((Vec3){0, 1, 0}, 1)), 0, 0);
}

TEST(point_and_spot_lights)
{
    CHECK_WITHIN_SHARE(floor_under(point_light((Vec3){0, 1, 0}, 1)), 1 / M_PI, 1e-5);
    SceneLight light = point_light((Vec3){3, 4, 0}, 100);
    const double unlimited = 100 * 0.8 / 25 / M_PI;
    CHECK_WITHIN_SHARE(floor_under(light), unlimited, 1e-4);
    light.range = 10;
    CHECK_WITHIN_SHARE(floor_under(light), unlimited * (1 - pow(0.5, 4)), 1e-4);
    light.range = 0;
    light.cos_inner = 0.9; // The floor's middle is at a cosine of 0.8.
    light.cos_outer = 0.7;
    CHECK_WITHIN_SHARE(floor_under(light), unlimited * 0.25, 1e-3);
    light.cos_outer = 0.85;
    CHECK_NEAR(floor_under(light), 0, 0);
}

TEST(area_light_from_its_front_only)
{
    for (int variant = 0; variant < 3; variant++) {
        Scene *scene = white_floor();
        Material lamp = emitter(3);
        lamp.flags |= variant == 2 ? MATERIAL_DOUBLE_SIDED : 0;
        add_square(scene, lamp, (Vec3){0, 1, 0}, 0.7, variant == 0);
        CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(256)),
                           variant == 1 ? 0 : 3 * form_factor(0.7, 1), 2e-3);
    }
}

// By area, nearly all samples would be wasted on its far parts.
TEST(a_wide_lamp_close_by_is_sampled_evenly_in_direction)
{
    static const double half_sizes[] = {0.3, 1, 4};
    for (size_t i = 0; i < COUNT_OF(half_sizes); i++) {
        Scene *scene = white_floor();
        add_square(scene, emitter(1), (Vec3){0, 0.3, 0}, half_sizes[i], true);
        Rendering rendering = render_scene(scene, floor_spec(64));
        double expected = form_factor(half_sizes[i], 0.3);
        CHECK_WITHIN_SHARE(image_mean(&rendering.image, 0, 0, 8, 8).x, expected, 5e-3);
        for (size_t pixel = 0; pixel < 64; pixel++)
            CHECK_WITHIN_SHARE(rendering.image.rgb[3 * pixel], expected, 0.06);
        float_image_free(&rendering.image);
    }
}

TEST(lamps_below_a_floor_take_few_of_its_samples)
{
    Scene *scene = white_floor();
    REQUIRE(LIST_PUSH(scene->lights, point_light((Vec3){0, 1, 0}, 1)) &&
            LIST_PUSH(scene->lights, point_light((Vec3){0, -1, 0}, 1)));
    Rendering rendering = render_scene(scene, floor_spec(64));
    CHECK_WITHIN_SHARE(image_mean(&rendering.image, 0, 0, 8, 8).x, 1 / M_PI, 3e-3);
    // A camera ray, a scattered ray, and nearly always a shadow ray.
    CHECK_NEAR((double)rendering.work.rays / (double)rendering.work.samples, 2.95, 0.03);
    float_image_free(&rendering.image);
}

TEST(instanced_and_mirrored_emitters_add_up)
{
    Scene *scene = white_floor();
    uint32_t lamp = shape_add_square(scene, scene_add_material(scene, emitter(3)));
    for (int row = 0; row < 8; row++)
        for (int column = 0; column < 8; column++)
            REQUIRE(scene_place(scene, lamp, (Vec3){0.5 * column - 1.75, 1, 0.5 * row - 1.75},
                                0.25 * row, (Vec3){column % 2 ? 0.25 : -0.25, -1, 0.25}));
    CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(512)), 3 * form_factor(2, 1), 4e-3);
}

TEST(all_kinds_of_light_at_once)
{
    Scene *scene = white_floor();
    add_square(scene, emitter(3), (Vec3){0, 1, 0}, 0.5, true);
    scene->environment.color = ALL(0.5);
    REQUIRE(LIST_PUSH(scene->lights, point_light((Vec3){0, 0.5, 0}, 0.4)) &&
            LIST_PUSH(scene->lights, sun((Vec3){0.8, -0.6, 0}, 2)) &&
            LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, 5)));
    double covered = form_factor(0.5, 1);
    CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(1024)),
                       3 * covered + 0.5 * (1 - covered) + (1.6 + 1.2) / M_PI, 4e-3);
}

TEST(uniform_environment)
{
    Scene *scene = new_scene();
    add_square(scene, lambertian(0.5), ALL(0), 1, false);
    scene->environment.color = (Vec3){1, 2, 4};
    Vec3 color = mean_color(scene, floor_spec(256));
    CHECK_WITHIN_SHARE(color.x, 0.5, 3e-3);
    CHECK_WITHIN_SHARE(color.z, 2, 3e-3);
}

TEST(a_sun_of_one_texel_converges_in_few_samples)
{
    enum { WIDTH = 512, HEIGHT = 256, ROW = 70 };
    Scene *scene = white_floor();
    Error error;
    scene->environment.color = ALL(1);
    CHECK_OK(float_image_create(&scene->environment.map, WIDTH, HEIGHT, &error), error);
    for (size_t i = 0; i < (size_t)3 * WIDTH * HEIGHT; i++)
        scene->environment.map.rgb[i] = i / 3 == (size_t)ROW * WIDTH ? 2e5f : 0.1f;
    double theta = M_PI * (ROW + 0.5) / HEIGHT,
           solid_angle = sin(theta) * 2 * M_PI * M_PI / (WIDTH * HEIGHT);
    double expected = 0.1 + 2e5 * solid_angle * cos(theta) / M_PI;
    Rendering rendering = render_scene(scene, floor_spec(256));
    CHECK_WITHIN_SHARE(image_mean(&rendering.image, 0, 0, 8, 8).x, expected, 5e-3);
    for (size_t i = 0; i < 64; i++)
        CHECK_WITHIN_SHARE(rendering.image.rgb[3 * i], expected, 0.1);
    float_image_free(&rendering.image);
}

TEST(the_middle_of_an_environment_map_is_toward_minus_z)
{
    static const Vec3 directions[] = {{0, 0, -1}, {1, 0, 0}, {-1, 0, 0}, {0.5, M_SQRT1_2, -0.5}};
    static const double expected[][2] = {{0.5, 0.5}, {0.75, 0.5}, {0.25, 0.5}, {0.625, 0.25}};
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        Scene *scene = new_scene();
        Error error;
        scene->environment.color = ALL(1);
        CHECK_OK(float_image_create(&scene->environment.map, 16, 8, &error), error);
        for (uint32_t y = 0; y < 8; y++)
            for (uint32_t x = 0; x < 16; x++)
                vec3_store(float_image_pixel(&scene->environment.map, x, y),
                           (Vec3){(x + 0.5) / 16, (y + 0.5) / 8, 0});
        RenderSpec spec = {.camera = {.half_height = 1e-4}, .spp = 1};
        camera_aim(&spec.camera, directions[i], (Vec3){0, 1, 0});
        Vec3 color = mean_color(scene, spec);
        CHECK_NEAR(color.x, expected[i][0], 1e-4);
        CHECK_NEAR(color.y, expected[i][1], 1e-4);
    }
}

// Inside walls that emit 1 and reflect a share, each bounce adds the next power of that share.
// Any ray that leaks out or hits its own surface changes the sum.
static double glowing_room(double size, Vec3 center, uint32_t bounces)
{
    Scene *scene = new_scene();
    Material wall = lambertian(0.6);
    vec3_store(wall.values.emission, ALL(1));
    add_sphere(scene, wall, center, size, 8);
    Mesh *mesh = &scene->meshes.items[0];
    for (size_t i = 0; i < mesh->vertices.count; i++)
        vec3_store(mesh->vertices.items[i].normal, ALL(0));
    return mean_radiance(
        scene,
        (RenderSpec){.camera = camera_above(center, 0.3 * size), .spp = 512, .bounces = bounces});
}

TEST(bounces_count_scattering_events)
{
    static const uint32_t limits[] = {0, 1, 2, 5, 200};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        CHECK_WITHIN_SHARE(glowing_room(1, ALL(0), limits[i]), (1 - pow(0.6, limits[i] + 1)) / 0.4,
                           i ? 5e-3 : 1e-7);
}

TEST(any_scale_and_place_gives_the_same_light)
{
    static const double sizes[] = {1e-15, 1e-4, 1e6, 1e15};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        CHECK_WITHIN_SHARE(glowing_room(sizes[i], ALL(i % 2 ? 1e7 * sizes[i] : 0), 3),
                           (1 - pow(0.6, 4)) / 0.4, 5e-3);
}

TEST(a_tilted_surface_does_not_shadow_itself_beside_huge_geometry)
{
    for (int instanced = 0; instanced < 2; instanced++) {
        Scene *scene = new_scene();
        add_square(scene, lambertian(0), (Vec3){0, -50, 0}, 1e4, false);
        uint32_t mesh = shape_add_square(scene, scene_add_material(scene, lambertian(1)));
        for (int copy = 0; copy <= instanced; copy++)
            REQUIRE(LIST_PUSH(scene->objects, (Object){.mesh = mesh,
                                                       .transform = {{0.8, 0.6, 0},
                                                                     {-0.6, 0.8, 0},
                                                                     {0, 0, 1},
                                                                     {700, 0, 300 - 9.0 * copy}}}));
        REQUIRE(LIST_PUSH(scene->lights, sun(vec3_normalize((Vec3){-1, -0.8, 0}), 1)));
        RenderSpec spec = {
            .camera = camera_above((Vec3){700, 5, 300}, 0.5), .spp = 64, .bounces = 1};
        CHECK_WITHIN_SHARE(mean_radiance(scene, spec), (0.64 - 0.6) / hypot(1, 0.8) / M_PI, 5e-3);
    }
}

TEST(a_glass_slab_follows_fresnel_and_beer)
{
    Scene *scene = new_scene();
    Material glass = clear_glass(0);
    glass.absorption[2] = 4;
    add_square(scene, glass, (Vec3){0, 1.25, 0}, 5, false);
    add_square(scene, glass, (Vec3){0, 1, 0}, 5, true);
    add_square(scene, emitter(1), ALL(0), 5, false);
    Vec3 color = mean_color(
        scene,
        (RenderSpec){.camera = camera_above((Vec3){0, 2, 0}, 0.1), .spp = 1024, .bounces = 16});
    CHECK_WITHIN_SHARE(color.x, 0.96 / 1.04, 2e-3);
    CHECK_WITHIN_SHARE(color.z, 0.96 * 0.96 * 0.5 / (1 - pow(0.04 * 0.5, 2)), 2e-3);
}

TEST(textures_are_decoded_before_they_are_blended)
{
    static const uint8_t texels[] = {0, 128, 255, 255, 255, 128, 0, 255};
    Scene *scene = new_scene();
    Material lamp = emitter(1);
    set_texture(scene, &lamp, SLOT_EMISSION, 2, 1, texels);
    add_square(scene, lamp, ALL(0), 1, false);
    Vec3 color =
        mean_color(scene, (RenderSpec){.camera = camera_above((Vec3){0.25, 1, 0}, 1e-4), .spp = 1});
    CHECK_NEAR(color.x, 0.75, 1e-4);
    CHECK_NEAR(color.y, pow((128 / 255.0 + 0.055) / 1.055, 2.4), 1e-6);
    CHECK_NEAR(color.z, 0.25, 1e-4);
}

TEST(a_normal_map_tilts_right_with_red_and_up_with_green)
{
    static const uint8_t texel[] = {191, 159, 230, 255};
    Vec3 tilt = vec3_normalize(
        (Vec3){191 / 127.5 - 1, 230 / 127.5 - 1, 1 - 159 / 127.5}); // The texture's top is at -z.
    static const Vec3 toward_light[] = {{0.6, 0.8, 0}, {0, 0.8, 0.6}};
    for (size_t i = 0; i < COUNT_OF(toward_light); i++) {
        Scene *scene = new_scene();
        Material bumpy = lambertian(1);
        set_texture(scene, &bumpy, SLOT_NORMAL, 1, 1, texel);
        add_square(scene, bumpy, ALL(0), 1, false);
        REQUIRE(LIST_PUSH(scene->lights, sun(vec3_scale(toward_light[i], -1), 1)));
        CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(1)),
                           vec3_dot(tilt, toward_light[i]) / M_PI, 1e-4);
    }
}

TEST(a_dim_lamp_keeps_its_digits_beside_the_sun)
{
    Scene *scene = new_scene();
    add_square(scene, emitter(0.00123), ALL(0), 1, false);
    REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, 1e5)));
    CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(1)), 0.00123, 1e-4);
}

TEST(samples_that_are_not_finite_are_dropped_and_counted)
{
    Scene *scene = new_scene();
    add_square(scene, emitter(INFINITY), (Vec3){1, 0, 0}, 1, false);
    scene->environment.color = ALL(1);
    Rendering rendering =
        render_scene(scene, (RenderSpec){.camera = camera_above((Vec3){0, 1, 0}, 0.5), .spp = 3});
    REQUIRE(rendering.work.dropped_samples == (uint64_t)3 * 32 &&
            rendering.work.rays == (uint64_t)3 * 64);
    CHECK_NEAR(image_mean(&rendering.image, 4, 0, 4, 8).x, 0, 0);
    float_image_free(&rendering.image);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(the_cornell_box_matches_its_authors_reference)
{
    enum { EDGE = 128, BLOCK = 16, BLOCKS = EDGE / BLOCK * (EDGE / BLOCK) };
    Error error;
    FloatImage reference;
    SceneFile file = {0};
    Path scene = shared_path("scenes/cornell-box.glb");
    CHECK_OK(image_load_linear(shared_path("scenes/cornell-box-reference.pfm").text, 1 << 20,
                               &reference, &error),
             error);
    scene_file_open(&file, scene.text, NULL);
    scene_file_pack(&file, ALL_LAYOUTS);
    Rendering rendering =
        render_packed(file.packed, (RenderSpec){file.scene->cameras.items[0], EDGE, EDGE,
                                                .spp = 256, .bounces = 64});
    Vec3 mean = image_mean(&rendering.image, 0, 0, EDGE, EDGE),
         right = image_mean(&reference, 0, 0, EDGE, EDGE);
    for (int channel = 0; channel < 3; channel++)
        CHECK_WITHIN_SHARE(vec3_component(mean, channel), vec3_component(right, channel), 0.01);
    double errors[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t x = i * BLOCK % EDGE, y = i * BLOCK / EDGE * BLOCK;
        errors[i] = fabs(vec3_dot(image_mean(&rendering.image, x, y, BLOCK, BLOCK), ALL(1)) /
                             vec3_dot(image_mean(&reference, x, y, BLOCK, BLOCK), ALL(1)) -
                         1);
    }
    qsort(errors, BLOCKS, sizeof errors[0], compare_doubles);
    print_message("mean off by %.3f%%, median block by %.3f%%\n",
                  100 * (vec3_dot(mean, ALL(1)) / vec3_dot(right, ALL(1)) - 1),
                  100 * errors[BLOCKS / 2]);
    REQUIRE(errors[BLOCKS / 2] < 0.01);
    float_image_free(&rendering.image);
    float_image_free(&reference);
    scene_file_free(&file);
}

// The light tree holds shares, which say nothing of a lamp beside the sky.
TEST(the_survey_weighs_a_lamp_against_the_sky_by_the_light_that_each_brings)
{
    Scene *scene = white_floor();
    scene->environment.color = ALL(1);
    REQUIRE(LIST_PUSH(scene->lights, point_light((Vec3){0, 2, 0}, 4 * M_PI / 3)));
    PackedScene *packed = pack_and_destroy(scene);
    RenderSpec spec = floor_spec(1);
    CameraFrame camera = pack_camera(packed, &spec.camera, 1, spec.rig);
    Importance importance;
    REQUIRE(importance_survey(packed, &camera, 1, &importance));
    CHECK_NEAR(importance.source_shares[SOURCE_LOCAL], 0.25, 0.04);
    free(importance.vertices);
    packed_scene_release(packed);
}

RUN_TESTS(CASE(the_survey_weighs_a_lamp_against_the_sky_by_the_light_that_each_brings),
          CASE(directional_light), CASE(point_and_spot_lights),
          CASE(area_light_from_its_front_only),
          CASE(a_wide_lamp_close_by_is_sampled_evenly_in_direction),
          CASE(lamps_below_a_floor_take_few_of_its_samples),
          CASE(instanced_and_mirrored_emitters_add_up), CASE(all_kinds_of_light_at_once),
          CASE(uniform_environment), CASE(a_sun_of_one_texel_converges_in_few_samples),
          CASE(the_middle_of_an_environment_map_is_toward_minus_z),
          CASE(bounces_count_scattering_events), CASE(any_scale_and_place_gives_the_same_light),
          CASE(a_tilted_surface_does_not_shadow_itself_beside_huge_geometry),
          CASE(a_glass_slab_follows_fresnel_and_beer),
          CASE(textures_are_decoded_before_they_are_blended),
          CASE(a_normal_map_tilts_right_with_red_and_up_with_green),
          CASE(a_dim_lamp_keeps_its_digits_beside_the_sun),
          CASE(samples_that_are_not_finite_are_dropped_and_counted),
          CASE(the_cornell_box_matches_its_authors_reference))
