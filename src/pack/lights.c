// The list of lights, and how often each kind is sampled.
#include "pack/light_tree.h"
#include "pack/parts.h"
#include "shared/exact_math.h"
#include "shared/tables.h"

// Whether a kind of light reaches the picture is unknown, so none gets less than about this.
#define LEAST_KIND_CHANCE 0.15
// A textured triangle is measured at a few points, which may all miss its bright texels.
#define LEAST_TEXTURE_SHARE 0.02

typedef struct {
    Packing *packing;
    Light *lights;
    Emitter *emitters;
    uint32_t count;
    double local_intensity, directional_irradiance;
} LightList;

static double vec3_luminance(Vec3 color)
{
    return luminance_of((float)color.x, (float)color.y, (float)color.z);
}

static size_t wrapped_texel(double coordinate, uint32_t size, uint8_t wrap)
{
    double period = floor(CLAMPED(coordinate, -1e9, 1e9));
    double within = wrap == WRAP_CLAMP ? coordinate : coordinate - period;
    if (wrap == WRAP_MIRROR && (int64_t)period % 2)
        within = 1 - within;
    return (size_t)CLAMPED(within * size, 0, size - 1);
}

static double mean_texture_luminance(const Packing *packing, const Triangle *triangle,
                                     const Texture *texture)
{
    enum { STEPS = 8 };
    const VertexExtra *extras = PACKED_ARRAY(packing, VertexExtra, SECTION_EXTRAS);
    const float *srgb = PACKED_ARRAY(packing, float, SECTION_TABLES) + TABLE_SRGB;
    const uint8_t *texels = packing->scene->images.items[texture->image].pixels.rgba;
    const float *uv[3];
    for (int corner = 0; corner < 3; corner++)
        uv[corner] =
            texture->uv_set && extras
                ? extras[triangle->vertex[corner]].uv
                : PACKED_ARRAY(packing, Vertex, SECTION_VERTICES)[triangle->vertex[corner]].uv;
    double sum = 0;
    for (int i = 0; i < STEPS; i++) {
        for (int j = 0; i + j < STEPS; j++) {
            double a = (i + 1.0 / 3) / STEPS, b = (j + 1.0 / 3) / STEPS, at[2];
            double u = uv[0][0] * (1 - a - b) + uv[1][0] * a + uv[2][0] * b;
            double v = uv[0][1] * (1 - a - b) + uv[1][1] * a + uv[2][1] * b;
            for (int axis = 0; axis < 2; axis++)
                at[axis] = texture->uv_transform[axis][0] * u + texture->uv_transform[axis][1] * v +
                           texture->uv_transform[axis][2];
            const uint8_t *texel =
                &texels[4 *
                        (wrapped_texel(at[1], texture->height, texture->wrap[1]) * texture->width +
                         wrapped_texel(at[0], texture->width, texture->wrap[0]))];
            sum += luminance_of(srgb[texel[0]], srgb[texel[1]], srgb[texel[2]]);
        }
    }
    return fmax(sum * 2 / (STEPS * (STEPS + 1)), LEAST_TEXTURE_SHARE);
}

static void add_triangle(LightList *list, uint32_t instance_index, uint32_t triangle_index)
{
    Packing *packing = list->packing;
    const Instance *instance = &PACKED_ARRAY(packing, Instance, SECTION_INSTANCES)[instance_index];
    const Triangle *triangle = &PACKED_ARRAY(packing, Triangle, SECTION_TRIANGLES)[triangle_index];
    const Material *material =
        &PACKED_ARRAY(packing, Material, SECTION_MATERIALS)[triangle->material];
    Emitter emitter = {.bounds = BOUNDS_EMPTY,
                       .light = list->count,
                       .two_sided = material->flags & MATERIAL_DOUBLE_SIDED};
    Vec3 corners[3];
    packed_triangle_corners(packing->packed, instance_index, triangle_index, corners);
    for (int i = 0; i < 3; i++)
        bounds_include(&emitter.bounds, corners[i]);
    Vec3 perpendicular = triangle_perpendicular(corners);
    emitter.normal = vec3_scale(vec3_normalize(perpendicular), instance->handedness);
    double radiance = vec3_luminance(vec3_load(material->values.emission));
    packing_note_brightness(packing, radiance);
    if (material->texture_mask & 1U << SLOT_EMISSION)
        radiance *= mean_texture_luminance(
            packing, triangle,
            &PACKED_ARRAY(packing, Texture, SECTION_TEXTURES)[material->textures[SLOT_EMISSION]]);
    emitter.intensity = radiance * 0.5 * vec3_length(perpendicular);
    list->local_intensity += emitter.intensity;
    list->emitters[list->count] = emitter;
    list->lights[list->count++] =
        (Light){.kind = LIGHT_TRIANGLE, .instance = instance_index, .triangle = triangle_index};
}

static void add_punctual(LightList *list, const PunctualLight *source)
{
    const PackedScene *packed = list->packing->packed;
    Light light = {.kind = source->directional ? LIGHT_DIRECTIONAL : LIGHT_POINT, .cone_offset = 1};
    Vec3 intensity = source->intensity;
    vec3_store(light.direction, source->direction);
    if (source->directional) {
        list->directional_irradiance += vec3_luminance(intensity);
        packing_note_brightness(list->packing, vec3_luminance(intensity));
    } else {
        Vec3 position = packed_point(packed, source->position);
        intensity = vec3_scale(intensity, packed->scale * packed->scale);
        vec3_store(light.position, position);
        light.range = (float)(source->range * packed->scale);
        if (source->cos_outer > -1) {
            light.cone_scale = (float)(1 / fmax(1e-3, source->cos_inner - source->cos_outer));
            light.cone_offset = (float)-source->cos_outer * light.cone_scale;
        }
        // The geometry is within about 1 of the origin; take a surface a quarter of that away.
        double distance = fmax(0.25, vec3_length(position) - 2);
        double irradiance = vec3_luminance(intensity) / (distance * distance);
        packing_note_brightness(list->packing, irradiance);
        list->local_intensity += irradiance / 16;
        list->emitters[list->count] = (Emitter){.bounds = {position, position},
                                                .intensity = vec3_luminance(intensity),
                                                .light = list->count};
    }
    vec3_store(light.intensity, intensity);
    list->lights[list->count++] = light;
}

// Chances are multiples of 1/256, so that they add up to exactly 1.
static void choose_chances(const LightList *list, SceneHeader *header)
{
    double weights[3] = {list->packing->environment_irradiance, list->directional_irradiance,
                         4 * list->local_intensity};
    float *chances[3] = {&header->environment_chance, &header->directional_chance,
                         &header->local_chance};
    double total = weights[0] + weights[1] + weights[2], floored_total = 0;
    for (int kind = 0; kind < 3; kind++) {
        weights[kind] = weights[kind] > 0 ? fmax(weights[kind] / total, LEAST_KIND_CHANCE) : 0;
        floored_total += weights[kind];
    }
    double running = 0, given = 0;
    for (int kind = 0; floored_total > 0 && kind < 3; kind++) {
        running += weights[kind];
        *chances[kind] = (float)(floor(running / floored_total * 256 + 0.5) / 256 - given);
        given += *chances[kind];
    }
}

static void add_punctual_lights(LightList *list, bool directional)
{
    const Scene *scene = list->packing->scene;
    for (size_t i = 0; i < scene->lights.count; i++)
        if (!scene->lights.items[i].hidden && scene->lights.items[i].directional == directional &&
            vec3_luminance(scene->lights.items[i].intensity) > 0)
            add_punctual(list, &scene->lights.items[i]);
}

bool pack_lights(Packing *packing, Error *error)
{
    size_t most = packing->scene->lights.count;
    for (uint32_t i = 0; i < packing->instance_count; i++)
        most += packing->groups.items[packing->instance_groups[i]].emissive_count;
    LightList list = {.packing = packing,
                      .lights = ALLOCATE_SECTION(packing, Light, SECTION_LIGHTS, most),
                      .emitters = NEW_ARRAY(Emitter, most)};
    LightNode *nodes = ALLOCATE_SECTION(packing, LightNode, SECTION_LIGHT_TREE, 2 * most);
    bool ok = list.lights && list.emitters && nodes;
    if (ok) {
        for (uint32_t i = 0; i < packing->instance_count; i++) {
            const Group *group = &packing->groups.items[packing->instance_groups[i]];
            PACKED_ARRAY(packing, Instance, SECTION_INSTANCES)
            [i].light_offset = list.count - group->first_triangle;
            for (uint32_t t = 0; t < group->emissive_count; t++)
                add_triangle(&list, i, group->first_triangle + t);
        }
        add_punctual_lights(&list, false);
        SceneHeader *header = &packing->packed->header;
        header->local_light_count = list.count;
        add_punctual_lights(&list, true);
        header->directional_light_count = list.count - header->local_light_count;
        choose_chances(&list, header);
        ok = !header->local_light_count ||
             light_tree_build(list.emitters, header->local_light_count, nodes, list.lights);
    }
    free(list.emitters);
    return ok || FAIL_MEMORY(error);
}
