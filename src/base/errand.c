#include "base/errand.h"

static void *run_errand(void *argument)
{
    Errand *errand = argument;
    errand->succeeded = errand->run(errand->context, &errand->error);
    errand->done = true;
    return NULL;
}

void errand_start(Errand *errand, bool (*run)(void *context, Error *error), void *context)
{
    *errand = (Errand){.run = run, .context = context, .busy = true};
    if (!thread_start(&errand->thread, run_errand, errand)) {
        errand->succeeded = FAIL(&errand->error, STATUS_SYSTEM, "cannot start a thread");
        errand->run = NULL;
        errand->done = true;
    }
}

bool errand_finish(Errand *errand, Error *error)
{
    if (!errand->busy)
        return true;
    if (errand->run)
        pthread_join(errand->thread, NULL);
    errand->busy = false;
    if (!errand->succeeded)
        *error = errand->error;
    return errand->succeeded;
}

bool errand_collect(Errand *errand)
{
    bool ended = errand->busy && errand->done;
    if (ended)
        errand_finish(errand, &(Error){0});
    return ended;
}
