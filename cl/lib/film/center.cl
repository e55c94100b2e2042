// The layers that cannot be averaged: depth, ids and motion, as seen through a pixel's centre.
#pragma once

#include "lib/film/mattes.cl"
#include "lib/film/sums.cl"
#include "lib/geometry/tie.cl"
#include "lib/integrator/camera.cl"

// In pixels, to the right and up. A `weight` of zero makes the point a direction.
INLINE float2 project_to_image(const FrameConstants *frame, uint eye, float3 point, float weight,
                               float time)
{
    const CameraFrame *camera = &frame->camera;
    CameraPose pose = camera_pose(camera, time);
    float3 position = pose.position + pose.right * (eye ? camera->eye_offset : -camera->eye_offset);
    float3 offset = point - position * weight;
    float x = divide(dot3(offset, pose.right), dot3(pose.right, pose.right));
    float y = divide(dot3(offset, pose.up), dot3(pose.up, pose.up));
    float depth = dot3(offset, pose.forward);
    if (camera->panorama) {
        float level = square_root(squared(x * PI) + squared(depth));
        y = arc_tangent2(y * (0.5f * PI), level) * (2.0f * INVERSE_PI);
        x = arc_tangent2(x * PI, depth) * INVERSE_PI;
    } else if (!camera->orthographic) {
        x = divide(x, max_of(depth, 0x1p-20f));
        y = divide(y, max_of(depth, 0x1p-20f));
    }
    return (float2)(divide(x, frame->pixel_size[0]), divide(y, frame->pixel_size[1]));
}

// Signs of zero and denormals may differ between devices.
INLINE ulong motion_bits(float pixels)
{
    return magnitude(pixels) > 0x1p-20f ? as_uint(pixels) : 0;
}

// To where the point was a frame ago, and from where it will be in a frame, as Blender has them.
INLINE void store_motion(const Scene *scene, const FrameConstants *frame, uint eye, Ray ray,
                         Hit hit, __global ulong *channels)
{
    float2 before = 0.0f;
    for (int step = 0; step < 3; step++) {
        float time = (float)(step - 1);
        bool is_far = hit.triangle == NO_INDEX;
        float3 point =
            is_far ? ray.direction
                   : surface_at(scene, hit.instance, hit.triangle, hit.barycentrics, time).position;
        float2 place = project_to_image(frame, eye, point, is_far ? 0.0f : 1.0f, time);
        float2 change = before - place;
        float width = divide(2.0f, frame->pixel_size[0]);
        if (frame->camera.panorama && magnitude(change.x) > 0.5f * width)
            change.x += change.x > 0.0f ? -width : width;
        if (step) {
            channels[2 * step - 2] = motion_bits(change.x * frame->camera.time_per_frame);
            channels[2 * step - 1] = motion_bits(change.y * frame->camera.time_per_frame);
        }
        before = place;
    }
}

INLINE void store_center(const Scene *scene, const FrameConstants *frame, uint eye, Ray ray,
                         Hit hit, __global UnitTally *tally, uint index)
{
    if (frame->layers & LAYER_BIT(LAYER_MOTION))
        store_motion(scene, frame, eye, ray, hit, pixel_layer(tally, frame, index, LAYER_MOTION));
    if (hit.triangle == NO_INDEX)
        return;
    Surface surface = surface_of(scene, hit);
    float depth = dot3(surface.position - ray.origin,
                       frame->camera.panorama ? ray.direction : LOAD3(frame->camera.forward));
    depth = (depth + frame->camera.near_plane) * scene->header.length_unit;
    if (frame->layers & LAYER_BIT(LAYER_DEPTH))
        *pixel_layer(tally, frame, index, LAYER_DEPTH) = as_uint(max_of(depth, 0x1p-126f));
    if (frame->layers & LAYER_BIT(LAYER_OBJECT))
        *pixel_layer(tally, frame, index, LAYER_OBJECT) =
            object_id(scene, hit.instance, surface.triangle);
    if (frame->layers & LAYER_BIT(LAYER_MATERIAL))
        *pixel_layer(tally, frame, index, LAYER_MATERIAL) = 1 + surface.triangle.material;
}
