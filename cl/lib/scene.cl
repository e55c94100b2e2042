// Finding records in the packed scene.
//
// Build options: FEATURES, a set of FEATURE_ bits; PAGE_BYTES, only where the scene is split;
// TEXEL_PAGE_BYTES, only where the texels are apart.
#pragma once

#include "lib/math/vector.cl"
#include "shared/photon_types.h"
#include "shared/scene_types.h"

#define HAS_FEATURE(feature) ((FEATURES & (feature)) != 0)

#ifndef PASS_SPACE
#define PASS_SPACE __global
#endif

typedef __global const uchar *ScenePage;

// Each has a name, as an array that is indexed would keep the whole Scene out of registers.
// clang-format off
#ifdef TEXEL_PAGE_BYTES
#define EACH_TEXEL_PAGE(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
    X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
#else
#define EACH_TEXEL_PAGE(X)
#endif
#define TEXEL_PAGE_FIELD(n) ScenePage texels##n;
#define TEXEL_PAGE_PARAMETER(n) , __global const uchar *restrict texels##n
#define TEXEL_PAGE_ARGUMENT(n) , texels##n
#define TEXEL_PAGE_VALUE(n) .texels##n = texels##n,
#define TEXEL_PAGE_CHOICE(n) found = page == (n) ? scene->texels##n : found;
// clang-format on

typedef struct {
    ScenePage page0, page1, page2, page3, page4, page5, page6, page7;
    EACH_TEXEL_PAGE(TEXEL_PAGE_FIELD)
    SceneHeader header;
    float4 viewpoint; // For culling: the camera, or with a w of zero the way to it.
    bool has_solids;  // Code that is known to meet none clears this, and is compiled without them.
    bool follows_portals; // Scattered rays do, and not only light samples.
    bool has_photons;
    __global const PhotonPlan *photon_plan; // Only with photons.
    uint pass_layers, pass_stride;          // See film/passes.cl.
    PASS_SPACE float4 *passes;
} Scene;

// Every kernel that reads the scene starts with these parameters, and makes its Scene of them.
#define SCENE_PARAMETERS                                                                           \
    __global const uchar *restrict page0, __global const uchar *restrict page1,                    \
        __global const uchar *restrict page2, __global const uchar *restrict page3,                \
        __global const uchar *restrict page4, __global const uchar *restrict page5,                \
        __global const uchar *restrict page6, __global const uchar *restrict page7,                \
        SceneHeader header EACH_TEXEL_PAGE(TEXEL_PAGE_PARAMETER)
#define SCENE_ARGUMENTS                                                                            \
    page0, page1, page2, page3, page4, page5, page6, page7,                                        \
        header EACH_TEXEL_PAGE(TEXEL_PAGE_ARGUMENT)
#define SCENE_FROM_PARAMETERS                                                                      \
    {                                                                                              \
        .page0 = page0, .page1 = page1, .page2 = page2, .page3 = page3, .page4 = page4,            \
        .page5 = page5, .page6 = page6, .page7 = page7, .header = header,                          \
        EACH_TEXEL_PAGE(TEXEL_PAGE_VALUE).has_solids = HAS_FEATURE(FEATURE_SOLIDS)                 \
    }

INLINE bool has_solids(const Scene *scene)
{
    return HAS_FEATURE(FEATURE_SOLIDS) && scene->has_solids;
}

INLINE bool has_media(const Scene *scene)
{
    return HAS_FEATURE(FEATURE_MEDIA) && scene->header.has_media;
}

INLINE bool has_passes(const Scene *scene, uint layers)
{
    return HAS_FEATURE(FEATURE_PASSES) && (scene->pass_layers & layers);
}

INLINE ScenePage scene_address(const Scene *scene, uint first_word, ulong offset_bytes)
{
#ifdef PAGE_BYTES
    ulong address = (ulong)first_word * SCENE_WORD_BYTES + offset_bytes;
    uint page = (uint)(address / PAGE_BYTES);
    ScenePage low = page & 2 ? (page & 1 ? scene->page3 : scene->page2)
                             : (page & 1 ? scene->page1 : scene->page0);
    ScenePage high = page & 2 ? (page & 1 ? scene->page7 : scene->page6)
                              : (page & 1 ? scene->page5 : scene->page4);
    return (page & 4 ? high : low) + address % PAGE_BYTES;
#else
    return scene->page0 + (ulong)first_word * SCENE_WORD_BYTES + offset_bytes;
#endif
}

INLINE ScenePage scene_texel_address(const Scene *scene, uint first_word, ulong offset_bytes)
{
#ifdef TEXEL_PAGE_BYTES
    ulong address = (ulong)first_word * SCENE_WORD_BYTES + offset_bytes;
    uint page = (uint)(address / TEXEL_PAGE_BYTES);
    ScenePage found = scene->texels0;
    EACH_TEXEL_PAGE(TEXEL_PAGE_CHOICE)
    return found + address % TEXEL_PAGE_BYTES;
#else
    return scene_address(scene, scene->header.section[SECTION_TEXELS] + first_word, offset_bytes);
#endif
}

// A pointer to one record. Its neighbours may be on another page, so never index past it.
#define SCENE_RECORD(scene, type, which, index)                                                    \
    ((__global const type *)scene_address(scene, (scene)->header.section[which],                   \
                                          (ulong)(index) * sizeof(type)))

INLINE __global const Material *scene_material(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Material, SECTION_MATERIALS, index);
}

INLINE __global const Instance *scene_instance(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Instance, SECTION_INSTANCES, index);
}

INLINE Triangle scene_triangle(const Scene *scene, uint index)
{
    // As a vector, since copying a whole struct from global memory crashes Rusticl 22.
    uint4 words = *(__global const uint4 *)SCENE_RECORD(scene, Triangle, SECTION_TRIANGLES, index);
    Triangle triangle = {.vertex = {words.x, words.y, words.z},
                         .material = solid_material(words.w)};
    return triangle;
}

INLINE __global const Vertex *scene_vertex(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Vertex, SECTION_VERTICES, index);
}

INLINE float scene_table(const Scene *scene, uint index)
{
    return *SCENE_RECORD(scene, float, SECTION_TABLES, index);
}
