// Morph targets and skins.
#include <stdio.h>

#include "import/gltf/gltf.h"

#define MOST_INFLUENCE_SETS 4
#define INFLUENCES_PER_SET 4

bool gltf_deforms_mesh(const Field *node)
{
    return field_member(node, "skin").json || field_member(node, "weights").json;
}

static bool read_weights(const Field *list, MeshBinding *binding)
{
    for (size_t i = 0; i < field_length(list); i++) {
        Field weight = field_element(list, i);
        if (!LIST_PUSH(binding->weights, field_as_number(&weight, 0)))
            return FIELD_FAIL_MEMORY(list);
    }
    return field_ok(list);
}

static bool read_joints(Gltf *gltf, const Field *joints, const Accessor *inverse_binds,
                        MeshBinding *binding)
{
    if (!field_length(joints))
        return FIELD_FAIL(joints, "a skin needs joints");
    for (size_t i = 0; i < field_length(joints); i++) {
        Field entry = field_element(joints, i);
        Field node = field_follow(&entry, &gltf->nodes);
        double matrix[16] = {[0] = 1, [5] = 1, [10] = 1};
        if (!node.json || !accessor_read_finite(inverse_binds, i, matrix))
            return false;
        Joint joint = {.node = gltf_keep_node(gltf, &node),
                       .inverse_bind = transform_from_matrix(matrix)};
        if (!LIST_PUSH(binding->joints, joint))
            return FIELD_FAIL_MEMORY(joints);
    }
    return field_ok(joints);
}

static bool read_skin(Gltf *gltf, const Field *skin, MeshBinding *binding)
{
    Field joints = field_member(skin, "joints");
    Field index = field_member(skin, "inverseBindMatrices");
    Accessor inverse_binds;
    bool ok = accessor_open(gltf, &index, 16, 16, &inverse_binds);
    if (ok)
        ok = accessor_check_count(&inverse_binds, &index, field_length(&joints));
    if (ok)
        ok = read_joints(gltf, &joints, &inverse_binds, binding);
    accessor_close(&inverse_binds);
    return ok;
}

bool gltf_read_deformation(Gltf *gltf, const Field *node, const Field *mesh, MeshBinding *binding)
{
    Field skin = field_follow_member(node, "skin", &gltf->skins);
    Field own = field_member(node, "weights");
    Field shared = field_member(mesh, "weights");
    bool is_driven = binding->weights_channel != NO_INDEX && gltf->time.is_posed;
    if (!is_driven && !read_weights(own.json ? &own : &shared, binding))
        return false;
    return skin.json ? read_skin(gltf, &skin, binding) : field_ok(node);
}

static void read_displacements(Gltf *gltf, const Field *field, size_t vertex_count,
                               bool has_tangents, MorphTarget *target)
{
    static const char *const names[MORPH_ATTRIBUTE_COUNT] = {"POSITION", "NORMAL", "TANGENT"};
    int count = has_tangents ? MORPH_ATTRIBUTE_COUNT : MORPH_TANGENT;
    for (int attribute = 0; attribute < count && field_ok(field); attribute++) {
        Field index = field_member(field, names[attribute]);
        Accessor accessor;
        bool ok = accessor_open(gltf, &index, 3, 3, &accessor);
        if (ok && accessor.data && accessor_check_count(&accessor, &index, vertex_count))
            target->displacements[attribute] = gltf_keep_array(gltf, &accessor);
        accessor_close(&accessor);
    }
}

// Only the targets that can have weight are read, and the list ends with the last of them.
static bool read_targets(Gltf *gltf, const Field *primitive, const MeshBinding *binding,
                         bool has_tangents, MeshPart *part)
{
    Field targets = field_member(primitive, "targets");
    bool is_animated = binding->weights_channel != NO_INDEX;
    for (size_t i = 0; i < field_length(&targets); i++) {
        bool has_weight = i < binding->weights.count && binding->weights.items[i] != 0;
        if (!is_animated && !has_weight)
            continue;
        const MorphTarget empty = {.displacements = {NO_INDEX, NO_INDEX, NO_INDEX}};
        while (part->targets.count <= i)
            if (!LIST_PUSH(part->targets, empty))
                return FIELD_FAIL_MEMORY(&targets);
        MorphTarget *target = &part->targets.items[i];
        Field field = field_element(&targets, i);
        FieldDeferral deferral;
        field_defer_faults(&field, &deferral);
        read_displacements(gltf, &field, part->count, has_tangents, target);
        if (!field_keep_deferred(&field, &deferral, &target->fault))
            return false;
    }
    return field_ok(primitive);
}

// A pair of attributes such as JOINTS_0 and WEIGHTS_0.
typedef struct {
    Accessor joints, weights;
} InfluenceSet;

static bool open_numbered(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                          const char *stem, size_t set, size_t vertex_count, Accessor *accessor)
{
    char name[16];
    snprintf(name, sizeof name, "%s_%zu", stem, set);
    if (!gltf_open_attribute(gltf, primitive, draco, name, INFLUENCES_PER_SET, INFLUENCES_PER_SET,
                             accessor))
        return false;
    return accessor_check_count(accessor, primitive, vertex_count);
}

static bool read_influences(const InfluenceSet *set, size_t vertex, size_t joint_count,
                            Influence *influences)
{
    double joints[INFLUENCES_PER_SET], weights[INFLUENCES_PER_SET];
    if (!accessor_read_finite(&set->joints, vertex, joints))
        return false;
    if (!accessor_read_finite(&set->weights, vertex, weights))
        return false;
    for (int i = 0; i < INFLUENCES_PER_SET; i++) {
        if (weights[i] <= 0)
            continue;
        if (joints[i] < 0 || joints[i] >= (double)joint_count)
            return FIELD_FAIL(&set->joints.field,
                              "element %zu names joint %g, but the skin has only %zu", vertex,
                              joints[i], joint_count);
        influences[i] = (Influence){.joint = (uint32_t)joints[i], .weight = (float)weights[i]};
    }
    return true;
}

static bool store_influences(const Field *primitive, const InfluenceSet *sets, size_t set_count,
                             size_t joint_count, MeshPart *part)
{
    part->influences_per_vertex = set_count * INFLUENCES_PER_SET;
    part->influences = NEW_ARRAY(Influence, part->count * part->influences_per_vertex);
    if (!part->influences)
        return FIELD_FAIL_MEMORY(primitive);
    Influence *next = part->influences;
    for (size_t vertex = 0; vertex < part->count; vertex++) {
        for (size_t set = 0; set < set_count; set++) {
            if (!read_influences(&sets[set], vertex, joint_count, next))
                return false;
            next += INFLUENCES_PER_SET;
        }
    }
    return true;
}

static bool read_influence_sets(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                                size_t joint_count, MeshPart *part)
{
    InfluenceSet sets[MOST_INFLUENCE_SETS] = {0};
    size_t count = 0;
    for (; count < MOST_INFLUENCE_SETS; count++) {
        InfluenceSet *set = &sets[count];
        if (!open_numbered(gltf, primitive, draco, "JOINTS", count, part->count, &set->joints))
            break;
        if (!open_numbered(gltf, primitive, draco, "WEIGHTS", count, part->count, &set->weights))
            break;
        if (!set->joints.data || !set->weights.data)
            break;
    }
    if (field_ok(primitive))
        store_influences(primitive, sets, count, joint_count, part);
    for (size_t i = 0; i < MOST_INFLUENCE_SETS; i++) {
        accessor_close(&sets[i].joints);
        accessor_close(&sets[i].weights);
    }
    return field_ok(primitive);
}

bool gltf_read_mesh_part(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                         const MeshBinding *binding, BaseMesh *base, size_t first)
{
    if (!LIST_PUSH(base->parts,
                   (MeshPart){.first = first, .count = base->mesh.vertices.count - first}))
        return FIELD_FAIL_MEMORY(primitive);
    MeshPart *part = &base->parts.items[base->parts.count - 1];
    if (!read_targets(gltf, primitive, binding, base->mesh.extras.count > 0, part))
        return false;
    if (!part->targets.count && !binding->joints.count) {
        base->parts.count--;
        return true;
    }
    field_describe_place(primitive, part->place, sizeof part->place);
    if (!binding->joints.count)
        return true;
    return read_influence_sets(gltf, primitive, draco, binding->joints.count, part);
}
