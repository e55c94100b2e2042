// From spectra to Rec. 709, with the same bits on every machine.
#pragma once

#include "base/geometry.h"

typedef double Spectrum(const void *context, double nanometres);

Vec3 rec709_from_xyz(Vec3 xyz);

// Of light. A constant spectrum of 1 has a luminance of 1. No channel is negative.
Vec3 spectrum_as_light(Spectrum *spectrum, const void *context);

// Of a factor on light, such as a reflectance. A constant spectrum gives that grey.
Vec3 spectrum_as_factor(Spectrum *spectrum, const void *context);

// Planck's law, up to a factor.
double blackbody_spectrum(double kelvin, double nanometres);

// With a luminance of 1.
Vec3 blackbody_color(double kelvin);

double vec3_luminance(Vec3 color);
