// Building small scenes and rendering them through the real workers and kernels.
#pragma once

#include "render/renderer.h"
#include "scene/shapes.h"
#include "session/loaded_scene.h"
#include "support/check.h"

#define ALL(value) ((Vec3){value, value, value})

// The machine's CPU device.
DeviceInfo test_device(void);

Scene *new_scene(void);
Material lambertian(double albedo);
Material emitter(double radiance);
Material clear_glass(double roughness);

// A square of this half size that faces +y, or -y.
void add_square(Scene *scene, Material material, Vec3 center, double half_size, bool facing_down);
void add_sphere(Scene *scene, Material material, Vec3 center, double radius, uint32_t segments);

// A closed box with these half sizes, turned about +y.
void add_box(Scene *scene, Material material, Vec3 center, Vec3 half_sizes, double turns);

// Gives the material a texture of these RGBA pixels, clamped at its edges.
void set_texture(Scene *scene, Material *material, int slot, uint32_t width, uint32_t height,
                 const uint8_t *rgba);

// An orthographic camera that looks down on a square of this half size, with +x to the right.
Camera camera_above(Vec3 position, double half_size);

typedef struct {
    Camera camera;
    uint32_t width, height; // Zero: 8.
    uint32_t spp, bounces, seed;
    bool glass_is_free;
    StereoRig rig; // With an eye distance, the rendering has both eyes side by side.
    // Photons are merged if this is set: see PhotonPlan. With a huge one they do all that they can.
    double photon_trust;
    double photon_spread;
} RenderSpec;

// A white floor at y = 0, and a look at its middle from just above it, with direct light only.
Scene *white_floor(void);
RenderSpec floor_spec(uint32_t spp);

SceneLight point_light(Vec3 position, double candela);
SceneLight sun(Vec3 direction, double lux);

// From now on all renderings use one kernel with every feature, which saves building one for each
// scene.
void use_all_features(bool all);

typedef struct {
    FloatImage image;
    DeviceWork work;
} Rendering;

Rendering render_packed(const PackedScene *packed, RenderSpec spec);

// These destroy the scene.
PackedScene *pack_and_destroy(Scene *scene);
Rendering render_scene(Scene *scene, RenderSpec spec);
Vec3 mean_color(Scene *scene, RenderSpec spec);
double mean_radiance(Scene *scene, RenderSpec spec);

// A file, set up as `render` would. All zeroes is empty.
typedef struct {
    LoadedScene loaded;
    Scene *scene;
    PackedScene *packed; // Once it has been packed.
} SceneFile;

// These replace what it holds. NULL settings are the defaults.
void scene_file_open(SceneFile *file, const char *path, const Settings *settings);
void scene_file_pack(SceneFile *file, unsigned layouts);
void scene_file_free(SceneFile *file);

// The mean of a rectangle of pixels.
Vec3 image_mean(const FloatImage *image, size_t x, size_t y, size_t width, size_t height);

// Waits until the frame has ended.
FrameStatus finish_frame(Renderer *renderer);

// From a point to a parallel square above it.
double form_factor(double half_size, double height);
