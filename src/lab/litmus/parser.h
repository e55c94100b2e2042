// What the parts of the herd format's reader share. After a fault, all tokens are TOKEN_END and
// nothing is added, so a caller checks only once.
#pragma once

#include "lab/litmus/test.h"

typedef enum { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_SYMBOL } TokenKind;

typedef struct {
    TokenKind kind;
    char text[LITMUS_NAME_BYTES];
    int32_t value;
    size_t line;
} Token;

typedef struct {
    LIST(Token) tokens;
    size_t at, depth;
    Litmus *test;
    LitmusThread *thread;
    bool failed;
    Error *error;
} Parser;

// parser.c

// Reads the heading, and the tokens from the first brace on.
bool parser_start(Parser *parser, const char *text);

void parser_fail(Parser *parser, const char *format, ...) PRINTF_LIKE(2);
void parser_fail_expecting(Parser *parser, const char *what);

const Token *parser_peek(const Parser *parser, size_t ahead);
bool parser_sees(const Parser *parser, size_t ahead, const char *text);
bool parser_accept(Parser *parser, const char *text);
void parser_expect(Parser *parser, const char *text);
const char *parser_name(Parser *parser);
int32_t parser_number(Parser *parser); // With its sign.

// Whether another item of a list follows before `closer`, which it takes.
bool parser_continues(Parser *parser, const char *closer);

// Fails where the text nests too deeply. Count `depth` down again if it returns true.
bool parser_descend(Parser *parser);

// Takes the words of a type, if there are any, and notes what they say in `about`.
bool parser_type(Parser *parser, Location *about);

ExpressionId parser_add_expression(Parser *parser, Expression expression);
ExpressionId parser_constant(Parser *parser, int32_t value);
ExpressionId parser_combine(Parser *parser, Operator operation, ExpressionId left,
                            ExpressionId right);

// These give -1 for a name that there is not.
int parser_find_location(const Parser *parser, const char *name);
int thread_find_register(const LitmusThread *thread, const char *name);

// Finds or makes one. NULL gives a temporary.
uint8_t parser_register(Parser *parser, LitmusThread *thread, const char *name);

// Adds a statement to the thread in hand, and returns its place.
size_t parser_emit(Parser *parser, Statement statement);

// Ends the branch that the statement at `start` has begun, by an `else` or an end.
size_t parser_end_branch(Parser *parser, size_t start, StatementKind kind);

// herd_expression.c. Accesses within an expression become statements before it.

ExpressionId parse_expression(Parser *parser);

// `*x`, `*(x + i)` or `x[i]`, as a plain load without a target.
Statement parse_place(Parser *parser);

// herd_statement.c

void parse_statement(Parser *parser);
