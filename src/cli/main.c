#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"
#include "include/tessera.h"
#include "lab/child.h"
#include "session/driver_main.h"

static void write_overview(Buffer *output)
{
    buffer_append_text(
        output, "Tessera is a path tracer that puts every OpenCL device to work on one frame.\n\n"
                "Usage: tessera COMMAND [OPTIONS]\n\nCommands:\n");
    for (size_t i = 0; all_commands[i]; i++)
        buffer_printf(output, "  %-9s %s\n", all_commands[i]->name, all_commands[i]->summary);
    buffer_append_text(output,
                       "\n`tessera COMMAND --help` gives a command's options, with examples.\n");
}

static int run_command(const Command *command, int argc, const char **argv)
{
    CommandLine line;
    Error error;
    Buffer help = {0};
    int status;
    if (!command_line_parse(&line, command, argc, argv, &error)) {
        status = cli_fail(&error);
    } else if (line.settings.help) {
        command_write_help(command, &help);
        status = cli_print(&help);
    } else {
        status = command->run(&line);
    }
    command_line_free(&line);
    return status;
}

static int dispatch(int argc, const char **argv)
{
    Buffer output = {0};
    if (argc < 2) {
        write_overview(&output);
        cli_say(&output);
        return EXIT_USAGE;
    }
    bool wants_help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                      strcmp(argv[1], "-h") == 0;
    const char *name = wants_help && argc > 2 ? argv[2] : argv[1];
    const Command *nearest = all_commands[0];
    for (size_t i = 1; all_commands[i]; i++)
        if (text_distance(name, all_commands[i]->name) < text_distance(name, nearest->name))
            nearest = all_commands[i];
    bool known = strcmp(name, nearest->name) == 0;
    if (known && !wants_help)
        return run_command(nearest, argc - 1, argv + 1);

    Error error;
    if (known)
        command_write_help(nearest, &output);
    else if (wants_help)
        write_overview(&output);
    else if (strcmp(name, "--version") == 0)
        buffer_printf(&output, "tessera %s\n", tessera_version());
    else if (text_distance(name, nearest->name) <= 2)
        error_set(&error, STATUS_USAGE, "unknown command \"%s\"; did you mean %s?", name,
                  nearest->name);
    else
        error_set(&error, STATUS_USAGE, "unknown command \"%s\"; see `tessera --help`", name);
    return output.size || output.failed ? cli_print(&output) : cli_fail(&error);
}

int main(int argc, const char **argv)
{
    driver_main(argc, argv, _Exit);
    if (argc == 2 + LAB_HELPER_ARGUMENTS && strcmp(argv[1], LAB_HELPER_COMMAND) == 0)
        lab_serve(argv + 2);
    cli_start();
    return cli_end(dispatch(argc, argv));
}
