// The messages that the window shows for a while. Safe from any thread.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

#define NOTICE_COUNT 4

typedef struct {
    char text[400];
    bool is_warning;
    int64_t until_ns;
} Notice;

typedef struct {
    pthread_mutex_t mutex;
    Notice latest[NOTICE_COUNT]; // Newest first.
    Notifier log;
} Notices;

void notices_init(Notices *notices, Notifier log);
void notices_destroy(Notices *notices);

// A brief remark, which replaces the one before it.
void notices_remark(Notices *notices, const char *format, ...) PRINTF_LIKE(2);

// Warnings stay longer, and go to the log too.
Notifier notices_notifier(Notices *notices);

// Copies those still to be shown, and returns their number.
size_t notices_current(Notices *notices, int64_t now_ns, Notice current[NOTICE_COUNT]);
