// Reading a command line against the option table.
#include <popt.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/option_table.h"

#define HELP_COLUMN 30

const Command *const all_commands[] = {&render_command,  &view_command, &merge_command,
                                       &devices_command, &info_command, &lab_command,
                                       &bench_command,   NULL};

static char short_name(const Option *option)
{
    bool has_one = strcmp(option->name, "output") == 0 || strcmp(option->name, "help") == 0 ||
                   strcmp(option->name, "quiet") == 0;
    return (char)(has_one ? option->name[0] : 0);
}

// An entry's value is 1 + its row in all_options.
static struct poptOption *make_popt_table(const Command *command)
{
    size_t rows = 0;
    while (all_options[rows].name)
        rows++;
    struct poptOption *table = NEW_ARRAY(struct poptOption, rows + 1), *entry = table;
    for (size_t row = 0; table && row < rows; row++)
        if (all_options[row].sets & command->options)
            *entry++ = (struct poptOption){.longName = all_options[row].name,
                                           .shortName = short_name(&all_options[row]),
                                           .argInfo = all_options[row].value_name ? POPT_ARG_STRING
                                                                                  : POPT_ARG_NONE,
                                           .val = (int)row + 1};
    return table;
}

static bool fail_unknown(const Command *command, const char *typed, Error *error)
{
    char name[64];
    const char *start = typed + strspn(typed, "-");
    text_copy(name, MIN_OF(sizeof name, strcspn(start, "=") + 1), start);
    const Option *nearest = NULL;
    size_t least = 1 + MIN_OF(strlen(name) / 2, 2);
    for (const Option *option = all_options; option->name; option++) {
        bool abbreviates = strlen(name) > 2 && strncmp(name, option->name, strlen(name)) == 0;
        size_t distance = abbreviates ? 1 : text_distance(name, option->name);
        if ((option->sets & command->options) && distance < least) {
            least = distance;
            nearest = option;
        }
    }
    if (nearest)
        return FAIL(error, STATUS_USAGE, "unknown option %s; did you mean --%s?", typed,
                    nearest->name);
    return FAIL(error, STATUS_USAGE, "unknown option %s; see `tessera %s --help`", typed,
                command->name);
}

// Takes over `text`.
static bool keep_string(Settings *settings, char *text, Error *error)
{
    if (text && LIST_PUSH(settings->strings, text))
        return true;
    free(text);
    return FAIL_MEMORY(error);
}

static bool read_options(Settings *settings, const Command *command, poptContext context,
                         Error *error)
{
    int code;
    while ((code = poptGetNextOpt(context)) > 0) {
        const Option *option = &all_options[code - 1];
        char *text = option->value_name ? poptGetOptArg(context) : NULL;
        if (option->value_name && !keep_string(settings, text, error))
            return false;
        if (!option->parse(option, text, settings, error))
            return FAIL_AT(error, "--%s \"%.200s\"", option->name, text ? text : "");
        if (!LIST_PUSH(settings->given, (GivenOption){option->name, text, option->sets}))
            return FAIL_MEMORY(error);
    }
    const char *typed = code < -1 ? poptBadOption(context, POPT_BADOPTION_NOALIAS) : NULL;
    if (code == POPT_ERROR_BADOPT)
        return fail_unknown(command, typed, error);
    if (code < -1)
        return FAIL(error, STATUS_USAGE, "%s: %s", typed,
                    code == POPT_ERROR_NOARG ? "needs a value" : poptStrerror(code));
    for (const char *argument; (argument = poptGetArg(context));) {
        char *copy = strdup(argument);
        if (!keep_string(settings, copy, error) ||
            !(LIST_PUSH(settings->arguments, copy) || FAIL_MEMORY(error)))
            return false;
    }
    return true;
}

bool settings_parse(Settings *settings, const Command *command, int argc, const char **argv,
                    Error *error)
{
    *settings =
        (Settings){.bounces = DEFAULT_BOUNCES, .stage = {.import = {.notifier = cli_notifier()}}};
    struct poptOption *table = make_popt_table(command);
    poptContext context = table ? poptGetContext(NULL, argc, argv, table, 0) : NULL;
    bool ok = context ? read_options(settings, command, context, error) : FAIL_MEMORY(error);
    poptFreeContext(context);
    free(table);
    if (!ok || settings->help)
        return ok;
    if (settings->arguments.count > command->most_arguments)
        return FAIL(error, STATUS_USAGE, "unexpected argument \"%s\"; usage: tessera %s",
                    settings->arguments.items[command->most_arguments], command->usage);
    if (settings->arguments.count < command->least_arguments)
        return FAIL(error, STATUS_USAGE, "an argument is missing; usage: tessera %s",
                    command->usage);
    for (size_t i = 0; !(command->options & OPTIONS_VIEWER) && i < settings->given.count; i++)
        if (settings->given.items[i].sets == OPTIONS_STEREO && !settings->view.stereo)
            return FAIL(error, STATUS_USAGE, "--%s needs --stereo", settings->given.items[i].name);
    if ((command->options & OPTIONS_SCENE) && settings->arguments.count)
        settings->stage.scene_path = settings->arguments.items[0];
    return true;
}

void settings_free(Settings *settings)
{
    for (size_t i = 0; i < settings->strings.count; i++)
        free(settings->strings.items[i]);
    free(settings->strings.items);
    free(settings->arguments.items);
    free(settings->outputs.items);
    free(settings->given.items);
}

void command_write_help(const Command *command, Buffer *output)
{
    buffer_printf(output, "Usage: tessera %s\n\n%s.\n\nOptions:\n", command->usage,
                  command->summary);
    for (const Option *option = all_options; option->name; option++) {
        if (!(option->sets & command->options))
            continue;
        size_t start = output->size;
        buffer_append_text(output, "  ");
        if (short_name(option))
            buffer_printf(output, "-%c, ", short_name(option));
        buffer_printf(output, "--%s %s", option->name,
                      option->value_name ? option->value_name : "");
        buffer_printf(output, "%*s %s\n",
                      (int)MAX_OF(HELP_COLUMN - (long)(output->size - start), 0), "", option->help);
    }
    buffer_printf(output, "\nExamples:\n%s", command->examples);
}
