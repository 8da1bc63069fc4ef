/* Commands that need no host memory: fills, copies and launches. */
#include "generator.h"

static const char *source = "kernel void scramble(global uchar *a, uint n)"
                            "{ size_t i = get_global_id(0); a[i] = 5 * a[i] + n; }"
                            "kernel void combine(global uchar *a, uint n, global const uchar *b)"
                            "{ size_t i = get_global_id(0); a[i] += 3 * b[i] + n; }";
static cl_program program;

/* PoCL compiles at the first launches, for small and large ranges, and needs descriptors then. */
static void launch_once(const char *name, cl_uint argument_count)
{
    cl_kernel kernel = NOT_NULL(clCreateKernel(program, name, NULL));
    cl_mem first = counting_buffer(LARGEST), second = counting_buffer(LARGEST);
    ARG(kernel, 0, first);
    ARG(kernel, 1, (cl_uint){0});
    if (argument_count > 2)
        ARG(kernel, 2, second);
    for (size_t items = GROUP; items <= LARGEST; items += LARGEST - GROUP)
        OK(clEnqueueNDRangeKernel(q, kernel, 1, NULL, &items, &(size_t){GROUP}, 0, NULL, NULL));
    OK(clFinish(q));
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(second));
    OK(clReleaseMemObject(first));
}

void build_kernels(void)
{
    program = NOT_NULL(clCreateProgramWithSource(ctx, 1, &source, NULL, NULL));
    OK(clBuildProgram(program, 1, &dev, "", NULL, NULL));
    launch_once("scramble", 2);
    launch_once("combine", 3);
}

void create_kernels(struct worker *worker)
{
    worker->scramble = NOT_NULL(clCreateKernel(program, "scramble", NULL));
    worker->combine = NOT_NULL(clCreateKernel(program, "combine", NULL));
}

/* Some drivers keep a buffer alive while it is an argument. */
void forget_arguments(void)
{
    while (me->replaced_count)
        OK(clReleaseKernel(me->replaced[--me->replaced_count]));
    OK(clSetKernelArg(me->scramble, 0, sizeof(cl_mem), NULL));
    OK(clSetKernelArg(me->combine, 0, sizeof(cl_mem), NULL));
    OK(clSetKernelArg(me->combine, 2, sizeof(cl_mem), NULL));
}

static void set_argument(cl_kernel kernel, cl_uint index, const struct object *object)
{
    if (is_svm(object))
        OK(clSetKernelArgSVMPointer(kernel, index, object->host));
    else
        ARG(kernel, index, object->mem);
}

void launch_kernel(void)
{
    /* That driver refuses some launches of a kernel that has had both SVM and buffers. */
    if (platform_is("NVIDIA")) {
        me->replaced[me->replaced_count++] = me->scramble;
        me->replaced[me->replaced_count++] = me->combine;
        create_kernels(me);
    }
    struct object *a = random_object(), *b = random_object();
    cl_uint n = below(256);
    size_t items = a->size < b->size ? a->size : b->size;
    cl_kernel kernel = a == b ? me->scramble : me->combine;
    prepare_for_command(a, true);
    prepare_for_command(b, false);
    for (size_t i = 0; i < items; i++)
        a->expected[i] = (a == b ? 5 * a->expected[i] : a->expected[i] + 3 * b->expected[i]) + n;
    mark_stale(a, (struct rows){0, a->size, 1}, true);

    trace("changes object %d from object %d", (int)(a - NOW->objects), (int)(b - NOW->objects));
    set_argument(kernel, 0, a);
    ARG(kernel, 1, n);
    if (a != b)
        set_argument(kernel, 2, b);
    struct command *c = begin_command(CL_COMMAND_NDRANGE_KERNEL, a, b);
    end_command(c, clEnqueueNDRangeKernel(c->queue->handle, kernel, 1, NULL, &items,
                                          &(size_t){GROUP}, WAITS_OF(c)));
}

void fill_range(void)
{
    struct object *object = random_object();
    struct rows rows = random_range(object->size);
    uint8_t value = below(256);
    prepare_for_command(object, true);
    memset(object->expected + rows.offset, value, rows.size);
    mark_stale(object, rows, true);

    trace("fills %zu bytes from %zu of object %d", rows.size, rows.offset,
          (int)(object - NOW->objects));
    struct command *c = begin_command(
        is_svm(object) ? CL_COMMAND_SVM_MEMFILL : CL_COMMAND_FILL_BUFFER, object, NULL);
    end_command(c, is_svm(object)
                       ? clEnqueueSVMMemFill(c->queue->handle, object->host + rows.offset, &value,
                                             1, rows.size, WAITS_OF(c))
                       : clEnqueueFillBuffer(c->queue->handle, object->mem, &value, 1, rows.offset,
                                             rows.size, WAITS_OF(c)));
}

void copy_range(void)
{
    struct object *from = random_object(), *to = random_object();
    if (from == to || is_svm(from) != is_svm(to))
        return;
    struct rows rows = random_range(from->size < to->size ? from->size : to->size);
    size_t offset = below(from->size - rows.size + 1);
    prepare_for_command(from, false);
    prepare_for_command(to, true);
    memcpy(to->expected + rows.offset, from->expected + offset, rows.size);
    mark_stale(to, rows, true);

    trace("copies %zu bytes from %zu of object %d to %zu of object %d", rows.size, offset,
          (int)(from - NOW->objects), rows.offset, (int)(to - NOW->objects));
    struct command *c =
        begin_command(is_svm(to) ? CL_COMMAND_SVM_MEMCPY : CL_COMMAND_COPY_BUFFER, from, to);
    end_command(c, is_svm(to)
                       ? clEnqueueSVMMemcpy(c->queue->handle, CL_FALSE, to->host + rows.offset,
                                            from->host + offset, rows.size, WAITS_OF(c))
                       : clEnqueueCopyBuffer(c->queue->handle, from->mem, to->mem, offset,
                                             rows.offset, rows.size, WAITS_OF(c)));
}
