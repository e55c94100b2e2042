#include "image/deflate.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/thread.h"

#define STRIP_BYTES ((size_t)256 * 1024)
#define FLUSH_BYTES 16

typedef struct {
    uint8_t *data; // NULL without memory.
    size_t size;
    uLong checksum;
} Strip;

typedef struct {
    ByteView pixels;
    Strip *strips;
    size_t count;
} Job;

static size_t strip_bytes(const Job *job, size_t index)
{
    return MIN_OF(STRIP_BYTES, job->pixels.size - index * STRIP_BYTES);
}

// A flush ends a strip on a whole byte, so that the next can simply follow. In a render's noise, a
// search for matches other than runs takes several times as long and finds nothing.
static void compress_strip(void *context, size_t index)
{
    const Job *job = context;
    Strip *strip = &job->strips[index];
    z_stream zlib = {.next_in = job->pixels.data + index * STRIP_BYTES,
                     .avail_in = (uInt)strip_bytes(job, index)};
    strip->checksum = adler32(1, zlib.next_in, zlib.avail_in);
    if (deflateInit2(&zlib, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK)
        return;
    zlib.avail_out = (uInt)deflateBound(&zlib, zlib.avail_in) + FLUSH_BYTES;
    zlib.next_out = strip->data = malloc(zlib.avail_out);
    if (strip->data && deflate(&zlib, index + 1 == job->count ? Z_FINISH : Z_SYNC_FLUSH) < Z_OK) {
        free(strip->data);
        strip->data = NULL;
    }
    strip->size = zlib.total_out;
    deflateEnd(&zlib);
}

void deflate_pixels(ByteView pixels, Buffer *stream)
{
    Job job = {.pixels = pixels, .count = MAX_OF(divide_up(pixels.size, STRIP_BYTES), 1)};
    job.strips = NEW_ARRAY(Strip, job.count);
    *stream = (Buffer){.failed = !job.strips};
    if (!job.strips)
        return;
    parallel_for(job.count, compress_strip, &job);
    buffer_append(stream, "\x78\x01", 2);
    uLong checksum = 1;
    for (size_t i = 0; i < job.count; i++) {
        const Strip *strip = &job.strips[i];
        stream->failed |= !strip->data;
        if (strip->data)
            buffer_append(stream, strip->data, strip->size);
        checksum = adler32_combine(checksum, strip->checksum, (z_off_t)strip_bytes(&job, i));
        free(strip->data);
    }
    for (int shift = 24; shift >= 0; shift -= 8)
        buffer_append(stream, &(uint8_t){(uint8_t)(checksum >> shift)}, 1);
    free(job.strips);
}
