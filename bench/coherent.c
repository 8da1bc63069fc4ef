/* What coherent buffers move, and how fast. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDES = 2, PASSES = 6, REPEATS = 7 };

struct table {
    const struct connection *sides[SIDES];
    cl_kernel kernels[SIDES];
    cl_mem plain[SIDES];
    void *host;
    ferry_buffer *buffer;
    cl_uint plain_passes, library_passes;
};

static void pass_plainly(void *state)
{
    struct table *table = state;
    for (size_t pass = 0; pass < PASSES; pass++, table->plain_passes++) {
        size_t to = pass % SIDES;
        plain_transfer(table->sides[1 - to], FY_READ, table->plain[1 - to], HEADLINE_BYTES,
                       table->host);
        plain_transfer(table->sides[to], FY_WRITE, table->plain[to], HEADLINE_BYTES, table->host);
        enqueue_add_one(table->sides[to]->queue, table->kernels[to], table->plain[to],
                        HEADLINE_BYTES);
    }
    OK(clFinish(table->sides[1]->queue));
}

static void pass_coherently(void *state)
{
    struct table *table = state;
    for (size_t pass = 0; pass < PASSES; pass++, table->library_passes++)
        OK(FERRY_LAUNCH(table->sides[pass % SIDES]->link, table->kernels[pass % SIDES],
                        ADD_ONE_ITEMS(HEADLINE_BYTES), ferry_inout(table->buffer)));
    OK(ferry_link_finish(table->sides[1]->link));
}

/* The same moves with no kernel between them. */
static void pass_unchanged(void *state)
{
    struct table *table = state;
    for (size_t pass = 0; pass < PASSES; pass++) {
        ferry_hold hold;
        OK(ferry_buffer_acquire(table->buffer, table->sides[pass % SIDES]->link, FERRY_ACCESS_WRITE,
                                0, HEADLINE_BYTES, &hold, NULL));
        OK(ferry_buffer_release(&hold, NULL));
    }
    OK(ferry_link_finish(table->sides[1]->link));
}

static void play(struct table *table, double ceiling_target, double plain_target)
{
    struct ceiling ceiling;
    struct variant variants[] = {
        ceiling_open(&ceiling, table->sides[0], FY_WRITE),
        {"plain read, write, kernel", table, NULL, pass_plainly},
        {"coherent buffer", table, NULL, pass_coherently},
        {"coherent buffer, less the kernels", table, NULL, pass_unchanged},
    };
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    ceiling_close(&ceiling);
    plain_transfer(table->sides[1], FY_READ, table->plain[1], HEADLINE_BYTES, table->host);
    VERIFY(words_match(table->host, HEADLINE_BYTES, table->plain_passes));
    verify_coherent_words(table->buffer, HEADLINE_BYTES, table->library_passes);

    for (size_t i = 0; i < FY_COUNT(variants); i++) {
        variants[i].median.seconds /= i > 0 ? PASSES : 1;
        variants[i].median.cpu_seconds /= i > 0 ? PASSES : 1;
        print_variant(&variants[i], HEADLINE_BYTES);
    }
    print_ratio(&variants[2], &variants[1], plain_target);
    print_ratio(&variants[2], &variants[0], ceiling_target);
    print_ratio(&variants[3], &variants[0], 0);
}

static void ping_pong_with(struct bench *bench, const struct device *device, double ceiling_target,
                           double plain_target)
{
    struct connection other;
    OK(connection_open(device, 0, &uncached, &other));
    struct table table = {
        .sides = {&bench->connection, &other},
        .host = bench_allocate(HEADLINE_BYTES),
        .buffer = coherent_words(HEADLINE_BYTES, 0),
    };
    for (size_t i = 0; i < SIDES; i++) {
        table.kernels[i] = bench_kernel(table.sides[i], ADD_ONE_SOURCE);
        table.plain[i] = bench_buffer(table.sides[i], HEADLINE_BYTES);
    }
    words_fill(table.host, HEADLINE_BYTES);
    plain_transfer(&other, FY_WRITE, table.plain[1], HEADLINE_BYTES, table.host);
    printf("\n256 MiB rewritten in turn here and in a context on %s, each pass\n", device->name);
    play(&table, ceiling_target, plain_target);

    OK(ferry_buffer_destroy(table.buffer));
    for (size_t i = 0; i < SIDES; i++) {
        OK(clReleaseKernel(table.kernels[i]));
        OK(clReleaseMemObject(table.plain[i]));
    }
    free(table.host);
    connection_close(&other);
}

void bench_ping_pong(struct bench *bench)
{
    ping_pong_with(bench, bench->device, 0.85, 8);
    const struct device *pocl = devices_pick(bench->devices, "pocl");
    if (pocl && pocl != bench->device)
        ping_pong_with(bench, pocl, 0.8, 0);
    else
        puts("\nBetween platforms: skipped, since that needs PoCL beside another driver");
}

struct editor {
    const struct connection *connection;
    cl_kernel kernel;
    size_t bytes;
    ferry_buffer *buffer;
    cl_mem plain;
    char *host;
    cl_mem sum;
    cl_uint edits, expected;
};

enum { WORDS_PER_PAGE = FY_PAGE_BYTES / sizeof(cl_uint), PAGES_PER_EDIT = 100 };

/* Stamps one page in a hundred. */
static void edit_pages(struct editor *editor, bool coherent)
{
    editor->edits++;
    editor->expected = 0;
    for (size_t at = 0; at < editor->bytes; at += PAGES_PER_EDIT * FY_PAGE_BYTES) {
        ferry_hold hold = {editor->host + at};
        if (coherent)
            OK(ferry_buffer_acquire_host(editor->buffer, FERRY_ACCESS_WRITE, at, FY_PAGE_BYTES,
                                         &hold));
        for (size_t i = 0; i < WORDS_PER_PAGE; i++)
            editor->expected += ((cl_uint *)hold.host)[i] = editor->edits + (cl_uint)(at + i);
        if (coherent)
            OK(ferry_buffer_release(&hold, NULL));
    }
}

static size_t edited_pages(const struct editor *editor)
{
    return (editor->bytes / FY_PAGE_BYTES + PAGES_PER_EDIT - 1) / PAGES_PER_EDIT;
}

static void edit_and_send_all(void *state)
{
    struct editor *editor = state;
    edit_pages(editor, false);
    plain_transfer(editor->connection, FY_WRITE, editor->plain, editor->bytes, editor->host);
    OK(FERRY_LAUNCH(editor->connection->link, editor->kernel, edited_pages(editor),
                    ferry_value(&editor->plain, sizeof(cl_mem)),
                    ferry_value(&editor->sum, sizeof(cl_mem))));
    OK(clFinish(editor->connection->queue));
}

static void edit_coherently(void *state)
{
    struct editor *editor = state;
    edit_pages(editor, true);
    OK(FERRY_LAUNCH(editor->connection->link, editor->kernel, edited_pages(editor),
                    ferry_in(editor->buffer), ferry_value(&editor->sum, sizeof(cl_mem))));
    OK(clFinish(editor->connection->queue));
}

static void clear_sum(void *state)
{
    struct editor *editor = state;
    plain_transfer(editor->connection, FY_WRITE, editor->sum, sizeof(cl_uint), &(cl_uint){0});
}

static void verify_sum(void *state)
{
    struct editor *editor = state;
    cl_uint sum;
    plain_transfer(editor->connection, FY_READ, editor->sum, sizeof sum, &sum);
    VERIFY(sum == editor->expected);
}

void bench_small_change(struct bench *bench)
{
    size_t bytes = fy_min(FY_GIB, bench->device->max_buffer_bytes);
    struct editor editor = {
        .connection = &bench->connection,
        .kernel = bench_kernel(
            &bench->connection,
            "kernel void k(global const uint *words, global uint *sum) {"
            "    uint own = 0;"
            "    for (uint i = 0; i < 1024; i++) own += words[get_global_id(0) * 102400 + i];"
            "    atomic_add(sum, own);"
            "}"),
        .bytes = bytes,
        .buffer = coherent_words(bytes, FERRY_BUFFER_NO_ZERO_COPY),
        .plain = bench_buffer(&bench->connection, bytes),
        .host = bench_allocate(bytes),
        .sum = bench_buffer(&bench->connection, sizeof(cl_uint)),
    };
    words_fill(editor.host, bytes);
    OK(ferry_buffer_prefetch(editor.buffer, bench->connection.link, 0, bytes));
    struct variant variants[] = {
        {"plain write of everything", &editor, clear_sum, edit_and_send_all, verify_sum},
        {"coherent buffer", &editor, clear_sum, edit_coherently, verify_sum},
    };
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    uint64_t moved;
    OK(ferry_buffer_bytes_moved(editor.buffer, NULL, bench->connection.link, &moved));
    double percent = 100.0 * (double)(moved - bytes) / (REPEATS + 1) / (double)bytes;

    printf("\n1%% of %s changed on the host in scattered pages, then a launch\n",
           size_text(bytes).text);
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_per_operation(&variants[i], 1);
    print_ratio(&variants[1], &variants[0], 0);
    print_limit("percent of the bytes moved", percent, 1.1);
    OK(ferry_buffer_destroy(editor.buffer));
    OK(clReleaseKernel(editor.kernel));
    OK(clReleaseMemObject(editor.plain));
    OK(clReleaseMemObject(editor.sum));
    free(editor.host);
}
