// Sorting the pool's hits for shading, and prefetching what that will read.
#pragma once

#include "lib/cpu/pool.cl"

INLINE void prefetch_texels(const Scene *scene, const Hit *hit)
{
    Triangle triangle = scene_triangle(scene, hit->triangle);
    __global const Material *material = scene_material(scene, triangle.material);
    for (uint slots = material->texture_mask; slots; slots &= slots - 1) {
        __global const Texture *texture = material_texture(scene, material, lowest_lane(slots));
        float2 uv = texture_transform(
            texture, interpolate_uv(scene, triangle, hit->barycentrics, texture->uv_set));
        TexelSpan x = texel_span(uv.x, texture->width, WRAP_REPEAT, false);
        TexelSpan y = texel_span(uv.y, texture->height, WRAP_REPEAT, false);
        prefetch_record(texel_address(scene, texture, x.first, y.first), 1);
        prefetch_record(texel_address(scene, texture, x.first, y.second), 1);
    }
}

// Plain hits come before textured ones, so that shading's branches are predictable. On the
// way it fetches what shading would wait for: each triangle, its vertices, and then its texels.
INLINE void order_for_shading(const Scene *scene, const PoolEntry *pool,
                              const Traversal *traversals, SlotList *misses, SlotList *order)
{
    SlotList hits, textured;
    misses->count = order->count = hits.count = textured.count = 0;
    for (uint i = 0; i < POOL_SIZE; i++) {
        bool has_hit = traversals[RAY_OF(i)].closest.triangle != NO_INDEX;
        append_if(misses, i, pool[i].has_ray & !has_hit);
        append_if(&hits, i, pool[i].has_ray & has_hit);
    }
    for (uint place = 0; place < hits.count; place++) {
        uint i = hits.items[place];
        if (is_collision(&traversals[RAY_OF(i)].closest)) {
            append_if(order, i, true);
            continue;
        }
        Triangle triangle = scene_triangle(scene, traversals[RAY_OF(i)].closest.triangle);
#pragma unroll
        for (int corner = 0; corner < 3; corner++)
            prefetch_record(scene_vertex(scene, triangle.vertex[corner]), sizeof(Vertex));
        bool has_texture = scene_material(scene, triangle.material)->texture_mask != 0;
        append_if(&textured, i, has_texture);
        append_if(order, i, !has_texture);
    }
    for (uint place = 0; place < textured.count; place++) {
        prefetch_texels(scene, &traversals[RAY_OF(textured.items[place])].closest);
        append_if(order, textured.items[place], true);
    }
}
