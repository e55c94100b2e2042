// The density with which light paths start along a ray: a mixture over the plan's targets. It
// counts all the paths of a sample. photon/emit.cl draws from it.
//
// `own` is the target that the ray was aimed at, or NO_INDEX. It counts even if rounding has put
// the ray beside it.
#pragma once

#include "lib/geometry/surface.cl"
#include "lib/light/light_tree.cl"

// A target that takes up more of a light's view than this is not aimed at. Of a sine squared.
#define WIDEST_TARGET 0.75f

INLINE bool line_meets_target(__global const PhotonTarget *target, float3 offset, float3 direction)
{
    float3 across = cross3(offset, direction);
    return dot3(across, across) <= squared(target->radius);
}

INLINE float light_path_count(const Scene *scene)
{
    return (float)(int)scene->photon_plan->path_count;
}

// Over the area across the ray, for a distant light with the targets from `first` to before `end`.
INLINE float distant_density(const Scene *scene, uint first, uint end, uint own, float3 point,
                             float3 direction)
{
    float density = 0.0f;
    for (uint index = first; index < end; index++) {
        __global const PhotonTarget *target = &scene->photon_plan->targets[index];
        if (index == own || line_meets_target(target, LOAD3(target->center) - point, direction))
            density += divide(target->chance, squared(target->radius));
    }
    return density * INVERSE_PI * light_path_count(scene);
}

// Over etendue. `map_pdf` is environment_sample's density.
INLINE float sky_density(const Scene *scene, uint own, float3 point, float3 direction,
                         float map_pdf)
{
    return map_pdf * distant_density(scene, 0, scene->photon_plan->sky_end, own, point, direction);
}

// Over area, and as if there were no other directional light.
INLINE float directional_density(const Scene *scene, uint own, float3 point, float3 direction)
{
    __global const PhotonPlan *plan = scene->photon_plan;
    return distant_density(scene, plan->sky_end, plan->directional_end, own, point, direction);
}

// How a light shines where it is not aimed.
typedef struct {
    float pdf;         // Over solid angle, along the ray.
    float cone_height; // No cone toward a target is used that is wider.
} FreeEmission;

INLINE float point_light_cone_height(__global const Light *light)
{
    return light->cone_scale > 0.0f
               ? clamp_to(1.0f + divide(light->cone_offset, light->cone_scale), 0x1p-24f, 2.0f)
               : 2.0f;
}

// The height of the cone in which a light is aimed at a target, or zero if it shines freely.
INLINE float aimed_cone_height(__global const PhotonTarget *target, float3 offset, float widest)
{
    float radius2 = squared(target->radius), distance2 = dot3(offset, offset);
    if (radius2 == 0.0f || radius2 > WIDEST_TARGET * distance2)
        return 0.0f;
    float height = cone_height_of(max_of(divide(radius2, distance2), 0x1p-40f));
    return height < widest ? height : 0.0f;
}

// Over solid angle, for a ray from a point of the local light with this trail.
INLINE float local_density(const Scene *scene, uint own, uint trail, float3 origin,
                           float3 direction, FreeEmission free)
{
    __global const PhotonPlan *plan = scene->photon_plan;
    float density = 0.0f;
    for (uint index = plan->directional_end; index < plan->target_count; index++) {
        __global const PhotonTarget *target = &plan->targets[index];
        float3 center = LOAD3(target->center), offset = center - origin;
        bool is_met = index == own || (line_meets_target(target, offset, direction) &&
                                       dot3(offset, direction) > 0.0f);
        float height = aimed_cone_height(target, offset, free.cone_height);
        if (height > 0.0f && !is_met)
            continue;
        float chance = light_tree_chance(scene, center, target->radius == 0.0f, trail);
        density += target->chance * chance * (height > 0.0f ? cone_pdf(height) : free.pdf);
    }
    return density * light_path_count(scene);
}

// Over solid angle.
INLINE float point_light_density(const Scene *scene, uint own, __global const Light *light,
                                 float3 direction)
{
    float height = point_light_cone_height(light);
    FreeEmission free = {.pdf = cone_pdf(height), .cone_height = height};
    return local_density(scene, own, light->trail, LOAD3(light->position), direction, free);
}

// Over etendue.
INLINE float triangle_light_density(const Scene *scene, uint own, __global const Light *light,
                                    const Surface *surface, float3 direction)
{
    uint flags = scene_material(scene, surface->triangle.material)->flags;
    float cosine = max_of(magnitude(dot3(direction, surface->normal)), 0x1p-20f);
    FreeEmission free = {.pdf = cosine * (flags & MATERIAL_DOUBLE_SIDED ? 0.5f : 1.0f) * INVERSE_PI,
                         .cone_height = 2.0f};
    return divide(local_density(scene, own, light->trail, surface->position, direction, free),
                  max_of(cosine * surface->area, 0x1p-80f));
}
