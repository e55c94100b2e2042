// The state that the parts of the glTF 2.0 reader share.
#pragma once

#include "import/field.h"
#include "import/source.h"

typedef struct {
    ByteView bytes; // No data until it is first needed.
    Buffer owned;
} GltfBytes;

typedef struct {
    const Source *source;
    Scene *scene;
    FieldFaults faults;
    Field root, extensions, punctual, lights;
    Field accessors, buffers, views, cameras, images, materials, meshes, nodes, samplers, textures;
    ByteView binary_chunk;
    GltfBytes *buffer_bytes;
    bool *image_used;
    uint32_t *scene_meshes; // For each of the file's meshes, 1 + its index in the scene, or 0.
    uint32_t default_material;
    uint64_t triangle_count, vertex_count;
} Gltf;

// An extension's object on a glTF object. It holds its parent, so never copy it.
typedef struct {
    Field all, own;
} Extension;

static inline const Field *gltf_extension(Extension *extension, const Field *object,
                                          const char *name)
{
    extension->all = field_member(object, "extensions");
    extension->own = field_member(&extension->all, name);
    return &extension->own;
}

// Fails at `place` if `amount` is over the limit.
bool gltf_check_limit(const Gltf *gltf, const Field *place, Limit limit, uint64_t amount);

// Warns, once for each feature, that it is left out.
void gltf_leave_out(const Gltf *gltf, const char *feature);

// Reads a data URI or a neighbouring file.
bool gltf_read_uri(const Gltf *gltf, const char *uri, Buffer *content, Error *error);

// The bytes of a buffer view; `stride` is 0 where it has none.
bool gltf_view_bytes(Gltf *gltf, const Field *view, ByteView *bytes, size_t *stride);

// A checked accessor. Every element of it may be read.
typedef struct {
    Field field;
    const uint8_t *data;
    size_t count, stride;
    unsigned components, component_type, component_bytes;
    bool normalized;
    uint8_t *owned;
} Accessor;

// Opens the accessor that `index` names, which must have from `least` to `most` components.
// An absent index gives an accessor without data.
bool accessor_open(Gltf *gltf, const Field *index, unsigned least, unsigned most,
                   Accessor *accessor);
void accessor_close(Accessor *accessor);
float accessor_float(const Accessor *accessor, size_t element, unsigned component);
uint32_t accessor_whole(const Accessor *accessor, size_t element, unsigned component);
bool accessor_is_unsigned(const Accessor *accessor);

bool gltf_read_materials(Gltf *gltf);

// Adds the texture that a textureInfo object describes, and returns its index or NO_INDEX.
uint32_t gltf_read_texture(Gltf *gltf, const Field *info);

// Decodes the images that textures use. Materials go without those whose files are missing.
bool gltf_decode_images(Gltf *gltf);

// The scene's index for a mesh, which is read when it is first asked for; NO_INDEX on failure.
uint32_t gltf_read_mesh(Gltf *gltf, const Field *field);

// Places the meshes, cameras and lights of the file's scene.
bool gltf_read_nodes(Gltf *gltf);
