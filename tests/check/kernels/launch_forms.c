/* Launches every form of a kernel, and prints a checksum of its memory after each.
 *
 *   launch_forms FILE legal|wrong [BUILD_OPTIONS]
 *
 * A *form* is one way of accessing memory: a statement of the kernel `k` behind `if (!form--)`.
 * With the argument `slip` at 0 it goes to the very edge of its object, and with 1 a step beyond.
 * Forms share a kernel because a launch costs far less than a build.
 *
 * A kernel that says `// FORMS n` tests `form` as it likes.
 *
 * There is one group of 8 work-items, or `// GROUPS n`. Each pointer argument has 256 bytes, and
 * each image is 8 by 4 by 2 pixels as far as it has the dimensions. Some names ask for more; see
 * set_pointer.
 * A source that says `#error needs ...` is skipped. The exit status is that of common.h. */
#include "common.h"

enum { ITEMS = 8, OBJECT_BYTES = 256, MOST_ARGUMENTS = 32 };
enum { WIDTH = 8, HEIGHT = 4, DEPTH = 2, PIXEL_BYTES = 16 };
/* Around a sub-buffer. No device asks for a larger alignment. */
enum { MARGIN = 4096, MOST_BYTES = 2 * MARGIN + OBJECT_BYTES };

static struct argument {
    cl_mem buffer, part, image;
    cl_sampler sampler;
    char *svm;
    size_t bytes, region[3];
} arguments[MOST_ARGUMENTS];

static uint32_t contents[MOST_BYTES / sizeof(uint32_t)];

/* Each word is an ordinary number as an int, as a float and as two halves. */
static void vary_contents(void)
{
    static uint32_t state = 1;
    for (size_t i = 0; i < sizeof contents / sizeof *contents; i++) {
        state = state * 1664525 + 1013904223;
        contents[i] = 0x3c003c00 + (state >> 6 & 0x03ff03ff);
    }
}

static void set_memory(cl_kernel k, cl_uint index, cl_mem memory)
{
    OK(clSetKernelArg(k, index, sizeof(cl_mem), &memory));
}

static void set_pointer(cl_kernel k, cl_uint index, const char *name)
{
    struct argument *a = &arguments[index];
    a->bytes = OBJECT_BYTES;
    if (!strcmp(name, "none")) {
        set_memory(k, index, NULL);
    } else if (!strcmp(name, "svm") || !strcmp(name, "svm_middle")) {
        need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
        a->svm = SVM(0, a->bytes);
        OK(clEnqueueSVMMemcpy(q, CL_TRUE, a->svm, contents, a->bytes, 0, NULL, NULL));
        OK(clSetKernelArgSVMPointer(k, index, a->svm + (strcmp(name, "svm") ? a->bytes / 2 : 0)));
    } else if (!strcmp(name, "sub_buffer")) {
        a->bytes = MOST_BYTES;
        a->buffer = BUFFER(CL_MEM_COPY_HOST_PTR, a->bytes, contents);
        cl_buffer_region region = {MARGIN, OBJECT_BYTES};
        a->part =
            NOT_NULL(clCreateSubBuffer(a->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
        set_memory(k, index, a->part);
    } else if (!strcmp(name, "fresh") || !strcmp(name, "half_set") || !strcmp(name, "zeros")) {
        a->buffer = BUFFER(0, a->bytes, NULL);
        a->bytes = *name == 'f' ? 0 : a->bytes / 2;
        if (a->bytes)
            OK(clEnqueueFillBuffer(q, a->buffer, &(int){*name == 'h'}, sizeof(int), 0, a->bytes, 0,
                                   NULL, NULL));
        set_memory(k, index, a->buffer);
    } else {
        a->bytes -= !strcmp(name, "a_byte_short");
        a->buffer = BUFFER(CL_MEM_COPY_HOST_PTR, a->bytes, contents);
        set_memory(k, index, a->buffer);
    }
}

static void set_image(cl_kernel k, cl_uint index, const char *type)
{
    static const struct {
        const char *name;
        cl_image_desc desc;
        size_t region[3];
    } shapes[] = {
        {"image1d_t", {CL_MEM_OBJECT_IMAGE1D, WIDTH}, {WIDTH, 1, 1}},
        {"image1d_buffer_t", {CL_MEM_OBJECT_IMAGE1D_BUFFER, WIDTH}, {WIDTH, 1, 1}},
        {"image1d_array_t", {CL_MEM_OBJECT_IMAGE1D_ARRAY, WIDTH, 0, 0, DEPTH}, {WIDTH, DEPTH, 1}},
        {"image2d_t", {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT}, {WIDTH, HEIGHT, 1}},
        {"image2d_array_t",
         {CL_MEM_OBJECT_IMAGE2D_ARRAY, WIDTH, HEIGHT, 0, DEPTH},
         {WIDTH, HEIGHT, DEPTH}},
        {"image3d_t", {CL_MEM_OBJECT_IMAGE3D, WIDTH, HEIGHT, DEPTH}, {WIDTH, HEIGHT, DEPTH}},
    };
    need_images();
    struct argument *a = &arguments[index];
    cl_image_desc desc = {0};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        if (strstr(type, shapes[i].name)) {
            desc = shapes[i].desc;
            memcpy(a->region, shapes[i].region, sizeof a->region);
        }
    }
    a->bytes = a->region[0] * a->region[1] * a->region[2] * PIXEL_BYTES;
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    if (desc.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        desc.buffer = a->buffer = BUFFER(CL_MEM_COPY_HOST_PTR, a->bytes, contents);
        a->image = NOT_NULL(clCreateImage(ctx, 0, &format, &desc, NULL, NULL));
    } else {
        a->image =
            NOT_NULL(clCreateImage(ctx, CL_MEM_COPY_HOST_PTR, &format, &desc, contents, NULL));
    }
    set_memory(k, index, a->image);
}

static void set_sampler(cl_kernel k, cl_uint index, const char *name)
{
    cl_addressing_mode mode = strcmp(name, "clamping") ? CL_ADDRESS_NONE : CL_ADDRESS_CLAMP_TO_EDGE;
    cl_bool normalised = !strcmp(name, "normalised");
    arguments[index].sampler =
        NOT_NULL(clCreateSampler(ctx, normalised, mode, CL_FILTER_NEAREST, NULL));
    OK(clSetKernelArg(k, index, sizeof(cl_sampler), &arguments[index].sampler));
}

static void set_argument(cl_kernel k, cl_uint index, int form, int slip)
{
    char name[64];
    char type[64];
    cl_kernel_arg_address_qualifier space;
    OK(clGetKernelArgInfo(k, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    OK(clGetKernelArgInfo(k, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL));
    OK(clGetKernelArgInfo(k, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL));
    vary_contents();
    if (strstr(type, "image"))
        set_image(k, index, type);
    else if (strstr(type, "sampler_t"))
        set_sampler(k, index, name);
    else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        OK(clSetKernelArg(k, index, OBJECT_BYTES, NULL));
    else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
        set_pointer(k, index, name);
    else
        OK(clSetKernelArg(k, index, sizeof(int), strcmp(name, "form") ? &slip : &form));
}

static uint32_t checksum_of(const struct argument *a)
{
    static unsigned char bytes[MOST_BYTES];
    static const size_t corner[3];
    if (a->buffer && a->bytes)
        OK(clEnqueueReadBuffer(q, a->buffer, CL_TRUE, 0, a->bytes, bytes, 0, NULL, NULL));
    else if (a->image)
        OK(clEnqueueReadImage(q, a->image, CL_TRUE, corner, a->region, 0, 0, bytes, 0, NULL, NULL));
    else if (a->svm)
        OK(clEnqueueSVMMemcpy(q, CL_TRUE, bytes, a->svm, a->bytes, 0, NULL, NULL));
    else
        return 0;
    uint32_t sum = 0;
    for (size_t i = 0; i < a->bytes; i++)
        sum = sum * 16777619 + bytes[i];
    return sum;
}

static void release(struct argument *a)
{
    cl_mem objects[] = {a->image, a->part, a->buffer};
    for (size_t i = 0; i < 3; i++)
        if (objects[i])
            OK(clReleaseMemObject(objects[i]));
    if (a->sampler)
        OK(clReleaseSampler(a->sampler));
    if (a->svm)
        clSVMFree(ctx, a->svm);
    *a = (struct argument){0};
}

static void launch_form(cl_kernel k, int form, int slip, size_t groups)
{
    cl_uint count;
    OK(clGetKernelInfo(k, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    OK(count > MOST_ARGUMENTS);
    for (cl_uint i = 0; i < count; i++)
        set_argument(k, i, form, slip);
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &(size_t){groups * ITEMS}, &(size_t){ITEMS}, 0, NULL,
                              NULL));
    OK(clFinish(q));
    printf("form %d:", form);
    for (cl_uint i = 0; i < count; i++) {
        printf(" %x", checksum_of(&arguments[i]));
        release(&arguments[i]);
    }
    puts("");
    fflush(stdout);
}

static cl_kernel build_or_skip(const char *source, const char *more_options)
{
    static char log[1 << 16];
    char options[256];
    snprintf(options, sizeof options, "-cl-kernel-arg-info %s", more_options);
    if (strstr(options, "-cl-std=")) {
        cl_kernel probe = try_build(ctx, ADD_ONE, options);
        need(probe, more_options);
        OK(clReleaseKernel(probe));
    }
    cl_program program = NOT_NULL(clCreateProgramWithSource(ctx, 1, &source, NULL, NULL));
    if (clBuildProgram(program, 1, &dev, options, NULL, NULL) != CL_SUCCESS) {
        OK(clGetProgramBuildInfo(program, dev, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
        char *lack = strstr(log, "needs ");
        if (lack)
            need(false, strtok(lack + strlen("needs "), "\r\n"));
        fputs(log, stderr);
    }
    return NOT_NULL(clCreateKernel(program, "k", NULL));
}

static int stated(const char *source, const char *mark, int otherwise)
{
    const char *at = strstr(source, mark);
    return at ? (int)strtol(at + strlen(mark), NULL, 10) : otherwise;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc > 4 || (strcmp(argv[2], "legal") != 0 && strcmp(argv[2], "wrong") != 0)) {
        fprintf(stderr, "usage: %s FILE legal|wrong [BUILD_OPTIONS]\n", argv[0]);
        return 2;
    }
    FILE *file = fopen(argv[1], "r");
    char *source = NULL;
    if (!file || getdelim(&source, &(size_t){0}, '\0', file) < 0) {
        perror(argv[1]);
        exit(2);
    }
    fclose(file);
    open_device();
    cl_kernel k = build_or_skip(source, argc == 4 ? argv[3] : "");
    int forms = stated(source, "// FORMS ", 0);
    for (const char *at = source; (at = strstr(at, "if (!form--)")); at++)
        forms++;
    for (int form = 0; form < forms; form++)
        launch_form(k, form, !strcmp(argv[2], "wrong"), stated(source, "// GROUPS ", 1));
    free(source);
    return 0;
}
