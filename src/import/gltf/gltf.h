// The state that the parts of the glTF 2.0 reader share.
#pragma once

#include "import/gltf/field.h"
#include "import/importer.h"
#include "scene/animation_data.h"

typedef struct {
    ByteView bytes; // No data until it is first needed.
    Buffer owned;
} GltfBytes;

typedef enum {
    PATH_TRANSLATION,
    PATH_ROTATION,
    PATH_SCALE,
    PATH_WEIGHTS,
    PATH_VISIBLE,
    PATH_COUNT
} NodePath;

typedef struct {
    uint32_t parent;
    uint32_t depth; // From 1; zero until the node is resolved.
    bool listed;    // The scene names it as a root.
    bool shown;
    bool is_hidden;                // For good, by KHR_node_visibility. Its cameras are still there.
    bool may_hide;                 // A channel drives its visibility, or that of one above it.
    bool moves;                    // A channel drives it, or one above it.
    uint32_t channels[PATH_COUNT]; // Of the animation, or NO_INDEX.
    uint32_t animation_node;       // NO_INDEX until the animation needs it.
    Transform world;               // Unless it moves.
} GltfNode;

typedef struct {
    uint32_t plain_users; // Nodes that show it with no skin or weights of their own.
    uint32_t shared;      // The scene's mesh for those, or NO_INDEX.
    uint32_t morphing;    // The base mesh for unskinned nodes with animated weights, or NO_INDEX.
} GltfMesh;

// What KHR_animation_pointer drives of a material, a light or a camera.
typedef struct {
    ItemKind kind;
    uint32_t index;   // In the file.
    const char *path; // Within that object, such as "/perspective/yfov".
    uint32_t channel;
} GltfProperty;

typedef LIST(uint32_t) GltfSources; // For each of the scene's items, its index in the file.

typedef struct {
    const Importer *importer;
    Scene *scene;
    FieldFaults faults;
    Field root, extensions, punctual, lights, variants_extension, variants;
    Field accessors, animations, buffers, views, cameras, images, materials, meshes, nodes,
        samplers, scenes, skins, textures;
    ByteView binary_chunk;
    GltfBytes *buffer_bytes, *unpacked_views;
    GltfNode *node_states;
    GltfMesh *mesh_states;
    bool *image_used;
    Animation *animation;      // The scene's. It also deforms the meshes that never move.
    AnimationTime time;        // That the scene is wanted at.
    uint32_t *accessor_arrays; // For each accessor, its array in the animation, or NO_INDEX.
    LIST(GltfProperty) properties;
    json_t *property_places; // From pointers to places in that list.
    GltfSources light_sources, camera_sources;
    uint32_t default_material, variant;
    uint64_t triangle_count, vertex_count, unpacked_bytes;
    uint64_t posed_triangle_count; // That a pose would add to a scene at rest.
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

// A name is never a fault: one that is not a string counts as none, which is "".
const char *gltf_name(const Field *object);

// Gives `count` items from `first` on the name of `object`, or else the fallback.
bool gltf_name_items(const Gltf *gltf, ItemKind kind, size_t first, size_t count,
                     const Field *object, const char *fallback);

bool gltf_is_data_uri(const char *uri);

// Reads a data URI or an external file.
bool gltf_read_uri(const Gltf *gltf, const char *uri, Buffer *content, Error *error);

// The bytes of a buffer view; `stride` is 0 where it has none.
bool gltf_view_bytes(Gltf *gltf, const Field *view, ByteView *bytes, size_t *stride);

// Unpacks a view of EXT_ or KHR_meshopt_compression, from the extension's object and the bytes it
// names.
bool gltf_unpack_meshopt(Gltf *gltf, const Field *packing, ByteView packed, Buffer *unpacked);

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };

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
Material gltf_read_material(Gltf *gltf, const Field *field);

// These read all but the place and the direction.
bool gltf_read_light(const Field *field, SceneLight *light);
bool gltf_read_projection(const Field *field, Camera *camera);

// Checks the limits against what the nodes will show, by the accessors' counts alone.
bool gltf_check_expansion(Gltf *gltf);

// Finds what a pointer names. NULL if that cannot be animated; else where its channel belongs,
// until the next call. `path` is set if it is one of a node's.
uint32_t *gltf_follow_pointer(Gltf *gltf, const char *pointer, NodePath *path);

// Gives the animation what it needs to play the properties.
bool gltf_keep_properties(Gltf *gltf);

// Adds the texture that a textureInfo object describes, and returns its index or NO_INDEX.
uint32_t gltf_read_texture(Gltf *gltf, const Field *info);

// Decodes the images that textures use. Materials go without those whose files are missing.
bool gltf_decode_images(Gltf *gltf);

// Adds a node's mesh to the scene, unless it can share one that is there. `*index` is what its
// objects start with. A skinned mesh is in the world's coordinates.
bool gltf_read_mesh(Gltf *gltf, const Field *node, const Field *mesh, uint32_t *index);

// Reads a mesh, with what the binding needs to deform it. Free `base` also on failure.
bool gltf_read_primitives(Gltf *gltf, const Field *mesh, const MeshBinding *binding,
                          BaseMesh *base);

// Whether the node has a skin or weights of its own.
bool gltf_deforms_mesh(const Field *node);

// Reads the weights and the skin by which a node deforms its mesh.
bool gltf_read_deformation(Gltf *gltf, const Field *node, const Field *mesh, MeshBinding *binding);

// Adds the morph targets and influences that the binding can use of a primitive, whose vertices are
// the base mesh's last from `first` on.
bool gltf_read_mesh_part(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                         const MeshBinding *binding, BaseMesh *base, size_t first);

// Reads the channels of the animations that play, and tells the nodes of them.
bool gltf_read_channels(Gltf *gltf);

// The animation's copy of an accessor that has data. NO_INDEX on failure.
uint32_t gltf_keep_array(Gltf *gltf, const Accessor *accessor);

// Links the nodes, and finds which are shown, which move, and where the others are.
bool gltf_read_hierarchy(Gltf *gltf);

// The animation's index for a node of the hierarchy. NO_INDEX on failure.
uint32_t gltf_keep_node(Gltf *gltf, const Field *node);

// Adds the objects, cameras and lights of the nodes that are shown.
bool gltf_read_node_contents(Gltf *gltf);
