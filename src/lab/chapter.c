#include "lab/chapter.h"

#include "base/file.h"
#include "base/text.h"
#include "import/text/encoding.h"
#include "lab/litmus/check.h"
#include "lab/litmus/kernel.h"

// It reaches the experiment's process as an argument.
#define LONGEST_TEXT_BYTES 65536

bool lab_read_text(const char *path, Buffer *text, Error *error)
{
    Buffer content = {0};
    if (file_size(path) > LONGEST_TEXT_BYTES)
        return FAIL(error, STATUS_INPUT, "%s: it is too long for the lab, at over 64 KiB", path);
    bool ok = file_read(path, &content, error) && text_to_utf8(buffer_view(&content), text, error);
    buffer_free(&content);
    return ok && (text->size || FAIL(error, STATUS_INPUT, "%s: it is empty", path));
}

static const char *nearest_experiment(const char *name)
{
    const char *nearest = experiment_at(0)->name;
    for (size_t i = 1; experiment_at(i); i++)
        if (text_distance(name, experiment_at(i)->name) < text_distance(name, nearest))
            nearest = experiment_at(i)->name;
    return nearest;
}

bool chapter_open(Chapter *chapter, const char *name, Error *error)
{
    const Experiment *experiment = experiment_find(name);
    *chapter = (Chapter){.experiment = experiment ? experiment : &own_litmus_experiment,
                         .name = name,
                         .results = json_array()};
    if (experiment)
        experiment_write_code(experiment, &chapter->code);
    else if (!strpbrk(name, "./") && !file_size(name))
        return FAIL(
            error, STATUS_USAGE,
            "there is no experiment \"%s\"; the nearest is %s, and `tessera lab list` gives all",
            name, nearest_experiment(name));
    else if (!lab_read_text(name, &chapter->code, error))
        return false;
    if (!chapter->results || chapter->code.failed)
        return FAIL_MEMORY(error);
    if (experiment && !experiment_litmus_text(experiment))
        return true;
    chapter->test = litmus_parse(buffer_text(&chapter->code), error);
    return chapter->test || FAIL_AT(error, "%s", name);
}

void chapter_free(Chapter *chapter)
{
    buffer_free(&chapter->code);
    free(chapter->test);
    json_decref(chapter->model);
    json_decref(chapter->results);
}

bool chapter_check(Chapter *chapter, Error *error)
{
    if (!chapter->test)
        return FAIL(error, STATUS_USAGE, "%s is no litmus test, so it can only be run",
                    chapter->name);
    LitmusVerdict verdict;
    bool ok = litmus_check(chapter->test, &verdict, error) || FAIL_AT(error, "%s", chapter->name);
    if (ok)
        chapter->model = json_extended(json_pack("{so}", "test", text_to_json(chapter->name)),
                                       litmus_verdict_to_json(chapter->test, &verdict));
    litmus_verdict_free(&verdict);
    return ok && (chapter->model || FAIL_MEMORY(error));
}

bool chapter_write_source(const Chapter *chapter, Buffer *source, Error *error)
{
    LitmusPlacement placement;
    if (!chapter->test)
        experiment_write_kernels(chapter->experiment, source);
    else if (litmus_place(chapter->test, &placement, error))
        litmus_write_kernel(chapter->test, &placement, source);
    else
        return FAIL_AT(error, "%s", chapter->name);
    return true;
}
