// Litmus tests: a few reads and writes on each of a few threads. docs/lab.md gives their text form.
#pragma once

#include "base/error.h"
#include "base/memory.h"

enum {
    LITMUS_THREADS = 4,
    LITMUS_STEPS = 4,
    LITMUS_ACCESSES = 10,
    LITMUS_PLACES = 4,
    LITMUS_REGISTERS = 8,
    LITMUS_MOST_VALUE = 15
};

typedef struct {
    bool is_write, fenced; // A fence comes before it in the fenced forms.
    uint8_t place;         // w, x, y or z.
    uint8_t operand;       // The value that is written, or the register from a to h.
} Access;

typedef struct {
    Access threads[LITMUS_THREADS][LITMUS_STEPS];
    size_t thread_count, lengths[LITMUS_THREADS];
    unsigned registers, places, contested_places; // Bits. The last are written more than once.
    bool fully_fenced;
} Litmus;

// On failure the message gives the line.
bool litmus_parse(const char *text, Litmus *test, Error *error);

// Four bits for each register, then for each contested place at the end.
typedef uint64_t Outcome;

// Whether taking the threads' accesses in turn, in some order, gives this outcome.
bool litmus_can_interleave_to(const Litmus *test, Outcome outcome);

// Whether each value in it is zero or written by some thread to the place it came from.
bool litmus_explains_values(const Litmus *test, Outcome outcome);

void litmus_describe(const Litmus *test, Outcome outcome, Buffer *text);

// The macros that cl/lab/litmus.cl needs, and that file. They are made of numbers alone, never of
// the user's text.
void litmus_write_kernel(const Litmus *test, Buffer *source);
