// Next-event estimation. A light sample adds, if nothing blocks its shadow ray,
//
//   throughput * bsdf |cos| * transmittance * radiance / p_light * power_heuristic(p_light, p_bsdf)
//
// less the share of photon merging.
#pragma once

#include "lib/film/lobe_label.cl"
#include "lib/integrator/mis.cl"
#include "lib/integrator/shading_point.cl"
#include "lib/light/light_sample.cl"
#include "lib/medium/absorption.cl"
#include "lib/medium/phase.cl"

// The sample's weight with its shares. `pdf` is p_bsdf, for a ray that would be inside `media`.
// With `is_sole`, what that ray finds of this light will not be counted.
INLINE float3 incident_light(const Scene *scene, LightSample light, float pdf, Media media,
                             MergeState merge, bool is_sole)
{
    bool is_hidden = is_sole || (light.hidden_from & scattered_ray_kind(scene, media, pdf));
    float3 incident = light.weight * power_heuristic(is_hidden ? 0.0f : light.pdf, pdf);
    float etendue = scene->has_photons ? etendue_for_light_sample(merge) : 0.0f;
    if (etendue > 0.0f && pdf > 0.0f) {
        float density = light.pdf > 0.0f
                            ? density_for_area_light(light.photon_density, light.pdf, pdf)
                            : density_for_punctual_light(light.photon_density, pdf);
        incident *= path_tracing_weight(merge_ratio(etendue, density));
    }
    return incident;
}

INLINE void aim_shadow_ray(const Path *path, float3 origin, Media media, LightSample light,
                           ShadowRay *shadow)
{
    shadow->slot = path->slot;
    shadow->ray.origin = origin;
    shadow->ray.direction = light.distant ? light.direction : light.target - origin;
    shadow->ray.time = path->ray.time;
    shadow->limit = light.distant ? FAR_AWAY : 1.0f - 0x1p-18f;
    shadow->media = media;
}

// Sets up the shadow ray, and tells whether it is worth tracing.
INLINE bool connect_to_light(const Scene *scene, const Path *path, const ShadingPoint *point,
                             LightSample light, ShadowRay *shadow)
{
    float3 wi = to_local(&point->basis, light.direction);
    bool crosses = bsdf_crosses(&point->bsdf, wi);
    if (!(max_component(light.weight) > 0.0f))
        return false;
    BsdfEval scattering = bsdf_evaluate(&point->bsdf, wi);
    Media media = crosses ? point->media_beyond : path->media;
    MergeState merge = is_on_own_side(point, light.direction, crosses) ? path->merge : 0;
    bool is_sole = false;
    if (has_passes(scene, PATH_LAYERS)) {
        Label label = label_at_surface(scene, path->slot, &point->bsdf, wi, scattering.value);
        label_store(scene, path->slot, PASS_SHADOW_LABEL, label_of_group(label, light.group));
        // The background takes the sky's place.
        if (light.is_sky && (label.bits & LABEL_SEES_THROUGH) &&
            has_passes(scene, LAYER_BIT(LAYER_TRANSPARENCY)))
            return false;
        // A scattered ray that is blocked cannot tell which lamp it would have hit.
        is_sole = (label.bits & LABEL_LEAVES_CATCHER) && !light.distant;
    }
    shadow->light = path->throughput * scattering.value *
                    incident_light(scene, light, scattering.pdf, media, merge, is_sole);
    if (!(max_component(shadow->light) > 0.0f))
        return false;
    aim_shadow_ray(path, shading_point_ray_origin(scene, point, light.direction, crosses), media,
                   light, shadow);
    if (absorbs_at_shading(scene, media) && !light.distant)
        shadow->light *=
            medium_transmittance(medium_material(scene, media), length3(shadow->ray.direction));
    return max_component(shadow->light) > 0.0f;
}

// The same from a point of the path's ray, in a medium with this anisotropy.
INLINE bool connect_in_medium(const Scene *scene, const Path *path, float3 point, float g,
                              LightSample light, ShadowRay *shadow)
{
    if (!(max_component(light.weight) > 0.0f))
        return false;
    float phase = phase_value(g, dot3(path->ray.direction, light.direction));
    shadow->light = path->throughput * phase *
                    incident_light(scene, light, phase, path->media, path->merge, false);
    aim_shadow_ray(path, point, path->media, light, shadow);
    return max_component(shadow->light) > 0.0f;
}

INLINE void label_shadow_in_medium(const Scene *scene, uint slot, uint group)
{
    if (has_passes(scene, PATH_LAYERS))
        label_store(
            scene, slot, PASS_SHADOW_LABEL,
            label_of_group(label_collided(label_load(scene, slot, PASS_PATH_LABEL)), group));
}
