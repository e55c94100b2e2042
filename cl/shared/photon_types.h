// Photon merging: what the host plans for a view, and the memory that its kernels need.
#pragma once

#include "shared/portable.h"

// A probe shows no picture, but the figures at the end of photon/merge.cl.
enum { PHOTONS_OFF, PHOTONS_ON, PHOTONS_PROBE };

#define MOST_PHOTON_TARGETS 24

// A sphere at which some of the light paths are aimed.
typedef struct ALIGNED {
    float center[3];
    float
        radius; // Zero, for local lights only: none. They are chosen by strength and shine freely.
    float chance;
    float padding[3];
} PhotonTarget;
ASSERT_SIZE(PhotonTarget, 32);

// In a path tracer's buffer, merged light follows for each sample of the unit: see merged.cl.
typedef struct ALIGNED {
    float scene_center[3], scene_radius;
    uint32_t path_count; // Light paths for each sample of the image: a power of two.
    // The first sample's radius of merging is `spread` times the distance from the camera, or times
    // `nearest` if that is more.
    float spread, nearest;
    float trust; // A factor on the density of merging, in MIS weights alone.
    // The sky's targets come first, then those of directional lights, then those of local ones.
    uint32_t sky_end, directional_end, target_count;
    uint32_t lamps_in_solids; // Light paths must find out what they start in.
    uint32_t steady_samples;  // The radius shrinks after each run of so many.
    uint32_t padding[3];
    PhotonTarget targets[MOST_PHOTON_TARGETS];
} PhotonPlan;
ASSERT_SIZE(PhotonPlan, 64 + 32 * MOST_PHOTON_TARGETS);

// So that radii differ by less than two levels of the map within one radius: see photon/map.cl.
#define WIDEST_PHOTON_SPREAD 0.03f
#define MOST_LIGHT_PATHS (1U << 19)

#define PHOTONS_PER_PATH 4 // The most that it leaves.
#define PHOTON_BYTES 48
#define PHOTON_BUCKET_BYTES 64 // A map has as many buckets as light paths.

// The light paths or camera paths of one launch, and the maps that they use.
typedef struct {
    uint32_t first_item, item_count;
    uint32_t first_sample;                                      // That of item 0.
    uint32_t first_held;                                        // That of the first map.
    uint32_t unit_first_sample, unit_sample_count, pixel_count; // Of the whole unit.
    uint32_t padding;
} PhotonBatch;
ASSERT_SIZE(PhotonBatch, 32);
