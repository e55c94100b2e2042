#include "backend/remote/protocol.h"

#include <string.h>

#include "base/pages.h"
#include "device/driver_process.h"

#define AREA_BYTES (DRIVER_SHARED_BYTES / SCHED_UNITS_PER_DEVICE)
// A payload starts where the sums of a result that is read into the area do.
#define PAYLOAD_OFFSET sizeof(UnitTally)

_Static_assert(PAYLOAD_OFFSET + MOST_FETCHED_BYTES <= AREA_BYTES, "a scene's pieces fit an area");

// NULL without shared memory.
static uint8_t *area_start(const Transport *transport, unsigned area)
{
    return transport->shared ? transport->shared + area * AREA_BYTES : NULL;
}

static uint8_t *shared_area(const Transport *transport, unsigned area, size_t bytes)
{
    uint8_t *start = area_start(transport, area);
    return start && PAYLOAD_OFFSET + bytes <= AREA_BYTES ? start + PAYLOAD_OFFSET : NULL;
}

void protocol_offer_areas(const Transport *transport, BackendParams *params)
{
    for (unsigned slot = 0; slot < SCHED_UNITS_PER_DEVICE; slot++)
        params->result_rooms[slot] = area_start(transport, slot);
    params->result_room_bytes = AREA_BYTES;
}

void protocol_populate_areas(const Transport *transport, size_t bytes)
{
    for (unsigned slot = 0; transport->shared && slot < SCHED_UNITS_PER_DEVICE; slot++)
        pages_populate_shared(area_start(transport, slot),
                              MIN_OF(PAYLOAD_OFFSET + bytes, AREA_BYTES));
}

void *protocol_payload_room(const Transport *transport, unsigned area, size_t bytes, Buffer *room)
{
    uint8_t *shared = shared_area(transport, area, bytes);
    if (shared)
        return shared;
    return memory_reserve(&room->data, &room->capacity, bytes + 1, 1) ? room->data : NULL;
}

bool protocol_send(const Transport *transport, const void *message, size_t message_bytes,
                   Payload payload)
{
    uint8_t *shared = shared_area(transport, payload.area, payload.bytes);
    if (shared && shared != payload.data && payload.bytes)
        memcpy(shared, payload.data, payload.bytes);
    return transport->send(transport, message, message_bytes) &&
           (shared || transport->send(transport, payload.data, payload.bytes));
}

const void *protocol_receive_payload(const Transport *transport, unsigned area, size_t bytes,
                                     Buffer *room)
{
    void *data = protocol_payload_room(transport, area, bytes, room);
    bool is_there = data != room->data;
    return data && (is_there || transport->receive(transport, data, bytes)) ? data : NULL;
}

static Section *outline_section(PackedScene *outline, Layout layout, int which)
{
    return (Section *)packed_scene_section(outline, layout, which);
}

bool outline_send(const Transport *transport, const PackedScene *packed, Layout layout)
{
    PackedScene head = {
        .header = packed->header, .features = packed->features, .series = packed->series};
    LIST(uint64_t) serials = {0};
    bool ok = true;
    for (int which = 0; which < SECTION_COUNT; which++) {
        const Section *section = packed_scene_section(packed, layout, which);
        *outline_section(&head, layout, which) =
            (Section){.item_bytes = section->item_bytes,
                      .count = section->count,
                      .bytes = section->bytes,
                      .chunks = {.count = section->chunks.count}};
        for (size_t i = 0; i < section->chunks.count; i++)
            ok &= LIST_PUSH(serials, section->chunks.items[i].serial);
    }
    ok = ok && transport->send(transport, &head, sizeof head) &&
         transport->send(transport, serials.items, serials.count * sizeof *serials.items);
    free(serials.items);
    return ok;
}

bool outline_receive(const Transport *transport, PackedScene *outline, Layout layout)
{
    *outline = (PackedScene){0};
    bool ok = transport->receive(transport, outline, sizeof *outline);
    for (int which = 0; ok && which < SECTION_COUNT; which++) {
        Section *section = outline_section(outline, layout, which);
        size_t count = section->chunks.count;
        uint64_t *serials = NEW_ARRAY(uint64_t, count);
        section->chunks.items = NEW_ARRAY(Chunk, count);
        ok = serials && section->chunks.items &&
             transport->receive(transport, serials, count * sizeof *serials);
        for (size_t i = 0; ok && i < count; i++)
            section->chunks.items[i].serial = serials[i];
        free(serials);
    }
    return ok;
}

void outline_free(PackedScene *outline, Layout layout)
{
    for (int which = 0; which < SECTION_COUNT; which++)
        free(outline_section(outline, layout, which)->chunks.items);
}
