// The photons of one sample of the image, in a hashed grid of fixed size (after Hachisuka and
// Jensen, "Parallel Progressive Photon Mapping on GPUs", 2010).
//
// A cell's bucket counts its photons, and lists the 15 of them with the highest random ranks, which
// stand for them all. Neither depends on the order of arrival, so every device makes the same map,
// and the work of a lookup is bounded.
//
// The radius grows with the distance from the camera, so there are grids of four levels to an
// octave. A lookup takes the finest whose cells are wider than its disc.
//
// Photons that land on a face's far side, as the camera has it, get buckets of their own. Otherwise
// those inside a lampshade would crowd out the few on its outside.
#pragma once

#include "lib/photon/weights.cl"

#define BUCKET_SLOTS 15
#define PHOTON_INDEX_BITS 22 // The rank is above them.
#define PHOTON_INDEX_MASK ((1U << PHOTON_INDEX_BITS) - 1)
#if MOST_LIGHT_PATHS * PHOTONS_PER_PATH > 1U << PHOTON_INDEX_BITS
#error "a photon's index does not fit in a slot"
#endif

// In a photon's `history`, above the number of its bounces.
#define PHOTON_BOUNCES_MASK 0xfffU
#define PHOTON_GROUP_SHIFT 12         // Of its light.
#define PHOTON_IS_FIRST 0x10000U      // All its events since x1 were delta.
#define PHOTON_IS_BEHIND 0x20000U     // It has arrived at the back of its triangle.
#define PHOTON_IS_FAR 0x40000U        // And not on the camera's side of it.
#define PHOTON_IS_CAUSTIC 0x80000U    // Its event at x1 was delta.
#define PHOTON_IS_IN_MEDIUM 0x100000U // It then counts as far, too.

typedef struct {
    float4 position;  // And `density` of photon/weights.cl.
    float4 direction; // Where it came from, and the bits of its history.
    float4 flux;      // And the length of its last ray.
} Photon;
ASSERT_SIZE(Photon, PHOTON_BYTES);

INLINE uint photon_history(__global const Photon *photon)
{
    return (uint)(int)photon->direction.w;
}

typedef struct {
    uint slots[BUCKET_SLOTS]; // In falling order. Those past `count` are zero.
    uint count;
} Bucket;
ASSERT_SIZE(Bucket, PHOTON_BUCKET_BYTES);

typedef struct {
    __global Photon *photons;
    __global Bucket *buckets;
    uint bucket_mask;
    uint key; // So that other cells share buckets in each sample.
} PhotonMap;

// The buffers hold the maps of several samples, one after another.
INLINE PhotonMap photon_map(const Scene *scene, __global Photon *photons, __global Bucket *buckets,
                            uint first_held, uint sample)
{
    uint place = sample - first_held, paths = scene->photon_plan->path_count;
    PhotonMap map = {.photons = photons + (ulong)place * paths * PHOTONS_PER_PATH,
                     .buckets = buckets + (ulong)place * paths,
                     .bucket_mask = paths - 1,
                     .key = mix_bits(sample)};
    return map;
}

// A level is the upper bits of its cells' width.
INLINE uint grid_level(float radius)
{
    return (as_uint(2.0f * radius) >> 21) + 1;
}

INLINE float cells_per_length(uint level)
{
    return reciprocal(as_float(level << 21));
}

INLINE int cell_along(float coordinate)
{
    return floor_to_int(clamp_to(coordinate, -0x1p30f, 0x1p30f));
}

INLINE int3 cell_at(float3 position, float scale)
{
    return (int3)(cell_along(position.x * scale), cell_along(position.y * scale),
                  cell_along(position.z * scale));
}

// Neighbours in space, level or side never share a bucket, so no photon is found twice.
INLINE __global Bucket *bucket_of(const PhotonMap *map, int3 cell, uint level, bool is_far_side)
{
    uint3 bits = as_uint3(cell);
    uint hash = mix_bits((bits.x >> 1) * 0x9e3779b1U + (bits.y >> 1) * 0x7feb352dU +
                         (bits.z >> 1) * 0x846ca68bU + level * 0x2c1b3c6dU + map->key);
    uint parities = (bits.x & 1) | (bits.y & 1) << 1 | (bits.z & 1) << 2;
    uint place = (hash ^ (is_far_side ? 1 : 0)) << 4 | (level & 1) << 3 | parities;
    return &map->buckets[place & map->bucket_mask];
}

// A slot keeps the highest entry that it is offered, and passes the others on.
INLINE void bucket_insert(__global Bucket *bucket, uint entry)
{
    bool may_be_full = atomic_inc(&bucket->count) >= BUCKET_SLOTS;
    if (may_be_full && entry < atomic_max(&bucket->slots[BUCKET_SLOTS - 1], 0))
        return;
    for (uint slot = 0; slot < BUCKET_SLOTS && entry; slot++)
        entry = min(entry, atomic_max(&bucket->slots[slot], entry));
}

// Enters a photon at each level at which a lookup may reach it. `random` gives its rank.
INLINE void photon_map_insert(const PhotonMap *map, const Scene *scene, const CameraFrame *camera,
                              float spread, uint index, uint random)
{
    float3 position = map->photons[index].position.xyz;
    float distance = view_distance(camera, position);
    float reach = 1.85f * merge_radius(scene, spread, distance); // To the corner of a lookup's box.
    uint first = grid_level(merge_radius(scene, spread, distance - reach));
    uint last = min(grid_level(merge_radius(scene, spread, distance + reach)), first + 1);
    uint entry = max(random >> PHOTON_INDEX_BITS, 1U) << PHOTON_INDEX_BITS | index;
    bool is_far_side = photon_history(&map->photons[index]) & PHOTON_IS_FAR;
    for (uint level = first; level <= (camera->orthographic ? first : last); level++)
        bucket_insert(
            bucket_of(map, cell_at(position, cells_per_length(level)), level, is_far_side), entry);
}

#define MOST_NEIGHBOURS (8 * BUCKET_SLOTS)

typedef struct {
    uint count;
    uint items[MOST_NEIGHBOURS + 1]; // A photon's index, and above it its cell's corner.
    float multiples[8];              // For each corner: how many photons one stands for.
} Neighbours;

// Finds the photons within `radius` of the point along each axis, in a fixed order.
INLINE void photon_map_find(const PhotonMap *map, float3 point, float radius, bool is_far_side,
                            Neighbours *found)
{
    uint level = grid_level(radius), count = 0;
    float scale = cells_per_length(level);
    float3 low = point - radius, high = point + radius;
    int3 first = cell_at(low, scale), last = cell_at(high, scale);
    uint spans =
        (last.x > first.x ? 1 : 0) | (last.y > first.y ? 2 : 0) | (last.z > first.z ? 4 : 0);
    for (uint corner = 0; corner < 8; corner++) {
        if (corner & ~spans)
            continue;
        int3 cell = first + (int3)(corner & 1, corner >> 1 & 1, corner >> 2);
        __global const Bucket *bucket = bucket_of(map, cell, level, is_far_side);
        uint listed = min(bucket->count, (uint)BUCKET_SLOTS);
        found->multiples[corner] = max_of((float)(int)bucket->count * (1.0f / BUCKET_SLOTS), 1.0f);
        for (uint slot = 0; slot < listed; slot++) {
            uint index = bucket->slots[slot] & PHOTON_INDEX_MASK;
            float3 position = map->photons[index].position.xyz;
            found->items[count] = corner << PHOTON_INDEX_BITS | index;
            count += max_component(max3(low - position, position - high)) <= 0.0f;
        }
    }
    found->count = count;
}
