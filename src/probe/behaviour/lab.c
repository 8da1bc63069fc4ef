#include "probe/behaviour/lab.h"

#include "base/error.h"
#include "base/numbers.h"
#include "probe/pattern.h"

#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Bytes, so that any alignment is legal. keep_busy's state is never zero, which the compiler cannot
 * know; its loop is short because llvmpipe cuts long ones off. */
static const char common_source[] =
    "kernel void copy_bytes(global const uchar *from, global uchar *to)\n"
    "{ to[get_global_id(0)] = from[get_global_id(0)]; }\n"
    "kernel void copy_vectors(global const uint4 *from, global uint4 *to)\n"
    "{ to[get_global_id(0)] = from[get_global_id(0)]; }\n"
    "kernel void keep_busy(global uint *out)\n"
    "{\n"
    "    uint state = (uint)get_global_id(0) + 1;\n"
    "    for (int i = 0; i < 4096; i++) {\n"
    "        state ^= state << 13; state ^= state >> 17; state ^= state << 5;\n"
    "    }\n"
    "    if (state == 0 || get_global_id(0) == 0) *out = state;\n"
    "}\n";

static void *keep(struct lab *lab, struct belonging belonging)
{
    assert(lab->belonging_count < MOST_BELONGINGS);
    lab->belongings[lab->belonging_count++] = belonging;
    return belonging.handle;
}

void lab_open(struct lab *lab, const struct device *device)
{
    cl_int status;
    *lab = (struct lab){.device = device};
    lab->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    must(status, "clCreateContext");
    lab->queue = clCreateCommandQueue(lab->context, device->id, 0, &status);
    must(status, "clCreateCommandQueue");
}

void lab_tidy(struct lab *lab)
{
    lab_finish(lab);
    size_t kept = 0;
    for (size_t i = 0; i < lab->belonging_count; i++) {
        struct belonging belonging = lab->belongings[i];
        if (belonging.kind == OWN_BUFFER && belonging.handle)
            MUST(clReleaseMemObject, belonging.handle);
        else if (belonging.kind == OWN_KERNEL)
            MUST(clReleaseKernel, belonging.handle);
        else if (belonging.kind == OWN_SVM)
            clSVMFree(lab->context, belonging.handle);
        else if (belonging.kind == OWN_HOST) /* a driver may use it for a while after a release */
            lab->belongings[kept++] = belonging;
    }
    lab->belonging_count = kept;
    lab->copy = NULL;
    lab->scratch = NULL;
}

void lab_close(struct lab *lab)
{
    if (lab->common)
        clReleaseProgram(lab->common);
    clReleaseCommandQueue(lab->queue);
    clReleaseContext(lab->context);
    for (size_t i = 0; i < lab->belonging_count; i++)
        free(lab->belongings[i].handle);
}

static void *new_pattern(size_t size, uint64_t seed)
{
    void *bytes = aligned_alloc(FY_PAGE_BYTES, fy_round_up(size, FY_PAGE_BYTES));
    if (!bytes)
        result_give_up("failed", "The host is out of memory.");
    pattern_fill(bytes, size, seed);
    return bytes;
}

void *lab_host(struct lab *lab, size_t size, uint64_t seed)
{
    return keep(lab, (struct belonging){OWN_HOST, new_pattern(size, seed)});
}

cl_mem lab_buffer(struct lab *lab, cl_mem_flags flags, size_t size, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(lab->context, flags, size, host, &status);
    must(status, "clCreateBuffer");
    return keep(lab, (struct belonging){OWN_BUFFER, buffer});
}

cl_mem lab_filled_buffer(struct lab *lab, cl_mem_flags flags, size_t size, uint64_t seed)
{
    if (flags & CL_MEM_USE_HOST_PTR)
        return lab_buffer(lab, flags, size, lab_host(lab, size, seed));
    void *bytes = new_pattern(size, seed);
    cl_mem buffer = lab_buffer(lab, flags | CL_MEM_COPY_HOST_PTR, size, bytes);
    free(bytes);
    return buffer;
}

void lab_release_early(struct lab *lab, cl_mem buffer)
{
    for (size_t i = 0; i < lab->belonging_count; i++) {
        if (lab->belongings[i].handle == buffer)
            lab->belongings[i].handle = NULL;
    }
    MUST(clReleaseMemObject, buffer);
}

void *lab_svm(struct lab *lab, cl_svm_mem_flags flags, size_t size)
{
    void *memory = clSVMAlloc(lab->context, CL_MEM_READ_WRITE | flags, size, 0);
    if (!memory)
        result_give_up("refused", "clSVMAlloc gave no memory of a kind that the device reports.");
    return keep(lab, (struct belonging){OWN_SVM, memory});
}

/* The first complaint in the log, without the name of the driver's temporary file. */
static void copy_complaint(const struct lab *lab, cl_program program, char *to, size_t room)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, lab->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return;
    clGetProgramBuildInfo(program, lab->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    char *line = strstr(log, "error");
    line = line ? line : log + strspn(log, "\n");
    line[strcspn(line, "\n")] = '\0';
    const char *after_file = strstr(line, ".cl:");
    after_file = after_file ? strchr(after_file, ' ') : NULL;
    snprintf(to, room, "%s", after_file ? after_file + 1 : line);
    free(log);
}

/* A refusal is expected of some compilers, and they print to standard error as well as the log. */
static cl_int build_quietly(cl_program program, const char *options)
{
    int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (saved >= 0)
        dup2(nowhere, STDERR_FILENO);
    cl_int status = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(nowhere);
    return status;
}

static cl_program build(struct lab *lab, const char *source, const char *const *options)
{
    char complaint[200] = "";
    cl_int first_failure = CL_SUCCESS;
    for (; *options; options++) {
        cl_int status;
        cl_program program = clCreateProgramWithSource(lab->context, 1, &source, NULL, &status);
        must(status, "clCreateProgramWithSource");
        status = build_quietly(program, *options);
        if (status == CL_SUCCESS)
            return program;
        if (first_failure != CL_BUILD_PROGRAM_FAILURE) {
            first_failure = status;
            copy_complaint(lab, program, complaint, sizeof complaint);
        }
        clReleaseProgram(program);
    }
    result_give_up("refused", "clBuildProgram failed with %s: %s", fy_status_name(first_failure),
                   complaint);
}

static cl_kernel kernel_of(struct lab *lab, cl_program program, const char *name)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    must(status, "clCreateKernel");
    return keep(lab, (struct belonging){OWN_KERNEL, kernel});
}

cl_kernel lab_kernel(struct lab *lab, const char *source, const char *const *options)
{
    cl_program program = build(lab, source, options);
    cl_kernel kernel = kernel_of(lab, program, "k");
    clReleaseProgram(program);
    return kernel;
}

cl_kernel lab_common_kernel(struct lab *lab, const char *name)
{
    if (!lab->common)
        lab->common = build(lab, common_source, (const char *const[]){"", NULL});
    return kernel_of(lab, lab->common, name);
}

void lab_set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer)
{
    MUST(clSetKernelArg, kernel, index, sizeof(cl_mem), &buffer);
}

void lab_launch(struct lab *lab, cl_kernel kernel, size_t items)
{
    MUST(clEnqueueNDRangeKernel, lab->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);
}

void lab_finish(struct lab *lab)
{
    MUST(clFinish, lab->queue);
}

void *lab_map(struct lab *lab, cl_mem buffer, cl_map_flags flags, size_t size)
{
    cl_int status;
    void *view =
        clEnqueueMapBuffer(lab->queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);
    must(status, "clEnqueueMapBuffer");
    return view;
}

void lab_unmap(struct lab *lab, cl_mem buffer, void *view)
{
    MUST(clEnqueueUnmapMemObject, lab->queue, buffer, view, 0, NULL, NULL);
    lab_finish(lab);
}

void lab_read(struct lab *lab, cl_mem buffer, size_t size, void *to)
{
    MUST(clEnqueueReadBuffer, lab->queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL);
}

uint64_t new_seed(void)
{
    /* From the clock, since device memory may still hold the patterns of the previous child. */
    static uint64_t seed;
    seed = seed ? seed + 1 : fy_now_ns();
    return seed;
}

enum sight sight_of(const void *bytes, size_t size, uint64_t new_data, uint64_t old_data)
{
    if (pattern_matches(bytes, size, new_data))
        return SIGHT_NEW;
    return pattern_matches(bytes, size, old_data) ? SIGHT_OLD : SIGHT_MIXED;
}

const char *sight_name(enum sight sight)
{
    static const char *const names[] = {
        [SIGHT_NEW] = "new", [SIGHT_OLD] = "old", [SIGHT_MIXED] = "mixed"};
    return names[sight];
}

static cl_mem scratch_with(struct lab *lab, uint64_t seed)
{
    if (!lab->scratch)
        lab->scratch = lab_buffer(lab, CL_MEM_READ_WRITE, SAMPLE_BYTES, NULL);
    unsigned char bytes[SAMPLE_BYTES];
    pattern_fill(bytes, sizeof bytes, seed);
    MUST(clEnqueueWriteBuffer, lab->queue, lab->scratch, CL_TRUE, 0, sizeof bytes, bytes, 0, NULL,
         NULL);
    return lab->scratch;
}

static void copy_by_kernel(struct lab *lab, cl_mem from, cl_mem to)
{
    if (!lab->copy)
        lab->copy = lab_common_kernel(lab, "copy_bytes");
    lab_set_buffer(lab->copy, 0, from);
    lab_set_buffer(lab->copy, 1, to);
    lab_launch(lab, lab->copy, SAMPLE_BYTES);
    lab_finish(lab);
}

void lab_kernel_stores(struct lab *lab, cl_mem buffer, uint64_t seed)
{
    copy_by_kernel(lab, scratch_with(lab, seed), buffer);
}

enum sight lab_kernel_sees(struct lab *lab, cl_mem buffer, uint64_t new_data, uint64_t old_data)
{
    unsigned char bytes[SAMPLE_BYTES];
    copy_by_kernel(lab, buffer, scratch_with(lab, new_seed()));
    lab_read(lab, lab->scratch, sizeof bytes, bytes);
    return sight_of(bytes, sizeof bytes, new_data, old_data);
}

void lab_confirm(struct lab *lab, cl_mem buffer, uint64_t seed)
{
    if (lab_kernel_sees(lab, buffer, seed, seed) != SIGHT_NEW)
        result_give_up("inconclusive",
                       "A control failed: a kernel on device %u did not read what its buffer held.",
                       lab->device->index);
}
