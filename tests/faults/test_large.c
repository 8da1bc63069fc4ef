/* Sizes and offsets that do not fit in 32 bits. Each page holds its own number, so one that is
 * missing or wraps around shows, at little cost. */
#include "buffers.h"
#include "lists.h"

#include <stdio.h>

#define FOUR_GIB ((size_t)4096 * FY_MIB)
#define SIZE (FOUR_GIB + 5 * FY_MIB)
#define NEEDED_BYTES (2 * SIZE + SIZE / 2)

enum { PAGE = 4096 };

static struct connection near;
static unsigned char *host;

static void stamp(uint64_t round)
{
    for (size_t at = 0; at < SIZE; at += PAGE)
        memcpy(host + at, &(uint64_t){at + round}, sizeof(uint64_t));
}

static void assert_stamped(const unsigned char *bytes, size_t begin, size_t end, uint64_t round)
{
    for (size_t at = begin; at < end; at += PAGE)
        assert_same_bytes(bytes + at - begin, &(uint64_t){at + round}, sizeof(uint64_t));
}

static cl_mem empty_buffer(const struct connection *connection, size_t size)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(connection->context, 0, size, NULL, &status);
    OK(status);
    return buffer;
}

static void transfers(void **state)
{
    (void)state;
    cl_mem buffer = empty_buffer(&near, SIZE);
    for (uint64_t round = 1; round <= 2; round++) {
        /* Out by one path and back by the other, so that two faults cannot cancel. */
        ferry_path paths[] = {FERRY_PATH_STAGED, FERRY_PATH_MAP, FERRY_PATH_STAGED};
        stamp(round);
        OK(ferry_link_set_path(near.link, paths[round - 1]));
        OK(ferry_write(near.link, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL));
        assert_int_equal(ferry_link_last_path(near.link), paths[round - 1]);
        stamp(0);
        OK(ferry_link_set_path(near.link, paths[round]));
        OK(ferry_read(near.link, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL));
        assert_stamped(host, 0, SIZE, round);
    }

    size_t begin = FOUR_GIB + FY_MIB;
    struct connection far = open_on(second_device, 0, NULL);
    cl_mem end = empty_buffer(&far, SIZE - begin);
    OK(ferry_copy(near.link, buffer, far.link, end, CL_TRUE, begin, 0, SIZE - begin, 0, NULL,
                  NULL));
    assert_buffer_equals(&far, end, host + begin, SIZE - begin);
    OK(clReleaseMemObject(end));
    connection_close(&far);

    size_t zero[3] = {0};
    OK(ferry_read_rect(near.link, buffer, CL_TRUE, (size_t[]){PAGE, 0, 0}, zero,
                       (size_t[]){FY_MIB, 2, 1}, FOUR_GIB, 0, 0, 0, host, 0, NULL, NULL));
    assert_stamped(host + FY_MIB, FOUR_GIB + PAGE, FOUR_GIB + PAGE + FY_MIB, 2);
    OK(clReleaseMemObject(buffer));
}

static void a_coherent_buffer(void **state)
{
    (void)state;
    size_t begin = FOUR_GIB - FY_MIB;
    cl_kernel kernel = new_increment_kernel(&near);
    ferry_buffer *buffer;
    stamp(0);
    OK(ferry_buffer_adopt(host, SIZE, &(ferry_buffer_params){.flags = FERRY_BUFFER_NO_ZERO_COPY},
                          &buffer));
    OK(ferry_buffer_prefetch(buffer, near.link, 0, FERRY_TO_END));
    increment_on(&near, kernel, buffer, begin, SIZE - begin, NULL);
    assert_int_equal(bytes_moved(buffer, NULL, near.link), SIZE);
    OK(ferry_buffer_destroy(buffer));
    for (size_t at = begin; at < SIZE; at++)
        host[at]--;
    assert_stamped(host, 0, SIZE, 0);
    OK(clReleaseKernel(kernel));
}

static cl_int pass_on(void *items_seen, const ferry_chunk *chunk)
{
    assert_int_equal(chunk->first_item, *(size_t *)items_seen);
    *(size_t *)items_seen += chunk->item_count;
    return clEnqueueCopyBuffer(chunk->queue, chunk->input, chunk->output, 0, 0, chunk->item_count,
                               0, NULL, NULL);
}

static void a_stream(void **state)
{
    (void)state;
    size_t items_seen = 0;
    stamp(3);
    OK(ferry_stream_run(&(ferry_stream_params){.links = &near.link,
                                               .link_count = 1,
                                               .item_count = SIZE,
                                               .input = host,
                                               .input_item_bytes = 1,
                                               .output = host,
                                               .output_item_bytes = 1,
                                               .process = pass_on,
                                               .user_data = &items_seen}));
    assert_int_equal(items_seen, SIZE);
    assert_stamped(host, 0, SIZE, 3);
}

/* The list lies behind a block that is never touched. */
static void an_arena(void **state)
{
    (void)state;
    ferry_arena *arena;
    cl_kernel kernel = new_list_kernel(&near);
    OK(ferry_arena_create(near.link, &(ferry_arena_params){.kind = FERRY_ARENA_OFFSETS}, &arena));
    char *block = new_block(arena, SIZE);
    struct node *node = (struct node *)(block + SIZE) - 1;
    ferry_arena_hold hold;
    OK(ferry_arena_acquire(arena, FERRY_ACCESS_WRITE, node, sizeof *node, &hold));
    *node = (struct node){FERRY_NO_REF, 7};
    OK(ferry_arena_release(&hold));
    struct heads heads = {{FERRY_REF(ferry_arena_base(arena), node), FERRY_NO_REF}};
    assert_int_equal(sum_on_device(near.link, kernel, ferry_arena_inout(arena), heads, NULL), 7);
    assert_int_equal(sum_on_host(arena, heads.first[0]), 8);
    assert_true(arena_stats(arena).block_bytes >= SIZE);
    OK(ferry_arena_destroy(arena));
    OK(clReleaseKernel(kernel));
}

/* The number after `label` in a file of the kernel's, or SIZE_MAX. */
static size_t number_in(const char *path, const char *label, size_t unit)
{
    char text[4096] = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    const char *found = fread(text, 1, sizeof text - 1, file) ? strstr(text, label) : NULL;
    fclose(file);
    size_t number = found ? strtoull(found + strlen(label), NULL, 10) : 0;
    return number ? number * unit : SIZE_MAX;
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    size_t free_bytes = fy_min(number_in("/proc/meminfo", "MemAvailable:", FY_KIB),
                               number_in("/sys/fs/cgroup/memory.max", "", 1));
    if (free_bytes < NEEDED_BYTES || first_device->max_buffer_bytes < SIZE) {
        printf("skipped: this needs %zu MiB of memory and a buffer of %zu MiB, not %zu and %zu\n",
               NEEDED_BYTES / FY_MIB, SIZE / FY_MIB, free_bytes / FY_MIB,
               (size_t)(first_device->max_buffer_bytes / FY_MIB));
        return EXIT_SKIPPED;
    }
    near = open_on(first_device, 0, NULL);
    host = allocate(SIZE);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transfers),
        cmocka_unit_test(a_coherent_buffer),
        cmocka_unit_test(a_stream),
        cmocka_unit_test(an_arena),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    free(host);
    connection_close(&near);
    return failed;
}
