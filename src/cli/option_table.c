#include "cli/option_table.h"

#include <ctype.h>
#include <stddef.h>

#define FIELD(type) ((type *)((char *)settings + option->offset))
#define EXPECTED(error, ...) FAIL(error, STATUS_USAGE, "expected " __VA_ARGS__)
#define PARSER(name)                                                                               \
    static bool name(const Option *option, const char *text, Settings *settings, Error *error)

bool parse_numbers(const char *text, char separator, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        // Cut out first, so that "0x10" is not taken for one hexadecimal number.
        char number[64];
        size_t length = strspn(text, " +-.0123456789eE");
        if (length >= sizeof number ||
            tolower((unsigned char)text[length]) != (i + 1 < count ? separator : 0))
            return false;
        memcpy(number, text, length);
        number[length] = 0;
        char *end;
        values[i] = strtod(number, &end);
        if (end == number || end[strspn(end, " ")] || !(fabs(values[i]) <= 1e38))
            return false;
        text += length + 1;
    }
    return true;
}

static bool is_whole_within(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

// The place of `text` among names that '|' divides, or -1.
static int find_choice(const char *choices, const char *text)
{
    for (int place = 0;; place++) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncmp(choices, text, length) == 0)
            return place;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

PARSER(parse_flag)
{
    (void)text, (void)error;
    *FIELD(bool) = true;
    return true;
}

PARSER(parse_text)
{
    *FIELD(const char *) = text;
    return text[0] || EXPECTED(error, "%s", option->value_name);
}

PARSER(parse_word_list)
{
    return (text[0] || EXPECTED(error, "%s", option->value_name)) &&
           (LIST_PUSH(*FIELD(Words), text) || FAIL_MEMORY(error));
}

PARSER(parse_whole)
{
    double value;
    if (!parse_numbers(text, 0, &value, 1) || !is_whole_within(value, option->least, option->most))
        return EXPECTED(error, "a whole number from %.0f to %.0f", option->least, option->most);
    *FIELD(uint32_t) = (uint32_t)value;
    return true;
}

PARSER(parse_real)
{
    double *value = FIELD(double);
    return (parse_numbers(text, 0, value, 1) && *value >= option->least &&
            *value <= option->most) ||
           EXPECTED(error, "a number from %g to %g", option->least, option->most);
}

// The field is an enum whose values start at `least`, in the order of the value's name.
PARSER(parse_choice)
{
    int place = find_choice(option->value_name, text);
    *FIELD(unsigned) = (unsigned)(place + (int)option->least);
    return place >= 0 || EXPECTED(error, "one of %s", option->value_name);
}

// The field is a flag, which the second of two choices sets.
PARSER(parse_either)
{
    int place = find_choice(option->value_name, text);
    *FIELD(bool) = place == 1;
    return place >= 0 || EXPECTED(error, "one of %s", option->value_name);
}

PARSER(parse_size)
{
    (void)option;
    double size[2];
    if (!parse_numbers(text, 'x', size, 2) || !is_whole_within(size[0], 1, FILM_MAX_EDGE) ||
        !is_whole_within(size[1], 1, FILM_MAX_EDGE))
        return EXPECTED(error, "a size such as 1920x1080, with edges from 1 to %d", FILM_MAX_EDGE);
    settings->view.width = (uint32_t)size[0];
    settings->view.height = (uint32_t)size[1];
    return true;
}

PARSER(parse_camera_vector)
{
    ViewRequest *view = &settings->view;
    double v[3];
    if (!parse_numbers(text, ',', v, 3))
        return EXPECTED(error, "three numbers such as 0,1.5,-2");
    Vec3 *field = FIELD(Vec3);
    *field = (Vec3){v[0], v[1], v[2]};
    *(field == &view->eye      ? &view->has_eye
      : field == &view->target ? &view->has_target
                               : &view->has_up) = true;
    return field != &view->up || vec3_length(*field) > 0 ||
           EXPECTED(error, "a direction, which cannot be zero");
}

PARSER(parse_aperture)
{
    settings->view.has_lens_radius = true;
    return parse_real(option, text, settings, error);
}

PARSER(parse_pose)
{
    settings->stage.import.posed = true;
    return parse_real(option, text, settings, error);
}

PARSER(parse_range)
{
    double ends[2];
    if (!parse_numbers(text, ':', ends, 2) || !is_whole_within(ends[0], 0, option->most) ||
        !is_whole_within(ends[1], ends[0] + 1, option->most))
        return EXPECTED(error, "A:B for A to B-1, such as 0:64, with B above A and up to %.0f",
                        option->most);
    *FIELD(SampleRange) = (SampleRange){(uint32_t)ends[0], (uint32_t)ends[1]};
    return true;
}

PARSER(parse_crop)
{
    double v[4];
    bool ok = parse_numbers(text, ',', v, 4);
    for (int i = 0; ok && i < 4; i++)
        ok = is_whole_within(v[i], i >= 2, FILM_MAX_EDGE);
    if (ok)
        *FIELD(Region) = (Region){(uint32_t)v[0], (uint32_t)v[1], (uint32_t)v[2], (uint32_t)v[3]};
    return ok ||
           EXPECTED(error, "the left, top, width and height in pixels, such as 100,50,640,480");
}

PARSER(parse_layers)
{
    const uint32_t offered =
        2 * LAYER_BIT(LAYER_SAMPLES) - 1 - LAYER_BIT(LAYER_COLOR) - LAYER_BIT(LAYER_ALPHA);
    do {
        size_t length = strcspn(text += strspn(text, " "), ", ");
        uint32_t named = length == 3 && strncmp(text, "all", 3) == 0 ? offered : 0;
        for (int layer = 0; layer <= LAYER_SAMPLES; layer++)
            named |= strlen(layer_names[layer]) == length &&
                             strncmp(text, layer_names[layer], length) == 0
                         ? LAYER_BIT(layer) & offered
                         : 0;
        if (!named)
            return EXPECTED(error,
                            "all, or some of albedo,normal,depth,object,material,samples,variance");
        *FIELD(uint32_t) |= named;
        text += length;
    } while (*text++);
    return true;
}

PARSER(parse_device_pair)
{
    const char *comma = strchr(text, ',');
    return (comma && comma > text && comma[1] && !strchr(comma + 1, ',') &&
            parse_text(option, text, settings, error)) ||
           EXPECTED(error, "two devices, such as 0,1");
}

PARSER(parse_environment)
{
    (void)option;
    StageRequest *stage = &settings->stage;
    double color[3] = {0, 0, 0};
    bool is_color = strcmp(text, "none") == 0 || parse_numbers(text, ',', color, 3);
    bool meant_as_color = strspn(text, " +-.,0123456789") == strlen(text);
    if (is_color
            ? fmin(fmin(color[0], color[1]), color[2]) < 0 || color[0] + color[1] + color[2] > 1e30
            : meant_as_color)
        return EXPECTED(error, "a file, studio, none, or R,G,B with no negative part");
    stage->lighting = is_color                      ? LIGHTING_COLOR
                      : strcmp(text, "studio") == 0 ? LIGHTING_STUDIO
                                                    : LIGHTING_FILE;
    stage->environment_color = (Vec3){color[0], color[1], color[2]};
    stage->environment_path = stage->lighting == LIGHTING_FILE ? text : NULL;
    return true;
}

PARSER(parse_exposure)
{
    settings->tone.exposure_mode = strcmp(text, "auto") == 0 ? EXPOSURE_AUTO : EXPOSURE_FIXED;
    return settings->tone.exposure_mode == EXPOSURE_AUTO ||
           parse_real(option, text, settings, error) ||
           EXPECTED(error, "auto, or stops from %g to %g", option->least, option->most);
}

PARSER(parse_limit)
{
    (void)option;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        size_t length = strlen(import_limit_name(limit));
        double value;
        if (strncmp(text, import_limit_name(limit), length) == 0 && text[length] == '=' &&
            parse_numbers(text + length + 1, 0, &value, 1) && is_whole_within(value, 1, 1e15)) {
            settings->stage.import.limits[limit] = (uint64_t)value;
            return true;
        }
    }
    return EXPECTED(error, "triangles, instances, depth, image-pixels, texture-pixels or "
                           "file-bytes, then = and a count");
}

#define AT(field) offsetof(Settings, field)

// clang-format off
const Option all_options[] = {
    {"output", "FILE", OPTIONS_OUTPUT, parse_word_list, AT(outputs), 0, 0,
     "Write .png .jpg .bmp .tga .exr .hdr .pfm or .film; may be repeated"},
    {"size", "WxH", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_size, 0, 0, 0,
     "Pixels (default: 1280 on the long edge, in the camera's shape)"},
    {"spp", "N", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_whole, AT(spp), 1, MAX_SPP,
     "Samples per pixel (default 64)"},
    {"time", "SECONDS", OPTIONS_RECORDS | OPTIONS_BENCH, parse_real, AT(seconds), 1e-3, 1e8,
     "Stop after this long, with the same samples in every pixel"},
    {"seed", "N", OPTIONS_PICTURE, parse_whole, AT(seed), 0, UINT32_MAX,
     "Seed of the random numbers (default 0)"},
    {"bounces", "N", OPTIONS_PICTURE, parse_whole, AT(bounces), 0, MAX_BOUNCES,
     "Most scattering events on a path (default 12)"},
    {"clamp", "RADIANCE", OPTIONS_PICTURE, parse_real, AT(clamp), 1e-9, 1e30,
     "Limit indirect light per sample: fewer fireflies, some bias"},
    {"env", "FILE|R,G,B|studio|none", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_environment, 0, 0, 0,
     "Environment light, also seen as the background"},
    {"env-strength", "FACTOR", OPTIONS_PICTURE, parse_real, AT(stage.environment_strength), 1e-9, 1e6,
     "Multiply the environment's light"},
    {"env-rotation", "DEGREES", OPTIONS_PICTURE, parse_real, AT(stage.environment_degrees), -1e6, 1e6,
     "Turn the environment, anticlockwise as seen from above"},
    {"ground", NULL, OPTIONS_PICTURE, parse_flag, AT(stage.ground), 0, 0,
     "Put a floor under the scene"},
    {"cull", NULL, OPTIONS_PICTURE, parse_flag, AT(stage.cull), 0, 0,
     "Leave out single-sided faces that the camera is behind"},
    {"camera", "NAME|INDEX", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_text, AT(view.name), 0, 0,
     "A camera of the scene (default: the first)"},
    {"eye", "X,Y,Z", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_camera_vector, AT(view.eye), 0, 0,
     "Where the camera is"},
    {"target", "X,Y,Z", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_camera_vector, AT(view.target), 0, 0,
     "What it looks at (default: the middle of the scene)"},
    {"up", "X,Y,Z", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_camera_vector, AT(view.up), 0, 0,
     "Which way is up (default 0,1,0)"},
    {"fov", "DEGREES", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_real, AT(view.fov_degrees), 1e-4, 179.9,
     "Vertical field of view (default 40)"},
    {"ortho", "HEIGHT", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_real, AT(view.orthographic_height), 1e-30, 1e30,
     "An orthographic camera that sees this height"},
    {"aperture", "RADIUS", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_aperture, AT(view.lens_radius), 0, 1e30,
     "Lens radius in scene units, for depth of field"},
    {"focus", "DISTANCE", OPTIONS_PICTURE | OPTION_IS_LIVE, parse_real, AT(view.focus_distance), 1e-30, 1e30,
     "Distance that is sharp (default: the target's)"},
    {"stereo", "sbs|tb|anaglyph", OPTIONS_STEREO, parse_choice, AT(view.stereo), STEREO_SIDE_BY_SIDE, 0,
     "Two eyes: side by side, top and bottom, or red and cyan"},
    {"convergence", "DISTANCE", OPTIONS_STEREO, parse_real, AT(view.convergence), 1e-30, 1e30,
     "Distance that appears at the screen (default: the focus)"},
    {"eye-distance", "DISTANCE", OPTIONS_STEREO, parse_real, AT(view.eye_distance), 1e-30, 1e30,
     "Between the eyes (default: 1/30 of the convergence)"},
    {"eye-devices", "A,B", OPTIONS_STEREO, parse_device_pair, AT(eye_devices), 0, 0,
     "Give each eye a device of its own; never changes the image"},
    {"z-up", NULL, OPTIONS_SCENE, parse_flag, AT(stage.z_up), 0, 0,
     "The model has Z up: turn it to have Y up"},
    {"scene", "NAME|INDEX", OPTIONS_SCENE | OPTION_IS_LIVE, parse_text, AT(stage.import.scene), 0, 0,
     "One of a glTF file's scenes"},
    {"variant", "NAME|INDEX", OPTIONS_SCENE | OPTION_IS_LIVE, parse_text, AT(stage.import.variant), 0, 0,
     "One of its sets of materials"},
    {"animation", "NAME|INDEX", OPTIONS_SCENE | OPTION_IS_LIVE, parse_text, AT(stage.import.animation), 0, 0,
     "One of its animations (default: all that do not clash)"},
    {"pose", "SECONDS", OPTIONS_SCENE, parse_pose, AT(stage.import.pose_seconds), -1e9, 1e9,
     "The time in the animation (default: the scene at rest)"},
    {"confine", NULL, OPTIONS_SCENE, parse_flag, AT(stage.import.confine), 0, 0,
     "Refuse a scene that names files outside its folder"},
    {"limit", "NAME=N", OPTIONS_SCENE, parse_limit, 0, 0, 0,
     "Change a limit on input; may be repeated"},
    {"exposure", "EV|auto", OPTIONS_TONE | OPTION_IS_LIVE, parse_exposure, AT(tone.exposure_ev), -100, 100,
     "For 8-bit output (default: 0, or auto if it would burn out)"},
    {"tonemap", "neutral|none|agx", OPTIONS_TONE, parse_choice, AT(tone.mapper), 0, 0,
     "For 8-bit output (default: neutral, Khronos PBR Neutral)"},
    {"denoise", NULL, OPTIONS_TONE, parse_flag, AT(denoise), 0, 0,
     "Remove noise with Intel Open Image Denoise"},
    {"half", NULL, OPTIONS_PRINT, parse_flag, AT(half), 0, 0,
     "Write 16-bit floats to .exr"},
    {"aov", "LIST", OPTIONS_OFFLINE, parse_layers, AT(extra_layers), 0, 0,
     "Layers for .exr: all, or albedo,normal,depth,object,material,samples,variance"},
    {"transparent", NULL, OPTIONS_OFFLINE, parse_flag, AT(transparent), 0, 0,
     "Leave the background out, and write alpha"},
    {"noise", "X", OPTIONS_OFFLINE, parse_real, AT(noise), 1e-6, 10,
     "Sample adaptively, to about this relative error, such as 0.02"},
    {"crop", "X,Y,W,H", OPTIONS_OFFLINE, parse_crop, AT(crop), 0, 0,
     "Only this part of the image, from its top left"},
    {"samples", "A:B", OPTIONS_OFFLINE, parse_range, AT(samples), 0, MAX_SPP,
     "Only samples A to B-1, as a part for `tessera merge`"},
    {"checkpoint", "FILE", OPTIONS_OFFLINE, parse_text, AT(checkpoint_path), 0, 0,
     "Save progress to this film"},
    {"checkpoint-every", "SECONDS", OPTIONS_OFFLINE, parse_real, AT(checkpoint_seconds), 1e-3, 1e8,
     "How often (default 60)"},
    {"resume", NULL, OPTIONS_OFFLINE, parse_flag, AT(resume), 0, 0,
     "Go on from the checkpoint if it exists; skip finished frames"},
    {"frames", "A:B", OPTIONS_OFFLINE, parse_range, AT(frames), 0, 1e7,
     "Frames A to B-1 of the animation, to numbered files"},
    {"fps", "RATE", OPTIONS_OFFLINE, parse_real, AT(frames_per_second), 1e-3, 1e6,
     "Frames a second (default 24)"},
    {"turntable", NULL, OPTIONS_OFFLINE, parse_flag, AT(turntable), 0, 0,
     "Go round the scene instead (the default if it has no animation)"},
    {"turn-frames", "N", OPTIONS_OFFLINE, parse_whole, AT(turn_frames), 1, 1e7,
     "Frames in one turn (default: B)"},
    {"devices", "LIST", OPTIONS_DEVICE_CHOICE | OPTIONS_LAB, parse_text, AT(devices), 0, 0,
     "auto (default), gpu, cpu, all, indices, ids, free or free:N"},
    {"device-timeout", "SECONDS", OPTIONS_DEVICE_CHOICE, parse_real, AT(device_timeout_seconds), 1e-3, 1e8,
     "When a silent device counts as hung (default 30)"},
    {"build-timeout", "SECONDS", OPTIONS_DEVICE_CHOICE, parse_real, AT(build_timeout_seconds), 1e-3, 1e8,
     "The same for its compiler (default: ten times as long)"},
    {"exact", NULL, OPTIONS_DEVICE_CHOICE, parse_flag, AT(exact), 0, 0,
     "Refuse devices that are right but not bit-exact"},
    {"tile", "N", OPTIONS_SCHEDULING, parse_whole, AT(tile_edge), 1, 1 << 30,
     "Tile edge in pixels; never changes the image (default 32)"},
    {"sync", "events|finish", OPTIONS_SCHEDULING, parse_either, AT(lock_step), 0, 0,
     "Pipelined (default), or lock-step rounds closed by clFinish"},
    {"wait", "sleep|spin", OPTIONS_SCHEDULING, parse_either, AT(spin), 0, 0,
     "How workers wait for their devices (default: sleep)"},
    {"kernel", "auto|loop|wavefront", OPTIONS_SCHEDULING, parse_choice, AT(kernel), 0, 0,
     "Kernel structure; never changes the image"},
    {"report", "FILE.json", OPTIONS_RECORDS, parse_text, AT(report_path), 0, 0,
     "Write the figures of the run"},
    {"trace", "FILE", OPTIONS_RECORDS | OPTIONS_VIEWER, parse_text, AT(trace_path), 0, 0,
     "Write a timeline: .json for Perfetto, or .svg"},
    {"quiet", NULL, OPTIONS_RECORDS | OPTIONS_PRINT, parse_flag, AT(quiet), 0, 0,
     "No progress and no summary"},
    {"check", NULL, OPTIONS_CHECK, parse_flag, AT(check), 0, 0,
     "Run the self-test on each device"},
    {"scaling", NULL, OPTIONS_BENCH, parse_flag, AT(scaling), 0, 0,
     "Run 1 to N devices in both sync modes, and give the efficiency"},
    {"traversal", NULL, OPTIONS_BENCH, parse_flag, AT(traversal), 0, 0,
     "Only time traversal: camera rays, and two diffuse bounces"},
    {"simulate", "SPEEDS", OPTIONS_BENCH, parse_text, AT(simulated_speeds), 0, 0,
     "Simulated devices of these speeds in Msamples/s, such as 1,15,200"},
    {"benchmark", "SECONDS", OPTIONS_VIEWER, parse_real, AT(benchmark_seconds), 0.1, 3600,
     "Move along a fixed path; print the frame rate and delay"},
    {"full-resolution", NULL, OPTIONS_VIEWER, parse_flag, AT(full_resolution), 0, 0,
     "Keep every pixel while the camera moves"},
    {"all", NULL, OPTIONS_LAB, parse_flag, AT(all), 0, 0,
     "Run every experiment"},
    {"device-timeout", "SECONDS", OPTIONS_LAB, parse_real, AT(device_timeout_seconds), 1e-3, 1e8,
     "When an experiment counts as hung (default 60)"},
    {"html", "FILE", OPTIONS_LAB, parse_text, AT(html_path), 0, 0,
     "Also write the results as one self-contained page"},
    {"pictures", "FOLDER", OPTIONS_LAB, parse_text, AT(picture_folder), 0, 0,
     "Where experiments save pictures (default: here)"},
    {"json", NULL, OPTIONS_JSON, parse_flag, AT(json), 0, 0,
     "Print JSON"},
    {"help", NULL, ~0U, parse_flag, AT(help), 0, 0,
     "Print this help"},
    {0},
};
// clang-format on
