// The sun and the sky of a clear day, in nits and lux, after Preetham, Shirley and Smits, "A
// Practical Analytic Model for Daylight", 1999. They have the same bits on every machine.
#pragma once

#include "scene/scene.h"

#define LEAST_TURBIDITY 2
#define MOST_TURBIDITY 10

// As the air has dimmed it. The sky's map leaves it out.
SceneLight sky_sun(const Sky *sky);

// Along a direction above the horizon.
Vec3 sky_radiance(const Sky *sky, Vec3 direction);

// A latitude-longitude map, with grey ground below the horizon.
bool sky_draw(const Sky *sky, FloatImage *map, Error *error);

// That of a texel's centre in such a map.
Vec3 map_direction(const FloatImage *map, uint32_t x, uint32_t y);
