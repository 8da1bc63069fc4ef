/* Kernel arguments: their flags, aliases, lifetimes and layouts. */
#include "check/detect/kernel/kernel.h"

#include "check/core/model/device_addresses.h"

static struct ck_phrase name_of(const struct ck_kernel *kernel, unsigned index)
{
    return ck_argument_text(kernel->signature->name, index, kernel->signature->params[index].name);
}

CK_LOCKED static void at_argument(const struct ck_command *command, unsigned index)
{
    ck_at_command("enqueued", &command->origin);
    ck_at("argument set", command->kernel->arguments[index].set);
}

CK_LOCKED static bool judge_flag(const struct ck_command *command, const struct ck_use *use,
                                 cl_mem_flags flag)
{
    if (!(use->memory->flags & flag))
        return false;
    bool writes = flag == CL_MEM_READ_ONLY;
    enum ck_certainty access = writes ? use->writes : use->reads;
    ck_find(writes ? CK_KERNEL_WRITES_READ_ONLY : CK_KERNEL_READS_WRITE_ONLY,
            ck_severity_if(access == CK_SURELY), "%s %s%s%s " CK_LABEL ", which is %s",
            ck_actor(&command->origin, use).text, access == CK_SURELY ? "" : "may ",
            writes ? "write" : "read", access == CK_SURELY ? "s" : "", CK_LABEL_OF(use->view.label),
            writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
    at_argument(command, (unsigned)use->argument);
    ck_at_access(writes ? &use->write : &use->read, writes);
    ck_at_creation(&use->view.label);
    ck_fix("create it with CL_MEM_READ_WRITE at @2: the flag is about what kernels do");
    return true;
}

void ck_judge_access_flags(struct ck_command *command, enum ck_certainty least)
{
    for (unsigned i = 0; command->kernel && i < command->use_count; i++) {
        struct ck_use *use = &command->uses[i];
        if (use->argument < 0 || use->broke_flags)
            continue;
        use->broke_flags = (use->writes >= least && judge_flag(command, use, CL_MEM_READ_ONLY)) ||
                           (use->reads >= least && judge_flag(command, use, CL_MEM_WRITE_ONLY));
    }
}

CK_LOCKED static void judge_alignment(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_param_facts *param = &command->kernel->signature->params[use->argument];
    const struct ck_argument *argument = &command->kernel->arguments[use->argument];
    uintptr_t address =
        use->view.type == CK_SVM ? argument->address : use->memory->host + use->view.extent.begin;
    if (!use->memory->host || use->view.type == CK_IMAGE ||
        argument->kind == CK_ARGUMENT_DEVICE_ADDRESS || !param->type_alignment ||
        address % param->type_alignment == 0)
        return;
    ck_find(use->view.type == CK_SVM ? CK_SVM_ARG_MISALIGNED : CK_HOSTPTR_MISALIGNED,
            ck_severity_if(ck_use_touches(use) == CK_SURELY),
            "%s points to %s, which needs %zu-byte alignment, but its address in " CK_LABEL
            " is %zu off",
            name_of(command->kernel, (unsigned)use->argument).text,
            param->type ? param->type : "a type", param->type_alignment,
            CK_LABEL_OF(use->view.label), address % param->type_alignment);
    at_argument(command, (unsigned)use->argument);
    ck_at_use(use);
    ck_at_creation(&use->view.label);
    ck_fix("align the memory to %zu bytes, or use vload and vstore", param->type_alignment);
}

CK_LOCKED static void judge_alias(const struct ck_command *command, const struct ck_use *a,
                                  const struct ck_use *b)
{
    if (a->memory->root != b->memory->root || a->view.type == CK_SVM || b->view.type == CK_SVM ||
        !fy_spans_meet(a->view.extent, b->view.extent))
        return;
    const struct ck_use *writer = a->writes > b->writes ? a : b;
    if (a->memory == b->memory || writer->writes < CK_SOMETIMES)
        return;
    bool image = a->view.type == CK_IMAGE || b->view.type == CK_IMAGE;
    ck_find(image ? CK_IMAGE_BUFFER_ALIAS : CK_SUBBUFFER_ALIAS_RACE,
            ck_severity_if(writer->writes == CK_SURELY &&
                           ck_use_touches(writer == a ? b : a) == CK_SURELY),
            "%s %s " CK_LABEL ", and through argument %d it %s " CK_LABEL ", which overlaps that",
            ck_actor(&command->origin, a).text, ck_verb(a), CK_LABEL_OF(a->view.label), b->argument,
            ck_verb(b), CK_LABEL_OF(b->view.label));
    at_argument(command, (unsigned)a->argument);
    ck_at("argument set", command->kernel->arguments[b->argument].set);
    ck_at_creation(&a->view.label);
    ck_at_creation(&b->view.label);
    ck_at_use(a);
    ck_at_use(b);
    ck_fix("pass one object and offsets into it, or objects that do not overlap");
}

CK_LOCKED static void judge_image_qualifiers(const struct ck_command *command, unsigned index)
{
    const struct ck_kernel *kernel = command->kernel;
    const struct ck_param_facts *params = kernel->signature->params;
    for (unsigned i = 0; params[index].image_access && i < index; i++) {
        if (kernel->arguments[i].object != kernel->arguments[index].object ||
            !params[i].image_access || params[i].image_access == params[index].image_access)
            continue;
        const struct ck_label *label = &kernel->arguments[i].object->label;
        ck_find(CK_IMAGE_ARG_ALIAS, ck_by_arguments(CK_ERROR),
                CK_LABEL " is %s and also its argument %u, with another access qualifier",
                CK_LABEL_OF(*label), name_of(kernel, index).text, i);
        at_argument(command, index);
        ck_at("argument set", kernel->arguments[i].set);
        ck_at_creation(label);
        ck_fix("write to a second image, or pass it once as read_write");
    }
}

CK_LOCKED static void report_released(const struct ck_command *command, unsigned index,
                                      const struct ck_object *object, bool certain)
{
    ck_find(CK_ARG_RELEASED_BEFORE_ENQUEUE, ck_by_arguments(ck_severity_if(certain)),
            "%s is " CK_LABEL ", which has been released; kernels do not retain their arguments",
            name_of(command->kernel, index).text, CK_LABEL_OF(object->label));
    ck_at_command("enqueued", &command->origin);
    ck_at("released", object->released);
    ck_at("argument set", command->kernel->arguments[index].set);
    ck_at_creation(&object->label);
    ck_fix("move the release at @1 after @0");
}

CK_LOCKED static void judge_released(const struct ck_command *command, unsigned index)
{
    const struct ck_object *object = command->kernel->arguments[index].object;
    if (!object->references && !(object->lent && ck_object_is_alive(object)))
        report_released(command, index, object, !ck_object_is_alive(object));
}

/* Any address may be passed, so long as the kernel does not follow it. */
CK_LOCKED static void judge_device_address(const struct ck_command *command, unsigned index)
{
    const struct ck_kernel *kernel = command->kernel;
    size_t touches = fy_max(kernel->accesses[index].reads, kernel->accesses[index].writes);
    const struct ck_memory *buffer =
        ck_device_address_find(kernel->object.context, kernel->arguments[index].address).buffer;
    if (buffer && !ck_object_is_alive(&buffer->object) && touches >= CK_SOMETIMES)
        report_released(command, index, &buffer->object, touches == CK_SURELY);
}

CK_LOCKED static void judge_handles_in_value(const struct ck_command *command, unsigned index)
{
    const struct ck_signature *signature = command->kernel->signature;
    const struct ck_argument *argument = &command->kernel->arguments[index];
    /* Unless the kernel follows some address, the bits may be an integer or stale padding. */
    if (signature->indirect.reads < CK_SOMETIMES && signature->indirect.writes < CK_SOMETIMES)
        return;
    for (size_t at = 0; at + sizeof(cl_mem) <= argument->size; at += sizeof(cl_mem)) {
        const void *word;
        memcpy(&word, (const char *)argument->value + at, sizeof word);
        const struct ck_object *object = ck_object_live(word, CK_KIND_MEMORY);
        if (!object)
            continue;
        ck_find(CK_HANDLE_IN_STRUCT, CK_WARNING,
                "%s holds the cl_mem of " CK_LABEL
                " at byte %zu, which is no address on the device",
                name_of(command->kernel, index).text, CK_LABEL_OF(object->label), at);
        at_argument(command, index);
        ck_at_creation(&object->label);
        ck_fix("pass it as an argument of its own, or use SVM and declare the pointer");
        return;
    }
}

CK_LOCKED static void judge_overwritten(const struct ck_command *command, unsigned index)
{
    const struct ck_argument *argument = &command->kernel->arguments[index];
    ck_find(CK_KERNEL_SET_ENQUEUE_RACE, ck_by_arguments(CK_WARNING),
            "another thread changed %s between this thread's setting it and its launch",
            name_of(command->kernel, index).text);
    ck_at_command("enqueued", &command->origin);
    ck_at("changed", argument->set);
    ck_at("argument set", argument->overwritten);
    ck_fix("give each thread its own cl_kernel, or hold a lock from @2 until after @0");
}

void ck_judge_arguments(const struct ck_command *command, unsigned thread)
{
    const struct ck_kernel *kernel = command->kernel;
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        if (kernel->arguments[i].overwritten_thread == thread)
            judge_overwritten(command, i);
        if (kernel->arguments[i].kind == CK_ARGUMENT_VALUE) {
            judge_handles_in_value(command, i);
        } else if (kernel->arguments[i].kind == CK_ARGUMENT_OBJECT) {
            judge_released(command, i);
            judge_image_qualifiers(command, i);
        } else if (kernel->arguments[i].kind == CK_ARGUMENT_DEVICE_ADDRESS) {
            judge_device_address(command, i);
        }
    }
    for (unsigned i = 0; i < command->use_count && command->uses[i].argument >= 0; i++) {
        judge_alignment(command, &command->uses[i]);
        for (unsigned j = 0; j < i; j++)
            judge_alias(command, &command->uses[j], &command->uses[i]);
    }
}

void ck_judge_argument_value(const struct ck_kernel *kernel, unsigned index,
                             const struct ck_argument *argument)
{
    const struct ck_param_facts *param = &kernel->signature->params[index];
    if (param->kind != CK_PARAM_VALUE || argument->kind != CK_ARGUMENT_VALUE)
        return;
    if (param->unportable_member)
        ck_find(CK_STRUCT_LAYOUT, CK_WARNING, "%s holds \"%s\", whose size the host cannot know",
                name_of(kernel, index).text, param->unportable_member);
    else if (param->type_bytes && param->type_bytes != argument->size)
        ck_find(CK_STRUCT_LAYOUT, CK_WARNING, "%s takes %zu bytes on the device, but was given %zu",
                name_of(kernel, index).text, param->type_bytes, argument->size);
    else
        return;
    ck_at("argument set", argument->set);
    ck_at_creation(&kernel->object.label);
    ck_fix("pass the matching cl_ type at @0; in a struct, use fixed-width members, aligned alike "
           "on both sides");
}
