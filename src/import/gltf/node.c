// What nodes carry: objects, cameras and lights. Those of a node that moves are bound to it, and
// get their places from the animation.
#include "base/text.h"
#include "import/gltf/gltf.h"
#include "shared/exact_math.h"

bool gltf_read_projection(const Field *field, Camera *camera)
{
    const char *type = field_string(field, "type", "");
    camera->orthographic = strcmp(type, "orthographic") == 0;
    if (!camera->orthographic && strcmp(type, "perspective") != 0)
        return FIELD_FAIL(field, "its type must be perspective or orthographic");
    Field lens = field_member(field, type);
    const char *key = camera->orthographic ? "ymag" : "yfov";
    Field size = field_member(&lens, key);
    double value = field_as_number(&size, 0);
    if (!field_require(field, type) || !field_require(&lens, key))
        return false;
    camera->near_plane = fmax(json_number_value(json_object_get(lens.json, "znear")), 0);
    camera->far_plane = fmax(json_number_value(json_object_get(lens.json, "zfar")), 0);
    if (camera->orthographic) {
        camera->half_height = fabs(value);
        camera->aspect = fabs(field_number(&lens, "xmag", 0) / value);
        return value != 0 || FIELD_FAIL(&size, "must not be zero");
    }
    if (!(value > 1e-9 && value < M_PI))
        return FIELD_FAIL(&size, "must be between 0 and pi");
    camera->half_height = camera_half_height_from_fov(value * 180 / M_PI);
    camera->aspect = fmax(field_number(&lens, "aspectRatio", 0), 0);
    return true;
}

typedef struct {
    Camera camera;
    size_t index, node; // In the file.
} NodeCamera;

typedef LIST(NodeCamera) NodeCameras;

static bool read_camera(const Gltf *gltf, const Field *node, const Field *field,
                        NodeCameras *cameras)
{
    NodeCamera entry = {.index = field->index, .node = node->index};
    Camera *camera = &entry.camera;
    const char *node_name = field_string(node, "name", "");
    text_copy(camera->name, sizeof camera->name, field_string(field, "name", node_name));
    text_copy(camera->node_name, sizeof camera->node_name, node_name);
    if (!gltf_read_projection(field, camera))
        return false;
    const GltfNode *state = &gltf->node_states[node->index];
    if (!state->moves && !camera_set_transform(camera, &state->world))
        return FIELD_FAIL(node, CAMERA_HAS_NO_DIRECTION);
    return LIST_PUSH(*cameras, entry) || FIELD_FAIL_MEMORY(node);
}

static int compare_cameras(const void *first, const void *second)
{
    const NodeCamera *a = first, *b = second;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

// Cameras are numbered as in the file's own list.
static bool add_cameras(Gltf *gltf, NodeCameras *cameras)
{
    if (cameras->count)
        qsort(cameras->items, cameras->count, sizeof *cameras->items, compare_cameras);
    for (size_t i = 0; i < cameras->count; i++) {
        const GltfNode *state = &gltf->node_states[cameras->items[i].node];
        NodeBinding binding = {.item = (uint32_t)i, .node = state->animation_node};
        if (!LIST_PUSH(gltf->scene->cameras, cameras->items[i].camera) ||
            !LIST_PUSH(gltf->camera_sources, (uint32_t)cameras->items[i].index))
            return FIELD_FAIL_MEMORY(&gltf->cameras);
        if (state->moves && !LIST_PUSH(gltf->animation->cameras, binding))
            return FIELD_FAIL_MEMORY(&gltf->cameras);
    }
    return true;
}

static double cone_cosine(const Field *spot, const char *key, double fallback)
{
    return sine_cosine(clamp_to((float)field_number(spot, key, fallback), 0, 0.5f * PI)).cosine;
}

bool gltf_read_light(const Field *field, SceneLight *light)
{
    const char *type = field_string(field, "type", "");
    double intensity = CLAMPED(field_number(field, "intensity", 1), 0, 1e30);
    double color[3] = {1, 1, 1};
    field_numbers(field, "color", color, 3);
    Vec3 tint = {CLAMPED(color[0], 0, 1e6), CLAMPED(color[1], 0, 1e6), CLAMPED(color[2], 0, 1e6)};
    *light = (SceneLight){.directional = strcmp(type, "directional") == 0,
                          .intensity = vec3_scale(tint, intensity),
                          .range = fmax(field_number(field, "range", 0), 0),
                          .cos_inner = -1,
                          .cos_outer = -1};
    if (strcmp(type, "spot") == 0) {
        Field spot = field_member(field, "spot");
        light->cos_inner = cone_cosine(&spot, "innerConeAngle", 0);
        light->cos_outer = cone_cosine(&spot, "outerConeAngle", M_PI / 4);
    } else if (!light->directional && strcmp(type, "point") != 0) {
        return FIELD_FAIL(field, "its type must be directional, point or spot");
    }
    return true;
}

static bool add_light(Gltf *gltf, const Field *node, const Field *field)
{
    SceneLight light;
    if (!gltf_read_light(field, &light))
        return false;
    const GltfNode *state = &gltf->node_states[node->index];
    NodeBinding binding = {.item = (uint32_t)gltf->scene->lights.count,
                           .node = state->animation_node};
    if (!state->moves)
        light_set_transform(&light, &state->world);
    else if (!LIST_PUSH(gltf->animation->lights, binding))
        return FIELD_FAIL_MEMORY(field);
    if (!LIST_PUSH(gltf->scene->lights, light) ||
        !LIST_PUSH(gltf->light_sources, (uint32_t)field->index))
        return FIELD_FAIL_MEMORY(field);
    return gltf_name_items(gltf, ITEM_LIGHT, binding.item, 1, node, gltf_name(field));
}

static bool add_object(Gltf *gltf, const Field *place, const Object *object)
{
    if (!gltf_check_limit(gltf, place, LIMIT_INSTANCES, gltf->scene->objects.count + 1))
        return false;
    if (!transform_is_finite(&object->transform))
        return FIELD_FAIL(place, TRANSFORM_TOO_LARGE);
    return LIST_PUSH(gltf->scene->objects, *object) || FIELD_FAIL_MEMORY(place);
}

// The attributes of EXT_mesh_gpu_instancing, by NodePath.
typedef struct {
    Accessor parts[3];
    size_t count;
} Instances;

static bool open_instances(Gltf *gltf, const Field *attributes, Instances *instances)
{
    static const char *const names[3] = {"TRANSLATION", "ROTATION", "SCALE"};
    for (int path = 0; path < 3; path++) {
        Field index = field_member(attributes, names[path]);
        unsigned components = path == PATH_ROTATION ? 4 : 3;
        if (!accessor_open(gltf, &index, components, components, &instances->parts[path]))
            return false;
        instances->count = MAX_OF(instances->count, instances->parts[path].count);
    }
    for (int path = 0; path < 3; path++)
        if (!accessor_check_count(&instances->parts[path], attributes, instances->count))
            return false;
    return gltf_check_limit(gltf, attributes, LIMIT_INSTANCES,
                            gltf->scene->objects.count + instances->count);
}

static bool read_instance(const Instances *instances, size_t index, Transform *transform)
{
    double values[3][4] = {[PATH_ROTATION] = {0, 0, 0, 1}, [PATH_SCALE] = {1, 1, 1}};
    for (int path = 0; path < 3; path++)
        if (!accessor_read_finite(&instances->parts[path], index, values[path]))
            return false;
    *transform =
        transform_from_trs(values[PATH_TRANSLATION], values[PATH_ROTATION], values[PATH_SCALE]);
    return true;
}

// With a binding, their own transforms go there, and `base` only stands in.
static bool add_instances(Gltf *gltf, const Field *attributes, const Object *base,
                          ObjectBinding *binding)
{
    Instances instances = {0};
    bool ok = open_instances(gltf, attributes, &instances);
    if (ok && binding) {
        binding->count = (uint32_t)instances.count;
        binding->instances = NEW_ARRAY(Transform, instances.count);
        ok = binding->instances || FIELD_FAIL_MEMORY(attributes);
    }
    for (size_t i = 0; ok && i < instances.count; i++) {
        Transform own;
        ok = read_instance(&instances, i, &own);
        if (!ok)
            break;
        Object object = *base;
        if (binding)
            binding->instances[i] = own;
        else
            object.transform = transform_compose(&base->transform, &own);
        ok = add_object(gltf, attributes, &object);
    }
    for (int path = 0; path < 3; path++)
        accessor_close(&instances.parts[path]);
    return ok;
}

static bool add_objects(Gltf *gltf, const Field *node, const Field *mesh)
{
    Animation *animation = gltf->animation;
    const GltfNode *state = &gltf->node_states[node->index];
    uint32_t first = (uint32_t)gltf->scene->objects.count;
    size_t first_mesh_binding = animation->meshes.count;
    Object object = {.transform = TRANSFORM_IDENTITY};
    if (!gltf_read_mesh(gltf, node, mesh, &object.mesh))
        return false;

    // A skinned mesh follows its joints, and not its own node.
    bool is_skinned = field_member(node, "skin").json != NULL;
    ObjectBinding *binding = NULL;
    if (!is_skinned && state->moves) {
        ObjectBinding single = {.first = first, .count = 1, .node = state->animation_node};
        if (!LIST_PUSH(animation->objects, single))
            return FIELD_FAIL_MEMORY(node);
        binding = &animation->objects.items[animation->objects.count - 1];
    } else if (!is_skinned) {
        object.transform = state->world;
    }

    Extension extension;
    const Field *instancing = gltf_extension(&extension, node, "EXT_mesh_gpu_instancing");
    Field attributes = field_member(instancing, "attributes");
    bool ok = attributes.json ? add_instances(gltf, &attributes, &object, binding)
                              : add_object(gltf, node, &object);
    if (!ok)
        return false;
    uint32_t count = (uint32_t)gltf->scene->objects.count - first;
    for (size_t i = first_mesh_binding; i < animation->meshes.count; i++) {
        MeshBinding *deformed = &animation->meshes.items[i];
        if (deformed->shared_mesh != NO_INDEX) {
            deformed->first_object = first;
            deformed->object_count = count;
        }
    }
    return gltf_name_items(gltf, ITEM_OBJECT, first, count, node, gltf_name(mesh));
}

static bool add_contents(Gltf *gltf, size_t index, NodeCameras *cameras)
{
    Field node = field_element(&gltf->nodes, index);
    Extension extension;
    Field mesh = field_follow_member(&node, "mesh", &gltf->meshes);
    Field camera = field_follow_member(&node, "camera", &gltf->cameras);
    Field light = field_follow_member(gltf_extension(&extension, &node, "KHR_lights_punctual"),
                                      "light", &gltf->lights);
    const GltfNode *state = &gltf->node_states[index];
    const Scene *scene = gltf->scene;
    VisibilityBinding binding = {.node = state->animation_node,
                                 .first_object = (uint32_t)scene->objects.count,
                                 .light = light.json ? (uint32_t)scene->lights.count : NO_INDEX};
    if (mesh.json && !state->is_hidden && !add_objects(gltf, &node, &mesh))
        return false;
    if (camera.json && !read_camera(gltf, &node, &camera, cameras))
        return false;
    if (light.json && !state->is_hidden && !add_light(gltf, &node, &light))
        return false;
    binding.end_object = (uint32_t)scene->objects.count;
    if (state->may_hide && !state->is_hidden && !LIST_PUSH(gltf->animation->visibilities, binding))
        return FIELD_FAIL_MEMORY(&node);
    return field_ok(&node);
}

static void count_plain_users(Gltf *gltf)
{
    for (size_t i = 0; i < field_length(&gltf->nodes); i++) {
        if (!gltf->node_states[i].shown || gltf->node_states[i].is_hidden)
            continue;
        Field node = field_element(&gltf->nodes, i);
        Field mesh = field_follow_member(&node, "mesh", &gltf->meshes);
        if (mesh.json && !gltf_deforms_mesh(&node))
            gltf->mesh_states[mesh.index].plain_users++;
    }
}

bool gltf_read_node_contents(Gltf *gltf)
{
    count_plain_users(gltf);
    NodeCameras cameras = {0};
    bool ok = field_ok(&gltf->root);
    for (size_t i = 0; ok && i < field_length(&gltf->nodes); i++)
        if (gltf->node_states[i].shown)
            ok = add_contents(gltf, i, &cameras);
    if (ok)
        ok = add_cameras(gltf, &cameras);
    free(cameras.items);
    return ok;
}
