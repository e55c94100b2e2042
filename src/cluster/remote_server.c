// Carries out the first rank's orders on one device of this rank.
#include "base/clock.h"
#include "cluster/remote.h"

#define BUSY_POLL_NS NS_PER_MS
#define IDLE_POLL_NS (10 * NS_PER_MS)
#define IDLE_AFTER_NS (500 * NS_PER_MS)

typedef struct {
    const Server *server;
    Backend *backend;
    size_t sum_counts[SCHED_UNITS_PER_DEVICE];
    unsigned oldest, in_flight;
    Reply reply;
} Shift;

static void announce(void *context, const char *activity, int64_t allowance_ns)
{
    const Shift *shift = context;
    link_send(shift->server->link,
              &(Reply){.kind = REPLY_ALIVE, .allowance_ns = activity ? MAX_OF(allowance_ns, 1) : 0},
              sizeof(Reply));
}

static void send_reply(Shift *shift, ReplyKind kind)
{
    shift->reply.kind = kind;
    link_send(shift->server->link, &shift->reply, sizeof(Reply));
}

static bool load(Shift *shift, const Order *order)
{
    const Server *server = shift->server;
    PackedScene *scene = server->get_scene(server->context, order->is_posed, order->pose_seconds,
                                           &shift->reply.error);
    shift->reply.pace = (Pace){0};
    bool ok = scene &&
              shift->backend->load(shift->backend,
                                   &(SceneOrder){.packed = scene, .job_features = server->features},
                                   &shift->reply.pace, &shift->reply.error);
    packed_scene_release(scene);
    return ok;
}

static bool submit(Shift *shift, Order *order)
{
    UnitOrder *unit = &order->unit;
    uint32_t count = unit->unit.range.tile_count;
    TileList *tiles = unit->tiling.chosen = tile_list_create(unit->tiling.tile_width, count);
    if (!tiles)
        return FAIL_MEMORY(&shift->reply.error);
    tiles->count = count;
    link_receive(shift->server->link, tiles->tiles, count * sizeof(Tile));
    unit->unit.range.first_tile = 0;
    shift->sum_counts[order->slot] = (size_t)count * unit->tiling.tile_width *
                                     unit->tiling.tile_height *
                                     film_shape_channels(unit->tiling.shape);
    shift->in_flight++;
    bool ok = shift->backend->submit(shift->backend, order->slot, unit, &shift->reply.error);
    tile_list_release(tiles);
    return ok;
}

static bool obey(Shift *shift)
{
    Order order;
    link_receive(shift->server->link, &order, sizeof order);
    if (order.kind == ORDER_SUBMIT)
        return submit(shift, &order);
    if (!(order.kind == ORDER_LOAD ? load(shift, &order)
                                   : shift->backend->finish(shift->backend, &shift->reply.error)))
        return false;
    send_reply(shift, REPLY_DONE);
    return true;
}

static void send_result(Shift *shift, const UnitResult *result)
{
    int64_t now_ns = clock_now_ns();
    UnitTimes times = result->times;
    shift->reply.tally = result->tally;
    shift->reply.times = (UnitTimes){times.start_ns - now_ns, times.kernels_end_ns - now_ns,
                                     times.transfer_start_ns - now_ns, times.end_ns - now_ns,
                                     times.longest_launch_ns};
    shift->reply.sum_count = shift->sum_counts[shift->oldest];
    send_reply(shift, REPLY_RESULT);
    link_send(shift->server->link, result->sums, shift->reply.sum_count * sizeof *result->sums);
    shift->oldest = (shift->oldest + 1) % SCHED_UNITS_PER_DEVICE;
    shift->in_flight--;
}

void *remote_serve(void *argument)
{
    Shift shift = {.server = argument};
    BackendParams params = shift.server->params;
    params.announce = announce;
    params.context = &shift;
    Error *error = &shift.reply.error;
    Backend *backend = shift.backend = opencl_backend_create(&params);
    bool ok = (backend || FAIL_MEMORY(error)) &&
              backend->open(backend, &shift.reply.arithmetic, error) &&
              backend->prepare(backend, shift.server->features, error);
    if (ok)
        send_reply(&shift, REPLY_DONE);
    for (int64_t busy_ns = clock_now_ns(); ok;) {
        bool done = false;
        UnitResult result;
        ok = !shift.in_flight || backend->poll(backend, shift.oldest, &done, &result, error);
        bool has_order = ok && !done && link_has_message(shift.server->link);
        if (ok && done)
            send_result(&shift, &result);
        else if (has_order)
            ok = obey(&shift);
        else
            clock_sleep_ns(clock_now_ns() - busy_ns < IDLE_AFTER_NS ? BUSY_POLL_NS : IDLE_POLL_NS);
        busy_ns = done || has_order ? clock_now_ns() : busy_ns;
    }
    error->status = error->status == STATUS_UNSUITABLE ? STATUS_DEVICE
                                                       : error->status; // It will not try again.
    send_reply(&shift, REPLY_FAILED);
    return NULL;
}
