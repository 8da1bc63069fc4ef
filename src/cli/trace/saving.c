/* What a faster path would save on the large transfers, by the figures of the tuning cache. */
#include "cli/trace/run.h"

#include "cli/launcher/launcher.h"
#include "lib/transfer/config.h"
#include "lib/transfer/device.h"
#include "lib/transfer/tuning_cache.h"

#include <dirent.h>
#include <math.h>
#include <sys/stat.h>

enum { MOST_DEVICES = 16 };

struct figures {
    char identity[FY_TUNING_KEY_BYTES];
    struct fy_costs costs;
    time_t measured; /* 0 if there are none */
};

/* The rest of a key has the settings of whoever measured. The latest will do. */
static void consider(struct figures *figures, const char *directory, const char *name)
{
    char path[PATH_MAX];
    FILE *file =
        strstr(name, ".tuning") && join_path(path, directory, name) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    char line[sizeof "key " + FY_TUNING_KEY_BYTES];
    struct stat status;
    bool has_key = fscanf(file, "%*[^\n]\nkey ") == 0 && fgets(line, sizeof line, file) &&
                   fstat(fileno(file), &status) == 0;
    fclose(file);
    if (!has_key || strncmp(line, figures->identity, strlen(figures->identity)) != 0)
        return;
    line[strcspn(line, "\n")] = '\0';
    struct fy_costs costs;
    if (status.st_mtime > figures->measured && fy_tuning_cache_load(directory, line, &costs) &&
        fy_costs_are_plausible(&costs)) {
        figures->costs = costs;
        figures->measured = status.st_mtime;
    }
}

static const struct fy_costs *costs_of(const char *identity)
{
    static struct figures known[MOST_DEVICES];
    struct figures *figures = known;
    while (figures < known + MOST_DEVICES && *figures->identity &&
           strcmp(figures->identity, identity) != 0)
        figures++;
    if (figures == known + MOST_DEVICES || strlen(identity) >= sizeof figures->identity)
        return NULL;
    if (!*figures->identity) {
        stpcpy(figures->identity, identity);
        struct fy_config config;
        DIR *cache =
            fy_config_load(NULL, &config) == CL_SUCCESS ? opendir(config.cache_directory) : NULL;
        for (const struct dirent *entry; cache && (entry = readdir(cache));)
            consider(figures, config.cache_directory, entry->d_name);
        if (cache)
            closedir(cache);
    }
    return figures->measured ? &figures->costs : NULL;
}

/* A driver may do its work inside the call, before the command starts. */
static double ns_in_call(const struct event *command)
{
    return (double)(fy_max(command->call->end_ns, command->turn_ns) - command->turn_ns);
}

/* The driver's own copy stays on the host, and costs a plain write at its first use. */
static void add_creation(struct saving *saving, const struct fy_costs *costs,
                         const struct event *creation)
{
    size_t bytes = creation->call->amount;
    double plain_ns = fy_costs_estimate(costs, FY_WRITE, FERRY_PATH_PLAIN, bytes);
    double staged_ns = fy_costs_estimate(costs, FY_WRITE, FERRY_PATH_STAGED, bytes);
    double observed_ns = (double)(creation->end_ns - creation->begin_ns);
    /* One that beat the plain write was boosted. */
    if (staged_ns < plain_ns && observed_ns > plain_ns)
        saving->pinning_ns += (uint64_t)(observed_ns + plain_ns - staged_ns);
}

static void add_map(struct saving *saving, const struct event *map)
{
    double moving_ns = map->call->waits ? (double)(map->end_ns - map->begin_ns) : 0;
    uint64_t pinning_ns = (uint64_t)fmax(ns_in_call(map) - moving_ns, 0);
    saving->pinning_ns += pinning_ns;
    saving->tray_ns = fy_max(saving->tray_ns, pinning_ns);
}

/* The record does not say which way an SVM copy went. */
static void add_read_or_write(struct saving *saving, const struct fy_costs *costs,
                              const struct event *transfer)
{
    const struct tr_call *call = transfer->call;
    enum fy_direction direction = call->work == TR_DOWNLOAD ? FY_READ : FY_WRITE;
    struct fy_options options = {fy_path_bit(FERRY_PATH_MAP) | fy_path_bit(FERRY_PATH_STAGED),
                                 call->waits, true};
    ferry_path best = fy_costs_choose(costs, direction, call->amount, options);
    double plain_ns = fy_costs_estimate(costs, direction, FERRY_PATH_PLAIN, call->amount);
    double best_ns = fy_costs_estimate(costs, direction, best, call->amount);
    double observed_ns =
        fmax((double)(transfer->end_ns - transfer->begin_ns), fmin(ns_in_call(transfer), plain_ns));
    /* One that is nearer to the best path's time had pinned memory, or was boosted. */
    if (best == FERRY_PATH_PLAIN || observed_ns < sqrt(plain_ns * best_ns))
        return;
    saving->bytes += call->amount;
    saving->ns += (uint64_t)(observed_ns - best_ns);
}

void saving_add(struct saving *saving, const struct event *transfer)
{
    enum tr_work work = transfer->call->work;
    bool is_carried = work == TR_UPLOAD || work == TR_DOWNLOAD || work == TR_SVM_COPY ||
                      (transfer->pins_afresh && (work == TR_CREATION || work == TR_MAP));
    if (!is_carried || transfer->call->amount < FY_SMALLEST_TUNED_BYTES)
        return;
    const struct fy_costs *costs = costs_of(transfer->device);
    if (!costs)
        saving->unjudged++;
    else if (work == TR_CREATION)
        add_creation(saving, costs, transfer);
    else if (work == TR_MAP)
        add_map(saving, transfer);
    else
        add_read_or_write(saving, costs, transfer);
}
