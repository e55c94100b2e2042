// Rays through the image. The pixel filter is a box, one pixel wide.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/integrator/dimensions.cl"
#include "lib/math/sampling.cl"

#define CAUTIOUS_STRAY_CHANCE 0.5f

INLINE float4 camera_viewpoint(const CameraFrame *camera)
{
    return camera->orthographic ? (float4)(-LOAD3(camera->forward), 0.0f)
                                : (float4)(LOAD3(camera->position), 1.0f);
}

// Sets what the frame decides about the scene.
INLINE void scene_begin_frame(Scene *scene, const FrameConstants *frame)
{
    scene->viewpoint = camera_viewpoint(&frame->camera);
    scene->header.environment_chance = frame->source_chances[SOURCE_SKY];
    scene->header.directional_chance = frame->source_chances[SOURCE_DIRECTIONAL];
    scene->header.local_chance = frame->source_chances[SOURCE_LOCAL];
    scene->follows_portals = frame->portal_use == PORTALS_TRUSTED;
    if (frame->portal_use == PORTALS_OFF)
        scene->header.portal_count = 0;
    if (frame->portal_use == PORTALS_CAUTIOUS)
        scene->header.stray_chance = CAUTIOUS_STRAY_CHANCE;
}

// How far a path's ray may go.
INLINE float ray_limit(const FrameConstants *frame, Ray ray, uint bounce)
{
    const CameraFrame *camera = &frame->camera;
    if (bounce || camera->far_plane == 0.0f)
        return FAR_AWAY;
    return divide(camera->far_plane - camera->near_plane,
                  dot3(ray.direction, LOAD3(camera->forward)));
}

// `random` is the camera's set 0.
INLINE Ray camera_ray(const FrameConstants *frame, SamplePairs random, uint x, uint y, uint eye)
{
    const CameraFrame *camera = &frame->camera;
    float2 jitter = random_in_pixel(&random) * frame->footprint;
    float across = ((float)(int)x + jitter.x) * frame->pixel_size[0] - 1.0f;
    float upward = 1.0f - ((float)(int)y + jitter.y) * frame->pixel_size[1];
    float3 right = LOAD3(camera->right), up = LOAD3(camera->up);
    float3 on_plane = right * across + up * upward;
    float side = eye ? 1.0f : -1.0f;

    Ray ray;
    ray.origin = LOAD3(camera->position) + right * (side * camera->eye_offset);
    ray.direction = LOAD3(camera->forward) - right * (side * camera->eye_skew);
    if (camera->orthographic)
        ray.origin += on_plane;
    else
        ray.direction += on_plane;

    if (camera->lens_radius > 0.0f) {
        float2 disk = sample_disk(random_on_lens(&random)) * camera->lens_radius;
        float3 on_lens = normalized(right) * disk.x + normalized(up) * disk.y;
        ray.origin += on_lens;
        ray.direction = ray.direction * camera->focus_distance - on_lens;
    }
    ray.direction = normalized(ray.direction);
    if (camera->near_plane > 0.0f)
        ray.origin +=
            ray.direction * divide(camera->near_plane, dot3(ray.direction, LOAD3(camera->forward)));
    return ray;
}
