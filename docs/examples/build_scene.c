// Builds a scene from arrays, with a texture, instances, a spot light and a camera. Saves it as
// built-0.png, turns the metal to glass, and saves it as built-1.png.
#include <stdio.h>
#include <tessera.h>

// After a failure the helpers below do nothing, so the first error is the one that is reported.
typedef struct {
    TesseraScene *scene;
    TesseraError error;
    bool ok;
} Builder;

static TesseraId add(Builder *builder, TesseraKind kind, const char *name)
{
    TesseraId id = builder->ok ? tessera_scene_add(builder->scene, kind, name, &builder->error) : 0;
    builder->ok = id != 0;
    return id;
}

static void set(Builder *builder, TesseraId id, const char *parameter, const double *values,
                size_t count)
{
    if (builder->ok)
        builder->ok =
            tessera_scene_set(builder->scene, id, parameter, values, count, &builder->error);
}

#define SET(builder, id, parameter, ...)                                                           \
    set(builder, id, parameter, (double[]){__VA_ARGS__},                                           \
        sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static TesseraId add_mesh(Builder *builder, const char *name, const TesseraGeometry *geometry)
{
    TesseraId mesh = add(builder, TESSERA_MESH, name);
    if (builder->ok)
        builder->ok = tessera_scene_set_geometry(builder->scene, mesh, geometry, &builder->error);
    return mesh;
}

static void add_floor(Builder *builder)
{
    static const uint8_t checks[] = {220, 90, 90, 220};
    TesseraPixels pixels = {
        .size = sizeof pixels, .width = 2, .height = 2, .channels = 1, .bytes = checks};
    TesseraId texture = add(builder, TESSERA_TEXTURE, "checks");
    if (builder->ok)
        builder->ok = tessera_scene_set_pixels(builder->scene, texture, &pixels, &builder->error);
    SET(builder, texture, "filter", 1);
    SET(builder, texture, "uv_transform", 0, 0, 0.5, 20, 20);

    TesseraId material = add(builder, TESSERA_MATERIAL, "tiles");
    SET(builder, material, "base_color_texture", texture);
    SET(builder, material, "metallic", 0);

    static const float corners[] = {-20, 0, 20, 20, 0, 20, 20, 0, -20, -20, 0, -20};
    static const float uvs[] = {0, 1, 1, 1, 1, 0, 0, 0};
    static const uint32_t indices[] = {0, 1, 2, 0, 2, 3};
    TesseraGeometry geometry = {.size = sizeof geometry,
                                .vertex_count = 4,
                                .triangle_count = 2,
                                .positions = corners,
                                .uvs = uvs,
                                .indices = indices,
                                .materials = &material,
                                .material_count = 1};
    TesseraId mesh = add_mesh(builder, "square", &geometry);
    TesseraId object = add(builder, TESSERA_OBJECT, "floor");
    SET(builder, object, "mesh", mesh);
}

// Returns their material.
static TesseraId add_gems(Builder *builder)
{
    TesseraId material = add(builder, TESSERA_MATERIAL, "gem");
    SET(builder, material, "base_color", 1, 0.77, 0.34, 1);
    SET(builder, material, "roughness", 0.3);

    static const float corners[] = {0, 2, 0, 0, 0, 0, 1, 1, 0, 0, 1, -1, -1, 1, 0, 0, 1, 1};
    static const uint32_t indices[] = {0, 2, 3, 0, 3, 4, 0, 4, 5, 0, 5, 2,
                                       1, 3, 2, 1, 4, 3, 1, 5, 4, 1, 2, 5};
    TesseraGeometry geometry = {.size = sizeof geometry,
                                .vertex_count = 6,
                                .triangle_count = 8,
                                .positions = corners,
                                .indices = indices,
                                .materials = &material,
                                .material_count = 1};
    TesseraId mesh = add_mesh(builder, "octahedron", &geometry);
    for (int i = 0; i < 3; i++) {
        double size = 0.5 + 0.2 * i, x = 1.6 * i - 1.8;
        TesseraId object = add(builder, TESSERA_OBJECT, NULL);
        SET(builder, object, "mesh", mesh);
        SET(builder, object, "transform", size, 0, 0, 0, 0, size, 0, 0, 0, 0, size, 0, x, 0, 0, 1);
    }
    return material;
}

static void add_light_and_camera(Builder *builder)
{
    TesseraId light = add(builder, TESSERA_LIGHT, "key");
    SET(builder, light, "type", 1); // A spot light.
    SET(builder, light, "position", -3, 5, 4);
    SET(builder, light, "direction", 3, -5, -4);
    SET(builder, light, "intensity", 160, 150, 130);
    SET(builder, light, "outer_cone_angle", 0.6);

    TesseraId camera = add(builder, TESSERA_CAMERA, "front");
    SET(builder, camera, "position", 1, 3, 6);
    SET(builder, camera, "orientation", -1, -2.4, -6, 0, 1, 0);
    SET(builder, camera, "yfov", 0.6);
}

static void save(Builder *builder, TesseraRenderer *renderer, const char *path)
{
    TesseraRenderOptions options = {
        .size = sizeof options, .width = 360, .height = 240, .samples_per_pixel = 16};
    TesseraFilm *film = NULL;
    if (builder->ok)
        builder->ok = tessera_render(renderer, &options, &film, &builder->error);
    if (builder->ok)
        builder->ok = tessera_film_save(film, path, NULL, &builder->error);
    tessera_film_destroy(film);
}

int main(void)
{
    const float sky[3] = {0.15f, 0.2f, 0.3f};
    TesseraSceneOptions options = {.size = sizeof options, .environment_color = sky};
    Builder builder = {0};
    builder.scene = tessera_scene_create(&options, &builder.error);
    TesseraRenderer *renderer =
        builder.scene ? tessera_renderer_create(NULL, &builder.error) : NULL;
    builder.ok = renderer != NULL;

    add_floor(&builder);
    TesseraId gem = add_gems(&builder);
    add_light_and_camera(&builder);
    if (builder.ok)
        builder.ok = tessera_renderer_set_scene(renderer, builder.scene, &builder.error);
    save(&builder, renderer, "built-0.png");

    SET(&builder, gem, "base_color", 1, 1, 1, 1);
    SET(&builder, gem, "metallic", 0);
    SET(&builder, gem, "roughness", 0);
    SET(&builder, gem, "transmission", 1);
    SET(&builder, gem, "solid", 1);
    SET(&builder, gem, "attenuation", 0.3, 0.9, 0.6, 1);
    if (builder.ok)
        builder.ok = tessera_renderer_update_scene(renderer, builder.scene, &builder.error);
    save(&builder, renderer, "built-1.png");

    if (!builder.ok)
        fprintf(stderr, "%s\n", builder.error.message);
    tessera_scene_destroy(builder.scene);
    tessera_renderer_destroy(renderer);
    return !builder.ok;
}
