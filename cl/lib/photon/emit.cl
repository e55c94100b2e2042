// Starting a light path. One of the plan's targets is chosen, then a light, and then a ray from it
// toward the target. Its flux is divided by the density of the whole mixture.
#pragma once

#include "lib/integrator/dimensions.cl"
#include "lib/light/lamp.cl"
#include "lib/light/sky.cl"
#include "lib/math/basis.cl"
#include "lib/photon/weights.cl"

typedef struct {
    Ray ray;
    float3 flux;         // Zero: there is no path.
    float density;       // As in emitted_density.cl.
    uint light;          // NO_INDEX for the sky.
    float2 barycentrics; // On a triangle.
} Emission;

INLINE uint pick_target(__global const PhotonPlan *plan, float u)
{
    uint index = 0;
    for (; index + 1 < plan->target_count && u >= plan->targets[index].chance; index++)
        u -= plan->targets[index].chance;
    return index;
}

// From outside the scene, through the target.
INLINE Ray distant_ray(__global const PhotonPlan *plan, uint own, float3 to_light, float2 u)
{
    __global const PhotonTarget *target = &plan->targets[own];
    Basis basis = basis_around(to_light);
    float3 point =
        LOAD3(target->center) + from_local(&basis, (float3)(sample_disk(u) * target->radius, 0.0f));
    float distance = dot3(LOAD3(plan->scene_center) - point, to_light) + plan->scene_radius;
    Ray ray = {.origin = point + to_light * distance, .direction = -to_light};
    return ray;
}

INLINE void emit_from_sky(const Scene *scene, uint own, const SamplePairs *random,
                          Emission *emission)
{
    float2 u = random_on_light(random);
    Vectors directions;
    EnvironmentValues sky = environment_sample(scene, u.x, u.y, &directions);
    emission->ray = distant_ray(scene->photon_plan, own, normalized(vector_in_lane(&directions, 0)),
                                random_direction(random));
    emission->density =
        sky_density(scene, own, emission->ray.origin, emission->ray.direction, LANE_OF(sky.pdf, 0));
    emission->flux = vector_in_lane(&sky.radiance, 0);
}

INLINE void emit_from_directional(const Scene *scene, uint own, const SamplePairs *random,
                                  Emission *emission)
{
    float share;
    emission->light = directional_light_pick(scene, random_light_choice(random), &share);
    __global const Light *light = scene_light(scene, emission->light);
    float3 to_light = sample_toward_directional(light, random_on_light(random));
    emission->ray = distant_ray(scene->photon_plan, own, to_light, random_direction(random));
    emission->density =
        directional_density(scene, own, emission->ray.origin, emission->ray.direction);
    emission->flux = directional_strength(light) * reciprocal(share);
}

INLINE void emit_from_point(const Scene *scene, uint own, __global const Light *light,
                            const SamplePairs *random, Emission *emission)
{
    __global const PhotonTarget *target = &scene->photon_plan->targets[own];
    float3 origin = LOAD3(light->position), offset = LOAD3(target->center) - origin;
    float widest = point_light_cone_height(light),
          height = aimed_cone_height(target, offset, widest);
    float3 axis = widest < 2.0f ? LOAD3(light->direction) : (float3)(0.0f, 0.0f, 1.0f);
    float3 direction = sample_cone(height > 0.0f ? normalized(offset) : axis,
                                   height > 0.0f ? height : widest, random_direction(random));
    if (is_bulb(light)) {
        Basis basis = basis_around(direction);
        origin +=
            from_local(&basis, sample_cosine_hemisphere(random_on_light(random))) * light->radius;
    }
    emission->ray = (Ray){.origin = origin, .direction = direction};
    emission->density = point_light_density(scene, own, light, direction);
    emission->flux =
        point_light_intensity(scene, light, direction) * cone_falloff(light, direction);
}

INLINE void emit_from_triangle(const Scene *scene, uint own, __global const Light *light,
                               const SamplePairs *random, Emission *emission)
{
    __global const PhotonTarget *target = &scene->photon_plan->targets[own];
    Surface surface = surface_at(scene, light->instance, light->triangle,
                                 sample_triangle(random_on_light(random)), emission->ray.time);
    __global const Material *material = scene_material(scene, surface.triangle.material);
    float3 offset = LOAD3(target->center) - surface.position, direction;
    float height = aimed_cone_height(target, offset, 2.0f);
    if (height > 0.0f) {
        direction = sample_cone(normalized(offset), height, random_direction(random));
    } else {
        bool is_back = (material->flags & MATERIAL_DOUBLE_SIDED) && random_lobe(random).y < 0.5f;
        Basis basis = basis_around(is_back ? -surface.normal : surface.normal);
        direction =
            normalized(from_local(&basis, sample_cosine_hemisphere(random_direction(random))));
    }
    float cosine = dot3(direction, surface.normal);
    if (!emits_toward(material, cosine))
        return;
    emission->ray =
        (Ray){.origin = surface_ray_origin(&surface, direction), .direction = direction};
    emission->density = triangle_light_density(scene, own, light, &surface, direction);
    emission->barycentrics = surface.barycentrics;
    emission->flux = material_emission(scene, material, &surface, cosine) *
                     surface_coverage(scene, material, &surface);
}

INLINE void emit_from_local(const Scene *scene, uint own, const SamplePairs *random,
                            Emission *emission)
{
    __global const PhotonTarget *target = &scene->photon_plan->targets[own];
    LightChance chance = {.real = 1.0f, .for_weights = 1.0f};
    emission->light = light_tree_pick(scene, LOAD3(target->center), 0.0f, target->radius == 0.0f,
                                      random_light_choice(random), &chance);
    if (emission->light == NO_INDEX)
        return;
    __global const Light *light = scene_light(scene, emission->light);
    if (light->kind == LIGHT_TRIANGLE)
        emit_from_triangle(scene, own, light, random, emission);
    else
        emit_from_point(scene, own, light, random, emission);
}

INLINE void emit_light_path(const Scene *scene, const SamplePairs *random, float time,
                            Emission *emission)
{
    __global const PhotonPlan *plan = scene->photon_plan;
    emission->ray.origin = emission->ray.direction = emission->flux = 0.0f;
    emission->ray.time = time;
    emission->density = 0.0f;
    emission->barycentrics = 0.0f;
    emission->light = NO_INDEX;
    uint own = pick_target(plan, random_lobe(random).x);
    if (own < plan->sky_end)
        emit_from_sky(scene, own, random, emission);
    else if (own < plan->directional_end)
        emit_from_directional(scene, own, random, emission);
    else
        emit_from_local(scene, own, random, emission);
    emission->ray.time = time;
    emission->flux *= emission->density > 0x1p-60f ? reciprocal(emission->density) : 0.0f;
}

// `density` of photon/weights.cl, for a path whose x1 is at `point`. `bsdf_pdf` is that with which
// a path from the camera would go on from there to the light.
INLINE float density_against_path_tracer(const Scene *scene, const Emission *emission, float3 point,
                                         float bsdf_pdf)
{
    if (emission->light == NO_INDEX) {
        SkyValues sky = sky_along(scene, vectors_all(point), vectors_all(-emission->ray.direction));
        float light_pdf = LANE_OF(sky.pdf, 0) * scene->header.environment_chance;
        return density_for_area_light(emission->density, light_pdf, bsdf_pdf);
    }
    __global const Light *light = scene_light(scene, emission->light);
    if (bsdf_pdf == 0.0f && (light->hidden_from & RAYS_REFLECTION))
        return FAR_AWAY;
    float chance = scene->header.directional_chance;
    if (light->kind == LIGHT_DIRECTIONAL && has_disc(light))
        return density_for_area_light(emission->density * disc_pdf(light), chance * disc_pdf(light),
                                      bsdf_pdf);
    if (light->kind == LIGHT_DIRECTIONAL)
        return density_for_punctual_light(divide(emission->density, chance), bsdf_pdf);
    if (light->kind == LIGHT_POINT && is_bulb(light))
        return density_for_area_light(emission->density * per_bulb_area(light),
                                      bulb_pdf(scene, light, point), bsdf_pdf);
    if (light->kind == LIGHT_POINT) {
        float3 offset = point - emission->ray.origin;
        float spread = local_light_chance(scene, light, point) * dot3(offset, offset);
        return density_for_punctual_light(divide(emission->density, max_of(spread, 0x1p-80f)),
                                          bsdf_pdf);
    }
    Surface start = surface_at(scene, light->instance, light->triangle, emission->barycentrics,
                               emission->ray.time);
    Ray back = {.origin = point, .direction = -emission->ray.direction};
    return density_for_area_light(emission->density, light_triangle_pdf(scene, light, back, &start),
                                  bsdf_pdf);
}
