// A process that has loaded one OpenCL driver, so that the driver's crash or hang is not ours. It
// first lists the driver's devices, and then serves one of them (backend/remote).
#pragma once

#include "base/channel.h"
#include "device/driver_files.h"

#define DRIVER_PROGRAM "tessera-device"
#define DRIVER_COMMAND "serve-driver" // Its one argument.
// Enough for the results of two units. Only what is used takes memory.
#define DRIVER_SHARED_BYTES (256 * MEBIBYTE)

// Names a program that also takes that argument, for where DRIVER_PROGRAM is missing. Call it
// before any thread is started.
void driver_process_set_substitute(const char *program);

typedef struct {
    DriverFile file;
    Channel *channel;
    DeviceList devices;
    Error problem; // STATUS_SYSTEM: there can be no such process.
} Driver;

// These set the driver's problem if they fail, and then leave it without a channel.
bool driver_start(Driver *driver);
bool driver_hear(Driver *driver, Cancellation cancellation); // Fills its devices.

// Takes over its channel, for driver_process_open.
void driver_keep_as_spare(const Driver *driver);

// Ends the spares, but for those of the drivers of these devices. Takes NULL.
void driver_process_end_spares(const DeviceList *wanted);

// A spare or a new one, ready to serve. NULL on failure.
Channel *driver_process_open(const DeviceInfo *device, Cancellation cancellation, Error *error);

// Closes a channel that has failed, and says how its process ended. Always false.
bool driver_process_explain_end(Channel *channel, Error *error);

// The process's own side: lists the devices, and sends them.
bool driver_process_introduce(const Transport *parent, DeviceList *list);
