// Morph targets and skins.
#include <stdio.h>

#include "import/gltf.h"

#define MOST_INFLUENCE_SETS 4

static bool read_weights(const Field *list, Deformation *deformation)
{
    for (size_t i = 0; i < field_length(list); i++) {
        Field weight = field_element(list, i);
        if (!LIST_PUSH(deformation->weights, field_as_number(&weight, 0)))
            return FIELD_FAIL_MEMORY(list);
    }
    return field_ok(list);
}

static bool read_joints(Gltf *gltf, const Field *skin, Deformation *deformation)
{
    Field joints = field_member(skin, "joints"), index = field_member(skin, "inverseBindMatrices");
    Accessor inverses;
    bool ok = accessor_open(gltf, &index, 16, 16, &inverses) &&
              accessor_check_count(&inverses, &index, field_length(&joints)) &&
              (field_length(&joints) || FIELD_FAIL(&joints, "a skin needs joints"));
    for (size_t i = 0; ok && i < field_length(&joints); i++) {
        Field entry = field_element(&joints, i), joint = field_follow(&entry, &gltf->nodes);
        double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
        ok = joint.json && accessor_read_finite(&inverses, i, matrix);
        Transform inverse = transform_from_matrix(matrix);
        ok = ok && (LIST_PUSH(deformation->joints,
                              transform_compose(&gltf->posed_nodes[joint.index].world, &inverse)) ||
                    FIELD_FAIL_MEMORY(skin));
    }
    accessor_close(&inverses);
    return ok;
}

bool gltf_read_deformation(Gltf *gltf, const Field *node, const Field *mesh,
                           Deformation *deformation)
{
    const GltfNode *posed = &gltf->posed_nodes[node->index];
    Field skin = field_follow_member(node, "skin", &gltf->skins);
    Field own = field_member(node, "weights"), shared = field_member(mesh, "weights");
    deformation->is_own = skin.json || own.json || posed->weights.count;
    for (size_t i = 0; i < posed->weights.count; i++)
        if (!LIST_PUSH(deformation->weights, posed->weights.items[i]))
            return FIELD_FAIL_MEMORY(node);
    return (posed->weights.count || read_weights(own.json ? &own : &shared, deformation)) &&
           (!skin.json || read_joints(gltf, &skin, deformation));
}

// Sets a vertex's position, normal or tangent. The last two may have any length.
static bool store_checked(const Field *primitive, float destination[3], Vec3 value)
{
    bool fits = fabs(value.x) <= 3.4e38 && fabs(value.y) <= 3.4e38 && fabs(value.z) <= 3.4e38;
    vec3_store(destination, fits ? value : (Vec3){0, 0, 0});
    return fits || FIELD_FAIL(primitive, "its pose moves a vertex too far");
}

static bool apply_target(Gltf *gltf, const Field *target, double weight, Mesh *mesh, size_t first)
{
    static const char *const names[] = {"POSITION", "NORMAL", "TANGENT"};
    bool ok = true;
    for (size_t kind = 0; ok && kind < (mesh->extras.count ? 3 : 2); kind++) {
        Field index = field_member(target, names[kind]);
        Accessor shifts;
        ok = accessor_open(gltf, &index, 3, 3, &shifts) &&
             accessor_check_count(&shifts, &index, mesh->vertices.count - first);
        for (size_t i = first; ok && shifts.data && i < mesh->vertices.count; i++) {
            float *value = kind == 0   ? mesh->vertices.items[i].position
                           : kind == 1 ? mesh->vertices.items[i].normal
                                       : mesh->extras.items[i].tangent;
            double shift[3];
            ok = accessor_read_finite(&shifts, i - first, shift) &&
                 store_checked(
                     target, value,
                     vec3_advance(vec3_load(value), (Vec3){shift[0], shift[1], shift[2]}, weight));
        }
        accessor_close(&shifts);
    }
    return ok;
}

typedef struct {
    Accessor joints, weights;
} Influences;

// Weights that do not add up to 1, as quantised ones seldom do, are scaled to.
static bool blend_joints(const Deformation *deformation, const Influences *sets, size_t set_count,
                         size_t vertex, Transform *blend)
{
    *blend = (Transform){0};
    double total = 0;
    for (const Influences *set = sets; set < sets + set_count; set++) {
        double joints[4], weights[4];
        if (!accessor_read_finite(&set->joints, vertex, joints) ||
            !accessor_read_finite(&set->weights, vertex, weights))
            return false;
        for (int i = 0; i < 4; i++) {
            if (weights[i] <= 0)
                continue;
            if (joints[i] < 0 || joints[i] >= (double)deformation->joints.count)
                return FIELD_FAIL(&set->joints.field,
                                  "element %zu names joint %g, but the skin has only %zu", vertex,
                                  joints[i], deformation->joints.count);
            total += weights[i];
            *blend = transform_blend(blend, &deformation->joints.items[(size_t)joints[i]],
                                     weights[i] / total);
        }
    }
    *blend = total > 0 ? *blend : deformation->joints.items[0];
    return true;
}

static bool apply_skin(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                       const Deformation *deformation, Mesh *mesh, size_t first)
{
    Influences sets[MOST_INFLUENCE_SETS] = {0};
    size_t count = 0, vertices = mesh->vertices.count - first;
    bool ok = true;
    for (; ok && count < MOST_INFLUENCE_SETS; count++) {
        char joints[16], weights[16];
        snprintf(joints, sizeof joints, "JOINTS_%zu", count);
        snprintf(weights, sizeof weights, "WEIGHTS_%zu", count);
        Influences *set = &sets[count];
        ok = gltf_open_attribute(gltf, primitive, draco, joints, 4, 4, &set->joints) &&
             accessor_check_count(&set->joints, primitive, vertices) &&
             gltf_open_attribute(gltf, primitive, draco, weights, 4, 4, &set->weights) &&
             accessor_check_count(&set->weights, primitive, vertices);
        if (!set->joints.data || !set->weights.data)
            break;
    }
    for (size_t i = first; ok && i < mesh->vertices.count; i++) {
        Vertex *vertex = &mesh->vertices.items[i];
        Transform blend;
        ok = blend_joints(deformation, sets, count, i - first, &blend) &&
             store_checked(primitive, vertex->position,
                           transform_point(&blend, vec3_load(vertex->position)));
        Transform for_normals = transform_for_normals(&blend);
        vec3_store(vertex->normal,
                   vec3_normalize(transform_vector(&for_normals, vec3_load(vertex->normal))));
        float *tangent = mesh->extras.count ? mesh->extras.items[i].tangent : NULL;
        if (tangent)
            vec3_store(tangent, vec3_normalize(transform_vector(&blend, vec3_load(tangent))));
    }
    for (size_t i = 0; i < MOST_INFLUENCE_SETS; i++) {
        accessor_close(&sets[i].joints);
        accessor_close(&sets[i].weights);
    }
    return ok;
}

bool gltf_deform(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                 const Deformation *deformation, Mesh *mesh, size_t first)
{
    Field targets = field_member(primitive, "targets");
    for (size_t i = 0; i < MIN_OF(field_length(&targets), deformation->weights.count); i++) {
        Field target = field_element(&targets, i);
        if (deformation->weights.items[i] != 0 &&
            !apply_target(gltf, &target, deformation->weights.items[i], mesh, first))
            return false;
    }
    return field_ok(primitive) && (!deformation->joints.count ||
                                   apply_skin(gltf, primitive, draco, deformation, mesh, first));
}
