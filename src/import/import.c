#include <inttypes.h>
#include <xxhash.h>

#include "base/file.h"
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
    if (binary_gltf || path_has_extension(importer->path, "gltf") ||
        path_has_extension(importer->path, "glb"))
        return import_gltf(importer);
    const ImportOptions *options = importer->options;
    if (options->scene || options->variant || options->animation)
        return FAIL(importer->error, STATUS_USAGE,
                    "only glTF files have scenes, variants and animations to choose from");
    if (path_has_extension(importer->path, "obj"))
        return import_obj(importer);
    if (path_has_extension(importer->path, "ply"))
        return import_ply(importer);
    if (path_has_extension(importer->path, "stl"))
        return import_stl(importer);
    return FAIL(importer->error, STATUS_INPUT,
                "unknown scene format; use .gltf, .glb, .obj, .ply or .stl");
}

bool import_read_file(const char *path, const ImportOptions *options, Buffer *content, Error *error)
{
    *content = (Buffer){0};
    if (!import_check_limit(options, LIMIT_FILE_BYTES, file_size(path), error))
        return FAIL_AT(error, "%s", path);
    return file_read(path, content, error);
}

Scene *import_scene_bytes(const char *path, ByteView content, const ImportOptions *options,
                          Error *error)
{
    Scene *scene = scene_create();
    if (!scene) {
        error_set(error, STATUS_MEMORY, "%s: out of memory", path);
        return NULL;
    }
    scene->content_hash = XXH3_64bits(content.data, content.size);
    Importer importer = {
        .path = path, .content = content, .options = options, .scene = scene, .error = error};
    if (!read_by_format(&importer)) {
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
