/* Kernels and their arguments. */
#include "check/intercept/kernels.h"

static cl_kernel record_kernel(cl_kernel handle, cl_program program)
{
    struct ck_signature *signature = handle ? ck_signature_of(handle, program) : NULL;
    ck_lock();
    struct ck_object *parent = ck_object_live(program, CK_KIND_PROGRAM);
    struct ck_object *previous = handle ? ck_object_find(handle) : NULL;
    if (signature && parent)
        ck_kernel_create(handle, parent, signature, ck_here())->creator = ck_this_thread()->number;
    else if (previous)
        ck_object_unlist(previous);
    ck_unlock();
    return handle;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *status_out)
{
    return record_kernel(ck_driver.clCreateKernel(program, name, status_out), program);
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint room, cl_kernel *kernels,
                                         cl_uint *count_out)
{
    cl_uint count = 0;
    count_out = count_out ? count_out : &count;
    cl_int status = ck_driver.clCreateKernelsInProgram(program, room, kernels, count_out);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < fy_min(room, *count_out); i++)
        record_kernel(kernels[i], program);
    return status;
}

/* For a call that changes or copies the kernel. Returns it with a ck_ref, or NULL. */
CK_LOCKED static struct ck_kernel *enter_unlocking(cl_kernel handle)
{
    struct ck_kernel *kernel = ck_ref(ck_object_live(handle, CK_KIND_KERNEL));
    if (kernel)
        CK_TELL_UNLOCKING(object_entered_unlocking, (&kernel->object));
    return kernel;
}

static struct ck_kernel *enter(cl_kernel handle)
{
    ck_lock();
    struct ck_kernel *kernel = enter_unlocking(handle);
    ck_unlock();
    return kernel;
}

/* Returns whether the call's effect is to be recorded. */
CK_TAKES_LOCK static bool lock_and_leave(struct ck_kernel *kernel, cl_int status)
{
    ck_lock();
    if (kernel)
        CK_TELL(object_left, (&kernel->object));
    return kernel && status == CL_SUCCESS && ck_object_is_alive(&kernel->object);
}

CK_GIVES_UP_LOCK static cl_int unref_and_unlock(struct ck_kernel *kernel, cl_int status)
{
    ck_unref(kernel);
    ck_unlock();
    return status;
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel handle, cl_int *status_out)
{
    struct ck_kernel *source = enter(handle);
    cl_kernel clone = ck_driver.clCloneKernel(handle, status_out);
    struct ck_object *previous = NULL;
    if (lock_and_leave(source, *status_out) && clone) {
        struct ck_kernel *kernel =
            ck_kernel_create(clone, source->object.parent, source->signature, ck_here());
        kernel->creator = ck_this_thread()->number;
        ck_kernel_copy_state(kernel, source);
    } else if (clone && (previous = ck_object_find(clone))) {
        ck_object_unlist(previous);
    }
    unref_and_unlock(source, CL_SUCCESS);
    return clone;
}

static enum ck_kind kind_taken_by(enum ck_param_kind kind)
{
    if (kind == CK_PARAM_POINTER || kind == CK_PARAM_IMAGE)
        return CK_KIND_MEMORY;
    return kind == CK_PARAM_SAMPLER ? CK_KIND_SAMPLER : CK_KIND_NONE;
}

/* Without a kernel's source, a value that equals a live handle is taken for it. */
CK_LOCKED static void classify(const struct ck_param_facts *param, struct ck_argument *argument)
{
    const void *handle = NULL;
    if (argument->value && argument->size == sizeof handle && param->kind != CK_PARAM_VALUE)
        memcpy(&handle, argument->value, sizeof handle);
    enum ck_kind kind = kind_taken_by(param->kind);
    if (handle && kind)
        ck_check_handle(handle, kind);
    struct ck_object *object = handle ? ck_object_find(handle) : NULL;
    enum ck_kind found = object && !object->foreign ? object->class->kind : CK_KIND_NONE;
    if (found == CK_KIND_MEMORY || found == CK_KIND_SAMPLER) {
        if (!kind)
            ck_check_handle(handle, found);
        argument->object = ck_object_live(handle, found);
        argument->kind = argument->object ? CK_ARGUMENT_OBJECT : CK_ARGUMENT_NOTHING;
    } else {
        argument->kind = argument->value && !kind ? CK_ARGUMENT_VALUE : CK_ARGUMENT_NOTHING;
    }
    if (argument->kind == CK_ARGUMENT_NOTHING)
        argument->address = (uintptr_t)handle;
}

static cl_int CL_API_CALL set_argument(cl_kernel handle, cl_uint index, size_t size,
                                       const void *value)
{
    const struct ck_thread *thread = ck_this_thread();
    struct ck_argument argument = {
        .value = (void *)value, .size = size, .set = thread->place, .thread = thread->number};
    ck_lock();
    struct ck_kernel *kernel = enter_unlocking(handle);
    bool known = kernel && index < kernel->signature->count;
    if (known) {
        classify(&kernel->signature->params[index], &argument);
        CK_TELL(argument_given, (kernel, index, &argument));
    }
    ck_ref(argument.object);
    ck_unlock();
    *thread->runner = CK_DRIVER_QUEUEING;
    cl_int status = ck_driver.clSetKernelArg(handle, index, size, value);
    if (lock_and_leave(kernel, status) && known)
        ck_kernel_set_argument(kernel, index, &argument);
    ck_unref(argument.object);
    return unref_and_unlock(kernel, status);
}

static cl_int leave_with_address(struct ck_kernel *kernel, cl_int status, cl_uint index,
                                 struct ck_argument argument)
{
    argument.kind = argument.address ? argument.kind : CK_ARGUMENT_NOTHING;
    argument.set = ck_here();
    argument.thread = ck_this_thread()->number;
    if (lock_and_leave(kernel, status) && index < kernel->signature->count)
        ck_kernel_set_argument(kernel, index, &argument);
    return unref_and_unlock(kernel, status);
}

cl_int ck_set_pointer_argument(cl_int(CL_API_CALL *real)(cl_kernel, cl_uint, const void *),
                               cl_kernel handle, cl_uint index, const void *pointer)
{
    struct ck_kernel *kernel = enter(handle);
    struct ck_argument argument = {CK_ARGUMENT_SVM, .address = (uintptr_t)pointer,
                                   .setter.of_pointer = real};
    return leave_with_address(kernel, real(handle, index, pointer), index, argument);
}

cl_int ck_set_device_address_argument(cl_int(CL_API_CALL *real)(cl_kernel, cl_uint, cl_ulong),
                                      cl_kernel handle, cl_uint index, cl_ulong address)
{
    struct ck_kernel *kernel = enter(handle);
    struct ck_argument argument = {CK_ARGUMENT_DEVICE_ADDRESS, .address = (uintptr_t)address,
                                   .setter.of_address = real};
    return leave_with_address(kernel, real(handle, index, address), index, argument);
}

static cl_int CL_API_CALL set_svm_argument(cl_kernel handle, cl_uint index, const void *pointer)
{
    return ck_set_pointer_argument(ck_driver.clSetKernelArgSVMPointer, handle, index, pointer);
}

static void record_exec_info(struct ck_kernel *kernel, cl_kernel_exec_info name, size_t size,
                             const void *value)
{
    for (unsigned list = 0; list < CK_DECLARED_LISTS; list++) {
        if (name == ck_declaring_names[list])
            ck_kernel_declare(kernel, list, value, value ? size / sizeof(void *) : 0);
    }
    unsigned kind = CK_USM_HOST + name - CK_FIRST_INDIRECT_FLAG;
    if (value && name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)
        kernel->system_svm_refused = !*(const cl_bool *)value;
    else if (value && kind >= CK_USM_HOST && kind < CK_USM_KINDS)
        kernel->reaches_all[kind] = *(const cl_bool *)value;
}

static cl_int CL_API_CALL set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size,
                                        const void *value)
{
    struct ck_kernel *kernel = enter(handle);
    cl_int status = ck_driver.clSetKernelExecInfo(handle, name, size, value);
    if (lock_and_leave(kernel, status))
        record_exec_info(kernel, name, size, value);
    return unref_and_unlock(kernel, status);
}

void ck_hook_kernels(cl_icd_dispatch *hooks)
{
    hooks->clCreateKernel = create_kernel;
    hooks->clCreateKernelsInProgram = create_kernels;
    hooks->clCloneKernel = clone_kernel;
    hooks->clSetKernelArg = set_argument;
    hooks->clSetKernelArgSVMPointer = set_svm_argument;
    hooks->clSetKernelExecInfo = set_exec_info;
}
