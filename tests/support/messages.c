#include "messages.h"

#include "faulty_driver.h"
#include "lib/channel/channel.h"

#include <inttypes.h>
#include <stdio.h>

static const char source[] =
    "typedef struct { uchar bytes[IN]; } ferry_message;\n"
    "typedef struct { uchar bytes[OUT]; } ferry_reply;\n"
    "void ferry_handle(const ferry_message *in, ferry_reply *out, ulong number, global uint "
    "*calls) {\n"
    "    for (uint i = 0; i < OUT; i++)\n"
    "        out->bytes[i] += 3 * in->bytes[(IN - 1 - i % IN)] + (uchar)(number >> i % 3 * 8);\n"
    "#if COUNTS\n"
    "    atomic_inc(calls);\n"
    "#endif\n"
    "}\n";

static unsigned char message_byte(uint64_t number, size_t at)
{
    return 1 + (number * 0x9e3779b97f4a7c15 >> 40) % 251 + at * 5 % 4 + at / 4;
}

static cl_int gpu_info(cl_device_id device, cl_device_info name, size_t bytes, void *value,
                       size_t *bytes_out)
{
    cl_int status = clGetDeviceInfo(device, name, bytes, value, bytes_out);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return status;
}

static cl_int nvidia_info(cl_device_id device, cl_device_info name, size_t bytes, void *value,
                          size_t *bytes_out)
{
    cl_int status = gpu_info(device, name, bytes, value, bytes_out);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_EXTENSIONS)
        snprintf(value, bytes, "cl_nv_create_buffer");
    if (status == CL_SUCCESS && value && name == CL_DEVICE_SVM_CAPABILITIES)
        *(cl_device_svm_capabilities *)value = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    return status;
}

static const struct fy_driver *underneath;
static cl_mem host_buffer;
static void *detached;

static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags,
                               size_t size, void *host, cl_int *status)
{
    assert_int_equal(nv_flags, 1);
    host_buffer =
        underneath->clCreateBuffer(context, flags | CL_MEM_ALLOC_HOST_PTR, size, host, status);
    return host_buffer;
}

static void *find_function(cl_platform_id platform, const char *name)
{
    (void)platform;
    assert_string_equal(name, "clCreateBufferNV");
    return __extension__(void *) create_buffer_nv;
}

static cl_int build_without_ptx(cl_program program, cl_uint count, const cl_device_id *devices,
                                const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                                void *data)
{
    char all[1024];
    snprintf(all, sizeof all, "%s -DFERRY_FENCE=mem_fence(CLK_GLOBAL_MEM_FENCE)", options);
    return clBuildProgram(program, count, devices, all, notify, data);
}

static void *map_detached(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                          cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                          const cl_event *waits, cl_event *event, cl_int *status)
{
    if (buffer != host_buffer)
        return underneath->clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count,
                                              waits, event, status);
    detached = allocate(size);
    *status = clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, detached, 0, NULL, event);
    return detached;
}

static cl_int unmap_detached(cl_command_queue queue, cl_mem buffer, void *mapped, cl_uint count,
                             const cl_event *waits, cl_event *event)
{
    if (buffer != host_buffer)
        return underneath->clEnqueueUnmapMemObject(queue, buffer, mapped, count, waits, event);
    free(detached);
    host_buffer = NULL;
    return underneath->clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

const struct fy_driver *nvidia_stand_in(const struct fy_driver *base, bool coherent)
{
    static struct fy_driver driver;
    underneath = base;
    host_buffer = NULL;
    driver = *base;
    driver.clGetDeviceInfo = nvidia_info;
    driver.clGetExtensionFunctionAddressForPlatform = find_function;
    driver.clBuildProgram = build_without_ptx;
    if (!coherent) {
        driver.clEnqueueMapBuffer = map_detached;
        driver.clEnqueueUnmapMemObject = unmap_detached;
    }
    return &driver;
}

cl_int create_channel(struct talk *talk, ferry_channel_params params)
{
    char options[64];
    params.source = source;
    params.build_options = options;
    talk->message_bytes = params.message_bytes = params.message_bytes ? params.message_bytes : 64;
    talk->reply_bytes = params.reply_bytes = params.reply_bytes ? params.reply_bytes : 64;
    talk->sent = talk->received = 0;
    snprintf(options, sizeof options, "-DIN=%zu -DOUT=%zu -DCOUNTS=%d", params.message_bytes,
             params.reply_bytes, params.data != NULL);
    return ferry_channel_create(talk->connection.link, &params, &talk->channel);
}

struct talk open_talk(const struct fy_driver *driver, const struct route *route,
                      ferry_channel_params params)
{
    static struct fy_driver wide;
    bool is_cpu = first_device->type & CL_DEVICE_TYPE_CPU;
    bool nvidia = route->backend == FERRY_BACKEND_NVIDIA_HOST;
    bool has_backend = nvidia && !route->as_gpu
                           ? device_has_extension(first_device, "cl_nv_create_buffer")
                           : first_device->svm & CL_DEVICE_SVM_ATOMICS;
    if ((route->backend != FERRY_BACKEND_BATCHED && !has_backend) || (route->as_gpu && !is_cpu))
        skip();
    if (route->as_gpu) {
        wide = *driver;
        wide.clGetDeviceInfo = gpu_info;
        driver = nvidia ? nvidia_stand_in(driver, true) : &wide;
    }
    struct talk talk = {open_with(driver, first_device, NULL)};
    params.backend = route->backend;
    OK(create_channel(&talk, params));
    if (channel_stats(&talk).backend != route->backend)
        fail_msg("passed over %s", channel_stats(&talk).fallback_reason);
    return talk;
}

void close_talk(struct talk *talk)
{
    ferry_channel_destroy(talk->channel);
    connection_close(&talk->connection);
}

cl_int say(struct talk *talk, size_t count, uint64_t timeout_ns)
{
    unsigned char *messages = allocate(count * talk->message_bytes);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < talk->message_bytes; at++)
            messages[i * talk->message_bytes + at] = message_byte(talk->sent + i, at);
    }
    size_t sent;
    cl_int status = ferry_channel_send(talk->channel, messages, count, timeout_ns, &sent);
    talk->sent += sent;
    free(messages);
    return status;
}

cl_int hear(struct talk *talk, size_t count, uint64_t timeout_ns)
{
    unsigned char *replies = allocate(count * talk->reply_bytes);
    size_t received;
    cl_int status = ferry_channel_receive(talk->channel, replies, count, timeout_ns, &received);
    if (!fy_channel_is_valid(talk->channel))
        status = FY_FAIL(CL_INVALID_VALUE, "the channel's counts disagree");
    for (size_t i = 0; i < received; i++, talk->received++) {
        uint64_t number = talk->received;
        for (size_t at = 0; at < talk->reply_bytes; at++) {
            size_t from = talk->message_bytes - 1 - at % talk->message_bytes;
            unsigned char wanted = 3 * message_byte(number, from) + (number >> at % 3 * 8);
            if (replies[i * talk->reply_bytes + at] != wanted)
                status =
                    FY_FAIL(CL_INVALID_VALUE, "byte %zu of reply %" PRIu64 " is wrong", at, number);
        }
    }
    free(replies);
    return status;
}

ferry_channel_stats channel_stats(const struct talk *talk)
{
    ferry_channel_stats stats = {.struct_size = sizeof stats};
    OK(ferry_channel_get_stats(talk->channel, &stats));
    return stats;
}
