#include "import/ies.h"

#include <xxhash.h>

#include "import/importer.h"
#include "scene/profile.h"
#include "shared/exact_math.h"

#define PROFILE_WIDTH 180
#define PROFILE_HEIGHT 720

enum { TYPE_C = 1, TYPE_B, TYPE_A };

// The numbers before the angles.
enum {
    LAMPS,
    LUMENS,
    MULTIPLIER,
    VERTICAL_COUNT,
    HORIZONTAL_COUNT,
    TYPE,
    UNITS,
    WIDTH,
    LENGTH,
    HEIGHT,
    BALLAST_FACTOR,
    RESERVED,
    WATTS,
    HEADER_COUNT
};

typedef struct {
    const double *degrees; // Ascending.
    size_t count;
} Angles;

typedef struct {
    int type;
    Angles vertical, horizontal;
    const double *values; // All vertical angles for each horizontal one.
    double peak;
} Photometry;

static bool read_numbers(Lines *lines, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!lines_finite(lines, lines_any_word(lines), &values[i]))
            return false;
    return true;
}

static bool check_count(const Lines *lines, double count)
{
    if (count < 1 || count != floor(count))
        return LINES_FAIL(lines, "expected a count, not %g", count);
    return count <= (double)(lines->end - lines->at) ||
           LINES_FAIL(lines, "the file is too short for %g numbers", count);
}

// How a lamp dims when it is tilted is of no use here.
static bool skip_keywords(Lines *lines)
{
    Word word = lines_any_word(lines);
    while (!word_starts_with(word, "tilt=") && !word_is(word, "tilt")) {
        if (!lines_next(lines))
            return LINES_FAIL(lines, "there is no TILT= line, so this is no IES file");
        word = lines_word(lines);
    }
    for (Word next = lines_word(lines); next.length; next = lines_word(lines))
        word = next;
    if (!word_is(word, "tilt=include") && !word_is(word, "include") && !word_is(word, "=include"))
        return true;
    double geometry_and_count[2], pair[2];
    bool ok =
        read_numbers(lines, geometry_and_count, 2) && check_count(lines, geometry_and_count[1]);
    for (size_t i = 0; ok && i < (size_t)geometry_and_count[1]; i++)
        ok = read_numbers(lines, pair, 2);
    return ok;
}

static bool read_angles(Lines *lines, double *degrees, size_t count, Angles *angles)
{
    *angles = (Angles){.degrees = degrees, .count = count};
    for (size_t i = 0; i < count; i++) {
        if (!read_numbers(lines, &degrees[i], 1))
            return false;
        if (i && degrees[i] < degrees[i - 1])
            return LINES_FAIL(lines, "the angles must ascend, but %g follows %g", degrees[i],
                              degrees[i - 1]);
    }
    return true;
}

// The place before an angle, and the share of the way to the next. False outside the list.
static bool locate(Angles angles, double degrees, size_t *place, double *share)
{
    size_t low = 0, high = angles.count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(angles.degrees[middle] <= degrees ? &low : &high) = middle;
    }
    double width = angles.degrees[high] - angles.degrees[low];
    *place = low;
    *share = width > 0 ? (degrees - angles.degrees[low]) / width : 0;
    return angles.count == 1 ||
           (degrees >= angles.degrees[0] && degrees <= angles.degrees[angles.count - 1]);
}

static double in_plane(const Photometry *lamp, size_t plane, double vertical)
{
    const double *values = lamp->values + plane % lamp->horizontal.count * lamp->vertical.count;
    size_t place;
    double share;
    if (!locate(lamp->vertical, vertical, &place, &share))
        return 0;
    return share > 0 ? values[place] + share * (values[place + 1] - values[place]) : values[place];
}

// A file lists only the planes that its lamp's symmetry does not repeat.
static double fold_azimuth(Angles planes, double azimuth)
{
    double first = planes.degrees[0], last = planes.degrees[planes.count - 1];
    if (first == 90 && last == 270)
        return 180 + copysign(90 - fabs(90 - fabs(azimuth)), -azimuth);
    if (first == 0 && last <= 90)
        return 90 - fabs(90 - fabs(azimuth));
    if (first == 0 && last <= 180)
        return fabs(azimuth);
    return azimuth < first ? azimuth + 360 : azimuth;
}

static double degrees_of(double y, double x)
{
    return arc_tangent2((float)y, (float)x) * 180.0 / M_PI;
}

static Vec3 relative_intensity(const void *context, Vec3 d)
{
    const Photometry *lamp = context;
    Angles planes = lamp->horizontal;
    double vertical = degrees_of(sqrt(d.x * d.x + d.y * d.y), d.z);
    double horizontal = fold_azimuth(planes, degrees_of(d.y, d.x));
    if (lamp->type != TYPE_C) {
        bool is_b = lamp->type == TYPE_B;
        vertical = degrees_of(d.y, is_b ? d.z : sqrt(d.x * d.x + d.z * d.z));
        horizontal = degrees_of(d.x, is_b ? sqrt(d.y * d.y + d.z * d.z) : d.z);
        horizontal = planes.degrees[0] == 0 ? fabs(horizontal) : horizontal;
    }
    size_t place;
    double share, last = planes.degrees[planes.count - 1];
    if (!locate(planes, horizontal, &place, &share)) {
        if (lamp->type != TYPE_C)
            return vec3_all(0);
        place = planes.count - 1; // The gap that closes the circle.
        share =
            saturated((float)((horizontal - last) / fmax(planes.degrees[0] + 360 - last, 1e-6)));
    }
    double value =
        (1 - share) * in_plane(lamp, place, vertical) + share * in_plane(lamp, place + 1, vertical);
    return vec3_all(fmax(value, 0) / lamp->peak);
}

// `*numbers` is for the caller to free.
static bool read_photometry(Lines *lines, Photometry *lamp, double **numbers, double *candela)
{
    double header[HEADER_COUNT];
    if (!read_numbers(lines, header, HEADER_COUNT) || !check_count(lines, header[VERTICAL_COUNT]) ||
        !check_count(lines, header[HORIZONTAL_COUNT]) ||
        !check_count(lines, header[VERTICAL_COUNT] * header[HORIZONTAL_COUNT]))
        return false;
    if (header[TYPE] != TYPE_C && header[TYPE] != TYPE_B && header[TYPE] != TYPE_A)
        return LINES_FAIL(lines, "the photometric type is %g; expected 1, 2 or 3", header[TYPE]);
    size_t rows = (size_t)header[VERTICAL_COUNT], planes = (size_t)header[HORIZONTAL_COUNT];
    *numbers = NEW_ARRAY(double, rows + planes + rows * planes);
    if (!*numbers)
        return FAIL_MEMORY(lines->error);
    double *values = *numbers + rows + planes;
    *lamp = (Photometry){.type = (int)header[TYPE], .values = values};
    if (!read_angles(lines, *numbers, rows, &lamp->vertical) ||
        !read_angles(lines, *numbers + rows, planes, &lamp->horizontal) ||
        !read_numbers(lines, values, rows * planes))
        return false;
    for (size_t i = 0; i < rows * planes; i++)
        lamp->peak = fmax(lamp->peak, values[i]);
    *candela = fmin(lamp->peak * header[MULTIPLIER] *
                        (header[BALLAST_FACTOR] > 0 ? header[BALLAST_FACTOR] : 1),
                    1e20);
    return (lamp->peak > 0 && *candela > 0) || LINES_FAIL(lines, "the lamp gives no light");
}

// The standard lets commas divide numbers. In a file without points they mark decimals instead.
static void blank_out_commas(char *text, size_t length)
{
    bool has_points = memchr(text, '.', length);
    for (size_t i = 0; i < length; i++)
        if (text[i] == ',' && (has_points || (unsigned char)text[i + 1] <= ' '))
            text[i] = ' ';
}

bool ies_read(ByteView content, Scene *scene, uint32_t *profile, double *candela, Error *error)
{
    Buffer text;
    if (!text_to_utf8(content, &text, error))
        return false;
    Lines lines = lines_start(buffer_view(&text), error);
    Photometry lamp;
    double *numbers = NULL;
    bool ok = text.size ? skip_keywords(&lines) : FAIL(error, STATUS_INPUT, "the file is empty");
    if (ok) {
        blank_out_commas((char *)lines.at, (size_t)(lines.end - lines.at));
        ok = read_photometry(&lines, &lamp, &numbers, candela);
    }
    if (ok) {
        uint32_t width = lamp.type == TYPE_C && lamp.horizontal.count == 1 ? 1 : PROFILE_WIDTH;
        ok = scene_add_profile(scene, width, PROFILE_HEIGHT, relative_intensity, &lamp, profile,
                               error);
    }
    free(numbers);
    buffer_free(&text);
    return ok;
}

bool ies_load(const char *path, const ImportOptions *options, Scene *scene, uint32_t *profile,
              double *candela, Error *error)
{
    Buffer content;
    if (!import_read_file(path, options, &content, error))
        return false;
    bool ok = ies_read(buffer_view(&content), scene, profile, candela, error);
    if (ok)
        scene->content_hash = XXH3_64bits_withSeed(content.data, content.size, scene->content_hash);
    buffer_free(&content);
    return ok || FAIL_AT(error, "%s", path);
}
