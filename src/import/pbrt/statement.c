#include "import/pbrt/statement.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"

void statement_report(Statement *statement, const char *format, ...)
{
    if (statement->has_failed)
        return;
    char cause[800];
    va_list arguments;
    va_start(arguments, format);
    number_vformat(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(statement->lines.error, STATUS_INPUT, "line %zu: %s", statement->line, cause);
    statement->has_failed = true;
}

// Passes blanks and comments, and gives the next character, or zero at the end.
static char peek(Lines *lines)
{
    for (bool in_comment = false; lines->at < lines->end; lines->at++) {
        char letter = *lines->at;
        if (letter == '\n' || (letter == '\r' && lines->at[1] != '\n')) {
            lines->line++;
            in_comment = false;
        }
        in_comment |= letter == '#';
        if (!in_comment && (unsigned char)letter > ' ')
            return letter;
    }
    return 0;
}

static bool take(Lines *lines, char letter)
{
    bool is_next = peek(lines) == letter;
    lines->at += is_next;
    return is_next;
}

static bool ends_word(char letter)
{
    return (unsigned char)letter <= ' ' || letter == '"' || letter == '[' || letter == ']' ||
           letter == '#';
}

// A quote or a bracket is a word by itself.
Word statement_word(Statement *statement)
{
    Lines *lines = &statement->lines;
    bool is_mark = ends_word(peek(lines));
    Word word = {.text = lines->at, .length = is_mark && lines->at < lines->end};
    while (!is_mark && !ends_word(word.text[word.length]))
        word.length++;
    lines->at += word.length;
    return word;
}

static bool unexpected(Statement *statement, const char *wanted, Word word)
{
    statement->line = statement->lines.line;
    return word.length ? STATEMENT_FAIL(statement, "expected %s, not %.*s", wanted, WORD_TEXT(word))
                       : STATEMENT_FAIL(statement, "expected %s, but the file ends", wanted);
}

static void forget_parameters(Statement *statement)
{
    for (size_t i = 0; i < statement->parameters.count; i++) {
        free(statement->parameters.items[i].numbers.items);
        free((void *)statement->parameters.items[i].texts.items);
    }
    statement->parameters.count = 0;
}

bool statement_next(Statement *statement)
{
    forget_parameters(statement);
    statement->keyword = statement_word(statement);
    statement->line = statement->lines.line;
    return statement->keyword.length && !statement->has_failed;
}

void statement_free(Statement *statement)
{
    forget_parameters(statement);
    free(statement->parameters.items);
}

bool statement_has_text(const Statement *statement)
{
    Lines ahead = statement->lines;
    return peek(&ahead) == '"';
}

// Other backslashes stay, as they are those of a path.
const char *statement_text(Statement *statement)
{
    Lines *lines = &statement->lines;
    if (!take(lines, '"')) {
        unexpected(statement, "a text in quotes", statement_word(statement));
        return "";
    }
    char *text = (char *)lines->at, *end = text;
    for (; *lines->at != '"'; lines->at++) {
        if (!*lines->at || *lines->at == '\n' || *lines->at == '\r') {
            statement->line = lines->line;
            statement_report(statement, "a text has no closing quote");
            return "";
        }
        lines->at += lines->at[0] == '\\' && (lines->at[1] == '"' || lines->at[1] == '\\');
        *end++ = *lines->at;
    }
    *end = 0;
    lines->at++;
    return text;
}

static bool read_number(Statement *statement, double *value)
{
    Word word = statement_word(statement);
    *value = word_is(word, "true");
    if (*value != 0 || word_is(word, "false"))
        return true;
    return (number_parse_either_mark(word.text, word.length, value) && fits_float(*value)) ||
           unexpected(statement, "a finite number", word);
}

bool statement_numbers(Statement *statement, double *values, size_t count)
{
    bool has_brackets = take(&statement->lines, '[');
    for (size_t i = 0; i < count; i++)
        if (!read_number(statement, &values[i]))
            return false;
    return !has_brackets || take(&statement->lines, ']') ||
           unexpected(statement, "]", statement_word(statement));
}

static bool read_value(Statement *statement, PbrtParameter *parameter)
{
    double number;
    bool has_room;
    if (peek(&statement->lines) != '"') {
        if (!read_number(statement, &number))
            return false;
        has_room = LIST_PUSH(parameter->numbers, number);
    } else if (is_text(parameter->type, "bool")) {
        number = is_text(statement_text(statement), "true");
        has_room = LIST_PUSH(parameter->numbers, number);
    } else {
        has_room = LIST_PUSH(parameter->texts, statement_text(statement));
    }
    return has_room ? !statement->has_failed : FAIL_MEMORY(statement->lines.error);
}

// Splits "float radius".
static bool read_declaration(Statement *statement, PbrtParameter *parameter)
{
    char *type = (char *)statement_text(statement), *rest = NULL;
    parameter->line = statement->lines.line;
    if (statement->has_failed)
        return false;
    parameter->type = strtok_r(type, " \t", &rest);
    parameter->name = parameter->type ? strtok_r(NULL, " \t", &rest) : NULL;
    return parameter->name ||
           unexpected(statement, "a parameter's type and name", word_from(type[0] ? type : "\"\""));
}

bool statement_parameters(Statement *statement)
{
    Lines *lines = &statement->lines;
    bool ok = !statement->has_failed;
    while (ok && peek(lines) == '"') {
        ok = LIST_PUSH(statement->parameters, (PbrtParameter){0}) || FAIL_MEMORY(lines->error);
        if (!ok)
            break;
        PbrtParameter *parameter = &statement->parameters.items[statement->parameters.count - 1];
        ok = read_declaration(statement, parameter);
        if (ok && take(lines, '[')) {
            while (ok && !take(lines, ']'))
                ok = read_value(statement, parameter);
        } else if (ok) {
            ok = read_value(statement, parameter);
        }
    }
    statement->has_failed |= !ok;
    return ok;
}

const PbrtParameter *parameter_named(Statement *statement, const char *name)
{
    PbrtParameter *first = NULL;
    for (size_t i = statement->parameters.count; i-- > 0;) {
        if (is_text(statement->parameters.items[i].name, name)) {
            first = &statement->parameters.items[i];
            first->is_used = true;
        }
    }
    return first;
}

static void refuse(Statement *statement, const PbrtParameter *parameter, const char *wanted,
                   size_t count)
{
    statement->line = parameter->line;
    statement_report(statement, "\"%.40s %.80s\" has %zu numbers and %zu texts; expected %s %zu",
                     parameter->type, parameter->name, parameter->numbers.count,
                     parameter->texts.count, wanted, count);
}

const PbrtParameter *parameter_array(Statement *statement, const char *name, size_t group)
{
    const PbrtParameter *parameter = parameter_named(statement, name);
    if (!parameter || (!parameter->texts.count && parameter->numbers.count % group == 0))
        return parameter;
    refuse(statement, parameter, "numbers in groups of", group);
    return NULL;
}

bool parameter_numbers(Statement *statement, const char *name, double *values, size_t count)
{
    const PbrtParameter *parameter = parameter_named(statement, name);
    if (parameter && parameter->numbers.count != count)
        refuse(statement, parameter, "a count of numbers of", count);
    if (!parameter || parameter->numbers.count != count)
        return false;
    memcpy(values, parameter->numbers.items, count * sizeof *values);
    return true;
}

double parameter_number(Statement *statement, const char *name, double fallback)
{
    parameter_numbers(statement, name, &fallback, 1);
    return fallback;
}

Vec3 parameter_point(Statement *statement, const char *name, Vec3 fallback)
{
    double v[3];
    return parameter_numbers(statement, name, v, 3) ? (Vec3){v[0], v[1], v[2]} : fallback;
}

const char *parameter_text(Statement *statement, const char *name, const char *fallback)
{
    const PbrtParameter *parameter = parameter_named(statement, name);
    if (parameter && parameter->texts.count != 1)
        refuse(statement, parameter, "a count of texts of", 1);
    return parameter && parameter->texts.count == 1 ? parameter->texts.items[0] : fallback;
}
