// The albedo tables of shared/tables.h, by quadrature over the visible normals.
#include "shared/tables.h"
#include "base/thread.h"
#include "pack/parts.h"
#include "shared/fresnel.h"

// A Fibonacci lattice over the spherical cap, denser toward its rim, where the steep facets are.
#define FACETS 377
#define FACET_STRIDE 233

typedef struct {
    Vec3 normal;
    double cosine; // With the view.
    double weight;
} Facet;

typedef struct {
    double alpha;
    Vec3 view;
    Facet facets[FACETS];
} Microsurface;

static double stretch(double alpha, Vec3 w)
{
    return vec3_length((Vec3){alpha * w.x, alpha * w.y, w.z});
}

static void microsurface_init(Microsurface *surface, size_t row, size_t column, size_t size)
{
    double roughness = (double)row / (double)(size - 1), root = (double)column / (double)(size - 1);
    double cosine = fmax(root * root, 1e-4), alpha = fmax(roughness * roughness, 1e-6);
    surface->alpha = alpha;
    surface->view = (Vec3){sqrt(1 - cosine * cosine), 0, cosine};
    Vec3 view = vec3_normalize((Vec3){alpha * surface->view.x, 0, cosine});
    for (int i = 0; i < FACETS; i++) {
        double place = (i + 0.5) / FACETS;
        double z = place * place * (1 + view.z) - view.z, radius = sqrt(1 - z * z);
        SineCosine angle =
            sine_cosine_of_turns(((float)(i * FACET_STRIDE % FACETS) + 0.5f) / FACETS);
        Vec3 normal = vec3_normalize((Vec3){alpha * (radius * angle.cosine + view.x),
                                            alpha * radius * angle.sine, z + view.z});
        surface->facets[i] = (Facet){normal, vec3_dot(normal, surface->view), 2 * place / FACETS};
    }
}

// G2 / G1, as ggx_escape in the kernels.
static double escape(const Microsurface *surface, Vec3 direction)
{
    double own = stretch(surface->alpha, surface->view), cosine = fabs(direction.z);
    return cosine * (surface->view.z + own) /
           (surface->view.z * stretch(surface->alpha, direction) + cosine * own);
}

static double reflection_escape(const Microsurface *surface, const Facet *facet)
{
    Vec3 direction = vec3_subtract(vec3_scale(facet->normal, 2 * facet->cosine), surface->view);
    return direction.z > 0 ? escape(surface, direction) : 0;
}

static void fill_ggx_row(void *context, size_t row)
{
    float *tables = context;
    for (size_t column = 0; column < GGX_TABLE_SIZE; column++) {
        Microsurface surface;
        microsurface_init(&surface, row, column, GGX_TABLE_SIZE);
        double total = 0, schlick = 0;
        for (const Facet *facet = surface.facets; facet < surface.facets + FACETS; facet++) {
            double kept = facet->weight * reflection_escape(&surface, facet);
            total += kept;
            schlick += kept * schlick_weight((float)facet->cosine);
        }
        tables[TABLE_GGX_ALBEDO + row * GGX_TABLE_SIZE + column] = (float)total;
        tables[TABLE_GGX_SCHLICK + row * GGX_TABLE_SIZE + column] = (float)schlick;
    }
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
    microsurface_init(&surface, cell / GLASS_TABLE_SIZE, cell % GLASS_TABLE_SIZE, GLASS_TABLE_SIZE);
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

bool pack_tables(Packing *packing, Error *error)
{
    float *tables = ALLOCATE_SECTION(packing, float, SECTION_TABLES, TABLE_FLOATS);
    if (!tables)
        return FAIL_MEMORY(error);
    for (int code = 0; code < 256; code++)
        tables[TABLE_SRGB + code] = linear_from_srgb((float)code / 255);
    parallel_for(GGX_TABLE_SIZE, fill_ggx_row, tables);
    if (has_rough_glass(packing->scene))
        parallel_for((size_t)GLASS_TABLE_SLICE, fill_glass_cell, tables);
    return true;
}
