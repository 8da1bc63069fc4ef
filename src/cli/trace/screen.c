/* The one screen with which a run ends. */
#include "cli/trace/run.h"

#include "base/numbers.h"
#include "boost/tally.h"
#include "check/report/text.h"

#include <inttypes.h>

enum { BAR_WIDTH = 20, LABEL_WIDTH = 31, MOST_FLOWS = 5, MOST_NAMES = 4 };

struct words {
    char text[96];
};

struct screen {
    FILE *out;
    uint64_t run_ns;
};

static struct words duration(uint64_t ns)
{
    struct words words;
    if (ns < FY_NS_PER_S)
        snprintf(words.text, sizeof words.text, "%.*f ms", ns < 10 * FY_NS_PER_MS ? 2 : 0,
                 (double)ns / 1e6);
    else
        snprintf(words.text, sizeof words.text, "%.2f s", (double)ns / 1e9);
    return words;
}

static struct words size(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < FY_COUNT(units); unit++)
        value /= 1024;
    struct words words;
    snprintf(words.text, sizeof words.text, "%.*f %s", unit && value < 10, value, units[unit]);
    return words;
}

static struct words counted(uint64_t count, const char *noun, const char *plural)
{
    struct words words;
    snprintf(words.text, sizeof words.text, "%" PRIu64 " %s%s", count, noun,
             count == 1 ? "" : plural);
    return words;
}

static void print_bar(const struct screen *screen, const char *label, uint64_t ns,
                      const char *remark)
{
    static const char bar[BAR_WIDTH + 1] = "####################";
    double share = (double)ns / (double)screen->run_ns;
    int length = (int)fy_min((size_t)(share * BAR_WIDTH + 0.5), BAR_WIDTH);
    fprintf(screen->out, "  %-*s %8s %4.0f%%", LABEL_WIDTH, label, duration(ns).text, 100 * share);
    if (length || *remark)
        fprintf(screen->out, " %-*.*s%s%s", *remark ? BAR_WIDTH : 0, length, bar,
                *remark ? " " : "", remark);
    fputc('\n', screen->out);
}

static void print_flow(const struct screen *screen, const struct flow *flow, size_t work,
                       size_t class)
{
    static const char *const ways[TR_WORKS] = {[TR_UPLOAD] = "uploads",
                                               [TR_DOWNLOAD] = "downloads",
                                               [TR_CREATION] = "copies at creation",
                                               [TR_MAP] = "maps",
                                               [TR_UNMAP] = "unmaps",
                                               [TR_SVM_COPY] = "SVM copies",
                                               [TR_DEVICE_COPY] = "copies",
                                               [TR_FILL] = "fills",
                                               [TR_MIGRATION] = "migrations"};
    static const char *const sizes[SIZE_CLASSES] = {"under 64 KiB", "from 64 KiB", "from 2 MiB"};
    struct words label;
    struct words remark;
    snprintf(label.text, sizeof label.text, "%s%s %s", work == TR_CREATION ? "" : "  ",
             ways[work] ? ways[work] : "others", sizes[class]);
    double speed = (double)flow->bytes / (double)fy_max(flow->ns, 1);
    snprintf(remark.text, sizeof remark.text, "%" PRIu64 "x, %.16s, %.*f GB/s", flow->count,
             size(flow->bytes).text, (speed < 1) + (speed < 100), speed);
    print_bar(screen, label.text, flow->ns, remark.text);
}

/* The costliest, which it uses up. Creations are the host's work, and have rows of their own. */
static void print_flows(const struct screen *screen, struct totals *totals, bool of_creations)
{
    for (size_t row = 0; row < MOST_FLOWS; row++) {
        struct flow *best = NULL;
        size_t best_index = 0;
        for (size_t i = 0; i < (size_t)TR_WORKS * SIZE_CLASSES; i++) {
            struct flow *flow = &totals->flows[i / SIZE_CLASSES][i % SIZE_CLASSES];
            if (flow->count && (i / SIZE_CLASSES == TR_CREATION) == of_creations &&
                (!best || flow->ns > best->ns)) {
                best = flow;
                best_index = i;
            }
        }
        if (!best)
            return;
        print_flow(screen, best, best_index / SIZE_CLASSES, best_index % SIZE_CLASSES);
        best->count = 0;
    }
}

static void print_device(const struct screen *screen, struct totals *totals)
{
    uint64_t kernels = totals_busy_ns(totals, IN_KERNELS);
    uint64_t transfers = totals_busy_ns(totals, IN_TRANSFERS);
    uint64_t busy = totals_busy_ns(totals, ON_DEVICE);
    struct words overlap = {""};
    if (kernels && transfers)
        snprintf(overlap.text, sizeof overlap.text, "%.0f%% of it beside kernels",
                 100.0 * (double)(kernels + transfers - fy_min(busy, kernels + transfers)) /
                     (double)transfers);
    fputs("Device\n", screen->out);
    print_bar(screen, "kernels", kernels, "");
    print_bar(screen, "transfers", transfers, overlap.text);
    print_flows(screen, totals, false);
    print_bar(screen, totals->untimed_commands ? "idle, or not timed" : "idle",
              screen->run_ns - busy, "");
}

static int by_cost(const struct name *a, const struct name *b)
{
    return (a->ns < b->ns) - (a->ns > b->ns);
}

static void print_costliest(const struct screen *screen, const char *title, struct name **table)
{
    HASH_SORT(*table, by_cost);
    const struct name *name = *table;
    if (name && name->count)
        fprintf(screen->out, "%s\n", title);
    for (size_t row = 0; row < MOST_NAMES && name && name->count; row++, name = name->hh.next) {
        /* A site is a place and a function. */
        const char *function = strrchr(name->text, ' ');
        int length = (int)(function ? (size_t)(function - name->text) : strlen(name->text));
        struct ck_text label = CK_TEXT_IN((char[256]){0});
        struct ck_text remark = CK_TEXT_IN((char[256]){0});
        int cut = length > LABEL_WIDTH ? length - LABEL_WIDTH + 3 : 0;
        while (cut && (name->text[cut] & 0xC0) == 0x80) /* within a character */
            cut++;
        ck_text_print(&label, "%s%.*s", cut ? "..." : "", length - cut, name->text + cut);
        ck_text_print(&remark, "%" PRIu64 "x%s", name->count, function ? function : "");
        print_bar(screen, label.bytes, name->ns, remark.bytes);
    }
}

/* The library pays for a link, and boost also lets as many bytes go by before it opens one. */
static uint64_t net_saving(struct saving saving, uint64_t links)
{
    double unsaved = (double)(links * BO_BYTES_WORTH_A_LINK) / (double)fy_max(saving.bytes, 1);
    return (unsaved < 1 ? (uint64_t)((double)saving.ns * (1 - unsaved)) : 0) + saving.pinning_ns -
           saving.tray_ns;
}

static void print_remarks(FILE *out, const struct totals *totals)
{
    if (net_saving(totals->saving, 1))
        fprintf(out,
                "By the probe's figures, `clferry boost` would save about %s, and libclferry %s.\n",
                duration(net_saving(totals->saving, 2)).text,
                duration(net_saving(totals->saving, 1)).text);
    else if (totals->saving.unjudged)
        fputs("After `clferry probe`, this also says what boost or the library would save.\n", out);
    else
        fputs("Neither boost nor the library is known to speed up these transfers.\n", out);
    if (totals->untimed_commands)
        fprintf(out, "The driver gave no times for %s.\n",
                counted(totals->untimed_commands, "command", "s").text);
    if (totals->cut_processes)
        fprintf(out, "The record of %s ends early: it had no more room, or is damaged.\n",
                counted(totals->cut_processes, "process", "es").text);
}

void screen_print(FILE *out, struct totals *totals, const char *path)
{
    const struct screen screen = {out, fy_max(totals->end_ns - totals->begin_ns, 1)};
    if (!totals->processes && !totals->cut_processes) {
        fputs("clferry trace: no OpenCL call was seen\n", out);
        return;
    }
    fprintf(out, "clferry trace: %s; %s and %s in %s; up to %s on devices\n",
            duration(screen.run_ns).text, counted(totals->calls, "call", "s").text,
            counted(totals->commands, "command", "s").text,
            counted(totals->processes, "process", "es").text, size(totals->peak_bytes).text);
    print_device(&screen, totals);
    fputs("Host\n", out);
    print_bar(&screen, "builds", totals_busy_ns(totals, IN_BUILDS), "");
    print_bar(&screen, "waiting", totals_busy_ns(totals, IN_WAITS), "");
    print_flows(&screen, totals, true);
    print_costliest(&screen, "Costliest kernels", &totals->kernels);
    print_costliest(&screen, "Costliest call sites", &totals->sites);
    print_remarks(out, totals);
    if (path)
        fprintf(out, "The trace is in %s, which Perfetto opens.\n", CK_HARMLESS(path));
}
