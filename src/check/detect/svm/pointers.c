/* Addresses that reach a kernel without the driver having been told. */
#include "check/detect/svm/svm.h"

#include "check/core/model/blind_spots.h"
#include "check/core/model/device_addresses.h"

#include <stdio.h>

struct passed {
    uintptr_t address;
    const struct ck_use *container; /* the memory that it lies in, or NULL */
    int argument;                   /* that it came through, or -1 */
    bool doubtful;
};

struct survey {
    const struct ck_command *command;
    bool explained; /* some address that the kernel could be following is declared */
    struct passed undeclared, freed, system;
};

CK_LOCKED static void consider(struct survey *survey, struct passed passed)
{
    const struct ck_svm *svm = ck_svm_at(passed.address);
    struct passed *kind = NULL;
    if (svm && !svm->freed.stack &&
        (svm->reached == survey->command->launch || survey->command->reaches_all[svm->usm]))
        survey->explained = true;
    else if (svm && !svm->freed.stack)
        kind = &survey->undeclared;
    else if (svm && svm->is_quarantined && !passed.container)
        kind = &survey->freed;
    else if (ck_device_address_find(survey->command->kernel->object.context, passed.address).buffer)
        survey->explained |= survey->command->kernel->declared[CK_DECLARED_ON_DEVICE].count > 0;
    else if (!passed.doubtful && ck_is_heap(passed.address))
        kind = &survey->system;
    if (kind && (!kind->address || kind->doubtful))
        *kind = passed;
}

CK_LOCKED static void survey_launch(struct survey *survey)
{
    const struct ck_command *command = survey->command;
    for (unsigned i = 0; i < command->kernel->signature->count; i++) {
        const struct ck_argument *argument = &command->kernel->arguments[i];
        size_t size = argument->kind == CK_ARGUMENT_VALUE ? argument->size : 0;
        for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
            struct passed passed = {.argument = (int)i};
            memcpy(&passed.address, (const char *)argument->value + at, sizeof(uintptr_t));
            consider(survey, passed);
        }
    }
    for (const struct ck_use *use = command->uses; use < command->uses + command->use_count;
         use++) {
        const struct ck_stored_pointers *all = ck_pointers_stored_in(use->memory->root);
        for (unsigned i = 0; all && use->reads && i < all->count; i++) {
            const struct ck_stored_pointer *stored = &all->at[i];
            if (fy_spans_meet(use->view.extent,
                              (struct fy_span){stored->offset, stored->offset + 1}))
                consider(survey, (struct passed){stored->address, use, use->argument,
                                                 stored->doubtful || ck_blind_spots.commands});
        }
    }
}

static struct ck_phrase route_of(const struct ck_command *command, struct passed passed)
{
    struct ck_phrase route;
    const struct ck_signature *signature = command->kernel->signature;
    if (!passed.container)
        return ck_argument_text(signature->name, (unsigned)passed.argument,
                                signature->params[passed.argument].name);
    snprintf(route.text, sizeof route.text, CK_LABEL ", which kernel %s reads,",
             CK_LABEL_OF(passed.container->view.label), signature->name);
    return route;
}

CK_LOCKED static void at_route(const struct ck_command *command, struct passed passed)
{
    ck_at_command("enqueued", &command->origin);
    if (passed.argument >= 0)
        ck_at("argument set", command->kernel->arguments[passed.argument].set);
    const struct ck_svm *svm = ck_svm_at(passed.address);
    if (svm && svm->freed.stack)
        ck_at("freed", svm->freed);
    if (svm)
        ck_at_creation(&svm->memory->view.label);
}

/* `index` is that of an argument, or their count for the accesses through other addresses. */
CK_LOCKED static void at_access(const struct ck_command *command, unsigned index,
                                const struct ck_access *access)
{
    bool writes = access->writes > access->reads;
    ck_at_access(&command->kernel->signature->where[index][writes ? CK_WRITING : CK_READING],
                 writes);
}

CK_LOCKED static void judge_indirect(const struct ck_command *command)
{
    const struct ck_access *indirect = &command->kernel->indirect;
    size_t follows = fy_max(indirect->reads, indirect->writes);
    if (follows == CK_NEVER || (follows == CK_UNKNOWN && !ck_svm_allocations.count))
        return;
    struct survey survey = {command};
    survey_launch(&survey);
    bool system_svm = command->queue->system_svm && !command->kernel->system_svm_refused;
    bool unexplained = !survey.explained && follows >= CK_SOMETIMES;
    if (survey.undeclared.address && command->kernel_has_twin)
        return;
    if (survey.undeclared.address) {
        bool certain = unexplained && follows == CK_SURELY && !survey.undeclared.doubtful &&
                       !(system_svm && survey.system.address);
        const struct ck_svm *target = ck_svm_at(survey.undeclared.address);
        ck_find(target->usm ? CK_USM_INDIRECT_UNDECLARED : CK_SVM_INDIRECT_UNDECLARED,
                ck_severity_if(certain),
                "%s holds an address in " CK_LABEL ", which is neither an argument nor declared%s",
                route_of(command, survey.undeclared).text, CK_LABEL_OF(target->memory->view.label),
                certain ? "" : "; that is an error if the kernel follows it");
        at_route(command, survey.undeclared);
        at_access(command, command->kernel->signature->count, indirect);
        ck_fix("before @0, list every such allocation in one call of clSetKernelExecInfo with "
               "CL_KERNEL_EXEC_INFO_%s",
               target->usm ? "USM_PTRS_INTEL" : "SVM_PTRS");
    } else if (survey.freed.address && unexplained) {
        ck_find(CK_SVM_USE_AFTER_FREE, CK_WARNING, "%s holds an address in freed SVM",
                route_of(command, survey.freed).text);
        at_route(command, survey.freed);
        at_access(command, command->kernel->signature->count, indirect);
        ck_fix("free it only after its last use has ended");
    } else if (survey.system.address && unexplained && !system_svm && !ck_blind_spots.allocations) {
        ck_find(CK_SVM_SYSTEM_POINTER, CK_WARNING,
                "%s holds an address from malloc, which this kernel cannot follow on this device",
                route_of(command, survey.system).text);
        at_route(command, survey.system);
        at_access(command, command->kernel->signature->count, indirect);
        ck_fix("allocate it with clSVMAlloc, and declare it with clSetKernelExecInfo");
    }
}

CK_LOCKED static void judge_direct(const struct ck_command *command, unsigned index)
{
    const struct ck_signature *signature = command->kernel->signature;
    const struct ck_param_facts *param = &signature->params[index];
    uintptr_t address = command->kernel->arguments[index].address;
    const struct ck_access *access = &command->kernel->accesses[index];
    size_t touches = fy_max(access->reads, access->writes);
    /* A pointer may stand just past the end of its allocation. */
    if (touches == CK_NEVER || (!ck_svm_at(address) && ck_live_svm_at(address - 1)))
        return;
    if (ck_blind_spots.arguments)
        return;
    if (ck_svm_at(address)) {
        ck_judge_svm_range(command, (struct fy_span){address, address + 1}, true);
    } else if (!command->queue->system_svm && !ck_blind_spots.allocations) {
        ck_find(CK_SVM_SYSTEM_POINTER, ck_severity_if(touches == CK_SURELY),
                "%s is not in an SVM allocation, and the device has no system SVM",
                ck_argument_text(signature->name, index, param->name).text);
        at_route(command, (struct passed){address, NULL, (int)index});
        at_access(command, index, access);
        ck_fix("allocate the memory that is passed at @1 with clSVMAlloc");
    }
}

void ck_judge_svm_pointers(const struct ck_command *command)
{
    for (unsigned i = 0; i < command->kernel->signature->count; i++) {
        if (command->kernel->arguments[i].kind == CK_ARGUMENT_SVM)
            judge_direct(command, i);
    }
    judge_indirect(command);
}
