#include "image/tone.h"

#include "base/lanes.h"
#include "image/chromaticities.h"
#include "shared/exact_math.h"

#define MIDDLE_GREY 0.18f
#define BURNT_OUT 4.0f // A median luminance above this leaves nothing to see at 0 EV.
#define METER_STEPS_PER_EV 8
#define METER_RANGE_EV 64

// In EV from 1, over the pixels that are not black; false if all are.
static bool median_luminance(const FloatImage *image, double *median_ev)
{
    size_t histogram[2 * METER_RANGE_EV * METER_STEPS_PER_EV] = {0}, lit = 0;
    size_t stride = 1 + MIN_OF(image->width, image->height) / 256;
    for (size_t y = 0; y < image->height; y += stride) {
        for (size_t x = 0; x < image->width; x += stride) {
            const float *pixel = float_image_pixel(image, x, y);
            float luminance = luminance_of(pixel[0], pixel[1], pixel[2]);
            if (!(luminance > 0x1p-60f))
                continue;
            float ev = logarithm2(min_of(luminance, 0x1p60f));
            histogram[(size_t)((ev + METER_RANGE_EV) * METER_STEPS_PER_EV + 0.5f)]++;
            lit++;
        }
    }
    size_t step = 0;
    for (size_t below = 0; lit && (below += histogram[step]) * 2 < lit;)
        step++;
    *median_ev = (double)step / METER_STEPS_PER_EV - METER_RANGE_EV;
    return lit > 0;
}

double tone_exposure(const ToneSettings *settings, const FloatImage *image)
{
    if (settings->exposure_mode == EXPOSURE_FIXED)
        return settings->exposure_ev;
    double median_ev;
    if (!median_luminance(image, &median_ev) ||
        (settings->exposure_mode == EXPOSURE_WHEN_NEEDED && median_ev <= logarithm2(BURNT_OUT)))
        return 0;
    return logarithm2(MIDDLE_GREY) - median_ev;
}

void tone_curve_init(ToneCurve *curve, const ToneSettings *settings, double exposure_ev)
{
    ToneMapper mapper = settings->mapper;
    curve->balances = settings->white_kelvin > 0;
    if (curve->balances)
        curve->balance = white_balance_matrix(settings->white_kelvin);
    curve->mapper = mapper;
    curve->gain = exponential2((float)exposure_ev);
    size_t step = 0;
    for (int code = 0; code < 256; code++) {
        float encoded = ((float)code + 0.5f) / 255;
        float upper =
            (mapper == TONEMAP_AGX ? encoded : linear_from_srgb(encoded)) * TONE_TABLE_SIZE;
        for (; step <= TONE_TABLE_SIZE && (float)step < upper; step++)
            curve->codes[step] = (uint8_t)code;
    }
}

// Khronos PBR Neutral: base colours come through unchanged, and highlights roll off to white.
static inline void apply_neutral(Lanes color[3])
{
    const float reflectance = 0.04f, knee = 0.8f - reflectance, desaturation = 0.15f;
    Lanes darkest = lanes_min(lanes_min(color[0], color[1]), color[2]);
    Lanes toe = lanes_min(darkest, lanes_all(2 * reflectance));
    Lanes offset = toe - toe * toe * (0.25f / reflectance);
    Lanes peak = lanes_max(lanes_max(color[0], color[1]), color[2]) - offset;
    Lanes compressed = 1 - squared(1 - knee) / (peak + 1 - 2 * knee);
    Lanes kept = 1 / (desaturation * (peak - compressed) + 1);
    Lanes scale = lanes_select(peak > knee, kept * compressed / peak, lanes_all(1));
    Lanes white = lanes_select(peak > knee, (1 - kept) * compressed, lanes_all(0));
    for (int c = 0; c < 3; c++)
        color[c] = (color[c] - offset) * scale + white;
}

// Troy Sobotka's AgX, with Benjamin Wrensch's fit of its curve. Bright colours fade to white
// without a change of hue. The result is already encoded for the display.
static void apply_agx(float color[3])
{
    static const float inset[3][3] = {{0.842479f, 0.0784336f, 0.0792237f},
                                      {0.0423282f, 0.878469f, 0.0791661f},
                                      {0.0423757f, 0.0784336f, 0.879143f}};
    static const float outset[3][3] = {{1.196879f, -0.0980209f, -0.0990297f},
                                       {-0.0528969f, 1.151903f, -0.0989612f},
                                       {-0.0529716f, -0.0980435f, 1.151074f}};
    static const float fit[] = {15.5f, -40.14f, 31.96f, -6.868f, 0.4298f, 0.1191f, -0.00232f};
    const float darkest_ev = -12.47393f, range_ev = 16.5f;
    float curved[3] = {0};
    for (int c = 0; c < 3; c++) {
        float mixed = inset[c][0] * color[0] + inset[c][1] * color[1] + inset[c][2] * color[2];
        float x = saturated((logarithm2(max_of(mixed, 1e-9f)) - darkest_ev) / range_ev);
        for (size_t term = 0; term < COUNT_OF(fit); term++)
            curved[c] = curved[c] * x + fit[term];
    }
    for (int c = 0; c < 3; c++)
        color[c] = outset[c][0] * curved[0] + outset[c][1] * curved[1] + outset[c][2] * curved[2];
}

// Here and below, a lane is a pixel.
static inline void expose(const ToneCurve *curve, Lanes color[3])
{
    for (int lane = 0; curve->balances && lane < LANE_COUNT; lane++) {
        Vec3 raw = {color[0][lane], color[1][lane], color[2][lane]};
        Vec3 balanced = transform_vector(&curve->balance, raw);
        for (int c = 0; c < 3; c++)
            color[c][lane] = (float)vec3_component(balanced, c);
    }
    for (size_t c = 0; c < 3; c++)
        color[c] = lanes_clamp(color[c] * curve->gain, 0, 1e9f);
}

static inline void apply_mapper(ToneMapper mapper, Lanes color[3], size_t count)
{
    if (mapper == TONEMAP_NEUTRAL)
        apply_neutral(color);
    for (size_t lane = 0; mapper == TONEMAP_AGX && lane < count; lane++) {
        float pixel[3] = {color[0][lane], color[1][lane], color[2][lane]};
        apply_agx(pixel);
        for (size_t c = 0; c < 3; c++)
            color[c][lane] = pixel[c];
    }
}

void tone_curve_expose(const ToneCurve *curve, float color[3])
{
    Lanes lanes[3] = {{color[0]}, {color[1]}, {color[2]}};
    expose(curve, lanes);
    for (size_t c = 0; c < 3; c++)
        color[c] = lanes[c][0];
}

float srgb_from_linear(float linear)
{
    if (linear >= 1)
        return 1;
    return linear > 0.0031308f ? 1.055f * power(linear, 1 / 2.4f) - 0.055f
                               : 12.92f * max_of(linear, 0);
}

void tone_curve_compress(const ToneCurve *curve, float color[3])
{
    Lanes lanes[3] = {{color[0]}, {color[1]}, {color[2]}};
    apply_mapper(curve->mapper, lanes, 1);
    for (size_t c = 0; c < 3; c++)
        color[c] =
            curve->mapper == TONEMAP_AGX ? saturated(lanes[c][0]) : srgb_from_linear(lanes[c][0]);
}

static inline void apply_to_four(const ToneCurve *curve, const float *rgb, uint8_t *rgba)
{
    Lanes color[3];
    for (size_t c = 0; c < 3; c++)
        color[c] = (Lanes){rgb[c], rgb[3 + c], rgb[6 + c], rgb[9 + c]};
    expose(curve, color);
    apply_mapper(curve->mapper, color, LANE_COUNT);
    memset(rgba, 255, (size_t)4 * LANE_COUNT);
    for (size_t c = 0; c < 3; c++) {
        IntLanes steps = __builtin_convertvector(
            lanes_clamp(color[c], 0, 1) * (float)TONE_TABLE_SIZE + 0.5f, IntLanes);
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            rgba[4 * lane + c] = curve->codes[steps[lane]];
    }
}

void tone_curve_apply(const ToneCurve *curve, const float *rgb, uint8_t *rgba, size_t count)
{
    size_t rest = count % LANE_COUNT, whole = count - rest;
    for (size_t i = 0; i < whole; i += LANE_COUNT)
        apply_to_four(curve, &rgb[3 * i], &rgba[4 * i]);
    if (!rest)
        return;
    float last_rgb[3 * LANE_COUNT] = {0};
    uint8_t last_rgba[4 * LANE_COUNT];
    memcpy(last_rgb, &rgb[3 * whole], 3 * rest * sizeof *rgb);
    apply_to_four(curve, last_rgb, last_rgba);
    memcpy(&rgba[4 * whole], last_rgba, 4 * rest);
}
