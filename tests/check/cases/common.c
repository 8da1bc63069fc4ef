#include "common.h"

bool bug;
cl_device_id dev;
cl_context ctx;
cl_command_queue q;

static const char *wrong_file;
static atomic_int wrong_line;

void ok(cl_int status, const char *file, int line)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s:%d: error %d\n", file, line, status);
        exit(2);
    }
}

void *not_null(void *p, const char *file, int line)
{
    if (!p) {
        fprintf(stderr, "%s:%d: call returned NULL\n", file, line);
        exit(2);
    }
    return p;
}

void wrong_result(const char *file, int line)
{
    if (atomic_compare_exchange_strong(&wrong_line, &(int){0}, line))
        wrong_file = file;
}

void need(bool present, const char *what)
{
    if (!present) {
        fprintf(stderr, "skipped: needs %s\n", what);
        exit(77);
    }
}

static bool is_named(cl_platform_id platform, const char *part_of_name)
{
    char name[256];
    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    return strstr(name, part_of_name);
}

bool platform_is(const char *part_of_name)
{
    cl_platform_id platform;
    OK(clGetDeviceInfo(dev, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    return is_named(platform, part_of_name);
}

bool has_svm(cl_device_svm_capabilities wanted)
{
    cl_device_svm_capabilities have = 0;
    clGetDeviceInfo(dev, CL_DEVICE_SVM_CAPABILITIES, sizeof have, &have, NULL);
    return (have & wanted) == wanted;
}

void need_svm(cl_device_svm_capabilities wanted)
{
    need(has_svm(wanted), "this level of SVM");
}

void need_images(void)
{
    cl_bool have = CL_FALSE;
    OK(clGetDeviceInfo(dev, CL_DEVICE_IMAGE_SUPPORT, sizeof have, &have, NULL));
    need(have, "images");
}

cl_command_queue new_queue(cl_command_queue_properties wanted)
{
    cl_command_queue_properties have = 0;
    OK(clGetDeviceInfo(dev, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, sizeof have, &have, NULL));
    need((have & wanted) == wanted, "these queue properties");
    if (platform_is("Oclgrind")) /* 21.10 has OpenCL 1.2, and the newer call never returns. */
        return NOT_NULL(clCreateCommandQueue(ctx, dev, wanted, NULL));
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, wanted, 0};
    return NOT_NULL(clCreateCommandQueueWithProperties(ctx, dev, list, NULL));
}

cl_mem counting_buffer(int n)
{
    int *data = NOT_NULL(malloc(n * sizeof(int)));
    FILL(data, n, i);
    cl_mem mem = BUFFER(CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, n * sizeof(int), data);
    free(data);
    return mem;
}

cl_kernel try_build(cl_context context, const char *source, const char *options)
{
    cl_program program = NOT_NULL(clCreateProgramWithSource(context, 1, &source, NULL, NULL));
    cl_kernel k = NULL;
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS)
        k = clCreateKernel(program, "k", NULL);
    OK(clReleaseProgram(program));
    return k;
}

cl_kernel build(const char *source)
{
    return NOT_NULL(try_build(ctx, source, ""));
}

cl_kernel try_build_modern(const char *source)
{
    cl_kernel k = try_build(ctx, source, "-cl-std=CL3.0");
    return k ? k : try_build(ctx, source, "-cl-std=CL2.0");
}

cl_kernel build_with_host_atomics(const char *source)
{
    cl_kernel k = try_build_modern(source);
    if (!k) /* PoCL 3.1 has SVM atomics although its compiler omits this feature macro. */
        k = try_build(ctx, source, "-cl-std=CL3.0 -D__opencl_c_atomic_scope_all_devices=1");
    need(k != NULL, "atomics shared with the host");
    return k;
}

cl_int status_of(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

void other_work(void)
{
    usleep(50 * 1000);
}

void open_device(void)
{
    const char *wanted = getenv("CASE_PLATFORM");
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint p = 0; p < count && p < 16 && !dev; p++) {
        if (wanted && !strcmp(wanted, "gpu"))
            clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_GPU, 1, &dev, NULL);
        else if (is_named(platforms[p], wanted ? wanted : "Portable"))
            clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 1, &dev, NULL);
    }
    need(dev != NULL, "a device on the chosen platform");
    ctx = NOT_NULL(clCreateContext(NULL, 1, &dev, NULL, NULL, NULL));
    q = new_queue(0);
}

int verdict(void)
{
    if (wrong_line)
        fprintf(stderr, "%s:%d: wrong result\n", wrong_file, wrong_line);
    return wrong_line != 0;
}
