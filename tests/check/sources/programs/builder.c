/* Makes programs as its arguments say, in pairs of an act and its value, and runs their kernel "k".
 * Most acts apply to the program that was made or picked last. */
#include "common.h"

enum { MOST = 16, MOST_BYTES = 8 << 20, REFUSED = 3 };

static cl_program programs[MOST], current, inputs[MOST], headers[MOST];
static const char *header_names[MOST];
static cl_uint program_count, input_count, header_count;
static char bytes[MOST_BYTES];

static size_t read_file(const char *path)
{
    FILE *file = NOT_NULL(fopen(path, "rb"));
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}

static void made(cl_program program)
{
    current = programs[program_count++] = NOT_NULL(program);
}

static void from_source(const char *path)
{
    size_t size = read_file(path);
    made(clCreateProgramWithSource(ctx, 1, &(const char *){bytes}, &size, NULL));
}

static void from_binary(const char *path)
{
    size_t size = read_file(path);
    const unsigned char *binary = (unsigned char *)bytes;
    cl_int of_binary = CL_SUCCESS;
    cl_int status = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithBinary(ctx, 1, &dev, &size, &binary, &of_binary, &status);
    if (!program && status == CL_INVALID_BINARY && of_binary == CL_INVALID_BINARY)
        exit(REFUSED);
    made(program);
}

static void save(const char *path)
{
    size_t size = 0;
    OK(clGetProgramInfo(current, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    need(size <= sizeof bytes, "a smaller binary");
    OK(clGetProgramInfo(current, CL_PROGRAM_BINARIES, sizeof(char *), &(char *){bytes}, NULL));
    FILE *file = NOT_NULL(fopen(path, "wb"));
    EXPECT(fwrite(bytes, 1, size, file) == size);
    fclose(file);
}

static void pick(const char *number)
{
    current = programs[strtol(number, NULL, 10)];
}

static void as_header(const char *name)
{
    headers[header_count] = current;
    header_names[header_count++] = name;
}

static void as_input(const char *number)
{
    inputs[input_count++] = programs[strtol(number, NULL, 10)];
}

static void release(const char *number)
{
    OK(clReleaseProgram(programs[strtol(number, NULL, 10)]));
}

static void build_with(const char *options)
{
    OK(clBuildProgram(current, 1, &dev, options, NULL, NULL));
}

static void fail_to_build(const char *options)
{
    EXPECT(clBuildProgram(current, 1, &dev, options, NULL, NULL) != CL_SUCCESS);
}

static void compile(const char *options)
{
    OK(clCompileProgram(current, 0, NULL, options, header_count, header_count ? headers : NULL,
                        header_count ? header_names : NULL, NULL, NULL));
    header_count = 0;
}

static void link_inputs(const char *options)
{
    made(clLinkProgram(ctx, 0, NULL, options, input_count, inputs, NULL, NULL, NULL));
    input_count = 0;
}

/* The first use makes a context of two devices. */
static void use_device(const char *number)
{
    static cl_device_id both[2];
    if (!*both) {
        cl_platform_id platform;
        cl_uint count = 0;
        OK(clGetDeviceInfo(dev, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, both, &count));
        need(count >= 2, "two devices");
        ctx = NOT_NULL(clCreateContext(NULL, 2, both, NULL, NULL, NULL));
    }
    dev = both[strtol(number, NULL, 10)];
    q = new_queue(0);
}

/* On zeros that a kernel may only write, and expects this value in all of them. */
static void run(const char *value)
{
    static int zeros[N];
    int expected = (int)strtol(value, NULL, 10);
    cl_kernel k = NOT_NULL(clCreateKernel(current, "k", NULL));
    cl_mem mem = BUFFER(CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, BYTES, zeros);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &(size_t){N}, NULL, 0, NULL, NULL));
    VERIFY_BUFFER(mem, N, expected);
    OK(clReleaseMemObject(mem));
    OK(clReleaseKernel(k));
    if (verdict() != 0)
        puts("wrong result");
}

static const struct {
    const char *name;
    void (*run)(const char *value);
} acts[] = {{"source", from_source},
            {"binary", from_binary},
            {"save", save},
            {"pick", pick},
            {"header", as_header},
            {"input", as_input},
            {"release", release},
            {"build", build_with},
            {"fail", fail_to_build},
            {"compile", compile},
            {"link", link_inputs},
            {"device", use_device},
            {"run", run},
            {0}};

int main(int argc, char **argv)
{
    open_device();
    for (int i = 1; i + 1 < argc; i += 2) {
        size_t act = 0;
        while (acts[act].name && strcmp(acts[act].name, argv[i]) != 0)
            act++;
        if (!acts[act].name)
            return 2;
        acts[act].run(argv[i + 1]);
    }
    return verdict();
}
