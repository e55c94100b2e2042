// A libFuzzer target for each parser of ours, from bytes to the packed scene. FUZZ_FORMAT picks
// one: gltf, pbrt, obj, mtl, ply, stl, nvdb, ies, env, film, json or litmus. tools/fuzz.sh builds
// and runs them.
#include <stdio.h>
#include <xxhash.h>

#include "film/named_layers.h"
#include "import/cameras.h"
#include "import/ies.h"
#include "import/obj/mtl.h"
#include "lab/litmus/check.h"
#include "lab/litmus/kernel.h"
#include "pack/materials/materials.h"
#include "scene/animation.h"
#include "scene/shapes.h"
#include "shared/tables.h"
#include "support/nanovdb.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// These replace the real ones, which read nothing of the input and would take most of the time.
bool tables_update(Tables *tables, Packing *packing)
{
    (void)tables;
    return chunked_resize(&packing->packed->common[SECTION_TABLES], TABLE_GGX_ALBEDO);
}

void tables_free(Tables *tables)
{
    (void)tables;
}

static const ImportOptions options = {.confine = true,
                                      .limits = {[LIMIT_TRIANGLES] = 20000,
                                                 [LIMIT_INSTANCES] = 2000,
                                                 [LIMIT_DEPTH] = 100,
                                                 [LIMIT_IMAGE_PIXELS] = 1 << 16,
                                                 [LIMIT_TEXTURE_PIXELS] = 1 << 18,
                                                 [LIMIT_VOXELS] = 1 << 18,
                                                 [LIMIT_FILE_BYTES] = 1 << 20}};

static Scene *read_library(ByteView content, Error *error)
{
    Importer importer = {.path = "fuzz.obj",
                         .plain_path = "fuzz.obj",
                         .content = content,
                         .options = &options,
                         .scene = scene_create(),
                         .error = error};
    MtlSet set;
    bool ok = mtl_set_init(&set, &importer) && mtl_read_text(&set, importer.path, content, error) &&
              mtl_decode_maps(&set);
    for (uint32_t i = 0; ok && i < MIN_OF(importer.scene->materials.count, 8); i++)
        ok = scene_place(importer.scene, shape_add_square(importer.scene, i), (Vec3){0, i, 0}, 0,
                         (Vec3){1, 1, 1});
    mtl_set_free(&set);
    if (!ok)
        scene_destroy(importer.scene);
    return ok ? importer.scene : NULL;
}

static Scene *read_environment(ByteView content, Error *error)
{
    Scene *scene = scene_create();
    scene->environment.color = (Vec3){1, 1, 1};
    if (image_decode_linear(content, options.limits[LIMIT_IMAGE_PIXELS], &scene->environment.map,
                            error))
        return scene;
    scene_destroy(scene);
    return NULL;
}

static Scene *read_profile(ByteView content, Error *error)
{
    Scene *scene = scene_create();
    SceneLight light = {
        .direction = {0, -1, 0}, .intensity = {1, 1, 1}, .cos_inner = -1, .cos_outer = -1};
    if (ies_read(content, scene, &light.profile, &light.intensity.x, error) &&
        LIST_PUSH(scene->lights, light))
        return scene;
    scene_destroy(scene);
    return NULL;
}

// A grid is large and nearly all zeroes, and mutations would not get past its compression. So the
// input is a list of changes to a good file: three bytes of an offset, and a value.
static Scene *read_grid(ByteView changes, Error *error)
{
    Buffer file = small_nanovdb(changes.size & 1 ? 16 : 32, changes.size & 2);
    for (const uint8_t *at = changes.data; at + 4 <= changes.data + changes.size; at += 4) {
        size_t offset = ((size_t)at[0] | (size_t)at[1] << 8 | (size_t)at[2] << 16) %
                        (at[2] & 1 ? file.size : 1100) % file.size;
        file.data[offset] = at[3];
    }
    Scene *scene = import_scene_bytes("fuzz.nvdb", buffer_view(&file), &options, error);
    buffer_free(&file);
    return scene;
}

static bool has_its_texels(const PackedScene *packed, const Material *material)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (!(material->texture_mask >> slot & 1))
            continue;
        const Texture *texture =
            PACKED_ITEM(packed, Texture, SECTION_TEXTURES, material->textures[slot]);
        uint64_t bytes = ((uint64_t)texture->width * texture->height * 4) << texture->format;
        if (!bytes || (uint64_t)texture->first_word * SCENE_WORD_BYTES + bytes >
                          packed->common[SECTION_TEXELS].bytes)
            return false;
    }
    return true;
}

// Kernels index with these and check nothing.
static void check_packed(const PackedScene *packed)
{
    const Section *sections = packed->common;
    for (size_t i = 0; i < sections[SECTION_TRIANGLES].count; i++) {
        const Triangle *triangle = PACKED_ITEM(packed, Triangle, SECTION_TRIANGLES, i);
        if (solid_material(triangle->material) >= sections[SECTION_MATERIALS].count ||
            !has_its_texels(packed, packed_material(packed, triangle)))
            abort();
        for (int corner = 0; corner < 3; corner++) {
            if (triangle->vertex[corner] >= sections[SECTION_VERTICES].count)
                abort();
            const Vertex *vertex =
                PACKED_ITEM(packed, Vertex, SECTION_VERTICES, triangle->vertex[corner]);
            if (!isfinite(vec3_length(vec3_load(vertex->position))))
                abort();
        }
    }
}

// With the checksum put right, as no mutation would get past it. What opens must survive a round
// trip and a merge.
static void read_film(Buffer *content)
{
    if (content->size >= sizeof(uint64_t)) {
        size_t end = content->size - sizeof(uint64_t);
        memcpy(content->data + end, &(uint64_t){XXH3_64bits(content->data, end)}, sizeof(uint64_t));
    }
    FilmFile file, again = {0};
    Buffer encoded = {0};
    Error error = {0};
    if (film_file_decode(buffer_view(content), &file, &error)) {
        if (!film_file_encode(&file, &encoded, &error) ||
            !film_file_decode(buffer_view(&encoded), &again, &error) ||
            film_hash(file.film) != film_hash(again.film))
            abort();
        again.ranges.count = 0;
        film_file_merge(&file, &again, &error);
        NamedLayers layers = film_named_layers(&file, UINT32_MAX);
        for (size_t i = 0; i < layers.count; i++) {
            LayerImage image;
            named_layer_resolve(&file, &layers.items[i], &image, &error);
            layer_image_free(&image);
        }
        Picture picture;
        film_resolve_layer(file.film, LAYER_COLOR, file.crop, file.stereo, &picture, &error);
        picture_free(&picture);
        json_decref(film_matte_attributes(&file));
    } else if (!error.message[0]) {
        abort();
    }
    film_file_free(&file);
    film_file_free(&again);
    buffer_free(&encoded);
}

static void read_cameras(Buffer *content)
{
    CameraList cameras;
    Error error = {0};
    if (!cameras_decode(buffer_view(content), &(Notifier){0}, &cameras, &error) &&
        !error.message[0])
        abort();
    free(cameras.items);
}

// Only small tests are checked, as a large one may take seconds.
static void read_litmus(Buffer *content)
{
    Error error = {0};
    Litmus *test = litmus_parse(buffer_text(content), &error);
    if (!test && !error.message[0])
        abort();
    size_t statements = 0;
    for (size_t i = 0; test && i < test->thread_count; i++)
        statements += test->threads[i].statement_count;
    LitmusVerdict verdict = {0};
    if (test && statements <= 10 && litmus_check(test, &verdict, &error))
        json_decref(litmus_verdict_to_json(test, &verdict));
    LitmusPlacement placement;
    Buffer source = {0};
    if (test && litmus_place(test, &placement, &error))
        litmus_write_kernel(test, &placement, &source);
    buffer_free(&source);
    litmus_verdict_free(&verdict);
    free(test);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *format = getenv("FUZZ_FORMAT");
    Buffer content = {0};
    buffer_append(&content, size ? data : (const uint8_t *)"", size);
    if (!format || content.failed)
        abort();
    void (*read)(Buffer * content) = strcmp(format, "film") == 0     ? read_film
                                     : strcmp(format, "json") == 0   ? read_cameras
                                     : strcmp(format, "litmus") == 0 ? read_litmus
                                                                     : NULL;
    if (read) {
        read(&content);
        buffer_free(&content);
        return 0;
    }
    char path[32];
    snprintf(path, sizeof path, "fuzz.%s", format);
    ImportOptions posed = options;
    bool is_gltf = strcmp(format, "gltf") == 0;
    posed.posed = is_gltf && size % 2 == 0;
    posed.pose_seconds = 0.4;
    posed.variant = is_gltf && size % 8 == 0 ? "0" : NULL;
    Error error = {0};
    Scene *scene = strcmp(format, "mtl") == 0    ? read_library(buffer_view(&content), &error)
                   : strcmp(format, "ies") == 0  ? read_profile(buffer_view(&content), &error)
                   : strcmp(format, "nvdb") == 0 ? read_grid(buffer_view(&content), &error)
                   : strcmp(format, "env") == 0
                       ? read_environment(buffer_view(&content), &error)
                       : import_scene_bytes(path, buffer_view(&content), &posed, &error);
    if (scene && !scene_pose(scene, 0.9, &error) && !error.message[0])
        abort();
    PackedScene *packed = scene ? pack_scene(scene, ALL_LAYOUTS, &error) : NULL;
    if (packed)
        check_packed(packed);
    else if (!error.message[0])
        abort();
    packed_scene_release(packed);
    scene_destroy(scene);
    buffer_free(&content);
    return 0;
}
