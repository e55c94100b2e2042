// From pbrt's values to a material's factors and textures.
#include "base/thread.h"
#include "import/pbrt/pbrt.h"
#include "shared/exact_math.h"

#define COAT_TRANSMITTANCE 0.965 // Down and up through pbrt's coat of the default thickness.

// All that a texture of the scene is made from. It has no padding, as it is hashed.
typedef struct {
    Vec3 factor;
    double option;
    uint32_t map;
    int32_t slot;
} Recipe;

typedef struct {
    Recipe recipe;
    const PbrtMap *map;
    TextureImage image;
} Conversion;

// Light that the coat reflects back down meets the base again, which is a geometric series.
static double under_coat(double color, double coat_reflectance)
{
    color *= coat_reflectance > 0 ? COAT_TRANSMITTANCE : 1;
    return color * (1 - coat_reflectance) / (1 - color * coat_reflectance);
}

// glTF's roughness is the root of the distribution's width, and pbrt's by default its square.
static float convert(const Recipe *recipe, double value)
{
    double most = recipe->slot == SLOT_EMISSION ? 1e30 : 1;
    value = value > 0x1p-40 ? fmin(value, most) : 0;
    if (recipe->slot == SLOT_ROUGHNESS || recipe->slot == SLOT_COAT_ROUGHNESS)
        return (float)sqrt(recipe->option != 0 ? sqrt(value) : value);
    return (float)(recipe->slot == SLOT_BASE_COLOR ? under_coat(value, recipe->option) : value);
}

static float srgb_from_linear(float value)
{
    return value <= 0.0031308f ? 12.92f * value : 1.055f * power(value, 1 / 2.4f) - 0.055f;
}

static void convert_row(void *context, size_t y)
{
    Conversion *job = context;
    const Recipe *recipe = &job->recipe;
    bool is_encoded = recipe->slot < SLOT_FIRST_LINEAR && job->image.format != TEXELS_FLOATS;
    for (uint32_t x = 0; x < job->image.width; x++) {
        Vec3 color = vec3_multiply(recipe->factor, pbrt_map_texel(job->map, x, (uint32_t)y));
        size_t first = 4 * (y * job->image.width + x);
        for (int c = 0; c < 3; c++) {
            float value = convert(recipe, vec3_component(color, c));
            texture_image_set(&job->image, first + (size_t)c,
                              is_encoded ? srgb_from_linear(value) : value);
        }
        texture_image_set(&job->image, first + 3,
                          recipe->slot < SLOT_FIRST_LINEAR ? 1 : convert(recipe, color.y));
    }
}

// Rises of the map's own values for each unit of u and of v.
static void slopes_at(const PbrtMap *map, uint32_t column, size_t row, double slopes[2])
{
    double width = map->image.width, height = map->image.height, x = (column + 0.5) / width,
           y = ((double)row + 0.5) / height;
    slopes[0] = (pbrt_map_at(map, x + 1 / width, y).y - pbrt_map_at(map, x - 1 / width, y).y) *
                width / 2 * map->placement.uv_transform[0][0];
    slopes[1] = (pbrt_map_at(map, x, y - 1 / height).y - pbrt_map_at(map, x, y + 1 / height).y) *
                height / 2 * map->placement.uv_transform[1][1];
}

// `option` is the slope that the normals' x and y are counted in.
static void convert_heights(void *context, size_t y)
{
    Conversion *job = context;
    for (uint32_t x = 0; x < job->image.width; x++) {
        double slopes[2];
        slopes_at(job->map, x, y, slopes);
        for (size_t c = 0; c < 4; c++)
            texture_image_set(&job->image, 4 * (y * job->image.width + x) + c,
                              c < 2 ? saturated((float)(0.5 - 0.5 * slopes[c] / job->recipe.option))
                                    : 1);
    }
}

static void set_texture(Pbrt *pbrt, Material *material, Recipe recipe, uint32_t format,
                        void (*fill_row)(void *context, size_t y))
{
    Scene *scene = pbrt->scene;
    Conversion job = {.recipe = recipe, .map = &pbrt->maps.items[recipe.map - 1]};
    uint32_t index = pbrt_recall(pbrt, &recipe, sizeof recipe, scene->textures.count);
    if (index == scene->textures.count) {
        if (!pbrt_create_image(pbrt, &job.image, job.map->image.width, job.map->image.height,
                               format))
            return;
        parallel_for(job.image.height, fill_row, &job);
        if (!pbrt_check_memory(pbrt, scene_add_texture(scene, job.map->placement, &job.image) !=
                                         NO_INDEX))
            return;
    }
    material->textures[recipe.slot] = index;
    material->texture_mask |= 1U << recipe.slot;
}

static float *factor_of(Material *material, int slot)
{
    MaterialValues *values = &material->values;
    switch (slot) {
    case SLOT_BASE_COLOR:
        return values->base_color;
    case SLOT_EMISSION:
        return values->emission;
    case SLOT_TRANSLUCENCY_COLOR:
        return values->translucency_color;
    case SLOT_ROUGHNESS:
        return &values->roughness;
    case SLOT_COAT_ROUGHNESS:
        return &values->coat_roughness;
    case SLOT_ALPHA:
        return &values->alpha;
    default:
        return &values->normal_scale;
    }
}

void pbrt_set_slot(Pbrt *pbrt, Material *material, int slot, PbrtValue value, double option)
{
    Recipe recipe = {.factor = value.factor, .option = option, .map = value.map, .slot = slot};
    bool is_in_texture = value.map && slot != SLOT_EMISSION;
    float *factor = factor_of(material, slot);
    for (int c = 0; c < (slot < SLOT_FIRST_LINEAR ? 3 : 1); c++)
        factor[c] = is_in_texture ? 1 : convert(&recipe, vec3_component(value.factor, c));
    material->texture_mask &= ~(1U << slot);
    if (!value.map)
        return;
    recipe.factor = is_in_texture ? value.factor : vec3_all(1);
    bool is_deep =
        slot == SLOT_EMISSION && pbrt->maps.items[value.map - 1].image.format == TEXELS_FLOATS;
    set_texture(pbrt, material, recipe, is_deep ? TEXELS_FLOATS : TEXELS_BYTES, convert_row);
}

double pbrt_set_bump(Pbrt *pbrt, Material *material, PbrtValue height)
{
    if (!height.map)
        return 0;
    const PbrtMap *map = &pbrt->maps.items[height.map - 1];
    double lowest = INFINITY, highest = -INFINITY;
    for (uint32_t y = 0; y < map->image.height; y++) {
        for (uint32_t x = 0; x < map->image.width; x++) {
            double value = pbrt_map_texel(map, x, y).y;
            lowest = fmin(lowest, value);
            highest = fmax(highest, value);
        }
    }
    const float(*rows)[3] = map->placement.uv_transform;
    double steepest = (highest - lowest) / 2 *
                      fmax(map->image.width * fabs((double)rows[0][0]),
                           map->image.height * fabs((double)rows[1][1]));
    if (!(steepest > 0))
        return 0;
    set_texture(pbrt, material,
                (Recipe){.option = steepest, .map = height.map, .slot = SLOT_NORMAL}, TEXELS_SHORTS,
                convert_heights);
    return steepest * height.factor.y;
}
