/* What the benchmarks share. Each figure is a median of interleaved repeats, beside its baseline
 * from the same run. Wrong data ends the program. */
#ifndef BENCH_H
#define BENCH_H

#include "base/numbers.h"
#include "lib/transfer/path.h"
#include "probe/devices.h"
#include "probe/pattern.h"
#include "probe/stopwatch.h"

#define OK(call) bench_require((call), #call)
#define VERIFY(condition) bench_require((condition) ? CL_SUCCESS : CL_INVALID_VALUE, #condition)

#define HEADLINE_BYTES (256 * FY_MIB)

/* Every benchmark tunes afresh, as a first use would. */
static const ferry_link_params uncached = {.flags = FERRY_LINK_NO_CACHE};

struct bench {
    const struct device_list *devices;
    const struct device *device;
    struct connection connection;
};

/* One side of a comparison. Only `run` is timed; `before` and `after` may be NULL. */
struct variant {
    const char *name;
    void *state;
    void (*before)(void *state);
    void (*run)(void *state);
    void (*after)(void *state);
    struct timing median;
};

struct timing time_variant(const struct variant *variant);

/* Runs the variants in turn, once to warm up and then `repeats` times, rotating their order. */
void compare_variants(struct variant *variants, size_t count, size_t repeats);

/* A row with the variant's speed, or with the time of each of its operations. */
void print_variant(const struct variant *variant, size_t bytes);
void print_per_operation(const struct variant *variant, size_t operations);

/* `target` is the least ratio aimed for on a discrete GPU, or zero. */
void print_ratio(const struct variant *variant, const struct variant *baseline, double target);

/* A figure that should not pass `most`. */
void print_limit(const char *unit, double figure, double most);

void bench_require(cl_int status, const char *what);
void *bench_allocate(size_t bytes);
cl_mem bench_buffer(const struct connection *connection, size_t bytes);
cl_kernel bench_kernel(const struct connection *connection, const char *source);

/* The driver's own call, to completion. */
void plain_transfer(const struct connection *connection, enum fy_direction direction, cl_mem buffer,
                    size_t bytes, void *host);

/* A light kernel that adds 1 to every 32-bit word, four words to a work-item. */
#define ADD_ONE_SOURCE "kernel void k(global uint4 *words) { words[get_global_id(0)] += 1; }"
#define ADD_ONE_ITEMS(bytes) ((bytes) / sizeof(cl_uint4))

void enqueue_add_one(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t bytes);

/* Word i is i * i + 1 + `added`. */
void words_fill(void *words, size_t bytes);
bool words_match(const void *words, size_t bytes, cl_uint added);

/* A coherent buffer with words_fill's data on the host, and a check of it there. */
ferry_buffer *coherent_words(size_t bytes, uint64_t flags);
void verify_coherent_words(ferry_buffer *buffer, size_t bytes, cl_uint added);
uint64_t bytes_moved(ferry_buffer *buffer);

/* The two-buffer pinned pattern, written by hand: the ceiling. */
struct ceiling {
    const struct connection *connection;
    enum fy_direction direction;
    cl_mem pinned, buffer;
    void *host;
};

struct variant ceiling_open(struct ceiling *ceiling, const struct connection *connection,
                            enum fy_direction direction);
void ceiling_close(struct ceiling *ceiling);

void bench_link_speed(struct bench *bench);
void bench_untouched_pages(struct bench *bench);
void bench_context_copy(struct bench *bench);
void bench_ways(struct bench *bench);
void bench_sizes(struct bench *bench);
void bench_pool(struct bench *bench);
void bench_overheads(struct bench *bench);
void bench_ping_pong(struct bench *bench);
void bench_small_change(struct bench *bench);
void bench_stream(struct bench *bench);
void bench_bookkeeping(struct bench *bench);
void bench_columns(struct bench *bench);
void bench_over_budget(struct bench *bench);
void bench_many_tiles(struct bench *bench);
void bench_starpu(struct bench *bench);
void bench_starpu_tiles(struct bench *bench);
void bench_tree(struct bench *bench);
void bench_round_trip(struct bench *bench);
void bench_messages(struct bench *bench);
void bench_billion(struct bench *bench);

#endif
