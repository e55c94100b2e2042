#include "session/frame_list.h"

typedef struct {
    uint32_t first, last, step;
} Run;

static bool read_number(const char **text, uint32_t *number)
{
    *text += strspn(*text, " ");
    size_t digits = strspn(*text, "0123456789");
    unsigned long long value = digits && digits < 12 ? strtoull(*text, NULL, 10) : UINT32_MAX;
    *text += digits;
    *text += strspn(*text, " ");
    *number = (uint32_t)MIN_OF(value, UINT32_MAX);
    return value <= MOST_FRAMES;
}

static bool skip(const char **text, const char *mark)
{
    bool is_there = strncmp(*text, mark, strlen(mark)) == 0;
    *text += is_there ? strlen(mark) : 0;
    return is_there;
}

// Moves on past it and its comma.
static bool read_run(const char **text, Run *run)
{
    *run = (Run){.step = 1};
    if (!read_number(text, &run->first))
        return false;
    run->last = run->first;
    bool is_open = skip(text, ":");
    if (is_open || skip(text, "-") || skip(text, "..")) {
        if (!read_number(text, &run->last) || run->last < run->first + is_open)
            return false;
        run->last -= is_open;
        bool has_step = skip(text, "x") || skip(text, ":") || skip(text, "/");
        if (has_step && (!read_number(text, &run->step) || !run->step))
            return false;
    }
    return !**text || (skip(text, ",") && **text);
}

bool frame_list_parse(const char *text, FrameList *list, Error *error)
{
    *list = (FrameList){.text = text, .first = UINT32_MAX};
    do {
        Run run;
        if (!read_run(&text, &run))
            return FAIL(error, STATUS_USAGE,
                        "expected frames up to %d, such as 5, 1-10, 1-10x2 or 1,4,9; or A:B for A "
                        "to B-1, with B above A",
                        MOST_FRAMES);
        list->first = MIN_OF(list->first, run.first);
        list->end = MAX_OF(list->end, run.last + 1);
    } while (*text);
    return true;
}

bool frame_list_expand(FrameList list, FrameNumbers *numbers, Error *error)
{
    *numbers = (FrameNumbers){0};
    bool *is_listed = NEW_ARRAY(bool, list.end - list.first), ok = is_listed != NULL;
    Run run;
    for (const char *at = list.text; ok && at && *at && read_run(&at, &run);)
        for (uint32_t frame = run.first; frame <= run.last; frame += run.step)
            is_listed[frame - list.first] = true;
    for (uint32_t frame = list.first; ok && frame < list.end; frame++)
        if (!list.text || is_listed[frame - list.first])
            ok = LIST_PUSH(*numbers, frame);
    free(is_listed);
    return ok || FAIL_MEMORY(error);
}
