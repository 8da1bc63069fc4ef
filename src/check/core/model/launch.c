/* From a kernel's arguments and what is known of its code to the memory that a launch uses. */
#include "check/core/model/command.h"

#include "check/core/model/device_addresses.h"
#include "check/core/model/svm.h"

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

static void narrow_to_items(struct ck_use *use, size_t element, struct fy_span items)
{
    struct fy_span bytes = {use->pointed_at, use->view.extent.end};
    size_t elements = (bytes.end - bytes.begin) / element;
    if (items.begin >= fy_min(items.end, elements))
        return;
    bytes.end = bytes.begin + fy_min(items.end, elements) * element;
    bytes.begin += items.begin * element;
    use->bytes = ck_region_of(bytes);
    use->pointed_at = bytes.begin;
    use->precision = CK_AT_MOST;
}

/* Notes which of the elements are known to be used, once bounds checks have had their say. */
static void count_elements(struct ck_use *use, size_t element, struct fy_span items,
                           const struct ck_access *access)
{
    size_t elements = use->bytes.width / element;
    size_t first = fy_min(access->first_id - items.begin, elements);
    size_t end = fy_min(access->end_id - items.begin, elements);
    use->is_counted = true;
    use->counted =
        (struct fy_span){use->pointed_at + first * element, use->pointed_at + end * element};
}

CK_LOCKED static void add_argument(struct ck_command *command, unsigned index,
                                   struct ck_memory *memory, size_t pointed_at)
{
    const struct ck_kernel *kernel = command->kernel;
    const struct ck_signature *signature = kernel->signature;
    const struct ck_param_facts *param = &signature->params[index];
    const struct ck_access *access = &kernel->accesses[index];
    const struct ck_ndrange *range = &kernel->decided_for;
    struct fy_span items = {range->offset[0], range->offset[0] + range->global[0]};
    struct ck_use use =
        ck_use_of(memory, ck_region_of(memory->view.extent), access->reads, access->writes);
    use.pointed_at = pointed_at;
    use.precision = CK_SOMEWHERE;
    use.is_aimed = param->is_shifted;
    use.atomics = param->atomics;
    use.plain_access = param->plain_access;
    use.reads_first = access->reads_first;
    use.may_wait = signature->may_wait;
    use.argument = (int)index;
    use.argument_name = param->name;
    use.read = signature->where[index][use.reads_first ? CK_READING_FIRST : CK_READING];
    use.write = signature->where[index][CK_WRITING];

    /* An address within such an argument may reach the kernel in other ways too. */
    const struct ck_access *indirect = &kernel->indirect;
    bool reachable = (memory->root->svm || memory->root->has_device_address) &&
                     (indirect->reads || indirect->writes);
    if (reachable && indirect->writes && !use.writes)
        use.writes = CK_UNKNOWN;
    if (reachable && indirect->reads && !use.reads)
        use.reads = CK_UNKNOWN;
    if (reachable && signature->indirect.atomics > use.atomics)
        use.atomics = signature->indirect.atomics;
    if (!reachable && param->by_global_id && param->type_bytes && memory->view.type != CK_IMAGE)
        narrow_to_items(&use, param->type_bytes, items);
    if (use.precision == CK_AT_MOST && !param->by_parts && access->first_id < access->end_id)
        count_elements(&use, param->type_bytes, items, access);
    apply_flags(&use);
    if (ck_use_touches(&use))
        ck_command_use(command, use);
    if (memory->root->svm)
        memory->root->svm->reached = command->launch;
}

CK_LOCKED static void add_declared(struct ck_command *command, struct ck_memory *memory)
{
    const struct ck_kernel *kernel = command->kernel;
    const struct ck_access *indirect = &kernel->indirect;
    size_t declared = 0;
    for (size_t list = 0; list < CK_DECLARED_LISTS; list++)
        declared += kernel->declared[list].count;
    /* Which of the allocations an indirect access reaches is not known. */
    enum ck_certainty limit = declared == 1 ? CK_SURELY : CK_SOMETIMES;
    enum ck_certainty touches =
        indirect->reads > indirect->writes ? indirect->reads : indirect->writes;
    struct ck_use use = ck_use_of(memory, ck_region_of(memory->view.extent), weaker(touches, limit),
                                  weaker(indirect->writes, CK_SOMETIMES));
    use.pointed_at = SIZE_MAX;
    use.precision = CK_SOMEWHERE;
    use.atomics = kernel->signature->indirect.atomics;
    use.may_wait = kernel->signature->may_wait;
    const struct ck_kernel_access *where = kernel->signature->where[kernel->signature->count];
    use.read = where[CK_READING];
    use.write = where[CK_WRITING];
    if (memory->flags & CL_MEM_READ_ONLY)
        use.writes = CK_NEVER;
    if (touches)
        ck_command_use(command, use);
    if (memory->svm)
        memory->svm->reached = command->launch;
}

static bool is_judged(const struct ck_memory *memory)
{
    return memory && ck_object_is_alive(&memory->object) &&
           memory->object.class->kind == CK_KIND_MEMORY && memory->view.type != CK_OPAQUE;
}

CK_LOCKED static void add_pointer(struct ck_command *command, unsigned index)
{
    const struct ck_argument *argument = &command->kernel->arguments[index];
    struct ck_addressed target = {0};
    if (argument->kind == CK_ARGUMENT_SVM) {
        struct ck_svm *svm = ck_live_svm_at(argument->address);
        if (svm)
            add_argument(command, index, svm->memory, argument->address - svm->range.begin);
    } else if (argument->kind == CK_ARGUMENT_DEVICE_ADDRESS) {
        target = ck_device_address_find(command->kernel->object.context, argument->address);
    } else if (argument->kind == CK_ARGUMENT_OBJECT) {
        target.buffer = (struct ck_memory *)argument->object;
    }
    if (is_judged(target.buffer))
        add_argument(command, index, target.buffer,
                     target.buffer->view.extent.begin + target.offset);
}

CK_LOCKED static void add_declared_address(struct ck_command *command, enum ck_declared list,
                                           uintptr_t address)
{
    if (list != CK_DECLARED_ON_DEVICE) {
        struct ck_svm *svm = ck_live_svm_at(address);
        if (svm && svm->reached != command->launch)
            add_declared(command, svm->memory);
        return;
    }
    struct ck_memory *buffer =
        ck_device_address_find(command->kernel->object.context, address).buffer;
    if (is_judged(buffer))
        add_declared(command, buffer);
}

void ck_command_launch(struct ck_command *command, struct ck_kernel *kernel,
                       const struct ck_ndrange *range)
{
    static uint64_t launches;
    command->kernel = ck_ref(kernel);
    command->launch = ++launches;
    command->origin.kernel = kernel->signature->name;
    ck_kernel_decide(kernel, range);
    for (unsigned i = 0; i < kernel->signature->count; i++)
        add_pointer(command, i);
    for (unsigned list = 0; list < CK_DECLARED_LISTS; list++) {
        for (size_t i = 0; i < kernel->declared[list].count; i++)
            add_declared_address(command, list, kernel->declared[list].at[i]);
    }
    memcpy(command->reaches_all, kernel->reaches_all, sizeof command->reaches_all);
}
