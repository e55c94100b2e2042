// The packed scene: flat arrays linked by index, as the host writes them and kernels read them.
#pragma once

#include "shared/portable.h"

// A scene's arrays lie one after another in one address space, counted in words of this size.
#define SCENE_WORD_BYTES 16
// A device whose buffers are too small holds that space in several pages. Each page repeats the
// start of the next, so that no record is cut in two.
#define SCENE_MAX_PAGES 8
#define SCENE_PAGE_OVERLAP_BYTES 512
// Where a device cannot hold all texels, they get pages of their own, some in the host's memory.
#define SCENE_TEXEL_PAGES 32

enum {
    SECTION_NODES,           // BinaryNode or WideNode
    SECTION_LEAVES,          // LeafTriangle or LeafPacket
    SECTION_ROOTS,           // uint32_t: each instance's root in the tree
    SECTION_INSTANCES,       // Instance
    SECTION_OBJECTS,         // WorldObject
    SECTION_TRIANGLES,       // Triangle
    SECTION_VERTICES,        // Vertex
    SECTION_EXTRAS,          // VertexExtra, parallel to the vertices, or empty
    SECTION_LIGHTS,          // Light
    SECTION_LIGHT_TREE,      // LightNode
    SECTION_PORTALS,         // Portal
    SECTION_MATERIALS,       // Material
    SECTION_TEXTURES,        // Texture
    SECTION_TEXELS,          // RGBA, in each texture's format
    SECTION_TABLES,          // float, see tables.h
    SECTION_ENVIRONMENT,     // Four floats a texel: radiance, and density over the unit square
    SECTION_ENVIRONMENT_CDF, // float: height + 1 for the rows, then width + 1 for each row
    SECTION_GRIDS,           // Grid
    SECTION_BRICKS,          // Brick
    SECTION_VOXELS,          // uint16_t: BRICK_VOXELS for each brick that is not uniform
    SECTION_MOTION_KEYS,     // MotionKey: MOTION_STEPS + 1 for each instance that moves
    SECTION_VERTEX_MOTIONS,  // VertexMotion
    SECTION_COUNT
};

// Code that only some scenes need. The kernels are built without what a scene lacks.
#define FEATURE_INSTANCES 1U
#define FEATURE_ALPHA 2U
#define FEATURE_PANES 4U
#define FEATURE_COAT 8U
#define FEATURE_SHEEN 16U
#define FEATURE_ANISOTROPY 32U
#define FEATURE_IRIDESCENCE 64U
#define FEATURE_DISPERSION 128U
#define FEATURE_TRANSLUCENCY 256U
#define FEATURE_UNLIT 512U
#define FEATURE_CULLING 1024U
#define FEATURE_FIRST_HITS 2048U
#define FEATURE_SOLIDS 4096U
#define FEATURE_DEEP_TEXTURES 8192U
#define FEATURE_PASSES 16384U      // Layers that paths add to, and shadow catchers.
#define FEATURE_COMMON 32767U      // All above. Those below make the kernels much slower to build.
#define FEATURE_LAMP_SHAPES 32768U // A radius, an angle or a profile.
#define FEATURE_HIDING 65536U
#define FEATURE_MEDIA 131072U // Needs FEATURE_SOLIDS.
#define FEATURE_MOTION 262144U
#define FEATURE_ALL 524287U

typedef struct ALIGNED {
    float position[3];
    float normal[3]; // Zero: shade flat.
    float uv[2];
} Vertex;
ASSERT_SIZE(Vertex, 32);

typedef struct ALIGNED {
    float tangent[4]; // A zero w: derive it from the texture coordinates.
    float uv[2];      // The second set.
    uint16_t color[4];
} VertexExtra;
ASSERT_SIZE(VertexExtra, 32);

typedef struct ALIGNED {
    uint32_t vertex[3];
    uint32_t material; // In the packed scene, a SOLID_ word.
} Triangle;
ASSERT_SIZE(Triangle, 16);

// A word that names a solid has its material in the low bits, and its size above them: the
// logarithm of its volume. For a triangle that bounds no solid the size means nothing.
#define SOLID_MATERIAL_BITS 20
#define SOLID_MATERIAL_MASK ((1U << SOLID_MATERIAL_BITS) - 1)
#define SOLID_SIZES_PER_OCTAVE 32
#define SOLID_UNIT_SIZE 3840 // Of a volume of 1.
#define SOLID_LARGEST_SIZE 4094

INLINE uint32_t solid_material(uint32_t solid)
{
    return solid & SOLID_MATERIAL_MASK;
}

INLINE uint32_t solid_resized(uint32_t solid, int32_t change)
{
    int32_t size = (int32_t)(solid >> SOLID_MATERIAL_BITS) + change;
    size = size < 0 ? 0 : size > SOLID_LARGEST_SIZE ? SOLID_LARGEST_SIZE : size;
    return (uint32_t)size << SOLID_MATERIAL_BITS | solid_material(solid);
}

// The kinds of ray that an object or a light may be hidden from. Shadow rays share theirs with rays
// from wide lobes and from the lamps, so that all agree on what blocks light.
#define RAYS_CAMERA 1U
#define RAYS_SHADOW 2U
#define RAYS_REFLECTION 4U   // From a mirror, glass or a narrow lobe.
#define RAYS_FROM_CATCHER 8U // Beside its kind. One shadow catcher casts no shadow on another.

// Time runs from -1, when the shutter opens, to 1. At 0 all is where the other records have it.
#define MOTION_STEPS 8

typedef struct ALIGNED {
    float to_world[3][4];
} MotionKey;

// From a vertex to where it is when the shutter opens, and when it closes.
typedef struct ALIGNED {
    float offsets[2][4];
} VertexMotion;

// Instance 0 is the world: every mesh that is placed once, already transformed.
typedef struct ALIGNED {
    float to_world[3][4];
    float to_object[3][4];
    int32_t size_offset; // What the transform adds to the size of a solid.
    // Added to an emissive triangle's index, gives its light. For MATERIAL_BULB it is the light.
    uint32_t light_offset;
    float handedness;     // -1 where the transform mirrors.
    uint32_t object;      // Its place among the scene's objects; for instance 0, how many it holds.
    uint32_t hidden_from; // RAYS_ bits.
    uint32_t motion;      // 1 + its first MotionKey, or zero.
    uint32_t deforms;
    uint32_t vertex_motion_offset; // Added to a vertex's index, gives its VertexMotion.
} Instance;
ASSERT_SIZE(Instance, 128);

// A placement that has become part of the world. They are in the order of their vertices.
typedef struct {
    uint32_t first_vertex, object;
} WorldObject;

enum { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR };

// A texel takes 4 << format bytes. Floats are always linear.
enum { TEXELS_BYTES, TEXELS_SHORTS, TEXELS_FLOATS };

typedef struct ALIGNED {
    uint32_t first_word; // Of its texels, within their section. Rows run from the top.
    uint32_t width, height;
    uint8_t wrap[2];
    uint8_t nearest;
    uint8_t uv_set;
    float uv_transform[2][3];
    uint32_t image; // For the host.
    uint32_t format;
} Texture;
ASSERT_SIZE(Texture, 48);

// Colour textures come first: they are the ones encoded as sRGB.
enum {
    SLOT_BASE_COLOR,
    SLOT_EMISSION,
    SLOT_SPECULAR_COLOR,
    SLOT_SPECULAR_GLOSSINESS,
    SLOT_SHEEN_COLOR,
    SLOT_TRANSLUCENCY_COLOR,
    SLOT_FIRST_LINEAR,
    SLOT_METALLIC_ROUGHNESS = SLOT_FIRST_LINEAR,
    SLOT_METALLIC,
    SLOT_ROUGHNESS,
    SLOT_NORMAL,
    SLOT_SPECULAR,
    SLOT_TRANSMISSION,
    SLOT_ALPHA, // Replaces the base colour's.
    SLOT_COAT,
    SLOT_COAT_ROUGHNESS,
    SLOT_COAT_NORMAL,
    SLOT_SHEEN_ROUGHNESS,
    SLOT_ANISOTROPY,
    SLOT_IRIDESCENCE,
    SLOT_FILM_THICKNESS,
    SLOT_TRANSLUCENCY,
    SLOT_COUNT
};

#define MATERIAL_DOUBLE_SIDED 1U
#define MATERIAL_SOLID 2U // The surface bounds a volume, so light that enters is refracted.
#define MATERIAL_ALPHA_MASK 4U
#define MATERIAL_ALPHA_BLEND 8U
#define MATERIAL_EMISSIVE 16U
#define MATERIAL_UNLIT 32U
#define MATERIAL_CULLED 128U // Faces that the camera is behind are not there, for any ray.
#define MATERIAL_PANE 64U    // Thin, clear glass, which rays cross without a bounce: see trace.cl.

#define MATERIAL_SHARP 256U // Only mirrors and refracts, so light samples are of no use.
#define MATERIAL_TRANSMITS 512U
#define MATERIAL_BOUNDARY 1024U  // No surface at all: it only bounds its medium.
#define MATERIAL_MEDIUM 2048U    // Its inside scatters, emits or varies.
#define MATERIAL_BULB 4096U      // Stands for the sphere of a point light with a radius.
#define MATERIAL_CATCHER 8192U   // The camera sees only the shadows on it: see film/passes.cl.
#define MATERIAL_REPLACED 16384U // For the host: an animation of the original leaves it alone.
// Those with which a hit may not count.
#define MATERIAL_SEE_THROUGH                                                                       \
    (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND | MATERIAL_CULLED | MATERIAL_CATCHER)

// What textures may change from point to point. The names and meanings are glTF's.
typedef struct ALIGNED {
    float base_color[3], alpha;
    float emission[3], metallic;
    float specular_color[3], specular;
    float roughness, transmission, ior, normal_scale;
    float sheen_color[3], sheen_roughness;
    float translucency_color[3], translucency; // glTF's diffuse transmission.
    float coat, coat_roughness, coat_normal_scale, dispersion;
    float iridescence, film_ior, film_thinnest_nm, film_thickest_nm;
    float anisotropy, anisotropy_direction[2];
    float padding;
} MaterialValues;
ASSERT_SIZE(MaterialValues, 144);

// The inside of a solid, beside its absorption. A grid's density is a factor on all three.
typedef struct ALIGNED {
    float scattering[3]; // For each unit of length.
    float anisotropy;    // The mean cosine of scattering.
    float emission[3];   // Radiance for each unit of length.
    uint32_t grid;       // 1 + its index, or zero.
    // Packing turns these into a solid with diffuse transmission, and its medium.
    float subsurface_color[3], subsurface;
    float subsurface_radius[3];
    float padding;
} MediumValues;

// What every hit reads comes first, in one cache line.
typedef struct ALIGNED {
    uint32_t flags;
    uint32_t texture_mask; // A bit for each slot in use.
    float alpha_cutoff;
    uint32_t light_group;
    MaterialValues values;
    float absorption[3]; // Halvings of light per unit of length inside.
    uint32_t textures[SLOT_COUNT];
    MediumValues medium;
} Material;
ASSERT_SIZE(Material, 320);

// A brick spans this many cells along each axis, and holds the voxels at all their corners.
#define BRICK_CELLS 8
#define BRICK_EDGE (BRICK_CELLS + 1)
#define BRICK_VOXELS (BRICK_EDGE * BRICK_EDGE * BRICK_EDGE)

// Its voxels, with x changing fastest, run from `least` to `most`. If those are equal it has none.
typedef struct ALIGNED {
    float least, most;
    uint32_t place; // Among the bricks of its grid that have voxels.
    uint32_t padding;
} Brick;

// A field of density, which is zero outside its bricks.
typedef struct ALIGNED {
    float to_bricks[3][4]; // From the packed space.
    uint32_t size[3];      // In bricks.
    uint32_t first_brick, first_place;
    float least_rate; // Of collisions for each unit of length and density, so that emission shows.
    uint32_t padding[2];
} Grid;
ASSERT_SIZE(Grid, 80);

enum { LIGHT_TRIANGLE, LIGHT_POINT, LIGHT_DIRECTIONAL };

// A spot light is a point light whose cone falls off; for others the cone's factor is always 1.
typedef struct ALIGNED {
    float position[3];
    uint32_t kind;
    float direction[3]; // The way the light shines.
    union {
        float range; // Of a point light. Zero: unlimited.
        float share; // Of a directional light: its chance among those.
    };
    float intensity[3];
    float cone_scale;
    float cone_offset;
    union {
        uint32_t instance;
        float radius;      // Of a point light.
        float cone_height; // Of a directional light's disc: 1 - cos(half its angle).
    };
    union {
        uint32_t triangle;
        uint32_t profile; // Of a point light: 1 + a texture, by azimuth and angle to `direction`.
    };
    uint32_t trail;  // The way from the light tree's root to here, a bit a level, lowest first.
    float across[3]; // Where the profile's azimuth is zero.
    uint16_t hidden_from; // RAYS_ bits.
    uint16_t group;       // That of a triangle is in its material.
} Light;
ASSERT_SIZE(Light, 80);

// Bounds on where a group of lights is, where it shines and how strongly. Siblings are adjacent.
typedef struct ALIGNED {
    float center[3];
    float radius;
    float axis[3];
    float cos_spread; // Of the cone that holds the emitters' normals.
    float sin_spread;
    float intensity; // Luminous intensity along a normal, summed.
    uint32_t child;  // The first child; or, with LIGHT_NODE_LEAF, a light.
    uint32_t flags;
} LightNode;
ASSERT_SIZE(LightNode, 48);
#define LIGHT_NODE_LEAF 0x80000000U
#define LIGHT_NODE_TWO_SIDED 1U // Also shines against the axis.
// Of a first child with the bounds of the second, as the halves of a panel have.
#define LIGHT_NODE_LIKE_SIBLING 2U

#define MOST_PORTALS 8

// A rectangle through which much of the environment's light enters a room.
typedef struct ALIGNED {
    // Across, upward and inward: the axis, and then minus the centre's coordinate along it.
    float axes[3][4];
    float half_size[2];
    float padding[2];
} Portal;
ASSERT_SIZE(Portal, 64);

typedef struct {
    uint32_t section[SECTION_COUNT]; // First words.
    uint32_t has_extras;
    // Local lights come first and form the light tree; directional lights follow.
    uint32_t local_light_count, directional_light_count;
    // The chances that a light sample goes to each kind.
    float environment_chance, directional_chance, local_chance;
    uint32_t environment_width, environment_height; // Zero: the same radiance all round.
    float environment_color[3];                     // That radiance, or a factor on the map.
    float length_unit;                              // The scene's own length of 1 here.
    float environment_turns;                        // Rotation about the up axis.
    uint32_t portal_count;
    float room_low[3], room_high[3]; // Where the portals are used.
    float stray_chance;              // Of sampling the environment there as if it had none.
    uint32_t has_media;
    uint32_t fog; // 1 + the material whose medium fills this box outside all solids, or zero.
    float fog_low[3], fog_high[3];
    uint32_t glow_group; // The light group of all glowing media.
} SceneHeader;
ASSERT_SIZE(SceneHeader, 208);
