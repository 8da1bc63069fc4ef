/* The source of binaries. When a program asks for its binaries, their recipe is stored under a hash
 * of each, and a program that is made from those bytes gets the recipe back. */
#include "check/intercept/programs.h"

#include "check/core/cache.h"
#include "check/core/compilers.h"
#include "check/report/journal.h"
#include "check/report/options.h"
#include "check/report/run.h"
#include "check/report/table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its number is the version of what ck_recipe_save writes. */
#define KIND "source1"

struct binary {
    cl_device_id device;
    const unsigned char *bytes;
    size_t size;
};

static struct ck_table made_here; /* binaries that this process has asked for */

/* The same source means something else to another device or compiler, or under other options. */
static struct ck_key key_of(struct binary binary)
{
    struct ck_key key = ck_compiler_key(binary.device);
    ck_key_add(&key, binary.bytes, binary.size);
    return key;
}

/* An empty file in the run's directory tells the other processes. NULL without a launcher. */
static char *mark_of(const struct ck_key *key)
{
    const char *run = ck_run_variable(CK_RUN_VARIABLE);
    if (!run)
        return NULL;
    size_t size = strlen(run) + 64;
    char *path = ck_alloc(size);
    snprintf(path, size, "%s/binary-%016" PRIx64 "%016" PRIx64, run, key->high, key->low);
    return path;
}

static void note_made(const struct ck_key *key)
{
    ck_table_add(&made_here, key->low, &made_here);
    char *mark = mark_of(key);
    if (mark)
        mknod(mark, S_IFREG | S_IRUSR, 0);
    ck_free(mark);
}

static bool was_made_in_this_run(const struct ck_key *key)
{
    char *mark = mark_of(key);
    bool made = ck_table_find(&made_here, key->low) || (mark && access(mark, F_OK) == 0);
    ck_free(mark);
    return made;
}

static bool is_built(cl_program handle, cl_device_id device)
{
    cl_build_status status = CL_BUILD_NONE;
    ck_driver.clGetProgramBuildInfo(handle, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                    NULL);
    return status == CL_BUILD_SUCCESS;
}

static struct ck_row saved_recipe(cl_program handle)
{
    ck_lock();
    const struct ck_program *program = ck_object_live(handle, CK_KIND_PROGRAM);
    bool is_wanted = program && program->input_count && ck_options.cache_directory;
    struct ck_recipe recipe = is_wanted ? ck_recipe_copy(&program->recipe) : (struct ck_recipe){0};
    ck_unlock();
    struct ck_row saved = ck_recipe_save(&recipe);
    ck_recipe_clear(&recipe);
    return saved;
}

static void remember(cl_program handle, struct ck_devices devices, const size_t *sizes,
                     unsigned char *const *binaries)
{
    struct ck_row saved = saved_recipe(handle);
    for (unsigned i = 0; i < devices.count; i++) {
        struct binary binary = {(cl_device_id)devices.at[i], binaries[i], sizes[i]};
        if (!binary.bytes || !binary.size)
            continue;
        struct ck_key key = key_of(binary);
        if (ck_options.rebuild)
            note_made(&key);
        if (saved.bytes && is_built(handle, binary.device))
            ck_cache_store(KIND, &key, saved.bytes, saved.size);
    }
    ck_free(saved.bytes);
}

static bool query_sizes(cl_program handle, size_t *sizes, size_t count)
{
    size_t given = 0;
    return ck_driver.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
                                      &given) == CL_SUCCESS &&
           given == count * sizeof *sizes;
}

/* Sizes that are the same before and after are those that the driver has written. */
static cl_int query_binaries(cl_program handle, size_t room, void *binaries, size_t *size_out)
{
    struct ck_devices devices = ck_devices_of(handle, 0, NULL);
    size_t *before = ck_alloc((2 * (size_t)devices.count + 1) * sizeof *before);
    size_t *after = before + devices.count;
    bool is_sized = devices.count && room / sizeof(void *) >= devices.count &&
                    query_sizes(handle, before, devices.count);
    cl_int status =
        ck_driver.clGetProgramInfo(handle, CL_PROGRAM_BINARIES, room, binaries, size_out);
    if (status == CL_SUCCESS && is_sized && query_sizes(handle, after, devices.count) &&
        memcmp(before, after, devices.count * sizeof *before) == 0)
        remember(handle, devices, after, binaries);
    ck_free(before);
    ck_free((void *)devices.at);
    return status;
}

static cl_int CL_API_CALL query_program(cl_program handle, cl_program_info name, size_t room,
                                        void *value, size_t *size_out)
{
    if (name == CL_PROGRAM_BINARIES && value && (ck_options.cache_directory || ck_options.rebuild))
        return query_binaries(handle, room, value, size_out);
    cl_int status = ck_driver.clGetProgramInfo(handle, name, room, value, size_out);
    if (name == CL_PROGRAM_CONTEXT && value && status == CL_SUCCESS)
        ck_lend(value);
    return status;
}

/* Keeps in `recipe` only what all the binaries were made from. Returns false for a binary that
 * building again may give a source. */
static bool recall(struct binary binary, bool is_first, struct ck_recipe *recipe)
{
    if (!ck_options.cache_directory && !ck_options.rebuild)
        return false;
    struct ck_key key = key_of(binary);
    struct ck_field saved = {0};
    char *bytes = ck_cache_load(KIND, &key, &saved.size);
    saved.bytes = bytes;
    struct ck_recipe found = bytes ? ck_recipe_restore(saved) : (struct ck_recipe){0};
    ck_free(bytes);
    bool is_known = found.unit_count > 0;
    if (is_first)
        *recipe = ck_recipe_copy(&found);
    else if (!ck_keys_equal(found.key, recipe->key))
        ck_recipe_clear(recipe);
    ck_recipe_clear(&found);
    return is_known || (ck_options.rebuild && was_made_in_this_run(&key));
}

static cl_program CL_API_CALL create_with_binary(cl_context context, cl_uint count,
                                                 const cl_device_id *devices, const size_t *sizes,
                                                 const unsigned char **binaries, cl_int *statuses,
                                                 cl_int *status_out)
{
    cl_program handle = ck_driver.clCreateProgramWithBinary(context, count, devices, sizes,
                                                            binaries, statuses, status_out);
    if (!handle)
        return NULL;
    struct ck_recipe recipe = {0};
    bool is_refused = false;
    for (cl_uint i = 0; i < count; i++) {
        struct binary binary = {devices[i], binaries[i], binaries[i] ? sizes[i] : 0};
        if (recall(binary, i == 0, &recipe) || !ck_options.rebuild)
            continue;
        is_refused = true;
        if (statuses)
            statuses[i] = CL_INVALID_BINARY;
    }
    if (is_refused) {
        ck_recipe_clear(&recipe);
        ck_driver.clReleaseProgram(handle);
        ck_explain_failure("--rebuild refuses a binary whose source is not known");
        *status_out = CL_INVALID_BINARY;
        return NULL;
    }
    ck_lock();
    struct ck_program *program = ck_object_create(
        &ck_program_class, handle, ck_object_live(context, CK_KIND_CONTEXT), ck_here());
    ck_program_adopt(program, &recipe, (struct ck_devices){(const void *const *)devices, count});
    ck_unlock();
    return handle;
}

void ck_hook_binaries(cl_icd_dispatch *hooks)
{
    hooks->clCreateProgramWithBinary = create_with_binary;
    hooks->clGetProgramInfo = query_program;
}
