#include "scene/profile.h"

#include "shared/exact_math.h"

bool scene_add_profile(Scene *scene, uint32_t width, uint32_t height, ProfileFunction *function,
                       const void *context, uint32_t *profile, Error *error)
{
    TextureImage image;
    if (!texture_image_create(&image, width, height, TEXELS_FLOATS, error))
        return false;
    float *texel = image.floats;
    for (uint32_t y = 0; y < height; y++) {
        SineCosine theta = sine_cosine_of_turns(((float)y + 0.5f) / (float)(2 * height));
        for (uint32_t x = 0; x < width; x++, texel += 4) {
            SineCosine phi = sine_cosine_of_turns(((float)x + 0.5f) / (float)width);
            Vec3 value = function(
                context, (Vec3){theta.sine * phi.cosine, theta.sine * phi.sine, theta.cosine});
            vec3_store(texel, vec3_largest(value) > 0x1p-40 ? value : vec3_all(0));
            texel[3] = 1;
        }
    }
    Texture texture = PLAIN_TEXTURE;
    texture.wrap[1] = WRAP_CLAMP;
    uint32_t index = scene_add_texture(scene, texture, &image);
    *profile = index + 1;
    return index != NO_INDEX || FAIL_MEMORY(error);
}
