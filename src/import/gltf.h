// The state that the parts of the glTF 2.0 reader share.
#pragma once

#include "import/field.h"
#include "import/source.h"

typedef struct {
    ByteView bytes; // No data until it is first needed.
    Buffer owned;
} GltfBytes;

typedef struct {
    uint32_t parent;
    uint32_t depth; // From 1; zero until the world transform is known.
    bool listed;    // The scene names it as a root.
    bool shown;
    unsigned animated; // A bit for each of the paths that an animation has set.
    double translation[3], rotation[4], scale[3];
    LIST(double) weights;
    Transform world;
} GltfNode;

enum { PATH_TRANSLATION, PATH_ROTATION, PATH_SCALE, PATH_WEIGHTS, PATH_COUNT };

typedef struct {
    const Source *source;
    Scene *scene;
    FieldFaults faults;
    Field root, extensions, punctual, lights, variants_extension, variants;
    Field accessors, animations, buffers, views, cameras, images, materials, meshes, nodes,
        samplers, scenes, skins, textures;
    ByteView binary_chunk;
    GltfBytes *buffer_bytes, *unpacked_views;
    GltfNode *posed_nodes;
    bool *image_used;
    uint32_t *scene_meshes; // For each of the file's meshes, 1 + its index in the scene, or 0.
    uint32_t default_material, variant;
    uint64_t triangle_count, vertex_count, unpacked_bytes;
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

// The entry of `array` that a user's name or index chooses. Without a choice, it is absent.
Field gltf_choose(Gltf *gltf, const Field *array, const char *option, const char *choice);

// Reads a data URI or a neighbouring file.
bool gltf_read_uri(const Gltf *gltf, const char *uri, Buffer *content, Error *error);

// The bytes of a buffer view; `stride` is 0 where it has none.
bool gltf_view_bytes(Gltf *gltf, const Field *view, ByteView *bytes, size_t *stride);

// Unpacks a view of EXT_meshopt_compression, from the extension's object and the bytes it names.
bool gltf_unpack_meshopt(Gltf *gltf, const Field *packing, ByteView packed, Buffer *unpacked);

enum {
    COMPONENT_INT8 = 5120,
    COMPONENT_UINT8 = 5121,
    COMPONENT_INT16 = 5122,
    COMPONENT_UINT16 = 5123,
    COMPONENT_UINT32 = 5125,
    COMPONENT_FLOAT = 5126,
};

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

// The stored value that stands for 1 where the accessor is normalised.
double accessor_full_scale(const Accessor *accessor);

// Reads all of an element's components. Fails unless they are finite.
bool accessor_read_finite(const Accessor *accessor, size_t element, double *values);

// Fails at `user` if the accessor has data, but for fewer elements.
bool accessor_check_count(const Accessor *accessor, const Field *user, size_t count);

// A primitive of KHR_draco_mesh_compression. Without a mesh, the primitive has no such data.
typedef struct {
    Extension extension;
    struct DracoMesh *mesh;
} DracoPrimitive;

bool gltf_open_draco(Gltf *gltf, const Field *primitive, DracoPrimitive *draco);
void gltf_close_draco(DracoPrimitive *draco);

// Like accessor_open for an attribute of the primitive, or for its indices if `name` is NULL.
bool gltf_open_attribute(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                         const char *name, unsigned least, unsigned most, Accessor *accessor);

bool gltf_read_materials(Gltf *gltf);

// Adds the texture that a textureInfo object describes, and returns its index or NO_INDEX.
uint32_t gltf_read_texture(Gltf *gltf, const Field *info);

// Decodes the images that textures use. Materials go without those whose files are missing.
bool gltf_decode_images(Gltf *gltf);

// The scene's index for a node's mesh, in that node's pose; NO_INDEX on failure. Nodes that do not
// deform it share one. A skinned mesh is in the world's coordinates.
uint32_t gltf_read_mesh(Gltf *gltf, const Field *node, const Field *field);

// How one node deforms its mesh.
typedef struct {
    LIST(double) weights;
    LIST(Transform) joints;
    bool is_own; // Other nodes with the same mesh may differ.
} Deformation;

bool gltf_read_deformation(Gltf *gltf, const Field *node, const Field *mesh,
                           Deformation *deformation);

// Morphs and skins the primitive's vertices, which are the mesh's last from `first` on.
bool gltf_deform(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                 const Deformation *deformation, Mesh *mesh, size_t first);

// Sets the animated paths of `posed_nodes` to their values at the chosen time.
bool gltf_animate(Gltf *gltf);

// Places the meshes, cameras and lights of the file's scene.
bool gltf_read_nodes(Gltf *gltf);
