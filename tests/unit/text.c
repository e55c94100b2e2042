// Numbers and encodings in text.
#include <locale.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "import/import.h"
#include "import/text/encoding.h"
#include "support/check.h"

static bool parse(const char *text, double *value)
{
    return number_parse(text, strlen(text), value);
}

TEST(numbers_round_as_the_c_library_rounds_them)
{
    uint64_t random = 3;
    for (int i = 0; i < 50000; i++) {
        double value = (random_unit(&random) - 0.5) * pow(10, (int)random_below(&random, 80) - 40);
        char text[400];
        snprintf(text, sizeof text, i % 2 ? "%.*E" : "%+.*f", (int)random_below(&random, 70),
                 value);
        double read;
        CHECK(parse(text, &read) && read == strtod(text, NULL), "%s", text);
    }
    double read;
    REQUIRE(parse("1e99999999999999999999999", &read) && isinf(read));
    REQUIRE(parse("-0.", &read) && read == 0 && signbit(read));
    REQUIRE(number_parse("1.25e3", 3, &read) && read == 1.2);
}

TEST(nothing_but_a_decimal_number_is_read)
{
    const char *wrong[] = {"", "+", ".", "1,5", " 1", "1 ", "1e", "--1", "0x10", "nan", "inf"};
    double read;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        CHECK(!parse(wrong[i], &read), "%s", wrong[i]);
    REQUIRE(number_parse_either_mark("1,5e30", 6, &read) && read == 1.5e30);
    uint64_t whole;
    REQUIRE(number_scan_whole("42/7", 4, &whole) == 2 && whole == 42);
    REQUIRE(number_scan_whole("18446744073709551617", 20, &whole) == 20);
    REQUIRE(whole == NUMBER_MOST_WHOLE);
}

static void check_converted(const char *bytes, size_t size, const char *expected)
{
    Buffer text;
    Error error;
    CHECK_OK(text_to_utf8((ByteView){.data = (const uint8_t *)bytes, .size = size}, &text, &error),
             error);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}
#define CHECK_CONVERTED(literal, expected) check_converted(literal, sizeof(literal) - 1, expected)

TEST(mixed_and_damaged_encodings_are_read)
{
    CHECK_CONVERTED("\xef\xbb\xbf# \xe9t\xe9 \xc3\xa9\xc3", "# été éÃ");
    CHECK_CONVERTED("\xff\xfev\0\x3d\xd8\x00\xde", "v\xf0\x9f\x98\x80");
    CHECK_CONVERTED("\0v\xde\x00\0\xe9\0", "v?é");
    char wide[10000] = {0}, narrow[sizeof wide / 2 + 1] = {0};
    for (size_t i = 0; i < sizeof wide / 2; i++)
        wide[2 * i] = narrow[i] = (char)('a' + i % 26);
    check_converted(wide, sizeof wide, narrow);
}

// The machine need have no such locale, so one is compiled.
static void use_decimal_comma(void)
{
    static const char definition[] =
        "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n";
    static const char characters[] = "<code_set_name> ANSI_X3.4-1968\n<escape_char> "
                                     "/\nCHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n";
    Path source = scratch_file("comma.txt", definition, strlen(definition));
    Path map = scratch_file("ascii.txt", characters, strlen(characters));
    Path output = scratch_path("comma");
    char *arguments[] = {"localedef", "--quiet",   "-c",        "-f", map.text,
                         "-i",        source.text, output.text, NULL};
    pid_t child;
    REQUIRE(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    REQUIRE(waitpid(child, NULL, 0) == child);
    REQUIRE(setenv("LOCPATH", scratch_path("").text, 1) == 0);
    REQUIRE(setlocale(LC_NUMERIC, "comma"));
}

TEST(the_locale_has_no_effect)
{
    use_decimal_comma();
    double read;
    REQUIRE(parse("1.5e30", &read) && read == 1.5e30 && !parse("1,5", &read));
    Buffer text = {0};
    text_append_number(&text, 0.1);
    buffer_printf(&text, " %s %s %s", text_bytes(1536).text, text_count(1500).text,
                  text_duration(0.25).text);
    assert_string_equal(buffer_text(&text), "0.1 1.5 KiB 1.5 k 0.25 s");
    buffer_free(&text);
    Error error;
    Scene *scene = import_scene(test_path("data/medley.gltf").text, &(ImportOptions){0}, &error);
    CHECK_OK(scene, error);
    REQUIRE(scene->materials.items[2].values.ior == 1.7f);
    scene_destroy(scene);
    assert_string_equal(localeconv()->decimal_point, ",");
    REQUIRE(setlocale(LC_NUMERIC, "C"));
}

RUN_TESTS(CASE(numbers_round_as_the_c_library_rounds_them),
          CASE(nothing_but_a_decimal_number_is_read), CASE(mixed_and_damaged_encodings_are_read),
          CASE(the_locale_has_no_effect))
