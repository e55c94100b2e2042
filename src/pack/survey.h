// Looks for a room that the environment lights from outside, by rays from the scene's surfaces.
// The result depends on the scene alone, and not on the view, the tree or the number of threads.
#pragma once

#include "pack/parts.h"
#include "pack/pick.h"

typedef struct {
    Vec3 position, normal, edge; // As in HostHit.
} Spot;

typedef struct {
    Vec3 origin, direction;
} Sightline;

// All zeroes is a scene without such a room.
typedef struct {
    LIST(Spot) spots;        // In the room.
    LIST(Sightline) escapes; // Rays from them that met nothing.
    Bounds room;             // Of nearly all spots.
} Survey;

// False without memory. Free the survey even then.
bool survey_make(Survey *survey, const Packing *packing);
void survey_free(Survey *survey);
