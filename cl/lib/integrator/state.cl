// Turns one list of fields into a struct, and into the code that keeps it in a wavefront's arrays.
//
// A list is a macro of rows FIELD(type, name, features, start). A field exists if the kernels are
// built with all of its `features`. Otherwise it takes no room in the arrays, is never copied, and
// reads as `start`. Fields are packed in their order, without gaps, into arrays of four words: the
// most that a GPU's lane moves with one instruction.
#pragma once

#include "lib/geometry/ray.cl"

#define ALWAYS 0U
#define FIELD_EXISTS(features) ((FEATURES & (features)) == (features))

// The types that a field may have. Each has a size in words, a way in and a way out.
enum {
    WORDS_OF_uint = 1,
    WORDS_OF_float = 1,
    WORDS_OF_float3 = 3,
    WORDS_OF_uint4 = 4,
    WORDS_OF_Ray = FIELD_EXISTS(FEATURE_MOTION) ? 7 : 6
};

INLINE void pack_uint(uint *words, uint at, const uint *value)
{
    words[at] = *value;
}

INLINE void unpack_uint(const uint *words, uint at, uint *value)
{
    *value = words[at];
}

INLINE void pack_float(uint *words, uint at, const float *value)
{
    words[at] = as_uint(*value);
}

INLINE void unpack_float(const uint *words, uint at, float *value)
{
    *value = as_float(words[at]);
}

INLINE void pack_float3(uint *words, uint at, const float3 *value)
{
    words[at] = as_uint((*value).x);
    words[at + 1] = as_uint((*value).y);
    words[at + 2] = as_uint((*value).z);
}

INLINE void unpack_float3(const uint *words, uint at, float3 *value)
{
    *value = (float3)(as_float(words[at]), as_float(words[at + 1]), as_float(words[at + 2]));
}

INLINE void pack_uint4(uint *words, uint at, const uint4 *value)
{
    words[at] = (*value).x;
    words[at + 1] = (*value).y;
    words[at + 2] = (*value).z;
    words[at + 3] = (*value).w;
}

INLINE void unpack_uint4(const uint *words, uint at, uint4 *value)
{
    *value = (uint4)(words[at], words[at + 1], words[at + 2], words[at + 3]);
}

INLINE void pack_Ray(uint *words, uint at, const Ray *value)
{
    pack_float3(words, at, &value->origin);
    pack_float3(words, at + 3, &value->direction);
    if (FIELD_EXISTS(FEATURE_MOTION))
        pack_float(words, at + 6, &value->time);
}

INLINE void unpack_Ray(const uint *words, uint at, Ray *value)
{
    unpack_float3(words, at, &value->origin);
    unpack_float3(words, at + 3, &value->direction);
    if (FIELD_EXISTS(FEATURE_MOTION))
        unpack_float(words, at + 6, &value->time);
}

// One element of a run of arrays, each `capacity` long.
typedef struct {
    __global uint4 *arrays;
    uint capacity, first_array, index;
} StateAddress;

// With the two products summed in this order, NVIDIA's trace_rays takes 64 registers and not 72.
INLINE __global uint4 *state_element(StateAddress address, uint array)
{
    ulong first = (ulong)address.first_array * address.capacity + address.index;
    return &address.arrays[first + (ulong)array * address.capacity];
}

INLINE void store_words(StateAddress address, uint array, const uint *words)
{
    uint4 element;
    unpack_uint4(words, 4 * array, &element);
    *state_element(address, array) = element;
}

INLINE void load_words(StateAddress address, uint array, uint *words)
{
    uint4 element = *state_element(address, array);
    pack_uint4(words, 4 * array, &element);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.

// What a row becomes in each place.
#define FIELD_MEMBER(type, name, features, start) type name;
#define FIELD_WORDS(type, name, features, start) +(FIELD_EXISTS(features) ? WORDS_OF_##type : 0)
#define FIELD_RESET(type, name, features, start) state->name = start;
#define FIELD_COPY(type, name, features, start)                                                    \
    if (FIELD_EXISTS(features))                                                                    \
        state->name = from->name;
#define FIELD_PACK(type, name, features, start)                                                    \
    if (FIELD_EXISTS(features)) {                                                                  \
        pack_##type(words, at, &state->name);                                                      \
        at += WORDS_OF_##type;                                                                     \
    }
#define FIELD_UNPACK(type, name, features, start)                                                  \
    if (FIELD_EXISTS(features)) {                                                                  \
        unpack_##type(words, at, &state->name);                                                    \
        at += WORDS_OF_##type;                                                                     \
    }

#define STATE_WORDS(FIELDS) (0 FIELDS(FIELD_WORDS))
#define STATE_ARRAYS(FIELDS) ((STATE_WORDS(FIELDS) + 3) / 4)
#define UNROLLED _Pragma("unroll")

// Defines `Type` and these functions. All their offsets are constants, so only the moves remain.
//   prefix_reset  gives every field its start value.
//   prefix_copy   copies the fields that exist.
//   prefix_store  writes the arrays from `first` to before `end`.
//   prefix_load   reads the arrays before `end`. What the others hold gets its start value.
#define DEFINE_STATE(Type, prefix, FIELDS)                                                         \
    typedef struct {                                                                               \
        FIELDS(FIELD_MEMBER)                                                                       \
    } Type;                                                                                        \
                                                                                                   \
    INLINE void prefix##_reset(Type *state)                                                        \
    {                                                                                              \
        FIELDS(FIELD_RESET);                                                                       \
    }                                                                                              \
                                                                                                   \
    INLINE void prefix##_copy(Type *state, const Type *from)                                       \
    {                                                                                              \
        FIELDS(FIELD_COPY);                                                                        \
    }                                                                                              \
                                                                                                   \
    INLINE void prefix##_store(const Type *state, StateAddress address, uint first, uint end)      \
    {                                                                                              \
        uint words[4 * STATE_ARRAYS(FIELDS)] = {0};                                                \
        uint at = 0;                                                                               \
        FIELDS(FIELD_PACK);                                                                        \
        UNROLLED                                                                                   \
        for (uint array = 0; array < STATE_ARRAYS(FIELDS); array++)                                \
            if (array >= first && array < end)                                                     \
                store_words(address, array, words);                                                \
    }                                                                                              \
                                                                                                   \
    INLINE void prefix##_load(Type *state, StateAddress address, uint end)                         \
    {                                                                                              \
        uint words[4 * STATE_ARRAYS(FIELDS)] = {0};                                                \
        uint at = 0;                                                                               \
        prefix##_reset(state);                                                                     \
        FIELDS(FIELD_PACK);                                                                        \
        UNROLLED                                                                                   \
        for (uint array = 0; array < STATE_ARRAYS(FIELDS); array++)                                \
            if (array < end)                                                                       \
                load_words(address, array, words);                                                 \
        at = 0;                                                                                    \
        FIELDS(FIELD_UNPACK);                                                                      \
    }

// NOLINTEND(bugprone-macro-parentheses)
