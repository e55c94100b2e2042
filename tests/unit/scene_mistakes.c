// What the public functions say of wrong edits to a scene.
#include <math.h>
#include <string.h>

#include "support/sample_scene.h"

#define REFUSED(call, words)                                                                       \
    do {                                                                                           \
        failure = (TesseraError){0};                                                               \
        REQUIRE(!(call) && failure.status == TESSERA_ERROR_USAGE);                                 \
        CHECK_CONTAINS(failure.message, words);                                                    \
    } while (0)

#define SET_REFUSED(words, id, name, ...)                                                          \
    REFUSED(tessera_scene_set(scene, id, name, (double[]){__VA_ARGS__},                            \
                              COUNT_OF(((double[]){__VA_ARGS__})), &failure),                      \
            words)

static void make_mistakes_in_parameters(TesseraScene *scene)
{
    TesseraId paper = find(scene, TESSERA_MATERIAL, "paper");
    TesseraId copy = find(scene, TESSERA_OBJECT, "copy"), bulb = find(scene, TESSERA_LIGHT, "bulb");
    TesseraId eye = find(scene, TESSERA_CAMERA, "eye"), sheet = find(scene, TESSERA_MESH, "sheet");
    SET_REFUSED("material 12 \"paper\": roughness is 2; expected 0 to 1", paper, "roughness", 2);
    SET_REFUSED("base_color[2] is nan", paper, "base_color", 0, 0, NAN, 1);
    SET_REFUSED("base_color has 4 values, but count is 3", paper, "base_color", 0, 0, 0);
    SET_REFUSED("\"rouhgness\"; the nearest is roughness", paper, "rouhgness", 0);
    SET_REFUSED("the nearest is sheen_color", paper, "sheenColorFactor", 0);
    SET_REFUSED("the nearest is attenuation", paper, "attenuation_distance", 0);
    SET_REFUSED("attenuation[1] is 2; expected 0 to 1", paper, "attenuation", 1, 2, 1, 5);
    SET_REFUSED("alpha_mode is 0.5; expected 0 (opaque)", paper, "alpha_mode", 0.5);
    SET_REFUSED("normal_texture: light 0 \"bulb\": expected the id of a texture", paper,
                "normal_texture", bulb);
    TesseraId lamp = tessera_scene_item(scene, TESSERA_MATERIAL, 1);
    SET_REFUSED("material 1: unlit: an unlit material cannot", lamp, "unlit", 1);
    SET_REFUSED("cull_back_faces cannot", lamp, "cull_back_faces", 1);
    SET_REFUSED("mesh: 3 is not the id", copy, "mesh", 3);
    SET_REFUSED("mesh 112, but this scene has 14", copy, "mesh", sheet + 100);
    SET_REFUSED("mesh is -1; expected an id", copy, "mesh", -1);
    SET_REFUSED("mesh is nan", copy, "mesh", NAN);
    SET_REFUSED("by columns", copy, "transform", 1, 0, 0, 5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
    SET_REFUSED("hidden is 2; expected 0 or 1", copy, "hidden", 2);
    SET_REFUSED("direction is zero", bulb, "direction", 0, 0, 0);
    SET_REFUSED("position[0] is inf", bulb, "position", INFINITY, 0, 0);
    SET_REFUSED("outer_cone_angle: only a spot light", bulb, "outer_cone_angle", 0.1);
    SET_REFUSED("yfov is 40", eye, "yfov", 40);
    SET_REFUSED("ymag: only an orthographic", eye, "ymag", 1);
    SET_REFUSED("direction is zero", eye, "orientation", 0, 0, 0, 0, 1, 0);
    SET_REFUSED("a mesh has none", sheet, "hidden", 1);
    SET_REFUSED("the environment: color[0] is -1",
                tessera_scene_item(scene, TESSERA_ENVIRONMENT, 0), "color", -1, 0, 0);
    SET_REFUSED("0 is not the id", 0, "hidden", 1);
    SET_REFUSED("is not the id", UINT32_MAX, "hidden", 1);
    SET_REFUSED("`parameter` is NULL", copy, NULL, 1);
    double value;
    REFUSED(tessera_scene_get(scene, copy, "transform", &value, 1, &failure), "has 16 values");
    REFUSED(tessera_scene_get(scene, eye, "ymag", &value, 1, &failure), "only an orthographic");
    REFUSED(tessera_scene_get(scene, copy, "hidden", NULL, 1, &failure), "`values` is NULL");
    REFUSED(tessera_scene_get(NULL, copy, "hidden", &value, 1, &failure), "`scene` is NULL");
    REFUSED(tessera_scene_add(scene, TESSERA_ENVIRONMENT, NULL, &failure), "just one");
    REFUSED(tessera_scene_add(scene, (TesseraKind)0, NULL, &failure), "kind is 0");
    REQUIRE(!tessera_scene_name(scene, sheet + 100));
    REQUIRE(!tessera_scene_find(scene, TESSERA_MESH, "paper"));
    REQUIRE(!tessera_scene_item(scene, TESSERA_ENVIRONMENT, 1));
}

#define GEOMETRY_REFUSED(words, ...)                                                               \
    do {                                                                                           \
        TesseraGeometry geometry = bare_square();                                                  \
        (__VA_ARGS__);                                                                             \
        REFUSED(tessera_scene_set_geometry(scene, sheet, &geometry, &failure), words);             \
    } while (0)

static void make_mistakes_in_geometry(TesseraScene *scene)
{
    TesseraId sheet = find(scene, TESSERA_MESH, "sheet");
    const TesseraId mixed[3] = {0, sheet};
    const float flawed[16] = {[5] = NAN}, bright[16] = {[15] = 2};
    GEOMETRY_REFUSED("mesh 12 \"sheet\": triangle 1: it uses vertex 3", geometry.vertex_count = 3);
    GEOMETRY_REFUSED("it uses vertex 4", geometry.indices = NULL);
    GEOMETRY_REFUSED("vertex_count is 0", geometry.vertex_count = 0);
    GEOMETRY_REFUSED("positions is NULL", geometry.positions = NULL);
    GEOMETRY_REFUSED("vertex 1: its position is nan", geometry.positions = flawed);
    GEOMETRY_REFUSED("vertex 1: its normal", geometry.normals = flawed);
    GEOMETRY_REFUSED("vertex 2: its uv", geometry.uvs = flawed);
    GEOMETRY_REFUSED("vertex 2: its second uv", geometry.second_uvs = flawed);
    GEOMETRY_REFUSED("vertex 1: its tangent", geometry.normals = square.normals,
                     geometry.tangents = flawed);
    GEOMETRY_REFUSED("vertex 3: its colour is 2", geometry.colors = bright);
    GEOMETRY_REFUSED("materials is NULL", geometry.material_count = 1);
    GEOMETRY_REFUSED("material_count is 3", geometry.materials = mixed,
                     geometry.material_count = 3);
    GEOMETRY_REFUSED("materials[1]: mesh 12 \"sheet\": expected the id of a material",
                     geometry.materials = mixed, geometry.material_count = 2);
    GEOMETRY_REFUSED("sizeof(TesseraGeometry)", geometry.size = 0);
    TesseraId copy = find(scene, TESSERA_OBJECT, "copy");
    REFUSED(tessera_scene_set_geometry(scene, copy, NULL, &failure), "expected the id of a mesh");
}

#define PIXELS_REFUSED(words, id, across, down, ...)                                               \
    REFUSED(tessera_scene_set_pixels(scene, id,                                                    \
                                     &(TesseraPixels){.size = sizeof(TesseraPixels),               \
                                                      .width = (across),                           \
                                                      .height = (down),                            \
                                                      .channels = __VA_ARGS__},                    \
                                     &failure),                                                    \
            words)

static void make_mistakes_in_pixels(TesseraScene *scene)
{
    TesseraId texture = tessera_scene_item(scene, TESSERA_TEXTURE, 0);
    TesseraId sky = tessera_scene_item(scene, TESSERA_ENVIRONMENT, 0);
    const float floats[4] = {0.5f, 2, NAN, 0};
    PIXELS_REFUSED("texture 0: give either", texture, 1, 1, 1);
    PIXELS_REFUSED("give either", texture, 1, 1, 1, .bytes = texels[0], .floats = floats);
    PIXELS_REFUSED("height is 0", texture, 1, 0, 1, .bytes = texels[0]);
    PIXELS_REFUSED("channels is 2", texture, 1, 1, 2, .bytes = texels[0]);
    PIXELS_REFUSED("texture 0: pixel 0,1: a value is nan", texture, 2, 2, 1, .floats = floats);
    PIXELS_REFUSED("the environment: pixel 0,1: a value is nan", sky, 2, 2, 1, .floats = floats);
    PIXELS_REFUSED("expected the id of a texture", find(scene, TESSERA_LIGHT, "bulb"), 1, 1, 1,
                   .bytes = texels[0]);
}

TEST(mistakes_are_named_and_change_nothing)
{
    TesseraScene *scene = build(), *expected = build();
    make_mistakes_in_parameters(scene);
    make_mistakes_in_geometry(scene);
    make_mistakes_in_pixels(scene);
    REQUIRE(films_are_equal(scene, expected, "eye"));
    tessera_scene_destroy(scene);
    tessera_scene_destroy(expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(mistakes_are_named_and_change_nothing)};
    return cmocka_run_group_tests(tests, start_renderer, stop_renderer);
}
