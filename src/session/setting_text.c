// Settings as text: to compare them, and to repeat them in a command.
#include <string.h>

#include "base/text.h"
#include "session/setting_table.h"

bool setting_is_present(const Setting *setting, const Settings *settings)
{
    return !setting->present || *(const bool *)((const char *)settings + setting->present);
}

static bool format(const Setting *setting, const Settings *settings, size_t place, Buffer *text)
{
    return setting_is_present(setting, settings) &&
           setting->type->format(setting, settings, place, text);
}

Buffer setting_describe(const Setting *setting, const Settings *settings)
{
    Buffer text = {0};
    for (size_t place = 0; format(setting, settings, place, &text); place++)
        buffer_append_text(&text, "\n");
    return text;
}

// Without memory it is false, which at worst repeats a default.
bool setting_has_default(const Setting *setting, const Settings *settings)
{
    Settings defaults;
    settings_init(&defaults);
    Buffer own = setting_describe(setting, settings), usual = setting_describe(setting, &defaults);
    bool same = !own.failed && !usual.failed && strcmp(buffer_text(&own), buffer_text(&usual)) == 0;
    buffer_free(&own);
    buffer_free(&usual);
    return same;
}

static void write_option(const Setting *setting, const Settings *settings, Buffer *command)
{
    Buffer value = {0};
    for (size_t place = 0; format(setting, settings, place, &value); place++) {
        buffer_printf(command, " --%s", setting->name);
        if (setting->value_name) {
            buffer_append_text(command, " ");
            text_append_shell_word(command, buffer_text(&value));
        }
        command->failed |= value.failed;
        buffer_free(&value);
    }
}

void settings_write_options(const Settings *settings, Buffer *command)
{
    FOR_EACH_SETTING (setting) {
        bool is_moot =
            setting->needs && setting_has_default(setting_find(setting->needs), settings);
        if (setting_group->shapes_picture && !is_moot && !setting_has_default(setting, settings))
            write_option(setting, settings, command);
    }
}

static json_t *describe_as_json(const Setting *setting, const Settings *settings)
{
    Buffer text = setting_describe(setting, settings);
    json_t *value = text.failed ? NULL : text_to_json(buffer_text(&text));
    buffer_free(&text);
    return value;
}

json_t *settings_describe_phase(const Settings *settings, SettingPhase phase)
{
    json_t *values = json_object();
    FOR_EACH_SETTING (setting)
        if (setting->phase == phase)
            values = json_extended(
                values, json_pack("{so}", setting->name, describe_as_json(setting, settings)));
    return values;
}

bool settings_check_phase(const Settings *settings, SettingPhase phase, const json_t *applied,
                          Error *error)
{
    for (size_t i = 0; i < settings->given.count; i++) {
        const Setting *setting = settings->given.items[i].setting;
        if (setting->phase != phase)
            continue;
        json_t *value = describe_as_json(setting, settings);
        if (!value)
            return FAIL_MEMORY(error);
        bool same = json_equal(value, json_object_get(applied, setting->name));
        json_decref(value);
        if (!same)
            return FAIL(error, STATUS_USAGE,
                        "--%s takes effect when the %s is opened, and was not the same then",
                        setting->name, phase == PHASE_SCENE ? "scene" : "renderer");
    }
    return true;
}
