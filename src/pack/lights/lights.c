// The list of lights, and how often each kind is sampled.
#include "pack/lights/lights.h"

#include "image/spectrum.h"
#include "pack/lights/light_tree.h"
#include "pack/lights/source_chances.h"
#include "shared/exact_math.h"

// Of the samples of directional lights. A weak one may be all that a surface faces.
#define EVEN_SHARE 0.3
// A textured triangle is measured at a few points, which may all miss its bright texels.
#define LEAST_TEXTURE_SHARE 0.02

// Floats cannot tell the directions within anything smaller.
#define LEAST_BULB_RADIUS 0x1p-20
#define LEAST_SUN_ANGLE 1e-4

// Emissive triangles and point lights.
typedef struct {
    const Packing *packing;
    Light *lights;
    Emitter *emitters;
    uint32_t count;
    double intensity;
} LocalLights;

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

static void add_triangle(LocalLights *list, const Placement *placement, uint32_t instance_index,
                         uint32_t triangle_index)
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
    if (instance->motion || instance->deforms) {
        emitter.bounds = box_bounds(placement->box);
        emitter.normal = (Vec3){0, 0, 0};
    }
    double radiance = vec3_luminance(vec3_load(material->values.emission));
    if (material->texture_mask & 1U << SLOT_EMISSION)
        radiance *= mean_texture_luminance(
            packed, triangle,
            PACKED_ITEM(packed, Texture, SECTION_TEXTURES, material->textures[SLOT_EMISSION]));
    emitter.intensity = radiance * 0.5 * vec3_length(perpendicular);
    list->intensity += emitter.intensity;
    list->emitters[list->count] = emitter;
    list->lights[list->count] = (Light){.kind = LIGHT_TRIANGLE,
                                        .instance = instance_index,
                                        .triangle = triangle_index,
                                        .hidden_from = (uint16_t)instance->hidden_from};
    vec3_store(list->lights[list->count++].position, bounds_center(emitter.bounds));
}

// Without its trail.
static Light pack_point_light(const Packing *packing, const SceneLight *source)
{
    const PackedScene *packed = packing->packed;
    const Scene *scene = packing->scene;
    Light light = {.kind = LIGHT_POINT,
                   .range = (float)(source->range * packed->scale),
                   .cone_offset = 1,
                   .group = (uint16_t)source->light_group};
    vec3_store(light.position, packed_point(packed, source->position));
    vec3_store(light.direction, source->direction);
    vec3_store(light.intensity, vec3_scale(source->intensity, packed->scale * packed->scale));
    if (source->cos_outer > -1) {
        light.cone_scale = (float)(1 / fmax(1e-3, source->cos_inner - source->cos_outer));
        light.cone_offset = (float)-source->cos_outer * light.cone_scale;
    }
    if (source->radius > 0) {
        light.radius = (float)fmax(source->radius * packed->scale, LEAST_BULB_RADIUS);
        light.hidden_from = light_hidden_from(source);
    }
    if (source->profile &&
        scene->images.items[scene->textures.items[source->profile - 1].image].pixels.rgba) {
        light.profile = source->profile;
        vec3_store(light.across, vec3_across(source->direction, source->across));
    }
    return light;
}

static void add_point_light(LocalLights *list, const Light *light)
{
    Vec3 position = vec3_load(light->position);
    double intensity = vec3_luminance(vec3_load(light->intensity));
    // The geometry is within about 1 of the origin; take a surface a quarter of that away.
    double distance = fmax(0.25, vec3_length(position) - 2);
    list->intensity += intensity / (distance * distance) / 16;
    list->emitters[list->count] =
        (Emitter){.bounds = bounds_grown((Bounds){position, position}, light->radius),
                  .intensity = intensity,
                  .light = list->count};
    list->lights[list->count++] = *light;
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

bool light_shines(const SceneLight *light)
{
    return !light->hidden && vec3_luminance(light->intensity) > 0;
}

uint8_t light_hidden_from(const SceneLight *light)
{
    return RAYS_SHADOW | (light->is_seen ? 0 : RAYS_CAMERA);
}

static bool note_point_lights(Lights *lights, const Packing *packing, bool *have_changed)
{
    const Scene *scene = packing->scene;
    if (!LIST_RESERVE(lights->point_lights, scene->lights.count))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < scene->lights.count; i++) {
        const SceneLight *light = &scene->lights.items[i];
        if (light->directional || !light_shines(light))
            continue;
        Light *kept = &lights->point_lights.items[count], now = pack_point_light(packing, light);
        *have_changed |= count >= lights->point_lights.count || !IS_SAME(*kept, now);
        *kept = now;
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
                add_triangle(&list, &arrangement->placements.items[i], i, triangle);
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
        const SceneLight *source = &scene->lights.items[i];
        if (!source->directional || !light_shines(source))
            continue;
        Light *light = &list[count++];
        *light = (Light){
            .kind = LIGHT_DIRECTIONAL, .cone_offset = 1, .group = (uint16_t)source->light_group};
        vec3_store(light->direction, source->direction);
        vec3_store(light->intensity, source->intensity);
        if (source->angle > LEAST_SUN_ANGLE) {
            light->cone_height = 2 * squared(sine_cosine((float)(source->angle / 4)).sine);
            light->hidden_from = light_hidden_from(source);
        }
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
    if (!note_point_lights(lights, packing, &have_changed))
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
