#include "session/viewport/look.h"

#include "film/layers.h"
#include "shared/exact_math.h"

#define AMBIENT 0.12f
#define KEY_LIGHT 0.6f
// So that the form of a black surface shows.
#define DARKEST_ALBEDO 0.04f

static const struct {
    const char *name;
    int layer;
    uint32_t channels;
} looks[LOOK_COUNT] = {
    [LOOK_PICTURE] = {"picture", LAYER_COLOR, 3},      [LOOK_SHADED] = {"shaded", LAYER_NORMAL, 3},
    [LOOK_ALBEDO] = {"albedo", LAYER_ALBEDO, 3},       [LOOK_NORMAL] = {"normal", LAYER_NORMAL, 3},
    [LOOK_DEPTH] = {"depth", LAYER_DEPTH, 1},          [LOOK_OBJECT] = {"object", LAYER_OBJECT, 1},
    [LOOK_MATERIAL] = {"material", LAYER_MATERIAL, 1},
};

const char *look_name(LookKind kind)
{
    return looks[kind].name;
}

uint32_t look_layers(LookKind kind)
{
    if (kind == LOOK_PICTURE)
        return 0;
    return LAYER_BIT(looks[kind].layer) | (kind == LOOK_SHADED ? LAYER_BIT(LAYER_ALBEDO) : 0);
}

ToneSettings look_tone(LookKind kind, const ToneSettings *tone)
{
    if (kind == LOOK_PICTURE)
        return *tone;
    return (ToneSettings){.mapper = kind == LOOK_SHADED ? tone->mapper : TONEMAP_NONE,
                          .exposure_mode = EXPOSURE_FIXED};
}

static void shade(const Look *look, float gain, const float normal[3], const float albedo[3],
                  float color[3])
{
    Vec3 facing = {normal[0], normal[1], normal[2]};
    float coverage = (float)vec3_dot(facing, facing);
    float light = AMBIENT * coverage + KEY_LIGHT * fabsf((float)vec3_dot(facing, look->to_light));
    for (int c = 0; c < 3; c++)
        color[c] = color[c] * gain + fmaxf(albedo[c], DARKEST_ALBEDO) * light;
}

// Neighbouring ids get unlike colours, and none is black.
static void color_id(uint32_t id, float color[3])
{
    static const float steps[3] = {0.8191725f, 0.6710436f, 0.5497005f}; // Roberts's sequence.
    for (int c = 0; c < 3; c++) {
        float level = 0.25f + 0.7f * fmodf((float)(id % 4096) * steps[c], 1);
        color[c] = id ? level * level : 0;
    }
}

static void color_data(const Look *look, const float *data, float color[3])
{
    if (look->kind == LOOK_OBJECT || look->kind == LOOK_MATERIAL) {
        color_id((uint32_t)data[0], color);
        return;
    }
    for (int c = 0; c < 3; c++) {
        if (look->kind == LOOK_ALBEDO)
            color[c] = data[c];
        else if (look->kind == LOOK_NORMAL)
            color[c] = linear_from_srgb((data[c] + 1) / 2);
        else
            color[c] = linear_from_srgb((float)(1 / (1 + data[0] / look->middle_depth)));
    }
}

Tile look_read_block(const Look *look, Film *film, size_t index, float blank, float *rgb)
{
    if (look->kind == LOOK_PICTURE)
        return film_read_block(film, index, blank, rgb);
    Tile area = film_read_block(film, index, -1, rgb);
    float data[3 * FILM_BLOCK_PIXELS], albedo[3 * FILM_BLOCK_PIXELS];
    LayerPart part = {.layer = looks[look->kind].layer, .channels = looks[look->kind].channels};
    film_read_block_part(film, index, part, data);
    if (look->kind == LOOK_SHADED)
        film_read_block_part(film, index, (LayerPart){.layer = LAYER_ALBEDO, .channels = 3},
                             albedo);
    float gain = exp2f((float)look->exposure_ev);
    for (size_t i = 0; i < area.height * (size_t)FILM_BLOCK_EDGE; i++) {
        float *color = &rgb[3 * i];
        if (color[0] < 0)
            color[0] = color[1] = color[2] = blank;
        else if (look->kind == LOOK_SHADED)
            shade(look, gain, &data[3 * i], &albedo[3 * i], color);
        else
            color_data(look, &data[part.channels * i], color);
    }
    return area;
}

bool look_to_picture(const Look *look, Film *film, StereoMode stereo, Picture *picture,
                     Error *error)
{
    if (!film_to_picture(film, stereo, picture, error))
        return false;
    for (size_t index = 0; look->kind != LOOK_PICTURE && index < film_block_count(film); index++) {
        float rgb[3 * FILM_BLOCK_PIXELS];
        Tile area = look_read_block(look, film, index, 0, rgb);
        for (size_t y = 0; y < area.height; y++)
            memcpy(float_image_pixel(&picture->eyes[area.eye], area.x, area.y + y),
                   &rgb[3 * y * FILM_BLOCK_EDGE], 3 * sizeof(float) * area.width);
    }
    return true;
}
