// Solids that nest, overlap and touch, and faces that coincide, against closed forms.
#include "support/rendering.h"

static Material glass(double ior, double absorption)
{
    Material material = clear_glass(0);
    material.values.ior = (float)ior;
    vec3_store(material.absorption, ALL(absorption));
    return material;
}

static double reflectance(double first_ior, double second_ior)
{
    return pow((first_ior - second_ior) / (first_ior + second_ior), 2);
}

static RenderSpec from_above(double height, double half_size)
{
    use_all_features(true);
    return (RenderSpec){.camera = camera_above((Vec3){0.01, height, 0.02}, half_size),
                        .spp = 256,
                        .bounces = 12,
                        .glass_is_free = true};
}

// Layers of parallel faces, as light that falls straight on them meets them from the bottom up.
typedef struct {
    double transmitted;
    double reflected; // Of light that comes back from above.
    double ior;
} Stack;

static void stack_enter(Stack *stack, double ior)
{
    double face = reflectance(stack->ior, ior), echoes = 1 / (1 - face * stack->reflected);
    stack->transmitted *= (1 - face) * echoes;
    stack->reflected = face + (1 - face) * (1 - face) * stack->reflected * echoes;
    stack->ior = ior;
}

static void stack_add(Stack *stack, const Material *material, double thickness)
{
    double kept = exp2(-material->absorption[0] * thickness);
    stack_enter(stack, material->values.ior);
    stack->transmitted *= kept;
    stack->reflected *= kept * kept;
}

static Scene *over_a_lamp(void)
{
    Scene *scene = new_scene();
    add_square(scene, emitter(1), (Vec3){0, -1, 0}, 3, false);
    return scene;
}

static Material random_glass(uint64_t *random)
{
    double ior = random_between(random, 1.1, 2.4);
    return glass(ior, random_between(random, 0, 0.8));
}

TEST(slabs_that_touch_or_overlap)
{
    uint64_t random = 1;
    for (int round = 0; round < 12; round++) {
        Scene *scene = over_a_lamp();
        Stack stack = {.transmitted = 1, .ior = 1};
        double height = 0;
        // Each is smaller than the one below, so it keeps what it overlaps of that.
        for (int slab = 0; slab < 3; slab++) {
            Material material = random_glass(&random);
            double thickness = random_between(&random, 0.3, 0.5);
            double reach = round % 2 && slab < 2 ? 0.1 : 0, width = 2.0 / (1 << slab);
            add_box(scene, material, (Vec3){0, height + (thickness + reach) / 2, 0},
                    (Vec3){width, (thickness + reach) / 2, width}, random_unit(&random));
            stack_add(&stack, &material, thickness);
            height += thickness;
        }
        stack_enter(&stack, 1);
        CHECK_NEAR(mean_radiance(scene, from_above(3, 0.1)), stack.transmitted, 0.008);
    }
}

TEST(ice_in_a_liquid_in_a_glass)
{
    uint64_t random = 2;
    for (int round = 0; round < 6; round++) {
        Scene *scene = over_a_lamp();
        Material shells[3];
        for (int i = 0; i < 3; i++)
            shells[i] = random_glass(&random);
        for (int i = 0; i < 3; i++) {
            int shell = (i + round) % 3; // The order in the scene must not matter.
            add_box(scene, shells[shell], ALL(0), ALL(0.9 - 0.3 * shell), 0);
        }
        Stack stack = {.transmitted = 1, .ior = 1};
        for (int layer = -2; layer <= 2; layer++)
            stack_add(&stack, &shells[2 - abs(layer)], layer ? 0.3 : 0.6);
        stack_enter(&stack, 1);
        CHECK_NEAR(mean_radiance(scene, from_above(3, 0.1)), stack.transmitted, 0.008);
    }
}

TEST(a_camera_inside_a_solid_sees_through_its_medium)
{
    uint64_t random = 3;
    for (int round = 0; round < 6; round++) {
        Scene *scene = over_a_lamp();
        Material water = random_glass(&random);
        double height = random_between(&random, 0, 3);
        add_box(scene, water, ALL(0), ALL(4), random_unit(&random));
        CHECK_WITHIN_SHARE(mean_radiance(scene, from_above(height, 0.1)),
                           exp2(-water.absorption[0] * (height + 1)), 0.01);
    }
}

// On a grid, so that faces touch, coincide and cross.
TEST(clear_solids_vanish_in_a_furnace)
{
    uint64_t random = 4;
    for (int round = 0; round < 16; round++) {
        Scene *scene = new_scene();
        scene->environment.color = ALL(1);
        for (int solid = 0; solid < 3; solid++) {
            double center[3], half[3];
            for (int axis = 0; axis < 3; axis++) {
                half[axis] = 0.25 * (1 + random_below(&random, 3));
                center[axis] = 0.25 * random_below(&random, 4) - 0.25;
            }
            add_box(scene, glass(random_between(&random, 1.1, 1.7), 0),
                    (Vec3){center[0], center[1], center[2]}, (Vec3){half[0], half[1], half[2]}, 0);
        }
        RenderSpec spec = from_above(3, 0.7);
        spec.camera.position = (Vec3){1, 3, 2};
        spec.bounces = 64;
        REQUIRE(camera_aim(&spec.camera, (Vec3){-1, -3, -2}, (Vec3){0, 1, 0}));
        CHECK_NEAR(mean_radiance(scene, spec), 1, 0.01);
    }
}

TEST(glass_is_free_unless_bounces_are_given)
{
    const int slabs = 8;
    for (int is_free = 0; is_free < 2; is_free++) {
        Scene *scene = over_a_lamp();
        Material material = glass(1.2, 0);
        Stack stack = {.transmitted = 1, .ior = 1};
        for (int slab = 0; slab < slabs; slab++) {
            add_box(scene, material, (Vec3){0, 0.2 * slab, 0}, (Vec3){1, 0.05, 1}, 0);
            stack_add(&stack, &material, 0.1);
            stack_enter(&stack, 1);
        }
        RenderSpec spec = from_above(3, 0.1);
        spec.glass_is_free = is_free;
        CHECK_NEAR(mean_radiance(scene, spec), is_free ? stack.transmitted : 0, 0.01);
    }
}

// A square with the tilt of all others that have this `rotation`.
static void add_tilted(Scene *scene, Material material, const double rotation[4], Vec3 scale)
{
    add_square(scene, material, ALL(0), 1, false);
    scene->objects.items[scene->objects.count - 1].transform =
        transform_from_parts((Vec3){0.3, -0.2, 0.1}, rotation, scale);
}

TEST(of_faces_in_one_plane_one_wins_everywhere)
{
    uint64_t random = 5;
    for (int round = 0; round < 12; round++) {
        double angle = random_between(&random, -0.4, 0.4);
        const double rotation[4] = {0.6 * sin(angle), 0, 0.8 * sin(angle), cos(angle)};
        bool are_twins = round % 2;
        Scene *scene = new_scene();
        scene->environment.color = ALL(1);
        double size = random_between(&random, 2, 30);
        add_tilted(scene, lambertian(0.2), rotation, (Vec3){size, 1, size});
        add_tilted(scene, lambertian(0.8), rotation, are_twins ? (Vec3){size, -1, size} : ALL(1.7));
        // The later wins, unless it faces away. Neither shadows the other.
        CHECK_NEAR(mean_radiance(scene, from_above(5, 0.3)), are_twins ? 0.2 : 0.8, 0.003);
    }
}

TEST(clear_texels_do_not_darken_a_cut_out)
{
    Scene *scene = new_scene();
    Material leaf = lambertian(1);
    leaf.flags |= MATERIAL_ALPHA_MASK;
    leaf.alpha_cutoff = 0.3f;
    set_texture(scene, &leaf, SLOT_BASE_COLOR, 2, 1, (uint8_t[]){255, 255, 255, 255, 0, 0, 0, 0});
    add_square(scene, leaf, ALL(0), 1, false);
    scene->environment.color = ALL(1);
    CHECK_NEAR(mean_radiance(scene, from_above(1, 0.9)), 1, 0.005);
}

TEST(a_coat_dims_the_emission_under_it)
{
    for (int tenths = 0; tenths <= 10; tenths += 5) {
        Scene *scene = new_scene();
        Material lamp = emitter(1);
        lamp.values.coat = (float)tenths / 10;
        add_square(scene, lamp, ALL(0), 1, false);
        CHECK_NEAR(mean_radiance(scene, from_above(1, 0.1)), 1 - 0.004 * tenths, 1e-3);
    }
}

RUN_TESTS(CASE(slabs_that_touch_or_overlap), CASE(ice_in_a_liquid_in_a_glass),
          CASE(a_camera_inside_a_solid_sees_through_its_medium),
          CASE(clear_solids_vanish_in_a_furnace), CASE(glass_is_free_unless_bounces_are_given),
          CASE(of_faces_in_one_plane_one_wins_everywhere),
          CASE(clear_texels_do_not_darken_a_cut_out), CASE(a_coat_dims_the_emission_under_it))
