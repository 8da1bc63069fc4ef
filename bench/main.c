#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    void (*run)(struct bench *bench);
} benchmarks[] = {
    {"overheads", bench_overheads},
    {"link", bench_link_speed},
    {"untouched", bench_untouched_pages},
    {"copy", bench_context_copy},
    {"ways", bench_ways},
    {"pool", bench_pool},
    {"sizes", bench_sizes},
    {"ping-pong", bench_ping_pong},
    {"small-change", bench_small_change},
    {"stream", bench_stream},
    {"bookkeeping", bench_bookkeeping},
    {"columns", bench_columns},
    {"over-budget", bench_over_budget},
    {"many-tiles", bench_many_tiles},
    {"starpu", bench_starpu},
    {"starpu-tiles", bench_starpu_tiles},
    {"tree", bench_tree},
    {"round-trip", bench_round_trip},
    {"messages", bench_messages},
    {"billion", bench_billion},
};

static int usage(void)
{
    fputs("usage: clferry_bench [--device WHICH] [BENCHMARK...]\nbenchmarks:", stderr);
    for (size_t i = 0; i < FY_COUNT(benchmarks); i++)
        fprintf(stderr, " %s", benchmarks[i].name);
    fputc('\n', stderr);
    return 2;
}

int main(int argc, char **argv)
{
    const char *choice = NULL;
    unsigned wanted = 0;
    for (int arg = 1; arg < argc; arg++) {
        if (strcmp(argv[arg], "--device") == 0 && arg + 1 < argc) {
            choice = argv[++arg];
            continue;
        }
        size_t i = 0;
        while (i < FY_COUNT(benchmarks) && strcmp(argv[arg], benchmarks[i].name) != 0)
            i++;
        if (i == FY_COUNT(benchmarks))
            return usage();
        wanted |= 1U << i;
    }

    static struct device_list devices;
    devices_find(&devices);
    struct bench bench = {&devices, devices_pick(&devices, choice)};
    if (!bench.device) {
        fputs("no such OpenCL device; `clferry probe` lists them\n", stderr);
        return EXIT_FAILURE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%s, %s %s\n", bench.device->name, bench.device->platform_name,
           bench.device->driver_version);
    for (size_t i = 0; i < FY_COUNT(benchmarks); i++) {
        if (wanted && !(wanted & 1U << i))
            continue;
        OK(connection_open(bench.device, 0, &uncached, &bench.connection));
        benchmarks[i].run(&bench);
        connection_close(&bench.connection);
    }
    return EXIT_SUCCESS;
}
