// Picks among emissive triangles and point lights by what each may bring to a point
// (Conty Estevez and Kulla, "Importance Sampling of Many Lights with Adaptive Tree Splitting").
#pragma once

#include "lib/math/sampling.cl"
#include "lib/scene.cl"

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
    cosine = node->two_sided ? magnitude(cosine) : cosine;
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

// The chance of taking the first of two siblings, or -1 where neither can reach. Here and below,
// `by_strength` leaves the point out of it.
INLINE float light_first_chance(const Scene *scene, uint first, float3 point, bool by_strength)
{
    __global const LightNode *one = light_node(scene, first), *other = light_node(scene, first + 1);
    float importance = by_strength ? one->intensity : light_node_importance(one, point);
    float total =
        importance + (by_strength ? other->intensity : light_node_importance(other, point));
    return total > 0x1p-100f ? divide(importance, total) : -1.0f;
}

// Returns a light and multiplies `chance` by the chance of picking it; or returns NO_INDEX.
INLINE uint light_tree_pick(const Scene *scene, float3 point, bool by_strength, float u,
                            float *chance)
{
    uint child = light_node(scene, 0)->child;
    for (uint level = 1; !(child & LIGHT_NODE_LEAF); level++) {
        float first = light_first_chance(scene, child, point, by_strength);
        if (first < 0.0f)
            return NO_INDEX;
        bool second = u >= first;
        float taken = second ? 1.0f - first : first;
        *chance *= taken;
        u = sample_remainder(u, second ? first : 0.0f, taken);
        // Each choice uses up some of the number's 24 bits; hashing spreads those that are left.
        u = level % 12 ? u : unit_from_bits(mix_bits(as_uint(u) + child));
        child = light_node(scene, child + (second ? 1 : 0))->child;
    }
    return child & ~LIGHT_NODE_LEAF;
}

// The chance that light_tree_pick ends at the light with this bit trail.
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
