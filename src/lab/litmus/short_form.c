// The short form: a line of plain accesses for each thread, each in a work-group of its own.
#include "lab/litmus/test.h"

#define BLANKS " \t"

enum { THREADS = 4, STEPS = 4, ACCESSES = 10, PLACES = 4, REGISTERS = 8, MOST_VALUE = 15 };

typedef struct {
    Litmus *test;
    bool fences_all; // The text has no fence of its own.
    Observed registers[REGISTERS];
    unsigned used_registers; // Bits.
    unsigned writes[PLACES];
    size_t accesses, fences;
} Reader;

static bool is_place(char letter)
{
    return letter >= 'w' && letter <= 'z';
}

// `text` has no blanks.
static bool add_access(Reader *reader, const char *text, LitmusThread *thread, Error *error)
{
    Litmus *test = reader->test;
    char *end = NULL;
    unsigned long value = text[0] && text[1] == '=' && text[2] >= '0' && text[2] <= '9'
                              ? strtoul(text + 2, &end, 10)
                              : 0;
    Statement *access = &thread->statements[thread->statement_count++];
    reader->accesses++;
    if (is_place(text[0]) && value >= 1 && value <= MOST_VALUE && !*end) {
        test->expressions[test->expression_count].value = (int32_t)value;
        *access = (Statement){.kind = STATEMENT_STORE,
                              .location = (uint8_t)(text[0] - 'w'),
                              .value = (ExpressionId)test->expression_count++};
        reader->writes[access->location]++;
        return true;
    }
    unsigned letter = (unsigned)(text[0] - 'a');
    if (letter >= REGISTERS || text[1] != '=' || !is_place(text[2]) || text[3])
        return FAIL(error, STATUS_INPUT,
                    "\"%s\" is not a write such as x = 1 (to w, x, y or z, from 1 to 15), a read "
                    "such as a = x (into a to h), or fence",
                    text);
    if (reader->used_registers >> letter & 1)
        return FAIL(error, STATUS_INPUT, "the register %c is already in use", text[0]);
    *access = (Statement){.kind = STATEMENT_LOAD,
                          .location = (uint8_t)(text[2] - 'w'),
                          .target = (uint8_t)thread->register_count++};
    thread->registers[access->target][0] = text[0];
    reader->used_registers |= 1U << letter;
    reader->registers[letter] = (Observed){(uint8_t)test->thread_count, access->target};
    return true;
}

static bool read_thread(Reader *reader, const char *line, size_t length, Error *error)
{
    Litmus *test = reader->test;
    LitmusThread *thread = &test->threads[test->thread_count];
    size_t steps = 0;
    bool is_fenced = false;
    for (const char *at = line; at < line + length; at++) {
        char text[32] = "";
        for (size_t kept = 0; at < line + length && *at != ';'; at++)
            if (!strchr(BLANKS, *at) && kept + 1 < sizeof text)
                text[kept++] = (char)(*at >= 'A' && *at <= 'Z' ? *at | 32 : *at);
        bool is_fence = strcmp(text, "fence") == 0;
        is_fenced |= is_fence;
        reader->fences += is_fence;
        if (!text[0] || is_fence)
            continue;
        if (test->thread_count == THREADS || steps == STEPS)
            return FAIL(error, STATUS_INPUT, "a test has at most %d threads of %d accesses",
                        THREADS, STEPS);
        if (steps++ && (is_fenced || reader->fences_all))
            thread->statements[thread->statement_count++].kind = STATEMENT_CHOSEN_FENCE;
        is_fenced = false;
        if (!add_access(reader, text, thread, error))
            return false;
    }
    if (steps)
        thread->group = (uint32_t)test->thread_count++;
    return true;
}

static bool read_threads(Reader *reader, const char *text, Error *error)
{
    for (size_t line = 1; *text; line++) {
        if (!read_thread(reader, text, strcspn(text, "#\r\n\x1a"), error))
            return FAIL_AT(error, "line %zu", line);
        text += strcspn(text, "\r\n");
        text += text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != 0;
    }
    return true;
}

bool litmus_parse_short(const char *text, Litmus *test, Error *error)
{
    Reader reader = {.test = test};
    if (!read_threads(&reader, text, error))
        return false;
    if (!reader.fences) {
        memset(test->threads, 0, sizeof test->threads);
        test->thread_count = 0;
        reader = (Reader){.test = test, .fences_all = true};
        read_threads(&reader, text, error);
    }
    test->is_short = true;
    test->location_count = PLACES;
    for (size_t i = 0; i < REGISTERS; i++)
        if (reader.used_registers >> i & 1)
            test->observed[test->observed_count++] = reader.registers[i];
    for (uint8_t i = 0; i < (uint8_t)PLACES; i++) {
        test->locations[i] =
            (Location){.name = {(char)('w' + i)}, .length = 1, .is_volatile = true};
        if (reader.writes[i] > 1)
            test->observed[test->observed_count++] = (Observed){IN_MEMORY, i};
    }
    if (reader.accesses > ACCESSES)
        return FAIL(error, STATUS_INPUT, "a test has at most %d accesses in all", ACCESSES);
    return (test->thread_count > 1 && test->observed_count) ||
           FAIL(error, STATUS_INPUT,
                "a test needs two threads, a line each, and a read or two writes to one place");
}
