// Textures, samplers and images.
#include "import/gltf/gltf.h"
#include "shared/exact_math.h"

enum { GL_NEAREST = 9728, GL_CLAMP_TO_EDGE = 33071, GL_MIRRORED_REPEAT = 33648 };

static uint8_t read_wrap(const Field *sampler, const char *key)
{
    uint64_t mode = field_whole(sampler, key, 0);
    if (mode == GL_CLAMP_TO_EDGE)
        return WRAP_CLAMP;
    return mode == GL_MIRRORED_REPEAT ? WRAP_MIRROR : WRAP_REPEAT;
}

static void read_coordinates(const Gltf *gltf, const Field *info, Texture *texture)
{
    Extension extension;
    const Field *transform = gltf_extension(&extension, info, "KHR_texture_transform");
    double offset[2] = {0, 0}, scale[2] = {1, 1};
    field_numbers(transform, "offset", offset, 2);
    field_numbers(transform, "scale", scale, 2);
    SineCosine turn = sine_cosine((float)fmod(field_number(transform, "rotation", 0), 2 * M_PI));
    const double rows[2][3] = {{turn.cosine * scale[0], turn.sine * scale[1], offset[0]},
                               {-turn.sine * scale[0], turn.cosine * scale[1], offset[1]}};
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++)
            texture->uv_transform[row][column] = (float)rows[row][column];
    uint64_t set = field_whole(transform, "texCoord", field_whole(info, "texCoord", 0));
    if (set > 1)
        importer_leave_out(gltf->importer, "texture coordinates beyond TEXCOORD_1");
    texture->uv_set = set == 1;
}

// Its own name, or else that of its file.
static const char *image_name(const Field *image)
{
    const char *name = gltf_name(image);
    const char *uri = json_string_value(json_object_get(image->json, "uri"));
    return name[0] || !uri || gltf_is_data_uri(uri) ? name : uri;
}

uint32_t gltf_read_texture(Gltf *gltf, const Field *info)
{
    Field field = field_follow_member(info, "index", &gltf->textures);
    Extension extension;
    const Field *webp = gltf_extension(&extension, &field, "EXT_texture_webp");
    Field image = field_follow_member(webp->json ? webp : &field, "source", &gltf->images);
    Field sampler = field_follow_member(&field, "sampler", &gltf->samplers);
    Texture texture = {.image = (uint32_t)image.index,
                       .wrap = {read_wrap(&sampler, "wrapS"), read_wrap(&sampler, "wrapT")},
                       .nearest = field_whole(&sampler, "magFilter", 0) == GL_NEAREST};
    read_coordinates(gltf, info, &texture);
    if (!field_require(info, "index") || !image.json)
        return NO_INDEX;
    uint32_t index = (uint32_t)gltf->scene->textures.count;
    if (!LIST_PUSH(gltf->scene->textures, texture)) {
        field_report(info, "out of memory");
        return NO_INDEX;
    }
    gltf->image_used[image.index] = true;
    gltf_name_items(gltf, ITEM_TEXTURE, index, 1, &field, image_name(&image));
    return index;
}

static bool find_encoded(Gltf *gltf, const Field *image, EncodedImage *encoded)
{
    Field view = field_follow_member(image, "bufferView", &gltf->views);
    Field uri = field_member(image, "uri");
    const char *text = field_as_string(&uri, "");
    size_t stride;
    if (view.json)
        return gltf_view_bytes(gltf, &view, &encoded->bytes, &stride);
    if (!field_require(image, "uri"))
        return false;
    Error cause;
    if (gltf_read_uri(gltf, text, &encoded->owned, &cause))
        encoded->bytes = buffer_view(&encoded->owned);
    else if (cause.status == STATUS_SYSTEM)
        importer_warn(gltf->importer, "images[%zu]: %s; going on without it", image->index,
                      cause.message);
    else
        return FIELD_FAIL_WITH(&uri, &cause);
    return true;
}

bool gltf_decode_images(Gltf *gltf)
{
    size_t count = field_length(&gltf->images);
    EncodedImage *encoded = NEW_ARRAY(EncodedImage, count);
    if (!encoded)
        return FIELD_FAIL_MEMORY(&gltf->images);
    for (size_t i = 0; i < count && field_ok(&gltf->root); i++) {
        Field image = field_element(&gltf->images, i);
        if (gltf->image_used[i])
            find_encoded(gltf, &image, &encoded[i]);
    }
    Error cause;
    size_t culprit;
    if (field_ok(&gltf->root) &&
        !importer_decode_images(gltf->importer, encoded, count, &culprit, &cause)) {
        Field image = field_element(&gltf->images, culprit);
        field_adopt(&image, &cause);
    }
    for (size_t i = 0; i < count; i++)
        buffer_free(&encoded[i].owned);
    free(encoded);
    return field_ok(&gltf->root);
}
