// The built-in lighting: a photographer's studio, as a map.
#include "scene/builtin.h"
#include "scene/sky.h"

static Vec3 classic_radiance(Vec3 direction)
{
    static const struct {
        Vec3 toward, radiance;
        double cos_edge, cos_core;
    } lamps[] = {
        {{-0.45, 0.72, 0.53}, {8.2, 7.9, 7.4}, 0.93, 0.965},
        {{0.85, 0.35, 0.40}, {0.55, 0.6, 0.7}, 0.88, 0.95},
        {{0.25, 0.75, -0.62}, {4, 4, 4}, 0.95, 0.975},
    };
    double sky = 0.16 + 0.2 * smooth_step(-0.7, 0.6, direction.y);
    Vec3 radiance = {sky, sky, sky};
    for (size_t i = 0; i < COUNT_OF(lamps); i++) {
        double cosine = vec3_dot(direction, vec3_normalize(lamps[i].toward));
        radiance = vec3_advance(radiance, lamps[i].radiance,
                                smooth_step(lamps[i].cos_edge, lamps[i].cos_core, cosine));
    }
    return radiance;
}

// A rectangle at a distance of 1, which is brightest in its middle.
typedef struct {
    Vec3 toward;
    double half_width, half_height;
    double edge; // The share of its size over which it fades.
    Vec3 radiance;
} Softbox;

// Metal and glass show little but what they reflect, so they need bright shapes with darker gaps.
static const Softbox softboxes[] = {
    {{-0.42, 0.88, 0.58}, 0.42, 0.34, 0.2, {8.6, 8.35, 8}}, // The key, which models the form.
    {{0.05, 1, -0.15}, 0.5, 0.5, 0.7, {1.2, 1.2, 1.2}},     // Above, for a contact shadow.
    {{1, 0.2, -0.15}, 0.09, 0.62, 0.3, {2.1, 2.2, 2.4}},    // Strips, for the edges.
    {{-1, 0.12, 0.05}, 0.1, 0.55, 0.3, {2.2, 2.2, 2.2}},
    {{-0.55, 0.7, -0.85}, 0.75, 0.42, 1, {0.95, 0.95, 0.95}}, // Behind, for a sheen on flat tops.
    {{0.75, 0.12, 1}, 0.5, 0.4, 0.9, {0.35, 0.35, 0.37}},     // The fill, beside the camera.
    {{-0.3, -0.45, 1}, 0.8, 0.4, 1, {0.55, 0.54, 0.52}},      // What upright faces reflect.
};

static double softbox_share(const Softbox *box, Vec3 direction)
{
    Vec3 axis = vec3_normalize(box->toward), up = vec3_across(axis, (Vec3){0, 1, 0});
    double depth = vec3_dot(direction, axis);
    if (depth < 0.1)
        return 0;
    double x = fabs(vec3_dot(direction, vec3_cross(axis, up))) / (depth * box->half_width);
    double y = fabs(vec3_dot(direction, up)) / (depth * box->half_height);
    double outer = 1 + box->edge / 2, inner = 1 - box->edge;
    return smooth_step(outer, inner, x) * smooth_step(outer, inner, y) /
           (1 + 0.3 * (x * x + y * y));
}

static Vec3 studio_radiance(Vec3 direction)
{
    // A floor that darkens toward the back, where it has to set off a light model.
    double floor = 0.07 + 0.12 * smooth_step(-0.6, 0.5, direction.z);
    Vec3 radiance = vec3_all(0.075 + floor * smooth_step(0.25, -0.45, direction.y));
    for (const Softbox *box = softboxes; box < softboxes + COUNT_OF(softboxes); box++)
        radiance = vec3_advance(radiance, box->radiance, softbox_share(box, direction));
    return radiance;
}

bool builtin_lighting_create(Environment *environment, bool is_classic, Error *error)
{
    const uint32_t width = 256, height = 128;
    environment->color = vec3_all(1);
    if (!float_image_create(&environment->map, width, height, error))
        return false;
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t x = 0; x < width; x++) {
            Vec3 direction = map_direction(&environment->map, x, y);
            vec3_store(float_image_pixel(&environment->map, x, y),
                       is_classic ? classic_radiance(direction) : studio_radiance(direction));
        }
    }
    return true;
}
