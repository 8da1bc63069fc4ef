#include "probe/devices.h"

#include "base/error.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void keep_printable(char *text)
{
    text[DEVICE_TEXT_BYTES - 1] = '\0';
    for (; *text; text++) {
        if (*text < ' ' || *text > '~')
            *text = '?';
    }
}

/* A refused query leaves zero: OpenCL 1.2 has no SVM, and 2.0 deprecates unified memory. */
#define QUERY(name, field)                                                                         \
    clGetDeviceInfo(device->id, name, sizeof device->field, &device->field, NULL)

static void describe(struct device *device)
{
    clGetPlatformInfo(device->platform, CL_PLATFORM_NAME, sizeof device->platform_name,
                      device->platform_name, NULL);
    QUERY(CL_DEVICE_NAME, name);
    QUERY(CL_DEVICE_VERSION, version);
    QUERY(CL_DRIVER_VERSION, driver_version);
    QUERY(CL_DEVICE_TYPE, type);
    QUERY(CL_DEVICE_GLOBAL_MEM_SIZE, global_bytes);
    QUERY(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_buffer_bytes);
    QUERY(CL_DEVICE_MEM_BASE_ADDR_ALIGN, base_alignment_bits);
    QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, host_unified);
    QUERY(CL_DEVICE_SVM_CAPABILITIES, svm);
    QUERY(CL_DEVICE_QUEUE_PROPERTIES, queue_properties);
    keep_printable(device->name);
    keep_printable(device->platform_name);
    keep_printable(device->version);
    keep_printable(device->driver_version);
}

void devices_find(struct device_list *list)
{
    cl_platform_id platforms[MOST_DEVICES];
    cl_uint platform_count = 0;
    list->count = 0;
    if (clGetPlatformIDs(MOST_DEVICES, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (size_t p = 0; p < fy_min(platform_count, MOST_DEVICES); p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (size_t d = 0; d < count && list->count < MOST_DEVICES; d++) {
            struct device *device = &list->items[list->count];
            *device =
                (struct device){.index = list->count++, .platform = platforms[p], .id = ids[d]};
            describe(device);
        }
    }
}

const char *device_type_name(const struct device *device)
{
    if (device->type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    return device->type & CL_DEVICE_TYPE_CPU ? "cpu" : "accelerator";
}

bool device_matches(const struct device *device, const char *choice)
{
    /* A longer number is a model, as in "4090". */
    size_t digits = strspn(choice, "0123456789");
    if (digits > 0 && digits <= 2 && !choice[digits])
        return strtoul(choice, NULL, 10) == device->index;
    if (strcasecmp(choice, "gpu") == 0 || strcasecmp(choice, "cpu") == 0)
        return strcasecmp(choice, device_type_name(device)) == 0;
    if (strcasecmp(choice, "pocl") == 0)
        choice = "Portable Computing Language";
    return strcasestr(device->name, choice) || strcasestr(device->platform_name, choice);
}

const struct device *devices_pick(const struct device_list *list, const char *choice)
{
    for (unsigned i = 0; i < list->count; i++) {
        if (device_matches(&list->items[i], choice ? choice : "gpu"))
            return &list->items[i];
    }
    return !choice && list->count > 0 ? &list->items[0] : NULL;
}

bool device_has_extension(const struct device *device, const char *extension)
{
    size_t size = 0;
    clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    char *all = calloc(size + 1, 1);
    if (!all)
        return false;
    clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, size, all, NULL);
    bool found = false;
    char *rest = all;
    for (const char *word; !found && (word = strsep(&rest, " "));)
        found = strcmp(word, extension) == 0;
    free(all);
    return found;
}

cl_int connection_open(const struct device *device, cl_command_queue_properties properties,
                       const ferry_link_params *params, struct connection *out)
{
    cl_int status;
    *out = (struct connection){0};
    out->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
    FY_TRY(fy_check(status, "clCreateContext"));
    out->queue = clCreateCommandQueue(out->context, device->id, properties, &status);
    if (fy_check(status, "clCreateCommandQueue") == CL_SUCCESS)
        status = ferry_link_create(out->queue, params, &out->link);
    if (status != CL_SUCCESS)
        connection_close(out);
    return status;
}

void connection_close(struct connection *connection)
{
    ferry_link_destroy(connection->link);
    if (connection->queue) {
        clFinish(connection->queue);
        clReleaseCommandQueue(connection->queue);
    }
    if (connection->context)
        clReleaseContext(connection->context);
    *connection = (struct connection){0};
}

cl_int connection_build_kernel(const struct connection *connection, const char *source,
                               cl_kernel *out)
{
    cl_int status;
    cl_program program = clCreateProgramWithSource(connection->context, 1, &source, NULL, &status);
    FY_TRY(fy_check(status, "clCreateProgramWithSource"));
    status = fy_check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "clBuildProgram");
    if (status == CL_SUCCESS) {
        *out = clCreateKernel(program, "k", &status);
        fy_check(status, "clCreateKernel");
    }
    clReleaseProgram(program);
    return status;
}
