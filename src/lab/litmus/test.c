#include "lab/litmus/test.h"

const OperatorForm operator_forms[OPERATOR_COUNT] = {
    [OPERATOR_OR_ELSE] = {"||", NULL, 1},
    [OPERATOR_AND_THEN] = {"&&", NULL, 2},
    [OPERATOR_OR] = {"|", "atomic_fetch_or", 3},
    [OPERATOR_XOR] = {"^", "atomic_fetch_xor", 4},
    [OPERATOR_AND] = {"&", "atomic_fetch_and", 5},
    [OPERATOR_EQUAL] = {"==", NULL, 6},
    [OPERATOR_UNEQUAL] = {"!=", NULL, 6},
    [OPERATOR_LESS] = {"<", NULL, 7},
    [OPERATOR_AT_MOST] = {"<=", NULL, 7},
    [OPERATOR_GREATER] = {">", NULL, 7},
    [OPERATOR_AT_LEAST] = {">=", NULL, 7},
    [OPERATOR_ADD] = {"+", "atomic_fetch_add", 8},
    [OPERATOR_SUBTRACT] = {"-", "atomic_fetch_sub", 8},
    [OPERATOR_MULTIPLY] = {"*", NULL, 9},
    [OPERATOR_MIN] = {NULL, "atomic_fetch_min", 0},
    [OPERATOR_MAX] = {NULL, "atomic_fetch_max", 0},
    [OPERATOR_EXCHANGE] = {NULL, "atomic_exchange", 0}};

const char *const order_names[] = {[ORDER_RELAXED] = "relaxed",
                                   [ORDER_ACQUIRE] = "acquire",
                                   [ORDER_RELEASE] = "release",
                                   [ORDER_ACQ_REL] = "acq_rel",
                                   [ORDER_SEQ_CST] = "seq_cst"};
const char *const scope_names[] = {"work_item", "work_group", "device", "all_svm_devices"};

Litmus *litmus_parse(const char *text, Error *error)
{
    Litmus *test = NEW(Litmus);
    if (!test) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    test->expression_count = 1;
    if ((litmus_is_herd(text) ? litmus_parse_herd : litmus_parse_short)(text, test, error))
        return test;
    free(test);
    return NULL;
}

int32_t operator_apply(Operator operation, int32_t left, int32_t right)
{
    uint32_t a = (uint32_t)left, b = (uint32_t)right;
    const uint32_t results[OPERATOR_COUNT] = {[OPERATOR_OR_ELSE] = a || b,
                                              [OPERATOR_AND_THEN] = a && b,
                                              [OPERATOR_OR] = a | b,
                                              [OPERATOR_XOR] = a ^ b,
                                              [OPERATOR_AND] = a & b,
                                              [OPERATOR_EQUAL] = a == b,
                                              [OPERATOR_UNEQUAL] = a != b,
                                              [OPERATOR_LESS] = (left < right),
                                              [OPERATOR_AT_MOST] = left <= right,
                                              [OPERATOR_GREATER] = (left > right),
                                              [OPERATOR_AT_LEAST] = left >= right,
                                              [OPERATOR_ADD] = a + b,
                                              [OPERATOR_SUBTRACT] = a - b,
                                              [OPERATOR_MULTIPLY] = a * b,
                                              [OPERATOR_MIN] = left < right ? a : b,
                                              [OPERATOR_MAX] = left > right ? a : b,
                                              [OPERATOR_EXCHANGE] = b};
    return (int32_t)results[operation];
}

// NOLINTNEXTLINE(misc-no-recursion): at most LITMUS_EXPRESSIONS deep
bool expression_evaluate(const Litmus *test, ExpressionId id, const int32_t *registers,
                         uint64_t known, int32_t *value)
{
    const Expression *expression = &test->expressions[id];
    if (expression->operation <= OPERATOR_REGISTER) {
        bool is_constant = expression->operation == OPERATOR_CONSTANT;
        *value = is_constant ? expression->value : registers[expression->value];
        return is_constant || (known >> expression->value & 1);
    }
    int32_t left, right;
    bool knows_left = expression_evaluate(test, expression->left, registers, known, &left);
    bool knows_right = expression_evaluate(test, expression->right, registers, known, &right);
    *value = operator_apply(expression->operation, left, right);
    return knows_left && knows_right;
}

void location_write_name(const Location *location, Buffer *text)
{
    buffer_append_text(text, location->name);
    if (location->length > 1)
        buffer_printf(text, "[%u]", location->element);
}

void litmus_describe(const Litmus *test, const int32_t *observed, Buffer *text)
{
    for (size_t i = 0; i < test->observed_count; i++) {
        Observed which = test->observed[i];
        buffer_append_text(text, i ? " " : "");
        if (which.thread != IN_MEMORY && !test->is_short)
            buffer_printf(text, "%u:", which.thread);
        if (which.thread == IN_MEMORY)
            location_write_name(&test->locations[which.index], text);
        else
            buffer_append_text(text, test->threads[which.thread].registers[which.index]);
        buffer_printf(text, "=%d", observed[i]);
    }
}
