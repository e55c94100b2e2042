// Reading text formats by lines and words, whatever the line endings and the locale.
#pragma once

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

// A piece of text that it does not own, with no terminator.
typedef struct {
    const char *text;
    size_t length; // Zero: there is none.
} Word;

static inline Word word_from(const char *text)
{
    return (Word){.text = text, .length = strlen(text)};
}

// False for not-a-number too.
static inline bool fits_float(double value)
{
    return fabs(value) <= 3.4e38;
}

// A place in a text, which must outlive it. A copy can read ahead.
typedef struct {
    const char *at, *end;
    size_t line;     // From 1.
    bool continuing; // A backslash at a line's end joins the next one to it.
    bool comments;   // A word that starts with '#' ends the line.
    Error *error;
} Lines;

static inline Lines lines_start(ByteView text, Error *error)
{
    return (Lines){.at = (const char *)text.data,
                   .end = (const char *)text.data + text.size,
                   .line = 1,
                   .error = error};
}

// Moves to the start of the next line. False at the end of the text.
bool lines_next(Lines *lines);

// The line's next word.
Word lines_word(Lines *lines);

// The next word on this line or a later one.
Word lines_any_word(Lines *lines);

// The rest of the line, without the blanks and quotes around it.
Word lines_rest(Lines *lines);

// Sets "line <n>: <formatted text>".
void lines_report(const Lines *lines, const char *format, ...) PRINTF_LIKE(2);
#define LINES_FAIL(lines, ...) (lines_report(lines, __VA_ARGS__), false)

// For "%.*s".
#define WORD_TEXT(word) (int)MIN_OF((word).length, 80), (word).text

// These ignore the case of letters. `lower` must have only small ones.
bool word_is(Word word, const char *lower);
bool word_starts_with(Word word, const char *lower);

// A point or a comma may mark the decimals. The spellings of not-a-number and infinity give NAN.
bool word_to_number(Word word, double *value);

// Fails, naming the word, unless it is a number that a float can hold.
bool lines_finite(const Lines *lines, Word word, double *value);

// Reads the rest of the line as `least` to `most` numbers, and returns how many; zero on failure.
// More are ignored. With `lenient`, those that are not finite become zero.
size_t lines_numbers(Lines *lines, double *values, size_t least, size_t most, bool lenient);
