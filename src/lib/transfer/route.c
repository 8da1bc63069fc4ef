#include "lib/transfer/route.h"

#include "lib/transfer/link.h"
#include "lib/transfer/paths.h"
#include "lib/transfer/tuner.h"

/* The tuner measures runs without gaps, which say little about rows narrower than this. */
enum { NARROWEST_TUNED_ROW_BYTES = 256 };

/* What the driver's own call amounts to with this memory. */
static ferry_path direct_path(const struct fy_request *request)
{
    if (request->host_is_storage)
        return FERRY_PATH_ZERO_COPY;
    if (fy_claims_cover(&fy_backing_memory, request->host + request->host_region.offset,
                        fy_region_span(&request->host_region), request->link->device->platform))
        return FERRY_PATH_PINNED;
    return FERRY_PATH_PLAIN;
}

static ferry_path obey(const struct fy_request *request, ferry_path forced)
{
    if (forced == FERRY_PATH_PLAIN || fy_paths_able(request) & fy_path_bit(forced))
        return forced;
    ferry_path direct = direct_path(request);
    if (direct != forced)
        request->link->counters.fallbacks++;
    return direct;
}

ferry_path fy_route(const struct fy_request *request, bool blocking)
{
    ferry_link *link = request->link;
    ferry_path forced = link->forced_path;
    if (forced != FERRY_PATH_AUTO)
        return obey(request, forced);

    ferry_path direct = direct_path(request);
    size_t bytes = fy_request_bytes(request);
    size_t row_bytes = fy_min(request->buffer_region.width, request->host_region.width);
    if (direct != FERRY_PATH_PLAIN || bytes < FY_SMALLEST_TUNED_BYTES ||
        row_bytes < NARROWEST_TUNED_ROW_BYTES)
        return direct;
    unsigned candidates = fy_paths_able(request) & fy_paths_of_link(link);
    if (!request->may_map)
        candidates &= ~fy_path_bit(FERRY_PATH_MAP);
    if (candidates == 0)
        return FERRY_PATH_PLAIN;
    return fy_tuner_choose(link, request->direction, bytes, candidates, blocking);
}

cl_int fy_route_run(const struct fy_request *request, ferry_path path)
{
    ferry_link *link = request->link;
    if (path == FERRY_PATH_AUTO) {
        fy_tuner_ensure(link);
        path = fy_route(request, true);
    }
    cl_int status = fy_path_run(request, path);
    if (status == FY_UNAVAILABLE) {
        link->counters.fallbacks++;
        path = FERRY_PATH_PLAIN;
        status = fy_path_run(request, path);
    }
    if (status == CL_SUCCESS)
        fy_link_count_transfer(link, path, fy_request_bytes(request));
    return status;
}
