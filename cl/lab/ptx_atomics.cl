// The atomics of OpenCL C 2.0 in PTX, for NVIDIA's compiler, which lacks them. They need a card of
// compute capability 7.0. A seq_cst access is fence.sc, and then one that acquires or releases.
#pragma once

#ifdef __NV_CL_C_VERSION
// clang-format off
#define atomic_int int
#define memory_order_relaxed 0
#define memory_order_acquire 1
#define memory_order_release 2
#define memory_order_acq_rel 3
#define memory_order_seq_cst 7
#define memory_scope_work_group 1
#define memory_scope_device 2

#define atomic_work_item_fence ptx_fence
#define atomic_load_explicit ptx_load
#define atomic_store_explicit ptx_store
#define atomic_exchange_explicit ptx_exch
#define atomic_fetch_add_explicit ptx_add
#define atomic_fetch_sub_explicit(at, value, order, scope) ptx_add(at, -(value), order, scope)
#define atomic_fetch_and_explicit ptx_and
#define atomic_fetch_or_explicit ptx_or
#define atomic_fetch_xor_explicit ptx_xor
#define atomic_fetch_min_explicit ptx_min
#define atomic_fetch_max_explicit ptx_max
#define atomic_compare_exchange_strong_explicit ptx_compare_exchange
#define atomic_compare_exchange_weak_explicit ptx_compare_exchange

#define PTX_FUNCTION static inline __attribute__((always_inline, overloadable))

// OpenCL C has no variadic macros, so operands are passed by these names.
#define NO_OPERANDS() : :
#define LOAD_OPERANDS() : "=r"(value) : "l"((ulong)at)
#define STORE_OPERANDS() : : "l"((ulong)at), "r"(value)
#define UPDATE_OPERANDS() : "=r"(old) : "l"((ulong)at), "r"(value)
#define COMPARE_OPERANDS() : "=r"(old) : "l"((ulong)at), "r"(wanted), "r"(value)

// An instruction's text must be a literal. The compiler folds these branches away.
#define PTX(start, rest, operands)                                                                 \
    if (scope == memory_scope_work_group)                                                          \
        __asm__ volatile(start ".cta" rest operands() : "memory");                                 \
    else                                                                                           \
        __asm__ volatile(start ".gpu" rest operands() : "memory")

#define FENCE_IF_SEQ_CST                                                                           \
    if (order == memory_order_seq_cst) {                                                           \
        PTX("fence.sc", ";", NO_OPERANDS);                                                         \
    }

#define ATOM(rest, operands)                                                                       \
    FENCE_IF_SEQ_CST                                                                               \
    if (order == memory_order_relaxed) {                                                           \
        PTX("atom.relaxed", rest, operands);                                                       \
    } else if (order == memory_order_acquire) {                                                    \
        PTX("atom.acquire", rest, operands);                                                       \
    } else if (order == memory_order_release) {                                                    \
        PTX("atom.release", rest, operands);                                                       \
    } else {                                                                                       \
        PTX("atom.acq_rel", rest, operands);                                                       \
    }

PTX_FUNCTION void ptx_fence(uint flags, int order, int scope)
{
    FENCE_IF_SEQ_CST
    if (order != memory_order_relaxed && order != memory_order_seq_cst) {
        PTX("fence.acq_rel", ";", NO_OPERANDS);
    }
}

#define PTX_UPDATE(space, name, operation, type)                                                   \
    PTX_FUNCTION int ptx_##operation(space int *at, int value, int order, int scope)               \
    {                                                                                              \
        int old;                                                                                   \
        ATOM(name "." #operation type " %0, [%1], %2;", UPDATE_OPERANDS)                           \
        return old;                                                                                \
    }

#define PTX_ACCESSES(space, name)                                                                  \
    PTX_FUNCTION int ptx_load(space int *at, int order, int scope)                                 \
    {                                                                                              \
        int value;                                                                                 \
        FENCE_IF_SEQ_CST                                                                           \
        if (order == memory_order_relaxed) {                                                       \
            PTX("ld.relaxed", name ".s32 %0, [%1];", LOAD_OPERANDS);                               \
        } else {                                                                                   \
            PTX("ld.acquire", name ".s32 %0, [%1];", LOAD_OPERANDS);                               \
        }                                                                                          \
        return value;                                                                              \
    }                                                                                              \
    PTX_FUNCTION void ptx_store(space int *at, int value, int order, int scope)                    \
    {                                                                                              \
        FENCE_IF_SEQ_CST                                                                           \
        if (order == memory_order_relaxed) {                                                       \
            PTX("st.relaxed", name ".s32 [%0], %1;", STORE_OPERANDS);                              \
        } else {                                                                                   \
            PTX("st.release", name ".s32 [%0], %1;", STORE_OPERANDS);                              \
        }                                                                                          \
    }                                                                                              \
    PTX_FUNCTION bool ptx_compare_exchange(space int *at, int *expected, int value, int success,   \
                                           int failure, int scope)                                 \
    {                                                                                              \
        int wanted = *expected, order = success | failure, old;                                    \
        ATOM(name ".cas.b32 %0, [%1], %2, %3;", COMPARE_OPERANDS)                                  \
        *expected = old;                                                                           \
        return old == wanted;                                                                      \
    }                                                                                              \
    PTX_UPDATE(space, name, exch, ".b32")                                                          \
    PTX_UPDATE(space, name, add, ".s32")                                                           \
    PTX_UPDATE(space, name, and, ".b32")                                                           \
    PTX_UPDATE(space, name, or, ".b32")                                                            \
    PTX_UPDATE(space, name, xor, ".b32")                                                           \
    PTX_UPDATE(space, name, min, ".s32")                                                           \
    PTX_UPDATE(space, name, max, ".s32")

PTX_ACCESSES(__global, ".global")
PTX_ACCESSES(__local, ".shared")
// clang-format on
#endif
