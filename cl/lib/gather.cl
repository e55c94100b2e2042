// Reading a record of the packed scene for each SIMD lane.
#pragma once

#include "lib/math/simd.cl"
#include "lib/scene.cl"

// For each lane a float of a section.
INLINE Floats gather_floats(const Scene *scene, int section, Ints indices)
{
    Floats values;
    FOR_EACH_LANE (lane)
        LANE_OF(values, lane) = *SCENE_RECORD(scene, float, section, ((uint *)&indices)[lane]);
    return values;
}

typedef struct {
    Vectors xyz;
    Floats w;
} Vectors4;

// The same for a section of float4.
INLINE Vectors4 gather_vectors4(const Scene *scene, int section, Ints indices)
{
#define ROW(lane) (*SCENE_RECORD(scene, float4, section, ((uint *)&indices)[lane]))
#if SIMD_WIDTH == 8
    float8 a = (float8)(ROW(0), ROW(4)), b = (float8)(ROW(1), ROW(5)), c = (float8)(ROW(2), ROW(6)),
           d = (float8)(ROW(3), ROW(7));
#define COLUMN(low, high) (float8)(a.low, b.low, c.low, d.low, a.high, b.high, c.high, d.high)
    return (Vectors4){{COLUMN(s0, s4), COLUMN(s1, s5), COLUMN(s2, s6)}, COLUMN(s3, s7)};
#undef COLUMN
#else
    float4 row = ROW(0);
    return (Vectors4){{row.x, row.y, row.z}, row.w};
#endif
#undef ROW
}
