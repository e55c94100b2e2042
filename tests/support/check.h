// cmocka, and what most tests need beside it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/memory.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
#define CASE cmocka_unit_test

// cmocka's own failure is not known never to return, which misleads the analyser.
_Noreturn void test_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);
#define CHECK(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))
#define REQUIRE(condition) CHECK(condition, "%s", #condition)

// For a call that fills `error`.
#define CHECK_OK(call, error) CHECK(call, "%s", (error).message)

void check_near(const char *file, int line, const char *what, double got, double expected,
                double tolerance);
#define CHECK_NEAR(got, expected, tolerance)                                                       \
    check_near(__FILE__, __LINE__, #got, got, expected, tolerance)
#define CHECK_WITHIN_SHARE(got, expected, share) CHECK_NEAR(got, expected, (share) * (expected))
#define CHECK_AT(got, tolerance, ...)                                                              \
    CHECK_NEAR(vec3_length(vec3_subtract(got, (Vec3){__VA_ARGS__})), 0, tolerance)
#define CHECK_CONTAINS(text, part) CHECK(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

typedef struct {
    char text[1024];
} Path;

// A file under tests/.
Path test_path(const char *name);

// A file under ../shared. Without that folder the test is skipped, or fails under CI.
Path shared_path(const char *name);

// A file in a folder of this process's own, which goes when the process ends.
Path scratch_path(const char *name);
Path scratch_file(const char *name, const void *content, size_t size);

// A seeded stream of random numbers.
uint32_t random_bits(uint64_t *state);
double random_unit(uint64_t *state);
double random_between(uint64_t *state, double low, double high);
uint32_t random_below(uint64_t *state, uint32_t bound);
