// The albedo tables of shared/tables.h, by quadrature over the visible normals.
#include "shared/tables.h"
#include "base/thread.h"
#include "pack/materials/materials.h"
#include "shared/fresnel.h"
#include "shared/sheen.h"

// A Fibonacci lattice over the spherical cap, denser toward its rim, where the steep facets are.
#define FACETS 377
#define FACET_STRIDE 233

typedef struct {
    Vec3 normal;
    double cosine; // With the view.
    double weight;
} Facet;

typedef struct {
    double alpha_x, alpha_y;
    Vec3 view;
    Facet facets[FACETS];
} Microsurface;

static Vec3 stretched(const Microsurface *surface, Vec3 w)
{
    return (Vec3){surface->alpha_x * w.x, surface->alpha_y * w.y, w.z};
}

// Tables are even in the square roots of alpha and of the cosine.
static double table_value(size_t place, size_t size, double least)
{
    double root = (double)place / (double)(size - 1);
    return fmax(root * root, least);
}

// `turns` is the view's angle from the x axis.
static void microsurface_init(Microsurface *surface, size_t row_x, size_t row_y, size_t column,
                              size_t size, float turns)
{
    double cosine = table_value(column, size, 1e-4), sine = sqrt(1 - cosine * cosine);
    SineCosine around = sine_cosine_of_turns(turns);
    surface->alpha_x = table_value(row_x, size, 1e-6);
    surface->alpha_y = table_value(row_y, size, 1e-6);
    surface->view = (Vec3){sine * around.cosine, sine * around.sine, cosine};
    Vec3 view = vec3_normalize(stretched(surface, surface->view));
    for (int i = 0; i < FACETS; i++) {
        double place = (i + 0.5) / FACETS;
        double z = place * place * (1 + view.z) - view.z, radius = sqrt(1 - z * z);
        SineCosine angle =
            sine_cosine_of_turns(((float)(i * FACET_STRIDE % FACETS) + 0.5f) / FACETS);
        Vec3 normal = vec3_normalize(stretched(
            surface, vec3_add((Vec3){radius * angle.cosine, radius * angle.sine, z}, view)));
        surface->facets[i] = (Facet){normal, vec3_dot(normal, surface->view), 2 * place / FACETS};
    }
}

// G2 / G1, as ggx_escape in the kernels.
static double escape(const Microsurface *surface, Vec3 direction)
{
    double own = vec3_length(stretched(surface, surface->view)), cosine = fabs(direction.z);
    return cosine * (surface->view.z + own) /
           (surface->view.z * vec3_length(stretched(surface, direction)) + cosine * own);
}

static double reflection_escape(const Microsurface *surface, const Facet *facet)
{
    Vec3 direction = vec3_subtract(vec3_scale(facet->normal, 2 * facet->cosine), surface->view);
    return direction.z > 0 ? escape(surface, direction) : 0;
}

static void store_albedos(const Microsurface *surface, float *total_albedo, float *schlick_albedo)
{
    double total = 0, schlick = 0;
    for (const Facet *facet = surface->facets; facet < surface->facets + FACETS; facet++) {
        double kept = facet->weight * reflection_escape(surface, facet);
        total += kept;
        schlick += kept * schlick_weight((float)facet->cosine);
    }
    *total_albedo = (float)total;
    *schlick_albedo = (float)schlick;
}

static void fill_ggx_cell(void *context, size_t cell)
{
    float *tables = context;
    Microsurface surface;
    microsurface_init(&surface, cell / GGX_TABLE_SIZE, cell / GGX_TABLE_SIZE, cell % GGX_TABLE_SIZE,
                      GGX_TABLE_SIZE, 0);
    store_albedos(&surface, &tables[TABLE_GGX_ALBEDO + cell], &tables[TABLE_GGX_SCHLICK + cell]);
}

static void fill_anisotropy_cell(void *context, size_t cell)
{
    const size_t size = ANISOTROPY_TABLE_SIZE;
    size_t across = cell / size % size, along = cell / size / size % size,
           angle = cell / size / size / size;
    if (across > along + 1) // The tangent is the rougher way.
        return;
    float *table = (float *)context + TABLE_ANISOTROPY;
    Microsurface surface;
    microsurface_init(&surface, along, across, cell % size, size,
                      (float)angle / (4 * (ANISOTROPY_TABLE_ANGLES - 1)));
    store_albedos(&surface, &table[cell], &table[ANISOTROPY_TABLE_FLOATS + cell]);
}

// By the midpoint rule, with more points toward the horizon, where the lobe is.
static void fill_sheen_cell(void *context, size_t cell)
{
    enum { RINGS = 24, SPOKES = 12 };
    float alpha =
        sheen_alpha((float)sqrt(table_value(cell / SHEEN_TABLE_SIZE, SHEEN_TABLE_SIZE, 0)));
    double cosine = table_value(cell % SHEEN_TABLE_SIZE, SHEEN_TABLE_SIZE, 1e-4), total = 0;
    Vec3 view = {sqrt(1 - cosine * cosine), 0, cosine};
    for (int ring = 0; ring < RINGS; ring++) {
        double root = (ring + 0.5) / RINGS, z = root * root, radius = sqrt(1 - z * z);
        float shadowing = sheen_shadowing(alpha, (float)cosine) + sheen_shadowing(alpha, (float)z);
        for (int spoke = 0; spoke < SPOKES; spoke++) {
            SineCosine angle = sine_cosine_of_turns(((float)spoke + 0.5f) / (2 * SPOKES));
            Vec3 half = vec3_normalize(
                vec3_add(view, (Vec3){radius * angle.cosine, radius * angle.sine, z}));
            total += sheen_reflectance(alpha, (float)cosine, (float)half.z, shadowing) * 2 * root;
        }
    }
    ((float *)context)[TABLE_SHEEN_ALBEDO + cell] = (float)(total * 2 * M_PI / (RINGS * SPOKES));
}

static double glass_albedo(const Microsurface *surface, const double *reflected, float eta)
{
    double total = 0;
    for (int i = 0; i < FACETS; i++) {
        const Facet *facet = &surface->facets[i];
        double reflectance = fresnel_dielectric((float)facet->cosine, eta);
        Vec3 direction =
            vec3_advance(vec3_scale(surface->view, -1 / eta), facet->normal,
                         facet->cosine / eta - refracted_cosine((float)facet->cosine, eta));
        double refracted = reflectance < 1 && direction.z < 0 ? escape(surface, direction) : 0;
        total += facet->weight * (reflectance * reflected[i] + (1 - reflectance) * refracted);
    }
    return total;
}

static void fill_glass_cell(void *context, size_t cell)
{
    float *table = (float *)context + TABLE_GLASS_ALBEDO;
    Microsurface surface;
    microsurface_init(&surface, cell / GLASS_TABLE_SIZE, cell / GLASS_TABLE_SIZE,
                      cell % GLASS_TABLE_SIZE, GLASS_TABLE_SIZE, 0);
    double reflected[FACETS];
    for (int i = 0; i < FACETS; i++)
        reflected[i] = reflection_escape(&surface, &surface.facets[i]);
    for (size_t slice = 0; slice < GLASS_TABLE_SIZE; slice++) {
        float contrast = clamp_to(squared((float)slice / (GLASS_TABLE_SIZE - 1)), 5e-4f, 0.99f);
        float ior = (1 + contrast) / (1 - contrast);
        table[slice * GLASS_TABLE_SLICE + cell] = (float)glass_albedo(&surface, reflected, ior);
        table[(GLASS_TABLE_SIZE + slice) * GLASS_TABLE_SLICE + cell] =
            (float)glass_albedo(&surface, reflected, 1 / ior);
    }
}

static bool has_rough_glass(const Scene *scene)
{
    for (size_t i = 0; i < scene->materials.count; i++) {
        const Material *material = &scene->materials.items[i];
        if ((material->flags & MATERIAL_SOLID) && material->values.roughness > 0)
            return true;
    }
    return false;
}

static void fill_srgb_cell(void *context, size_t code)
{
    ((float *)context)[TABLE_SRGB + code] = linear_from_srgb((float)code / 255);
}

enum { SRGB, GGX, GLASS, SHEEN, ANISOTROPY, TABLE_COUNT };

static const struct {
    size_t first, end; // Floats.
    size_t cells;
    void (*fill_cell)(void *tables, size_t cell);
} recipes[TABLE_COUNT] = {
    [SRGB] = {.first = TABLE_SRGB,
              .end = TABLE_GGX_ALBEDO,
              .cells = 256,
              .fill_cell = fill_srgb_cell},
    [GGX] = {.first = TABLE_GGX_ALBEDO,
             .end = TABLE_GLASS_ALBEDO,
             .cells = (size_t)GGX_TABLE_SIZE * GGX_TABLE_SIZE,
             .fill_cell = fill_ggx_cell},
    [GLASS] = {.first = TABLE_GLASS_ALBEDO,
               .end = TABLE_SHEEN_ALBEDO,
               .cells = (size_t)GLASS_TABLE_SLICE,
               .fill_cell = fill_glass_cell},
    [SHEEN] = {.first = TABLE_SHEEN_ALBEDO,
               .end = TABLE_ANISOTROPY,
               .cells = (size_t)SHEEN_TABLE_SIZE * SHEEN_TABLE_SIZE,
               .fill_cell = fill_sheen_cell},
    [ANISOTROPY] = {.first = TABLE_ANISOTROPY,
                    .end = TABLE_FLOATS,
                    .cells = (size_t)ANISOTROPY_TABLE_FLOATS,
                    .fill_cell = fill_anisotropy_cell},
};

static unsigned needed_tables(const Packing *packing)
{
    unsigned needed = 1U << SRGB | 1U << GGX;
    needed |= has_rough_glass(packing->scene) ? 1U << GLASS : 0;
    needed |= packing->packed->features & FEATURE_SHEEN ? 1U << SHEEN : 0;
    needed |= packing->packed->features & FEATURE_ANISOTROPY ? 1U << ANISOTROPY : 0;
    return needed;
}

bool tables_update(Tables *tables, Packing *packing)
{
    unsigned needed = needed_tables(packing);
    if (needed == tables->packed)
        return true;
    if (!tables->values)
        tables->values = NEW_ARRAY(float, TABLE_FLOATS);
    float *packed = tables->values ? NEW_ARRAY(float, TABLE_FLOATS) : NULL;
    for (int table = 0; packed && table < TABLE_COUNT; table++) {
        if (!(needed >> table & 1))
            continue;
        if (!(tables->computed >> table & 1))
            parallel_for(recipes[table].cells, recipes[table].fill_cell, tables->values);
        size_t first = recipes[table].first;
        memcpy(packed + first, tables->values + first,
               (recipes[table].end - first) * sizeof(float));
    }
    tables->computed |= needed;
    tables->packed = needed;
    return chunked_replace(&packing->packed->common[SECTION_TABLES], packed, TABLE_FLOATS);
}

void tables_free(Tables *tables)
{
    free(tables->values);
}
