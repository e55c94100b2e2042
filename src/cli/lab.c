// tessera lab
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"
#include "lab/child.h"
#include "lab/report.h"

typedef struct {
    const Settings *settings;
    Selection selection;
    LIST(Chapter) chapters;
    Buffer source; // The user's kernels.
    bool any_error;
} LabRun;

static int list_experiments(const Settings *settings)
{
    Buffer output = {0};
    json_t *entries = json_array();
    const char *group = "";
    for (size_t i = 0; experiment_at(i); i++) {
        const Experiment *experiment = experiment_at(i);
        if (!settings->json && strcmp(experiment->group, group) != 0)
            buffer_printf(&output, "%s%s\n", group[0] ? "\n" : "", experiment->group);
        if (!settings->json)
            buffer_printf(&output, "  %-21s %s\n", experiment->name, experiment->question);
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

static bool check_not_overwritten(const LabRun *run, const char *input, Error *error)
{
    const char *page = run->settings->html_path;
    return !page || !file_is_same(page, input) ||
           FAIL(error, STATUS_USAGE, "%s: this is an input, and would be lost", input);
}

static bool add_chapter(LabRun *run, const char *name, bool must_check, Error *error)
{
    Chapter chapter;
    bool ok = chapter_open(&chapter, name, error);
    if (ok && (must_check || (chapter.test && !chapter.test->is_short)))
        ok = chapter_check(&chapter, error);
    ok = ok && (LIST_PUSH(run->chapters, chapter) || FAIL_MEMORY(error));
    if (!ok)
        chapter_free(&chapter);
    return ok;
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

static void show_name(const Chapter *chapter)
{
    Buffer name = {0};
    text_append_printable(&name, chapter->name);
    cli_show_progress(buffer_text(&name));
    buffer_free(&name);
}

static bool run_chapter(LabRun *run, const Chapter *chapter, Error *error)
{
    const Settings *settings = run->settings;
    const DeviceList *devices = &run->selection.devices;
    size_t at_once = chapter->experiment->reach == ON_EACH_DEVICE ? 1 : devices->count;
    LabRequest request = {.argument = chapter->test ? buffer_text(&chapter->code) : NULL,
                          .source = run->source.size ? buffer_text(&run->source) : NULL,
                          .iterations = settings->lab_iterations,
                          .seed = settings->seed,
                          .stress = settings->lab_stress,
                          .timeout_ns = ns_from_seconds(settings->device_timeout_seconds)};
    Buffer text = {0};
    report_write_heading(chapter, &text);
    for (size_t first = 0; first < devices->count; first += at_once) {
        show_name(chapter);
        json_t *result = lab_run(chapter->experiment, &request, &devices->items[first], at_once);
        if (chapter->model)
            result = json_extended(
                result, json_pack("{sO,sO}", "allowed", json_object_get(chapter->model, "allowed"),
                                  "racy", json_object_get(chapter->model, "racy")));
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

static bool run_chapters(LabRun *run, Error *error)
{
    const char *source_path = run->settings->lab_source_path;
    if (source_path && run->chapters.count > 1)
        return FAIL(error, STATUS_USAGE, "--source replaces the kernels of one experiment");
    if (source_path && !(check_not_overwritten(run, source_path, error) &&
                         lab_read_text(source_path, &run->source, error)))
        return false;
    if (!choose_devices(run, error))
        return false;
    json_t *all = json_array();
    bool ok = true;
    for (size_t i = 0; ok && i < run->chapters.count; i++) {
        ok = run_chapter(run, &run->chapters.items[i], error);
        ok = ok &&
             (json_array_extend(all, run->chapters.items[i].results) == 0 || FAIL_MEMORY(error));
    }
    Buffer output = {0};
    if (ok && run->settings->json)
        text_append_json(&output, json_incref(all));
    json_decref(all);
    run->any_error |= cli_print(&output);
    return ok;
}

static void print_checks(LabRun *run)
{
    Buffer output = {0};
    json_t *all = json_array();
    for (const Chapter *chapter = run->chapters.items;
         chapter < run->chapters.items + run->chapters.count; chapter++) {
        all = json_appended(all, json_incref(chapter->model));
        if (run->settings->json)
            continue;
        text_append_printable(&output, chapter->name);
        buffer_append_text(&output, ": ");
        report_write_model(chapter->model, &output);
        buffer_append_text(&output, "\n");
    }
    if (run->settings->json)
        text_append_json(&output, json_incref(all));
    else if (run->chapters.count)
        buffer_append_text(&output, RELATION_LEGEND "\n");
    json_decref(all);
    run->any_error |= cli_print(&output);
}

static bool save_page(const LabRun *run, Error *error)
{
    Buffer page = {0};
    report_write_page(run->chapters.items, run->chapters.count, &run->selection.devices, &page);
    bool ok = page.failed ? FAIL_MEMORY(error)
                          : file_write_atomic(run->settings->html_path, buffer_view(&page), error);
    buffer_free(&page);
    return ok;
}

// A file that cannot be checked does not keep the others from it.
static bool run_or_check(LabRun *run, const Words *words, bool checks, Error *error)
{
    const char *page = run->settings->html_path;
    for (size_t i = 0; run->settings->all && experiment_at(i); i++)
        if ((!checks || experiment_litmus_text(experiment_at(i))) &&
            !add_chapter(run, experiment_at(i)->name, checks, error))
            return false;
    for (size_t i = 1; i < words->count; i++) {
        if (!check_not_overwritten(run, words->items[i], error))
            return false;
        if (add_chapter(run, words->items[i], checks, error))
            continue;
        if (!checks || error->status == STATUS_USAGE)
            return false;
        run->any_error |= cli_fail(error);
    }
    if (page && !file_check_writable(page, error))
        return false;
    if (checks)
        print_checks(run);
    else if (!run_chapters(run, error))
        return false;
    return !page || save_page(run, error);
}

static int print_source(const char *name)
{
    Chapter chapter;
    Buffer source = {0};
    Error error;
    bool ok =
        chapter_open(&chapter, name, &error) && chapter_write_source(&chapter, &source, &error);
    chapter_free(&chapter);
    return ok ? cli_print(&source) : cli_fail(&error);
}

static int run_lab(CommandLine *line)
{
    const Settings *settings = &line->settings;
    const Words *words = &line->arguments;
    const char *action = words->items[0];
    if (strcmp(action, "list") == 0 && words->count == 1)
        return list_experiments(settings);
    if (strcmp(action, "source") == 0 && words->count == 2)
        return print_source(words->items[1]);
    LabRun run = {.settings = settings};
    Error error;
    bool checks = strcmp(action, "check") == 0;
    bool ok = (checks || strcmp(action, "run") == 0) && (words->count > 1 || settings->all)
                  ? run_or_check(&run, words, checks, &error)
                  : FAIL(&error, STATUS_USAGE, "usage: tessera %s", lab_command.usage);
    for (size_t i = 0; i < run.chapters.count; i++)
        chapter_free(&run.chapters.items[i]);
    free(run.chapters.items);
    buffer_free(&run.source);
    selection_free(&run.selection);
    return !ok ? cli_fail(&error) : run.any_error ? EXIT_FAILED : EXIT_DONE;
}

static const SettingOverride overrides[] = {
    {.name = "device-timeout", .help = "When an experiment counts as hung", .fallback = "60"},
    {.name = "seed", .help = "Seed of a litmus test's timing and layout"},
    {0},
};

const Command lab_command = {
    .name = "lab",
    .usage = "lab list | lab run|check NAME|FILE.litmus...|--all | lab source NAME|FILE.litmus",
    .summary = "Learn barrier and sync semantics by experiment on your own devices",
    .examples = "  tessera lab run reduction global-barrier\n"
                "  tessera lab run --all --devices gpu --html lab.html\n"
                "  tessera lab run mine.litmus --json\n"
                "  tessera lab check mp-relaxed mp-release-acquire\n"
                "  tessera lab source reduction >mine.cl\n"
                "  tessera lab run reduction --source mine.cl\n"
                "  oclgrind tessera lab run divergent-barrier\n",
    .user = FOR_LAB,
    .overrides = overrides,
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .run = run_lab,
};
