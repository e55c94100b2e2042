#include "support/check.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print_error("%s\n", message);
    _fail(file, line);
    abort();
}

void check_near(const char *file, int line, const char *what, double got, double expected,
                double tolerance)
{
    if (!(fabs(got - expected) <= tolerance))
        test_fail(file, line, "%s is %.9g, not %.9g within %.3g", what, got, expected, tolerance);
}

static Path path_under(const char *variable, const char *name)
{
    const char *folder = getenv(variable);
    CHECK(folder, "%s is not set; run the tests through ctest", variable);
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

Path test_path(const char *name)
{
    return path_under("TESSERA_TESTS", name);
}

Path shared_path(const char *name)
{
    Path path = path_under("TESSERA_SHARED", name);
    if (access(path.text, R_OK) != 0) {
        CHECK(!getenv("CI"), "%s is missing", path.text);
        print_message("skipped: %s is missing\n", path.text);
        skip();
    }
    return path;
}

static char scratch_folder[] = "/tmp/tessera-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

Path scratch_path(const char *name)
{
    static bool made;
    if (!made)
        REQUIRE(mkdtemp(scratch_folder) && atexit(remove_scratch) == 0);
    made = true;
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", scratch_folder, name);
    return path;
}

Path scratch_file(const char *name, const void *content, size_t size)
{
    Path path = scratch_path(name);
    FILE *file = fopen(path.text, "wb");
    REQUIRE(file);
    size_t written = fwrite(content, 1, size, file);
    REQUIRE(fclose(file) == 0 && written == size);
    return path;
}

// SplitMix64.
uint32_t random_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (uint32_t)(bits >> 32);
}

double random_unit(uint64_t *state)
{
    return (random_bits(state) >> 8) * 0x1p-24;
}

double random_between(uint64_t *state, double low, double high)
{
    return low + (high - low) * random_unit(state);
}

uint32_t random_below(uint64_t *state, uint32_t bound)
{
    return random_bits(state) % bound;
}
