// A store on disk for what is slow to find out: built kernels and self-test results.
//
// It lives in $TESSERA_CACHE_DIR, $XDG_CACHE_HOME/tessera or ~/.cache/tessera. Entries carry a
// checksum, and a damaged one counts as missing. Without a writable folder, nothing is kept.
#pragma once

#include "device/catalog.h"

typedef struct {
    char file_name[64];
} CacheKey;

// `kind` becomes the file's extension.
CacheKey cache_key(const DeviceInfo *device, const char *source, const char *options,
                   const char *kind);

bool cache_has(const CacheKey *key);
bool cache_load(const CacheKey *key, Buffer *content);
void cache_store(const CacheKey *key, ByteView content);

// Takes a lock of this name until the process ends. False if another has it.
bool cache_lock(const char *name);

// PoCL shows no device if it cannot write its cache. Where the usual folder is read-only or full,
// this moves all caches to a temporary one. It changes the environment, so it is for a driver's own
// process, before the driver is loaded.
bool cache_find_room(Error *error);
