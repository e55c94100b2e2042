// Where merging leaves its radiance for the path tracer, which starts each sample with it.
#pragma once

#include "shared/frame_types.h"
#include "shared/photon_types.h"

// `pixel` and `sample` are counted within the unit.
INLINE uint merged_index(uint pixel, uint sample, uint sample_count)
{
    return sizeof(PhotonPlan) / sizeof(float4) + pixel * sample_count + sample;
}

INLINE float3 merged_radiance(const FrameConstants *frame, __global const PhotonPlan *plan,
                              uint pixel, uint sample, uint sample_count)
{
    if (frame->photon_use == PHOTONS_OFF)
        return 0.0f;
    return ((__global const float4 *)plan)[merged_index(pixel, sample, sample_count)].xyz;
}
