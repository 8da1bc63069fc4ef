#include "cli/boost/summary.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char *const ways[BO_WAYS] = {
    [BO_WRITE] = "write",
    [BO_READ] = "read",
    [BO_WRITE_IMAGE] = "image write",
    [BO_READ_IMAGE] = "image read",
    [BO_CREATE] = "COPY_HOST_PTR",
    [BO_WRAP] = "USE_HOST_PTR",
    [BO_MAP] = "map",
    [BO_SVM_COPY] = "SVM copy",
    [BO_SVM_MAP] = "SVM map",
};

static const char *const sizes[BO_SIZES] = {"small", "medium", "large"};

static const char *const outcomes[BO_OUTCOMES] = {
    [BO_STAGED] = "staged",
    [BO_MAPPED] = "through a map",
    [BO_BOUNCED] = "through a tray",
    [BO_WRITTEN] = "created empty and written",
    [BO_KEPT] = "kept pinned",
    [BO_SMALL] = "plain: too small to gain",
    [BO_TOO_FEW] = "plain: too little moved so far to repay setting up",
    [BO_NO_GAIN] = "plain: no other path is known to be faster",
    [BO_PINNED] = "plain: the memory is pinned or mapped already",
    [BO_OVERLAPS] = "plain: the program works while it runs",
    [BO_BUSY] = "plain: other commands were under way",
    [BO_HAZARD] = "plain: a user event or callback was outstanding",
    [BO_UNSUPPORTED] = "plain: only the driver can judge the arguments",
    [BO_FAILED] = "plain: the faster path was not to be had",
};

static void print_traffic(const struct bo_tally *tally)
{
    uint64_t bytes = 0;
    uint64_t boosted_bytes = 0;
    fprintf(stderr, "clferry boost:\n  %-14s %-6s %9s %12s  %s\n", "way", "size", "calls", "MiB",
            "how");
    for (size_t i = 0; i < (size_t)BO_WAYS * BO_SIZES * BO_OUTCOMES; i++) {
        size_t way = i / BO_OUTCOMES / BO_SIZES;
        size_t size = i / BO_OUTCOMES % BO_SIZES;
        size_t outcome = i % BO_OUTCOMES;
        const struct bo_traffic *traffic = &tally->traffic[way][size][outcome];
        if (traffic->calls)
            fprintf(stderr, "  %-14s %-6s %9" PRIu64 " %12.1f  %s\n", ways[way], sizes[size],
                    (uint64_t)traffic->calls, (double)traffic->bytes / FY_MIB, outcomes[outcome]);
        bytes += traffic->bytes;
        boosted_bytes += outcome < BO_SMALL ? traffic->bytes : 0;
    }
    fprintf(stderr, "clferry boost: %.1f of %.1f MiB were boosted\n",
            (double)boosted_bytes / FY_MIB, (double)bytes / FY_MIB);
}

static void print_saving(const struct bo_tally *tally)
{
    double net_ms = (double)(tally->saved_ns - tally->set_up_ns) / FY_NS_PER_MS;
    double set_up_ms = (double)tally->set_up_ns / FY_NS_PER_MS;
    if (!tally->saved_ns && tally->set_up_ns)
        fprintf(stderr, "clferry boost: the gain was not timed; setting up took %.0f ms\n",
                set_up_ms);
    else if (tally->saved_ns)
        fprintf(
            stderr,
            "clferry boost: about %.0f ms %s where it was timed, counting %.0f ms of setting up\n",
            net_ms < 0 ? -net_ms : net_ms, net_ms < 0 ? "lost" : "saved", set_up_ms);
}

void boost_summary_print(int file)
{
    struct bo_tally tally;
    if (pread(file, &tally, sizeof tally, 0) != sizeof tally || tally.processes == 0) {
        fputs("clferry boost: no OpenCL call was seen\n", stderr);
        return;
    }
    print_traffic(&tally);
    if (tally.pins || tally.refused_pins)
        fprintf(stderr,
                "clferry boost: arrays pinned: %" PRIu64 "; staged instead, as the kernel could "
                "not watch them or the driver pin them: %" PRIu64 "\n",
                (uint64_t)tally.pins, (uint64_t)tally.refused_pins);
    print_saving(&tally);
}
