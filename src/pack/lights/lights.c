// The list of lights, and how often each kind is sampled.
#include "pack/lights/lights.h"

#include "pack/lights/light_tree.h"
#include "pack/lights/source_chances.h"
#include "shared/exact_math.h"

// Of the samples of directional lights. A weak one may be all that a surface faces.
#define EVEN_SHARE 0.3
// A textured triangle is measured at a few points, which may all miss its bright texels.
#define LEAST_TEXTURE_SHARE 0.02

// Emissive triangles and point lights.
typedef struct {
    const Packing *packing;
    Light *lights;
    Emitter *emitters;
    uint32_t count;
    double intensity;
} LocalLights;

static double vec3_luminance(Vec3 color)
{
    return luminance_of((float)color.x, (float)color.y, (float)color.z);
}

static double mean_texture_luminance(const PackedScene *packed, const Triangle *triangle,
                                     const Texture *texture)
{
    enum { STEPS = 8 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++) {
        for (int j = 0; i + j < STEPS; j++) {
            float texel[4];
            packed_texel(packed, texture, triangle, (i + 1.0 / 3) / STEPS, (j + 1.0 / 3) / STEPS,
                         true, texel);
            sum += luminance_of(texel[0], texel[1], texel[2]);
        }
    }
    return fmax(sum * 2 / (STEPS * (STEPS + 1)), LEAST_TEXTURE_SHARE);
}

static void add_triangle(LocalLights *list, uint32_t instance_index, uint32_t triangle_index)
{
    const PackedScene *packed = list->packing->packed;
    const Instance *instance = PACKED_ITEM(packed, Instance, SECTION_INSTANCES, instance_index);
    const Triangle *triangle = PACKED_ITEM(packed, Triangle, SECTION_TRIANGLES, triangle_index);
    const Material *material = packed_material(packed, triangle);
    Emitter emitter = {.bounds = BOUNDS_EMPTY,
                       .light = list->count,
                       .two_sided = material->flags & MATERIAL_DOUBLE_SIDED};
    Vec3 corners[3];
    packed_triangle_corners(packed, instance_index, triangle_index, corners);
    for (int i = 0; i < 3; i++)
        bounds_include(&emitter.bounds, corners[i]);
    Vec3 perpendicular = triangle_perpendicular(corners);
    emitter.normal = vec3_scale(vec3_normalize(perpendicular), instance->handedness);
    double radiance = vec3_luminance(vec3_load(material->values.emission));
    if (material->texture_mask & 1U << SLOT_EMISSION)
        radiance *= mean_texture_luminance(
            packed, triangle,
            PACKED_ITEM(packed, Texture, SECTION_TEXTURES, material->textures[SLOT_EMISSION]));
    emitter.intensity = radiance * 0.5 * vec3_length(perpendicular);
    list->intensity += emitter.intensity;
    list->emitters[list->count] = emitter;
    list->lights[list->count++] =
        (Light){.kind = LIGHT_TRIANGLE, .instance = instance_index, .triangle = triangle_index};
}

static void add_point_light(LocalLights *list, const PunctualLight *source)
{
    const PackedScene *packed = list->packing->packed;
    Vec3 position = packed_point(packed, source->position);
    Vec3 intensity = vec3_scale(source->intensity, packed->scale * packed->scale);
    Light light = {
        .kind = LIGHT_POINT, .range = (float)(source->range * packed->scale), .cone_offset = 1};
    vec3_store(light.position, position);
    vec3_store(light.direction, source->direction);
    vec3_store(light.intensity, intensity);
    if (source->cos_outer > -1) {
        light.cone_scale = (float)(1 / fmax(1e-3, source->cos_inner - source->cos_outer));
        light.cone_offset = (float)-source->cos_outer * light.cone_scale;
    }
    // The geometry is within about 1 of the origin; take a surface a quarter of that away.
    double distance = fmax(0.25, vec3_length(position) - 2);
    double irradiance = vec3_luminance(intensity) / (distance * distance);
    list->intensity += irradiance / 16;
    list->emitters[list->count] = (Emitter){.bounds = {position, position},
                                            .intensity = vec3_luminance(intensity),
                                            .light = list->count};
    list->lights[list->count++] = light;
}

static void choose_chances(SceneHeader *header, double environment_irradiance,
                           double directional_irradiance, double local_intensity)
{
    SourceChances chances = source_chances_from(
        (double[]){environment_irradiance, directional_irradiance, 4 * local_intensity});
    header->environment_chance = chances.of[SOURCE_SKY];
    header->directional_chance = chances.of[SOURCE_DIRECTIONAL];
    header->local_chance = chances.of[SOURCE_LOCAL];
}

static bool shines(const PunctualLight *light)
{
    return !light->hidden && vec3_luminance(light->intensity) > 0;
}

static bool is_same_point_light(const PunctualLight *a, const PunctualLight *b)
{
    return IS_SAME(a->position, b->position) && IS_SAME(a->direction, b->direction) &&
           IS_SAME(a->intensity, b->intensity) && a->range == b->range &&
           a->cos_inner == b->cos_inner && a->cos_outer == b->cos_outer;
}

static bool note_point_lights(Lights *lights, const Scene *scene, bool *have_changed)
{
    if (!LIST_RESERVE(lights->point_lights, scene->lights.count))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < scene->lights.count; i++) {
        const PunctualLight *light = &scene->lights.items[i];
        if (light->directional || !shines(light))
            continue;
        PunctualLight *kept = &lights->point_lights.items[count];
        *have_changed |= count >= lights->point_lights.count || !is_same_point_light(kept, light);
        *kept = *light;
        count++;
    }
    *have_changed |= count != lights->point_lights.count;
    lights->point_lights.count = count;
    return true;
}

static bool pack_local_lights(Lights *lights, const Packing *packing,
                              const Arrangement *arrangement)
{
    size_t count = arrangement->emitter_count + lights->point_lights.count;
    LocalLights list = {.packing = packing,
                        .lights = NEW_ARRAY(Light, count),
                        .emitters = NEW_ARRAY(Emitter, count)};
    LightNode *nodes = NEW_ARRAY(LightNode, 2 * count);
    bool ok = list.lights && list.emitters && nodes;
    if (ok && count) {
        for (uint32_t i = 0; i < arrangement->placements.count; i++) {
            TriangleRun run = arrangement->placements.items[i].emissive;
            for (uint32_t triangle = run.first; triangle < run.first + run.count; triangle++)
                add_triangle(&list, i, triangle);
        }
        for (size_t i = 0; i < lights->point_lights.count; i++)
            add_point_light(&list, &lights->point_lights.items[i]);
        packing->packed->local_intensity = 0;
        for (size_t i = 0; i < list.count; i++)
            packing->packed->local_intensity += list.emitters[i].intensity;
        ok = light_tree_build(list.emitters, list.count, nodes, list.lights);
    }
    free(list.emitters);
    lights->local_intensity = list.intensity;
    PackedScene *packed = packing->packed;
    packed->header.local_light_count = list.count;
    ok &= chunked_replace(&packed->common[SECTION_LIGHTS], list.lights, count);
    ok &= chunked_replace(&packed->common[SECTION_LIGHT_TREE], nodes, 2 * count);
    return ok;
}

// They follow the local lights. Adds up their `irradiance`.
static bool pack_directional_lights(const Packing *packing, double *irradiance)
{
    const Scene *scene = packing->scene;
    SceneHeader *header = &packing->packed->header;
    Light *list = NEW_ARRAY(Light, scene->lights.count);
    if (!list)
        return false;
    uint32_t count = 0;
    for (size_t i = 0; i < scene->lights.count; i++) {
        const PunctualLight *source = &scene->lights.items[i];
        if (!source->directional || !shines(source))
            continue;
        Light *light = &list[count++];
        *light = (Light){.kind = LIGHT_DIRECTIONAL, .cone_offset = 1};
        vec3_store(light->direction, source->direction);
        vec3_store(light->intensity, source->intensity);
        *irradiance += vec3_luminance(source->intensity);
    }
    for (uint32_t i = 0; i < count; i++) {
        double strength = vec3_luminance(vec3_load(list[i].intensity)) / *irradiance;
        list[i].share = (float)(EVEN_SHARE / count + (1 - EVEN_SHARE) * strength);
    }
    header->directional_light_count = count;
    Section *section = &packing->packed->common[SECTION_LIGHTS];
    bool ok = chunked_resize(section, header->local_light_count + count);
    ok = ok && chunked_write(section, header->local_light_count, list, count, NULL);
    free(list);
    return ok;
}

bool lights_update(Lights *lights, const Packing *packing, const Arrangement *arrangement,
                   double environment_irradiance)
{
    bool have_changed = packing->emitters_changed || packing->space_changed;
    if (!note_point_lights(lights, packing->scene, &have_changed))
        return false;
    if (have_changed && !pack_local_lights(lights, packing, arrangement))
        return false;
    double directional_irradiance = 0;
    if (!pack_directional_lights(packing, &directional_irradiance))
        return false;
    choose_chances(&packing->packed->header, environment_irradiance, directional_irradiance,
                   lights->local_intensity);
    return true;
}

void lights_free(Lights *lights)
{
    free(lights->point_lights.items);
}
