#include "boost/boost.h"

#include "base/system.h"
#include "layer/handshake.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const char fy_layer_name[] = "clferry boost";

static struct bo_tally unshared_tally;

cl_icd_dispatch bo_below;
struct fy_driver bo_driver;
struct bo_tally *bo_tally = &unshared_tally;
ferry_path bo_forced_path;
size_t bo_smallest_bytes = FY_SMALLEST_BOUNCE_BYTES;
pthread_mutex_t bo_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
atomic_bool bo_is_off;
atomic_bool bo_library_has_run;
bool bo_is_counting;

void bo_count(enum bo_way way, size_t bytes, enum bo_outcome outcome)
{
    if (!bo_is_counting)
        return;
    struct bo_traffic *traffic = &bo_tally->traffic[way][(bytes >= FY_SMALLEST_BOUNCE_BYTES) +
                                                         (bytes >= BO_LARGE_BYTES)][outcome];
    traffic->calls++;
    traffic->bytes += bytes;
}

static void share_tally(void *unused)
{
    (void)unused;
    const char *path = secure_getenv(BO_TALLY_VARIABLE);
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    static struct bo_tally found;
    if (read(file, &found, sizeof found) == sizeof found && found.version == BO_TALLY_VERSION) {
        void *shared = mmap(NULL, sizeof found, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        bo_is_counting = shared != MAP_FAILED;
        if (bo_is_counting)
            bo_tally = shared;
    }
    close(file);
    bo_tally->processes++;
}

static void load_settings(void *are_valid)
{
    struct fy_config config;
    bool loaded = fy_config_load(NULL, &config) == CL_SUCCESS;
    if (!loaded || !bo_path_is_offered(config.path)) {
        fprintf(stderr, "clferry: nothing is boosted: %s\n",
                loaded ? "CLFERRY_PATH must be auto, plain, map or staged" : ferry_last_error());
        return;
    }
    bo_forced_path = config.path;
    if (config.path == FERRY_PATH_MAP || config.path == FERRY_PATH_STAGED)
        bo_smallest_bytes = 1;
    if (bo_pins_start() != CL_SUCCESS)
        fprintf(stderr, "clferry: no array is kept pinned: %s\n", ferry_last_error());
    *(bool *)are_valid = true;
}

static void before_fork(void)
{
    pthread_mutex_lock(&bo_lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&bo_lock);
}

/* The library's threads are gone, and may have held its locks. */
static void in_child(void)
{
    if (bo_library_has_run)
        bo_is_off = true;
    pthread_mutex_unlock(&bo_lock);
}

const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below)
{
    static cl_icd_dispatch hooks;
    hooks = bo_below = *below;
#define FROM_BELOW(name) .name = below->name,
    bo_driver = (struct fy_driver){FY_DRIVER_CALLS(FROM_BELOW).now_ns = fy_now_ns};
    fy_spare_descriptors();
    fy_call_with_files(share_tally, NULL);
    bool are_valid = false;
    bo_call_deep(load_settings, &are_valid);
    if (!are_valid || pthread_atfork(before_fork, in_parent, in_child) != 0)
        return &hooks;
    bo_hook_queues(&hooks);
    bo_hook_commands(&hooks);
    bo_hook_objects(&hooks);
    bo_hook_creations(&hooks);
    bo_hook_maps(&hooks);
    bo_hook_pinned(&hooks);
    bo_hook_hazards(&hooks);
    bo_hook_events(&hooks);
    bo_hook_transfers(&hooks);
    return &hooks;
}
