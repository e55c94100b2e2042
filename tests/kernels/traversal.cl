#include "lib/cpu/traverse_wide.cl"
#include "lib/geometry/traverse_binary.cl"

#define PROBE __kernel __attribute__((reqd_work_group_size(1, 1, 1))) void

typedef struct {
    float origin[3], direction[3];
} Question;

typedef struct {
    float distance;
    uint triangle, instance, blocked;
} Answer;

INLINE void answer(const Scene *scene, __global const Question *in, __global Answer *out, bool wide)
{
    Ray ray = {.origin = LOAD3(in->origin), .direction = LOAD3(in->direction)};
    RayQuery closest = query_start(ray, FAR_AWAY, false), first = query_start(ray, 1.0f, true);
    Hit hit = wide ? traverse_wide(scene, &closest) : traverse_binary(scene, &closest);
    Hit any = wide ? traverse_wide(scene, &first) : traverse_binary(scene, &first);
    out->distance = hit.distance;
    out->triangle = hit.triangle;
    out->instance = hit.instance;
    out->blocked = any.triangle != NO_INDEX;
}

PROBE through_binary(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    answer(&scene, in + get_global_id(0), out + get_global_id(0), false);
}

PROBE through_wide(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    answer(&scene, in + get_global_id(0), out + get_global_id(0), true);
}

// The same triangle test with no tree, for scenes without instances. The header's padding holds
// the number of triangles.
PROBE through_all(SCENE_PARAMETERS, __global const Question *in, __global Answer *out)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    in += get_global_id(0);
    out += get_global_id(0);
    Ray ray = {.origin = LOAD3(in->origin), .direction = LOAD3(in->direction)};
    RayQuery query = query_start(ray, FAR_AWAY, false);
    ShearedRay sheared = shear_ray(ray);
    Hit closest = no_hit_within(FAR_AWAY);
    for (uint index = header.glow_group; index-- > 0;) {
        Triangle triangle = scene_triangle(&scene, index);
        __global const float *a = scene_vertex(&scene, triangle.vertex[0])->position;
        __global const float *b = scene_vertex(&scene, triangle.vertex[1])->position;
        __global const float *c = scene_vertex(&scene, triangle.vertex[2])->position;
        uint x = sheared.axis_x, y = sheared.axis_y, z = sheared.axis_z;
        intersect_triangle(&scene, &query, &sheared, (float3)(a[x], b[x], c[x]),
                           (float3)(a[y], b[y], c[y]), (float3)(a[z], b[z], c[z]), index, 0,
                           &closest);
    }
    out->distance = closest.distance;
    out->triangle = closest.triangle;
    out->instance = closest.instance;
    out->blocked = closest.distance <= 1.0f;
}
