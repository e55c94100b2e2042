// Fog, wax and clouds, against closed forms and in a white furnace.
#include "support/rendering.h"

static Material medium(Vec3 scattering, Vec3 absorption, double anisotropy)
{
    Material material = material_boundary();
    material_set_medium(&material, scattering, absorption);
    material.medium.anisotropy = (float)anisotropy;
    return material;
}

// It fills the box from -1 to 1, and is 0, 3, 1, 0 from the bottom up. Each layer is half a unit
// thick, so the density sums to 2 along y.
static void give_grid(Scene *scene, Material *material)
{
    enum { EDGE = 12 };
    static const float layers[4] = {0, 3, 1, 0};
    float values[EDGE * 4 * EDGE];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = layers[i / EDGE % 4];
    const Transform box = {{2, 0, 0}, {0, 2, 0}, {0, 0, 2}, {-1, -1, -1}};
    SceneGrid grid;
    Error error;
    CHECK_OK(scene_grid_from_array(&grid, (uint32_t[3]){EDGE, 4, EDGE}, values, &box, &error),
             error);
    REQUIRE(LIST_PUSH(scene->grids, grid));
    material->medium.grid = (uint32_t)scene->grids.count;
}

// The box from -1 to 1. Along y, each kind has as much as 2 units of the material.
enum { EVEN, GRID, FOG, KIND_COUNT };

static Scene *filled_box(int kind, Material material)
{
    Scene *scene = new_scene();
    if (kind == GRID)
        give_grid(scene, &material);
    if (kind == FOG) {
        scene->environment.fog =
            (Fog){.scattering = vec3_load(material.medium.scattering),
                  .absorption = vec3_scale(vec3_load(material.absorption), M_LN2),
                  .anisotropy = material.medium.anisotropy,
                  .has_bounds = true,
                  .bounds = {ALL(-1), ALL(1)}};
        material = material_boundary();
    }
    add_box(scene, material, kind == FOG ? ALL(3) : ALL(0), ALL(1), 0);
    return scene;
}

static RenderSpec from_above(uint32_t spp, uint32_t bounces)
{
    return (RenderSpec){
        .camera = camera_above((Vec3){0, 3, 0}, 1e-3), .spp = spp, .bounces = bounces};
}

TEST(transmittance_follows_beer_for_the_camera_and_for_shadows)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        Material material = medium((Vec3){0.1, 0.5, 0}, (Vec3){0.2, 0.4, 0.05}, 0);
        Scene *scene = filled_box(kind, material);
        scene->environment.color = ALL(1);
        CHECK_AT(mean_color(scene, from_above(1024, 0)), 5e-3, exp(-0.6), exp(-1.8), exp(-0.1));

        scene = filled_box(kind, material);
        add_square(scene, lambertian(1), (Vec3){0, -2, 0}, 1, false);
        REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, M_PI)));
        RenderSpec spec = from_above(1024, 1);
        spec.camera.position.y = -1.9;
        CHECK_AT(mean_color(scene, spec), 5e-3, exp(-0.6), exp(-1.8), exp(-0.1));
    }
}

// With the sun behind the camera it is albedo * phase(-1) * (1 - T^2) / 2, however the density
// lies.
TEST(single_scattering_of_sunlight)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        for (int step = -1; step <= 1; step++) {
            double g = 0.5 * step, backward = (1 - g) / (4 * M_PI * (1 + g) * (1 + g));
            Scene *scene = filled_box(kind, medium((Vec3){0.6, 0.1, 0.3}, (Vec3){0.2, 0.1, 0}, g));
            REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, 2)));
            Vec3 color = mean_color(scene, from_above(1024, 1));
            CHECK_WITHIN_SHARE(color.x, 0.75 * backward * (1 - exp(-3.2)), 0.01);
            CHECK_WITHIN_SHARE(color.y, 0.5 * backward * (1 - exp(-0.8)), 0.015);
        }
    }
}

// The ray passes 0.02 from a spot light's lamp, or crosses its narrow beam.
TEST(shafts_of_lamps_converge_in_few_samples)
{
    const double density = 0.2;
    for (int is_spot = 0; is_spot < 2; is_spot++) {
        double clearance = is_spot ? 0.8 : 0.02, expected = 0;
        SceneLight light = point_light((Vec3){clearance, 0, 0}, 1);
        light.direction = (Vec3){-1, 0, 0};
        light.cos_inner = is_spot ? 0.99 : -1;
        light.cos_outer = is_spot ? 0.98 : -1;
        for (int i = 0; i < 20000; i++) {
            double y = 1 - (i + 0.5) * 1e-4, distance = hypot(y, clearance);
            double cone = is_spot ? pow(CLAMPED((clearance / distance - 0.98) / 0.01, 0, 1), 2) : 1;
            expected += 1e-4 * density * cone * exp(-density * (1 - y + distance)) /
                        (4 * M_PI * distance * distance);
        }
        Scene *scene = filled_box(FOG, medium(ALL(density), ALL(0), 0));
        REQUIRE(LIST_PUSH(scene->lights, light));
        RenderSpec spec = from_above(64, 1);
        spec.camera.half_height = 1e-5;
        Rendering rendering = render_scene(scene, spec);
        CHECK_WITHIN_SHARE(image_mean(&rendering.image, 0, 0, 8, 8).x, expected, 0.015);
        for (size_t pixel = 0; pixel < 64; pixel++)
            CHECK_WITHIN_SHARE(rendering.image.rgb[3 * pixel], expected, 0.25);
        float_image_free(&rendering.image);
    }
}

TEST(a_glowing_medium)
{
    for (int kind = EVEN; kind <= GRID; kind++) {
        Material material = medium(ALL(0), (Vec3){0.5, 2, 0}, 0);
        vec3_store(material.medium.emission, ALL(3));
        Vec3 color = mean_color(filled_box(kind, material), from_above(1024, 0));
        CHECK_AT(color, 0.04, 3 / 0.5 * (1 - exp(-1)), 3 / 2.0 * (1 - exp(-4)), 6);
    }
}

static Material wax(double brightness, double radius)
{
    Material material = lambertian(1);
    material.medium.subsurface = 1;
    vec3_store(material.medium.subsurface_color, ALL(brightness));
    vec3_store(material.medium.subsurface_radius, ALL(radius));
    return material;
}

static void check_furnace(Scene *scene, const char *what)
{
    scene->environment.color = ALL(1);
    RenderSpec spec = from_above(256, 200);
    spec.camera.half_height = 0.9;
    Vec3 color = mean_color(scene, spec);
    CHECK(vec3_length(vec3_subtract(color, ALL(1))) < 0.025, "%s: %g %g %g", what, color.x, color.y,
          color.z);
}

TEST(white_furnace)
{
    static const char *const names[] = {"even", "grid", "fog"};
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        check_furnace(filled_box(kind, medium(ALL(1.5), ALL(0), 0.7)), names[kind]);
        check_furnace(filled_box(kind, medium((Vec3){0.3, 1, 0.6}, ALL(0), -0.3)), names[kind]);
    }
    Material glass = clear_glass(0);
    material_set_medium(&glass, ALL(0.5), ALL(0));
    check_furnace(filled_box(EVEN, glass), "hazy glass");
    material_set_medium(&glass, ALL(3), ALL(0));
    check_furnace(filled_box(EVEN, glass), "milky glass");
    check_furnace(filled_box(EVEN, wax(1, 0.2)), "wax");
    Material glowing = medium(ALL(1), ALL(0.5), 0);
    vec3_store(glowing.medium.emission, ALL(0.5));
    check_furnace(filled_box(GRID, glowing), "a medium as hot as the furnace");
    Scene *scene = filled_box(FOG, medium(ALL(0.5), ALL(0), 0));
    add_box(scene, medium(ALL(2), ALL(0), 0.5), ALL(0), ALL(0.7), 0.1);
    add_box(scene, clear_glass(0), ALL(0), ALL(0.3), 0);
    check_furnace(scene, "glass in a cloud in fog");
}

TEST(thick_wax_has_the_colour_that_it_is_given)
{
    static const double brightnesses[] = {0.1, 0.5, 0.85};
    for (size_t i = 0; i < COUNT_OF(brightnesses); i++) {
        Scene *scene = filled_box(EVEN, wax(brightnesses[i], 0.005));
        scene->environment.color = ALL(1);
        CHECK_NEAR(mean_radiance(scene, from_above(256, 8)), brightnesses[i], 0.015);
    }
}

TEST(the_smaller_of_nested_media_fills_the_space)
{
    Scene *scene = filled_box(EVEN, medium(ALL(0), ALL(1), 0));
    add_box(scene, medium(ALL(0), ALL(0.2), 0), ALL(0), ALL(0.5), 0);
    scene->environment.color = ALL(1);
    PackedScene *packed = pack_and_destroy(scene);
    for (int from_inside = 0; from_inside < 2; from_inside++) {
        RenderSpec spec = from_above(256, 0);
        spec.camera.position.y = from_inside ? 0 : 3;
        Rendering rendering = render_packed(packed, spec);
        CHECK_WITHIN_SHARE(image_mean(&rendering.image, 0, 0, 8, 8).x,
                           exp(from_inside ? -0.6 : -1.2), 0.01);
        float_image_free(&rendering.image);
    }
    packed_scene_release(packed);
}

TEST(photons_in_fog_agree_with_the_path_tracer)
{
    double means[3];
    for (int i = 0; i < 3; i++) {
        Scene *scene = filled_box(FOG, medium(ALL(0.8), ALL(0.1), 0.4));
        add_square(scene, lambertian(0.7), (Vec3){0, -0.8, 0}, 1, false);
        add_square(scene, emitter(20), (Vec3){0.7, 0.8, 0}, 0.2, true);
        add_box(scene, clear_glass(0), (Vec3){0.5, 0.3, 0}, (Vec3){0.3, 0.05, 0.3}, 0);
        RenderSpec spec = {.camera = camera_above((Vec3){0, 3, 0}, 0.4),
                           .width = 32,
                           .height = 32,
                           .spp = i ? 128 : 2048,
                           .bounces = 6,
                           .photon_trust = i == 2 ? 1e9 : i,
                           .photon_spread = 0.04};
        means[i] = mean_radiance(scene, spec);
    }
    CHECK_WITHIN_SHARE(means[1], means[0], 0.02);
    CHECK_WITHIN_SHARE(means[2], means[0], 0.03);
}

TEST(photons_in_coloured_milk_agree_with_the_path_tracer)
{
    Vec3 colors[2];
    for (int i = 0; i < 2; i++) {
        Material milk = clear_glass(0);
        material_set_medium(&milk, ALL(3), (Vec3){0.02, 0.2, 0.6});
        Scene *scene = filled_box(EVEN, milk);
        add_square(scene, emitter(5), (Vec3){0, 4, 0}, 1.5, true);
        RenderSpec spec = {.camera = camera_above((Vec3){0, 3, 0}, 0.8),
                           .width = 64,
                           .height = 64,
                           .spp = 64,
                           .bounces = 100,
                           .photon_trust = 1e9 * i,
                           .photon_spread = 0.04};
        colors[i] =
            vec3_subtract(mean_color(scene, spec), ALL(5 * 0.04)); // Less the lamp's reflection.
    }
    CHECK_WITHIN_SHARE(colors[1].x, colors[0].x, 0.05);
    CHECK_WITHIN_SHARE(colors[1].z, colors[0].z, 0.05);
}

RUN_TESTS(CASE(photons_in_coloured_milk_agree_with_the_path_tracer),
          CASE(transmittance_follows_beer_for_the_camera_and_for_shadows),
          CASE(single_scattering_of_sunlight), CASE(shafts_of_lamps_converge_in_few_samples),
          CASE(a_glowing_medium), CASE(white_furnace),
          CASE(thick_wax_has_the_colour_that_it_is_given),
          CASE(the_smaller_of_nested_media_fills_the_space),
          CASE(photons_in_fog_agree_with_the_path_tracer))
