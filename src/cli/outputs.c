#include "cli/outputs.h"

#include "base/file.h"
#include "image/save.h"

bool outputs_check_formats(const Settings *settings, uint32_t width, uint32_t height, Error *error)
{
    for (size_t i = 0; i < settings->outputs.count; i++)
        if (!image_check_format(settings->outputs.items[i], width, height, error))
            return false;
    return true;
}

static bool check_destination(const Settings *settings, const char *path, Error *error)
{
    const char *inputs[] = {settings->stage.scene_path, settings->stage.environment_path};
    for (size_t i = 0; path && i < COUNT_OF(inputs); i++)
        if (inputs[i] && file_is_same(path, inputs[i]))
            return FAIL(error, STATUS_USAGE,
                        "%s: this is an input of the render, and would be lost", path);
    return !path || file_check_writable(path, error);
}

bool outputs_check(const Settings *settings, Error *error)
{
    if (!outputs_check_formats(settings, 1, 1, error))
        return false;
    const char *records[] = {settings->report_path, settings->trace_path};
    if (records[0] && records[1] && strcmp(records[0], records[1]) == 0)
        return FAIL(error, STATUS_USAGE, "%s: --report and --trace need a file each", records[0]);
    for (size_t i = 0; i < settings->outputs.count; i++) {
        for (size_t r = 0; r < COUNT_OF(records); r++)
            if (records[r] && strcmp(records[r], settings->outputs.items[i]) == 0)
                return FAIL(error, STATUS_USAGE, "%s: this file is already the picture",
                            records[r]);
        if (!check_destination(settings, settings->outputs.items[i], error))
            return false;
    }
    return check_destination(settings, records[0], error) &&
           check_destination(settings, records[1], error);
}
