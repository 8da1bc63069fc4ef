#include "check/core/model/kernels.h"

#include "check/core/model/blind_spots.h"
#include "check/core/support/names.h"

CK_LOCKED static void forget_arguments(struct ck_object *object)
{
    struct ck_kernel *kernel = (struct ck_kernel *)object;
    for (unsigned i = 0; i < kernel->signature->count; i++)
        ck_kernel_set_argument(kernel, i, &(struct ck_argument){CK_ARGUMENT_UNSET});
    for (unsigned i = 0; i < FY_COUNT(kernel->declared); i++)
        ck_kernel_declare(kernel, i, NULL, 0);
}

CK_LOCKED static void finalise_kernel(struct ck_object *object)
{
    struct ck_kernel *kernel = (struct ck_kernel *)object;
    forget_arguments(object);
    ck_free(kernel->arguments);
    ck_free(kernel->accesses);
}

const struct ck_class ck_kernel_class = {CK_KIND_KERNEL, "kernel", sizeof(struct ck_kernel),
                                         forget_arguments, finalise_kernel};

const cl_kernel_exec_info ck_declaring_names[] = {
    CL_KERNEL_EXEC_INFO_SVM_PTRS, 0x4203, /* of cl_intel_unified_shared_memory */
    0x5002,                               /* of cl_ext_buffer_device_address */
};

struct ck_signature *ck_signature_find(const struct ck_program *program, const char *name)
{
    for (struct ck_signature *at = program->signatures; at != program->outdated; at = at->next) {
        if (strcmp(at->name, name) == 0)
            return at;
    }
    return NULL;
}

struct ck_signature *ck_signature_create(struct ck_program *program, const char *name,
                                         unsigned count)
{
    static const struct ck_param_facts unknown = {
        .reads = CK_UNKNOWN, .writes = CK_UNKNOWN, .atomics = CK_ATOMICS_UNKNOWN};
    struct ck_signature *signature = CK_NEW(struct ck_signature);
    *signature = (struct ck_signature){.name = ck_name(name),
                                       .count = count,
                                       .params = ck_alloc(count * sizeof unknown),
                                       .indirect = unknown,
                                       .where = ck_alloc((count + 1) * sizeof *signature->where),
                                       .next = program->signatures};
    for (unsigned i = 0; i < count; i++)
        signature->params[i] = unknown;
    program->signatures = signature;
    return signature;
}

void ck_signature_free(struct ck_signature *signature)
{
    ck_free(signature->params);
    ck_free(signature->where);
    ck_free(signature->terms);
    ck_free(signature);
}

static struct ck_param_facts lasting(struct ck_param_facts param)
{
    param.name = ck_name(param.name);
    param.type = ck_name(param.type);
    param.unportable_member = ck_name(param.unportable_member);
    memset(param.where, 0, sizeof param.where);
    return param;
}

struct ck_signature *ck_signature_from_source(struct ck_program *program,
                                              const struct ck_kernel_facts *facts)
{
    unsigned count = (unsigned)facts->param_count;
    struct ck_signature *signature = ck_signature_create(program, facts->name, count);
    for (unsigned i = 0; i < count; i++)
        signature->params[i] = lasting(facts->params[i]);
    signature->indirect = lasting(facts->indirect);
    signature->terms = ck_copy_terms(facts);
    signature->may_wait = facts->may_wait;
    signature->from_source = true;
    return signature;
}

struct ck_kernel *ck_kernel_create(const void *handle, struct ck_object *program,
                                   struct ck_signature *signature, struct ck_where created)
{
    struct ck_kernel *kernel = ck_object_create(&ck_kernel_class, handle, program, created);
    kernel->signature = signature;
    kernel->arguments = ck_alloc(signature->count * sizeof *kernel->arguments);
    kernel->accesses = ck_alloc(signature->count * sizeof *kernel->accesses);
    return kernel;
}

void ck_kernel_copy_state(struct ck_kernel *to, const struct ck_kernel *from)
{
    for (unsigned i = 0; i < from->signature->count; i++) {
        ck_kernel_set_argument(to, i, &from->arguments[i]);
        to->arguments[i].thread = 0;
    }
    for (unsigned i = 0; i < FY_COUNT(from->declared); i++)
        ck_kernel_declare(to, i, from->declared[i].at, from->declared[i].count);
    memcpy(to->reaches_all, from->reaches_all, sizeof to->reaches_all);
    to->system_svm_refused = from->system_svm_refused;
}

static bool same_value(const struct ck_argument *a, const struct ck_argument *b)
{
    return a->kind == b->kind && a->object == b->object && a->address == b->address &&
           a->size == b->size &&
           (a->kind != CK_ARGUMENT_VALUE || memcmp(a->value, b->value, a->size) == 0);
}

void ck_kernel_set_argument(struct ck_kernel *kernel, unsigned index,
                            const struct ck_argument *given)
{
    struct ck_argument *argument = &kernel->arguments[index];
    struct ck_argument old = *argument;
    if (kernel->decided_for.dimensions && kernel->signature->params[index].is_tested &&
        !same_value(&old, given))
        kernel->decided_for.dimensions = 0;
    if (old.thread && old.thread != given->thread && !same_value(&old, given)) {
        old.overwritten = old.set;
        old.overwritten_thread = old.thread;
    } else if (old.overwritten_thread == given->thread) {
        old.overwritten_thread = 0;
    }
    kernel->last_setter = given->thread;
    *argument = *given;
    argument->overwritten = old.overwritten;
    argument->overwritten_thread = old.overwritten_thread;
    if (given->kind == CK_ARGUMENT_VALUE) {
        void *room =
            old.value && old.size == given->size ? old.value : ck_resize(old.value, given->size);
        argument->value = memcpy(room, given->value, given->size);
    } else {
        ck_free(old.value);
        argument->value = NULL;
    }
    ck_ref(argument->object);
    ck_unref(old.object);
}

CK_LOCKED static const void *value_of(const void *context, size_t index, size_t size)
{
    const struct ck_argument *argument = &((const struct ck_kernel *)context)->arguments[index];
    bool is_known = argument->kind == CK_ARGUMENT_VALUE && argument->size == size;
    return is_known && !ck_blind_spots.arguments ? argument->value : NULL;
}

CK_LOCKED static struct ck_access access_of(const struct ck_kernel *kernel,
                                            const struct ck_param_facts *param)
{
    struct ck_launch_values launch = {&kernel->decided_for, value_of, kernel};
    struct ck_access access = ck_access_in_launch(kernel->signature->terms, param, &launch);
    if (!ck_blind_spots.arguments)
        return access;
    /* The pointer may have been replaced by another. */
    return (struct ck_access){access.reads > CK_UNKNOWN ? access.reads - 1 : access.reads,
                              access.writes > CK_UNKNOWN ? access.writes - 1 : access.writes};
}

void ck_kernel_decide(struct ck_kernel *kernel, const struct ck_ndrange *range)
{
    const struct ck_signature *signature = kernel->signature;
    /* What is known of a kernel without source grows as its launches are observed. */
    if (signature->terms && !ck_blind_spots.arguments &&
        memcmp(range, &kernel->decided_for, sizeof *range) == 0)
        return;
    kernel->decided_for = *range;
    for (unsigned i = 0; i < signature->count; i++)
        kernel->accesses[i] = access_of(kernel, &signature->params[i]);
    kernel->indirect = access_of(kernel, &signature->indirect);
}

void ck_kernel_launched(struct ck_kernel *kernel, unsigned thread)
{
    /* A value that has been launched is no longer waiting for its own thread. */
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        struct ck_argument *argument = &kernel->arguments[i];
        if (argument->thread == thread || !argument->overwritten_thread)
            argument->thread = 0;
        if (argument->overwritten_thread == thread)
            argument->overwritten_thread = 0;
    }
}

void ck_kernel_declare(struct ck_kernel *kernel, enum ck_declared list, const void *pointers,
                       size_t count)
{
    ck_free(kernel->declared[list].at);
    kernel->declared[list].at = count ? ck_copy(pointers, count * sizeof(uintptr_t)) : NULL;
    kernel->declared[list].count = count;
}
