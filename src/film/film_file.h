// A film with the record of what it shows and which samples it has. Its file serves as both
// checkpoint and part; docs/formats.md describes it.
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "film/layers.h"

#define FILM_FILE_VERSION 3

// Among the settings: present if events in glass count as bounces.
#define EXPLICIT_BOUNCES_KEY "explicit_bounces"

// For a film whose samples are to be joined with others. It takes the name of those.
#define OTHER_KERNELS_NOTICE                                                                       \
    "its kernels differ from those of %s, as in another release; the image may not have the bits " \
    "of a single run"

typedef struct {
    uint32_t first, end;
} SampleRange;

// What the pilot has found for a film's samples.
typedef struct {
    uint64_t hash;      // Zero: not recorded.
    bool needs_photons; // Samples of releases that had none lack some of the light.
} PilotRecord;

// All zeroes is empty.
typedef struct {
    Film *film;
    StereoMode stereo;
    Region crop;              // The part of the whole image that pictures show.
    json_t *settings;         // An object of all else that the sums depend on.
    LIST(SampleRange) ranges; // In order, and apart. With adaptive sampling, cells stop early.
    uint32_t planned_samples;
    LIST(uint64_t) kernels; // Hashes of those that made its samples, each once. Zero: not recorded.
    PilotRecord pilot;
    json_t *names; // Optional: arrays of those of the "objects", "materials" and "light_groups".
    json_t *attributes; // Optional: for OpenEXR files, as in ImageExtras.
    bool is_classic;    // Its built-in lighting and default view are those of the first release.
    uint64_t clipped_pixels; // In the file that it was read from.
} FilmFile;

// A hash as files and reports spell it.
ShortText hash_text(uint64_t hash);

void film_file_free(FilmFile *file);

// The file's header without its names and attributes, as JSON text for the caller to free. NULL
// without memory.
char *film_file_describe(const FilmFile *file);

// The film must be at rest.
bool film_file_encode(const FilmFile *file, Buffer *bytes, Error *error);

// Free the file even on failure. Messages leave out the path.
bool film_file_decode(ByteView bytes, FilmFile *file, Error *error);
bool film_file_load(const char *path, const Notifier *notifier, FilmFile *file, Error *error);

// False also if it cannot be read.
bool film_file_is_classic(const char *path);

// Fails with the first difference, from the side of `other`, unless both are of the same image.
bool film_file_check_match(const FilmFile *own, const FilmFile *other, Error *error);

// Notes that the film has these samples too. Fails if it had some of them.
bool film_file_add_range(FilmFile *file, SampleRange range, Error *error);

// Notes that these kernels have made some of its samples.
bool film_file_add_kernels(FilmFile *file, uint64_t hash, Error *error);

// What to tell the user if samples with these two records are joined; or NULL.
const char *pilot_record_conflict(PilotRecord first, PilotRecord second);

// Notes that some of its samples have this record.
void film_file_add_pilot(FilmFile *file, PilotRecord pilot);

// Adds another part of the same image.
bool film_file_merge(FilmFile *file, const FilmFile *part, Error *error);
