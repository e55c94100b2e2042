#include "scene/builtin.h"

#include "scene/shapes.h"
#include "shared/exact_math.h"

#define MOSAIC_RINGS 44
#define RING_WIDTH 0.2

enum { IVORY, SAND, TEAL, NAVY, RUST, GILT, GLAZE_COUNT };

static Material metal(Vec3 color, double roughness)
{
    Material material = material_plastic(color, roughness);
    material.values.metallic = 1;
    return material;
}

static Material glass(Vec3 absorption)
{
    Material material = material_plastic((Vec3){1, 1, 1}, 0);
    material.values.transmission = 1;
    material.flags |= MATERIAL_SOLID;
    vec3_store(material.absorption, absorption);
    return material;
}

// A rosette of twelve petals within borders, with a few odd tiles as in a real floor.
static int glaze_at(int ring, float turns, uint32_t random)
{
    float petal = 9.5f + 3.0f * magnitude(sine_cosine_of_turns(6 * turns).sine);
    if (ring < 3 || ring == 15)
        return GILT;
    if ((float)ring < petal - 3.5f)
        return random % 5 ? IVORY : SAND;
    if ((float)ring < petal)
        return random % 6 ? TEAL : NAVY;
    if (ring == 14 || ring == 16 || ring % 9 == 4)
        return ring > 16 && ring % 2 ? TEAL : NAVY;
    if (ring == 17 || ring == 21)
        return RUST;
    return random % 4 ? IVORY : SAND;
}

static bool add_mosaic(Scene *scene)
{
    const Material glazes[GLAZE_COUNT] = {
        material_plastic((Vec3){0.72, 0.68, 0.60}, 0.3),
        material_plastic((Vec3){0.58, 0.48, 0.35}, 0.35),
        material_plastic((Vec3){0.02, 0.33, 0.36}, 0.15),
        material_plastic((Vec3){0.015, 0.05, 0.2}, 0.15),
        material_plastic((Vec3){0.5, 0.1, 0.03}, 0.2),
        metal((Vec3){1, 0.74, 0.32}, 0.35),
    };
    uint32_t tiles[GLAZE_COUNT];
    for (int i = 0; i < GLAZE_COUNT; i++)
        tiles[i] = shape_add_tile(scene, scene_add_material(scene, glazes[i]));
    uint32_t grout = scene_add_material(scene, material_plastic((Vec3){0.16, 0.15, 0.14}, 1));
    bool ok = scene_place(scene, shape_add_square(scene, grout), (Vec3){0, -0.011, 0}, 0,
                          (Vec3){40, 1, 40});
    const double half = 0.47 * RING_WIDTH;
    for (int ring = 0; ok && ring < MOSAIC_RINGS; ring++) {
        int count = ring ? (int)(2 * PI * ((float)ring - 0.35f)) : 1;
        for (int i = 0; ok && i < count; i++) {
            uint32_t random = mix_bits((uint32_t)(ring << 16 | i));
            float turns = (float)i / (float)count;
            SineCosine angle = sine_cosine_of_turns(turns);
            double radius = ring * RING_WIDTH, wobble = unit_from_bits(random) - 0.5;
            Vec3 position = {radius * angle.sine, 0.003 * wobble, radius * angle.cosine};
            ok = scene_place(scene, tiles[glaze_at(ring, turns, random)], position,
                             turns + 0.01 * wobble, (Vec3){half, half, half});
        }
    }
    return ok;
}

static bool add_ball(Scene *scene, Material material, double x, double z, double radius)
{
    uint32_t mesh = shape_add_sphere(scene, scene_add_material(scene, material), 64);
    return scene_place(scene, mesh, (Vec3){x, radius + 0.002, z}, 0,
                       (Vec3){radius, radius, radius});
}

// A square lamp that faces the middle of the floor.
static bool add_softbox(Scene *scene, Vec3 position, double half_size, Vec3 radiance)
{
    Material lamp = material_plastic((Vec3){0, 0, 0}, 1);
    lamp.flags = 0;
    vec3_store(lamp.values.emission, radiance);
    uint32_t mesh = shape_add_square(scene, scene_add_material(scene, lamp));
    Vec3 facing = vec3_normalize(vec3_scale(position, -1));
    Vec3 side = vec3_scale(vec3_normalize(vec3_cross(facing, (Vec3){0, 1, 0})), half_size);
    Object object = {.mesh = mesh, .transform = {side, facing, vec3_cross(side, facing), position}};
    return mesh != NO_INDEX && LIST_PUSH(scene->objects, object);
}

static bool add_still_life(Scene *scene)
{
    uint32_t gold = scene_add_material(scene, metal((Vec3){1, 0.71, 0.29}, 0.2));
    return scene_place(scene, shape_add_knot(scene, gold), (Vec3){0.1, 0.8, -0.5}, -0.04,
                       (Vec3){1.05, 1.05, 1.05}) &&
           add_ball(scene, glass((Vec3){0.1, 0.02, 0.04}), -1.45, 0.75, 0.66) &&
           add_ball(scene, metal((Vec3){0.92, 0.93, 0.95}, 0.04), 1.85, -0.1, 0.56) &&
           add_ball(scene, material_plastic((Vec3){0.62, 0.02, 0.02}, 0.08), 0.95, 1.3, 0.33) &&
           add_ball(scene, glass((Vec3){4.5, 1.3, 0.2}), -0.2, 1.75, 0.24) &&
           add_ball(scene, metal((Vec3){0.95, 0.6, 0.48}, 0.4), -2.3, -1.3, 0.4) &&
           add_softbox(scene, (Vec3){-5.5, 6, 1.5}, 1.9, (Vec3){13, 11.6, 9.8}) &&
           add_softbox(scene, (Vec3){6.5, 4.5, 3.5}, 1.6, (Vec3){2.6, 3.2, 4.2});
}

Scene *builtin_scene_create(Error *error)
{
    Camera camera = {.name = "Still life",
                     .position = {0, 2.7, 6.4},
                     .half_height = camera_half_height_from_fov(28),
                     .aspect = 16.0 / 9,
                     .lens_radius = 0.035,
                     .focus_distance = 6.4};
    camera_aim(&camera, vec3_subtract((Vec3){0, 0.5, 0.2}, camera.position), (Vec3){0, 1, 0});
    Scene *scene = scene_create();
    if (scene && add_mosaic(scene) && add_still_life(scene) && LIST_PUSH(scene->cameras, camera)) {
        scene->environment.color = (Vec3){0.13, 0.15, 0.19};
        return scene;
    }
    scene_destroy(scene);
    error_set(error, STATUS_MEMORY, "out of memory");
    return NULL;
}
