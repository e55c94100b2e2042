// The node hierarchy, with its cameras and lights.
#include <stdio.h>

#include "base/text.h"
#include "import/gltf.h"
#include "shared/exact_math.h"

static Transform from_arrays(const double t[3], const double r[4], const double s[3])
{
    return transform_from_parts((Vec3){t[0], t[1], t[2]}, r, (Vec3){s[0], s[1], s[2]});
}

static Transform read_local_transform(const Field *field, const GltfNode *node)
{
    double m[16] = {0};
    if (!(node->animated & ~(1U << PATH_WEIGHTS)) && field_numbers(field, "matrix", m, 16))
        return transform_from_matrix(m);
    double t[3] = {0, 0, 0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
    field_numbers(field, "translation", t, 3);
    field_numbers(field, "rotation", r, 4);
    field_numbers(field, "scale", s, 3);
    return from_arrays(node->animated >> PATH_TRANSLATION & 1 ? node->translation : t,
                       node->animated >> PATH_ROTATION & 1 ? node->rotation : r,
                       node->animated >> PATH_SCALE & 1 ? node->scale : s);
}

static bool link_parents(Gltf *gltf, GltfNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        nodes[i].parent = NO_INDEX;
    for (size_t i = 0; i < count && field_ok(&gltf->root); i++) {
        Field node = field_element(&gltf->nodes, i), children = field_member(&node, "children");
        for (size_t c = 0; c < field_length(&children); c++) {
            Field entry = field_element(&children, c), child = field_follow(&entry, &gltf->nodes);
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
static bool mark_roots(Gltf *gltf, GltfNode *nodes, size_t count)
{
    Field scene = gltf_choose(gltf, &gltf->scenes, "scene", gltf->source->options->scene);
    if (!scene.json)
        scene = field_follow_member(&gltf->root, "scene", &gltf->scenes);
    if (!scene.json)
        scene = field_element(&gltf->scenes, 0);
    Field roots = field_member(&scene, "nodes");
    for (size_t i = 0; i < field_length(&roots); i++) {
        Field entry = field_element(&roots, i), root = field_follow(&entry, &gltf->nodes);
        if (root.json)
            nodes[root.index].listed = true;
    }
    for (size_t i = 0; !scene.json && i < count; i++)
        nodes[i].listed = true;
    return field_ok(&gltf->root);
}

// Climbs to the nearest known ancestor and comes down again, with `trail` as the stack.
static bool resolve_node(Gltf *gltf, GltfNode *nodes, size_t count, uint32_t index, uint32_t *trail)
{
    size_t length = 0;
    for (uint32_t at = index; at != NO_INDEX && !nodes[at].depth; at = nodes[at].parent) {
        if (length == count) {
            Field node = field_element(&gltf->nodes, at);
            return FIELD_FAIL(&node, "the node is its own ancestor");
        }
        trail[length++] = at;
    }
    while (length) {
        Field field = field_element(&gltf->nodes, trail[--length]);
        GltfNode *node = &nodes[field.index];
        const GltfNode *parent = node->parent == NO_INDEX ? NULL : &nodes[node->parent];
        Transform local = read_local_transform(&field, node);
        node->world = parent ? transform_compose(&parent->world, &local) : local;
        node->depth = parent ? parent->depth + 1 : 1;
        node->shown = node->listed || (parent && parent->shown);
        if (!gltf_check_limit(gltf, &field, LIMIT_DEPTH, node->depth))
            return false;
        if (!transform_is_finite(&node->world))
            return FIELD_FAIL(&field, "its transform, with those above it, is too large");
    }
    return field_ok(&gltf->root);
}

static bool read_projection(const Field *field, Camera *camera)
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
    size_t index, node;
} PlacedCamera;

typedef LIST(PlacedCamera) PlacedCameras;

static bool add_camera(const Field *node, const Field *field, const Transform *world,
                       PlacedCameras *cameras)
{
    Camera camera = {.position = world->origin};
    text_copy(camera.name, sizeof camera.name,
              field_string(field, "name", field_string(node, "name", "")));
    text_copy(camera.node_name, sizeof camera.node_name, field_string(node, "name", ""));
    if (!read_projection(field, &camera))
        return false;
    if (!camera_aim(&camera, vec3_scale(world->z, -1), world->y))
        return FIELD_FAIL(node, "its transform leaves the camera no direction");
    return LIST_PUSH(*cameras, (PlacedCamera){camera, field->index, node->index}) ||
           FIELD_FAIL_MEMORY(node);
}

static double cone_cosine(const Field *spot, const char *key, double fallback)
{
    return sine_cosine(clamp_to((float)field_number(spot, key, fallback), 0, 0.5f * PI)).cosine;
}

static bool add_light(Gltf *gltf, const Field *field, const Transform *world)
{
    const char *type = field_string(field, "type", "");
    double color[3] = {1, 1, 1}, intensity = CLAMPED(field_number(field, "intensity", 1), 0, 1e30);
    field_numbers(field, "color", color, 3);
    Vec3 tint = {CLAMPED(color[0], 0, 1e6), CLAMPED(color[1], 0, 1e6), CLAMPED(color[2], 0, 1e6)};
    PunctualLight light = {.directional = strcmp(type, "directional") == 0,
                           .position = world->origin,
                           .direction = vec3_normalize(vec3_scale(world->z, -1)),
                           .intensity = vec3_scale(tint, intensity),
                           .range = fmax(field_number(field, "range", 0), 0),
                           .cos_inner = -1,
                           .cos_outer = -1};
    if (strcmp(type, "spot") == 0) {
        Field spot = field_member(field, "spot");
        light.cos_inner = cone_cosine(&spot, "innerConeAngle", 0);
        light.cos_outer = cone_cosine(&spot, "outerConeAngle", M_PI / 4);
    } else if (!light.directional && strcmp(type, "point") != 0) {
        return FIELD_FAIL(field, "its type must be directional, point or spot");
    }
    return LIST_PUSH(gltf->scene->lights, light) || FIELD_FAIL_MEMORY(field);
}

static bool place(Gltf *gltf, const Field *node, Object placement)
{
    return gltf_check_limit(gltf, node, LIMIT_INSTANCES, gltf->scene->objects.count + 1) &&
           (transform_is_finite(&placement.transform) ||
            FIELD_FAIL(node, "its transform, with those above it, is too large")) &&
           (LIST_PUSH(gltf->scene->objects, placement) || FIELD_FAIL_MEMORY(node));
}

static bool place_instances(Gltf *gltf, const Field *attributes, Object placement)
{
    static const char *const names[3] = {"TRANSLATION", "ROTATION", "SCALE"};
    Accessor parts[3] = {0};
    size_t count = 0;
    bool ok = true;
    for (int i = 0; ok && i < 3; i++) {
        Field index = field_member(attributes, names[i]);
        unsigned components = i == 1 ? 4 : 3;
        ok = accessor_open(gltf, &index, components, components, &parts[i]);
        count = MAX_OF(count, parts[i].count);
    }
    for (int i = 0; ok && i < 3; i++)
        ok = accessor_check_count(&parts[i], attributes, count);
    ok = ok &&
         gltf_check_limit(gltf, attributes, LIMIT_INSTANCES, gltf->scene->objects.count + count);
    for (size_t i = 0; ok && i < count; i++) {
        double t[3] = {0, 0, 0}, r[4] = {0, 0, 0, 1}, s[3] = {1, 1, 1};
        ok = accessor_read_finite(&parts[0], i, t) && accessor_read_finite(&parts[1], i, r) &&
             accessor_read_finite(&parts[2], i, s);
        Transform own = from_arrays(t, r, s);
        ok = ok && place(gltf, attributes,
                         (Object){.mesh = placement.mesh,
                                  .transform = transform_compose(&placement.transform, &own)});
    }
    for (int i = 0; i < 3; i++)
        accessor_close(&parts[i]);
    return ok;
}

static bool add_mesh(Gltf *gltf, const Field *node, const Field *mesh, const Transform *world)
{
    Extension extension;
    Field instances =
        field_member(gltf_extension(&extension, node, "EXT_mesh_gpu_instancing"), "attributes");
    Object placement = {.mesh = gltf_read_mesh(gltf, node, mesh),
                        .transform = field_member(node, "skin").json ? TRANSFORM_IDENTITY : *world};
    return placement.mesh != NO_INDEX &&
           (instances.json ? place_instances(gltf, &instances, placement)
                           : place(gltf, node, placement));
}

static bool add_contents(Gltf *gltf, size_t index, const Transform *world, PlacedCameras *cameras)
{
    Field node = field_element(&gltf->nodes, index);
    Extension extension;
    Field mesh = field_follow_member(&node, "mesh", &gltf->meshes);
    Field camera = field_follow_member(&node, "camera", &gltf->cameras);
    Field light = field_follow_member(gltf_extension(&extension, &node, "KHR_lights_punctual"),
                                      "light", &gltf->lights);
    return (!mesh.json || add_mesh(gltf, &node, &mesh, world)) &&
           (!camera.json || add_camera(&node, &camera, world, cameras)) &&
           (!light.json || add_light(gltf, &light, world)) && field_ok(&node);
}

static int compare_cameras(const void *first, const void *second)
{
    const PlacedCamera *a = first, *b = second;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

bool gltf_read_nodes(Gltf *gltf)
{
    size_t count = field_length(&gltf->nodes);
    GltfNode *nodes = gltf->posed_nodes;
    uint32_t *trail = NEW_ARRAY(uint32_t, count);
    PlacedCameras cameras = {0};
    bool ok = (trail || FIELD_FAIL_MEMORY(&gltf->nodes)) && link_parents(gltf, nodes, count) &&
              mark_roots(gltf, nodes, count);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = resolve_node(gltf, nodes, count, i, trail);
    for (size_t i = 0; ok && i < count; i++)
        ok = !nodes[i].shown || add_contents(gltf, i, &nodes[i].world, &cameras);
    // Cameras are numbered as in the file's own list.
    if (cameras.count)
        qsort(cameras.items, cameras.count, sizeof *cameras.items, compare_cameras);
    for (size_t i = 0; ok && i < cameras.count; i++)
        ok = LIST_PUSH(gltf->scene->cameras, cameras.items[i].camera) ||
             FIELD_FAIL_MEMORY(&gltf->cameras);
    free(cameras.items);
    free(trail);
    return ok;
}
