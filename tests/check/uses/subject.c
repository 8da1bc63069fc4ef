/* usage: subject dump|binary|binary-legal
 * Programs for what the checker does besides reporting. */
#include "common.h"

static cl_kernel from_binary(const char *source)
{
    cl_program program;
    size_t size = 0;
    OK(clGetKernelInfo(build(source), CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = NOT_NULL(malloc(size));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = NOT_NULL(clCreateProgramWithBinary(ctx, 1, &dev, &size,
                                                 (const unsigned char **)&binary, NULL, NULL));
    free(binary);
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    return NOT_NULL(clCreateKernel(program, "k", NULL));
}

static void run(cl_command_queue queue, cl_kernel k, cl_mem in, cl_mem out)
{
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &in));
    OK(clSetKernelArg(k, 1, sizeof(cl_mem), &out));
    OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &(size_t){N}, NULL, 0, NULL, NULL));
}

/* Two queues share an input that has no const. In the bug, they share the output too. */
static void use_binary(void)
{
    cl_kernel k = from_binary("kernel void k(global int *in, global int *out)"
                              "{ out[get_global_id(0)] = 2 * in[get_global_id(0)]; }");
    cl_command_queue other = new_queue(0);
    cl_mem in = counting_buffer(N);
    int zeros[N] = {0};
    cl_mem out = BUFFER((bug ? CL_MEM_READ_ONLY : 0) | CL_MEM_COPY_HOST_PTR, BYTES, zeros);
    cl_mem second = bug ? out : counting_buffer(N);
    for (volatile int i = 0; i < 3; i++)
        run(q, k, in, out);
    run(other, k, in, second);
    OK(clFinish(other));
    VERIFY_BUFFER(out, N, 2 * i);
}

static void launch_for_dump(void)
{
    need_images();
    cl_kernel k = build("kernel void k(global const int *in, global float2 *out, float factor,"
                        "              read_only image2d_t picture)"
                        "{ size_t i = get_global_id(0); out[i] = (float2)(in[i] * factor, 1); }");
    float zeros[2 * N] = {0};
    unsigned char pixels[3][5][4];
    FILL(&pixels[0][0][0], 3 * 5 * 4, i);
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, 5, 3};
    cl_mem picture =
        NOT_NULL(clCreateImage(ctx, CL_MEM_COPY_HOST_PTR,
                               &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &desc, pixels, NULL));
    float factor = 0.5F;
    ARG(k, 2, factor);
    OK(clSetKernelArg(k, 3, sizeof(cl_mem), &picture));
    run(q, k, counting_buffer(N), BUFFER(CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros));
    run(q, build("kernel void k(global int *a, global int *b) {}"), NULL, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    open_device();
    bug = strcmp(argv[1], "binary") == 0;
    if (strcmp(argv[1], "dump") == 0)
        launch_for_dump();
    else
        use_binary();
    OK(clFinish(q));
    return verdict();
}
