// Looking up packed textures on the host.
#include "pack/parts.h"
#include "shared/exact_math.h"

static size_t wrapped_texel(double coordinate, uint32_t size, uint8_t wrap)
{
    double period = floor(CLAMPED(coordinate, -1e9, 1e9));
    double within = wrap == WRAP_CLAMP ? coordinate : coordinate - period;
    if (wrap == WRAP_MIRROR && (int64_t)period % 2)
        within = 1 - within;
    return (size_t)CLAMPED(within * size, 0, size - 1);
}

void packed_texel(const PackedScene *packed, const Texture *texture, const Triangle *triangle,
                  double second, double third, bool is_srgb, float rgba[4])
{
    const double weights[3] = {1 - second - third, second, third};
    double uv[2] = {0}, at[2];
    for (int corner = 0; corner < 3; corner++)
        for (int axis = 0; axis < 2; axis++)
            uv[axis] += weights[corner] *
                        packed_vertex_uv(packed, triangle->vertex[corner], texture->uv_set)[axis];
    for (int axis = 0; axis < 2; axis++) {
        const float *row = texture->uv_transform[axis];
        at[axis] = row[0] * uv[0] + row[1] * uv[1] + row[2];
    }
    size_t texel = wrapped_texel(at[1], texture->height, texture->wrap[1]) * texture->width +
                   wrapped_texel(at[0], texture->width, texture->wrap[0]);
    size_t first =
        (size_t)texture->first_word * (SCENE_WORD_BYTES / 4) + (texel << texture->format);
    // Only read. A texel never lies in two chunks.
    const TextureImage one = {.format = texture->format,
                              .rgba =
                                  (uint8_t *)PACKED_ITEM(packed, uint32_t, SECTION_TEXELS, first)};
    for (size_t c = 0; c < 4; c++) {
        rgba[c] = texture_image_get(&one, c);
        if (is_srgb && c < 3 && texture->format != TEXELS_FLOATS)
            rgba[c] = linear_from_srgb(rgba[c]);
    }
}

float packed_coverage(const PackedScene *packed, const Triangle *triangle, double second,
                      double third)
{
    const Material *material = packed_material(packed, triangle);
    if (!(material->flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND)))
        return 1;
    double alpha = material->values.alpha;
    if (packed->header.has_extras) {
        const double weights[3] = {1 - second - third, second, third};
        double sum = 0;
        for (int i = 0; i < 3; i++)
            sum += weights[i] *
                   PACKED_ITEM(packed, VertexExtra, SECTION_EXTRAS, triangle->vertex[i])->color[3];
        alpha *= sum / UINT16_MAX;
    }
    int slot = material->texture_mask >> SLOT_ALPHA & 1 ? SLOT_ALPHA : SLOT_BASE_COLOR;
    if (material->texture_mask >> slot & 1) {
        float texel[4];
        packed_texel(packed,
                     PACKED_ITEM(packed, Texture, SECTION_TEXTURES, material->textures[slot]),
                     triangle, second, third, false, texel);
        alpha *= texel[3];
    }
    if (material->flags & MATERIAL_ALPHA_MASK)
        return (float)alpha >= material->alpha_cutoff ? 1 : 0;
    return (float)alpha;
}
