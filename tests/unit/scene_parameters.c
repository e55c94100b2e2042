// Each row of the tables of parameters, and what the editing functions promise the rest of the
// library. Nothing here renders.
#include <stdio.h>
#include <string.h>

#include "api/item.h"
#include "base/file.h"
#include "scene/hash.h"
#include "scene/share.h"
#include "support/check.h"

static const struct {
    TesseraKind kind;
    const ParameterTable *table;
    const char *heading;
} kinds[] = {{TESSERA_OBJECT, &object_parameters, "\n## Objects\n"},
             {TESSERA_MATERIAL, &material_parameters, "\n## Materials\n"},
             {TESSERA_TEXTURE, &texture_parameters, "\n## Textures\n"},
             {TESSERA_LIGHT, &light_parameters, "\n## Lights\n"},
             {TESSERA_CAMERA, &camera_parameters, "\n## Cameras\n"},
             {TESSERA_ENVIRONMENT, &environment_parameters, "\n## The environment\n"}};

static TesseraError failure;

static void set(TesseraScene *scene, TesseraId id, const char *name, const double *values,
                size_t count)
{
    CHECK_OK(tessera_scene_set(scene, id, name, values, count, &failure), failure);
}

static void set_one(TesseraScene *scene, TesseraId id, const char *name, double value)
{
    set(scene, id, name, &value, 1);
}

static void expect(const TesseraScene *scene, TesseraId id, const char *name, const double *values,
                   size_t count)
{
    double got[MOST_PARAMETER_VALUES];
    CHECK_OK(tessera_scene_get(scene, id, name, got, count, &failure), failure);
    for (size_t i = 0; i < count; i++) {
        double tolerance = values[i] > 1e6 ? 0 : 2e-6 * fmax(fabs(values[i]), 1); // Ids are exact.
        CHECK(fabs(got[i] - values[i]) <= tolerance, "%s[%zu] is %.9g, not %.9g", name, i, got[i],
              values[i]);
    }
}

static void expect_one(const TesseraScene *scene, TesseraId id, const char *name, double value)
{
    expect(scene, id, name, &value, 1);
}

static uint64_t hash_of(const TesseraScene *scene)
{
    return scene_content_hash(public_scene_content(scene));
}

// With an item of each kind. The object has the first of two meshes.
static TesseraScene *small_scene(void)
{
    TesseraSceneOptions options = {.size = sizeof options,
                                   .environment_color = (float[3]){1, 1, 1}};
    TesseraScene *scene = tessera_scene_create(&options, NULL);
    for (TesseraKind kind = TESSERA_OBJECT; kind <= TESSERA_CAMERA; kind++)
        REQUIRE(tessera_scene_add(scene, kind, NULL, NULL));
    REQUIRE(tessera_scene_add(scene, TESSERA_MESH, NULL, NULL));
    set_one(scene, tessera_scene_item(scene, TESSERA_OBJECT, 0), "mesh",
            tessera_scene_item(scene, TESSERA_MESH, 0));
    return scene;
}

// Values that are not the default, in the form that a get gives.
static void choose_values(const TesseraScene *scene, const Parameter *parameter, double *values)
{
    static const struct {
        const char *name;
        double values[MOST_PARAMETER_VALUES];
    } constrained[] = {
        {"transform", {1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 10, 0, 11, 12, 13, 1}},
        {"attenuation", {0.5, 0.75, 1, 3}},
        {"direction", {0.6, 0, 0.8}},
        {"orientation", {0.6, 0, 0.8, 0, -1, 0}},
        {"shutter_poses", {1, 2, 3, 0.6, 0, 0.8, 0, -1, 0, 4, 5, 6, 0, 0, 1, 1, 0, 0}}};
    for (size_t i = 0; i < parameter->count; i++)
        values[i] = fmax(parameter->least, 0) + 0.35 + 0.1 * (double)i;
    if (parameter->type == PARAMETER_CHOICE)
        values[0] = parameter->most;
    if (parameter->type == PARAMETER_MESH)
        values[0] = tessera_scene_item(scene, TESSERA_MESH, 1);
    if (parameter->type == PARAMETER_TEXTURE)
        values[0] = tessera_scene_item(scene, TESSERA_TEXTURE, 0);
    if (parameter->type == PARAMETER_OBJECT)
        values[0] = tessera_scene_item(scene, TESSERA_OBJECT, 0);
    for (size_t i = 0; i < COUNT_OF(constrained); i++)
        if (strcmp(parameter->name, constrained[i].name) == 0)
            memcpy(values, constrained[i].values, sizeof constrained[i].values);
}

// Makes the item of the type that has the parameter, and reads it.
static void read_default(TesseraScene *scene, TesseraId id, const Parameter *parameter,
                         double *values)
{
    if (tessera_scene_get(scene, id, parameter->name, values, parameter->count, NULL))
        return;
    set_one(scene, id, "type", 1);
    REQUIRE(tessera_scene_get(scene, id, parameter->name, values, parameter->count, NULL));
}

static void check_round_trip(TesseraKind kind, const ParameterTable *table,
                             const Parameter *parameter)
{
    TesseraScene *scene = small_scene(), *untouched = small_scene();
    TesseraId id = tessera_scene_item(scene, kind, 0);
    double values[MOST_PARAMETER_VALUES];
    read_default(scene, id, parameter, values);
    read_default(untouched, id, parameter, values);
    REQUIRE(hash_of(scene) == hash_of(untouched));

    choose_values(scene, parameter, values);
    values[parameter->count - 1] = NAN;
    REQUIRE(!tessera_scene_set(scene, id, parameter->name, values, parameter->count, NULL));
    REQUIRE(hash_of(scene) == hash_of(untouched));

    choose_values(scene, parameter, values);
    set(scene, id, parameter->name, values, parameter->count);
    expect(scene, id, parameter->name, values, parameter->count);
    CHECK(hash_of(scene) != hash_of(untouched), "%s is not in the hash", parameter->name);

    for (const Parameter *other = table->rows; other < table->rows + table->count; other++) {
        bool may_change = other == parameter || (other->applies && parameter == table->rows);
        if (!may_change &&
            tessera_scene_get(untouched, id, other->name, values, other->count, NULL))
            expect(scene, id, other->name, values, other->count);
    }
    tessera_scene_destroy(scene);
    tessera_scene_destroy(untouched);
}

TEST(each_parameter_reads_back_changes_the_hash_and_leaves_the_others)
{
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        for (size_t i = 0; i < kinds[k].table->count; i++)
            check_round_trip(kinds[k].kind, kinds[k].table, &kinds[k].table->rows[i]);
}

TEST(the_manual_lists_each_parameter_under_its_kind)
{
    Buffer page;
    Error error;
    CHECK_OK(file_read(test_path("../docs/building-scenes.md").text, &page, &error), error);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        const char *section = strstr(buffer_text(&page), kinds[k].heading);
        CHECK(section, "there is no %s", kinds[k].heading);
        const char *end = strstr(section + 1, "\n## ");
        for (size_t i = 0; i < kinds[k].table->count; i++) {
            const Parameter *parameter = &kinds[k].table->rows[i];
            char row[128];
            if (parameter->type == PARAMETER_TEXTURE)
                snprintf(row, sizeof row, "\n| `%s` |", parameter->name);
            else
                snprintf(row, sizeof row, "\n| `%s` | %zu |", parameter->name, parameter->count);
            const char *found = strstr(section, row);
            CHECK(found && (!end || found < end), "the page lacks %s", row);
        }
    }
    buffer_free(&page);
}

TEST(mirrored_and_flattened_textures_read_back)
{
    static const double transforms[][5] = {{0, 1, 0, 1, -1},  {1, 0, 0, -1, 1}, {0, 0, 2.5, 2, 3},
                                           {0, 0, -1, -2, 3}, {0, 0, 1, 0, 3},  {0, 0, 0, 0, 0}};
    TesseraScene *scene = small_scene();
    TesseraId texture = tessera_scene_item(scene, TESSERA_TEXTURE, 0);
    for (size_t i = 0; i < COUNT_OF(transforms); i++) {
        set(scene, texture, "uv_transform", transforms[i], 5);
        expect(scene, texture, "uv_transform", transforms[i], 5);
    }
    tessera_scene_destroy(scene);
}

TEST(an_object_without_a_mesh_is_absent_but_reports_what_was_set)
{
    TesseraScene *scene = small_scene();
    TesseraId id = tessera_scene_add(scene, TESSERA_OBJECT, NULL, NULL);
    const Object *object = &public_scene_content(scene)->objects.items[1];
    TesseraId mesh = 0;
    bool hidden = false;
    // Takes each way between the four states.
    for (const char *step = "mhmhhmhmm"; *step; step++) {
        expect_one(scene, id, "mesh", mesh);
        expect_one(scene, id, "hidden", hidden);
        REQUIRE(object->hidden == (hidden || !mesh));
        if (*step == 'm') {
            mesh = mesh ? 0 : tessera_scene_item(scene, TESSERA_MESH, 1);
            set_one(scene, id, "mesh", mesh);
        } else {
            hidden = !hidden;
            set_one(scene, id, "hidden", hidden);
        }
    }
    tessera_scene_destroy(scene);
}

TEST(only_the_first_place_of_the_first_camera_is_the_viewpoint)
{
    TesseraScene *scene = small_scene();
    const Viewpoint *viewpoint = &public_scene_content(scene)->viewpoint;
    TesseraId first = tessera_scene_item(scene, TESSERA_CAMERA, 0);
    set(scene, tessera_scene_add(scene, TESSERA_CAMERA, NULL, NULL), "position",
        (double[3]){9, 9, 9}, 3);
    set_one(scene, first, "yfov", 1);
    REQUIRE(!viewpoint->exists);
    set(scene, first, "position", (double[3]){1, 2, 3}, 3);
    set(scene, first, "position", (double[3]){4, 5, 6}, 3);
    REQUIRE(viewpoint->exists);
    CHECK_AT(viewpoint->position, 0, 1, 2, 3);
    tessera_scene_destroy(scene);
}

static void set_arrays(TesseraScene *scene, int which, uint8_t value)
{
    TesseraGeometry geometry = {.size = sizeof geometry,
                                .vertex_count = 3,
                                .triangle_count = 1,
                                .positions = (float[9]){value}};
    TesseraPixels pixels = {
        .size = sizeof pixels, .width = 1, .height = 1, .channels = 1, .bytes = &value};
    const TesseraKind owners[] = {TESSERA_MESH, TESSERA_TEXTURE, TESSERA_ENVIRONMENT};
    TesseraId id = tessera_scene_item(scene, owners[which], 0);
    CHECK_OK(which ? tessera_scene_set_pixels(scene, id, &pixels, &failure)
                   : tessera_scene_set_geometry(scene, id, &geometry, &failure),
             failure);
}

TEST(new_arrays_are_sealed_and_leave_a_copy_of_the_scene_as_it_was)
{
    TesseraScene *scene = small_scene();
    const Scene *content = public_scene_content(scene);
    for (int which = 0; which < 3; which++)
        set_arrays(scene, which, 1);
    REQUIRE(content->meshes.items[0].shared && content->meshes.items[1].shared);
    REQUIRE(content->images.items[0].shared && content->environment.shared);
    Scene *copy = scene_create();
    REQUIRE(copy && scene_copy(copy, content));
    uint64_t before = hash_of(scene);
    for (int which = 0; which < 3; which++) {
        set_arrays(scene, which, 255);
        REQUIRE(hash_of(scene) != before);
        REQUIRE(copy->meshes.items[0].vertices.items[0].position[0] == 1);
        REQUIRE(copy->images.items[0].pixels.rgba[0] == 1 && copy->environment.map.rgb[0] < 0.5f);
        // It is equal again only if the mesh uses the same default material each time.
        set_arrays(scene, which, 1);
        REQUIRE(hash_of(scene) == before);
    }
    REQUIRE(scene_content_hash(copy) == before);
    scene_destroy(copy);
    tessera_scene_destroy(scene);
}

TEST(a_scene_has_the_hash_of_its_file_until_a_change_succeeds)
{
    TesseraScene *scene = tessera_scene_load(test_path("data/everything.gltf").text, NULL, NULL);
    REQUIRE(scene);
    uint64_t of_file = public_scene_content(scene)->content_hash;
    TesseraId material = tessera_scene_item(scene, TESSERA_MATERIAL, 0);
    REQUIRE(!tessera_scene_set(scene, material, "metallic", &(double){2}, 1, NULL));
    REQUIRE(hash_of(scene) == of_file);
    set_one(scene, material, "metallic", 0.123);
    REQUIRE(hash_of(scene) != of_file);
    tessera_scene_destroy(scene);
}

TEST(a_long_camera_name_is_kept_whole)
{
    char name[300] = "";
    memset(name, 'n', sizeof name - 1);
    TesseraScene *scene = small_scene();
    TesseraId camera = tessera_scene_add(scene, TESSERA_CAMERA, name, NULL);
    assert_string_equal(tessera_scene_name(scene, camera), name);
    REQUIRE(tessera_scene_find(scene, TESSERA_CAMERA, name) == camera);
    assert_string_equal(tessera_scene_name(scene, tessera_scene_item(scene, TESSERA_CAMERA, 0)),
                        "");
    tessera_scene_destroy(scene);
}

RUN_TESTS(CASE(each_parameter_reads_back_changes_the_hash_and_leaves_the_others),
          CASE(the_manual_lists_each_parameter_under_its_kind),
          CASE(mirrored_and_flattened_textures_read_back),
          CASE(an_object_without_a_mesh_is_absent_but_reports_what_was_set),
          CASE(only_the_first_place_of_the_first_camera_is_the_viewpoint),
          CASE(new_arrays_are_sealed_and_leave_a_copy_of_the_scene_as_it_was),
          CASE(a_scene_has_the_hash_of_its_file_until_a_change_succeeds),
          CASE(a_long_camera_name_is_kept_whole))
