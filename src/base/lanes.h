// Vectors of four floats, for inner loops on the host.
#pragma once

#include <stdint.h>

#define LANE_COUNT 4

#ifdef __SSE__
#include <xmmintrin.h>
#endif

typedef float Lanes __attribute__((vector_size(16)));
typedef int32_t IntLanes __attribute__((vector_size(16)));

static inline Lanes lanes_all(float value)
{
    return (Lanes){value, value, value, value};
}

static inline Lanes lanes_load3(const float v[3])
{
    return (Lanes){v[0], v[1], v[2], 0};
}

// `holds` is the result of a comparison.
static inline Lanes lanes_select(IntLanes holds, Lanes if_so, Lanes if_not)
{
    return (Lanes)((holds & (IntLanes)if_so) | (~holds & (IntLanes)if_not));
}

static inline Lanes lanes_min(Lanes a, Lanes b)
{
#ifdef __SSE__
    return _mm_min_ps(a, b);
#else
    return lanes_select(a < b, a, b);
#endif
}

static inline Lanes lanes_max(Lanes a, Lanes b)
{
#ifdef __SSE__
    return _mm_max_ps(a, b);
#else
    return lanes_select(a > b, a, b);
#endif
}

// A bit for each lane in which a comparison holds.
static inline unsigned lanes_mask(IntLanes holds)
{
#ifdef __SSE__
    return (unsigned)_mm_movemask_ps((Lanes)holds);
#else
    return (unsigned)((holds[0] & 1) | (holds[1] & 2) | (holds[2] & 4) | (holds[3] & 8));
#endif
}

static inline Lanes lanes_clamp(Lanes value, float low, float high)
{
    return lanes_min(lanes_max(value, lanes_all(low)), lanes_all(high));
}
