// Picks among emissive triangles and point lights by what each may bring to a point
// (Conty Estevez and Kulla, "Importance Sampling of Many Lights with Adaptive Tree Splitting").
#pragma once

#include "lib/math/sampling.cl"
#include "lib/scene.cl"

// Of a light below a surface's horizon, which a shading normal may still see.
#define LEAST_RECEIVER_COSINE 0.05f

// Of picking a light. A scattered ray no longer knows the normal at its origin, so the weights
// between the two techniques leave that out.
typedef struct {
    float real, for_weights;
} LightChance;

INLINE __global const LightNode *light_node(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, LightNode, SECTION_LIGHT_TREE, index);
}

// Zero only where none of the node's lights can reach.
INLINE float light_node_importance(__global const LightNode *node, float3 point)
{
    float3 offset = point - LOAD3(node->center);
    float distance2 = dot3(offset, offset), radius2 = squared(node->radius);
    float inverse_distance2 = reciprocal(max_of(max_of(distance2, radius2), 0x1p-60f));
    if (distance2 <= radius2)
        return node->intensity * inverse_distance2;

    // The angle off the axis, less the normals' spread, less the angle that the bounds subtend.
    float inverse_distance = square_root(inverse_distance2);
    float cosine = dot3(offset, LOAD3(node->axis)) * inverse_distance;
    cosine = node->flags & LIGHT_NODE_TWO_SIDED ? magnitude(cosine) : cosine;
    float facing = 1.0f;
    if (cosine < node->cos_spread) {
        float sine = square_root(1.0f - squared(cosine));
        float cos_rest = cosine * node->cos_spread + sine * node->sin_spread;
        float sin_rest = sine * node->cos_spread - cosine * node->sin_spread;
        float sin_bounds = node->radius * inverse_distance;
        float cos_bounds = square_root(1.0f - squared(sin_bounds));
        if (cos_rest < cos_bounds)
            facing = max_of(cos_rest * cos_bounds + sin_rest * sin_bounds, 0.0f);
    }
    return node->intensity * facing * inverse_distance2;
}

// About the largest cosine between the normal and the way to the node's lights.
INLINE float light_node_cosine(__global const LightNode *node, float3 point, float3 normal)
{
    float3 offset = LOAD3(node->center) - point;
    float height = dot3(offset, normal) + node->radius;
    return clamp_to(divide(height, length3(offset) + 0x1p-60f), LEAST_RECEIVER_COSINE, 1.0f);
}

// The chance of taking the first of two siblings, or -1 where neither can reach. Here and below,
// `by_strength` leaves the point out of it.
INLINE float light_first_chance(const Scene *scene, uint first, float3 point, bool by_strength)
{
    __global const LightNode *one = light_node(scene, first), *other = light_node(scene, first + 1);
    by_strength = by_strength || (one->flags & LIGHT_NODE_LIKE_SIBLING);
    float importance = by_strength ? one->intensity : light_node_importance(one, point);
    float total =
        importance + (by_strength ? other->intensity : light_node_importance(other, point));
    return total > 0x1p-100f ? divide(importance, total) : -1.0f;
}

// Moves that chance toward the sibling that the surface faces.
INLINE float light_first_chance_facing(const Scene *scene, uint first, float3 point, float3 normal,
                                       float chance)
{
    float one = chance * light_node_cosine(light_node(scene, first), point, normal);
    float other = (1.0f - chance) * light_node_cosine(light_node(scene, first + 1), point, normal);
    return divide(one, one + other);
}

// Returns a light and multiplies `chance` by that of picking it; or returns NO_INDEX. `normal` may
// be zero.
INLINE uint light_tree_pick(const Scene *scene, float3 point, float3 normal, bool by_strength,
                            float u, LightChance *chance)
{
    uint child = light_node(scene, 0)->child;
    bool has_normal = dot3(normal, normal) > 0.0f;
    for (uint level = 1; !(child & LIGHT_NODE_LEAF); level++) {
        float plain = light_first_chance(scene, child, point, by_strength);
        if (plain < 0.0f)
            return NO_INDEX;
        bool are_alike = light_node(scene, child)->flags & LIGHT_NODE_LIKE_SIBLING;
        float first = has_normal && !are_alike
                          ? light_first_chance_facing(scene, child, point, normal, plain)
                          : plain;
        bool second = u >= first;
        float taken = second ? 1.0f - first : first;
        chance->real *= taken;
        chance->for_weights *= second ? 1.0f - plain : plain;
        u = sample_remainder(u, second ? first : 0.0f, taken);
        // Each choice uses up some of the number's 24 bits; hashing spreads those that are left.
        u = level % 12 ? u : unit_from_bits(mix_bits(as_uint(u) + child));
        child = light_node(scene, child + (second ? 1 : 0))->child;
    }
    return child & ~LIGHT_NODE_LEAF;
}

// The chance that light_tree_pick ends at the light with this bit trail, without a normal.
INLINE float light_tree_chance(const Scene *scene, float3 point, bool by_strength, uint trail)
{
    float chance = 1.0f;
    for (uint child = light_node(scene, 0)->child; !(child & LIGHT_NODE_LEAF); trail >>= 1) {
        float first = light_first_chance(scene, child, point, by_strength);
        if (first < 0.0f)
            return 0.0f;
        chance *= trail & 1 ? 1.0f - first : first;
        child = light_node(scene, child + (trail & 1))->child;
    }
    return chance;
}
