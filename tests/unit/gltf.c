// The glTF reader on good, wrong and cut files.
#include <jansson.h>

#include "base/file.h"
#include "import/gltf/meshopt_newer.h"
#include "support/rendering.h"

static Error warnings;

static void keep_warning(void *context, const char *message)
{
    (void)context;
    error_set(&warnings, STATUS_INPUT, "%s", message);
}

static const ImportOptions options = {.notifier = {keep_warning, NULL}};

static json_t *load_medley(void)
{
    json_t *root = json_load_file(test_path("data/medley.gltf").text, 0, NULL);
    REQUIRE(root);
    return root;
}

// Sets the value at a path such as "nodes/3/mesh" to some JSON, or removes it.
static void patch(json_t *root, const char *path, const char *value)
{
    char key[64] = "";
    size_t length = strcspn(path, "/");
    for (; memcpy(key, path, length), key[length] = 0, path[length];
         path += length + 1, length = strcspn(path, "/"))
        root = json_is_array(root) ? json_array_get(root, strtoul(key, NULL, 10))
                                   : json_object_get(root, key);
    json_t *parsed = value ? json_loads(value, JSON_DECODE_ANY, NULL) : NULL;
    REQUIRE((!value                ? json_object_del(root, key)
             : json_is_array(root) ? json_array_set_new(root, strtoul(key, NULL, 10), parsed)
                                   : json_object_set_new(root, key, parsed)) == 0);
}

// Releases the document.
static Scene *import_json(json_t *root, const ImportOptions *with, Error *error)
{
    char *text = json_dumps(root, 0);
    REQUIRE(text);
    warnings = (Error){0};
    Scene *scene = import_scene_bytes(scratch_path("a.gltf").text,
                                      (ByteView){(uint8_t *)text, strlen(text)}, with, error);
    free(text);
    json_decref(root);
    return scene;
}

TEST(values_arrive_as_authored)
{
    Error error;
    json_t *root = load_medley();
    patch(root, "nodes/2/children", "[3]");
    Scene *scene = import_json(root, &options, &error);
    CHECK_OK(scene, error);
    REQUIRE(scene->meshes.count == 5 && scene->objects.count == 6 &&
            scene->objects.items[3].mesh == scene->objects.items[4].mesh);
    Transform child = scene->objects.items[3].transform;
    CHECK_NEAR(child.origin.x, -0.8 + 0.6 * 0.9, 1e-12);
    CHECK_NEAR(child.y.y, 0.6 * 0.5, 1e-12);
    const Material *gem = &scene->materials.items[2];
    REQUIRE((gem->flags & MATERIAL_SOLID) && gem->values.ior == 1.7f &&
            gem->values.transmission == 1);
    CHECK_NEAR(gem->absorption[0], 2, 1e-6);
    CHECK_NEAR(scene->materials.items[1].values.emission[1], 10.8, 1e-5);
    CHECK_NEAR(scene->cameras.items[0].half_height, tan(0.35), 1e-6);
    CHECK_NEAR(scene->cameras.items[0].forward.y, -sin(M_PI / 9), 1e-3);
    CHECK_NEAR(scene->lights.items[0].cos_outer, cos(0.6), 1e-6);
    CHECK_NEAR(scene->lights.items[0].direction.y, -1, 1e-9);
    REQUIRE(scene->images.items[0].pixels.width == 2 &&
            scene->images.items[0].pixels.rgba[7] == 90 && !warnings.status);
    scene_destroy(scene);
}

TEST(faults_are_named_with_their_place)
{
    static const char *const faults[][3] = {
        {"asset/version", "\"1.0\"", "asset.version: glTF 1.0 is not supported"},
        {"asset/minVersion", "\"2.1\"", "asset.minVersion"},
        {"extensionsRequired", "[\"KHR_texture_basisu\"]", "KHR_texture_basisu"},
        {"asset", NULL, "asset: is missing"},
        {"extensionsRequired", "[\"EXT_magic\"]",
         "extensionsRequired[0]: the file needs EXT_magic"},
        {"scene", "4", "scene: there is no scenes[4]"},
        {"nodes/0/mesh", "-1", "nodes[0].mesh: expected a whole number"},
        {"nodes/0/scale", "[1, 2]", "nodes[0].scale: expected 3 numbers"},
        {"nodes/0/scale/1", "1e300", "nodes[0].scale[1]: the number is too large"},
        {"nodes/4/children", "[4]", "nodes[4]: the node is its own ancestor"},
        {"nodes/4/children", "[1, 1]", "nodes[4].children[1]: nodes[1] is already a child"},
        {"meshes/0/primitives/0/material", "5",
         "meshes[0].primitives[0].material: there is no materials[5]"},
        {"meshes/0/primitives/0/indices", "4",
         "accessors[4]: index 2 is 4, but there are only 4 vertices"},
        {"meshes/2/primitives/0/attributes/NORMAL", "0",
         "attributes.NORMAL: accessors[0] has 4 elements, but 6 are needed"},
        {"meshes/0/primitives/0/attributes/POSITION", "1", "POSITION: needs a VEC3"},
        {"accessors/3/count", "281474976710655", "accessors[3].count: 281474976710655 elements"},
        {"accessors/3/componentType", "5124", "accessors[3].componentType"},
        {"accessors/3", "{\"componentType\": 5126, \"type\": \"VEC3\", \"count\": 1e12}",
         "accessors[3].count: 1000000000000 is over the limit"},
        {"bufferViews/0/byteOffset", "9999", "bufferViews[0]: ends at byte 10047"},
        {"bufferViews/0/byteStride", "4", "bufferViews[0]: byteStride is 4"},
        {"buffers/0/byteLength", "9999",
         "buffers[0].byteLength: is 9999, but the data is cut short"},
        {"buffers/0/uri", "\"data:;base64,A?\"", "buffers[0].uri: character 2"},
        {"buffers/0/uri", "\"gone.bin\"", "gone.bin: there is no such file"},
        {"buffers/0/uri", "\"https://example.invalid/a.bin\"", "never read from the network"},
        {"images/1/uri", "\"data:;base64,iVBORw0KGgoAAAAN\"", "images[1]: damaged PNG"},
        {"materials/0/alphaMode", "\"GLASS\"", "materials[0].alphaMode: expected OPAQUE"},
        {"cameras/0/perspective/yfov", "0", "cameras[0].perspective.yfov: must be between"},
        {"extensions/KHR_lights_punctual/lights/1/type", "\"area\"",
         "KHR_lights_punctual.lights[1]: its type"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        json_t *root = load_medley();
        patch(root, faults[i][0], faults[i][1]);
        Error error;
        CHECK(!import_json(root, &options, &error), "%s was accepted", faults[i][0]);
        CHECK_CONTAINS(error.message, "a.gltf: ");
        CHECK_CONTAINS(error.message, faults[i][2]);
    }
}

TEST(what_can_be_done_without_is_a_warning)
{
    static const char *const gaps[][3] = {
        {"images/0/uri", "\"gone%20away.png\"", "gone away.png"},
        {"extensionsUsed/0", "\"EXT_magic\"", "EXT_magic"},
        {"meshes/0/primitives/0/mode", "1", "points and lines"},
    };
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        json_t *root = load_medley();
        patch(root, gaps[i][0], gaps[i][1]);
        Error error;
        Scene *scene = import_json(root, &options, &error);
        CHECK_OK(scene, error);
        CHECK_CONTAINS(warnings.message, gaps[i][2]);
        packed_scene_release(pack_and_destroy(scene));
    }
}

TEST(limits_are_exact)
{
    static const uint64_t needed[LIMIT_COUNT] = {[LIMIT_TRIANGLES] = 22,
                                                 [LIMIT_INSTANCES] = 6,
                                                 [LIMIT_DEPTH] = 2,
                                                 [LIMIT_IMAGE_PIXELS] = 4,
                                                 [LIMIT_TEXTURE_PIXELS] = 6};
    for (Limit limit = 0; limit < LIMIT_FILE_BYTES; limit++) {
        for (uint64_t short_by = 0; short_by < 2; short_by++) {
            ImportOptions limited = {0};
            limited.limits[limit] = needed[limit] - short_by;
            json_t *root = load_medley();
            patch(root, "nodes/2/children", "[3]");
            Error error;
            Scene *scene = import_json(root, &limited, &error);
            REQUIRE(short_by ? !scene : scene != NULL);
            if (short_by)
                CHECK_CONTAINS(error.message, import_limit_name(limit));
            scene_destroy(scene);
        }
    }
}

static Scene *import_everything(ImportOptions with, const char *path, const char *value,
                                Error *error)
{
    json_t *root = json_load_file(test_path("data/everything.gltf").text, 0, NULL);
    if (path)
        patch(root, path, value);
    return import_json(root, &with, error);
}

TEST(extensions_and_poses_arrive_as_authored)
{
    Error error;
    Scene *scene =
        import_everything((ImportOptions){.posed = true, .pose_seconds = 1, .variant = "antique"},
                          NULL, NULL, &error);
    CHECK_OK(scene, error);
    REQUIRE(pack_features(scene) == (FEATURE_COMMON & ~(FEATURE_CULLING | FEATURE_FIRST_HITS |
                                                        FEATURE_PASSES | FEATURE_DEEP_TEXTURES)) &&
            !scene->unsupported.count);
    const Material *materials = scene->materials.items;
    REQUIRE(materials[2].values.dispersion == 4 &&
            materials[4].values.translucency_color[1] == 0.5f);
    REQUIRE(materials[7].values.roughness == 0.25f && materials[7].values.ior == 0 &&
            materials[7].texture_mask == 1U << SLOT_SPECULAR_GLOSSINESS);
    CHECK_NEAR(materials[3].values.anisotropy_direction[1], sin(0.5), 1e-6);
    REQUIRE(scene->meshes.items[3].triangles.items->material == 7 &&
            scene->images.items[2].pixels.rgba[1] == 128);
    // Half-way along a spline that leaves (0, 0, 0) at 4 units a second and ends at (0, 2, 0).
    CHECK_AT(scene->objects.items[9].transform.origin, 1e-6, 1, 1, 0);
    // The skin ignores its own node. The knee has turned by 45 degrees, and the first corner is
    // half morphed.
    const Vertex *cloth = scene->meshes.items[scene->objects.items[10].mesh].vertices.items;
    CHECK_AT(scene->objects.items[10].transform.origin, 0, 0, 0, 0);
    CHECK_AT(vec3_load(cloth[0].position), 1e-6, -3, 0.75, 0);
    CHECK_AT(vec3_load(cloth[1].position), 1e-6, -2 + (1 + sqrt(0.5)) / 2, 0.25 + sqrt(0.5) / 2, 0);
    scene_destroy(scene);

    static const char *const faults[][3] = {
        {"skins/0/joints", "[13]",
         "accessors[6]: element 1 names joint 1, but the skin has only 1"},
        {"animations/0/samplers/0/interpolation", "\"WAVY\"",
         "samplers[0].interpolation: expected STEP"},
        {"animations/1/samplers/0/output", "5",
         "samplers[0].output: accessors[5] has 3 elements, but 6 are needed"},
        {"accessors/8/count", "3",
         "targets[0].POSITION: accessors[8] has 3 elements, but 4 are needed"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        REQUIRE(!import_everything((ImportOptions){.posed = true, .pose_seconds = 1}, faults[i][0],
                                   faults[i][1], &error));
        CHECK_CONTAINS(error.message, faults[i][2]);
    }
    REQUIRE(!import_everything((ImportOptions){.animation = "fly"}, NULL, NULL, &error) &&
            error.status == STATUS_USAGE);
    CHECK_CONTAINS(error.message, "no animation \"fly\"; the file has 0 \"bend\", 1 \"slide\"");
}

TEST(items_have_their_names)
{
    json_t *root = json_load_file(test_path("data/everything.gltf").text, 0, NULL);
    patch(root, "nodes/0/name", "7");
    patch(root, "meshes/0/name", "\"slab\"");
    patch(root, "materials/2/name", "\"crystal\"");
    patch(root, "images/0/name", "\"paint\"");
    Error error;
    Scene *scene = import_json(root, &options, &error);
    CHECK_OK(scene, error);
    assert_string_equal(scene_item_name(scene, ITEM_OBJECT, 0), "slab");
    assert_string_equal(scene_item_name(scene, ITEM_OBJECT, 4), "mirrored gold");
    assert_string_equal(scene_item_name(scene, ITEM_MESH, 0), "slab");
    assert_string_equal(scene_item_name(scene, ITEM_MATERIAL, 2), "crystal");
    assert_string_equal(scene_item_name(scene, ITEM_TEXTURE, 0), "paint");
    assert_string_equal(scene_item_name(scene, ITEM_LIGHT, 1), "sun");
    // Instances share one copy, until one is renamed.
    REQUIRE(scene_item_name(scene, ITEM_OBJECT, 6) == scene_item_name(scene, ITEM_OBJECT, 8));
    REQUIRE(scene_name_item(scene, ITEM_OBJECT, 7, "middle"));
    assert_string_equal(scene_item_name(scene, ITEM_OBJECT, 7), "middle");
    assert_string_equal(scene_item_name(scene, ITEM_OBJECT, 8), "panes");
    scene_destroy(scene);
}

TEST(a_hidden_node_hides_all_below_it)
{
    json_t *root = load_medley();
    patch(root, "nodes/2/children", "[3]");
    patch(root, "nodes/2/extensions", "{\"KHR_node_visibility\": {\"visible\": false}}");
    Error error;
    Scene *scene = import_json(root, &options, &error);
    CHECK_OK(scene, error);
    size_t shown = 0;
    for (size_t i = 0; i < scene->objects.count; i++)
        shown += !scene->objects.items[i].hidden;
    REQUIRE(shown == 4);
    scene_destroy(scene);
}

// Its values run from (0, 0, 0) to (9, 0, 0) in a second.
static Scene *import_pointer(const char *pointer, double seconds)
{
    json_t *root = json_load_file(test_path("data/cases/newer-gltf/pointer.gltf").text, 0, NULL);
    patch(root, "animations/0/channels/0/target/extensions/KHR_animation_pointer/pointer", pointer);
    Error error;
    Scene *scene = import_json(
        root,
        &(ImportOptions){.posed = true, .pose_seconds = seconds, .notifier = options.notifier},
        &error);
    CHECK_OK(scene, error);
    return scene;
}

TEST(pointers_animate_materials_or_are_named)
{
    Scene *scene = import_pointer("\"/materials/0/emissiveFactor\"", 0.1);
    CHECK_AT(vec3_load(scene->materials.items->values.emission), 1e-6, 0.9, 0, 0);
    scene_destroy(scene);
    scene_destroy(import_pointer("\"/extensions/EXT_magic/wand\"", 0.1));
    CHECK_CONTAINS(warnings.message, "/extensions/EXT_magic/wand");
}

TEST(a_mirrored_skin_keeps_its_front)
{
    for (int is_mirrored = 0; is_mirrored < 2; is_mirrored++) {
        Error error;
        Scene *scene = import_everything((ImportOptions){0}, "nodes/13/scale",
                                         is_mirrored ? "[-1, 1, 1]" : "[1, 1, 1]", &error);
        CHECK_OK(scene, error);
        Vec3 corners[3];
        mesh_corners(&scene->meshes.items[scene->objects.items[10].mesh], 0, corners);
        CHECK_AT(vec3_normalize(triangle_perpendicular(corners)), 1e-6, 0, 1, 0);
        scene_destroy(scene);
    }
}

TEST(a_shared_accessor_counts_each_time_before_any_is_read)
{
    json_t *root = load_medley();
    json_t *primitives =
        json_object_get(json_array_get(json_object_get(root, "meshes"), 0), "primitives");
    patch(root, "accessors/0", "{\"componentType\": 5126, \"type\": \"VEC3\", \"count\": 3e6}");
    patch(root, "meshes/0/primitives/0", "{\"attributes\": {\"POSITION\": 0}}");
    for (int i = 0; i < 999; i++)
        REQUIRE(json_array_append(primitives, json_array_get(primitives, 0)) == 0);
    Error error;
    REQUIRE(!import_json(root, &options, &error));
    CHECK_CONTAINS(error.message, "meshes[0]: 1000000000 is over the limit");
}

// meshoptimizer 1.0 made the file from these numbers, and the pairs of colours.
TEST(newer_meshopt_data_decodes_as_its_encoder_means_it)
{
    Buffer packed;
    Error error;
    CHECK_OK(file_read(test_path("data/meshopt-version-1.bin").text, &packed, &error), error);
    uint32_t words[300][4];
    for (size_t size = 0; size < packed.size; size++)
        REQUIRE(!meshopt_newer_decode_attributes((uint8_t *)words, 300, 16,
                                                 (ByteView){packed.data, size}));
    REQUIRE(meshopt_newer_decode_attributes((uint8_t *)words, 300, 16, buffer_view(&packed)));
    for (uint32_t i = 0; i < 300; i++) {
        uint32_t scrambled = i * i * 2654435761U;
        REQUIRE(words[i][0] == i * 0x01020003U);
        REQUIRE(words[i][1] == ((i * 300 & 0xffff) | (60000 - i * i / 2) << 16));
        REQUIRE(words[i][2] == ((scrambled & 0xff) << 13 | 0x3f000000));
        REQUIRE(words[i][3] == (i > 255 ? scrambled : i / 7));
    }
    buffer_free(&packed);
    uint8_t bytes[] = {22, 25, 247, 63, 30, 234, 2, 41};
    meshopt_newer_decode_colors(bytes, 2, 4);
    uint16_t shorts[] = {1434, 1638, 64922, 4095, 1945, 64103, 102, 2662};
    meshopt_newer_decode_colors((uint8_t *)shorts, 2, 8);
    const int decoded[2][8] = {{227, 53, 24, 255, 24, 129, 202, 77},
                               {58990, 13123, 6562, 65535, 6562, 32759, 52428, 19652}};
    for (int i = 0; i < 8; i++) { // The specification leaves the last unit open.
        CHECK_NEAR(bytes[i], decoded[0][i], 1);
        CHECK_NEAR(shorts[i], decoded[1][i], 1);
    }
}

static void refuse_every_cut(const char *path)
{
    Buffer content;
    Error error;
    CHECK_OK(file_read(path, &content, &error), error);
    for (size_t size = 0; size + 1 < content.size; size++) {
        uint8_t *cut =
            memory_copy(content.data, size, 1); // So that a sanitizer sees a read past it.
        CHECK(!import_scene_bytes(path, (ByteView){cut, size}, &options, &error), "cut at %zu",
              size);
        CHECK_CONTAINS(error.message, path);
        free(cut);
    }
    buffer_free(&content);
}

TEST(a_cut_text_file_is_refused)
{
    refuse_every_cut(test_path("data/medley.gltf").text);
}

TEST(a_cut_binary_file_is_refused)
{
    refuse_every_cut(shared_path("scenes/cornell-box.glb").text);
}

TEST(volume_scatter_divides_the_attenuation)
{
    const char text[] = "{\"asset\": {\"version\": \"2.0\"}, \"materials\": [{\"extensions\": {"
                        "\"KHR_materials_volume\": {\"thicknessFactor\": 1, "
                        "\"attenuationDistance\": 2, \"attenuationColor\": [0.5, 0.5, 0.25]},"
                        "\"KHR_materials_volume_scatter\": {\"multiscatterColor\": [0, 1, 0.5], "
                        "\"scatterAnisotropy\": 0.3}}}]}";
    Error error;
    Scene *scene = import_scene_bytes("wax.gltf", (ByteView){(const uint8_t *)text, strlen(text)},
                                      &options, &error);
    CHECK_OK(scene, error);
    const Material *wax = scene->materials.items;
    CHECK_AT(vec3_load(wax->medium.scattering), 2e-3, 0, M_LN2 / 2, 0.912 * M_LN2);
    CHECK_AT(vec3_load(wax->absorption), 2e-3, 0.5, 0, 0.088);
    CHECK_NEAR(wax->medium.anisotropy, 0.3, 1e-6);
    REQUIRE(!scene->unsupported.count);
    scene_destroy(scene);
}

RUN_TESTS(CASE(volume_scatter_divides_the_attenuation), CASE(values_arrive_as_authored),
          CASE(faults_are_named_with_their_place), CASE(what_can_be_done_without_is_a_warning),
          CASE(limits_are_exact), CASE(extensions_and_poses_arrive_as_authored),
          CASE(items_have_their_names), CASE(a_hidden_node_hides_all_below_it),
          CASE(pointers_animate_materials_or_are_named), CASE(a_mirrored_skin_keeps_its_front),
          CASE(a_shared_accessor_counts_each_time_before_any_is_read),
          CASE(newer_meshopt_data_decodes_as_its_encoder_means_it),
          CASE(a_cut_text_file_is_refused), CASE(a_cut_binary_file_is_refused))
