// How merging and path tracing share a path, by multiple importance sampling (after Georgiev et
// al., "Light Transport Simulation with Vertex Connection and Merging", 2012).
//
// Count a path's vertices from the light, x0. It can be merged at one vertex only: the first from
// the camera whose direction is wide, or else the last that is not delta. That vertex is never x1,
// since light samples serve there. Between the two, both techniques sample the same BSDFs, so by
// reciprocity the ratio of their densities depends on the ends alone:
//
//   ratio = etendue * density
//
// `etendue` is the area of merging times the projected solid angle of one BSDF sample there.
// `density` is the light paths' number for each unit of etendue, times the share that scattered
// rays have of the path tracer's density at x1. The weights follow by the power heuristic. They sum
// to one whether or not the ratio is exact, as all techniques work it out alike.
#pragma once

#include "lib/scene.cl"
#include "shared/frame_types.h"

// Per steradian. Few photons fall within a lobe that is narrower, so the camera's path goes on.
#define NARROW_PDF 2.0f

INLINE void scene_use_photons(Scene *scene, const FrameConstants *frame,
                              __global const PhotonPlan *plan)
{
    scene->has_photons = frame->photon_use != PHOTONS_OFF;
    scene->photon_plan = plan;
}

// The radius shrinks as the sixth root of the sample's number, which balances bias and noise (Knaus
// and Zwicker, "Progressive Photon Mapping: A Probabilistic Approach", 2011).
INLINE float merge_spread(const Scene *scene, uint sample)
{
    __global const PhotonPlan *plan = scene->photon_plan;
    return plan->spread * power(1.0f + (float)(int)(sample / plan->steady_samples), -1.0f / 6.0f);
}

INLINE float view_distance(const CameraFrame *camera, float3 position)
{
    return camera->orthographic ? 0.0f : length3(position - LOAD3(camera->position));
}

INLINE float merge_radius(const Scene *scene, float spread, float distance)
{
    return max_of(spread * max_of(distance, scene->photon_plan->nearest), 0x1p-22f);
}

// `cosine` is to the geometric normal, and `ior` is that of the medium on the camera's side.
// The result fits in the upper half of a word.
INLINE float merge_etendue(const Scene *scene, float radius, float ior, float cosine, float pdf)
{
    float area = PI * squared(radius * ior) * scene->photon_plan->trust;
    float etendue = clamp_to(divide(area * magnitude(cosine), pdf), 0x1p-70f, 0x1p20f);
    return as_float(as_uint(etendue) & 0xffff0000U);
}

// `density` for a light that rays can hit. A `bsdf_pdf` of zero marks a delta lobe at x1.
INLINE float density_for_area_light(float emitted_density, float light_pdf, float bsdf_pdf)
{
    return bsdf_pdf > 0.0f ? emitted_density * divide(bsdf_pdf, bsdf_pdf + light_pdf)
                           : emitted_density;
}

// For one that they cannot. `emitted_density` is over the area across the beam at x1, and is
// divided by the chance of the light sample.
INLINE float density_for_punctual_light(float emitted_density, float bsdf_pdf)
{
    return bsdf_pdf > 0.0f ? emitted_density * bsdf_pdf : FAR_AWAY;
}

INLINE float merge_ratio(float etendue, float density)
{
    return etendue * clamp_to(density, 0x1p-50f, FAR_AWAY);
}

// Merging has the rest.
INLINE float path_tracing_weight(float ratio)
{
    return reciprocal(1.0f + squared(clamp_to(ratio, 0x1p-30f, 0x1p30f)));
}

// What a path from the camera remembers: in the upper half the etendue of the vertex that it would
// be merged at if it went on, and in the lower half the same before its last vertex. Zero: none.
typedef uint MergeState;
#define MERGE_SETTLED 0x80000000U // No later vertex can take that one's place.

// If the light is sampled from the vertex that comes next.
INLINE float etendue_for_light_sample(MergeState state)
{
    return as_float(state & 0x7fff0000U);
}

// If the path's ray hits the light.
INLINE float etendue_for_hit(MergeState state)
{
    return as_float(state << 16);
}

INLINE MergeState merge_state_passed(MergeState state)
{
    return (state & 0xffff0000U) | (state >> 16 & 0x7fffU);
}

// For a vertex that is not delta, of a path that is not settled.
INLINE MergeState merge_state_moved(MergeState state, float etendue, float pdf)
{
    return (pdf < NARROW_PDF ? MERGE_SETTLED : 0) | as_uint(etendue) | state >> 16;
}
