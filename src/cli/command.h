// The commands, and reading their command lines against the table of settings.
#pragma once

#include "session/setting_table.h"

typedef struct {
    Settings settings;
    Words arguments; // Those that are not options. It owns them.
} CommandLine;

// Where a command differs from a setting's row. Each text is optional.
typedef struct {
    const char *name;
    const char *fallback, *fallback_note, *help;
} SettingOverride;

typedef struct {
    const char *name, *usage, *summary, *examples;
    unsigned user;                    // Its FOR_ bit.
    const SettingOverride *overrides; // Optional. The last has no name.
    size_t least_arguments, most_arguments;
    bool adds_models; // Further arguments count as --add.
    int (*run)(CommandLine *line);
} Command;

extern const Command render_command, view_command, merge_command, lab_command, devices_command,
    info_command, bench_command;

// In the order of the help. NULL ends it.
extern const Command *const all_commands[];

// `argv[0]` is the command's name. Free the line even on failure.
bool command_line_parse(CommandLine *line, const Command *command, int argc, const char **argv,
                        Error *error);
void command_line_free(CommandLine *line);

// The first argument, or NULL for the built-in scene.
static inline const char *command_line_scene(const CommandLine *line)
{
    return line->arguments.count ? line->arguments.items[0] : NULL;
}

// Whether it takes any setting of the group.
bool command_takes_group(const Command *command, const SettingGroup *group);

// Appends what the setting means to this command, with its default.
void command_describe_setting(const Command *command, const Setting *setting, Buffer *output);

void command_write_help(const Command *command, Buffer *output);
