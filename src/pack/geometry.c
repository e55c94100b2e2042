// Vertices, triangles and instances. A mesh that is placed once joins the world, already
// transformed, which spares rays a change of space. Any other is stored once and instanced.
#include "pack/parts.h"

// A mesh as it goes into a group.
typedef struct {
    const Mesh *mesh;
    Transform transform;
    uint32_t group, object;
} Piece;

typedef struct {
    uint32_t uses;
    uint32_t group;       // Zero until it is instanced.
    Transform from_group; // Undoes the centring and scaling of its group.
} MeshUse;

typedef struct {
    LIST(Piece) world, instanced;
    LIST(Instance) instances;
    LIST(uint32_t) instance_groups;
} Arrangement;

static void store_rows(float rows[3][4], const Transform *transform)
{
    const Vec3 columns[4] = {transform->x, transform->y, transform->z, transform->origin};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            rows[row][column] = (float)vec3_component(columns[column], row);
}

Transform transform_from_rows(const float rows[3][4])
{
    Vec3 columns[4];
    for (int i = 0; i < 4; i++)
        columns[i] = (Vec3){rows[0][i], rows[1][i], rows[2][i]};
    return (Transform){columns[0], columns[1], columns[2], columns[3]};
}

void packed_triangle_corners(const PackedScene *packed, uint32_t instance, uint32_t triangle,
                             Vec3 corners[3])
{
    const Instance *instances = packed->common[SECTION_INSTANCES].data;
    const Triangle *triangles = packed->common[SECTION_TRIANGLES].data;
    const Vertex *vertices = packed->common[SECTION_VERTICES].data;
    Transform to_world = transform_from_rows(instances[instance].to_world);
    for (int i = 0; i < 3; i++)
        corners[i] =
            transform_point(&to_world, vec3_load(vertices[triangles[triangle].vertex[i]].position));
}

static bool add_instance(Arrangement *arrangement, uint32_t group, size_t object,
                         const Transform *to_world, const Transform *to_object)
{
    Instance instance = {.handedness = transform_determinant(to_world) < 0 ? -1.0f : 1.0f,
                         .object = (uint32_t)object};
    store_rows(instance.to_world, to_world);
    store_rows(instance.to_object, to_object);
    return LIST_PUSH(arrangement->instances, instance) &&
           LIST_PUSH(arrangement->instance_groups, group);
}

static Transform move_then_scale(Vec3 origin, double scale)
{
    return (Transform){{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}, vec3_scale(origin, -scale)};
}

static bool add_group(Arrangement *arrangement, const Mesh *mesh, MeshUse *use)
{
    Bounds bounds = mesh_bounds(mesh);
    Transform to_group =
        move_then_scale(bounds_center(bounds), normalizing_scale(bounds_radius(bounds)));
    transform_invert(&to_group, &use->from_group);
    use->group = (uint32_t)arrangement->instanced.count + 1;
    return LIST_PUSH(arrangement->instanced, (Piece){mesh, to_group, use->group, 0});
}

static bool arrange(const Packing *packing, Arrangement *arrangement)
{
    const Scene *scene = packing->scene;
    MeshUse *uses = NEW_ARRAY(MeshUse, scene->meshes.count);
    bool ok = uses && add_instance(arrangement, 0, 0, &TRANSFORM_IDENTITY, &TRANSFORM_IDENTITY);
    for (size_t i = 0; ok && i < scene->objects.count; i++)
        if (!scene->objects.items[i].hidden)
            uses[scene->objects.items[i].mesh].uses++;
    Transform to_packed = move_then_scale(packing->packed->origin, packing->packed->scale);
    for (size_t i = 0; ok && i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (object->hidden)
            continue;
        const Mesh *mesh = &scene->meshes.items[object->mesh];
        MeshUse *use = &uses[object->mesh];
        Transform to_world = transform_compose(&to_packed, &object->transform), to_object;
        if (!mesh->triangles.count)
            continue;
        if ((use->uses == 1 && !object->instanced) || !transform_invert(&to_world, &to_object)) {
            ok = LIST_PUSH(arrangement->world, (Piece){mesh, to_world, 0, (uint32_t)i});
            continue;
        }
        ok = use->group || add_group(arrangement, mesh, use);
        to_world = transform_compose(&to_world, &use->from_group);
        // An instance this small has no extent in floats.
        if (ok && vec3_length(to_world.x) > 0x1p-40 && transform_invert(&to_world, &to_object))
            ok = add_instance(arrangement, use->group, i, &to_world, &to_object);
    }
    free(uses);
    return ok;
}

// Devices may flush denormals, so none may be stored.
static void store_flushed(float destination[3], Vec3 v)
{
    vec3_store(destination, v);
    for (int axis = 0; axis < 3; axis++)
        destination[axis] = fabsf(destination[axis]) < 0x1p-60f ? 0 : destination[axis];
}

static void copy_vertices(const Piece *piece, Vertex *vertices, VertexExtra *extras)
{
    const Mesh *mesh = piece->mesh;
    Transform for_normals = transform_for_normals(&piece->transform);
    float handedness = transform_determinant(&piece->transform) < 0 ? -1 : 1;
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        Vertex vertex = mesh->vertices.items[i];
        store_flushed(vertex.position,
                      transform_point(&piece->transform, vec3_load(vertex.position)));
        store_flushed(vertex.normal,
                      vec3_normalize(transform_vector(&for_normals, vec3_load(vertex.normal))));
        vertices[i] = vertex;
        if (!extras)
            continue;
        extras[i] = mesh->extras.count ? mesh->extras.items[i] : DEFAULT_VERTEX_EXTRA;
        float *tangent = extras[i].tangent;
        store_flushed(tangent,
                      vec3_normalize(transform_vector(&piece->transform, vec3_load(tangent))));
        tangent[3] *= handedness;
    }
}

// Appends the piece's emissive triangles, or the rest, to the last group.
static void copy_triangles(Packing *packing, const Piece *piece, uint32_t first_vertex,
                           bool emissive)
{
    Group *group = &packing->groups.items[packing->groups.count - 1];
    Triangle *triangles =
        PACKED_ARRAY(packing, Triangle, SECTION_TRIANGLES) + group->first_triangle;
    const Material *materials = PACKED_ARRAY(packing, Material, SECTION_MATERIALS);
    // A mirroring transform reverses the winding, and with it the front.
    int second = transform_determinant(&piece->transform) < 0 ? 2 : 1;
    for (size_t i = 0; i < piece->mesh->triangles.count; i++) {
        const Triangle *source = &piece->mesh->triangles.items[i];
        if (((materials[source->material].flags & MATERIAL_EMISSIVE) != 0) != emissive)
            continue;
        triangles[group->triangle_count++] =
            (Triangle){{first_vertex + source->vertex[0], first_vertex + source->vertex[second],
                        first_vertex + source->vertex[3 - second]},
                       source->material};
        group->emissive_count += emissive;
    }
}

static bool copy_group(Packing *packing, const Piece *pieces, size_t count, uint32_t *vertex_count)
{
    Group group = {0};
    if (packing->groups.count) {
        const Group *last = &packing->groups.items[packing->groups.count - 1];
        group.first_triangle = last->first_triangle + last->triangle_count;
    }
    if (!LIST_PUSH(packing->groups, group))
        return false;
    VertexExtra *extras = PACKED_ARRAY(packing, VertexExtra, SECTION_EXTRAS);
    uint32_t first_vertex = *vertex_count;
    for (size_t i = 0; i < count; i++) {
        copy_vertices(&pieces[i], PACKED_ARRAY(packing, Vertex, SECTION_VERTICES) + *vertex_count,
                      extras ? extras + *vertex_count : NULL);
        copy_triangles(packing, &pieces[i], *vertex_count, true);
        *vertex_count += (uint32_t)pieces[i].mesh->vertices.count;
    }
    for (size_t i = 0; i < count; i++) {
        copy_triangles(packing, &pieces[i], first_vertex, false);
        first_vertex += (uint32_t)pieces[i].mesh->vertices.count;
    }
    return true;
}

static bool allocate_sections(Packing *packing, const Arrangement *arrangement, Error *error)
{
    uint64_t vertices = 0, triangles = 0;
    bool has_extras = false;
    for (size_t i = 0; i < arrangement->world.count + arrangement->instanced.count; i++) {
        const Mesh *mesh = i < arrangement->world.count
                               ? arrangement->world.items[i].mesh
                               : arrangement->instanced.items[i - arrangement->world.count].mesh;
        vertices += mesh->vertices.count;
        triangles += mesh->triangles.count;
        has_extras |= mesh->extras.count > 0;
    }
    if (triangles >= BVH_MAX_ITEMS || vertices >= UINT32_MAX)
        return FAIL(error, STATUS_INPUT, "the scene has over %u distinct triangles", BVH_MAX_ITEMS);
    packing->packed->header.has_extras = has_extras;
    return (ALLOCATE_SECTION(packing, Vertex, SECTION_VERTICES, vertices) &&
            ALLOCATE_SECTION(packing, Triangle, SECTION_TRIANGLES, triangles) &&
            (!has_extras || ALLOCATE_SECTION(packing, VertexExtra, SECTION_EXTRAS, vertices))) ||
           FAIL_MEMORY(error);
}

static bool list_world_objects(Packing *packing, const Arrangement *arrangement)
{
    WorldObject *objects =
        ALLOCATE_SECTION(packing, WorldObject, SECTION_OBJECTS, arrangement->world.count);
    uint32_t first_vertex = 0;
    for (size_t i = 0; objects && i < arrangement->world.count; i++) {
        objects[i] = (WorldObject){first_vertex, arrangement->world.items[i].object};
        first_vertex += (uint32_t)arrangement->world.items[i].mesh->vertices.count;
    }
    arrangement->instances.items[0].world_object_count = (uint32_t)arrangement->world.count;
    return objects != NULL;
}

bool pack_geometry(Packing *packing, Error *error)
{
    Arrangement arrangement = {0};
    bool ok = ((arrange(packing, &arrangement) && list_world_objects(packing, &arrangement)) ||
               FAIL_MEMORY(error)) &&
              allocate_sections(packing, &arrangement, error);
    uint32_t vertex_count = 0;
    ok = ok &&
         (copy_group(packing, arrangement.world.items, arrangement.world.count, &vertex_count) ||
          FAIL_MEMORY(error));
    for (size_t i = 0; ok && i < arrangement.instanced.count; i++)
        ok = copy_group(packing, &arrangement.instanced.items[i], 1, &vertex_count) ||
             FAIL_MEMORY(error);
    packing->packed->common[SECTION_INSTANCES] =
        (Section){arrangement.instances.items, arrangement.instances.count * sizeof(Instance)};
    packing->instance_groups = arrangement.instance_groups.items;
    packing->instance_count = (uint32_t)arrangement.instances.count;
    free(arrangement.world.items);
    free(arrangement.instanced.items);
    return ok;
}
