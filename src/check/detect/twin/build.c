/* From a program's source to the driver's program for one twin. */
#include "check/detect/twin/twins.h"

#include "check/report/options.h"
#include "check/report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM_FOR_OPTIONS = 256 };
enum { MOST_ROUNDS = 12 }; /* of questions, each of which may uncover more */

static const char kind[] = "twin1";

static void save_text(const struct ck_twin *twin, const char *suffix, const char *text)
{
    static atomic_uint saved;
    char path[PATH_MAX];
    if (!ck_options.twin_directory)
        return;
    mkdir(ck_options.twin_directory, 0777);
    snprintf(path, sizeof path, "%s/%.200s.%d.%u.%s", ck_options.twin_directory, twin->name,
             getpid(), saved++, suffix);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    struct ck_text all = {(char *)text, .size = strlen(text)};
    if (file < 0 || !ck_write_quietly(&all, file))
        ck_report_problem("clferry: cannot save %s: %s\n", CK_HARMLESS(path), strerror(errno));
    if (file >= 0)
        close(file);
}

static cl_program unless_failed(const struct ck_twin *twin, cl_program program, cl_int status)
{
    if (!program || status == CL_SUCCESS)
        return program;
    size_t size = 0;
    ck_driver.clGetProgramBuildInfo(program, twin->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = ck_alloc(size + 1);
    ck_driver.clGetProgramBuildInfo(program, twin->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    save_text(twin, "log", log);
    ck_free(log);
    ck_driver.clReleaseProgram(program);
    return NULL;
}

/* For ck_free. Some drivers print warnings where the program's own output goes. */
static char *options_for(const struct ck_twin *twin, const char *given)
{
    char *options = ck_alloc(strlen(given) + ROOM_FOR_OPTIONS);
    char *end = stpcpy(stpcpy(options, given), " -w");
    if (twin->text->looks_up && !twin->knows_svm)
        end = stpcpy(end, " -D_CK_NO_SVM");
    if (twin->quirks.vectoriser_crashes)
        end = stpcpy(end, " -D_CK_NO_VECTORISER");
    if (twin->quirks.miscompiles_tails)
        end = stpcpy(end, " -D_CK_HIDES_BRANCHES");
    for (unsigned i = 0; twin->text->masks_local_ids && twin->largest_group[0] && i < CK_DIMENSIONS;
         i++)
        end += sprintf(end, " -D_CK_LOCAL_MASK%u=%zu", i, twin->largest_group[i] - 1);
    if (twin->register_limit && !strstr(given, "-cl-nv-maxrregcount"))
        sprintf(end, " -cl-nv-maxrregcount=%u", twin->register_limit);
    return options;
}

static cl_program make(const struct ck_twin *twin, const char *text, const char *given, bool links)
{
    cl_program program = ck_driver.clCreateProgramWithSource(twin->context, 1, &text, NULL, NULL);
    if (!program)
        return NULL;
    char *options = options_for(twin, given);
    cl_int status = links ? ck_driver.clBuildProgram(program, 1, &twin->device, options, NULL, NULL)
                          : ck_driver.clCompileProgram(program, 1, &twin->device, options, 0, NULL,
                                                       NULL, NULL, NULL);
    ck_free(options);
    return unless_failed(twin, program, status);
}

cl_program ck_build_text(const struct ck_twin *twin, const char *text, const char *options)
{
    return make(twin, text, options, true);
}

static const char *options_of(const struct ck_twin *twin, size_t unit)
{
    return ck_inputs_of(twin->recipe.units[unit]->facts)->option_text;
}

static cl_program compile_and_link(const struct ck_twin *twin)
{
    cl_uint count = 0;
    cl_program *objects = ck_alloc(twin->recipe.unit_count * sizeof(cl_program));
    while (count < twin->recipe.unit_count &&
           (objects[count] = make(twin, twin->text->units[count], options_of(twin, count), false)))
        count++;
    cl_int status = CL_SUCCESS;
    cl_program program = NULL;
    if (count == twin->recipe.unit_count)
        program =
            ck_driver.clLinkProgram(twin->context, 1, &twin->device, twin->recipe.link_options,
                                    count, objects, NULL, NULL, &status);
    while (count)
        ck_driver.clReleaseProgram(objects[--count]);
    ck_free(objects);
    return unless_failed(twin, program, status);
}

static struct ck_key key_of(const struct ck_twin *twin, struct ck_key key)
{
    const char *link_options = twin->recipe.link_options;
    if (link_options)
        ck_key_add(&key, link_options, strlen(link_options));
    for (size_t i = 0; i < twin->text->unit_count; i++) {
        ck_key_add(&key, twin->text->units[i], strlen(twin->text->units[i]));
        char *options = options_for(twin, options_of(twin, i));
        ck_key_add(&key, options, strlen(options));
        ck_free(options);
    }
    return key;
}

static cl_program load_binary(const struct ck_twin *twin, const struct ck_key *key)
{
    size_t size = 0;
    unsigned char *binary = ck_cache_load(kind, key, &size);
    if (!binary)
        return NULL;
    cl_program program = ck_driver.clCreateProgramWithBinary(
        twin->context, 1, &twin->device, &size, &(const unsigned char *){binary}, NULL, NULL);
    ck_free(binary);
    char *options = options_for(twin, options_of(twin, 0));
    if (program)
        program =
            unless_failed(twin, program,
                          ck_driver.clBuildProgram(program, 1, &twin->device, options, NULL, NULL));
    ck_free(options);
    return program;
}

/* A program from source has a binary for each device of its context, and only ours is built. */
static void store_binary(cl_program program, const struct ck_key *key)
{
    size_t bytes = 0;
    if (ck_driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, 0, NULL, &bytes) || !bytes)
        return;
    size_t count = bytes / sizeof(size_t);
    size_t *sizes = ck_alloc(bytes);
    unsigned char **binaries = ck_alloc(count * sizeof *binaries);
    ck_driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, bytes, sizes, NULL);
    size_t built = 0;
    size_t built_count = 0;
    for (size_t i = 0; i < count; i++) {
        binaries[i] = ck_alloc(sizes[i] + 1);
        built = sizes[i] ? i : built;
        built_count += sizes[i] > 0;
    }
    if (built_count == 1 && !ck_driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES,
                                                        count * sizeof *binaries, binaries, NULL))
        ck_cache_store(kind, key, binaries[built], sizes[built]);
    for (size_t i = 0; i < count; i++)
        ck_free(binaries[i]);
    ck_free(binaries);
    ck_free(sizes);
}

static bool has_kernel(const struct ck_twin *twin, cl_program program)
{
    cl_kernel kernel = ck_driver.clCreateKernel(program, twin->name, NULL);
    if (kernel)
        ck_driver.clReleaseKernel(kernel);
    return kernel;
}

/* Returns whether the text turned out to assume what is not so. */
static bool build_text(struct ck_twin *twin, struct ck_key compiler)
{
    struct ck_key key = key_of(twin, compiler);
    for (size_t i = 0; i < twin->text->unit_count; i++)
        save_text(twin, "cl", twin->text->units[i]);
    cl_program program = !twin->quirks.compiles_again_for_binaries ? load_binary(twin, &key) : NULL;
    bool is_new = !program;
    if (is_new && twin->recipe.link_options)
        program = compile_and_link(twin);
    else if (is_new)
        program = ck_build_text(twin, twin->text->units[0], options_of(twin, 0));
    if (program && !has_kernel(twin, program)) {
        ck_driver.clReleaseProgram(program);
        return true;
    }
    if (program && is_new && !twin->quirks.compiles_again_for_binaries)
        store_binary(program, &key);
    twin->program = program;
    return false;
}

static void write_text(struct ck_twin *twin, struct ck_key compiler)
{
    size_t count = twin->recipe.unit_count;
    struct ck_twin_source *sources = ck_alloc(count * sizeof *sources);
    for (size_t i = 0; i < count; i++)
        sources[i] = (struct ck_twin_source){ck_inputs_of(twin->recipe.units[i]->facts),
                                             ck_known_macros(compiler, options_of(twin, i))};
    ck_twin_free(twin->text);
    twin->text = ck_twin_write(
        sources, count,
        (struct ck_twin_request){twin->name, twin->may_be_deep, twin->quirks.miscompiles_tails});
    for (size_t i = 0; i < count; i++)
        ck_free(sources[i].driver_macros);
    ck_free(sources);
}

static bool ask(const struct ck_twin *twin, struct ck_key compiler)
{
    for (size_t i = 0; i < twin->recipe.unit_count; i++) {
        size_t first = 0;
        while (strcmp(options_of(twin, first), options_of(twin, i)) != 0)
            first++;
        if (first == i &&
            !ck_ask_about_macros(twin, compiler, options_of(twin, i), twin->text->questions))
            return false;
    }
    return true;
}

static void write_and_build(struct ck_twin *twin, struct ck_key compiler)
{
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        twin->reason = CK_UNCHECKED_COMPILER;
        write_text(twin, compiler);
        enum ck_twin_outcome outcome = twin->text->outcome;
        if (outcome == CK_TWIN_SHARES_VARIABLES)
            twin->reason = CK_UNCHECKED_SHARES_VARIABLES;
        else if (outcome == CK_TWIN_NOT_UNDERSTOOD)
            twin->reason = CK_UNCHECKED_NOT_UNDERSTOOD;
        bool must_ask = outcome == CK_TWIN_WRITTEN ? build_text(twin, compiler)
                                                   : outcome == CK_TWIN_HAS_QUESTIONS;
        if (!must_ask || !twin->text->questions || !ask(twin, compiler))
            break;
    }
}

void ck_twin_build(struct ck_twin *twin)
{
    struct ck_key compiler = ck_compiler_key(twin->device);
    cl_ulong bytes = 0;
    ck_driver.clGetDeviceInfo(twin->device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    twin->device_bytes = bytes;
    twin->may_be_deep =
        ck_options.kernel_checks == CK_ALL_CHECKS ||
        (ck_options.kernel_checks == CK_ALL_WHERE_TRIED && twin->quirks.builds_deep_twins);
    write_and_build(twin, compiler);
    /* Bounds ask less of the rewriter and of the compiler. */
    if (!twin->program && twin->text->is_deep) {
        twin->may_be_deep = false;
        write_and_build(twin, compiler);
    }
    ck_twin_drop_units(twin->text);
}
