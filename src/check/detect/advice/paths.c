/* Call sites that spend real time on large transfers of ordinary memory. */
#include "check/detect/advice/advice.h"

#include "check/detect/host/host.h"

#define LARGE_BYTES (2 * FY_MIB)
#define REAL_TIME_NS (50 * FY_NS_PER_MS)

enum {
    FEWEST_CALLS = 4,
    /* No driver's own staging is this fast, so the memory must be pinned in some unseen way. */
    BUS_SPEED_BYTES_PER_NS = 20,
};

struct site {
    const struct ck_stack *stack;
    struct ck_where place;
    uint64_t calls, bytes, first_ns;
    /* A call also waits for earlier commands, so only the fastest shows the transfer's own cost. */
    double least_ns_per_byte;
    cl_bool shares_host_memory;
    UT_hash_handle hh;
};

static CK_GUARDED struct site *sites;

CK_LOCKED static bool is_ordinary(const struct ck_host_side *side)
{
    return !side->is_a_use && ck_host_is_ordinary(side->bytes.offset);
}

void ck_advice_count_transfer_unlocking(const struct ck_command *command, uint64_t ns)
{
    size_t bytes = fy_region_bytes(&command->host[0].bytes);
    struct ck_where place = command->origin.place;
    if (bytes < LARGE_BYTES || !is_ordinary(&command->host[0]))
        return;
    struct site *site;
    HASH_FIND_PTR(sites, &place.stack, site);
    double ns_per_byte = (double)ns / (double)bytes;
    if (!site) {
        site = CK_NEW(struct site);
        *site = (struct site){place.stack, place, .first_ns = fy_now_ns(),
                              .least_ns_per_byte = ns_per_byte};
        HASH_ADD_PTR(sites, stack, site);
    }
    site->bytes += bytes;
    if (ns_per_byte < site->least_ns_per_byte)
        site->least_ns_per_byte = ns_per_byte;
    cl_device_id device = (cl_device_id)command->origin.device;
    if (++site->calls != FEWEST_CALLS || !device)
        return;
    cl_bool shares = CL_FALSE;
    ck_unlock();
    ck_driver.clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shares, &shares, NULL);
    ck_lock();
    site->shares_host_memory = shares;
}

void ck_advise_on_paths(void)
{
    for (const struct site *site = sites; site; site = site->hh.next) {
        double ns = site->least_ns_per_byte * (double)site->bytes;
        double speed = 1 / site->least_ns_per_byte;
        if (site->calls < FEWEST_CALLS || ns < REAL_TIME_NS ||
            100 * ns < (double)(fy_now_ns() - site->first_ns) ||
            (!site->shares_host_memory && speed >= BUS_SPEED_BYTES_PER_NS))
            continue;
        ck_find(CK_SLOW_TRANSFER_PATH, CK_NOTE,
                "%lu calls of %s spent at least %.0f ms copying %lu MiB of ordinary memory, at up "
                "to %.1f GB/s%s",
                (unsigned long)site->calls, site->place.call, ck_ms(ns),
                (unsigned long)(site->bytes / FY_MIB), speed,
                site->shares_host_memory ? ", for a device that shares the host's memory" : "");
        ck_at("called", site->place);
        if (site->shares_host_memory)
            ck_fix(
                "map the object at @0 and work in the mapping, which needs no copy on this device");
        else
            ck_fix("use pinned memory at @0, or run the program under `clferry boost`; `clferry "
                   "probe` shows what each would gain");
    }
}
