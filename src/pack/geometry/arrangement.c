#include "pack/geometry/arrangement.h"

#include "pack/geometry/solids.h"

// Covers the rounding of a ray's change of space, from origins up to some scene sizes away.
#define INSTANCE_PADDING 0x1p-18f
#define MOST_EMITTERS (BVH_MAX_ITEMS / 16)

typedef struct {
    uint32_t objects;
    bool is_instanced;
    uint32_t part; // Among the instanced ones.
} MeshUse;

typedef struct {
    Arrangement *arrangement;
    const Scene *scene;
    const MeshFacts *meshes;
    MeshUse *uses;
    LIST(uint32_t) instanced_meshes;
} Arranger;

static Box padded_box_of(Bounds bounds)
{
    if (bounds_is_empty(bounds))
        return box_empty();
    float low[3], high[3];
    vec3_store(low, bounds.low);
    vec3_store(high, bounds.high);
    return box_padded((Box){lanes_load3(low), lanes_load3(high)}, 1, INSTANCE_PADDING);
}

Box placed_box(const Transform *to_world, Box box)
{
    return padded_box_of(transform_bounds(to_world, box_bounds(box)));
}

static Transform move_then_scale(Vec3 origin, double scale)
{
    return (Transform){.x = {scale, 0, 0},
                       .y = {0, scale, 0},
                       .z = {0, 0, scale},
                       .origin = vec3_scale(origin, -scale)};
}

static Transform normalizing_transform(Bounds bounds)
{
    return move_then_scale(bounds_center(bounds), normalizing_scale(bounds_radius(bounds)));
}

static bool add_part(Arranger *arranger, uint32_t mesh, uint32_t object, Transform transform)
{
    Part part = {.mesh = mesh,
                 .object = object,
                 .transform = transform,
                 .deforms = object == NO_INDEX && arranger->scene->meshes.items[mesh].motions.count,
                 .size_offset = solid_size_of(transform_determinant(&transform)),
                 .box = padded_box_of(transform_bounds(&transform, arranger->meshes[mesh].bounds))};
    return LIST_PUSH(arranger->arrangement->parts, part);
}

static bool add_instance(Arrangement *arrangement, uint32_t part, uint32_t object,
                         const Transform *to_world, const Transform *to_object)
{
    Instance instance = {.handedness = transform_determinant(to_world) < 0 ? -1.0f : 1.0f,
                         .size_offset = solid_size_of(transform_determinant(to_world)),
                         .object = object};
    transform_to_rows(to_world, instance.to_world);
    transform_to_rows(to_object, instance.to_object);
    if (!LIST_PUSH(arrangement->instances, instance))
        return false;
    return LIST_PUSH(arrangement->placements, (Placement){.part = part});
}

Transform object_transform_at(const Scene *scene, const Object *object, int step)
{
    const int half = MOTION_STEPS / 2;
    uint32_t pose = object->shutter_poses[step > half];
    if (!pose || step == half)
        return object->transform;
    return transform_interpolate(&object->transform, &scene->objects.items[pose - 1].transform,
                                 (double)abs(step - half) / half);
}

// Gives the last instance what only instances can have.
static bool add_extras(Arranger *arranger, const Object *object, const Transform *to_packed,
                       const Transform *from_part)
{
    Arrangement *arrangement = arranger->arrangement;
    Instance *instance = &arrangement->instances.items[arrangement->instances.count - 1];
    arrangement->placements.items[arrangement->placements.count - 1].bulb = object->bulb;
    instance->hidden_from = object->hidden_from;
    if (!object_moves(object))
        return true;
    instance->motion = 1 + (uint32_t)arrangement->keys.count;
    for (int step = 0; step <= MOTION_STEPS; step++) {
        Transform to_world = object_transform_at(arranger->scene, object, step);
        to_world = transform_compose(to_packed, &to_world);
        to_world = transform_compose(&to_world, from_part);
        MotionKey key;
        transform_to_rows(&to_world, key.to_world);
        if (!LIST_PUSH(arrangement->keys, key))
            return false;
    }
    return true;
}

static bool add_object(Arranger *arranger, uint32_t index, const Transform *to_packed)
{
    const Object *object = &arranger->scene->objects.items[index];
    if (object->hidden || !arranger->scene->meshes.items[object->mesh].triangles.count ||
        !transform_keeps_area(&object->transform))
        return true;
    MeshUse *use = &arranger->uses[object->mesh];
    Transform to_world = transform_compose(to_packed, &object->transform), to_object;
    bool is_plain = !object->instanced && !object->hidden_from && !object_moves(object);
    if ((use->objects == 1 && is_plain) || !transform_invert(&to_world, &to_object))
        return object->bulb || add_part(arranger, object->mesh, index, to_world);
    if (!use->is_instanced) {
        use->is_instanced = true;
        use->part = (uint32_t)arranger->instanced_meshes.count;
        if (!LIST_PUSH(arranger->instanced_meshes, object->mesh))
            return false;
    }
    Transform to_part = normalizing_transform(arranger->meshes[object->mesh].bounds);
    Transform from_part = {0};
    transform_invert(&to_part, &from_part);
    to_world = transform_compose(&to_world, &from_part);
    // An instance this small has no extent in floats.
    if (!(vec3_length(to_world.x) > 0x1p-40) || !transform_invert(&to_world, &to_object))
        return true;
    return add_instance(arranger->arrangement, use->part, index, &to_world, &to_object) &&
           add_extras(arranger, object, to_packed, &from_part);
}

static bool list_parts(Arranger *arranger, const PackedScene *packed)
{
    const Scene *scene = arranger->scene;
    Arrangement *arrangement = arranger->arrangement;
    for (size_t i = 0; i < scene->objects.count; i++)
        if (!scene->objects.items[i].hidden)
            arranger->uses[scene->objects.items[i].mesh].objects++;
    if (!add_instance(arrangement, NO_INDEX, 0, &TRANSFORM_IDENTITY, &TRANSFORM_IDENTITY))
        return false;
    Transform to_packed = move_then_scale(packed->origin, packed->scale);
    for (uint32_t i = 0; i < scene->objects.count; i++)
        if (!add_object(arranger, i, &to_packed))
            return false;
    arrangement->world_parts = arrangement->parts.count;
    for (size_t i = 0; i < arranger->instanced_meshes.count; i++) {
        uint32_t mesh = arranger->instanced_meshes.items[i];
        if (!add_part(arranger, mesh, NO_INDEX,
                      normalizing_transform(arranger->meshes[mesh].bounds)))
            return false;
    }
    return true;
}

// Emissive triangles come first in the world, and in each instanced mesh.
static bool number_parts(const Arranger *arranger, Error *error)
{
    Arrangement *arrangement = arranger->arrangement;
    uint64_t vertices = 0, triangles = 0;
    for (size_t i = 0; i < arrangement->world_parts; i++) {
        Part *part = &arrangement->parts.items[i];
        part->runs[RUN_EMISSIVE].first = (uint32_t)triangles;
        triangles += arranger->meshes[part->mesh].emissive_count;
    }
    arrangement->placements.items[0].emissive.count = (uint32_t)triangles;
    for (size_t i = 0; i < arrangement->parts.count; i++) {
        Part *part = &arrangement->parts.items[i];
        const Mesh *mesh = &arranger->scene->meshes.items[part->mesh];
        uint32_t emissive = arranger->meshes[part->mesh].emissive_count;
        part->runs[RUN_EMISSIVE].count = emissive;
        if (i >= arrangement->world_parts) {
            part->runs[RUN_EMISSIVE].first = (uint32_t)triangles;
            triangles += emissive;
        }
        part->runs[RUN_OTHER] = (TriangleRun){.first = (uint32_t)triangles,
                                              .count = (uint32_t)mesh->triangles.count - emissive};
        triangles += mesh->triangles.count - emissive;
        part->first_vertex = (uint32_t)vertices;
        vertices += mesh->vertices.count;
        part->first_motion = arrangement->motion_count;
        arrangement->motion_count += part->deforms ? (uint32_t)mesh->vertices.count : 0;
        arrangement->has_extras |= mesh->extras.count > 0;
        if (i < arrangement->world_parts)
            arrangement->world_triangles = (uint32_t)triangles;
    }
    if (triangles >= BVH_MAX_ITEMS || vertices >= UINT32_MAX)
        return FAIL(error, STATUS_INPUT, "the scene has over %u distinct triangles", BVH_MAX_ITEMS);
    arrangement->vertex_count = (uint32_t)vertices;
    arrangement->triangle_count = (uint32_t)triangles;
    return true;
}

static bool complete_instances(Arrangement *arrangement, Error *error)
{
    uint64_t emitters = arrangement->placements.items[0].emissive.count;
    arrangement->instances.items[0].object = (uint32_t)arrangement->world_parts;
    for (size_t i = 1; i < arrangement->placements.count; i++) {
        Placement *placement = &arrangement->placements.items[i];
        Instance *instance = &arrangement->instances.items[i];
        placement->part += (uint32_t)arrangement->world_parts;
        const Part *part = &arrangement->parts.items[placement->part];
        Transform to_world = transform_from_rows(instance->to_world);
        placement->box = placed_box(&to_world, part->box);
        for (uint32_t step = 0; instance->motion && step <= MOTION_STEPS; step++) {
            to_world =
                transform_from_rows(arrangement->keys.items[instance->motion - 1 + step].to_world);
            placement->box = box_union(placement->box, placed_box(&to_world, part->box));
        }
        instance->deforms = part->deforms;
        instance->vertex_motion_offset =
            part->deforms ? part->first_motion - part->first_vertex : 0;
        placement->emissive = part->runs[RUN_EMISSIVE];
        instance->light_offset = (uint32_t)emitters - placement->emissive.first;
        emitters += placement->emissive.count;
    }
    if (emitters > MOST_EMITTERS)
        return FAIL(error, STATUS_INPUT, "over %u triangles emit light", MOST_EMITTERS);
    arrangement->emitter_count = (uint32_t)emitters;
    // Point lights follow the emissive triangles.
    for (size_t i = 1; i < arrangement->placements.count; i++)
        if (arrangement->placements.items[i].bulb)
            arrangement->instances.items[i].light_offset =
                (uint32_t)emitters + arrangement->placements.items[i].bulb - 1;
    return true;
}

bool arrangement_make(Arrangement *arrangement, const Packing *packing, const MeshFacts *meshes,
                      Error *error)
{
    *arrangement = (Arrangement){0};
    Arranger arranger = {.arrangement = arrangement,
                         .scene = packing->scene,
                         .meshes = meshes,
                         .uses = NEW_ARRAY(MeshUse, packing->scene->meshes.count)};
    bool ok = arranger.uses && list_parts(&arranger, packing->packed);
    free(arranger.uses);
    free(arranger.instanced_meshes.items);
    if (!ok)
        return FAIL_MEMORY(error);
    if (!number_parts(&arranger, error))
        return false;
    return complete_instances(arrangement, error);
}

void arrangement_free(Arrangement *arrangement)
{
    free(arrangement->parts.items);
    free(arrangement->placements.items);
    free(arrangement->instances.items);
    free(arrangement->keys.items);
}
