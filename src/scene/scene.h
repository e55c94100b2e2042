// A scene as its author made it. Importers fill it; `pack` turns it into what devices read.
#pragma once

#include "image/image.h"
#include "scene/camera.h"
#include "shared/scene_types.h"

// Positions are finite, and every index is in range.
typedef struct {
    LIST(Vertex) vertices;
    LIST(VertexExtra) extras; // Empty, or one for each vertex.
    LIST(Triangle) triangles;
} Mesh;

typedef struct {
    uint32_t mesh;
    Transform transform;
} Placement;

// KHR_lights_punctual: candela for point and spot lights, lux for directional ones.
typedef struct {
    bool directional;
    Vec3 position, direction, intensity;
    double range;                // Zero: unlimited.
    double cos_inner, cos_outer; // Both -1 unless it is a spot light.
} PunctualLight;

typedef struct {
    FloatImage map; // Latitude-longitude; without pixels, the light is the same all round.
    Vec3 color;     // That light's radiance, or a factor on the map.
    double rotation_turns;
} Environment;

typedef LIST(char *) Names;

// Adds a copy. False without memory.
bool names_add(Names *names, const char *name);

typedef struct {
    LIST(Mesh) meshes;
    LIST(Placement) placements;
    LIST(Material) materials;
    LIST(Texture) textures;
    LIST(ByteImage) images;
    LIST(PunctualLight) lights;
    LIST(Camera) cameras;
    Names scene_names, variant_names, animation_names; // What else the file offers.
    double animation_seconds;  // Until the last key of the animations that play.
    Names unsupported;         // Names of the file's features that were left out.
    size_t authored_materials; // Not counting a default that the importer added.
    Environment environment;
    uint64_t content_hash;   // Of the files that it was read from.
    uint32_t asked_features; // FEATURE_ bits that its user wants, whatever it holds.
} Scene;

// NULL without memory.
Scene *scene_create(void);
void scene_destroy(Scene *scene);

void mesh_free(Mesh *mesh);
Bounds mesh_bounds(const Mesh *mesh);

// Gives the mesh default extras for every vertex that has none yet.
bool mesh_complete_extras(Mesh *mesh);
#define DEFAULT_VERTEX_EXTRA                                                                       \
    ((VertexExtra){.color = {UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX}})

// Of the first image, repeating, with the first coordinates as they are.
#define PLAIN_TEXTURE ((Texture){.uv_transform = {{1, 0, 0}, {0, 1, 0}}})

// glTF's default: a white, rough metal.
Material material_default(void);

// A plain dielectric, seen from both sides.
Material material_plastic(Vec3 color, double roughness);

bool material_emits(const Material *material);

// Takes textures whose image has no pixels out of the materials.
void scene_drop_missing_textures(Scene *scene);

// Records a feature that was left out, once. Tells whether it is new.
bool scene_note_unsupported(Scene *scene, const char *feature);

typedef struct {
    uint64_t triangles, emissive_triangles; // Every instance counts.
    Bounds bounds;                          // Tight, except around rotated meshes.
} SceneSummary;

// False without memory.
bool scene_summarize(const Scene *scene, SceneSummary *summary);
