// The reader of pbrt-v4 scenes. Nothing here renders.
#include <stdio.h>

#include "image/spectrum.h"
#include "import/import.h"
#include "support/check.h"

#define TRIANGLE "Shape \"trianglemesh\" \"point3 P\" [0 0 0 1 0 0 0 1 0] "
// A camera that sees the world as it is written.
#define WORLD "Scale -1 1 1 Camera \"perspective\" WorldBegin "

static Scene *scene;
static Error error;
static char warnings[4096];
static ImportOptions options;

static void note(void *context, const char *message)
{
    (void)context;
    snprintf(warnings + strlen(warnings), sizeof warnings - strlen(warnings), "%s\n", message);
}

static bool attempt(const char *text)
{
    scene_destroy(scene);
    warnings[0] = 0;
    options.notifier.warn = note;
    scene = import_scene_bytes(scratch_path("scene.pbrt").text,
                               (ByteView){(const uint8_t *)text, strlen(text)}, &options, &error);
    return scene;
}

static void load(const char *text)
{
    CHECK_OK(attempt(text), error);
}

static void write_file(const char *name, const char *text)
{
    scratch_file(name, text, strlen(text));
}

static const Material *material_of(size_t object)
{
    return &scene->materials.items[scene->meshes.items[scene->objects.items[object].mesh]
                                       .triangles.items[0]
                                       .material];
}

typedef struct {
    double area, volume;
    Vec3 facing;
} Measures;

static Measures measure(size_t index)
{
    const Object *object = &scene->objects.items[index];
    const Mesh *mesh = &scene->meshes.items[object->mesh];
    Measures sum = {0};
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        Vec3 corners[3];
        mesh_corners(mesh, i, corners);
        for (int k = 0; k < 3; k++)
            corners[k] = transform_point(&object->transform, corners[k]);
        Vec3 half = vec3_scale(triangle_perpendicular(corners), 0.5);
        sum.area += vec3_length(half);
        sum.volume += vec3_dot(half, corners[0]) / 3;
        sum.facing = vec3_add(sum.facing, half);
    }
    return sum;
}

// Looking along +z with +y up, pbrt shows +x on the right.
TEST(the_picture_is_the_right_way_round)
{
    load("LookAt 0 0 -5 0 0 0 0 1 0 Camera \"perspective\" \"float fov\" 90 Film \"rgb\" \"integer "
         "xresolution\" 100 "
         "\"integer yresolution\" 200 WorldBegin LightSource \"point\" \"point3 from\" [2 1 0]");
    const Camera *camera = scene->cameras.items;
    Vec3 offset = vec3_subtract(scene->lights.items[0].position, camera->position);
    CHECK_AT(((Vec3){vec3_dot(offset, camera_right(camera)), vec3_dot(offset, camera->up),
                     vec3_dot(offset, camera->forward)}),
             1e-9, 2, 1, 5);
    CHECK_NEAR(camera->half_height, 2, 1e-6);
    load("Camera \"orthographic\" \"float screenwindow\" [0 4 -1 1] Sampler \"stratified\" "
         "\"integer xsamples\" 3 "
         "PixelFilter \"triangle\" Integrator \"path\" \"integer maxdepth\" 9 WorldBegin");
    CHECK_NEAR(scene->cameras.items[0].shift[0], 0.5, 0);
    REQUIRE(scene->preferences.samples == 12 && scene->preferences.bounces == 9 &&
            scene->preferences.filter == FILTER_TENT);
}

TEST(shapes_have_their_area_and_face_outward)
{
    load(WORLD
         "Shape \"sphere\" \"float radius\" 2 Shape \"sphere\" \"float zmin\" 0.5 \"float phimax\" "
         "180 "
         "Shape \"disk\" \"float radius\" 2 \"float innerradius\" 1 Shape \"cylinder\" \"float "
         "radius\" 3 "
         "Shape \"bilinearmesh\" \"point3 P\" [0 0 0 2 0 0 0 3 0 2 3 0] Shape \"sphere\" " TRIANGLE
         "\"normal N\" [0 0 -1 0 0 -1 0 0 -1] ReverseOrientation " TRIANGLE);
    CHECK_WITHIN_SHARE(measure(0).volume, 32 * M_PI / 3, 2e-3);
    CHECK_WITHIN_SHARE(measure(1).area, M_PI / 2, 1e-3);
    CHECK_AT(measure(2).facing, 0.01, 0, 0, 3 * M_PI);
    CHECK_WITHIN_SHARE(measure(3).volume, 12 * M_PI, 1e-3);
    CHECK_AT(measure(4).facing, 0, 0, 0, 6);
    REQUIRE(scene->objects.items[5].mesh == scene->objects.items[0].mesh);
    CHECK_AT(measure(6).facing, 0, 0, 0, -0.5);
    CHECK_AT(measure(7).facing, 0, 0, 0, -0.5);
}

// A corner of an octahedron has four neighbours that sum to zero, and so ends half way in.
TEST(subdivision_keeps_each_vertex_at_its_limit)
{
    for (int levels = 0; levels < 4; levels++) {
        char text[400];
        snprintf(text, sizeof text,
                 WORLD "Shape \"loopsubdiv\" \"integer levels\" %d \"point3 P\" [1 0 0 -1 0 0 0 1 "
                       "0 0 -1 0 0 0 1 0 0 -1] "
                       "\"integer indices\" [0 2 4 2 1 4 1 3 4 3 0 4 2 0 5 1 2 5 3 1 5 0 3 5]",
                 levels);
        load(text);
        const Mesh *mesh = scene->meshes.items;
        REQUIRE(mesh->triangles.count == (size_t)8 << 2 * levels);
        CHECK_AT(mesh_position(mesh, 0), 1e-6, 0.5, 0, 0);
        CHECK_AT(vec3_load(mesh->vertices.items[0].normal), 1e-6, 1, 0, 0);
    }
}

TEST(instances_files_and_motion)
{
    write_file("part.pbrt",
               "ObjectBegin \"a\" Translate 1 0 0 " TRIANGLE "ObjectEnd Translate 0 5 0");
    write_file("step.pbrt", "Translate 0 0 2");
    load("TransformTimes 0 2 " WORLD
         "Import \"part.pbrt\" Include \"step.pbrt\" Rotate 90 0 0 1 ObjectInstance \"a\" "
         "ActiveTransform EndTime Translate 0 0 8 ObjectInstance \"a\"");
    const Object *objects = scene->objects.items;
    REQUIRE(scene->meshes.count == 1 && !object_moves(objects));
    CHECK_AT(objects[0].transform.origin, 1e-6, 0, 1, 2);
    CHECK_AT(objects[1].transform.origin, 1e-6, 0, 1, 4);
    CHECK_AT(objects[objects[1].shutter_poses[1] - 1].transform.origin, 1e-6, 0, 1, 6);
}

TEST(lights_have_pbrts_units)
{
    load(WORLD "LightSource \"point\" \"blackbody I\" 3000 \"float power\" 100 "
               "LightSource \"distant\" \"rgb L\" [1 2 3] \"float scale\" 2 \"point3 to\" [0 -4 0] "
               "LightSource \"infinite\" \"float illuminance\" 6.2831853 "
               "AreaLightSource \"diffuse\" \"float power\" 3.1415927 " TRIANGLE
               "Shape \"sphere\" \"float radius\" 0.5 "
               "ColorSpace \"rec2020\" LightSource \"point\" \"rgb I\" [1 0 0]");
    const SceneLight *lights = scene->lights.items;
    CHECK_WITHIN_SHARE(vec3_luminance(lights[0].intensity), 25 / M_PI, 1e-5);
    REQUIRE(lights[0].intensity.x > 3 * lights[0].intensity.z);
    CHECK_AT(lights[1].intensity, 0, 2, 4, 6);
    CHECK_AT(lights[1].direction, 0, 0, -1, 0);
    CHECK_AT(scene->environment.color, 1e-6, 2, 2, 2);
    CHECK_NEAR(material_of(0)->values.emission[1], 2, 1e-6);
    CHECK_NEAR(lights[2].intensity.y, 1 / M_PI, 1e-6);
    CHECK_AT(lights[3].intensity, 1e-3, 1.6605, 0, 0);
}

// The four middle texels of an equal-area map are around +z, and its right half is toward +x.
TEST(an_equal_area_map_is_turned_into_a_panorama)
{
    float texels[8][8][3] = {0};
    for (int i = 0; i < 64; i++) {
        texels[i / 8][i % 8][0] = i % 8 >= 4;
        texels[i / 8][i % 8][1] = i / 8 < 4; // The file's rows run from the bottom.
        texels[i / 8][i % 8][2] = abs(2 * (i % 8) - 7) + abs(2 * (i / 8) - 7) < 8;
    }
    Buffer file = {0};
    buffer_append_text(&file, "PF\n8 8\n-1\n");
    buffer_append(&file, texels, sizeof texels);
    scratch_file("sky.pfm", file.data, file.size);
    buffer_free(&file);
    load(WORLD "LightSource \"infinite\" \"string filename\" \"sky.pfm\" LightSource \"infinite\"");
    const FloatImage *map = &scene->environment.map;
    CHECK_AT(vec3_load(float_image_pixel(map, map->width * 15 / 16, map->height * 3 / 8)), 1e-6, 2,
             2, 2);
    CHECK_AT(vec3_load(float_image_pixel(map, map->width * 7 / 16, map->height * 5 / 8)), 1e-6, 1,
             1, 1);
}

// As the kernels look it up, at pbrt's coordinates. The texture must be unfiltered or even there.
static double texel_at(const Material *material, int slot, double u, double v)
{
    REQUIRE(material->texture_mask >> slot & 1);
    const Texture *texture = &scene->textures.items[material->textures[slot]];
    const TextureImage *image = &scene->images.items[texture->image].pixels;
    double x = texture->uv_transform[0][0] * u + texture->uv_transform[0][2];
    double y = texture->uv_transform[1][1] * (1 - v) + texture->uv_transform[1][2];
    return texture_image_get(image, 4 * ((size_t)((y - floor(y)) * image->height) * image->width +
                                         (size_t)((x - floor(x)) * image->width)) +
                                        1);
}

TEST(textures_combine)
{
    load(WORLD "Texture \"a\" \"float\" \"checkerboard\" \"float uscale\" 3 \"float tex1\" 0.2 "
               "\"float tex2\" 0.8 "
               "Texture \"b\" \"float\" \"checkerboard\" \"float vdelta\" 0.5 "
               "Texture \"c\" \"float\" \"scale\" \"texture tex\" \"a\" \"float scale\" 0.5 "
               "Texture \"d\" \"float\" \"mix\" \"texture tex1\" \"c\" \"float tex2\" 1 \"texture "
               "amount\" \"b\" " TRIANGLE "\"texture alpha\" \"c\" " TRIANGLE
               "\"texture alpha\" \"d\"");
    CHECK_NEAR(texel_at(material_of(0), SLOT_ALPHA, 0.1, 0.1), 0.1, 3e-3);
    CHECK_NEAR(texel_at(material_of(0), SLOT_ALPHA, 0.5, 0.1), 0.4, 3e-3);
    CHECK_NEAR(texel_at(material_of(0), SLOT_ALPHA, 0.5, 1.1), 0.1, 3e-3);
    CHECK_NEAR(texel_at(material_of(1), SLOT_ALPHA, 0.5, 0.25), 1, 3e-3);
    CHECK_NEAR(texel_at(material_of(1), SLOT_ALPHA, 0.5, 0.75), 0.4, 3e-3);
}

TEST(materials_and_media)
{
    // clang-format off
    load("MakeNamedMedium \"air\" \"string type\" \"homogeneous\" \"float scale\" 0.1 "
         "MediumInterface \"air\" " WORLD
         "MakeNamedMedium \"milk\" \"string type\" \"homogeneous\" \"string preset\" \"Cream\" "
         "Material \"conductor\" \"rgb eta\" [1 2 3] \"rgb k\" [2 0 0] \"float roughness\" 0.0625 "
         TRIANGLE
         "MakeNamedMaterial \"a\" \"string type\" \"diffuse\" \"spectrum reflectance\" [400 0.2 700 0.2] "
         "MakeNamedMaterial \"b\" \"string type\" \"diffuse\" \"rgb reflectance\" [1 1 0] "
         "Material \"mix\" \"string materials\" [\"a\" \"b\"] \"float amount\" 0.25 " TRIANGLE
         "MediumInterface \"milk\" \"air\" Material \"dielectric\" \"spectrum eta\" \"glass-BK7\" "
         TRIANGLE);
    // clang-format on
    CHECK_AT(vec3_load(material_of(0)->values.base_color), 1e-6, 0.5, 1.0 / 9, 0.25);
    CHECK_NEAR(material_of(0)->values.roughness, 0.5, 0);
    CHECK_AT(vec3_load(material_of(1)->values.base_color), 1e-6, 0.4, 0.4, 0.15);
    CHECK_NEAR(material_of(2)->values.ior, 1.517, 2e-3);
    CHECK_NEAR(material_of(2)->medium.scattering[0], 7.38, 1e-6);
    CHECK_AT(scene->environment.fog.scattering, 1e-9, 0.1, 0.1, 0.1);
    CHECK(!warnings[0], "%s", warnings);
}

TEST(what_has_no_match_is_named)
{
    load("Camera \"realistic\" WorldBegin LightSource \"projection\" \"float fov\" 3 Material "
         "\"hair\" Shape \"curve\" "
         "Texture \"a\" \"float\" \"fbm\" Texture \"b\" \"float\" \"imagemap\" \"string filename\" "
         "\"gone.png\" " TRIANGLE "\"float typo\" 1");
    static const char *const names[] = {"\"realistic\"",     "LightSource \"projection\"",
                                        "Material \"hair\"", "Shape \"curve\"",
                                        "Texture \"fbm\"",   "gone.png",
                                        "\"typo\" of Shape"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        CHECK_CONTAINS(warnings, names[i]);
}

TEST(errors_give_the_file_and_the_line)
{
    write_file("bad.pbrt", "# A comment\r\n\r\nTranslate 1 2 x");
    write_file("loop.pbrt", "Include \"loop.pbrt\"");
    static const char *const faults[][2] = {
        {WORLD "\nInclude \"bad.pbrt\"",
         "scene.pbrt: bad.pbrt: line 3: expected a finite number, not x"},
        {"Include \"loop.pbrt\"", "include itself"},
        {"\nInclude \"gone.pbrt\"", "line 2: gone.pbrt"},
        {"\n\nShape \"sphere\"", "line 3: Shape must come after WorldBegin"},
        {WORLD "\nShap \"sphere\"", "line 2: expected a statement of pbrt-v4, not Shap"},
        {WORLD "Shape \"sphere\"\n\"float radius\" [1 2]",
         "line 2: \"float radius\" has 2 numbers"},
        {WORLD "Shape \"sphere\" \"float radius\" [1", "but the file ends"},
        {WORLD "Shape \"sphere\n", "no closing quote"},
        {WORLD TRIANGLE "\"integer indices\" [0 1 3]", "index 2 is 3, but there are 3 vertices"},
        {WORLD "NamedMaterial \"oak\"", "no material \"oak\""},
        {WORLD "\nAttributeBegin\n" TRIANGLE, "line 2: this block never ends"},
        {WORLD "ObjectBegin \"a\" AttributeEnd " TRIANGLE, "has no ObjectEnd"},
        {WORLD "AttributeEnd", "ends nothing"},
        {WORLD "Shape \"loopsubdiv\" \"integer levels\" 20 \"point3 P\" [0 0 0 1 0 0 0 1 0]",
         "over the limit"},
        {WORLD "Shape \"plymesh\" \"string filename\" \"bad.pbrt\"", "line 1: bad.pbrt"},
        {"Include \"../outside.pbrt\"", "--confine forbids"},
    };
    options.confine = true;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        CHECK(!attempt(faults[i][0]), "no fault in %s", faults[i][0]);
        CHECK_CONTAINS(error.message, faults[i][1]);
    }
}

RUN_TESTS(CASE(the_picture_is_the_right_way_round), CASE(shapes_have_their_area_and_face_outward),
          CASE(subdivision_keeps_each_vertex_at_its_limit), CASE(instances_files_and_motion),
          CASE(lights_have_pbrts_units), CASE(an_equal_area_map_is_turned_into_a_panorama),
          CASE(textures_combine), CASE(materials_and_media), CASE(what_has_no_match_is_named),
          CASE(errors_give_the_file_and_the_line))
