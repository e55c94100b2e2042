// Media whose density is a grid's. A ray steps from brick to brick (Amanatides and Woo, 1987), and
// makes tentative collisions at the rate of each one's majorant. Both estimators are unbiased.
#pragma once

#include "lib/math/transform.cl"
#include "lib/medium/span.cl"

#define MOST_TENTATIVE_COLLISIONS 4096 // A ray with more counts as absorbed.

typedef struct {
    __global const Grid *grid;
    float3 origin, direction, inverse; // In bricks.
    float3 corner;                     // Of the present brick.
    float distance, end;
    __global const Brick *brick;
} GridMarch;

INLINE float floor_of(float value)
{
    return (float)floor_to_int(value);
}

INLINE float3 grid_size(__global const Grid *grid)
{
    return (float3)((float)(int)grid->size[0], (float)(int)grid->size[1],
                    (float)(int)grid->size[2]);
}

INLINE void march_start(const Scene *scene, Ray ray, Span span, GridMarch *march)
{
    __global const Grid *grid =
        SCENE_RECORD(scene, Grid, SECTION_GRIDS, span.material->medium.grid - 1);
    Affine to_bricks = load_affine(grid->to_bricks[0]);
    march->grid = grid;
    march->origin = transform_point(&to_bricks, ray.origin);
    march->direction = transform_vector(&to_bricks, ray.direction);
    march->inverse = safe_reciprocals(march->direction);
    span_clip(&span, march->origin, march->inverse, 0.0f, grid_size(grid));
    march->distance = span.start;
    march->end = grid->size[0] ? span.end : span.start;
    float3 first = march->origin + march->direction * span.start;
    first = min3(max3(first, 0.0f), grid_size(grid) - 1.0f);
    march->corner = (float3)(floor_of(first.x), floor_of(first.y), floor_of(first.z));
    march->brick = 0;
}

// Goes on until it has used up `depth`, at `rate` for each unit of the majorant; false at the
// span's end. With `control`, each brick's least density is integrated there, and not counted.
INLINE bool march_on(const Scene *scene, GridMarch *march, float rate, float depth, float *control)
{
    __global const Grid *grid = march->grid;
    float3 step = march->inverse < 0.0f ? (float3)(-1.0f) : (float3)(1.0f);
    while (march->distance < march->end) {
        float3 corner = march->corner;
        uint index =
            ((int)corner.z * grid->size[1] + (int)corner.y) * grid->size[0] + (int)corner.x;
        march->brick = SCENE_RECORD(scene, Brick, SECTION_BRICKS, grid->first_brick + index);
        float least = control ? march->brick->least : 0.0f;
        float own_rate = (march->brick->most - least) * rate;
        float3 exits = (corner + max3(step, 0.0f) - march->origin) * march->inverse;
        float exit = min_component(exits);
        float length = max_of(min_of(exit, march->end) - march->distance, 0.0f);
        bool collides = own_rate * length > depth;
        length = collides ? divide(depth, own_rate) : length;
        march->distance += length;
        if (control)
            *control += least * length;
        if (collides)
            return true;
        depth -= own_rate * length;
        march->corner += exits <= exit ? step : 0.0f;
        if (exit >= march->end || min_component(march->corner) < 0.0f ||
            max_component(march->corner - grid_size(grid)) >= 0.0f)
            break;
    }
    return false;
}

INLINE float voxel_pair(const Scene *scene, ulong index, float amount)
{
    return lerp((float)(int)*SCENE_RECORD(scene, ushort, SECTION_VOXELS, index),
                (float)(int)*SCENE_RECORD(scene, ushort, SECTION_VOXELS, index + 1), amount);
}

// Where the density is between the brick's least and most, from 0 to 1.
INLINE float march_share(const Scene *scene, const GridMarch *march)
{
    if (march->brick->least == march->brick->most)
        return 1.0f;
    float3 place =
        (march->origin + march->direction * march->distance - march->corner) * BRICK_CELLS;
    place = min3(max3(place, 0.0f), BRICK_CELLS - 0x1p-20f);
    int x = (int)place.x, y = (int)place.y, z = (int)place.z;
    place -= (float3)((float)x, (float)y, (float)z);
    const int row = BRICK_EDGE, layer = BRICK_EDGE * BRICK_EDGE;
    ulong first = (ulong)(march->grid->first_place + march->brick->place) * BRICK_VOXELS +
                  (z * layer + y * row + x);
    float near =
        lerp(voxel_pair(scene, first, place.x), voxel_pair(scene, first + row, place.x), place.y);
    float far = lerp(voxel_pair(scene, first + layer, place.x),
                     voxel_pair(scene, first + layer + row, place.x), place.y);
    return min_of(lerp(near, far, place.z) * (1.0f / 65535), 1.0f);
}

// Residual ratio tracking (Novak et al., "Residual Ratio Tracking for Estimating Attenuation in
// Participating Media", 2014). `length` is that of the ray's direction.
INLINE float3 grid_transmittance(const Scene *scene, Ray ray, Span span, float length, uint *key)
{
    const float least_kept = 0.1f;
    float3 extinction = medium_extinction(span.material) * length, kept = 1.0f;
    float rate = max_of(max_component(extinction), 0x1p-60f), control = 0.0f;
    float3 shares = extinction * reciprocal(rate);
    GridMarch march;
    march_start(scene, ray, span, &march);
    for (uint count = 0; count < MOST_TENTATIVE_COLLISIONS; count++) {
        bool collides = march_on(scene, &march, rate, sample_depth(next_random(key)), &control);
        kept *= exponential3(-extinction * control);
        control = 0.0f;
        if (!collides)
            return kept;
        kept *= max3(1.0f - shares * march_share(scene, &march), 0.0f);
        float survival = max_component(kept) * (1.0f / least_kept);
        if (survival < 1.0f && next_random(key) >= survival)
            break;
        kept *= reciprocal(min_of(survival, 1.0f));
    }
    return 0.0f;
}

// Spectral tracking (Kutz et al., "Spectral and Decomposition Tracking for Rendering Heterogeneous
// Volumes", 2017), with absorption as a weight. Returns the distance of a collision, or FAR_AWAY.
// `color` is what `weight` will be multiplied by.
INLINE float grid_track(const Scene *scene, Ray ray, Span span, float3 color, float u, uint *key,
                        float3 *weight, float3 *emitted)
{
    __global const Material *material = span.material;
    GridMarch march;
    march_start(scene, ray, span, &march);
    float rate = max_of(max_component(medium_extinction(material)),
                        medium_emits(material) ? march.grid->least_rate : 0x1p-60f);
    float inverse_rate = reciprocal(rate);
    for (uint count = 0; count < MOST_TENTATIVE_COLLISIONS; count++) {
        if (!march_on(scene, &march, rate, sample_depth(count ? next_random(key) : u), 0))
            return FAR_AWAY;
        float density = lerp(march.brick->least, march.brick->most, march_share(scene, &march));
        float share = divide(density, march.brick->most) * inverse_rate;
        *emitted += *weight * LOAD3(material->medium.emission) * share;
        float3 if_real = *weight * medium_scattering(material) * share;
        float3 if_null = *weight * max3(1.0f - medium_extinction(material) * share, 0.0f);
        float real = dot3(color, if_real), null = dot3(color, if_null), total = real + null;
        if (!(total > 0x1p-60f))
            break;
        bool is_real = next_random(key) * total < real;
        *weight =
            (is_real ? if_real : if_null) * divide(total, max_of(is_real ? real : null, 0x1p-100f));
        if (is_real)
            return march.distance;
    }
    *weight = 0.0f;
    return FAR_AWAY;
}
