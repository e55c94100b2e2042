#include "lab/litmus/kernel.h"

typedef struct {
    const Litmus *test;
    const LitmusPlacement *placement;
    Buffer *source;
    size_t thread;
    int indent;
} Writer;

static void put(const Writer *writer, const char *text)
{
    buffer_append_text(writer->source, text);
}

static void put_register(const Writer *writer, size_t index)
{
    buffer_printf(writer->source, "p%zu_%s", writer->thread,
                  writer->test->threads[writer->thread].registers[index]);
}

// NOLINTNEXTLINE(misc-no-recursion): at most LITMUS_EXPRESSIONS deep
static void put_expression(const Writer *writer, ExpressionId id, bool is_operand)
{
    const Expression *expression = &writer->test->expressions[id];
    if (expression->operation == OPERATOR_CONSTANT) {
        buffer_printf(writer->source, "%d", expression->value);
    } else if (expression->operation == OPERATOR_REGISTER) {
        put_register(writer, (size_t)expression->value);
    } else {
        put(writer, is_operand ? "(" : "");
        put_expression(writer, expression->left, true);
        buffer_printf(writer->source, " %s ", operator_forms[expression->operation].symbol);
        put_expression(writer, expression->right, true);
        put(writer, is_operand ? ")" : "");
    }
}

static const char *space_of(const Location *location)
{
    return location->region == REGION_LOCAL ? "local" : "global";
}

static const char *type_of(const Location *location, bool is_atomic)
{
    return is_atomic ? "atomic_int" : location->is_volatile ? "volatile int" : "int";
}

static bool is_declared_atomic(const Writer *writer, const Location *location)
{
    return location->is_atomic && writer->placement->uses_atomics;
}

static void put_pointer(const Writer *writer, const Statement *access)
{
    const Location *location = &writer->test->locations[access->location];
    if (location->length > 1 || access->is_atomic != is_declared_atomic(writer, location))
        buffer_printf(writer->source, "(__%s %s *)", space_of(location),
                      type_of(location, access->is_atomic));
    if (location->length == 1) {
        buffer_printf(writer->source, "at_%s", location->name);
        return;
    }
    buffer_printf(writer->source, "%s_at(part, %u + (uint)", space_of(location), access->location);
    put_expression(writer, access->index, true);
    buffer_printf(writer->source, " %% %u)", location->length);
}

static void put_ordering(const Writer *writer, const Statement *statement)
{
    // OpenCL C does not let a failure be stronger than a success.
    Order order = statement->order | statement->failure_order;
    buffer_printf(writer->source, ", memory_order_%s", order_names[order]);
    if (statement->kind == STATEMENT_COMPARE_EXCHANGE)
        buffer_printf(writer->source, ", memory_order_%s", order_names[statement->failure_order]);
    buffer_printf(writer->source, ", memory_scope_%s)",
                  scope_names[scope_on_device(statement->scope)]);
}

static void put_atomic(const Writer *writer, const Statement *access)
{
    const char *function = access->kind == STATEMENT_LOAD    ? "atomic_load"
                           : access->kind == STATEMENT_STORE ? "atomic_store"
                           : access->kind == STATEMENT_UPDATE
                               ? operator_forms[access->update].function
                           : access->is_weak ? "atomic_compare_exchange_weak"
                                             : "atomic_compare_exchange_strong";
    buffer_printf(writer->source, "%s_explicit(", function);
    put_pointer(writer, access);
    if (access->kind == STATEMENT_COMPARE_EXCHANGE) {
        put(writer, ", &");
        put_register(writer, access->target);
    }
    if (access->kind != STATEMENT_LOAD) {
        put(writer, ", ");
        put_expression(writer, access->value, false);
    }
    put_ordering(writer, access);
}

static void put_access(const Writer *writer, const Statement *access)
{
    if (access->kind != STATEMENT_STORE) {
        put_register(writer, access->target);
        put(writer, " = ");
    }
    if (access->kind == STATEMENT_COMPARE_EXCHANGE) {
        put_expression(writer, access->expected, false);
        buffer_printf(writer->source, ";\n%*s", writer->indent, "");
        put_register(writer, access->success);
        put(writer, " = ");
    }
    if (access->is_atomic) {
        put_atomic(writer, access);
        return;
    }
    put(writer, "*");
    put_pointer(writer, access);
    if (access->kind == STATEMENT_STORE) {
        put(writer, " = ");
        put_expression(writer, access->value, false);
    }
}

static const char *fence_flags(uint8_t regions)
{
    static const char *const flags[] = {"0", "CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE",
                                        "CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE"};
    return flags[regions];
}

static void put_statement(Writer *writer, const Statement *statement)
{
    StatementKind kind = statement->kind;
    if (kind == STATEMENT_FENCE && (!statement->regions || statement->order == ORDER_RELAXED))
        return;
    writer->indent -= kind == STATEMENT_ELSE || kind == STATEMENT_END ? 4 : 0;
    buffer_printf(writer->source, "%*s", writer->indent, "");
    if (statement_is_access(statement)) {
        put_access(writer, statement);
    } else if (kind == STATEMENT_ASSIGN) {
        put_register(writer, statement->target);
        put(writer, " = ");
        put_expression(writer, statement->value, false);
    } else if (kind == STATEMENT_FENCE) {
        buffer_printf(writer->source, "atomic_work_item_fence(%s", fence_flags(statement->regions));
        put_ordering(writer, statement);
    } else if (kind == STATEMENT_IF) {
        put(writer, "if (");
        put_expression(writer, statement->value, false);
        put(writer, ") {");
    } else {
        put(writer, kind == STATEMENT_ELSE      ? "} else {"
                    : kind == STATEMENT_END     ? "}"
                    : kind == STATEMENT_ABANDON ? "status = 0"
                                                : "chosen_fence(part)");
    }
    put(writer, kind >= STATEMENT_IF && kind <= STATEMENT_END ? "\n" : ";\n");
    writer->indent += kind == STATEMENT_IF || kind == STATEMENT_ELSE ? 4 : 0;
}

static void open_thread(const Writer *writer)
{
    buffer_printf(writer->source, "    if (part->group == %u && part->slot == %u) { // P%zu\n",
                  writer->placement->groups[writer->thread],
                  writer->placement->slots[writer->thread], writer->thread);
}

// Each thread's statements up to its next barrier, which `next` is left after. All groups then
// share one barrier, as a barrier within a branch on the thread would diverge.
static void put_phase(Writer *writer, size_t next[LITMUS_THREADS], bool is_last)
{
    Statement barrier = {.order = ORDER_ACQ_REL};
    for (writer->thread = 0; writer->thread < writer->test->thread_count; writer->thread++) {
        const LitmusThread *thread = &writer->test->threads[writer->thread];
        size_t *at = &next[writer->thread];
        open_thread(writer);
        for (; *at < thread->statement_count && thread->statements[*at].kind != STATEMENT_BARRIER;
             ++*at)
            put_statement(writer, &thread->statements[*at]);
        put(writer, "    }\n");
        if (*at < thread->statement_count) {
            barrier.regions |= thread->statements[*at].regions;
            barrier.scope = MAX_OF(barrier.scope, thread->statements[*at].scope);
            ++*at;
        }
    }
    for (int side = 0; !is_last && side < 2; side++) {
        if (side)
            buffer_printf(writer->source, "    barrier(%s);\n", fence_flags(barrier.regions));
        if (barrier.scope > SCOPE_WORK_GROUP && barrier.regions) {
            buffer_printf(writer->source, "    atomic_work_item_fence(%s",
                          fence_flags(barrier.regions));
            put_ordering(writer, &barrier);
            put(writer, ";\n");
        }
    }
}

static void put_declarations(Writer *writer)
{
    const Litmus *test = writer->test;
    for (size_t i = 0; i < test->location_count; i++) {
        const Location *location = &test->locations[i];
        const char *space = space_of(location),
                   *type = type_of(location, is_declared_atomic(writer, location));
        if (location->length == 1)
            buffer_printf(writer->source, "    __%s %s *at_%s = (__%s %s *)%s_at(part, %zu);\n",
                          space, type, location->name, space, type, space, i);
    }
    for (writer->thread = 0; writer->thread < test->thread_count; writer->thread++) {
        const LitmusThread *thread = &test->threads[writer->thread];
        for (size_t i = 0; i < thread->register_count; i++) {
            put(writer, i ? ", " : "    int ");
            put_register(writer, i);
            buffer_printf(writer->source, " = %d%s", thread->initial[i],
                          i + 1 == thread->register_count ? ";\n" : "");
        }
    }
    put(writer, "    int status = part->has_met ? THREAD_OVERLAPPED : THREAD_RAN;\n");
}

static bool has_local_memory(const Litmus *test)
{
    for (size_t i = 0; i < test->location_count; i++)
        if (test->locations[i].region == REGION_LOCAL)
            return true;
    return false;
}

static void put_records(Writer *writer)
{
    const Litmus *test = writer->test;
    if (has_local_memory(test))
        put(writer, "    barrier(CLK_LOCAL_MEM_FENCE); // The test is over.\n");
    for (writer->thread = 0; writer->thread < test->thread_count; writer->thread++) {
        open_thread(writer);
        for (size_t row = 0; row < test->observed_count; row++) {
            Observed which = test->observed[row];
            if (which.thread == writer->thread) {
                buffer_printf(writer->source, "        record(part, %zu, ", row);
                put_register(writer, which.index);
                put(writer, ");\n");
            } else if (which.thread == IN_MEMORY &&
                       test->locations[which.index].region == REGION_LOCAL &&
                       writer->placement->homes[which.index] ==
                           writer->placement->groups[writer->thread] &&
                       !writer->placement->slots[writer->thread]) {
                buffer_printf(writer->source, "        record(part, %zu, *local_at(part, %u));\n",
                              row, which.index);
            }
        }
        buffer_printf(writer->source, "        record(part, %zu, status);\n    }\n",
                      test->observed_count + writer->thread);
    }
}

void litmus_write_kernel(const Litmus *test, const LitmusPlacement *placement, Buffer *source)
{
    Writer writer = {.test = test, .placement = placement, .source = source, .indent = 8};
    buffer_printf(
        source,
        "#define GROUPS %u\n#define SLOTS %u\n#define LOCATIONS %zu\n#include \"lab/litmus.cl\"\n",
        placement->group_count, placement->slot_count, MAX_OF(test->location_count, 1));
    put(&writer, placement->uses_atomics ? "#include \"lab/ptx_atomics.cl\"\n" : "");
    put(&writer, "\nPART_FUNCTION void set_local_memory(const Part *part)\n{\n");
    for (size_t i = 0; i < test->location_count; i++)
        if (test->locations[i].region == REGION_LOCAL)
            buffer_printf(source, "    if (part->slot == 0)\n        *local_at(part, %zu) = %d;\n",
                          i, test->locations[i].initial);
    put(&writer, "}\n\nPART_FUNCTION void play(const Part *part)\n{\n");
    put_declarations(&writer);
    size_t next[LITMUS_THREADS] = {0};
    for (size_t phase = 0; phase <= placement->barrier_count; phase++)
        put_phase(&writer, next, phase == placement->barrier_count);
    put_records(&writer);
    put(&writer, "}\n");
}
