// Renders a small scene with every feature on each device alone, so that the owner of any card can
// see whether it gives the same bits as all others.
#pragma once

#include "session/session.h"

// A commit that changes the bits updates it, as it does tests/data/pins.txt.
#define PINNED_CHECK_HASH UINT64_C(0x8922f783c617aa0f)

// Sets a film hash for each of the session's devices, or zero for one that has dropped out.
bool device_check_run(Session *session, uint64_t *hashes, Error *error);
