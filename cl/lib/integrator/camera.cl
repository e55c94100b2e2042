// Rays through the image. The pixel filter is a box, one pixel wide.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/integrator/dimensions.cl"
#include "lib/math/sampling.cl"

INLINE float4 camera_viewpoint(const CameraFrame *camera)
{
    return camera->orthographic ? (float4)(-LOAD3(camera->forward), 0.0f)
                                : (float4)(LOAD3(camera->position), 1.0f);
}

// `random` is the camera's set 0.
INLINE Ray camera_ray(const FrameConstants *frame, SamplePairs random, uint x, uint y, uint eye)
{
    const CameraFrame *camera = &frame->camera;
    float2 jitter = random_in_pixel(&random);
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
    return ray;
}
