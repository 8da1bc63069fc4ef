/* Times kernels on the device, for kernels.sh to compare with and without the checker.
 *
 *   check_kernels large|medium|small [sgemm]
 *
 * Prints a name and a median in microseconds for each kernel, or with "sgemm" for CLBlast's. The
 * inputs are small whole numbers, so each result is exact, and is compared with the host's. */
#include "example.h"
#include <string.h>
#ifdef HAVE_CLBLAST
#include <clblast_c.h>
#endif

enum { LAUNCHES = 5, GROUP = 256, TILE = 16, EACH = 64, BINS = 256 };

static const char source[] =
    "kernel void saxpy(global float *y, global const float *x, int n) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i < n) y[i] += 2 * x[i];\n"
    "}\n"
    "kernel void stencil(global float *out, global const float *in, int n) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;\n"
    "    global const float *p = in + y * n + x;\n"
    "    out[y * n + x] = p[0] + p[-1] + p[1] + p[-n] + p[n];\n"
    "}\n"
    "kernel void gemm(global float *out, global const float *in, int n) {\n"
    "    local float left[16][16], right[16][16];\n"
    "    int x = get_local_id(0), y = get_local_id(1);\n"
    "    int column = get_global_id(0), row = get_global_id(1);\n"
    "    float sum = 0;\n"
    "    for (int t = 0; t < n; t += 16) {\n"
    "        left[y][x] = in[row * n + t + x];\n"
    "        right[y][x] = in[(t + y) * n + column];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    }\n"
    "    out[row * n + column] = sum;\n"
    "}\n"
    "kernel void reduce(global float *out, global const float *in, int n) {\n"
    "    local float sums[256];\n"
    "    int me = get_local_id(0);\n"
    "    float sum = 0;\n"
    "    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += in[i];\n"
    "    sums[me] = sum;\n"
    "    for (int step = 128; step; step /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (me < step) sums[me] += sums[me + step];\n"
    "    }\n"
    "    if (me == 0) out[get_group_id(0)] = sums[0];\n"
    "}\n"
    "kernel void histogram(global uint *out, global const float *in, int n) {\n"
    "    local uint bins[256];\n"
    "    int me = get_local_id(0);\n"
    "    bins[me] = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (int i = get_global_id(0); i < n; i += get_global_size(0))\n"
    "        atomic_inc(&bins[(int)in[i] & 255]);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    atomic_add(out + me, bins[me]);\n"
    "}\n";

static struct gpu gpu;
static float *in, *out;
static size_t side, matrix_side, count; /* of the square data, and of its part that GEMM takes */
static cl_mem in_buffer, out_buffer;

static void verify(bool right, const char *name)
{
    if (!right) {
        fprintf(stderr, "%s gave a wrong result\n", name);
        exit(EXIT_FAILURE);
    }
}

static void prepare(unsigned values)
{
    unsigned state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        in[i] = (float)(1 + (state >> 16) % values);
    }
    size_t bytes = count * sizeof(float);
    memset(out, 0, bytes);
    CL(clEnqueueWriteBuffer(gpu.queue, in_buffer, CL_TRUE, 0, bytes, in, 0, NULL, NULL));
    CL(clEnqueueWriteBuffer(gpu.queue, out_buffer, CL_TRUE, 0, bytes, out, 0, NULL, NULL));
}

static double microseconds_of(cl_event event)
{
    cl_ulong start;
    cl_ulong end;
    CL(clWaitForEvents(1, &event));
    CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CL(clReleaseEvent(event));
    return (double)(end - start) / 1e3;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void conclude(const char *name, double times[LAUNCHES])
{
    qsort(times, LAUNCHES, sizeof *times, ascending);
    printf("%s %.1f\n", name, times[LAUNCHES / 2]);
    CL(clEnqueueReadBuffer(gpu.queue, out_buffer, CL_TRUE, 0, count * sizeof(float), out, 0, NULL,
                           NULL));
}

static void run(const char *name, size_t n, cl_uint dimensions, size_t global)
{
    cl_kernel kernel = build_kernel(&gpu, source, name);
    CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out_buffer));
    CL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &in_buffer));
    CL(clSetKernelArg(kernel, 2, sizeof(int), &(int){(int)n}));
    size_t local = dimensions == 1 ? GROUP : TILE;
    double times[LAUNCHES];
    for (int i = 0; i < LAUNCHES; i++) {
        cl_event event;
        CL(clEnqueueNDRangeKernel(gpu.queue, kernel, dimensions, NULL, (size_t[]){global, global},
                                  (size_t[]){local, local}, 0, NULL, &event));
        times[i] = microseconds_of(event);
    }
    CL(clReleaseKernel(kernel));
    conclude(name, times);
}

/* Each row's sum against the matrix times its own rows' sums, which takes no cubic time. */
static void verify_square(const char *name)
{
    size_t n = matrix_side;
    double *row_sums = allocate(n * sizeof *row_sums);
    for (size_t i = 0; i < n * n; i++)
        row_sums[i / n] += in[i];
    for (size_t row = 0; row < n; row++) {
        double difference = 0;
        for (size_t k = 0; k < n; k++)
            difference += out[row * n + k] - in[row * n + k] * row_sums[k];
        verify(difference == 0, name);
    }
    free(row_sums);
}

static void time_own_kernels(void)
{
    prepare(BINS);
    run("saxpy", count, 1, count);
    for (size_t i = 0; i < count; i++)
        verify(out[i] == 2 * LAUNCHES * in[i], "saxpy");

    run("stencil", side, 2, side);
    for (size_t i = side; i < count - side; i++)
        verify(i % side == 0 || i % side == side - 1 ||
                   out[i] == in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side],
               "stencil");

    run("reduce", count, 1, count / EACH);
    double difference = 0;
    for (size_t i = 0; i < count; i++)
        difference += in[i] - (i < count / EACH / GROUP ? (double)out[i] : 0);
    verify(difference == 0, "reduce");

    prepare(BINS);
    run("histogram", count, 1, count / EACH);
    cl_uint bins[BINS];
    memcpy(bins, out, sizeof bins);
    for (size_t i = 0; i < count; i++)
        bins[(int)in[i] % BINS] -= LAUNCHES;
    for (size_t i = 0; i < BINS; i++)
        verify(bins[i] == 0, "histogram");

    prepare(8);
    run("gemm", matrix_side, 2, matrix_side);
    verify_square("gemm");
}

/* The call may launch several kernels and gives the event of the last, so the host times it. */
static void time_clblast(void)
{
#ifdef HAVE_CLBLAST
    prepare(8);
    size_t n = matrix_side;
    double times[LAUNCHES];
    for (int i = 0; i < LAUNCHES; i++) {
        double start = seconds_now();
        CL(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, n, n, n, 1,
                        in_buffer, 0, n, in_buffer, 0, n, 0, out_buffer, 0, n, &gpu.queue, NULL));
        CL(clFinish(gpu.queue));
        times[i] = (seconds_now() - start) * 1e6;
    }
    conclude("CLBlast-SGEMM", times);
    verify_square("CLBlast's SGEMM");
#else
    fputs("skipped: CLBlast was not found when this was built\n", stderr);
#endif
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        size_t side, matrix_side;
    } sizes[] = {{"large", 8192, 4096}, {"medium", 2048, 512}, {"small", 256, 64}};
    for (size_t i = 0; argc > 1 && i < sizeof sizes / sizeof *sizes; i++) {
        if (strcmp(argv[1], sizes[i].name) == 0) {
            side = sizes[i].side;
            matrix_side = sizes[i].matrix_side;
        }
    }
    if (!side || argc > 3 || (argc == 3 && strcmp(argv[2], "sgemm") != 0)) {
        fprintf(stderr, "usage: %s large|medium|small [sgemm]\n", argv[0]);
        return 2;
    }
    count = side * side;
    in = allocate(count * sizeof(float));
    out = allocate(count * sizeof(float));

    cl_int status;
    gpu = open_gpu(0);
    CL(clReleaseCommandQueue(gpu.queue));
    gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_PROFILING_ENABLE, &status);
    CL(status);
    in_buffer = clCreateBuffer(gpu.context, CL_MEM_READ_ONLY, count * sizeof(float), NULL, &status);
    CL(status);
    out_buffer = clCreateBuffer(gpu.context, 0, count * sizeof(float), NULL, &status);
    CL(status);
    printf("# %s\n", gpu.name);
    if (argc == 3)
        time_clblast();
    else
        time_own_kernels();
    CL(clReleaseMemObject(in_buffer));
    CL(clReleaseMemObject(out_buffer));
    close_gpu(&gpu);
    return 0;
}
