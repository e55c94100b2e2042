// The settings as data. One row gives a setting's flag, its checks and help, its part in a film's
// identity, its place in the viewer's printed command, and the library's option of that name.
#pragma once

#include <jansson.h>

#include "session/settings.h"

// Who takes a setting.
enum {
    FOR_RENDER = 1 << 0,
    FOR_VIEW = 1 << 1,
    FOR_MERGE = 1 << 2,
    FOR_DEVICES = 1 << 3,
    FOR_INFO = 1 << 4,
    FOR_LAB = 1 << 5,
    FOR_BENCH = 1 << 6,
    FOR_LIBRARY = 1 << 7,
};

// When it takes effect.
typedef enum { PHASE_JOB, PHASE_SCENE, PHASE_DEVICES } SettingPhase;

// The first is the default, so a new setting keeps unlike films apart unless its row says
// otherwise.
typedef enum {
    FILM_RECORDS_CHANGE, // Recorded unless it has its default, so that earlier films still match.
    FILM_RECORDS_ALWAYS, // As in the films of the first release.
    FILM_RECORDS_RESULT, // It only goes into the camera, the film's shape, its samples or a hash.
    FILM_UNAFFECTED,
} FilmEffect;

typedef struct {
    // On failure the message says what was expected; the caller adds the setting and its value.
    bool (*parse)(const Setting *setting, const char *text, Settings *settings, Error *error);
    // Appends a text that parses to the present value. One that may be repeated has several: it is
    // false past the last.
    bool (*format)(const Setting *setting, const Settings *settings, size_t place, Buffer *text);
    // Optional: for a film's identity, in place of the text. NULL without memory.
    json_t *(*to_json)(const Setting *setting, const Settings *settings);
    bool repeats;
    size_t string_bytes; // The size of its field, if that points into the given texts; else zero.
} SettingType;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order of the rows.
struct Setting {
    const char *name, *value_name; // No value name: a flag.
    char letter;                   // Optional: its short form.
    const SettingType *type;
    size_t field;   // Its offset in Settings.
    size_t present; // Optional: the offset of a flag that tells whether it has a value.
    double least, most;
    const char *fallback;      // Its default, as a text to parse;
    const char *fallback_note; // or, for the help, in words.
    const char *needs;         // Optional: a setting without which it makes no sense.
    unsigned users;            // FOR_ bits.
    SettingPhase phase;
    FilmEffect film;
    const char *film_key; // Optional: instead of its name. An array of this key gains its value.
    const char *help;
};

typedef struct {
    const char *heading;
    bool shapes_picture; // The viewer's printed command repeats these.
    const Setting *rows; // The last has no name.
} SettingGroup;

// The last has no heading.
extern const SettingGroup setting_groups[];

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define FOR_EACH_SETTING(setting)                                                                  \
    for (const SettingGroup *setting##_group = setting_groups; setting##_group->heading;           \
         setting##_group++)                                                                        \
        for (const Setting *setting = setting##_group->rows; (setting)->name; (setting)++)
// NOLINTEND(bugprone-macro-parentheses)

extern const SettingType type_flag, type_text, type_text_list, type_whole, type_real, type_choice,
    type_either, type_size, type_point, type_direction, type_range, type_crop, type_layers,
    type_device_pair, type_lighting, type_exposure, type_limit, type_pair, type_color,
    type_light_list, type_material_list, type_model_list, type_frames, type_background;

// NULL if there is none.
const Setting *setting_find(const char *name);

// The one of these users' that a misspelt or shortened name may stand for, or NULL.
const Setting *setting_nearest(const char *name, unsigned users);

// Whether the setting has a value at all. One without a `present` flag always has.
bool setting_is_present(const Setting *setting, const Settings *settings);

// Its values, each followed by a line feed, for comparing. The caller frees it.
Buffer setting_describe(const Setting *setting, const Settings *settings);

bool setting_has_default(const Setting *setting, const Settings *settings);

// Appends, as words for a shell, the options with which `tessera render` gives the same picture.
void settings_write_options(const Settings *settings, Buffer *command);

// The values of a phase's settings, for settings_check_phase. NULL without memory.
json_t *settings_describe_phase(const Settings *settings, SettingPhase phase);

// Fails if a setting of a phase that is over is given with another value than the one `applied`.
bool settings_check_phase(const Settings *settings, SettingPhase phase, const json_t *applied,
                          Error *error);
