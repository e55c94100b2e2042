// Random scenes whose picture must not depend on units, on place or on what lies far away.
#include "support/rendering.h"

#define SEEDS 4
#define EDGE 24

typedef struct {
    double light, size; // Factors.
    Vec3 offset;
    double ground;  // Its half size, before the factor.
    double outlier; // How far behind the camera a further object lies; zero for none.
} Variant;

#define PLAIN ((Variant){.light = 1, .size = 1, .ground = 50})

static Vec3 moved(const Variant *variant, Vec3 point)
{
    return vec3_advance(variant->offset, point, variant->size);
}

// Boxes of matte, metal and glass, and a card close above the ground, under a lamp, a bulb and a
// sun. Vertices are placed by transforms in doubles, as importers do it.
static FloatImage render_variant(uint64_t seed, Variant variant)
{
    Scene *scene = new_scene();
    double size = variant.size;
    add_square(scene, lambertian(0.5), variant.offset, variant.ground * size, false);
    add_square(scene, lambertian(0.2), moved(&variant, (Vec3){0.3, 0.005, 0.7}), 0.2 * size, false);
    for (int i = 0; i < 3; i++) {
        Material material = i == 0 ? lambertian(0.8) : i == 1 ? material_default() : clear_glass(0);
        Vec3 half = {random_between(&seed, 0.05, 0.2), random_between(&seed, 0.1, 0.4), 0.15};
        Vec3 center = {0.6 * (i - 1), half.y, random_between(&seed, -0.6, 0.2)};
        material.absorption[0] = i == 2 ? (float)(2 / size) : 0;
        add_box(scene, material, moved(&variant, center), vec3_scale(half, size),
                random_unit(&seed));
    }
    add_square(scene, emitter(4 * variant.light), moved(&variant, (Vec3){0, 3, 0}), 0.5 * size,
               true);
    REQUIRE(LIST_PUSH(scene->lights,
                      point_light(moved(&variant, (Vec3){-1, 1, 1}), variant.light * size * size)));
    REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0.8, -0.6, 0}, variant.light)));
    scene->environment.color = ALL(0.1 * variant.light);
    if (variant.outlier > 0)
        add_box(scene, lambertian(0.5), moved(&variant, ALL(variant.outlier)), ALL(size), 0);
    RenderSpec spec = {.camera = camera_above(moved(&variant, (Vec3){0, 2, 0}), size),
                       .width = EDGE,
                       .height = EDGE,
                       .spp = 256,
                       .bounces = 4};
    scene->anchor = (Viewpoint){.exists = true, .position = spec.camera.position};
    Rendering rendering = render_scene(scene, spec);
    REQUIRE(!rendering.work.dropped_samples);
    return rendering.image;
}

// A change in rounding sends a few paths elsewhere, so most pixels stay and none moves far.
static void check_same_picture(const FloatImage *plain, FloatImage other, double gain, double most)
{
    double difference = 0, sum = 0;
    for (size_t i = 0; i < (size_t)3 * EDGE * EDGE; i++) {
        double change = fabs(other.rgb[i] / gain - plain->rgb[i]);
        CHECK(change <= 0.04, "value %zu is %g instead of %g", i, other.rgb[i] / gain,
              plain->rgb[i]);
        difference += change;
        sum += plain->rgb[i];
    }
    REQUIRE(sum > 0.1 * 3 * EDGE * EDGE);
    CHECK_NEAR(difference / sum, 0, most);
    float_image_free(&other);
}

TEST(the_picture_follows_the_light_and_nothing_else)
{
    use_all_features(true);
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = 100 + seed;
        FloatImage plain = render_variant(seed, PLAIN);
        double sign = seed % 2 ? 1 : -1;

        Variant lit = PLAIN;
        lit.light = pow(10, sign * random_between(&random, 3, 12));
        check_same_picture(&plain, render_variant(seed, lit), lit.light, 1e-4);

        Variant scaled = PLAIN;
        scaled.size = pow(10, sign * random_between(&random, 2, 7));
        check_same_picture(&plain, render_variant(seed, scaled), 1, 1e-3);

        Variant shifted = PLAIN;
        shifted.offset = (Vec3){sign * random_between(&random, 1e5, 1e6), 300,
                                random_between(&random, 1e6, 1e7)};
        check_same_picture(&plain, render_variant(seed, shifted), 1, 1e-3);

        Variant vast = PLAIN;
        vast.ground = pow(10, random_between(&random, 4, 6));
        check_same_picture(&plain, render_variant(seed, vast), 1, 3e-3);

        Variant distant = PLAIN;
        distant.outlier = pow(10, random_between(&random, 5, 8));
        check_same_picture(&plain, render_variant(seed, distant), 1, 3e-3);
        float_image_free(&plain);
    }
}

TEST(no_count_of_samples_dims_a_bright_pixel)
{
    use_all_features(true);
    uint64_t random = 1;
    for (int round = 0; round < 8; round++) {
        double height = pow(10, random_between(&random, -3, 0));
        double candela = pow(10, random_between(&random, -8, 10));
        Scene *scene = white_floor();
        REQUIRE(LIST_PUSH(scene->lights, point_light((Vec3){0, height, 0}, candela)));
        REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, 1e-9 * candela)));
        RenderSpec spec = {.camera = camera_above((Vec3){0, 2 * height, 0}, 1e-3 * height),
                           .width = 1,
                           .height = 1,
                           .spp = 1U << (8 + round),
                           .bounces = 1};
        scene->anchor = (Viewpoint){.exists = true, .position = spec.camera.position};
        CHECK_WITHIN_SHARE(mean_radiance(scene, spec), candela / (M_PI * height * height), 0.01);
    }
}

RUN_TESTS(CASE(the_picture_follows_the_light_and_nothing_else),
          CASE(no_count_of_samples_dims_a_bright_pixel))
