// Next-event estimation. A light sample adds, if nothing blocks its shadow ray,
//
//   throughput * bsdf |cos| * transmittance * radiance / p_light * power_heuristic(p_light, p_bsdf)
//
// less the share of photon merging.
#pragma once

#include "lib/integrator/mis.cl"
#include "lib/integrator/shading_point.cl"
#include "lib/light/light_sample.cl"
#include "lib/medium/absorption.cl"

// Sets up the shadow ray, and tells whether it is worth tracing.
INLINE bool connect_to_light(const Scene *scene, const Path *path, const ShadingPoint *point,
                             LightSample light, ShadowRay *shadow)
{
    float3 wi = to_local(&point->basis, light.direction);
    bool crosses = bsdf_crosses(&point->bsdf, wi);
    if (!(max_component(light.weight) > 0.0f))
        return false;
    BsdfEval scattering = bsdf_evaluate(&point->bsdf, wi);
    float3 incident = light.weight * power_heuristic(light.pdf, scattering.pdf);
    float etendue = scene->has_photons ? etendue_for_light_sample(path->merge) : 0.0f;
    if (etendue > 0.0f && scattering.pdf > 0.0f &&
        is_on_own_side(point, light.direction, crosses)) {
        float density =
            light.pdf > 0.0f
                ? density_for_area_light(light.photon_density, light.pdf, scattering.pdf)
                : density_for_punctual_light(light.photon_density, scattering.pdf);
        incident *= path_tracing_weight(merge_ratio(etendue, density));
    }
    shadow->light = path->throughput * scattering.value * incident;
    if (!(max_component(shadow->light) > 0.0f))
        return false;
    shadow->slot = path->slot;
    shadow->ray.origin = shading_point_ray_origin(scene, point, light.direction, crosses);
    shadow->ray.direction = light.distant ? light.direction : light.target - shadow->ray.origin;
    shadow->limit = light.distant ? FAR_AWAY : 1.0f - 0x1p-18f;
    Media media = crosses ? point->media_beyond : path->media;
    if (is_in_medium(media) && !light.distant)
        shadow->light *=
            medium_transmittance(medium_material(scene, media), length3(shadow->ray.direction));
    return max_component(shadow->light) > 0.0f;
}
