#include "scene/arrange.h"

#include "scene/shapes.h"
#include "shared/exact_math.h"

// In radii of the scene: how far the floor reaches, and its gap to a model that is flat below.
#define GROUND_REACH 64
#define GROUND_GAP 2e-4
#define GROUND_ALBEDO 0.4

void scene_move(Scene *scene, const Transform *rigid)
{
    for (size_t i = 0; i < scene->objects.count; i++)
        scene->objects.items[i].transform =
            transform_compose(rigid, &scene->objects.items[i].transform);
    for (size_t i = 0; i < scene->lights.count; i++)
        light_move(&scene->lights.items[i], rigid);
    for (size_t i = 0; i < scene->cameras.count; i++)
        camera_move(&scene->cameras.items[i], rigid);
    for (size_t i = 0; i < scene->grids.count; i++)
        scene->grids.items[i].to_world = transform_compose(rigid, &scene->grids.items[i].to_world);
    scene_reset_viewpoint(scene);
    ScenePose *pose = &scene->pose;
    pose->root = pose->has_root ? transform_compose(rigid, &pose->root) : *rigid;
    pose->has_root = true;
}

void scene_scale(Scene *scene, double factor)
{
    const Transform scale = {.x = {factor, 0, 0}, .y = {0, factor, 0}, .z = {0, 0, factor}};
    for (size_t i = 0; i < scene->objects.count; i++)
        scene->objects.items[i].transform =
            transform_compose(&scale, &scene->objects.items[i].transform);
    for (size_t i = 0; i < scene->grids.count; i++)
        scene->grids.items[i].to_world = transform_compose(&scale, &scene->grids.items[i].to_world);
    for (size_t i = 0; i < scene->cameras.count; i++)
        scene->cameras.items[i].position = vec3_scale(scene->cameras.items[i].position, factor);
    for (size_t i = 0; i < scene->lights.count; i++) {
        SceneLight *light = &scene->lights.items[i];
        light->position = vec3_scale(light->position, factor);
        light->range *= factor;
        light->radius *= factor;
        light->size[0] *= factor;
        light->size[1] *= factor;
        if (!light->directional && light->shape == AREA_NONE)
            light->intensity = vec3_scale(light->intensity, factor * factor);
    }
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = &scene->materials.items[i];
        for (int c = 0; c < 3; c++) {
            material->absorption[c] /= (float)factor;
            material->medium.scattering[c] /= (float)factor;
            material->medium.emission[c] /= (float)factor;
            material->medium.subsurface_radius[c] *= (float)factor;
        }
    }
}

Transform turn_about(Vec3 pivot, double turns)
{
    SineCosine half = sine_cosine_of_turns((float)turns / 2);
    Transform turn = transform_from_parts(
        (Vec3){0, 0, 0}, (double[4]){0, half.sine, 0, half.cosine}, (Vec3){1, 1, 1});
    turn.origin = vec3_subtract(pivot, transform_vector(&turn, pivot));
    return turn;
}

void scene_turn_model(Scene *scene, Vec3 pivot, double turns, uint32_t fixed)
{
    Transform turn = turn_about(pivot, turns);
    for (size_t i = 0; i < scene->objects.count; i++) {
        Object *object = &scene->objects.items[i];
        if (i == fixed)
            continue;
        object->transform = transform_compose(&turn, &object->transform);
        object->instanced = true; // Its tree then serves every frame.
    }
    for (size_t i = 0; i < scene->grids.count; i++)
        scene->grids.items[i].to_world = transform_compose(&turn, &scene->grids.items[i].to_world);
}

void scene_cull_back_faces(Scene *scene)
{
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = &scene->materials.items[i];
        if (!(material->flags & (MATERIAL_DOUBLE_SIDED | MATERIAL_SOLID | MATERIAL_BOUNDARY)) &&
            material->medium.subsurface == 0 && !material_emits(material))
            material->flags |= MATERIAL_CULLED;
    }
}

// The bounds are loose around rotated meshes, so the vertices themselves are asked.
static double lowest_point(const Scene *scene, const Bounds *mesh_boxes)
{
    double lowest = INFINITY;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (object->hidden)
            continue;
        const Mesh *mesh = &scene->meshes.items[object->mesh];
        if (!(transform_bounds(&object->transform, mesh_boxes[object->mesh]).low.y < lowest))
            continue;
        for (size_t corner = 0; corner < 3 * mesh->triangles.count; corner++) {
            Vec3 position =
                mesh_position(mesh, mesh->triangles.items[corner / 3].vertex[corner % 3]);
            lowest = fmin(lowest, transform_point(&object->transform, position).y);
        }
    }
    return lowest;
}

bool scene_find_ground(const Scene *scene, Bounds bounds, double *height)
{
    Bounds *mesh_boxes = NEW_ARRAY(Bounds, scene->meshes.count);
    if (!mesh_boxes)
        return false;
    for (size_t i = 0; i < scene->meshes.count; i++)
        mesh_boxes[i] = mesh_bounds(&scene->meshes.items[i]);
    *height = lowest_point(scene, mesh_boxes) - GROUND_GAP * bounds_radius(bounds);
    free(mesh_boxes);
    return true;
}

bool scene_add_ground(Scene *scene, Bounds bounds, double height)
{
    if (bounds_is_empty(bounds))
        return true;
    double reach = GROUND_REACH * bounds_radius(bounds);
    Vec3 center = bounds_center(bounds);
    center.y = height;
    Material matte = material_plastic((Vec3){GROUND_ALBEDO, GROUND_ALBEDO, GROUND_ALBEDO}, 1);
    matte.values.specular = 0;
    return LIST_PUSH(scene->materials, matte) &&
           scene_place(scene, shape_add_square(scene, (uint32_t)scene->materials.count - 1), center,
                       0, (Vec3){reach, reach, reach}) &&
           scene_name_item(scene, ITEM_OBJECT, scene->objects.count - 1, "ground") &&
           scene_name_item(scene, ITEM_MATERIAL, scene->materials.count - 1, "ground");
}
