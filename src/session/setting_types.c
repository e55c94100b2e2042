// How each type of setting is read from text, and written as text and JSON.
#include <ctype.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "session/key_values.h"
#include "session/light_option.h"
#include "session/material_option.h"
#include "session/models.h"
#include "session/setting_table.h"

#define FIELD(type) ((type *)((char *)settings + setting->field))
#define VALUE(type) (*(type const *)((const char *)settings + setting->field))
#define EXPECTED(error, ...) FAIL(error, STATUS_USAGE, "expected " __VA_ARGS__)

#define PARSER(name)                                                                               \
    static bool name(const Setting *setting, const char *text, Settings *settings, Error *error)
#define FORMATTER(name)                                                                            \
    static bool name(const Setting *setting, const Settings *settings, size_t place, Buffer *text)
#define TO_JSON(name) static json_t *name(const Setting *setting, const Settings *settings)

#define LARGEST_NUMBER 1e38

bool parse_numbers(const char *text, char separator, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        text += strspn(text, " ");
        size_t length = strspn(text, "+-.0123456789eE");
        if (!number_parse(text, length, &values[i]) || !(fabs(values[i]) <= LARGEST_NUMBER))
            return false;
        text += length;
        text += strspn(text, " ");
        if (tolower((unsigned char)*text) != (i + 1 < count ? separator : 0))
            return false;
        text++;
    }
    return true;
}

static bool format_numbers(const double *values, size_t count, const char *separator, Buffer *text)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(text, i ? separator : "");
        text_append_number(text, values[i]);
    }
    return true;
}

static bool is_whole_within(double value, double least, double most)
{
    return value >= least && value <= most && value == floor(value);
}

// Flags

PARSER(parse_flag)
{
    (void)text, (void)error;
    *FIELD(bool) = true;
    return true;
}

FORMATTER(format_flag)
{
    (void)text;
    return !place && VALUE(bool);
}

TO_JSON(flag_to_json)
{
    return json_boolean(VALUE(bool));
}

const SettingType type_flag = {.parse = parse_flag, .format = format_flag, .to_json = flag_to_json};

// Texts

PARSER(parse_text)
{
    *FIELD(const char *) = text;
    return text[0] || EXPECTED(error, "%s", setting->value_name);
}

FORMATTER(format_text)
{
    const char *value = VALUE(const char *);
    if (place || !value)
        return false;
    buffer_append_text(text, value);
    return true;
}

const SettingType type_text = {
    .parse = parse_text, .format = format_text, .string_bytes = sizeof(char *)};

PARSER(parse_text_list)
{
    if (!text[0])
        return EXPECTED(error, "%s", setting->value_name);
    return LIST_PUSH(*FIELD(Words), text) || FAIL_MEMORY(error);
}

FORMATTER(format_text_list)
{
    Words words = VALUE(Words);
    if (place >= words.count)
        return false;
    buffer_append_text(text, words.items[place]);
    return true;
}

#define TEXT_LIST(parser)                                                                          \
    {                                                                                              \
        .parse = (parser), .format = format_text_list, .repeats = true,                            \
        .string_bytes = sizeof(Words)                                                              \
    }

const SettingType type_text_list = TEXT_LIST(parse_text_list);

PARSER(parse_light_list)
{
    return light_option_check(text, error) && parse_text_list(setting, text, settings, error);
}

PARSER(parse_material_list)
{
    return material_option_check(text, error) && parse_text_list(setting, text, settings, error);
}

PARSER(parse_model_list)
{
    return model_option_check(text, error) && parse_text_list(setting, text, settings, error);
}

const SettingType type_light_list = TEXT_LIST(parse_light_list);
const SettingType type_material_list = TEXT_LIST(parse_material_list);
const SettingType type_model_list = TEXT_LIST(parse_model_list);

PARSER(parse_device_pair)
{
    const char *comma = strchr(text, ',');
    if (!comma || comma == text || !comma[1] || strchr(comma + 1, ','))
        return EXPECTED(error, "two devices, such as 0,1");
    return parse_text(setting, text, settings, error);
}

const SettingType type_device_pair = {
    .parse = parse_device_pair, .format = format_text, .string_bytes = sizeof(char *)};

// Numbers

PARSER(parse_whole)
{
    double value;
    if (!parse_numbers(text, 0, &value, 1) ||
        !is_whole_within(value, setting->least, setting->most))
        return EXPECTED(error, "a whole number from %.0f to %.0f", setting->least, setting->most);
    *FIELD(uint32_t) = (uint32_t)value;
    return true;
}

FORMATTER(format_whole)
{
    if (place)
        return false;
    buffer_printf(text, "%u", VALUE(uint32_t));
    return true;
}

TO_JSON(whole_to_json)
{
    return json_integer(VALUE(uint32_t));
}

const SettingType type_whole = {
    .parse = parse_whole, .format = format_whole, .to_json = whole_to_json};

PARSER(parse_real)
{
    double value;
    if (!parse_numbers(text, 0, &value, 1) || value < setting->least || value > setting->most)
        return EXPECTED(error, "a number from %g to %g", setting->least, setting->most);
    *FIELD(double) = value;
    return true;
}

FORMATTER(format_real)
{
    return !place && format_numbers(&VALUE(double), 1, "", text);
}

TO_JSON(real_to_json)
{
    return json_real(VALUE(double));
}

const SettingType type_real = {.parse = parse_real, .format = format_real, .to_json = real_to_json};

PARSER(parse_point)
{
    double v[3];
    if (!parse_numbers(text, ',', v, 3))
        return EXPECTED(error, "three numbers such as 0,1.5,-2");
    *FIELD(Vec3) = (Vec3){v[0], v[1], v[2]};
    return true;
}

PARSER(parse_direction)
{
    if (!parse_point(setting, text, settings, error))
        return false;
    return vec3_length(VALUE(Vec3)) > 0 || EXPECTED(error, "a direction, which cannot be zero");
}

static bool format_vec3(Vec3 v, Buffer *text)
{
    return format_numbers((double[]){v.x, v.y, v.z}, 3, ",", text);
}

FORMATTER(format_point)
{
    return !place && format_vec3(VALUE(Vec3), text);
}

const SettingType type_point = {.parse = parse_point, .format = format_point};
const SettingType type_direction = {.parse = parse_direction, .format = format_point};

PARSER(parse_color)
{
    double v[3];
    if (!parse_numbers(text, ',', v, 3) || fmin(fmin(v[0], v[1]), v[2]) < 0 ||
        fmax(fmax(v[0], v[1]), v[2]) > 1)
        return EXPECTED(error, "three numbers from 0 to 1, such as 0.9,0.8,0.6");
    return parse_point(setting, text, settings, error);
}

const SettingType type_color = {.parse = parse_color, .format = format_point};

PARSER(parse_pair)
{
    double *v = FIELD(double);
    if (!parse_numbers(text, ',', v, 2) || fmin(v[0], v[1]) < setting->least ||
        fmax(v[0], v[1]) > setting->most)
        return EXPECTED(error, "%s: two numbers from %g to %g", setting->value_name, setting->least,
                        setting->most);
    return true;
}

FORMATTER(format_pair)
{
    return !place && format_numbers(&VALUE(double), 2, ",", text);
}

const SettingType type_pair = {.parse = parse_pair, .format = format_pair};

PARSER(parse_size)
{
    (void)setting;
    double size[2];
    if (!parse_numbers(text, 'x', size, 2) || !is_whole_within(size[0], 1, MAX_IMAGE_EDGE) ||
        !is_whole_within(size[1], 1, MAX_IMAGE_EDGE))
        return EXPECTED(error, "a size such as 1920x1080, with edges from 1 to %d", MAX_IMAGE_EDGE);
    settings->view.width = (uint32_t)size[0];
    settings->view.height = (uint32_t)size[1];
    return true;
}

FORMATTER(format_size)
{
    (void)setting;
    if (place)
        return false;
    buffer_printf(text, "%ux%u", settings->view.width, settings->view.height);
    return true;
}

const SettingType type_size = {.parse = parse_size, .format = format_size};

PARSER(parse_range)
{
    double ends[2];
    if (!parse_numbers(text, ':', ends, 2) || !is_whole_within(ends[0], 0, setting->most) ||
        !is_whole_within(ends[1], ends[0] + 1, setting->most))
        return EXPECTED(error,
                        "A:B for A to B-1, such as 0:64, with B above A and up to %.0f; --spp sets "
                        "the number of samples",
                        setting->most);
    *FIELD(IndexRange) = (IndexRange){.first = (uint32_t)ends[0], .end = (uint32_t)ends[1]};
    return true;
}

FORMATTER(format_range)
{
    if (place)
        return false;
    buffer_printf(text, "%u:%u", VALUE(IndexRange).first, VALUE(IndexRange).end);
    return true;
}

const SettingType type_range = {.parse = parse_range, .format = format_range};

PARSER(parse_crop)
{
    double v[4];
    bool ok = parse_numbers(text, ',', v, 4);
    for (int i = 0; ok && i < 4; i++)
        ok = is_whole_within(v[i], i < 2 ? 0 : 1, MAX_IMAGE_EDGE);
    if (!ok)
        return EXPECTED(error, "the left, top, width and height in pixels, such as 100,50,640,480");
    *FIELD(Region) = (Region){.x = (uint32_t)v[0],
                              .y = (uint32_t)v[1],
                              .width = (uint32_t)v[2],
                              .height = (uint32_t)v[3]};
    return true;
}

FORMATTER(format_crop)
{
    if (place)
        return false;
    Region crop = VALUE(Region);
    buffer_printf(text, "%u,%u,%u,%u", crop.x, crop.y, crop.width, crop.height);
    return true;
}

const SettingType type_crop = {.parse = parse_crop, .format = format_crop};

// Choices. The setting's value name lists them, divided by '|'.

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

static bool find_choice(const Setting *setting, const char *text, unsigned *place, Error *error)
{
    const char *choice = setting->value_name;
    for (*place = 0; *choice; ++*place) {
        size_t length = strcspn(choice, "|");
        if (is_word(choice, length, text))
            return true;
        choice += length + (choice[length] == '|');
    }
    return EXPECTED(error, "one of %s", setting->value_name);
}

static bool format_nth_choice(const Setting *setting, unsigned place, Buffer *text)
{
    const char *choice = setting->value_name;
    while (place--)
        choice += strcspn(choice, "|") + 1;
    buffer_append(text, choice, strcspn(choice, "|"));
    return true;
}

// The field is an enum, and the first choice has the value `least`.
PARSER(parse_choice)
{
    unsigned place;
    if (!find_choice(setting, text, &place, error))
        return false;
    *FIELD(unsigned) = place + (unsigned)setting->least;
    return true;
}

FORMATTER(format_choice)
{
    unsigned value = VALUE(unsigned), least = (unsigned)setting->least;
    return !place && value >= least && format_nth_choice(setting, value - least, text);
}

const SettingType type_choice = {.parse = parse_choice, .format = format_choice};

// The field is a flag, which the second of two choices sets.
PARSER(parse_either)
{
    unsigned place;
    if (!find_choice(setting, text, &place, error))
        return false;
    *FIELD(bool) = place == 1;
    return true;
}

FORMATTER(format_either)
{
    return !place && format_nth_choice(setting, VALUE(bool), text);
}

const SettingType type_either = {.parse = parse_either, .format = format_either};

// Settings with forms of their own

static const struct {
    const char *name;
    uint32_t layers;
} layer_words[] = {
    {"variance", LAYER_BIT(LAYER_VARIANCE)},  {"albedo", LAYER_BIT(LAYER_ALBEDO)},
    {"normal", LAYER_BIT(LAYER_NORMAL)},      {"depth", LAYER_BIT(LAYER_DEPTH)},
    {"object", LAYER_BIT(LAYER_OBJECT)},      {"material", LAYER_BIT(LAYER_MATERIAL)},
    {"samples", LAYER_BIT(LAYER_SAMPLES)},    {"crypto", MATTE_LAYERS},
    {"lights", LAYER_BIT(LAYER_LIGHT_GROUP)}, {"diffuse", LAYER_BIT(LAYER_DIFFUSE)},
    {"specular", LAYER_BIT(LAYER_SPECULAR)},  {"transmission", LAYER_BIT(LAYER_TRANSMISSION)},
    {"emission", LAYER_BIT(LAYER_EMISSION)},  {"volume", LAYER_BIT(LAYER_VOLUME)},
    {"motion", LAYER_BIT(LAYER_MOTION)},
};

static uint32_t layers_named(const char *text, size_t length)
{
    const uint32_t all = LAYER_BIT(LAYER_VARIANCE) | LAYER_RUN(LAYER_ALBEDO, LAYER_TRANSPARENCY);
    for (size_t i = 0; i < COUNT_OF(layer_words); i++)
        if (is_word(text, length, layer_words[i].name))
            return layer_words[i].layers;
    return is_word(text, length, "all") ? all : 0;
}

PARSER(parse_layers)
{
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ", ");
        uint32_t named = layers_named(text, length);
        if (!named)
            return EXPECTED(error,
                            "all, or some of albedo,normal,depth,object,material,samples,variance,"
                            "crypto,lights,diffuse,specular,transmission,emission,volume,motion");
        *FIELD(uint32_t) |= named;
        text += length;
    } while (*text++);
    return true;
}

FORMATTER(format_layers)
{
    if (place || !VALUE(uint32_t))
        return false;
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(layer_words); i++) {
        if (VALUE(uint32_t) & layer_words[i].layers) {
            buffer_printf(text, "%s%s", separator, layer_words[i].name);
            separator = ",";
        }
    }
    return true;
}

const SettingType type_layers = {
    .parse = parse_layers, .format = format_layers, .to_json = whole_to_json, .repeats = true};

PARSER(parse_lighting)
{
    double color[3] = {0, 0, 0};
    bool is_color = strcmp(text, "none") == 0 || parse_numbers(text, ',', color, 3);
    bool looks_like_color = strspn(text, " +-.,0123456789") == strlen(text);
    bool is_in_range =
        fmin(fmin(color[0], color[1]), color[2]) >= 0 && color[0] + color[1] + color[2] <= 1e30;
    if (is_color ? !is_in_range : looks_like_color)
        return EXPECTED(error, "a file, studio, sky, none, or R,G,B with no negative part");
    if (is_color)
        *FIELD(Lighting) =
            (Lighting){.kind = LIGHTING_COLOR, .color = {color[0], color[1], color[2]}};
    else if (strcmp(text, "studio") == 0)
        *FIELD(Lighting) = (Lighting){.kind = LIGHTING_STUDIO};
    else if (strcmp(text, "sky") == 0)
        *FIELD(Lighting) = (Lighting){.kind = LIGHTING_SKY};
    else
        *FIELD(Lighting) = (Lighting){.kind = LIGHTING_FILE, .path = text};
    return true;
}

FORMATTER(format_lighting)
{
    Lighting lighting = VALUE(Lighting);
    if (place || lighting.kind == LIGHTING_DEFAULT)
        return false;
    if (lighting.kind == LIGHTING_COLOR)
        return format_vec3(lighting.color, text);
    buffer_append_text(text, lighting.kind == LIGHTING_FILE  ? lighting.path
                             : lighting.kind == LIGHTING_SKY ? "sky"
                                                             : "studio");
    return true;
}

const SettingType type_lighting = {
    .parse = parse_lighting, .format = format_lighting, .string_bytes = sizeof(Lighting)};

PARSER(parse_background)
{
    double v[3] = {0, 0, 0};
    bool is_white = strcmp(text, "white") == 0;
    bool is_color = is_white || strcmp(text, "black") == 0 || parse_hex_color(text, v) ||
                    parse_numbers(text, ',', v, 3);
    Vec3 color = is_white ? vec3_all(1) : (Vec3){v[0], v[1], v[2]};
    bool is_valid = vec3_largest(color) <= 1 && fmin(fmin(v[0], v[1]), v[2]) >= 0;
    if (!is_valid && is_whole_within(v[0], 0, 255) && is_whole_within(v[1], 0, 255) &&
        is_whole_within(v[2], 0, 255)) {
        color = vec3_scale(color, 1.0 / 255);
        is_valid = true;
    }
    if (is_color ? !is_valid : strspn(text, " +-.,0123456789") == strlen(text))
        return EXPECTED(error, "white, black, #RRGGBB, a file, or R,G,B up to 1 or to 255");
    *FIELD(Background) =
        (Background){.exists = true, .color = color, .path = is_color ? NULL : text};
    return true;
}

FORMATTER(format_background)
{
    Background background = VALUE(Background);
    if (place || !background.exists)
        return false;
    if (!background.path)
        return format_vec3(background.color, text);
    buffer_append_text(text, background.path);
    return true;
}

const SettingType type_background = {
    .parse = parse_background, .format = format_background, .string_bytes = sizeof(Background)};

PARSER(parse_frames)
{
    return frame_list_parse(text, FIELD(FrameList), error);
}

// A FrameList starts with its text.
const SettingType type_frames = {
    .parse = parse_frames, .format = format_text, .string_bytes = sizeof(FrameList)};

PARSER(parse_exposure)
{
    settings->tone.exposure_mode = strcmp(text, "auto") == 0 ? EXPOSURE_AUTO : EXPOSURE_FIXED;
    if (settings->tone.exposure_mode == EXPOSURE_AUTO || parse_real(setting, text, settings, error))
        return true;
    return EXPECTED(error, "auto, or stops from %g to %g", setting->least, setting->most);
}

FORMATTER(format_exposure)
{
    if (place || settings->tone.exposure_mode == EXPOSURE_WHEN_NEEDED)
        return false;
    if (settings->tone.exposure_mode == EXPOSURE_FIXED)
        return format_real(setting, settings, place, text);
    buffer_append_text(text, "auto");
    return true;
}

const SettingType type_exposure = {.parse = parse_exposure, .format = format_exposure};

PARSER(parse_limit)
{
    (void)setting;
    size_t length = strcspn(text, "=");
    double value;
    if (text[length] && parse_numbers(text + length + 1, 0, &value, 1) &&
        is_whole_within(value, 1, 1e15)) {
        for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
            if (is_word(text, length, import_limit_name(limit))) {
                settings->import.limits[limit] = (uint64_t)value;
                return true;
            }
        }
    }
    return EXPECTED(error, "triangles, instances, emitters, depth, image-pixels, texture-pixels, "
                           "voxels or file-bytes, then = and a count");
}

FORMATTER(format_limit)
{
    (void)setting;
    size_t passed = 0;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        unsigned long long value = settings->import.limits[limit];
        if (!value)
            continue;
        if (passed == place) {
            buffer_printf(text, "%s=%llu", import_limit_name(limit), value);
            return true;
        }
        passed++;
    }
    return false;
}

const SettingType type_limit = {.parse = parse_limit, .format = format_limit, .repeats = true};
