// The other end of a remote backend: carries out its orders on one device of this process.
#pragma once

#include "backend/backend.h"

typedef struct {
    const Transport *transport;
    BackendParams params;
    uint32_t expected_features; // Kernels are built for these before any order comes.
    // Gives a reference to the scene in this pose, or NULL.
    PackedScene *(*get_scene)(void *context, Pose pose, Error *error);
    void *context;
} RemoteServer;

// Serves on a thread that ends only if its device fails, so the server must never be freed. Any
// failure is for the other end to report.
void remote_server_start(RemoteServer *server);
