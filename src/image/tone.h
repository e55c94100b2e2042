// From radiance to sRGB codes.
#pragma once

#include "base/geometry.h"
#include "image/image.h"

typedef enum { TONEMAP_NEUTRAL, TONEMAP_NONE, TONEMAP_AGX } ToneMapper;

typedef enum {
    EXPOSURE_WHEN_NEEDED, // 0 EV, unless most of the picture would burn out.
    EXPOSURE_AUTO,
    EXPOSURE_FIXED,
} ExposureMode;

typedef struct {
    ToneMapper mapper;
    ExposureMode exposure_mode;
    double exposure_ev;
    double white_kelvin; // The temperature of the light that is to look white, or zero.
} ToneSettings;

// The exposure in EV that the settings ask for on this image.
double tone_exposure(const ToneSettings *settings, const FloatImage *image);

#define TONE_TABLE_SIZE 16384

typedef struct {
    ToneMapper mapper;
    float gain;
    bool balances;
    Transform balance;
    uint8_t codes[TONE_TABLE_SIZE + 1];
} ToneCurve;

void tone_curve_init(ToneCurve *curve, const ToneSettings *settings, double exposure_ev);

// Its two steps, in place. The second gives sRGB from 0 to 1.
void tone_curve_expose(const ToneCurve *curve, float color[3]);
void tone_curve_compress(const ToneCurve *curve, float color[3]);

float srgb_from_linear(float linear);

// Writes `count` opaque pixels.
void tone_curve_apply(const ToneCurve *curve, const float *rgb, uint8_t *rgba, size_t count);
