// Textures, samplers and images.
#include "base/thread.h"
#include "import/gltf.h"
#include "shared/exact_math.h"

enum { GL_NEAREST = 9728, GL_CLAMP_TO_EDGE = 33071, GL_MIRRORED_REPEAT = 33648 };

static uint8_t read_wrap(const Field *sampler, const char *key)
{
    uint64_t mode = field_whole(sampler, key, 0);
    return mode == GL_CLAMP_TO_EDGE     ? WRAP_CLAMP
           : mode == GL_MIRRORED_REPEAT ? WRAP_MIRROR
                                        : WRAP_REPEAT;
}

static void read_placement(const Gltf *gltf, const Field *info, Texture *texture)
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
        gltf_leave_out(gltf, "texture coordinates beyond TEXCOORD_1");
    texture->uv_set = set == 1;
}

uint32_t gltf_read_texture(Gltf *gltf, const Field *info)
{
    Field field = field_follow_member(info, "index", &gltf->textures);
    Field image = field_follow_member(&field, "source", &gltf->images);
    Field sampler = field_follow_member(&field, "sampler", &gltf->samplers);
    Texture texture = {.image = (uint32_t)image.index,
                       .wrap = {read_wrap(&sampler, "wrapS"), read_wrap(&sampler, "wrapT")},
                       .nearest = field_whole(&sampler, "magFilter", 0) == GL_NEAREST};
    read_placement(gltf, info, &texture);
    if (!field_require(info, "index") || !image.json ||
        !(LIST_PUSH(gltf->scene->textures, texture) || FIELD_FAIL_MEMORY(info)))
        return NO_INDEX;
    gltf->image_used[image.index] = true;
    return (uint32_t)gltf->scene->textures.count - 1;
}

typedef struct {
    GltfBytes encoded;
    ByteImage *image;
    uint64_t max_pixels;
    Error *failure; // Allocated when there is one: files may list very many images.
    bool failed;
} ImageJob;

static bool find_encoded(Gltf *gltf, const Field *image, GltfBytes *encoded)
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
        source_warn(gltf->source, "images[%zu]: %s; going on without it", image->index,
                    cause.message);
    else
        return FIELD_FAIL_WITH(&uri, &cause);
    return true;
}

static void decode_image(void *jobs, size_t index)
{
    ImageJob *job = (ImageJob *)jobs + index;
    Error cause;
    job->failed = job->encoded.bytes.data &&
                  !image_decode(job->encoded.bytes, job->max_pixels, job->image, &cause);
    if (job->failed)
        job->failure = memory_copy(&cause, 1, sizeof cause);
}

bool gltf_decode_images(Gltf *gltf)
{
    Scene *scene = gltf->scene;
    size_t count = field_length(&gltf->images);
    ImageJob *jobs = NEW_ARRAY(ImageJob, count);
    scene->images.items = NEW_ARRAY(ByteImage, count);
    if (!jobs || !scene->images.items) {
        free(jobs);
        return FIELD_FAIL_MEMORY(&gltf->images);
    }
    scene->images.count = scene->images.capacity = count;
    for (size_t i = 0; i < count && field_ok(&gltf->root); i++) {
        Field image = field_element(&gltf->images, i);
        jobs[i].image = &scene->images.items[i];
        jobs[i].max_pixels = import_limit(gltf->source->options, LIMIT_IMAGE_PIXELS);
        if (gltf->image_used[i])
            find_encoded(gltf, &image, &jobs[i].encoded);
    }
    if (field_ok(&gltf->root))
        parallel_for(count, decode_image, jobs);
    for (size_t i = 0; i < count; i++) {
        Field image = field_element(&gltf->images, i);
        if (jobs[i].failure)
            field_adopt(&image, jobs[i].failure);
        else if (jobs[i].failed)
            field_report(&image, "out of memory");
        free(jobs[i].failure);
        buffer_free(&jobs[i].encoded.owned);
    }
    free(jobs);
    scene_drop_missing_textures(scene);
    return field_ok(&gltf->root);
}
