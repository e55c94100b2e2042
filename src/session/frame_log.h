// Which settings each saved frame was rendered with, so that --resume does not mix unlike frames.
// A picture cannot tell, so each output has a hidden file of lines "FRAME HASH" beside it. A
// frame's last line counts.
#pragma once

#include <jansson.h>

#include "session/frame_set.h"

// Of all that a job's frames depend on.
uint64_t frame_log_hash(const Settings *settings, const json_t *scene_identity,
                        const FrameSet *set);

// For a frame that has just been saved. Safe from any thread.
bool frame_log_add(const Settings *settings, uint32_t frame, uint64_t hash, Error *error);

// Whether --resume would skip the frame.
bool frame_is_saved(const Settings *settings, uint32_t frame);

// Fails if one of the job's frames is saved with another hash, and warns if some have none.
bool frame_log_check(const Settings *settings, const FrameNumbers *frames, uint64_t hash,
                     const Notifier *notifier, Error *error);
