#include "device/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/lock_file.h"

// New drivers and releases leave entries behind that nothing will ask for again.
#define UNUSED_LIFETIME_SECONDS (60L * 24 * 3600)
#define ENTRY_PREFIX "tessera-"

static bool cache_folder(char path[PATH_MAX])
{
    static const char *const places[][2] = {
        {"TESSERA_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/tessera"}, {"HOME", "/.cache/tessera"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *root = getenv(places[i][0]);
        if (root && root[0])
            return snprintf(path, PATH_MAX, "%s%s", root, places[i][1]) < PATH_MAX;
    }
    return false;
}

static bool entry_path(const CacheKey *key, char folder[PATH_MAX], char path[PATH_MAX])
{
    return cache_folder(folder) &&
           snprintf(path, PATH_MAX, "%s/%s", folder, key->file_name) < PATH_MAX;
}

CacheKey cache_key(const DeviceInfo *device, const char *source, const char *options,
                   const char *kind)
{
    const char *const parts[] = {device->platform, device->name, device->driver, options, source};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = XXH3_64bits_withSeed(parts[i], strlen(parts[i]), hash);
    CacheKey key;
    snprintf(key.file_name, sizeof key.file_name, ENTRY_PREFIX "%016" PRIx64 ".%s", hash, kind);
    return key;
}

// It covers the name too, so that an entry is no good under another.
static uint64_t checksum(const CacheKey *key, ByteView content)
{
    return XXH3_64bits_withSeed(content.data, content.size,
                                XXH3_64bits(key->file_name, strlen(key->file_name)));
}

bool cache_has(const CacheKey *key)
{
    char folder[PATH_MAX], path[PATH_MAX];
    return entry_path(key, folder, path) && file_exists(path);
}

bool cache_lock(const char *name)
{
    char folder[PATH_MAX];
    int descriptor = cache_folder(folder) ? lock_file_open(folder, name, &(Error){0}) : -1;
    return descriptor >= 0 && lock_file_try(descriptor, true);
}

bool cache_load(const CacheKey *key, Buffer *content)
{
    char folder[PATH_MAX], path[PATH_MAX];
    Error ignored;
    *content = (Buffer){0};
    if (!entry_path(key, folder, path) || !file_read(path, content, &ignored))
        return false;
    uint64_t stored;
    if (content->size > sizeof stored) {
        content->size -= sizeof stored;
        memcpy(&stored, content->data + content->size, sizeof stored);
        if (stored == checksum(key, buffer_view(content))) {
            file_touch(path);
            return true;
        }
    }
    buffer_free(content);
    return false;
}

static void remove_if_unused(void *folder, const char *name)
{
    char path[PATH_MAX];
    bool ours = strncmp(name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) == 0 &&
                (path_has_extension(name, "kernels") || path_has_extension(name, "verdict"));
    if (ours && snprintf(path, sizeof path, "%s/%s", (const char *)folder, name) < PATH_MAX &&
        file_age_seconds(path) > UNUSED_LIFETIME_SECONDS)
        file_remove(path);
}

void cache_store(const CacheKey *key, ByteView content)
{
    char folder[PATH_MAX], path[PATH_MAX];
    uint64_t sum = checksum(key, content);
    Buffer entry = {0};
    buffer_append(&entry, content.data, content.size);
    buffer_append(&entry, &sum, sizeof sum);
    Error ignored;
    if (!entry.failed && entry_path(key, folder, path) && folder_create(folder, &ignored) &&
        file_write_atomic(path, buffer_view(&entry), &ignored))
        folder_visit(folder, remove_if_unused, folder);
    buffer_free(&entry);
}

// A folder that is nearly full would fail in the middle of a build.
static bool has_room(const char *folder, Error *error)
{
    const uint64_t least_bytes = 32 * MEBIBYTE;
    char probe[PATH_MAX];
    snprintf(probe, sizeof probe, "%s/" ENTRY_PREFIX "probe", folder);
    if (!folder_create(folder, error) || !file_check_writable(probe, error))
        return false;
    return folder_free_bytes(folder) >= least_bytes ||
           FAIL(error, STATUS_SYSTEM, "%s: there is no room for the drivers' caches", folder);
}

bool cache_find_room(Error *error)
{
    const char *home = getenv("HOME"), *usual = getenv("XDG_CACHE_HOME"),
               *pocl = getenv("POCL_CACHE_DIR");
    char folder[PATH_MAX], pocl_folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s",
             usual && usual[0] ? usual
             : home            ? home
                               : "/tmp",
             usual && usual[0] ? "" : "/.cache");
    snprintf(pocl_folder, sizeof pocl_folder, "%s%s", pocl && pocl[0] ? pocl : folder,
             pocl && pocl[0] ? "" : "/pocl");
    if (has_room(pocl_folder, error))
        return true;
    if (!folder_make_private("tessera-cache", folder, sizeof folder) ||
        !has_room(folder, &(Error){0}))
        return false;
    *error = (Error){0};
    return unsetenv("POCL_CACHE_DIR") == 0 && setenv("XDG_CACHE_HOME", folder, 1) == 0;
}
