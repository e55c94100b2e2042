// Files that the build compiles into the program.
#pragma once

#include <string.h>

typedef struct {
    const char *name;
    const char *text;
} EmbeddedFile;

// Everything under cl/, named relative to it. The last entry has no name.
extern const EmbeddedFile embedded_kernel_files[];

// The same for assets/check.
extern const EmbeddedFile embedded_check_files[];

// The text of the file with this name, or NULL.
static inline const char *embedded_text(const EmbeddedFile *files, const char *name)
{
    while (files->name && strcmp(files->name, name) != 0)
        files++;
    return files->name ? files->text : NULL;
}
