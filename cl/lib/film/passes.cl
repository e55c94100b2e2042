// Sorting a sample's light into layers, beside the colour, which gets all of it.
//
// Each sample has a few passes of its own: a label for its path, one for its shadow ray, and a sum
// for each layer. Light goes to a component by the lobe of the path's first event, and to the group
// of the light that it came from.
//
// A path sees through to the background for as long as it has only been transmitted. If it then
// meets a shadow catcher, all its further light counts as LAYER_CATCHER_LIT, and what the same two
// rays would have found in an empty scene as LAYER_CATCHER_UNSHADOWED. Their ratio is the shadow.
// It has no noise where nothing is in the way.
#pragma once

#include "lib/film/sums.cl"
#include "lib/scene.cl"

enum { PASS_PATH_LABEL, PASS_SHADOW_LABEL, PASS_TRANSPARENCY };

#define LABEL_LAYER_MASK 31U // The component that gets what is not diffuse.
#define LABEL_SEES_THROUGH 32U
#define LABEL_PAST_CATCHER 64U
#define LABEL_LEAVES_CATCHER 128U // The ray starts on it.
#define LABEL_GROUP_SHIFT 8

#define MOST_TRANSPARENCY 64.0f // Of one sample, which roulette may have raised.

typedef struct {
    float3 diffuse_share;
    uint bits;
} Label;

// A sample's passes lie `stride` apart, and the first of them at its slot.
INLINE void scene_use_passes(Scene *scene, const FrameConstants *frame, PASS_SPACE float4 *passes,
                             uint stride)
{
    scene->pass_layers = frame->layers & PATH_LAYERS;
    scene->passes = passes;
    scene->pass_stride = stride;
}

INLINE PASS_SPACE float4 *pass_at(const Scene *scene, uint slot, uint pass)
{
    return &scene->passes[(ulong)pass * scene->pass_stride + slot];
}

INLINE uint pass_of_layer(const Scene *scene, uint layer)
{
    return FIXED_PASSES + count_bits(scene->pass_layers & LAYER_RUN(LAYER_CATCHER, layer));
}

INLINE Label label_load(const Scene *scene, uint slot, uint pass)
{
    float4 stored = *pass_at(scene, slot, pass);
    Label label = {.diffuse_share = stored.xyz, .bits = (uint)(int)stored.w};
    return label;
}

INLINE void label_store(const Scene *scene, uint slot, uint pass, Label label)
{
    *pass_at(scene, slot, pass) = (float4)(label.diffuse_share, (float)(int)label.bits);
}

// False also where there is none of `layers`.
INLINE bool label_has(const Scene *scene, uint layers, uint slot, uint pass, uint bit)
{
    return has_passes(scene, layers) && (label_load(scene, slot, pass).bits & bit);
}

INLINE Label label_of_group(Label label, uint group)
{
    label.bits |= group << LABEL_GROUP_SHIFT;
    return label;
}

INLINE Label label_scattered(Label label, uint layer, float3 diffuse_share, bool lets_through)
{
    if ((label.bits & LABEL_LAYER_MASK) == LAYER_EMISSION) {
        label.bits = (label.bits & ~LABEL_LAYER_MASK) | layer;
        label.diffuse_share = diffuse_share;
    }
    label.bits &= lets_through ? ~0U : ~LABEL_SEES_THROUGH;
    return label;
}

INLINE Label label_collided(Label label)
{
    label.bits &= ~LABEL_LEAVES_CATCHER;
    return label_scattered(label, LAYER_VOLUME, 0.0f, false);
}

// `merged` is optional: passes side by side, with what photons have brought.
INLINE void passes_start(const Scene *scene, uint slot, __global const float4 *merged)
{
    if (!has_passes(scene, PATH_LAYERS))
        return;
    Label label = {.diffuse_share = 0.0f, .bits = LAYER_EMISSION | LABEL_SEES_THROUGH};
    label_store(scene, slot, PASS_PATH_LABEL, label);
    for (uint pass = PASS_TRANSPARENCY; pass < pass_count(scene->pass_layers); pass++)
        *pass_at(scene, slot, pass) = merged ? merged[pass] : (float4)(0.0f);
}

INLINE void passes_add_to(const Scene *scene, uint slot, uint layer, float3 light)
{
    if (has_passes(scene, LAYER_BIT(layer)))
        *pass_at(scene, slot, pass_of_layer(scene, layer)) += (float4)(light, 0.0f);
}

INLINE void passes_add(const Scene *scene, uint slot, Label label, float3 light)
{
    if (label.bits & LABEL_PAST_CATCHER) {
        passes_add_to(scene, slot, LAYER_CATCHER_LIT, light);
        return;
    }
    float3 diffuse = light * label.diffuse_share;
    passes_add_to(scene, slot, LAYER_DIFFUSE, diffuse);
    passes_add_to(scene, slot, label.bits & LABEL_LAYER_MASK, light - diffuse);
    passes_add_to(scene, slot, LAYER_LIGHT_GROUP + (label.bits >> LABEL_GROUP_SHIFT), light);
}

// Light that the path's own ray has found.
INLINE void passes_add_found(const Scene *scene, uint slot, uint group, float3 light)
{
    if (has_passes(scene, PATH_LAYERS) && max_component(light) > 0.0f)
        passes_add(scene, slot, label_of_group(label_load(scene, slot, PASS_PATH_LABEL), group),
                   light);
}

// That of a shadow ray which has arrived.
INLINE void passes_add_direct(const Scene *scene, uint slot, float3 light)
{
    if (has_passes(scene, PATH_LAYERS))
        passes_add(scene, slot, label_load(scene, slot, PASS_SHADOW_LABEL), light);
}

// For a path that is about to be shaded. Tells whether the surface catches it.
INLINE bool passes_enter_surface(const Scene *scene, uint slot, __global const Material *material)
{
    if (!has_passes(scene, CATCHER_LAYERS))
        return false;
    Label label = label_load(scene, slot, PASS_PATH_LABEL);
    bool is_caught = (material->flags & MATERIAL_CATCHER) && (label.bits & LABEL_SEES_THROUGH);
    label.bits = is_caught ? LAYER_SPECULAR | LABEL_PAST_CATCHER | LABEL_LEAVES_CATCHER
                           : label.bits & ~LABEL_LEAVES_CATCHER;
    label_store(scene, slot, PASS_PATH_LABEL, label);
    return is_caught;
}

INLINE void passes_collide(const Scene *scene, uint slot)
{
    if (has_passes(scene, PATH_LAYERS))
        label_store(scene, slot, PASS_PATH_LABEL,
                    label_collided(label_load(scene, slot, PASS_PATH_LABEL)));
}

// Adds a finished sample to its pixel, unless that has dropped its `radiance`.
INLINE void passes_finish(const Scene *scene, const FrameConstants *frame, uint slot,
                          float3 radiance, __global UnitTally *tally, uint index)
{
    if (!has_passes(scene, PATH_LAYERS) || !is_finite3(radiance))
        return;
    if (has_passes(scene, LAYER_BIT(LAYER_TRANSPARENCY)))
        pixel_add_steps(tally, frame, index, LAYER_TRANSPARENCY,
                        pass_at(scene, slot, PASS_TRANSPARENCY)->xyz, MOST_TRANSPARENCY);
    __global ulong *sums = pixel_layer(tally, frame, index, LAYER_CATCHER);
    for (uint pass = FIXED_PASSES; pass < pass_count(scene->pass_layers); pass++, sums += 3) {
        float4 light = *pass_at(scene, slot, pass);
        if (!is_finite3(light.xyz) || !(max_component(light.xyz) > 0.0f))
            continue;
        sums[0] = sum_add(sums[0], sum_term(light.x, 0));
        sums[1] = sum_add(sums[1], sum_term(light.y, 0));
        sums[2] = sum_add(sums[2], sum_term(light.z, 0));
    }
}
