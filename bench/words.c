/* Data that a light kernel rewrites, and that shows how often it has. */
#include "bench.h"

void enqueue_add_one(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t bytes)
{
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ADD_ONE_ITEMS(bytes)}, NULL, 0,
                              NULL, NULL));
}

void words_fill(void *words, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(cl_uint); i++)
        ((cl_uint *)words)[i] = (cl_uint)(i * i + 1);
}

bool words_match(const void *words, size_t bytes, cl_uint added)
{
    cl_uint differences = 0;
    for (size_t i = 0; i < bytes / sizeof(cl_uint); i++)
        differences |= ((const cl_uint *)words)[i] ^ (cl_uint)(i * i + 1 + added);
    return differences == 0;
}

ferry_buffer *coherent_words(size_t bytes, uint64_t flags)
{
    ferry_buffer *buffer;
    ferry_hold hold;
    OK(ferry_buffer_create(bytes, &(ferry_buffer_params){.flags = flags}, &buffer));
    OK(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_OVERWRITE, 0, bytes, &hold));
    words_fill(hold.host, bytes);
    OK(ferry_buffer_release(&hold, NULL));
    return buffer;
}

void verify_coherent_words(ferry_buffer *buffer, size_t bytes, cl_uint added)
{
    ferry_hold hold;
    OK(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_READ, 0, bytes, &hold));
    VERIFY(words_match(hold.host, bytes, added));
    OK(ferry_buffer_release(&hold, NULL));
}

uint64_t bytes_moved(ferry_buffer *buffer)
{
    ferry_buffer_stats stats = {.struct_size = sizeof stats};
    OK(ferry_buffer_get_stats(buffer, &stats));
    return stats.host_to_device_bytes + stats.device_to_host_bytes + stats.device_to_device_bytes;
}
