// What an Animation holds, for the importers that build one and the code that plays it.
//
// Channels turn a time into numbers, and know nothing of what those mean. Nodes and bindings name
// the channels that drive them. Indices are NO_INDEX where there is nothing to name.
#pragma once

#include "scene/animation.h"

// Faults that an importer finds in still nodes, and a pose in those that move.
#define TRANSFORM_TOO_LARGE "its transform, with those above it, is too large"
#define CAMERA_HAS_NO_DIRECTION "its transform leaves the camera no direction"

// Keys or displacements. Any number of channels and morph targets may use one.
typedef struct {
    float *values; // Not known to be finite.
    size_t count;  // Of elements, each of `components` values.
    unsigned components;
    char place[32]; // In the file, for messages.
} AnimationArray;

typedef enum { INTERPOLATION_STEP, INTERPOLATION_LINEAR, INTERPOLATION_CUBIC } Interpolation;

typedef struct {
    Interpolation interpolation;
    bool is_rotation;
    uint32_t times, keys; // Arrays. There is at least one time, and a key for each.
    size_t first, width;  // Its results, among those of all channels.
} Channel;

// A node that moves, or a still one that those depend on. Parents come before their children.
typedef struct {
    uint32_t parent;
    uint32_t file_index; // For messages.
    Transform rest;      // Relative to the parent, while no channel drives it.
    uint32_t translation_channel, rotation_channel, scale_channel, visibility_channel;
    bool is_hidden;                               // While no channel drives that.
    double translation[3], rotation[4], scale[3]; // For the parts that have no channel.
} AnimationNode;

// A light or a camera that follows a node.
typedef struct {
    uint32_t item, node;
} NodeBinding;

// Consecutive objects that follow a node.
typedef struct {
    uint32_t first, count, node;
    Transform *instances; // Of each, relative to the node. NULL: one object, at the node itself.
} ObjectBinding;

// What a node's visibility, with that of those above it, hides.
typedef struct {
    uint32_t node, first_object, end_object, light;
} VisibilityBinding;

// Sets the animated properties of materials, lights and cameras, whose meaning the importer knows.
typedef struct {
    void *state; // NULL: there are none.
    bool (*apply)(const void *state, Scene *scene, const double *results, Error *error);
    void (*destroy)(void *state);
} PropertyPlayer;

enum { MORPH_POSITION, MORPH_NORMAL, MORPH_TANGENT, MORPH_ATTRIBUTE_COUNT };

typedef struct {
    uint32_t displacements[MORPH_ATTRIBUTE_COUNT]; // Arrays, with an element for each vertex.
    Error *fault; // Why it could not be read, which matters only to a pose that gives it weight.
} MorphTarget;

typedef struct {
    uint32_t joint;
    float weight;
} Influence;

// Consecutive vertices that deform by the same targets and influences.
typedef struct {
    size_t first, count;
    LIST(MorphTarget) targets;
    Influence *influences;
    size_t influences_per_vertex;
    char place[64];
} MeshPart;

// A mesh before it is morphed and skinned.
typedef struct {
    Mesh mesh;
    LIST(MeshPart) parts;
} BaseMesh;

typedef struct {
    uint32_t node;
    Transform inverse_bind;
} Joint;

// A mesh of the scene that is deformed.
typedef struct {
    uint32_t mesh, base;
    uint32_t weights_channel;
    LIST(double) weights; // While no channel drives them.
    LIST(Joint) joints;
    // At rest these objects share another mesh with others, and `mesh` is empty.
    uint32_t shared_mesh, first_object, object_count;
} MeshBinding;

struct Animation {
    Shared *shared;
    char *path;   // Of the file, for messages.
    Error *fault; // Why it can only be shown at rest, or NULL.
    LIST(AnimationArray) arrays;
    LIST(Channel) channels;
    size_t result_count; // The channels' widths together.
    LIST(AnimationNode) nodes;
    LIST(BaseMesh) bases;
    LIST(ObjectBinding) objects;
    LIST(NodeBinding) lights, cameras;
    LIST(MeshBinding) meshes;
    LIST(VisibilityBinding) visibilities;
    PropertyPlayer properties;
};

// Scales, then rotates by the quaternion, then translates.
static inline Transform transform_from_trs(const double t[3], const double r[4], const double s[3])
{
    return transform_from_parts((Vec3){t[0], t[1], t[2]}, r, (Vec3){s[0], s[1], s[2]});
}

// An empty one, with one reference. NULL without memory.
Animation *animation_create(const char *path);

void base_mesh_free(BaseMesh *base);
void mesh_binding_free(MeshBinding *binding);

// For an importer: gives every bound item of the scene its first state. Messages lack the path.
bool scene_start_animation(Scene *scene, AnimationTime time, Error *error);

// Writes the channel's `width` results. Before its first key and after its last, it holds still.
// Rotations come out at any length.
bool channel_evaluate(const Animation *animation, const Channel *channel, double seconds,
                      double *results, Error *error);

// All that a deformed mesh depends on.
typedef struct {
    const double *weights;
    size_t weight_count;
    Transform *joints; // From the base mesh to the world.
    size_t joint_count;
} Deformation;

bool deformation_equal(const Deformation *first, const Deformation *second);

// Makes a new mesh by morphing, then linear blend skinning. Free it also on failure.
bool base_mesh_deform(const Animation *animation, const BaseMesh *base,
                      const Deformation *deformation, Mesh *mesh, Error *error);
