// What both the light sample and the scattered ray need to know of a hit.
#pragma once

#include "lib/bsdf/layers.cl"
#include "lib/integrator/boundary.cl"
#include "lib/integrator/path_state.cl"

typedef struct {
    Surface surface;
    float3 facing; // The geometric normal on the viewer's side.
    Basis basis;   // The shading frame.
    Bsdf bsdf;
    Media media_beyond; // What a ray that crosses the surface is inside.
} ShadingPoint;

// Tilts a shading normal just enough for the mirror direction to clear the real surface.
// Otherwise grazing views of smooth or mapped normals turn black.
INLINE float3 valid_reflection_normal(float3 normal, float3 geometric, float3 view)
{
    float3 mirror = reflected(view, normal);
    float height = dot3(mirror, geometric);
    float least = min_of(0.9f * dot3(view, geometric), 0.01f);
    if (height >= least && dot3(normal, view) > 0.0f)
        return normal;
    float3 lifted = normalized(mirror + geometric * max_of(least - height, 0.0f));
    float3 halfway = view + lifted;
    return dot3(halfway, halfway) > 0x1p-20f ? normalized(halfway) : geometric;
}

// Fills in the rest of a point whose `surface` and `media_beyond` are set. `behind`: `view`, the
// way to the viewer, is on its back.
INLINE void shading_point_complete(ShadingPoint *point, const Scene *scene,
                                   __global const Material *material, const LocalMaterial *here,
                                   float3 view, bool behind, bool after_non_delta)
{
    const Surface *surface = &point->surface;
    point->facing = behind ? -surface->normal : surface->normal;
    float3 normal =
        valid_reflection_normal(behind ? -here->normal : here->normal, point->facing, view);
    point->basis = HAS_FEATURE(FEATURE_ANISOTROPY) && here->anisotropy > 0.0f
                       ? material_anisotropy_basis(scene, material, here, surface, normal)
                       : basis_around(normal);
    float3 wo = to_local(&point->basis, view);
    wo.z = max_of(wo.z, 0x1p-14f);
    float3 coat_normal = valid_reflection_normal(behind ? -here->coat_normal : here->coat_normal,
                                                 point->facing, view);
    bool stopped_at_pane = acts_as_pane(material, after_non_delta);
    point->bsdf =
        bsdf_create(scene, here, wo, to_local(&point->basis, coat_normal), behind, stopped_at_pane);
}

// Whether a direction is on the side of the real surface that its lobe says. Light paths hold no
// other, so the path tracer has those to itself.
INLINE bool is_on_own_side(const ShadingPoint *point, float3 direction, bool crosses)
{
    return (dot3(direction, point->facing) < 0.0f) == crosses;
}

// A ray starts on the side that its lobe says. Shading normals can send it into the real surface,
// which it then hits again, so no light is lost. Such a ray starts from the curved surface that
// the normals imply, or a coarse mesh would shadow itself in steps.
INLINE float3 shading_point_ray_origin(const Scene *scene, const ShadingPoint *point,
                                       float3 direction, bool crosses)
{
    float3 start = surface_ray_origin(&point->surface, crosses ? -point->facing : point->facing);
    if (!crosses && dot3(direction, point->facing) < 0.0f)
        start += surface_terminator_offset(scene, &point->surface, point->facing);
    return start;
}
