// The node hierarchy. Nodes that move go into the animation; the others get their transforms here.
#include "import/gltf/gltf.h"

static void read_trs(const Field *field, AnimationNode *node)
{
    field_numbers(field, "translation", node->translation, 3);
    field_numbers(field, "rotation", node->rotation, 4);
    field_numbers(field, "scale", node->scale, 3);
}

static AnimationNode still_node(const Field *field)
{
    return (AnimationNode){.parent = NO_INDEX,
                           .file_index = (uint32_t)field->index,
                           .translation_channel = NO_INDEX,
                           .rotation_channel = NO_INDEX,
                           .scale_channel = NO_INDEX,
                           .visibility_channel = NO_INDEX,
                           .rotation = {0, 0, 0, 1},
                           .scale = {1, 1, 1}};
}

static Transform read_rest_transform(const Field *field)
{
    double matrix[16] = {0};
    if (field_numbers(field, "matrix", matrix, 16))
        return transform_from_matrix(matrix);
    AnimationNode node = still_node(field);
    read_trs(field, &node);
    return transform_from_trs(node.translation, node.rotation, node.scale);
}

static bool link_parents(Gltf *gltf)
{
    GltfNode *nodes = gltf->node_states;
    for (size_t i = 0; i < field_length(&gltf->nodes) && field_ok(&gltf->root); i++) {
        Field node = field_element(&gltf->nodes, i);
        Field children = field_member(&node, "children");
        for (size_t c = 0; c < field_length(&children); c++) {
            Field entry = field_element(&children, c);
            Field child = field_follow(&entry, &gltf->nodes);
            if (!child.json)
                return false;
            if (nodes[child.index].parent != NO_INDEX)
                return FIELD_FAIL(&entry, "nodes[%zu] is already a child of nodes[%u]", child.index,
                                  nodes[child.index].parent);
            nodes[child.index].parent = (uint32_t)i;
        }
    }
    return field_ok(&gltf->root);
}

// A file without scenes shows all its nodes.
static bool mark_roots(Gltf *gltf)
{
    Field scene = gltf_choose(gltf, &gltf->scenes, "scene", gltf->importer->options->scene);
    if (!scene.json)
        scene = field_follow_member(&gltf->root, "scene", &gltf->scenes);
    if (!scene.json)
        scene = field_element(&gltf->scenes, 0);
    Field roots = field_member(&scene, "nodes");
    for (size_t i = 0; i < field_length(&roots); i++) {
        Field entry = field_element(&roots, i);
        Field root = field_follow(&entry, &gltf->nodes);
        if (root.json)
            gltf->node_states[root.index].listed = true;
    }
    for (size_t i = 0; !scene.json && i < field_length(&gltf->nodes); i++)
        gltf->node_states[i].listed = true;
    return field_ok(&gltf->root);
}

static bool add_animation_node(Gltf *gltf, const Field *field, const AnimationNode *node)
{
    if (!LIST_PUSH(gltf->animation->nodes, *node))
        return FIELD_FAIL_MEMORY(field);
    gltf->node_states[field->index].animation_node = (uint32_t)gltf->animation->nodes.count - 1;
    return field_ok(field);
}

// Those that move are there already. A still one needs none of its ancestors.
uint32_t gltf_keep_node(Gltf *gltf, const Field *node)
{
    const GltfNode *state = &gltf->node_states[node->index];
    if (state->animation_node == NO_INDEX) {
        AnimationNode still = still_node(node);
        still.rest = state->world;
        add_animation_node(gltf, node, &still);
    }
    return state->animation_node;
}

static bool is_driven(const GltfNode *node)
{
    return node->channels[PATH_TRANSLATION] != NO_INDEX ||
           node->channels[PATH_ROTATION] != NO_INDEX || node->channels[PATH_SCALE] != NO_INDEX;
}

static bool is_marked_invisible(const Field *node)
{
    Extension extension;
    const Field *visibility = gltf_extension(&extension, node, "KHR_node_visibility");
    return field_member(visibility, "visible").json && !field_flag(visibility, "visible");
}

// A driven node's matrix counts only at rest.
static bool add_moving_node(Gltf *gltf, const Field *field)
{
    const GltfNode *state = &gltf->node_states[field->index];
    AnimationNode node = still_node(field);
    node.translation_channel = state->channels[PATH_TRANSLATION];
    node.rotation_channel = state->channels[PATH_ROTATION];
    node.scale_channel = state->channels[PATH_SCALE];
    node.visibility_channel = state->channels[PATH_VISIBLE];
    node.is_hidden = is_marked_invisible(field);
    if (state->parent != NO_INDEX) {
        Field parent = field_element(&gltf->nodes, state->parent);
        node.parent = gltf_keep_node(gltf, &parent);
    }
    if (!is_driven(state) || !gltf->time.is_posed)
        node.rest = read_rest_transform(field);
    if (is_driven(state)) {
        FieldDeferral deferral;
        field_defer_faults(field, &deferral);
        read_trs(field, &node);
        field_keep_deferred(field, &deferral, &gltf->animation->fault);
    }
    return add_animation_node(gltf, field, &node);
}

// Its parent is resolved already.
static bool resolve_node(Gltf *gltf, uint32_t index)
{
    Field field = field_element(&gltf->nodes, index);
    GltfNode *node = &gltf->node_states[index];
    const GltfNode *parent = node->parent == NO_INDEX ? NULL : &gltf->node_states[node->parent];
    node->depth = parent ? parent->depth + 1 : 1;
    node->shown = node->listed || (parent && parent->shown);
    bool is_switched = node->channels[PATH_VISIBLE] != NO_INDEX;
    node->is_hidden =
        (!is_switched && is_marked_invisible(&field)) || (parent && parent->is_hidden);
    node->may_hide = is_switched || (parent && parent->may_hide);
    node->moves = is_driven(node) || is_switched || (parent && parent->moves);
    if (!gltf_check_limit(gltf, &field, LIMIT_DEPTH, node->depth))
        return false;
    if (node->moves)
        return add_moving_node(gltf, &field);
    Transform local = read_rest_transform(&field);
    node->world = parent ? transform_compose(&parent->world, &local) : local;
    if (!transform_is_finite(&node->world))
        return FIELD_FAIL(&field, TRANSFORM_TOO_LARGE);
    return field_ok(&field);
}

// Climbs to the nearest resolved ancestor and comes down again. `stack` has room for all nodes.
static bool resolve_with_ancestors(Gltf *gltf, uint32_t index, uint32_t *stack)
{
    const GltfNode *nodes = gltf->node_states;
    size_t length = 0;
    for (uint32_t at = index; at != NO_INDEX && !nodes[at].depth; at = nodes[at].parent) {
        if (length == field_length(&gltf->nodes)) {
            Field node = field_element(&gltf->nodes, at);
            return FIELD_FAIL(&node, "the node is its own ancestor");
        }
        stack[length++] = at;
    }
    for (; length; length--)
        if (!resolve_node(gltf, stack[length - 1]))
            return false;
    return true;
}

bool gltf_read_hierarchy(Gltf *gltf)
{
    if (!link_parents(gltf))
        return false;
    if (!mark_roots(gltf))
        return false;
    size_t count = field_length(&gltf->nodes);
    uint32_t *stack = NEW_ARRAY(uint32_t, count);
    if (!stack)
        return FIELD_FAIL_MEMORY(&gltf->nodes);
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = resolve_with_ancestors(gltf, i, stack);
    free(stack);
    return ok;
}
