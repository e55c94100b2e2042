#include "session/frame_log.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "session/output.h"
#include "session/setting_table.h"

static void add_setting(const Setting *setting, const Settings *settings, Buffer *text)
{
    if (setting_has_default(setting, settings))
        return;
    Buffer value = setting_describe(setting, settings);
    buffer_printf(text, " %s=%s", setting->name, buffer_text(&value));
    buffer_free(&value);
}

static void add_camera(const ListedCamera *listed, Buffer *text)
{
    const Camera *camera = &listed->camera;
    CameraPose pose = camera_pose(camera);
    buffer_append(text, &pose, sizeof pose);
    buffer_printf(text, "%u %u %a %a %a %a", listed->width, listed->height, listed->half_width,
                  camera->half_height, camera->shift[0], camera->shift[1]);
}

uint64_t frame_log_hash(const Settings *settings, const json_t *scene_identity, const FrameSet *set)
{
    static const char *const others[] = {"background", "bits", "color-space", "shutter"};
    Buffer text = {0};
    char *scene = json_dumps(scene_identity, JSON_COMPACT | JSON_SORT_KEYS);
    buffer_printf(&text, "%s %a %u %u:%u %u %d %d%s", scene ? scene : "",
                  set->is_turntable ? 0 : settings->frames_per_second,
                  set->is_turntable ? settings_frames_per_turn(settings) : 0,
                  settings->samples.first, settings->samples.end, settings->extra_layers,
                  settings->transparent, settings->half,
                  settings->turn == TURN_MODEL ? " model" : "");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        add_setting(setting_find(others[i]), settings, &text);
    for (size_t i = 0; i < set->cameras.count; i++)
        add_camera(&set->cameras.items[i], &text);
    // The scene's identity has the content of its files, and not their paths.
    FOR_EACH_SETTING (setting)
        if (setting_group->shapes_picture && setting->phase != PHASE_SCENE &&
            strcmp(setting->name, "cameras") != 0)
            add_setting(setting, settings, &text);
    uint64_t hash = XXH3_64bits(text.data, text.size);
    buffer_free(&text);
    free(scene);
    return hash;
}

bool frame_log_add(const Settings *settings, uint32_t frame, uint64_t hash, Error *error)
{
    Buffer line = {0};
    buffer_printf(&line, "%u %016" PRIx64 "\n", frame, hash);
    bool ok = true;
    for (size_t i = 0; ok && i < settings->outputs.count; i++) {
        if (video_is_format(settings->outputs.items[i]))
            continue;
        char *path = path_hidden_beside(settings->outputs.items[i], "frames");
        ok = path && !line.failed ? file_append(path, buffer_view(&line), error)
                                  : FAIL_MEMORY(error);
        free(path);
    }
    buffer_free(&line);
    return ok;
}

bool frame_is_saved(const Settings *settings, uint32_t frame)
{
    bool saved = settings->outputs.count > 0;
    for (size_t i = 0; i < settings->outputs.count; i++) {
        const char *pattern = settings->outputs.items[i];
        Buffer path = output_path(settings, pattern, frame);
        // A part that is its own checkpoint may be unfinished.
        bool is_checkpoint =
            settings->checkpoint_path && strcmp(pattern, settings->checkpoint_path) == 0;
        saved &= !is_checkpoint && file_size(buffer_text(&path)) > 0;
        buffer_free(&path);
    }
    return saved;
}

// Sets each of the job's frames that the log names to 1 if it has this hash, and else to -1.
static void read_log(const char *pattern, IndexRange frames, uint64_t hash, int8_t *verdicts)
{
    char *path = path_hidden_beside(pattern, "frames");
    Buffer log = {0};
    if (path && file_read(path, &log, &(Error){0})) {
        for (const char *line = buffer_text(&log); *line; line += strspn(line, "\n")) {
            char *end;
            uint64_t frame = strtoull(line, &end, 10);
            if (frame >= frames.first && frame < frames.end && *end == ' ')
                verdicts[frame - frames.first] = strtoull(end, NULL, 16) == hash ? 1 : -1;
            line += strcspn(line, "\n");
        }
    }
    buffer_free(&log);
    free(path);
}

bool frame_log_check(const Settings *settings, const FrameNumbers *numbers, uint64_t hash,
                     const Notifier *notifier, Error *error)
{
    IndexRange frames = {.first = numbers->items[0], .end = numbers->items[numbers->count - 1] + 1};
    bool ok = true, has_unknown = false;
    for (size_t i = 0; ok && i < settings->outputs.count; i++) {
        int8_t *verdicts = NEW_ARRAY(int8_t, frames.end - frames.first);
        if (!verdicts)
            return FAIL_MEMORY(error);
        read_log(settings->outputs.items[i], frames, hash, verdicts);
        for (size_t place = 0; ok && place < numbers->count; place++) {
            uint32_t frame = numbers->items[place];
            if (verdicts[frame - frames.first] > 0 || !frame_is_saved(settings, frame))
                continue;
            Buffer path = output_path(settings, settings->outputs.items[i], frame);
            has_unknown = true;
            ok = verdicts[frame - frames.first] == 0 ||
                 FAIL(error, STATUS_INPUT,
                      "%s: it was rendered from another scene or with other settings; without "
                      "--resume, all frames are rendered again",
                      buffer_text(&path));
            buffer_free(&path);
        }
        free(verdicts);
    }
    if (ok && has_unknown)
        notifier_warn(
            notifier,
            "some saved frames have no record of their settings, and are kept as they are");
    return ok;
}
