// Posing a scene in memory, against importing it at the same time.
#include <jansson.h>
#include <stdio.h>

#include "base/thread.h"
#include "import/import.h"
#include "scene/animation.h"
#include "scene/arrange.h"
#include "scene/share.h"
#include "support/check.h"

static const Transform z_up = {.x = {1, 0, 0}, .y = {0, 0, -1}, .z = {0, 1, 0}};

static Scene *load(const char *path, ImportOptions options)
{
    Error error;
    Scene *scene = import_scene(path, &options, &error);
    CHECK_OK(scene, error);
    return scene;
}

static ImportOptions at(double seconds)
{
    return (ImportOptions){.posed = true, .pose_seconds = seconds};
}

static void pose(Scene *scene, double seconds)
{
    Error error;
    CHECK_OK(scene_pose(scene, seconds, &error), error);
}

static bool same_bytes(const void *first, const void *second, size_t size)
{
    return !size || memcmp(first, second, size) == 0;
}

#define SAME(member) same_bytes(&a->member, &b->member, sizeof a->member)
#define SAME_LIST(list)                                                                            \
    (a->list.count == b->list.count &&                                                             \
     same_bytes(a->list.items, b->list.items, a->list.count * sizeof *a->list.items))

static bool same_mesh(const Mesh *a, const Mesh *b)
{
    return SAME_LIST(vertices) && SAME_LIST(extras) && SAME_LIST(triangles);
}

// Whether a mesh is instanced changes the film's bits.
static size_t users_of(const Scene *scene, uint32_t mesh)
{
    size_t count = 0;
    for (size_t i = 0; i < scene->objects.count; i++)
        count += scene->objects.items[i].mesh == mesh;
    return count;
}

static bool same_pose(const Scene *a, const Scene *b)
{
    bool same = a->objects.count == b->objects.count && a->lights.count == b->lights.count &&
                a->cameras.count == b->cameras.count && SAME(viewpoint.position);
    for (size_t i = 0; same && i < a->objects.count; i++) {
        uint32_t first = a->objects.items[i].mesh, second = b->objects.items[i].mesh;
        same = SAME(objects.items[i].transform) && users_of(a, first) == users_of(b, second) &&
               same_mesh(&a->meshes.items[first], &b->meshes.items[second]);
    }
    for (size_t i = 0; same && i < a->lights.count; i++)
        same = SAME(lights.items[i].position) && SAME(lights.items[i].direction);
    for (size_t i = 0; same && i < a->cameras.count; i++)
        same = SAME(cameras.items[i].position) && SAME(cameras.items[i].forward) &&
               SAME(cameras.items[i].up);
    return same;
}

static void check_poses(const char *path)
{
    static const double times[] = {0.3, 1.7, 0, -1, 0.3, 0.3, 100, 0.9};
    for (int variation = 0; variation < 4; variation++) {
        bool is_turned = variation & 1;
        Scene *scene = load(path, variation & 2 ? at(0.6) : (ImportOptions){0});
        Scene *start = load(path, at(0));
        if (is_turned) {
            scene_move(scene, &z_up);
            scene_move(start, &z_up);
        }
        bool has_moved = false;
        for (size_t i = 0; i < COUNT_OF(times); i++) {
            Scene *expected = load(path, at(times[i]));
            if (is_turned)
                scene_move(expected, &z_up);
            pose(scene, times[i]);
            CHECK(same_pose(scene, expected), "%s at %g s, variation %d", path, times[i],
                  variation);
            has_moved |= !same_pose(scene, start);
            scene_destroy(expected);
        }
        CHECK(has_moved, "%s stands still", path);
        scene_destroy(start);
        scene_destroy(scene);
    }
}

static json_t *load_everything(void)
{
    json_t *root = json_load_file(test_path("data/everything.gltf").text, 0, NULL);
    REQUIRE(root);
    return root;
}

static json_t *entry(json_t *object, const char *array, size_t index)
{
    return json_array_get(json_object_get(object, array), index);
}

static Path save(json_t *root)
{
    Path path = scratch_path("animated.gltf");
    REQUIRE(json_dump_file(root, path.text, 0) == 0);
    json_decref(root);
    return path;
}

// The sliding sign carries the first camera, a light and the instanced panes. Two more nodes show
// the cloth without its skin, and one of them morphs it.
static Path write_busy_scene(void)
{
    json_t *root = load_everything();
    json_object_del(root, "scene");
    json_object_del(root, "scenes");
    json_object_set_new(entry(root, "nodes", 11), "children", json_pack("[iii]", 6, 8, 10));
    for (int i = 0; i < 2; i++)
        json_array_append_new(json_object_get(root, "nodes"), json_pack("{si}", "mesh", 7));
    json_array_append_new(
        json_object_get(entry(root, "animations", 0), "channels"),
        json_pack("{sis{siss}}", "sampler", 1, "target", "node", 15, "path", "weights"));
    return save(root);
}

TEST(a_pose_equals_an_import_at_that_time)
{
    check_poses(test_path("data/everything.gltf").text);
    check_poses(write_busy_scene().text);
}

TEST(so_it_does_for_the_sample_models)
{
    static const char *const models[] = {
        "gltf/AnimatedMorphCube/glTF-Binary/AnimatedMorphCube.glb",
        "gltf/AnimatedMorphCube/glTF-Quantized/AnimatedMorphCube.gltf",
        "gltf/BoxAnimated/glTF-Binary/BoxAnimated.glb",
        "gltf/Fox/glTF-Binary/Fox.glb",
        "gltf/InterpolationTest/glTF-Binary/InterpolationTest.glb",
        "gltf/RiggedFigure/glTF/RiggedFigure.gltf",
#ifdef TESSERA_HAS_DRACO
        "gltf/RiggedFigure/glTF-Draco/RiggedFigure.gltf",
#endif
        "gltf/SimpleMorph/glTF/SimpleMorph.gltf",
    };
    for (size_t i = 0; i < COUNT_OF(models); i++)
        check_poses(shared_path(models[i]).text);
}

TEST(nodes_share_a_morphing_mesh_until_they_are_posed)
{
    Scene *scene = load(write_busy_scene().text, (ImportOptions){0});
    const Object *last = &scene->objects.items[scene->objects.count - 1];
    size_t mesh_count = scene->meshes.count;
    REQUIRE(last[-1].mesh == last->mesh);
    pose(scene, 1);
    REQUIRE(last[-1].mesh != last->mesh && scene->meshes.count == mesh_count);
    scene_destroy(scene);
}

TEST(a_pose_needs_no_file_and_keeps_edits)
{
    Path path = write_busy_scene();
    Scene *scene = load(path.text, (ImportOptions){0});
    Scene *expected = load(path.text, at(1));
    REQUIRE(remove(path.text) == 0);
    Scene *both[] = {scene, expected};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i]->objects.items[0].transform.origin.y = -3;
        both[i]->lights.items[1].direction = (Vec3){0, -1, 0};
        both[i]->cameras.items[1].position.x = 7;
        REQUIRE(scene_add_ground(both[i], (Bounds){.high = {1, 1, 1}}, -4));
    }
    scene->lights.items[0].intensity.x = 123;
    scene->cameras.items[0].lens_radius = 0.5;
    REQUIRE(!same_pose(scene, expected));
    pose(scene, 1);
    REQUIRE(same_pose(scene, expected));
    REQUIRE(scene->lights.items[0].intensity.x == 123 &&
            scene->cameras.items[0].lens_radius == 0.5);
    scene_destroy(expected);
    scene_destroy(scene);
}

static size_t meshes_replaced_by_pose(Scene *scene, double seconds)
{
    REQUIRE(scene_seal(scene));
    pose(scene, seconds);
    size_t count = 0;
    for (size_t i = 0; i < scene->meshes.count; i++)
        count += !scene->meshes.items[i].shared;
    return count;
}

TEST(only_meshes_whose_inputs_change_are_replaced)
{
    Scene *scene = load(test_path("data/everything.gltf").text, at(0.5));
    REQUIRE(meshes_replaced_by_pose(scene, 0.5) == 0);
    REQUIRE(meshes_replaced_by_pose(scene, 50) == 1);
    REQUIRE(meshes_replaced_by_pose(scene, 60) == 0);
    scene_destroy(scene);

    scene = load(test_path("data/everything.gltf").text, (ImportOptions){.animation = "slide"});
    REQUIRE(meshes_replaced_by_pose(scene, 1) == 0);
    scene_destroy(scene);

    scene = load(test_path("data/medley.gltf").text, at(1));
    REQUIRE(!scene->animation && scene->viewpoint.exists && meshes_replaced_by_pose(scene, 2) == 0);
    scene_destroy(scene);
}

static void pose_copy(void *context, size_t index)
{
    Scene **copies = context;
    Error error;
    for (int step = 200; step >= 0; step--)
        scene_pose(copies[index], 0.5 * (double)index + 0.01 * step, &error);
}

TEST(copies_are_posed_on_their_own_threads_and_outlive_the_source)
{
    Path path = write_busy_scene();
    Scene *source = load(path.text, (ImportOptions){0});
    scene_move(source, &z_up);
    REQUIRE(scene_seal(source));
    Scene *copies[3];
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        copies[i] = scene_create();
        REQUIRE(copies[i] && scene_copy(copies[i], source) && scene_copy(copies[i], source));
    }
    scene_destroy(source);
    parallel_for(COUNT_OF(copies), pose_copy, copies);
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        Scene *expected = load(path.text, at(0.5 * (double)i));
        scene_move(expected, &z_up);
        REQUIRE(same_pose(copies[i], expected));
        scene_destroy(expected);
        scene_destroy(copies[i]);
    }
}

TEST(a_broken_morph_target_fails_only_the_poses_that_use_it)
{
    json_t *root = load_everything();
    json_object_set_new(entry(root, "accessors", 8), "count", json_integer(3));
    Path path = save(root);
    Scene *scene = load(path.text, (ImportOptions){0});
    Scene *expected = load(path.text, at(0));
    pose(scene, 0);
    Error error;
    REQUIRE(!scene_pose(scene, 1, &error));
    CHECK_CONTAINS(error.message, "animated.gltf: meshes[7].primitives[0].targets[0].POSITION: "
                                  "accessors[8] has 3 elements");
    REQUIRE(!scene_pose(scene, NAN, &error) && error.status == STATUS_USAGE);
    REQUIRE(same_pose(scene, expected));
    scene_destroy(expected);
    scene_destroy(scene);
}

RUN_TESTS(CASE(a_pose_equals_an_import_at_that_time), CASE(so_it_does_for_the_sample_models),
          CASE(nodes_share_a_morphing_mesh_until_they_are_posed),
          CASE(a_pose_needs_no_file_and_keeps_edits),
          CASE(only_meshes_whose_inputs_change_are_replaced),
          CASE(copies_are_posed_on_their_own_threads_and_outlive_the_source),
          CASE(a_broken_morph_target_fails_only_the_poses_that_use_it))
