// The reader of pbrt-v4 scenes: its state, and its parts.
#pragma once

#include <jansson.h>

#include "base/index_map.h"
#include "import/importer.h"
#include "import/pbrt/statement.h"

// An image as a texture reads it.
typedef struct {
    TextureImage image;
    Texture placement;
    double gamma; // Of its integers; zero for sRGB.
    enum { READ_COLOR, READ_MEAN, READ_ALPHA } channels;
    float decoded[256];
} PbrtMap;

// A texture or a constant: a factor on a map. A number is a grey.
typedef struct {
    Vec3 factor;
    uint32_t map; // 1 + its index, or zero.
} PbrtValue;

typedef struct {
    Material material;
    PbrtValue color;         // It goes into the material once a shape has that.
    double coat_reflectance; // Of a coat's underside, which darkens the colour.
    double bump_slope;       // The normal map's unit, in height for each unit of u and v; or zero.
    char *name;              // Or NULL.
} PbrtMaterial;

typedef struct {
    Vec3 scattering, absorption, emission;
    double anisotropy;
    uint32_t grid;
    bool has_bounds; // Some shape holds it.
} PbrtMedium;

typedef struct {
    bool exists, is_two_sided;
    PbrtValue radiance;
    double power; // Zero: not given.
} PbrtEmission;

// At the start and the end of TransformTimes.
typedef struct {
    Transform at[2];
} PbrtTransform;

// What AttributeBegin saves.
typedef struct {
    PbrtTransform transform;
    bool is_active[2], is_reversed;
    Transform to_rec709;
    uint32_t material;
    uint32_t inside, outside; // 1 + a medium, or zero.
    PbrtEmission emission;
    size_t line;
} PbrtState;

typedef struct {
    uint32_t mesh;
    PbrtTransform transform;
    uint8_t hidden_from;
} PbrtPlacement;

typedef struct {
    size_t first, end; // Among the parts.
} PbrtObject;

typedef struct {
    bool orthographic, panorama, has_window;
    PbrtTransform to_world;
    double fov_degrees, lens_radius, focus_distance, aspect, window[4];
    double shutter[2], iso;
    uint32_t medium;
} PbrtCamera;

typedef enum {
    NAME_TEXTURE,
    NAME_FLOAT_TEXTURE,
    NAME_MATERIAL,
    NAME_MEDIUM,
    NAME_OBJECT,
    NAME_SYSTEM,
    NAME_WARNING,
    NAME_KINDS
} NameKind;

typedef struct {
    const Importer *importer;
    Scene *scene;
    Statement *statement;
    PbrtState state;
    LIST(PbrtState) saved;
    json_t *names[NAME_KINDS]; // From each name to an index.
    LIST(PbrtTransform) systems;
    LIST(PbrtMap) maps;
    LIST(PbrtValue) textures;
    LIST(PbrtMaterial) materials;
    LIST(PbrtMedium) media;
    LIST(PbrtPlacement) parts;
    LIST(PbrtObject) objects;
    bool is_in_object, is_in_world;
    IndexMap
        made; // The scene's materials, textures and meshes, by a hash of what they were made of.
    PbrtCamera camera;
    Transform root; // Mirrors a world that its camera would see the wrong way round.
    double times[2];
    size_t depth;
    uint64_t bytes, triangles, texels; // So far, for the limits.
} Pbrt;

// All that return bool, and all that fail, leave their cause in the statement. reader.c has these.

#define PBRT_FAIL(pbrt, ...) STATEMENT_FAIL((pbrt)->statement, __VA_ARGS__)

// For a failure that has set the importer's error: adds the line.
bool pbrt_check(Pbrt *pbrt, bool ok);
bool pbrt_check_memory(Pbrt *pbrt, bool ok);
bool pbrt_check_limit(Pbrt *pbrt, Limit limit, double amount);

// Each warns once for each text.
void pbrt_leave_out(Pbrt *pbrt, const char *format, ...) PRINTF_LIKE(2);
void pbrt_approximate(Pbrt *pbrt, const char *format, ...) PRINTF_LIKE(2);
void pbrt_leave_out_type(Pbrt *pbrt, const char *type); // With all its parameters.
void pbrt_leave_out_unused(Pbrt *pbrt, const char *type);

bool pbrt_define(Pbrt *pbrt, NameKind kind, const char *name, size_t index);
uint32_t pbrt_find(const Pbrt *pbrt, NameKind kind, const char *name); // Or NO_INDEX.
uint32_t pbrt_require(Pbrt *pbrt, NameKind kind, const char *name);    // Fails with NO_INDEX.

// Gives the index of what was made from these bytes before, or else keeps `fresh` for them.
uint32_t pbrt_recall(Pbrt *pbrt, const void *recipe, size_t bytes, size_t fresh);

// From the folder of the first file. A missing one that `is_optional` is left out, and is empty.
bool pbrt_read_file(Pbrt *pbrt, const char *name, bool is_optional, Buffer *content);

// Into the scene's space, at a share of the time that the shutter is open.
Transform pbrt_transform_at(const Pbrt *pbrt, const PbrtTransform *transform, double share);
bool pbrt_moves(const PbrtTransform *transform);

// transform.c. False, without a failure, if the keyword is not one of its own.
bool pbrt_read_transform(Pbrt *pbrt);

// color.c. Lights have a luminance of 1, unless they are given as RGB.
bool pbrt_read_color_space(Pbrt *pbrt);
Vec3 pbrt_color(Pbrt *pbrt, const char *name, Vec3 fallback);
Vec3 pbrt_light_color(Pbrt *pbrt, const char *name);
bool pbrt_named_spectrum(const char *name, Vec3 *color);
double pbrt_dispersion(Pbrt *pbrt, const char *name);

// map.c
bool pbrt_load_map(Pbrt *pbrt, const char *name, const char *encoding, PbrtMap *map);
PbrtValue pbrt_add_map(Pbrt *pbrt, PbrtMap *map); // Takes it over.
Vec3 pbrt_map_texel(const PbrtMap *map, uint32_t x, uint32_t y);
Vec3 pbrt_map_at(const PbrtMap *map, double x, double y); // In the image's unit square.
Vec3 pbrt_map_toward(const PbrtMap *map, Vec3 direction); // Of an equal-area map.
Vec3 pbrt_value_mean(const Pbrt *pbrt, PbrtValue value);
bool pbrt_create_image(Pbrt *pbrt, TextureImage *image, uint32_t width, uint32_t height,
                       uint32_t format);

// texture.c
bool pbrt_read_texture(Pbrt *pbrt);
PbrtValue pbrt_value(Pbrt *pbrt, const char *name, Vec3 fallback);
PbrtValue pbrt_float_value(Pbrt *pbrt, const char *name, double fallback);
PbrtValue pbrt_mix(Pbrt *pbrt, PbrtValue first, PbrtValue second, PbrtValue amount);

// slot.c. `option` is the coat's reflectance for a colour, and whether to remap a roughness.
void pbrt_set_slot(Pbrt *pbrt, Material *material, int slot, PbrtValue value, double option);
double pbrt_set_bump(Pbrt *pbrt, Material *material, PbrtValue height); // Gives the slope.

// material.c
bool pbrt_add_default_material(Pbrt *pbrt);
bool pbrt_read_material(Pbrt *pbrt);
bool pbrt_read_named_material(Pbrt *pbrt);

// medium.c
bool pbrt_read_medium(Pbrt *pbrt);
bool pbrt_read_medium_interface(Pbrt *pbrt);
void pbrt_measured_medium(Pbrt *pbrt, const char *name, Vec3 *scattering, Vec3 *absorption);
void pbrt_fill_with_medium(PbrtMedium *medium, Material *material);
bool pbrt_add_camera_medium(Pbrt *pbrt);

// light.c
bool pbrt_read_light(Pbrt *pbrt);
bool pbrt_read_area_light(Pbrt *pbrt);
double pbrt_exposure(const Pbrt *pbrt);

// camera.c
bool pbrt_read_camera(Pbrt *pbrt);
bool pbrt_read_option(Pbrt *pbrt); // Film, Sampler and the like.
bool pbrt_begin_world(Pbrt *pbrt);

// shape.c
bool pbrt_read_shape(Pbrt *pbrt);
bool pbrt_place(Pbrt *pbrt, PbrtPlacement placement, const char *name);

// mesh.c and quadric.c. False, without a failure, for another type. The caller frees the mesh.
bool pbrt_read_mesh(Pbrt *pbrt, const char *type, Mesh *mesh);
bool pbrt_read_quadric(Pbrt *pbrt, const char *type, double *scale, Mesh *mesh);

// Joins rows of `columns` + 1 vertices, but for triangles without area. False without memory.
bool mesh_add_grid_triangles(Mesh *mesh, uint32_t first, uint32_t columns, uint32_t rows);

// subdivision.c. Makes it a Loop surface with normals. False without memory.
bool mesh_subdivide_loop(Mesh *mesh, unsigned levels);
