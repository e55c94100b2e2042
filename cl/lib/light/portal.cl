// Portals: rectangles over the openings through which the sky lights a room. The host finds them;
// here directions through them are sampled.
#pragma once

#include "lib/gather.cl"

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

// Into the portal's own space, where z is positive on the room's side.
INLINE Vectors to_portal_space(__global const Portal *portal, Vectors v, bool is_point)
{
    return (Vectors){along_portal(portal, 0, v, is_point), along_portal(portal, 1, v, is_point),
                     along_portal(portal, 2, v, is_point)};
}

// Within 4%, which is enough for an estimate.
INLINE Floats rough_inverse_roots(Floats values)
{
    return as_floats(0x5f3759df - (as_ints(values + 0x1p-50f) >> 1));
}

INLINE Ints is_in_room(const Scene *scene, Vectors point)
{
    const float *low = scene->header.room_low, *high = scene->header.room_high;
    if (!scene->header.portal_count)
        return 0;
    return (point.x > low[0]) & (point.x < high[0]) & (point.y > low[1]) & (point.y < high[1]) &
           (point.z > low[2]) & (point.z < high[2]);
}

// How many portals a ray leaves through.
INLINE Floats portals_crossed(const Scene *scene, Vectors origin, Vectors direction)
{
    Floats crossed = 0.0f;
    for (uint index = 0; index < scene->header.portal_count; index++) {
        __global const Portal *portal = scene_portal(scene, index);
        Vectors local_point = to_portal_space(portal, origin, true);
        Vectors toward = to_portal_space(portal, direction, false);
        Floats across = magnitudes(toward.x * local_point.z - local_point.x * toward.z);
        Floats upward = magnitudes(toward.y * local_point.z - local_point.y * toward.z);
        Ints inside = (local_point.z > 0.0f) & (across < -toward.z * portal->half_size[0]) &
                      (upward < -toward.z * portal->half_size[1]);
        crossed = inside ? crossed + 1.0f : crossed;
    }
    return crossed;
}

// Estimates of how large the portals look from a point. Each is positive wherever it can be seen.
typedef struct {
    Floats solid_angle; // Of all.
    Floats total;       // Of their importances.
} PortalView;

// Each portal's importance is its solid angle, times the cosine of the normal unless that is zero.
// Of a long portal, only the part near the point counts.
INLINE PortalView portal_view_from(const Scene *scene, Vectors point, Vectors normal,
                                   Floats importances[MOST_PORTALS])
{
    PortalView view = {.solid_angle = 0.0f, .total = 0.0f};
    for (uint index = 0; index < scene->header.portal_count; index++) {
        __global const Portal *portal = scene_portal(scene, index);
        Vectors local_point = to_portal_space(portal, point, true);
        Vectors local_normal = to_portal_space(portal, normal, false);
        Floats left = -portal->half_size[0] - local_point.x;
        Floats right = portal->half_size[0] - local_point.x;
        Floats bottom = -portal->half_size[1] - local_point.y;
        Floats top = portal->half_size[1] - local_point.y;
        Floats near_x = clamps_to(0.0f, left, right), near_y = clamps_to(0.0f, bottom, top);
        Floats gap2 = near_x * near_x + near_y * near_y + local_point.z * local_point.z;
        Floats reach = 2.0f * gap2 * rough_inverse_roots(gap2);
        left = maxes_of(left, near_x - reach);
        right = mins_of(right, near_x + reach);
        bottom = maxes_of(bottom, near_y - reach);
        top = mins_of(top, near_y + reach);

        Floats width = right - left, height = top - bottom;
        Floats x = 0.25f * (left + right) + 0.5f * near_x;
        Floats y = 0.25f * (bottom + top) + 0.5f * near_y;
        Floats inverse = rough_inverse_roots(x * x + y * y + local_point.z * local_point.z +
                                             0.1f * (width * width + height * height));
        Floats solid_angle =
            (width * inverse) * (height * inverse) * (local_point.z * inverse) + 0x1p-20f;
        solid_angle = local_point.z > 0.0f ? solid_angle : 0.0f;
        Floats along_normal =
            local_normal.x * x + local_normal.y * y - local_normal.z * local_point.z +
            0.2f * (magnitudes(local_normal.x) * width + magnitudes(local_normal.y) * height);
        Floats importance = solid_angle * maxes_of(along_normal * inverse, 0.05f);
        importances[index] = importance;
        view.solid_angle += solid_angle;
        view.total += importance;
    }
    return view;
}

// Picks a portal by its importance, which it sets, and leaves in `u` what remains of that number.
INLINE Ints portals_pick(const Scene *scene, const Floats importances[MOST_PORTALS], Floats total,
                         Floats *u, Floats *importance)
{
    Floats place = *u * total, sum = 0.0f, start = 0.0f;
    Ints picked = 0;
    *importance = 1.0f;
    for (int index = 0; index < (int)scene->header.portal_count; index++) {
        Ints reached = (place >= sum) & (importances[index] > 0.0f);
        picked = reached ? index : picked;
        start = reached ? sum : start;
        *importance = reached ? importances[index] : *importance;
        sum += importances[index];
    }
    *u = remainders(place, start, *importance);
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
INLINE Floats portals_sample(const Scene *scene, const Floats importances[MOST_PORTALS],
                             Floats total, Vectors point, Floats u, Floats v, Vectors *direction)
{
    Floats importance;
    Ints picked = portals_pick(scene, importances, total, &u, &importance);
    Ints rows = picked * (int)(sizeof(Portal) / sizeof(float4));
    Vectors4 across = gather_vectors4(scene, SECTION_PORTALS, rows);
    Vectors4 upward = gather_vectors4(scene, SECTION_PORTALS, rows + 1);
    Vectors4 inward = gather_vectors4(scene, SECTION_PORTALS, rows + 2);
    Vectors half_size = gather_vectors4(scene, SECTION_PORTALS, rows + 3).xyz;
    Vectors local_point = {dots(point, across.xyz) + across.w, dots(point, upward.xyz) + upward.w,
                           dots(point, inward.xyz) + inward.w};
    Floats near_x = clamps_to(local_point.x, -half_size.x, half_size.x);
    Floats near_y = clamps_to(local_point.y, -half_size.y, half_size.y);
    Vectors gap = {near_x - local_point.x, near_y - local_point.y, local_point.z};
    Floats scale = 1.5f * square_roots(dots(gap, gap)) + 0x1p-12f * half_size.x;
    Floats area = 1.0f;
    Floats x = sample_falling_off(half_size.x, near_x, scale, u, &area);
    Floats y = sample_falling_off(half_size.y, near_y, scale, v, &area);
    Vectors offset = {x - local_point.x, y - local_point.y, -local_point.z};
    Floats inverse = quotients(1.0f, maxes_of(square_roots(dots(offset, offset)), 0x1p-30f));
    Vectors toward = vectors_scaled(offset, inverse);
    *direction = (Vectors){dots((Vectors){across.xyz.x, upward.xyz.x, inward.xyz.x}, toward),
                           dots((Vectors){across.xyz.y, upward.xyz.y, inward.xyz.y}, toward),
                           dots((Vectors){across.xyz.z, upward.xyz.z, inward.xyz.z}, toward)};
    return area * local_point.z * inverse * inverse * inverse * quotients(total, importance);
}
