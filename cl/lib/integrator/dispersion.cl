// Dispersion, by following one wavelength.
#pragma once

#include "lib/integrator/dimensions.cl"
#include "lib/integrator/path_state.cl"

// From here on the path carries one channel, chosen by its share of the throughput, and has a
// wavelength in that channel's band. Returns the index of refraction there, as glTF defines it.
INLINE float path_disperse(Path *path, Sampler sampler, float ior, float dispersion)
{
    SamplePairs random = sampler_draw(sampler, camera_stage(0));
    float2 u = random_wavelength(&random);
    float3 light = path->throughput;
    float total = light.x + light.y + light.z;
    float pick = u.x * total;
    bool red = pick < light.x;
    bool green = !red && (pick < light.x + light.y || light.z == 0.0f);
    bool blue = !red && !green;
    path->throughput = (float3)(red ? total : 0.0f, green ? total : 0.0f, blue ? total : 0.0f);

    float center_nm = red ? 615.0f : green ? 545.0f : 465.0f;
    float wavelength_nm = center_nm + 100.0f * (u.y - 0.5f);
    float cauchy_term = divide(523655.0f, squared(wavelength_nm)) - 1.5168f;
    return max_of(ior + (ior - 1.0f) * dispersion * 0.05f * cauchy_term, 1.0f);
}
