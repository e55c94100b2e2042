// Traversal alone, for `tessera bench`. A ray is two float4s; a direction's w is 1 if there is one.
//
// Build option: WIDE, for the CPUs' tree and one work-item for each core.
#include "lib/cpu/traverse_wide.cl"
#include "lib/geometry/traverse_binary.cl"
#include "lib/integrator/camera.cl"
#include "lib/math/basis.cl"

#define BENCH_PARAMETERS                                                                           \
    SCENE_PARAMETERS, CameraFrame camera, uint width, uint count, __global float4 *restrict rays,  \
        __global float4 *restrict hits, __global uint *restrict cursor

__kernel void aim_rays(BENCH_PARAMETERS)
{
    uint index = get_global_id(0);
    if (index >= count)
        return;
    uint row = index / width, height = count / width;
    float across = (float)(2 * (index % width) + 1) / (float)width - 1.0f;
    float upward = 1.0f - (float)(2 * row + 1) / (float)height;
    float3 on_plane = LOAD3(camera.right) * across + LOAD3(camera.up) * upward;
    float3 origin = LOAD3(camera.position), direction = LOAD3(camera.forward);
    rays[2 * (ulong)index] = (float4)(camera.orthographic ? origin + on_plane : origin, 0.0f);
    rays[2 * (ulong)index + 1] =
        (float4)(normalized(camera.orthographic ? direction : direction + on_plane), 1.0f);
}

INLINE RayQuery stored_query(__global const float4 *rays, ulong index)
{
    return query_start((Ray){.origin = rays[2 * index].xyz, .direction = rays[2 * index + 1].xyz},
                       FAR_AWAY, false);
}

__kernel void find_hits(BENCH_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
#ifdef WIDE
    Traversal traversals[MOST_TRAVERSALS], *list[MOST_TRAVERSALS + 1];
    for (;;) {
        uint start = atomic_add(cursor, MOST_TRAVERSALS);
        if (start >= count)
            break;
        uint run = min(count - start, (uint)MOST_TRAVERSALS);
        for (uint i = 0; i < run; i++) {
            list[i] = &traversals[i];
            traversals[i].query = stored_query(rays, start + i);
        }
        traverse_together(&scene, list, run);
        for (uint i = 0; i < run; i++)
            hits[start + i] = hit_packed(traversals[i].closest);
    }
#else
    if (get_global_id(0) < count) {
        RayQuery query = stored_query(rays, get_global_id(0));
        hits[get_global_id(0)] = hit_packed(traverse_binary(&scene, &query));
    }
#endif
}

// Replaces each ray by a cosine-distributed one from its hit.
__kernel void bounce_rays(BENCH_PARAMETERS)
{
    Scene scene = SCENE_FROM_PARAMETERS;
    if (get_global_id(0) >= count)
        return;
    __global float4 *stored = rays + 2 * get_global_id(0);
    float4 hit = hits[get_global_id(0)];
    Ray ray = {.origin = stored[0].xyz, .direction = stored[1].xyz};
    stored[1] = 0.0f;
    if (as_uint(hit.z) == NO_INDEX)
        return;
    Surface surface = surface_at(&scene, as_uint(hit.w), as_uint(hit.z), hit.xy, 0.0f);
    float3 facing = dot3(ray.direction, surface.normal) > 0.0f ? -surface.normal : surface.normal;
    Basis basis = basis_around(facing);
    uint key = ray_key(ray);
    float2 u = (float2)(unit_from_bits(key), unit_from_bits(mix_bits(key + 1)));
    stored[0] = (float4)(surface_ray_origin(&surface, facing), 0.0f);
    stored[1] = (float4)(from_local(&basis, sample_cosine_hemisphere(u)), 1.0f);
}
