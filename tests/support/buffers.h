/* Short forms for tests of coherent buffers. */
#ifndef TEST_BUFFERS_H
#define TEST_BUFFERS_H

#include "support.h"

/* Named "data", with pattern_fill's data on the host. */
ferry_buffer *new_coherent(size_t size, uint64_t seed, uint64_t flags);

/* Adds 1 to a range, on the device and in the model. Waits for nothing. */
void increment_on(const struct connection *connection, cl_kernel kernel, ferry_buffer *buffer,
                  size_t offset, size_t size, unsigned char *model);

void assert_on_host(ferry_buffer *buffer, const unsigned char *model, size_t size);
void assert_on_link(const struct connection *connection, ferry_buffer *buffer,
                    const unsigned char *model, size_t size);

ferry_buffer_stats buffer_stats(ferry_buffer *buffer);
uint64_t bytes_moved(ferry_buffer *buffer, const ferry_link *from, const ferry_link *to);

#endif
