// Media. pbrt names those on both sides of a surface. Here solids nest, so only the inside counts.
#include "import/nanovdb/nanovdb.h"
#include "import/pbrt/pbrt.h"
#include "scene/shapes.h"

#define CAMERA_MEDIUM_REACH 1000 // In radii of the scene; pbrt's has no end.

// For each millimetre, as measured by Jensen, Marschner, Levoy and Hanrahan, "A Practical Model for
// Subsurface Light Transport", 2001.
static const struct {
    const char *name;
    Vec3 scattering, absorption;
} measured[] = {
    {"Wholemilk", {2.55, 3.21, 3.77}, {0.0011, 0.0024, 0.014}},
    {"Apple", {2.29, 2.39, 1.97}, {0.003, 0.0034, 0.046}},
    {"Chicken1", {0.15, 0.21, 0.38}, {0.015, 0.077, 0.19}},
    {"Chicken2", {0.19, 0.25, 0.32}, {0.018, 0.088, 0.2}},
    {"Cream", {7.38, 5.47, 3.15}, {0.0002, 0.0028, 0.0163}},
    {"Ketchup", {0.18, 0.07, 0.03}, {0.061, 0.97, 1.45}},
    {"Marble", {2.19, 2.62, 3}, {0.0021, 0.0041, 0.0071}},
    {"Potato", {0.68, 0.7, 0.55}, {0.0024, 0.009, 0.12}},
    {"Skimmilk", {0.7, 1.22, 1.9}, {0.0014, 0.0025, 0.0142}},
    {"Skin1", {0.74, 0.88, 1.01}, {0.032, 0.17, 0.48}},
    {"Skin2", {1.09, 1.59, 1.79}, {0.013, 0.07, 0.145}},
    {"Spectralon", {11.6, 20.4, 14.9}, {0, 0, 0}},
};

void pbrt_measured_medium(Pbrt *pbrt, const char *name, Vec3 *scattering, Vec3 *absorption)
{
    size_t i = 0;
    while (i < COUNT_OF(measured) && !is_text(name, measured[i].name))
        i++;
    if (i == COUNT_OF(measured))
        pbrt_approximate(pbrt, "the medium \"%.80s\", by whole milk", name);
    *scattering = measured[i % COUNT_OF(measured)].scattering;
    *absorption = measured[i % COUNT_OF(measured)].absorption;
}

static bool read_plain_grid(Pbrt *pbrt, SceneGrid *grid)
{
    Statement *statement = pbrt->statement;
    const double counts[3] = {parameter_number(statement, "nx", 1),
                              parameter_number(statement, "ny", 1),
                              parameter_number(statement, "nz", 1)};
    const PbrtParameter *density = parameter_array(statement, "density", 1);
    size_t count = density ? density->numbers.count : 0;
    uint32_t size[3];
    for (int axis = 0; axis < 3; axis++)
        size[axis] = (uint32_t)CLAMPED(counts[axis], 1, 1 << 20);
    if ((uint64_t)size[0] * size[1] * size[2] != count)
        return PBRT_FAIL(pbrt, "the grid has %zu densities; expected nx times ny times nz", count);
    Vec3 low = parameter_point(statement, "p0", vec3_all(0)),
         edges = vec3_subtract(parameter_point(statement, "p1", vec3_all(1)), low);
    Transform box = {
        .x = {edges.x, 0, 0}, .y = {0, edges.y, 0}, .z = {0, 0, edges.z}, .origin = low};
    float *values = NEW_ARRAY(float, count);
    bool ok =
        pbrt_check_memory(pbrt, values) && pbrt_check_limit(pbrt, LIMIT_VOXELS, (double)count);
    for (size_t i = 0; ok && values && i < count; i++)
        values[i] = (float)density->numbers.items[i];
    ok = ok &&
         pbrt_check(pbrt, scene_grid_from_array(grid, size, values, &box, pbrt->importer->error));
    free(values);
    return ok;
}

static bool read_nanovdb_grid(Pbrt *pbrt, SceneGrid *grid)
{
    const Importer *importer = pbrt->importer;
    const char *name = parameter_text(pbrt->statement, "filename", "");
    const char *grid_name = parameter_text(pbrt->statement, "gridname", "density");
    Buffer content;
    bool has_temperature = false;
    bool ok = pbrt_read_file(pbrt, name, false, &content) &&
              pbrt_check(pbrt, nanovdb_read(buffer_view(&content), grid_name, importer->options,
                                            grid, &has_temperature, importer->error) ||
                                   FAIL_AT(importer->error, "%.300s", name));
    buffer_free(&content);
    if (has_temperature)
        pbrt_leave_out(pbrt, "the glow of a temperature grid");
    return ok;
}

// Gives 1 + its index.
static uint32_t add_grid(Pbrt *pbrt, bool (*read)(Pbrt *pbrt, SceneGrid *grid))
{
    Scene *scene = pbrt->scene;
    if (!pbrt_check_memory(pbrt, LIST_PUSH(scene->grids, (SceneGrid){0})))
        return 0;
    SceneGrid *grid = &scene->grids.items[scene->grids.count - 1];
    Transform to_world = pbrt_transform_at(pbrt, &pbrt->state.transform, 0.5);
    if (read(pbrt, grid))
        grid->to_world = transform_compose(&to_world, &grid->to_world);
    return (uint32_t)scene->grids.count;
}

static Vec3 scaled_coefficient(Vec3 v, double scale)
{
    return (Vec3){fmin(fmax(v.x * scale, 0), 1e20), fmin(fmax(v.y * scale, 0), 1e20),
                  fmin(fmax(v.z * scale, 0), 1e20)};
}

static PbrtMedium read_coefficients(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    Vec3 scattering = pbrt_color(pbrt, "sigma_s", vec3_all(1)),
         absorption = pbrt_color(pbrt, "sigma_a", vec3_all(1));
    const char *preset = parameter_text(statement, "preset", NULL);
    if (preset)
        pbrt_measured_medium(pbrt, preset, &scattering, &absorption);
    double scale = parameter_number(statement, "scale", 1), g = parameter_number(statement, "g", 0);
    PbrtMedium medium = {.scattering = scaled_coefficient(scattering, scale),
                         .absorption = scaled_coefficient(absorption, scale),
                         .anisotropy = CLAMPED(g, -0.99, 0.99)};
    if (!parameter_named(statement, "Le"))
        return medium;
    const PbrtParameter *scales = parameter_array(statement, "Lescale", 1);
    double glow = scales && scales->numbers.count ? 0 : 1;
    for (size_t i = 0; scales && i < scales->numbers.count; i++)
        glow += scales->numbers.items[i] / (double)scales->numbers.count;
    if (scales && scales->numbers.count > 1)
        pbrt_approximate(pbrt, "a grid of Lescale, by its mean");
    medium.emission = scaled_coefficient(
        vec3_multiply(medium.absorption, pbrt_light_color(pbrt, "Le")), glow * pbrt_exposure(pbrt));
    pbrt->scene->preferences.has_lighting = true;
    return medium;
}

bool pbrt_read_medium(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    const char *name = statement_text(statement);
    if (!statement_parameters(statement))
        return false;
    const char *type = parameter_text(statement, "type", "");
    PbrtMedium medium = {0};
    bool is_plain = is_text(type, "uniformgrid"), has_grid = is_plain || is_text(type, "nanovdb");
    if (has_grid || is_text(type, "homogeneous"))
        medium = read_coefficients(pbrt);
    else
        pbrt_leave_out_type(pbrt, type);
    if (has_grid)
        medium.grid = add_grid(pbrt, is_plain ? read_plain_grid : read_nanovdb_grid);
    pbrt_leave_out_unused(pbrt, type);
    return pbrt_define(pbrt, NAME_MEDIUM, name, pbrt->media.count) &&
           pbrt_check_memory(pbrt, LIST_PUSH(pbrt->media, medium));
}

static uint32_t read_medium_name(Pbrt *pbrt)
{
    const char *name = statement_text(pbrt->statement);
    return name[0] ? pbrt_require(pbrt, NAME_MEDIUM, name) + 1 : 0;
}

bool pbrt_read_medium_interface(Pbrt *pbrt)
{
    pbrt->state.inside = read_medium_name(pbrt);
    pbrt->state.outside =
        statement_has_text(pbrt->statement) ? read_medium_name(pbrt) : pbrt->state.inside;
    return !pbrt->statement->has_failed;
}

void pbrt_fill_with_medium(PbrtMedium *medium, Material *material)
{
    material_set_medium(material, medium->scattering, medium->absorption);
    vec3_store(material->medium.emission, medium->emission);
    material->medium.anisotropy = (float)medium->anisotropy;
    material->medium.grid = medium->grid;
    material->flags |= MATERIAL_SOLID;
    medium->has_bounds |= material->flags & MATERIAL_BOUNDARY ||
                          material->values.transmission + material->values.translucency > 0;
}

// A camera within some shape finds its medium by itself.
bool pbrt_add_camera_medium(Pbrt *pbrt)
{
    Scene *scene = pbrt->scene;
    if (!pbrt->camera.medium || pbrt->media.items[pbrt->camera.medium - 1].has_bounds)
        return true;
    PbrtMedium *medium = &pbrt->media.items[pbrt->camera.medium - 1];
    if (medium->grid) {
        Material material = material_boundary();
        pbrt_fill_with_medium(medium, &material);
        return pbrt_check_memory(pbrt, scene_enclose_grid(scene, material));
    }
    if (vec3_largest(medium->emission) > 0)
        pbrt_leave_out(pbrt, "the emission of the camera's medium");
    SceneSummary summary;
    if (!pbrt_check_memory(pbrt, scene_summarize(scene, &summary)))
        return false;
    bounds_include(&summary.bounds, scene->cameras.items[0].position);
    scene->environment.fog =
        (Fog){.scattering = medium->scattering,
              .absorption = medium->absorption,
              .anisotropy = medium->anisotropy,
              .has_bounds = true,
              .bounds = bounds_grown(summary.bounds,
                                     CAMERA_MEDIUM_REACH * bounds_radius(summary.bounds))};
    return true;
}
