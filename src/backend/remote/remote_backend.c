#include <string.h>

#include "backend/remote/protocol.h"
#include "device/driver_process.h"

#define CANCEL_POLL_NS (5 * NS_PER_MS)
#define PARTING_NS (400 * NS_PER_MS)

typedef struct {
    Backend base;
    BackendParams params;
    const Transport *transport; // NULL once it has broken.
    Channel *channel;           // To a driver's process.
    int64_t attempt;
    bool is_busy; // With an order other than a unit.
    const PackedScene *loading;
    unsigned next_slot, in_flight; // The slot is the one that a result will be for.
    struct {
        Buffer room;
        UnitResult result;
        bool arrived;
    } slots[SCHED_UNITS_PER_DEVICE];
    Buffer room;
} RemoteBackend;

static bool fail_transport(RemoteBackend *self, Error *error)
{
    Channel *channel = self->channel;
    self->channel = NULL;
    self->transport = NULL;
    if (!channel)
        return FAIL_MEMORY(error);
    driver_process_explain_end(channel, error);
    return false;
}

static bool send_order(RemoteBackend *self, const Order *order, Payload payload, Error *error)
{
    return protocol_send(self->transport, order, sizeof *order, payload) ||
           fail_transport(self, error);
}

// Timelines and reports keep an activity's text, so it must be a literal.
static const char *known_activity(const char *text)
{
    static const char *const activities[] = {
        "starting",         "building the self-test", "running the self-test",
        "building kernels", "uploading the scene",    "warming up"};
    for (size_t i = 0; i < COUNT_OF(activities); i++)
        if (strcmp(text, activities[i]) == 0)
            return activities[i];
    return text[0] ? "getting ready" : NULL;
}

static bool send_scene_data(RemoteBackend *self, const Reply *request, Error *error)
{
    // A large scene's requests leave no pause in which that would be noticed.
    if (is_cancelled(self->params.cancellation))
        return FAIL(error, STATUS_INTERRUPTED, "it was stopped");
    Layout layout = layout_for(&self->params.device, self->params.kernel);
    uint8_t *data = protocol_payload_room(self->transport, AREA_SCENE, request->bytes, &self->room);
    if (!data)
        return FAIL_MEMORY(error);
    chunked_read(packed_scene_section(self->loading, layout, request->section), request->offset,
                 request->bytes, data);
    return send_order(self, &(Order){.kind = ORDER_DATA},
                      (Payload){.area = AREA_SCENE, .data = data, .bytes = request->bytes}, error);
}

static bool take_result(RemoteBackend *self, const Reply *reply, Error *error)
{
    unsigned slot = self->next_slot;
    UnitResult result = reply->result;
    if (!self->transport->is_local)
        result = (UnitResult){.tally = result.tally,
                              .ran_general_kernels = result.ran_general_kernels,
                              .times = unit_times_shifted(result.times, clock_now_ns())};
    result.sums =
        protocol_receive_payload(self->transport, slot, reply->bytes, &self->slots[slot].room);
    if (!result.sums)
        return fail_transport(self, error);
    if (reply->attempt == self->attempt) {
        self->slots[slot].result = result;
        self->slots[slot].arrived = true;
        self->next_slot = (slot + 1) % SCHED_UNITS_PER_DEVICE;
        self->in_flight--;
    }
    return true;
}

static bool take_reply(RemoteBackend *self, Reply *reply, Error *error)
{
    if (!self->transport->receive(self->transport, reply, sizeof *reply))
        return fail_transport(self, error);
    if (reply->kind == REPLY_RESULT)
        return take_result(self, reply, error);
    if (reply->attempt != self->attempt)
        return true;
    if (reply->kind == REPLY_FETCH)
        return send_scene_data(self, reply, error);
    if (reply->kind == REPLY_ALIVE)
        self->params.announce(self->params.context, known_activity(reply->activity),
                              reply->allowance_ns);
    if (reply->kind == REPLY_FAILED)
        *error = reply->error;
    return reply->kind != REPLY_FAILED;
}

static bool await_done(RemoteBackend *self, Reply *reply, Error *error)
{
    self->is_busy = true;
    do {
        while (!self->transport->await(self->transport, CANCEL_POLL_NS))
            if (is_cancelled(self->params.cancellation))
                return FAIL(error, STATUS_INTERRUPTED, "it was stopped");
        if (!take_reply(self, reply, error))
            return false;
    } while (reply->kind != REPLY_DONE || reply->attempt != self->attempt);
    self->is_busy = false;
    return true;
}

static bool command(RemoteBackend *self, const Order *order, Reply *reply, Error *error)
{
    return send_order(self, order, (Payload){0}, error) && await_done(self, reply, error);
}

static bool remote_open(Backend *backend, Arithmetic *arithmetic, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    const BackendParams *params = &self->params;
    // A rank reads the scene first, and a driver takes seconds to wake a GPU.
    params->announce(params->context, "starting",
                     self->transport ? params->build.timeout_ns : 10 * NS_PER_SECOND);
    if (!self->transport) {
        self->channel = driver_process_open(&params->device, params->cancellation, error);
        if (!self->channel)
            return false;
        self->transport = &self->channel->transport;
    }
    Reply reply = {0};
    self->attempt = clock_now_ns();
    if (!send_order(self,
                    &(Order){.kind = ORDER_OPEN,
                             .attempt = self->attempt,
                             .params = backend_params_exported(params)},
                    (Payload){0}, error))
        return false;
    // While its driver makes a context. It will pin these pages, where a CPU's leaves them alone.
    if (device_is_discrete(&params->device))
        protocol_populate_areas(self->transport, sizeof(uint64_t) * PLAIN_CHANNELS *
                                                     most_unit_pixels(&params->device));
    bool ok = await_done(self, &reply, error);
    *arithmetic = reply.arithmetic;
    return ok;
}

static bool remote_prepare(Backend *backend, uint32_t features, Error *error)
{
    return command((RemoteBackend *)backend, &(Order){.kind = ORDER_PREPARE, .features = features},
                   &(Reply){0}, error);
}

static bool remote_load(Backend *backend, const SceneOrder *scene, Pace *pace, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    const BackendParams *params = &self->params;
    Order order = {.kind = ORDER_LOAD, .pose = scene->pose, .features = scene->job_features};
    Reply reply;
    params->announce(params->context, "loading the scene",
                     self->channel ? 0 : params->build.timeout_ns);
    self->loading = scene->packed;
    if (!send_order(self, &order, (Payload){0}, error))
        return false;
    if (self->channel &&
        !outline_send(self->transport, scene->packed, layout_for(&params->device, params->kernel)))
        return fail_transport(self, error);
    if (!await_done(self, &reply, error))
        return false;
    *pace = reply.pace.most_paths > 0 ? reply.pace : *pace;
    pace->is_host &= self->transport->is_local;
    return true;
}

static bool remote_submit(Backend *backend, unsigned slot, const UnitOrder *order, Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    WorkRange range = order->unit.range;
    size_t bytes = range.tile_count * sizeof(Tile);
    Tile *tiles = protocol_payload_room(self->transport, slot, bytes, &self->room);
    if (!tiles)
        return FAIL_MEMORY(error);
    for (uint32_t i = 0; i < range.tile_count; i++)
        tiles[i] = tiling_tile(&order->tiling, range.first_tile + i);
    self->in_flight++;
    return send_order(self, &(Order){.kind = ORDER_SUBMIT, .slot = slot, .unit = *order},
                      (Payload){.area = slot, .data = tiles, .bytes = bytes}, error);
}

static bool remote_poll(Backend *backend, unsigned slot, bool *done, UnitResult *result,
                        Error *error)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    Reply reply;
    while (!self->slots[slot].arrived && self->transport->await(self->transport, 0))
        if (!take_reply(self, &reply, error))
            return false;
    *done = self->slots[slot].arrived;
    *result = self->slots[slot].result;
    self->slots[slot].arrived = false;
    return true;
}

static void remote_wait(Backend *backend, int64_t timeout_ns)
{
    const Transport *transport = ((RemoteBackend *)backend)->transport;
    transport->await(transport, timeout_ns);
}

static bool remote_finish(Backend *backend, Error *error)
{
    return command((RemoteBackend *)backend, &(Order){.kind = ORDER_FINISH}, &(Reply){0}, error);
}

// An idle driver may tidy up, which is when some write their caches. A busy one may be hung. A
// GPU's takes tenths of a second to give its memory back, which nobody needs to wait for, and a
// CPU's beside it must not make the run longer.
static void remote_destroy(Backend *backend)
{
    RemoteBackend *self = (RemoteBackend *)backend;
    bool is_idle = !self->is_busy && !self->in_flight;
    if (self->channel && is_idle &&
        (device_is_discrete(&self->params.device) || self->params.has_gpu))
        channel_abandon(self->channel);
    else
        channel_close(self->channel, is_idle ? PARTING_NS : 0);
    for (size_t slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
        buffer_free(&self->slots[slot].room);
    buffer_free(&self->room);
    free(self);
}

Backend *remote_backend_create(const BackendParams *params)
{
    RemoteBackend backend = {.base = {.open = remote_open,
                                      .prepare = remote_prepare,
                                      .load = remote_load,
                                      .submit = remote_submit,
                                      .poll = remote_poll,
                                      .wait = remote_wait,
                                      .finish = remote_finish,
                                      .destroy = remote_destroy},
                             .params = *params,
                             .transport = params->device.remote};
    return memory_copy(&backend, 1, sizeof backend);
}
