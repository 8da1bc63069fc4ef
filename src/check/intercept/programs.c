/* Creating, building and linking programs. */
#include "check/intercept/programs.h"

#include "check/core/compilers.h"

#include "check/core/support/own_stack.h"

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

struct ck_devices ck_devices_of(cl_program handle, cl_uint count, const cl_device_id *list)
{
    if (list && count)
        return (struct ck_devices){ck_copy(list, count * sizeof(cl_device_id)), count};
    size_t size = 0;
    ck_driver.clGetProgramInfo(handle, CL_PROGRAM_DEVICES, 0, NULL, &size);
    const void **all = ck_alloc(size + 1);
    bool is_known =
        ck_driver.clGetProgramInfo(handle, CL_PROGRAM_DEVICES, size, all, NULL) == CL_SUCCESS;
    return (struct ck_devices){all, is_known ? (unsigned)(size / sizeof *all) : 0};
}

/* One call that builds or compiles. */
struct build {
    cl_program handle;
    const char *options;
    cl_uint header_count;
    const cl_program *header_handles;
    const char **header_names;

    struct ck_devices devices;
    struct ck_field source;
    struct ck_header *headers;
    struct ck_recipe recipe;
    bool is_in_use, replaces_other;
};

CK_LOCKED static struct ck_field copy_source(cl_program handle)
{
    const struct ck_program *program = ck_object_live(handle, CK_KIND_PROGRAM);
    if (!program || !program->source)
        return (struct ck_field){0};
    return (struct ck_field){ck_copy(program->source, program->source_length),
                             program->source_length};
}

static void analyse(void *data)
{
    struct build *build = data;
    ck_recipe_add(&build->recipe, ck_analyse_with_headers(build->source, build->options,
                                                          build->headers, build->header_count));
    ck_free(ck_recipe_save(&build->recipe).bytes);
}

/* Leaves the recipe empty unless all that the compiler gets is known. */
static void read_source(struct build *build)
{
    bool is_known = !ck_environment_preprocesses();
    if (build->header_count && (!build->header_handles || !build->header_names))
        return;
    build->headers = ck_alloc((build->header_count + (size_t)1) * sizeof *build->headers);
    ck_lock();
    for (cl_uint i = 0; i < build->header_count; i++) {
        build->headers[i] =
            (struct ck_header){build->header_names[i], copy_source(build->header_handles[i])};
        is_known &= build->headers[i].name && build->headers[i].text.bytes;
    }
    ck_unlock();
    if (is_known)
        ck_on_own_stack(analyse, build);
    for (cl_uint i = 0; i < build->header_count; i++)
        ck_free((void *)build->headers[i].text.bytes);
    ck_free(build->headers);
}

/* A binary may be unfinished code, on which an option about arithmetic still has its effect. */
CK_LOCKED static bool adds_arithmetic_option(const struct ck_program *program, const char *options)
{
    static const char *const arithmetic[] = {"-cl-denorms-are-zero",
                                             "-cl-fast-relaxed-math",
                                             "-cl-finite-math-only",
                                             "-cl-mad-enable",
                                             "-cl-no-signed-zeros",
                                             "-cl-unsafe-math-optimizations",
                                             "-cl-fp32-correctly-rounded-divide-sqrt"};
    for (size_t i = 0; options && i < FY_COUNT(arithmetic); i++) {
        if (!strstr(options, arithmetic[i]) ||
            (program->link_options && strstr(program->link_options, arithmetic[i])))
            continue;
        for (unsigned j = 0; j < program->input_count; j++) {
            struct ck_program_facts *facts = program->inputs[j]->facts;
            if (facts && !strstr(ck_options_of(facts), arithmetic[i]))
                return true;
        }
    }
    return false;
}

/* Before the driver is called, since the callback may create kernels. */
static void begin_build(struct build *build, cl_uint count, const cl_device_id *devices)
{
    ck_lock();
    bool is_live = ck_object_live(build->handle, CK_KIND_PROGRAM);
    build->source = copy_source(build->handle);
    ck_unlock();
    if (!is_live)
        return;
    build->devices = ck_devices_of(build->handle, count, devices);
    if (build->source.bytes)
        read_source(build);
    ck_lock();
    struct ck_program *program = ck_object_live(build->handle, CK_KIND_PROGRAM);
    build->is_in_use = program && program->object.dependents;
    if (program && !build->is_in_use) {
        program->outdated = program->signatures;
        if (build->source.bytes)
            build->replaces_other = ck_program_adopt(program, &build->recipe, build->devices);
        else if (adds_arithmetic_option(program, build->options))
            ck_program_doubt(program, build->devices);
    }
    ck_unlock();
}

/* A build that fails may leave the code of the one before it. */
static cl_int end_build(struct build *build, cl_int status)
{
    ck_lock();
    struct ck_program *program = ck_object_live(build->handle, CK_KIND_PROGRAM);
    if (program && status != CL_SUCCESS && build->replaces_other)
        ck_program_doubt(program, build->devices);
    /* Drivers should refuse to build a program that has kernels. */
    if (program && status == CL_SUCCESS && build->is_in_use && build->source.bytes &&
        !ck_keys_equal(program->recipe.key, build->recipe.key))
        ck_program_doubt(program, build->devices);
    ck_unlock();
    ck_recipe_clear(&build->recipe);
    ck_free((void *)build->source.bytes);
    ck_free((void *)build->devices.at);
    return status;
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        fy_program_callback callback, void *user)
{
    if (!callback)
        ck_may_block();
    struct build build = {program, options};
    begin_build(&build, count, devices);
    return end_build(&build,
                     ck_driver.clBuildProgram(program, count, devices, options, callback, user));
}

static cl_int CL_API_CALL compile(cl_program program, cl_uint count, const cl_device_id *devices,
                                  const char *options, cl_uint header_count,
                                  const cl_program *headers, const char **header_names,
                                  fy_program_callback callback, void *user)
{
    if (!callback)
        ck_may_block();
    struct build build = {program, options, header_count, headers, header_names};
    begin_build(&build, count, devices);
    return end_build(&build,
                     ck_driver.clCompileProgram(program, count, devices, options, header_count,
                                                headers, header_names, callback, user));
}

/* The callback may be given the program before the call returns it. */
struct linking {
    struct ck_object *context;
    struct ck_where place;
    struct ck_recipe recipe;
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
        ck_program_adopt(program, &linking->recipe, (struct ck_devices){0});
        linking->recorded = true;
    }
    linking->users -= users_done;
    if (linking->users == 0) {
        ck_recipe_clear(&linking->recipe);
        ck_unref(linking->context);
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
                                .recipe.link_options = ck_copy_text(options ? options : ""),
                                .callback = callback,
                                .user = user,
                                .users = callback ? 2 : 1};
    for (cl_uint i = 0; inputs && i < input_count; i++) {
        ck_check_handle(inputs[i], CK_KIND_PROGRAM);
        ck_recipe_link(&linking->recipe, ck_object_live(inputs[i], CK_KIND_PROGRAM));
    }
    ck_unlock();
    ck_free(ck_recipe_save(&linking->recipe).bytes);
    cl_program handle = ck_driver.clLinkProgram(context, count, devices, options, input_count,
                                                inputs, callback ? run_link_callback : NULL,
                                                callback ? linking : user, status_out);
    linked(linking, handle, 1);
    return handle;
}

void ck_hook_programs(cl_icd_dispatch *hooks)
{
    hooks->clCreateProgramWithSource = create_with_source;
    hooks->clCreateProgramWithIL = create_with_il;
    hooks->clCreateProgramWithBuiltInKernels = create_with_built_ins;
    hooks->clBuildProgram = build_program;
    hooks->clCompileProgram = compile;
    hooks->clLinkProgram = link_programs;
}
