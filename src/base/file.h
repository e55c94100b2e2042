// Whole-file reading, atomic writing and path names.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// Reads a regular file. Pipes and devices are refused, as reading one may never end.
bool file_read(const char *path, Buffer *content, Error *error);

// Zero if it cannot be found out.
uint64_t file_size(const char *path);

// Writes beside `path`, syncs and renames, so that `path` holds either its old content or all of
// the new. A symbolic link is followed, and an existing file keeps its permissions.
bool file_write_atomic(const char *path, ByteView content, Error *error);

// Finds out, without touching `path`, whether file_write_atomic would be allowed.
bool file_check_writable(const char *path, Error *error);

// Tells whether both paths exist and name the same file.
bool file_is_same(const char *path, const char *other_path);

// Creates a folder and its parents.
bool folder_create(const char *path, Error *error);

// The part after the last dot of the last component, or "".
const char *path_extension(const char *path);
bool path_has_extension(const char *path, const char *extension);

// `relative` as seen from the folder that holds `file`. The caller frees it; NULL without memory.
char *path_beside(const char *file, const char *relative);
