#include "cli/command.h"

#include <popt.h>

#include "base/text.h"
#include "cli/cli.h"

#define HELP_COLUMN 30

const Command *const all_commands[] = {&render_command,  &view_command, &merge_command,
                                       &devices_command, &info_command, &lab_command,
                                       &bench_command,   NULL};

// An entry's value is 1 + its place. The last has no name.
typedef LIST(struct poptOption) PoptTable;

static bool make_popt_table(const Command *command, PoptTable *table)
{
    FOR_EACH_SETTING (setting) {
        struct poptOption entry = {.longName = setting->name,
                                   .shortName = setting->letter,
                                   .argInfo = setting->value_name ? POPT_ARG_STRING : POPT_ARG_NONE,
                                   .val = (int)table->count + 1};
        if ((setting->users & command->user) && !LIST_PUSH(*table, entry))
            return false;
    }
    return LIST_PUSH(*table, (struct poptOption){0});
}

static bool fail_unknown(const Command *command, const char *typed, Error *error)
{
    char name[64];
    const char *start = typed + strspn(typed, "-");
    text_copy(name, MIN_OF(sizeof name, strcspn(start, "=") + 1), start);
    const Setting *nearest = setting_nearest(name, command->user);
    if (nearest)
        return FAIL(error, STATUS_USAGE, "unknown option %s; did you mean --%s?", typed,
                    nearest->name);
    return FAIL(error, STATUS_USAGE, "unknown option %s; see `tessera %s --help`", typed,
                command->name);
}

static bool read_option(Settings *settings, const struct poptOption *entry, poptContext context,
                        Error *error)
{
    if (entry->argInfo == POPT_ARG_NONE)
        return settings_set(settings, entry->longName, NULL, error);
    char *text = poptGetOptArg(context);
    bool ok = text ? settings_set(settings, entry->longName, text, error) : FAIL_MEMORY(error);
    free(text);
    return ok;
}

static bool read_words(CommandLine *line, const Command *command, const PoptTable *table,
                       poptContext context, Error *error)
{
    int code;
    while ((code = poptGetNextOpt(context)) > 0)
        if (!read_option(&line->settings, &table->items[code - 1], context, error))
            return false;
    const char *typed = code < -1 ? poptBadOption(context, POPT_BADOPTION_NOALIAS) : NULL;
    if (code == POPT_ERROR_BADOPT)
        return fail_unknown(command, typed, error);
    if (code < -1)
        return FAIL(error, STATUS_USAGE, "%s: %s", typed,
                    code == POPT_ERROR_NOARG ? "needs a value" : poptStrerror(code));
    while (poptPeekArg(context)) {
        char *copy = strdup(poptGetArg(context));
        if (!copy || !LIST_PUSH(line->arguments, copy)) {
            free(copy);
            return FAIL_MEMORY(error);
        }
        if (command->adds_models && line->arguments.count > 1 &&
            !settings_set(&line->settings, "add", copy, error))
            return false;
    }
    return true;
}

static bool check_arguments(const Words *arguments, const Command *command, Error *error)
{
    if (arguments->count > command->most_arguments && !command->adds_models)
        return FAIL(error, STATUS_USAGE, "unexpected argument \"%s\"; usage: tessera %s",
                    arguments->items[command->most_arguments], command->usage);
    if (arguments->count < command->least_arguments)
        return FAIL(error, STATUS_USAGE, "an argument is missing; usage: tessera %s",
                    command->usage);
    return true;
}

bool command_line_parse(CommandLine *line, const Command *command, int argc, const char **argv,
                        Error *error)
{
    *line = (CommandLine){0};
    settings_init(&line->settings);
    for (const SettingOverride *own = command->overrides; own && own->name; own++)
        if (own->fallback && !settings_set(&line->settings, own->name, own->fallback, error))
            return false;
    PoptTable table = {0};
    poptContext context = NULL;
    if (make_popt_table(command, &table))
        context = poptGetContext(NULL, argc, argv, table.items, 0);
    bool ok = context ? read_words(line, command, &table, context, error) : FAIL_MEMORY(error);
    poptFreeContext(context);
    free(table.items);
    if (line->settings.has_json_progress)
        cli_speak_json();
    return ok && (line->settings.help || check_arguments(&line->arguments, command, error));
}

void command_line_free(CommandLine *line)
{
    settings_free(&line->settings);
    for (size_t i = 0; i < line->arguments.count; i++)
        free((char *)line->arguments.items[i]);
    free(line->arguments.items);
}

bool command_takes_group(const Command *command, const SettingGroup *group)
{
    for (const Setting *setting = group->rows; setting->name; setting++)
        if (setting->users & command->user)
            return true;
    return false;
}

void command_describe_setting(const Command *command, const Setting *setting, Buffer *output)
{
    const char *help = setting->help;
    const char *fallback = setting->fallback_note ? setting->fallback_note : setting->fallback;
    for (const SettingOverride *own = command->overrides; own && own->name; own++) {
        if (strcmp(own->name, setting->name) != 0)
            continue;
        if (own->help)
            help = own->help;
        if (own->fallback || own->fallback_note)
            fallback = own->fallback ? own->fallback : own->fallback_note;
    }
    buffer_append_text(output, help);
    if (fallback)
        buffer_printf(output, " (default: %s)", fallback);
}

static void write_setting(const Command *command, const Setting *setting, Buffer *output)
{
    size_t start = output->size;
    buffer_append_text(output, "  ");
    if (setting->letter)
        buffer_printf(output, "-%c, ", setting->letter);
    buffer_printf(output, "--%s %s", setting->name, setting->value_name ? setting->value_name : "");
    buffer_printf(output, "%*s ", (int)MAX_OF(HELP_COLUMN - (long)(output->size - start), 0), "");
    command_describe_setting(command, setting, output);
    buffer_append_text(output, "\n");
}

void command_write_help(const Command *command, Buffer *output)
{
    buffer_printf(output, "Usage: tessera %s\n\n%s.\n", command->usage, command->summary);
    for (const SettingGroup *group = setting_groups; group->heading; group++) {
        if (command_takes_group(command, group))
            buffer_printf(output, "\n%s:\n", group->heading);
        for (const Setting *setting = group->rows; setting->name; setting++)
            if (setting->users & command->user)
                write_setting(command, setting, output);
    }
    buffer_printf(output, "\nExamples:\n%s", command->examples);
}
