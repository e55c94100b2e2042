// The environment map and the distribution that samples it.
#include "pack/lights/lights.h"
#include "shared/exact_math.h"

// Random numbers have 24 bits. On this grid, a cell's stated chance is exactly its real one.
#define CDF_STEPS 0x1p24
#define MAX_RADIANCE 1e30f
// Scattered rays find the even part of a sky well, so light samples leave most of it to them
// (Karlik et al., "MIS Compensation", 2019). The mean is taken off, but a texel keeps this share of
// its own.
#define LEAST_KEPT_SHARE 0.05

typedef struct {
    float radiance[3];
    float density;
} Texel;

static float texel_luminance(const Texel *texel)
{
    return luminance_of(texel->radiance[0], texel->radiance[1], texel->radiance[2]);
}

// The mean over a texel's cell of the interpolated map, which takes in its neighbours. A sun of
// one texel is then sampled wherever interpolation spreads it.
static double cell_luminance(const Texel *texels, size_t width, size_t height, size_t x, size_t y)
{
    static const double weights[3] = {0.125, 0.75, 0.125};
    const size_t columns[3] = {(x + width - 1) % width, x, (x + 1) % width};
    const size_t rows[3] = {y ? y - 1 : 0, y, MIN_OF(y + 1, height - 1)};
    double sum = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            sum += weights[row] * weights[column] *
                   texel_luminance(&texels[rows[row] * width + columns[column]]);
    return sum;
}

// Writes count + 1 values from 0 to 1, and returns the sum of the weights.
static double accumulate(const double *weights, size_t count, float *cdf)
{
    double total = 0, running = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    for (size_t i = 0; i < count; i++) {
        double share = total > 0 ? running / total : (double)i / (double)count;
        cdf[i] = (float)(floor(share * CDF_STEPS + 0.5) / CDF_STEPS);
        running += weights[i];
    }
    cdf[count] = 1;
    return total;
}

static double row_sine(size_t y, size_t height)
{
    return sine_cosine_of_turns(((float)y + 0.5f) / (float)(2 * height)).sine;
}

// Leaves each cell's luminance in its `density`.
static void measure_map(EnvironmentLight *light, Texel *texels, size_t width, size_t height)
{
    double total = 0, sphere = 0, peak = 0;
    for (size_t y = 0; y < height; y++) {
        double sine = row_sine(y, height);
        for (size_t x = 0; x < width; x++) {
            double luminance = cell_luminance(texels, width, height, x, y);
            texels[y * width + x].density = (float)luminance;
            total += sine * luminance;
            peak = MAX_OF(peak, sine * luminance);
        }
        sphere += sine * (double)width;
    }
    light->map_mean = total / sphere;
    light->map_peak = total > 0 ? peak * (double)(width * height) / total : 0;
}

// `weights` is scratch for a row and a column.
static void fill_map(EnvironmentLight *light, const FloatImage *map, Texel *texels, float *cdf,
                     double *weights)
{
    size_t width = map->width, height = map->height;
    for (size_t i = 0; i < width * height; i++) {
        for (size_t c = 0; c < 3; c++) {
            float value = clamp_to(map->rgb[3 * i + c], 0, MAX_RADIANCE);
            texels[i].radiance[c] = value < 0x1p-60f ? 0 : value;
        }
    }
    measure_map(light, texels, width, height);
    double *row_weights = weights + width;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            double luminance = texels[y * width + x].density;
            weights[x] = MAX_OF(luminance - light->map_mean, LEAST_KEPT_SHARE * luminance);
        }
        row_weights[y] =
            row_sine(y, height) * accumulate(weights, width, cdf + height + 1 + y * (width + 1));
    }
    accumulate(row_weights, height, cdf);
    for (size_t y = 0; y < height; y++) {
        const float *row = cdf + height + 1 + y * (width + 1);
        for (size_t x = 0; x < width; x++)
            texels[y * width + x].density =
                (cdf[y + 1] - cdf[y]) * (row[x + 1] - row[x]) * (float)(width * height);
    }
}

static bool pack_map(EnvironmentLight *light, const FloatImage *map, Section *sections)
{
    size_t width = map->width, height = map->height;
    size_t texel_count = map->rgb ? width * height : 0;
    size_t cdf_count = map->rgb ? height + 1 + height * (width + 1) : 0;
    Texel *texels = NEW_ARRAY(Texel, texel_count);
    float *cdf = NEW_ARRAY(float, cdf_count);
    double *weights = NEW_ARRAY(double, width + height);
    bool ok = texels && cdf && weights;
    light->map_mean = 1;
    light->map_peak = 0;
    if (ok && map->rgb)
        fill_map(light, map, texels, cdf, weights);
    free(weights);
    ok &= chunked_replace(&sections[SECTION_ENVIRONMENT], texels, texel_count);
    ok &= chunked_replace(&sections[SECTION_ENVIRONMENT_CDF], cdf, cdf_count);
    return ok;
}

bool environment_update(EnvironmentLight *light, const Packing *packing)
{
    const Environment *environment = &packing->scene->environment;
    SceneHeader *header = &packing->packed->header;
    vec3_store(header->environment_color, environment->color);
    header->environment_width = environment->map.width;
    header->environment_height = environment->map.height;
    header->environment_turns =
        (float)(environment->rotation_turns - floor(environment->rotation_turns));
    // A seal from before there was a map says nothing of one.
    uint64_t serial = environment->map.rgb ? serial_of(environment->shared) : 0;
    if (!is_same_serial(light->map_serial, serial) &&
        !pack_map(light, &environment->map, packing->packed->common))
        return false;
    light->map_serial = serial;
    packing->packed->environment_peak = (float)light->map_peak;
    double strength = fmax(fmax(environment->color.x, environment->color.y), environment->color.z);
    light->irradiance = PI * light->map_mean * strength;
    return true;
}
