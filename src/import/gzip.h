// Scenes that are compressed as a whole.
#pragma once

#include "import/import.h"

bool gzip_is_packed(ByteView content);

// Within the limit on a file's bytes. Free the buffer even on failure.
bool gzip_unpack(ByteView packed, const ImportOptions *options, Buffer *unpacked, Error *error);
