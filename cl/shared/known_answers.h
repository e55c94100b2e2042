// The questions of the self-test. Host and device run this same code, and must agree.
#pragma once

#include "shared/exact_fma.h"
#include "shared/fresnel.h"

#define KNOWN_ANSWER_COUNT 12

typedef struct {
    float values[KNOWN_ANSWER_COUNT];
} KnownAnswers;

INLINE KnownAnswers known_answers(uint32_t question)
{
    uint32_t bits = mix_bits(question + 1);
    float a = unit_from_bits(bits) + 0x1p-10f, b = unit_from_bits(mix_bits(bits)) + 0.5f;
    float product = a * b;
    KnownAnswers answers;
    answers.values[0] = divide(a, b);
    answers.values[1] = square_root(a);
    answers.values[2] = sine_cosine_of_turns(a).sine;
    answers.values[3] = arc_tangent2(a - 0.5f, b);
    answers.values[4] = exponential2(8.0f * a - 4.0f);
    answers.values[5] = logarithm2(a);
    answers.values[6] = fresnel_dielectric(saturated(a), 1.0f + b);
    answers.values[7] = a * b - b * b;       // Differs where a compiler fuses it.
    answers.values[8] = (a + 64.0f) - 64.0f; // Differs where it reorders.
#ifdef ON_DEVICE
    answers.values[9] = fma(a, b, -product) * multiply_add(a, b, -0.25f);
#else
    answers.values[9] = fmaf(a, b, -product) * fmaf(a, b, -0.25f);
#endif
    uint64_t sum = (uint64_t)(b * 0x1p45f) + (uint64_t)bits * bits;
    answers.values[10] = unit_from_bits((uint32_t)(sum >> 20));
    for (uint32_t round = bits % 16; round; round--)
        bits = mix_bits(bits);
    answers.values[11] = unit_from_bits(bits);
    return answers;
}
