#include "base/task.h"

static void *run_task(void *argument)
{
    BackgroundTask *task = argument;
    task->succeeded = task->run(task->context, &task->error);
    task->done = true;
    return NULL;
}

void task_start(BackgroundTask *task, bool (*run)(void *context, Error *error), void *context)
{
    *task = (BackgroundTask){.run = run, .context = context, .busy = true};
    if (!thread_start(&task->thread, run_task, task)) {
        task->succeeded = FAIL(&task->error, STATUS_SYSTEM, "cannot start a thread");
        task->run = NULL;
        task->done = true;
    }
}

bool task_finish(BackgroundTask *task, Error *error)
{
    if (!task->busy)
        return true;
    if (task->run)
        pthread_join(task->thread, NULL);
    task->busy = false;
    if (!task->succeeded)
        *error = task->error;
    return task->succeeded;
}

bool task_collect(BackgroundTask *task)
{
    bool ended = task->busy && task->done;
    if (ended)
        task_finish(task, &(Error){0});
    return ended;
}
