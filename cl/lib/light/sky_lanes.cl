// Between single paths and the SIMD lanes in which the sky is sampled.
#pragma once

#include "lib/light/light_sample.cl"
#include "lib/light/sky.cl"

// One lane of PortalSamples.
typedef struct {
    float3 direction;
    float inverse_pdf, mis_pdf;
} PortalSample;

// `choice` is below the environment's chance. `normal` is on the lit side, or zero if both are.
INLINE void light_request_sky(const Scene *scene, float3 point, float3 normal, float2 u,
                              float choice, SkyRequests *requests, uint lane)
{
    put_in_lane(&requests->point, lane, point);
    put_in_lane(&requests->normal, lane, normal);
    LANE_OF(requests->u, lane) = u.x;
    LANE_OF(requests->v, lane) = u.y;
    LANE_OF(requests->choice, lane) =
        min_of(choice * reciprocal(scene->header.environment_chance), ONE_BELOW_ONE);
}

INLINE LightSample light_from_sky(const Scene *scene, const SkySamples *sky, uint lane)
{
    float chance = scene->header.environment_chance;
    return (LightSample){.direction = vector_in_lane(&sky->direction, lane),
                         .weight = vector_in_lane(&sky->weight, lane) * reciprocal(chance),
                         .pdf = LANE_OF(sky->pdf, lane) * chance,
                         .distant = true,
                         .is_sky = true};
}

INLINE PortalSample portal_sample_in_lane(const PortalSamples *samples, uint lane)
{
    return (PortalSample){.direction = vector_in_lane(&samples->direction, lane),
                          .inverse_pdf = LANE_OF(samples->inverse_pdf, lane),
                          .mis_pdf = LANE_OF(samples->mis_pdf, lane)};
}
