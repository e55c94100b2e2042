// Textures. Kernels have only images, so those that combine others are drawn into one.
#include "import/pbrt/pbrt.h"

#define MOST_DRAWN_EDGE 2048
#define CHECK_TEXELS 64 // Along a check, where it is drawn with other images.

static PbrtValue constant(Vec3 color)
{
    return (PbrtValue){.factor = color};
}

static PbrtValue value_of(Pbrt *pbrt, const char *name, NameKind kind, Vec3 fallback)
{
    const PbrtParameter *parameter = parameter_named(pbrt->statement, name);
    if (!parameter || !is_text(parameter->type, "texture"))
        return constant(pbrt_color(pbrt, name, fallback));
    const char *texture = parameter_text(pbrt->statement, name, "");
    uint32_t index = pbrt_find(pbrt, kind, texture);
    if (index == NO_INDEX)
        index = pbrt_find(pbrt, kind == NAME_TEXTURE ? NAME_FLOAT_TEXTURE : NAME_TEXTURE, texture);
    if (index == NO_INDEX)
        index = pbrt_require(pbrt, kind, texture);
    return index == NO_INDEX ? constant(fallback) : pbrt->textures.items[index];
}

PbrtValue pbrt_value(Pbrt *pbrt, const char *name, Vec3 fallback)
{
    return value_of(pbrt, name, NAME_TEXTURE, fallback);
}

PbrtValue pbrt_float_value(Pbrt *pbrt, const char *name, double fallback)
{
    return value_of(pbrt, name, NAME_FLOAT_TEXTURE, vec3_all(fallback));
}

static bool is_placed_alike(const Texture *first, const Texture *second)
{
    for (int i = 0; i < 6; i++)
        if (first->uv_transform[i / 3][i % 3] != second->uv_transform[i / 3][i % 3])
            return false;
    return true;
}

// Gives the placement that the inputs' maps share. If they differ, it draws the coordinates' unit
// square, and is false.
static bool plan_drawing(const Pbrt *pbrt, const PbrtValue inputs[3], Texture *placement,
                         uint32_t size[2])
{
    bool is_first = true, is_shared = true;
    double own[2] = {1, 1}, repeated[2] = {1, 1};
    for (int i = 0; i < 3; i++) {
        if (!inputs[i].map)
            continue;
        const PbrtMap *map = &pbrt->maps.items[inputs[i].map - 1];
        *placement = is_first ? map->placement : *placement;
        placement->nearest &= map->placement.nearest;
        is_shared &= is_placed_alike(placement, &map->placement);
        is_first = false;
        for (int axis = 0; axis < 2; axis++) {
            double texels = axis ? map->image.height : map->image.width;
            own[axis] = fmax(own[axis], texels);
            repeated[axis] =
                fmax(repeated[axis], fmax(texels, 2 * CHECK_TEXELS) *
                                         fabsf(map->placement.uv_transform[axis][axis]));
        }
    }
    for (int axis = 0; axis < 2; axis++)
        size[axis] =
            (uint32_t)(is_shared ? own[axis] : fmin(ceil(repeated[axis]), MOST_DRAWN_EDGE));
    *placement = is_shared ? *placement : PLAIN_TEXTURE;
    return is_shared;
}

static Vec3 value_at(const Pbrt *pbrt, PbrtValue value, bool is_placed, double x, double y)
{
    if (!value.map)
        return value.factor;
    const PbrtMap *map = &pbrt->maps.items[value.map - 1];
    const float(*rows)[3] = map->placement.uv_transform;
    return vec3_multiply(value.factor, is_placed ? pbrt_map_at(map, x, y)
                                                 : pbrt_map_at(map, rows[0][0] * x + rows[0][2],
                                                               rows[1][1] * y + rows[1][2]));
}

static Vec3 blend(Vec3 first, Vec3 second, Vec3 amount)
{
    return vec3_add(first, vec3_multiply(vec3_subtract(second, first), amount));
}

PbrtValue pbrt_mix(Pbrt *pbrt, PbrtValue first, PbrtValue second, PbrtValue amount)
{
    if (!first.map && !second.map && !amount.map)
        return constant(blend(first.factor, second.factor, amount.factor));
    if (!first.map && vec3_length(first.factor) == 0 && !(second.map && amount.map))
        return (PbrtValue){.factor = vec3_multiply(second.factor, amount.factor),
                           .map = second.map + amount.map};
    PbrtMap drawn = {0};
    uint32_t size[2];
    bool is_placed =
        plan_drawing(pbrt, (PbrtValue[3]){first, second, amount}, &drawn.placement, size);
    if (!pbrt_create_image(pbrt, &drawn.image, size[0], size[1], TEXELS_FLOATS))
        return first;
    float *texel = drawn.image.floats;
    for (uint32_t row = 0; row < size[1]; row++) {
        for (uint32_t column = 0; column < size[0]; column++, texel += 4) {
            double x = (column + 0.5) / size[0], y = (row + 0.5) / size[1];
            Vec3 color = blend(value_at(pbrt, first, is_placed, x, y),
                               value_at(pbrt, second, is_placed, x, y),
                               value_at(pbrt, amount, is_placed, x, y));
            for (int c = 0; c < 3; c++)
                texel[c] = (float)fmin(fmax(vec3_component(color, c), -1e30), 1e30);
        }
    }
    return pbrt_add_map(pbrt, &drawn);
}

// Meshes keep 1 - v, as images run from the top. `period` is the image's edge in pbrt's s and t.
static void read_placement(Pbrt *pbrt, double period, Texture *placement)
{
    Statement *statement = pbrt->statement;
    const char *mapping = parameter_text(statement, "mapping", "uv");
    if (!is_text(mapping, "uv"))
        pbrt_approximate(pbrt, "the %.40s mapping of textures, by uv", mapping);
    double u_scale = parameter_number(statement, "uscale", 1) / period,
           v_scale = parameter_number(statement, "vscale", 1) / period;
    placement->uv_transform[0][0] = (float)u_scale;
    placement->uv_transform[0][2] = (float)(parameter_number(statement, "udelta", 0) / period);
    placement->uv_transform[1][1] = (float)v_scale;
    placement->uv_transform[1][2] = (float)fmin(
        fmax(1 - v_scale - parameter_number(statement, "vdelta", 0) / period, -1e30), 1e30);
}

static bool has_alpha(const TextureImage *image)
{
    for (size_t i = 0; i < (size_t)image->width * image->height; i++)
        if (texture_image_get(image, 4 * i + 3) != 1)
            return true;
    return false;
}

static PbrtValue read_image_map(Pbrt *pbrt, bool is_float)
{
    Statement *statement = pbrt->statement;
    const char *wrap = parameter_text(statement, "wrap", "repeat");
    PbrtMap map;
    pbrt_load_map(pbrt, parameter_text(statement, "filename", ""),
                  parameter_text(statement, "encoding", "sRGB"), &map);
    map.channels = !is_float ? READ_COLOR : has_alpha(&map.image) ? READ_ALPHA : READ_MEAN;
    map.placement.wrap[0] = map.placement.wrap[1] =
        is_text(wrap, "repeat") ? WRAP_REPEAT : WRAP_CLAMP;
    map.placement.nearest = is_text(parameter_text(statement, "filter", ""), "point");
    if (!is_text(wrap, "repeat") && !is_text(wrap, "clamp"))
        pbrt_approximate(pbrt, "the wrap mode \"%.40s\", by clamp", wrap);
    parameter_named(statement, "maxanisotropy");
    read_placement(pbrt, 1, &map.placement);
    PbrtValue value = pbrt_add_map(pbrt, &map);
    value.factor = vec3_scale(value.factor, parameter_number(statement, "scale", 1));
    return parameter_number(statement, "invert", 0) != 0
               ? pbrt_mix(pbrt, constant(vec3_all(1)), constant(vec3_all(0)), value)
               : value;
}

// It is 1 in the checks of the second texture.
static PbrtValue read_checks(Pbrt *pbrt)
{
    PbrtMap map = {.placement = {.nearest = true}};
    if (parameter_number(pbrt->statement, "dimension", 2) != 2)
        pbrt_approximate(pbrt, "a solid checkerboard, by a flat one");
    read_placement(pbrt, 2, &map.placement);
    if (pbrt_create_image(pbrt, &map.image, 2, 2, TEXELS_FLOATS))
        for (size_t i = 0; i < 16; i++)
            map.image.floats[i] = i < 4 || i >= 12 ? 1 : 0;
    return pbrt_add_map(pbrt, &map);
}

static PbrtValue read_texture(Pbrt *pbrt, const char *type, NameKind kind)
{
    if (is_text(type, "imagemap"))
        return read_image_map(pbrt, kind == NAME_FLOAT_TEXTURE);
    if (is_text(type, "constant"))
        return value_of(pbrt, "value", kind, vec3_all(1));
    if (is_text(type, "scale")) {
        PbrtValue texture = value_of(pbrt, "tex", kind, vec3_all(1));
        return pbrt_mix(pbrt, constant(vec3_all(0)), texture, pbrt_float_value(pbrt, "scale", 1));
    }
    bool is_checked = is_text(type, "checkerboard");
    if (is_checked || is_text(type, "mix") || is_text(type, "directionmix")) {
        PbrtValue first = value_of(pbrt, "tex1", kind, vec3_all(is_checked));
        PbrtValue second = value_of(pbrt, "tex2", kind, vec3_all(!is_checked));
        return pbrt_mix(pbrt, first, second,
                        is_checked ? read_checks(pbrt) : pbrt_float_value(pbrt, "amount", 0.5));
    }
    pbrt_leave_out_type(pbrt, type);
    return constant(vec3_all(0.5));
}

bool pbrt_read_texture(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    const char *name = statement_text(statement);
    NameKind kind = is_text(statement_text(statement), "float") ? NAME_FLOAT_TEXTURE : NAME_TEXTURE;
    const char *type = statement_text(statement);
    if (!statement_parameters(statement))
        return false;
    PbrtValue value = read_texture(pbrt, type, kind);
    pbrt_leave_out_unused(pbrt, type);
    return pbrt_define(pbrt, kind, name, pbrt->textures.count) &&
           pbrt_check_memory(pbrt, LIST_PUSH(pbrt->textures, value));
}
