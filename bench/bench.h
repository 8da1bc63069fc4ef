/* What the benchmarks share. Each figure is a median of interleaved repeats, beside its baseline
 * from the same run. Wrong data ends the program. */
#ifndef BENCH_H
#define BENCH_H

#include "base/numbers.h"
#include "probe/devices.h"
#include "probe/pattern.h"
#include "probe/stopwatch.h"
#include "transfer/path.h"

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
struct entrant {
    const char *name;
    void *state;
    void (*before)(void *state);
    void (*run)(void *state);
    void (*after)(void *state);
    struct timing median;
};

/* Runs the entrants in turn, once to warm up and then `repeats` times, rotating their order. */
void contest(struct entrant *entrants, size_t count, size_t repeats);

/* A row with the entrant's speed, or with the time of each of its operations. */
void print_entrant(const struct entrant *entrant, size_t bytes);
void print_per_operation(const struct entrant *entrant, size_t operations);

/* `target` is the least ratio aimed for on a discrete GPU, or zero. */
void print_ratio(const struct entrant *entrant, const struct entrant *baseline, double target);

void bench_require(cl_int status, const char *what);
void *bench_allocate(size_t bytes);
cl_mem bench_buffer(const struct connection *connection, size_t bytes);
cl_kernel bench_kernel(const struct connection *connection, const char *source);

/* The driver's own call, to completion. */
void plain_transfer(const struct connection *connection, enum fy_direction direction, cl_mem buffer,
                    size_t bytes, void *host);

/* The two-buffer pinned pattern, written by hand: the ceiling. */
struct ceiling {
    const struct connection *connection;
    enum fy_direction direction;
    cl_mem pinned, buffer;
    void *host;
};

struct entrant ceiling_open(struct ceiling *ceiling, const struct connection *connection,
                            enum fy_direction direction);
void ceiling_close(struct ceiling *ceiling);

void bench_link_speed(struct bench *bench);
void bench_untouched_pages(struct bench *bench);
void bench_context_copy(struct bench *bench);
void bench_sizes(struct bench *bench);
void bench_pool(struct bench *bench);
void bench_overheads(struct bench *bench);

#endif
