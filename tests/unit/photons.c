// Photon merging: against closed forms, and against the path tracer where that can find the light.
#include "support/rendering.h"

#define ALONE 1e9 // A trust at which the path tracer leaves to photons all that they can do.

static RenderSpec on_floor(double trust)
{
    return (RenderSpec){.camera = camera_above((Vec3){0, 0.01, 0}, 0.4),
                        .width = 24,
                        .height = 24,
                        .spp = 32,
                        .bounces = 6,
                        .photon_trust = trust,
                        .photon_spread = 0.04};
}

static Scene *dark_floor(void)
{
    Scene *scene = new_scene();
    add_square(scene, lambertian(0.01), ALL(0), 2, false);
    return scene;
}

// On a dark floor, so that light which comes back from above is negligible.
static double irradiance(Scene *scene, RenderSpec spec)
{
    return mean_radiance(scene, spec) * M_PI / 0.01;
}

TEST(a_sun_shines_through_a_slab_as_fresnel_and_beer_say)
{
    for (int absorbs = 0; absorbs < 2; absorbs++) {
        Scene *scene = dark_floor();
        Material glass = clear_glass(0);
        vec3_store(glass.absorption, ALL(5.0 * absorbs));
        add_box(scene, glass, (Vec3){0, 1, 0}, (Vec3){1, 0.1, 1}, 0);
        REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, 3)));
        double kept = absorbs ? 0.5 : 1;
        CHECK_WITHIN_SHARE(irradiance(scene, on_floor(1)),
                           3 * 0.96 * 0.96 * kept / (1 - pow(0.04 * kept, 2)), 0.01);
    }
}

// Near its axis, water makes a lamp look further away by its index.
TEST(a_spot_light_is_focused_by_the_surface_of_water)
{
    Scene *scene = dark_floor();
    add_box(scene, clear_glass(0), ALL(0), (Vec3){3, 6, 3}, 0);
    SceneLight spot = point_light((Vec3){0, 10, 0}, 100);
    spot.cos_inner = 0.99;
    spot.cos_outer = 0.98;
    REQUIRE(LIST_PUSH(scene->lights, spot));
    // Radiance in the water is higher by the square of its index, but flux is not.
    CHECK_WITHIN_SHARE(irradiance(scene, on_floor(1)), 100 * 0.96 / pow(4 + 6 / 1.5, 2), 0.015);
}

TEST(a_mirror_shows_a_lamp_to_the_floor)
{
    Scene *scene = dark_floor();
    Material mirror = material_plastic(ALL(1), 0);
    mirror.values.metallic = 1;
    add_square(scene, mirror, (Vec3){0, 6, 0}, 1, true);
    SceneLight spot = point_light((Vec3){0, 4, 0}, 64);
    spot.direction = (Vec3){0, 1, 0};
    spot.cos_inner = 0.9;
    spot.cos_outer = 0.8;
    REQUIRE(LIST_PUSH(scene->lights, spot));
    CHECK_WITHIN_SHARE(irradiance(scene, on_floor(1)), 1, 0.015);
}

TEST(a_lamp_in_water_starts_its_light_in_that_medium)
{
    Scene *scene = dark_floor();
    Material water = clear_glass(0);
    vec3_store(water.absorption, ALL(0.5));
    add_box(scene, water, (Vec3){0, 6, 0}, (Vec3){3, 2.5, 3}, 0);
    SceneLight spot = point_light((Vec3){0, 5.5, 0}, 100);
    spot.cos_inner = 0.98;
    spot.cos_outer = 0.97;
    REQUIRE(LIST_PUSH(scene->lights, spot));
    CHECK_WITHIN_SHARE(irradiance(scene, on_floor(1)), 100 * 0.96 * 0.5 / pow(2 + 3.5 * 1.5, 2),
                       0.02);
}

typedef enum { MATTE, GLOSSY, TILTED_NORMALS, BALL, FROSTED_BALL, SKY, VARIANTS } Variant;

// The floor gets all of its light by way of something else.
static PackedScene *indirect_scene(Variant variant)
{
    Scene *scene = new_scene();
    Material floor = variant == GLOSSY ? material_plastic(ALL(0.6), 0.4) : lambertian(0.6);
    Material ceiling = floor;
    if (variant == TILTED_NORMALS) {
        set_texture(scene, &ceiling, SLOT_NORMAL, 1, 1, (uint8_t[]){170, 150, 240, 255});
        set_texture(scene, &floor, SLOT_NORMAL, 1, 1, (uint8_t[]){100, 160, 245, 255});
    }
    add_square(scene, floor, ALL(0), 1.5, false);
    if (variant == BALL || variant == FROSTED_BALL) {
        add_sphere(scene, clear_glass(variant == BALL ? 0 : 0.3), (Vec3){0, 0.9, 0}, 0.8, 12);
        add_square(scene, emitter(20), (Vec3){0, 2.5, 0}, 0.6, true);
    } else if (variant == SKY) {
        add_box(scene, clear_glass(0), (Vec3){0, 0.2, 0}, (Vec3){1.2, 0.1, 1.2}, 0.1);
        scene->environment.color = ALL(1);
    } else {
        add_square(scene, ceiling, (Vec3){0, 1.2, 0}, 1.5, true);
        add_square(scene, emitter(20), (Vec3){0.6, 0.7, 0}, 0.2, false);
    }
    return pack_and_destroy(scene);
}

static double mean_of(const PackedScene *packed, RenderSpec spec)
{
    Rendering rendering = render_packed(packed, spec);
    REQUIRE(!rendering.work.dropped_samples);
    double mean = image_mean(&rendering.image, 0, 0, spec.width, spec.height).y;
    float_image_free(&rendering.image);
    return mean;
}

// A trust moves light between the techniques, so the mean only stays if their weights sum to one.
TEST(each_technique_and_any_mix_of_them_gives_the_same_light)
{
    for (Variant variant = 0; variant < VARIANTS; variant++) {
        PackedScene *packed = indirect_scene(variant);
        RenderSpec plain = on_floor(0);
        plain.spp = 1024;
        double expected = mean_of(packed, plain);
        static const double trusts[] = {0.01, 0.2, ALONE};
        for (size_t i = 0; i < COUNT_OF(trusts); i++) {
            RenderSpec spec = on_floor(trusts[i]);
            // Few of the sky's light paths come near the view.
            spec.spp = variant == SKY && trusts[i] == ALONE ? 768 : 48;
            CHECK_WITHIN_SHARE(mean_of(packed, spec), expected, 0.02);
        }
        packed_scene_release(packed);
    }
}

TEST(photons_keep_to_the_limit_on_bounces)
{
    PackedScene *packed = indirect_scene(MATTE);
    double before = 0;
    for (uint32_t bounces = 2; bounces <= 4; bounces += 2) {
        RenderSpec plain = on_floor(0), merged = on_floor(ALONE);
        plain.spp = 512;
        plain.bounces = merged.bounces = bounces;
        double expected = mean_of(packed, plain);
        REQUIRE(expected > 1.05 * before);
        CHECK_WITHIN_SHARE(mean_of(packed, merged), expected, 0.02);
        before = expected;
    }
    packed_scene_release(packed);
}

TEST(no_light_leaks_under_a_thin_wall)
{
    Scene *scene = white_floor();
    add_box(scene, lambertian(0.8), (Vec3){0, 0, 0}, (Vec3){0.4, 0.3, 0.4}, 0);
    add_square(scene, lambertian(0.8), (Vec3){0, 1.2, 0}, 1.5, true);
    add_square(scene, emitter(20), (Vec3){0.6, 0.7, 0}, 0.2, false);
    RenderSpec spec = on_floor(ALONE);
    spec.camera.half_height = 0.6;
    Rendering rendering = render_scene(scene, spec);
    // The box's walls are 4 pixels from the image's edges.
    double outside = image_mean(&rendering.image, 0, 0, 24, 3).y;
    REQUIRE(outside > 0.01);
    CHECK_NEAR(image_mean(&rendering.image, 4, 4, 16, 1).y, 0, 0.005 * outside);
    float_image_free(&rendering.image);
}

RUN_TESTS(CASE(a_sun_shines_through_a_slab_as_fresnel_and_beer_say),
          CASE(a_spot_light_is_focused_by_the_surface_of_water),
          CASE(a_mirror_shows_a_lamp_to_the_floor),
          CASE(a_lamp_in_water_starts_its_light_in_that_medium),
          CASE(each_technique_and_any_mix_of_them_gives_the_same_light),
          CASE(photons_keep_to_the_limit_on_bounces), CASE(no_light_leaks_under_a_thin_wall))
