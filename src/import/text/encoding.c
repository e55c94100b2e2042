// Text encodings.
#include "base/text.h"
#include "import/importer.h"

static void append_code_point(Buffer *text, uint32_t code)
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    uint8_t bytes[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (uint8_t)(0x80 | (code & 0x3f));
    bytes[0] = (uint8_t)(lead[length] | code);
    buffer_append(text, bytes, length);
}

static void append_utf16(Buffer *text, ByteView bytes, size_t high_byte)
{
    uint32_t pending = 0; // The first of a surrogate pair.
    for (size_t i = 0; i + 1 < bytes.size; i += 2) {
        uint32_t unit = (uint32_t)bytes.data[i + high_byte] << 8 | bytes.data[i + 1 - high_byte];
        if (unit >> 10 == 0x37)
            append_code_point(text,
                              pending ? 0x10000 + ((pending & 1023) << 10 | (unit & 1023)) : '?');
        else if (unit >> 10 != 0x36 && (i || unit != 0xfeff))
            append_code_point(text, unit);
        pending = unit >> 10 == 0x36 ? unit : 0;
    }
}

static void append_utf8_or_latin1(Buffer *text, ByteView bytes)
{
    size_t start = bytes.size >= 3 && memcmp(bytes.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t at = start; at < bytes.size;) {
        size_t length =
            bytes.data[at] < 0x80 ? 1 : text_utf8_length(bytes.data + at, bytes.size - at);
        at += length;
        if (!length) {
            buffer_append(text, bytes.data + start, at - start);
            append_code_point(text, bytes.data[at++]);
            start = at;
        }
    }
    buffer_append(text, bytes.data + start, bytes.size - start);
}

bool text_to_utf8(ByteView bytes, Buffer *text, Error *error)
{
    *text = (Buffer){0};
    buffer_append(text, "", 0);
    // Every format starts with an ASCII character, so a zero byte shows UTF-16 without a mark.
    const uint8_t *head = bytes.size >= 2 ? bytes.data : (const uint8_t *)"  ";
    if ((head[0] == 0xff && head[1] == 0xfe) || (head[0] && !head[1]))
        append_utf16(text, bytes, 1);
    else if ((head[0] == 0xfe && head[1] == 0xff) || (!head[0] && head[1]))
        append_utf16(text, bytes, 0);
    else
        append_utf8_or_latin1(text, bytes);
    if (!text->failed)
        return true;
    buffer_free(text);
    return FAIL_MEMORY(error);
}
