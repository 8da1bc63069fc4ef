#include "lib/buffer/traffic.h"

#include "base/sized_struct.h"

#include <stdlib.h>

struct fy_traffic {
    struct fy_place from, to;
    uint64_t bytes;
    struct fy_traffic *next;
};

static struct fy_traffic *find(const ferry_buffer *buffer, const ferry_link *from,
                               const ferry_link *to)
{
    struct fy_traffic *traffic = buffer->traffic;
    while (traffic && !(fy_same_place(traffic->from, fy_place_of(from)) &&
                        fy_same_place(traffic->to, fy_place_of(to))))
        traffic = traffic->next;
    return traffic;
}

void fy_traffic_count(ferry_buffer *buffer, const struct fy_copy *from, const struct fy_copy *to,
                      size_t bytes)
{
    if (fy_share_memory(buffer, from, to))
        return;
    if (!from->link)
        buffer->stats.host_to_device_bytes += bytes;
    else if (!to->link)
        buffer->stats.device_to_host_bytes += bytes;
    else
        buffer->stats.device_to_device_bytes += bytes;

    struct fy_traffic *traffic = find(buffer, from->link, to->link);
    if (!traffic && (traffic = malloc(sizeof *traffic))) {
        *traffic = (struct fy_traffic){fy_place_of(from->link), fy_place_of(to->link),
                                       .next = buffer->traffic};
        buffer->traffic = traffic;
    }
    if (traffic)
        traffic->bytes += bytes;
}

void fy_traffic_forget(ferry_buffer *buffer, const struct fy_place *place)
{
    for (struct fy_traffic **at = &buffer->traffic; *at;) {
        struct fy_traffic *traffic = *at;
        if (!place || fy_same_place(traffic->from, *place) || fy_same_place(traffic->to, *place)) {
            *at = traffic->next;
            free(traffic);
        } else {
            at = &traffic->next;
        }
    }
}

cl_int ferry_buffer_bytes_moved(ferry_buffer *buffer, const ferry_link *from, const ferry_link *to,
                                uint64_t *bytes)
{
    FY_TRY(fy_check_buffer(buffer));
    if (!bytes)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the count is NULL");
    pthread_mutex_lock(&buffer->lock);
    const struct fy_traffic *traffic = find(buffer, from, to);
    *bytes = traffic ? traffic->bytes : 0;
    pthread_mutex_unlock(&buffer->lock);
    return CL_SUCCESS;
}

cl_int ferry_buffer_get_stats(ferry_buffer *buffer, ferry_buffer_stats *stats)
{
    FY_TRY(fy_check_buffer(buffer));
    pthread_mutex_lock(&buffer->lock);
    ferry_buffer_stats ours = buffer->stats;
    pthread_mutex_unlock(&buffer->lock);
    return fy_struct_export(&ours, sizeof ours, FY_SIZE_THROUGH(ferry_buffer_stats, failures),
                            stats);
}
