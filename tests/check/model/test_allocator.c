/* The checker's allocator, on threads that a signal handler keeps interrupting to allocate too. */
#include "check/core/support/allocator.h"
#include "support.h"

#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>

enum { THREADS = 3, BLOCKS = 64, ROUNDS = 20000 };

static atomic_uint faults, interruptions, finished;

struct block {
    unsigned char *bytes, value;
    size_t size;
};

static struct block take(size_t size, unsigned char value)
{
    struct block block = {ck_allocator_take(size), value, size};
    faults += (uintptr_t)block.bytes % alignof(max_align_t) != 0 ||
              ck_allocator_capacity(block.bytes) < size;
    memset(block.bytes, value, size);
    return block;
}

static void give(struct block block)
{
    if (block.size)
        faults += block.bytes[0] != block.value ||
                  memcmp(block.bytes, block.bytes + 1, block.size - 1) != 0;
    ck_allocator_give(block.bytes);
}

static void interrupt(int number)
{
    (void)number;
    give(take(interruptions++ % 200, 0xEE));
}

static void *churn(void *seed)
{
    struct random random = random_start(*(uint64_t *)seed);
    struct block blocks[BLOCKS] = {0};
    for (unsigned round = 0; round < ROUNDS || interruptions < THREADS; round++) {
        struct block *block = &blocks[random_below(&random, BLOCKS)];
        if (block->bytes)
            give(*block);
        *block = take(random_below(&random, (size_t)1 << random_below(&random, 18)),
                      (unsigned char)round);
    }
    for (unsigned i = 0; i < BLOCKS; i++)
        give(blocks[i]);
    finished++;
    return NULL;
}

static void blocks_never_overlap(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3};
    assert_int_equal(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = interrupt}, NULL), 0);
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &seeds[i]), 0);
    for (unsigned turn = 0; finished < THREADS; turn++) {
        pthread_kill(threads[turn % THREADS], SIGUSR1);
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(faults, 0);
}

static void every_size_has_its_room(void **state)
{
    (void)state;
    for (size_t size = 0; size < (size_t)80 << 20; size += 1 + size / 16) {
        char *block = ck_allocator_take(size);
        assert_in_range(ck_allocator_capacity(block), size, 2 * size + 64);
        block[ck_allocator_capacity(block) - 1] = 1;
        ck_allocator_give(block);
    }
    assert_null(ck_allocator_take(SIZE_MAX));
    assert_null(ck_allocator_take(PTRDIFF_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_overlap),
        cmocka_unit_test(every_size_has_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
