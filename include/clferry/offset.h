/* References between the blocks of an arena, for C and OpenCL C alike.
 *
 * A reference is a block's distance from the arena's base, so it means the same on the host and in
 * every context. The host gets the base from ferry_arena_base, and a kernel from the argument that
 * ferry_arena_in or ferry_arena_inout sets. The base of an SVM arena is NULL, so code that uses
 * references runs on every kind of arena. */
#ifndef CLFERRY_OFFSET_H
#define CLFERRY_OFFSET_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define FERRY_GLOBAL __global
typedef ulong ferry_ref;
#else
#include <stdint.h>
#define FERRY_GLOBAL
/* Aligned as in OpenCL C, on 32-bit hosts too. */
typedef uint64_t ferry_ref __attribute__((aligned(8)));
#endif

/* No block has this reference. */
#define FERRY_NO_REF 0

/* Neither takes the null value. They add integers, since the base may be NULL. */
#define FERRY_REF(base, pointer) ((ferry_ref)((uintptr_t)(pointer) - (uintptr_t)(base)))
// NOLINTNEXTLINE(bugprone-macro-parentheses,performance-no-int-to-ptr): a type, and see above
#define FERRY_AT(type, base, ref) ((FERRY_GLOBAL type *)((uintptr_t)(base) + (uintptr_t)(ref)))

#endif
