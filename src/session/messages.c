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
    message_queue_deliver(queue, (Notifier[MESSAGE_KINDS]){{0}});
    message_queue_forget(queue);
    pthread_mutex_destroy(&queue->mutex);
}

static bool add_to(MessageList *list, const char *text, MessageKind kind)
{
    Message message = {.text = strdup(text), .kind = kind};
    if (message.text && LIST_PUSH(*list, message))
        return true;
    free(message.text);
    return false;
}

static void add(MessageQueue *queue, const char *text, MessageKind kind)
{
    pthread_mutex_lock(&queue->mutex);
    queue->lost_any |= !add_to(&queue->waiting, text, kind);
    if (kind != MESSAGE_FILE && queue->history.count < MOST_REMEMBERED)
        queue->lost_any |= !add_to(&queue->history, text, kind);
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
    add(queue, text, MESSAGE_WARNING);
}

static void add_failure(void *queue, const char *text)
{
    add(queue, text, MESSAGE_FAILURE);
}

Notifier message_queue_warnings(MessageQueue *queue)
{
    return (Notifier){.warn = add_warning, .context = queue};
}

Notifier message_queue_failures(MessageQueue *queue)
{
    return (Notifier){.warn = add_failure, .context = queue};
}

static void add_file(void *queue, const char *path)
{
    add(queue, path, MESSAGE_FILE);
}

Notifier message_queue_files(MessageQueue *queue)
{
    return (Notifier){.warn = add_file, .context = queue};
}

void message_queue_deliver(MessageQueue *queue, const Notifier notifiers[MESSAGE_KINDS])
{
    pthread_mutex_lock(&queue->mutex);
    MessageList taken = queue->waiting;
    bool lost_any = queue->lost_any;
    queue->waiting = (MessageList){0};
    queue->lost_any = false;
    pthread_mutex_unlock(&queue->mutex);
    for (size_t i = 0; i < taken.count; i++) {
        const Notifier *notifier = &notifiers[taken.items[i].kind];
        if (notifier->warn)
            notifier->warn(notifier->context, taken.items[i].text);
        free(taken.items[i].text);
    }
    free(taken.items);
    if (lost_any)
        notifier_warn(&notifiers[MESSAGE_WARNING], "a message was lost for want of memory");
}
