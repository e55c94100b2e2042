// Rough samples of a packed scene's lights on the host, in luminance and without textures.
#pragma once

#include "pack/pack.h"
#include "shared/exact_math.h"

typedef struct {
    SourceKind kind;
    Vec3 direction;    // Toward the light.
    double distance;   // Infinite for a distant one.
    double irradiance; // Across the ray, over the sample's chance. Zero: no sample.
    double pdf;        // Over solid angle; infinite for a light that rays cannot hit.
} HostLightSample;

// The same key gives the same sample on every machine.
HostLightSample host_light_sample(const PackedScene *packed, Vec3 point, uint32_t key);
