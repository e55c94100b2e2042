// A job's videos. Frames are saved on several threads, which take their turns here.
#pragma once

#include "base/thread.h"
#include "image/video.h"
#include "session/settings.h"

typedef struct {
    Monitor monitor;
    uint32_t next_turn;
    LIST(Video) videos; // One without a path has failed.
} VideoSet;

// One for each output that is a video. Close the set even on failure.
bool video_set_open(VideoSet *set, const Settings *settings, Error *error);

// Waits for its turn. Each from 0 on must be taken, if need be without a picture.
bool video_set_add(VideoSet *set, uint32_t turn, const Picture *picture, const ImageStyle *style,
                   const ImageExtras *extras, Error *error);

// Finishes the files, and tells `saved` of each. No turn may be waiting.
bool video_set_close(VideoSet *set, const Notifier *saved, Error *error);
