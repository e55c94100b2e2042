// Typed access to a JSON document that knows where it is, as in "accessors[3].count".
//
// The first fault is kept and later reads return their fallbacks, so a reader may take several
// values and then check once.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    Error *error;
    bool failed;
} FieldFaults;

// A field points at its parent, which must outlive it.
typedef struct Field {
    json_t *json; // NULL if absent.
    FieldFaults *faults;
    const struct Field *parent;
    const char *key; // NULL for an element of an array.
    size_t index;
} Field;

static inline bool field_ok(const Field *field)
{
    return !field->faults->failed;
}

// Records "<place>: <formatted text>", unless there is a fault already.
void field_report(const Field *field, const char *format, ...) PRINTF_LIKE(2);
#define FIELD_FAIL(field, ...) (field_report(field, __VA_ARGS__), false)

// Records another error at this place.
void field_adopt(const Field *field, const Error *cause);
#define FIELD_FAIL_WITH(field, cause) (field_adopt(field, cause), false)
#define FIELD_FAIL_MEMORY(field) FIELD_FAIL(field, "out of memory")

// Between these two calls a fault does not fail the document. It is for parts that may never be
// needed. The first fault is then put in `*kept`, unless that holds one, for the caller to free.
typedef struct {
    Error *outer;
    bool had_failed;
    Error fault;
} FieldDeferral;
void field_defer_faults(const Field *field, FieldDeferral *deferral);
bool field_keep_deferred(const Field *field, const FieldDeferral *deferral, Error **kept);

// Writes a place such as "accessors[3].count", cut to fit.
void field_describe_place(const Field *field, char *place, size_t size);

Field field_member(const Field *object, const char *key);
Field field_element(const Field *array, size_t index);

// A member that must be an array, if it is there.
Field field_array(const Field *object, const char *key);

// Zero if absent.
size_t field_length(const Field *array);

// Faults if the member is absent.
bool field_require(const Field *object, const char *key);

double field_as_number(const Field *field, double fallback);
uint64_t field_as_whole(const Field *field, uint64_t fallback);
const char *field_as_string(const Field *field, const char *fallback);

// These read a member of `object`.
double field_number(const Field *object, const char *key, double fallback);
uint64_t field_whole(const Field *object, const char *key, uint64_t fallback);
const char *field_string(const Field *object, const char *key, const char *fallback);
bool field_flag(const Field *object, const char *key);

// Reads exactly `count` numbers. Tells whether they are there; if not, `values` stays as it is.
bool field_numbers(const Field *object, const char *key, double *values, size_t count);

// Follows an index into `array`. The result is absent if the index is absent or at fault.
Field field_follow(const Field *index, const Field *array);
Field field_follow_member(const Field *object, const char *key, const Field *array);
