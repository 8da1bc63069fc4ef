#include "base/sized_struct.h"
#include "lib/buffer/budget.h"
#include "lib/stream/stream.h"

enum { FEWEST_CHUNKS_PER_LINK = 8, MOST_PORTS = 64 };

#define LARGEST_CHUNK_BYTES (64 * FY_MIB)
#define SMALLEST_CHUNK_BYTES (4 * FY_MIB)
/* A source fills larger blocks more slowly, since together they no longer stay cached. */
#define LARGEST_BLOCK_BYTES (2 * FY_MIB)

/* An input or an output, for what the two have in common. */
struct side {
    const char *kind;
    size_t index, item_bytes;
    const char *memory;
    bool is_input, has_function;
};

static struct side side_at(const ferry_ports_params *params, size_t i)
{
    if (i < params->input_count) {
        const ferry_input_port *port = &params->inputs[i];
        return (struct side){"input", i, port->item_bytes, port->memory, true, port->source};
    }
    i -= params->input_count;
    const ferry_output_port *port = &params->outputs[i];
    return (struct side){"output", i, port->item_bytes, port->memory, false, port->sink};
}

static size_t side_count(const ferry_ports_params *params)
{
    return params->input_count + params->output_count;
}

/* Enough chunks to overlap, each large enough for full speed, in half of any device's budget. */
static size_t default_chunk_items(const ferry_ports_params *params)
{
    size_t all = 0;
    size_t largest = 1;
    size_t most_bytes = LARGEST_CHUNK_BYTES;
    for (size_t i = 0; i < side_count(params); i++) {
        struct side side = side_at(params, i);
        all += side.item_bytes;
        largest = fy_max(largest, side.item_bytes);
        most_bytes = side.has_function ? LARGEST_BLOCK_BYTES : most_bytes;
    }
    size_t halos = 2 * params->halo_items;
    size_t items =
        fy_clamp(params->item_count / params->link_count / FEWEST_CHUNKS_PER_LINK,
                 fy_min(SMALLEST_CHUNK_BYTES, most_bytes) / largest, most_bytes / largest);
    /* Or most of what moves would be halo. */
    items = fy_max(items, halos);
    for (size_t i = 0; i < params->link_count; i++) {
        const ferry_link *link = params->links[i];
        size_t sharers = 0;
        for (size_t j = 0; j < params->link_count; j++)
            sharers += params->links[j]->device == link->device;
        size_t per_slot = fy_budget_bytes(link) / 2 / FY_SLOTS_PER_LINK / fy_max(sharers, 1);
        size_t room = fy_min(per_slot / fy_max(all, 1), link->device->max_buffer_bytes / largest);
        items = fy_min(items, room - fy_min(halos, room));
    }
    return fy_max(items, 1);
}

static cl_int check_side(const ferry_ports_params *params, struct side side)
{
    if (!side.memory == !side.has_function)
        return FY_FAIL(CL_INVALID_VALUE, "%s %zu must have either memory or a function", side.kind,
                       side.index);
    if (side.memory && params->item_count == FERRY_UNTIL_END)
        return FY_FAIL(CL_INVALID_VALUE, "%s %zu has memory, so the stream needs an item count",
                       side.kind, side.index);
    size_t items = side.memory ? fy_max(params->item_count, 1) : 1;
    if (side.item_bytes == 0 || side.item_bytes > PTRDIFF_MAX / MOST_PORTS / items)
        return FY_FAIL(CL_INVALID_VALUE, "%s %zu: %s_item_bytes is %zu, for %zu items", side.kind,
                       side.index, side.kind, side.item_bytes, items);
    size_t most_items = PTRDIFF_MAX / 4 / side.item_bytes;
    if (params->halo_items > most_items ||
        fy_min(params->chunk_items, params->item_count) > most_items)
        return FY_FAIL(CL_INVALID_VALUE, "chunks of %zu items with a halo of %zu are too large",
                       params->chunk_items, params->halo_items);
    return CL_SUCCESS;
}

static cl_int check_apart(const ferry_ports_params *params, struct side output, struct side other)
{
    uintptr_t a = (uintptr_t)output.memory;
    uintptr_t b = (uintptr_t)other.memory;
    if (!a || !b || a >= b + params->item_count * other.item_bytes ||
        b >= a + params->item_count * output.item_bytes)
        return CL_SUCCESS;
    const char *cause = NULL;
    if (!other.is_input)
        cause = "";
    else if (a != b || output.item_bytes != other.item_bytes)
        cause = ", but not item for item";
    else if (params->halo_items)
        cause = ", so results would replace the next chunk's halo";
    return cause
               ? FY_FAIL(CL_MEM_COPY_OVERLAP, "the output at %p overlaps the %s at %p%s",
                         (const void *)output.memory, other.kind, (const void *)other.memory, cause)
               : CL_SUCCESS;
}

static cl_int check_ports(const ferry_ports_params *params)
{
    if (params->input_count > MOST_PORTS || params->output_count > MOST_PORTS - params->input_count)
        return FY_FAIL(CL_INVALID_VALUE, "a stream has at most %d ports", MOST_PORTS);
    if (side_count(params) == 0)
        return FY_FAIL(CL_INVALID_VALUE, "a stream needs an input or an output");
    if ((params->input_count && !params->inputs) || (params->output_count && !params->outputs))
        return FY_FAIL(CL_INVALID_VALUE, "the list of inputs or outputs is NULL");
    if (params->item_count == FERRY_UNTIL_END && params->input_count == 0)
        return FY_FAIL(CL_INVALID_VALUE, "a stream with no input needs an item count");
    for (size_t i = 0; i < side_count(params); i++) {
        FY_TRY(check_side(params, side_at(params, i)));
        for (size_t j = 0; i >= params->input_count && j < i; j++)
            FY_TRY(check_apart(params, side_at(params, i), side_at(params, j)));
    }
    return CL_SUCCESS;
}

cl_int fy_stream_import(const ferry_ports_params *given, ferry_ports_params *params)
{
    FY_TRY(fy_struct_import(params, sizeof *params, FY_SIZE_THROUGH(ferry_ports_params, user_data),
                            given));
    if (!params->links || params->link_count == 0 || !params->process)
        return FY_FAIL(CL_INVALID_VALUE, "a stream needs at least one link, and a function");
    for (size_t i = 0; i < params->link_count; i++)
        FY_TRY(fy_check_link(params->links[i]));
    FY_TRY(check_ports(params));
    params->chunk_items =
        fy_min(params->chunk_items ? params->chunk_items : default_chunk_items(params),
               params->item_count);
    return CL_SUCCESS;
}
