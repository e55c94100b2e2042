// Faces that coincide. Rounding alone would decide which of them a ray hits, so when traversal
// notes a second hit close behind the first, the ray is traced on through them all, and a rule
// picks one. The ray that leaves then clears them all.
#pragma once

#include "lib/geometry/ray.cl"
#include "lib/medium/nesting.cl"

// What the faces that have lost mean for the path.
typedef struct {
    float clearance; // To add to the surface's ray offset.
    uint3 solids;    // Those whose boundaries are among them, the last found first; then NO_INDEX.
    uint leaves;     // A bit for each that the ray comes out of.
} Contact;

#define NO_CONTACT ((Contact){.solids = NO_INDEX})

typedef struct {
    Hit first, winner; // No first triangle: there is no tie.
    Contact contact;
} Tie;

INLINE void tie_reset(Tie *tie)
{
    tie->first.triangle = NO_INDEX;
    tie->contact = NO_CONTACT;
}

INLINE Surface surface_of(const Scene *scene, Hit hit)
{
    return surface_at(scene, hit.instance, hit.triangle, hit.barycentrics, hit.time);
}

INLINE bool faces_ray(const Surface *surface, Ray ray)
{
    return dot3(surface->normal, ray.direction) <= 0.0f;
}

// The higher wins. Anything wins over a solid, as if the solid reached into it, and of two solids
// the smaller. Then come the face toward the ray, a lamp, and a decal.
INLINE ulong precedence(const Scene *scene, Ray ray, Hit hit, const Surface *surface)
{
    uint flags = scene_material(scene, surface->triangle.material)->flags;
    if (HAS_FEATURE(FEATURE_SOLIDS) && (flags & MATERIAL_SOLID))
        return ~solid_at(scene, hit.instance, hit.triangle);
    return 1UL << 32 | (faces_ray(surface, ray) ? 4 : 0) | (flags & MATERIAL_EMISSIVE ? 2 : 0) |
           (flags & (MATERIAL_ALPHA_MASK | MATERIAL_ALPHA_BLEND) ? 1 : 0);
}

INLINE __global const Material *hit_material(const Scene *scene, const Hit *hit)
{
    return scene_material(scene, scene_triangle(scene, hit->triangle).material);
}

// Rays go on through these, so they take no part in ties.
INLINE bool is_pane_or_boundary(const Scene *scene, Hit hit)
{
    return HAS_FEATURE(FEATURE_PANES | FEATURE_MEDIA) &&
           (hit_material(scene, &hit)->flags & (MATERIAL_PANE | MATERIAL_BOUNDARY));
}

INLINE void note_losing_solid(const Scene *scene, Ray ray, Hit loser, Tie *tie)
{
    Surface lost = surface_of(scene, loser), won = surface_of(scene, tie->winner);
    bool is_double = lost.triangle.material == won.triangle.material &&
                     faces_ray(&lost, ray) == faces_ray(&won, ray);
    if ((scene_material(scene, lost.triangle.material)->flags & MATERIAL_SOLID) && !is_double) {
        tie->contact.solids =
            (uint3)(solid_at(scene, loser.instance, loser.triangle), tie->contact.solids.xy);
        tie->contact.leaves = 2 * tie->contact.leaves + (faces_ray(&lost, ray) ? 0 : 1);
    }
}

// Of two faces of equal precedence, the later in the scene wins.
INLINE void tie_add(const Scene *scene, Ray ray, Hit hit, Tie *tie)
{
    Surface leader = surface_of(scene, tie->winner), surface = surface_of(scene, hit);
    float gap = magnitude(dot3(surface.position - leader.position, leader.normal));
    float tolerance = leader.ray_offset + surface.ray_offset;
    if (gap > tolerance || magnitude(dot3(leader.normal, surface.normal)) < 0.999f)
        return;
    tie->contact.clearance += tolerance;
    ulong own = precedence(scene, ray, hit, &surface);
    ulong other = precedence(scene, ray, tie->winner, &leader);
    Hit loser = hit;
    if (own > other || (own == other && is_earlier_in_scene(&tie->winner, &hit))) {
        loser = tie->winner;
        tie->winner = hit;
    }
    if (HAS_FEATURE(FEATURE_SOLIDS))
        note_losing_solid(scene, ray, loser, tie);
}

// Takes what a traversal has found. Either sets the query to look for another face and returns
// true, or sets `hit` to the one that counts.
INLINE bool tie_goes_on(const Scene *scene, RayQuery *query, Hit *hit, Tie *tie)
{
    if (tie->first.triangle == NO_INDEX) {
        if (!may_be_tied(query, hit) || is_pane_or_boundary(scene, *hit))
            return false;
        tie->first = tie->winner = *hit;
        query->limit = query_reach(query, hit);
    } else if (hit->triangle != NO_INDEX && !is_pane_or_boundary(scene, *hit)) {
        tie_add(scene, query->ray, *hit, tie);
    }
    if (hit->triangle != NO_INDEX && hit->next_distance <= query->limit) {
        query_pass(query, *hit);
        return true;
    }
    *hit = tie->winner;
    return false;
}
