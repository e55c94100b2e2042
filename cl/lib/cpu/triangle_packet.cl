// One ray against the four triangles of a leaf.
#pragma once

#include "lib/cpu/traversal_state.cl"

// Triangles of a packet that a ray intersects within its greatest distance.
typedef struct {
    float distances[BVH_LEAF_SIZE], barycentrics[2][BVH_LEAF_SIZE];
    uint ids[BVH_LEAF_SIZE];
    Traversal *traversal;
    uint lanes;
} ALIGNED PacketHits;

// Not as a negation, which Oclgrind gets wrong for vectors of comparisons.
INLINE int4 signs_agree(const float4 edges[3])
{
    float4 lowest = LANE_MIN(edges[0], edges[1]), highest = LANE_MAX(edges[0], edges[1]);
    return (LANE_MIN(lowest, edges[2]) >= 0.0f) | (LANE_MAX(highest, edges[2]) <= 0.0f);
}

INLINE void load_deformed_packet(const Scene *scene, const Traversal *traversal,
                                 __global const LeafPacket *packet, float4 x[3], float4 y[3],
                                 float4 z[3])
{
    for (int lane = 0; lane < BVH_LEAF_SIZE; lane++) {
        float3 xs, ys, zs;
        load_deformed(scene, traversal->instance, packet->ids[lane], traversal->query.ray.time,
                      &traversal->sheared, &xs, &ys, &zs);
#pragma unroll
        for (int corner = 0; corner < 3; corner++) {
            x[corner] = (float4)(x[corner].yzw, component(xs, corner));
            y[corner] = (float4)(y[corner].yzw, component(ys, corner));
            z[corner] = (float4)(z[corner].yzw, component(zs, corner));
        }
    }
}

// The arithmetic of intersect_triangle, operation for operation, on four triangles at once.
INLINE void intersect_packet(const Scene *scene, Traversal *traversal, PacketHits *hits)
{
    __global const LeafPacket *packet =
        SCENE_RECORD(scene, LeafPacket, SECTION_LEAVES, traversal->child & CHILD_INDEX);
    const ShearedRay *ray = &traversal->sheared;
    __global const float4 *xs = (__global const float4 *)packet->corners[ray->axis_x];
    __global const float4 *ys = (__global const float4 *)packet->corners[ray->axis_y];
    __global const float4 *zs = (__global const float4 *)packet->corners[ray->axis_z];
    float4 x[3], y[3], z[3], rough[3], edges[3];
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        x[corner] = xs[corner];
        y[corner] = ys[corner];
        z[corner] = zs[corner];
    }
    if (instance_deforms(scene, traversal->instance))
        load_deformed_packet(scene, traversal, packet, x, y, z);
#pragma unroll
    for (int corner = 0; corner < 3; corner++) {
        z[corner] -= ray->origin.z;
        x[corner] = fma((float4)(ray->shear.x), z[corner], x[corner] - ray->origin.x);
        y[corner] = fma((float4)(ray->shear.y), z[corner], y[corner] - ray->origin.y);
    }
#pragma unroll
    for (int edge = 0; edge < 3; edge++) {
        int from = (edge + 2) % 3, to = (edge + 1) % 3;
        float4 left = x[from] * y[to], right = y[from] * x[to];
        rough[edge] = left - right;
        edges[edge] = rough[edge] + (fma(x[from], y[to], -left) - fma(y[from], x[to], -right));
    }
    float4 area = edges[0] + edges[1] + edges[2];
    float4 scale = reciprocal4(area);
    float4 first = edges[0] * scale, second = edges[1] * scale, third = edges[2] * scale;
    float4 distances = (first * z[0] + second * z[1] + third * z[2]) * ray->shear.z;
    int4 ids = *(__global const int4 *)packet->ids;
    int4 is_hit = signs_agree(rough) & signs_agree(edges) & (ids >= 0) &
                  (fabs(area) > LEAST_EDGE_SUM) & (distances > 0.0f) &
                  (distances <= as_float(traversal->max_distance));
    *(float4 *)hits->distances = distances;
    *(float4 *)hits->barycentrics[0] = second;
    *(float4 *)hits->barycentrics[1] = third;
    *(int4 *)hits->ids = ids;
    hits->traversal = traversal;
    hits->lanes = lane_mask4(is_hit);
}

INLINE void offer_packet_hits(const Scene *scene, const PacketHits *hits)
{
    Traversal *traversal = hits->traversal;
    uint lanes = hits->lanes;
    do {
        uint lane = lowest_lane(lanes);
        uint id = hits->ids[lane];
        Hit hit = {.distance = hits->distances[lane],
                   .barycentrics =
                       (float2)(hits->barycentrics[0][lane], hits->barycentrics[1][lane]),
                   .triangle = id & TRIANGLE_INDEX,
                   .instance = traversal->instance};
        offer_hit(scene, &traversal->query, hit, id, &traversal->closest);
        lanes &= lanes - 1;
    } while (lanes);

    if (traversal->query.any_hit) {
        traversal->height = traversal->closest.triangle != NO_INDEX ? 1 : traversal->height;
        return;
    }
    // Drops what lies beyond the hit.
    int max_distance = as_int(query_reach(&traversal->query, &traversal->closest));
    uint kept = 1, height = traversal->height;
    for (uint place = 1; place < height; place++) {
        int entry = traversal->entries[place];
        traversal->entries[kept] = entry;
        traversal->children[kept] = traversal->children[place];
        kept += entry - (BOX_SLACK_ULPS + BVH_WIDTH) <= max_distance;
    }
    traversal->max_distance = max_distance;
    traversal->height = kept;
}
