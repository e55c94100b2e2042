// A film with the record of what it shows and which samples it has. Its file serves as both
// checkpoint and part; docs/formats.md describes it.
#pragma once

#include <jansson.h>

#include "film/layers.h"

#define NEGATIVE_FORMAT_VERSION 1

typedef struct {
    uint32_t first, end;
} SampleRange;

// All zeroes is empty.
typedef struct {
    Film *film;
    StereoMode stereo;
    Region crop;              // The part of the whole image that pictures show.
    json_t *settings;         // An object of all else that the sums depend on.
    LIST(SampleRange) ranges; // In order, and apart. With adaptive sampling, cells stop early.
    uint32_t planned_samples;
} Negative;

void negative_free(Negative *negative);

// The file's header, as JSON text for the caller to free. NULL without memory.
char *negative_describe(const Negative *negative);

// The film must be at rest.
bool negative_encode(const Negative *negative, Buffer *file, Error *error);

// Free the negative even on failure. Messages leave out the path.
bool negative_decode(ByteView file, Negative *negative, Error *error);
bool negative_load(const char *path, Negative *negative, Error *error);

// Fails with the first difference, from the side of `other`, unless both are of the same image.
bool negative_check_match(const Negative *own, const Negative *other, Error *error);

// Notes that the film has these samples too. Fails if it had some of them.
bool negative_add_range(Negative *negative, SampleRange range, Error *error);

// Adds another part of the same image.
bool negative_merge(Negative *negative, const Negative *part, Error *error);
