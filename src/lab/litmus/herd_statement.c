// The statements of a thread in the herd format.
// NOLINTBEGIN(misc-no-recursion): parser_descend bounds it
#include <ctype.h>

#include "base/text.h"
#include "lab/litmus/parser.h"

// An access that has just read the value gives it straight to the register.
static void assign(Parser *parser, uint8_t target, ExpressionId value)
{
    LitmusThread *thread = parser->thread;
    Expression given = parser->test->expressions[value];
    Statement *last = &thread->statements[MAX_OF(thread->statement_count, 1) - 1];
    if (given.operation == OPERATOR_REGISTER &&
        isdigit((unsigned char)*thread->registers[given.value]) &&
        (last->kind == STATEMENT_LOAD || last->kind == STATEMENT_UPDATE) &&
        last->target == given.value && (size_t)given.value + 1 == thread->register_count) {
        last->target = target;
        thread->register_count--;
        return;
    }
    parser_emit(parser, (Statement){.kind = STATEMENT_ASSIGN, .target = target, .value = value});
}

static void parse_declarations(Parser *parser)
{
    do {
        uint8_t target = parser_register(parser, parser->thread, parser_name(parser));
        if (parser_accept(parser, "="))
            assign(parser, target, parse_expression(parser));
    } while (parser_accept(parser, ","));
}

// Of `+=`, `++` and the like; OPERATOR_EXCHANGE for `=`, and zero for any other token.
static Operator assignment_operator(const Token *token)
{
    const char *text = token->text;
    if (strcmp(text, "=") == 0)
        return OPERATOR_EXCHANGE;
    for (Operator i = 0; i < OPERATOR_COUNT; i++) {
        const OperatorForm *form = &operator_forms[i];
        if (form->function && form->symbol && text[0] == form->symbol[0] &&
            (text[1] == '=' || (text[1] == text[0] && i >= OPERATOR_ADD)))
            return i;
    }
    return OPERATOR_CONSTANT;
}

// `place` is a load, or an assignment to a register.
static void parse_assignment(Parser *parser, Statement place)
{
    const Token *token = parser_peek(parser, 0);
    Operator operation = assignment_operator(token);
    if (!operation)
        parser_fail_expecting(parser, "\"=\"");
    parser->at++;
    bool is_step = token->text[1] && token->text[1] != '=';
    ExpressionId value = is_step ? parser_constant(parser, 1) : parse_expression(parser);
    if (operation != OPERATOR_EXCHANGE) {
        if (place.kind == STATEMENT_LOAD) {
            place.target = parser_register(parser, parser->thread, NULL);
            parser_emit(parser, place);
        }
        Expression old = {.operation = OPERATOR_REGISTER, .value = place.target};
        value = parser_combine(parser, operation, parser_add_expression(parser, old), value);
    }
    if (place.kind == STATEMENT_ASSIGN) {
        assign(parser, place.target, value);
        return;
    }
    place.kind = STATEMENT_STORE;
    place.value = value;
    parser_emit(parser, place);
}

static void parse_simple(Parser *parser)
{
    const char *name = parser_peek(parser, 0)->text;
    if (parser_type(parser, &(Location){0})) {
        parse_declarations(parser);
    } else if (parser_sees(parser, 0, "*") || parser_sees(parser, 1, "[")) {
        parse_assignment(parser, parse_place(parser));
    } else if (assignment_operator(parser_peek(parser, 1))) {
        if (parser_find_location(parser, name) >= 0 &&
            thread_find_register(parser->thread, name) < 0)
            parser_fail(parser, "%s is a pointer; write to *%s", name, name);
        uint8_t target = parser_register(parser, parser->thread, parser_name(parser));
        parse_assignment(parser, (Statement){.kind = STATEMENT_ASSIGN, .target = target});
    } else {
        parse_expression(parser);
    }
    parser_expect(parser, ";");
}

static size_t parse_branch_condition(Parser *parser)
{
    parser_expect(parser, "(");
    ExpressionId condition = parse_expression(parser);
    parser_expect(parser, ")");
    return parser_emit(parser, (Statement){.kind = STATEMENT_IF, .value = condition});
}

static void parse_if(Parser *parser)
{
    size_t branch = parse_branch_condition(parser);
    parse_statement(parser);
    if (parser_accept(parser, "else")) {
        branch = parser_end_branch(parser, branch, STATEMENT_ELSE);
        parse_statement(parser);
    }
    parser_end_branch(parser, branch, STATEMENT_END);
}

// It is read again for each round, within the branch of the one before.
static void parse_while(Parser *parser)
{
    size_t start = parser->at, end = start, branches[LITMUS_LOOP_ROUNDS + 1];
    for (size_t round = 0; round <= LITMUS_LOOP_ROUNDS; round++) {
        parser->at = start;
        branches[round] = parse_branch_condition(parser);
        if (round < LITMUS_LOOP_ROUNDS) {
            parse_statement(parser);
            end = parser->at;
        }
    }
    parser->at = end;
    parser_emit(parser, (Statement){.kind = STATEMENT_ABANDON});
    for (size_t round = COUNT_OF(branches); round--;)
        parser_end_branch(parser, branches[round], STATEMENT_END);
}

static void parse_labelled(Parser *parser)
{
    LitmusThread *thread = parser->thread;
    const char *label = parser_name(parser);
    size_t first = thread->statement_count;
    parser_expect(parser, ":");
    parse_statement(parser);
    if (thread->statement_count > first)
        text_copy(thread->statements[first].label, LITMUS_NAME_BYTES, label);
}

void parse_statement(Parser *parser)
{
    if (!parser_descend(parser))
        return;
    if (parser_accept(parser, "{")) {
        while (parser_continues(parser, "}"))
            parse_statement(parser);
    } else if (parser_accept(parser, "if")) {
        parse_if(parser);
    } else if (parser_accept(parser, "while")) {
        parse_while(parser);
    } else if (parser_sees(parser, 1, ":")) {
        parse_labelled(parser);
    } else if (!parser_accept(parser, ";")) {
        parse_simple(parser);
    }
    parser->depth--;
}
// NOLINTEND(misc-no-recursion)
