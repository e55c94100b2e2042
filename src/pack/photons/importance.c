#include "pack/photons/importance.h"

#include "base/thread.h"
#include "image/spectrum.h"
#include "pack/parts.h"
#include "pack/survey.h"
#include "shared/tables.h"

#define PATHS 4096
#define PATHS_PER_TASK 128
#define MOST_STEPS 8
#define MOST_MATTE_STEPS 3
#define MOST_GLASS_FACES 8
#define PROBED_LAMPS 16

// Up to this roughness, glass and metal count as mirrors.
#define SHARP_ROUGHNESS 0.15f
#define GLOSS_REFLECTANCE 0.05
// Light through glass is counted along straight rays. This much more is taken to come any other
// way.
#define BENT_SHARE 0.08
// A light whose samples have this density is half way to being too small for scattered rays.
#define SMALL_LIGHT_PDF 20

typedef struct {
    FirstVertex vertices[MOST_STEPS];
    size_t count;
    uint32_t hits;
    double light[SOURCE_KINDS], view_distance;
    Vec3 lamp; // A point of one, if `has_lamp`.
    bool has_lamp;
} PathRecord;

typedef struct {
    const PackedScene *packed;
    const CameraFrame *camera;
    uint32_t matte_steps;
    PathRecord *records;
} Surveyor;

typedef struct {
    Vec3 position, normal;
    const Material *material;
    double throughput;
    uint32_t matte_steps; // Before this vertex.
} SurveyVertex;

static const Material *material_of(const PackedScene *packed, HostHit hit)
{
    return PACKED_ITEM(packed, Material, SECTION_MATERIALS, hit.material);
}

// A texture may make it smoother than its factor says.
static bool may_be_sharp(const Material *material)
{
    const uint32_t slots = 1U << SLOT_METALLIC_ROUGHNESS | 1U << SLOT_ROUGHNESS;
    return material->values.roughness < SHARP_ROUGHNESS || (material->texture_mask & slots);
}

static bool is_glass(const Material *material)
{
    return material->values.transmission > 0 && may_be_sharp(material);
}

static bool is_mirror(const Material *material)
{
    return material->values.metallic > 0.5f && material->values.roughness < SHARP_ROUGHNESS;
}

static double albedo_of(const Material *material)
{
    double albedo = vec3_luminance(vec3_load(material->values.base_color));
    return material->texture_mask & 1U << SLOT_BASE_COLOR ? 0.5 * albedo : albedo;
}

// The share of the light that it reflects sharply, if it is neither glass nor a mirror.
static double gloss_of(const Material *material)
{
    const MaterialValues *values = &material->values;
    bool has_gloss = values->specular > 0 && values->roughness < SMOOTH_ROUGHNESS;
    bool has_coat = values->coat > 0 && values->coat_roughness < SMOOTH_ROUGHNESS;
    return has_gloss || has_coat ? GLOSS_REFLECTANCE : 0;
}

// False if something other than glass is in the way. Moves `first` to the glass nearest the light.
static bool reaches_light(const PackedScene *packed, HostRay ray, double distance,
                          FirstVertex *first, bool *meets_glass)
{
    for (int faces = 0; faces <= MOST_GLASS_FACES; faces++) {
        HostHit hit = packed_scene_trace(packed, ray);
        if (hit.distance == INFINITY || hit.distance > 0.999 * distance)
            return true;
        const Material *material = material_of(packed, hit);
        if (!is_glass(material) && !(material->flags & MATERIAL_CULLED))
            return false;
        Vec3 point = vec3_advance(ray.origin, ray.direction, hit.distance);
        distance -= hit.distance;
        if (is_glass(material)) {
            *meets_glass = true;
            first->position = point;
            first->distance = distance;
        }
        ray = survey_ray_from(point, hit.normal, ray.direction);
    }
    return false;
}

static void sample_light(const PackedScene *packed, const SurveyVertex *vertex, uint32_t key,
                         PathRecord *record)
{
    const Material *material = vertex->material;
    bool is_sharp = is_glass(material) || is_mirror(material);
    if (is_sharp && !vertex->matte_steps)
        return;
    HostLightSample light = host_light_sample(packed, vertex->position, key);
    double cosine = vec3_dot(light.direction, vertex->normal);
    cosine = material->flags & MATERIAL_TRANSMITS ? fabs(cosine) : cosine;
    if (!(light.irradiance > 0 && cosine > 0))
        return;
    FirstVertex first = {
        .position = vertex->position, .kind = light.kind, .distance = light.distance};
    bool meets_glass = false;
    HostRay ray = survey_ray_from(vertex->position, vertex->normal, light.direction);
    if (!reaches_light(packed, ray, light.distance, &first, &meets_glass))
        return;
    if (light.kind == SOURCE_LOCAL) {
        record->has_lamp = true;
        record->lamp = vec3_advance(vertex->position, light.direction, 0.999 * light.distance);
    }
    double arriving = vertex->throughput * light.irradiance * cosine * INVERSE_PI;
    first.light = arriving * albedo_of(material);
    record->light[light.kind] += first.light;
    if (!vertex->matte_steps && !meets_glass)
        return;
    double smallness = isfinite(light.pdf) ? light.pdf / (light.pdf + SMALL_LIGHT_PDF) : 1;
    if (!is_sharp && !meets_glass && gloss_of(material) > 0 && mix_bits(key) % 2) {
        first.light = 2 * arriving * gloss_of(material);
        first.is_caustic = true;
    }
    first.is_caustic |= is_sharp || meets_glass;
    first.is_seen = !vertex->matte_steps;
    first.light *= is_glass(material) ? BENT_SHARE : 1;
    // Scattered rays find the broad sky better than photons can.
    first.light *= first.is_caustic || light.kind == SOURCE_SKY ? smallness : 1;
    record->vertices[record->count++] = first;
}

static Vec3 next_direction(const SurveyVertex *vertex, Vec3 direction, uint32_t key)
{
    Vec3 normal = vertex->normal;
    bool reflects = is_glass(vertex->material) ? mix_bits(key) % 8 == 0 : true;
    if (!reflects)
        return direction;
    if (is_glass(vertex->material) || is_mirror(vertex->material))
        return vec3_advance(direction, normal, -2 * vec3_dot(direction, normal));
    return vec3_normalize(vec3_advance(normal, survey_direction(key), 0.999));
}

static void trace_path(const Surveyor *self, uint32_t number)
{
    PathRecord *record = &self->records[number];
    HostRay ray = survey_camera_ray(self->camera, number);
    ray.direction = vec3_normalize(ray.direction);
    SurveyVertex vertex = {.throughput = 1};
    for (uint32_t step = 0; step < MOST_STEPS && vertex.matte_steps < self->matte_steps; step++) {
        HostHit hit = packed_scene_trace(self->packed, ray);
        if (hit.distance == INFINITY)
            return;
        record->hits++;
        vertex.position = vec3_advance(ray.origin, ray.direction, hit.distance);
        vertex.normal = hit.normal;
        vertex.material = material_of(self->packed, hit);
        if (vertex.material->flags & MATERIAL_UNLIT)
            return;
        if (!vertex.matte_steps)
            record->view_distance += hit.distance;
        if (!(vertex.material->flags & MATERIAL_CULLED && hit.is_back)) {
            uint32_t key = mix_bits(number * MOST_STEPS + step);
            sample_light(self->packed, &vertex, key, record);
            ray.direction = next_direction(&vertex, ray.direction, ~key);
            vertex.throughput *= albedo_of(vertex.material);
            vertex.matte_steps += !is_glass(vertex.material) && !is_mirror(vertex.material);
        }
        ray = survey_ray_from(vertex.position, vertex.normal, ray.direction);
    }
}

static void trace_paths(void *context, size_t task)
{
    for (uint32_t i = 0; i < PATHS_PER_TASK; i++)
        trace_path(context, (uint32_t)task * PATHS_PER_TASK + i);
}

static bool has_lamp_in_solid(const PackedScene *packed, const PathRecord *records)
{
    uint32_t probed = 0, media[4];
    for (size_t i = 0; packed->features & FEATURE_SOLIDS && i < PATHS && probed < PROBED_LAMPS;
         i++) {
        probed += records[i].has_lamp;
        if (records[i].has_lamp && packed_scene_media_at(packed, records[i].lamp, media))
            return true;
    }
    return false;
}

static void sum_records(const PathRecord *records, Importance *importance)
{
    double distances[PATHS], total = 0, indirect = 0, caustic = 0;
    size_t seen = 0;
    for (const PathRecord *record = records; record < records + PATHS; record++) {
        for (int kind = 0; kind < SOURCE_KINDS; kind++) {
            importance->source_shares[kind] += record->light[kind];
            total += record->light[kind];
        }
        importance->mean_hits += (double)record->hits / PATHS;
        if (record->view_distance > 0)
            distances[seen++] = record->view_distance;
        for (size_t i = 0; i < record->count; i++) {
            FirstVertex vertex = record->vertices[i];
            indirect += vertex.light;
            caustic += vertex.is_caustic ? vertex.light : 0;
            if (vertex.light > 0)
                importance->vertices[importance->count++] = vertex;
        }
    }
    sort_doubles(distances, seen);
    importance->view_distance = seen ? distances[seen / 2] : 0;
    importance->indirect_share = total > 0 ? indirect / total : 0;
    importance->caustic_share = total > 0 ? caustic / total : 0;
    for (int kind = 0; total > 0 && kind < SOURCE_KINDS; kind++)
        importance->source_shares[kind] /= total;
    importance->is_dark = total == 0;
}

bool importance_survey(const PackedScene *packed, const CameraFrame *camera, uint32_t bounces,
                       Importance *importance)
{
    Surveyor surveyor = {.packed = packed,
                         .camera = camera,
                         .matte_steps = MIN_OF(bounces, MOST_MATTE_STEPS),
                         .records = NEW_ARRAY(PathRecord, PATHS)};
    *importance = (Importance){.vertices = NEW_ARRAY(FirstVertex, (size_t)PATHS * MOST_STEPS)};
    bool ok = surveyor.records && importance->vertices;
    if (ok) {
        parallel_for(PATHS / PATHS_PER_TASK, trace_paths, &surveyor);
        sum_records(surveyor.records, importance);
        importance->view_width = 2 * vec3_length(vec3_load(camera->right)) *
                                 (camera->orthographic ? 1 : importance->view_distance);
        importance->lamps_in_solids =
            packed->header.has_media || has_lamp_in_solid(packed, surveyor.records);
    }
    free(surveyor.records);
    return ok;
}
