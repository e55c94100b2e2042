// Filling and copying settings, and what follows from them.
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "film/resolved_image.h"
#include "session/setting_table.h"

#define MOST_ADAPTIVE_SPP 4096 // Unless --spp says otherwise.

const Setting *setting_find(const char *name)
{
    FOR_EACH_SETTING (setting)
        if (strcmp(setting->name, name) == 0)
            return setting;
    return NULL;
}

const Setting *setting_nearest(const char *name, unsigned users)
{
    const Setting *nearest = NULL;
    size_t length = strlen(name), least = 1 + MIN_OF(length / 2, 2);
    FOR_EACH_SETTING (setting) {
        bool abbreviates = length > 2 && strncmp(name, setting->name, length) == 0;
        size_t distance = abbreviates ? 1 : text_distance(name, setting->name);
        if ((setting->users & users) && distance < least) {
            least = distance;
            nearest = setting;
        }
    }
    return nearest;
}

void settings_init(Settings *settings)
{
    *settings = (Settings){0};
    Error never; // The tests parse every default, and none of them allocates.
    FOR_EACH_SETTING (setting)
        if (setting->fallback)
            setting->type->parse(setting, setting->fallback, settings, &never);
}

void settings_free(Settings *settings)
{
    for (size_t i = 0; i < settings->given.count; i++)
        free(settings->given.items[i].text);
    free(settings->given.items);
    FOR_EACH_SETTING (setting)
        if (setting->type->repeats && setting->type->string_bytes)
            free(((Words *)((char *)settings + setting->field))->items);
    *settings = (Settings){0};
}

static bool apply(Settings *settings, const Setting *setting, const char *text, Error *error)
{
    GivenSetting given = {.setting = setting, .text = text ? strdup(text) : NULL};
    if ((text && !given.text) || !LIST_PUSH(settings->given, given)) {
        free(given.text);
        return FAIL_MEMORY(error);
    }
    if (!setting->type->parse(setting, given.text, settings, error))
        return FAIL_AT(error, "--%s \"%.200s\"", setting->name, text ? text : "");
    if (setting->present)
        *((bool *)((char *)settings + setting->present)) = true;
    return true;
}

bool settings_set(Settings *settings, const char *name, const char *text, Error *error)
{
    const Setting *setting = setting_find(name);
    if (!setting)
        return FAIL(error, STATUS_USAGE, "there is no setting \"%.200s\"", name);
    return apply(settings, setting, text, error);
}

// Gives the settings again, but for the one named `left_out` (optional).
static bool replay(Settings *copy, const Settings *source, const char *left_out, Error *error)
{
    settings_init(copy);
    for (size_t i = 0; i < source->given.count; i++) {
        const GivenSetting *given = &source->given.items[i];
        if (left_out && strcmp(given->setting->name, left_out) == 0)
            continue;
        if (!apply(copy, given->setting, given->text, error))
            return false;
    }
    return true;
}

bool settings_copy(Settings *copy, const Settings *source, Error *error)
{
    if (!replay(copy, source, NULL, error))
        return false;
    Settings replayed = *copy;
    *copy = *source;
    copy->given = replayed.given;
    FOR_EACH_SETTING (setting) {
        size_t bytes = setting->type->string_bytes;
        memcpy((char *)copy + setting->field, (char *)&replayed + setting->field, bytes);
    }
    return true;
}

bool settings_unset(Settings *settings, const char *name, Error *error)
{
    Settings rest;
    if (!replay(&rest, settings, name, error)) {
        settings_free(&rest);
        return false;
    }
    settings_free(settings);
    *settings = rest;
    return true;
}

bool settings_check_needs(const Settings *settings, Error *error)
{
    for (size_t i = 0; i < settings->given.count; i++) {
        const Setting *setting = settings->given.items[i].setting;
        if (setting->needs && setting_has_default(setting_find(setting->needs), settings))
            return FAIL(error, STATUS_USAGE, "--%s needs --%s", setting->name, setting->needs);
    }
    return true;
}

void settings_prefer(Settings *settings, const ScenePreferences *preferences)
{
    if (!settings->spp && !settings->samples.end && settings->seconds == 0 && settings->noise == 0)
        settings->spp = MIN_OF(preferences->samples, MAX_SPP);
    if (!settings->has_bounces && preferences->has_bounces) {
        settings->bounces = preferences->bounces;
        settings->has_bounces = true;
    }
}

LightingKind settings_lighting_kind(const Settings *settings)
{
    bool describes_sky = settings->has_sun || settings->has_turbidity;
    return settings->lighting.kind == LIGHTING_DEFAULT && describes_sky ? LIGHTING_SKY
                                                                        : settings->lighting.kind;
}

uint32_t settings_total_samples(const Settings *settings)
{
    if (settings->spp)
        return settings->spp;
    if (settings->samples.end)
        return settings->samples.end;
    if (settings->noise > 0)
        return MOST_ADAPTIVE_SPP;
    return settings->seconds > 0 ? MAX_SPP : DEFAULT_SPP;
}

IndexRange settings_sample_range(const Settings *settings)
{
    return settings->samples.end ? settings->samples
                                 : (IndexRange){.end = settings_total_samples(settings)};
}

uint32_t settings_film_layers(const Settings *settings, bool is_classic)
{
    uint32_t layers = settings->extra_layers & ~LAYER_BIT(LAYER_SAMPLES);
    if (settings->denoise)
        layers |= is_classic ? PLAIN_GUIDE_LAYERS : GUIDE_LAYERS;
    if (settings->transparent || settings->background.exists)
        layers |= LAYER_BIT(is_classic ? LAYER_ALPHA : LAYER_TRANSPARENCY);
    return layers | (settings->noise > 0 ? LAYER_BIT(LAYER_VARIANCE) : 0);
}

uint32_t settings_job_features(const Settings *settings)
{
    uint32_t layers = settings_film_layers(settings, false);
    return settings->extra_features | (layers & FIRST_HIT_LAYERS ? FEATURE_FIRST_HITS : 0) |
           (layers & PATH_LAYERS ? FEATURE_PASSES : 0);
}

ImageStyle settings_image_style(const Settings *settings)
{
    return (ImageStyle){.tone = settings->tone,
                        .ocio_view = settings->ocio_view,
                        .ocio_config = settings->ocio_config,
                        .background = settings->background,
                        .prefers_alpha = settings->transparent,
                        .is_deep = settings->is_deep,
                        .space = settings->color_space,
                        .half = settings->half};
}

int64_t settings_build_timeout_ns(const Settings *settings)
{
    double usual_seconds = 10 * fmax(settings->device_timeout_seconds, 2);
    return ns_from_seconds(settings->build_timeout_seconds > 0 ? settings->build_timeout_seconds
                                                               : usual_seconds);
}
