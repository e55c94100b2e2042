// A libFuzzer target for each parser of ours, from bytes to the packed scene. FUZZ_FORMAT picks
// one: gltf, obj, mtl, ply, stl or env. tools/fuzz.sh builds and runs them.
#include <stdio.h>

#include "import/obj/mtl.h"
#include "pack/parts.h"
#include "scene/animation.h"
#include "scene/shapes.h"
#include "shared/tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Replaces the real one, which reads nothing of the input and would take most of the time.
bool pack_tables(Packing *packing, Error *error)
{
    return ALLOCATE_SECTION(packing, float, SECTION_TABLES, TABLE_GGX_ALBEDO) || FAIL_MEMORY(error);
}

static const ImportOptions options = {.confine = true,
                                      .limits = {[LIMIT_TRIANGLES] = 20000,
                                                 [LIMIT_INSTANCES] = 2000,
                                                 [LIMIT_DEPTH] = 100,
                                                 [LIMIT_IMAGE_PIXELS] = 1 << 16,
                                                 [LIMIT_TEXTURE_PIXELS] = 1 << 18,
                                                 [LIMIT_FILE_BYTES] = 1 << 20}};

static Scene *read_library(ByteView content, Error *error)
{
    Importer importer = {.path = "fuzz.obj",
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

// Kernels index with these and check nothing.
static void check_packed(const PackedScene *packed)
{
    const Section *sections = packed->common;
    const Triangle *triangles = sections[SECTION_TRIANGLES].data;
    const Material *materials = sections[SECTION_MATERIALS].data;
    const Texture *textures = sections[SECTION_TEXTURES].data;
    const Vertex *vertices = sections[SECTION_VERTICES].data;
    bool ok = true;
    for (size_t i = 0; ok && i < sections[SECTION_TRIANGLES].bytes / sizeof(Triangle); i++) {
        ok = triangles[i].material < sections[SECTION_MATERIALS].bytes / sizeof(Material);
        for (int corner = 0; ok && corner < 3; corner++)
            ok = triangles[i].vertex[corner] < sections[SECTION_VERTICES].bytes / sizeof(Vertex) &&
                 isfinite(vec3_length(vec3_load(vertices[triangles[i].vertex[corner]].position)));
        for (int slot = 0; ok && slot < SLOT_COUNT; slot++) {
            const Material *material = &materials[triangles[i].material];
            const Texture *texture =
                material->texture_mask >> slot & 1 ? &textures[material->textures[slot]] : NULL;
            ok = !texture || (texture->width && texture->height &&
                              (uint64_t)texture->first_word * SCENE_WORD_BYTES +
                                      (uint64_t)texture->width * texture->height * 4 <=
                                  sections[SECTION_TEXELS].bytes);
        }
    }
    if (!ok)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *format = getenv("FUZZ_FORMAT");
    Buffer content = {0};
    buffer_append(&content, size ? data : (const uint8_t *)"", size);
    if (!format || content.failed)
        abort();
    char path[32];
    snprintf(path, sizeof path, "fuzz.%s", format);
    ImportOptions posed = options;
    bool is_gltf = strcmp(format, "gltf") == 0;
    posed.posed = is_gltf && size % 2 == 0;
    posed.pose_seconds = 0.4;
    posed.variant = is_gltf && size % 8 == 0 ? "0" : NULL;
    Error error = {0};
    Scene *scene = strcmp(format, "mtl") == 0 ? read_library(buffer_view(&content), &error)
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
