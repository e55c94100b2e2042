// Which of the scene's meshes a node shows. Nodes share one unless they deform it.
#include "import/gltf/gltf.h"

static const MeshBinding unbound = {
    .base = NO_INDEX, .weights_channel = NO_INDEX, .shared_mesh = NO_INDEX};

// Takes over the mesh.
static bool add_to_scene(Gltf *gltf, const Field *field, Mesh *mesh, uint32_t *index)
{
    *index = (uint32_t)gltf->scene->meshes.count;
    if (!LIST_PUSH(gltf->scene->meshes, *mesh))
        return FIELD_FAIL_MEMORY(field);
    *mesh = (Mesh){0};
    return gltf_name_items(gltf, ITEM_MESH, *index, 1, field, "");
}

// Takes over the binding, and gives it an empty mesh of the scene for the animation to fill.
static bool add_binding(Gltf *gltf, const Field *field, MeshBinding *binding, uint32_t *index)
{
    if (!add_to_scene(gltf, field, &(Mesh){0}, index))
        return false;
    binding->mesh = *index;
    if (!LIST_PUSH(gltf->animation->meshes, *binding))
        return FIELD_FAIL_MEMORY(field);
    *binding = unbound;
    return true;
}

// Takes over the base mesh.
static bool add_base(Gltf *gltf, const Field *field, BaseMesh *base, uint32_t *index)
{
    if (!LIST_PUSH(gltf->animation->bases, *base))
        return FIELD_FAIL_MEMORY(field);
    *index = (uint32_t)gltf->animation->bases.count - 1;
    *base = (BaseMesh){0};
    return true;
}

// Reads the mesh anew. It goes straight into the scene if nothing deforms it.
static bool add_mesh(Gltf *gltf, const Field *field, MeshBinding *binding, uint32_t *index)
{
    BaseMesh base = {0};
    bool ok = gltf_read_primitives(gltf, field, binding, &base);
    if (ok && base.parts.count) {
        ok = add_base(gltf, field, &base, &binding->base);
        if (ok)
            ok = add_binding(gltf, field, binding, index);
    } else if (ok) {
        ok = add_to_scene(gltf, field, &base.mesh, index);
    }
    base_mesh_free(&base);
    return ok;
}

// Gives the binding the base mesh with all its morph targets, which is read only once. The caller
// counts it against the limit, for each node.
static bool find_morphing_base(Gltf *gltf, const Field *field, MeshBinding *binding)
{
    GltfMesh *state = &gltf->mesh_states[field->index];
    if (state->morphing == NO_INDEX) {
        uint64_t triangle_count = gltf->triangle_count, vertex_count = gltf->vertex_count;
        gltf->triangle_count = gltf->vertex_count = 0;
        BaseMesh base = {0};
        if (gltf_read_primitives(gltf, field, binding, &base))
            add_base(gltf, field, &base, &state->morphing);
        base_mesh_free(&base);
        gltf->triangle_count = triangle_count;
        gltf->vertex_count = vertex_count;
    }
    binding->base = state->morphing;
    return field_ok(field);
}

static bool add_morphing_mesh(Gltf *gltf, const Field *field, MeshBinding *binding, uint32_t *index)
{
    if (!find_morphing_base(gltf, field, binding))
        return false;
    const Mesh *mesh = &gltf->animation->bases.items[binding->base].mesh;
    if (binding->shared_mesh != NO_INDEX) {
        gltf->posed_triangle_count += MAX_OF(mesh->triangles.count, mesh->vertices.count / 3);
    } else {
        gltf->triangle_count += mesh->triangles.count;
        gltf->vertex_count += mesh->vertices.count;
    }
    uint64_t amount = MAX_OF(gltf->triangle_count, gltf->vertex_count / 3);
    if (!gltf_check_limit(gltf, field, LIMIT_TRIANGLES, amount))
        return false;
    return add_binding(gltf, field, binding, index);
}

// `binding` says which channel drives the weights, and which mesh stands in at rest.
static bool add_for_node(Gltf *gltf, const Field *node, const Field *mesh, MeshBinding binding,
                         uint32_t *index)
{
    bool ok = gltf_read_deformation(gltf, node, mesh, &binding);
    if (ok && binding.weights_channel != NO_INDEX && !binding.joints.count)
        ok = add_morphing_mesh(gltf, mesh, &binding, index);
    else if (ok)
        ok = add_mesh(gltf, mesh, &binding, index);
    mesh_binding_free(&binding);
    return ok;
}

bool gltf_read_mesh(Gltf *gltf, const Field *node, const Field *mesh, uint32_t *index)
{
    if (!field_require(mesh, "primitives"))
        return false;
    GltfMesh *state = &gltf->mesh_states[mesh->index];
    MeshBinding own = unbound;
    own.weights_channel = gltf->node_states[node->index].channels[PATH_WEIGHTS];
    bool is_animated = own.weights_channel != NO_INDEX;
    if (gltf_deforms_mesh(node) ||
        (is_animated && (gltf->time.is_posed || state->plain_users == 1)))
        return add_for_node(gltf, node, mesh, own, index);
    if (state->shared == NO_INDEX && !add_for_node(gltf, node, mesh, unbound, &state->shared))
        return false;
    *index = state->shared;
    if (!is_animated)
        return true;
    // At rest it is an instance like the others, until the first pose gives it its own mesh.
    own.shared_mesh = state->shared;
    uint32_t reserved;
    return add_for_node(gltf, node, mesh, own, &reserved);
}
