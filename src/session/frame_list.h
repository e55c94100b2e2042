// The numbers of a job's frames, as people write them: 5, 1-10, 1-10x2, 0:240 or 0:240:2, and
// several of those with commas between. Only A:B leaves out its end.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#define MOST_FRAMES 10000000

// No end: not given. It borrows the text; without one, it has all from `first` to before `end`.
typedef struct {
    const char *text;
    uint32_t first, end;
} FrameList;

typedef LIST(uint32_t) FrameNumbers;

bool frame_list_parse(const char *text, FrameList *list, Error *error);

// In rising order, and each once. Free the items even on failure.
bool frame_list_expand(FrameList list, FrameNumbers *numbers, Error *error);
