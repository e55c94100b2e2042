// Which outcomes of the classic tests are weak, as the literature has them.
#include "lab/litmus.h"

#include <string.h>

#include "support/check.h"

TEST(only_the_known_outcomes_are_weak)
{
    static const char *const tests[][2] = {{"x=1;y=1\na=y;b=x", "a=1 b=0"},
                                           {"x=1;a=y\ny=1;b=x", "a=0 b=0"},
                                           {"a=x;y=1\nb=y;x=1", "a=1 b=1"},
                                           {"x=1\na=x;b=x", "a=1 b=0"},
                                           {"x=1\ny=1\na=x;b=y\nc=y;d=x", "a=1 b=0 c=1 d=0"}};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        Litmus test;
        Error error;
        CHECK_OK(litmus_parse(tests[i][0], &test, &error), error);
        Buffer weak = {0};
        for (Outcome bits = 0; bits <= test.registers; bits++) {
            Outcome outcome = (bits & 1) | (bits & 2) << 3 | (bits & 4) << 6 | (bits & 8) << 9;
            REQUIRE(litmus_explains_values(&test, outcome) &&
                    !litmus_explains_values(&test, outcome | 2));
            if (!litmus_can_interleave_to(&test, outcome))
                litmus_describe(&test, outcome, &weak);
        }
        assert_string_equal(buffer_text(&weak), tests[i][1]);
        buffer_free(&weak);
    }
}

TEST(final_values_count_where_two_threads_write)
{
    Litmus test;
    Error error;
    CHECK_OK(litmus_parse("x=1;fence;y=2\ny=1;x=2", &test, &error) && !test.fully_fenced, error);
    for (Outcome x = 1; x <= 2; x++)
        for (Outcome y = 1; y <= 2; y++)
            REQUIRE(litmus_can_interleave_to(&test, x << 36 | y << 40) == (x + y > 2));
}

TEST(wrong_tests_are_refused)
{
    static const char *const faults[][2] = {{"x=1", "two threads"},
                                            {"x=16\na=x", "line 1: \"x=16\""},
                                            {"a=x\r\ra=y", "line 3: the register a"},
                                            {"x=1;x=1;x=1;x=1;x=1", "at most 4 threads of 4"},
                                            {"x=1\na=x}", "line 2"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Litmus test;
        Error error;
        REQUIRE(!litmus_parse(faults[i][0], &test, &error));
        CHECK_CONTAINS(error.message, faults[i][1]);
    }
}

RUN_TESTS(CASE(only_the_known_outcomes_are_weak), CASE(final_values_count_where_two_threads_write),
          CASE(wrong_tests_are_refused))
