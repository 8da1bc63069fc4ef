/* Small programs that break one rule of the checker, or only look as if they did.
 *
 *   PROGRAM --list   prints for each scenario its name, its place and what the checker should say
 *   PROGRAM NAME     runs one, with the exit status of common.h
 *
 * A finding must name a line marked BUG (or NOTE) in the scenario, or in a function beside it.
 * Scenarios release only what matters to them, since a leak is just a note. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include "common.h"

struct scenario {
    /* "SEVERITY RULE [OPTION...]", where `|` separates alternatives and the options go to
     * `clferry check`; or "legal [RULE]", where not even a note of that rule may come. A scenario
     * that expects a note is legal too. "legal|warning RULE" tolerates that warning. */
    const char *expected;
    /* Names the legal look-alike that the same function is when `bug` is false. */
    const char *look_alike;
    unsigned shapes;      /* the scenario and its repair are run in each of these; see shapes.h */
    void (*before)(void); /* runs before the first OpenCL call */
    const char *name, *file;
    int line;
    void (*run)(void);
};

/* Defines a scenario and adds it to the program's table. The arguments after the name initialise
 * a struct scenario. */
#define SCENARIO(function, ...)                                                                    \
    static void function(void);                                                                    \
    __attribute__((constructor)) static void add_##function(void)                                  \
    {                                                                                              \
        add_scenario((struct scenario){__VA_ARGS__, .name = #function, .file = __FILE__,           \
                                       .line = __LINE__, .run = function});                        \
    }                                                                                              \
    static void function(void)

void add_scenario(struct scenario scenario);

/* Kernels, besides those of common.h. Few sources keep the driver's cache warm. */
#define STORE_SEVEN "kernel void k(global int *a) { a[get_global_id(0)] = 7; }"
#define TWICE_NO_CONST                                                                             \
    "kernel void k(global int *in, global int *out)"                                               \
    "{ size_t i = get_global_id(0); out[i] = 2 * in[i]; }"
#define CLAMP_NEGATIVE                                                                             \
    "kernel void k(global int *a) { size_t i = get_global_id(0); if (a[i] < 0) a[i] = 0; }"
#define IGNORE_FIRST                                                                               \
    "kernel void k(global int *unused, global int *out) { out[get_global_id(0)] = 7; }"
#define COUNT_ITEMS "kernel void k(global int *count) { atomic_inc(count); }"
#define COPY_INT4                                                                                  \
    "kernel void k(global const int4 *in, global int4 *out)"                                       \
    "{ size_t i = get_global_id(0); out[i] = in[i]; }"

/* The arguments of a command. The macros below take the first two in order and the rest by name,
 * as in READ(mem, host, .async = true, .on = other). */
struct command {
    void *first, *second;
    cl_command_queue on; /* q by default */
    cl_event after, *event;
    bool async;
    size_t offset, size; /* in bytes, BYTES by default; a kernel has a work-item for each int */
    bool svm;            /* the kernel's arguments are SVM pointers */
};

#define READ(...) enqueue_read((struct command){__VA_ARGS__})               /* buffer, host */
#define WRITE(...) enqueue_write((struct command){__VA_ARGS__})             /* buffer, host */
#define COPY(...) enqueue_copy((struct command){__VA_ARGS__})               /* from, to */
#define SEVENS(...) enqueue_fill((struct command){__VA_ARGS__})             /* buffer */
#define MAP(flags, ...) enqueue_map(flags, (struct command){__VA_ARGS__})   /* buffer */
#define UNMAP(...) enqueue_unmap((struct command){__VA_ARGS__})             /* object, pointer */
#define READ_IMAGE(...) enqueue_read_image((struct command){__VA_ARGS__})   /* image, host */
#define WRITE_IMAGE(...) enqueue_write_image((struct command){__VA_ARGS__}) /* image, host */
#define RUN(...) enqueue_kernel((struct command){__VA_ARGS__})              /* kernel */
#define LAUNCH(source, ...) launch(source, (struct command){__VA_ARGS__})   /* its arguments */
#define SVM_COPY(...) enqueue_svm_copy((struct command){__VA_ARGS__})       /* from, to */
#define SVM_SEVENS(...) enqueue_svm_fill((struct command){__VA_ARGS__})     /* pointer */
#define SVM_MAP(flags, ...) enqueue_svm_map(flags, (struct command){__VA_ARGS__})
#define SVM_UNMAP(...) enqueue_svm_unmap((struct command){__VA_ARGS__})

#define FINISH(queue) OK(clFinish(queue))
#define FLUSH(queue) OK(clFlush(queue))
#define WAIT(event) OK(clWaitForEvents(1, &(event)))
#define RELEASE(mem) OK(clReleaseMemObject(mem))
#define OPEN(gate) OK(clSetUserEventStatus(gate, CL_COMPLETE))
#define WHEN_DONE(event, callback, data) OK(clSetEventCallback(event, CL_COMPLETE, callback, data))

#define VERIFY_SVM(svm, value)                                                                     \
    do {                                                                                           \
        int *got_ = zeros();                                                                       \
        SVM_COPY(svm, got_);                                                                       \
        VERIFY(got_, N, value);                                                                    \
        free(got_);                                                                                \
    } while (0)

void enqueue_read(struct command c);
void enqueue_write(struct command c);
void enqueue_copy(struct command c);
void enqueue_fill(struct command c);
void *enqueue_map(cl_map_flags flags, struct command c);
void enqueue_unmap(struct command c);
void enqueue_read_image(struct command c);
void enqueue_write_image(struct command c);
void enqueue_kernel(struct command c);
void launch(const char *source, struct command c);
void enqueue_svm_copy(struct command c);
void enqueue_svm_fill(struct command c);
void enqueue_svm_map(cl_map_flags flags, struct command c);
void enqueue_svm_unmap(struct command c);

/* Memory, of N ints unless a size is given. "Counting" is 0, 1, 2, ... */
enum { SIDE = 32, HALF = BYTES / 2 };
int *numbers(int n); /* counting, on the heap, page-aligned */
int *zeros(void);
cl_mem counting(void);
cl_mem counting_with(cl_mem_flags flags);
cl_mem blank(void);
cl_mem wrap(void *host); /* CL_MEM_USE_HOST_PTR */
cl_mem part(cl_mem parent, size_t offset, size_t size);
cl_mem new_image(cl_mem_flags flags, void *host); /* SIDE by SIDE pixels of one int */
cl_mem image_on(cl_mem buffer);                   /* 1D */
int *counting_svm(cl_svm_mem_flags flags);

/* These queues are finished when the scenario returns. */
cl_command_queue second_queue(void);
cl_command_queue unordered_queue(void);
cl_command_queue foreign_queue(cl_context *new_context);
void finish_queues(void);

cl_event new_gate(void); /* a user event */
cl_platform_id this_platform(void);
cl_program new_program(const char *source); /* built */
cl_kernel from_binary(const char *source);
void poll_event(cl_event event);
void await(atomic_bool *flag);
void CL_CALLBACK raise_flag(cl_event event, cl_int status, void *flag);
void on_thread(void *(*function)(void *), void *argument);
void on_two_threads(void *(*function)(void *), void *first, void *second);

#endif
