#include "pack/photons/light_sample.h"

#include "image/spectrum.h"
#include "pack/parts.h"
#include "pack/survey.h"

static float next_random(uint32_t *key)
{
    *key = mix_bits(*key + 0x9e3779b9U);
    return unit_from_bits(*key);
}

// The cell of a cumulative distribution that holds `u`.
static uint32_t find_cell(const PackedScene *packed, size_t first, uint32_t count, float u)
{
    uint32_t low = 0;
    for (uint32_t size = count; size > 1; size -= size / 2)
        if (*PACKED_ITEM(packed, float, SECTION_ENVIRONMENT_CDF, first + low + size / 2) <= u)
            low += size / 2;
    return low;
}

// As in light/environment.cl.
static void sample_sky(const PackedScene *packed, uint32_t key, HostLightSample *sample)
{
    const SceneHeader *header = &packed->header;
    uint32_t width = header->environment_width, height = header->environment_height;
    double radiance = vec3_luminance(vec3_load(header->environment_color));
    sample->direction = survey_direction(key);
    sample->pdf = 0.25 * INVERSE_PI;
    if (width) {
        uint32_t row = find_cell(packed, 0, height, next_random(&key));
        uint32_t column =
            find_cell(packed, height + 1 + (size_t)row * (width + 1), width, next_random(&key));
        SineCosine theta = sine_cosine_of_turns(((float)row + 0.5f) / (float)(2 * height));
        SineCosine phi = sine_cosine_of_turns(((float)column + 0.5f) / (float)width - 0.5f -
                                              header->environment_turns);
        const float *texel = chunked_item(&packed->common[SECTION_ENVIRONMENT],
                                          (size_t)row * width + column, sizeof(float[4]));
        sample->direction = (Vec3){theta.sine * phi.sine, theta.cosine, -theta.sine * phi.cosine};
        sample->pdf = texel[3] / (2 * PI * PI * theta.sine);
        radiance *= vec3_luminance(vec3_load(texel));
    }
    sample->irradiance =
        sample->pdf > 0 ? radiance / (sample->pdf * header->environment_chance) : 0;
}

static void sample_directional(const PackedScene *packed, uint32_t key, HostLightSample *sample)
{
    const SceneHeader *header = &packed->header;
    uint32_t count = header->directional_light_count;
    const Light *light = PACKED_ITEM(packed, Light, SECTION_LIGHTS,
                                     header->local_light_count + mix_bits(key) % count);
    sample->direction = vec3_scale(vec3_load(light->direction), -1);
    if (light->cone_height > 0)
        sample->pdf = 1 / (2 * M_PI * light->cone_height);
    sample->irradiance =
        vec3_luminance(vec3_load(light->intensity)) * count / header->directional_chance;
}

static double node_importance(const LightNode *node, Vec3 point)
{
    Vec3 offset = vec3_subtract(point, vec3_load(node->center));
    return node->intensity / fmax(vec3_dot(offset, offset) + squared(node->radius), 0x1p-60);
}

// Returns a leaf of the light tree, and multiplies `chance` by that of picking it.
static const LightNode *pick_leaf(const PackedScene *packed, Vec3 point, uint32_t *key,
                                  double *chance)
{
    const LightNode *node = PACKED_ITEM(packed, LightNode, SECTION_LIGHT_TREE, 0);
    while (!(node->child & LIGHT_NODE_LEAF)) {
        const LightNode *one = PACKED_ITEM(packed, LightNode, SECTION_LIGHT_TREE, node->child);
        const LightNode *other =
            PACKED_ITEM(packed, LightNode, SECTION_LIGHT_TREE, node->child + 1);
        double importance = node_importance(one, point);
        double first = importance / fmax(importance + node_importance(other, point), 0x1p-200);
        node = next_random(key) < first ? one : other;
        *chance *= node == one ? first : 1 - first;
    }
    return node;
}

static void sample_local(const PackedScene *packed, Vec3 point, uint32_t key,
                         HostLightSample *sample)
{
    double chance = packed->header.local_chance;
    const LightNode *leaf = pick_leaf(packed, point, &key, &chance);
    const Light *light = PACKED_ITEM(packed, Light, SECTION_LIGHTS, leaf->child & ~LIGHT_NODE_LEAF);
    Vec3 position = vec3_load(light->position), corners[3];
    if (light->kind == LIGHT_TRIANGLE) {
        packed_triangle_corners(packed, light->instance, light->triangle, corners);
        double root = sqrt((double)next_random(&key)), along = next_random(&key);
        position = vec3_advance(vec3_scale(corners[0], 1 - root), corners[1], root * along);
        position = vec3_advance(position, corners[2], root * (1 - along));
    }
    Vec3 offset = vec3_subtract(position, point);
    double distance2 = fmax(vec3_dot(offset, offset), 0x1p-60), share;
    sample->distance = sqrt(distance2);
    sample->direction = vec3_normalize(offset);
    if (light->kind == LIGHT_TRIANGLE) {
        double cosine = -vec3_dot(sample->direction, vec3_load(leaf->axis));
        share = leaf->flags & LIGHT_NODE_TWO_SIDED ? fabs(cosine) : fmax(cosine, 0);
        double area = 0.5 * vec3_length(triangle_perpendicular(corners));
        sample->pdf = chance * distance2 / fmax(share * area, 0x1p-100);
    } else {
        double cosine = -vec3_dot(sample->direction, vec3_load(light->direction));
        share = squared(saturated((float)cosine * light->cone_scale + light->cone_offset));
        share = light->range > 0 && sample->distance > light->range ? 0 : share;
    }
    double intensity = leaf->intensity * packed->local_intensity;
    sample->irradiance = chance > 0 ? intensity * share / (distance2 * chance) : 0;
}

HostLightSample host_light_sample(const PackedScene *packed, Vec3 point, uint32_t key)
{
    const SceneHeader *header = &packed->header;
    HostLightSample sample = {.distance = INFINITY, .pdf = INFINITY};
    float choice = next_random(&key);
    if (choice < header->environment_chance) {
        sample_sky(packed, key, &sample);
    } else if (choice < header->environment_chance + header->directional_chance) {
        sample.kind = SOURCE_DIRECTIONAL;
        sample_directional(packed, key, &sample);
    } else if (header->local_chance > 0) {
        sample.kind = SOURCE_LOCAL;
        sample_local(packed, point, key, &sample);
    }
    return sample;
}
