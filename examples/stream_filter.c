/* Blurs a grey picture of any height, from standard input to standard output.
 *
 * The picture is rows of one-byte pixels, with no header. Each pixel needs the rows above and below
 * it, which the library gives each chunk as a halo. Reading, transfers, kernels and writing all
 * overlap, in a fixed amount of memory. With no input it makes a picture, and checks the result.
 *
 * usage: stream_filter [WIDTH] <picture >blurred */
#include "example.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 4096, LARGEST_WIDTH = 1 << 24, MADE_BYTES = 40 << 20, RUN = 16 };

/* A work-item does a run of 16 pixels, as vectors unless it is at a side. */
static const char source[] =
    "ushort16 columns(global const uchar *at, int width) {"
    "    return convert_ushort16(vload16(0, at - width)) + convert_ushort16(vload16(0, at + "
    "width)) +"
    "           (ushort)2 * convert_ushort16(vload16(0, at));"
    "}"
    "int column(global const uchar *row, int x, int width) {"
    "    return x < 0 || x >= width ? 0 : row[x - width] + 2 * row[x] + row[x + width];"
    "}"
    "kernel void blur(global const uchar *in, global uchar *out, int width) {"
    "    int first = get_global_id(0) * 16;"
    "    global const uchar *row = in + (get_global_id(1) + 1) * width;"
    "    out += get_global_id(1) * width;"
    "    if (first > 0 && first + 16 < width) {"
    "        ushort16 sums = columns(row + first - 1, width) + columns(row + first + 1, width) +"
    "                        (ushort)2 * columns(row + first, width);"
    "        vstore16(convert_uchar16(sums >> 4), 0, out + first);"
    "        return;"
    "    }"
    "    for (int x = first; x < min(first + 16, width); x++)"
    "        out[x] = (column(row, x - 1, width) + 2 * column(row, x, width) +"
    "                  column(row, x + 1, width)) >> 4;"
    "}";

struct filter {
    cl_int width;
    cl_kernel kernel;
    unsigned char first_byte; /* which showed that there is an input */
    atomic_size_t bytes_read;
    size_t bytes_written;
    bool has_ended, is_wrong;
    int read_error, write_error;
};

/* A last row that is short is filled up with black, and cut again in write_output. */
static cl_int read_input(void *user_data, void *bytes, size_t capacity, size_t *size)
{
    struct filter *filter = user_data;
    ssize_t got = 1;
    if (filter->bytes_read == 0)
        *(unsigned char *)bytes = filter->first_byte;
    else if (filter->has_ended)
        got = 0;
    else if ((got = read(STDIN_FILENO, bytes, capacity)) < 0)
        filter->read_error = errno;
    if (got < 0)
        return CL_INVALID_OPERATION;
    filter->bytes_read += *size = (size_t)got;
    if (got == 0 && !filter->has_ended) {
        filter->has_ended = true;
        *size = (filter->width - filter->bytes_read % filter->width) % filter->width;
        memset(bytes, 0, *size);
    }
    return CL_SUCCESS;
}

static cl_int write_output(void *user_data, const void *bytes, size_t size)
{
    struct filter *filter = user_data;
    size_t left = filter->bytes_read - filter->bytes_written;
    size = size < left ? size : left;
    if (fwrite(bytes, 1, size, stdout) < size || fflush(stdout) != 0) {
        filter->write_error = errno;
        return CL_INVALID_OPERATION;
    }
    filter->bytes_written += size;
    return CL_SUCCESS;
}

static size_t made_bytes(const struct filter *filter)
{
    return MADE_BYTES - MADE_BYTES % (size_t)filter->width;
}

/* Black outside the picture, since a negative position wraps round. */
static unsigned made_pixel(const struct filter *filter, size_t position)
{
    return position < made_bytes(filter) ? (uint32_t)position * 2654435761U >> 24 : 0;
}

static cl_int make_input(void *user_data, void *bytes, size_t capacity, size_t *size)
{
    struct filter *filter = user_data;
    size_t first = filter->bytes_read;
    size_t left = made_bytes(filter) - first;
    *size = capacity < left ? capacity : left;
    for (size_t i = 0; i < *size; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)made_pixel(filter, first + i);
    filter->bytes_read += *size;
    return CL_SUCCESS;
}

static cl_int check_output(void *user_data, const void *bytes, size_t size)
{
    struct filter *filter = user_data;
    size_t width = (size_t)filter->width;
    for (size_t i = 0; i < size; i++) {
        unsigned sum = 0;
        size_t at = filter->bytes_written + i;
        for (size_t x = i % width ? at - 1 : at; x <= ((i + 1) % width ? at + 1 : at); x++)
            sum += (x == at ? 2 : 1) * (made_pixel(filter, x - width) + 2 * made_pixel(filter, x) +
                                        made_pixel(filter, x + width));
        filter->is_wrong |= ((const unsigned char *)bytes)[i] != sum >> 4;
    }
    filter->bytes_written += size;
    return CL_SUCCESS;
}

static cl_int blur(void *user_data, const ferry_chunk *chunk)
{
    const struct filter *filter = user_data;
    size_t items[] = {((size_t)filter->width + RUN - 1) / RUN, chunk->item_count};
    CL(clSetKernelArg(filter->kernel, 0, sizeof(cl_mem), &chunk->input));
    CL(clSetKernelArg(filter->kernel, 1, sizeof(cl_mem), &chunk->output));
    CL(clSetKernelArg(filter->kernel, 2, sizeof filter->width, &filter->width));
    return clEnqueueNDRangeKernel(chunk->queue, filter->kernel, 2, NULL, items, NULL, 0, NULL,
                                  NULL);
}

static bool run(struct filter *filter, bool has_input)
{
    struct gpu gpu = open_gpu(0);
    ferry_link *link;
    filter->kernel = build_kernel(&gpu, source, "blur");
    FERRY(ferry_link_create(gpu.queue, NULL, &link));
    size_t row_bytes = (size_t)filter->width;
    size_t rows;
    cl_int status = ferry_stream_run_ports(
        &(ferry_ports_params){
            .links = &link,
            .link_count = 1,
            .item_count = FERRY_UNTIL_END,
            .inputs =
                &(ferry_input_port){row_bytes, NULL, has_input ? read_input : make_input, filter},
            .input_count = 1,
            .outputs = &(ferry_output_port){row_bytes, NULL,
                                            has_input ? write_output : check_output, filter},
            .output_count = 1,
            .halo_items = 1,
            .process = blur,
            .user_data = filter,
        },
        &rows);
    int error = filter->read_error ? filter->read_error : filter->write_error;
    if (status != CL_SUCCESS)
        fprintf(stderr, "stream_filter: stopped after %zu rows: %s\n", rows,
                error ? strerror(error) : ferry_last_error());
    else if (!has_input)
        printf("With no input, %zu rows were made up and blurred on %s.\nThe CPU's result %s.\n",
               rows, gpu.name, filter->is_wrong ? "DIFFERS" : "agrees");
    ferry_link_destroy(link);
    CL(clReleaseKernel(filter->kernel));
    close_gpu(&gpu);
    return status == CL_SUCCESS && !filter->is_wrong;
}

int main(int argc, char **argv)
{
    char *rest = "";
    long width = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_WIDTH;
    if (argc > 2 || *rest || width < 1 || width > LARGEST_WIDTH) {
        fprintf(stderr, "usage: stream_filter [WIDTH] <picture >blurred, with WIDTH up to %d\n",
                LARGEST_WIDTH);
        return 2;
    }
    unsigned char byte = 0;
    ssize_t got = isatty(STDIN_FILENO) ? 0 : read(STDIN_FILENO, &byte, 1);
    if (got < 0 && errno != EBADF) {
        perror("stream_filter: standard input");
        return EXIT_FAILURE;
    }
    struct filter filter = {(cl_int)width, .first_byte = byte};
    return run(&filter, got > 0) ? EXIT_SUCCESS : EXIT_FAILURE;
}
