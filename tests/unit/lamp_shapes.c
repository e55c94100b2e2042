// Lights that have a size or a profile, the sky, and hidden objects, against closed forms.
#include "image/spectrum.h"
#include "import/ies.h"
#include "scene/sky.h"
#include "support/rendering.h"

static Scene *lit_floor(SceneLight light)
{
    Scene *scene = white_floor();
    REQUIRE(LIST_PUSH(scene->lights, light));
    return scene;
}

static SceneLight area_light(AreaShape shape, double nits)
{
    SceneLight light = point_light((Vec3){0, 1, 0}, nits);
    light.shape = shape;
    light.radius = 0.6;
    light.size[0] = light.size[1] = 1.4;
    return light;
}

// With photons that do all that they can, they must come to the same.
static void check_floor(SceneLight light, double expected)
{
    CHECK_WITHIN_SHARE(mean_radiance(lit_floor(light), floor_spec(256)), expected, 3e-3);
    RenderSpec spec = floor_spec(256);
    spec.photon_trust = 1e9;
    spec.photon_spread = 0.05;
    CHECK_WITHIN_SHARE(mean_radiance(lit_floor(light), spec), expected, 0.03);
}

TEST(rectangles_discs_and_spheres)
{
    check_floor(area_light(AREA_RECTANGLE, 3), 3 * form_factor(0.7, 1));
    check_floor(area_light(AREA_DISC, 3), 3 * 0.36 / 1.36);
    check_floor(area_light(AREA_SPHERE, 3), 3 * 0.36);
    SceneLight empty = area_light(AREA_DISC, 3);
    empty.radius = 0;
    CHECK_NEAR(mean_radiance(lit_floor(empty), floor_spec(16)), 0, 0);
    SceneLight turned_away = area_light(AREA_RECTANGLE, 3);
    turned_away.direction.y = 1;
    CHECK_NEAR(mean_radiance(lit_floor(turned_away), floor_spec(16)), 0, 0);
}

TEST(a_radius_or_an_angle_keeps_the_light_the_same)
{
    SceneLight bulb = point_light((Vec3){0, 2, 0}, 8), wide_sun = sun((Vec3){0, -1, 0}, 2);
    bulb.radius = 0.9;
    check_floor(bulb, 2 / M_PI);
    wide_sun.angle = 0.8;
    check_floor(wide_sun, 2 / M_PI);
}

TEST(a_straight_edge_under_the_middle_hides_half)
{
    SceneLight lights[] = {area_light(AREA_RECTANGLE, 1), area_light(AREA_DISC, 1),
                           area_light(AREA_SPHERE, 1), sun((Vec3){0, -1, 0}, 1)};
    lights[3].angle = 0.2;
    for (size_t i = 0; i < COUNT_OF(lights); i++) {
        Scene *scene = lit_floor(lights[i]);
        add_square(scene, lambertian(0), (Vec3){2, 0.3, 0}, 2, false);
        double whole = mean_radiance(lit_floor(lights[i]), floor_spec(256));
        CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(512)), whole / 2, 0.01);
    }
}

TEST(the_camera_sees_a_light_if_asked_and_a_mirror_always)
{
    Material mirror = material_plastic(ALL(1), 0);
    mirror.values.metallic = 1;
    for (AreaShape shape = AREA_RECTANGLE; shape <= AREA_SPHERE; shape++) {
        for (int is_seen = 0; is_seen < 2; is_seen++) {
            SceneLight light = area_light(shape, 3);
            light.is_seen = is_seen;
            RenderSpec spec = floor_spec(4);
            spec.camera.forward.y = 1;
            CHECK_NEAR(mean_radiance(lit_floor(light), spec), 3 * is_seen, 1e-4);
            Scene *scene = lit_floor(light);
            scene->materials.items[0] = mirror;
            CHECK_NEAR(mean_radiance(scene, floor_spec(4)), 3, 1e-3);
        }
    }
}

// Light samples and scattered rays both find it, by shares that change with the roughness.
TEST(a_glossy_floor_shows_a_light_as_it_shows_an_emissive_mesh)
{
    for (int step = 1; step < 5; step++) {
        Material metal = material_plastic(ALL(1), 0.15 * step);
        metal.values.metallic = 1;
        Scene *with_light = lit_floor(area_light(AREA_RECTANGLE, 3)), *with_mesh = white_floor();
        add_square(with_mesh, emitter(3), (Vec3){0, 1, 0}, 0.7, true);
        with_light->materials.items[0] = with_mesh->materials.items[0] = metal;
        double expected = mean_radiance(with_mesh, floor_spec(512));
        CHECK_WITHIN_SHARE(mean_radiance(with_light, floor_spec(512)), expected, 0.01);
    }
}

TEST(a_light_casts_no_shadow)
{
    Scene *scene = lit_floor(area_light(AREA_DISC, 1));
    scene->environment.color = ALL(1);
    CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(512)), 1 + 0.36 / 1.36, 5e-3);
}

// The chromaticities of the CIE's illuminant A, and of a black body at 6500 K.
TEST(a_temperature_gives_the_colour_and_keeps_the_luminance)
{
    static const double known[][3] = {{2856, 0.4476, 0.4074}, {6500, 0.3135, 0.3237}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        SceneLight light = sun((Vec3){0, -1, 0}, M_PI);
        light.temperature = known[i][0];
        double x = known[i][1], y = known[i][2];
        Vec3 expected = rec709_from_xyz((Vec3){x / y, 1, (1 - x - y) / y});
        CHECK_AT(mean_color(lit_floor(light), floor_spec(1)), 0.02, expected.x, expected.y,
                 expected.z);
    }
}

// Straight down it has 200 cd, and at 45 degrees 100, 300, 500 and 700, a quarter turn apart.
TEST(a_profile_gives_its_candelas)
{
    static const char text[] =
        "IESNA:LM-63-2002\nTILT=NONE\n1 -1 2 3 5 1 2 0 0 0\n1 1 0\n0 45 90\n0 90 180 270 360\n"
        "100 50 0\n100 150 0\n100 250 0\n100 350 0\n100 50 0\n";
    static const struct {
        Vec3 position;
        double candela;
    } places[] = {
        {{0, 1, 0}, 200}, {{-1, 1, 0}, 100}, {{0, 1, 1}, 300}, {{1, 1, 0}, 500}, {{0, 1, -1}, 700}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        Scene *scene = lit_floor(point_light(places[i].position, 1));
        SceneLight *light = scene->lights.items;
        double peak;
        Error error;
        CHECK_OK(ies_read((ByteView){(const uint8_t *)text, strlen(text)}, scene, &light->profile,
                          &peak, &error),
                 error);
        light->intensity = ALL(peak);
        light->across = (Vec3){1, 0, 0};
        double expected = places[i].candela / pow(vec3_length(places[i].position), 3) / M_PI;
        CHECK_WITHIN_SHARE(mean_radiance(scene, floor_spec(1)), expected, i == 1 ? 0.05 : 0.015);
    }
}

TEST(the_sky_lights_a_floor_as_its_model_integrates)
{
    Sky sky = {.exists = true, .azimuth = 1, .elevation = M_PI / 3, .turbidity = 3};
    SceneLight disc = sky_sun(&sky);
    double direct = vec3_luminance(disc.intensity) * sin(sky.elevation), diffuse = 0;
    const int steps = 200;
    for (int ring = 0; ring < steps; ring++) {
        for (int spoke = 0; spoke < steps; spoke++) {
            double radius = sqrt((ring + 0.5) / steps), angle = 2 * M_PI * spoke / steps;
            Vec3 direction = {radius * cos(angle), sqrt(1 - radius * radius), radius * sin(angle)};
            diffuse += vec3_luminance(sky_radiance(&sky, direction)) * M_PI / (steps * steps);
        }
    }
    // A clear day has about 100,000 lux, of which a fifth or so is from the sky.
    CHECK_NEAR(direct + diffuse, 105000, 20000);
    CHECK_NEAR(diffuse / (direct + diffuse), 0.2, 0.1);
    CHECK_AT(disc.direction, 1e-6, -sin(1) / 2, -sin(M_PI / 3), cos(1) / 2);
    // Equation A.2 of the paper, for the zenith.
    double chi = (4.0 / 9 - 3.0 / 120) * (M_PI - 2 * M_PI / 6);
    CHECK_WITHIN_SHARE(vec3_luminance(sky_radiance(&sky, (Vec3){0, 1, 0})),
                       1000 * ((4.0453 * 3 - 4.971) * tan(chi) - 0.2155 * 3 + 2.4192), 2e-3);

    Scene *scene = white_floor();
    scene->environment = (Environment){.color = ALL(1), .sky = sky};
    Rendering rendering = render_scene(scene, floor_spec(64));
    CHECK_WITHIN_SHARE(vec3_luminance(image_mean(&rendering.image, 0, 0, 8, 8)),
                       (direct + diffuse) / M_PI, 5e-3);
    for (size_t pixel = 0; pixel < 64; pixel++)
        CHECK_WITHIN_SHARE(vec3_luminance(vec3_load(&rendering.image.rgb[3 * pixel])),
                           (direct + diffuse) / M_PI, 0.05);
    float_image_free(&rendering.image);
}

static Scene *under_black_square(uint8_t hidden_from)
{
    Scene *scene = lit_floor(sun((Vec3){0, -1, 0}, M_PI));
    add_square(scene, lambertian(0), (Vec3){0, 1, 0}, 1, false);
    scene->objects.items[1].hidden_from = hidden_from;
    return scene;
}

TEST(an_object_hides_from_each_kind_of_ray_alone)
{
    for (uint8_t hidden = 0; hidden < 8; hidden++) {
        CHECK_NEAR(mean_radiance(under_black_square(hidden), floor_spec(1)),
                   (hidden & RAYS_SHADOW) != 0, 1e-5);
        for (int is_mirrored = 0; is_mirrored < 2; is_mirrored++) {
            Scene *scene = under_black_square(hidden);
            RenderSpec spec = floor_spec(4);
            scene->environment.color = ALL(1);
            scene->materials.items[0] = material_plastic(ALL(1), 0);
            scene->materials.items[0].values.metallic = 1;
            spec.camera.forward.y = is_mirrored ? -1 : 1;
            CHECK_NEAR(mean_radiance(scene, spec),
                       (hidden & (is_mirrored ? RAYS_REFLECTION : RAYS_CAMERA)) != 0, 1e-3);
        }
    }
}

RUN_TESTS(CASE(rectangles_discs_and_spheres), CASE(a_radius_or_an_angle_keeps_the_light_the_same),
          CASE(a_straight_edge_under_the_middle_hides_half),
          CASE(the_camera_sees_a_light_if_asked_and_a_mirror_always),
          CASE(a_glossy_floor_shows_a_light_as_it_shows_an_emissive_mesh),
          CASE(a_light_casts_no_shadow),
          CASE(a_temperature_gives_the_colour_and_keeps_the_luminance),
          CASE(a_profile_gives_its_candelas), CASE(the_sky_lights_a_floor_as_its_model_integrates),
          CASE(an_object_hides_from_each_kind_of_ray_alone))
