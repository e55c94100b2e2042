// Frames to a video file, through the user's ffmpeg. One thread at a time may use a video.
#pragma once

#include "base/feed.h"
#include "image/display.h"

bool video_is_format(const char *path);
bool video_format_has_alpha(const char *path);

// Fails, and says how to get it, if there is no ffmpeg.
bool video_check(const char *path, Error *error);

// Set the first two fields, and leave the rest zero. It borrows the path.
typedef struct {
    const char *path;
    double frames_per_second;
    char *unfinished_path;
    Feed encoder;
    uint32_t width, height;
} Video;

// The frame has 8 bits. After a failure, only video_abandon may be called.
bool video_add_frame(Video *video, const DisplayImage *frame, Error *error);

// Only now does the file get its name. Without frames there is none.
bool video_finish(Video *video, Error *error);
void video_abandon(Video *video);
