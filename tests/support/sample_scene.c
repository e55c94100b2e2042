#include "support/sample_scene.h"

#include <math.h>
#include <string.h>

enum { COLUMNS = 4 };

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
const SampleMaterial materials[] = {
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
const size_t material_count = COUNT_OF(materials);

const Square square = {.positions = {0, 0, 0, 0.9f, 0, 0, 0.9f, 0.9f, 0, 0, 0.9f, 0},
                       .normals = {0, 0, 1, 0.6f, 0, 0.8f, 0, 0, 1, 0, 0.6f, 0.8f},
                       .uvs = {0, 1.5f, 1.5f, 1.5f, 1.5f, 0, 0, 0},
                       .second_uvs = {-1, 2, 2, 2, 2, -1, -1, -1},
                       .tangents = {1, 0, 0, 1, 0.8f, 0, -0.6f, 1, 0, 1, 0, 1, 1, 0, 0, 1},
                       .colors = {1, 1, 1, 1, 1, 0.7f, 1, 1, 0.8f, 1, 1, 0.9f, 1, 1, 0.6f, 1},
                       .indices = {0, 1, 2, 0, 2, 3}};

const uint8_t texels[2][IMAGE_BYTES] = {{250, 120, 200, 255, 90, 240, 160, 120, 140, 130, 255, 200,
                                         200, 200, 220, 90,  60, 110, 180, 230, 170, 60,  240, 160},
                                        {20,  220, 250, 255, 190, 40,  160, 220,
                                         240, 230, 155, 100, 100, 100, 220, 190,
                                         160, 10,  180, 130, 70,  160, 240, 255}};

const Variation original = {
    .wall_roughness = 0.8, .copy_height = 1.2, .bulb_candela = 4, .yfov = 0.7, .has_extras = true};
const Variation edited = {.wall_roughness = 0.3,
                          .copy_height = 0.4,
                          .bulb_candela = 9,
                          .yfov = 0.9,
                          .bulge = 0.25,
                          .image = 1};

TesseraError failure;
TesseraId add(TesseraScene *scene, TesseraKind kind, const char *name)
{
    TesseraId id = tessera_scene_add(scene, kind, name, &failure);
    MUST(id);
    return id;
}

TesseraId find(const TesseraScene *scene, TesseraKind kind, const char *name)
{
    TesseraId id = tessera_scene_find(scene, kind, name);
    CHECK(id, "there is no \"%s\"", name);
    assert_string_equal(tessera_scene_name(scene, id), name);
    return id;
}

TesseraId id_in(const TesseraScene *scene, TesseraId id, const char *parameter)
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
const TesseraSceneOptions dark_sky = {.size = sizeof dark_sky,
                                      .environment_color = (const float[3]){0, 0, 0}};

TesseraScene *load(const Variation *variation, const TesseraSceneOptions *options)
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

void set_image(TesseraScene *scene, TesseraId texture, const uint8_t *rgba)
{
    TesseraPixels pixels = {.size = sizeof pixels,
                            .width = IMAGE_WIDTH,
                            .height = IMAGE_HEIGHT,
                            .channels = 4,
                            .bytes = rgba};
    MUST(tessera_scene_set_pixels(scene, texture, &pixels, &failure));
}

TesseraGeometry bare_square(void)
{
    return (TesseraGeometry){.size = sizeof(TesseraGeometry),
                             .vertex_count = 4,
                             .triangle_count = 2,
                             .positions = square.positions,
                             .indices = square.indices};
}

void set_wall(TesseraScene *scene, TesseraId mesh, const Variation *variation)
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

TesseraId place(TesseraScene *scene, TesseraId mesh, const char *name, double x, double y, double z)
{
    TesseraId object = add(scene, TESSERA_OBJECT, name);
    SET(scene, object, "mesh", mesh);
    SET(scene, object, "transform", 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1);
    return object;
}

void move_copy(TesseraScene *scene, TesseraId object, double height)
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

TesseraScene *build(void)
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

void render(const TesseraScene *scene, const char *camera_name, float rgb[FLOATS])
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

double largest_difference(const TesseraScene *first, const TesseraScene *second,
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

bool films_are_equal(const TesseraScene *first, const TesseraScene *second, const char *camera_name)
{
    return largest_difference(first, second, camera_name) == 0;
}

int start_renderer(void **state __attribute__((unused)))
{
    TesseraRendererOptions options = {.size = sizeof options, .devices = "cpu"};
    renderer = tessera_renderer_create(&options, NULL);
    return renderer == NULL;
}

int stop_renderer(void **state __attribute__((unused)))
{
    return !tessera_renderer_destroy(renderer);
}
