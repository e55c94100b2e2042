#include "backend/remote/protocol.h"
#include "base/clock.h"

#define REPLY_POLL_NS NS_PER_MS

typedef struct {
    Backend base;
    BackendParams params;
    const Transport *transport;
    unsigned next_slot; // That a result will be for.
    struct {
        LIST(uint64_t) sums;
        UnitResult result;
        bool arrived;
    } slots[SCHED_UNITS_PER_DEVICE];
    LIST(Tile) tiles;
} RemoteBackend;

static bool take_reply(RemoteBackend *self, Reply *reply, Error *error)
{
    self->transport->receive(self->transport, reply, sizeof *reply);
    if (reply->kind == REPLY_ALIVE)
        self->params.announce(self->params.context, reply->allowance_ns ? "getting ready" : NULL,
                              reply->allowance_ns);
    if (reply->kind == REPLY_FAILED)
        *error = reply->error;
    if (reply->kind != REPLY_RESULT)
        return reply->kind != REPLY_FAILED;
    unsigned slot = self->next_slot;
    int64_t now_ns = clock_now_ns();
    if (!LIST_RESERVE(self->slots[slot].sums, reply->sum_count))
        return FAIL_MEMORY(error);
    self->transport->receive(self->transport, self->slots[slot].sums.items,
                             reply->sum_count * sizeof(uint64_t));
    self->slots[slot].result = (UnitResult){.tally = reply->tally,
                                            .sums = self->slots[slot].sums.items,
                                            .times = unit_times_shifted(reply->times, now_ns)};
    self->slots[slot].arrived = true;
    self->next_slot = (slot + 1) % SCHED_UNITS_PER_DEVICE;
    return true;
}

static bool await_done(RemoteBackend *self, Reply *reply, Error *error)
{
    do {
        while (!self->transport->has_message(self->transport)) {
            if (*self->params.build.cancel)
                return FAIL(error, STATUS_INTERRUPTED, "the render has ended");
            clock_sleep_ns(REPLY_POLL_NS);
        }
        if (!take_reply(self, reply, error))
            return false;
    } while (reply->kind != REPLY_DONE);
    return true;
}

static bool remote_open(Backend *backend, Arithmetic *arithmetic, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    Reply reply = {0};
    self->params.announce(self->params.context, "starting", self->params.build.timeout_ns);
    bool ok = await_done(self, &reply, error);
    *arithmetic = reply.arithmetic;
    return ok;
}

// Its own process builds the kernels unasked.
static bool remote_prepare(Backend *backend, uint32_t features, Error *error)
{
    (void)backend, (void)features, (void)error;
    return true;
}

static bool remote_load(Backend *backend, const SceneOrder *scene, Pace *pace, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    Reply reply;
    self->params.announce(self->params.context, "loading the scene", self->params.build.timeout_ns);
    self->transport->send(
        self->transport,
        &(Order){.kind = ORDER_LOAD, .pose = scene->pose, .job_features = scene->job_features},
        sizeof(Order));
    if (!await_done(self, &reply, error))
        return false;
    *pace = reply.pace.most_paths > 0 ? reply.pace : *pace;
    return true;
}

static bool remote_submit(Backend *backend, unsigned slot, const UnitOrder *order, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    WorkRange range = order->unit.range;
    size_t bytes = range.tile_count * sizeof(Tile);
    if (!LIST_RESERVE(self->tiles, range.tile_count))
        return FAIL_MEMORY(error);
    for (uint32_t i = 0; i < range.tile_count; i++)
        self->tiles.items[i] = tiling_tile(&order->tiling, range.first_tile + i);
    self->transport->send(self->transport,
                          &(Order){.kind = ORDER_SUBMIT, .slot = slot, .unit = *order},
                          sizeof(Order));
    self->transport->send(self->transport, self->tiles.items, bytes);
    return true;
}

static bool remote_poll(Backend *backend, unsigned slot, bool *done, UnitResult *result,
                        Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    Reply reply;
    while (!self->slots[slot].arrived && self->transport->has_message(self->transport))
        if (!take_reply(self, &reply, error))
            return false;
    *done = self->slots[slot].arrived;
    *result = self->slots[slot].result;
    self->slots[slot].arrived = false;
    return true;
}

static bool remote_finish(Backend *backend, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    self->transport->send(self->transport, &(Order){.kind = ORDER_FINISH}, sizeof(Order));
    return await_done(self, &(Reply){0}, error);
}

static void remote_destroy(Backend *backend)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    for (size_t slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
        free(self->slots[slot].sums.items);
    free(self->tiles.items);
    free(self);
}

Backend *remote_backend_create(const BackendParams *params)
{
    RemoteBackend backend = {.base = {.open = remote_open,
                                      .prepare = remote_prepare,
                                      .load = remote_load,
                                      .submit = remote_submit,
                                      .poll = remote_poll,
                                      .finish = remote_finish,
                                      .destroy = remote_destroy},
                             .params = *params,
                             .transport = params->device.remote};
    return memory_copy(&backend, 1, sizeof backend);
}
