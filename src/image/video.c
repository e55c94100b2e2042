#include "image/video.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

// Players need even sizes for 4:2:0, and are told of sRGB's own curve so that colours stay.
#define FILTERS                                                                                    \
    "pad=ceil(iw/2)*2:ceil(ih/"                                                                    \
    "2)*2,fillborders=right=%u:bottom=%u,scale=out_color_matrix=bt709:flags=accurate_rnd+full_"    \
    "chroma_int"

static bool is_webm(const char *path)
{
    return path_has_extension(path, "webm");
}

bool video_is_format(const char *path)
{
    return path_has_extension(path, "mp4") || is_webm(path);
}

bool video_format_has_alpha(const char *path)
{
    return is_webm(path);
}

static char *find_ffmpeg(const char *path, Error *error)
{
    char *program = process_find_helper("ffmpeg");
    if (!program)
        error_set(error, STATUS_SYSTEM,
                  "%s: a video needs the program ffmpeg in $PATH; install it, or write numbered "
                  "pictures such as frame-####.png",
                  path);
    return program;
}

bool video_check(const char *path, Error *error)
{
    char *program = find_ffmpeg(path, error);
    bool is_there = program != NULL;
    free(program);
    return is_there;
}

static bool run_ffmpeg(Video *video, const char *program, bool has_alpha, Error *error)
{
    char size[32], filters[256];
    snprintf(size, sizeof size, "%ux%u", video->width, video->height);
    snprintf(filters, sizeof filters, FILTERS, video->width % 2, video->height % 2);
    Buffer rate = {0}, output = {0};
    text_append_number(&rate, video->frames_per_second);
    buffer_printf(&output, "file:%s", video->unfinished_path); // Never an option or a protocol.
    bool webm = is_webm(video->path);
    // clang-format off
    const char *arguments[] = {
        program, "-loglevel", "error", "-nostdin", "-y",
        "-f", "rawvideo", "-pix_fmt", has_alpha ? "rgba" : "rgb24", "-video_size", size,
        "-framerate", buffer_text(&rate), "-i", "pipe:3",
        "-vf", filters, "-pix_fmt", has_alpha ? "yuva420p" : "yuv420p",
        "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
        "-c:v", webm ? "libvpx-vp9" : "libx264", "-crf", webm ? "24" : "16", "-b:v", "0",
        webm ? "-row-mt" : "-movflags", webm ? "1" : "+faststart",
        "-f", webm ? "webm" : "mp4", buffer_text(&output), NULL};
    // clang-format on
    bool ok = rate.failed || output.failed ? FAIL_MEMORY(error)
                                           : feed_start(&video->encoder, arguments, error);
    buffer_free(&rate);
    buffer_free(&output);
    return ok;
}

static bool start(Video *video, const DisplayImage *frame, Error *error)
{
    video->width = frame->width;
    video->height = frame->height;
    video->unfinished_path = path_hidden_beside(video->path, "unfinished");
    if (!video->unfinished_path)
        return FAIL_MEMORY(error);
    char *program = find_ffmpeg(video->path, error);
    bool ok = program && run_ffmpeg(video, program, frame->channels == 4, error);
    free(program);
    return ok;
}

bool video_add_frame(Video *video, const DisplayImage *frame, Error *error)
{
    if (!video->width && !start(video, frame, error))
        return false;
    if (frame->width != video->width || frame->height != video->height)
        return FAIL(error, STATUS_USAGE, "%s: its frames must have one size; give --size",
                    video->path);
    ByteView bytes = {.data = frame->values,
                      .size = (size_t)frame->channels * frame->width * frame->height};
    if (feed_write(&video->encoder, bytes))
        return true;
    if (feed_finish(&video->encoder, error))
        error_set(error, STATUS_SYSTEM, "it ended early");
    return FAIL_AT(error, "%s: ffmpeg failed", video->path);
}

bool video_finish(Video *video, Error *error)
{
    bool ok =
        feed_finish(&video->encoder, error) || FAIL_AT(error, "%s: ffmpeg failed", video->path);
    Buffer content = {0};
    if (ok && video->unfinished_path)
        ok = file_read(video->unfinished_path, &content, error) &&
             file_write_atomic(video->path, buffer_view(&content), error);
    buffer_free(&content);
    video_abandon(video);
    return ok;
}

void video_abandon(Video *video)
{
    feed_finish(&video->encoder, &(Error){0});
    if (video->unfinished_path)
        file_remove(video->unfinished_path);
    free(video->unfinished_path);
    video->unfinished_path = NULL;
}
