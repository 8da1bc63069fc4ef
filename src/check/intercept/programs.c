/* Creating, building and linking programs. */
#include "check/intercept/kernels.h"

static cl_program CL_API_CALL create_with_source(cl_context context, cl_uint count,
                                                 const char **strings, const size_t *lengths,
                                                 cl_int *status_out)
{
    cl_program handle =
        ck_driver.clCreateProgramWithSource(context, count, strings, lengths, status_out);
    if (!handle)
        return NULL;
    char *source = NULL;
    size_t total = 0;
    for (cl_uint i = 0; i < count; i++) {
        size_t length = lengths && lengths[i] ? lengths[i] : strlen(strings[i]);
        source = ck_resize(source, total + length);
        memcpy(source + total, strings[i], length);
        total += length;
    }
    ck_lock();
    struct ck_program *program = ck_object_create(
        &ck_program_class, handle, ck_object_live(context, CK_KIND_CONTEXT), ck_here());
    program->source = source;
    program->source_length = total;
    ck_unlock();
    return handle;
}

static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *lengths,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *status_out)
{
    return ck_created(&ck_program_class,
                      ck_driver.clCreateProgramWithBinary(context, count, devices, lengths,
                                                          binaries, statuses, status_out),
                      context);
}

static cl_program CL_API_CALL create_with_il(cl_context context, const void *il, size_t length,
                                             cl_int *status_out)
{
    return ck_created(&ck_program_class,
                      ck_driver.clCreateProgramWithIL(context, il, length, status_out), context);
}

static cl_program CL_API_CALL create_with_built_ins(cl_context context, cl_uint count,
                                                    const cl_device_id *devices, const char *names,
                                                    cl_int *status_out)
{
    return ck_created(
        &ck_program_class,
        ck_driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, status_out),
        context);
}

static cl_int CL_API_CALL build(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, fy_program_callback callback, void *user)
{
    if (!callback)
        ck_may_block();
    ck_read_source(program, options);
    return ck_driver.clBuildProgram(program, count, devices, options, callback, user);
}

static cl_int CL_API_CALL compile(cl_program program, cl_uint count, const cl_device_id *devices,
                                  const char *options, cl_uint header_count,
                                  const cl_program *headers, const char **header_names,
                                  fy_program_callback callback, void *user)
{
    if (!callback)
        ck_may_block();
    ck_read_source(program, options);
    return ck_driver.clCompileProgram(program, count, devices, options, header_count, headers,
                                      header_names, callback, user);
}

/* The callback may be given the program before the call returns it. */
struct linking {
    struct ck_object *context;
    struct ck_where place;
    struct ck_program **inputs;
    unsigned input_count;
    fy_program_callback callback;
    void *user;
    bool recorded;
    unsigned users;
};

static void linked(struct linking *linking, cl_program handle, unsigned users_done)
{
    ck_lock();
    if (handle && !linking->recorded) {
        struct ck_program *program =
            ck_object_create(&ck_program_class, handle, linking->context, linking->place);
        ck_program_link(program, linking->inputs, linking->input_count);
        linking->recorded = true;
    }
    linking->users -= users_done;
    if (linking->users == 0) {
        for (unsigned i = 0; i < linking->input_count; i++)
            ck_unref(linking->inputs[i]);
        ck_unref(linking->context);
        ck_free(linking->inputs);
        ck_free(linking);
    }
    ck_unlock();
}

static void CL_CALLBACK run_link_callback(cl_program handle, void *data)
{
    struct linking *linking = data;
    fy_program_callback callback = linking->callback;
    void *user = linking->user;
    linked(linking, handle, 1);
    callback(handle, user);
}

static cl_program CL_API_CALL link_programs(cl_context context, cl_uint count,
                                            const cl_device_id *devices, const char *options,
                                            cl_uint input_count, const cl_program *inputs,
                                            fy_program_callback callback, void *user,
                                            cl_int *status_out)
{
    if (!callback)
        ck_may_block();
    struct linking *linking = CK_NEW(struct linking);
    ck_lock();
    *linking = (struct linking){.context = ck_ref(ck_object_live(context, CK_KIND_CONTEXT)),
                                .place = ck_here(),
                                .callback = callback,
                                .user = user,
                                .users = callback ? 2 : 1};
    for (cl_uint i = 0; inputs && i < input_count; i++) {
        ck_check_handle(inputs[i], CK_KIND_PROGRAM);
        struct ck_program *input = ck_ref(ck_object_live(inputs[i], CK_KIND_PROGRAM));
        linking->inputs = ck_resize(linking->inputs, (i + 1) * sizeof(struct ck_program *));
        if (input)
            linking->inputs[linking->input_count++] = input;
    }
    ck_unlock();
    cl_program handle = ck_driver.clLinkProgram(context, count, devices, options, input_count,
                                                inputs, callback ? run_link_callback : NULL,
                                                callback ? linking : user, status_out);
    linked(linking, handle, 1);
    return handle;
}

void ck_hook_programs(cl_icd_dispatch *hooks)
{
    hooks->clCreateProgramWithSource = create_with_source;
    hooks->clCreateProgramWithBinary = create_with_binary;
    hooks->clCreateProgramWithIL = create_with_il;
    hooks->clCreateProgramWithBuiltInKernels = create_with_built_ins;
    hooks->clBuildProgram = build;
    hooks->clCompileProgram = compile;
    hooks->clLinkProgram = link_programs;
}
