#include "session/messages.h"

#include <string.h>

#include "base/text.h"

#define MOST_REMEMBERED 1000

void message_queue_init(MessageQueue *queue)
{
    *queue = (MessageQueue){0};
    pthread_mutex_init(&queue->mutex, NULL);
}

void message_queue_destroy(MessageQueue *queue)
{
    message_queue_deliver(queue, &(Notifier){0}, &(Notifier){0});
    message_queue_forget(queue);
    pthread_mutex_destroy(&queue->mutex);
}

static bool add_to(MessageList *list, const char *text, bool is_failure)
{
    Message message = {.text = strdup(text), .is_failure = is_failure};
    if (message.text && LIST_PUSH(*list, message))
        return true;
    free(message.text);
    return false;
}

static void add(MessageQueue *queue, const char *text, bool is_failure)
{
    pthread_mutex_lock(&queue->mutex);
    queue->lost_any |= !add_to(&queue->waiting, text, is_failure);
    if (queue->history.count < MOST_REMEMBERED)
        queue->lost_any |= !add_to(&queue->history, text, is_failure);
    pthread_mutex_unlock(&queue->mutex);
}

json_t *message_queue_recall(MessageQueue *queue, json_t *earlier)
{
    json_t *all = earlier ? json_copy(earlier) : json_array();
    pthread_mutex_lock(&queue->mutex);
    for (size_t i = 0; i < queue->history.count; i++)
        all = json_appended(all, text_to_json(queue->history.items[i].text));
    pthread_mutex_unlock(&queue->mutex);
    return all;
}

void message_queue_forget(MessageQueue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    for (size_t i = 0; i < queue->history.count; i++)
        free(queue->history.items[i].text);
    free(queue->history.items);
    queue->history = (MessageList){0};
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
