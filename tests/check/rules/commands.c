/* The commands and objects that scenarios are written with. */
#include "scenario.h"
#include <pthread.h>

#define QUEUE (c.on ? c.on : q)
#define SIZE (c.size ? c.size : BYTES)
#define EVENTS c.after != NULL, c.after ? &c.after : NULL, c.event

static const int seven = 7;
static const size_t corner[3], whole_image[3] = {SIDE, SIDE, 1};
static const cl_image_format one_int = {CL_R, CL_SIGNED_INT32};

void enqueue_read(struct command c)
{
    OK(clEnqueueReadBuffer(QUEUE, c.first, !c.async, c.offset, SIZE, c.second, EVENTS));
}

void enqueue_write(struct command c)
{
    OK(clEnqueueWriteBuffer(QUEUE, c.first, !c.async, c.offset, SIZE, c.second, EVENTS));
}

void enqueue_copy(struct command c)
{
    OK(clEnqueueCopyBuffer(QUEUE, c.first, c.second, c.offset, c.offset, SIZE, EVENTS));
}

void enqueue_fill(struct command c)
{
    OK(clEnqueueFillBuffer(QUEUE, c.first, &seven, sizeof seven, c.offset, SIZE, EVENTS));
}

void *enqueue_map(cl_map_flags flags, struct command c)
{
    return NOT_NULL(
        clEnqueueMapBuffer(QUEUE, c.first, !c.async, flags, c.offset, SIZE, EVENTS, NULL));
}

void enqueue_unmap(struct command c)
{
    OK(clEnqueueUnmapMemObject(QUEUE, c.first, c.second, EVENTS));
}

void enqueue_read_image(struct command c)
{
    OK(clEnqueueReadImage(QUEUE, c.first, !c.async, corner, whole_image, 0, 0, c.second, EVENTS));
}

void enqueue_write_image(struct command c)
{
    OK(clEnqueueWriteImage(QUEUE, c.first, !c.async, corner, whole_image, 0, 0, c.second, EVENTS));
}

void enqueue_kernel(struct command c)
{
    size_t items = SIZE / sizeof(int);
    OK(clEnqueueNDRangeKernel(QUEUE, c.first, 1, NULL, &items, NULL, EVENTS));
}

/* Consecutive launches of one source share a kernel object, as they do in real programs. */
void launch(const char *source, struct command c)
{
    static _Thread_local const char *built;
    static _Thread_local cl_kernel k;
    if (source != built)
        k = build(source);
    built = source;

    void *arguments[] = {c.first, c.second};
    for (cl_uint a = 0; a < (c.second ? 2 : 1); a++)
        OK(c.svm ? clSetKernelArgSVMPointer(k, a, arguments[a])
                 : clSetKernelArg(k, a, sizeof(cl_mem), &arguments[a]));
    c.first = k;
    enqueue_kernel(c);
}

void enqueue_svm_copy(struct command c)
{
    OK(clEnqueueSVMMemcpy(QUEUE, !c.async, c.second, c.first, SIZE, EVENTS));
}

void enqueue_svm_fill(struct command c)
{
    OK(clEnqueueSVMMemFill(QUEUE, c.first, &seven, sizeof seven, SIZE, EVENTS));
}

void enqueue_svm_map(cl_map_flags flags, struct command c)
{
    OK(clEnqueueSVMMap(QUEUE, !c.async, flags, c.first, SIZE, EVENTS));
}

void enqueue_svm_unmap(struct command c)
{
    OK(clEnqueueSVMUnmap(QUEUE, c.first, EVENTS));
}

int *numbers(int n)
{
    void *memory = NULL;
    OK(posix_memalign(&memory, PAGE, n * sizeof(int)));
    FILL((int *)memory, n, i);
    return memory;
}

int *zeros(void)
{
    return NOT_NULL(calloc(N, sizeof(int)));
}

cl_mem counting(void)
{
    return counting_buffer(N);
}

cl_mem counting_with(cl_mem_flags flags)
{
    return BUFFER(flags | CL_MEM_COPY_HOST_PTR, BYTES, numbers(N));
}

cl_mem blank(void)
{
    return BUFFER(CL_MEM_READ_WRITE, BYTES, NULL);
}

cl_mem wrap(void *host)
{
    return BUFFER(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, BYTES, host);
}

cl_mem part(cl_mem parent, size_t offset, size_t size)
{
    cl_buffer_region region = {offset, size};
    return NOT_NULL(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
}

static void need_format(cl_mem_object_type type)
{
    need_images();
    cl_image_format formats[256];
    cl_uint count;
    OK(clGetSupportedImageFormats(ctx, CL_MEM_READ_WRITE, type, 256, formats, &count));
    bool found = false;
    for (cl_uint i = 0; i < count && i < 256; i++)
        found |= memcmp(&formats[i], &one_int, sizeof one_int) == 0;
    need(found, "images of one int");
}

cl_mem new_image(cl_mem_flags flags, void *host)
{
    need_format(CL_MEM_OBJECT_IMAGE2D);
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    return NOT_NULL(clCreateImage(ctx, flags, &one_int, &desc, host, NULL));
}

cl_mem image_on(cl_mem buffer)
{
    need_format(CL_MEM_OBJECT_IMAGE1D_BUFFER);
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = N, .buffer = buffer};
    return NOT_NULL(clCreateImage(ctx, CL_MEM_READ_WRITE, &one_int, &desc, NULL, NULL));
}

int *counting_svm(cl_svm_mem_flags flags)
{
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
             (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
             (flags & CL_MEM_SVM_ATOMICS ? CL_DEVICE_SVM_ATOMICS : 0));
    int *svm = NOT_NULL(clSVMAlloc(ctx, flags ? flags : CL_MEM_READ_WRITE, BYTES, 0));
    SVM_COPY(numbers(N), svm);
    return svm;
}

static cl_command_queue extra_queues[8];
static int extra_queue_count;

static cl_command_queue finished_at_the_end(cl_command_queue queue)
{
    OK(extra_queue_count == 8);
    return extra_queues[extra_queue_count++] = queue;
}

cl_command_queue second_queue(void)
{
    return finished_at_the_end(new_queue(0));
}

cl_command_queue unordered_queue(void)
{
    return finished_at_the_end(new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

cl_command_queue foreign_queue(cl_context *new_context)
{
    *new_context = NOT_NULL(clCreateContext(NULL, 1, &dev, NULL, NULL, NULL));
    return finished_at_the_end(
        NOT_NULL(clCreateCommandQueueWithProperties(*new_context, dev, NULL, NULL)));
}

void finish_queues(void)
{
    FLUSH(q);
    for (int n = 0; n < extra_queue_count; n++)
        FLUSH(extra_queues[n]);
    for (int n = 0; n < extra_queue_count; n++)
        FINISH(extra_queues[n]);
    FINISH(q);
}

cl_event new_gate(void)
{
    return NOT_NULL(clCreateUserEvent(ctx, NULL));
}

cl_platform_id this_platform(void)
{
    cl_platform_id platform = NULL;
    OK(clGetDeviceInfo(dev, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    return platform;
}

cl_program new_program(const char *source)
{
    cl_program program = NOT_NULL(clCreateProgramWithSource(ctx, 1, &source, NULL, NULL));
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    return program;
}

cl_kernel from_binary(const char *source)
{
    cl_program program = new_program(source);
    size_t size = 0;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = NOT_NULL(malloc(size));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = NOT_NULL(clCreateProgramWithBinary(ctx, 1, &dev, &size, &binary, NULL, NULL));
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    return NOT_NULL(clCreateKernel(program, "k", NULL));
}

enum { PATIENCE_MS = 20000 };

void poll_event(cl_event event)
{
    cl_int status = CL_QUEUED;
    for (int ms = 0; ms < PATIENCE_MS && status > CL_COMPLETE; ms++) {
        usleep(1000);
        OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    }
    OK(status);
}

void await(atomic_bool *flag)
{
    for (int ms = 0; ms < PATIENCE_MS && !*flag; ms++)
        usleep(1000);
    EXPECT(*flag);
}

void CL_CALLBACK raise_flag(cl_event event, cl_int status, void *flag)
{
    (void)event, (void)status;
    *(atomic_bool *)flag = true;
}

void on_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, function, argument));
    OK(pthread_join(thread, NULL));
}

void on_two_threads(void *(*function)(void *), void *first, void *second)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, function, first));
    on_thread(function, second);
    OK(pthread_join(thread, NULL));
}
