// What the commands share: exit statuses, messages and the way the process ends.
#pragma once

#include "session/session.h"

#define NO_OUTPUT_ADVICE "no output file; add one, such as -o picture.png"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

// Prints the error, and returns the exit status that it calls for.
int cli_fail(const Error *error);

// Prints warnings on standard error.
Notifier cli_notifier(void);

// Prints them as errors.
Notifier cli_failure_notifier(void);

// A session whose messages are printed, and whose kernels are built in a child process. It takes
// over the selection, which may be empty.
Session *cli_create_session(const Settings *settings, Selection selection, Error *error);
void cli_destroy_session(Session *session);

bool cli_list_devices(const Settings *settings, DeviceList *list, Error *error);

// Writes results to standard output, with other people's text made harmless, and frees them.
// Returns the exit status.
int cli_print(Buffer *output);

// The same for a message on standard error.
void cli_say(Buffer *message);

// From now on, all that is said on standard error is an event: one JSON object on a line.
void cli_speak_json(void);

// Releases the fields.
void cli_say_event(const char *kind, json_t *fields);

// A progress line on standard error: redrawn in place on a terminal, and rare elsewhere.
void cli_show_progress(const char *line);
void cli_clear_progress(void);

// Until this is called, SIGINT and SIGTERM end the process at once. From then on the first only
// sets cli_interrupted, so that work can be saved.
void cli_defer_interrupts(void);
bool cli_interrupted(void);

// A thread is stuck in a driver, so exit handlers, which would wait for it, must not run.
void cli_note_stuck_thread(void);

void cli_start(void);
int64_t cli_launch_ns(void);

// Returns `status` for main to return, unless the process has to end here.
int cli_end(int status);
