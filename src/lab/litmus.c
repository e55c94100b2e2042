#include "lab/litmus.h"

#include <string.h>

#define BLANKS " \t"

static unsigned field_of(Outcome outcome, size_t index)
{
    return outcome >> 4 * index & 15;
}

static bool is_place(char letter)
{
    return letter >= 'w' && letter <= 'z';
}

// `text` has no blanks.
static bool parse_access(const char *text, Litmus *test, Access *access, Error *error)
{
    char *end = NULL;
    unsigned long value = text[0] && text[1] == '=' && text[2] >= '0' && text[2] <= '9'
                              ? strtoul(text + 2, &end, 10)
                              : 0;
    bool reads = text[0] >= 'a' && text[0] < 'a' + LITMUS_REGISTERS && text[1] == '=' &&
                 is_place(text[2]) && !text[3];
    access->is_write = is_place(text[0]) && value >= 1 && value <= LITMUS_MOST_VALUE && !*end;
    if (!reads && !access->is_write)
        return FAIL(error, STATUS_INPUT,
                    "\"%s\" is not a write such as x = 1 (to w, x, y or z, from 1 to 15), a read "
                    "such as a = x (into a to h), or fence",
                    text);
    access->place = (uint8_t)(text[reads ? 2 : 0] - 'w');
    access->operand = (uint8_t)(reads ? (unsigned long)(text[0] - 'a') : value);
    if (reads && (test->registers >> access->operand & 1))
        return FAIL(error, STATUS_INPUT, "the register %c is already in use", text[0]);
    test->registers |= reads ? 1U << access->operand : 0;
    test->places |= 1U << access->place;
    return true;
}

static bool parse_thread(const char *line, size_t length, Litmus *test, size_t *fences,
                         Error *error)
{
    size_t steps = 0;
    bool fenced = false;
    for (const char *at = line; at < line + length; at++) {
        char text[32] = "";
        for (size_t kept = 0; at < line + length && *at != ';'; at++)
            if (!strchr(BLANKS, *at) && kept + 1 < sizeof text)
                text[kept++] = (char)(*at >= 'A' && *at <= 'Z' ? *at | 32 : *at);
        bool is_fence = strcmp(text, "fence") == 0;
        fenced |= is_fence;
        *fences += is_fence;
        if (!text[0] || is_fence)
            continue;
        if (test->thread_count == LITMUS_THREADS || steps == LITMUS_STEPS)
            return FAIL(error, STATUS_INPUT, "a test has at most %d threads of %d accesses",
                        LITMUS_THREADS, LITMUS_STEPS);
        Access *access = &test->threads[test->thread_count][steps++];
        access->fenced = fenced;
        fenced = false;
        if (!parse_access(text, test, access, error))
            return false;
    }
    if (steps)
        test->lengths[test->thread_count++] = steps;
    return true;
}

bool litmus_parse(const char *text, Litmus *test, Error *error)
{
    *test = (Litmus){.fully_fenced = true};
    size_t fences = 0, accesses = 0;
    for (size_t line = 1; *text; line++) {
        if (!parse_thread(text, strcspn(text, "#\r\n\x1a"), test, &fences, error))
            return FAIL_AT(error, "line %zu", line);
        text += strcspn(text, "\r\n");
        text += text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != 0;
    }
    unsigned written = 0;
    for (size_t thread = 0; thread < test->thread_count; thread++) {
        for (size_t step = 0; step < test->lengths[thread]; step++, accesses++) {
            Access *access = &test->threads[thread][step];
            access->fenced |= !fences && step;
            test->fully_fenced &= access->fenced || !step;
            test->contested_places |= access->is_write ? written & 1U << access->place : 0;
            written |= access->is_write ? 1U << access->place : 0;
        }
    }
    if (accesses > LITMUS_ACCESSES)
        return FAIL(error, STATUS_INPUT, "a test has at most %d accesses in all", LITMUS_ACCESSES);
    return (test->thread_count > 1 && (test->registers || test->contested_places)) ||
           FAIL(error, STATUS_INPUT,
                "a test needs two threads, a line each, and a read or two writes to one place");
}

typedef struct {
    uint8_t next[LITMUS_THREADS], memory[LITMUS_PLACES];
} Machine;

// NOLINTNEXTLINE(misc-no-recursion): at most LITMUS_ACCESSES deep
static bool can_go_on_to(const Litmus *test, Machine machine, Outcome outcome)
{
    bool finished = true;
    for (size_t thread = 0; thread < test->thread_count; thread++) {
        if (machine.next[thread] == test->lengths[thread])
            continue;
        finished = false;
        Machine after = machine;
        const Access *access = &test->threads[thread][after.next[thread]++];
        if (access->is_write)
            after.memory[access->place] = access->operand;
        if ((access->is_write ||
             machine.memory[access->place] == field_of(outcome, access->operand)) &&
            can_go_on_to(test, after, outcome))
            return true;
    }
    for (size_t place = 0; place < LITMUS_PLACES; place++)
        finished &= !(test->contested_places >> place & 1) ||
                    machine.memory[place] == field_of(outcome, LITMUS_REGISTERS + place);
    return finished;
}

bool litmus_can_interleave_to(const Litmus *test, Outcome outcome)
{
    return can_go_on_to(test, (Machine){0}, outcome);
}

bool litmus_explains_values(const Litmus *test, Outcome outcome)
{
    unsigned values[LITMUS_PLACES] = {1, 1, 1, 1}; // A bit for each.
    bool explained = true;
    for (int reading = 0; reading < 2; reading++) {
        for (size_t i = 0; i < test->thread_count * LITMUS_STEPS; i++) {
            const Access *access = &test->threads[i / LITMUS_STEPS][i % LITMUS_STEPS];
            if (access->is_write)
                values[access->place] |= 1U << access->operand;
            else if (reading && i % LITMUS_STEPS < test->lengths[i / LITMUS_STEPS])
                explained &= values[access->place] >> field_of(outcome, access->operand) & 1;
        }
    }
    for (size_t place = 0; place < LITMUS_PLACES; place++)
        explained &= values[place] >> field_of(outcome, LITMUS_REGISTERS + place) & 1;
    return explained;
}

void litmus_describe(const Litmus *test, Outcome outcome, Buffer *text)
{
    unsigned shown = test->registers | test->contested_places << LITMUS_REGISTERS;
    for (size_t i = 0; i < LITMUS_REGISTERS + LITMUS_PLACES; i++)
        if (shown >> i & 1)
            buffer_printf(text, "%s%c=%u", text->size ? " " : "", "abcdefghwxyz"[i],
                          field_of(outcome, i));
}

void litmus_write_kernel(const Litmus *test, Buffer *source)
{
    buffer_printf(source, "#define THREADS %zu\n#define PLAY(FENCE)", test->thread_count);
    for (size_t thread = 0; thread < test->thread_count; thread++) {
        buffer_printf(source, " if (thread == %zu) {", thread);
        for (const Access *access = test->threads[thread];
             access < test->threads[thread] + test->lengths[thread]; access++) {
            buffer_append_text(source, access->fenced ? " FENCE;" : "");
            if (access->is_write)
                buffer_printf(source, " *places[%u] = %u;", access->place, access->operand);
            else
                buffer_printf(source, " seen[%u] = *places[%u];", access->operand, access->place);
        }
        buffer_append_text(source, " }");
    }
    buffer_append_text(source, "\n#include \"lab/litmus.cl\"\n");
}
