// After the appendices of the KHR_meshopt_compression specification.
#include "import/gltf/meshopt_newer.h"

#define GROUP 16
#define MOST_BLOCK_ELEMENTS 256
#define MOST_BLOCK_BYTES 8192
#define LEAST_TAIL_BYTES 24

enum { CONTROL_NARROW, CONTROL_WIDE, CONTROL_ZEROES, CONTROL_LITERAL };
enum { DELTAS_OF_BYTES, DELTAS_OF_SHORTS, DELTAS_BY_XOR };

// NULL if there are not as many.
static const uint8_t *take(ByteView *rest, size_t size)
{
    if (rest->size < size)
        return NULL;
    rest->data += size;
    rest->size -= size;
    return rest->data - size;
}

static unsigned two_bits(const uint8_t *bytes, size_t index)
{
    return bytes[index / 4] >> (2 * (index % 4)) & 3;
}

// A value with all its bits set stands for a whole byte that follows the group.
static bool read_group(ByteView *rest, unsigned bits, uint8_t deltas[GROUP])
{
    const uint8_t *packed = take(rest, GROUP * bits / 8);
    if (!packed)
        return false;
    unsigned sentinel = (1U << bits) - 1;
    for (unsigned i = 0; i < GROUP; i++) {
        unsigned place = i * bits % 8, shift = bits == 1 ? place : 8 - bits - place;
        deltas[i] = bits ? (uint8_t)(packed[i * bits / 8] >> shift & sentinel) : 0;
        if (bits && bits < 8 && deltas[i] == sentinel) {
            const uint8_t *whole = take(rest, 1);
            if (!whole)
                return false;
            deltas[i] = *whole;
        }
    }
    return true;
}

// Those of one byte of each element.
static bool read_deltas(ByteView *rest, unsigned control, size_t count,
                        uint8_t deltas[MOST_BLOCK_ELEMENTS])
{
    static const unsigned widths[] = {0, 1, 2, 4, 8};
    if (control == CONTROL_ZEROES) {
        memset(deltas, 0, count);
        return true;
    }
    size_t groups = divide_up(count, GROUP);
    const uint8_t *head = take(rest, control == CONTROL_LITERAL ? count : divide_up(groups, 4));
    if (!head)
        return false;
    if (control == CONTROL_LITERAL) {
        memcpy(deltas, head, count);
        return true;
    }
    for (size_t group = 0; group < groups; group++)
        if (!read_group(rest, widths[control + two_bits(head, group)], &deltas[group * GROUP]))
            return false;
    return true;
}

static uint32_t apply_delta(uint32_t previous, uint32_t delta, unsigned mode)
{
    unsigned rotation = mode >> 4;
    if ((mode & 15) == DELTAS_BY_XOR)
        return previous ^ (delta >> rotation | delta << (32 - rotation) % 32);
    unsigned bits = mode == DELTAS_OF_BYTES ? 8 : 16;
    uint32_t mask = (1U << bits) - 1, value = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
        uint32_t zigzag = delta >> shift & mask;
        value |= (((previous >> shift) + (zigzag & 1 ? ~(zigzag >> 1) : zigzag >> 1)) & mask)
                 << shift;
    }
    return value;
}

// `previous` is the element before the block.
static bool read_block(ByteView *rest, const uint8_t *modes, const uint8_t *previous,
                       uint8_t *elements, size_t count, size_t stride)
{
    const uint8_t *controls = take(rest, stride / 4);
    if (!controls)
        return false;
    for (size_t channel = 0; channel < stride / 4; channel++) {
        uint8_t deltas[4][MOST_BLOCK_ELEMENTS];
        for (size_t byte = 0; byte < 4; byte++)
            if (!read_deltas(rest, two_bits(controls, 4 * channel + byte), count, deltas[byte]))
                return false;
        uint32_t value;
        memcpy(&value, previous + 4 * channel, sizeof value);
        for (size_t i = 0; i < count; i++) {
            uint32_t delta = 0;
            for (size_t byte = 0; byte < 4; byte++)
                delta |= (uint32_t)deltas[byte][i] << 8 * byte;
            value = apply_delta(value, delta, modes[channel]);
            memcpy(elements + i * stride + 4 * channel, &value, sizeof value);
        }
    }
    return true;
}

bool meshopt_newer_decode_attributes(uint8_t *elements, size_t count, size_t stride,
                                     ByteView packed)
{
    size_t tail_bytes = stride + stride / 4, padded_bytes = MAX_OF(tail_bytes, LEAST_TAIL_BYTES);
    if (packed.size < 1 + padded_bytes)
        return false;
    const uint8_t *previous = packed.data + packed.size - tail_bytes, *modes = previous + stride;
    for (size_t channel = 0; channel < stride / 4; channel++)
        if (modes[channel] > DELTAS_OF_SHORTS && (modes[channel] & 15) != DELTAS_BY_XOR)
            return false;
    ByteView rest = {.data = packed.data + 1, .size = packed.size - 1 - padded_bytes};
    size_t most = MIN_OF(MOST_BLOCK_BYTES / stride / GROUP * GROUP, MOST_BLOCK_ELEMENTS);
    for (size_t first = 0; first < count; first += most) {
        size_t block = MIN_OF(most, count - first);
        if (!read_block(&rest, modes, previous, elements + first * stride, block, stride))
            return false;
        previous = elements + (first + block - 1) * stride;
    }
    return rest.size == 0;
}

// From YCoCg. The highest bit that is set in the alpha tells how many bits the others have.
void meshopt_newer_decode_colors(uint8_t *elements, size_t count, size_t stride)
{
    size_t bytes = stride / 4;
    int32_t full = (1 << 8 * bytes) - 1;
    for (uint8_t *element = elements; element < elements + count * stride; element += stride) {
        int32_t stored[4] = {0}, scale = 1;
        for (size_t c = 0; c < 4; c++)
            memcpy(&stored[c], element + c * bytes, bytes);
        while (scale < stored[3])
            scale = 2 * scale + 1;
        int32_t luma = stored[0], alpha = stored[3] & scale / 2;
        int32_t orange = stored[1] > full / 2 ? stored[1] - full - 1 : stored[1];
        int32_t green = stored[2] > full / 2 ? stored[2] - full - 1 : stored[2];
        const int32_t rgba[4] = {luma + orange - green, luma + green, luma - orange - green,
                                 2 * alpha + alpha % 2};
        for (size_t c = 0; c < 4; c++) {
            int32_t value = (int32_t)((double)CLAMPED(rgba[c], 0, scale) * full / scale + 0.5);
            memcpy(element + c * bytes, &value, bytes);
        }
    }
}
