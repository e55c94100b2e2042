#include "session/messages.h"

#include <string.h>

void message_queue_init(MessageQueue *queue)
{
    *queue = (MessageQueue){0};
    pthread_mutex_init(&queue->mutex, NULL);
}

void message_queue_destroy(MessageQueue *queue)
{
    message_queue_deliver(queue, &(Notifier){0}, &(Notifier){0});
    pthread_mutex_destroy(&queue->mutex);
}

static void add(MessageQueue *queue, const char *text, bool is_failure)
{
    Message message = {.text = strdup(text), .is_failure = is_failure};
    pthread_mutex_lock(&queue->mutex);
    if (!message.text || !LIST_PUSH(queue->waiting, message)) {
        free(message.text);
        queue->lost_any = true;
    }
    pthread_mutex_unlock(&queue->mutex);
}

static void add_warning(void *queue, const char *text)
{
    add(queue, text, false);
}

static void add_failure(void *queue, const char *text)
{
    add(queue, text, true);
}

Notifier message_queue_warnings(MessageQueue *queue)
{
    return (Notifier){.warn = add_warning, .context = queue};
}

Notifier message_queue_failures(MessageQueue *queue)
{
    return (Notifier){.warn = add_failure, .context = queue};
}

void message_queue_deliver(MessageQueue *queue, const Notifier *warnings, const Notifier *failures)
{
    pthread_mutex_lock(&queue->mutex);
    MessageList taken = queue->waiting;
    bool lost_any = queue->lost_any;
    queue->waiting = (MessageList){0};
    queue->lost_any = false;
    pthread_mutex_unlock(&queue->mutex);
    for (size_t i = 0; i < taken.count; i++) {
        notifier_warn(taken.items[i].is_failure ? failures : warnings, "%s", taken.items[i].text);
        free(taken.items[i].text);
    }
    free(taken.items);
    if (lost_any)
        notifier_warn(warnings, "a message was lost for want of memory");
}
