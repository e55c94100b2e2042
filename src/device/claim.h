// Claims on devices, shared by all Tessera processes of a machine.
//
// A claim is a lock on a file, so the system ends it with its process, however that dies. The
// files are in $TESSERA_CLAIM_DIR, or else /tmp/tessera-claims.
#pragma once

#include "base/lock_file.h"
#include "device/catalog.h"

typedef struct ClaimFile ClaimFile;

typedef struct {
    ClaimFile *file; // NULL if nothing is held.
} Claim;

// Takes the device if nobody holds it, in this process or another, in one step.
// Tells whether it did.
bool claim_if_free(Claim *claim, const DeviceInfo *device, Error *error);

// Holds the device together with whoever else does. Claims are advice, so this cannot fail.
void claim_shared(Claim *claim, const DeviceInfo *device);

// Another process that holds the same device.
LockHolder claim_other_holder(const Claim *claim);

// Writes "process 123 (tessera)".
void claim_describe_holder(LockHolder holder, char *text, size_t capacity);

void claim_release(Claim *claim);
