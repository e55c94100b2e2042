// pbrt's materials, as the nearest of glTF's.
#include "image/spectrum.h"
#include "import/pbrt/pbrt.h"

#define DEFAULT_IOR 1.5

static PbrtMaterial matte(PbrtValue color)
{
    PbrtMaterial result = {.material = material_plastic(vec3_all(1), 1), .color = color};
    result.material.values.specular = 0;
    return result;
}

static double read_mean(Pbrt *pbrt, const char *name, double fallback)
{
    return vec3_luminance(pbrt_value_mean(pbrt, pbrt_float_value(pbrt, name, fallback)));
}

// Solids nest here, so an index under 1, which is that of a bubble, becomes that of air.
static float read_ior(Pbrt *pbrt, const char *name, double fallback)
{
    double ior = read_mean(pbrt, name, fallback);
    if (ior < 0.9999)
        pbrt_approximate(pbrt, "a refractive index under 1, by air within the solid around it");
    return (float)fmin(fmax(ior, 1), 100);
}

// The names are those of the roughness, and of its two parts.
static void read_roughness(Pbrt *pbrt, const char *const names[3], int slot, Material *material)
{
    bool remaps = parameter_number(pbrt->statement, "remaproughness", 1) != 0;
    PbrtValue both = pbrt_float_value(pbrt, names[0], 0), parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] = parameter_named(pbrt->statement, names[1 + i])
                       ? pbrt_float_value(pbrt, names[1 + i], 0)
                       : both;
    int smoother = parts[1].factor.y < parts[0].factor.y;
    pbrt_set_slot(pbrt, material, slot, parts[smoother], remaps);
    if (parts[0].map || parts[1].map || parts[0].factor.y == parts[1].factor.y ||
        slot != SLOT_ROUGHNESS)
        return;
    // glTF widens the distribution along a direction, toward 1 by the square of its anisotropy.
    MaterialValues *values = &material->values;
    double narrow = (double)values->roughness * values->roughness,
           wide = fmin(fmax(parts[!smoother].factor.y, 0), 1);
    values->anisotropy =
        (float)sqrt(fmax((remaps ? sqrt(wide) : wide) - narrow, 0) / fmax(1 - narrow, 1e-6));
    values->anisotropy_direction[0] = (float)smoother;
    values->anisotropy_direction[1] = (float)!smoother;
}

static const char *const plain_roughness[3] = {"roughness", "uroughness", "vroughness"};

static PbrtMaterial read_diffuse(Pbrt *pbrt)
{
    return matte(pbrt_value(pbrt, "reflectance", vec3_all(0.5)));
}

static PbrtMaterial read_coated_diffuse(Pbrt *pbrt)
{
    PbrtMaterial result = read_diffuse(pbrt);
    double ior = result.material.values.ior = read_ior(pbrt, "eta", DEFAULT_IOR);
    result.material.values.specular = 1;
    read_roughness(pbrt, plain_roughness, SLOT_ROUGHNESS, &result.material);
    // Egan and Hilgeman's fit, from "Optical Properties of Inhomogeneous Materials", 1979.
    result.coat_reflectance = fmin(-1.44 / (ior * ior) + 0.71 / ior + 0.668 + 0.0636 * ior, 0.99);
    return result;
}

static double normal_reflectance(double eta, double k)
{
    return ((eta - 1) * (eta - 1) + k * k) / fmax((eta + 1) * (eta + 1) + k * k, 1e-9);
}

static PbrtMaterial read_metal(Pbrt *pbrt, const char *eta_name, const char *k_name,
                               double outer_ior)
{
    Vec3 eta, k;
    pbrt_named_spectrum("metal-Cu-eta", &eta);
    pbrt_named_spectrum("metal-Cu-k", &k);
    eta = vec3_scale(pbrt_value_mean(pbrt, pbrt_value(pbrt, eta_name, eta)), 1 / outer_ior);
    k = vec3_scale(pbrt_value_mean(pbrt, pbrt_value(pbrt, k_name, k)), 1 / outer_ior);
    Vec3 color = {normal_reflectance(eta.x, k.x), normal_reflectance(eta.y, k.y),
                  normal_reflectance(eta.z, k.z)};
    PbrtMaterial result = {.material = material_plastic(vec3_all(1), 0),
                           .color = pbrt_value(pbrt, "reflectance", color)};
    result.material.values.metallic = 1;
    return result;
}

static PbrtMaterial read_conductor(Pbrt *pbrt)
{
    PbrtMaterial result = read_metal(pbrt, "eta", "k", 1);
    read_roughness(pbrt, plain_roughness, SLOT_ROUGHNESS, &result.material);
    return result;
}

static PbrtMaterial read_coated_conductor(Pbrt *pbrt)
{
    static const char *const base[3] = {"conductor.roughness", "conductor.uroughness",
                                        "conductor.vroughness"};
    static const char *const coat[3] = {"interface.roughness", "interface.uroughness",
                                        "interface.vroughness"};
    PbrtMaterial result = read_metal(pbrt, "conductor.eta", "conductor.k",
                                     read_ior(pbrt, "interface.eta", DEFAULT_IOR));
    result.material.values.coat = 1;
    read_roughness(pbrt, base, SLOT_ROUGHNESS, &result.material);
    read_roughness(pbrt, coat, SLOT_COAT_ROUGHNESS, &result.material);
    return result;
}

static PbrtMaterial read_thin_dielectric(Pbrt *pbrt)
{
    PbrtMaterial result = {.material = material_plastic(vec3_all(1), 0),
                           .color = {.factor = {1, 1, 1}}};
    result.material.values.transmission = 1;
    result.material.values.ior = read_ior(pbrt, "eta", DEFAULT_IOR);
    return result;
}

static PbrtMaterial read_dielectric(Pbrt *pbrt)
{
    PbrtMaterial result = read_thin_dielectric(pbrt);
    result.material.flags |= MATERIAL_SOLID;
    result.material.values.dispersion = (float)pbrt_dispersion(pbrt, "eta");
    read_roughness(pbrt, plain_roughness, SLOT_ROUGHNESS, &result.material);
    return result;
}

static PbrtMaterial read_diffuse_transmission(Pbrt *pbrt)
{
    PbrtValue reflected = pbrt_value(pbrt, "reflectance", vec3_all(0.25));
    PbrtValue passed = pbrt_value(pbrt, "transmittance", vec3_all(0.25));
    double scale = parameter_number(pbrt->statement, "scale", 1);
    double front = vec3_largest(pbrt_value_mean(pbrt, reflected)),
           back = vec3_largest(pbrt_value_mean(pbrt, passed));
    double share = back > 0 ? back / (fmax(front, 0) + back) : 0;
    reflected.factor = vec3_scale(reflected.factor, scale / fmax(1 - share, 1e-9));
    passed.factor = vec3_scale(passed.factor, scale / fmax(share, 1e-9));
    PbrtMaterial result = matte(reflected);
    result.material.values.translucency = (float)share;
    pbrt_set_slot(pbrt, &result.material, SLOT_TRANSLUCENCY_COLOR, passed, 0);
    return result;
}

static PbrtMaterial read_subsurface(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    PbrtMaterial result = {.material = material_plastic(vec3_all(1), 0),
                           .color = {.factor = {1, 1, 1}}};
    MediumValues *medium = &result.material.medium;
    Vec3 scattering, absorption;
    pbrt_measured_medium(pbrt, parameter_text(statement, "name", "Wholemilk"), &scattering,
                         &absorption);
    scattering = pbrt_value_mean(pbrt, pbrt_value(pbrt, "sigma_s", scattering));
    absorption = pbrt_value_mean(pbrt, pbrt_value(pbrt, "sigma_a", absorption));
    double scale = parameter_number(statement, "scale", 1), g = parameter_number(statement, "g", 0);
    bool has_color = parameter_named(statement, "reflectance");
    PbrtValue color = pbrt_value(pbrt, "reflectance", vec3_all(1));
    if (color.map)
        pbrt_approximate(pbrt, "a textured subsurface reflectance, by its mean");
    Vec3 mean = pbrt_value_mean(pbrt, color),
         free_path = pbrt_value_mean(pbrt, pbrt_value(pbrt, "mfp", vec3_all(1)));
    medium->subsurface = 1;
    medium->anisotropy = (float)CLAMPED(g, -0.99, 0.99);
    for (int c = 0; c < 3; c++) {
        double scattered = fmax(vec3_component(scattering, c), 0);
        double extinction = fmax(scattered + fmax(vec3_component(absorption, c), 0), 1e-20);
        double brightness =
            has_color ? vec3_component(mean, c)
                      : multiple_scattering_albedo(scattered / extinction, medium->anisotropy);
        double radius = has_color ? scale * vec3_component(free_path, c) : 1 / (scale * extinction);
        medium->subsurface_color[c] = (float)fmin(fmax(brightness, 0), 1);
        medium->subsurface_radius[c] = (float)fmin(fmax(radius, 0), 1e20);
    }
    result.material.values.ior = read_ior(pbrt, "eta", 1.33);
    read_roughness(pbrt, plain_roughness, SLOT_ROUGHNESS, &result.material);
    return result;
}

static PbrtMaterial read_interface(Pbrt *pbrt)
{
    (void)pbrt;
    return (PbrtMaterial){.material = material_boundary()};
}

static bool is_matte(const Material *material)
{
    return material->values.specular == 0 && material->values.translucency == 0;
}

// Their colours mix from point to point, and the rest by the mean amount.
static PbrtMaterial read_mix(Pbrt *pbrt)
{
    const PbrtParameter *names = parameter_named(pbrt->statement, "materials");
    if (!names || names->texts.count != 2) {
        statement_report(pbrt->statement, "a mix needs the names of two materials");
        return matte((PbrtValue){0});
    }
    PbrtMaterial parts[2];
    for (int i = 0; i < 2; i++) {
        uint32_t index = pbrt_require(pbrt, NAME_MATERIAL, names->texts.items[i]);
        parts[i] = pbrt->materials.items[index == NO_INDEX ? 0 : index];
    }
    PbrtValue amount = pbrt_float_value(pbrt, "amount", 0.5);
    float share = (float)fmin(fmax(pbrt_value_mean(pbrt, amount).y, 0), 1);
    PbrtMaterial result = parts[share > 0.5f];
    const MaterialValues *a = &parts[0].material.values, *b = &parts[1].material.values;
    if (!is_matte(&parts[0].material) || !is_matte(&parts[1].material))
        pbrt_approximate(pbrt, "a mix of materials that are not both diffuse, by one between them");
    MaterialValues *values = &result.material.values;
    values->metallic = a->metallic + share * (b->metallic - a->metallic);
    values->transmission = a->transmission + share * (b->transmission - a->transmission);
    values->specular = a->specular + share * (b->specular - a->specular);
    values->roughness = a->specular == 0   ? b->roughness
                        : b->specular == 0 ? a->roughness
                                           : a->roughness + share * (b->roughness - a->roughness);
    result.color = pbrt_mix(pbrt, parts[0].color, parts[1].color, amount);
    return result;
}

static const struct {
    const char *type;
    PbrtMaterial (*read)(Pbrt *pbrt);
} readers[] = {
    {"diffuse", read_diffuse},
    {"coateddiffuse", read_coated_diffuse},
    {"conductor", read_conductor},
    {"coatedconductor", read_coated_conductor},
    {"dielectric", read_dielectric},
    {"thindielectric", read_thin_dielectric},
    {"diffusetransmission", read_diffuse_transmission},
    {"subsurface", read_subsurface},
    {"mix", read_mix},
    {"interface", read_interface},
    {"none", read_interface},
    {"", read_interface},
};

static void read_relief(Pbrt *pbrt, PbrtMaterial *result)
{
    const char *name = parameter_text(pbrt->statement, "normalmap", NULL);
    PbrtValue height = pbrt_float_value(pbrt, "displacement", 0);
    PbrtMap map;
    if (name && pbrt_load_map(pbrt, name, "linear", &map) && map.image.rgba) {
        pbrt_set_slot(pbrt, &result->material, SLOT_NORMAL, pbrt_add_map(pbrt, &map), 0);
        result->material.values.normal_scale = 1;
    } else if (height.map) {
        result->bump_slope = pbrt_set_bump(pbrt, &result->material, height);
    }
}

static bool add_material(Pbrt *pbrt, const char *type, const char *name)
{
    size_t i = 0;
    while (i < COUNT_OF(readers) && !is_text(type, readers[i].type))
        i++;
    if (i == COUNT_OF(readers))
        pbrt_leave_out_type(pbrt, type);
    PbrtMaterial material = readers[i % COUNT_OF(readers)].read(pbrt);
    read_relief(pbrt, &material);
    // These steer pbrt's own walk through a coat.
    parameter_named(pbrt->statement, "maxdepth");
    parameter_named(pbrt->statement, "nsamples");
    parameter_named(pbrt->statement, "remaproughness");
    pbrt_leave_out_unused(pbrt, type);
    material.name = name ? strdup(name) : NULL;
    bool has_room = (!name || material.name) && LIST_PUSH(pbrt->materials, material);
    if (!has_room)
        free(material.name);
    return pbrt_check_memory(pbrt, has_room);
}

bool pbrt_add_default_material(Pbrt *pbrt)
{
    return add_material(pbrt, "diffuse", NULL);
}

bool pbrt_read_material(Pbrt *pbrt)
{
    const char *type = statement_text(pbrt->statement);
    pbrt->state.material = (uint32_t)pbrt->materials.count;
    return statement_parameters(pbrt->statement) && add_material(pbrt, type, NULL);
}

bool pbrt_read_named_material(Pbrt *pbrt)
{
    const char *name = statement_text(pbrt->statement);
    if (!statement_parameters(pbrt->statement))
        return false;
    const char *type = parameter_text(pbrt->statement, "type", NULL);
    if (!type)
        return PBRT_FAIL(pbrt, "the material \"%.200s\" has no \"string type\"", name);
    return add_material(pbrt, type, name) &&
           pbrt_define(pbrt, NAME_MATERIAL, name, pbrt->materials.count - 1);
}
