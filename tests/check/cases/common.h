/* What the cases and the rule scenarios share.
 *
 * CASE_PLATFORM is a substring of the name of the platform to use (default "Portable"), or "gpu"
 * for the first GPU.
 * Exit status: 0 right result, 1 wrong result, 2 usage or OpenCL error, 77 feature missing. */
#ifndef COMMON_H
#define COMMON_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { N = 1024, BYTES = N * sizeof(int), PAGE = 4096 };

#define ADD_ONE "kernel void k(global int *a) { a[get_global_id(0)] += 1; }"
#define TWICE                                                                                      \
    "kernel void k(global const int *in, global int *out)"                                         \
    "{ size_t i = get_global_id(0); out[i] = 2 * in[i]; }"

/* Both kernels publish a value, raise `ready`, and stay alive (for a bounded time) until `stop`. */
struct mailbox {
    int value;
    atomic_int ready, stop;
};
#define PLAIN_HANDSHAKE                                                                            \
    "kernel void k(volatile global int *m) {"                                                      \
    "  m[0] = 100; m[1] = 1;"                                                                      \
    "  for (int n = 0; n < 1 << 24 && !m[2]; n++) {}"                                              \
    "}"
#define HANDSHAKE(store_order, load_order)                                                         \
    "kernel void k(global int *m) {"                                                               \
    "  global atomic_int *ready = (global atomic_int *)m + 1, *stop = ready + 1;"                  \
    "  m[0] = 100;"                                                                                \
    "  atomic_store_explicit(ready, 1, " store_order ");"                                          \
    "  for (int n = 0; n < 1 << 24; n++)"                                                          \
    "    if (atomic_load_explicit(stop, " load_order ")) break;"                                   \
    "}"
#define ATOMIC_HANDSHAKE                                                                           \
    HANDSHAKE("memory_order_release, memory_scope_all_svm_devices",                                \
              "memory_order_acquire, memory_scope_all_svm_devices")

extern bool bug; /* which variant runs */
extern cl_device_id dev;
extern cl_context ctx;
extern cl_command_queue q; /* in order */

#define OK(call) ok((call), __FILE__, __LINE__)
#define NOT_NULL(call) not_null((call), __FILE__, __LINE__)
/* A wrong value does not stop the program; verdict() reports it. */
#define EXPECT(condition) ((condition) ? (void)0 : wrong_result(__FILE__, __LINE__))

#define BUFFER(flags, size, host) ((cl_mem)NOT_NULL(clCreateBuffer(ctx, flags, size, host, NULL)))
#define SVM(flags, size) NOT_NULL(clSVMAlloc(ctx, CL_MEM_READ_WRITE | (flags), size, 0))
#define ARG(k, index, value) OK(clSetKernelArg(k, index, sizeof(value), &(value)))

/* In these three, `value` is an expression in the element index i. They are macros so that debug
 * information attributes the accesses to the line that uses them. */
#define FILL(p, n, value)                                                                          \
    for (int i = 0; i < (n); i++)                                                                  \
    (p)[i] = (value)
#define VERIFY(p, n, value)                                                                        \
    for (int i = 0; i < (n); i++)                                                                  \
    EXPECT((p)[i] == (value))
#define VERIFY_BUFFER(mem, n, value)                                                               \
    do {                                                                                           \
        int *got_ = NOT_NULL(malloc((n) * sizeof(int)));                                           \
        OK(clEnqueueReadBuffer(q, mem, CL_TRUE, 0, (n) * sizeof(int), got_, 0, NULL, NULL));       \
        VERIFY(got_, n, value);                                                                    \
        free(got_);                                                                                \
    } while (0)

void ok(cl_int status, const char *file, int line);
void *not_null(void *p, const char *file, int line);
void wrong_result(const char *file, int line);

/* These exit with 77 when something is missing. */
void need(bool present, const char *what);
void need_svm(cl_device_svm_capabilities wanted);
void need_images(void);
cl_command_queue new_queue(cl_command_queue_properties wanted);

bool platform_is(const char *part_of_name);
bool has_svm(cl_device_svm_capabilities wanted);

/* A read-write buffer of n ints with the values 0, 1, 2, ... */
cl_mem counting_buffer(int n);

/* These build the kernel named "k". A try_ gives NULL if the compiler rejects the source. */
cl_kernel try_build(cl_context context, const char *source, const char *options);
cl_kernel build(const char *source);
cl_kernel try_build_modern(const char *source); /* OpenCL C 3.0, or else 2.0 */
cl_kernel build_with_host_atomics(const char *source);

cl_int status_of(cl_event event);

/* Stands for unrelated host work: long enough for a small transfer, but no synchronisation. */
void other_work(void);

/* Sets dev, ctx and q. */
void open_device(void);

/* The exit status. */
int verdict(void);

#endif
