// An experiment or a user's litmus test as it is shown, with its results so far.
#pragma once

#include <jansson.h>

#include "lab/experiment.h"
#include "lab/litmus/test.h"

typedef struct {
    const Experiment *experiment;
    const char *name;
    Buffer code;
    Litmus *test;    // If it is a litmus test.
    json_t *model;   // After chapter_check, as litmus_verdict_to_json gives it.
    json_t *results; // An array, as lab_run gives them.
} Chapter;

// `name` is an experiment's or a file's, and must outlive it. Free it even on failure.
bool chapter_open(Chapter *chapter, const char *name, Error *error);
void chapter_free(Chapter *chapter);

// Asks the memory model.
bool chapter_check(Chapter *chapter, Error *error);

// Its kernels, for the user to edit.
bool chapter_write_source(const Chapter *chapter, Buffer *source, Error *error);

// A litmus test or a kernel, in any usual encoding.
bool lab_read_text(const char *path, Buffer *text, Error *error);
