// A film file's samples at one time, to go back to.
#pragma once

#include "film/film_file.h"

// All zeroes is that of a file without samples.
typedef struct {
    Film *film;
    SampleRange range;
} FilmState;

// The file has one range of samples, or none, and is at rest.
bool film_state_keep(FilmState *state, const FilmFile *file, Error *error);

// To the file that it was kept of.
void film_state_restore(const FilmState *state, FilmFile *file);

void film_state_free(FilmState *state);
