// Taking a single path to its next surface or collision. Define TRAVERSE before including this.
#pragma once

#include "lib/integrator/medium_scatter.cl"
#include "lib/integrator/shading_point.cl"
#include "lib/integrator/trace.cl"
#include "lib/integrator/vertex.cl"

typedef struct {
    ShadingPoint point;
    __global const Material *material;
    Contact contact;
    Boundary boundary;
    bool behind;       // The path sees the back of the triangle.
    bool has_collided; // Then nothing else is set but the position and the following.
    Collision collision;
} PathVertex;

INLINE bool has_collided(const PathVertex *vertex)
{
    return HAS_FEATURE(FEATURE_MEDIA) && vertex->has_collided;
}

// Sets the vertex, but for its shading. False if the ray hits nothing.
INLINE bool walk_to_vertex(const Scene *scene, RayQuery query, bool after_non_delta, Path *path,
                           PathVertex *vertex)
{
    Flight flight;
    flight_start(scene, &flight, &query, path->media);
    flight_set_path(scene, &flight, &query, path->throughput, path->free_path, false);
    flight.color = 1.0f; // Here the weight starts as the throughput.
    Tie tie;
    tie_reset(&tie);
    Hit hit;
    do
        hit = TRAVERSE(scene, &query);
    while (trace_goes_on(scene, &query, &hit, &tie, &flight, false, after_non_delta,
                         &path->throughput));
    if (hit.triangle == NO_INDEX)
        return false;
    Surface *surface = &vertex->point.surface;
    path->media = has_media(scene) ? flight.media : path->media;
    vertex->has_collided = is_collision(&hit);
    if (is_collision(&hit)) {
        surface->position = collision_position(path->ray, &hit);
        vertex->collision = collision_of(scene, path, surface->position);
        return true;
    }
    *surface = surface_of(scene, hit);
    surface->ray_offset += tie.contact.clearance;
    vertex->contact = tie.contact;
    vertex->material = scene_material(scene, surface->triangle.material);
    vertex->behind = dot3(path->ray.direction, surface->normal) > 0.0f;
    path_absorb(scene, surface, path);
    vertex->boundary = boundary_at(scene, path->media, vertex->material, surface, hit.triangle,
                                   tie.contact, vertex->behind);
    vertex->point.media_beyond = vertex->boundary.beyond;
    return true;
}

INLINE bool is_hidden_boundary(const PathVertex *vertex)
{
    return HAS_FEATURE(FEATURE_SOLIDS) && vertex->boundary.is_hidden;
}

INLINE bool is_unlit(const PathVertex *vertex)
{
    return HAS_FEATURE(FEATURE_UNLIT | FEATURE_LAMP_SHAPES) && !has_collided(vertex) &&
           (vertex->material->flags & (MATERIAL_UNLIT | MATERIAL_BULB));
}
