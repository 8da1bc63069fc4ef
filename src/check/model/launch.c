/* From a kernel's arguments and what is known of its code to the memory that a launch uses. */
#include "check/model/command.h"

#include "check/model/host_memory.h"

static enum ck_certainty weaker(enum ck_certainty a, enum ck_certainty b)
{
    return a < b ? a : b;
}

/* Where the code is not known, the program's own flags are taken at their word. */
static void apply_flags(struct ck_use *use)
{
    cl_mem_flags flags = use->memory->flags;
    if (use->writes == CK_UNKNOWN && (flags & CL_MEM_READ_ONLY))
        use->writes = CK_NEVER;
    if (use->reads == CK_UNKNOWN && (flags & CL_MEM_WRITE_ONLY))
        use->reads = CK_NEVER;
}

static void narrow_to_items(struct ck_use *use, size_t element, struct ck_span items)
{
    struct ck_span bytes = {use->pointed_at, use->view.extent.end};
    size_t elements = (bytes.end - bytes.begin) / element;
    if (items.begin >= fy_min(items.end, elements))
        return;
    bytes.end = bytes.begin + fy_min(items.end, elements) * element;
    bytes.begin += items.begin * element;
    use->bytes = ck_region_of(bytes);
    use->pointed_at = bytes.begin;
    use->precision = CK_AT_MOST;
}

/* Finds the end of the global ids that pass the kernel's bounds check, if it has one. */
static bool find_limit(const struct ck_kernel *kernel, size_t *limit)
{
    struct ck_items items = kernel->signature->items;
    *limit = items.which == CK_ITEMS_BELOW_NUMBER ? items.limit : SIZE_MAX;
    if (items.which != CK_ITEMS_BELOW_ARGUMENT)
        return items.which != CK_SOME_ITEMS;
    const struct ck_argument *argument = &kernel->arguments[items.limit];
    int64_t wide = -1;
    int32_t narrow = -1;
    if (argument->kind == CK_ARGUMENT_VALUE && argument->size == sizeof wide)
        memcpy(&wide, argument->value, sizeof wide);
    else if (argument->kind == CK_ARGUMENT_VALUE && argument->size == sizeof narrow)
        memcpy(&narrow, argument->value, sizeof narrow);
    *limit = (size_t)(wide < 0 ? narrow : wide);
    /* What a negative one means depends on the types that it is compared in. */
    return wide >= 0 || narrow >= 0;
}

static void apply_limit(struct ck_use *use, const struct ck_param_facts *param,
                        struct ck_span items, size_t limit)
{
    size_t passing = limit > items.begin ? limit - items.begin : 0;
    use->reads_first &= passing > 0;
    if (use->precision != CK_AT_MOST || param->by_parts)
        return;
    size_t elements = fy_min(passing, use->bytes.width / param->type_bytes);
    use->is_counted = true;
    use->counted =
        (struct ck_span){use->pointed_at, use->pointed_at + elements * param->type_bytes};
}

static void add_argument(struct ck_command *command, unsigned index, struct ck_memory *memory,
                         size_t pointed_at, struct ck_span items)
{
    const struct ck_signature *signature = command->kernel->signature;
    const struct ck_param_facts *param = &signature->params[index];
    struct ck_use use =
        ck_use_of(memory, ck_region_of(memory->view.extent), param->reads, param->writes);
    use.pointed_at = pointed_at;
    use.precision = CK_SOMEWHERE;
    use.atomics = param->atomics;
    use.plain_access = param->plain_access;
    use.reads_first = param->reads_first;
    use.may_wait = signature->may_wait;
    use.argument = (int)index;
    use.argument_name = param->name;

    /* An address within an SVM argument may reach the kernel in other ways too. */
    const struct ck_param_facts *indirect = &signature->indirect;
    bool linked = memory->root->svm && (indirect->reads || indirect->writes);
    if (linked && indirect->writes && !use.writes)
        use.writes = CK_UNKNOWN;
    if (linked && indirect->reads && !use.reads)
        use.reads = CK_UNKNOWN;
    if (linked && indirect->atomics > use.atomics)
        use.atomics = indirect->atomics;
    if (!linked && param->by_global_id && param->type_bytes && memory->view.type != CK_IMAGE)
        narrow_to_items(&use, param->type_bytes, items);
    size_t limit;
    if (find_limit(command->kernel, &limit))
        apply_limit(&use, param, items, limit);
    apply_flags(&use);
    if (ck_use_touches(&use))
        ck_command_use(command, use);
    if (memory->root->svm)
        memory->root->svm->reached = command->launch;
}

static void add_declared(struct ck_command *command, struct ck_svm *svm)
{
    const struct ck_signature *signature = command->kernel->signature;
    const struct ck_param_facts *indirect = &signature->indirect;
    /* Which of the allocations an indirect access reaches is not known. */
    enum ck_certainty limit =
        command->kernel->declared[0].count + command->kernel->declared[1].count == 1 ? CK_SURELY
                                                                                     : CK_SOMETIMES;
    enum ck_certainty touches =
        indirect->reads > indirect->writes ? indirect->reads : indirect->writes;
    struct ck_use use = ck_use_of(svm->memory, ck_region_of(svm->memory->view.extent),
                                  weaker(touches, limit), weaker(indirect->writes, CK_SOMETIMES));
    use.pointed_at = SIZE_MAX;
    use.precision = CK_SOMEWHERE;
    use.atomics = indirect->atomics;
    use.may_wait = signature->may_wait;
    if (svm->memory->flags & CL_MEM_READ_ONLY)
        use.writes = CK_NEVER;
    if (touches)
        ck_command_use(command, use);
    svm->reached = command->launch;
}

void ck_command_launch(struct ck_command *command, struct ck_kernel *kernel, struct ck_span items)
{
    static uint64_t launches;
    command->kernel = ck_hold(kernel);
    command->launch = ++launches;
    command->origin.kernel = kernel->signature->name;
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        const struct ck_argument *argument = &kernel->arguments[i];
        struct ck_memory *memory = (struct ck_memory *)argument->object;
        struct ck_svm *svm = NULL;
        if (argument->kind == CK_ARGUMENT_SVM)
            svm = ck_live_svm_at(argument->address);
        if (svm)
            add_argument(command, i, svm->memory, argument->address - svm->range.begin, items);
        else if (argument->kind == CK_ARGUMENT_OBJECT && ck_object_is_alive(argument->object) &&
                 argument->object->class->kind == CK_KIND_MEMORY && memory->view.type != CK_OPAQUE)
            add_argument(command, i, memory, memory->view.extent.begin, items);
    }
    for (unsigned list = 0; list < FY_COUNT(kernel->declared); list++) {
        for (size_t i = 0; i < kernel->declared[list].count; i++) {
            struct ck_svm *svm = ck_live_svm_at(kernel->declared[list].at[i]);
            if (svm && svm->reached != command->launch)
                add_declared(command, svm);
        }
    }
    memcpy(command->reaches_all, kernel->reaches_all, sizeof command->reaches_all);
}
