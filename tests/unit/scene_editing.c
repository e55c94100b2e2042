// Scenes that are built and edited through the public functions give the films of files.
#include <math.h>
#include <string.h>

#include "include/tessera.h"
#include "support/check.h"

enum { WIDTH = 48, HEIGHT = 36, FLOATS = 3 * WIDTH * HEIGHT, COLUMNS = 4 };

typedef struct {
    const char *name;
    double values[6];
    size_t count; // Zero: it takes the plain texture.
} Setting;

#define VALUES(...) {__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))
#define SETTING(name, ...)                                                                         \
    {                                                                                              \
        name, VALUES(__VA_ARGS__)                                                                  \
    }
#define MAPPED(parameter)                                                                          \
    {                                                                                              \
        .name = (parameter)                                                                        \
    }
#define MAP(key) "'" key "':{'index':0}"
#define PBR(text) "'pbrMetallicRoughness':{" text "}"
#define PLASTIC PBR("'metallicFactor':0")
#define EXTENSION(name, text) "'KHR_materials_" name "':{" text "}"
#define EXTENSIONS(text) ",'extensions':{" text "}"

// Each in glTF, and as parameters. All scenes here have them all, and so share one kernel variant.
// clang-format off
static const struct {
    const char *json;
    Setting settings[9];
} materials[] = {
    {PBR("'baseColorFactor':[0.9,0.6,0.3,1],'metallicFactor':0.7,'roughnessFactor':0.4,"
         MAP("baseColorTexture") "," MAP("metallicRoughnessTexture"))
     ",'normalTexture':{'index':0,'scale':0.3}",
     {SETTING("base_color", 0.9, 0.6, 0.3, 1), SETTING("metallic", 0.7), SETTING("roughness", 0.4),
      SETTING("normal_scale", 0.3), MAPPED("base_color_texture"),
      MAPPED("metallic_roughness_texture"), MAPPED("normal_texture")}},
    {"'emissiveFactor':[0.5,0.25,1],'doubleSided':true," MAP("emissiveTexture")
     EXTENSIONS(EXTENSION("emissive_strength", "'emissiveStrength':3")),
     {SETTING("emissive", 1.5, 0.75, 3), SETTING("double_sided", 1), MAPPED("emissive_texture")}},
    {PBR(MAP("baseColorTexture")) ",'alphaMode':'MASK','alphaCutoff':0.7",
     {SETTING("alpha_mode", 1), SETTING("alpha_cutoff", 0.7), MAPPED("base_color_texture")}},
    {PBR("'baseColorFactor':[0.2,0.7,0.4,0.6]") ",'alphaMode':'BLEND'"
     EXTENSIONS(EXTENSION("unlit", "")),
     {SETTING("base_color", 0.2, 0.7, 0.4, 0.6), SETTING("alpha_mode", 2), SETTING("unlit", 1)}},
    {PLASTIC EXTENSIONS(
         EXTENSION("ior", "'ior':1.8") ","
         EXTENSION("specular", "'specularFactor':0.8,'specularColorFactor':[2,0.5,0.1],"
                   MAP("specularTexture") "," MAP("specularColorTexture"))),
     {SETTING("metallic", 0), SETTING("ior", 1.8), SETTING("specular", 0.8),
      SETTING("specular_color", 2, 0.5, 0.1), MAPPED("specular_texture"),
      MAPPED("specular_color_texture")}},
    {PBR("'metallicFactor':0,'roughnessFactor':0.2") EXTENSIONS(
         EXTENSION("transmission", "'transmissionFactor':0.9," MAP("transmissionTexture")) ","
         EXTENSION("volume", "'thicknessFactor':1,'attenuationColor':[0.9,0.5,0.7],"
                   "'attenuationDistance':0.3") ","
         EXTENSION("dispersion", "'dispersion':2")),
     {SETTING("metallic", 0), SETTING("roughness", 0.2), SETTING("transmission", 0.9),
      SETTING("solid", 1), SETTING("attenuation", 0.9, 0.5, 0.7, 0.3), SETTING("dispersion", 2),
      MAPPED("transmission_texture")}},
    {PLASTIC EXTENSIONS(
         EXTENSION("clearcoat", "'clearcoatFactor':0.9,'clearcoatRoughnessFactor':0.3,"
                   "'clearcoatNormalTexture':{'index':0,'scale':0.6},"
                   MAP("clearcoatTexture") "," MAP("clearcoatRoughnessTexture"))),
     {SETTING("metallic", 0), SETTING("clearcoat", 0.9), SETTING("clearcoat_roughness", 0.3),
      SETTING("clearcoat_normal_scale", 0.6), MAPPED("clearcoat_texture"),
      MAPPED("clearcoat_roughness_texture"), MAPPED("clearcoat_normal_texture")}},
    {PLASTIC EXTENSIONS(
         EXTENSION("sheen", "'sheenColorFactor':[0.8,0.2,0.5],'sheenRoughnessFactor':0.6,"
                   MAP("sheenColorTexture") "," MAP("sheenRoughnessTexture"))),
     {SETTING("metallic", 0), SETTING("sheen_color", 0.8, 0.2, 0.5),
      SETTING("sheen_roughness", 0.6), MAPPED("sheen_color_texture"),
      MAPPED("sheen_roughness_texture")}},
    {PBR("'roughnessFactor':0.3") EXTENSIONS(
         EXTENSION("anisotropy", "'anisotropyStrength':0.8,'anisotropyRotation':0.9,"
                   MAP("anisotropyTexture"))),
     {SETTING("roughness", 0.3), SETTING("anisotropy_strength", 0.8),
      SETTING("anisotropy_rotation", 0.9), MAPPED("anisotropy_texture")}},
    {PLASTIC EXTENSIONS(
         EXTENSION("iridescence", "'iridescenceFactor':0.9,'iridescenceIor':1.7,"
                   "'iridescenceThicknessMinimum':150,'iridescenceThicknessMaximum':600,"
                   MAP("iridescenceTexture") "," MAP("iridescenceThicknessTexture"))),
     {SETTING("metallic", 0), SETTING("iridescence", 0.9), SETTING("iridescence_ior", 1.7),
      SETTING("iridescence_thickness_minimum", 150), SETTING("iridescence_thickness_maximum", 600),
      MAPPED("iridescence_texture"), MAPPED("iridescence_thickness_texture")}},
    {PLASTIC EXTENSIONS(
         EXTENSION("diffuse_transmission", "'diffuseTransmissionFactor':0.6,"
                   "'diffuseTransmissionColorFactor':[0.3,0.9,0.6],"
                   MAP("diffuseTransmissionTexture") "," MAP("diffuseTransmissionColorTexture"))),
     {SETTING("metallic", 0), SETTING("diffuse_transmission", 0.6),
      SETTING("diffuse_transmission_color", 0.3, 0.9, 0.6), MAPPED("diffuse_transmission_texture"),
      MAPPED("diffuse_transmission_color_texture")}},
    {"'doubleSided':false" EXTENSIONS(
         EXTENSION("pbrSpecularGlossiness", "'diffuseFactor':[0.4,0.5,0.1,1],"
                   "'specularFactor':[0.3,0.2,0.6],'glossinessFactor':0.75,"
                   MAP("specularGlossinessTexture"))),
     {SETTING("base_color", 0.4, 0.5, 0.1, 1), SETTING("specular_color", 0.3, 0.2, 0.6),
      SETTING("roughness", 0.25), SETTING("metallic", 0), SETTING("ior", 0),
      MAPPED("specular_glossiness_texture")}},
};
// clang-format on

static const struct {
    float positions[12], normals[12], uvs[8], second_uvs[8], tangents[16], colors[16];
    uint32_t indices[6];
} square = {.positions = {0, 0, 0, 0.9f, 0, 0, 0.9f, 0.9f, 0, 0, 0.9f, 0},
            .normals = {0, 0, 1, 0.6f, 0, 0.8f, 0, 0, 1, 0, 0.6f, 0.8f},
            .uvs = {0, 1.5f, 1.5f, 1.5f, 1.5f, 0, 0, 0},
            .second_uvs = {-1, 2, 2, 2, 2, -1, -1, -1},
            .tangents = {1, 0, 0, 1, 0.8f, 0, -0.6f, 1, 0, 1, 0, 1, 1, 0, 0, 1},
            .colors = {1, 1, 1, 1, 1, 0.7f, 1, 1, 0.8f, 1, 1, 0.9f, 1, 1, 0.6f, 1},
            .indices = {0, 1, 2, 0, 2, 3}};

enum { IMAGE_WIDTH = 3, IMAGE_HEIGHT = 2, IMAGE_BYTES = 4 * IMAGE_WIDTH * IMAGE_HEIGHT };
static const uint8_t texels[2][IMAGE_BYTES] = {
    {250, 120, 200, 255, 90, 240, 160, 120, 140, 130, 255, 200,
     200, 200, 220, 90,  60, 110, 180, 230, 170, 60,  240, 160},
    {20,  220, 250, 255, 190, 40, 160, 220, 240, 230, 155, 100,
     100, 100, 220, 190, 160, 10, 180, 130, 70,  160, 240, 255}};

// What differs between the file and its edited form.
typedef struct {
    double wall_roughness, copy_height, bulb_candela, yfov, bulge;
    int image;
    bool has_extras; // An object and a light.
} Variation;

static const Variation original = {
    .wall_roughness = 0.8, .copy_height = 1.2, .bulb_candela = 4, .yfov = 0.7, .has_extras = true};
static const Variation edited = {.wall_roughness = 0.3,
                                 .copy_height = 0.4,
                                 .bulb_candela = 9,
                                 .yfov = 0.9,
                                 .bulge = 0.25,
                                 .image = 1};

static TesseraError failure;
#define MUST(call) CHECK_OK(call, failure)

#define SET(scene, id, name, ...)                                                                  \
    MUST(tessera_scene_set(scene, id, name, (double[]){__VA_ARGS__},                               \
                           COUNT_OF(((double[]){__VA_ARGS__})), &failure))

static TesseraId add(TesseraScene *scene, TesseraKind kind, const char *name)
{
    TesseraId id = tessera_scene_add(scene, kind, name, &failure);
    MUST(id);
    return id;
}

static TesseraId find(const TesseraScene *scene, TesseraKind kind, const char *name)
{
    TesseraId id = tessera_scene_find(scene, kind, name);
    CHECK(id, "there is no \"%s\"", name);
    assert_string_equal(tessera_scene_name(scene, id), name);
    return id;
}

static TesseraId id_in(const TesseraScene *scene, TesseraId id, const char *parameter)
{
    double value = 0;
    MUST(tessera_scene_get(scene, id, parameter, &value, 1, &failure));
    return (TesseraId)value;
}

// The file

static void write_image(const uint8_t *rgba)
{
    uint8_t tga[18 + IMAGE_BYTES] = {
        [2] = 2, [12] = IMAGE_WIDTH, [14] = IMAGE_HEIGHT, [16] = 32, [17] = 0x28};
    static const int bgra[4] = {2, 1, 0, 3};
    for (int i = 0; i < IMAGE_BYTES; i++)
        tga[18 + i] = rgba[i - i % 4 + bgra[i % 4]];
    scratch_file("image.tga", tga, sizeof tga);
}

static void wall_positions(const Variation *variation, float positions[12])
{
    memcpy(positions, square.positions, sizeof square.positions);
    positions[8] = (float)variation->bulge;
}

static void write_arrays(Buffer *json, const Variation *variation)
{
    float wall[12];
    wall_positions(variation, wall);
    Buffer bytes = {0};
    buffer_append(&bytes, &square, sizeof square);
    buffer_append(&bytes, wall, sizeof wall);
    scratch_file("arrays.bin", bytes.data, bytes.size);
    buffer_printf(json,
                  "'buffers':[{'uri':'arrays.bin','byteLength':%zu}],"
                  "'bufferViews':[{'buffer':0,'byteLength':%zu}],'accessors':[",
                  bytes.size, bytes.size);
    buffer_free(&bytes);
    static const int components[] = {3, 3, 2, 2, 4, 4};
    size_t offset = 0;
    for (size_t i = 0; i < COUNT_OF(components); i++) {
        buffer_printf(json,
                      "{'bufferView':0,'byteOffset':%zu,'componentType':5126,'count':4,"
                      "'type':'VEC%d'},",
                      offset, components[i]);
        offset += 4 * sizeof(float) * components[i];
    }
    buffer_printf(
        json,
        "{'bufferView':0,'byteOffset':%zu,'componentType':5125,'count':6,'type':'SCALAR'},"
        "{'bufferView':0,'byteOffset':%zu,'componentType':5126,'count':4,'type':'VEC3'}],",
        offset, sizeof square);
}

static void write_materials_and_meshes(Buffer *json, const Variation *variation)
{
    buffer_append_text(json, "'images':[{'uri':'image.tga'}],"
                             "'samplers':[{'wrapS':33648,'wrapT':33071,'magFilter':9728}],"
                             "'textures':[{'source':0},{'source':0,'sampler':0}],'materials':[");
    for (size_t i = 0; i < COUNT_OF(materials); i++)
        buffer_printf(json, "{%s},", materials[i].json);
    buffer_printf(json,
                  "{'name':'paper','pbrMetallicRoughness':{'metallicFactor':0.5,"
                  "'roughnessFactor':%g,'baseColorTexture':{'index':1,'texCoord':1,'extensions':"
                  "{'KHR_texture_transform':{'offset':[0.1,0.2],'rotation':0.4,'scale':[2,-1.5]}}"
                  "}}}],'meshes':[",
                  variation->wall_roughness);
    for (size_t i = 0; i < COUNT_OF(materials); i++)
        buffer_printf(json,
                      "{'primitives':[{'material':%zu,'indices':6,'attributes':{'POSITION':0,"
                      "'NORMAL':1,'TEXCOORD_0':2,'TANGENT':4,'COLOR_0':5}}]},",
                      i);
    buffer_printf(json,
                  "{'name':'sheet','primitives':[{'material':%zu,'indices':6,"
                  "'attributes':{'POSITION':7,'TEXCOORD_1':3}}]},"
                  "{'primitives':[{'indices':6,'attributes':{'POSITION':0}}]}],",
                  COUNT_OF(materials));
}

static void write_nodes(Buffer *json, const Variation *variation)
{
    buffer_printf(
        json,
        "'cameras':[{'name':'eye','type':'perspective','perspective':{'yfov':%g}},"
        "{'name':'plan','type':'orthographic','orthographic':{'ymag':1.75,'xmag':3.5}}],"
        "'extensions':{'KHR_lights_punctual':{'lights':["
        "{'name':'bulb','type':'point','color':[1,0.5,0.25],'intensity':%g,'range':7},"
        "{'type':'spot','intensity':20,'spot':{'innerConeAngle':0.2,'outerConeAngle':0.5}},"
        "{'type':'directional','color':[0.5,1,1]},{'name':'spare','type':'point'}]}},"
        "'nodes':[",
        variation->yfov, variation->bulb_candela);
    for (size_t i = 0; i < COUNT_OF(materials); i++)
        buffer_printf(json, "{'mesh':%zu,'translation':[%zu,%zu,0]},", i, i % COLUMNS, i / COLUMNS);
    buffer_printf(
        json,
        "{'mesh':%zu,'matrix':[8,0,0,0,0,6,0,0,0,0,1,0,-1.5,-1,-0.5,1]},"
        "{'mesh':%zu,'translation':[-0.7,0.5,0.2]},"
        "{'name':'copy','mesh':0,'matrix':[-0.5,0.1,0,0,0,0.5,0,0,0,0,1,0,4.3,%g,0.3,1]},",
        COUNT_OF(materials), COUNT_OF(materials) + 1, variation->copy_height);
#define LIGHT(index) "'extensions':{'KHR_lights_punctual':{'light':" #index "}}"
    // clang-format off
    buffer_append_text(json,
        "{'name':'bulb'," LIGHT(0) ",'translation':[1,2,2]},"
        "{" LIGHT(1) ",'matrix':[1,0,0,0,0,1,0,0,0.3,-0.1,1,0,3,1,3,1]},"
        "{" LIGHT(2) ",'matrix':[1,0,0,0,0,1,0,0,-0.4,0.7,1,0,0,0,0,1]},");
    if (variation->has_extras)
        buffer_append_text(json,
            "{'name':'spare'," LIGHT(3) ",'translation':[3,3,1]},"
            "{'name':'litter','mesh':0,'translation':[1.5,2.8,0.4]},");
    buffer_append_text(json,
        "{'camera':0,'matrix':[1,0,0,0,0.1,1,0,0,0.1,0.05,1,0,2.5,1.75,5,1]},"
        "{'camera':1,'translation':[2,1.5,4]}]");
    // clang-format on
}

// A lit sky would cost each scene a search for portals.
static const TesseraSceneOptions dark_sky = {.size = sizeof dark_sky,
                                             .environment_color = (const float[3]){0, 0, 0}};

static TesseraScene *load(const Variation *variation, const TesseraSceneOptions *options)
{
    Buffer json = {0};
    buffer_append_text(&json, "{'asset':{'version':'2.0'},");
    write_image(texels[variation->image]);
    write_arrays(&json, variation);
    write_materials_and_meshes(&json, variation);
    write_nodes(&json, variation);
    buffer_append_text(&json, "}");
    REQUIRE(!json.failed);
    for (size_t i = 0; i < json.size; i++)
        json.data[i] = json.data[i] == '\'' ? '"' : json.data[i];
    Path path = scratch_file("scene.gltf", json.data, json.size);
    buffer_free(&json);
    TesseraScene *scene = tessera_scene_load(path.text, options, &failure);
    MUST(scene);
    return scene;
}

// The same from arrays

static void set_image(TesseraScene *scene, TesseraId texture, const uint8_t *rgba)
{
    TesseraPixels pixels = {.size = sizeof pixels,
                            .width = IMAGE_WIDTH,
                            .height = IMAGE_HEIGHT,
                            .channels = 4,
                            .bytes = rgba};
    MUST(tessera_scene_set_pixels(scene, texture, &pixels, &failure));
}

static TesseraGeometry bare_square(void)
{
    return (TesseraGeometry){.size = sizeof(TesseraGeometry),
                             .vertex_count = 4,
                             .triangle_count = 2,
                             .positions = square.positions,
                             .indices = square.indices};
}

static void set_wall(TesseraScene *scene, TesseraId mesh, const Variation *variation)
{
    float positions[12];
    wall_positions(variation, positions);
    TesseraId paper = find(scene, TESSERA_MATERIAL, "paper");
    TesseraGeometry geometry = bare_square();
    geometry.positions = positions;
    geometry.second_uvs = square.second_uvs;
    geometry.materials = (TesseraId[2]){paper, paper};
    geometry.material_count = 2;
    MUST(tessera_scene_set_geometry(scene, mesh, &geometry, &failure));
}

static TesseraId place(TesseraScene *scene, TesseraId mesh, const char *name, double x, double y,
                       double z)
{
    TesseraId object = add(scene, TESSERA_OBJECT, name);
    SET(scene, object, "mesh", mesh);
    SET(scene, object, "transform", 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1);
    return object;
}

static void move_copy(TesseraScene *scene, TesseraId object, double height)
{
    SET(scene, object, "transform", -0.5, 0.1, 0, 0, 0, 0.5, 0, 0, 0, 0, 1, 0, 4.3, height, 0.3, 1);
}

static void build_samples(TesseraScene *scene)
{
    TesseraId texture = add(scene, TESSERA_TEXTURE, NULL);
    set_image(scene, texture, texels[0]);
    for (size_t i = 0; i < COUNT_OF(materials); i++) {
        TesseraId material = add(scene, TESSERA_MATERIAL, NULL);
        for (const Setting *setting = materials[i].settings; setting->name; setting++) {
            if (setting->count)
                MUST(tessera_scene_set(scene, material, setting->name, setting->values,
                                       setting->count, &failure));
            else
                SET(scene, material, setting->name, texture);
        }
        TesseraGeometry geometry = bare_square();
        geometry.normals = square.normals;
        geometry.uvs = square.uvs;
        geometry.tangents = square.tangents;
        geometry.colors = square.colors;
        geometry.materials = &material;
        geometry.material_count = 1;
        TesseraId mesh = add(scene, TESSERA_MESH, NULL);
        MUST(tessera_scene_set_geometry(scene, mesh, &geometry, &failure));
        size_t row = i / COLUMNS;
        place(scene, mesh, NULL, (double)(i % COLUMNS), (double)row, 0);
    }
}

static void build_surroundings(TesseraScene *scene)
{
    TesseraId texture = add(scene, TESSERA_TEXTURE, NULL);
    TesseraId paper = add(scene, TESSERA_MATERIAL, "paper");
    SET(scene, paper, "metallic", 0.5);
    SET(scene, paper, "roughness", original.wall_roughness);
    SET(scene, paper, "base_color_texture", texture);
    SET(scene, texture, "wrap_s", 2);
    SET(scene, texture, "wrap_t", 1);
    SET(scene, texture, "filter", 1);
    SET(scene, texture, "uv_set", 1);
    SET(scene, texture, "uv_transform", 0.1, 0.2, 0.4, 2, -1.5);
    set_image(scene, texture, texels[0]);
    TesseraId sheet = add(scene, TESSERA_MESH, "sheet");
    TesseraId wall = place(scene, sheet, NULL, 0, 0, 0);
    SET(scene, wall, "transform", 8, 0, 0, 0, 0, 6, 0, 0, 0, 0, 1, 0, -1.5, -1, -0.5, 1);
    set_wall(scene, sheet, &original);

    TesseraId bare = add(scene, TESSERA_MESH, NULL);
    TesseraGeometry geometry = bare_square();
    MUST(tessera_scene_set_geometry(scene, bare, &geometry, &failure));
    place(scene, bare, NULL, -0.7, 0.5, 0.2);
    TesseraId first = tessera_scene_item(scene, TESSERA_MESH, 0);
    move_copy(scene, place(scene, first, "copy", 0, 0, 0), original.copy_height);
    place(scene, first, "litter", 1.5, 2.8, 0.4);
}

static void build_lights_and_cameras(TesseraScene *scene)
{
    TesseraId bulb = add(scene, TESSERA_LIGHT, "bulb");
    SET(scene, bulb, "position", 1, 2, 2);
    SET(scene, bulb, "intensity", 4, 2, 1);
    SET(scene, bulb, "range", 7);
    TesseraId spot = add(scene, TESSERA_LIGHT, NULL);
    SET(scene, spot, "type", 1);
    SET(scene, spot, "position", 3, 1, 3);
    SET(scene, spot, "direction", -0.3, 0.1, -1);
    SET(scene, spot, "intensity", 20, 20, 20);
    SET(scene, spot, "inner_cone_angle", 0.2);
    SET(scene, spot, "outer_cone_angle", 0.5);
    TesseraId sun = add(scene, TESSERA_LIGHT, NULL);
    SET(scene, sun, "type", 2);
    SET(scene, sun, "direction", 0.4, -0.7, -1);
    SET(scene, sun, "intensity", 0.5, 1, 1);
    SET(scene, add(scene, TESSERA_LIGHT, "spare"), "position", 3, 3, 1);

    TesseraId eye = add(scene, TESSERA_CAMERA, "eye");
    SET(scene, eye, "position", 2.5, 1.75, 5);
    SET(scene, eye, "orientation", -0.1, -0.05, -1, 0.1, 1, 0);
    SET(scene, eye, "yfov", original.yfov);
    TesseraId plan = add(scene, TESSERA_CAMERA, "plan");
    SET(scene, plan, "type", 1);
    SET(scene, plan, "position", 2, 1.5, 4);
    SET(scene, plan, "ymag", 1.75);
    SET(scene, plan, "aspect_ratio", 2);
}

static TesseraScene *build(void)
{
    TesseraScene *scene = tessera_scene_create(&dark_sky, &failure);
    MUST(scene);
    build_samples(scene);
    build_surroundings(scene);
    build_lights_and_cameras(scene);
    return scene;
}

// Comparing films

static TesseraRenderer *renderer;

static void render(const TesseraScene *scene, const char *camera_name, float rgb[FLOATS])
{
    TesseraCamera camera = {.size = sizeof camera, .name = camera_name};
    TesseraRenderOptions options = {
        .size = sizeof options, .width = WIDTH, .height = HEIGHT, .samples_per_pixel = 4};
    TesseraFilm *film = NULL;
    MUST(tessera_renderer_set_scene(renderer, scene, &failure));
    MUST(tessera_renderer_set_camera(renderer, &camera, &failure));
    MUST(tessera_render(renderer, &options, &film, &failure));
    MUST(tessera_film_read(film, rgb, FLOATS, &failure));
    tessera_film_destroy(film);
}

static double largest_difference(const TesseraScene *first, const TesseraScene *second,
                                 const char *camera_name)
{
    static float rgb[2][FLOATS];
    render(first, camera_name, rgb[0]);
    render(second, camera_name, rgb[1]);
    double largest = 0;
    for (size_t i = 0; i < FLOATS; i++)
        largest = fmax(largest, fabsf(rgb[0][i] - rgb[1][i]));
    return largest;
}

static bool films_are_equal(const TesseraScene *first, const TesseraScene *second,
                            const char *camera_name)
{
    return largest_difference(first, second, camera_name) == 0;
}

TEST(a_scene_from_arrays_gives_the_film_of_its_file)
{
    TesseraScene *file = load(&original, &dark_sky), *arrays = build();
    REQUIRE(films_are_equal(file, arrays, "eye"));
    REQUIRE(films_are_equal(file, arrays, "plan"));
    // Every sample is in the picture.
    for (size_t i = 0; i < COUNT_OF(materials); i++) {
        TesseraId material = tessera_scene_item(arrays, TESSERA_MATERIAL, i);
        double color[4];
        MUST(tessera_scene_get(arrays, material, "base_color", color, 4, &failure));
        SET(arrays, material, "base_color", 0.1, 0.1, 0.1, color[3]);
        CHECK(!films_are_equal(file, arrays, "eye"), "material %zu is not seen", i);
        MUST(tessera_scene_set(arrays, material, "base_color", color, 4, &failure));
        REQUIRE(films_are_equal(file, arrays, "eye"));
    }
    tessera_scene_destroy(file);
    tessera_scene_destroy(arrays);
}

// A film may not show a value that went to the wrong field; this does.
TEST(a_loaded_material_reports_the_values_of_its_file)
{
    TesseraScene *scene = load(&original, &dark_sky);
    for (size_t i = 0; i < COUNT_OF(materials); i++) {
        TesseraId material = tessera_scene_item(scene, TESSERA_MATERIAL, i);
        for (const Setting *setting = materials[i].settings; setting->name; setting++) {
            double got[COUNT_OF(setting->values)];
            MUST(tessera_scene_get(scene, material, setting->name, got, MAX_OF(setting->count, 1),
                                   &failure));
            CHECK(setting->count || got[0] != 0, "%s is empty", setting->name);
            for (size_t v = 0; v < setting->count; v++)
                CHECK_NEAR(got[v], setting->values[v], 1e-6);
        }
    }
    tessera_scene_destroy(scene);
}

TEST(a_loaded_scene_that_is_edited_gives_the_film_of_the_edited_file)
{
    TesseraScene *scene = load(&original, &dark_sky), *expected = load(&edited, &dark_sky);
    REQUIRE(!films_are_equal(scene, expected, "eye"));
    TesseraId paper = find(scene, TESSERA_MATERIAL, "paper");
    SET(scene, paper, "roughness", edited.wall_roughness);
    set_image(scene, id_in(scene, paper, "base_color_texture"), texels[edited.image]);
    set_wall(scene, find(scene, TESSERA_MESH, "sheet"), &edited);
    move_copy(scene, find(scene, TESSERA_OBJECT, "copy"), edited.copy_height);
    SET(scene, find(scene, TESSERA_OBJECT, "litter"), "hidden", 1);
    SET(scene, find(scene, TESSERA_LIGHT, "bulb"), "intensity", 9, 4.5, 2.25);
    SET(scene, find(scene, TESSERA_LIGHT, "spare"), "hidden", 1);
    SET(scene, find(scene, TESSERA_CAMERA, "eye"), "yfov", edited.yfov);
    REQUIRE(films_are_equal(scene, expected, "eye"));
    tessera_scene_destroy(scene);
    tessera_scene_destroy(expected);
}

TEST(unfinished_items_change_nothing)
{
    TesseraScene *scene = build(), *expected = build();
    TesseraId empty = add(scene, TESSERA_TEXTURE, NULL), freed = add(scene, TESSERA_TEXTURE, NULL);
    set_image(scene, freed, texels[1]);
    MUST(tessera_scene_set_pixels(scene, freed, NULL, &failure));
    SET(scene, find(scene, TESSERA_MATERIAL, "paper"), "normal_texture", empty);
    SET(scene, find(scene, TESSERA_MATERIAL, "paper"), "roughness_texture", freed);
    add(scene, TESSERA_OBJECT, NULL);
    SET(scene, place(scene, find(scene, TESSERA_MESH, "sheet"), NULL, 1, 1, 1), "mesh", 0);
    TesseraId mesh = add(scene, TESSERA_MESH, NULL);
    place(scene, mesh, NULL, 1, 1, 1);
    REQUIRE(films_are_equal(scene, expected, "eye"));
    set_wall(scene, mesh, &original);
    REQUIRE(!films_are_equal(scene, expected, "eye"));
    MUST(tessera_scene_set_geometry(scene, mesh, NULL, &failure));
    REQUIRE(films_are_equal(scene, expected, "eye"));
    tessera_scene_destroy(scene);
    tessera_scene_destroy(expected);
}

static float decoded(uint8_t code)
{
    double encoded = code / 255.0;
    return (float)(encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
}

TEST(floats_give_the_picture_of_the_bytes_that_they_stand_for)
{
    TesseraScene *scenes[2] = {build(), build()};
    float colors[IMAGE_BYTES], data[IMAGE_BYTES];
    for (int i = 0; i < IMAGE_BYTES; i++) {
        data[i] = (float)texels[1][i] / 255;
        colors[i] = i % 4 == 3 ? data[i] : decoded(texels[1][i]);
    }
    const char *slots[2] = {"base_color_texture", "metallic_roughness_texture"};
    const float *floats[2] = {colors, data};
    for (int use = 0; use < 2; use++) {
        TesseraId textures[2];
        for (int i = 0; i < 2; i++) {
            textures[i] = add(scenes[i], TESSERA_TEXTURE, NULL);
            SET(scenes[i], tessera_scene_item(scenes[i], TESSERA_MATERIAL, 0), slots[use],
                textures[i]);
        }
        TesseraPixels pixels = {.size = sizeof pixels,
                                .width = IMAGE_WIDTH,
                                .height = IMAGE_HEIGHT,
                                .channels = 4,
                                .floats = floats[use]};
        set_image(scenes[0], textures[0], texels[1]);
        MUST(tessera_scene_set_pixels(scenes[1], textures[1], &pixels, &failure));
        // They are not rounded to bytes, so they may differ from those in their last bit.
        CHECK_NEAR(largest_difference(scenes[0], scenes[1], "eye"), 0, 1e-4);
    }
    tessera_scene_destroy(scenes[0]);
    tessera_scene_destroy(scenes[1]);
}

TEST(a_map_from_an_array_lights_as_its_file_does)
{
    // The file's rows run from the bottom. Half a turn swaps the two columns.
    const float rows[4] = {3, 0.5f, 0.25f, 0.125f}, swapped[4] = {0.5f, 3, 0.125f, 0.25f};
    Buffer pfm = {0};
    buffer_append_text(&pfm, "Pf\n2 2\n-1\n");
    buffer_append(&pfm, rows + 2, 2 * sizeof(float));
    buffer_append(&pfm, rows, 2 * sizeof(float));
    Path path = scratch_file("sky.pfm", pfm.data, pfm.size);
    buffer_free(&pfm);
    TesseraSceneOptions options = {.size = sizeof options, .environment_path = path.text};
    TesseraScene *file = load(&original, &options), *scene = build();
    TesseraId sky = tessera_scene_item(scene, TESSERA_ENVIRONMENT, 0);
    TesseraPixels pixels = {
        .size = sizeof pixels, .width = 2, .height = 2, .channels = 1, .floats = rows};
    MUST(tessera_scene_set_pixels(scene, sky, &pixels, &failure));
    SET(scene, sky, "color", 1, 1, 1);
    REQUIRE(films_are_equal(file, scene, "eye"));

    // A corner of the picture sees only the sky.
    static float expected[FLOATS], got[FLOATS];
    SET(scene, find(scene, TESSERA_CAMERA, "eye"), "orientation", 1, 0.5, 0.3, 0, 1, 0);
    SET(scene, sky, "rotation", M_PI);
    render(scene, "eye", got);
    pixels.floats = swapped;
    MUST(tessera_scene_set_pixels(scene, sky, &pixels, &failure));
    SET(scene, sky, "rotation", 0);
    render(scene, "eye", expected);
    CHECK_WITHIN_SHARE(got[0], expected[0], 1e-4);

    MUST(tessera_scene_set_pixels(scene, sky, NULL, &failure));
    SET(scene, sky, "color", 2, 2, 2);
    render(scene, "eye", got);
    REQUIRE(got[0] == 2);
    pixels = (TesseraPixels){.size = sizeof pixels,
                             .width = 1,
                             .height = 1,
                             .channels = 3,
                             .bytes = (uint8_t[3]){10, 128, 255}};
    MUST(tessera_scene_set_pixels(scene, sky, &pixels, &failure));
    render(scene, "eye", got);
    for (int c = 0; c < 3; c++)
        CHECK_WITHIN_SHARE(got[c], 2 * decoded(pixels.bytes[c]), 1e-4);
    tessera_scene_destroy(file);
    tessera_scene_destroy(scene);
}

// Mistakes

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

static int start_renderer(void **state __attribute__((unused)))
{
    TesseraRendererOptions options = {.size = sizeof options, .devices = "cpu"};
    renderer = tessera_renderer_create(&options, NULL);
    return renderer == NULL;
}

static int stop_renderer(void **state __attribute__((unused)))
{
    return !tessera_renderer_destroy(renderer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_scene_from_arrays_gives_the_film_of_its_file),
        CASE(a_loaded_material_reports_the_values_of_its_file),
        CASE(a_loaded_scene_that_is_edited_gives_the_film_of_the_edited_file),
        CASE(unfinished_items_change_nothing),
        CASE(floats_give_the_picture_of_the_bytes_that_they_stand_for),
        CASE(a_map_from_an_array_lights_as_its_file_does),
        CASE(mistakes_are_named_and_change_nothing)};
    return cmocka_run_group_tests(tests, start_renderer, stop_renderer);
}
