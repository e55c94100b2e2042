// What every public function does with its caller's options and errors.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "include/tessera.h"

// How a caller has named its settings: as TesseraOptions does, or as the fields of structs.
typedef enum { TERMS_OF_OPTIONS, TERMS_OF_FIELDS } Terms;

// Copies a message. Those within Tessera name a setting as the command line does, "--spp"; the copy
// names it in the caller's terms.
void boundary_translate(char *copy, size_t capacity, const char *message, Terms terms);

// Hands a failure to the caller. Both return `ok`. The first uses TERMS_OF_OPTIONS.
bool boundary_report(bool ok, const Error *error, TesseraError *reported);
bool boundary_report_in(Terms terms, bool ok, const Error *error, TesseraError *reported);

typedef struct {
    TesseraWarn *warn; // Optional.
    void *context;
    Terms terms;
} PublicWarnings;

// It points to `warnings`.
Notifier boundary_notifier(PublicWarnings *warnings);

// Copies a struct that begins with its size. A caller that was built for an earlier release has a
// shorter one; a longer one is refused only if it uses the fields that this release lacks.
bool boundary_copy(void *own, size_t own_bytes, const void *given, const char *type, Error *error);

#define COPY_OPTIONS(type, own, given, error) boundary_copy(own, sizeof(type), given, #type, error)

#define NEED(pointer, error)                                                                       \
    ((pointer) || FAIL(error, STATUS_USAGE, "%s: `%s` is NULL", __func__, #pointer))

// Fails, naming the field, unless the value is within the bounds. A NaN is not.
bool boundary_check(const char *field, double value, double least, double most, Error *error);

#define CHECK_FIELD(options, field, least, most, error)                                            \
    boundary_check(#field, (double)(options)->field, least, most, error)
