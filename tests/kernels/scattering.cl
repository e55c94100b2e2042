#include "lib/bsdf/layers.cl"
#include "lib/bsdf/sample.cl"
#include "lib/light/lamp.cl"
#include "lib/medium/phase.cl"

#define PROBE __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void

typedef struct {
    uint material, from_inside;
    float cosine;
    float numbers[4]; // Random numbers to sample with, or a direction to evaluate.
} Question;

typedef struct {
    float direction[3], value[3], pdf;
    uint refracted;
} Answer;

INLINE Bsdf bsdf_in_question(const Scene *scene, __global const Question *in)
{
    LocalMaterial material =
        material_untextured(scene_material(scene, in->material), (float3)(0.0f, 0.0f, 1.0f));
    float sine = square_root(1.0f - squared(in->cosine));
    return bsdf_create(scene, &material, (float3)(0.8f * sine, 0.6f * sine, in->cosine),
                       (float3)(0.0f, 0.0f, 1.0f), in->from_inside, false);
}

PROBE sample(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    in += get_global_id(0);
    out += get_global_id(0);
    Bsdf bsdf = bsdf_in_question(&scene, in);
    BsdfSample drawn =
        bsdf_weigh(&bsdf, bsdf_pick(&bsdf, vload2(0, in->numbers), vload2(1, in->numbers)));
    vstore3(drawn.wi, 0, out->direction);
    vstore3(drawn.weight, 0, out->value);
    out->pdf = drawn.pdf;
    out->refracted = drawn.refracted;
}

PROBE evaluate(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    in += get_global_id(0);
    out += get_global_id(0);
    Bsdf bsdf = bsdf_in_question(&scene, in);
    BsdfEval scattering = bsdf_evaluate(&bsdf, LOAD3(in->numbers));
    vstore3(scattering.value, 0, out->value);
    out->pdf = scattering.pdf;
}

// The question's cosine is the mean one. Light comes in along +x, away from the cells' poles.
PROBE sample_phase(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    in += get_global_id(0);
    out += get_global_id(0);
    float3 direction = phase_sample(in->cosine, (float3)(1.0f, 0.0f, 0.0f), vload2(0, in->numbers));
    vstore3(direction, 0, out->direction);
    out->pdf = phase_value(in->cosine, direction.x);
}

// From the origin.
PROBE sample_lamp(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    in += get_global_id(0);
    out += get_global_id(0);
    LightSample drawn =
        light_from_lamps(&scene, 0.0f, 0.0f, 0.0f, vload2(0, in->numbers), in->numbers[2], false);
    vstore3(drawn.direction, 0, out->direction);
    out->pdf = drawn.pdf;
}
