// Expressions of the herd format, with the calls of atomic functions, fences and barriers.
// NOLINTBEGIN(misc-no-recursion): parser_descend bounds it
#include <stdio.h>

#include "base/text.h"
#include "lab/litmus/parser.h"

static ExpressionId parse_unary(Parser *parser);

static ExpressionId value_of(Parser *parser, uint8_t index)
{
    return parser_add_expression(parser, (Expression){OPERATOR_REGISTER, .value = index});
}

static ExpressionId emit_with_result(Parser *parser, Statement access)
{
    access.target = parser_register(parser, parser->thread, NULL);
    parser_emit(parser, access);
    return value_of(parser, access.target);
}

static Statement parse_location(Parser *parser)
{
    const Token *name = parser_peek(parser, 0);
    int location = parser_find_location(parser, name->text);
    if (location < 0 && name->kind == TOKEN_NAME)
        parser_fail(parser, "\"%s\" is no pointer of this thread", name->text);
    parser_name(parser);
    return (Statement){.kind = STATEMENT_LOAD, .location = (uint8_t)MAX_OF(location, 0)};
}

// `x`, `x + i` or `&x[i]`, perhaps after a cast.
static Statement parse_address(Parser *parser)
{
    if (parser_accept(parser, "(")) {
        parser_type(parser, &(Location){0});
        parser_expect(parser, "*");
        parser_expect(parser, ")");
    }
    if (parser_accept(parser, "&"))
        return parse_place(parser);
    Statement access = parse_location(parser);
    if (parser_accept(parser, "+"))
        access.index = parse_expression(parser);
    return access;
}

Statement parse_place(Parser *parser)
{
    Statement access = {0};
    if (!parser_descend(parser))
        return access;
    if (!parser_accept(parser, "*")) {
        access = parse_location(parser);
        parser_expect(parser, "[");
        access.index = parse_expression(parser);
        parser_expect(parser, "]");
    } else if (parser_accept(parser, "(")) {
        access = parse_address(parser);
        parser_expect(parser, ")");
    } else {
        access = parse_location(parser);
    }
    parser->depth--;
    return access;
}

static int parse_constant_name(Parser *parser, const char *prefix, const char *const *names,
                               size_t count)
{
    char name[LITMUS_NAME_BYTES];
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%s%s", prefix, names[i] ? names[i] : " ");
        if (parser_accept(parser, name))
            return (int)i;
    }
    snprintf(name, sizeof name, "a constant such as %s%s", prefix, names[2]);
    parser_fail_expecting(parser, name);
    return 0;
}

static Order parse_order(Parser *parser)
{
    return (Order)parse_constant_name(parser, "memory_order_", order_names, COUNT_OF(order_names));
}

// Each thread counts as a sub-group of its own.
static Scope parse_optional_scope(Parser *parser, Scope usual)
{
    if (!parser_accept(parser, ","))
        return usual;
    if (parser_accept(parser, "memory_scope_sub_group"))
        return SCOPE_WORK_ITEM;
    if (parser_accept(parser, "memory_scope_all_devices"))
        return SCOPE_ALL_DEVICES;
    return (Scope)parse_constant_name(parser, "memory_scope_", scope_names, COUNT_OF(scope_names));
}

static uint8_t parse_fence_flags(Parser *parser)
{
    uint8_t regions = 0;
    do {
        if (parser_accept(parser, "CLK_GLOBAL_MEM_FENCE"))
            regions |= REGION_GLOBAL;
        else if (parser_accept(parser, "CLK_LOCAL_MEM_FENCE"))
            regions |= REGION_LOCAL;
        else if (!parser_accept(parser, "0") && !parser_accept(parser, "CLK_IMAGE_MEM_FENCE"))
            parser_fail_expecting(parser, "CLK_GLOBAL_MEM_FENCE or CLK_LOCAL_MEM_FENCE");
    } while (parser_accept(parser, "|"));
    return regions;
}

// A load cannot release, nor a store acquire. Published tests ask for that, and mean the rest.
static Order order_within(Order order, Order possible)
{
    return order == ORDER_SEQ_CST ? order : order & possible;
}

static void parse_ordering(Parser *parser, bool is_explicit, Order possible, Statement *access)
{
    bool compares = access->kind == STATEMENT_COMPARE_EXCHANGE;
    access->is_atomic = true;
    access->order = ORDER_SEQ_CST;
    access->failure_order = compares ? ORDER_SEQ_CST : ORDER_RELAXED;
    access->scope = SCOPE_DEVICE;
    if (!is_explicit)
        return;
    parser_expect(parser, ",");
    access->order = order_within(parse_order(parser), possible);
    if (compares) {
        parser_expect(parser, ",");
        access->failure_order = order_within(parse_order(parser), ORDER_ACQUIRE);
    }
    access->scope = parse_optional_scope(parser, SCOPE_DEVICE);
}

static ExpressionId parse_next_argument(Parser *parser)
{
    parser_expect(parser, ",");
    return parse_expression(parser);
}

// The expected value is in a register or in memory, and a failure replaces it with what was found.
static ExpressionId parse_compare_exchange(Parser *parser, bool is_explicit, bool is_weak)
{
    LitmusThread *thread = parser->thread;
    Statement access = parse_address(parser), holder;
    parser_expect(parser, ",");
    int own = thread_find_register(thread, parser_peek(parser, 1)->text);
    if (own >= 0 && parser_accept(parser, "&")) {
        parser_name(parser);
        holder = (Statement){.kind = STATEMENT_ASSIGN, .target = (uint8_t)own};
        access.expected = value_of(parser, holder.target);
    } else {
        holder = parse_address(parser);
        access.expected = emit_with_result(parser, holder);
        holder.kind = STATEMENT_STORE;
    }
    access.kind = STATEMENT_COMPARE_EXCHANGE;
    access.value = parse_next_argument(parser);
    access.is_weak = is_weak;
    access.success = parser_register(parser, thread, NULL);
    parse_ordering(parser, is_explicit, ORDER_ACQ_REL, &access);
    holder.value = emit_with_result(parser, access);
    ExpressionId success = value_of(parser, access.success);
    ExpressionId failure = parser_combine(parser, OPERATOR_EQUAL, success, 0);
    size_t branch = parser_emit(parser, (Statement){.kind = STATEMENT_IF, .value = failure});
    parser_emit(parser, holder);
    parser_end_branch(parser, branch, STATEMENT_END);
    return success;
}

// `name` is without "_explicit". False if it is no such function.
static bool parse_atomic(Parser *parser, const char *name, bool is_explicit, ExpressionId *result)
{
    bool is_weak = strcmp(name, "atomic_compare_exchange_weak") == 0;
    if (is_weak || strcmp(name, "atomic_compare_exchange_strong") == 0) {
        *result = parse_compare_exchange(parser, is_explicit, is_weak);
        return true;
    }
    bool loads = strcmp(name, "atomic_load") == 0, stores = strcmp(name, "atomic_store") == 0;
    Operator update = OPERATOR_CONSTANT;
    for (Operator i = 0; i < OPERATOR_COUNT; i++)
        if (operator_forms[i].function && strcmp(name, operator_forms[i].function) == 0)
            update = i;
    if (!loads && !stores && !update)
        return false;
    Statement access = parse_address(parser);
    access.kind = loads ? STATEMENT_LOAD : stores ? STATEMENT_STORE : STATEMENT_UPDATE;
    access.update = update;
    access.value = loads ? 0 : parse_next_argument(parser);
    parse_ordering(parser, is_explicit, (stores ? 0 : ORDER_ACQUIRE) | (loads ? 0 : ORDER_RELEASE),
                   &access);
    if (stores)
        parser_emit(parser, access);
    else
        *result = emit_with_result(parser, access);
    return true;
}

// OpenCL C 2.0 defines the fences of 1.2 as those of a work-group.
static bool parse_fence(Parser *parser, const char *name)
{
    Statement fence = {.kind = STATEMENT_FENCE, .order = ORDER_ACQ_REL, .scope = SCOPE_WORK_GROUP};
    if (strcmp(name, "atomic_work_item_fence") == 0) {
        fence.regions = parse_fence_flags(parser);
        parser_expect(parser, ",");
        fence.order = parse_order(parser);
        fence.scope = parse_optional_scope(parser, SCOPE_DEVICE);
    } else if (strcmp(name, "atomic_thread_fence") == 0) {
        fence.regions = REGION_GLOBAL | REGION_LOCAL;
        fence.order = parse_order(parser);
        fence.scope = SCOPE_DEVICE;
    } else if (strcmp(name, "barrier") == 0 || strcmp(name, "work_group_barrier") == 0) {
        fence.kind = STATEMENT_BARRIER;
        fence.regions = parse_fence_flags(parser);
        fence.scope = parse_optional_scope(parser, SCOPE_WORK_GROUP);
    } else if (strcmp(name, "mem_fence") == 0) {
        fence.regions = parse_fence_flags(parser);
    } else if (strcmp(name, "read_mem_fence") == 0 || strcmp(name, "write_mem_fence") == 0) {
        fence.regions = parse_fence_flags(parser);
        fence.order = name[0] == 'r' ? ORDER_ACQUIRE : ORDER_RELEASE;
    } else {
        return false;
    }
    parser_emit(parser, fence);
    return true;
}

static ExpressionId parse_call(Parser *parser)
{
    char name[LITMUS_NAME_BYTES];
    text_copy(name, sizeof name, parser_name(parser));
    char *suffix = strrchr(name, '_');
    bool is_explicit = suffix && strcmp(suffix, "_explicit") == 0;
    if (is_explicit)
        *suffix = 0;
    parser_expect(parser, "(");
    ExpressionId result = 0;
    if (!parse_atomic(parser, name, is_explicit, &result) && !parse_fence(parser, name))
        parser_fail(parser, "\"%s\" is no atomic function, fence or barrier", name);
    parser_expect(parser, ")");
    return result;
}

static ExpressionId parse_primary(Parser *parser)
{
    const Token *token = parser_peek(parser, 0);
    if (token->kind == TOKEN_NUMBER)
        return parser_constant(parser, parser_number(parser));
    if (parser_accept(parser, "true") || parser_accept(parser, "false"))
        return parser_constant(parser, token->text[0] == 't');
    if (parser_accept(parser, "(")) {
        bool is_cast = parser_type(parser, &(Location){0});
        ExpressionId inner = is_cast ? 0 : parse_expression(parser);
        parser_expect(parser, ")");
        return is_cast ? parse_unary(parser) : inner;
    }
    if (parser_sees(parser, 0, "*") || parser_sees(parser, 1, "["))
        return emit_with_result(parser, parse_place(parser));
    if (token->kind != TOKEN_NAME)
        parser_fail_expecting(parser, "a value");
    if (parser_sees(parser, 1, "("))
        return parse_call(parser);
    int index = thread_find_register(parser->thread, token->text);
    if (index < 0 && parser_find_location(parser, token->text) >= 0)
        parser_fail(parser, "%s is a pointer; its value is *%s", token->text, token->text);
    if (index < 0)
        parser_fail(parser, "\"%s\" is not declared", token->text);
    parser_name(parser);
    return value_of(parser, (uint8_t)index);
}

static ExpressionId parse_unary(Parser *parser)
{
    if (!parser_descend(parser))
        return 0;
    ExpressionId result;
    if (parser_accept(parser, "-")) {
        result = parser_combine(parser, OPERATOR_SUBTRACT, 0, parse_unary(parser));
    } else if (parser_accept(parser, "!")) {
        result = parser_combine(parser, OPERATOR_EQUAL, parse_unary(parser), 0);
    } else if (parser_accept(parser, "~")) {
        ExpressionId ones = parser_constant(parser, -1);
        result = parser_combine(parser, OPERATOR_XOR, parse_unary(parser), ones);
    } else {
        result = parse_primary(parser);
    }
    parser->depth--;
    return result;
}

static ExpressionId parse_above(Parser *parser, int precedence);

// Accesses on the right happen only if the left does not decide.
static ExpressionId parse_short_circuit(Parser *parser, Operator operation, ExpressionId left)
{
    Operator asks = operation == OPERATOR_AND_THEN ? OPERATOR_UNEQUAL : OPERATOR_EQUAL;
    size_t branch = parser_emit(
        parser, (Statement){.kind = STATEMENT_IF, .value = parser_combine(parser, asks, left, 0)});
    ExpressionId right = parse_above(parser, operator_forms[operation].precedence);
    if (parser->thread->statement_count == branch + 1)
        parser->thread->statement_count--;
    else
        parser_end_branch(parser, branch, STATEMENT_END);
    return right;
}

static Operator accept_operator(Parser *parser, int precedence)
{
    for (Operator i = 0; i < OPERATOR_COUNT; i++)
        if (operator_forms[i].precedence > precedence &&
            parser_accept(parser, operator_forms[i].symbol))
            return i;
    return OPERATOR_CONSTANT;
}

// C gives the operands of other operators no order. The left one's statements start at `first`.
static ExpressionId parse_unsequenced(Parser *parser, Operator operation, size_t first)
{
    LitmusThread *thread = parser->thread;
    size_t middle = thread->statement_count;
    ExpressionId right = parse_above(parser, operator_forms[operation].precedence);
    for (size_t i = middle; i < thread->statement_count; i++)
        thread->statements[i].unsequenced |= ((__uint128_t)1 << middle) - ((__uint128_t)1 << first);
    return right;
}

static ExpressionId parse_above(Parser *parser, int precedence)
{
    size_t first = parser->thread->statement_count;
    ExpressionId left = parse_unary(parser);
    for (Operator operation; (operation = accept_operator(parser, precedence));) {
        ExpressionId right = operation <= OPERATOR_AND_THEN
                                 ? parse_short_circuit(parser, operation, left)
                                 : parse_unsequenced(parser, operation, first);
        left = parser_combine(parser, operation, left, right);
    }
    return left;
}

ExpressionId parse_expression(Parser *parser)
{
    return parse_above(parser, 0);
}
// NOLINTEND(misc-no-recursion)
