// tessera lab
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"
#include "import/text/encoding.h"
#include "lab/child.h"
#include "lab/litmus.h"
#include "lab/report.h"

#define LONGEST_LITMUS_BYTES 65536

typedef struct {
    const Settings *settings;
    Selection selection;
    LIST(Chapter) chapters;
    bool any_error;
} LabRun;

static int list_experiments(const Settings *settings)
{
    Buffer output = {0};
    json_t *entries = json_array();
    const char *group = "";
    for (const Experiment *const *next = all_experiments; *next; next++) {
        const Experiment *experiment = *next;
        if (!settings->json && strcmp(experiment->group, group) != 0)
            buffer_printf(&output, "%s%s\n", group[0] ? "\n" : "", experiment->group);
        if (!settings->json)
            buffer_printf(&output, "  %-18s %s\n", experiment->name, experiment->question);
        group = experiment->group;
        entries =
            json_appended(entries, json_pack("{ss,ss,ss}", "experiment", experiment->name, "group",
                                             group, "question", experiment->question));
    }
    if (settings->json)
        text_append_json(&output, entries);
    else
        json_decref(entries);
    return cli_print(&output);
}

static bool read_litmus(const char *path, Buffer *text, Error *error)
{
    Buffer content = {0};
    Litmus test;
    if (file_size(path) > LONGEST_LITMUS_BYTES)
        return FAIL(error, STATUS_INPUT, "%s: it is too long for a litmus test", path);
    bool ok = file_read(path, &content, error) &&
              text_to_utf8(buffer_view(&content), text, error) &&
              (litmus_parse(buffer_text(text), &test, error) || FAIL_AT(error, "%s", path));
    buffer_free(&content);
    return ok;
}

static bool add_chapter(LabRun *run, const char *name, Error *error)
{
    const Experiment *experiment = experiment_find(name);
    const char *nearest = NULL;
    for (const Experiment *const *other = all_experiments; *other; other++)
        if (!nearest || text_distance(name, (*other)->name) < text_distance(name, nearest))
            nearest = (*other)->name;
    if (!experiment && !strpbrk(name, "./") && !file_size(name))
        return FAIL(
            error, STATUS_USAGE,
            "there is no experiment \"%s\"; the nearest is %s, and `tessera lab list` gives all",
            name, nearest);
    if (!LIST_PUSH(
            run->chapters,
            (Chapter){experiment ? experiment : &own_litmus_experiment, name, {0}, json_array()}))
        return FAIL_MEMORY(error);
    Buffer *code = &run->chapters.items[run->chapters.count - 1].code;
    if (experiment)
        experiment_write_code(experiment, code);
    return experiment || read_litmus(name, code, error);
}

// Under a simulator it is the only device, and then the one that is meant.
static bool choose_devices(LabRun *run, Error *error)
{
    DeviceList list;
    Notifier notifier = cli_notifier();
    bool ok = cli_list_devices(run->settings, &list, error), any_default = false;
    for (size_t i = 0; ok && i < list.count; i++)
        any_default |= device_is_default(&list, &list.items[i]);
    ok = ok && selection_make(&run->selection, &list,
                              run->settings->devices ? run->settings->devices
                              : any_default          ? "auto"
                                                     : "all",
                              &notifier, error);
    free(list.items);
    return ok;
}

static bool save_pictures(const LabRun *run, json_t *result, Error *error)
{
    json_t *picture;
    bool ok = true;
    FOR_EACH_FINDING (picture, result, "pictures") {
        const char *folder = run->settings->picture_folder;
        Buffer path = {0}, png = {0};
        buffer_printf(&path, "%s/lab-%s-%s.png", folder, finding_text(result, "experiment"),
                      finding_text(picture, "name"));
        ok = ok && folder_create(folder, error) &&
             text_decode_base64(finding_text(picture, "png_base64"), &png, error) &&
             file_write_atomic(buffer_text(&path), buffer_view(&png), error) &&
             (json_object_set_new(picture, "file", text_to_json(buffer_text(&path))) == 0 ||
              FAIL_MEMORY(error));
        buffer_free(&path);
        buffer_free(&png);
    }
    return ok;
}

static bool run_chapter(LabRun *run, const Chapter *chapter, Error *error)
{
    const Settings *settings = run->settings;
    const DeviceList *devices = &run->selection.devices;
    size_t at_once = chapter->experiment->reach == ON_EACH_DEVICE ? 1 : devices->count;
    Buffer text = {0};
    report_write_heading(chapter, &text);
    for (size_t first = 0; first < devices->count; first += at_once) {
        cli_show_progress(chapter->experiment->name);
        json_t *result = lab_run(
            chapter->experiment,
            chapter->experiment == &own_litmus_experiment ? buffer_text(&chapter->code) : NULL,
            &devices->items[first], at_once, ns_from_seconds(settings->device_timeout_seconds));
        if (json_array_append_new(chapter->results, result) != 0 ||
            json_object_set_new(result, "experiment", text_to_json(chapter->name)) != 0) {
            buffer_free(&text);
            return FAIL_MEMORY(error);
        }
        Error unsaved;
        if (!save_pictures(run, result, &unsaved))
            run->any_error |= cli_fail(&unsaved);
        run->any_error |= json_object_get(result, "error") != NULL;
        report_write_result(result, &text);
        run->any_error |= !settings->json && cli_print(&text);
    }
    buffer_free(&text);
    return true;
}

static bool write_results(LabRun *run, Error *error)
{
    Buffer output = {0};
    if (run->settings->json) {
        json_t *all = json_array();
        for (size_t i = 0; i < run->chapters.count; i++)
            output.failed |= json_array_extend(all, run->chapters.items[i].results) != 0;
        text_append_json(&output, all);
        run->any_error |= cli_print(&output);
    }
    if (!run->settings->html_path)
        return true;
    report_write_page(run->chapters.items, run->chapters.count, &output);
    bool ok = output.failed
                  ? FAIL_MEMORY(error)
                  : file_write_atomic(run->settings->html_path, buffer_view(&output), error);
    buffer_free(&output);
    return ok;
}

static int run_lab(CommandLine *line)
{
    const Settings *settings = &line->settings;
    const Words *words = &line->arguments;
    if (strcmp(words->items[0], "list") == 0 && words->count == 1)
        return list_experiments(settings);
    LabRun run = {.settings = settings};
    Error error;
    bool ok = (strcmp(words->items[0], "run") == 0 && (words->count > 1 || settings->all)) ||
              FAIL(&error, STATUS_USAGE, "usage: tessera %s", lab_command.usage);
    for (const Experiment *const *next = all_experiments; ok && settings->all && *next; next++)
        ok = add_chapter(&run, (*next)->name, &error);
    for (size_t i = 1; ok && i < words->count; i++)
        ok = add_chapter(&run, words->items[i], &error) &&
             (!settings->html_path || !file_is_same(settings->html_path, words->items[i]) ||
              FAIL(&error, STATUS_USAGE, "%s: this is an input, and would be lost",
                   words->items[i]));
    ok = ok && (!settings->html_path || file_check_writable(settings->html_path, &error)) &&
         choose_devices(&run, &error);
    for (size_t i = 0; ok && i < run.chapters.count; i++)
        ok = run_chapter(&run, &run.chapters.items[i], &error);
    int status = !ok || !write_results(&run, &error) ? cli_fail(&error)
                 : run.any_error                     ? EXIT_FAILED
                                                     : EXIT_DONE;
    for (size_t i = 0; i < run.chapters.count; i++) {
        buffer_free(&run.chapters.items[i].code);
        json_decref(run.chapters.items[i].results);
    }
    free(run.chapters.items);
    selection_free(&run.selection);
    return status;
}

static const SettingOverride overrides[] = {
    {.name = "device-timeout", .help = "When an experiment counts as hung", .fallback = "60"},
    {0},
};

const Command lab_command = {
    .name = "lab",
    .usage = "lab list | lab run NAME|FILE.litmus... | lab run --all",
    .summary = "Learn barrier and sync semantics by experiment on your own devices",
    .examples = "  tessera lab run reduction global-barrier\n"
                "  tessera lab run --all --devices gpu --html lab.html\n"
                "  tessera lab run mine.litmus --json\n"
                "  oclgrind tessera lab run divergent-barrier\n",
    .user = FOR_LAB,
    .overrides = overrides,
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .run = run_lab,
};
