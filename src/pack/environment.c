// The environment map and the distribution that samples it.
#include "pack/parts.h"
#include "shared/exact_math.h"

// Random numbers have 24 bits. On this grid, a cell's stated chance is exactly its real one.
#define CDF_STEPS 0x1p24
#define MAX_RADIANCE 1e30f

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

// Returns the map's mean luminance over the sphere, or -1 without memory.
static double pack_map(Packing *packing, const FloatImage *map, double *peak)
{
    size_t width = map->width, height = map->height;
    Texel *texels = ALLOCATE_SECTION(packing, Texel, SECTION_ENVIRONMENT, width * height);
    float *cdf = ALLOCATE_SECTION(packing, float, SECTION_ENVIRONMENT_CDF,
                                  height + 1 + height * (width + 1));
    double *weights = NEW_ARRAY(double, width + height);
    if (!texels || !cdf || !weights) {
        free(weights);
        return -1;
    }
    for (size_t i = 0; i < width * height; i++) {
        for (size_t c = 0; c < 3; c++) {
            float value = clamp_to(map->rgb[3 * i + c], 0, MAX_RADIANCE);
            texels[i].radiance[c] = value < 0x1p-60f ? 0 : value;
        }
        *peak = MAX_OF(*peak, texel_luminance(&texels[i]));
    }
    double *row_weights = weights + width, sphere = 0;
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++)
            weights[x] = cell_luminance(texels, width, height, x, y);
        double sine = sine_cosine_of_turns(((float)y + 0.5f) / (float)(2 * height)).sine;
        row_weights[y] = sine * accumulate(weights, width, cdf + height + 1 + y * (width + 1));
        sphere += sine * (double)width;
    }
    double mean = accumulate(row_weights, height, cdf) / sphere;
    for (size_t y = 0; y < height; y++) {
        const float *row = cdf + height + 1 + y * (width + 1);
        for (size_t x = 0; x < width; x++)
            texels[y * width + x].density =
                (cdf[y + 1] - cdf[y]) * (row[x + 1] - row[x]) * (float)(width * height);
    }
    free(weights);
    return mean;
}

bool pack_environment(Packing *packing, Error *error)
{
    const Environment *environment = &packing->scene->environment;
    SceneHeader *header = &packing->packed->header;
    vec3_store(header->environment_color, environment->color);
    header->environment_width = environment->map.width;
    header->environment_height = environment->map.height;
    header->environment_turns =
        (float)(environment->rotation_turns - floor(environment->rotation_turns));
    double peak = 0, mean = environment->map.rgb ? pack_map(packing, &environment->map, &peak) : 1;
    if (mean < 0)
        return FAIL_MEMORY(error);
    double strength = fmax(fmax(environment->color.x, environment->color.y), environment->color.z);
    packing_note_brightness(packing, mean * strength);
    packing_note_brightness(packing, peak * strength);
    packing->environment_irradiance = PI * mean * strength;
    return true;
}
