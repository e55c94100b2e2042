// Interference in a thin film over a base, integrated over the spectrum in closed form (Belcour
// and Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence",
// 2017), with the simplifications of KHR_materials_iridescence.
#pragma once

#include "lib/math/vector.cl"
#include "shared/fresnel.h"

// One Gaussian of the paper's fit to the eye's response, in the Fourier domain.
INLINE float response_term(float weight, float waves_per_nm, float spread_per_nm2, float path_nm)
{
    return weight * sine_cosine_of_turns(waves_per_nm * path_nm).cosine *
           exponential2(-spread_per_nm2 * squared(path_nm));
}

// The colour of the interference between two waves whose paths differ by this much.
INLINE float3 interference_color(float path_nm)
{
    float x = response_term(0.8466f, 1.6810e-3f, 2.4649e-7f, path_nm) +
              response_term(0.1539f, 2.2399e-3f, 2.5791e-7f, path_nm);
    float y = response_term(1.0002f, 1.7953e-3f, 5.2995e-7f, path_nm);
    float z = response_term(1.0011f, 2.2084e-3f, 3.7659e-7f, path_nm);
    // To Rec. 709, scaled so that an even spectrum is white.
    return (float3)(2.68966f, -1.02211f, 0.06122f) * x +
           (float3)(-1.27586f, 1.97829f, -0.22449f) * y +
           (float3)(-0.41379f, 0.04382f, 1.16327f) * z;
}

// `interference` is for one round trip through the film, and for two.
INLINE float film_channel(float base_f0, float film_ior, float top, float cos_inside,
                          float2 interference)
{
    float root = square_root(min_of(base_f0, 0.9999f));
    float base_ior = divide(1.0f + root, 1.0f - root);
    float bottom =
        lerp(reflectance_at_normal(divide(base_ior, film_ior)), 1.0f, schlick_weight(cos_inside));
    float round_trip = clamp_to(top * bottom, 1e-5f, 0.9999f);
    float from_below = divide(squared(1.0f - top) * bottom, 1.0f - round_trip);
    // The two reflections within the film differ by half a period if only one meets a denser
    // medium.
    float amplitude = base_ior < film_ior ? square_root(round_trip) : -square_root(round_trip);
    return saturated(top + from_below +
                     2.0f * (from_below - (1.0f - top)) * amplitude *
                         (interference.x + amplitude * interference.y));
}

INLINE float3 thin_film_reflectance(float3 base_f0, float film_ior, float thickness_nm,
                                    float cosine)
{
    // A film of no thickness fades away.
    float presence = saturated(thickness_nm * 33.0f);
    film_ior = lerp(1.0f, film_ior, presence);
    float cos_inside = refracted_cosine(cosine, film_ior);
    float top = lerp(reflectance_at_normal(film_ior), 1.0f, schlick_weight(cosine));
    float path_nm = 2.0f * film_ior * thickness_nm * cos_inside;
    float3 once = interference_color(path_nm), twice = interference_color(2.0f * path_nm);
    return (float3)(film_channel(base_f0.x, film_ior, top, cos_inside, (float2)(once.x, twice.x)),
                    film_channel(base_f0.y, film_ior, top, cos_inside, (float2)(once.y, twice.y)),
                    film_channel(base_f0.z, film_ior, top, cos_inside, (float2)(once.z, twice.z)));
}
