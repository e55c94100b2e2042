#include "lib/integrator/dimensions.cl"
#include "lib/integrator/state.cl"

#define PROBE __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void

// The input is a pixel, a sample, a depth and a set. Depth 0 is the camera, and n + 1 is bounce n.
PROBE draw(SCENE_PARAMETERS, __global const uint4 *in, __global float8 *out)
{
    uint4 question = in[get_global_id(0)];
    uint stage = question.z ? bounce_stage(question.z - 1, question.w) : camera_stage(question.w);
    SamplePairs pairs = sampler_draw(sampler_start(7, question.x, 3, question.y), stage);
    out[get_global_id(0)] = (float8)(pairs.u, pairs.v);
}

#define FEATURE_NEVER_BUILT 0x80000000U

// Every type, lying across the arrays' borders, and fields that do not exist between them.
// clang-format off
#define TRIAL_FIELDS(FIELD)                                                                        \
    FIELD(uint,   count,  ALWAYS,                              1)                                  \
    FIELD(float3, absent, FEATURE_NEVER_BUILT,                 2.0f)                               \
    FIELD(Ray,    ray,    FEATURE_COAT,                        (Ray){0})                           \
    FIELD(uint4,  stack,  ALWAYS,                              3)                                  \
    FIELD(float,  partly, FEATURE_COAT | FEATURE_NEVER_BUILT,  4.0f)                               \
    FIELD(float3, color,  FEATURE_COAT | FEATURE_SHEEN,        5.0f)                               \
    FIELD(float,  time,   ALWAYS,                              6.0f)
// clang-format on

DEFINE_STATE(Trial, trial, TRIAL_FIELDS)

INLINE StateAddress own_address(__global uint4 *arrays)
{
    return (StateAddress){
        .arrays = arrays, .capacity = get_global_size(0), .index = get_global_id(0)};
}

// Numbers the words that exist upward from the input.
PROBE store(SCENE_PARAMETERS, __global const uint *in, __global uint4 *out)
{
    uint first = in[get_global_id(0)];
    Trial trial = {
        .count = first,
        .absent = -1.0f,
        .ray = {.origin = as_float3(first + (uint3)(1, 2, 3)),
                .direction = as_float3(first + (uint3)(4, 5, 6)),
                .time = as_float(first + 7)},
        .stack = first + (uint4)(8, 9, 10, 11),
        .partly = -1.0f,
        .color = as_float3(first + (uint3)(12, 13, 14)),
        .time = as_float(first + 15),
    };
    trial_store(&trial, own_address(out), 0, STATE_ARRAYS(TRIAL_FIELDS));
}

// Work-item n reads the first n arrays. The output is each field's words, in the list's order.
PROBE load(SCENE_PARAMETERS, __global uint4 *in, __global uint *out)
{
    Trial loaded, trial;
    trial_load(&loaded, own_address(in), get_global_id(0));
    loaded.absent = -1.0f; // Must not be copied.
    trial_reset(&trial);
    trial_copy(&trial, &loaded);
    out += 20 * get_global_id(0);
    out[0] = trial.count;
    vstore3(as_uint3(trial.absent), 0, out + 1);
    vstore3(as_uint3(trial.ray.origin), 0, out + 4);
    vstore3(as_uint3(trial.ray.direction), 0, out + 7);
    out[10] = as_uint(trial.ray.time);
    vstore4(trial.stack, 0, out + 11);
    out[15] = as_uint(loaded.partly);
    vstore3(as_uint3(trial.color), 0, out + 16);
    out[19] = as_uint(trial.time);
}
