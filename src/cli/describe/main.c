// tessera-describe man|bash: writes the manual page or the completion script from the table of
// settings, so that neither can fall behind it. Only the build runs this.
#include <ctype.h>
#include <stdio.h>

#include "cli/command.h"

static void put_roff(const char *text)
{
    for (; *text; text++) {
        if (*text == '-' || *text == '\\')
            putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
}

static void describe_setting(const Command *command, const Setting *setting)
{
    Buffer help = {0};
    command_describe_setting(command, setting, &help);
    printf(".TP\n\\fB\\-\\-");
    put_roff(setting->name);
    printf("\\fR \\fI");
    put_roff(setting->value_name ? setting->value_name : "");
    printf("\\fR\n");
    put_roff(buffer_text(&help));
    putchar('\n');
    buffer_free(&help);
}

static void describe_command(const Command *command)
{
    printf(".SS tessera ");
    put_roff(command->usage);
    putchar('\n');
    put_roff(command->summary);
    puts(".");
    for (const SettingGroup *group = setting_groups; group->heading; group++) {
        if (command_takes_group(command, group))
            printf(".PP\n.I %s\n", group->heading);
        for (const Setting *setting = group->rows; setting->name; setting++)
            if (setting->users & command->user)
                describe_setting(command, setting);
    }
    puts(".PP\n.nf");
    put_roff(command->examples);
    puts(".fi");
}

static void write_manual_page(void)
{
    puts(".TH TESSERA 1 \"\" \"Tessera " TESSERA_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\ntessera \\- a path tracer that puts every OpenCL device to work on one frame\n"
         ".SH SYNOPSIS\n.B tessera\n.I COMMAND\n.RI [ OPTIONS ]\n.br\n"
         ".B mpirun tessera\\-mpi\n.I ARGUMENTS OF RENDER\n"
         ".SH DESCRIPTION\nResults go to standard output, and messages to standard error.\n"
         "\\fB\\-o\\fR is short for \\fB\\-\\-output\\fR.\n.SH COMMANDS");
    for (size_t i = 0; all_commands[i]; i++)
        describe_command(all_commands[i]);
    puts(".SH EXIT STATUS\n0 done, 1 failed, 2 wrong usage, 130 interrupted.\n"
         ".SH ENVIRONMENT\n.TP\n.B TESSERA_CACHE_DIR\nFor built kernels; ~/.cache/tessera by "
         "default.\n"
         ".TP\n.B TESSERA_CLAIM_DIR\nFor claims on devices; /tmp/tessera\\-claims by default.\n"
         ".TP\n.B TESSERA_DENOISER\nThe folder of Intel Open Image Denoise 2.\n"
         ".SH SEE ALSO\nThe manual, in share/doc/tessera.");
}

// Those of an option's values that are plain words, such as "studio" in "FILE|studio".
static void complete_choices(const Setting *option)
{
    if (!option->value_name || !strchr(option->value_name, '|'))
        return;
    printf("    --%s) words='", option->name);
    for (const char *at = option->value_name; *at; at += *at == '|') {
        int length = (int)strcspn(at, "|");
        if (islower((unsigned char)*at))
            printf("%.*s ", length, at);
        at += length;
    }
    puts("' ;;");
}

static void write_completion(void)
{
    puts("# Completion for tessera. Where it has no word to offer, bash offers files.\n"
         "_tessera() {\n    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=\n"
         "    [[ ${COMP_WORDS[0]} != *-mpi ]] || command=render\n"
         "    case ${COMP_WORDS[COMP_CWORD - 1]} in");
    printf("    tessera | */tessera | help) words='");
    for (size_t i = 0; all_commands[i]; i++)
        printf("%s ", all_commands[i]->name);
    puts("' ;;\n    lab) words='list run' ;;\n    --devices) words='auto gpu cpu all free' ;;");
    FOR_EACH_SETTING (option)
        complete_choices(option);
    puts("    esac\n    case $command:$word in");
    for (size_t i = 0; all_commands[i]; i++) {
        printf("    %s:-*) words='", all_commands[i]->name);
        FOR_EACH_SETTING (option)
            if (option->users & all_commands[i]->user)
                printf("--%s ", option->name);
        puts("' ;;");
    }
    puts("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -F _tessera tessera tessera-mpi");
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "man") == 0)
        write_manual_page();
    else if (argc == 2 && strcmp(argv[1], "bash") == 0)
        write_completion();
    else
        return EXIT_FAILURE;
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
