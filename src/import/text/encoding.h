// The encodings that text files come in.
#pragma once

#include "base/error.h"
#include "base/memory.h"

// Converts UTF-8, UTF-16 or Latin-1, with or without a byte-order mark, to plain UTF-8, for the
// caller to free.
bool text_to_utf8(ByteView bytes, Buffer *text, Error *error);
