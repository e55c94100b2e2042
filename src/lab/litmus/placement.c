#include "lab/litmus/kernel.h"

#define NO_GROUP UINT32_MAX

static size_t list_barriers(const LitmusThread *thread, const Statement **barriers,
                            bool *is_conditional)
{
    size_t count = 0, depth = 0;
    for (const Statement *at = thread->statements;
         at < thread->statements + thread->statement_count; at++) {
        depth += at->kind == STATEMENT_IF;
        depth -= at->kind == STATEMENT_END;
        if (at->kind == STATEMENT_BARRIER) {
            barriers[count++] = at;
            *is_conditional |= depth > 0;
        }
    }
    return count;
}

// `leader` is the first thread of its group.
static bool place_barriers(const LitmusThread *thread, const LitmusThread *leader,
                           LitmusPlacement *placement, Error *error)
{
    const Statement *own[LITMUS_STATEMENTS], *theirs[LITMUS_STATEMENTS];
    bool differ = false;
    size_t count = list_barriers(thread, own, &differ);
    differ |= count != list_barriers(leader, theirs, &differ);
    for (size_t i = 0; !differ && i < count; i++)
        differ = strcmp(own[i]->label, theirs[i]->label) != 0;
    placement->barrier_count = MAX_OF(placement->barrier_count, (uint32_t)count);
    return !differ ||
           FAIL(error, STATUS_UNSUITABLE,
                "Its threads might not all reach the same barriers, which could hang a device");
}

static bool place_accesses(const Litmus *test, size_t index, LitmusPlacement *placement,
                           Error *error)
{
    const LitmusThread *thread = &test->threads[index];
    for (const Statement *at = thread->statements;
         at < thread->statements + thread->statement_count; at++) {
        const Location *location = &test->locations[at->location];
        placement->uses_atomics |= at->is_atomic || at->kind == STATEMENT_FENCE ||
                                   (at->kind == STATEMENT_BARRIER && at->scope > SCOPE_WORK_GROUP);
        if (!statement_is_access(at) || location->region != REGION_LOCAL)
            continue;
        uint32_t *home = &placement->homes[at->location];
        if (*home != NO_GROUP && *home != placement->groups[index])
            return FAIL(error, STATUS_UNSUITABLE,
                        "Two work-groups use %s, but each has its own local memory",
                        location->name);
        for (size_t i = 0; i < location->length; i++)
            home[i] = placement->groups[index];
    }
    return true;
}

bool litmus_place(const Litmus *test, LitmusPlacement *placement, Error *error)
{
    *placement = (LitmusPlacement){0};
    memset(placement->homes, 0xff, sizeof placement->homes);
    for (size_t i = 0; i < test->thread_count; i++) {
        const LitmusThread *thread = &test->threads[i];
        size_t leader = i;
        for (size_t other = i; other--;) {
            if (threads_share_group(thread, &test->threads[other])) {
                leader = other;
                placement->slots[i]++;
            }
        }
        placement->groups[i] = leader == i ? placement->group_count++ : placement->groups[leader];
        placement->slot_count = MAX_OF(placement->slot_count, placement->slots[i] + 1);
        if (thread->device != test->threads->device)
            return FAIL(error, STATUS_UNSUITABLE,
                        "Its threads are on several devices, and a kernel is on one");
        if (!place_barriers(thread, &test->threads[leader], placement, error) ||
            !place_accesses(test, i, placement, error))
            return false;
    }
    for (size_t i = 0; i < test->location_count; i++)
        placement->homes[i] = placement->homes[i] == NO_GROUP ? 0 : placement->homes[i];
    return true;
}
