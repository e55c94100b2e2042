// Looks for a room that the environment lights from outside, by rays from the scene's surfaces.
// The result depends on the scene alone: not on the view, the tree, the number of threads or on
// earlier searches.
#pragma once

#include "pack/parts.h"
#include "pack/pick.h"

typedef struct {
    Vec3 position, normal, edge; // As in HostHit.
} SurfacePoint;

// All zeroes is a scene without such a room.
typedef struct {
    LIST(SurfacePoint) points; // In the room.
    LIST(HostRay) escapes;     // Rays from them that met nothing.
    Bounds bounds;             // Of nearly all points.
} Room;

typedef struct RoomProbe RoomProbe;

typedef struct {
    RoomProbe *probes;
    size_t traced; // In the last search.
} ProbeSet;

// The rays of the last search, so that the next only traces those that a change can reach.
typedef struct {
    bool is_done;
    Viewpoint viewpoint;
    ProbeSet from_viewpoint, scattered, from_indoors;
} RoomSearch;

// Whether room_find would give what it gave last time.
bool room_search_is_current(const RoomSearch *search, const Packing *packing);

// It must see each update that changes its result. False without memory; free the room even then.
bool room_find(Room *room, RoomSearch *search, const Packing *packing, uint32_t world_triangles);

// Both leave all zeroes.
void room_free(Room *room);
void room_search_free(RoomSearch *search);
