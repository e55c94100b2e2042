// The shared maths against libm in double precision.
#include "shared/exact_fma.h"
#include "shared/fresnel.h"
#include "support/check.h"

#define TRIALS 2000000

static float random_normal_float(uint64_t *random)
{
    return float_from_bits((random_bits(random) & FLOAT_FRACTION) | (67 + random_below(random, 120))
                                                                        << 23);
}

TEST(integer_division_is_correctly_rounded)
{
    uint64_t random = 1;
    for (int i = 0; i < TRIALS; i++) {
        float a = random_normal_float(&random),
              b = random_normal_float(&random) * (i % 2 ? -1.0f : 1.0f);
        // Exact quotients and those just beside them are the hard ones.
        a = i % 3 ? a
                  : float_from_bits(float_bits(b * (float)(1 + i % 13)) + (uint32_t)(i % 5) - 2);
        CHECK(divide_by_integers(a, b) == a / b, "%a / %a", a, b);
    }
    REQUIRE(divide_by_integers(0, 3) == 0 && isinf(divide_by_integers(0x1p100f, 0x1p-100f)));
}

TEST(integer_square_root_is_correctly_rounded)
{
    // Every mantissa, with an even and an odd exponent.
    for (uint32_t bits = float_bits(1); bits < float_bits(4); bits++)
        CHECK(sqrt_by_integers(float_from_bits(bits)) == sqrtf(float_from_bits(bits)), "%x", bits);
    for (int exponent = -126; exponent < 128; exponent++)
        REQUIRE(sqrt_by_integers(ldexpf(1.3f, exponent)) == sqrtf(ldexpf(1.3f, exponent)));
}

TEST(fma_by_parts_rounds_once)
{
    uint64_t random = 3;
    for (int i = 0; i < 5 * TRIALS; i++) {
        // Short mantissas make ties, and nearly equal terms cancel.
        float terms[3];
        for (int k = 0; k < 3; k++) {
            uint32_t fraction = random_bits(&random) & FLOAT_FRACTION,
                     cut = random_below(&random, 24);
            fraction = i % 3 ? (fraction >> cut << cut) | (i % 3 == 1) : fraction;
            terms[k] = float_from_bits(fraction | (100 + random_below(&random, 54)) << 23 |
                                       (random_bits(&random) & FLOAT_SIGN));
        }
        float a = terms[0], b = terms[1], product = a * b;
        float c = i % 5 ? terms[2] : float_from_bits(float_bits(-product) + (uint32_t)i % 7 - 3);
        CHECK(product_error_by_halves(a, b, product) == fmaf(a, b, -product), "%a * %a", a, b);
        CHECK(fma_by_parts(a, b, c) == fmaf(a, b, c), "%a * %a + %a", a, b, c);
    }
}

TEST(transcendental_functions_are_accurate)
{
    uint64_t random = 2;
    for (int i = 0; i < TRIALS; i++) {
        float x = (float)(8 * random_unit(&random) - 4), y = (float)(8 * random_unit(&random) - 4);
        float positive = random_normal_float(&random);
        CHECK_NEAR(sine_cosine_of_turns(x).sine, sin(2 * M_PI * x), 2e-7);
        CHECK_NEAR(sine_cosine_of_turns(x).cosine, cos(2 * M_PI * x), 2e-7);
        CHECK_NEAR(arc_tangent2(y, x), atan2((double)y, (double)x), 5e-7);
        CHECK_WITHIN_SHARE(exponential2(20 * x), exp2((double)(20 * x)), 2e-7);
        CHECK_NEAR(logarithm2(positive), log2((double)positive),
                   2e-7 * (1 + fabs(log2((double)positive))));
    }
}

TEST(fresnel_matches_textbook_values)
{
    CHECK_NEAR(fresnel_dielectric(1, 1.5f), 0.04, 1e-7);
    // At Brewster's angle only the perpendicular half is reflected: ((n^2 - 1) / (n^2 + 1))^2.
    CHECK_NEAR(fresnel_dielectric((float)cos(atan(1.5)), 1.5f), 0.5 * pow(1.25 / 3.25, 2), 1e-6);
    CHECK_NEAR(fresnel_dielectric((float)cos(asin(1 / 1.5) + 0.001), 1 / 1.5f), 1, 0);
}

RUN_TESTS(CASE(integer_division_is_correctly_rounded),
          CASE(integer_square_root_is_correctly_rounded), CASE(fma_by_parts_rounds_once),
          CASE(transcendental_functions_are_accurate), CASE(fresnel_matches_textbook_values))
