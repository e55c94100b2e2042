// All that a path carries from one event to the next, for both kernel structures. To add a field,
// add a row: see state.cl. The host asks the built kernels how much memory a path takes.
//
// Beside it, functions take `bounce`: the number of scattering events of any kind before the path's
// ray. It picks the random numbers, and is the same for all paths in a round of the wavefront. A
// count of one kind of event is a field.
#pragma once

#include "lib/integrator/state.cl"
#include "lib/medium/nesting.cl"
#include "lib/photon/weights.cl"
#include "shared/frame_types.h"

// clang-format off

// What the camera sets, and tracing does not change. A wavefront starts by writing only these.
#define PATH_CAMERA_FIELDS(FIELD)                                                                  \
    /* The sample that it adds to, in the wavefront's batch or the loop's pool. */                 \
    FIELD(uint,   slot,       ALWAYS, NO_INDEX)                                                    \
    FIELD(Ray,    ray,        ALWAYS, (Ray){0})                                                    \
    /* Decides how far the ray gets in its first medium. Below zero: a hash of it does. */         \
    FIELD(float,  free_path,  FEATURE_MEDIA, -1.0f)                                                \
    /* Of the event that made the ray; zero from the camera or a delta lobe. */                    \
    FIELD(float,  pdf,        ALWAYS, 0.0f)

#define PATH_FIELDS(FIELD)                                                                         \
    PATH_CAMERA_FIELDS(FIELD)                                                                      \
    FIELD(float3, throughput, ALWAYS, 1.0f)                                                        \
    /* A MergeState. Without photons it stays zero. */                                             \
    FIELD(uint,   merge,      ALWAYS, 0)                                                           \
    /* Those of its events that do not count against the limit on bounces. */                      \
    FIELD(uint,   free_events, FEATURE_SOLIDS, 0)                                                  \
    FIELD(uint,   walk_steps,  FEATURE_MEDIA, 0)                                                   \
    /* The solids that the ray is inside: see medium/nesting.cl. */                                \
    FIELD(uint4,  media,       FEATURE_SOLIDS, NO_INDEX)

#define SHADOW_RAY_FIELDS(FIELD)                                                                   \
    FIELD(uint,   slot,       ALWAYS, 0)                                                           \
    FIELD(Ray,    ray,        ALWAYS, (Ray){0})                                                    \
    /* In lengths of the ray's direction. */                                                       \
    FIELD(float,  limit,      ALWAYS, 0.0f)                                                        \
    FIELD(uint4,  media,      FEATURE_MEDIA, NO_INDEX)                                             \
    /* What it adds to the sample, if nothing blocks it. */                                        \
    FIELD(float3, light,      ALWAYS, 0.0f)

// clang-format on

DEFINE_STATE(Path, path, PATH_FIELDS)
DEFINE_STATE(ShadowRay, shadow_ray, SHADOW_RAY_FIELDS)

INLINE void path_start(Path *path, Ray ray, uint slot)
{
    path_reset(path);
    path->ray = ray;
    path->slot = slot;
}

INLINE void path_enter_camera_media(Path *path, const CameraFrame *camera)
{
    if (HAS_FEATURE(FEATURE_SOLIDS) && camera->in_media)
        path->media =
            (uint4)(camera->media[0], camera->media[1], camera->media[2], camera->media[3]);
}

// Whether the path may only collect emission where its ray ends.
INLINE bool is_at_bounce_limit(const FrameConstants *frame, const Path *path, uint bounce)
{
    uint counted = HAS_FEATURE(FEATURE_SOLIDS) ? bounce - path->free_events : bounce;
    return counted == frame->bounces || bounce == frame->rounds;
}

// Each bounce that is left keeps a round for itself.
INLINE bool has_free_events(const FrameConstants *frame, const Path *path)
{
    return frame->glass_is_free && path->free_events < frame->rounds - frame->bounces;
}

// Of a ray that a lobe sends out with this density. Nothing is hidden from one inside a solid with
// a surface, which it must be able to leave.
INLINE uint scattered_ray_kind(const Scene *scene, Media media, float pdf)
{
    if (!HAS_FEATURE(FEATURE_HIDING | FEATURE_LAMP_SHAPES))
        return 0;
    if (is_in_medium(media) && !(medium_material(scene, media)->flags & MATERIAL_BOUNDARY))
        return 0;
    return pdf > 0.0f && pdf < NARROW_PDF ? RAYS_SHADOW : RAYS_REFLECTION;
}

INLINE uint path_ray_kind(const Scene *scene, const Path *path, uint bounce)
{
    return bounce ? scattered_ray_kind(scene, path->media, path->pdf) : RAYS_CAMERA;
}
