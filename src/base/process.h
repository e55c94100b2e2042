// Running a child process under a deadline.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// The child writes its result here: drivers print to standard output as they please.
#define PROCESS_RESULT_DESCRIPTOR 3

typedef enum {
    PROCESS_EXITED,
    PROCESS_CRASHED,
    PROCESS_TIMED_OUT,
    PROCESS_CANCELLED,
} ProcessEnd;

typedef struct {
    ProcessEnd end;
    int code;      // The exit status, or the signal that ended it.
    Buffer result; // What it wrote to PROCESS_RESULT_DESCRIPTOR. The caller frees it.
} ProcessOutcome;

typedef struct {
    const char *const *arguments;
    const char *const *environment; // NULL: this process's.
    const int *descriptors;         // The child has them from PROCESS_RESULT_DESCRIPTOR on.
    size_t descriptor_count;
    bool shares_errors; // Its other standard streams are always closed off.
    bool errs_to_last;  // Its standard error is the last of the descriptors.
} SpawnRequest;

// Returns 0 or an errno value.
int process_spawn(const SpawnRequest *request, int *child);

// Runs `arguments[0]` with its standard streams closed off, and kills it at the deadline. Time
// spent suspended moves the deadline. Fails only if it could not be started or heard.
bool process_run(const char *const *arguments, int64_t deadline_ns, ProcessOutcome *outcome,
                 Error *error);

// For the child: ends it together with its parent, also when the parent is killed.
void process_follow_parent(void);

// For the child: sends its result.
bool process_send_result(ByteView result);

// A path that runs this very program.
const char *process_own_program(void);

// Finds a program that is installed with Tessera: beside the file that holds this code, in the
// `bin` folder of its installed tree, in $PATH, or where this build put it. The caller frees it;
// NULL if it is nowhere.
char *process_find_helper(const char *name);

// The most resident memory that this process has had.
uint64_t process_peak_memory_bytes(void);

// Has SIGINT, SIGTERM and SIGHUP call `handler`.
void process_catch_interrupts(void (*handler)(int signal_number));

// Makes a closed pipe or a full quota a failed write, instead of the end of the process.
void process_survive_failed_writes(void);

bool process_error_stream_is_terminal(void);

// Keeps files from being opened in the place of a closed standard stream. Writing to it still
// fails.
void process_reserve_standard_streams(void);
