// Colours and spectra, as Rec. 709.
#include "image/chromaticities.h"
#include "image/spectrum.h"
#include "import/pbrt/pbrt.h"

static const struct {
    const char *name;
    Chromaticities space;
} spaces[] = {
    {"srgb", {{0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}, {0.3127, 0.329}}},
    {"dci-p3", {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, {0.3127, 0.329}}},
    {"rec2020", {{0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}, {0.3127, 0.329}}},
    {"aces2065-1", {{0.7347, 0.2653}, {0, 1}, {0.0001, -0.077}, {0.32168, 0.33767}}},
};

// Refractive indices and extinctions, for red, green and blue light; and a glass's Abbe number.
static const struct {
    const char *name;
    Vec3 color;
    double abbe;
} named[] = {
    {"metal-Ag-eta", .color = {0.155, 0.117, 0.138}},  {"metal-Ag-k", .color = {4.83, 3.12, 2.15}},
    {"metal-Al-eta", .color = {1.66, 0.88, 0.521}},    {"metal-Al-k", .color = {9.22, 6.27, 4.84}},
    {"metal-Au-eta", .color = {0.143, 0.375, 1.44}},   {"metal-Au-k", .color = {3.98, 2.39, 1.6}},
    {"metal-Cu-eta", .color = {0.2, 0.924, 1.1}},      {"metal-Cu-k", .color = {3.91, 2.45, 2.14}},
    {"metal-CuZn-eta", .color = {0.444, 0.527, 1.09}}, {"metal-CuZn-k", .color = {3.7, 2.77, 1.83}},
    {"metal-MgO-eta", .color = {1.73, 1.74, 1.75}},    {"metal-MgO-k", .color = {0, 0, 0}},
    {"metal-TiO2-eta", .color = {2.58, 2.66, 2.81}},   {"metal-TiO2-k", .color = {0, 0, 0}},
    {"glass-BK7", {1.514, 1.519, 1.525}, 64.2},        {"glass-BAF10", {1.666, 1.673, 1.684}, 47.1},
    {"glass-FK51A", {1.485, 1.488, 1.492}, 84.5},      {"glass-LASF9", {1.843, 1.857, 1.877}, 32.2},
    {"glass-F5", {1.667, 1.678, 1.694}, 32.2},         {"glass-F10", {1.721, 1.734, 1.755}, 28.5},
    {"glass-F11", {1.777, 1.792, 1.817}, 25.7},
};

// The correlated colour temperatures of the standard illuminants.
static const struct {
    const char *name;
    double kelvin;
} illuminants[] = {
    {"stdillum-A", 2856},   {"stdillum-D50", 5003}, {"illum-acesD60", 6000}, {"stdillum-F1", 6430},
    {"stdillum-F2", 4230},  {"stdillum-F3", 3450},  {"stdillum-F4", 2940},   {"stdillum-F5", 6350},
    {"stdillum-F6", 4150},  {"stdillum-F7", 6500},  {"stdillum-F8", 5000},   {"stdillum-F9", 4150},
    {"stdillum-F10", 5000}, {"stdillum-F11", 4000}, {"stdillum-F12", 3000},
};

bool pbrt_read_color_space(Pbrt *pbrt)
{
    const char *name = statement_text(pbrt->statement);
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (word_is(word_from(name), spaces[i].name))
            return chromaticities_to_rec709(&spaces[i].space, &pbrt->state.to_rec709);
    return PBRT_FAIL(
        pbrt, "the colour space is \"%.80s\"; expected srgb, dci-p3, rec2020 or aces2065-1", name);
}

bool pbrt_named_spectrum(const char *name, Vec3 *color)
{
    *color = vec3_all(1);
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (is_text(name, named[i].name)) {
            *color = named[i].color;
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(illuminants); i++) {
        if (is_text(name, illuminants[i].name)) {
            *color = blackbody_color(illuminants[i].kelvin);
            return true;
        }
    }
    return is_text(name, "stdillum-D65");
}

// Pairs of a wavelength and a value.
typedef struct {
    const double *numbers;
    size_t count;
    bool is_light; // Then it is zero beyond its ends. Other spectra keep their last values.
} Samples;

static double sampled_spectrum(const void *context, double nanometres)
{
    const Samples *samples = context;
    const double *first = samples->numbers, *last = first + samples->count - 2;
    if (nanometres < first[0] || nanometres > last[0])
        return samples->is_light ? 0 : nanometres < first[0] ? first[1] : last[1];
    while (first < last && first[2] < nanometres)
        first += 2;
    if (first == last || first[2] <= first[0])
        return first[1];
    return first[1] + (first[3] - first[1]) * (nanometres - first[0]) / (first[2] - first[0]);
}

static Vec3 color_of_samples(Pbrt *pbrt, const char *name, Samples samples)
{
    if (samples.count && samples.count % 2 == 0)
        return (samples.is_light ? spectrum_as_light : spectrum_as_factor)(sampled_spectrum,
                                                                           &samples);
    statement_report(pbrt->statement, "%.200s: expected pairs of a wavelength and a value", name);
    return vec3_all(1);
}

static Vec3 color_of_file(Pbrt *pbrt, const char *name, bool is_light)
{
    Buffer content, text = {0};
    LIST(double) numbers = {0};
    Error *error = pbrt->importer->error;
    bool ok = pbrt_read_file(pbrt, name, false, &content) &&
              pbrt_check(pbrt, text_to_utf8(buffer_view(&content), &text, error));
    Lines lines = lines_start((ByteView){(const uint8_t *)buffer_text(&text), text.size}, error);
    lines.comments = true;
    for (Word word = lines_any_word(&lines); ok && word.length; word = lines_any_word(&lines)) {
        double number;
        ok = pbrt_check(pbrt,
                        lines_finite(&lines, word, &number) || FAIL_AT(error, "%.300s", name)) &&
             pbrt_check_memory(pbrt, LIST_PUSH(numbers, number));
    }
    Vec3 color = color_of_samples(pbrt, name, (Samples){numbers.items, numbers.count, is_light});
    free(numbers.items);
    buffer_free(&text);
    buffer_free(&content);
    return color;
}

static Vec3 color_of(Pbrt *pbrt, const PbrtParameter *parameter, bool is_light)
{
    Statement *statement = pbrt->statement;
    const char *type = parameter->type, *name = parameter->name;
    Vec3 color;
    if (is_text(type, "rgb") || is_text(type, "color")) {
        color =
            transform_vector(&pbrt->state.to_rec709, parameter_point(statement, name, vec3_all(0)));
        return (Vec3){fmax(color.x, 0), fmax(color.y, 0), fmax(color.z, 0)};
    }
    if (!is_text(type, "blackbody") && !is_text(type, "spectrum"))
        return vec3_all(parameter_number(statement, name, 0));
    if (is_text(type, "blackbody"))
        color = blackbody_color(
            fmin(parameter->numbers.count ? parameter->numbers.items[0] : 6500, 1e6));
    else if (!parameter->texts.count)
        color = color_of_samples(
            pbrt, name, (Samples){parameter->numbers.items, parameter->numbers.count, is_light});
    else if (!pbrt_named_spectrum(parameter->texts.items[0], &color))
        color = color_of_file(pbrt, parameter->texts.items[0], is_light);
    return is_light ? vec3_scale(color, 1 / fmax(vec3_luminance(color), 1e-30)) : color;
}

Vec3 pbrt_color(Pbrt *pbrt, const char *name, Vec3 fallback)
{
    const PbrtParameter *parameter = parameter_named(pbrt->statement, name);
    return parameter ? color_of(pbrt, parameter, false) : fallback;
}

Vec3 pbrt_light_color(Pbrt *pbrt, const char *name)
{
    const PbrtParameter *parameter = parameter_named(pbrt->statement, name);
    return parameter ? color_of(pbrt, parameter, true) : vec3_all(1);
}

// As in KHR_materials_dispersion: 20 over the Abbe number.
double pbrt_dispersion(Pbrt *pbrt, const char *name)
{
    const PbrtParameter *parameter = parameter_named(pbrt->statement, name);
    if (!parameter || !is_text(parameter->type, "spectrum"))
        return 0;
    for (size_t i = 0; parameter->texts.count && i < COUNT_OF(named); i++)
        if (named[i].abbe > 0 && is_text(parameter->texts.items[0], named[i].name))
            return 20 / named[i].abbe;
    Samples samples = {.numbers = parameter->numbers.items, .count = parameter->numbers.count};
    if (!samples.count || samples.count % 2)
        return 0;
    double spread = sampled_spectrum(&samples, 486.1) - sampled_spectrum(&samples, 656.3);
    return fmin(fmax(20 * spread / fmax(sampled_spectrum(&samples, 587.6) - 1, 1e-3), 0), 100);
}
