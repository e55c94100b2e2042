#include "api/handles.h"
#include "base/text.h"
#include "session/setting_table.h"

TesseraOptions *tessera_options_create(TesseraError *error)
{
    Error own;
    TesseraOptions *options = NEW(TesseraOptions);
    if (boundary_report(options || FAIL_MEMORY(&own), &own, error))
        settings_init(&options->settings);
    return options;
}

// Underscores may stand for dashes, as in the keywords of other languages.
static const Setting *find_option(const char *given, Error *error)
{
    char name[64];
    text_copy(name, sizeof name, given);
    for (char *at = strchr(name, '_'); at; at = strchr(at, '_'))
        *at = '-';
    const Setting *setting = setting_find(name);
    if (setting && (setting->users & FOR_LIBRARY))
        return setting;
    const Setting *nearest = setting_nearest(name + strspn(name, "-"), FOR_LIBRARY);
    if (nearest)
        error_set(error, STATUS_USAGE, "there is no option \"%.200s\"; did you mean \"%s\"?", given,
                  nearest->name);
    else
        error_set(error, STATUS_USAGE, "there is no option \"%.200s\"", given);
    return NULL;
}

static bool change(Settings *settings, const Setting *setting, const char *value, Error *error)
{
    bool is_flag = !setting->value_name;
    if (is_flag && value && strcmp(value, "false") == 0)
        value = NULL;
    if (is_flag && value && strcmp(value, "true") != 0)
        return FAIL(error, STATUS_USAGE, "--%s \"%.200s\": expected true or false", setting->name,
                    value);
    if ((!value || !setting->type->repeats) && !settings_unset(settings, setting->name, error))
        return false;
    return !value || settings_set(settings, setting->name, is_flag ? NULL : value, error);
}

static bool set_option(TesseraOptions *options, const char *name, const char *value, Error *error)
{
    if (!NEED(options, error) || !NEED(name, error))
        return false;
    const Setting *setting = find_option(name, error);
    if (!setting)
        return false;
    Settings changed;
    bool ok = settings_copy(&changed, &options->settings, error);
    if (ok)
        ok = change(&changed, setting, value, error);
    settings_free(ok ? &options->settings : &changed);
    if (ok)
        options->settings = changed;
    return ok;
}

bool tessera_options_set(TesseraOptions *options, const char *name, const char *value,
                         TesseraError *error)
{
    Error own;
    return boundary_report(set_option(options, name, value, &own), &own, error);
}

void tessera_options_set_warn(TesseraOptions *options, TesseraWarn *warn, void *context)
{
    if (options)
        options->warnings = (PublicWarnings){.warn = warn, .context = context};
}

TesseraOptions public_options_view(const TesseraOptions *options)
{
    if (options)
        return *options;
    TesseraOptions defaults = {0};
    settings_init(&defaults.settings);
    return defaults;
}

void tessera_options_destroy(TesseraOptions *options)
{
    if (options)
        settings_free(&options->settings);
    free(options);
}
