// The syntax of pbrt-v4 files: words, quoted texts, and lists of typed parameters.
#pragma once

#include "base/geometry.h"
#include "import/text/lines.h"

typedef struct {
    const char *type, *name;
    size_t line;
    LIST(double) numbers; // Truth values too.
    LIST(const char *) texts;
    bool is_used;
} PbrtParameter;

// After a failure its readers give their fallbacks, so a caller checks once at the end. Its texts
// point into the file's, which it changes as it reads.
typedef struct {
    Lines lines;
    Word keyword;
    size_t line;
    LIST(PbrtParameter) parameters;
    bool has_failed;
} Statement;

// Goes to the next keyword. False at the end of the text, and on failure.
bool statement_next(Statement *statement);
void statement_free(Statement *statement);

// Sets "line <n>: <formatted text>", unless it has failed before.
void statement_report(Statement *statement, const char *format, ...) PRINTF_LIKE(2);
#define STATEMENT_FAIL(statement, ...) (statement_report(statement, __VA_ARGS__), false)

// What follows the keyword. Numbers may be in brackets.
Word statement_word(Statement *statement);
const char *statement_text(Statement *statement);
bool statement_has_text(const Statement *statement);
bool statement_numbers(Statement *statement, double *values, size_t count);
bool statement_parameters(Statement *statement);

// Each marks the parameter as used. NULL if there is none.
const PbrtParameter *parameter_named(Statement *statement, const char *name);
// Fails unless it has a multiple of `group` numbers.
const PbrtParameter *parameter_array(Statement *statement, const char *name, size_t group);
bool parameter_numbers(Statement *statement, const char *name, double *values, size_t count);
double parameter_number(Statement *statement, const char *name, double fallback);
Vec3 parameter_point(Statement *statement, const char *name, Vec3 fallback);
const char *parameter_text(Statement *statement, const char *name, const char *fallback);

static inline bool is_text(const char *text, const char *other)
{
    return strcmp(text, other) == 0;
}
