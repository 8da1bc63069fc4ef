#include "lib/transfer/route.h"

#include "lib/transfer/link.h"
#include "lib/transfer/paths.h"
#include "lib/transfer/tuner.h"

/* The tuner measures runs without gaps, which say little about rows narrower than this. */
enum { NARROWEST_TUNED_ROW_BYTES = 256 };

ferry_path fy_route_directly(const struct fy_request *request)
{
    if (request->host_is_storage)
        return FERRY_PATH_ZERO_COPY;
    const void *scope =
        fy_claims_covering(&fy_backing_memory, request->host + request->host_region.offset,
                           fy_region_span(&request->host_region))
            .tag;
    if (scope && scope == fy_pinning_scope(request->link))
        return FERRY_PATH_PINNED;
    return FERRY_PATH_PLAIN;
}

static ferry_path obey(const struct fy_request *request, ferry_path forced)
{
    if (forced == FERRY_PATH_PLAIN || fy_paths_able(request->link, request) & fy_path_bit(forced))
        return forced;
    ferry_path direct = fy_route_directly(request);
    if (direct != forced)
        request->link->counters.fallbacks++;
    return direct;
}

bool fy_route_is_tuned(const struct fy_request *request)
{
    size_t row_bytes = fy_min(request->buffer_region.width, request->host_region.width);
    return request->link->forced_path == FERRY_PATH_AUTO &&
           fy_request_object(request) == FY_BUFFER &&
           fy_request_bytes(request) >= FY_SMALLEST_TUNED_BYTES &&
           row_bytes >= NARROWEST_TUNED_ROW_BYTES;
}

ferry_path fy_route(const struct fy_request *request, bool blocking)
{
    ferry_link *link = request->link;
    ferry_path forced = link->forced_path;
    if (forced != FERRY_PATH_AUTO)
        return obey(request, forced);

    ferry_path direct = fy_route_directly(request);
    if (direct != FERRY_PATH_PLAIN || !fy_route_is_tuned(request))
        return direct;
    struct fy_options options = {fy_paths_able(request->link, request) & fy_paths_of_link(link),
                                 blocking, request->must_be_whole};
    if (!request->may_map)
        options.paths &= ~fy_path_bit(FERRY_PATH_MAP);
    if (options.paths == 0)
        return FERRY_PATH_PLAIN;
    return fy_tuner_choose(link, request->direction, fy_request_bytes(request), options);
}

cl_int fy_route_try(const struct fy_request *request, ferry_path *path)
{
    ferry_link *link = request->link;
    if (*path == FERRY_PATH_AUTO) {
        fy_tuner_ensure(link);
        *path = fy_route(request, true);
    }
    /* Another thread may have put the new figures in doubt already. */
    if (*path == FERRY_PATH_AUTO) {
        *path = FERRY_PATH_PLAIN;
    }
    uint64_t began_ns = link->cl->now_ns();
    cl_int status = fy_path_run(request, *path);
    if (status == CL_SUCCESS && fy_route_is_tuned(request))
        fy_tuner_observe(link, request->direction, *path, fy_request_bytes(request),
                         link->cl->now_ns() - began_ns);
    if (status != FY_UNAVAILABLE)
        return status;
    link->counters.fallbacks++;
    *path = FERRY_PATH_PLAIN;
    return fy_path_run(request, *path);
}

cl_int fy_route_run(const struct fy_request *request, ferry_path path)
{
    FY_TRY(fy_route_try(request, &path));
    fy_link_count_transfer(request->link, path, fy_request_bytes(request));
    return CL_SUCCESS;
}
