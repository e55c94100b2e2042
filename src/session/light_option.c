#include "session/light_option.h"

#include <limits.h>
#include <stdio.h>

#include "import/ies.h"
#include "import/text/lines.h"
#include "session/settings.h"
#include "shared/exact_math.h"

#define EXPECTED(error, ...) FAIL(error, STATUS_USAGE, "expected " __VA_ARGS__)
#define DEFAULT_CONE_DEGREES 45
#define DEFAULT_BLEND 0.15

typedef enum { POINT, SPOT, SUN, RECT, DISC, SPHERE, KIND_COUNT } LightKind;
static const char *const kind_names[KIND_COUNT] = {"point", "spot", "sun",
                                                   "rect",  "disc", "sphere"};

typedef enum {
    KEY_POSITION,
    KEY_TARGET,
    KEY_DIRECTION,
    KEY_ACROSS,
    KEY_COLOR,
    KEY_TEMPERATURE,
    KEY_INTENSITY,
    KEY_POWER,
    KEY_RADIUS,
    KEY_SIZE,
    KEY_ANGLE,
    KEY_CONE,
    KEY_BLEND,
    KEY_VISIBLE,
    KEY_IES,
    KEY_COUNT
} LightKey;

#define ANY_KIND ((1U << KIND_COUNT) - 1)
#define PUNCTUAL (1U << POINT | 1U << SPOT)
#define VECTOR .count = 3, .least = -1e30, .most = 1e30

static const struct {
    const char *name;
    size_t count; // Of numbers; zero for a text.
    double least, most;
    unsigned kinds;
    bool repeats_one; // One number may stand for all.
} keys[KEY_COUNT] = {
    [KEY_POSITION] = {"position", VECTOR, .kinds = ANY_KIND},
    [KEY_TARGET] = {"target", VECTOR, .kinds = ANY_KIND},
    [KEY_DIRECTION] = {"direction", VECTOR, .kinds = ANY_KIND},
    [KEY_ACROSS] = {"across", VECTOR, .kinds = PUNCTUAL | 1U << RECT},
    [KEY_COLOR] = {"color", .count = 3, .most = 1e6, .kinds = ANY_KIND},
    [KEY_TEMPERATURE] = {"temperature", .count = 1, .least = 800, .most = 40000, .kinds = ANY_KIND},
    [KEY_INTENSITY] = {"intensity", .count = 3, .most = 1e20, .kinds = ANY_KIND,
                       .repeats_one = true},
    [KEY_POWER] = {"power", .count = 1, .most = 1e20, .kinds = ANY_KIND & ~(1U << SUN)},
    [KEY_RADIUS] = {"radius", .count = 1, .most = 1e20,
                    .kinds = PUNCTUAL | 1U << DISC | 1U << SPHERE},
    [KEY_SIZE] = {"size", .count = 2, .least = 1e-9, .most = 1e20, .kinds = 1U << RECT,
                  .repeats_one = true},
    [KEY_ANGLE] = {"angle", .count = 1, .most = 180, .kinds = 1U << SUN},
    [KEY_CONE] = {"cone", .count = 1, .least = 1, .most = 180, .kinds = 1U << SPOT},
    [KEY_BLEND] = {"blend", .count = 1, .most = 1, .kinds = 1U << SPOT},
    [KEY_VISIBLE] = {"visible", .count = 1, .most = 1, .kinds = ANY_KIND},
    [KEY_IES] = {"ies", .kinds = PUNCTUAL},
};

typedef struct {
    LightKind kind;
    bool has[KEY_COUNT];
    double values[KEY_COUNT][3];
    char profile_path[PATH_MAX];
} LightRequest;

static LightKey key_at(const char *text)
{
    Word word = {.text = text, .length = strcspn(text, "=,")};
    LightKey key = 0;
    while (key < KEY_COUNT && !(text[word.length] == '=' && word_is(word, keys[key].name)))
        key++;
    return key;
}

// A value may hold commas. Numbers end before a word, and a file's name before another key.
static size_t value_length(const char *text, LightKey key)
{
    size_t length = strcspn(text, ",");
    while (text[length]) {
        const char *next = text + length + 1;
        if (keys[key].count ? !strspn(next, " +-.0123456789") : key_at(next) != KEY_COUNT)
            break;
        length += 1 + strcspn(next, ",");
    }
    return length;
}

static bool read_value(const char *text, LightKey key, LightRequest *request, Error *error)
{
    size_t count = keys[key].count;
    double *values = request->values[key];
    if (!count) {
        snprintf(request->profile_path, sizeof request->profile_path, "%s", text);
        return text[0] || EXPECTED(error, "a file after ies=");
    }
    bool is_one = keys[key].repeats_one && parse_numbers(text, 0, values, 1);
    bool ok = is_one || parse_numbers(text, ',', values, count) ||
              (key == KEY_SIZE && parse_numbers(text, 'x', values, count));
    for (size_t i = 0; ok && i < count; i++) {
        values[i] = values[is_one ? 0 : i];
        ok = values[i] >= keys[key].least && values[i] <= keys[key].most;
    }
    return ok || EXPECTED(error, "%zu number%s from %g to %g after %s=", count,
                          count > 1 ? "s" : "", keys[key].least, keys[key].most, keys[key].name);
}

static bool refuse_key(const char *text, LightKind kind, Error *error)
{
    Buffer names = {0};
    for (LightKey key = 0; key < KEY_COUNT; key++)
        if (keys[key].kinds >> kind & 1)
            buffer_printf(&names, " %s=", keys[key].name);
    error_set(error, STATUS_USAGE, "a %s light has no \"%.*s\"; expected one of%s",
              kind_names[kind], (int)MIN_OF(strcspn(text, "=,"), 40), text, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static Vec3 vector_or(const LightRequest *request, LightKey key, Vec3 fallback)
{
    const double *v = request->values[key];
    return request->has[key] ? (Vec3){v[0], v[1], v[2]} : fallback;
}

static double number_or(const LightRequest *request, LightKey key, double fallback)
{
    return request->has[key] ? request->values[key][0] : fallback;
}

static bool check_together(const LightRequest *request, Error *error)
{
    const bool *has = request->has;
    if (has[KEY_POWER] && (has[KEY_INTENSITY] || has[KEY_IES]))
        return EXPECTED(error, "no power beside an intensity or a profile");
    if (has[KEY_TARGET] && has[KEY_DIRECTION])
        return EXPECTED(error, "a target or a direction, not both");
    if (vec3_length(vector_or(request, KEY_DIRECTION, vec3_all(1))) == 0)
        return EXPECTED(error, "a direction that is not zero");
    if (request->kind >= DISC && number_or(request, KEY_RADIUS, 1) < 1e-9)
        return EXPECTED(error, "a radius above 0");
    return true;
}

static bool parse(const char *text, LightRequest *request, Error *error)
{
    *request = (LightRequest){0};
    Word kind = {.text = text, .length = strcspn(text, ",")};
    while (request->kind < KIND_COUNT && !word_is(kind, kind_names[request->kind]))
        request->kind++;
    if (request->kind == KIND_COUNT)
        return EXPECTED(
            error,
            "point, spot, sun, rect, disc or sphere, as in rect,position=0,2,0,size=1,power=800");
    for (text += kind.length; *text;) {
        text += strspn(text, ", ");
        LightKey key = key_at(text);
        if (key == KEY_COUNT || !(keys[key].kinds >> request->kind & 1))
            return refuse_key(text, request->kind, error);
        text += strlen(keys[key].name) + 1;
        char value[PATH_MAX];
        size_t length = value_length(text, key);
        snprintf(value, sizeof value, "%.*s", (int)MIN_OF(length, sizeof value), text);
        if (!read_value(value, key, request, error))
            return false;
        request->has[key] = true;
        text += length;
    }
    return check_together(request, error);
}

bool light_option_check(const char *text, Error *error)
{
    LightRequest request;
    return parse(text, &request, error);
}

static double cosine_of_half(double degrees)
{
    return sine_cosine_of_turns((float)(degrees / 720)).cosine;
}

// `width` is that of an area light that is given none.
static void shape_light(const LightRequest *request, double width, SceneLight *light)
{
    LightKind kind = request->kind;
    double cone = number_or(request, KEY_CONE, DEFAULT_CONE_DEGREES);
    double inner_cone = cone * (1 - number_or(request, KEY_BLEND, DEFAULT_BLEND));
    Vec3 size = vector_or(request, KEY_SIZE, vec3_all(width));
    light->directional = kind == SUN;
    light->shape = kind == RECT     ? AREA_RECTANGLE
                   : kind == DISC   ? AREA_DISC
                   : kind == SPHERE ? AREA_SPHERE
                                    : AREA_NONE;
    light->size[0] = size.x;
    light->size[1] = size.y;
    light->radius = number_or(request, KEY_RADIUS, kind >= DISC ? width / 2 : 0);
    light->angle = number_or(request, KEY_ANGLE, 0) * M_PI / 180;
    light->cos_inner = kind == SPOT ? cosine_of_half(inner_cone) : -1;
    light->cos_outer = kind == SPOT ? cosine_of_half(cone) : -1;
}

// What an intensity of 1 gives: candela along its axis, and lumens in all.
static void measure_light(const SceneLight *light, double *candela, double *lumens)
{
    double area = light->shape == AREA_RECTANGLE ? light->size[0] * light->size[1]
                                                 : M_PI * light->radius * light->radius;
    double cone_height = 1 - light->cos_inner + (light->cos_inner - light->cos_outer) / 3;
    bool is_flat = light->shape == AREA_RECTANGLE || light->shape == AREA_DISC;
    *candela = light->shape == AREA_NONE ? 1 : area;
    *lumens = *candela * (is_flat ? M_PI : 2 * M_PI * cone_height);
}

// By default, a white surface that faces it at the target reads 1.
static Vec3 choose_intensity(const LightRequest *request, const SceneLight *light, double distance)
{
    double candela, lumens;
    measure_light(light, &candela, &lumens);
    double usual = light->directional ? M_PI : M_PI * distance * distance / candela;
    if (request->has[KEY_POWER])
        usual = number_or(request, KEY_POWER, 0) / lumens;
    return vec3_multiply(
        vector_or(request, KEY_INTENSITY, vec3_all(request->has[KEY_IES] ? 1 : usual)),
        vector_or(request, KEY_COLOR, vec3_all(1)));
}

bool light_option_add(const char *text, Bounds bounds, const ImportOptions *options, Scene *scene,
                      Error *error)
{
    LightRequest request;
    if (!parse(text, &request, error))
        return false;
    if (bounds_is_empty(bounds) || bounds_radius(bounds) == 0)
        bounds = (Bounds){vec3_all(-1), vec3_all(1)};
    double reach = bounds_radius(bounds);
    Vec3 target = vector_or(&request, KEY_TARGET, bounds_center(bounds)), down = {0, -1, 0};
    Vec3 usual_direction = vec3_normalize(
        vector_or(&request, KEY_DIRECTION, request.has[KEY_IES] ? down : (Vec3){1, -1.5, -1}));
    SceneLight light = {.position = vector_or(&request, KEY_POSITION,
                                              vec3_advance(target, usual_direction, -3 * reach)),
                        .temperature = number_or(&request, KEY_TEMPERATURE, 0),
                        .is_seen = number_or(&request, KEY_VISIBLE, 0) > 0};
    Vec3 toward = vec3_subtract(target, light.position);
    bool is_aimed =
        request.has[KEY_TARGET] || !(request.has[KEY_DIRECTION] || request.has[KEY_IES]);
    light.direction = !is_aimed                 ? usual_direction
                      : vec3_length(toward) > 0 ? vec3_normalize(toward)
                                                : down;
    light.across = vector_or(&request, KEY_ACROSS, vec3_cross(light.direction, (Vec3){0, 1, 0}));
    double distance = fmax(vec3_length(toward), reach / 8);
    shape_light(&request, distance / 3, &light);
    light.intensity = choose_intensity(&request, &light, distance);
    double candela = 1;
    if (request.has[KEY_IES] &&
        !ies_load(request.profile_path, options, scene, &light.profile, &candela, error))
        return false;
    light.intensity = vec3_scale(light.intensity, candela);
    char name[32];
    snprintf(name, sizeof name, "%s%zu", kind_names[request.kind], scene->lights.count + 1);
    return (LIST_PUSH(scene->lights, light) &&
            scene_name_item(scene, ITEM_LIGHT, scene->lights.count - 1, name)) ||
           FAIL_MEMORY(error);
}
