// Shapes, with the material, medium and emission that the state gives them.
#include <xxhash.h>

#include "image/spectrum.h"
#include "import/pbrt/pbrt.h"

bool pbrt_place(Pbrt *pbrt, PbrtPlacement placement, const char *name)
{
    Scene *scene = pbrt->scene;
    size_t index = scene->objects.count, count = pbrt_moves(&placement.transform) ? 3 : 1;
    const double shares[3] = {0.5, 0, 1};
    if (!pbrt_check_limit(pbrt, LIMIT_INSTANCES, (double)(index + count)) ||
        !pbrt_check_memory(pbrt, LIST_RESERVE(scene->objects, index + count)))
        return false;
    for (size_t i = 0; i < count; i++) {
        Object object = {.mesh = placement.mesh,
                         .transform = pbrt_transform_at(pbrt, &placement.transform, shares[i]),
                         .hidden = i > 0,
                         .hidden_from = placement.hidden_from};
        if (!transform_is_finite(&object.transform))
            return PBRT_FAIL(pbrt, "the transform is too large");
        scene->objects.items[scene->objects.count++] = object;
        if (i > 0)
            scene->objects.items[index].shutter_poses[i - 1] = (uint32_t)scene->objects.count;
    }
    return pbrt_check_memory(
        pbrt, importer_name_items(pbrt->importer, ITEM_OBJECT, index, 1, word_from(name)));
}

// pbrt's front is where the normals point, and Tessera's where the corners run anticlockwise.
static void orient(Mesh *mesh, bool is_reversed)
{
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        uint32_t *vertex = mesh->triangles.items[i].vertex, second = vertex[1];
        Vec3 corners[3], normal = {0, 0, 0};
        mesh_corners(mesh, i, corners);
        for (int corner = 0; corner < 3; corner++)
            normal = vec3_add(normal, vec3_load(mesh->vertices.items[vertex[corner]].normal));
        if ((vec3_dot(normal, triangle_perpendicular(corners)) < 0) != is_reversed) {
            vertex[1] = vertex[2];
            vertex[2] = second;
        }
    }
    for (size_t i = 0; is_reversed && i < mesh->vertices.count; i++)
        vec3_store(mesh->vertices.items[i].normal,
                   vec3_scale(vec3_load(mesh->vertices.items[i].normal), -1));
}

typedef struct {
    double world, texture;
} Areas;

static Areas measure(const Mesh *mesh, const Transform *to_world)
{
    Areas areas = {0};
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        Vec3 corners[3], uvs[3];
        mesh_corners(mesh, i, corners);
        for (int corner = 0; corner < 3; corner++) {
            const float *uv = mesh->vertices.items[mesh->triangles.items[i].vertex[corner]].uv;
            corners[corner] = transform_vector(to_world, corners[corner]);
            uvs[corner] = (Vec3){uv[0], uv[1], 0};
        }
        areas.world += vec3_length(triangle_perpendicular(corners)) / 2;
        areas.texture += vec3_length(triangle_perpendicular(uvs)) / 2;
    }
    return areas;
}

static PbrtValue radiance_of(const Pbrt *pbrt, double area)
{
    const PbrtEmission *emission = &pbrt->state.emission;
    PbrtValue radiance = emission->radiance;
    if (emission->power > 0) {
        double mean = vec3_luminance(
            pbrt_value_mean(pbrt, (PbrtValue){.factor = {1, 1, 1}, .map = radiance.map}));
        double per_unit = M_PI * area * mean * (emission->is_two_sided ? 2 : 1);
        radiance.factor = vec3_scale(radiance.factor, emission->power / fmax(per_unit, 1e-30));
    }
    return radiance;
}

static void add_emission(Pbrt *pbrt, double area, bool is_unseen, Material *material,
                         uint8_t *hidden_from)
{
    if (is_unseen || material->flags & MATERIAL_BOUNDARY) {
        *material = material_plastic(vec3_all(0), 1);
        material->values.specular = 0;
        *hidden_from = RAYS_SHADOW | (is_unseen ? RAYS_CAMERA | RAYS_REFLECTION : 0);
    }
    if (!pbrt->state.emission.is_two_sided)
        material->flags &= ~MATERIAL_DOUBLE_SIDED;
    pbrt_set_slot(pbrt, material, SLOT_EMISSION, radiance_of(pbrt, area), 0);
}

// Shapes that come out with the same material share it.
static uint32_t choose_material(Pbrt *pbrt, const Mesh *mesh, PbrtPlacement *placement)
{
    const PbrtState *state = &pbrt->state;
    const PbrtMaterial *source = &pbrt->materials.items[state->material];
    Material material = source->material;
    PbrtValue alpha = pbrt_float_value(pbrt, "alpha", 1);
    Areas areas = source->bump_slope != 0 || state->emission.power > 0
                      ? measure(mesh, &placement->transform.at[0])
                      : (Areas){0};
    pbrt_set_slot(pbrt, &material, SLOT_BASE_COLOR, source->color, source->coat_reflectance);
    if (source->bump_slope != 0)
        material.values.normal_scale = (float)fmin(
            fmax(source->bump_slope * sqrt(areas.texture / fmax(areas.world, 1e-60)), -1e6), 1e6);
    if (alpha.map || alpha.factor.y < 1) {
        material.flags |= MATERIAL_ALPHA_BLEND;
        pbrt_set_slot(pbrt, &material, SLOT_ALPHA, alpha, 0);
    }
    if (state->inside && state->inside != state->outside && material.medium.subsurface == 0)
        pbrt_fill_with_medium(&pbrt->media.items[state->inside - 1], &material);
    if (state->emission.exists)
        add_emission(pbrt, areas.world, !alpha.map && alpha.factor.y <= 0, &material,
                     &placement->hidden_from);
    Scene *scene = pbrt->scene;
    struct {
        Material material;
        uint32_t named[4];
    } recipe = {material, {source->name ? state->material : 0}};
    uint32_t index = pbrt_recall(pbrt, &recipe, sizeof recipe, scene->materials.count);
    if (index == scene->materials.count)
        pbrt_check_memory(pbrt,
                          LIST_PUSH(scene->materials, material) &&
                              importer_name_items(pbrt->importer, ITEM_MATERIAL, index, 1,
                                                  word_from(source->name ? source->name : "")));
    return index;
}

// Takes over the mesh, unless there is one like it, as there is for each of many spheres.
static uint32_t add_mesh(Pbrt *pbrt, Mesh *mesh, bool may_repeat)
{
    Scene *scene = pbrt->scene;
    size_t index = scene->meshes.count;
    if (may_repeat) {
        const uint64_t recipe[3] = {
            XXH3_64bits(mesh->vertices.items, mesh->vertices.count * sizeof(Vertex)),
            XXH3_64bits(mesh->triangles.items, mesh->triangles.count * sizeof(Triangle))};
        index = pbrt_recall(pbrt, recipe, sizeof recipe, index);
    }
    if (index < scene->meshes.count)
        return (uint32_t)index;
    pbrt->triangles += mesh->triangles.count;
    if (pbrt_check_limit(pbrt, LIMIT_TRIANGLES, (double)pbrt->triangles) &&
        pbrt_check_memory(pbrt, LIST_RESERVE(scene->meshes, index + 1))) {
        scene->meshes.items[scene->meshes.count++] = *mesh;
        *mesh = (Mesh){0};
    }
    return (uint32_t)index;
}

// A whole, round, even sphere that emits is sampled far better as a light than as triangles.
static bool add_as_sphere_light(Pbrt *pbrt)
{
    const PbrtState *state = &pbrt->state;
    const Statement *statement = pbrt->statement;
    bool is_plain = statement->parameters.count == 0 ||
                    (statement->parameters.count == 1 &&
                     is_text(statement->parameters.items[0].name, "radius"));
    if (!is_plain || !state->emission.exists || state->emission.radiance.map ||
        state->emission.is_two_sided || state->is_reversed || pbrt->is_in_object ||
        pbrt_moves(&state->transform))
        return false;
    Transform to_world = pbrt_transform_at(pbrt, &state->transform, 0.5);
    double scale = vec3_length(to_world.x),
           radius = scale * fabs(parameter_number(pbrt->statement, "radius", 1));
    double distortion =
        fabs(vec3_length(to_world.y) - scale) + fabs(vec3_length(to_world.z) - scale);
    if (distortion > 1e-4 * scale || !(radius > 0 && radius < 1e15))
        return false;
    SceneLight light = {.shape = AREA_SPHERE,
                        .position = to_world.origin,
                        .direction = {0, 0, -1},
                        .radius = radius,
                        .intensity = radiance_of(pbrt, 4 * M_PI * radius * radius).factor,
                        .cos_inner = -1,
                        .cos_outer = -1,
                        .is_seen = true};
    pbrt_check_memory(pbrt, LIST_PUSH(pbrt->scene->lights, light));
    return true;
}

static void add_shape(Pbrt *pbrt, Mesh *mesh, double scale, bool is_quadric, const char *name)
{
    PbrtPlacement placement = {.transform = pbrt->state.transform};
    const Transform growth = {.x = {scale, 0, 0}, .y = {0, scale, 0}, .z = {0, 0, scale}};
    for (int end = 0; end < 2; end++)
        placement.transform.at[end] = transform_compose(&placement.transform.at[end], &growth);
    orient(mesh, pbrt->state.is_reversed);
    uint32_t material = choose_material(pbrt, mesh, &placement);
    for (size_t i = 0; i < mesh->triangles.count; i++)
        mesh->triangles.items[i].material = material;
    placement.mesh = add_mesh(pbrt, mesh, is_quadric);
    if (pbrt->is_in_object)
        pbrt_check_memory(pbrt, LIST_PUSH(pbrt->parts, placement));
    else
        pbrt_place(pbrt, placement, name);
}

bool pbrt_read_shape(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    const char *type = statement_text(statement);
    if (!statement_parameters(statement) || (is_text(type, "sphere") && add_as_sphere_light(pbrt)))
        return !statement->has_failed;
    Mesh mesh = {0};
    double scale = 1;
    bool is_quadric = pbrt_read_quadric(pbrt, type, &scale, &mesh);
    if (!is_quadric && !pbrt_read_mesh(pbrt, type, &mesh))
        pbrt_leave_out_type(pbrt, type);
    if (mesh.triangles.count && !statement->has_failed) {
        const char *material = pbrt->materials.items[pbrt->state.material].name;
        add_shape(pbrt, &mesh, scale, is_quadric,
                  parameter_text(statement, "filename", material ? material : type));
        pbrt_leave_out_unused(pbrt, type);
    }
    mesh_free(&mesh);
    return !statement->has_failed;
}
