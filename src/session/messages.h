// Warnings, failures and the paths of finished files, which arise on any thread, kept until a
// client's own thread takes them.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

typedef enum { MESSAGE_WARNING, MESSAGE_FAILURE, MESSAGE_FILE, MESSAGE_KINDS } MessageKind;

typedef struct {
    char *text;
    MessageKind kind;
} Message;

typedef LIST(Message) MessageList;

// No other lock is taken within its own.
typedef struct {
    pthread_mutex_t mutex;
    MessageList waiting;
    MessageList history; // The first warnings and failures, for a report.
    bool lost_any;
} MessageQueue;

void message_queue_init(MessageQueue *queue);
void message_queue_destroy(MessageQueue *queue);

// These add to the queue.
Notifier message_queue_warnings(MessageQueue *queue);
Notifier message_queue_failures(MessageQueue *queue);
Notifier message_queue_files(MessageQueue *queue);

// A new array of the strings in `earlier` (optional) and the history. NULL without memory.
json_t *message_queue_recall(MessageQueue *queue, json_t *earlier);
void message_queue_forget(MessageQueue *queue);

// Empties it, in order, with no lock held during the calls.
void message_queue_deliver(MessageQueue *queue, const Notifier notifiers[MESSAGE_KINDS]);
