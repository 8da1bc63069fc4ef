/* The heap as the shim sees it. Runs on glibc's allocator and on jemalloc. */
#include "recorder.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void sdallocx(void *pointer, size_t size, int flags) __attribute__((weak));
void free_sized(void *pointer, size_t size) __attribute__((weak));

/* Keeps the compiler from judging the use of a freed block's address. */
static uintptr_t address_of(const void *pointer)
{
    volatile uintptr_t address = (uintptr_t)pointer;
    return address;
}

static struct ck_block block_at(uintptr_t address)
{
    struct ck_block block = {0};
    return shim->find_block(address, &block) ? block : (struct ck_block){0};
}

static bool is_exactly(uintptr_t begin, size_t size)
{
    const size_t inside[] = {0, size / 2, size - 1};
    for (size_t i = 0; i < 3; i++) {
        struct ck_block block = block_at(begin + inside[i]);
        if (block.begin != begin || block.size != size)
            return false;
    }
    return block_at(begin - 1).begin != begin && block_at(begin + size).begin != begin;
}

static uintptr_t mark(const void *pointer)
{
    struct ck_block block = block_at((uintptr_t)pointer);
    shim->mark_block(&block);
    forget_news();
    return block.begin;
}

static void check_and_free(void *pointer, size_t size)
{
    assert_true(is_exactly(address_of(pointer), size));
    uintptr_t begin = mark(pointer);
    assert_true(is_exactly(begin, size));
    assert_false(block_at(begin).own_pages);
    free(pointer);
    expect_loss(begin, size, CK_FREED);
    assert_int_equal(block_at(begin).size, 0);
    assert_int_equal(block_at(begin + size - 1).size, 0);
}

static void every_function_gives_exact_sizes(void **state)
{
    (void)state;
    assert_true(shim->sees_heap());
    void *aligned = NULL;
    assert_int_equal(posix_memalign(&aligned, 64, 77), 0);
    check_and_free(aligned, 77);
    check_and_free(calloc(7, 9), 63);
    check_and_free(realloc(NULL, 5), 5);
    check_and_free(reallocarray(malloc(3), 100, 11), 1100);
    check_and_free(aligned_alloc(256, 512), 512);
    check_and_free(memalign(32, 33), 33);
    check_and_free(valloc(10), 10);
    check_and_free(strdup("seven"), 6);
    if (!dlsym(RTLD_DEFAULT, "mallocx")) /* jemalloc has no pvalloc */
        check_and_free(pvalloc(10), getpagesize());
}

static void sizes_around_every_power_of_two(void **state)
{
    (void)state;
    for (size_t power = 2; power <= (size_t)1 << 36; power *= 2) {
        for (size_t size = power - 1; size <= power + 1; size++) {
            void *pointer = malloc(size);
            if (!pointer && size > (size_t)1 << 30) {
                print_message("the system refuses blocks of %zu bytes\n", size);
                return;
            }
            check_and_free(pointer, size);
        }
    }
}

static void other_memory_is_no_block(void **state)
{
    static char global;
    const uintptr_t others[] = {0, 1, (uintptr_t)&global, (uintptr_t)&state, UINTPTR_MAX};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_int_equal(block_at(others[i]).size, 0);
}

static void a_mark_ends_with_its_block(void **state)
{
    (void)state;
    for (size_t size = 24; size < 10000; size *= 10) {
        void *pointer = malloc(size);
        uintptr_t begin = mark(pointer);
        pointer = realloc(pointer, size + 1);
        expect_loss(begin, size, CK_REALLOCATED);
        struct ck_block gone = block_at((uintptr_t)pointer);
        free(pointer);
        shim->mark_block(&gone);
        assert_int_equal(block_at(gone.begin).size, 0);
        free(malloc(size + 1));
        expect_no_news();
    }
}

static void refusals_leave_the_block(void **state)
{
    (void)state;
    volatile size_t too_much = PTRDIFF_MAX;
    uintptr_t begin = mark(malloc(50));
    errno = 0;
    assert_null(reallocarray((void *)address_of((void *)begin), too_much, 3));
    assert_int_equal(errno, ENOMEM);
    assert_null(realloc((void *)address_of((void *)begin), too_much));
    assert_null(calloc(too_much, 3));
    assert_true(is_exactly(begin, 50));
    forget_news();
    errno = EPIPE;
    free((void *)address_of((void *)begin));
    assert_int_equal(errno, EPIPE);
    expect_loss(begin, 50, CK_FREED);
}

static void usable_size_widens_a_block(void **state)
{
    (void)state;
    for (size_t size = 1; size < 5000; size += 63) {
        void *pointer = malloc(size);
        uintptr_t begin = mark(pointer);
        size_t usable = malloc_usable_size(pointer);
        assert_true(usable >= size && is_exactly(begin, usable));
        free(pointer);
        expect_loss(begin, usable, CK_FREED);
        assert_int_equal(block_at(begin).size, 0);
    }
}

static void sized_frees_are_seen(void **state)
{
    (void)state;
    uintptr_t begin = mark(malloc(200));
    sdallocx((void *)begin, 200, 0);
    expect_loss(begin, 200, CK_FREED);
    begin = mark(malloc(20));
    free_sized((void *)begin, 20);
    expect_loss(begin, 20, CK_FREED);
    assert_int_equal(block_at(begin).size, 0);
}

/* jemalloc's aligned new calls aligned_alloc, and its sized delete does not call free. */
static void operator_delete_leaves_nothing(void **state)
{
    (void)state;
    bool own_operators = dlsym(RTLD_DEFAULT, "_Znwm");
    void *runtime = own_operators ? RTLD_DEFAULT : dlopen("libstdc++.so.6", RTLD_NOW);
    assert_true(own_operators || runtime);
    void *(*create)(size_t, size_t);
    void (*destroy)(void *, size_t, size_t);
    *(void **)&create = dlsym(runtime, "_ZnwmSt11align_val_t");
    *(void **)&destroy = dlsym(runtime, "_ZdlPvmSt11align_val_t");
    void *pointer = create(640, 64);
    assert_true(own_operators || is_exactly((uintptr_t)pointer, 640));
    destroy(pointer, 640, 64);
    assert_int_equal(block_at((uintptr_t)pointer).size, 0);
}

static void *driver_allocate(size_t size)
{
    void *pointer = NULL;
    *shim->runner() = CK_DRIVER_ALLOCATING;
    int error = posix_memalign(&pointer, 128, size);
    *shim->runner() = CK_PROGRAM;
    assert_int_equal(error, 0);
    return pointer;
}

static void own_pages_can_be_protected(void **state)
{
    (void)state;
    size_t page = getpagesize();
    for (size_t size = 1; size < 3 << 20; size = size * 4 + 3) {
        void *pointer = driver_allocate(size);
        size_t span = (size + page - 1) / page * page + page;
        assert_true(block_at((uintptr_t)pointer + size - 1).own_pages);
        assert_int_equal(malloc_usable_size(pointer), size);
        assert_true(is_exactly((uintptr_t)pointer, size));
        assert_int_equal(mprotect(pointer, span, PROT_NONE), 0);
        void *neighbours[300];
        for (size_t i = 0; i < 300; i++)
            neighbours[i] = memset(malloc(1 + i * 16), 1, 1 + i * 16);
        for (size_t i = 0; i < 300; i++)
            free(neighbours[i]);
        assert_int_equal(mprotect(pointer, span, PROT_READ | PROT_WRITE), 0);
        free(pointer);
    }
    *shim->runner() = CK_DRIVER_ALLOCATING;
    void *pointer = NULL;
    int error = posix_memalign(&pointer, 24, 8);
    pointer = malloc(100);
    *shim->runner() = CK_PROGRAM;
    assert_int_equal(error, EINVAL);
    check_and_free(pointer, 100);
}

static size_t resident_bytes(void)
{
    char line[200];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    return strtoul(strchr(line, ' '), NULL, 10) * getpagesize();
}

static void own_pages_are_rationed(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    static void *buffers[COUNT];
    size_t before = resident_bytes();
    for (size_t i = 0; i < COUNT; i++)
        buffers[i] = memset(driver_allocate(16), 1, 16);
    size_t after = resident_bytes();
    print_message("%d buffers: %zu MiB more resident\n", COUNT, (after - before) >> 20);
    assert_true(after < before + (64 << 20));
    assert_true(block_at((uintptr_t)buffers[0]).own_pages);
    assert_false(block_at((uintptr_t)buffers[COUNT - 1]).own_pages);
    void *large = driver_allocate(32 << 20);
    assert_true(block_at((uintptr_t)large).own_pages);
    free(large);
    for (size_t i = 0; i < COUNT; i++)
        free(buffers[i]);
    void *again = driver_allocate(16);
    assert_true(block_at((uintptr_t)again).own_pages);
    free(again);
}

enum { LIST_LENGTH = 300 };

static size_t random_size(unsigned *seed)
{
    return 1 + (size_t)rand_r(seed) % ((size_t)2 << rand_r(seed) % (rand_r(seed) % 8 ? 12 : 27));
}

/* A block that is not in the list may be libc's or another thread's, but not one that we freed. */
static bool agrees(const struct ck_block *list, uintptr_t address, uintptr_t freed)
{
    struct ck_block got = block_at(address);
    bool got_is_listed = false;
    for (size_t i = 0; i < LIST_LENGTH; i++) {
        if (address - list[i].begin < list[i].size)
            return got.begin == list[i].begin && got.size == list[i].size;
        got_is_listed |= list[i].size && got.begin == list[i].begin;
    }
    return !got.size || (!got_is_listed && got.begin != freed && address - got.begin < got.size);
}

static bool follows_a_list(unsigned stream, size_t steps, bool alone)
{
    const char *chosen = getenv("CLFERRY_TEST_SEED");
    unsigned seed = stream + 1000 * (chosen ? strtoul(chosen, NULL, 10) : 0);
    struct ck_block list[LIST_LENGTH] = {0};
    bool good = true;
    for (size_t step = 0; step < steps && good; step++) {
        struct ck_block *item = &list[rand_r(&seed) % LIST_LENGTH];
        struct ck_block old = *item;
        size_t size = random_size(&seed);
        int choice = rand_r(&seed) % 4;
        if (choice != 0)
            free((void *)item->begin);
        void *pointer = choice == 0   ? realloc((void *)old.begin, size)
                        : choice == 1 ? memalign((size_t)16 << rand_r(&seed) % 10, size)
                        : choice == 2 ? malloc(size)
                                      : NULL;
        *item = (struct ck_block){(uintptr_t)pointer, pointer ? size : 0};
        struct ck_block other = list[rand_r(&seed) % LIST_LENGTH];
        const uintptr_t probes[] = {old.begin,
                                    old.begin + old.size - 1,
                                    item->begin - 1,
                                    item->begin + item->size,
                                    other.begin + other.size - 1,
                                    other.begin + rand_r(&seed) % (other.size + 1)};
        for (size_t i = 0; i < sizeof probes / sizeof *probes; i++)
            good &= agrees(list, probes[i], alone ? old.begin : 0);
    }
    for (size_t i = 0; i < LIST_LENGTH; i++)
        free((void *)list[i].begin);
    return good;
}

static void finding_agrees_with_a_list(void **state)
{
    (void)state;
    assert_true(follows_a_list(0, 40000, true));
}

static void *churn(void *stream)
{
    return follows_a_list((uintptr_t)stream, 15000, false) ? stream : NULL;
}

static bool churn_briefly(void)
{
    return follows_a_list(9, 300, true);
}

static void threads_and_forks_agree_too(void **state)
{
    (void)state;
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)(i + 1)), 0);
    for (int i = 0; i < 10; i++)
        expect_in_child(churn_briefly);
    for (size_t i = 0; i < 4; i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static uintptr_t sought;
static atomic_int searches, misses;

static void search_in_handler(int number)
{
    (void)number;
    misses += !is_exactly(sought, 3000);
    searches++;
}

static void finding_works_in_a_signal_handler(void **state)
{
    (void)state;
    sought = address_of(malloc(3000));
    signal(SIGALRM, search_in_handler);
    ualarm(100, 100);
    for (unsigned seed = 1; searches < 300;)
        free(malloc(1 + rand_r(&seed) % 9000));
    ualarm(0, 0);
    assert_int_equal(misses, 0);
    free((void *)sought);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_gives_exact_sizes),
        cmocka_unit_test(own_pages_are_rationed),
        cmocka_unit_test(sizes_around_every_power_of_two),
        cmocka_unit_test(other_memory_is_no_block),
        cmocka_unit_test(a_mark_ends_with_its_block),
        cmocka_unit_test(refusals_leave_the_block),
        cmocka_unit_test(usable_size_widens_a_block),
        cmocka_unit_test(sized_frees_are_seen),
        cmocka_unit_test(operator_delete_leaves_nothing),
        cmocka_unit_test(own_pages_can_be_protected),
        cmocka_unit_test(finding_agrees_with_a_list),
        cmocka_unit_test(threads_and_forks_agree_too),
        cmocka_unit_test(finding_works_in_a_signal_handler),
    };
    recorder_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
