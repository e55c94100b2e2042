#include "base/geometry.h"

Transform transform_compose(const Transform *outer, const Transform *inner)
{
    return (Transform){transform_vector(outer, inner->x), transform_vector(outer, inner->y),
                       transform_vector(outer, inner->z), transform_point(outer, inner->origin)};
}

Transform transform_from_parts(Vec3 translation, const double rotation[4], Vec3 scale)
{
    double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3];
    double norm = x * x + y * y + z * z + w * w;
    double s = norm > 0 ? 2 / norm : 0;
    Vec3 x_axis = {1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)};
    Vec3 y_axis = {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)};
    Vec3 z_axis = {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)};
    return (Transform){vec3_scale(x_axis, scale.x), vec3_scale(y_axis, scale.y),
                       vec3_scale(z_axis, scale.z), translation};
}

double transform_determinant(const Transform *transform)
{
    return vec3_dot(transform->x, vec3_cross(transform->y, transform->z));
}

static Transform scaled_cofactors(const Transform *transform, double factor)
{
    return (Transform){.x = vec3_scale(vec3_cross(transform->y, transform->z), factor),
                       .y = vec3_scale(vec3_cross(transform->z, transform->x), factor),
                       .z = vec3_scale(vec3_cross(transform->x, transform->y), factor)};
}

Transform transform_for_normals(const Transform *transform)
{
    return scaled_cofactors(transform, transform_determinant(transform) < 0 ? -1 : 1);
}

bool transform_keeps_area(const Transform *transform)
{
    Transform areas = scaled_cofactors(transform, 1);
    return vec3_length(areas.x) + vec3_length(areas.y) + vec3_length(areas.z) > 0;
}

bool transform_invert(const Transform *transform, Transform *inverse)
{
    double size = vec3_length(transform->x) + vec3_length(transform->y) + vec3_length(transform->z);
    Transform rows = scaled_cofactors(transform, 1 / transform_determinant(transform));
    double condition = size * (vec3_length(rows.x) + vec3_length(rows.y) + vec3_length(rows.z));
    if (!(condition < 1e4))
        return false;
    *inverse = (Transform){.x = {rows.x.x, rows.y.x, rows.z.x},
                           .y = {rows.x.y, rows.y.y, rows.z.y},
                           .z = {rows.x.z, rows.y.z, rows.z.z}};
    inverse->origin = vec3_scale(transform_vector(inverse, transform->origin), -1);
    return true;
}

bool transform_is_finite(const Transform *transform)
{
    double size = vec3_length(transform->x) + vec3_length(transform->y) +
                  vec3_length(transform->z) + vec3_length(transform->origin);
    return size < 1e60;
}

Bounds transform_bounds(const Transform *transform, Bounds bounds)
{
    Bounds result = BOUNDS_EMPTY;
    for (int corner = 0; corner < 8 && !bounds_is_empty(bounds); corner++)
        bounds_include(&result, transform_point(transform, bounds_corner(bounds, corner)));
    return result;
}

Transform transform_from_matrix(const double m[16])
{
    return (Transform){
        {m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
}

static Vec3 blend(Vec3 from, Vec3 to, double amount)
{
    return vec3_advance(vec3_scale(from, 1 - amount), to, amount);
}

Transform transform_blend(const Transform *from, const Transform *to, double amount)
{
    return (Transform){blend(from->x, to->x, amount), blend(from->y, to->y, amount),
                       blend(from->z, to->z, amount), blend(from->origin, to->origin, amount)};
}

// Of its linear part, by Denman and Beavers's iteration. False if that does not converge.
static bool transform_root(Transform *transform)
{
    Transform root = *transform, partner = TRANSFORM_IDENTITY;
    for (int step = 0; step < 40; step++) {
        Transform inverse_root, inverse_partner;
        if (!transform_invert(&root, &inverse_root) ||
            !transform_invert(&partner, &inverse_partner))
            return false;
        Transform next = transform_blend(&root, &inverse_partner, 0.5);
        partner = transform_blend(&partner, &inverse_root, 0.5);
        double change = vec3_length(vec3_subtract(next.x, root.x)) +
                        vec3_length(vec3_subtract(next.y, root.y)) +
                        vec3_length(vec3_subtract(next.z, root.z));
        root = next;
        if (change < 1e-10) {
            *transform = root;
            return true;
        }
    }
    return false;
}

Transform transform_interpolate(const Transform *from, const Transform *to, double amount)
{
    const int most_roots = 16;
    Transform blend = transform_blend(from, to, amount), result = *from, step;
    if (!(amount > 0 && amount < 1) || !transform_invert(from, &step))
        return blend;
    step = transform_compose(to, &step);
    step.origin = (Vec3){0, 0, 0};
    // Each bit of the amount stands for a root of the whole step.
    for (int roots = 0; roots < most_roots && amount > 0; roots++) {
        if (!transform_root(&step))
            return blend;
        amount *= 2;
        if (amount >= 1) {
            result = transform_compose(&step, &result);
            amount -= 1;
        }
    }
    result.origin = blend.origin;
    return result;
}
