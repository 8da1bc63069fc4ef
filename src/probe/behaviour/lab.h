/* What an experiment works with. A call that the driver refuses ends the process (result.h), so
 * nothing here returns an error. */
#ifndef PROBE_LAB_H
#define PROBE_LAB_H

#include "probe/behaviour/result.h"
#include "probe/devices.h"

enum { SAMPLE_BYTES = 64 * 1024, MOST_BELONGINGS = 256 };

/* A context of one device, with an in-order queue. */
struct lab {
    const struct device *device;
    cl_context context;
    cl_command_queue queue;
    cl_program common; /* built on first need */
    struct lab *other; /* the second context of an experiment on a pair of devices */
    struct belonging {
        enum { OWN_BUFFER, OWN_KERNEL, OWN_SVM, OWN_HOST } kind;
        void *handle;
    } belongings[MOST_BELONGINGS];
    size_t belonging_count;
    cl_kernel copy;
    cl_mem scratch;
};

/* ---- Objects, which last until lab_tidy ---- */

void lab_open(struct lab *lab, const struct device *device);
void lab_tidy(struct lab *lab);
void lab_close(struct lab *lab);

/* Whole pages, holding the seed's pattern. */
void *lab_host(struct lab *lab, size_t size, uint64_t seed);
cl_mem lab_buffer(struct lab *lab, cl_mem_flags flags, size_t size, void *host);
cl_mem lab_filled_buffer(struct lab *lab, cl_mem_flags flags, size_t size, uint64_t seed);
void lab_release_early(struct lab *lab, cl_mem buffer);
void *lab_svm(struct lab *lab, cl_svm_mem_flags flags, size_t size);

/* The source's kernel k, built with the first of the NULL-terminated options that works. */
cl_kernel lab_kernel(struct lab *lab, const char *source, const char *const *options);
/* copy_bytes(from, to), copy_vectors(from, to) of uint4, or keep_busy(out). */
cl_kernel lab_common_kernel(struct lab *lab, const char *name);

/* ---- Commands ---- */

void lab_set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);
void lab_launch(struct lab *lab, cl_kernel kernel, size_t items);
void lab_finish(struct lab *lab);
/* These three return when the command is complete. */
void *lab_map(struct lab *lab, cl_mem buffer, cl_map_flags flags, size_t size);
void lab_unmap(struct lab *lab, cl_mem buffer, void *view);
void lab_read(struct lab *lab, cl_mem buffer, size_t size, void *to);

/* ---- Evidence: patterns without a zero byte, each made from a seed that is used once ---- */

enum sight { SIGHT_NEW, SIGHT_OLD, SIGHT_MIXED };

uint64_t new_seed(void);
enum sight sight_of(const void *bytes, size_t size, uint64_t new_data, uint64_t old_data);
/* "new", "old" or "mixed". */
const char *sight_name(enum sight sight);

/* A kernel stores the pattern in the buffer's first SAMPLE_BYTES, and is waited for. */
void lab_kernel_stores(struct lab *lab, cl_mem buffer, uint64_t seed);
/* What a kernel reads there. */
enum sight lab_kernel_sees(struct lab *lab, cl_mem buffer, uint64_t new_data, uint64_t old_data);
/* A control: gives up unless a kernel reads that pattern there. */
void lab_confirm(struct lab *lab, cl_mem buffer, uint64_t seed);

#endif
