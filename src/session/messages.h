// Warnings and failures that arise on any thread, kept until a client's own thread takes them.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

typedef struct {
    char *text;
    bool is_failure;
} Message;

typedef LIST(Message) MessageList;

// No other lock is taken within its own.
typedef struct {
    pthread_mutex_t mutex;
    MessageList waiting;
    MessageList history; // The first of all that were added, for a report.
    bool lost_any;
} MessageQueue;

void message_queue_init(MessageQueue *queue);
void message_queue_destroy(MessageQueue *queue);

// These add to the queue.
Notifier message_queue_warnings(MessageQueue *queue);
Notifier message_queue_failures(MessageQueue *queue);

// A new array of the strings in `earlier` (optional) and the history. NULL without memory.
json_t *message_queue_recall(MessageQueue *queue, json_t *earlier);
void message_queue_forget(MessageQueue *queue);

// Empties it, in order, with no lock held during the calls.
void message_queue_deliver(MessageQueue *queue, const Notifier *warnings, const Notifier *failures);
