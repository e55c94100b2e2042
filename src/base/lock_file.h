// Locks on files that all users share. The system ends them with their process, however that dies.
#pragma once

#include "base/error.h"

// Creates the folder and the file as needed. Returns a descriptor, or -1.
int lock_file_open(const char *folder, const char *name, Error *error);

// Never waits.
bool lock_file_try(int descriptor, bool exclusive);

typedef struct {
    int pid; // Zero: nobody. Negative: a process that cannot be seen from here.
    char name[32];
} LockHolder;

// Another process that has a lock on the file.
LockHolder lock_file_other_holder(int descriptor);

void lock_file_close(int descriptor);

// Keeps other jobs, also of this process, from a file that is written again and again. The lock is
// on another file beside it, as each writing replaces the file itself. All zeroes holds nothing.
typedef struct {
    char *path;
    int descriptor;
} FileLock;

// Fails only if another job holds it: a folder without locks does not stop a job.
bool file_lock_take(FileLock *lock, const char *file, Error *error);
void file_lock_release(FileLock *lock);
