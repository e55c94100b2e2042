// A scene as its author made it. Importers fill it; `pack` turns it into what devices read.
//
// An item's place in its list is its id. Lists only grow, so ids are stable. Small items are edited
// in place, and a packer finds what has changed by comparing them. The arrays of a mesh, an image
// or an environment never change once they are `shared` (see share.h): free it, and put in another.
#pragma once

#include "base/shared.h"
#include "image/image.h"
#include "scene/camera.h"
#include "scene/grid.h"
#include "shared/scene_types.h"

// What rounding to floats has taken from a position. It matters far from the origin.
typedef struct {
    float values[3];
} Residual;

// Positions are finite, and every index is in range.
typedef struct {
    LIST(Vertex) vertices;
    LIST(Residual) residuals; // For the vertices, up to the last that has one.
    LIST(VertexExtra) extras; // Empty, or one for each vertex.
    LIST(Triangle) triangles;
    LIST(VertexMotion) motions; // Empty, or one for each vertex. Only packing makes them.
    Shared *shared;
} Mesh;

typedef struct {
    TextureImage pixels;
    Shared *shared;
} SceneImage;

typedef struct {
    uint32_t mesh;
    Transform transform;
    bool hidden;         // It counts as absent, and `mesh` may then be NO_INDEX.
    bool instanced;      // Even if it is its mesh's only object, so that moving it is always cheap.
    uint8_t hidden_from; // RAYS_ bits.
    // 1 + the objects whose transforms it has when the shutter opens and closes, or zero. It
    // deforms to their meshes if those have as many vertices.
    uint32_t shutter_poses[2];
    uint32_t
        bulb; // For packing: 1 + the place among the point lights of the one that it stands for.
} Object;

static inline bool object_moves(const Object *object)
{
    return object->shutter_poses[0] || object->shutter_poses[1];
}

typedef enum { AREA_NONE, AREA_RECTANGLE, AREA_DISC, AREA_SPHERE } AreaShape;

// As in KHR_lights_punctual: candela for point and spot lights, lux for directional ones. Area
// lights have nits, as emissive materials do. No light casts a shadow.
typedef struct {
    bool directional;
    bool hidden;
    bool is_seen; // By the camera, if it has a size.
    AreaShape shape;
    Vec3 position, direction, intensity;
    double range;                // Zero: unlimited.
    double cos_inner, cos_outer; // Both -1 unless it is a spot light.
    Vec3 across;        // Roughly: along a rectangle's width, or where a profile's azimuth is zero.
    double size[2];     // Of a rectangle.
    double radius;      // Of a disc or a sphere, or of a point or spot light.
    double angle;       // The width of a directional light in the sky, in radians.
    double temperature; // Its colour is multiplied by that of a black body. Zero: none.
    uint32_t profile;   // 1 + a texture of a point or spot light's intensity, or zero.
    uint32_t light_group; // As a material's: see light_groups.h.
} SceneLight;

// Of a clear day. Angles are in radians, and the azimuth runs from -z toward +x.
typedef struct {
    bool exists;
    double azimuth, elevation, turbidity;
} Sky;

#define DEFAULT_SKY ((Sky){.azimuth = 1.25 * M_PI, .elevation = M_PI * 2 / 9, .turbidity = 3})

// The medium outside all solids.
typedef struct {
    Vec3 scattering, absorption; // For each unit of length.
    double anisotropy;
    bool has_bounds; // Otherwise it fills the box around the scene.
    Bounds bounds;
} Fog;

static inline bool fog_exists(const Fog *fog)
{
    return vec3_largest(fog->scattering) + vec3_largest(fog->absorption) > 0;
}

typedef struct {
    FloatImage map; // Latitude-longitude; without pixels, the light is the same all round.
    Vec3 color;     // That light's radiance, or a factor on the map.
    double rotation_turns;
    Shared *shared; // Of the map.
    Sky sky;        // In place of the map, with its sun. The factor and the rotation apply to both.
    Fog fog;
} Environment;

// What a file asks for, where the user has not. Zero: nothing.
typedef struct {
    uint32_t width, height, samples;
    bool has_bounces, has_lighting;
    uint32_t bounces;
    PixelFilter filter;
    double filter_radius;
    bool is_classic; // It has the built-in lighting and the default view of the first release.
} ScenePreferences;

// Where the search for a room's portals starts: the first camera, as authored or posed. It is kept
// apart from that camera, so that editing a camera needs no new search.
typedef struct {
    bool exists;
    Vec3 position;
} Viewpoint;

// See animation.h.
typedef struct Animation Animation;

typedef struct {
    bool is_posed; // Otherwise all is at rest, as if there were no animation.
    double seconds;
} AnimationTime;

// How the items that an animation moves came to be where they are.
typedef struct {
    AnimationTime time;
    bool has_root;
    Transform root; // All that scene_move has done, which a new pose must undergo too.
} ScenePose;

typedef enum {
    ITEM_OBJECT,
    ITEM_MESH,
    ITEM_MATERIAL,
    ITEM_TEXTURE,
    ITEM_LIGHT,
    ITEM_CAMERA,
    ITEM_KIND_COUNT
} ItemKind;

// One name may serve many items, such as the instances of a node.
typedef struct ItemName ItemName;
typedef LIST(ItemName *) ItemNames;

typedef LIST(char *) Names;

// Adds a copy. False without memory.
bool names_add(Names *names, const char *name);
void names_free(Names *names);

typedef struct {
    LIST(Mesh) meshes;
    LIST(Object) objects;
    LIST(Material) materials;
    LIST(Texture) textures;
    LIST(SceneImage) images;
    LIST(SceneGrid) grids;
    LIST(SceneLight) lights;
    LIST(Camera) cameras;
    Viewpoint viewpoint;
    Viewpoint anchor;     // Precision is highest around it: the eye, when the scene was set up.
    Animation *animation; // A reference, or NULL if nothing plays.
    ScenePose pose;
    ItemNames item_names[ITEM_KIND_COUNT];             // See scene_item_name.
    Names scene_names, variant_names, animation_names; // What else the file offers.
    double animation_seconds;  // Until the last key of the animations that play.
    Names unsupported;         // Names of the file's features that were left out.
    size_t authored_materials; // Not counting a default that the importer added.
    Environment environment;
    ScenePreferences preferences;
    char light_group_names[MOST_LIGHT_GROUPS][64];
    uint64_t content_hash; // Of the files that it was read from.
    bool is_edited;        // Since it was read, so that hash no longer identifies it.
} Scene;

// NULL without memory.
Scene *scene_create(void);
void scene_destroy(Scene *scene);

// Frees the meshes, the images, the grids and the environment's map.
void scene_release_arrays(Scene *scene);

// "" for an item that has none. Cameras hold their own names. It lasts until the item is renamed.
const char *scene_item_name(const Scene *scene, ItemKind kind, size_t index);

// Takes a copy. False without memory.
bool scene_name_item(Scene *scene, ItemKind kind, size_t index, const char *name);

// The same for `count` items from `first` on, which share one copy.
bool scene_name_items(Scene *scene, ItemKind kind, size_t first, size_t count, const char *name);

// Gives `copy` the names of the items of `source`. False without memory.
bool scene_copy_names(Scene *copy, const Scene *source);

// Puts the viewpoint at the first camera.
void scene_reset_viewpoint(Scene *scene);

// Each leaves an empty one. Arrays that another scene shares live on there.
void scene_image_free(SceneImage *image);
void environment_free_map(Environment *environment);
void mesh_free(Mesh *mesh);

// Puts it at the transform's origin, shining along its -z.
void light_set_transform(SceneLight *light, const Transform *transform);

// By a rotation and a translation.
void light_move(SceneLight *light, const Transform *rigid);

static inline Vec3 mesh_position(const Mesh *mesh, size_t vertex)
{
    Vec3 rounded = vec3_load(mesh->vertices.items[vertex].position);
    return vertex < mesh->residuals.count
               ? vec3_add(rounded, vec3_load(mesh->residuals.items[vertex].values))
               : rounded;
}

static inline void mesh_corners(const Mesh *mesh, size_t triangle, Vec3 corners[3])
{
    for (int i = 0; i < 3; i++)
        corners[i] = mesh_position(mesh, mesh->triangles.items[triangle].vertex[i]);
}

// Of a vertex that it has. False without memory.
bool mesh_set_position(Mesh *mesh, size_t vertex, Vec3 position);

Bounds mesh_bounds(const Mesh *mesh);

// Gives the mesh default extras for every vertex that has none yet.
bool mesh_complete_extras(Mesh *mesh);
#define DEFAULT_VERTEX_EXTRA                                                                       \
    ((VertexExtra){.color = {UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX}})

// Of the first image, repeating, with the first coordinates as they are.
#define PLAIN_TEXTURE ((Texture){.uv_transform = {{1, 0, 0}, {0, 1, 0}}})

// Takes over the image, even on failure, and returns the texture's index or NO_INDEX.
uint32_t scene_add_texture(Scene *scene, Texture texture, TextureImage *pixels);

// glTF's default: a white, rough metal.
Material material_default(void);

// A plain dielectric, seen from both sides.
Material material_plastic(Vec3 color, double roughness);

bool material_emits(const Material *material);
bool scene_has_emissive_material(const Scene *scene);

// Makes it the invisible bounds of its medium.
Material material_boundary(void);

// The share of collisions that scatter, for a thick medium to look this bright; and the reverse.
double single_scattering_albedo(double brightness, double anisotropy);
double multiple_scattering_albedo(double single, double anisotropy);

// Sets the coefficients of its medium, for each unit of length.
void material_set_medium(Material *material, Vec3 scattering, Vec3 absorption);

// Takes textures whose image has no pixels out of the materials.
void scene_drop_missing_textures(Scene *scene);

// Records a feature that was left out, once. Tells whether it is new.
bool scene_note_unsupported(Scene *scene, const char *feature);

typedef struct {
    uint64_t triangles, emissive_triangles; // Every instance counts.
    double emission, brightest; // Roughly: luminance times area, and the highest luminance.
    Bounds bounds;              // Tight, except around rotated meshes.
} SceneSummary;

// False without memory.
bool scene_summarize(const Scene *scene, SceneSummary *summary);
