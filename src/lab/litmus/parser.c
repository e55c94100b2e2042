#include "lab/litmus/parser.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"

#define MOST_DEPTH 48
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct {
    const char *at;
    size_t line, braces;
} Cursor;

static void advance(Cursor *cursor, size_t length)
{
    for (; length; length--, cursor->at++)
        cursor->line += *cursor->at == '\n' || (*cursor->at == '\r' && cursor->at[1] != '\n');
}

// Within a thread, "(*x)" reads through a pointer. One that is never closed is no comment.
static size_t comment_length(const Cursor *cursor)
{
    const char *at = cursor->at, *end = NULL;
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\r\n");
    if (at[0] == '/' && at[1] == '*')
        end = strstr(at + 2, "*/");
    if (at[0] == '(' && at[1] == '*' && (!cursor->braces || strchr(" \t\r\n*", at[2])))
        end = strstr(at + 2, "*)");
    return end ? (size_t)(end + 2 - at) : 0;
}

static void skip_blanks(Cursor *cursor)
{
    for (size_t length = 1; length; advance(cursor, length)) {
        length = strspn(cursor->at, " \t\r\n\f\x1a");
        length = length ? length : comment_length(cursor);
    }
}

bool litmus_is_herd(const char *text)
{
    Cursor cursor = {.at = text};
    skip_blanks(&cursor);
    const char *at = cursor.at;
    return strncasecmp(at, "opencl", 6) == 0 || at[0] == '{' ||
           (at[0] == 'C' && isblank((unsigned char)at[1]) && at[1 + strspn(at + 1, " \t")] != '=');
}

// Generators put a description and lines of their own between the name and the first brace.
static void read_heading(Cursor *cursor, Litmus *test)
{
    skip_blanks(cursor);
    advance(cursor, strspn(cursor->at, NAME_CHARACTERS));
    advance(cursor, strspn(cursor->at, " \t"));
    size_t length = strcspn(cursor->at, " \t\r\n{");
    memcpy(test->name, cursor->at, MIN_OF(length, sizeof test->name - 1));
    advance(cursor, length);
    for (skip_blanks(cursor); *cursor->at && *cursor->at != '{'; skip_blanks(cursor)) {
        const char *quote = *cursor->at == '"' ? strchr(cursor->at + 1, '"') : NULL;
        advance(cursor, quote ? (size_t)(quote + 1 - cursor->at) : 1);
    }
}

static bool read_token(Cursor *cursor, Token *token, Error *error)
{
    static const char *const pairs[] = {"==", "!=", "<=", ">=", "&&", "||", "/\\", "\\/",
                                        "++", "--", "+=", "-=", "|=", "&=", "^="};
    const char *at = cursor->at;
    size_t length = strspn(at, NAME_CHARACTERS);
    token->kind = !length ? TOKEN_SYMBOL : isdigit((unsigned char)*at) ? TOKEN_NUMBER : TOKEN_NAME;
    if (!length && !isgraph((unsigned char)*at))
        return FAIL(error, STATUS_INPUT, "only comments may have other characters than ASCII's");
    for (size_t i = 0; !length && i < COUNT_OF(pairs); i++)
        length = strncmp(at, pairs[i], 2) == 0 ? 2 : 0;
    length = MAX_OF(length, 1);
    if (length >= sizeof token->text)
        return FAIL(error, STATUS_INPUT, "\"%.20s...\" is too long for a name", at);
    memcpy(token->text, at, length);
    cursor->braces += *at == '{';
    cursor->braces -= *at == '}' && cursor->braces;
    advance(cursor, length);
    if (token->kind != TOKEN_NUMBER)
        return true;
    char *end;
    unsigned long long value = strtoull(token->text, &end, 0);
    token->value = (int32_t)(uint32_t)value;
    return (value <= UINT32_MAX && !end[strspn(end, "uU")]) ||
           FAIL(error, STATUS_INPUT, "\"%s\" is not a number of 32 bits", token->text);
}

bool parser_start(Parser *parser, const char *text)
{
    Cursor cursor = {.at = text, .line = 1};
    read_heading(&cursor, parser->test);
    for (size_t last_line = cursor.line;; skip_blanks(&cursor)) {
        Token token = {.line = *cursor.at ? cursor.line : last_line};
        last_line = token.line;
        if (*cursor.at && !read_token(&cursor, &token, parser->error))
            return FAIL_AT(parser->error, "line %zu", token.line);
        if (!LIST_PUSH(parser->tokens, token))
            return FAIL_MEMORY(parser->error);
        if (token.kind == TOKEN_END)
            return true;
    }
}

void parser_fail(Parser *parser, const char *format, ...)
{
    if (parser->failed)
        return;
    char text[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error_set(parser->error, STATUS_INPUT, "line %zu: %s", parser_peek(parser, 0)->line, text);
    parser->failed = true;
}

void parser_fail_expecting(Parser *parser, const char *what)
{
    const Token *found = parser_peek(parser, 0);
    if (found->kind == TOKEN_END)
        parser_fail(parser, "expected %s, but the text ends", what);
    else
        parser_fail(parser, "expected %s, but found \"%s\"", what, found->text);
}

const Token *parser_peek(const Parser *parser, size_t ahead)
{
    size_t last = parser->tokens.count - 1;
    return &parser->tokens.items[parser->failed ? last : MIN_OF(parser->at + ahead, last)];
}

bool parser_sees(const Parser *parser, size_t ahead, const char *text)
{
    return strcmp(parser_peek(parser, ahead)->text, text) == 0;
}

bool parser_accept(Parser *parser, const char *text)
{
    bool sees = parser_sees(parser, 0, text);
    parser->at += sees;
    return sees;
}

void parser_expect(Parser *parser, const char *text)
{
    if (parser_accept(parser, text))
        return;
    const Token *found = parser_peek(parser, 0);
    // A missing semicolon is looked for where the statement ends.
    if (*text == ';' && !parser->failed && parser->at && found[-1].line < found->line) {
        parser->at--;
        parser_fail(parser, "expected \";\" after \"%s\"", found[-1].text);
    }
    char quoted[LITMUS_NAME_BYTES];
    snprintf(quoted, sizeof quoted, "\"%s\"", text);
    parser_fail_expecting(parser, quoted);
}

static const Token *take(Parser *parser, TokenKind kind, const char *what)
{
    if (parser_peek(parser, 0)->kind != kind)
        parser_fail_expecting(parser, what);
    const Token *token = parser_peek(parser, 0);
    parser->at++;
    return token;
}

const char *parser_name(Parser *parser)
{
    return take(parser, TOKEN_NAME, "a name")->text;
}

int32_t parser_number(Parser *parser)
{
    Operator sign = parser_accept(parser, "-") ? OPERATOR_SUBTRACT : OPERATOR_ADD;
    return operator_apply(sign, 0, take(parser, TOKEN_NUMBER, "a number")->value);
}

bool parser_continues(Parser *parser, const char *closer)
{
    if (parser_peek(parser, 0)->kind != TOKEN_END)
        return !parser_accept(parser, closer);
    parser_expect(parser, closer);
    return false;
}

bool parser_descend(Parser *parser)
{
    if (parser->depth == MOST_DEPTH)
        parser_fail(parser, "it nests more than %d deep", MOST_DEPTH);
    parser->depth += !parser->failed;
    return !parser->failed;
}

static bool accept_any(Parser *parser, const char *words)
{
    char spaced[LITMUS_NAME_BYTES + 2];
    snprintf(spaced, sizeof spaced, " %s ", parser_peek(parser, 0)->text);
    bool is_one = strstr(words, spaced);
    parser->at += is_one;
    return is_one;
}

bool parser_type(Parser *parser, Location *about)
{
    for (size_t start = parser->at;;) {
        if (accept_any(parser, " global __global global_fga global_fgb "))
            about->region = REGION_GLOBAL;
        else if (accept_any(parser, " local __local "))
            about->region = REGION_LOCAL;
        else if (accept_any(parser, " atomic_int atomic_uint atomic_bool _Atomic "))
            about->is_atomic = true;
        else if (accept_any(parser, " volatile "))
            about->is_volatile = true;
        else if (!accept_any(parser, " int uint unsigned bool const restrict private "))
            return parser->at > start;
    }
}

ExpressionId parser_add_expression(Parser *parser, Expression expression)
{
    Litmus *test = parser->test;
    if (test->expression_count == LITMUS_EXPRESSIONS)
        parser_fail(parser, "a test has at most %d terms", LITMUS_EXPRESSIONS);
    if (parser->failed)
        return 0;
    test->expressions[test->expression_count] = expression;
    return (ExpressionId)test->expression_count++;
}

ExpressionId parser_constant(Parser *parser, int32_t value)
{
    return parser_add_expression(parser, (Expression){.value = value});
}

ExpressionId parser_combine(Parser *parser, Operator operation, ExpressionId left,
                            ExpressionId right)
{
    const Expression *a = &parser->test->expressions[left], *b = &parser->test->expressions[right];
    if (a->operation == OPERATOR_CONSTANT && b->operation == OPERATOR_CONSTANT)
        return parser_constant(parser, operator_apply(operation, a->value, b->value));
    return parser_add_expression(
        parser, (Expression){.operation = operation, .left = left, .right = right});
}

int parser_find_location(const Parser *parser, const char *name)
{
    for (size_t i = 0; i < parser->test->location_count; i++)
        if (strcmp(parser->test->locations[i].name, name) == 0)
            return (int)i;
    return -1;
}

int thread_find_register(const LitmusThread *thread, const char *name)
{
    for (size_t i = 0; i < thread->register_count; i++)
        if (strcmp(thread->registers[i], name) == 0)
            return (int)i;
    return -1;
}

uint8_t parser_register(Parser *parser, LitmusThread *thread, const char *name)
{
    int known = name ? thread_find_register(thread, name) : -1;
    if (known < 0 && thread->register_count == LITMUS_REGISTERS)
        parser_fail(parser, "a thread has at most %d registers", LITMUS_REGISTERS);
    if (known >= 0 || parser->failed)
        return (uint8_t)MAX_OF(known, 0);
    char *own = thread->registers[thread->register_count];
    if (name)
        text_copy(own, LITMUS_NAME_BYTES, name);
    else
        snprintf(own, LITMUS_NAME_BYTES, "%zu", thread->register_count);
    return (uint8_t)thread->register_count++;
}

size_t parser_emit(Parser *parser, Statement statement)
{
    LitmusThread *thread = parser->thread;
    if (thread->statement_count == LITMUS_STATEMENTS)
        parser_fail(parser, "a thread has at most %d steps", LITMUS_STATEMENTS);
    if (parser->failed)
        return 0;
    thread->statements[thread->statement_count] = statement;
    return thread->statement_count++;
}

size_t parser_end_branch(Parser *parser, size_t start, StatementKind kind)
{
    size_t end = parser_emit(parser, (Statement){.kind = kind});
    parser->thread->statements[start].jump = (uint8_t)end;
    return end;
}
