// tessera merge
#include "cli/cli.h"
#include "cli/command.h"
#include "session/output.h"

static int run_merge(CommandLine *line)
{
    const Settings *settings = &line->settings;
    Notifier warnings = cli_notifier();
    Error error;
    if (!settings->outputs.count) {
        error_set(&error, STATUS_USAGE, NO_OUTPUT_ADVICE);
        return cli_fail(&error);
    }
    if (!outputs_check(settings, &line->arguments, &error))
        return cli_fail(&error);
    Snapshot *whole = snapshot_merge(line->arguments.items, line->arguments.count, settings->strict,
                                     &warnings, &error);
    if (!whole)
        return cli_fail(&error);
    if (settings->denoise && !snapshot_info(whole).has_denoiser_guides)
        notifier_warn(&warnings, "the parts have no albedo and normal to guide the denoiser; "
                                 "render them with --denoise");
    if (snapshot_info(whole).has_alpha)
        outputs_warn_of_alpha(settings, &warnings);
    else if (settings->background.exists || settings->transparent)
        notifier_warn(&warnings, "the parts show their environment, which hides the background; "
                                 "render them with --background or --transparent");
    bool saved =
        outputs_save(settings, whole, &(Destination){.failures = cli_failure_notifier()}, &error);
    snapshot_release(whole);
    return saved ? EXIT_DONE : EXIT_FAILED;
}

const Command merge_command = {
    .name = "merge",
    .usage = "merge PART... -o FILE [OPTIONS]",
    .summary = "Join film files into the image that one run would have made",
    .examples = "  tessera merge part-*.film -o room.exr -o room.png\n"
                "  tessera merge checkpoint.film -o so-far.png --denoise\n",
    .user = FOR_MERGE,
    .overrides =
        (const SettingOverride[]){
            {.name = "quiet", .help = "Accepted, as for render"},
            {.name = "transparent",
             .help = "With --background: write alpha instead, where the format has it"},
            {0}},
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .run = run_merge,
};
