// Each conversion rounds as the glTF importer's does, so that both give the same film. Setters use
// only exact maths; getters do not reach the film.
#include "scene/parameters_convert.h"

#include <string.h>

#include "shared/exact_math.h"

#define UNUSED __attribute__((unused))
#define GETTER(name)                                                                               \
    static void name(const Parameter *parameter UNUSED, const void *item, double *values)
#define SETTER(name)                                                                               \
    static void name(const Parameter *parameter UNUSED, void *item, const double *values)

// Devices may flush denormals, so products of factors must stay clear of them.
static float flushed(double value)
{
    return fabs(value) < 0x1p-60 ? 0 : (float)value;
}

static SineCosine turn_of(double radians)
{
    return sine_cosine((float)fmod(radians, 2 * M_PI));
}

static Vec3 read_vector(const double values[3])
{
    return (Vec3){values[0], values[1], values[2]};
}

static void write_vector(double values[3], Vec3 vector)
{
    for (int axis = 0; axis < 3; axis++)
        values[axis] = vec3_component(vector, axis);
}

static bool check_direction(const Parameter *parameter, const double *values, Error *error)
{
    if (vec3_length(read_vector(values)) == 0)
        return FAIL(error, STATUS_USAGE, "%s: the direction is zero; expected one of any length",
                    parameter->name);
    return true;
}

// Plain fields

static const void *field_of(const Parameter *parameter, const void *item)
{
    return (const char *)item + parameter->argument;
}

static void *field_to_set(const Parameter *parameter, void *item)
{
    return (char *)item + parameter->argument;
}

GETTER(get_floats)
{
    const float *field = field_of(parameter, item);
    for (size_t i = 0; i < parameter->count; i++)
        values[i] = field[i];
}

SETTER(set_floats)
{
    float *field = field_to_set(parameter, item);
    for (size_t i = 0; i < parameter->count; i++)
        field[i] = flushed(values[i]);
}

GETTER(get_doubles)
{
    memcpy(values, field_of(parameter, item), parameter->count * sizeof *values);
}

SETTER(set_doubles)
{
    memcpy(field_to_set(parameter, item), values, parameter->count * sizeof *values);
}

GETTER(get_byte)
{
    *values = *(const uint8_t *)field_of(parameter, item);
}

SETTER(set_byte)
{
    *(uint8_t *)field_to_set(parameter, item) = (uint8_t)*values;
}

GETTER(get_bool)
{
    *values = *(const bool *)field_of(parameter, item);
}

SETTER(set_bool)
{
    *(bool *)field_to_set(parameter, item) = *values != 0;
}

GETTER(get_reference)
{
    *values = *(const uint32_t *)field_of(parameter, item) - 1;
}

SETTER(set_reference)
{
    *(uint32_t *)field_to_set(parameter, item) = (uint32_t)*values + 1;
}

const ParameterAccessor access_reference = {.get = get_reference, .set = set_reference};
const ParameterAccessor access_floats = {.get = get_floats, .set = set_floats};
const ParameterAccessor access_doubles = {.get = get_doubles, .set = set_doubles};
const ParameterAccessor access_byte = {.get = get_byte, .set = set_byte};
const ParameterAccessor access_bool = {.get = get_bool, .set = set_bool};

// Objects

// An object without a mesh is always `hidden`. This in place of NO_INDEX says that it is so only
// for want of one.
#define AWAITS_MESH (NO_INDEX - 1)

static uint32_t object_mesh(const Object *object)
{
    return object->mesh == AWAITS_MESH ? NO_INDEX : object->mesh;
}

static bool object_asks_to_hide(const Object *object)
{
    return object->hidden && object->mesh != AWAITS_MESH;
}

static void object_update(Object *object, uint32_t mesh, bool hidden)
{
    object->mesh = mesh == NO_INDEX && !hidden ? AWAITS_MESH : mesh;
    object->hidden = hidden || mesh == NO_INDEX;
}

Object object_default(void)
{
    return (Object){.mesh = AWAITS_MESH, .transform = TRANSFORM_IDENTITY, .hidden = true};
}

GETTER(get_mesh)
{
    *values = object_mesh(item);
}

SETTER(set_mesh)
{
    object_update(item, (uint32_t)*values, object_asks_to_hide(item));
}

GETTER(get_hidden)
{
    *values = object_asks_to_hide(item);
}

SETTER(set_hidden)
{
    object_update(item, object_mesh(item), *values != 0);
}

GETTER(get_transform)
{
    const Transform *transform = &((const Object *)item)->transform;
    const Vec3 columns[4] = {transform->x, transform->y, transform->z, transform->origin};
    for (size_t column = 0; column < 4; column++) {
        write_vector(values + 4 * column, columns[column]);
        values[4 * column + 3] = column == 3;
    }
}

SETTER(set_transform)
{
    ((Object *)item)->transform = transform_from_matrix(values);
}

// This catches a matrix that is given by rows. Products and inverses of floats are a little off.
static bool check_transform(const Parameter *parameter, const double *values, Error *error)
{
    if (fabs(values[3]) + fabs(values[7]) + fabs(values[11]) + fabs(values[15] - 1) > 1e-4)
        return FAIL(error, STATUS_USAGE,
                    "%s: its last row is %g %g %g %g; expected 0 0 0 1, in a matrix by columns",
                    parameter->name, values[3], values[7], values[11], values[15]);
    return true;
}

GETTER(get_hidden_from)
{
    *values = (((const Object *)item)->hidden_from & parameter->argument) != 0;
}

SETTER(set_hidden_from)
{
    uint8_t *rays = &((Object *)item)->hidden_from;
    *rays = (uint8_t)(*values != 0 ? *rays | parameter->argument : *rays & ~parameter->argument);
}

const ParameterAccessor access_hidden_from = {.get = get_hidden_from, .set = set_hidden_from};
const ParameterAccessor access_object_mesh = {.get = get_mesh, .set = set_mesh};
const ParameterAccessor access_object_hidden = {.get = get_hidden, .set = set_hidden};
const ParameterAccessor access_object_transform = {
    .get = get_transform, .set = set_transform, .check = check_transform};

// Materials

static void set_bits(uint32_t *word, uint32_t bits, bool on)
{
    *word = on ? *word | bits : *word & ~bits;
}

GETTER(get_flag)
{
    *values = (((const Material *)item)->flags & parameter->argument) != 0;
}

SETTER(set_flag)
{
    set_bits(&((Material *)item)->flags, (uint32_t)parameter->argument, *values != 0);
}

GETTER(get_texture)
{
    const Material *material = item;
    size_t slot = parameter->argument;
    *values = material->texture_mask >> slot & 1 ? material->textures[slot] : NO_INDEX;
}

SETTER(set_texture)
{
    Material *material = item;
    size_t slot = parameter->argument;
    uint32_t texture = (uint32_t)*values;
    set_bits(&material->texture_mask, 1U << slot, texture != NO_INDEX);
    material->textures[slot] = texture != NO_INDEX ? texture : 0;
}

GETTER(get_alpha_mode)
{
    uint32_t flags = ((const Material *)item)->flags;
    *values = flags & MATERIAL_ALPHA_MASK    ? ALPHA_MODE_MASK
              : flags & MATERIAL_ALPHA_BLEND ? ALPHA_MODE_BLEND
                                             : ALPHA_MODE_OPAQUE;
}

SETTER(set_alpha_mode)
{
    Material *material = item;
    set_bits(&material->flags, MATERIAL_ALPHA_MASK, *values == ALPHA_MODE_MASK);
    set_bits(&material->flags, MATERIAL_ALPHA_BLEND, *values == ALPHA_MODE_BLEND);
}

GETTER(get_anisotropy_rotation)
{
    const float *direction = ((const Material *)item)->values.anisotropy_direction;
    *values = atan2((double)direction[1], (double)direction[0]);
}

SETTER(set_anisotropy_rotation)
{
    float *direction = ((Material *)item)->values.anisotropy_direction;
    SineCosine turn = turn_of(*values);
    direction[0] = turn.cosine;
    direction[1] = turn.sine;
}

// Many pairs give the same medium. This is the one whose darkest channel is a half.
GETTER(get_attenuation)
{
    const float *absorption = ((const Material *)item)->absorption;
    double strongest = max_of(max_of(absorption[0], absorption[1]), absorption[2]);
    double distance = strongest > 0 ? fmin(1 / strongest, parameter->most) : 0;
    for (int c = 0; c < 3; c++)
        values[c] = exp2(-absorption[c] * distance);
    values[3] = distance;
}

SETTER(set_attenuation)
{
    float *absorption = ((Material *)item)->absorption;
    float distance = flushed(values[3]);
    for (int c = 0; c < 3; c++) {
        float halvings = -logarithm2(max_of((float)values[c], 1e-12f));
        absorption[c] = distance > 0 ? max_of(halvings / distance, 0) : 0;
    }
}

static bool check_attenuation(const Parameter *parameter, const double *values, Error *error)
{
    for (int c = 0; c < 3; c++)
        if (values[c] > 1)
            return FAIL(error, STATUS_USAGE, "%s[%d] is %.9g; expected 0 to 1", parameter->name, c,
                        values[c]);
    return true;
}

const ParameterAccessor access_material_flag = {.get = get_flag, .set = set_flag};
const ParameterAccessor access_material_texture = {.get = get_texture, .set = set_texture};
const ParameterAccessor access_alpha_mode = {.get = get_alpha_mode, .set = set_alpha_mode};
const ParameterAccessor access_anisotropy_rotation = {.get = get_anisotropy_rotation,
                                                      .set = set_anisotropy_rotation};
const ParameterAccessor access_attenuation = {
    .get = get_attenuation, .set = set_attenuation, .check = check_attenuation};

// Textures

enum { OFFSET_U, OFFSET_V, ROTATION, SCALE_U, SCALE_V };

// Half a turn equals negating both scales. A mirror image gets the smaller rotation, and any other
// gets positive scales.
GETTER(get_uv_transform)
{
    const float(*rows)[3] = ((const Texture *)item)->uv_transform;
    const double u[2] = {rows[0][0], rows[1][0]}, v[2] = {rows[0][1], rows[1][1]};
    double sign = u[0] * v[1] < u[1] * v[0] && u[0] < 0 ? -1 : 1;
    double angle = u[0] != 0 || u[1] != 0 ? atan2(-sign * u[1], sign * u[0]) : atan2(v[0], v[1]);
    values[OFFSET_U] = rows[0][2];
    values[OFFSET_V] = rows[1][2];
    values[ROTATION] = angle;
    values[SCALE_U] = u[0] * cos(angle) - u[1] * sin(angle);
    values[SCALE_V] = v[0] * sin(angle) + v[1] * cos(angle);
}

SETTER(set_uv_transform)
{
    float(*rows)[3] = ((Texture *)item)->uv_transform;
    SineCosine turn = turn_of(values[ROTATION]);
    rows[0][0] = (float)(turn.cosine * values[SCALE_U]);
    rows[0][1] = (float)(turn.sine * values[SCALE_V]);
    rows[0][2] = (float)values[OFFSET_U];
    rows[1][0] = (float)(-turn.sine * values[SCALE_U]);
    rows[1][1] = (float)(turn.cosine * values[SCALE_V]);
    rows[1][2] = (float)values[OFFSET_V];
}

const ParameterAccessor access_uv_transform = {.get = get_uv_transform, .set = set_uv_transform};

// Lights

static double cone_cosine(double angle)
{
    return sine_cosine(min_of((float)angle, 0.5f * PI)).cosine;
}

SceneLight light_default(void)
{
    return (SceneLight){.direction = {0, 0, -1},
                        .intensity = {1, 1, 1},
                        .cos_inner = -1,
                        .cos_outer = -1,
                        .size = {1, 1}};
}

int light_type(const SceneLight *light)
{
    if (light->directional)
        return LIGHT_TYPE_DIRECTIONAL;
    if (light->shape != AREA_NONE)
        return LIGHT_TYPE_DIRECTIONAL + (int)light->shape;
    return light->cos_outer > -1 ? LIGHT_TYPE_SPOT : LIGHT_TYPE_POINT;
}

GETTER(get_light_type)
{
    *values = light_type(item);
}

SETTER(set_light_type)
{
    SceneLight *light = item;
    int type = (int)*values;
    if (type == light_type(light))
        return;
    light->directional = type == LIGHT_TYPE_DIRECTIONAL;
    light->shape = (AreaShape)MAX_OF(type - LIGHT_TYPE_DIRECTIONAL, AREA_NONE);
    light->cos_inner = type == LIGHT_TYPE_SPOT ? cone_cosine(0) : -1;
    light->cos_outer = type == LIGHT_TYPE_SPOT ? cone_cosine(M_PI / 4) : -1;
}

GETTER(get_direction)
{
    write_vector(values, ((const SceneLight *)item)->direction);
}

SETTER(set_direction)
{
    ((SceneLight *)item)->direction = vec3_normalize(read_vector(values));
}

GETTER(get_cone_angle)
{
    double cosine = *(const double *)field_of(parameter, item);
    *values = acos(CLAMPED(cosine, 0, 1));
}

SETTER(set_cone_angle)
{
    *(double *)field_to_set(parameter, item) = cone_cosine(*values);
}

const ParameterAccessor access_light_type = {.get = get_light_type, .set = set_light_type};
const ParameterAccessor access_light_direction = {
    .get = get_direction, .set = set_direction, .check = check_direction};
const ParameterAccessor access_cone_angle = {.get = get_cone_angle, .set = set_cone_angle};

// Cameras

Camera camera_default(void)
{
    return (Camera){.forward = {0, 0, -1},
                    .up = {0, 1, 0},
                    .half_height = camera_half_height_from_fov(CAMERA_DEFAULT_FOV_DEGREES)};
}

GETTER(get_camera_type)
{
    *values = ((const Camera *)item)->orthographic;
}

SETTER(set_camera_type)
{
    Camera *camera = item;
    bool orthographic = *values != 0;
    if (orthographic == camera->orthographic)
        return;
    camera->orthographic = orthographic;
    camera->half_height = orthographic ? 1 : camera_default().half_height;
}

GETTER(get_orientation)
{
    const Camera *camera = item;
    write_vector(values, camera->forward);
    write_vector(values + 3, camera->up);
}

SETTER(set_orientation)
{
    camera_aim(item, read_vector(values), read_vector(values + 3));
}

GETTER(get_yfov)
{
    *values = camera_fov_degrees(item) * M_PI / 180;
}

SETTER(set_yfov)
{
    ((Camera *)item)->half_height = camera_half_height_from_fov(*values * 180 / M_PI);
}

// All zeroes stands for a camera that keeps still.
GETTER(get_camera_poses)
{
    const Camera *camera = item;
    for (int end = 0; end < 2; end++, values += 9) {
        CameraPose pose = camera->moves ? camera->shutter_poses[end] : (CameraPose){0};
        write_vector(values, pose.position);
        write_vector(values + 3, pose.forward);
        write_vector(values + 6, pose.up);
    }
}

SETTER(set_camera_poses)
{
    Camera *camera = item;
    camera->moves = true;
    for (int end = 0; end < 2; end++, values += 9) {
        Camera posed = {.position = read_vector(values)};
        camera->moves &= camera_aim(&posed, read_vector(values + 3), read_vector(values + 6));
        camera->shutter_poses[end] = camera_pose(&posed);
    }
}

const ParameterAccessor access_camera_poses = {.get = get_camera_poses, .set = set_camera_poses};
const ParameterAccessor access_camera_type = {.get = get_camera_type, .set = set_camera_type};
const ParameterAccessor access_camera_orientation = {
    .get = get_orientation, .set = set_orientation, .check = check_direction};
const ParameterAccessor access_yfov = {.get = get_yfov, .set = set_yfov};

// The environment

GETTER(get_environment_rotation)
{
    *values = ((const Environment *)item)->rotation_turns * (2 * M_PI);
}

SETTER(set_environment_rotation)
{
    ((Environment *)item)->rotation_turns = *values / (2 * M_PI);
}

const ParameterAccessor access_environment_rotation = {.get = get_environment_rotation,
                                                       .set = set_environment_rotation};

static void get_word(const Parameter *parameter, const void *item, double *values)
{
    *values = *(const uint32_t *)((const char *)item + parameter->argument);
}

static void set_word(const Parameter *parameter, void *item, const double *values)
{
    *(uint32_t *)((char *)item + parameter->argument) = (uint32_t)*values;
}

const ParameterAccessor access_word = {.get = get_word, .set = set_word};
