#include "backend/remote/remote_server.h"

#include "backend/remote/protocol.h"
#include "base/clock.h"
#include "base/thread.h"

#define BUSY_POLL_NS NS_PER_MS
#define IDLE_POLL_NS (10 * NS_PER_MS)
#define IDLE_AFTER_NS (500 * NS_PER_MS)

typedef struct {
    const RemoteServer *server;
    const Transport *transport;
    Backend *backend;
    size_t sum_counts[SCHED_UNITS_PER_DEVICE];
    unsigned oldest, in_flight;
    Reply reply;
} ServerState;

static void announce(void *context, const char *activity, int64_t allowance_ns)
{
    const ServerState *self = context;
    self->transport->send(
        self->transport,
        &(Reply){.kind = REPLY_ALIVE, .allowance_ns = activity ? MAX_OF(allowance_ns, 1) : 0},
        sizeof(Reply));
}

static void send_reply(ServerState *self, ReplyKind kind)
{
    self->reply.kind = kind;
    self->transport->send(self->transport, &self->reply, sizeof(Reply));
}

static bool load(ServerState *self, const Order *order)
{
    const RemoteServer *server = self->server;
    PackedScene *scene = server->get_scene(server->context, order->pose, &self->reply.error);
    self->reply.pace = (Pace){0};
    bool ok = scene && self->backend->load(
                           self->backend,
                           &(SceneOrder){.packed = scene, .job_features = order->job_features},
                           &self->reply.pace, &self->reply.error);
    packed_scene_release(scene);
    return ok;
}

static bool submit(ServerState *self, Order *order)
{
    UnitOrder *unit = &order->unit;
    uint32_t count = unit->unit.range.tile_count;
    TileList *tiles = unit->tiling.chosen = tile_list_create(unit->tiling.tile_width, count);
    if (!tiles)
        return FAIL_MEMORY(&self->reply.error);
    tiles->count = count;
    self->transport->receive(self->transport, tiles->tiles, count * sizeof(Tile));
    unit->unit.range.first_tile = 0;
    self->sum_counts[order->slot] = (size_t)count * unit->tiling.tile_width *
                                    unit->tiling.tile_height *
                                    film_shape_channels(unit->tiling.shape);
    self->in_flight++;
    bool ok = self->backend->submit(self->backend, order->slot, unit, &self->reply.error);
    tile_list_release(tiles);
    return ok;
}

static bool obey(ServerState *self)
{
    Order order;
    self->transport->receive(self->transport, &order, sizeof order);
    if (order.kind == ORDER_SUBMIT)
        return submit(self, &order);
    if (!(order.kind == ORDER_LOAD ? load(self, &order)
                                   : self->backend->finish(self->backend, &self->reply.error)))
        return false;
    send_reply(self, REPLY_DONE);
    return true;
}

static void send_result(ServerState *self, const UnitResult *result)
{
    self->reply.tally = result->tally;
    self->reply.times = unit_times_shifted(result->times, -clock_now_ns());
    self->reply.sum_count = self->sum_counts[self->oldest];
    send_reply(self, REPLY_RESULT);
    self->transport->send(self->transport, result->sums,
                          self->reply.sum_count * sizeof *result->sums);
    self->oldest = (self->oldest + 1) % SCHED_UNITS_PER_DEVICE;
    self->in_flight--;
}

static void *serve(void *argument)
{
    const RemoteServer *server = argument;
    ServerState self = {.server = server, .transport = server->transport};
    BackendParams params = server->params;
    params.announce = announce;
    params.context = &self;
    Error *error = &self.reply.error;
    Backend *backend = self.backend = opencl_backend_create(&params);
    bool ok = (backend || FAIL_MEMORY(error)) &&
              backend->open(backend, &self.reply.arithmetic, error) &&
              backend->prepare(backend, server->expected_features, error);
    if (ok)
        send_reply(&self, REPLY_DONE);
    for (int64_t busy_ns = clock_now_ns(); ok;) {
        bool done = false;
        UnitResult result;
        ok = !self.in_flight || backend->poll(backend, self.oldest, &done, &result, error);
        bool has_order = ok && !done && self.transport->has_message(self.transport);
        if (ok && done)
            send_result(&self, &result);
        else if (has_order)
            ok = obey(&self);
        else
            clock_sleep_ns(clock_now_ns() - busy_ns < IDLE_AFTER_NS ? BUSY_POLL_NS : IDLE_POLL_NS);
        busy_ns = done || has_order ? clock_now_ns() : busy_ns;
    }
    error->status = error->status == STATUS_UNSUITABLE ? STATUS_DEVICE
                                                       : error->status; // It will not try again.
    send_reply(&self, REPLY_FAILED);
    return NULL;
}

void remote_server_start(RemoteServer *server)
{
    pthread_t thread;
    if (thread_start(&thread, serve, server))
        return;
    Reply refusal = {.kind = REPLY_FAILED};
    error_set(&refusal.error, STATUS_SYSTEM, "its thread cannot be started");
    server->transport->send(server->transport, &refusal, sizeof refusal);
}
