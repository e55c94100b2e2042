// Rooms that are lit from outside: their portals are found, and using them only lowers the noise.
#include "support/rendering.h"

// A rectangle from `corner` along two edges.
static void add_panel(Scene *scene, Material material, Vec3 corner, Vec3 along, Vec3 across,
                      double turns)
{
    Mesh mesh = {0};
    uint32_t index = scene_add_material(scene, material);
    for (int i = 0; i < 4; i++) {
        Vertex vertex = {0};
        vec3_store(vertex.position,
                   vec3_advance(vec3_advance(corner, along, i & 1), across, i >> 1));
        REQUIRE(LIST_PUSH(mesh.vertices, vertex));
    }
    REQUIRE(LIST_PUSH(mesh.triangles, (Triangle){{0, 1, 3}, index}) &&
            LIST_PUSH(mesh.triangles, (Triangle){{0, 3, 2}, index}));
    REQUIRE(LIST_PUSH(scene->meshes, mesh) &&
            scene_place(scene, (uint32_t)scene->meshes.count - 1, ALL(0), turns, ALL(1)));
}

// A wall with a row of holes, each of which takes `share` of its part in both directions.
static void add_wall(Scene *scene, Material material, Vec3 corner, Vec3 along, Vec3 across,
                     int holes, double share, double turns)
{
    double rim = (1 - share) / 2;
    along = vec3_scale(along, 1.0 / holes);
    for (int hole = 0; hole < holes; hole++, corner = vec3_add(corner, along)) {
        for (int side = 0; side < 2; side++) {
            add_panel(scene, material, vec3_advance(corner, along, side * (1 - rim)),
                      vec3_scale(along, rim), across, turns);
            if (share > 0)
                add_panel(scene, material,
                          vec3_advance(vec3_advance(corner, along, rim), across, side * (1 - rim)),
                          vec3_scale(along, share), vec3_scale(across, rim), turns);
        }
    }
}

typedef struct {
    Material walls;
    double skylight, portals; // Shares, as in add_wall.
    double turns;
} House;

// From -2 to 2 and 2 high, with a white floor. Two of its walls have three portals each.
static Scene *new_house(House house)
{
    const Vec3 x = {4, 0, 0}, y = {0, 2, 0}, z = {0, 0, 4};
    Scene *scene = new_scene();
    scene->environment.color = ALL(1);
    add_panel(scene, lambertian(1), (Vec3){-2, 0, -2}, z, x, house.turns);
    add_wall(scene, house.walls, (Vec3){-2, 2, -2}, x, z, 1, house.skylight, house.turns);
    for (int side = 0; side < 2; side++) {
        add_wall(scene, house.walls, (Vec3){-2, 0, 4 * side - 2}, x, y, 3, side * house.portals,
                 house.turns);
        add_wall(scene, house.walls, (Vec3){4 * side - 2, 0, -2}, z, y, 3, side * house.portals,
                 house.turns);
    }
    return scene;
}

typedef struct {
    double mean, deviation; // Over the pixels, which all see the middle of the floor.
} Reading;

static Reading read_floor(PackedScene *packed, uint32_t spp, uint32_t bounces)
{
    enum { EDGE = 24, PIXELS = EDGE * EDGE };
    RenderSpec spec = floor_spec(spp);
    spec.width = spec.height = EDGE;
    spec.bounces = bounces;
    Rendering rendering = render_packed(packed, spec);
    Reading reading = {image_mean(&rendering.image, 0, 0, EDGE, EDGE).y, 0};
    for (size_t i = 0; i < PIXELS; i++)
        reading.deviation =
            hypot(reading.deviation, (rendering.image.rgb[3 * i + 1] - reading.mean) / EDGE);
    REQUIRE(!rendering.work.dropped_samples);
    float_image_free(&rendering.image);
    return reading;
}

TEST(a_skylight_gives_its_form_factor_in_few_samples)
{
    PackedScene *packed = pack_and_destroy(new_house((House){lambertian(0), .skylight = 0.25}));
    REQUIRE(packed->header.portal_count == 1);
    Reading reading = read_floor(packed, 64, 1);
    CHECK_WITHIN_SHARE(reading.mean, form_factor(0.5, 2), 5e-3);
    CHECK(reading.deviation < 0.05 * reading.mean, "pixels deviate by %g", reading.deviation);
    packed_scene_release(packed);
}

static Scene *sunlit_house(void)
{
    enum { WIDTH = 64, HEIGHT = 32 };
    Scene *scene =
        new_house((House){material_plastic(ALL(0.6), 0.4), .portals = 0.4, .turns = 0.07});
    add_square(scene, lambertian(0.7), (Vec3){0, -0.5, 0}, 100, false);
    Error error;
    CHECK_OK(float_image_create(&scene->environment.map, WIDTH, HEIGHT, &error), error);
    for (size_t i = 0; i < (size_t)3 * WIDTH * HEIGHT; i++)
        scene->environment.map.rgb[i] =
            i / 3 == 10 * WIDTH + 52 ? 300 : 1 + (float)(i / 3 % WIDTH) / 32;
    return scene;
}

TEST(portals_leave_the_light_of_a_turned_house_under_the_sun_as_it_is)
{
    PackedScene *guided = pack_and_destroy(sunlit_house()),
                *plain = pack_and_destroy(sunlit_house());
    CHECK(guided->header.portal_count > 4, "%u portals", guided->header.portal_count);
    plain->header.portal_count = 0;
    Reading with = read_floor(guided, 512, 4), without = read_floor(plain, 2048, 4);
    CHECK_WITHIN_SHARE(with.mean, without.mean, 0.01);
    CHECK(with.deviation < 1.6 * without.deviation, "%g against %g with four times the samples",
          with.deviation, without.deviation);
    packed_scene_release(guided);
    packed_scene_release(plain);
}

TEST(either_tree_layout_finds_the_same_portals)
{
    Scene *scene = sunlit_house();
    Error error;
    PackedScene *packed[LAYOUT_COUNT];
    for (int layout = 0; layout < LAYOUT_COUNT; layout++)
        CHECK_OK(packed[layout] = pack_scene(scene, 1U << layout, &error), error);
    const Section *portals = &packed[0]->common[SECTION_PORTALS];
    assert_memory_equal(portals->data, packed[1]->common[SECTION_PORTALS].data, portals->bytes);
    assert_memory_equal(&packed[0]->header, &packed[1]->header, sizeof(SceneHeader));
    packed_scene_release(packed[0]);
    packed_scene_release(packed[1]);
    scene_destroy(scene);
}

TEST(an_open_scene_and_a_sealed_room_have_no_portals)
{
    Scene *scenes[2] = {white_floor(), new_house((House){.walls = lambertian(1)})};
    add_sphere(scenes[0], lambertian(1), (Vec3){0, 1, 0}, 1, 32);
    scenes[0]->environment.color = ALL(1);
    for (int i = 0; i < 2; i++) {
        PackedScene *packed = pack_and_destroy(scenes[i]);
        REQUIRE(packed->header.portal_count == 0);
        packed_scene_release(packed);
    }
}

RUN_TESTS(CASE(a_skylight_gives_its_form_factor_in_few_samples),
          CASE(portals_leave_the_light_of_a_turned_house_under_the_sun_as_it_is),
          CASE(either_tree_layout_finds_the_same_portals),
          CASE(an_open_scene_and_a_sealed_room_have_no_portals))
