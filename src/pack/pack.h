// A scene as immutable arrays, ready for any device.
//
// Its space is the scene's, moved and scaled by a power of two so that the geometry is about 1 in
// size. Tolerances then hold at any scene scale, and nothing comes near the denormals.
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "bvh/layout.h"
#include "scene/scene.h"
#include "shared/frame_types.h"

// Those of a scene that has been packed again share the chunks that have not changed.
typedef ChunkedArray Section;

// The first sections differ between the tree layouts.
#define LAYOUT_SECTIONS (SECTION_ROOTS + 1)

typedef struct {
    atomic_uint references;
    Section common[SECTION_COUNT];
    Section trees[LAYOUT_COUNT][LAYOUT_SECTIONS];
    // The share of the environment's light in its brightest texel, times their number. That of an
    // even one is at most pi / 2.
    float environment_peak;
    double local_intensity; // Of all local lights. Those in the light tree are shares of it.
    SceneHeader header;     // Without the sections' places: see packed_scene_header.
    uint32_t features;
    Vec3 origin; // packed = (scene - origin) * scale
    double scale;
    Bounds bounds;   // Of the geometry, in the packed space.
    uint64_t series; // The same for the versions of a scene that one packer makes.
} PackedScene;

#define ALL_LAYOUTS ((1U << LAYOUT_COUNT) - 1)

// The FEATURE_ bits that packing will give, so that kernels can build meanwhile.
uint32_t pack_features(const Scene *scene);

// Builds the layouts whose bits are set in `layouts`. The result has one reference.
PackedScene *pack_scene(const Scene *scene, unsigned layouts, Error *error);

// Both are safe from any thread; release takes NULL.
PackedScene *packed_scene_retain(PackedScene *packed);
void packed_scene_release(PackedScene *packed);

const Section *packed_scene_section(const PackedScene *packed, Layout layout, int section);

// Sections start on this boundary, which suits every cache line and vector load.
#define SECTION_ALIGNMENT_BYTES 256

// The header for a device that lays the sections end to end, and the bytes that takes.
SceneHeader packed_scene_header(const PackedScene *packed, Layout layout, uint64_t *total_bytes);

typedef struct {
    double eye_distance, convergence; // In the scene's units. No distance: one eye.
} StereoRig;

// The camera's clipping planes apply, so clear them if they are not wanted.
CameraFrame pack_camera(const PackedScene *packed, const Camera *camera, double aspect,
                        StereoRig rig);
