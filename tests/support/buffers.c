#include "buffers.h"

#include "lib/buffer/buffer.h"

ferry_buffer *new_coherent(size_t size, uint64_t seed, uint64_t flags)
{
    ferry_buffer *buffer;
    ferry_hold hold;
    OK(ferry_buffer_create(size, &(ferry_buffer_params){.flags = flags, .name = "data"}, &buffer));
    OK(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_OVERWRITE, 0, size, &hold));
    pattern_fill(hold.host, size, seed);
    OK(ferry_buffer_release(&hold, NULL));
    return buffer;
}

void increment_on(const struct connection *connection, cl_kernel kernel, ferry_buffer *buffer,
                  size_t offset, size_t size, unsigned char *model)
{
    cl_ulong range[] = {offset, size};
    OK(FERRY_LAUNCH(connection->link, kernel, INCREMENT_ITEMS,
                    ferry_part(ferry_inout(buffer), offset, size), FERRY_VALUE(range[0]),
                    FERRY_VALUE(range[1])));
    for (size_t i = 0; model && i < size; i++)
        model[offset + i]++;
}

void assert_on_host(ferry_buffer *buffer, const unsigned char *model, size_t size)
{
    ferry_hold hold;
    OK(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_READ, 0, size, &hold));
    assert_same_bytes(hold.host, model, size);
    assert_true(fy_buffer_is_valid(buffer));
    OK(ferry_buffer_release(&hold, NULL));
}

void assert_on_link(const struct connection *connection, ferry_buffer *buffer,
                    const unsigned char *model, size_t size)
{
    ferry_hold hold;
    OK(ferry_buffer_acquire(buffer, connection->link, FERRY_ACCESS_READ, 0, size, &hold, NULL));
    assert_buffer_equals(connection, hold.mem, model, size);
    OK(ferry_buffer_release(&hold, NULL));
}

ferry_buffer_stats buffer_stats(ferry_buffer *buffer)
{
    ferry_buffer_stats stats = {.struct_size = sizeof stats};
    OK(ferry_buffer_get_stats(buffer, &stats));
    return stats;
}

uint64_t bytes_moved(ferry_buffer *buffer, const ferry_link *from, const ferry_link *to)
{
    uint64_t bytes;
    OK(ferry_buffer_bytes_moved(buffer, from, to, &bytes));
    return bytes;
}
