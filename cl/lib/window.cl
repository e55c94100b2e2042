// Directions through the windows that the host has found (src/pack/windows.c), four at a time.
#pragma once

#include "lib/sampler.cl"
#include "lib/scene.cl"

// Vectors along the axes of each of four windows. Inside them, a point's z is positive.
typedef struct {
    float4 x, y, z;
} InWindows;

#define FOR_EACH_WINDOW_GROUP(scene, group)                                                        \
    for (uint group = 0; (group)*GROUP_WINDOWS < (scene)->header.window_count; (group)++)

INLINE __global const WindowGroup *window_group(const Scene *scene, uint group)
{
    return SCENE_RECORD(scene, WindowGroup, SECTION_WINDOWS, group);
}

INLINE float4 along_windows(__global const WindowGroup *group, int axis, float3 v, bool is_point)
{
    __global const float4 *rows = (__global const float4 *)group->axes[axis];
    float4 along = rows[0] * v.x + rows[1] * v.y + rows[2] * v.z;
    return is_point ? along + rows[3] : along;
}

INLINE InWindows in_windows(__global const WindowGroup *group, float3 v, bool is_point)
{
    InWindows result = {along_windows(group, 0, v, is_point), along_windows(group, 1, v, is_point),
                        along_windows(group, 2, v, is_point)};
    return result;
}

INLINE float4 window_half_sizes(__global const WindowGroup *group, int axis)
{
    return *(__global const float4 *)group->half_size[axis];
}

INLINE float4 min4(float4 a, float4 b)
{
    return a < b ? a : b;
}

INLINE float4 max4(float4 a, float4 b)
{
    return a > b ? a : b;
}

INLINE float sum4(float4 v)
{
    return (v.x + v.y) + (v.z + v.w);
}

// Within 4%, which is enough for a guess.
INLINE float4 rough_inverse_root(float4 value)
{
    return as_float4(0x5f3759dfU - (as_uint4(value + 0x1p-50f) >> 1));
}

INLINE bool is_in_room(const Scene *scene, float3 point)
{
    float3 beyond =
        max3(LOAD3(scene->header.room_low) - point, point - LOAD3(scene->header.room_high));
    return scene->header.window_count && max_component(beyond) < 0.0f;
}

// How many windows a ray leaves through.
INLINE float windows_crossed(const Scene *scene, float3 origin, float3 direction)
{
    float4 crossed = 0.0f;
    FOR_EACH_WINDOW_GROUP(scene, index)
    {
        __global const WindowGroup *group = window_group(scene, index);
        InWindows eye = in_windows(group, origin, true), way = in_windows(group, direction, false);
        int4 inside = (eye.z > 0.0f) &
                      (fabs(way.x * eye.z - eye.x * way.z) < -way.z * window_half_sizes(group, 0)) &
                      (fabs(way.y * eye.z - eye.y * way.z) < -way.z * window_half_sizes(group, 1));
        crossed = inside ? crossed + 1.0f : crossed;
    }
    return sum4(crossed);
}

// Guesses at how large the windows look from a point. Each is positive wherever it can be seen.
typedef struct {
    float solid_angle; // Of all.
    float4
        shares[MOST_WINDOW_GROUPS]; // Each one's, times the cosine of a normal unless that is zero.
} Outlook;

// Of a long window, only the part near the point counts.
INLINE Outlook outlook_from(const Scene *scene, float3 point, float3 normal)
{
    Outlook outlook = {0.0f, {(float4)(0.0f), (float4)(0.0f)}};
    FOR_EACH_WINDOW_GROUP(scene, index)
    {
        __global const WindowGroup *group = window_group(scene, index);
        InWindows eye = in_windows(group, point, true), tilt = in_windows(group, normal, false);
        float4 left = -window_half_sizes(group, 0) - eye.x,
               right = window_half_sizes(group, 0) - eye.x;
        float4 bottom = -window_half_sizes(group, 1) - eye.y,
               top = window_half_sizes(group, 1) - eye.y;
        float4 near_x = min4(max4(left, 0.0f), right), near_y = min4(max4(bottom, 0.0f), top);
        float4 gap2 = near_x * near_x + near_y * near_y + eye.z * eye.z;
        float4 reach = 2.0f * gap2 * rough_inverse_root(gap2);
        left = max4(left, near_x - reach);
        right = min4(right, near_x + reach);
        bottom = max4(bottom, near_y - reach);
        top = min4(top, near_y + reach);

        float4 width = right - left, height = top - bottom;
        float4 x = 0.25f * (left + right) + 0.5f * near_x,
               y = 0.25f * (bottom + top) + 0.5f * near_y;
        float4 inverse = rough_inverse_root(x * x + y * y + eye.z * eye.z +
                                            0.1f * (width * width + height * height));
        float4 solid_angles = (width * inverse) * (height * inverse) * (eye.z * inverse) + 0x1p-20f;
        solid_angles = eye.z > 0.0f ? solid_angles : 0.0f;
        float4 rise = tilt.x * x + tilt.y * y - tilt.z * eye.z +
                      0.2f * (fabs(tilt.x) * width + fabs(tilt.y) * height);
        float4 shares = solid_angles * max4(rise * inverse, 0.05f);
        outlook.solid_angle += sum4(solid_angles);
        outlook.shares[0] = index ? outlook.shares[0] : shares;
        outlook.shares[1] = index ? shares : 0.0f;
    }
    return outlook;
}

// Picks one of two by their weights, keeps `place` within it, and tells whether it is the second.
INLINE bool falls_in_second(float first, float second, float *place)
{
    bool is_second = *place >= first && second > 0.0f;
    *place -= is_second ? first : 0.0f;
    return is_second;
}

// One coordinate of a window, with a density that falls off as 1 / (|x| + scale)^2 from `nearest`.
// Multiplies `length` by the inverse of that density.
INLINE float sample_falling_off(float half_size, float nearest, float scale, float u, float *length)
{
    float low = half_size + nearest, high = half_size - nearest;
    low = divide(low, low + scale);
    high = divide(high, high + scale);
    float warped = u * (low + high) - low;
    float stretch = reciprocal(1.0f - magnitude(warped));
    *length *= (low + high) * scale * stretch * stretch;
    return nearest + scale * warped * stretch;
}

// Picks a window and a direction through it, about evenly over their projected solid angle.
// Returns the inverse of its density.
INLINE float windows_sample(const Scene *scene, const Outlook *outlook, float3 point, float2 u,
                            float3 *direction)
{
    float first = sum4(outlook->shares[0]), second = sum4(outlook->shares[1]),
          place = u.x * (first + second);
    bool in_second = falls_in_second(first, second, &place);
    float4 four = in_second ? outlook->shares[1] : outlook->shares[0];
    bool upper = falls_in_second(four.x + four.y, four.z + four.w, &place);
    float2 two = upper ? four.zw : four.xy;
    bool odd = falls_in_second(two.x, two.y, &place);
    float share = odd ? two.y : two.x;
    u.x = sample_remainder(place, 0.0f, share);

    __global const WindowGroup *group = window_group(scene, in_second);
    uint lane = 2 * upper + odd;
#define ROW(axis)                                                                                  \
    (float3)(group->axes[axis][0][lane], group->axes[axis][1][lane], group->axes[axis][2][lane])
    Basis axes = {ROW(0), ROW(1), ROW(2)};
#undef ROW
    float3 eye = to_local(&axes, point) + (float3)(group->axes[0][3][lane], group->axes[1][3][lane],
                                                   group->axes[2][3][lane]);
    float2 half_size = (float2)(group->half_size[0][lane], group->half_size[1][lane]);
    float3 nearest = (float3)(clamp_to(eye.x, -half_size.x, half_size.x),
                              clamp_to(eye.y, -half_size.y, half_size.y), 0.0f);
    float scale = 1.5f * length3(nearest - eye) + 0x1p-12f * half_size.x, area = 1.0f;
    float x = sample_falling_off(half_size.x, nearest.x, scale, u.x, &area);
    float y = sample_falling_off(half_size.y, nearest.y, scale, u.y, &area);
    float3 offset = (float3)(x, y, 0.0f) - eye;
    float inverse = reciprocal(max_of(length3(offset), 0x1p-30f));
    *direction = from_local(&axes, offset * inverse);
    return area * eye.z * inverse * inverse * inverse * divide(first + second, share);
}
