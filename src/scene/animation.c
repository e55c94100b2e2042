// All that can fail is worked out first. Only then is the scene written to.
#include "scene/animation_data.h"

// The animation at one time.
typedef struct {
    double *results; // Of all channels; NULL at rest.
    Transform *worlds;
    bool *hidden;
} Evaluation;

typedef struct {
    bool is_made;
    Mesh mesh;
} NewMesh;

static const double *results_or(const Animation *animation, const Evaluation *evaluation,
                                uint32_t channel, const double *otherwise)
{
    if (channel == NO_INDEX)
        return otherwise;
    return &evaluation->results[animation->channels.items[channel].first];
}

static Transform local_transform(const Animation *animation, const Evaluation *evaluation,
                                 const AnimationNode *node)
{
    bool is_driven = node->translation_channel != NO_INDEX || node->rotation_channel != NO_INDEX ||
                     node->scale_channel != NO_INDEX;
    if (!evaluation->results || !is_driven)
        return node->rest;
    return transform_from_trs(
        results_or(animation, evaluation, node->translation_channel, node->translation),
        results_or(animation, evaluation, node->rotation_channel, node->rotation),
        results_or(animation, evaluation, node->scale_channel, node->scale));
}

static bool fail_at_node(const Animation *animation, size_t node, const char *cause, Error *error)
{
    return FAIL(error, STATUS_INPUT, "nodes[%u]: %s", animation->nodes.items[node].file_index,
                cause);
}

static bool evaluate_channels(const Animation *animation, double seconds, Evaluation *evaluation,
                              Error *error)
{
    if (animation->fault) {
        *error = *animation->fault;
        return false;
    }
    evaluation->results = NEW_ARRAY(double, animation->result_count);
    if (!evaluation->results)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < animation->channels.count; i++) {
        const Channel *channel = &animation->channels.items[i];
        double *results = &evaluation->results[channel->first];
        if (!channel_evaluate(animation, channel, seconds, results, error))
            return false;
    }
    return true;
}

// Free the evaluation also on failure.
static bool evaluate(const Animation *animation, AnimationTime time, Evaluation *evaluation,
                     Error *error)
{
    if (time.is_posed && !evaluate_channels(animation, time.seconds, evaluation, error))
        return false;
    Transform *worlds = NEW_ARRAY(Transform, animation->nodes.count);
    bool *hidden = NEW_ARRAY(bool, animation->nodes.count);
    evaluation->worlds = worlds;
    evaluation->hidden = hidden;
    if (!worlds || !hidden)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < animation->nodes.count; i++) {
        const AnimationNode *node = &animation->nodes.items[i];
        worlds[i] = local_transform(animation, evaluation, node);
        const double *visible =
            evaluation->results ? results_or(animation, evaluation, node->visibility_channel, NULL)
                                : NULL;
        hidden[i] = visible ? *visible == 0 : node->is_hidden;
        if (node->parent != NO_INDEX) {
            worlds[i] = transform_compose(&worlds[node->parent], &worlds[i]);
            hidden[i] |= hidden[node->parent];
        }
        if (!transform_is_finite(&worlds[i]))
            return fail_at_node(animation, i, TRANSFORM_TOO_LARGE, error);
    }
    return true;
}

static void evaluation_free(Evaluation *evaluation)
{
    free(evaluation->results);
    free(evaluation->worlds);
    free(evaluation->hidden);
}

static Transform object_transform(const ObjectBinding *binding, size_t index,
                                  const Transform *worlds)
{
    const Transform *world = &worlds[binding->node];
    return binding->instances ? transform_compose(world, &binding->instances[index]) : *world;
}

static bool check_items(const Animation *animation, const Transform *worlds, Error *error)
{
    for (size_t i = 0; i < animation->objects.count; i++) {
        const ObjectBinding *binding = &animation->objects.items[i];
        for (size_t instance = 0; instance < binding->count; instance++) {
            Transform transform = object_transform(binding, instance, worlds);
            if (!transform_is_finite(&transform))
                return fail_at_node(animation, binding->node, TRANSFORM_TOO_LARGE, error);
        }
    }
    for (size_t i = 0; i < animation->cameras.count; i++) {
        uint32_t node = animation->cameras.items[i].node;
        Camera trial = {0};
        if (!camera_set_transform(&trial, &worlds[node]))
            return fail_at_node(animation, node, CAMERA_HAS_NO_DIRECTION, error);
    }
    return true;
}

// The caller frees its joints. False without memory.
static bool find_deformation(const Animation *animation, const MeshBinding *binding,
                             const Evaluation *evaluation, Deformation *deformation)
{
    *deformation = (Deformation){.weights = binding->weights.items,
                                 .weight_count = binding->weights.count,
                                 .joints = NEW_ARRAY(Transform, binding->joints.count),
                                 .joint_count = binding->joints.count};
    if (!deformation->joints)
        return false;
    if (evaluation->results && binding->weights_channel != NO_INDEX) {
        const Channel *channel = &animation->channels.items[binding->weights_channel];
        deformation->weights = &evaluation->results[channel->first];
        deformation->weight_count = channel->width;
    }
    for (size_t i = 0; i < binding->joints.count; i++) {
        const Joint *joint = &binding->joints.items[i];
        deformation->joints[i] =
            transform_compose(&evaluation->worlds[joint->node], &joint->inverse_bind);
    }
    return true;
}

static bool has_own_mesh(const MeshBinding *binding, const Evaluation *evaluation)
{
    return evaluation->results || binding->shared_mesh == NO_INDEX;
}

// `before` is what the scene shows now, or NULL.
static bool deform_if_changed(const Animation *animation, const MeshBinding *binding,
                              const Evaluation *before, const Evaluation *now, NewMesh *result,
                              Error *error)
{
    if (!has_own_mesh(binding, now))
        return true;
    bool exists = before && has_own_mesh(binding, before);
    Deformation shown = {0}, wanted = {0};
    bool ok = find_deformation(animation, binding, now, &wanted);
    if (ok && exists)
        ok = find_deformation(animation, binding, before, &shown);
    if (!ok) {
        ok = FAIL_MEMORY(error);
    } else if (!exists || !deformation_equal(&shown, &wanted)) {
        result->is_made = true;
        ok = base_mesh_deform(animation, &animation->bases.items[binding->base], &wanted,
                              &result->mesh, error);
    }
    free(shown.joints);
    free(wanted.joints);
    return ok;
}

// Takes over the mesh.
static void replace_mesh(Scene *scene, const MeshBinding *binding, Mesh *mesh)
{
    mesh_free(&scene->meshes.items[binding->mesh]);
    scene->meshes.items[binding->mesh] = *mesh;
    *mesh = (Mesh){0};
    if (scene->pose.time.is_posed)
        return;
    for (uint32_t i = 0; i < binding->object_count; i++) {
        Object *object = &scene->objects.items[binding->first_object + i];
        if (object->mesh == binding->shared_mesh)
            object->mesh = binding->mesh;
    }
}

static void move_items(Scene *scene, const Transform *worlds)
{
    const Animation *animation = scene->animation;
    const Transform *root = scene->pose.has_root ? &scene->pose.root : NULL;
    for (size_t i = 0; i < animation->objects.count; i++) {
        const ObjectBinding *binding = &animation->objects.items[i];
        for (size_t instance = 0; instance < binding->count; instance++) {
            Transform transform = object_transform(binding, instance, worlds);
            scene->objects.items[binding->first + instance].transform =
                root ? transform_compose(root, &transform) : transform;
        }
    }
    for (size_t i = 0; i < animation->lights.count; i++) {
        NodeBinding binding = animation->lights.items[i];
        SceneLight *light = &scene->lights.items[binding.item];
        light_set_transform(light, &worlds[binding.node]);
        if (root)
            light_move(light, root);
    }
    for (size_t i = 0; i < animation->cameras.count; i++) {
        NodeBinding binding = animation->cameras.items[i];
        Camera *camera = &scene->cameras.items[binding.item];
        camera_set_transform(camera, &worlds[binding.node]);
        if (root)
            camera_move(camera, root);
        if (binding.item == 0)
            scene_reset_viewpoint(scene);
    }
}

static void hide_items(Scene *scene, const bool *hidden)
{
    for (size_t i = 0; i < scene->animation->visibilities.count; i++) {
        VisibilityBinding binding = scene->animation->visibilities.items[i];
        for (uint32_t object = binding.first_object; object < binding.end_object; object++)
            scene->objects.items[object].hidden =
                hidden[binding.node] || scene->objects.items[object].mesh == NO_INDEX;
        if (binding.light != NO_INDEX)
            scene->lights.items[binding.light].hidden = hidden[binding.node];
    }
}

static bool apply(Scene *scene, const Evaluation *before, AnimationTime time, Error *error)
{
    const Animation *animation = scene->animation;
    size_t count = animation->meshes.count;
    NewMesh *meshes = NEW_ARRAY(NewMesh, count);
    if (!meshes)
        return FAIL_MEMORY(error);
    Evaluation now = {0};
    bool ok = evaluate(animation, time, &now, error);
    if (ok)
        ok = check_items(animation, now.worlds, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = deform_if_changed(animation, &animation->meshes.items[i], before, &now, &meshes[i],
                               error);
    const PropertyPlayer *player = &animation->properties;
    if (ok && player->state && now.results)
        ok = player->apply(player->state, scene, now.results, error);
    if (ok) {
        for (size_t i = 0; i < count; i++)
            if (meshes[i].is_made)
                replace_mesh(scene, &animation->meshes.items[i], &meshes[i].mesh);
        move_items(scene, now.worlds);
        hide_items(scene, now.hidden);
        scene->pose.time = time;
    }
    for (size_t i = 0; i < count; i++)
        mesh_free(&meshes[i].mesh);
    free(meshes);
    evaluation_free(&now);
    return ok;
}

bool scene_start_animation(Scene *scene, AnimationTime time, Error *error)
{
    return apply(scene, NULL, time, error);
}

bool scene_pose(Scene *scene, double seconds, Error *error)
{
    if (!isfinite(seconds))
        return FAIL(error, STATUS_USAGE, "the time of a pose must be a finite number");
    if (!scene->animation)
        return true;
    // Evaluating the last pose again costs little, and spares each copy of a scene a record of it.
    Evaluation before = {0};
    bool ok = evaluate(scene->animation, scene->pose.time, &before, error);
    if (ok)
        ok = apply(scene, &before, (AnimationTime){.is_posed = true, .seconds = seconds}, error);
    evaluation_free(&before);
    return ok || FAIL_AT(error, "%s", scene->animation->path);
}
