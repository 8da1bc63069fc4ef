/* Kernels, and the arguments that are set on them. */
#ifndef CK_KERNELS_H
#define CK_KERNELS_H

#include "check/core/model/memory.h"
#include "check/core/model/programs.h"

/* What is known of one kernel function. Its names are never freed. */
struct ck_signature {
    const char *name;
    unsigned count;
    struct ck_param_facts *params;
    struct ck_param_facts indirect;
    struct ck_kernel_access (
        *where)[CK_ACCESS_KINDS]; /* of each parameter, and last of `indirect` */
    struct ck_term *terms;        /* NULL without source */
    bool may_wait;
    bool from_source;
    struct ck_signature *next;
};

enum ck_argument_kind {
    CK_ARGUMENT_UNSET,
    CK_ARGUMENT_NOTHING, /* local memory, NULL, or a handle that is not known */
    CK_ARGUMENT_OBJECT,
    CK_ARGUMENT_SVM,
    CK_ARGUMENT_DEVICE_ADDRESS,
    CK_ARGUMENT_VALUE,
};

struct ck_argument {
    enum ck_argument_kind kind;
    struct ck_object *object;
    uintptr_t address; /* or a handle that is not known */
    void *value;
    size_t size;
    union { /* the driver's function that took the address */
        cl_int(CL_API_CALL *of_pointer)(cl_kernel, cl_uint, const void *);
        cl_int(CL_API_CALL *of_address)(cl_kernel, cl_uint, cl_ulong);
    } setter;
    struct ck_where set;
    unsigned thread; /* that set it, until that thread launches the kernel */
    /* Another thread's value that this one replaced before that thread could launch. */
    struct ck_where overwritten;
    unsigned overwritten_thread;
};

/* The lists of addresses that clSetKernelExecInfo declares. */
enum ck_declared { CK_DECLARED_SVM, CK_DECLARED_USM, CK_DECLARED_ON_DEVICE, CK_DECLARED_LISTS };
extern const cl_kernel_exec_info ck_declaring_names[CK_DECLARED_LISTS];
/* Of cl_intel_unified_shared_memory, whose flags are in the order of enum ck_usm. */
enum { CK_FIRST_INDIRECT_FLAG = 0x4200 };

struct ck_addresses {
    uintptr_t *at;
    size_t count;
};

struct ck_kernel {
    struct ck_object object;
    struct ck_signature *signature;
    struct ck_argument *arguments;
    struct ck_addresses declared[CK_DECLARED_LISTS];
    /* What its latest launch does through each parameter, and through other addresses. */
    struct ck_access *accesses, indirect;
    struct ck_ndrange decided_for; /* zero once an argument that they depend on has changed */
    bool reaches_all[CK_USM_KINDS];
    bool system_svm_refused;
    unsigned creator, last_setter; /* threads */
};

extern const struct ck_class ck_kernel_class;

struct ck_signature *ck_signature_find(const struct ck_program *program, const char *name);
struct ck_signature *ck_signature_from_source(struct ck_program *program,
                                              const struct ck_kernel_facts *facts);
/* With nothing known of its parameters. */
struct ck_signature *ck_signature_create(struct ck_program *program, const char *name,
                                         unsigned count);
void ck_signature_free(struct ck_signature *signature);

CK_LOCKED struct ck_kernel *ck_kernel_create(const void *handle, struct ck_object *program,
                                             struct ck_signature *signature,
                                             struct ck_where created);
CK_LOCKED void ck_kernel_copy_state(struct ck_kernel *to, const struct ck_kernel *from);
/* Takes `kind`, `object`, `address`, `size`, `set` and `thread` from `given`, and copies its value.
 */
CK_LOCKED void ck_kernel_set_argument(struct ck_kernel *kernel, unsigned index,
                                      const struct ck_argument *given);
/* Brings `accesses` and `indirect` up to date, for a launch with the present arguments. */
CK_LOCKED void ck_kernel_decide(struct ck_kernel *kernel, const struct ck_ndrange *range);
void ck_kernel_launched(struct ck_kernel *kernel, unsigned thread);
void ck_kernel_declare(struct ck_kernel *kernel, enum ck_declared list, const void *pointers,
                       size_t count);

#endif
