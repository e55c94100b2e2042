// Everything that a user can ask for. setting_table.c has a row for each setting.
#pragma once

#include "device/status.h"
#include "image/save.h"
#include "import/import.h"
#include "session/camera_setup.h"
#include "session/frame_list.h"

#define DEFAULT_SPP 64
#define DEFAULT_BOUNCES 12
#define MAX_SPP (1U << 24)

typedef LIST(const char *) Words;

// From `first` to before `end`. No end: not given.
typedef struct {
    uint32_t first, end;
} IndexRange;

typedef enum {
    LIGHTING_DEFAULT,
    LIGHTING_STUDIO,
    LIGHTING_COLOR,
    LIGHTING_FILE,
    LIGHTING_SKY
} LightingKind;

typedef struct {
    LightingKind kind;
    Vec3 color; // Black for no environment.
    const char *path;
} Lighting;

typedef enum { WINDOWS_AUTO, WINDOWS_ON, WINDOWS_OFF } WindowChoice;
typedef enum { CAUSTICS_AUTO, CAUSTICS_ON, CAUSTICS_OFF } CausticsChoice;

typedef enum { TURN_CAMERA, TURN_MODEL } TurnChoice;

typedef enum { PREVIEW_AUTO, PREVIEW_LIT, PREVIEW_SHADED } PreviewChoice;

typedef struct Setting Setting;

typedef struct {
    const Setting *setting;
    char *text; // NULL for a flag.
} GivenSetting;

// It owns the texts of `given`, which its other strings point into. So a plain copy of the struct
// is a view that may be changed, but must not be set or freed, or outlive the original.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): by subject.
typedef struct {
    LIST(GivenSetting) given;

    Words outputs;
    const char *report_path, *trace_path;
    uint32_t extra_layers;
    bool transparent, half, is_deep, strict;
    Background background;
    ColorSpace color_space;
    const char *ocio_view, *ocio_config;

    uint32_t spp; // Zero: not given.
    double seconds, noise;
    Region crop; // No width: none.
    ViewRequest view;
    const char *cameras;

    ImportOptions import;
    bool z_up, ground, shadow_catcher, cull, in_a_row, classic;
    Words models, materials, light_groups;
    double smooth_degrees;
    Lighting lighting;
    double environment_strength;
    double environment_degrees; // About +Y, anticlockwise from above.
    double sun_degrees[2];      // Azimuth and elevation.
    double turbidity;
    bool has_sun, has_turbidity;
    Words lights, hidden;
    double fog_density, fog_anisotropy;
    Vec3 fog_color;

    ToneSettings tone;
    bool denoise;
    uint32_t bounces, seed;
    bool has_bounces;
    double clamp;
    WindowChoice windows;
    CausticsChoice caustics;

    IndexRange samples;
    const char *checkpoint_path;
    double checkpoint_seconds;
    bool resume;

    FrameList frames;
    double frames_per_second, shutter_frames;
    bool turntable;
    uint32_t turn_frames;
    TurnChoice turn;
    bool has_turn;

    const char *devices, *eye_devices;
    double device_timeout_seconds, build_timeout_seconds, device_wait_seconds;
    KernelChoice kernel;
    uint32_t tile_edge;
    bool exact, lock_step, spin;
    double audit_share;
    bool has_audit_share;

    // The commands' own.
    const char *simulated_speeds, *html_path, *picture_folder, *lab_source_path;
    uint32_t lab_iterations, lab_stress;
    double benchmark_seconds;
    PreviewChoice preview;
    uint32_t extra_features; // FEATURE_ bits for the kernels, beyond what the job needs.
    bool check, scaling, traversal, full_resolution, all, json, quiet, help, has_json_progress;
} Settings;

// Gives each setting its default.
void settings_init(Settings *settings);
void settings_free(Settings *settings);

// Takes a copy of the text, which is NULL for a flag. A setting that may be repeated adds to what
// it has. After a failure the settings can only be freed.
bool settings_set(Settings *settings, const char *name, const char *text, Error *error);

// Also keeps numbers and flags that were changed directly. Free the copy even on failure.
bool settings_copy(Settings *copy, const Settings *source, Error *error);

// Puts one setting back to its default. On failure nothing changes.
bool settings_unset(Settings *settings, const char *name, Error *error);

// Fails if a setting is given without the one that it belongs to.
bool settings_check_needs(const Settings *settings, Error *error);

// Takes the samples and bounces that a scene asks for, unless they are given.
void settings_prefer(Settings *settings, const ScenePreferences *preferences);

// What follows from several settings.

// Asking for a sun or a turbidity is asking for the sky.
LightingKind settings_lighting_kind(const Settings *settings);

// The samples of the finished image, and those of them that this run renders.
uint32_t settings_total_samples(const Settings *settings);
IndexRange settings_sample_range(const Settings *settings);

int64_t settings_build_timeout_ns(const Settings *settings);

static inline bool settings_has_turntable(const Settings *settings)
{
    return settings->turntable || settings->turn_frames || settings->has_turn;
}

// Whether its files are numbered.
static inline bool settings_has_frames(const Settings *settings)
{
    return settings->frames.end || settings->cameras;
}

// The time over which motion is followed: that of the shutter, or for motion vectors alone, from
// the frame before to the one after.
static inline double settings_motion_frames(const Settings *settings)
{
    if (settings->shutter_frames > 0)
        return settings->shutter_frames;
    return settings->extra_layers & LAYER_BIT(LAYER_MOTION) ? 2 : 0;
}

static inline bool settings_play_animation(const Settings *settings)
{
    return (settings->frames.end || settings_motion_frames(settings) > 0) &&
           !settings_has_turntable(settings) && !settings->cameras;
}

static inline uint32_t settings_frames_per_turn(const Settings *settings)
{
    return settings->turn_frames ? settings->turn_frames : settings->frames.end;
}

// The bits of the film's layers, with LAYER_LIGHT_GROUP for all groups, and without those that
// the scene adds. The first release had other layers for --transparent and --denoise.
uint32_t settings_film_layers(const Settings *settings, bool is_classic);

// The FEATURE_ bits that kernels need for them.
uint32_t settings_job_features(const Settings *settings);

// It borrows their texts.
ImageStyle settings_image_style(const Settings *settings);

// Reads `count` finite numbers that `separator` divides, and nothing else.
bool parse_numbers(const char *text, char separator, double *values, size_t count);
