// What all lobes have in common. Directions are in the shading frame: `wo` points to the viewer
// with wo.z > 0, and `wi` to the light. A perfectly smooth lobe is a delta distribution, which can
// be sampled but not evaluated.
#pragma once

#include "lib/math/basis.cl"
#include "lib/math/sampling.cl"
#include "lib/scene.cl"
#include "shared/fresnel.h"
#include "shared/tables.h"

// The BSDF times the cosine, and the density with which sampling finds that direction.
typedef struct {
    float3 value;
    float pdf;
} BsdfEval;

INLINE BsdfEval bsdf_eval_zero(void)
{
    return (BsdfEval){.value = (float3)(0.0f), .pdf = 0.0f};
}
