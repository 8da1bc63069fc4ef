#include "workloads.h"

#include "base/error.h"
#include "boxes.h"
#include "lib/buffer/buffer.h"
#include "lib/svm/arena.h"
#include "lists.h"
#include "messages.h"

struct site open_site(const struct device *device, struct connection connection)
{
    return (struct site){connection, device, new_increment_kernel(&connection),
                         new_list_kernel(&connection), new_change_kernel(&connection)};
}

void close_site(struct site *site)
{
    OK(clReleaseKernel(site->increment));
    OK(clReleaseKernel(site->sum_list));
    OK(clReleaseKernel(site->change));
}

void forget_error(void)
{
    fy_error_set("%s", "");
}

bool excused(struct rig *rig, cl_int status, const char *file, int line)
{
    if (status == CL_SUCCESS)
        return false;
    if (!rig->countdown || *rig->countdown > 0 || status > 0)
        expect_status(status, CL_SUCCESS, NULL, file, line);
    if (!ferry_last_error()[0]) {
        print_error("%s came with no message\n", fy_status_name(status));
        _fail(file, line);
    }
    if (rig->lasting)
        *rig->lasting = false;
    rig->failures++;
    return true;
}

static ferry_link *link_at(const struct rig *rig, size_t site)
{
    return rig->sites[site].connection.link;
}

static uint64_t new_seed(struct rig *rig)
{
    return random_below(&rig->random, UINT32_MAX);
}

/* The outcome of a call that gave `*event` if it was accepted. */
static cl_int outcome(ferry_link *link, cl_int status, const cl_event *event)
{
    FY_TRY(status);
    status = clWaitForEvents(1, event);
    link->cl->clReleaseEvent(*event);
    if (status == CL_SUCCESS)
        return CL_SUCCESS;
    /* A command that is the driver's own fails its event and nothing else. */
    FY_TRY(ferry_link_finish(link));
    return fy_check(status, "clWaitForEvents");
}

static void move_bytes(struct rig *rig, cl_mem near, cl_mem far, cl_bool blocking)
{
    ferry_link *a = link_at(rig, 0);
    ferry_link *b = link_at(rig, 1);
    size_t size = rig->size;
    size_t origin[3] = {0};
    size_t region[3] = {fy_max(size / 8, 1), size < 8 ? 1 : 8, 1};
    unsigned char *sent = new_pattern(size, new_seed(rig));
    unsigned char *got = allocate(size);
    cl_event e;

    STEP(rig, outcome(a, ferry_write(a, near, blocking, 0, size, sent, 0, NULL, &e), &e));
    STEP(rig, outcome(b, ferry_copy(a, near, b, far, blocking, 0, 0, size, 0, NULL, &e), &e));
    STEP(rig, outcome(b, ferry_read(b, far, blocking, 0, size, got, 0, NULL, &e), &e));
    assert_same_bytes(got, sent, size);

    pattern_fill(sent, size, new_seed(rig));
    STEP(rig, outcome(a,
                      ferry_write_rect(a, near, blocking, origin, origin, region, 0, 0, 0, 0, sent,
                                       0, NULL, &e),
                      &e));
    STEP(rig, outcome(a,
                      ferry_read_rect(a, near, blocking, origin, origin, region, 0, 0, 0, 0, got, 0,
                                      NULL, &e),
                      &e));
    assert_same_bytes(got, sent, region[0] * region[1]);
    free(sent);
    free(got);
}

void run_transfers(struct rig *rig)
{
    cl_mem near = new_buffer(&rig->sites[0].connection, rig->size, 0);
    cl_mem far = new_buffer(&rig->sites[1].connection, rig->size, 0);
    OK(ferry_link_set_path(link_at(rig, 0), rig->variant));
    OK(ferry_link_set_path(link_at(rig, 1), rig->variant));
    move_bytes(rig, near, far, CL_FALSE);
    move_bytes(rig, near, far, CL_TRUE);
    OK(clReleaseMemObject(near));
    OK(clReleaseMemObject(far));
}

void run_tuning(struct rig *rig)
{
    FAILED(rig, ferry_link_tune(link_at(rig, 0)));
    run_transfers(rig);
}

void run_pools(struct rig *rig)
{
    ferry_link *link = link_at(rig, 0);
    size_t size = rig->size;
    unsigned char *own = allocate(size);
    STEP(rig, ferry_host_register(link, own, size));
    for (int round = 0; round < 2; round++) {
        void *pinned;
        cl_mem mem;
        cl_event e;
        STEP(rig, ferry_host_alloc(link, size, &pinned));
        STEP(rig, ferry_mem_alloc(link, size, &mem));
        pattern_fill(pinned, size, new_seed(rig));
        STEP(rig,
             outcome(link, ferry_write(link, mem, CL_FALSE, 0, size, pinned, 0, NULL, &e), &e));
        STEP(rig, ferry_read(link, mem, CL_TRUE, 0, size, own, 0, NULL, NULL));
        assert_same_bytes(own, pinned, size);
        STEP(rig, ferry_mem_free(link, mem, 0, NULL));
        STEP(rig, ferry_host_free(link, pinned));
    }
    STEP(rig, ferry_host_unregister(link, own));
    STEP(rig, ferry_link_trim(link));
    free(own);
}

static cl_int increment(const struct site *site, ferry_buffer *buffer, size_t offset, size_t size)
{
    cl_ulong range[] = {offset, size};
    ferry_link *link = site->connection.link;
    ferry_arg args[] = {ferry_part(ferry_inout(buffer), offset, size), FERRY_VALUE(range[0]),
                        FERRY_VALUE(range[1])};
    return ferry_launch(link, site->increment, &(ferry_ndrange){{INCREMENT_ITEMS}}, 3, args, NULL);
}

static void expect_on_host(struct rig *rig, ferry_buffer *buffer, const unsigned char *model)
{
    ferry_hold hold;
    STEP(rig, ferry_buffer_acquire_host(buffer, FERRY_ACCESS_READ, 0, rig->size, &hold));
    assert_same_bytes(hold.host, model, rig->size);
    assert_true(fy_buffer_is_valid(buffer));
    STEP(rig, ferry_buffer_release(&hold, NULL));
}

/* A launch is acknowledged when its link has finished without an error. One that was not may have
 * been undone or not, so the range is written anew. The rest of the buffer must stay as it was. */
static void change_on_device(struct rig *rig, size_t site, ferry_buffer *buffer,
                             unsigned char *model)
{
    size_t offset = random_below(&rig->random, rig->size / 2 + 1);
    size_t size = fy_max(rig->size / 2, 1);
    for (size_t i = 0; i < size; i++)
        model[offset + i]++;
    bool failed = FAILED(rig, increment(&rig->sites[site], buffer, offset, size));
    if (rig->countdown)
        failed |= FAILED(rig, ferry_link_finish(link_at(rig, site)));
    if (!failed)
        return;
    ferry_hold hold;
    STEP(rig, ferry_buffer_acquire_host(buffer, FERRY_ACCESS_OVERWRITE, offset, size, &hold));
    memcpy(hold.host, model + offset, size);
    OK(ferry_buffer_release(&hold, NULL));
}

void run_buffers(struct rig *rig)
{
    uint64_t seed = new_seed(rig);
    unsigned char *model = new_pattern(rig->size, seed);
    unsigned char *adopted = new_pattern(rig->size, seed);
    ferry_buffer_params params = {.flags = rig->variant, .name = "data"};
    ferry_buffer *buffer;
    STEP(rig, ferry_buffer_adopt(adopted, rig->size, &params, &buffer));
    change_on_device(rig, 0, buffer, model);
    change_on_device(rig, 1, buffer, model);
    STEP(rig, ferry_buffer_prefetch(buffer, link_at(rig, 0), 0, rig->size));
    FAILED(rig, ferry_link_finish(link_at(rig, 0)));
    expect_on_host(rig, buffer, model);
    change_on_device(rig, 0, buffer, model);

    /* With a budget of one buffer, this one evicts the other. */
    ferry_buffer *zeros;
    unsigned char *zeros_model = allocate(rig->size);
    STEP(rig, ferry_buffer_create(rig->size, &params, &zeros));
    change_on_device(rig, 0, zeros, zeros_model);
    expect_on_host(rig, zeros, zeros_model);
    STEP(rig, ferry_buffer_destroy(zeros));

    change_on_device(rig, 1, buffer, model);
    STEP(rig, ferry_buffer_destroy(buffer));
    assert_same_bytes(adopted, model, rig->size);
    free(zeros_model);
    free(adopted);
    free(model);
}

/* As change_on_device. */
static void change_tile(struct rig *rig, size_t site, struct grid *grid, ferry_box box)
{
    ferry_link *link = link_at(rig, site);
    struct fy_region region = box_region(&grid->shape, &box, false);
    bool failed = FAILED(rig, change_on(link, rig->sites[site].change, grid, box, true, INCREMENT));
    if (rig->countdown)
        failed |= FAILED(rig, ferry_link_finish(link));
    if (!failed)
        return;
    ferry_hold hold;
    STEP(rig,
         ferry_buffer_acquire_box(grid->buffer, NULL, FERRY_ACCESS_OVERWRITE, &box, &hold, NULL));
    change_region((unsigned char *)hold.host - region.offset, region, 7);
    change_region(grid->model, region, 7);
    OK(ferry_buffer_release(&hold, NULL));
}

/* Halos come from the host, from the same device and from the other. The tiles are each an
 * eighth of the size, and a little more. */
void run_tiles(struct rig *rig)
{
    enum { WIDTH = 64 };
    size_t height = rig->size / (8 * WIDTH) + 1;
    struct grid grid =
        grid_prepare((ferry_shape){1, {2 * WIDTH, 2 * height}, 4 * WIDTH}, new_seed(rig));
    STEP(rig, ferry_buffer_adopt_shaped(grid.memory, &grid.shape, NULL, &grid.buffer));
    const size_t corners[][3] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 1}, {0, 1, 0}, {1, 1, 0}};
    for (size_t i = 0; i < FY_COUNT(corners); i++)
        change_tile(
            rig, corners[i][2], &grid,
            (ferry_box){{corners[i][0] * WIDTH, corners[i][1] * height}, {WIDTH, height}, {1, 1}});
    STEP(rig, ferry_buffer_prefetch_tile(grid.buffer, link_at(rig, 1),
                                         &(ferry_box){{1, 1}, {WIDTH, height}}));
    FAILED(rig, ferry_link_finish(link_at(rig, 1)));
    assert_true(fy_buffer_is_valid(grid.buffer));
    STEP(rig, ferry_buffer_destroy(grid.buffer));
    grid.buffer = NULL;
    grid_close(&grid);
}

static cl_int increment_chunk(void *user_data, const ferry_chunk *chunk)
{
    const struct rig *rig = user_data;
    size_t size = chunk->item_count;
    cl_event copied;
    FY_TRY(clEnqueueCopyBuffer(chunk->queue, chunk->input, chunk->output, (size_t)rig->variant, 0,
                               size, 0, NULL, &copied));
    cl_int status = enqueue_increment(chunk->queue, rig->sites[chunk->link_index].increment,
                                      chunk->output, 0, size, 1, &copied, NULL);
    clReleaseEvent(copied);
    return status;
}

void run_stream(struct rig *rig)
{
    unsigned char *input = new_pattern(rig->size, new_seed(rig));
    unsigned char *output = allocate(rig->size);
    ferry_stream_params params = {
        .links = (ferry_link *[]){link_at(rig, 0), link_at(rig, 1)},
        .link_count = 2,
        .item_count = rig->size,
        .input = input,
        .input_item_bytes = 1,
        .output = output,
        .output_item_bytes = 1,
        .chunk_items = rig->size / 7 + 1,
        .process = increment_chunk,
        .user_data = rig,
    };
    STEP(rig, ferry_stream_run(&params));
    for (size_t i = 0; i < rig->size; i++)
        input[i]++;
    assert_same_bytes(output, input, rig->size);
    free(input);
    free(output);
}

static cl_int give_bytes(void *cursor, void *bytes, size_t capacity, size_t *size)
{
    struct fy_cursor *from = cursor;
    *size = fy_min(capacity, from->region.width - from->position);
    memcpy(bytes, from->base + from->position, *size);
    from->position += *size;
    return CL_SUCCESS;
}

static cl_int take_bytes(void *cursor, const void *bytes, size_t size)
{
    struct fy_cursor *to = cursor;
    memcpy(to->base + to->position, bytes, size);
    to->position += size;
    return CL_SUCCESS;
}

/* The variant is the halo. After a failure it starts again where the sink has got to. */
void run_piped_stream(struct rig *rig)
{
    unsigned char *input = new_pattern(rig->size, new_seed(rig));
    struct fy_cursor from = {(char *)input, fy_region_linear(0, rig->size)};
    struct fy_cursor to = {(char *)allocate(rig->size)};
    ferry_ports_params params = {
        .links = (ferry_link *[]){link_at(rig, 0), link_at(rig, 1)},
        .link_count = 2,
        .item_count = FERRY_UNTIL_END,
        .inputs = &(ferry_input_port){1, NULL, give_bytes, &from},
        .input_count = 1,
        .outputs = &(ferry_output_port){1, NULL, take_bytes, &to},
        .output_count = 1,
        .halo_items = (size_t)rig->variant,
        .chunk_items = rig->size / 3 + 1,
        .process = increment_chunk,
        .user_data = rig,
    };
    size_t done;
    if (FAILED(rig, ferry_stream_run_ports(&params, &done))) {
        assert_int_equal(done, to.position);
        from.position = done;
        OK(ferry_stream_run_ports(&params, NULL));
    }
    assert_int_equal(to.position, rig->size);
    for (size_t i = 0; i < rig->size; i++)
        input[i]++;
    assert_same_bytes(to.base, input, rig->size);
    free(input);
    free(to.base);
}

/* Wide nodes, so that a few of them need several slabs. */
static ferry_ref grow_list(struct rig *rig, ferry_arena *arena, ferry_ref next, size_t count)
{
    ferry_arena_hold hold;
    STEP(rig, ferry_arena_acquire(arena, FERRY_ACCESS_WRITE, NULL, FERRY_TO_END, &hold));
    for (size_t i = 0; i < count; i++) {
        void *node;
        STEP(rig, ferry_arena_alloc(arena, sizeof(struct node) + rig->size / 4, 0, &node));
        *(struct node *)node = (struct node){next, 1};
        next = FERRY_REF(ferry_arena_base(arena), node);
    }
    FAILED(rig, ferry_arena_release(&hold)); /* which ends the hold even so */
    return next;
}

static uint64_t list_sum(struct rig *rig, ferry_arena *arena, ferry_ref first)
{
    uint64_t sum = 0;
    ferry_arena_hold hold;
    STEP(rig, ferry_arena_acquire(arena, FERRY_ACCESS_READ, NULL, FERRY_TO_END, &hold));
    for (ferry_ref at = first; at != FERRY_NO_REF;) {
        const struct node *node = FERRY_AT(struct node, ferry_arena_base(arena), at);
        sum += node->value;
        at = node->next;
    }
    FAILED(rig, ferry_arena_release(&hold));
    return sum;
}

void run_arena(struct rig *rig)
{
    enum { NODES_A_ROUND = 5 };
    ferry_link *link = link_at(rig, 0);
    ferry_arena *arena;
    cl_mem result = new_buffer(&rig->sites[0].connection, sizeof(cl_ulong), 0);
    ferry_arena_params params = {
        .flags = FERRY_ARENA_ON_REQUEST, .kind = rig->variant, .slab_bytes = 1, .name = "list"};
    STEP(rig, ferry_arena_create(link, &params, &arena));
    struct heads heads = {{FERRY_NO_REF, FERRY_NO_REF}};
    uint64_t sum = 0;
    for (size_t nodes = NODES_A_ROUND; nodes <= 2 * NODES_A_ROUND; nodes += NODES_A_ROUND) {
        heads.first[0] = grow_list(rig, arena, heads.first[0], NODES_A_ROUND);
        sum += NODES_A_ROUND;
        bool failed =
            FAILED(rig, FERRY_LAUNCH(link, rig->sites[0].sum_list, 1, ferry_arena_inout(arena),
                                     FERRY_VALUE(heads), ferry_value(&result, sizeof(cl_mem))));
        failed |= FAILED(rig, ferry_link_finish(link));
        void *spare;
        STEP(rig, ferry_arena_alloc(arena, 1, 0, &spare));
        STEP(rig, ferry_arena_free(arena, spare));
        assert_true(fy_arena_is_valid(arena));
        uint64_t found = list_sum(rig, arena, heads.first[0]);
        if (!failed || found != sum)
            sum += nodes;
        assert_int_equal(found, sum);
    }
    STEP(rig, ferry_arena_reset(arena));
    STEP(rig, ferry_arena_destroy(arena));
    OK(clReleaseMemObject(result));
}

/* A channel fails for good, so nothing is tried again. The replies that it gave must be right. */
void run_channel(struct rig *rig)
{
    struct talk talk = {rig->sites[0].connection};
    ferry_channel_params params = {.backend = rig->variant, .capacity = 64, .stall_ms = 120000};
    STEP(rig, create_channel(&talk, params));
    bool failed = false;
    for (int round = 0; round < 3 && !failed; round++) {
        size_t count = 1 + random_below(&rig->random, params.capacity);
        failed = FAILED(rig, say(&talk, count, FERRY_FOREVER));
        cl_int heard = hear(&talk, talk.sent - talk.received, FERRY_FOREVER);
        assert_int_not_equal(heard, CL_INVALID_VALUE);
        failed |= excused(rig, heard, __FILE__, __LINE__);
    }
    FAILED(rig, ferry_channel_close(talk.channel));
    ferry_channel_destroy(talk.channel);
}
