// Compressing a large run of filtered pixels on all cores.
#pragma once

#include "base/memory.h"

// Gives a zlib stream, the same for any number of cores. Sets `stream->failed` without memory.
void deflate_pixels(ByteView pixels, Buffer *stream);
