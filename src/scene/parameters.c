// A table for each kind of item. A new parameter is a row here, and one in
// docs/building-scenes.md. Names are public, so none may change or go.
#include "scene/parameters_convert.h"
#include "scene/sky.h"

#define UNBOUNDED 1e30
// As a float, which is a little more, so that callers may pass either.
#define RIGHT_ANGLE ((double)(float)M_PI_2)

// What the values are.
#define NUMBERS(how_many, low, high) .count = (how_many), .least = (low), .most = (high)
#define FRACTIONS(how_many) NUMBERS(how_many, 0, 1)
#define SIGNED(how_many) NUMBERS(how_many, -UNBOUNDED, UNBOUNDED)
#define CHOICE(last, text) .type = PARAMETER_CHOICE, NUMBERS(1, 0, last), .choices = (text)
#define FLAG CHOICE(1, "0 or 1")

// Where they are kept.
#define FIELD(how, item, field) .accessor = &(how), .argument = offsetof(item, field)
#define VALUE(field) FIELD(access_floats, Material, values.field)
#define MATERIAL_FLAG(flag) FLAG, .accessor = &access_material_flag, .argument = (flag)
#define MEDIUM(field) FIELD(access_floats, Material, medium.field)
#define HIDDEN_FROM(rays) FLAG, .accessor = &access_hidden_from, .argument = (rays)
#define REFERENCE(kind, item, field)                                                               \
    .type = (kind), .count = 1, FIELD(access_reference, item, field)
#define LIGHT_GROUP(item) CHOICE(MOST_LIGHT_GROUPS, "0 to 8"), FIELD(access_word, item, light_group)
#define TEXTURE(slot)                                                                              \
    .type = PARAMETER_TEXTURE, .count = 1, .accessor = &access_material_texture, .argument = (slot)

#define ROWS(item, array) .rows = (array), .count = COUNT_OF(array), .item_bytes = sizeof(item)

static const Parameter object_rows[] = {
    {"mesh", .type = PARAMETER_MESH, .count = 1, .accessor = &access_object_mesh},
    {"transform", SIGNED(16), .accessor = &access_object_transform},
    {"hidden", FLAG, .accessor = &access_object_hidden},
    {"instanced", FLAG, FIELD(access_bool, Object, instanced)},
    {"hidden_from_camera", HIDDEN_FROM(RAYS_CAMERA)},
    {"hidden_from_shadows", HIDDEN_FROM(RAYS_SHADOW)},
    {"hidden_from_reflections", HIDDEN_FROM(RAYS_REFLECTION)},
    {"shutter_open", REFERENCE(PARAMETER_OBJECT, Object, shutter_poses[0])},
    {"shutter_close", REFERENCE(PARAMETER_OBJECT, Object, shutter_poses[1])},
};

const ParameterTable object_parameters = {.noun = "object", ROWS(Object, object_rows)};

const ParameterTable mesh_parameters = {.noun = "mesh", .item_bytes = sizeof(Mesh)};

_Static_assert(offsetof(MaterialValues, alpha) ==
                   offsetof(MaterialValues, base_color) + 3 * sizeof(float),
               "base_color's fourth value is the alpha");

static const Parameter material_rows[] = {
    {"base_color", FRACTIONS(4), VALUE(base_color)},
    {"metallic", FRACTIONS(1), VALUE(metallic)},
    {"roughness", FRACTIONS(1), VALUE(roughness)},
    {"emissive", NUMBERS(3, 0, UNBOUNDED), VALUE(emission)},
    {"normal_scale", NUMBERS(1, -1e6, 1e6), VALUE(normal_scale)},
    {"alpha_mode", CHOICE(ALPHA_MODE_BLEND, "0 (opaque), 1 (mask) or 2 (blend)"),
     .accessor = &access_alpha_mode},
    {"alpha_cutoff", NUMBERS(1, 0, UNBOUNDED), FIELD(access_floats, Material, alpha_cutoff)},
    {"double_sided", MATERIAL_FLAG(MATERIAL_DOUBLE_SIDED)},
    {"cull_back_faces", MATERIAL_FLAG(MATERIAL_CULLED)},
    {"unlit", MATERIAL_FLAG(MATERIAL_UNLIT)},
    {"shadow_catcher", MATERIAL_FLAG(MATERIAL_CATCHER)},
    {"light_group", LIGHT_GROUP(Material)},
    {"specular", FRACTIONS(1), VALUE(specular)},
    {"specular_color", NUMBERS(3, 0, 1e6), VALUE(specular_color)},
    {"ior", NUMBERS(1, 0, 100), VALUE(ior)},
    {"transmission", FRACTIONS(1), VALUE(transmission)},
    {"solid", MATERIAL_FLAG(MATERIAL_SOLID)},
    {"attenuation", NUMBERS(4, 0, UNBOUNDED), .accessor = &access_attenuation},
    {"dispersion", NUMBERS(1, 0, 100), VALUE(dispersion)},
    {"diffuse_transmission", FRACTIONS(1), VALUE(translucency)},
    {"diffuse_transmission_color", FRACTIONS(3), VALUE(translucency_color)},
    {"clearcoat", FRACTIONS(1), VALUE(coat)},
    {"clearcoat_roughness", FRACTIONS(1), VALUE(coat_roughness)},
    {"clearcoat_normal_scale", NUMBERS(1, -1e6, 1e6), VALUE(coat_normal_scale)},
    {"sheen_color", FRACTIONS(3), VALUE(sheen_color)},
    {"sheen_roughness", FRACTIONS(1), VALUE(sheen_roughness)},
    {"anisotropy_strength", FRACTIONS(1), VALUE(anisotropy)},
    {"anisotropy_rotation", SIGNED(1), .accessor = &access_anisotropy_rotation},
    {"iridescence", FRACTIONS(1), VALUE(iridescence)},
    {"iridescence_ior", NUMBERS(1, 1, 100), VALUE(film_ior)},
    {"iridescence_thickness_minimum", NUMBERS(1, 0, 1e5), VALUE(film_thinnest_nm)},
    {"iridescence_thickness_maximum", NUMBERS(1, 0, 1e5), VALUE(film_thickest_nm)},
    {"scattering", NUMBERS(3, 0, UNBOUNDED), MEDIUM(scattering)},
    {"scattering_anisotropy", NUMBERS(1, -0.99, 0.99), MEDIUM(anisotropy)},
    {"volume_emission", NUMBERS(3, 0, UNBOUNDED), MEDIUM(emission)},
    {"volume_only", MATERIAL_FLAG(MATERIAL_BOUNDARY)},
    {"subsurface", FRACTIONS(1), MEDIUM(subsurface)},
    {"subsurface_color", FRACTIONS(3), MEDIUM(subsurface_color)},
    {"subsurface_radius", NUMBERS(3, 0, UNBOUNDED), MEDIUM(subsurface_radius)},
    {"base_color_texture", TEXTURE(SLOT_BASE_COLOR)},
    {"alpha_texture", TEXTURE(SLOT_ALPHA)},
    {"metallic_roughness_texture", TEXTURE(SLOT_METALLIC_ROUGHNESS)},
    {"metallic_texture", TEXTURE(SLOT_METALLIC)},
    {"roughness_texture", TEXTURE(SLOT_ROUGHNESS)},
    {"emissive_texture", TEXTURE(SLOT_EMISSION)},
    {"normal_texture", TEXTURE(SLOT_NORMAL)},
    {"specular_texture", TEXTURE(SLOT_SPECULAR)},
    {"specular_color_texture", TEXTURE(SLOT_SPECULAR_COLOR)},
    {"specular_glossiness_texture", TEXTURE(SLOT_SPECULAR_GLOSSINESS)},
    {"transmission_texture", TEXTURE(SLOT_TRANSMISSION)},
    {"diffuse_transmission_texture", TEXTURE(SLOT_TRANSLUCENCY)},
    {"diffuse_transmission_color_texture", TEXTURE(SLOT_TRANSLUCENCY_COLOR)},
    {"clearcoat_texture", TEXTURE(SLOT_COAT)},
    {"clearcoat_roughness_texture", TEXTURE(SLOT_COAT_ROUGHNESS)},
    {"clearcoat_normal_texture", TEXTURE(SLOT_COAT_NORMAL)},
    {"sheen_color_texture", TEXTURE(SLOT_SHEEN_COLOR)},
    {"sheen_roughness_texture", TEXTURE(SLOT_SHEEN_ROUGHNESS)},
    {"anisotropy_texture", TEXTURE(SLOT_ANISOTROPY)},
    {"iridescence_texture", TEXTURE(SLOT_IRIDESCENCE)},
    {"iridescence_thickness_texture", TEXTURE(SLOT_FILM_THICKNESS)},
};

// No file gives these mixes. Light samples and scattered rays would disagree about them.
static bool check_material(const void *item, Error *error)
{
    const Material *material = item;
    bool emits = material_emits(material);
    if (material->flags & MATERIAL_UNLIT && emits)
        return FAIL(error, STATUS_USAGE, "an unlit material cannot also be emissive");
    if (material->flags & MATERIAL_CULLED &&
        (emits || material->flags & (MATERIAL_DOUBLE_SIDED | MATERIAL_SOLID)))
        return FAIL(error, STATUS_USAGE,
                    "a material with cull_back_faces cannot also be double_sided, solid or "
                    "emissive");
    return true;
}

const ParameterTable material_parameters = {
    .noun = "material", ROWS(Material, material_rows), .check = check_material};

#define WRAP CHOICE(WRAP_MIRROR, "0 (repeat), 1 (clamp) or 2 (mirror)")
_Static_assert(WRAP_REPEAT == 0 && WRAP_CLAMP == 1 && WRAP_MIRROR == 2, "these are public");

static const Parameter texture_rows[] = {
    {"wrap_s", WRAP, FIELD(access_byte, Texture, wrap[0])},
    {"wrap_t", WRAP, FIELD(access_byte, Texture, wrap[1])},
    {"filter", CHOICE(1, "0 (linear) or 1 (nearest)"), FIELD(access_byte, Texture, nearest)},
    {"uv_set", CHOICE(1, "0 or 1"), FIELD(access_byte, Texture, uv_set)},
    {"uv_transform", SIGNED(5), .accessor = &access_uv_transform},
};

const ParameterTable texture_parameters = {.noun = "texture", ROWS(Texture, texture_rows)};

static bool needs_spot(const void *item, Error *error)
{
    if (light_type(item) != LIGHT_TYPE_SPOT)
        return FAIL(error, STATUS_USAGE, "only a spot light has it; set type to 1 first");
    return true;
}

static const Parameter light_rows[] = {
    {"type",
     CHOICE(LIGHT_TYPE_SPHERE,
            "0 (point), 1 (spot), 2 (directional), 3 (rectangle), 4 (disc) or 5 (sphere)"),
     .accessor = &access_light_type},
    {"position", SIGNED(3), FIELD(access_doubles, SceneLight, position)},
    {"direction", SIGNED(3), .accessor = &access_light_direction},
    {"intensity", NUMBERS(3, 0, UNBOUNDED), FIELD(access_doubles, SceneLight, intensity)},
    {"range", NUMBERS(1, 0, UNBOUNDED), FIELD(access_doubles, SceneLight, range)},
    {"inner_cone_angle", NUMBERS(1, 0, RIGHT_ANGLE),
     FIELD(access_cone_angle, SceneLight, cos_inner), .applies = needs_spot},
    {"outer_cone_angle", NUMBERS(1, 0, RIGHT_ANGLE),
     FIELD(access_cone_angle, SceneLight, cos_outer), .applies = needs_spot},
    {"hidden", FLAG, FIELD(access_bool, SceneLight, hidden)},
    {"radius", NUMBERS(1, 0, UNBOUNDED), FIELD(access_doubles, SceneLight, radius)},
    {"size", NUMBERS(2, 0, UNBOUNDED), FIELD(access_doubles, SceneLight, size)},
    {"angle", NUMBERS(1, 0, 2 * RIGHT_ANGLE), FIELD(access_doubles, SceneLight, angle)},
    {"across", SIGNED(3), FIELD(access_doubles, SceneLight, across)},
    {"temperature", NUMBERS(1, 0, 40000), FIELD(access_doubles, SceneLight, temperature)},
    {"profile_texture", REFERENCE(PARAMETER_TEXTURE, SceneLight, profile)},
    {"visible", FLAG, FIELD(access_bool, SceneLight, is_seen)},
    {"light_group", LIGHT_GROUP(SceneLight)},
};

const ParameterTable light_parameters = {.noun = "light", ROWS(SceneLight, light_rows)};

static bool needs_perspective(const void *item, Error *error)
{
    if (((const Camera *)item)->orthographic)
        return FAIL(error, STATUS_USAGE, "only a perspective camera has it; set type to 0 first");
    return true;
}

static bool needs_orthographic(const void *item, Error *error)
{
    if (!((const Camera *)item)->orthographic)
        return FAIL(error, STATUS_USAGE, "only an orthographic camera has it; set type to 1 first");
    return true;
}

static const Parameter camera_rows[] = {
    {"type", CHOICE(1, "0 (perspective) or 1 (orthographic)"), .accessor = &access_camera_type},
    {"position", SIGNED(3), FIELD(access_doubles, Camera, position)},
    {"orientation", SIGNED(6), .accessor = &access_camera_orientation},
    {"yfov", NUMBERS(1, 1e-9, 3.1415), .accessor = &access_yfov, .applies = needs_perspective},
    {"ymag", NUMBERS(1, 1 / UNBOUNDED, UNBOUNDED), FIELD(access_doubles, Camera, half_height),
     .applies = needs_orthographic},
    {"aspect_ratio", NUMBERS(1, 0, 1e6), FIELD(access_doubles, Camera, aspect)},
    {"lens_radius", NUMBERS(1, 0, UNBOUNDED), FIELD(access_doubles, Camera, lens_radius)},
    {"focus_distance", NUMBERS(1, 0, UNBOUNDED), FIELD(access_doubles, Camera, focus_distance)},
    {"shift", NUMBERS(2, -100, 100), FIELD(access_doubles, Camera, shift)},
    {"panorama", FLAG, FIELD(access_bool, Camera, panorama)},
    {"shutter_poses", SIGNED(18), .accessor = &access_camera_poses},
};

const ParameterTable camera_parameters = {.noun = "camera", ROWS(Camera, camera_rows)};

static const Parameter environment_rows[] = {
    {"color", NUMBERS(3, 0, UNBOUNDED), FIELD(access_doubles, Environment, color)},
    {"rotation", SIGNED(1), .accessor = &access_environment_rotation},
    {"sky", FLAG, FIELD(access_bool, Environment, sky.exists)},
    {"sun_azimuth", NUMBERS(1, -100, 100), FIELD(access_doubles, Environment, sky.azimuth)},
    {"sun_elevation", NUMBERS(1, 0, RIGHT_ANGLE),
     FIELD(access_doubles, Environment, sky.elevation)},
    {"turbidity", NUMBERS(1, LEAST_TURBIDITY, MOST_TURBIDITY),
     FIELD(access_doubles, Environment, sky.turbidity)},
    {"fog_scattering", NUMBERS(3, 0, UNBOUNDED),
     FIELD(access_doubles, Environment, fog.scattering)},
    {"fog_absorption", NUMBERS(3, 0, UNBOUNDED),
     FIELD(access_doubles, Environment, fog.absorption)},
    {"fog_anisotropy", NUMBERS(1, -0.99, 0.99), FIELD(access_doubles, Environment, fog.anisotropy)},
};

const ParameterTable environment_parameters = {.noun = "environment",
                                               ROWS(Environment, environment_rows)};
