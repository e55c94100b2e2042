// From radiance to sRGB codes.
#pragma once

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
} ToneSettings;

// The exposure in EV that the settings ask for on this image.
double tone_exposure(const ToneSettings *settings, const FloatImage *image);

#define TONE_TABLE_SIZE 16384

typedef struct {
    ToneMapper mapper;
    float gain;
    uint8_t codes[TONE_TABLE_SIZE + 1];
} ToneCurve;

void tone_curve_init(ToneCurve *curve, ToneMapper mapper, double exposure_ev);

// Writes `count` opaque pixels.
void tone_curve_apply(const ToneCurve *curve, const float *rgb, uint8_t *rgba, size_t count);
