// Rays through the image.
#pragma once

#include "lib/film/passes.cl"
#include "lib/film/pixel.cl"
#include "lib/integrator/dimensions.cl"
#include "lib/integrator/path_state.cl"
#include "lib/math/sampling.cl"
#include "shared/filter.h"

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

// The depth of a step of length 1 along a ray. A panorama's clipping planes are spheres.
INLINE float camera_depth(const CameraFrame *camera, float3 direction)
{
    return camera->panorama ? 1.0f : dot3(direction, LOAD3(camera->forward));
}

INLINE RayQuery path_query(const Scene *scene, const FrameConstants *frame, const Path *path,
                           uint bounce)
{
    const CameraFrame *camera = &frame->camera;
    float limit = FAR_AWAY;
    if (!bounce && camera->far_plane > 0.0f)
        limit = divide(camera->far_plane - camera->near_plane,
                       camera_depth(camera, path->ray.direction));
    RayQuery query = query_start(path->ray, limit, false);
    query.kind = path_ray_kind(scene, path, bounce);
    if (bounce &&
        label_has(scene, CATCHER_LAYERS, path->slot, PASS_PATH_LABEL, LABEL_LEAVES_CATCHER))
        query.kind |= RAYS_FROM_CATCHER;
    return query;
}

// Photons only serve a path that sees the scene at their own time, so all of a sample share one.
INLINE float shared_time(const FrameConstants *frame, uint sample)
{
    SamplePairs random = sampler_draw(sampler_start(~frame->seed, 0, 0, sample), camera_stage(0));
    return frame->camera.is_instant ? 0.0f : 2.0f * random_time(&random) - 1.0f;
}

// From the pixel's corner.
INLINE float2 place_in_pixel(const CameraFrame *camera, float2 u)
{
    if (camera->filter_radius == 0.0f)
        return u;
    FilterOffset offset = sample_filter(camera->filter, u.x, u.y);
    return 0.5f + (float2)(offset.x, offset.y) * camera->filter_radius;
}

typedef struct {
    float3 position, forward, right, up;
} CameraPose;

#define MOVED(field)                                                                               \
    ((time > 0.0f ? LOAD3(camera->motion[1].field) : LOAD3(camera->motion[0].field)) *             \
     magnitude(time))

INLINE CameraPose camera_pose(const CameraFrame *camera, float time)
{
    CameraPose pose = {.position = LOAD3(camera->position),
                       .forward = LOAD3(camera->forward),
                       .right = LOAD3(camera->right),
                       .up = LOAD3(camera->up)};
    if (camera->moves) {
        pose.position += MOVED(position);
        pose.forward += MOVED(forward);
        pose.right += MOVED(right);
        pose.up += MOVED(up);
    }
    return pose;
}

// Turns the camera toward a point of its panorama. The eyes then stay beside each other.
INLINE void turn_to_panorama(CameraPose *pose, float across, float upward)
{
    SineCosine longitude = sine_cosine_of_turns(0.5f * across);
    SineCosine latitude = sine_cosine_of_turns(0.25f * upward);
    float3 right = normalized(pose->right), up = normalized(pose->up);
    float3 level = pose->forward * longitude.cosine + right * longitude.sine;
    pose->right = (right * longitude.cosine - pose->forward * longitude.sine) * PI;
    pose->up = up * latitude.cosine - level * latitude.sine;
    pose->forward = level * latitude.cosine + up * latitude.sine;
}

// `random` is the camera's set 0. The ray through the centre of pixel and lens uses none of it.
INLINE Ray camera_ray(const FrameConstants *frame, SamplePairs random, Pixel pixel, uint sample,
                      bool is_center)
{
    const CameraFrame *camera = &frame->camera;
    float2 jitter =
        is_center ? 0.5f : place_in_pixel(camera, random_in_pixel(&random)) * frame->footprint;
    float across =
        ((float)(int)pixel.x + jitter.x) * frame->pixel_size[0] - 1.0f + camera->shift[0];
    float upward =
        1.0f - ((float)(int)pixel.y + jitter.y) * frame->pixel_size[1] + camera->shift[1];
    Ray ray;
    ray.time = 2.0f * random_time(&random) - 1.0f;
    if (HAS_FEATURE(FEATURE_MOTION) && frame->shares_time)
        ray.time = shared_time(frame, sample);
    if (is_center || camera->is_instant)
        ray.time = 0.0f;
    CameraPose pose = camera_pose(camera, ray.time);
    float3 on_plane = pose.right * across + pose.up * upward;
    if (camera->panorama) {
        turn_to_panorama(&pose, across, upward);
        on_plane = 0.0f;
    }
    float side = pixel.eye ? 1.0f : -1.0f;
    ray.origin = pose.position + pose.right * (side * camera->eye_offset);
    ray.direction = pose.forward - pose.right * (side * camera->eye_skew);
    if (camera->orthographic)
        ray.origin += on_plane;
    else
        ray.direction += on_plane;

    if (camera->lens_radius > 0.0f && !is_center) {
        float2 disk = sample_disk(random_on_lens(&random)) * camera->lens_radius;
        float3 on_lens = normalized(pose.right) * disk.x + normalized(pose.up) * disk.y;
        ray.origin += on_lens;
        ray.direction = ray.direction * camera->focus_distance - on_lens;
    }
    ray.direction = normalized(ray.direction);
    if (camera->near_plane > 0.0f)
        ray.origin +=
            ray.direction * divide(camera->near_plane, camera_depth(camera, ray.direction));
    return ray;
}

// Its media are left to path_enter_camera_media.
INLINE void path_start_at_camera(Path *path, const FrameConstants *frame, SamplePairs random,
                                 Pixel pixel, uint sample, uint slot)
{
    path_start(path, camera_ray(frame, random, pixel, sample, false), slot);
    path->free_path = random_first_free_path(&random);
}
