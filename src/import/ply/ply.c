// PLY meshes, as text or binary.
#include "import/ply/elements.h"

// A missing one is left out with a warning.
static bool read_image(const Importer *importer, Word word, EncodedImage *image)
{
    char *name = strndup(word.text, word.length);
    if (!name)
        return FAIL_MEMORY(importer->error);
    Error cause;
    bool found =
        importer_read_external(importer, importer->path, name, &image->owned, NULL, &cause);
    free(name);
    if (found)
        image->bytes = buffer_view(&image->owned);
    else if (cause.status == STATUS_SYSTEM)
        importer_warn(importer, "%s; going on without it", cause.message);
    else
        *importer->error = cause;
    return found || cause.status == STATUS_SYSTEM;
}

static bool add_material(const Ply *ply, uint32_t image)
{
    const Importer *importer = ply->importer;
    Scene *scene = importer->scene;
    Material material = importer_plain_material(ply->has_colors || image != NO_INDEX);
    if (image != NO_INDEX) {
        Texture texture = PLAIN_TEXTURE;
        texture.image = image;
        material.texture_mask = 1U << SLOT_BASE_COLOR;
        material.textures[SLOT_BASE_COLOR] = (uint32_t)scene->textures.count;
        if (!importer_name_items(importer, ITEM_TEXTURE, scene->textures.count, 1,
                                 ply->file.texture_names.items[image]) ||
            !LIST_PUSH(scene->textures, texture))
            return FAIL_MEMORY(importer->error);
    }
    return LIST_PUSH(scene->materials, material) || FAIL_MEMORY(importer->error);
}

// The caller frees the images' bytes.
static bool read_materials(const Ply *ply, EncodedImage *images)
{
    const Importer *importer = ply->importer;
    const Word *names = ply->file.texture_names.items;
    size_t count = ply->file.texture_names.count, culprit;
    for (uint32_t i = 0; i < count; i++) {
        if (names[i].length && !read_image(importer, names[i], &images[i]))
            return false;
        if (!add_material(ply, images[i].bytes.data ? i : NO_INDEX))
            return false;
    }
    if (count && !importer_decode_images(importer, images, count, &culprit, importer->error))
        return FAIL_AT(importer->error, "%.*s", WORD_TEXT(names[culprit]));
    bool needs_plain = !count;
    for (size_t i = 0; i < ply->mesh.triangles.count && !needs_plain; i++)
        needs_plain = ply->mesh.triangles.items[i].material == count;
    return !needs_plain || add_material(ply, NO_INDEX);
}

static bool add_materials(const Ply *ply)
{
    size_t count = ply->file.texture_names.count;
    EncodedImage *images = NEW_ARRAY(EncodedImage, count);
    if (!images)
        return FAIL_MEMORY(ply->importer->error);
    bool ok = read_materials(ply, images);
    for (size_t i = 0; i < count; i++)
        buffer_free(&images[i].owned);
    free(images);
    return ok;
}

// Only text can be in another encoding, so any file that is not binary is converted and read again.
static bool read_header(Ply *ply)
{
    const Importer *importer = ply->importer;
    PlyFile *file = &ply->file;
    file->lines = lines_start(importer->content, importer->error);
    if (ply_read_header(file) && file->binary)
        return true;
    file->elements.count = 0;
    file->properties.count = 0;
    file->texture_names.count = 0;
    if (!text_to_utf8(importer->content, &ply->text, importer->error))
        return false;
    file->lines = lines_start(buffer_view(&ply->text), importer->error);
    if (!ply_read_header(file))
        return false;
    if (file->binary)
        return FAIL(importer->error, STATUS_INPUT,
                    "byte 0: a binary PLY file must start with \"ply\"");
    return true;
}

static bool read_ply(Ply *ply)
{
    if (!read_header(ply))
        return false;
    if (!ply_read_elements(ply))
        return false;
    if (!add_materials(ply))
        return false;
    return importer_add_mesh(ply->importer, &ply->mesh, (Word){0});
}

bool import_ply(const Importer *importer)
{
    Ply ply = {.importer = importer};
    bool ok = read_ply(&ply);
    buffer_free(&ply.text);
    mesh_free(&ply.mesh);
    polygon_free(&ply.face);
    free(ply.corner_uvs.items);
    free(ply.file.texture_names.items);
    free(ply.file.elements.items);
    free(ply.file.properties.items);
    return ok;
}
