// What the benchmark asks of a session, beyond its jobs.
#pragma once

#include "session/session.h"

// How long reading and packing the scene took.
double session_read_seconds(Session *session);
double session_pack_seconds(Session *session);

// Camera rays, and two diffuse bounces.
#define TRAVERSAL_BOUNCES 3

typedef struct {
    uint32_t rays;
    double rays_per_second; // Zero: no rays.
} TraversalSpeed;

// Times traversal alone on one device, in the packed scene. Blocks on the device. It first ends the
// session's workers, as a device may have no room for the scene twice: no job can follow.
bool session_time_traversal(Session *session, const View *view, size_t place,
                            TraversalSpeed speeds[TRAVERSAL_BOUNCES], Error *error);
