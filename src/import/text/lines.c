#include "import/text/lines.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define LARGEST_FLOAT 3.4e38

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

// The line ending that a backslash at `at` joins over, or NULL.
static const char *joint_at(const Lines *lines, const char *at)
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
    for (const char *joint; lines->at < lines->end;) {
        if (is_blank(*lines->at)) {
            lines->at++;
        } else if ((joint = joint_at(lines, lines->at))) {
            lines->at = joint;
            pass_line_ending(lines);
        } else {
            return;
        }
    }
}

static Word take_word(Lines *lines)
{
    skip_blanks(lines);
    const char *start = lines->at, *at = start;
    while (at < lines->end && (unsigned char)*at > ' ' && !joint_at(lines, at))
        at++;
    lines->at = at;
    return (Word){start, (size_t)(at - start)};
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
    for (Lines ahead = *lines;; *lines = ahead) {
        Word word = take_word(&ahead);
        if (!word.length || (word.length == 1 && word.text[0] == '#'))
            break;
        rest.length = (size_t)(word.text + word.length - rest.text);
    }
    bool quoted = rest.length > 2 && rest.text[0] == '"' &&
                  memchr(rest.text + 1, '"', rest.length - 1) == rest.text + rest.length - 1;
    return quoted ? (Word){rest.text + 1, rest.length - 2} : rest;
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

bool word_is(Word word, const char *lower)
{
    size_t i = 0;
    while (i < word.length && lower[i] &&
           (word.text[i] >= 'A' && word.text[i] <= 'Z' ? word.text[i] | 32 : word.text[i]) ==
               lower[i])
        i++;
    return i == word.length && !lower[i];
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

// As C libraries print them: nan, -nan(ind), inf, and 1.#QNAN or -1.#IND00.
static bool is_not_finite(const char *at, const char *end)
{
    Word start = {at, MIN_OF((size_t)(end - at), 3)};
    return word_is(start, "nan") || word_is(start, "inf") || word_is(start, "1.#") ||
           word_is(start, "1,#");
}

static double scaled_by_ten(uint64_t digits, int64_t exponent)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    // Both factors are then exact, so the result is correctly rounded (Clinger, 1990).
    if (digits < UINT64_C(1) << 53 && exponent >= -22 && exponent <= 22)
        return exponent < 0 ? (double)digits / powers[-exponent]
                            : (double)digits * powers[exponent];
    char plain[48]; // Without a decimal mark, it reads the same in every locale.
    snprintf(plain, sizeof plain, "%llue%lld", (unsigned long long)digits, (long long)exponent);
    return strtod(plain, NULL);
}

static bool read_exponent(const char *at, const char *end, int64_t *exponent)
{
    if (at == end)
        return true;
    if ((*at++ | 32) != 'e' || at == end)
        return false;
    bool negative = *at == '-';
    at += negative || *at == '+';
    int64_t value = 0;
    const char *first = at;
    for (; at < end && is_digit(*at); at++)
        value = MIN_OF(10 * value + (*at - '0'), 100000);
    *exponent += negative ? -value : value;
    return at == end && at > first;
}

bool word_to_number(Word word, double *value)
{
    const char *at = word.text, *end = at + word.length;
    bool negative = word.length && *at == '-', has_digits = false, past_mark = false;
    const char *start = at += negative || (word.length && *at == '+');
    uint64_t digits = 0;
    int64_t exponent = 0;
    for (; at < end && (is_digit(*at) || (!past_mark && (*at == '.' || *at == ','))); at++) {
        bool fits = digits < UINT64_C(1000000000000000000);
        if (is_digit(*at)) {
            digits = fits ? 10 * digits + (uint64_t)(*at - '0') : digits;
            exponent += !fits - past_mark;
        }
        has_digits |= is_digit(*at);
        past_mark |= !is_digit(*at);
    }
    if (!has_digits || !read_exponent(at, end, &exponent)) {
        *value = NAN;
        return is_not_finite(start, end);
    }
    *value = negative ? -scaled_by_ten(digits, exponent) : scaled_by_ten(digits, exponent);
    return true;
}

bool lines_finite(const Lines *lines, Word word, double *value)
{
    if (!word.length)
        return LINES_FAIL(lines, "a number is missing");
    if (!word_to_number(word, value))
        return LINES_FAIL(lines, "expected a number, not \"%.*s\"", WORD_TEXT(word));
    return fabs(*value) <= LARGEST_FLOAT ||
           LINES_FAIL(lines, "%.*s is not a finite number", WORD_TEXT(word));
}

size_t lines_numbers(Lines *lines, double *values, size_t least, size_t most, bool lenient)
{
    for (size_t count = 0; count < most; count++) {
        Word word = lines_word(lines);
        if (!word.length && count >= least)
            return count;
        if (lenient && word_to_number(word, &values[count]))
            values[count] = fabs(values[count]) <= LARGEST_FLOAT ? values[count] : 0;
        else if (!lines_finite(lines, word, &values[count]))
            return 0;
    }
    return most;
}
