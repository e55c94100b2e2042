#include <inttypes.h>
#include <xxhash.h>

#include "base/file.h"
#include "import/gzip.h"
#include "import/importer.h"

static const struct {
    const char *name;
    uint64_t value;
} default_limits[LIMIT_COUNT] = {
    [LIMIT_TRIANGLES] = {.name = "triangles", .value = 200000000},
    [LIMIT_INSTANCES] = {.name = "instances", .value = 10000000},
    [LIMIT_DEPTH] = {.name = "depth", .value = 10000},
    [LIMIT_IMAGE_PIXELS] = {.name = "image-pixels", .value = (uint64_t)32768 * 16384},
    [LIMIT_TEXTURE_PIXELS] = {.name = "texture-pixels", .value = (uint64_t)1 << 32},
    [LIMIT_FILE_BYTES] = {.name = "file-bytes", .value = (uint64_t)1 << 34},
    [LIMIT_EMITTERS] = {.name = "emitters", .value = 1000000},
    [LIMIT_VOXELS] = {.name = "voxels", .value = (uint64_t)1 << 33},
};

const char *import_limit_name(Limit limit)
{
    return default_limits[limit].name;
}

uint64_t import_limit(const ImportOptions *options, Limit limit)
{
    return options->limits[limit] ? options->limits[limit] : default_limits[limit].value;
}

bool import_check_limit(const ImportOptions *options, Limit limit, uint64_t amount, Error *error)
{
    return amount <= import_limit(options, limit) ||
           FAIL(error, STATUS_INPUT,
                "%" PRIu64 " is over the limit of %" PRIu64 " (%s); --limit changes it", amount,
                import_limit(options, limit), import_limit_name(limit));
}

static bool read_by_format(const Importer *importer)
{
    if (!importer->content.size)
        return FAIL(importer->error, STATUS_INPUT, "the file is empty");
    bool binary_gltf =
        importer->content.size >= 4 && memcmp(importer->content.data, "glTF", 4) == 0;
    if (binary_gltf || path_has_extension(importer->plain_path, "gltf") ||
        path_has_extension(importer->plain_path, "glb"))
        return import_gltf(importer);
    const ImportOptions *options = importer->options;
    if (options->scene || options->variant || options->animation)
        return FAIL(importer->error, STATUS_USAGE,
                    "only glTF files have scenes, variants and animations to choose from");
    if (path_has_extension(importer->plain_path, "obj"))
        return import_obj(importer);
    if (path_has_extension(importer->plain_path, "ply"))
        return import_ply(importer);
    if (path_has_extension(importer->plain_path, "stl"))
        return import_stl(importer);
    if (path_has_extension(importer->plain_path, "pbrt"))
        return import_pbrt(importer);
    if (path_has_extension(importer->plain_path, "nvdb"))
        return import_nanovdb(importer);
    return FAIL(importer->error, STATUS_INPUT,
                "unknown scene format; use .gltf, .glb, .pbrt, .obj, .ply, .stl or .nvdb, or one "
                "of those with .gz");
}

bool import_read_file(const char *path, const ImportOptions *options, Buffer *content, Error *error)
{
    *content = (Buffer){0};
    if (!import_check_limit(options, LIMIT_FILE_BYTES, file_size(path), error))
        return FAIL_AT(error, "%s", path);
    return file_read(path, content, error);
}

typedef struct {
    uint64_t emitters;
    bool is_placed;
} MeshTally;

// Instances are cheap, but for their lights, and for those that a transform flattens.
static bool check_instances(const Importer *importer)
{
    const Scene *scene = importer->scene;
    MeshTally *meshes = NEW_ARRAY(MeshTally, scene->meshes.count);
    if (!meshes)
        return FAIL_MEMORY(importer->error);
    uint64_t emitters = 0, triangles = 0;
    bool may_emit = scene_has_emissive_material(scene);
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        const Mesh *mesh = &scene->meshes.items[object->mesh];
        MeshTally *tally = &meshes[object->mesh];
        Transform inverse;
        if (!tally->is_placed || (transform_keeps_area(&object->transform) &&
                                  !transform_invert(&object->transform, &inverse)))
            triangles += mesh->triangles.count;
        emitters += tally->emitters;
        for (size_t t = 0; may_emit && !tally->is_placed && t < mesh->triangles.count; t++)
            tally->emitters +=
                material_emits(&scene->materials.items[mesh->triangles.items[t].material]);
        tally->is_placed = true;
    }
    free(meshes);
    if (!import_check_limit(importer->options, LIMIT_EMITTERS, emitters, importer->error))
        return FAIL_AT(importer->error, "the emissive triangles of its instances");
    return import_check_limit(importer->options, LIMIT_TRIANGLES, triangles, importer->error) ||
           FAIL_AT(importer->error, "the triangles of its flattened instances");
}

static bool read_scene(Importer importer)
{
    Buffer unpacked = {0};
    bool ok = true;
    if (gzip_is_packed(importer.content)) {
        ok = gzip_unpack(importer.content, importer.options, &unpacked, importer.error);
        importer.content = buffer_view(&unpacked);
    }
    importer.scene->content_hash = XXH3_64bits(importer.content.data, importer.content.size);
    ok = ok && read_by_format(&importer) && check_instances(&importer);
    buffer_free(&unpacked);
    return ok;
}

Scene *import_scene_bytes(const char *path, ByteView content, const ImportOptions *options,
                          Error *error)
{
    Scene *scene = scene_create();
    char *plain_path =
        strndup(path, strlen(path) - (path_has_extension(path, "gz") ? strlen(".gz") : 0));
    bool ok = (scene && plain_path) || FAIL_MEMORY(error);
    if (ok)
        ok = read_scene((Importer){.path = path,
                                   .plain_path = plain_path,
                                   .content = content,
                                   .options = options,
                                   .scene = scene,
                                   .error = error});
    free(plain_path);
    if (!ok) {
        scene_destroy(scene);
        error_locate(error, "%s", path);
        return NULL;
    }
    scene_reset_viewpoint(scene);
    return scene;
}

Scene *import_scene(const char *path, const ImportOptions *options, Error *error)
{
    Buffer content;
    if (!import_read_file(path, options, &content, error))
        return NULL;
    Scene *scene = import_scene_bytes(path, buffer_view(&content), options, error);
    buffer_free(&content);
    return scene;
}
