// The herd format's sections: the initial state, the threads, their places and the condition.
#include <stdio.h>

#include "base/text.h"
#include "lab/litmus/parser.h"

static Location *declare(Parser *parser, const char *name, Location about)
{
    Litmus *test = parser->test;
    int known = parser_find_location(parser, name);
    if (known < 0 && test->location_count + about.length > LITMUS_LOCATIONS)
        parser_fail(parser, "a test has at most %d locations", LITMUS_LOCATIONS);
    if (parser->failed)
        return test->locations;
    Location *first = &test->locations[known < 0 ? test->location_count : (size_t)known];
    if (about.region && first->region && about.region != first->region)
        parser_fail(parser, "%s is global in one place and local in another", name);
    for (uint8_t i = 0; known < 0 && i < about.length; i++) {
        first[i] = (Location){.element = i, .length = about.length};
        text_copy(first[i].name, sizeof first[i].name, name);
        test->location_count++;
    }
    for (Location *location = first; location < first + first->length; location++) {
        location->region |= about.region;
        location->is_atomic |= about.is_atomic;
        location->is_volatile |= about.is_volatile;
    }
    return first;
}

// `1` or `P1`.
static uint8_t parse_thread_number(Parser *parser, size_t count)
{
    const Token *token = parser_peek(parser, 0);
    const char *digits = token->text + (token->text[0] == 'P');
    char *end;
    unsigned long number = strtoul(digits, &end, 10);
    if (end == digits || *end)
        parser_fail_expecting(parser, "a thread such as P0");
    else if (number >= count)
        parser_fail(parser, "there is no thread P%s", digits);
    parser->at++;
    return parser->failed ? 0 : (uint8_t)number;
}

static int32_t parse_initial_value(Parser *parser)
{
    bool is_wrapped = parser_accept(parser, "ATOMIC_VAR_INIT") && parser_accept(parser, "(");
    int32_t value = parser_number(parser);
    if (is_wrapped)
        parser_expect(parser, ")");
    return value;
}

static void parse_initial_location(Parser *parser, Location about)
{
    bool is_bracketed = parser_accept(parser, "[");
    const char *name = parser_name(parser);
    if (is_bracketed)
        parser_expect(parser, "]");
    if (parser_accept(parser, "[")) {
        int32_t length = parser_number(parser);
        about.length = (uint8_t)CLAMPED(length, 1, LITMUS_LOCATIONS + 1);
        parser_expect(parser, "]");
    }
    Location *location = declare(parser, name, about);
    if (!parser_accept(parser, "="))
        return;
    bool is_list = parser_accept(parser, "{");
    size_t i = 0;
    do
        location[i++].initial = parse_initial_value(parser);
    while (is_list && i < location->length && parser_accept(parser, ","));
    if (is_list)
        parser_expect(parser, "}");
}

static void parse_initial_state(Parser *parser)
{
    parser_expect(parser, "{");
    while (parser_continues(parser, "}")) {
        Location about = {.length = 1};
        parser_type(parser, &about);
        if (parser_sees(parser, 1, ":")) {
            LitmusThread *thread =
                &parser->test->threads[parse_thread_number(parser, LITMUS_THREADS)];
            parser_expect(parser, ":");
            uint8_t index = parser_register(parser, thread, parser_name(parser));
            thread->initial[index] = parser_accept(parser, "=") ? parser_number(parser) : 0;
        } else {
            parse_initial_location(parser, about);
        }
        if (!parser_sees(parser, 0, "}"))
            parser_expect(parser, ";");
    }
}

static void parse_parameters(Parser *parser)
{
    parser_expect(parser, "(");
    while (parser_continues(parser, ")")) {
        Location about = {.length = 1};
        if (!parser_type(parser, &about))
            parser_fail_expecting(parser, "a type such as global atomic_int");
        parser_expect(parser, "*");
        parser_type(parser, &(Location){0});
        declare(parser, parser_name(parser), about);
        if (!parser_sees(parser, 0, ")"))
            parser_expect(parser, ",");
    }
}

// Without a place, it has a work-group of its own.
static void parse_thread(Parser *parser)
{
    Litmus *test = parser->test;
    char name[16];
    snprintf(name, sizeof name, "P%zu", test->thread_count);
    if (test->thread_count == LITMUS_THREADS)
        parser_fail(parser, "a test has at most %d threads", LITMUS_THREADS);
    parser_expect(parser, name);
    if (parser->failed)
        return;
    LitmusThread *thread = parser->thread = &test->threads[test->thread_count];
    thread->group = UINT32_MAX - (uint32_t)test->thread_count++;
    if (parser_accept(parser, "@")) {
        parser_expect(parser, "wg");
        thread->group = (uint32_t)parser_number(parser);
        if (parser_accept(parser, ",")) {
            parser_expect(parser, "dev");
            thread->device = (uint32_t)parser_number(parser);
        }
    }
    parse_parameters(parser);
    if (!parser_sees(parser, 0, "{"))
        parser_expect(parser, "{");
    parse_statement(parser);
}

// Such as (device (work_group P0 P1) (work_group P2)).
static void parse_scope_tree(Parser *parser)
{
    uint32_t groups = 0, devices = 0;
    size_t open = 0, group_depth = 0;
    parser_accept(parser, ":");
    while (!parser->failed && (open || parser_sees(parser, 0, "("))) {
        if (parser_accept(parser, "(")) {
            const char *level = parser_name(parser);
            open++;
            devices += strcmp(level, "device") == 0 || strcmp(level, "dev") == 0;
            if (strcmp(level, "work_group") == 0 || strcmp(level, "wg") == 0) {
                groups++;
                group_depth = open;
            }
        } else if (parser_accept(parser, ")")) {
            group_depth = group_depth == open-- ? 0 : group_depth;
        } else {
            Litmus *test = parser->test;
            LitmusThread *thread = &test->threads[parse_thread_number(parser, test->thread_count)];
            groups += !group_depth;
            thread->group = groups - 1;
            thread->device = MAX_OF(devices, 1) - 1;
        }
    }
}

static Observed parse_observed_location(Parser *parser)
{
    bool is_bracketed = parser_accept(parser, "[");
    const char *name = parser_peek(parser, 0)->text;
    int first = parser_find_location(parser, name);
    if (first < 0)
        parser_fail(parser, "\"%s\" is no location, nor a register such as 1:r0", name);
    parser_name(parser);
    uint32_t element = 0;
    if (parser_accept(parser, "[")) {
        element = (uint32_t)parser_number(parser);
        if (!parser->failed && element >= parser->test->locations[first].length)
            parser_fail(parser, "%s has no element %d", name, (int)element);
        parser_expect(parser, "]");
    }
    if (is_bracketed)
        parser_expect(parser, "]");
    return (Observed){IN_MEMORY, (uint8_t)(first + element)};
}

// Published tests also put a thread before a location.
static Observed parse_observed(Parser *parser)
{
    if (!parser_sees(parser, 1, ":"))
        return parse_observed_location(parser);
    uint8_t thread = parse_thread_number(parser, parser->test->thread_count);
    parser_expect(parser, ":");
    const char *name = parser_peek(parser, 0)->text;
    int index = thread_find_register(&parser->test->threads[thread], name);
    if (index < 0 && parser_find_location(parser, name) >= 0)
        return parse_observed_location(parser);
    if (index < 0)
        parser_fail(parser, "P%u has no register \"%s\"", thread, name);
    parser_name(parser);
    return (Observed){thread, (uint8_t)index};
}

static ExpressionId parse_operand(Parser *parser)
{
    Litmus *test = parser->test;
    bool is_number = parser_peek(parser, 0)->kind == TOKEN_NUMBER && !parser_sees(parser, 1, ":");
    if (is_number || parser_sees(parser, 0, "-"))
        return parser_constant(parser, parser_number(parser));
    Observed which = parse_observed(parser);
    size_t place = 0;
    while (place < test->observed_count && !IS_SAME(test->observed[place], which))
        place++;
    if (place == LITMUS_OBSERVED)
        parser_fail(parser, "a test observes at most %d values", LITMUS_OBSERVED);
    if (!parser->failed && place == test->observed_count)
        test->observed[test->observed_count++] = which;
    return parser_add_expression(parser, (Expression){OPERATOR_REGISTER, .value = (int32_t)place});
}

// NOLINTBEGIN(misc-no-recursion): parser_descend bounds it
static ExpressionId parse_condition(Parser *parser, Operator level);

static ExpressionId parse_term(Parser *parser)
{
    if (parser_accept(parser, "~") || parser_accept(parser, "not"))
        return parser_combine(parser, OPERATOR_EQUAL, parse_condition(parser, OPERATOR_OR), 0);
    if (parser_sees(parser, 0, "true") || parser_sees(parser, 0, "false"))
        return parser_constant(parser, parser_name(parser)[0] == 't');
    if (parser_accept(parser, "(")) {
        ExpressionId inner = parse_condition(parser, OPERATOR_OR_ELSE);
        parser_expect(parser, ")");
        return inner;
    }
    ExpressionId left = parse_operand(parser);
    Operator comparison = parser_accept(parser, "!=") ? OPERATOR_UNEQUAL : OPERATOR_EQUAL;
    if (comparison == OPERATOR_EQUAL && !parser_accept(parser, "=="))
        parser_expect(parser, "=");
    return parser_combine(parser, comparison, left, parse_operand(parser));
}

// `level` is the loosest operator that it takes. Above OPERATOR_AND_THEN it takes one term.
static ExpressionId parse_condition(Parser *parser, Operator level)
{
    if (!parser_descend(parser))
        return 0;
    bool is_term = level > OPERATOR_AND_THEN;
    ExpressionId left = is_term ? parse_term(parser) : parse_condition(parser, level + 1);
    while (!is_term && parser_accept(parser, level == OPERATOR_OR_ELSE ? "\\/" : "/\\"))
        left = parser_combine(parser, level, left, parse_condition(parser, level + 1));
    parser->depth--;
    return left;
}
// NOLINTEND(misc-no-recursion)

// `~exists` asks the same as `exists`, and `forall` asks for an exception.
static void parse_question(Parser *parser)
{
    Litmus *test = parser->test;
    if (parser_accept(parser, "scopeTree") || parser_accept(parser, "scopes"))
        parse_scope_tree(parser);
    if (parser_accept(parser, "locations")) {
        parser_expect(parser, "[");
        for (; parser_continues(parser, "]"); parser_accept(parser, ";"))
            parse_operand(parser);
    }
    if (parser_accept(parser, "filter"))
        test->filter = parse_condition(parser, OPERATOR_OR_ELSE);
    bool asks_all = parser_accept(parser, "forall");
    if (!asks_all) {
        parser_accept(parser, "~");
        parser_expect(parser, "exists");
    }
    test->condition = parse_condition(parser, OPERATOR_OR_ELSE);
    if (asks_all)
        test->condition = parser_combine(parser, OPERATOR_EQUAL, test->condition, 0);
    parser_accept(parser, ";");
    if (parser_peek(parser, 0)->kind != TOKEN_END)
        parser_fail_expecting(parser, "nothing after the condition");
}

bool litmus_parse_herd(const char *text, Litmus *test, Error *error)
{
    Parser parser = {.test = test, .error = error};
    bool ok = parser_start(&parser, text);
    if (ok) {
        parse_initial_state(&parser);
        do
            parse_thread(&parser);
        while (parser_peek(&parser, 0)->text[0] == 'P');
        parse_question(&parser);
    }
    free(parser.tokens.items);
    return ok && !parser.failed;
}
