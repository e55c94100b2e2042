// The other end of a remote backend: carries out its orders on one device.
#pragma once

#include "backend/backend.h"

typedef struct {
    const Transport *transport;
    // Changes the other end's parameters into those that hold here.
    bool (*adapt)(void *context, BackendParams *params, Error *error);
    // For a rank: gives a reference to the scene in this pose, or NULL.
    PackedScene *(*get_scene)(void *context, Pose pose, Error *error);
    void *context;
} RemoteServer;

// Serves until the transport ends. Any failure of the device is for the other end to report.
void remote_server_run(const RemoteServer *server);
