// Kernel source from the files embedded in the program.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// Replaces each `#include "name"` line of `text` with that embedded file, once for each file.
// The result is one string, so it needs no include path and is its own cache key.
bool kernel_source_expand(const char *text, Buffer *source, Error *error);
