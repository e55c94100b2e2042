#include "pack/expansion.h"
#include "pack/materials/materials.h"

double normalizing_scale(double size)
{
    int exponent = 0;
    frexp(size, &exponent);
    return ldexp(1, -exponent);
}

Transform transform_from_rows(const float rows[3][4])
{
    Vec3 columns[4];
    for (int i = 0; i < 4; i++)
        columns[i] = (Vec3){rows[0][i], rows[1][i], rows[2][i]};
    return (Transform){.x = columns[0], .y = columns[1], .z = columns[2], .origin = columns[3]};
}

void transform_to_rows(const Transform *transform, float rows[3][4])
{
    const Vec3 columns[4] = {transform->x, transform->y, transform->z, transform->origin};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            rows[row][column] = (float)vec3_component(columns[column], row);
}

void packed_triangle_corners(const PackedScene *packed, uint32_t instance, uint32_t triangle,
                             Vec3 corners[3])
{
    const uint32_t *vertices = PACKED_ITEM(packed, Triangle, SECTION_TRIANGLES, triangle)->vertex;
    Transform to_world =
        transform_from_rows(PACKED_ARRAY(packed, Instance, SECTION_INSTANCES)[instance].to_world);
    for (int i = 0; i < 3; i++) {
        const Vertex *vertex = PACKED_ITEM(packed, Vertex, SECTION_VERTICES, vertices[i]);
        corners[i] = transform_point(&to_world, vec3_load(vertex->position));
    }
}

uint32_t pack_features(const Scene *scene)
{
    uint32_t features = expansion_features(scene);
    for (size_t i = 0; i < scene->materials.count; i++)
        features |= material_features(&scene->materials.items[i]);
    for (size_t i = 0; i < scene->images.count; i++)
        features |=
            scene->images.items[i].pixels.format != TEXELS_BYTES ? FEATURE_DEEP_TEXTURES : 0;
    // A feature too many only costs speed, so that is the answer when memory runs out.
    bool *placed = NEW_ARRAY(bool, scene->meshes.count);
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (object->hidden)
            continue;
        uint32_t mesh = object->mesh;
        if (!placed || placed[mesh] || object->instanced)
            features |= FEATURE_INSTANCES;
        else
            placed[mesh] = true;
    }
    free(placed);
    return features;
}

void packed_scene_init(PackedScene *packed)
{
    *packed = (PackedScene){
        .common = {[SECTION_INSTANCES] = CHUNKED_ARRAY_OF(Instance),
                   [SECTION_OBJECTS] = CHUNKED_ARRAY_OF(WorldObject),
                   [SECTION_TRIANGLES] = CHUNKED_ARRAY_OF(Triangle),
                   [SECTION_VERTICES] = CHUNKED_ARRAY_OF(Vertex),
                   [SECTION_EXTRAS] = CHUNKED_ARRAY_OF(VertexExtra),
                   [SECTION_LIGHTS] = CHUNKED_ARRAY_OF(Light),
                   [SECTION_LIGHT_TREE] = CHUNKED_ARRAY_OF(LightNode),
                   [SECTION_PORTALS] = CHUNKED_ARRAY_OF(Portal),
                   [SECTION_MATERIALS] = CHUNKED_ARRAY_OF(Material),
                   [SECTION_TEXTURES] = CHUNKED_ARRAY_OF(Texture),
                   [SECTION_TEXELS] = CHUNKED_ARRAY_OF(uint8_t[4]),
                   [SECTION_TABLES] = CHUNKED_ARRAY_OF(float),
                   [SECTION_ENVIRONMENT] = CHUNKED_ARRAY_OF(float[4]),
                   [SECTION_ENVIRONMENT_CDF] = CHUNKED_ARRAY_OF(float),
                   [SECTION_GRIDS] = CHUNKED_ARRAY_OF(Grid),
                   [SECTION_BRICKS] = CHUNKED_ARRAY_OF(Brick),
                   [SECTION_VOXELS] = CHUNKED_ARRAY_OF(uint16_t),
                   [SECTION_MOTION_KEYS] = CHUNKED_ARRAY_OF(MotionKey),
                   [SECTION_VERTEX_MOTIONS] = CHUNKED_ARRAY_OF(VertexMotion)},
        .trees = {[LAYOUT_BINARY] = {[SECTION_NODES] = CHUNKED_ARRAY_OF(BinaryNode),
                                     [SECTION_LEAVES] = CHUNKED_ARRAY_OF(LeafTriangle),
                                     [SECTION_ROOTS] = CHUNKED_ARRAY_OF(uint32_t)},
                  [LAYOUT_WIDE] = {[SECTION_NODES] = CHUNKED_ARRAY_OF(WideNode),
                                   [SECTION_LEAVES] = CHUNKED_ARRAY_OF(LeafPacket),
                                   [SECTION_ROOTS] = CHUNKED_ARRAY_OF(uint32_t)}}};
}

// Counts through the sections of all layouts, and then the common ones.
#define ALL_SECTIONS (SECTION_COUNT + (LAYOUT_COUNT - 1) * LAYOUT_SECTIONS)

static Section *nth_section(PackedScene *packed, int n)
{
    const int of_trees = LAYOUT_COUNT * LAYOUT_SECTIONS;
    return n < of_trees ? &packed->trees[n / LAYOUT_SECTIONS][n % LAYOUT_SECTIONS]
                        : &packed->common[LAYOUT_SECTIONS + n - of_trees];
}

void packed_scene_free_sections(PackedScene *packed)
{
    for (int n = 0; n < ALL_SECTIONS; n++)
        chunked_free(nth_section(packed, n));
}

bool packed_scene_has_changed_sections(const PackedScene *packed)
{
    for (int n = 0; n < ALL_SECTIONS; n++)
        if (chunked_has_changed(nth_section((PackedScene *)packed, n)))
            return true;
    return false;
}

PackedScene *packed_scene_snapshot(PackedScene *packed)
{
    PackedScene *snapshot = NEW(PackedScene);
    if (!snapshot)
        return NULL;
    *snapshot = (PackedScene){.references = 1,
                              .environment_peak = packed->environment_peak,
                              .local_intensity = packed->local_intensity,
                              .header = packed->header,
                              .features = packed->features,
                              .origin = packed->origin,
                              .scale = packed->scale,
                              .bounds = packed->bounds,
                              .series = packed->series};
    for (int n = 0; n < ALL_SECTIONS; n++) {
        if (!chunked_snapshot(nth_section(snapshot, n), nth_section(packed, n))) {
            packed_scene_release(snapshot);
            return NULL;
        }
    }
    return snapshot;
}

PackedScene *packed_scene_retain(PackedScene *packed)
{
    atomic_fetch_add(&packed->references, 1);
    return packed;
}

void packed_scene_release(PackedScene *packed)
{
    if (!packed || atomic_fetch_sub(&packed->references, 1) > 1)
        return;
    packed_scene_free_sections(packed);
    free(packed);
}

const Section *packed_scene_section(const PackedScene *packed, Layout layout, int section)
{
    return section < LAYOUT_SECTIONS ? &packed->trees[layout][section] : &packed->common[section];
}

SceneHeader packed_scene_header(const PackedScene *packed, Layout layout, uint64_t *total_bytes)
{
    SceneHeader header = packed->header;
    *total_bytes = 0;
    // The nodes come last. They are never empty, so every section starts within the bytes.
    for (int section = SECTION_COUNT; section-- > 0;) {
        header.section[section] = (uint32_t)(*total_bytes / SCENE_WORD_BYTES);
        *total_bytes +=
            round_up(packed_scene_section(packed, layout, section)->bytes, SECTION_ALIGNMENT_BYTES);
    }
    return header;
}
