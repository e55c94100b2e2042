// Whole-file reading, atomic writing and path names.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// Reads a regular file. Pipes and devices are refused, as reading one may never end.
bool file_read(const char *path, Buffer *content, Error *error);

// Zero if it cannot be found out.
uint64_t file_size(const char *path);

// Writes beside `path`, syncs and renames, so that `path` holds either its old content or all of
// the new. A symbolic link is followed, and an existing file keeps its permissions. A stream,
// such as "-" or /dev/stdout, is just written to.
bool file_write_atomic(const char *path, ByteView content, Error *error);

// The same for a file that is written in pieces, which must leave no gap. `path` stays in use.
typedef struct OutputFile OutputFile;
OutputFile *output_file_open(const char *path, Error *error);
bool output_file_write(OutputFile *file, uint64_t offset, ByteView content, Error *error);
bool output_file_publish(OutputFile *file, Error *error);
// Discards what is not published. Takes NULL.
void output_file_free(OutputFile *file);

// Creates the file if need be.
bool file_append(const char *path, ByteView content, Error *error);

// Finds out, without touching `path`, whether file_write_atomic would be allowed.
bool file_check_writable(const char *path, Error *error);

// Tells whether both paths exist and name the same file.
bool file_is_same(const char *path, const char *other_path);

// The same for files that may not exist yet.
bool file_will_be_same(const char *path, const char *other_path);

// Creates a folder and its parents.
bool folder_create(const char *path, Error *error);

// The last component.
const char *path_name(const char *path);

// .NAME.EXTENSION in the file's folder. The caller frees it; NULL without memory.
char *path_hidden_beside(const char *file, const char *extension);

// The part after the last dot of the last component, or "".
const char *path_extension(const char *path);
bool path_has_extension(const char *path, const char *extension);

// `relative` as seen from the folder that holds `file`. The caller frees it; NULL without memory.
char *path_beside(const char *file, const char *relative);

bool file_exists(const char *path);

// A number that changes when the file is written. Zero for a missing one, or NULL.
uint64_t file_stamp(const char *path);

// A failure is ignored.
void file_remove(const char *path);

// Sets the time of the last change to now.
void file_touch(const char *path);

// Since the last change; zero if that cannot be found out.
double file_age_seconds(const char *path);

// Makes an empty file, and replaces the XXXXXX that `pattern` ends in by its name.
bool file_create_unique(char *pattern);

// Calls `visit` with each entry's name, in any order. A folder that cannot be read has none.
void folder_visit(const char *path, void (*visit)(void *context, const char *name), void *context);

// Absolute, and with links followed. The caller frees it; NULL on failure.
char *path_resolve(const char *path);

// What an ordinary user may still write there. Very large if that cannot be found out.
uint64_t folder_free_bytes(const char *path);

// Finds or makes a folder among the temporary files that only this user can write to.
bool folder_make_private(const char *name, char *path, size_t capacity);
