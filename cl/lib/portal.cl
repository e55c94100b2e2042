// Directions through the portals that the host has found (src/pack/portals.c).
#pragma once

#include "lib/bundle.cl"

INLINE __global const Portal *scene_portal(const Scene *scene, uint index)
{
    return SCENE_RECORD(scene, Portal, SECTION_PORTALS, index);
}

INLINE Floats along_portal(__global const Portal *portal, int axis, Vectors v, bool is_point)
{
    float4 row = *(__global const float4 *)portal->axes[axis];
    Floats along = dots(vectors_all(row.xyz), v);
    return is_point ? along + row.w : along;
}

// Inside the portal, a point's z is positive.
INLINE Vectors in_portal(__global const Portal *portal, Vectors v, bool is_point)
{
    return (Vectors){along_portal(portal, 0, v, is_point), along_portal(portal, 1, v, is_point),
                     along_portal(portal, 2, v, is_point)};
}

// Within 4%, which is enough for a guess.
INLINE Floats rough_inverse_roots(Floats values)
{
    return as_floats(0x5f3759df - (as_ints(values + 0x1p-50f) >> 1));
}

INLINE Ints is_in_room(const Scene *scene, Vectors point)
{
    const float *low = scene->header.room_low, *high = scene->header.room_high;
    return ((Ints)(scene->header.portal_count) > 0) & (point.x > low[0]) & (point.x < high[0]) &
           (point.y > low[1]) & (point.y < high[1]) & (point.z > low[2]) & (point.z < high[2]);
}

// How many portals a ray leaves through.
INLINE Floats portals_crossed(const Scene *scene, Vectors origin, Vectors direction)
{
    Floats crossed = 0.0f;
    for (uint index = 0; index < scene->header.portal_count; index++) {
        __global const Portal *portal = scene_portal(scene, index);
        Vectors eye = in_portal(portal, origin, true), way = in_portal(portal, direction, false);
        Floats across = magnitudes(way.x * eye.z - eye.x * way.z),
               upward = magnitudes(way.y * eye.z - eye.y * way.z);
        Ints inside = (eye.z > 0.0f) & (across < -way.z * portal->half_size[0]) &
                      (upward < -way.z * portal->half_size[1]);
        crossed = inside ? crossed + 1.0f : crossed;
    }
    return crossed;
}

// Guesses at how large the portals look from a point. Each is positive wherever it can be seen.
typedef struct {
    Floats solid_angle; // Of all.
    Floats all_shares;
} Outlook;

// Each portal's share is its solid angle, times the cosine of the normal unless that is zero. Of a
// long portal, only the part near the point counts.
INLINE Outlook outlook_from(const Scene *scene, Vectors point, Vectors normal,
                            Floats shares[MOST_PORTALS])
{
    Outlook outlook = {0.0f, 0.0f};
    for (uint index = 0; index < scene->header.portal_count; index++) {
        __global const Portal *portal = scene_portal(scene, index);
        Vectors eye = in_portal(portal, point, true), tilt = in_portal(portal, normal, false);
        Floats left = -portal->half_size[0] - eye.x, right = portal->half_size[0] - eye.x;
        Floats bottom = -portal->half_size[1] - eye.y, top = portal->half_size[1] - eye.y;
        Floats near_x = clamps_to(0.0f, left, right), near_y = clamps_to(0.0f, bottom, top);
        Floats gap2 = near_x * near_x + near_y * near_y + eye.z * eye.z;
        Floats reach = 2.0f * gap2 * rough_inverse_roots(gap2);
        left = maxes_of(left, near_x - reach);
        right = mins_of(right, near_x + reach);
        bottom = maxes_of(bottom, near_y - reach);
        top = mins_of(top, near_y + reach);

        Floats width = right - left, height = top - bottom;
        Floats x = 0.25f * (left + right) + 0.5f * near_x,
               y = 0.25f * (bottom + top) + 0.5f * near_y;
        Floats inverse = rough_inverse_roots(x * x + y * y + eye.z * eye.z +
                                             0.1f * (width * width + height * height));
        Floats solid_angle = (width * inverse) * (height * inverse) * (eye.z * inverse) + 0x1p-20f;
        solid_angle = eye.z > 0.0f ? solid_angle : 0.0f;
        Floats rise = tilt.x * x + tilt.y * y - tilt.z * eye.z +
                      0.2f * (magnitudes(tilt.x) * width + magnitudes(tilt.y) * height);
        Floats share = solid_angle * maxes_of(rise * inverse, 0.05f);
        shares[index] = share;
        outlook.solid_angle += solid_angle;
        outlook.all_shares += share;
    }
    return outlook;
}

// Picks a portal by its share, which it sets, and leaves in `u` what remains of that number.
INLINE Ints portals_pick(const Scene *scene, const Floats shares[MOST_PORTALS], Floats all_shares,
                         Floats *u, Floats *share)
{
    Floats place = *u * all_shares, sum = 0.0f, start = 0.0f;
    Ints picked = 0;
    *share = 1.0f;
    for (int index = 0; index < (int)scene->header.portal_count; index++) {
        Ints reached = (place >= sum) & (shares[index] > 0.0f);
        picked = reached ? index : picked;
        start = reached ? sum : start;
        *share = reached ? shares[index] : *share;
        sum += shares[index];
    }
    *u = remainders(place, start, *share);
    return picked;
}

// One coordinate of a portal, with a density that falls off as 1 / (|x| + scale)^2 from `nearest`.
// Multiplies `length` by the inverse of that density.
INLINE Floats sample_falling_off(Floats half_size, Floats nearest, Floats scale, Floats u,
                                 Floats *length)
{
    Floats low = half_size + nearest, high = half_size - nearest;
    low = quotients(low, low + scale);
    high = quotients(high, high + scale);
    Floats warped = u * (low + high) - low;
    Floats stretch = quotients(1.0f, 1.0f - magnitudes(warped));
    *length *= (low + high) * scale * stretch * stretch;
    return nearest + scale * warped * stretch;
}

// Picks a portal and a direction through it, about evenly over their projected solid angle.
// Returns the inverse of its density.
INLINE Floats portals_sample(const Scene *scene, const Floats shares[MOST_PORTALS],
                             Floats all_shares, Vectors point, Floats u, Floats v,
                             Vectors *direction)
{
    Floats share;
    Ints rows = portals_pick(scene, shares, all_shares, &u, &share) *
                (int)(sizeof(Portal) / sizeof(float4));
    Quads across = gather_quads(scene, SECTION_PORTALS, rows),
          upward = gather_quads(scene, SECTION_PORTALS, rows + 1),
          inward = gather_quads(scene, SECTION_PORTALS, rows + 2);
    Vectors half_size = gather_quads(scene, SECTION_PORTALS, rows + 3).xyz;
    Vectors eye = {dots(point, across.xyz) + across.w, dots(point, upward.xyz) + upward.w,
                   dots(point, inward.xyz) + inward.w};
    Floats near_x = clamps_to(eye.x, -half_size.x, half_size.x),
           near_y = clamps_to(eye.y, -half_size.y, half_size.y);
    Vectors gap = {near_x - eye.x, near_y - eye.y, eye.z};
    Floats scale = 1.5f * square_roots(dots(gap, gap)) + 0x1p-12f * half_size.x, area = 1.0f;
    Floats x = sample_falling_off(half_size.x, near_x, scale, u, &area);
    Floats y = sample_falling_off(half_size.y, near_y, scale, v, &area);
    Vectors offset = {x - eye.x, y - eye.y, -eye.z};
    Floats inverse = quotients(1.0f, maxes_of(square_roots(dots(offset, offset)), 0x1p-30f));
    Vectors way = vectors_scaled(offset, inverse);
    *direction = (Vectors){dots((Vectors){across.xyz.x, upward.xyz.x, inward.xyz.x}, way),
                           dots((Vectors){across.xyz.y, upward.xyz.y, inward.xyz.y}, way),
                           dots((Vectors){across.xyz.z, upward.xyz.z, inward.xyz.z}, way)};
    return area * eye.z * inverse * inverse * inverse * quotients(all_shares, share);
}
