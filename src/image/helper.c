#include "image/helper.h"

#include <stdio.h>

#include "base/pages.h"
#include "base/process.h"

static bool run_program(const ImageHelper *helper, const char *file, const FloatImage *image,
                        Error *error)
{
    char *program = process_find_helper(helper->program);
    if (!program)
        return FAIL(error, STATUS_SYSTEM, "%s needs the program %s, beside Tessera or in $PATH",
                    helper->option, helper->program);
    char width[24], height[24];
    snprintf(width, sizeof width, "%u", image->width);
    snprintf(height, sizeof height, "%u", image->height);
    const char *arguments[] = {
        program, file, width, height, helper->arguments[0], helper->arguments[1], NULL};
    ProcessOutcome outcome;
    bool started = process_run(arguments, INT64_MAX, &outcome, error);
    free(program);
    if (!started)
        return false;
    bool ok = outcome.end == PROCESS_EXITED && outcome.code == 0;
    if (!ok && outcome.result.size)
        error_set(error, STATUS_SYSTEM, "%s", buffer_text(&outcome.result));
    else if (!ok)
        error_set(error, STATUS_SYSTEM, "%s crashed", helper->program);
    buffer_free(&outcome.result);
    return ok;
}

bool image_helper_run(const ImageHelper *helper, const FloatImage *const *images, size_t count,
                      Error *error)
{
    size_t bytes = 3 * sizeof(float) * images[0]->width * images[0]->height;
    SharedPages shared;
    bool ok = shared_pages_create(&shared, count * bytes, error);
    for (size_t i = 0; ok && i < count; i++)
        memcpy(shared.memory + i * bytes, images[i]->rgb, bytes);
    ok = ok && run_program(helper, shared.path, images[0], error);
    if (ok)
        memcpy(images[0]->rgb, shared.memory, bytes);
    shared_pages_free(&shared);
    return ok;
}
