// Where instances and vertices are at a time.
#pragma once

#include "lib/math/transform.cl"
#include "lib/scene.cl"

INLINE bool instance_moves(__global const Instance *instance)
{
    return HAS_FEATURE(FEATURE_MOTION) && instance->motion;
}

INLINE bool instance_deforms(const Scene *scene, uint instance)
{
    return HAS_FEATURE(FEATURE_MOTION) && scene_instance(scene, instance)->deforms;
}

INLINE Affine motion_key(const Scene *scene, uint index)
{
    return load_affine(SCENE_RECORD(scene, MotionKey, SECTION_MOTION_KEYS, index)->to_world[0]);
}

INLINE Affine instance_to_world(const Scene *scene, uint index, float time)
{
    __global const Instance *instance = scene_instance(scene, index);
    if (!instance_moves(instance))
        return load_affine(instance->to_world[0]);
    float place = (time + 1.0f) * (0.5f * MOTION_STEPS);
    int step = min((int)place, MOTION_STEPS - 1);
    Affine from = motion_key(scene, instance->motion - 1 + step);
    Affine to = motion_key(scene, instance->motion + step);
    float amount = place - (float)step;
    return (Affine){.x = from.x + (to.x - from.x) * amount,
                    .y = from.y + (to.y - from.y) * amount,
                    .z = from.z + (to.z - from.z) * amount};
}

INLINE Affine instance_to_object(const Scene *scene, uint index, float time)
{
    __global const Instance *instance = scene_instance(scene, index);
    if (!instance_moves(instance))
        return load_affine(instance->to_object[0]);
    Affine to_world = instance_to_world(scene, index, time);
    return affine_inverse(&to_world);
}

// In the instance's own space.
INLINE float3 vertex_position(const Scene *scene, uint instance, uint vertex, float time)
{
    float3 position = LOAD3(scene_vertex(scene, vertex)->position);
    if (!instance_deforms(scene, instance))
        return position;
    uint index = vertex + scene_instance(scene, instance)->vertex_motion_offset;
    __global const VertexMotion *motion =
        SCENE_RECORD(scene, VertexMotion, SECTION_VERTEX_MOTIONS, index);
    return position + LOAD3(motion->offsets[time > 0.0f ? 1 : 0]) * magnitude(time);
}
