#include "film/cryptomatte.h"

#include <stdio.h>

#include "base/text.h"

#define LIGHT_SHAPE_NAME "(light)"

static uint32_t rotated(uint32_t bits, int places)
{
    return bits << places | bits >> (32 - places);
}

// Austin Appleby's MurmurHash3, in its 32-bit form with a seed of zero.
static uint32_t murmur_hash(const char *text)
{
    size_t length = strlen(text);
    uint32_t hash = 0;
    for (size_t at = 0; at < length; at += 4) {
        uint32_t word = 0;
        memcpy(&word, text + at, MIN_OF(length - at, 4));
        hash ^= rotated(word * 0xcc9e2d51U, 15) * 0x1b873593U;
        if (at + 4 <= length)
            hash = rotated(hash, 13) * 5 + 0xe6546b64U;
    }
    hash ^= (uint32_t)length;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

// It is never a denormal, an infinity or a NaN.
uint32_t cryptomatte_hash(const char *name)
{
    uint32_t hash = murmur_hash(name), exponent = hash >> 23 & 255;
    return exponent == 0 || exponent == 255 ? hash ^ 1U << 23 : hash;
}

static const char *name_at(const json_t *names, size_t index)
{
    const char *name = json_string_value(json_array_get(names, index));
    return name ? name : LIGHT_SHAPE_NAME;
}

uint32_t *cryptomatte_hashes(const json_t *names)
{
    uint32_t *hashes = NEW_ARRAY(uint32_t, json_array_size(names) + 1);
    for (size_t i = 0; hashes && i <= json_array_size(names); i++)
        hashes[i] = cryptomatte_hash(name_at(names, i));
    return hashes;
}

static ShortText hash_digits(const char *name)
{
    ShortText digits;
    snprintf(digits.text, sizeof digits.text, "%08x", cryptomatte_hash(name));
    return digits;
}

// Blender's reader of manifests knows no escapes beyond a backslash, so the text stays UTF-8.
static char *write_manifest(const json_t *names)
{
    json_t *manifest = json_object();
    bool failed = false;
    for (size_t i = 0; i <= json_array_size(names); i++) {
        const char *name = name_at(names, i);
        failed |= json_object_set_new(manifest, name, json_string(hash_digits(name).text)) != 0;
    }
    char *text = failed ? NULL : json_dumps(manifest, JSON_COMPACT);
    json_decref(manifest);
    return text;
}

json_t *cryptomatte_attributes(const char *matte, const json_t *names)
{
    char *manifest = write_manifest(names), prefix[32];
    snprintf(prefix, sizeof prefix, "cryptomatte/%.7s/", hash_digits(matte).text);
    // clang-format off
    json_t *attributes = json_pack("{s+s,s+s,s+s,s+s}",
        prefix, "name", matte,
        prefix, "hash", "MurmurHash3_32",
        prefix, "conversion", "uint32_to_float32",
        prefix, "manifest", manifest);
    // clang-format on
    free(manifest);
    return attributes;
}
