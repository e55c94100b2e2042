#include "view/notices.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

#define REMARK_NS (2 * NS_PER_SECOND)
#define WARNING_NS (8 * NS_PER_SECOND)

void notices_init(Notices *notices, Notifier log)
{
    *notices = (Notices){.log = log};
    pthread_mutex_init(&notices->mutex, NULL);
}

void notices_destroy(Notices *notices)
{
    pthread_mutex_destroy(&notices->mutex);
}

static void post(Notices *notices, const Notice *notice)
{
    pthread_mutex_lock(&notices->mutex);
    if (notices->latest[0].is_warning)
        memmove(notices->latest + 1, notices->latest, (NOTICE_COUNT - 1) * sizeof(Notice));
    notices->latest[0] = *notice;
    pthread_mutex_unlock(&notices->mutex);
}

void notices_remark(Notices *notices, const char *format, ...)
{
    Notice notice = {.until_ns = clock_now_ns() + REMARK_NS};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.text, sizeof notice.text, format, arguments);
    va_end(arguments);
    post(notices, &notice);
}

static void warn(void *context, const char *message)
{
    Notices *notices = context;
    Notice notice = {.is_warning = true, .until_ns = clock_now_ns() + WARNING_NS};
    text_copy(notice.text, sizeof notice.text, message);
    post(notices, &notice);
    notifier_warn(&notices->log, "%s", message);
}

Notifier notices_notifier(Notices *notices)
{
    return (Notifier){warn, notices};
}

size_t notices_current(Notices *notices, int64_t now_ns, Notice current[NOTICE_COUNT])
{
    size_t count = 0;
    pthread_mutex_lock(&notices->mutex);
    for (size_t i = 0; i < NOTICE_COUNT; i++)
        if (notices->latest[i].until_ns > now_ns)
            current[count++] = notices->latest[i];
    pthread_mutex_unlock(&notices->mutex);
    return count;
}
