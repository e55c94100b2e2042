// Where merging leaves its radiance for the path tracer, which starts each sample with it.
#pragma once

#include "shared/frame_types.h"
#include "shared/photon_types.h"

// `pixel` and `sample` are counted within the unit.
INLINE ulong merged_index(const FrameConstants *frame, uint pixel, uint sample, uint sample_count)
{
    return sizeof(PhotonPlan) / sizeof(float4) +
           (ulong)(pixel * sample_count + sample) * (1 + pass_count(frame->layers));
}

// The sample's radiance, and behind it its passes. Null without photons.
INLINE __global const float4 *merged_light(const FrameConstants *frame,
                                           __global const PhotonPlan *plan, uint pixel, uint sample,
                                           uint sample_count)
{
    if (frame->photon_use == PHOTONS_OFF)
        return 0;
    return (__global const float4 *)plan + merged_index(frame, pixel, sample, sample_count);
}
