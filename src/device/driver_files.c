#include "device/driver_files.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

typedef struct {
    DriverFiles *files;
    const char *folder;
    bool failed;
} Search;

static void add_library(Search *search, const char *name, size_t length)
{
    DriverFile file;
    text_copy(file.library, MIN_OF(length + 1, sizeof file.library), name);
    bool is_new = length > 0;
    for (size_t i = 0; i < search->files->count; i++)
        is_new &= strcmp(search->files->items[i].library, file.library) != 0;
    search->failed |= is_new && !LIST_PUSH(*search->files, file);
}

static void add_icd_file(void *context, const char *name)
{
    Search *search = context;
    char path[PATH_MAX];
    Buffer content;
    snprintf(path, sizeof path, "%s/%s", search->folder, name);
    if (!path_has_extension(name, "icd") ||
        !file_read(strchr(name, '/') ? name : path, &content, &(Error){0}))
        return;
    add_library(search, buffer_text(&content), strcspn(buffer_text(&content), "\r\n"));
    buffer_free(&content);
}

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && value[0] ? value : fallback;
}

bool driver_files_find(DriverFiles *files)
{
    *files = (DriverFiles){0};
    Search search = {.files = files,
                     .folder = variable_or("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors")};
    for (const char *at = variable_or("OCL_ICD_FILENAMES", ""); *at; at += strspn(at, ":")) {
        add_library(&search, at, strcspn(at, ":"));
        at += strcspn(at, ":");
    }
    // ocl-icd takes a folder, one .icd file, or a library.
    const char *vendors = variable_or("OCL_ICD_VENDORS", search.folder);
    if (path_has_extension(vendors, "icd")) {
        add_icd_file(&search, vendors);
    } else {
        search.folder = vendors;
        folder_visit(vendors, add_icd_file, &search);
    }
    return !search.failed && (files->count || LIST_PUSH(*files, (DriverFile){{0}}));
}
