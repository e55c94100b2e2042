// Morph targets and linear blend skinning.
#include "scene/animation_data.h"

#define LARGEST_FLOAT 3.4e38

static double weight_at(const Deformation *deformation, size_t target)
{
    return target < deformation->weight_count ? deformation->weights[target] : 0;
}

bool deformation_equal(const Deformation *first, const Deformation *second)
{
    for (size_t i = 0; i < MAX_OF(first->weight_count, second->weight_count); i++)
        if (weight_at(first, i) != weight_at(second, i))
            return false;
    return first->joint_count == second->joint_count &&
           memcmp((const void *)first->joints, (const void *)second->joints,
                  first->joint_count * sizeof(Transform)) == 0;
}

static bool fits_floats(Vec3 v)
{
    return fabs(v.x) <= LARGEST_FLOAT && fabs(v.y) <= LARGEST_FLOAT && fabs(v.z) <= LARGEST_FLOAT;
}

static float *vertex_attribute(Mesh *mesh, size_t vertex, int attribute)
{
    if (attribute == MORPH_TANGENT)
        return mesh->extras.items[vertex].tangent;
    Vertex *own = &mesh->vertices.items[vertex];
    return attribute == MORPH_POSITION ? own->position : own->normal;
}

// Normals and tangents come out at any length.
static bool morph(const Animation *animation, const MeshPart *part, size_t index, double weight,
                  Mesh *mesh, Error *error)
{
    const MorphTarget *target = &part->targets.items[index];
    if (target->fault) {
        *error = *target->fault;
        return false;
    }
    for (int attribute = 0; attribute < MORPH_ATTRIBUTE_COUNT; attribute++) {
        if (target->displacements[attribute] == NO_INDEX)
            continue;
        const AnimationArray *array = &animation->arrays.items[target->displacements[attribute]];
        for (size_t i = 0; i < part->count; i++) {
            float *value = vertex_attribute(mesh, part->first + i, attribute);
            Vec3 displacement = vec3_load(&array->values[3 * i]);
            Vec3 moved = vec3_advance(vec3_load(value), displacement, weight);
            if (fits_floats(moved))
                vec3_store(value, moved);
            else if (!isfinite(vec3_length(displacement)))
                return FAIL(error, STATUS_INPUT, "%s: element %zu is not a finite number",
                            array->place, i);
            else
                return FAIL(error, STATUS_INPUT, "%s.targets[%zu]: its pose moves a vertex too far",
                            part->place, index);
        }
    }
    return true;
}

// Weights that do not add up to 1, as quantised ones seldom do, are scaled to.
static Transform blend_joints(const MeshPart *part, size_t vertex, const Transform *joints)
{
    const Influence *influences = &part->influences[vertex * part->influences_per_vertex];
    Transform blend = {0};
    double total = 0;
    for (size_t i = 0; i < part->influences_per_vertex; i++) {
        double weight = influences[i].weight;
        if (weight <= 0)
            continue;
        total += weight;
        blend = transform_blend(&blend, &joints[influences[i].joint], weight / total);
    }
    return total > 0 ? blend : joints[0];
}

static void turn_direction(const Transform *transform, float direction[3])
{
    vec3_store(direction, vec3_normalize(transform_vector(transform, vec3_load(direction))));
}

// Marks the vertices that the joints mirror.
static bool skin(const MeshPart *part, const Transform *joints, Mesh *mesh, bool *mirrored,
                 Error *error)
{
    for (size_t i = 0; i < part->count; i++) {
        Vertex *vertex = &mesh->vertices.items[part->first + i];
        Transform blend = blend_joints(part, i, joints);
        Vec3 position = transform_point(&blend, vec3_load(vertex->position));
        if (!fits_floats(position))
            return FAIL(error, STATUS_INPUT, "%s: its pose moves a vertex too far", part->place);
        if (!mesh_set_position(mesh, part->first + i, position))
            return FAIL_MEMORY(error);
        mirrored[part->first + i] = transform_determinant(&blend) < 0;
        Transform for_normals = transform_for_normals(&blend);
        turn_direction(&for_normals, vertex->normal);
        if (mesh->extras.count) {
            float *tangent = mesh->extras.items[part->first + i].tangent;
            turn_direction(&blend, tangent);
            tangent[3] *= mirrored[part->first + i] ? -1.0f : 1.0f;
        }
    }
    return true;
}

// Mirroring reverses the winding, and with it the front.
static void restore_winding(Mesh *mesh, const bool *mirrored)
{
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        Triangle *triangle = &mesh->triangles.items[i];
        uint32_t a = triangle->vertex[0], b = triangle->vertex[1], c = triangle->vertex[2];
        if (mirrored[a] + mirrored[b] + mirrored[c] >= 2)
            *triangle = (Triangle){.vertex = {a, c, b}, .material = triangle->material};
    }
}

static bool deform_parts(const Animation *animation, const BaseMesh *base,
                         const Deformation *deformation, Mesh *mesh, bool *mirrored, Error *error)
{
    for (size_t i = 0; i < base->parts.count; i++) {
        const MeshPart *part = &base->parts.items[i];
        for (size_t target = 0; target < part->targets.count; target++) {
            double weight = weight_at(deformation, target);
            if (weight != 0 && !morph(animation, part, target, weight, mesh, error))
                return false;
        }
        if (deformation->joint_count && !skin(part, deformation->joints, mesh, mirrored, error))
            return false;
    }
    if (deformation->joint_count)
        restore_winding(mesh, mirrored);
    return true;
}

bool base_mesh_deform(const Animation *animation, const BaseMesh *base,
                      const Deformation *deformation, Mesh *mesh, Error *error)
{
    const Mesh *from = &base->mesh;
    *mesh = (Mesh){0};
    bool *mirrored = NEW_ARRAY(bool, from->vertices.count);
    bool copied = LIST_ASSIGN(mesh->vertices, from->vertices) &&
                  LIST_ASSIGN(mesh->extras, from->extras) &&
                  LIST_ASSIGN(mesh->triangles, from->triangles);
    bool ok = mirrored && copied ? deform_parts(animation, base, deformation, mesh, mirrored, error)
                                 : FAIL_MEMORY(error);
    free(mirrored);
    return ok;
}
