#include "pack/survey.h"

#include "pack/parts.h"
#include "pack/pick.h"
#include "shared/exact_math.h"

#define GRID_EDGE 256
#define PATHS 256
#define PATH_STEPS 16
#define CLEARANCE 0x1p-16 // Of the distance from the origin.

HostRay survey_camera_ray(const CameraFrame *camera, uint32_t n)
{
    uint32_t cell = (n * 40503U + GRID_EDGE * (GRID_EDGE + 1) / 2) % (GRID_EDGE * GRID_EDGE);
    uint32_t column = cell % GRID_EDGE, row = cell / GRID_EDGE;
    double x = (column + 0.5) * 2 / GRID_EDGE - 1 + camera->shift[0];
    double y = (row + 0.5) * 2 / GRID_EDGE - 1 + camera->shift[1];
    Vec3 on_plane =
        vec3_add(vec3_scale(vec3_load(camera->right), x), vec3_scale(vec3_load(camera->up), y));
    HostRay ray = {.origin = vec3_load(camera->position), .direction = vec3_load(camera->forward)};
    if (camera->panorama)
        ray.direction = survey_direction(n);
    else if (camera->orthographic)
        ray.origin = vec3_add(ray.origin, on_plane);
    else
        ray.direction = vec3_add(ray.direction, on_plane);
    ray.origin = vec3_advance(ray.origin, ray.direction, camera->near_plane);
    return ray;
}

bool survey_sees_scene(const PackedScene *packed, const CameraFrame *camera)
{
    double reach = camera->far_plane > 0 ? camera->far_plane - camera->near_plane : INFINITY;
    for (uint32_t n = 0; n < GRID_EDGE * GRID_EDGE; n++)
        if (packed_scene_meets_anything(packed, survey_camera_ray(camera, n), reach))
            return true;
    return false;
}

Vec3 survey_direction(uint32_t key)
{
    double z = 1 - 2 * unit_from_bits(mix_bits(key)), radius = sqrt(1 - z * z);
    SineCosine angle = sine_cosine_of_turns(unit_from_bits(mix_bits(~key)));
    return (Vec3){radius * angle.cosine, radius * angle.sine, z};
}

HostRay survey_ray_from(Vec3 point, Vec3 normal, Vec3 direction)
{
    double clearance = copysign(CLEARANCE * vec3_length(point), vec3_dot(direction, normal));
    return (HostRay){.origin = vec3_advance(point, normal, clearance), .direction = direction};
}

// Light is taken to scatter every way, and to pass whatever might let it.
static bool path_escapes(const PackedScene *packed, HostRay ray, uint32_t key)
{
    for (uint32_t step = 0; step < PATH_STEPS; step++) {
        HostHit hit = packed_scene_trace(packed, ray);
        if (hit.distance == INFINITY)
            return true;
        uint32_t flags = PACKED_ITEM(packed, Material, SECTION_MATERIALS, hit.material)->flags;
        Vec3 point = vec3_advance(ray.origin, ray.direction, hit.distance);
        Vec3 direction = flags & MATERIAL_CULLED && hit.is_back
                             ? ray.direction
                             : survey_direction(key * PATH_STEPS + step);
        if (!(flags & (MATERIAL_TRANSMITS | MATERIAL_CULLED)) &&
            vec3_dot(direction, hit.normal) < 0)
            direction = vec3_scale(direction, -1);
        ray = survey_ray_from(point, hit.normal, direction);
    }
    return false;
}

Surroundings survey_surroundings(const PackedScene *packed, const CameraFrame *camera)
{
    uint32_t escapes = 0, cullable = 0;
    for (uint32_t n = 0; n < PATHS; n++) {
        HostRay ray = survey_camera_ray(camera, n);
        HostHit hit = packed_scene_look(packed, ray);
        const uint32_t kept = MATERIAL_DOUBLE_SIDED | MATERIAL_SOLID | MATERIAL_EMISSIVE;
        cullable += hit.is_back &&
                    !(PACKED_ITEM(packed, Material, SECTION_MATERIALS, hit.material)->flags & kept);
        escapes += path_escapes(packed, ray, n);
    }
    // Rounding lets a few through the corners.
    return (Surroundings){.is_enclosed = escapes <= PATHS / 100,
                          .sees_cullable = cullable > PATHS / 2};
}
