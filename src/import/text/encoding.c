#include "import/text/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/text.h"

static bool open_converter(const char *encoding, iconv_t *converter, Error *error)
{
    *converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)*converter == -1)
        return FAIL_SYSTEM(error, errno, "cannot convert text from %s", encoding);
    return true;
}

// Half a surrogate pair becomes '?', and a character that the end cuts short is dropped.
static void append_converted(Buffer *text, iconv_t converter, const uint8_t *bytes, size_t size)
{
    char *input = (char *)bytes;
    while (size && !text->failed) {
        char chunk[4096];
        char *output = chunk;
        size_t room = sizeof chunk;
        int fault = iconv(converter, &input, &size, &output, &room) == (size_t)-1 ? errno : 0;
        buffer_append(text, chunk, sizeof chunk - room);
        if (fault == EILSEQ) {
            size_t unit = MIN_OF(size, 2);
            buffer_append_text(text, "?");
            input += unit;
            size -= unit;
        } else if (fault != E2BIG) {
            return;
        }
    }
}

static bool append_utf16(Buffer *text, ByteView bytes, const char *encoding, Error *error)
{
    iconv_t converter;
    if (!open_converter(encoding, &converter, error))
        return false;
    append_converted(text, converter, bytes.data, bytes.size);
    iconv_close(converter);
    return true;
}

static size_t valid_utf8_end(ByteView bytes, size_t at)
{
    while (at < bytes.size) {
        size_t length =
            bytes.data[at] < 0x80 ? 1 : text_utf8_length(bytes.data + at, bytes.size - at);
        if (!length)
            break;
        at += length;
    }
    return at;
}

// Files mix the two, as where one program wrote the names and another a comment.
static bool append_utf8_or_latin1(Buffer *text, ByteView bytes, Error *error)
{
    size_t at = valid_utf8_end(bytes, 0);
    buffer_append(text, bytes.data, at);
    if (at == bytes.size)
        return true;
    iconv_t converter;
    if (!open_converter("ISO-8859-1", &converter, error))
        return false;
    while (at < bytes.size) {
        append_converted(text, converter, bytes.data + at, 1);
        size_t start = at + 1;
        at = valid_utf8_end(bytes, start);
        buffer_append(text, bytes.data + start, at - start);
    }
    iconv_close(converter);
    return true;
}

static bool skip_prefix(ByteView *bytes, const char *prefix)
{
    size_t length = strlen(prefix);
    if (bytes->size < length || memcmp(bytes->data, prefix, length) != 0)
        return false;
    bytes->data += length;
    bytes->size -= length;
    return true;
}

// Skips a byte-order mark. NULL unless the text is UTF-16.
static const char *find_utf16(ByteView *bytes)
{
    if (skip_prefix(bytes, "\xff\xfe"))
        return "UTF-16LE";
    if (skip_prefix(bytes, "\xfe\xff"))
        return "UTF-16BE";
    if (skip_prefix(bytes, "\xef\xbb\xbf") || bytes->size < 2)
        return NULL;
    // Every format starts with an ASCII character, so a zero byte shows UTF-16 without a mark.
    if (bytes->data[0] && !bytes->data[1])
        return "UTF-16LE";
    return !bytes->data[0] && bytes->data[1] ? "UTF-16BE" : NULL;
}

bool text_to_utf8(ByteView bytes, Buffer *text, Error *error)
{
    *text = (Buffer){0};
    buffer_append(text, "", 0);
    const char *utf16 = find_utf16(&bytes);
    bool ok =
        utf16 ? append_utf16(text, bytes, utf16, error) : append_utf8_or_latin1(text, bytes, error);
    if (ok && text->failed)
        ok = FAIL_MEMORY(error);
    if (!ok)
        buffer_free(text);
    return ok;
}
