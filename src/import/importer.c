#include "import/importer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/thread.h"
#include "shared/exact_math.h"

#define MOST_NAME_BYTES 255

void importer_warn(const Importer *importer, const char *format, ...)
{
    char message[sizeof importer->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    notifier_warn(&importer->options->notifier, "%s: %s", importer->path, message);
}

void importer_leave_out(const Importer *importer, const char *feature)
{
    if (scene_note_unsupported(importer->scene, feature))
        importer_warn(importer, "not supported, and left out: %s", feature);
}

bool importer_name_items(const Importer *importer, ItemKind kind, size_t first, size_t count,
                         Word name)
{
    if (!name.length)
        return true;
    // Cut short, and between characters, since a file may lend one long name to any number of
    // items.
    char text[MOST_NAME_BYTES + 1];
    size_t length = MIN_OF(name.length, MOST_NAME_BYTES);
    while (length && length < name.length && (name.text[length] & 0xc0) == 0x80)
        length--;
    memcpy(text, name.text, length);
    text[length] = 0;
    return scene_name_items(importer->scene, kind, first, count, text);
}

static Word file_stem(const char *path)
{
    const char *slash = strrchr(path, '/');
    Word stem = word_from(slash ? slash + 1 : path);
    const char *dot = strrchr(stem.text, '.');
    if (dot)
        stem.length = (size_t)(dot - stem.text);
    return stem;
}

bool importer_add_mesh(const Importer *importer, Mesh *mesh, Word name)
{
    Scene *scene = importer->scene;
    Object object = {.mesh = (uint32_t)scene->meshes.count, .transform = TRANSFORM_IDENTITY};
    if (!name.length)
        name = file_stem(importer->plain_path);
    if (!importer_name_items(importer, ITEM_OBJECT, scene->objects.count, 1, name))
        return FAIL_MEMORY(importer->error);
    if (!importer_name_items(importer, ITEM_MESH, object.mesh, 1, name))
        return FAIL_MEMORY(importer->error);
    if (!LIST_PUSH(scene->objects, object))
        return FAIL_MEMORY(importer->error);
    if (!LIST_PUSH(scene->meshes, *mesh))
        return FAIL_MEMORY(importer->error);
    *mesh = (Mesh){0};
    return true;
}

Material importer_plain_material(bool has_colors)
{
    double albedo = has_colors ? 1 : 0.6;
    return material_plastic((Vec3){albedo, albedo, albedo}, 0.5);
}

void store_vertex_color(uint16_t stored[4], const double color[4])
{
    for (int c = 0; c < 4; c++) {
        float value = saturated((float)color[c]);
        stored[c] =
            (uint16_t)(saturated(c < 3 ? linear_from_srgb(value) : value) * UINT16_MAX + 0.5f);
    }
}

typedef struct {
    const Importer *importer;
    const EncodedImage *encoded;
    pthread_mutex_t mutex;
    size_t culprit; // The lowest index that has failed.
    Error *error;
} Decoding;

static void decode_image(void *context, size_t index)
{
    Decoding *job = context;
    ByteView bytes = job->encoded[index].bytes;
    Error cause;
    if (!bytes.data || image_decode(bytes, import_limit(job->importer->options, LIMIT_IMAGE_PIXELS),
                                    &job->importer->scene->images.items[index].pixels, &cause))
        return;
    pthread_mutex_lock(&job->mutex);
    if (index < job->culprit) {
        job->culprit = index;
        error_set(job->error, cause.status == STATUS_MEMORY ? STATUS_MEMORY : STATUS_INPUT, "%s",
                  cause.message);
    }
    pthread_mutex_unlock(&job->mutex);
}

bool importer_decode_images(const Importer *importer, const EncodedImage *images, size_t count,
                            size_t *culprit, Error *error)
{
    uint64_t total = 0;
    for (*culprit = 0; *culprit < count; ++*culprit) {
        uint64_t pixels = images[*culprit].bytes.data ? image_measure(images[*culprit].bytes) : 0;
        total += pixels;
        if (!import_check_limit(importer->options, LIMIT_IMAGE_PIXELS, pixels, error))
            return false;
        if (!import_check_limit(importer->options, LIMIT_TEXTURE_PIXELS, total, error))
            return false;
    }
    Scene *scene = importer->scene;
    *culprit = 0;
    scene->images.items = NEW_ARRAY(SceneImage, count);
    if (!scene->images.items)
        return FAIL_MEMORY(error);
    scene->images.count = scene->images.capacity = count;
    Decoding job = {.importer = importer,
                    .encoded = images,
                    .mutex = PTHREAD_MUTEX_INITIALIZER,
                    .culprit = count,
                    .error = error};
    parallel_for(count, decode_image, &job);
    scene_drop_missing_textures(scene);
    *culprit = job.culprit;
    return job.culprit == count;
}
