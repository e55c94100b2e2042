#include "import/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

bool gzip_is_packed(ByteView content)
{
    return content.size >= 3 && memcmp(content.data, "\x1f\x8b\x08", 3) == 0;
}

// Without a buffer it only checks the data and its size. A file may be several, joined.
static bool inflate_members(z_stream *stream, ByteView packed, const ImportOptions *options,
                            Buffer *unpacked, Error *error)
{
    uint64_t size = 0;
    for (ByteView rest = packed;;) {
        uint8_t piece[1 << 16];
        stream->next_in = rest.data;
        stream->avail_in = (uInt)MIN_OF(rest.size, UINT32_MAX);
        stream->next_out = piece;
        stream->avail_out = sizeof piece;
        int result = inflate(stream, Z_NO_FLUSH);
        rest = (ByteView){.data = stream->next_in,
                          .size = rest.size - (size_t)(stream->next_in - rest.data)};
        if (result != Z_OK && result != Z_STREAM_END)
            return FAIL(error, STATUS_INPUT, "byte %zu: the gzip data is %s",
                        packed.size - rest.size, rest.size ? "damaged" : "cut short or damaged");
        size += sizeof piece - stream->avail_out;
        if (!import_check_limit(options, LIMIT_FILE_BYTES, size, error))
            return FAIL_AT(error, "once unpacked");
        if (unpacked)
            buffer_append(unpacked, piece, sizeof piece - stream->avail_out);
        if (result == Z_STREAM_END && (inflateReset(stream) != Z_OK || !gzip_is_packed(rest)))
            return !unpacked || !unpacked->failed || FAIL_MEMORY(error);
    }
}

bool gzip_unpack(ByteView packed, const ImportOptions *options, Buffer *unpacked, Error *error)
{
    z_stream stream = {0};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return FAIL_MEMORY(error);
    bool ok = inflate_members(&stream, packed, options, NULL, error) &&
              inflate_members(&stream, packed, options, unpacked, error);
    inflateEnd(&stream);
    return ok;
}
