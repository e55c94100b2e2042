#include "backend/remote/remote_server.h"

#include <string.h>

#include "backend/remote/protocol.h"
#include "base/process.h"
#include "base/text.h"

#define IDLE_WAIT_NS NS_PER_SECOND

typedef struct {
    const RemoteServer *server;
    const Transport *transport;
    bool has_ended; // The transport.
    Backend *backend;
    bool has_failed; // Orders are ignored until it is opened again.
    Layout layout;
    size_t sum_counts[SCHED_UNITS_PER_DEVICE];
    unsigned oldest, in_flight;
    bool spins;
    int64_t drained_ns; // When the queue should run dry.
    int64_t accounted_cpu_ns, accounted_starved_ns;
    Buffer room;
    Reply reply;
} ServerState;

static void send_reply(ServerState *self, ReplyKind kind, Payload payload)
{
    self->reply.kind = kind;
    self->has_ended |= !protocol_send(self->transport, &self->reply, sizeof(Reply), payload);
}

static void announce(void *context, const char *activity, int64_t allowance_ns)
{
    ServerState *self = context;
    text_copy(self->reply.activity, sizeof self->reply.activity, activity ? activity : "");
    self->reply.allowance_ns = allowance_ns;
    send_reply(self, REPLY_ALIVE, (Payload){0});
}

// While a reply is owed, only a new opening can come.
static bool has_next_order(void *context)
{
    const ServerState *self = context;
    return self->transport->await(self->transport, 0);
}

static const uint8_t *fetch(void *context, int section, size_t offset, size_t bytes)
{
    ServerState *self = context;
    Order order;
    self->reply.section = section;
    self->reply.offset = offset;
    self->reply.bytes = bytes;
    send_reply(self, REPLY_FETCH, (Payload){0});
    if (!self->transport->receive(self->transport, &order, sizeof order))
        return NULL;
    return protocol_receive_payload(self->transport, AREA_SCENE, bytes, &self->room);
}

static bool open_device(ServerState *self, const Order *order, Error *error)
{
    if (self->backend)
        self->backend->destroy(self->backend);
    self->backend = NULL;
    self->has_failed = false;
    self->oldest = self->in_flight = 0;
    self->reply.attempt = order->attempt;
    BackendParams params = order->params;
    params.announce = announce;
    params.context = self;
    params.cancellation = (Cancellation){.is_set = has_next_order, .context = self};
    protocol_offer_areas(self->transport, &params);
    if (!self->server->adapt(self->server->context, &params, error))
        return false;
    self->layout = layout_for(&params.device, params.kernel);
    self->backend = backend_create(&params);
    return self->backend ? self->backend->open(self->backend, &self->reply.arithmetic, error)
                         : FAIL_MEMORY(error);
}

static bool load(ServerState *self, const Order *order, Error *error)
{
    const RemoteServer *server = self->server;
    SceneOrder scene = {.job_features = order->features};
    self->reply.pace = (Pace){0};
    if (server->get_scene) {
        scene.packed = server->get_scene(server->context, order->pose, error);
        bool ok =
            scene.packed && self->backend->load(self->backend, &scene, &self->reply.pace, error);
        packed_scene_release(scene.packed);
        return ok;
    }
    PackedScene outline;
    scene.packed = &outline;
    scene.fetcher = (SceneFetcher){.fetch = fetch, .context = self};
    self->has_ended |= !outline_receive(self->transport, &outline, self->layout);
    bool ok =
        !self->has_ended && self->backend->load(self->backend, &scene, &self->reply.pace, error);
    outline_free(&outline, self->layout);
    return ok;
}

static bool submit(ServerState *self, Order *order, Error *error)
{
    UnitOrder *unit = &order->unit;
    uint32_t count = unit->unit.range.tile_count;
    const Tile *sent =
        protocol_receive_payload(self->transport, order->slot, count * sizeof(Tile), &self->room);
    if (self->has_failed)
        return true;
    TileList *tiles = sent ? tile_list_create(unit->tiling.tile_width, count) : NULL;
    if (!tiles)
        return FAIL_MEMORY(error);
    memcpy(tiles->tiles, sent, count * sizeof(Tile));
    tiles->count = count;
    unit->tiling.chosen = tiles;
    unit->unit.range.first_tile = 0;
    self->sum_counts[order->slot] = unit_sum_count(unit);
    self->spins = unit->spins;
    self->drained_ns = clock_now_ns() + unit->drain_ns;
    self->in_flight++;
    bool ok = self->backend->submit(self->backend, order->slot, unit, error);
    tile_list_release(tiles);
    return ok;
}

static void account_time(ServerState *self, UnitResult *result)
{
    int64_t cpu_ns = clock_thread_cpu_ns(), starved_ns = clock_thread_starved_ns();
    result->driver_cpu_ns = cpu_ns - self->accounted_cpu_ns;
    result->driver_starved_ns = starved_ns - self->accounted_starved_ns;
    result->driver_peak_bytes = process_peak_memory_bytes();
    self->accounted_cpu_ns = cpu_ns;
    self->accounted_starved_ns = starved_ns;
}

static bool obey(ServerState *self, Error *error)
{
    Order order;
    self->has_ended |= !self->transport->receive(self->transport, &order, sizeof order);
    if (self->has_ended)
        return true;
    if (order.kind == ORDER_SUBMIT)
        return submit(self, &order, error);
    if (order.kind != ORDER_OPEN && self->has_failed)
        return true;
    bool ok = order.kind == ORDER_OPEN ? open_device(self, &order, error)
              : order.kind == ORDER_PREPARE
                  ? self->backend->prepare(self->backend, order.features, error)
              : order.kind == ORDER_LOAD ? load(self, &order, error)
                                         : self->backend->finish(self->backend, error);
    if (order.kind != ORDER_FINISH)
        account_time(self, &(UnitResult){0});
    if (ok)
        send_reply(self, REPLY_DONE, (Payload){0});
    return ok;
}

static void send_result(ServerState *self, UnitResult result)
{
    account_time(self, &result);
    if (!self->transport->is_local)
        result.times = unit_times_shifted(result.times, -clock_now_ns());
    self->reply.result = result;
    self->reply.bytes = self->sum_counts[self->oldest] * sizeof *result.sums;
    send_reply(self, REPLY_RESULT,
               (Payload){.area = self->oldest, .data = result.sums, .bytes = self->reply.bytes});
    self->oldest = (self->oldest + 1) % SCHED_UNITS_PER_DEVICE;
    self->in_flight--;
}

static bool take_step(ServerState *self, Error *error)
{
    bool done = false;
    UnitResult result;
    if (self->in_flight && !self->backend->poll(self->backend, self->oldest, &done, &result, error))
        return false;
    if (done) {
        send_result(self, result);
        return true;
    }
    int64_t pause_ns = !self->in_flight ? IDLE_WAIT_NS
                       : self->spins    ? 0
                                        : poll_interval_ns(self->drained_ns - clock_now_ns());
    return !self->transport->await(self->transport, pause_ns) || obey(self, error);
}

void remote_server_run(const RemoteServer *server)
{
    ServerState self = {.server = server, .transport = server->transport, .has_failed = true};
    while (!self.has_ended) {
        if (take_step(&self, &self.reply.error))
            continue;
        // A device that cannot hold one scene may yet hold another.
        self.has_failed = !self.backend || self.reply.error.status != STATUS_UNSUITABLE;
        self.in_flight = 0;
        send_reply(&self, REPLY_FAILED, (Payload){0});
    }
    if (self.backend && !self.has_failed && !self.in_flight)
        self.backend->destroy(self.backend);
    buffer_free(&self.room);
}
