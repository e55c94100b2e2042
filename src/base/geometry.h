// Vectors and affine transforms on the host.
//
// They are in double precision, so that a model far from the origin keeps its detail until it is
// re-centred, and in plain scalar code, so that they round alike on every processor.
#pragma once

#include <math.h>
#include <stdbool.h>

// From 0 at `low` to 1 at `high`, without a kink.
static inline double smooth_step(double low, double high, double value)
{
    double t = fmin(fmax((value - low) / (high - low), 0), 1);
    return t * t * (3 - 2 * t);
}

typedef struct {
    double x, y, z;
} Vec3;

static inline Vec3 vec3_load(const float v[3])
{
    return (Vec3){v[0], v[1], v[2]};
}

static inline void vec3_store(float destination[3], Vec3 v)
{
    destination[0] = (float)v.x;
    destination[1] = (float)v.y;
    destination[2] = (float)v.z;
}

static inline double vec3_component(Vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline Vec3 vec3_add(Vec3 a, Vec3 b)
{
    return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec3 vec3_subtract(Vec3 a, Vec3 b)
{
    return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vec3 vec3_scale(Vec3 v, double factor)
{
    return (Vec3){v.x * factor, v.y * factor, v.z * factor};
}

// from + direction * distance
static inline Vec3 vec3_advance(Vec3 from, Vec3 direction, double distance)
{
    return vec3_add(from, vec3_scale(direction, distance));
}

static inline Vec3 vec3_multiply(Vec3 a, Vec3 b)
{
    return (Vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline Vec3 vec3_all(double value)
{
    return (Vec3){value, value, value};
}

static inline double vec3_largest(Vec3 v)
{
    return fmax(fmax(v.x, v.y), v.z);
}

static inline double vec3_dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec3 vec3_cross(Vec3 a, Vec3 b)
{
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(Vec3 v)
{
    return sqrt(vec3_dot(v, v));
}

// Zero for a vector without a direction.
static inline Vec3 vec3_normalize(Vec3 v)
{
    double length = vec3_length(v);
    return length > 0 && isfinite(length) ? vec3_scale(v, 1 / length) : (Vec3){0, 0, 0};
}

// Of unit length, perpendicular to `axis`, and as near to `hint` as that allows.
static inline Vec3 vec3_across(Vec3 axis, Vec3 hint)
{
    Vec3 across = vec3_cross(vec3_cross(axis, hint), axis);
    if (!(vec3_length(across) > 1e-6 * vec3_length(hint)))
        across = vec3_cross(
            vec3_cross(axis, fabs(axis.x) < 0.9 ? (Vec3){1, 0, 0} : (Vec3){0, 0, 1}), axis);
    return vec3_normalize(across);
}

// On the front side, and twice as long as the area.
static inline Vec3 triangle_perpendicular(const Vec3 corners[3])
{
    return vec3_cross(vec3_subtract(corners[1], corners[0]), vec3_subtract(corners[2], corners[0]));
}

typedef struct {
    Vec3 low, high;
} Bounds;

#define BOUNDS_EMPTY ((Bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline void bounds_include(Bounds *bounds, Vec3 p)
{
    Vec3 low = bounds->low, high = bounds->high;
    bounds->low =
        (Vec3){p.x < low.x ? p.x : low.x, p.y < low.y ? p.y : low.y, p.z < low.z ? p.z : low.z};
    bounds->high = (Vec3){p.x > high.x ? p.x : high.x, p.y > high.y ? p.y : high.y,
                          p.z > high.z ? p.z : high.z};
}

static inline bool bounds_contain(Bounds bounds, Vec3 p)
{
    return p.x >= bounds.low.x && p.x <= bounds.high.x && p.y >= bounds.low.y &&
           p.y <= bounds.high.y && p.z >= bounds.low.z && p.z <= bounds.high.z;
}

static inline Bounds bounds_grown(Bounds bounds, double margin)
{
    Vec3 growth = {margin, margin, margin};
    return (Bounds){vec3_subtract(bounds.low, growth), vec3_add(bounds.high, growth)};
}

static inline bool bounds_is_empty(Bounds bounds)
{
    return !(bounds.low.x <= bounds.high.x);
}

static inline void bounds_include_all(Bounds *bounds, Bounds other)
{
    if (!bounds_is_empty(other)) {
        bounds_include(bounds, other.low);
        bounds_include(bounds, other.high);
    }
}

static inline Vec3 bounds_center(Bounds bounds)
{
    return vec3_scale(vec3_add(bounds.low, bounds.high), 0.5);
}

// Half the diagonal.
static inline double bounds_radius(Bounds bounds)
{
    return 0.5 * vec3_length(vec3_subtract(bounds.high, bounds.low));
}

static inline Vec3 bounds_corner(Bounds bounds, int corner)
{
    return (Vec3){corner & 1 ? bounds.high.x : bounds.low.x,
                  corner & 2 ? bounds.high.y : bounds.low.y,
                  corner & 4 ? bounds.high.z : bounds.low.z};
}

// Where the three axes and the origin go.
typedef struct {
    Vec3 x, y, z, origin;
} Transform;

#define TRANSFORM_IDENTITY ((Transform){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}})

static inline Vec3 transform_vector(const Transform *transform, Vec3 v)
{
    return vec3_advance(vec3_advance(vec3_scale(transform->x, v.x), transform->y, v.y),
                        transform->z, v.z);
}

static inline Vec3 transform_point(const Transform *transform, Vec3 p)
{
    return vec3_add(transform_vector(transform, p), transform->origin);
}

// Applies `inner` first.
Transform transform_compose(const Transform *outer, const Transform *inner);

// Scales, then rotates by the quaternion (x, y, z, w), then translates.
Transform transform_from_parts(Vec3 translation, const double rotation[4], Vec3 scale);

// From a 4x4 matrix stored by columns. Its last row is ignored.
Transform transform_from_matrix(const double m[16]);

// Element by element; an `amount` of 1 gives `to`.
Transform transform_blend(const Transform *from, const Transform *to, double amount);

// Turns and stretches evenly from one to the other, while the origin moves along a line. Where
// there is no one way to turn, as through a half turn, it blends.
Transform transform_interpolate(const Transform *from, const Transform *to, double amount);

double transform_determinant(const Transform *transform);

// For normals. Their lengths change; it also works where the transform flattens an axis.
Transform transform_for_normals(const Transform *transform);

// False where the transform flattens an axis, or so nearly that floats could not undo it.
bool transform_invert(const Transform *transform, Transform *inverse);

// False where it leaves only a line or a point.
bool transform_keeps_area(const Transform *transform);

bool transform_is_finite(const Transform *transform);
Bounds transform_bounds(const Transform *transform, Bounds bounds);
