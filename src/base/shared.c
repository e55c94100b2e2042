#include "base/shared.h"

Shared *shared_create(void)
{
    static _Atomic uint64_t last_serial;
    Shared *shared = NEW(Shared);
    if (!shared)
        return NULL;
    atomic_init(&shared->references, 1);
    shared->serial = ++last_serial;
    return shared;
}

void shared_retain(Shared *shared)
{
    if (shared)
        atomic_fetch_add(&shared->references, 1);
}

bool shared_release(Shared *shared)
{
    if (shared && atomic_fetch_sub(&shared->references, 1) > 1)
        return false;
    free(shared);
    return true;
}
