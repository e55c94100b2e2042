// A litmus test: a few accesses on each of a few threads, and a question about their outcome.
// docs/litmus.md gives its two text forms.
#pragma once

#include "base/error.h"
#include "base/memory.h"

enum {
    LITMUS_THREADS = 16,
    LITMUS_LOCATIONS = 32,
    LITMUS_REGISTERS = 64,  // Of a thread.
    LITMUS_STATEMENTS = 96, // The same.
    LITMUS_EXPRESSIONS = 2048,
    LITMUS_OBSERVED = 24,
    LITMUS_NAME_BYTES = 48,
    LITMUS_LOOP_ROUNDS = 2,
};

// The first two bits say whether it acquires and releases.
typedef enum {
    ORDER_RELAXED = 0,
    ORDER_ACQUIRE = 1,
    ORDER_RELEASE = 2,
    ORDER_ACQ_REL = 3,
    ORDER_SEQ_CST = 7
} Order;

// A plain access has the first.
typedef enum { SCOPE_WORK_ITEM, SCOPE_WORK_GROUP, SCOPE_DEVICE, SCOPE_ALL_DEVICES } Scope;

enum { REGION_GLOBAL = 1, REGION_LOCAL = 2 };

typedef enum {
    OPERATOR_CONSTANT,
    OPERATOR_REGISTER,
    OPERATOR_OR_ELSE,
    OPERATOR_AND_THEN,
    OPERATOR_OR,
    OPERATOR_XOR,
    OPERATOR_AND,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_AT_MOST,
    OPERATOR_GREATER,
    OPERATOR_AT_LEAST,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    // Only in read-modify-writes.
    OPERATOR_MIN,
    OPERATOR_MAX,
    OPERATOR_EXCHANGE,
    OPERATOR_COUNT
} Operator;

typedef struct {
    const char *symbol, *function; // Either may be NULL.
    int precedence;
} OperatorForm;
extern const OperatorForm operator_forms[OPERATOR_COUNT];

// A place in the test's list. The first of those is the constant 0.
typedef uint16_t ExpressionId;

typedef struct {
    Operator operation;
    int32_t value; // A constant, or a register's number.
    ExpressionId left, right;
} Expression;

typedef enum {
    STATEMENT_ASSIGN,
    STATEMENT_LOAD,
    STATEMENT_STORE,
    STATEMENT_UPDATE,
    STATEMENT_COMPARE_EXCHANGE,
    STATEMENT_FENCE,
    STATEMENT_BARRIER,
    STATEMENT_IF,
    STATEMENT_ELSE,
    STATEMENT_END,
    STATEMENT_ABANDON,      // A loop has had its rounds, so this execution does not count.
    STATEMENT_CHOSEN_FENCE, // Of the short form: none, mem_fence, or the device's own.
} StatementKind;

typedef struct {
    StatementKind kind;
    uint8_t target;   // The register that is set; with what was read, for an access.
    uint8_t success;  // The register for a comparison's result.
    uint8_t location; // The first, of an array.
    uint8_t regions;  // Of a fence or a barrier.
    uint8_t jump;     // From an `if` or an `else`, to its `else` or its end.
    ExpressionId index, value, expected;
    Operator update;
    bool is_atomic, is_weak;
    Order order, failure_order; // The second is relaxed, but for a compare-exchange.
    Scope scope;
    __uint128_t unsequenced;       // Bits: earlier statements of the other operand of an operator.
    char label[LITMUS_NAME_BYTES]; // Barriers that meet have the same.
} Statement;

typedef struct {
    uint32_t group, device;
    Statement statements[LITMUS_STATEMENTS];
    size_t statement_count, register_count;
    char registers[LITMUS_REGISTERS][LITMUS_NAME_BYTES]; // A temporary's name is its number.
    int32_t initial[LITMUS_REGISTERS];
} LitmusThread;

typedef struct {
    char name[LITMUS_NAME_BYTES];
    uint8_t element, length; // Of its array. A length of 1 is no array.
    uint8_t region;          // Zero if no thread names an address space; it is then global.
    bool is_atomic, is_volatile;
    int32_t initial;
} Location;

#define IN_MEMORY UINT8_MAX

// A register, or a location's last value.
typedef struct {
    uint8_t thread; // Or IN_MEMORY.
    uint8_t index;
} Observed;

typedef struct {
    char name[128];
    bool is_short; // Written in the short form, which has no condition.
    LitmusThread threads[LITMUS_THREADS];
    Location locations[LITMUS_LOCATIONS];
    Expression expressions[LITMUS_EXPRESSIONS];
    Observed observed[LITMUS_OBSERVED];
    size_t thread_count, location_count, expression_count, observed_count;
    ExpressionId condition, filter; // Their registers are the observed values. Zero: no filter.
} Litmus;

// Reads either form. The caller frees the test. On failure the message gives the line.
Litmus *litmus_parse(const char *text, Error *error);

bool litmus_is_herd(const char *text);
bool litmus_parse_herd(const char *text, Litmus *test, Error *error);
bool litmus_parse_short(const char *text, Litmus *test, Error *error);

int32_t operator_apply(Operator operation, int32_t left, int32_t right);

// A bit of `known` for each register. False if it reads one that is not.
bool expression_evaluate(const Litmus *test, ExpressionId id, const int32_t *registers,
                         uint64_t known, int32_t *value);

static inline uint8_t location_region(const Location *location)
{
    return location->region ? location->region : REGION_GLOBAL;
}

static inline bool statement_is_access(const Statement *statement)
{
    return statement->kind >= STATEMENT_LOAD && statement->kind <= STATEMENT_COMPARE_EXCHANGE;
}

static inline bool threads_share_group(const LitmusThread *a, const LitmusThread *b)
{
    return a->device == b->device && a->group == b->group;
}

void location_write_name(const Location *location, Buffer *text);

// Such as "1:r0=1 x=2".
void litmus_describe(const Litmus *test, const int32_t *observed, Buffer *text);

extern const char *const order_names[ORDER_SEQ_CST + 1], *const scope_names[SCOPE_ALL_DEVICES + 1];
