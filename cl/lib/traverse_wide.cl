// Traversal of the 8-wide tree for CPUs: one ray against eight boxes or four triangles at a time.
#pragma once

#include "lib/triangle.cl"

// A bit for each lane of a vector comparison's result.
INLINE uint lane_mask8(int8 lanes)
{
#ifdef __AVX__
    return __builtin_ia32_movmskps256(as_float8(lanes));
#else
    int8 bits = lanes & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
    int4 halves = bits.lo | bits.hi;
    return halves.x | halves.y | halves.z | halves.w;
#endif
}

INLINE uint lane_mask4(int4 lanes)
{
#ifdef __SSE__
    return __builtin_ia32_movmskps(as_float4(lanes));
#else
    int4 bits = lanes & (int4)(1, 2, 4, 8);
    return bits.x | bits.y | bits.z | bits.w;
#endif
}

INLINE uint lowest_lane(uint mask)
{
#ifdef __SSE__
    return __builtin_ctz(mask);
#else
    return 31 - clz(mask & -mask);
#endif
}

// Plain selections become single instructions; fmin and fmax must also look for NaNs.
#define LANE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LANE_MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct {
    float3 near_scale, near_offset, far_scale, far_offset;
    uint near_x, near_y, near_z; // Rows of a node's bounds; each far row is the other of the pair.
} WideRay;

INLINE WideRay wide_ray(Ray ray)
{
    WideRay wide;
    wide.near_scale = inverse_direction(ray.direction);
    wide.near_offset = -ray.origin * wide.near_scale;
    wide.far_scale = wide.near_scale * BOX_SLACK;
    wide.far_offset = -ray.origin * wide.far_scale;
    wide.near_x = wide.near_scale.x < 0.0f ? 1 : 0;
    wide.near_y = wide.near_scale.y < 0.0f ? 3 : 2;
    wide.near_z = wide.near_scale.z < 0.0f ? 5 : 4;
    return wide;
}

INLINE uint enters_boxes(const WideRay *ray, __global const WideNode *node, float limit,
                         float8 *entries)
{
#pragma OPENCL FP_CONTRACT ON
    __global const float8 *rows = (__global const float8 *)node->bounds;
    float8 near_x = rows[ray->near_x] * ray->near_scale.x + ray->near_offset.x;
    float8 near_y = rows[ray->near_y] * ray->near_scale.y + ray->near_offset.y;
    float8 near_z = rows[ray->near_z] * ray->near_scale.z + ray->near_offset.z;
    float8 far_x = rows[ray->near_x ^ 1] * ray->far_scale.x + ray->far_offset.x;
    float8 far_y = rows[ray->near_y ^ 1] * ray->far_scale.y + ray->far_offset.y;
    float8 far_z = rows[ray->near_z ^ 1] * ray->far_scale.z + ray->far_offset.z;
    // As integers, floats keep their order unless both are negative, and compare sooner.
    int8 near_xy = LANE_MAX(as_int8(near_x), as_int8(near_y));
    int8 far_xy = LANE_MIN(as_int8(far_x), as_int8(far_y));
    int8 near_rest = LANE_MAX(as_int8(near_z), (int8)(0));
    int8 far_rest = LANE_MIN(as_int8(far_z), (int8)(as_int(limit)));
    int8 entry = LANE_MAX(near_xy, near_rest);
    *entries = as_float8(entry);
    return lane_mask8(entry <= LANE_MIN(far_xy, far_rest));
}

// The same arithmetic as intersect_triangle, with its first rejection done for four at once.
INLINE void intersect_packet(const Scene *scene, const Query *query, const ShearedRay *ray,
                             __global const LeafPacket *packet, uint instance, Hit *closest)
{
    __global const float4 *xs = (__global const float4 *)packet->corners[ray->axis_x];
    __global const float4 *ys = (__global const float4 *)packet->corners[ray->axis_y];
    __global const float4 *zs = (__global const float4 *)packet->corners[ray->axis_z];
    union {
        float4 all[3];
        float lane[3][4];
    } x, y, z;
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        z.all[corner] = zs[corner] - ray->origin.z;
        x.all[corner] = fma((float4)(ray->shear.x), z.all[corner], xs[corner] - ray->origin.x);
        y.all[corner] = fma((float4)(ray->shear.y), z.all[corner], ys[corner] - ray->origin.y);
    }
    float4 u = x.all[2] * y.all[1] - y.all[2] * x.all[1];
    float4 v = x.all[0] * y.all[2] - y.all[0] * x.all[2];
    float4 w = x.all[1] * y.all[0] - y.all[1] * x.all[0];
    float4 lowest = LANE_MIN(u, v), highest = LANE_MAX(u, v);
    int4 outside = (LANE_MIN(lowest, w) < 0.0f) & (LANE_MAX(highest, w) > 0.0f);
    int4 unused = *(__global const int4 *)packet->ids;
    for (uint left = lane_mask4(outside | unused >> 31) ^ 15; left; left &= left - 1) {
        uint i = lowest_lane(left);
        intersect_sheared(
            scene, query, ray->shear.z, (float3)(x.lane[0][i], x.lane[1][i], x.lane[2][i]),
            (float3)(y.lane[0][i], y.lane[1][i], y.lane[2][i]),
            (float3)(z.lane[0][i], z.lane[1][i], z.lane[2][i]), packet->ids[i], instance, closest);
    }
}

// A child in the low half and its entry distance in the high half, so that entries sort as numbers.
typedef ulong StackEntry;

INLINE StackEntry stack_entry(uint child, uint entry_bits)
{
    return (ulong)entry_bits << 32 | child;
}

// Stacks all but the nearest of two or more children, the farthest first, and returns that one.
INLINE uint order_children(__global const WideNode *node, uint lanes, const uint *entries,
                           bool any_order, StackEntry *stack, uint *height)
{
    uint lane = lowest_lane(lanes);
    StackEntry nearest = stack_entry(node->children[lane], entries[lane]);
    uint base = *height;
    lanes &= lanes - 1;
    do {
        lane = lowest_lane(lanes);
        StackEntry other = stack_entry(node->children[lane], entries[lane]);
        StackEntry farther = LANE_MAX(nearest, other);
        nearest = LANE_MIN(nearest, other);
        uint place = (*height)++;
        for (; !any_order && place > base && stack[place - 1] < farther; place--)
            stack[place] = stack[place - 1];
        stack[place] = farther;
        lanes &= lanes - 1;
    } while (lanes);
    return (uint)nearest;
}

INLINE Hit traverse_wide(const Scene *scene, const Query *query)
{
    Ray ray = query->ray;
    bool any_hit = query->any_hit;
    Hit closest = no_hit_within(query->limit);
    WideRay boxes = wide_ray(ray);
    ShearedRay sheared = shear_ray(ray);
    StackEntry stack[TREE_LEVELS * (BVH_WIDTH - 1) + 3];
    stack[0] = stack_entry(STACK_BOTTOM, 0);
    stack[1] = stack_entry(0, 0);
    uint height = 2, instance = 0;

    for (;;) {
        float reach = closest.distance * BOX_SLACK;
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): STACK_BOTTOM ends the loop.
        StackEntry top = stack[--height];
        if (!any_hit && (uint)(top >> 32) > as_uint(reach))
            continue;
        uint child = (uint)top, lanes = 1;
        while (child < CHILD_LEAF) {
            __global const WideNode *node = SCENE_RECORD(scene, WideNode, SECTION_NODES, child);
            union {
                float8 all;
                uint bits[BVH_WIDTH];
            } entries;
            lanes = enters_boxes(&boxes, node, reach, &entries.all);
            if (!lanes)
                break;
            child = popcount(lanes) > 1
                        ? order_children(node, lanes, entries.bits, any_hit, stack, &height)
                        : node->children[lowest_lane(lanes)];
        }
        if (!lanes)
            continue;
        if (child == STACK_BOTTOM)
            return closest;

        if (HAS_FEATURE(FEATURE_INSTANCES) && child >= CHILD_INSTANCE) {
            Ray local_ray = ray;
            instance = 0;
            if (child != STACK_LEAVE_INSTANCE) {
                instance = child & CHILD_INDEX;
                local_ray = ray_into_instance(scene, instance, ray);
                stack[height++] = stack_entry(STACK_LEAVE_INSTANCE, 0);
                stack[height++] =
                    stack_entry(*SCENE_RECORD(scene, uint, SECTION_ROOTS, instance), 0);
            }
            boxes = wide_ray(local_ray);
            sheared = shear_ray(local_ray);
            continue;
        }
        intersect_packet(scene, query, &sheared,
                         SCENE_RECORD(scene, LeafPacket, SECTION_LEAVES, child & CHILD_INDEX),
                         instance, &closest);
        if (any_hit && closest.triangle != NO_INDEX)
            return closest;
    }
}
