#include "pack/expansion.h"

#include "image/spectrum.h"
#include "pack/lights/lights.h"
#include "scene/shapes.h"
#include "scene/sky.h"

#define DISC_SIDES 64
#define BULB_SEGMENTS 48
// So that the mesh covers as much of a view as the sphere does.
#define BULB_GROWTH 1.0018

typedef enum { MADE_RECTANGLE = AREA_RECTANGLE, MADE_DISC = AREA_DISC, MADE_BULB } MadeShape;

typedef struct {
    Expansion *state;
    Scene *view;
    MadeMeshes before;
    uint32_t bulb_mesh;
} Expander;

static bool is_flat_light(const SceneLight *light)
{
    return light->shape == AREA_RECTANGLE || light->shape == AREA_DISC;
}

static bool has_bulb(const SceneLight *light)
{
    return !light->directional && !is_flat_light(light) && light->radius > 0;
}

uint32_t expansion_features(const Scene *scene)
{
    const Environment *environment = &scene->environment;
    uint32_t features = (environment->sky.exists ? FEATURE_LAMP_SHAPES : 0) |
                        (fog_exists(&environment->fog) ? FEATURE_MEDIA | FEATURE_SOLIDS : 0);
    for (size_t i = 0; i < scene->lights.count; i++) {
        const SceneLight *light = &scene->lights.items[i];
        if (!light_shines(light))
            continue;
        if (is_flat_light(light) || has_bulb(light))
            features |= FEATURE_INSTANCES | FEATURE_HIDING;
        if (has_bulb(light) || (light->directional ? light->angle > 0 : light->profile))
            features |= FEATURE_LAMP_SHAPES;
    }
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (!object->hidden && object->hidden_from)
            features |= FEATURE_INSTANCES | FEATURE_HIDING;
        if (!object->hidden && object_moves(object))
            features |= FEATURE_INSTANCES | FEATURE_MOTION;
    }
    return features;
}

// A mesh keeps its seal from one update to the next, so that it is not packed again. They are
// mostly wanted in the same order. Tells whether the view now ends with it.
static bool reuse_mesh(Expander *self, const uint64_t recipe[3])
{
    size_t place = self->state->meshes.count;
    if (!recipe[0] || place >= self->before.count)
        return false;
    MadeMesh *old = &self->before.items[place];
    if (!is_same_bytes(old->recipe, recipe, sizeof old->recipe) ||
        !LIST_PUSH(self->view->meshes, old->mesh))
        return false;
    old->mesh = (Mesh){0};
    return true;
}

// Takes over the view's last mesh, and returns its index or NO_INDEX.
static uint32_t keep_mesh(Expander *self, const uint64_t recipe[3])
{
    Mesh *mesh = &self->view->meshes.items[self->view->meshes.count - 1];
    mesh->shared = mesh->shared ? mesh->shared : shared_create();
    MadeMesh made = {.recipe = {recipe[0], recipe[1], recipe[2]}, .mesh = *mesh};
    if (mesh->shared && LIST_PUSH(self->state->meshes, made))
        return (uint32_t)self->view->meshes.count - 1;
    mesh_free(mesh);
    return NO_INDEX;
}

static uint32_t add_light_mesh(Expander *self, MadeShape shape, Material material)
{
    Scene *view = self->view;
    uint32_t index = scene_add_material(view, material);
    const uint64_t recipe[3] = {UINT64_MAX, shape, index};
    bool exists = index != NO_INDEX && reuse_mesh(self, recipe);
    if (!exists)
        exists = (shape == MADE_RECTANGLE ? shape_add_square(view, index)
                  : shape == MADE_DISC    ? shape_add_disc(view, index, DISC_SIDES)
                                       : shape_add_sphere(view, index, BULB_SEGMENTS)) != NO_INDEX;
    return exists ? keep_mesh(self, recipe) : NO_INDEX;
}

static Material black_material(uint32_t flags)
{
    Material material = material_plastic(vec3_all(0), 1);
    material.values.specular = 0;
    material.flags = flags;
    return material;
}

// The meshes face +y.
static bool place_light_mesh(Scene *view, const SceneLight *light, Object object, Vec3 scale)
{
    Vec3 across = vec3_across(light->direction, light->across);
    object.transform = (Transform){.x = vec3_scale(across, scale.x),
                                   .y = vec3_scale(light->direction, scale.y),
                                   .z = vec3_scale(vec3_cross(across, light->direction), scale.z),
                                   .origin = light->position};
    object.hidden_from = light_hidden_from(light);
    return object.mesh != NO_INDEX && LIST_PUSH(view->objects, object);
}

static bool add_flat_light(Expander *self, SceneLight *light)
{
    Material material = black_material(0);
    vec3_store(material.values.emission, light->intensity);
    material.light_group = light->light_group;
    bool is_disc = light->shape == AREA_DISC;
    double x = is_disc ? light->radius : light->size[0] / 2, z = is_disc ? x : light->size[1] / 2;
    Object object = {.mesh = add_light_mesh(self, (MadeShape)light->shape, material)};
    light->hidden = true;
    return place_light_mesh(self->view, light, object, (Vec3){x, fmax(x, z), z});
}

static bool add_bulb(Expander *self, SceneLight *light, uint32_t place)
{
    if (self->bulb_mesh == NO_INDEX)
        self->bulb_mesh = add_light_mesh(self, MADE_BULB, black_material(MATERIAL_BULB));
    Object object = {.mesh = self->bulb_mesh, .bulb = 1 + place};
    return place_light_mesh(self->view, light, object, vec3_all(BULB_GROWTH * light->radius));
}

static bool expand_lights(Expander *self)
{
    uint32_t point_lights = 0;
    for (size_t i = 0; i < self->view->lights.count; i++) {
        SceneLight *light = &self->view->lights.items[i];
        if (light->temperature > 0)
            light->intensity = vec3_multiply(light->intensity, blackbody_color(light->temperature));
        if (light->shape == AREA_SPHERE)
            light->intensity = vec3_scale(light->intensity, M_PI * light->radius * light->radius);
        if (light->directional || !light_shines(light))
            continue;
        if (is_flat_light(light) && !add_flat_light(self, light))
            return false;
        if (has_bulb(light) && !add_bulb(self, light, point_lights))
            return false;
        point_lights += !is_flat_light(light);
    }
    return true;
}

static bool is_same_sky(const Sky *first, const Sky *second)
{
    return first->exists == second->exists && first->azimuth == second->azimuth &&
           first->elevation == second->elevation && first->turbidity == second->turbidity;
}

static bool expand_sky(Expander *self, Error *error)
{
    Environment *environment = &self->view->environment, *drawn = &self->state->sky;
    if (!is_same_sky(&drawn->sky, &environment->sky)) {
        environment_free_map(drawn);
        *drawn = (Environment){.shared = shared_create()};
        if (!drawn->shared || !sky_draw(&environment->sky, &drawn->map, error))
            return FAIL_MEMORY(error);
        drawn->sky = environment->sky;
    }
    environment->map = drawn->map;
    environment->shared = drawn->shared;
    Sky turned = environment->sky;
    turned.azimuth -= 2 * M_PI * environment->rotation_turns;
    SceneLight sun = sky_sun(&turned);
    sun.intensity = vec3_multiply(sun.intensity, environment->color);
    return LIST_PUSH(self->view->lights, sun) || FAIL_MEMORY(error);
}

// NULL unless the object deforms toward it.
static const Mesh *posed_mesh(const Scene *scene, const Object *object, int end)
{
    uint32_t pose = object->shutter_poses[end];
    uint32_t index = pose ? scene->objects.items[pose - 1].mesh : NO_INDEX;
    if (index >= scene->meshes.count || index == object->mesh)
        return NULL;
    const Mesh *mesh = &scene->meshes.items[index];
    return mesh->vertices.count == scene->meshes.items[object->mesh].vertices.count ? mesh : NULL;
}

static bool make_deforming_mesh(const Mesh *mesh, const Mesh *const poses[2], Mesh *made)
{
    size_t count = mesh->vertices.count;
    if (!LIST_ASSIGN(made->vertices, mesh->vertices) ||
        !LIST_ASSIGN(made->residuals, mesh->residuals) ||
        !LIST_ASSIGN(made->extras, mesh->extras) ||
        !LIST_ASSIGN(made->triangles, mesh->triangles) || !LIST_RESERVE(made->motions, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        VertexMotion motion = {0};
        for (int end = 0; end < 2; end++)
            if (poses[end])
                vec3_store(motion.offsets[end],
                           vec3_subtract(mesh_position(poses[end], i), mesh_position(mesh, i)));
        made->motions.items[made->motions.count++] = motion;
    }
    return true;
}

// `scene` is the one that the view was copied from.
static bool expand_deformation(Expander *self, const Scene *scene, size_t index)
{
    const Object *object = &scene->objects.items[index];
    if (object->hidden)
        return true;
    const Mesh *mesh = &scene->meshes.items[object->mesh];
    const Mesh *const poses[2] = {posed_mesh(scene, object, 0), posed_mesh(scene, object, 1)};
    if (!poses[0] && !poses[1])
        return true;
    const uint64_t recipe[3] = {serial_of(mesh->shared), poses[0] ? serial_of(poses[0]->shared) : 0,
                                poses[1] ? serial_of(poses[1]->shared) : 0};
    Scene *view = self->view;
    Mesh made = {0};
    if (!reuse_mesh(self, recipe) &&
        !(make_deforming_mesh(mesh, poses, &made) && LIST_PUSH(view->meshes, made))) {
        mesh_free(&made);
        return false;
    }
    view->objects.items[index].mesh = keep_mesh(self, recipe);
    return view->objects.items[index].mesh != NO_INDEX;
}

static bool expand_fog(Scene *view, SceneHeader *header)
{
    const Fog *fog = &view->environment.fog;
    Material material = material_boundary();
    material_set_medium(&material, fog->scattering, fog->absorption);
    material.medium.anisotropy = (float)fog->anisotropy;
    header->fog = scene_add_material(view, material) + 1;
    return header->fog;
}

// The view has lists of its own, and borrows the large arrays, so the scene need not be sealed.
static bool borrow_scene(Expander *self, const Scene *scene)
{
    Scene *view = self->view, own = *view;
    *view = *scene;
    view->meshes = own.meshes;
    view->objects = own.objects;
    view->materials = own.materials;
    view->lights = own.lights;
    return LIST_ASSIGN(view->meshes, scene->meshes) && LIST_ASSIGN(view->objects, scene->objects) &&
           LIST_ASSIGN(view->materials, scene->materials) &&
           LIST_ASSIGN(view->lights, scene->lights);
}

static bool expand(Expander *self, Packing *packing, Error *error)
{
    const Scene *scene = packing->scene;
    if (!borrow_scene(self, scene) || !expand_lights(self))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < scene->objects.count; i++)
        if (!expand_deformation(self, scene, i))
            return FAIL_MEMORY(error);
    if (fog_exists(&scene->environment.fog) && !expand_fog(self->view, &packing->packed->header))
        return FAIL_MEMORY(error);
    packing->scene = self->view;
    return !scene->environment.sky.exists || expand_sky(self, error);
}

static bool needs_expansion(const Scene *scene)
{
    for (size_t i = 0; i < scene->lights.count; i++)
        if (scene->lights.items[i].temperature > 0 || scene->lights.items[i].shape != AREA_NONE)
            return true;
    return expansion_features(scene);
}

static void free_meshes(MadeMeshes *meshes)
{
    for (size_t i = 0; i < meshes->count; i++)
        mesh_free(&meshes->items[i].mesh);
    free(meshes->items);
    *meshes = (MadeMeshes){0};
}

bool expansion_update(Expansion *state, Packing *packing, Error *error)
{
    packing->packed->header.fog = 0;
    if (!needs_expansion(packing->scene)) {
        expansion_free(state);
        return true;
    }
    Expander expander = {
        .state = state, .view = &state->view, .before = state->meshes, .bulb_mesh = NO_INDEX};
    state->meshes = (MadeMeshes){0};
    bool ok = expand(&expander, packing, error);
    free_meshes(&expander.before);
    return ok;
}

void expansion_free(Expansion *state)
{
    free(state->view.meshes.items);
    free(state->view.objects.items);
    free(state->view.materials.items);
    free(state->view.lights.items);
    free_meshes(&state->meshes);
    environment_free_map(&state->sky);
    *state = (Expansion){0};
}
