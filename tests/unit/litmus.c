// The readers of litmus tests, and the memory model, against what the literature and the
// specification say of classic tests.
#include <stdio.h>
#include <string.h>

#include "lab/litmus/check.h"
#include "support/check.h"

static Litmus *checked(const char *text, LitmusVerdict *verdict)
{
    Error error;
    Litmus *test = litmus_parse(text, &error);
    CHECK_OK(test, error);
    CHECK_OK(litmus_check(test, verdict, &error), error);
    return test;
}

TEST(only_the_known_outcomes_are_weak)
{
    static const char *const tests[][2] = {{"x=1;y=1\na=y;b=x", "a=1 b=0"},
                                           {"x=1;a=y\ny=1;b=x", "a=0 b=0"},
                                           {"a=x;y=1\nb=y;x=1", "a=1 b=1"},
                                           {"x=1\na=x;b=x", "a=1 b=0"},
                                           {"x=1\ny=1\na=x;b=y\nc=y;d=x", "a=1 b=0 c=1 d=0"},
                                           {"x=1;fence;y=2\ny=1;x=2", "x=1 y=1"},
                                           {"x=1\na=x", ""}};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        LitmusVerdict verdict;
        Litmus *test = checked(tests[i][0], &verdict);
        Buffer weak = {0};
        for (size_t place = 0; place < verdict.outcomes.count; place++)
            if (verdict.outcomes.items[place].is_weak)
                litmus_describe(test, verdict.outcomes.items[place].values, &weak);
        assert_string_equal(buffer_text(&weak), tests[i][1]);
        REQUIRE(verdict.outcomes.count == (size_t)1 << test->observed_count && verdict.is_racy);
        buffer_free(&weak);
        litmus_verdict_free(&verdict);
        free(test);
    }
}

#define THREAD(number, group, body)                                                                \
    "P" #number "@wg " #group ", dev 0 (global atomic_int* x, global atomic_int* y, "              \
    "global int* d, local int* l) {" body "}\n"
#define APART(first, second) "OPENCL t {} " THREAD(0, 0, first) THREAD(1, 1, second)
#define TOGETHER(first, second) "OPENCL t {} " THREAD(0, 0, first) THREAD(1, 0, second)
#define LOAD(at, order) "atomic_load_explicit(" #at ", memory_order_" #order ")"
#define STORE(at, value, order)                                                                    \
    "atomic_store_explicit(" #at ", " #value ", memory_order_" #order ");"
#define ADD(at, order) "atomic_fetch_add_explicit(" #at ", 1, memory_order_" #order ")"
#define FENCE(region, order, scope)                                                                \
    "atomic_work_item_fence(CLK_" #region "_MEM_FENCE, memory_order_" #order                       \
    ", memory_scope_" #scope ");"
#define IF_FLAG(order, then) "int r = -1; if (" LOAD(y, order) " == 1) {" then " r = *d; }"
#define STALE "exists (1:r=0)"

static const struct {
    const char *name, *text;
    bool is_allowed, is_racy;
    const char *cycle; // Its relations.
} cases[] = {
    {"fences",
     APART("*d = 1;" FENCE(GLOBAL, release, device) STORE(y, 1, relaxed),
           IF_FLAG(relaxed, FENCE(GLOBAL, acquire, device))) STALE,
     false, false, "rb sb sw sb "},
    {"one fence",
     APART("*d = 1;" FENCE(GLOBAL, release, device) STORE(y, 1, relaxed), IF_FLAG(relaxed, ""))
         STALE,
     true, true, NULL},
    {"fence of the wrong region",
     APART("*d = 1;" FENCE(LOCAL, release, device) STORE(y, 1, relaxed), IF_FLAG(acquire, ""))
         STALE,
     true, true, NULL},
    {"fence of the wrong scope",
     APART("*d = 1;" FENCE(GLOBAL, release, work_group) STORE(y, 1, relaxed), IF_FLAG(acquire, ""))
         STALE,
     true, true, NULL},
    {"a release sequence goes on through a read-modify-write",
     APART("*d = 1;" STORE(y, 0, release), IF_FLAG(acquire, ""))
         THREAD(2, 2, "int s = " ADD(y, relaxed) ";") "exists (1:r=0 /\\ y=1)",
     false, true, "rb sb sw sb "},
    {"another's store ends it",
     APART("*d = 1;" STORE(y, 2, release), IF_FLAG(acquire, ""))
         THREAD(2, 2, STORE(y, 1, relaxed)) "exists (1:r=0 /\\ y=1)",
     true, true, NULL},
    {"no increment is lost", APART(ADD(x, relaxed) ";", ADD(x, relaxed) ";") "exists (x != 2)",
     false, false, "rb mo "},
    {"a plain one is", APART("*d += 1;", "*d = *d + 1;") "forall (d = 2)", true, true, NULL},
    {"one takes the lock",
     APART("int e = 0; int r = atomic_compare_exchange_strong(x, &e, 1);",
           "int e = 0; int r = atomic_compare_exchange_strong(x, &e, 2);") "exists (0:r=1:r \\/ "
                                                                           "(0:r=0 /\\ ~0:e=2))",
     false, false, NULL},
    {"a weak comparison may fail",
     APART("int e = 0; int r = atomic_compare_exchange_weak(x, &e, 1);", "") "exists (0:r=0)", true,
     false, NULL},
    {"seq_cst fences",
     APART(STORE(x, 1, relaxed) FENCE(GLOBAL, seq_cst, device) "int r = " LOAD(y, relaxed) ";",
           STORE(y, 1, relaxed) FENCE(GLOBAL, seq_cst, device) "int r = " LOAD(
               x, relaxed) ";") "exists (0:r=0 /\\ 1:r=0)",
     false, false, "sb rb sb sb rb sb "},
    {"a barrier",
     TOGETHER("*l = 1; barrier(CLK_LOCAL_MEM_FENCE);", "barrier(CLK_LOCAL_MEM_FENCE); int r = *l;")
         STALE,
     false, false, "rb sb sw sb "},
    {"its wrong flag",
     TOGETHER("*d = 1; barrier(CLK_LOCAL_MEM_FENCE);", "barrier(CLK_LOCAL_MEM_FENCE); int r = *d;")
         STALE,
     true, true, NULL},
    {"across groups",
     APART("*d = 1; barrier(CLK_GLOBAL_MEM_FENCE);", "barrier(CLK_GLOBAL_MEM_FENCE); int r = *d;")
         STALE,
     true, true, NULL},
    {"the specification's thin air",
     APART("int r = " LOAD(x, relaxed) ";" STORE(y, r, relaxed),
           "int r = " LOAD(y, relaxed) ";" STORE(x, r, relaxed)) "exists (x=42 /\\ y=42)",
     true, false, NULL},
    {"a wait",
     APART("*d = 1;" STORE(y, 1, release), "while (!" LOAD(y, acquire) "); int r = *d;") STALE,
     false, false, "rb sb sw sb "},
    {"&& guards",
     APART("*d = 1;" STORE(y, 1, release),
           "int r = " LOAD(y, acquire) " && *d == 0;") "exists (1:r=1)",
     false, false, NULL},
    {"& does not",
     APART("*d = 1;" STORE(y, 1, release),
           "int r = " LOAD(y, acquire) " & (*d == 0);") "exists (1:r=1)",
     true, true, NULL},
    {"one's own order", APART(STORE(x, 1, relaxed) STORE(x, 2, relaxed), "") "exists ([x]=1)",
     false, false, "mo sb "},
    {"arrays, and a tree of scopes",
     "OpenCL t \"{\" { atomic_int a[2] = {1, 7}; 1:r = 3; } P0 (global atomic_int* a) { "
     "atomic_store_explicit(&a[0], 0, memory_order_relaxed, memory_scope_work_group); }"
     "P1 (global atomic_int* a) { int i = atomic_load_explicit(a, memory_order_relaxed, "
     "memory_scope_work_group); if (i) r += atomic_load(a + i); else r = -2 * 3; }"
     "scopeTree (device (work_group P0 P1)) locations [a[1];] filter (1:r != -6) forall (1:r = 10)",
     false, false, NULL},
};

TEST(verdicts_and_their_cycles)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        LitmusVerdict verdict;
        Litmus *test = checked(cases[i].text, &verdict);
        CHECK(verdict.is_allowed == cases[i].is_allowed && verdict.is_racy == cases[i].is_racy,
              "%s: allowed %d, racy %d", cases[i].name, verdict.is_allowed, verdict.is_racy);
        json_t *edges = json_object_get(json_array_get(verdict.graphs, 0), "edges");
        Buffer relations = {0};
        for (size_t e = 0; cases[i].cycle && e < json_array_size(edges); e++) {
            json_t *edge = json_array_get(edges, e),
                   *next = json_array_get(edges, (e + 1) % json_array_size(edges));
            REQUIRE(json_equal(json_object_get(edge, "to"), json_object_get(next, "from")));
            buffer_printf(&relations, "%s ", json_string_value(json_object_get(edge, "relation")));
        }
        CHECK(!cases[i].cycle || strcmp(buffer_text(&relations), cases[i].cycle) == 0, "%s: %s",
              cases[i].name, buffer_text(&relations));
        buffer_free(&relations);
        litmus_verdict_free(&verdict);
        free(test);
    }
}

// The specification's promise for programs that use only seq_cst, on random ones.
TEST(seq_cst_allows_just_the_interleavings)
{
    uint32_t random = 1;
    size_t weak = 0;
    for (int trial = 0; trial < 200; trial++) {
        Buffer text = {0};
        buffer_append_text(&text, "OPENCL t {}");
        for (int thread = 0; thread < 3; thread++) {
            buffer_printf(&text, "P%d (global atomic_int* x, global atomic_int* y) { int r0, r1;",
                          thread);
            for (int step = 0; step < 2; step++) {
                random = random * 1664525U + 1013904223U;
                char at = "xy"[random >> 31];
                if ((random >> 20) % 3 == 0)
                    buffer_printf(&text, "r%d = atomic_load(%c);", step, at);
                else
                    buffer_printf(&text, "r%d = atomic_%s(%c, %d);", step,
                                  (random >> 20) % 3 == 1 ? "store" : "fetch_add", at,
                                  1 << (2 * thread + step));
            }
            buffer_append_text(&text, "}");
        }
        buffer_append_text(&text,
                           "locations [0:r0; 0:r1; 1:r0; 1:r1; 2:r0; 2:r1; y;] exists (x=0)");
        LitmusVerdict verdict;
        Litmus *test = checked(buffer_text(&text), &verdict);
        for (size_t i = 0; i < verdict.outcomes.count; i++) {
            const LitmusOutcome *outcome = &verdict.outcomes.items[i];
            CHECK(outcome->is_allowed != outcome->is_weak && !verdict.is_racy, "%s",
                  buffer_text(&text));
            weak += outcome->is_weak;
        }
        litmus_verdict_free(&verdict);
        buffer_free(&text);
        free(test);
    }
    REQUIRE(weak > 200);
}

TEST(wrong_tests_are_refused)
{
    static const char *const faults[][2] = {
        {"x=1", "two threads"},
        {"x=16\na=x", "line 1: \"x=16\""},
        {"a=x\r\ra=y", "line 3: the register a"},
        {"x=1;x=1;x=1;x=1;x=1", "at most 4 threads of 4"},
        {"x=1\na=x}", "line 2"},
        {APART("", "\nint r = 1\nr = 2;") STALE, "line 3: expected \";\""},
        {APART("", "\r\n" STORE(x, 1, consume)) STALE,
         "line 3: expected a constant such as memory_order_release"},
        {APART("", "*q = 1;") STALE, "line 2: \"q\" is no pointer"},
        {APART("", "int r = x;") STALE, "line 2: x is a pointer"},
        {APART("atomic_lod(x);", "") STALE, "line 1: \"atomic_lod\" is no atomic function"},
        {APART("", "") STALE, "line 3: P1 has no register \"r\""},
        {APART("", "") "exists (2:r=0)", "line 3: there is no thread P2"},
        {APART("", ""), "line 2: expected \"exists\", but the text ends"},
        {"OPENCL t {} P0 (global int* x) {} P1 (local int* x) {} exists (x=0)",
         "global in one place"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Error error;
        REQUIRE(!litmus_parse(faults[i][0], &error));
        CHECK_CONTAINS(error.message, faults[i][1]);
    }
}

RUN_TESTS(CASE(only_the_known_outcomes_are_weak), CASE(verdicts_and_their_cycles),
          CASE(seq_cst_allows_just_the_interleavings), CASE(wrong_tests_are_refused))
