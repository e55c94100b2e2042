// Files that the build compiles into the program.
#pragma once

#include <stddef.h>

typedef struct {
    const char *name;
    const char *text;
} EmbeddedFile;

// Everything under cl/, named relative to it. The last entry has no name.
extern const EmbeddedFile embedded_kernel_files[];
