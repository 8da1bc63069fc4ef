/* The same calling code on every kind of arena. */
#include "lists.h"

#include <pthread.h>

enum { NODES = 3000, THREADS = 3 };

static struct list_scene open_kind(void **state)
{
    return open_list_scene(*(ferry_arena_kind *)*state, 0);
}

static uint64_t walk(struct list_scene *s, ferry_ref first)
{
    return sum_on_device(s->connection.link, s->kernel, ferry_arena_inout(s->arena),
                         (struct heads){{first}}, NULL);
}

static void grow_between_launches(struct list_scene s)
{
    ferry_ref first = FERRY_NO_REF;
    uint64_t sum = 0;
    assert_int_equal(walk(&s, first), 0);
    for (size_t round = 1; round <= 3; round++) {
        first = prepend(s.arena, first, NODES);
        sum += sum_to(NODES);
        assert_int_equal(walk(&s, first), sum);
        sum += round * NODES;
    }
    assert_int_equal(sum_on_host(s.arena, first), sum);
    ferry_arena_stats stats = arena_stats(s.arena);
    assert_int_equal(stats.kind, s.kind);
    assert_true(stats.slabs > 3);
    assert_int_equal(stats.blocks, 3 * NODES);
    assert_int_equal(stats.maps > 0, s.kind == FERRY_ARENA_COARSE);

    OK(ferry_arena_reset(s.arena));
    assert_int_equal(walk(&s, prepend(s.arena, FERRY_NO_REF, NODES)), sum_to(NODES));
    assert_int_equal(arena_stats(s.arena).slab_bytes, stats.slab_bytes);
    assert_int_equal(arena_stats(s.arena).block_bytes, NODES * sizeof(struct node));
    assert_int_equal(arena_stats(s.arena).peak_block_bytes, stats.block_bytes);
    close_list_scene(&s);
}

static void lists_cross_slabs_and_launches(void **state)
{
    grow_between_launches(open_kind(state));
}

static void the_same_out_of_order(void **state)
{
    grow_between_launches(
        open_list_scene(*(ferry_arena_kind *)*state, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
}

static void a_range_maps_only_itself(void **state)
{
    struct list_scene s = open_kind(state);
    ferry_ref first = prepend(s.arena, FERRY_NO_REF, NODES);
    struct node *node = FERRY_AT(struct node, ferry_arena_base(s.arena), first);
    walk(&s, first);
    uint64_t mapped = arena_stats(s.arena).mapped_bytes;
    ferry_arena_hold holds[2];
    OK(ferry_arena_acquire(s.arena, FERRY_ACCESS_WRITE, &node->value, 8, &holds[0]));
    OK(ferry_arena_acquire(s.arena, FERRY_ACCESS_READ, &node->next, 8, &holds[1]));
    assert_int_equal(node->value, NODES + 1);
    assert_int_not_equal(node->next, FERRY_NO_REF);
    node->value += 1000000;
    OK(ferry_arena_release(&holds[0]));
    OK(ferry_arena_release(&holds[1]));
    assert_int_equal(arena_stats(s.arena).mapped_bytes - mapped,
                     s.kind == FERRY_ARENA_COARSE ? 16 : 0);
    assert_int_equal(walk(&s, first), sum_to(NODES) + NODES + 1000000);
    close_list_scene(&s);
}

static void readers_of_one_address_share_a_map(void **state)
{
    struct list_scene s = open_kind(state);
    ferry_ref first = prepend(s.arena, FERRY_NO_REF, NODES);
    const struct node *node = FERRY_AT(struct node, ferry_arena_base(s.arena), first);
    walk(&s, first);
    uint64_t mapped = arena_stats(s.arena).mapped_bytes;
    const size_t sizes[] = {sizeof *node / 2, sizeof *node, 1};
    ferry_arena_hold holds[FY_COUNT(sizes)];
    for (size_t i = 0; i < FY_COUNT(sizes); i++)
        OK(ferry_arena_acquire(s.arena, FERRY_ACCESS_READ, node, sizes[i], &holds[i]));
    assert_int_equal(arena_stats(s.arena).mapped_bytes - mapped,
                     s.kind == FERRY_ARENA_COARSE ? sizeof *node : 0);
    OK(ferry_arena_release(&holds[0]));
    OK(ferry_arena_release(&holds[2]));
    assert_int_equal(node->value, NODES + 1);
    assert_int_not_equal(node->next, FERRY_NO_REF);
    OK(ferry_arena_release(&holds[1]));
    assert_int_equal(walk(&s, first), sum_to(NODES) + NODES);
    close_list_scene(&s);
}

static void holds_exclude_writers_and_launches(void **state)
{
    struct list_scene s = open_kind(state);
    ferry_ref first = prepend(s.arena, FERRY_NO_REF, 10);
    void *block = new_block(s.arena, 64);
    ferry_arena_hold other;
    ferry_arena_hold reader = hold_all(s.arena, FERRY_ACCESS_READ);
    assert_int_equal(sum_on_host(s.arena, first), sum_to(10));
    FAILS(ferry_arena_acquire(s.arena, FERRY_ACCESS_WRITE, block, 64, &other), CL_INVALID_OPERATION,
          "arena \"it\": cannot be acquired: the host holds all of it for reading");
    FAILS(ferry_arena_destroy(s.arena), CL_INVALID_OPERATION, "cannot be destroyed");
    if (s.kind == FERRY_ARENA_COARSE || s.kind == FERRY_ARENA_OFFSETS) {
        struct heads heads = {{first}};
        FAILS(FERRY_LAUNCH(s.connection.link, s.kernel, 1, ferry_arena_in(s.arena),
                           FERRY_VALUE(heads), ferry_value(NULL, sizeof(cl_mem))),
              CL_INVALID_OPERATION, "no kernel can be given it");
        assert_int_equal(ferry_arena_bind(s.connection.link, s.kernel, 1, &s.arena, 0, NULL),
                         CL_INVALID_OPERATION);
    }
    OK(ferry_arena_release(&reader));
    FAILS(ferry_arena_release(&reader), CL_INVALID_VALUE, "released already");
    assert_int_equal(walk(&s, first), sum_to(10));
    close_list_scene(&s);
}

static void a_freed_block_waits_for_the_kernel(void **state)
{
    struct list_scene s = open_kind(state);
    struct heads heads = {{prepend(s.arena, FERRY_NO_REF, 1)}};
    void *block = FERRY_AT(void, ferry_arena_base(s.arena), heads.first[0]);
    cl_mem sum = new_buffer(&s.connection, sizeof(cl_ulong), 1);
    cl_event gate = new_user_event(&s.connection);
    OK(clEnqueueBarrierWithWaitList(s.connection.queue, 1, &gate, NULL));
    OK(FERRY_LAUNCH(s.connection.link, s.kernel, 1, ferry_arena_inout(s.arena), FERRY_VALUE(heads),
                    ferry_value(&sum, sizeof(cl_mem))));
    OK(ferry_arena_free(s.arena, block));
    FAILS(ferry_arena_free(s.arena, block), CL_INVALID_VALUE, "freed already");
    for (size_t i = 0; i < NODES; i++)
        assert_ptr_not_equal(new_block(s.arena, sizeof(struct node)), block);
    assert_int_equal(arena_stats(s.arena).deferred_blocks, 1);

    set_and_release(gate, CL_COMPLETE);
    OK(ferry_link_finish(s.connection.link));
    assert_buffer_equals(&s.connection, sum, &(cl_ulong){1}, sizeof(cl_ulong));
    size_t tries = 0;
    while (tries < 4 * NODES && new_block(s.arena, sizeof(struct node)) != block)
        tries++;
    assert_true(tries < 4 * NODES);
    OK(clReleaseMemObject(sum));
    close_list_scene(&s);
}

static void destroying_waits_for_other_queues(void **state)
{
    struct list_scene s = open_kind(state);
    struct connection other = open_beside(&s.connection, 0);
    struct heads heads = {{prepend(s.arena, FERRY_NO_REF, 10 * NODES)}};
    cl_mem sum = new_buffer(&other, sizeof(cl_ulong), 1);
    ferry_arg args[] = {ferry_arena_inout(s.arena), FERRY_VALUE(heads),
                        ferry_value(&sum, sizeof(cl_mem))};
    cl_event done;
    OK(ferry_launch(other.link, s.kernel, &(ferry_ndrange){{1}}, 3, args, &done));
    OK(ferry_arena_destroy(s.arena));
    s.arena = NULL;
    assert_int_equal(event_status(done), CL_COMPLETE);
    OK(clReleaseEvent(done));
    assert_buffer_equals(&other, sum, &(cl_ulong){sum_to(10 * NODES)}, sizeof(cl_ulong));
    /* The kernel outlives the slabs that were declared to it. */
    assert_int_equal(sum_on_device(other.link, s.kernel, ferry_value(NULL, sizeof(cl_mem)),
                                   (struct heads){0}, NULL),
                     0);
    OK(clReleaseMemObject(sum));
    connection_close(&other);
    close_list_scene(&s);
}

struct builder {
    ferry_arena *arena;
    ferry_ref first;
    cl_int status;
};

static void *build(void *argument)
{
    struct builder *builder = argument;
    for (size_t i = 1; i <= NODES && builder->status == CL_SUCCESS; i++) {
        void *node = NULL;
        void *spare = NULL;
        builder->status = ferry_arena_alloc(builder->arena, sizeof(struct node), 0, &node) |
                          ferry_arena_alloc(builder->arena, i, 0, &spare) |
                          ferry_arena_free(builder->arena, spare);
        if (node)
            *(struct node *)node = (struct node){builder->first, i};
        builder->first = FERRY_REF(ferry_arena_base(builder->arena), node);
    }
    return NULL;
}

static void threads_build_under_one_hold(void **state)
{
    struct list_scene s = open_kind(state);
    pthread_t threads[THREADS];
    struct builder builders[THREADS];
    ferry_arena_hold hold = hold_all(s.arena, FERRY_ACCESS_WRITE);
    for (size_t i = 0; i < THREADS; i++) {
        builders[i] = (struct builder){s.arena};
        assert_int_equal(pthread_create(&threads[i], NULL, build, &builders[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    OK(ferry_arena_release(&hold));
    for (size_t i = 0; i < THREADS; i++) {
        OK(builders[i].status);
        assert_int_equal(walk(&s, builders[i].first), sum_to(NODES));
    }
    assert_int_equal(arena_stats(s.arena).blocks, THREADS * NODES);
    close_list_scene(&s);
}

static void bad_requests_are_named(void **state)
{
    struct list_scene s = open_kind(state);
    ferry_arena *small;
    ferry_arena_hold hold;
    void *block = NULL;
    struct heads none = {0};
    cl_mem sum = new_buffer(&s.connection, sizeof(cl_ulong), 1);
    OK(ferry_arena_create(s.connection.link,
                          &(ferry_arena_params){.kind = s.kind, .max_bytes = FY_MIB}, &small));
    FAILS(ferry_arena_alloc(small, 0, 0, &block), CL_INVALID_BUFFER_SIZE, "0 bytes");
    FAILS(ferry_arena_alloc(small, SIZE_MAX, 0, &block), CL_INVALID_BUFFER_SIZE, "cannot have");
    FAILS(ferry_arena_alloc(small, 8, 24, &block), CL_INVALID_VALUE, "alignment 24");
    FAILS(ferry_arena_alloc(s.arena, SIZE_MAX / 8, 0, &block), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "allows only");
    OK(ferry_arena_alloc(small, FY_MIB, 0, &block));
    FAILS(ferry_arena_alloc(small, 1, 0, &block), CL_MEM_OBJECT_ALLOCATION_FAILURE, "its limit");
    FAILS(ferry_arena_free(s.arena, block), CL_INVALID_VALUE, "not in it");
    FAILS(ferry_arena_free(small, (char *)block + 16), CL_INVALID_VALUE, "not the start");
    FAILS(ferry_arena_acquire(small, FERRY_ACCESS_READ, block, FY_MIB + 1, &hold), CL_INVALID_VALUE,
          "not a range");
    FAILS(ferry_arena_acquire(small, 0, block, 1, &hold), CL_INVALID_VALUE, "ferry_access");
    OK(FERRY_LAUNCH(s.connection.link, s.kernel, 1, ferry_arena_in(small), FERRY_VALUE(none),
                    ferry_value(&sum, sizeof(cl_mem))));
    OK(ferry_arena_free(small, block));
    OK(ferry_arena_alloc(small, 1, 1 << 16, &block));
    assert_int_equal((uintptr_t)block % (1 << 16), 0);
    OK(ferry_arena_destroy(small));
    OK(clReleaseMemObject(sum));
    close_list_scene(&s);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    int failures = 0;
    for (ferry_arena_kind kind = FERRY_ARENA_COARSE; kind <= FERRY_ARENA_OFFSETS; kind++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(lists_cross_slabs_and_launches, &kind),
            cmocka_unit_test_prestate(the_same_out_of_order, &kind),
            cmocka_unit_test_prestate(a_range_maps_only_itself, &kind),
            cmocka_unit_test_prestate(readers_of_one_address_share_a_map, &kind),
            cmocka_unit_test_prestate(holds_exclude_writers_and_launches, &kind),
            cmocka_unit_test_prestate(a_freed_block_waits_for_the_kernel, &kind),
            cmocka_unit_test_prestate(destroying_waits_for_other_queues, &kind),
            cmocka_unit_test_prestate(threads_build_under_one_hold, &kind),
            cmocka_unit_test_prestate(bad_requests_are_named, &kind),
        };
        print_message("kind: %s\n", ferry_arena_kind_name(kind));
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures > 0;
}
