#include <ctype.h>
#include <string.h>

#include "base/text.h"

static int base64_value(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A';
    if (letter >= 'a' && letter <= 'z')
        return letter - 'a' + 26;
    if (letter >= '0' && letter <= '9')
        return letter - '0' + 52;
    return letter == '+' || letter == '-' ? 62 : letter == '/' || letter == '_' ? 63 : -1;
}

bool text_decode_base64(const char *text, Buffer *content, Error *error)
{
    if (!memory_reserve(&content->data, &content->capacity, strlen(text) / 4 * 3 + 4, 1))
        return FAIL_MEMORY(error);
    uint32_t bits = 0, bit_count = 0;
    for (const char *at = text; *at && *at != '='; at++) {
        int value = base64_value(*at);
        if (value < 0 && isspace((unsigned char)*at))
            continue;
        if (value < 0)
            return FAIL(error, STATUS_INPUT, "character %td of the data is not base64",
                        at - text + 1);
        bits = bits << 6 | (uint32_t)value;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            content->data[content->size++] = (uint8_t)(bits >> bit_count);
        }
    }
    content->data[content->size] = 0;
    return true;
}

void text_append_base64(Buffer *buffer, ByteView bytes)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = MIN_OF(bytes.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_append(buffer, i <= count ? &letters[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
}
