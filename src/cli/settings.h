// Everything that the command line can say.
#pragma once

#include "api/rig.h"
#include "film/resolved_image.h"

typedef LIST(const char *) Words;

typedef struct {
    const char *name, *value; // No value: a flag.
    unsigned sets;
} GivenOption;

typedef struct {
    Words arguments; // Those that are not options.
    Words outputs;
    LIST(GivenOption) given;
    LIST(char *) strings; // Holds the text that the rest point to.

    StageRequest stage;
    ViewRequest view;
    uint32_t spp; // Zero: not given.
    uint32_t seed, bounces, tile_edge;
    double seconds, clamp;
    ToneSettings tone;

    uint32_t extra_layers;
    bool transparent, denoise, half;
    double noise;
    Region crop;                 // No width: none.
    SampleRange samples, frames; // No end: not given.
    const char *checkpoint_path;
    double checkpoint_seconds, frames_per_second;
    bool resume, turntable;
    uint32_t turn_frames;

    const char *devices, *eye_devices;
    KernelChoice kernel;
    double device_timeout_seconds, build_timeout_seconds;
    bool lock_step, exact, spin;

    const char *report_path, *trace_path;
    const char *simulated_speeds;
    const char *html_path, *picture_folder;
    bool all;
    double benchmark_seconds;
    bool full_resolution;
    bool json, quiet, check, scaling, traversal, help;
} Settings;

static inline uint32_t settings_end_sample(const Settings *settings)
{
    return planned_samples(settings->spp, settings->seconds);
}

// The sets of options that a command may take.
enum {
    OPTIONS_SCENE = 1 << 0,
    OPTIONS_PICTURE = 1 << 1,
    OPTIONS_TONE = 1 << 2,
    OPTIONS_DEVICE_CHOICE = 1 << 3,
    OPTIONS_SCHEDULING = 1 << 4,
    OPTIONS_OUTPUT = 1 << 5,
    OPTIONS_RECORDS = 1 << 6,
    OPTIONS_JSON = 1 << 7,
    OPTIONS_CHECK = 1 << 8,
    OPTIONS_BENCH = 1 << 9,
    OPTIONS_STEREO = 1 << 10,
    OPTIONS_VIEWER = 1 << 11,
    OPTIONS_LAB = 1 << 12,
    OPTIONS_OFFLINE = 1 << 13,
    OPTIONS_PRINT = 1 << 14,
    OPTION_IS_LIVE = 1 << 20, // Not a set: the viewer can change it.
};

typedef struct {
    const char *name, *usage, *summary, *examples;
    unsigned options;
    size_t least_arguments, most_arguments;
    int (*run)(Settings *settings);
} Command;

extern const Command render_command, view_command, merge_command, lab_command, devices_command,
    info_command, bench_command;

// In the order of the help. NULL ends it.
extern const Command *const all_commands[];

// `argv[0]` is the command's name. Free the settings even on failure.
bool settings_parse(Settings *settings, const Command *command, int argc, const char **argv,
                    Error *error);
void settings_free(Settings *settings);

void command_write_help(const Command *command, Buffer *output);
