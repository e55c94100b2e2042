#include "backend/remote/protocol.h"

#include <string.h>

#include "base/thread.h"
#include "device/driver_process.h"

#define AREA_BYTES (128 * MEBIBYTE)
#define COPIED_SLICE_BYTES MEBIBYTE

_Static_assert(AREA_SCENE *AREA_BYTES + MOST_FETCHED_BYTES <= DRIVER_SHARED_BYTES, "the areas fit");

static uint8_t *shared_area(const Transport *transport, unsigned area, size_t bytes)
{
    return transport->shared && bytes <= AREA_BYTES ? transport->shared + area * AREA_BYTES : NULL;
}

void *protocol_payload_room(const Transport *transport, unsigned area, size_t bytes, Buffer *room)
{
    uint8_t *shared = shared_area(transport, area, bytes);
    if (shared)
        return shared;
    return memory_reserve(&room->data, &room->capacity, bytes + 1, 1) ? room->data : NULL;
}

typedef struct {
    uint8_t *destination;
    Payload payload;
} Copy;

static void copy_slice(void *context, size_t slice)
{
    const Copy *copy = context;
    size_t offset = slice * COPIED_SLICE_BYTES;
    memcpy(copy->destination + offset, (const uint8_t *)copy->payload.data + offset,
           MIN_OF(copy->payload.bytes - offset, COPIED_SLICE_BYTES));
}

bool protocol_send(const Transport *transport, const void *message, size_t message_bytes,
                   Payload payload)
{
    Copy copy = {.destination = shared_area(transport, payload.area, payload.bytes),
                 .payload = payload};
    if (copy.destination && copy.destination != payload.data)
        parallel_for(divide_up(payload.bytes, COPIED_SLICE_BYTES), copy_slice, &copy);
    return transport->send(transport, message, message_bytes) &&
           (copy.destination || transport->send(transport, payload.data, payload.bytes));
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
