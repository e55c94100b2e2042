#include "import/text/lines.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"

static bool ends_line(char letter)
{
    return letter == '\n' || letter == '\r';
}

// Control characters count too, such as the Ctrl-Z and the zeroes that some files end with.
static bool is_blank(char letter)
{
    return (unsigned char)letter <= ' ' && !ends_line(letter);
}

static void pass_line_ending(Lines *lines)
{
    bool pair = lines->at[0] == '\r' && lines->at + 1 < lines->end && lines->at[1] == '\n';
    lines->at += pair ? 2 : 1;
    lines->line++;
}

// If a backslash at `at` continues the line, the line ending that it escapes; else NULL.
static const char *continuation_at(const Lines *lines, const char *at)
{
    if (*at != '\\' || !lines->continuing)
        return NULL;
    do
        at++;
    while (at < lines->end && is_blank(*at));
    return at < lines->end && ends_line(*at) ? at : NULL;
}

static void skip_blanks(Lines *lines)
{
    while (lines->at < lines->end) {
        if (is_blank(*lines->at)) {
            lines->at++;
            continue;
        }
        const char *ending = continuation_at(lines, lines->at);
        if (!ending)
            return;
        lines->at = ending;
        pass_line_ending(lines);
    }
}

static Word take_word(Lines *lines)
{
    skip_blanks(lines);
    const char *start = lines->at, *at = start;
    while (at < lines->end && (unsigned char)*at > ' ' && !continuation_at(lines, at))
        at++;
    lines->at = at;
    return (Word){.text = start, .length = (size_t)(at - start)};
}

Word lines_word(Lines *lines)
{
    Word word = take_word(lines);
    if (lines->comments && word.length && word.text[0] == '#') {
        while (lines->at < lines->end && !ends_line(*lines->at))
            lines->at++;
        word.length = 0;
    }
    return word;
}

bool lines_next(Lines *lines)
{
    while (lines_word(lines).length) {
    }
    if (lines->at == lines->end)
        return false;
    pass_line_ending(lines);
    return true;
}

Word lines_any_word(Lines *lines)
{
    Word word = lines_word(lines);
    while (!word.length && lines_next(lines))
        word = lines_word(lines);
    return word;
}

// A name may start with '#', or hold one; only one that stands alone starts a comment.
Word lines_rest(Lines *lines)
{
    Word rest = take_word(lines);
    for (;;) {
        Lines ahead = *lines;
        Word word = take_word(&ahead);
        if (!word.length || word_is(word, "#"))
            break;
        rest.length = (size_t)(word.text + word.length - rest.text);
        *lines = ahead;
    }
    bool quoted = rest.length > 2 && rest.text[0] == '"' &&
                  memchr(rest.text + 1, '"', rest.length - 1) == rest.text + rest.length - 1;
    return quoted ? (Word){.text = rest.text + 1, .length = rest.length - 2} : rest;
}

void lines_report(const Lines *lines, const char *format, ...)
{
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(lines->error, STATUS_INPUT, "line %zu: %s", lines->line, cause);
}

// The C library's would follow the locale.
static int to_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t matching_length(Word word, const char *lower)
{
    size_t i = 0;
    while (i < word.length && lower[i] && to_lower(word.text[i]) == lower[i])
        i++;
    return i;
}

bool word_is(Word word, const char *lower)
{
    size_t length = matching_length(word, lower);
    return length == word.length && !lower[length];
}

bool word_starts_with(Word word, const char *lower)
{
    return !lower[matching_length(word, lower)];
}

// As C libraries print them: nan, -nan(ind), inf, and 1.#QNAN or -1.#IND00.
static bool spells_non_finite(Word word)
{
    if (word.text[0] == '-' || word.text[0] == '+') {
        word.text++;
        word.length--;
    }
    return word_starts_with(word, "nan") || word_starts_with(word, "inf") ||
           word_starts_with(word, "1.#") || word_starts_with(word, "1,#");
}

bool word_to_number(Word word, double *value)
{
    if (number_parse_either_mark(word.text, word.length, value))
        return true;
    *value = NAN;
    return word.length && spells_non_finite(word);
}

bool lines_finite(const Lines *lines, Word word, double *value)
{
    if (!word.length)
        return LINES_FAIL(lines, "a number is missing");
    if (!word_to_number(word, value))
        return LINES_FAIL(lines, "expected a number, not \"%.*s\"", WORD_TEXT(word));
    return fits_float(*value) || LINES_FAIL(lines, "%.*s is not a finite number", WORD_TEXT(word));
}

size_t lines_numbers(Lines *lines, double *values, size_t least, size_t most, bool lenient)
{
    for (size_t count = 0; count < most; count++) {
        Word word = lines_word(lines);
        if (!word.length && count >= least)
            return count;
        if (lenient && word_to_number(word, &values[count]))
            values[count] = fits_float(values[count]) ? values[count] : 0;
        else if (!lines_finite(lines, word, &values[count]))
            return 0;
    }
    return most;
}
