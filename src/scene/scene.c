#include "scene/scene.h"

#include "base/thread.h"
#include "scene/animation.h"
#include "shared/exact_math.h"

Scene *scene_create(void)
{
    Scene *scene = NEW(Scene);
    if (scene)
        scene->environment.sky = DEFAULT_SKY;
    return scene;
}

void mesh_free(Mesh *mesh)
{
    if (shared_release(mesh->shared)) {
        free(mesh->vertices.items);
        free(mesh->residuals.items);
        free(mesh->extras.items);
        free(mesh->triangles.items);
        free(mesh->motions.items);
    }
    *mesh = (Mesh){0};
}

void scene_image_free(SceneImage *image)
{
    if (shared_release(image->shared))
        texture_image_free(&image->pixels);
    *image = (SceneImage){0};
}

void environment_free_map(Environment *environment)
{
    if (shared_release(environment->shared))
        float_image_free(&environment->map);
    environment->map = (FloatImage){0};
    environment->shared = NULL;
}

bool names_add(Names *names, const char *name)
{
    char *copy = strdup(name);
    if (copy && LIST_PUSH(*names, copy))
        return true;
    free(copy);
    return false;
}

void names_free(Names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

struct ItemName {
    atomic_size_t users;
    char text[];
};

static void item_name_release(ItemName *name)
{
    if (name && atomic_fetch_sub(&name->users, 1) == 1)
        free(name);
}

static void item_names_free(ItemNames *names)
{
    for (size_t i = 0; i < names->count; i++)
        item_name_release(names->items[i]);
    free(names->items);
}

const char *scene_item_name(const Scene *scene, ItemKind kind, size_t index)
{
    const ItemNames *names = &scene->item_names[kind];
    return index < names->count && names->items[index] ? names->items[index]->text : "";
}

bool scene_name_items(Scene *scene, ItemKind kind, size_t first, size_t count, const char *name)
{
    if (!count)
        return true;
    ItemNames *names = &scene->item_names[kind];
    while (names->count < first + count)
        if (!LIST_PUSH(*names, NULL))
            return false;
    size_t size = strlen(name) + 1;
    ItemName *copy = malloc(sizeof *copy + size);
    if (!copy)
        return false;
    atomic_init(&copy->users, count);
    memcpy(copy->text, name, size);
    for (size_t i = 0; i < count; i++) {
        item_name_release(names->items[first + i]);
        names->items[first + i] = copy;
    }
    return true;
}

bool scene_name_item(Scene *scene, ItemKind kind, size_t index, const char *name)
{
    return scene_name_items(scene, kind, index, 1, name);
}

bool scene_copy_names(Scene *copy, const Scene *source)
{
    for (int kind = 0; kind < ITEM_KIND_COUNT; kind++) {
        ItemNames *names = &copy->item_names[kind];
        const ItemNames *wanted = &source->item_names[kind];
        if (!LIST_RESERVE(*names, wanted->count))
            return false;
        for (size_t i = 0; i < MAX_OF(names->count, wanted->count); i++) {
            ItemName *before = i < names->count ? names->items[i] : NULL;
            ItemName *name = i < wanted->count ? wanted->items[i] : NULL;
            if (name && name != before)
                atomic_fetch_add(&name->users, 1);
            if (name != before)
                item_name_release(before);
            names->items[i] = name;
        }
        names->count = wanted->count;
    }
    return true;
}

void scene_reset_viewpoint(Scene *scene)
{
    scene->viewpoint = (Viewpoint){.exists = scene->cameras.count > 0};
    if (scene->viewpoint.exists)
        scene->viewpoint.position = scene->cameras.items[0].position;
}

void scene_release_arrays(Scene *scene)
{
    for (size_t i = 0; i < scene->meshes.count; i++)
        mesh_free(&scene->meshes.items[i]);
    for (size_t i = 0; i < scene->images.count; i++)
        scene_image_free(&scene->images.items[i]);
    for (size_t i = 0; i < scene->grids.count; i++)
        scene_grid_free(&scene->grids.items[i]);
    environment_free_map(&scene->environment);
}

void scene_destroy(Scene *scene)
{
    if (!scene)
        return;
    scene_release_arrays(scene);
    animation_release(scene->animation);
    for (int kind = 0; kind < ITEM_KIND_COUNT; kind++)
        item_names_free(&scene->item_names[kind]);
    names_free(&scene->unsupported);
    names_free(&scene->scene_names);
    names_free(&scene->variant_names);
    names_free(&scene->animation_names);
    free(scene->meshes.items);
    free(scene->objects.items);
    free(scene->materials.items);
    free(scene->textures.items);
    free(scene->images.items);
    free(scene->grids.items);
    free(scene->lights.items);
    free(scene->cameras.items);
    free(scene);
}

void light_set_transform(SceneLight *light, const Transform *transform)
{
    light->position = transform->origin;
    light->direction = vec3_normalize(vec3_scale(transform->z, -1));
    light->across = vec3_normalize(transform->x);
}

void light_move(SceneLight *light, const Transform *rigid)
{
    light->position = transform_point(rigid, light->position);
    light->direction = transform_vector(rigid, light->direction);
    light->across = transform_vector(rigid, light->across);
}

bool mesh_set_position(Mesh *mesh, size_t vertex, Vec3 position)
{
    float *rounded = mesh->vertices.items[vertex].position;
    vec3_store(rounded, position);
    Vec3 rest = vec3_subtract(position, vec3_load(rounded));
    if (vertex >= mesh->residuals.count && vec3_dot(rest, rest) == 0)
        return true;
    while (mesh->residuals.count <= vertex)
        if (!LIST_PUSH(mesh->residuals, (Residual){0}))
            return false;
    vec3_store(mesh->residuals.items[vertex].values, rest);
    return true;
}

typedef struct {
    const Mesh *mesh;
    Bounds of[MOST_SLICES];
} SliceBounds;

static void bound_triangles(void *context, Slice slice)
{
    SliceBounds *slices = context;
    const Mesh *mesh = slices->mesh;
    Bounds bounds = BOUNDS_EMPTY;
    for (size_t i = slice.first; i < slice.end; i++)
        for (int corner = 0; corner < 3; corner++)
            bounds_include(
                &bounds,
                vec3_load(mesh->vertices.items[mesh->triangles.items[i].vertex[corner]].position));
    slices->of[slice.index] = bounds;
}

// Residuals only count where they matter. Films record the camera that these bounds lead to.
Bounds mesh_bounds(const Mesh *mesh)
{
    const double far_radii = 1024;
    SliceBounds slices = {.mesh = mesh};
    Bounds bounds = BOUNDS_EMPTY;
    size_t count = parallel_slices(mesh->triangles.count, bound_triangles, &slices);
    for (size_t i = 0; i < count; i++)
        bounds_include_all(&bounds, slices.of[i]);
    if (!mesh->residuals.count ||
        !(vec3_length(bounds_center(bounds)) > far_radii * bounds_radius(bounds)))
        return bounds;
    bounds = BOUNDS_EMPTY;
    for (size_t i = 0; i < mesh->triangles.count; i++)
        for (int corner = 0; corner < 3; corner++)
            bounds_include(&bounds, mesh_position(mesh, mesh->triangles.items[i].vertex[corner]));
    return bounds;
}

bool mesh_complete_extras(Mesh *mesh)
{
    if (!LIST_RESERVE(mesh->extras, mesh->vertices.count))
        return false;
    while (mesh->extras.count < mesh->vertices.count)
        mesh->extras.items[mesh->extras.count++] = DEFAULT_VERTEX_EXTRA;
    return true;
}

uint32_t scene_add_texture(Scene *scene, Texture texture, TextureImage *pixels)
{
    SceneImage image = {.pixels = *pixels, .shared = shared_create()};
    *pixels = (TextureImage){0};
    texture.image = (uint32_t)scene->images.count;
    if (!image.shared || !LIST_RESERVE(scene->textures, scene->textures.count + 1) ||
        !LIST_PUSH(scene->images, image)) {
        scene_image_free(&image);
        return NO_INDEX;
    }
    scene->textures.items[scene->textures.count] = texture;
    return (uint32_t)scene->textures.count++;
}

Material material_default(void)
{
    return (Material){.values = {.base_color = {1, 1, 1},
                                 .alpha = 1,
                                 .metallic = 1,
                                 .specular_color = {1, 1, 1},
                                 .specular = 1,
                                 .roughness = 1,
                                 .ior = 1.5f,
                                 .normal_scale = 1,
                                 .translucency_color = {1, 1, 1},
                                 .coat_normal_scale = 1,
                                 .film_ior = 1.3f,
                                 .film_thinnest_nm = 100,
                                 .film_thickest_nm = 400,
                                 .anisotropy_direction = {1, 0}},
                      .medium = {.subsurface_color = {0.8f, 0.8f, 0.8f},
                                 .subsurface_radius = {0.01f, 0.01f, 0.01f}},
                      .alpha_cutoff = 0.5f};
}

Material material_plastic(Vec3 color, double roughness)
{
    Material material = material_default();
    vec3_store(material.values.base_color, color);
    material.values.metallic = 0;
    material.values.roughness = (float)roughness;
    material.flags = MATERIAL_DOUBLE_SIDED;
    return material;
}

bool material_emits(const Material *material)
{
    const float *emission = material->values.emission;
    return (emission[0] > 0 || emission[1] > 0 || emission[2] > 0) &&
           !(material->flags & MATERIAL_BOUNDARY);
}

Material material_boundary(void)
{
    Material material = material_default();
    material.flags = MATERIAL_BOUNDARY;
    return material;
}

// Both are van de Hulst's fit, as Kulla and Conty give it in "Revisiting Physically Based Shading
// at Imageworks", 2017.
double single_scattering_albedo(double brightness, double anisotropy)
{
    double s = 4.09712 + 4.20863 * brightness -
               sqrt(9.59217 + 41.6808 * brightness + 17.7126 * brightness * brightness);
    return CLAMPED((1 - s * s) / (1 - anisotropy * s * s), 0, 1);
}

double multiple_scattering_albedo(double single, double anisotropy)
{
    double s = sqrt((1 - single) / (1 - single * anisotropy));
    return (1 - s) * (1 - 0.139 * s) / (1 + 1.17 * s);
}

void material_set_medium(Material *material, Vec3 scattering, Vec3 absorption)
{
    for (int c = 0; c < 3; c++) {
        material->medium.scattering[c] = (float)fmin(vec3_component(scattering, c), 1e30);
        material->absorption[c] = (float)fmin(vec3_component(absorption, c) / M_LN2, 1e30);
    }
}

void scene_drop_missing_textures(Scene *scene)
{
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = &scene->materials.items[i];
        for (int slot = 0; slot < SLOT_COUNT; slot++)
            if (material->texture_mask >> slot & 1 &&
                !scene->images.items[scene->textures.items[material->textures[slot]].image]
                     .pixels.rgba)
                material->texture_mask &= ~(1U << slot);
    }
}

bool scene_note_unsupported(Scene *scene, const char *feature)
{
    const size_t most_names = 64;
    for (size_t i = 0; i < scene->unsupported.count; i++)
        if (strcmp(scene->unsupported.items[i], feature) == 0)
            return false;
    return scene->unsupported.count < most_names && names_add(&scene->unsupported, feature);
}

// `areas` is each emissive triangle's perpendicular times its luminance, without signs, summed.
typedef struct {
    Bounds bounds;
    uint64_t emissive_triangles;
    double emission, brightest;
    Vec3 areas;
} MeshSummary;

// Of its emission map, or 1.
static double mean_emission_share(const Scene *scene, const Material *material)
{
    const size_t samples = 4099;
    if (!material_emits(material) || !(material->texture_mask >> SLOT_EMISSION & 1))
        return 1;
    const TextureImage *image =
        &scene->images.items[scene->textures.items[material->textures[SLOT_EMISSION]].image].pixels;
    if (!image->rgba)
        return 1;
    double sum = 0;
    for (uint32_t i = 0; i < samples; i++) {
        size_t texel = mix_bits(i) % ((size_t)image->width * image->height);
        float value = texture_image_get(image, 4 * texel + i % 3);
        sum += image->format == TEXELS_FLOATS ? value : linear_from_srgb(value);
    }
    return sum / (double)samples;
}

bool scene_has_emissive_material(const Scene *scene)
{
    for (size_t i = 0; i < scene->materials.count; i++)
        if (material_emits(&scene->materials.items[i]))
            return true;
    return false;
}

static MeshSummary summarize_mesh(const Scene *scene, const Mesh *mesh, const double *shares,
                                  bool may_emit)
{
    MeshSummary summary = {.bounds = mesh_bounds(mesh)};
    for (size_t t = 0; may_emit && t < mesh->triangles.count; t++) {
        const Material *material = &scene->materials.items[mesh->triangles.items[t].material];
        if (!material_emits(material))
            continue;
        const float *color = material->values.emission;
        Vec3 corners[3];
        mesh_corners(mesh, t, corners);
        double luminance = luminance_of(color[0], color[1], color[2]),
               share = shares[mesh->triangles.items[t].material];
        Vec3 area = vec3_scale(triangle_perpendicular(corners), luminance * share / 2);
        summary.brightest = fmax(summary.brightest, luminance * fmax(share, 1));
        summary.emissive_triangles++;
        summary.emission += vec3_length(area);
        summary.areas = vec3_add(summary.areas, (Vec3){fabs(area.x), fabs(area.y), fabs(area.z)});
    }
    return summary;
}

// Exact unless the transform stretches some ways more than others.
static double placed_emission(const MeshSummary *mesh, const Transform *transform)
{
    Vec3 areas = mesh->areas;
    Vec3 growth = {vec3_length(vec3_cross(transform->y, transform->z)),
                   vec3_length(vec3_cross(transform->z, transform->x)),
                   vec3_length(vec3_cross(transform->x, transform->y))};
    return mesh->emission > 0
               ? mesh->emission * vec3_dot(areas, growth) / (areas.x + areas.y + areas.z)
               : 0;
}

bool scene_summarize(const Scene *scene, SceneSummary *summary)
{
    MeshSummary *meshes = NEW_ARRAY(MeshSummary, scene->meshes.count);
    double *shares = NEW_ARRAY(double, scene->materials.count);
    if (!meshes || !shares) {
        free(meshes);
        free(shares);
        return false;
    }
    for (size_t i = 0; i < scene->materials.count; i++)
        shares[i] = mean_emission_share(scene, &scene->materials.items[i]);
    bool may_emit = scene_has_emissive_material(scene);
    for (size_t i = 0; i < scene->meshes.count; i++)
        meshes[i] = summarize_mesh(scene, &scene->meshes.items[i], shares, may_emit);
    free(shares);
    *summary = (SceneSummary){.bounds = BOUNDS_EMPTY};
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (object->hidden)
            continue;
        summary->triangles += scene->meshes.items[object->mesh].triangles.count;
        summary->emissive_triangles += meshes[object->mesh].emissive_triangles;
        summary->brightest = fmax(summary->brightest, meshes[object->mesh].brightest);
        summary->emission += placed_emission(&meshes[object->mesh], &object->transform);
        bounds_include_all(&summary->bounds,
                           transform_bounds(&object->transform, meshes[object->mesh].bounds));
    }
    free(meshes);
    return true;
}
