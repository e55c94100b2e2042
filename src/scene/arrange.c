#include "scene/arrange.h"

#include "scene/shapes.h"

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
                       0, (Vec3){reach, reach, reach});
}
