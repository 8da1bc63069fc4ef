/* What is declared to a kernel. CPU drivers follow undeclared pointers too, so these tests look at
 * the list that the driver is given. */
#include "faulty_driver.h"
#include "lib/transfer/link.h"
#include "lists.h"

enum { NODES = 2000, MOST_DECLARED = 64 };

static void *declared[MOST_DECLARED];
static size_t declared_count;

static cl_int record_list(cl_kernel kernel, cl_kernel_exec_info name, size_t bytes,
                          const void *list)
{
    assert_true(bytes <= sizeof declared);
    memcpy(declared, list, bytes);
    declared_count = bytes / sizeof(void *);
    return clSetKernelExecInfo(kernel, name, bytes, list);
}

static struct list_scene open_recorded(void)
{
    static struct fy_driver driver;
    driver = fy_loader;
    driver.clSetKernelExecInfo = record_list;
    struct list_scene s = open_list_scene(FERRY_ARENA_COARSE, 0);
    ferry_link_destroy(s.connection.link);
    OK(fy_link_create(&driver, s.connection.queue, NULL, &s.connection.link));
    declared_count = 0;
    return s;
}

static struct node *own_node(struct list_scene *s, ferry_ref next)
{
    struct node *node = clSVMAlloc(s->connection.context, CL_MEM_READ_WRITE, sizeof *node, 0);
    assert_non_null(node);
    OK(clEnqueueSVMMemcpy(s->connection.queue, CL_TRUE, node, &(struct node){next, 7}, sizeof *node,
                          0, NULL, NULL));
    return node;
}

static void a_launch_declares_every_arena_unasked(void **state)
{
    (void)state;
    struct list_scene s = open_recorded();
    ferry_arena *second = new_arena(&s, 0);
    struct node *own = own_node(&s, prepend(s.arena, FERRY_NO_REF, NODES));
    struct heads heads = {{prepend(second, (uintptr_t)own, NODES)}};
    assert_int_equal(sum_on_device(s.connection.link, s.kernel, ferry_pointer(NULL), heads, own),
                     2 * sum_to(NODES) + 7);
    assert_int_equal(declared_count, arena_stats(s.arena).slabs + arena_stats(second).slabs + 1);
    assert_ptr_equal(declared[declared_count - 1], own);
    OK(ferry_arena_destroy(second));
    clSVMFree(s.connection.context, own);
    close_list_scene(&s);
}

static void a_list_of_freed_slabs_is_replaced(void **state)
{
    (void)state;
    struct list_scene s = open_recorded();
    struct heads heads = {{prepend(s.arena, FERRY_NO_REF, NODES)}};
    assert_int_equal(sum_on_device(s.connection.link, s.kernel, ferry_pointer(NULL), heads, NULL),
                     sum_to(NODES));
    OK(ferry_arena_destroy(s.arena));
    s.arena = NULL;
    assert_int_equal(
        sum_on_device(s.connection.link, s.kernel, ferry_pointer(NULL), (struct heads){0}, NULL),
        0);
    assert_int_equal(declared_count, 1);
    assert_ptr_equal(declared[0], s.connection.link->empty_svm);
    close_list_scene(&s);
}

static void an_arena_on_request_may_be_held_during_other_launches(void **state)
{
    (void)state;
    struct list_scene s = open_recorded();
    ferry_link *link = s.connection.link;
    ferry_arena *aside = new_arena(&s, FERRY_ARENA_ON_REQUEST);
    struct heads heads = {{prepend(aside, FERRY_NO_REF, NODES)}};
    void *inside = FERRY_AT(void, NULL, heads.first[0]);
    ferry_arena_hold hold = hold_all(aside, FERRY_ACCESS_WRITE);
    assert_int_equal(sum_on_device(link, s.kernel, ferry_pointer(NULL), (struct heads){0}, NULL),
                     0);
    for (size_t i = 0; i < declared_count; i++)
        assert_ptr_equal(declared[i], link->empty_svm);
    FAILS(FERRY_LAUNCH(link, s.kernel, 1, ferry_pointer(inside), FERRY_VALUE(heads),
                       ferry_pointer(NULL)),
          CL_INVALID_OPERATION, "the host holds all of it for writing");
    OK(ferry_arena_release(&hold));
    assert_int_equal(sum_on_device(link, s.kernel, ferry_pointer(NULL), heads, inside),
                     sum_to(NODES));
    assert_int_equal(declared_count, arena_stats(aside).slabs);
    OK(ferry_arena_destroy(aside));
    close_list_scene(&s);
}

static void binding_merges_arenas_and_the_callers_pointers(void **state)
{
    (void)state;
    struct list_scene s = open_recorded();
    ferry_arena *arenas[] = {s.arena, new_arena(&s, FERRY_ARENA_ON_REQUEST), s.arena};
    void *own = own_node(&s, prepend(arenas[0], FERRY_NO_REF, NODES));
    struct heads heads = {{(uintptr_t)own, prepend(arenas[1], FERRY_NO_REF, NODES)}};
    cl_mem sum = new_buffer(&s.connection, sizeof(cl_ulong), 1);
    OK(ferry_arena_bind(s.connection.link, s.kernel, 3, arenas, 1, &own));
    assert_int_equal(declared_count,
                     arena_stats(arenas[0]).slabs + arena_stats(arenas[1]).slabs + 1);
    OK(clSetKernelArg(s.kernel, 0, sizeof(cl_mem), &(cl_mem){NULL}));
    OK(clSetKernelArg(s.kernel, 1, sizeof heads, &heads));
    OK(clSetKernelArg(s.kernel, 2, sizeof(cl_mem), &sum));
    for (size_t round = 1; round <= 2; round++) {
        OK(clEnqueueNDRangeKernel(s.connection.queue, s.kernel, 1, NULL, &(size_t){1}, NULL, 0,
                                  NULL, NULL));
        assert_int_equal(sum_on_host(arenas[1], heads.first[1]), sum_to(NODES) + round * NODES);
    }
    OK(ferry_arena_free(arenas[1], FERRY_AT(void, NULL, heads.first[1])));
    assert_int_equal(arena_stats(arenas[1]).deferred_blocks, 1);
    FAILS(ferry_arena_bind(s.connection.link, s.kernel, 1, &(ferry_arena *){NULL}, 0, NULL),
          CL_INVALID_VALUE, "not a live arena");
    OK(ferry_arena_destroy(arenas[1]));
    clSVMFree(s.connection.context, own);
    OK(clReleaseMemObject(sum));
    close_list_scene(&s);
}

static void only_offsets_cross_contexts(void **state)
{
    (void)state;
    struct list_scene s = open_list_scene(FERRY_ARENA_OFFSETS, 0);
    struct connection other = open_on(second_device, 0, NULL);
    cl_kernel kernel = new_list_kernel(&other);
    struct heads heads = {{prepend(s.arena, FERRY_NO_REF, NODES)}};
    for (size_t round = 0; round < 4; round++)
        assert_int_equal(sum_on_device(round % 2 ? other.link : s.connection.link,
                                       round % 2 ? kernel : s.kernel, ferry_arena_inout(s.arena),
                                       heads, NULL),
                         sum_to(NODES) + round * NODES);
    FAILS(ferry_arena_bind(other.link, kernel, 1, &s.arena, 0, NULL), CL_INVALID_OPERATION,
          "has offsets");
    if (first_device->svm) {
        s.kind = FERRY_ARENA_COARSE;
        ferry_arena *svm = new_arena(&s, 0);
        FAILS(ferry_arena_bind(other.link, kernel, 1, &svm, 0, NULL), CL_INVALID_CONTEXT,
              "cannot reach");
        OK(ferry_arena_destroy(svm));
    }
    OK(clReleaseKernel(kernel));
    connection_close(&other);
    assert_int_equal(sum_on_host(s.arena, heads.first[0]), sum_to(NODES) + 4 * NODES);
    close_list_scene(&s);
}

static void offsets_are_chosen_only_when_allowed(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    ferry_arena *arena;
    setenv("CLFERRY_ARENA", "lots", 1);
    FAILS(ferry_arena_create(connection.link, NULL, &arena), CL_INVALID_VALUE,
          "CLFERRY_ARENA is \"lots\"; expected one of auto, coarse");
    setenv("CLFERRY_ARENA", first_device->svm ? "offsets" : "auto", 1);
    FAILS(ferry_arena_create(connection.link, NULL, &arena), CL_INVALID_OPERATION,
          "FERRY_ARENA_ALLOW_OFFSETS");
    unsetenv("CLFERRY_ARENA");
    if (!(first_device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
        FAILS(ferry_arena_create(connection.link, &(ferry_arena_params){.kind = FERRY_ARENA_SYSTEM},
                                 &arena),
              CL_INVALID_OPERATION, "no SVM of the kind \"system\"");
    OK(ferry_arena_create(connection.link,
                          &(ferry_arena_params){.flags = FERRY_ARENA_ALLOW_OFFSETS}, &arena));
    assert_int_equal(arena_stats(arena).kind == FERRY_ARENA_OFFSETS, !first_device->svm);
    connection_close(&connection);
    assert_int_equal(sum_on_host(arena, prepend(arena, FERRY_NO_REF, 5)), sum_to(5));
    OK(ferry_arena_destroy(arena));
}

static cl_int use_briefly(ferry_link *link, ferry_arena **arena)
{
    ferry_arena_params params = {.kind = FERRY_ARENA_COARSE, .slab_bytes = 1};
    ferry_arena_hold hold;
    void *block;
    FY_TRY(ferry_arena_create(link, &params, arena));
    FY_TRY(ferry_arena_alloc(*arena, FY_PAGE_BYTES, 0, &block));
    FY_TRY(ferry_arena_alloc(*arena, FY_PAGE_BYTES, 0, &block));
    FY_TRY(ferry_arena_acquire(*arena, FERRY_ACCESS_WRITE, NULL, FERRY_TO_END, &hold));
    cl_int status = ferry_arena_alloc(*arena, FY_PAGE_BYTES, 0, &block);
    OK(ferry_arena_release(&hold));
    return status;
}

static void a_refused_call_leaks_nothing(void **state)
{
    (void)state;
    if (!first_device->svm)
        skip();
    struct connection connection = open_with(faulty_driver(), first_device, NULL);
    connection.link->quirks.refuses_concurrent_svm = false;
    long references = faults.references;
    long call = 0;
    long failures = 0;
    for (bool struck = true; struck;) {
        ferry_arena *arena = NULL;
        faults.refuse_call = ++call;
        bool failed = use_briefly(connection.link, &arena) != CL_SUCCESS;
        struck = atomic_exchange(&faults.refuse_call, 0) <= 0;
        assert_true(struck || !failed);
        failures += failed;
        OK(ferry_arena_destroy(arena));
        assert_int_equal(faults.references, references);
    }
    assert_true(failures >= 8);
    connection_close(&connection);
}

static void *use_arenas(void *link)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < 15 && status == CL_SUCCESS; i++) {
        ferry_arena *arena = NULL;
        status = use_briefly(link, &arena);
        OK(ferry_arena_destroy(arena));
    }
    return status == CL_SUCCESS ? link : NULL;
}

static void threads_may_allocate_from_their_arenas_at_once(void **state)
{
    (void)state;
    if (!first_device->svm)
        skip();
    struct connection connection = open_on(first_device, 0, NULL);
    pthread_t threads[3];
    for (size_t i = 0; i < FY_COUNT(threads); i++)
        OK(pthread_create(&threads[i], NULL, use_arenas, connection.link));
    size_t successes = 0;
    for (size_t i = 0; i < FY_COUNT(threads); i++) {
        void *result;
        OK(pthread_join(threads[i], &result));
        successes += result != NULL;
    }
    assert_int_equal(successes, FY_COUNT(threads));
    connection_close(&connection);
}

static void a_driver_that_refuses_by_chance_is_asked_again(void **state)
{
    (void)state;
    if (!first_device->svm)
        skip();
    struct connection connection = open_with(faulty_driver(), first_device, NULL);
    connection.link->quirks.refuses_concurrent_svm = true;
    ferry_arena *arena;
    void *block;
    OK(ferry_arena_create(connection.link, &(ferry_arena_params){.kind = FERRY_ARENA_COARSE},
                          &arena));
    faults.refuse_call = 1;
    OK(ferry_arena_alloc(arena, FY_PAGE_BYTES, 0, &block));
    assert_true(atomic_exchange(&faults.refuse_call, 0) <= 0);
    OK(ferry_arena_destroy(arena));
    connection_close(&connection);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_declares_every_arena_unasked),
        cmocka_unit_test(a_list_of_freed_slabs_is_replaced),
        cmocka_unit_test(an_arena_on_request_may_be_held_during_other_launches),
        cmocka_unit_test(binding_merges_arenas_and_the_callers_pointers),
        cmocka_unit_test(only_offsets_cross_contexts),
        cmocka_unit_test(offsets_are_chosen_only_when_allowed),
        cmocka_unit_test(a_refused_call_leaks_nothing),
        cmocka_unit_test(threads_may_allocate_from_their_arenas_at_once),
        cmocka_unit_test(a_driver_that_refuses_by_chance_is_asked_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
