// What every public function does with its caller's options and errors.
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "include/tessera.h"

// Hands a failure to the caller. Returns `ok`.
bool boundary_report(bool ok, const Error *error, TesseraError *reported);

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
