// Both trees against brute force: bit for bit with the kernel's own triangle test, and closely
// with an independent one in double precision.
#include "support/probe.h"

#define RAY_COUNT 20000

typedef struct {
    float origin[3], direction[3];
} Question;

typedef struct {
    float distance;
    uint32_t triangle, instance, blocked;
} Answer;

static Vec3 random_point(uint64_t *random)
{
    Vec3 point;
    point.x = 2 * random_unit(random) - 1;
    point.y = 2 * random_unit(random) - 1;
    point.z = 2 * random_unit(random) - 1;
    return point;
}

static Answer *ask_first(const PackedScene *packed, const char *kernel, const Question *rays,
                         size_t count)
{
    return run_probe((Probe){"kernels/traversal.cl", kernel, packed,
                             strcmp(kernel, "through_wide") == 0 ? LAYOUT_WIDE : LAYOUT_BINARY,
                             rays, count, sizeof(Question), sizeof(Answer)});
}

static Answer *ask(const PackedScene *packed, const char *kernel, const Question *rays)
{
    return ask_first(packed, kernel, rays, RAY_COUNT);
}

// Small triangles, long slivers that get split, overlapping ones in one plane, and exact copies.
static void add_soup(Scene *scene, size_t count, uint64_t *random)
{
    Mesh mesh = {0};
    uint32_t material = scene_add_material(scene, lambertian(1));
    for (uint32_t i = 0; i < count; i++) {
        Vec3 center = random_point(random),
             along = vec3_scale(random_point(random), i % 10 == 1 ? 1 : 0.05);
        for (int corner = 0; corner < 3; corner++) {
            Vec3 point = vec3_advance(vec3_advance(center, along, corner - 1), random_point(random),
                                      i % 10 == 2 ? 0.3 : 0.03);
            point.y = i % 10 == 2 ? 0.25 : point.y;
            Vertex vertex = {0};
            vec3_store(vertex.position, point);
            REQUIRE(LIST_PUSH(mesh.vertices, vertex));
        }
        uint32_t first = 3 * (i % 10 == 9 ? i - 1 : i);
        REQUIRE(LIST_PUSH(mesh.triangles, (Triangle){{first, first + 1, first + 2}, material}));
    }
    REQUIRE(LIST_PUSH(scene->meshes, mesh));
}

// Random rays, rays along the axes, grazing rays, and rays aimed at vertices.
static Question *make_rays(const PackedScene *packed, uint64_t *random)
{
    const Section *section = &packed->common[SECTION_VERTICES];
    const Vertex *vertices = section->data;
    Question *rays = NEW_ARRAY(Question, RAY_COUNT);
    REQUIRE(rays);
    for (size_t i = 0; i < RAY_COUNT; i++) {
        Vec3 origin = vec3_scale(random_point(random), i % 7 ? 0.3 : 30),
             direction = random_point(random);
        Vec3 vertex = vec3_load(
            vertices[random_below(random, (uint32_t)(section->bytes / sizeof(Vertex)))].position);
        if (i % 5 == 1)
            direction = (Vec3){i % 3 == 0, i % 3 == 1 ? -1 : 0, i % 3 == 2};
        if (i % 10 == 1)
            origin = vec3_advance(vertex, direction, -0.5);
        if (i % 5 == 2)
            origin.y = 0.25 * packed->scale + 1e-5;
        if (i % 5 == 2 || i % 5 == 3)
            direction = vec3_subtract(vertex, origin);
        vec3_store(rays[i].origin, origin);
        vec3_store(rays[i].direction, direction);
    }
    return rays;
}

TEST(trees_give_the_very_hit_of_brute_force)
{
    static const uint32_t counts[] = {1, 2, 5, 3000, 70000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        uint64_t random = i;
        Scene *scene = new_scene();
        add_soup(scene, counts[i], &random);
        REQUIRE(scene_place(scene, 0, ALL(0), 0, ALL(1)));
        PackedScene *packed = pack_and_destroy(scene);
        packed->header.glow_group = counts[i];
        Question *rays = make_rays(packed, &random);
        size_t count = counts[i] > 3000 ? RAY_COUNT / 20 : RAY_COUNT; // All cores build that tree.
        Answer *all = ask_first(packed, "through_all", rays, count),
               *binary = ask(packed, "through_binary", rays);
        Answer *wide = ask(packed, "through_wide", rays);
        size_t hits = 0;
        for (size_t ray = 0; ray < count; ray++)
            hits += all[ray].triangle != NO_INDEX;
        REQUIRE(hits > 100);
        assert_memory_equal(all, binary, count * sizeof *all);
        assert_memory_equal(all, wide, count * sizeof *all);
        free(all), free(binary), free(wide), free(rays);
        packed_scene_release(packed);
    }
}

// Moller and Trumbore, over every placed triangle of the scene as authored.
static double nearest_distance(const Scene *scene, Vec3 origin, Vec3 direction)
{
    double nearest = INFINITY;
    for (const Object *placed = scene->objects.items;
         placed < scene->objects.items + scene->objects.count; placed++) {
        const Mesh *mesh = &scene->meshes.items[placed->mesh];
        for (size_t i = 0; i < mesh->triangles.count; i++) {
            Vec3 p[3];
            for (int corner = 0; corner < 3; corner++)
                p[corner] = transform_point(
                    &placed->transform,
                    vec3_load(
                        mesh->vertices.items[mesh->triangles.items[i].vertex[corner]].position));
            Vec3 edge1 = vec3_subtract(p[1], p[0]), edge2 = vec3_subtract(p[2], p[0]),
                 offset = vec3_subtract(origin, p[0]);
            Vec3 side = vec3_cross(direction, edge2), lift = vec3_cross(offset, edge1);
            double scale = 1 / vec3_dot(edge1, side), u = vec3_dot(offset, side) * scale,
                   v = vec3_dot(direction, lift) * scale;
            double distance = vec3_dot(edge2, lift) * scale;
            if (u >= 0 && v >= 0 && u + v <= 1 && distance > 0)
                nearest = fmin(nearest, distance);
        }
    }
    return nearest;
}

TEST(instances_agree_with_double_precision)
{
    uint64_t random = 11;
    Scene *scene = new_scene();
    add_soup(scene, 120, &random);
    add_soup(scene, 120, &random);
    REQUIRE(scene_place(scene, 1, ALL(0), 0.1, ALL(2)));
    for (int i = 0; i < 8; i++)
        REQUIRE(scene_place(scene, 0, random_point(&random), 0.13 * i,
                            (Vec3){i % 2 ? -1 : 1, 0.5 + 0.2 * i, 1}));
    Error error;
    PackedScene *packed = pack_scene(scene, ALL_LAYOUTS, &error);
    CHECK_OK(packed, error);
    REQUIRE(packed->common[SECTION_TRIANGLES].bytes == 240 * sizeof(Triangle));
    Question *rays = NEW_ARRAY(Question, RAY_COUNT);
    REQUIRE(rays);
    for (size_t i = 0; i < RAY_COUNT; i++) {
        vec3_store(rays[i].origin, vec3_scale(random_point(&random), packed->scale));
        vec3_store(rays[i].direction, vec3_scale(random_point(&random), packed->scale));
    }
    Answer *binary = ask(packed, "through_binary", rays), *wide = ask(packed, "through_wide", rays);
    assert_memory_equal(binary, wide, RAY_COUNT * sizeof *wide);
    size_t hits = 0;
    for (size_t i = 0; i < RAY_COUNT / 4; i++) {
        double expected =
            nearest_distance(scene, vec3_scale(vec3_load(rays[i].origin), 1 / packed->scale),
                             vec3_scale(vec3_load(rays[i].direction), 1 / packed->scale));
        CHECK(isfinite(expected) == (wide[i].triangle != NO_INDEX) &&
                  (expected <= 1) == wide[i].blocked,
              "ray %zu", i);
        if (isfinite(expected))
            CHECK_NEAR(wide[i].distance, expected, 1e-3);
        hits += isfinite(expected) != 0;
    }
    REQUIRE(hits > RAY_COUNT / 20);
    free(binary), free(wide), free(rays);
    packed_scene_release(packed);
    scene_destroy(scene);
}

TEST(no_ray_slips_through_the_vertices_and_edges_of_a_closed_mesh)
{
    uint64_t random = 5;
    Scene *scene = new_scene();
    add_sphere(scene, lambertian(1), ALL(0), 1, 64);
    PackedScene *packed = pack_and_destroy(scene);
    const Vertex *vertices = packed->common[SECTION_VERTICES].data;
    const Triangle *triangles = packed->common[SECTION_TRIANGLES].data;
    Question *rays = NEW_ARRAY(Question, RAY_COUNT);
    REQUIRE(rays);
    for (size_t i = 0; i < RAY_COUNT; i++) {
        const uint32_t *corners = triangles[random_below(&random, 64 * 64)].vertex;
        Vec3 from = vec3_load(vertices[corners[i % 3]].position),
             to = vec3_load(vertices[corners[(i + 1) % 3]].position);
        Vec3 target = vec3_advance(from, vec3_subtract(to, from), i % 2 ? random_unit(&random) : 0);
        vec3_store(rays[i].origin,
                   vec3_scale(random_point(&random), i % 4 ? 0.5 * packed->scale : 0));
        vec3_store(rays[i].direction, vec3_subtract(target, vec3_load(rays[i].origin)));
    }
    for (int wide = 0; wide < 2; wide++) {
        Answer *answers = ask(packed, wide ? "through_wide" : "through_binary", rays);
        for (size_t i = 0; i < RAY_COUNT; i++)
            CHECK_NEAR(answers[i].distance, 1, 1e-5);
        free(answers);
    }
    free(rays);
    packed_scene_release(packed);
}

// NOLINTNEXTLINE(misc-no-recursion)
static unsigned depth_below(const Bvh *bvh, uint32_t index)
{
    const BvhNode *node = &bvh->nodes[index];
    if (node->count)
        return 0;
    unsigned first = depth_below(bvh, node->first), second = depth_below(bvh, node->first + 1);
    return 1 + MAX_OF(first, second);
}

TEST(boxes_that_double_in_size_do_not_outgrow_the_stack)
{
    enum { COUNT = 400 };
    Box boxes[COUNT];
    for (int i = 0; i < COUNT; i++)
        boxes[i] = (Box){lanes_all(0), lanes_all(ldexpf(1, i % 100 - 60))};
    Bvh bvh;
    REQUIRE(bvh_build_boxes(&bvh, boxes, COUNT, BVH_MOST_LEVELS));
    REQUIRE(bvh.node_count == 2 * COUNT - 1 && depth_below(&bvh, 0) < BVH_MAX_DEPTH);
    REQUIRE(bvh.levels == depth_below(&bvh, 0));
    bvh_free(&bvh);
}

TEST(a_node_that_all_cores_partition_keeps_each_item_and_parts_them)
{
    enum { COUNT = 1100000 };
    uint64_t random = 9;
    Box *boxes = NEW_ARRAY(Box, COUNT);
    uint8_t *times_held = NEW_ARRAY(uint8_t, COUNT);
    REQUIRE(boxes && times_held);
    // The first third is in order, so that some slices lie wholly on one side.
    for (int i = 0; i < COUNT; i++) {
        float x = i < COUNT / 3 ? 1 - 3.0f * (float)i / COUNT : (float)random_unit(&random);
        boxes[i] = (Box){{x, 0, 0}, {x + 1e-4f, 1e-3f, 1e-3f}};
    }
    Bvh bvh;
    REQUIRE(bvh_build_boxes(&bvh, boxes, COUNT, BVH_MOST_LEVELS));
    for (int i = 0; i < COUNT; i++)
        REQUIRE(times_held[bvh.items[i]]++ == 0);
    const BvhNode *sides = &bvh.nodes[bvh.nodes->first];
    CHECK_NEAR(sides[0].high[0], 0.5, 0.1);
    CHECK_NEAR(sides[1].low[0], sides[0].high[0], 1e-3);
    bvh_free(&bvh);
    free(boxes), free(times_held);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool covers(const Bvh *bvh, uint32_t index, uint32_t triangle, Vec3 point)
{
    const BvhNode *node = &bvh->nodes[index];
    if (!bounds_contain((Bounds){vec3_load(node->low), vec3_load(node->high)}, point))
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        if (bvh->items[node->first + i] == triangle)
            return true;
    return !node->count && (covers(bvh, node->first, triangle, point) ||
                            covers(bvh, node->first + 1, triangle, point));
}

// Its walls are a few ulps off the axes, so a rounding error across one is a long way along it.
TEST(cutting_the_triangles_of_the_staircase_leaves_no_hole)
{
    Path path = shared_path("scenes/staircase.glb");
    SceneFile file = {0};
    scene_file_open(&file, path.text, NULL);
    scene_file_pack(&file, 0);
    const Section *sections = file.packed->common;
    BvhGeometry geometry = {.vertices = &sections[SECTION_VERTICES],
                            .triangles = &sections[SECTION_TRIANGLES]};
    uint32_t count = (uint32_t)(sections[SECTION_TRIANGLES].bytes / sizeof(Triangle));
    Bvh bvh;
    REQUIRE(bvh_build_triangles(&bvh, &(BvhTriangles){.geometry = &geometry,
                                                      .runs = &(TriangleRun){.count = count},
                                                      .run_count = 1,
                                                      .most_levels = BVH_MOST_LEVELS}));
    uint64_t random = 3;
    for (uint32_t triangle = 0; triangle < count; triangle++) {
        Vec3 corners[3];
        Lanes loaded[3];
        bvh_load_corners(&geometry, triangle, loaded);
        for (int i = 0; i < 3; i++)
            corners[i] = lanes_vec3(loaded[i]);
        for (size_t left = (size_t)(2e5 * vec3_length(triangle_perpendicular(corners))); left > 0;
             left--) {
            Vec3 point = corners[0];
            for (int i = 1; i < 3; i++)
                point = vec3_advance(point, vec3_subtract(corners[i], point), random_unit(&random));
            CHECK(covers(&bvh, 0, triangle, point), "a hole in triangle %u", triangle);
        }
    }
    bvh_free(&bvh);
    scene_file_free(&file);
}

RUN_TESTS(CASE(cutting_the_triangles_of_the_staircase_leaves_no_hole),
          CASE(trees_give_the_very_hit_of_brute_force), CASE(instances_agree_with_double_precision),
          CASE(no_ray_slips_through_the_vertices_and_edges_of_a_closed_mesh),
          CASE(a_node_that_all_cores_partition_keeps_each_item_and_parts_them),
          CASE(boxes_that_double_in_size_do_not_outgrow_the_stack))
