// From a file and the user's wishes to something that can be rendered: a packed scene, lit, with
// a camera.
#pragma once

#include "film/film.h"
#include "import/import.h"
#include "pack/pack.h"

typedef enum { LIGHTING_DEFAULT, LIGHTING_STUDIO, LIGHTING_COLOR, LIGHTING_FILE } LightingKind;

typedef struct {
    const char *scene_path; // NULL: the built-in scene.
    bool starts_empty;      // Instead of either.
    ImportOptions import;
    LightingKind lighting;
    Vec3 environment_color; // Black for no environment.
    const char *environment_path;
    double environment_strength; // Zero counts as 1.
    double environment_degrees;  // About +Y, anticlockwise from above.
    bool z_up, ground, cull;
    uint32_t features; // FEATURE_ bits that the render needs, whatever the scene holds.
} StageRequest;

typedef struct {
    Scene *scene; // Until it is packed.
    PackedScene *packed;
    SceneSummary summary; // Without the ground.
    LIST(Camera) cameras;
    bool lit_as_authored;
    uint32_t features;
    bool is_posed;
    double pose_seconds;
    double ground_height;
    uint64_t content_hash, environment_hash;
} Stage;

// Reads the scene and gives it its environment. Free the stage even on failure.
bool stage_load(Stage *stage, const StageRequest *request, Error *error);

// The same for another time in its animation. What stays as it is comes from `first`, which must
// not be packed: the images, the environment, the ground, and the bounds that a camera frames.
bool stage_load_pose(Stage *stage, const StageRequest *request, const Stage *first, double seconds,
                     Error *error);

// Packs the scene and lets go of the original.
bool stage_pack(Stage *stage, unsigned layouts, Error *error);
void stage_free(Stage *stage);

// All zeroes asks for the scene's first camera, or one that frames it.
typedef struct {
    const char *name; // Or an index.
    bool has_eye, has_target, has_up, has_lens_radius;
    Vec3 eye, target, up;
    double fov_degrees, lens_radius, focus_distance;
    double orthographic_height; // Nonzero makes the camera orthographic.
    uint32_t width, height;     // Of one eye.
    StereoMode stereo;
    double eye_distance, convergence;
} ViewRequest;

typedef struct {
    Camera camera;
    uint32_t width, height;
    StereoMode stereo;
    StereoRig rig;
} View;

bool stage_choose_view(const Stage *stage, const ViewRequest *request, View *view, Error *error);

CameraFrame view_camera_frame(const View *view, const PackedScene *packed);
FilmShape view_film_shape(const View *view, const PackedScene *packed);
