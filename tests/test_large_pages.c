/* An offset arena on a system with pages of 64 KiB, which this program imitates for the library. */
#include "support.h"

#include <errno.h>
#include <sys/mman.h>

#define PAGE (64 * FY_KIB)

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
__typeof__(sysconf) __real_sysconf, __wrap_sysconf;
__typeof__(mmap) __real_mmap, __wrap_mmap;
__typeof__(mprotect) __real_mprotect, __wrap_mprotect;

long __wrap_sysconf(int name)
{
    return name == _SC_PAGESIZE ? (long)PAGE : __real_sysconf(name);
}

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int file, off_t offset)
{
    char *pages = __real_mmap(at, fy_round_up(size, PAGE) + PAGE, protection, flags, file, offset);
    return pages == MAP_FAILED ? pages : pages + -(uintptr_t)pages % PAGE;
}

int __wrap_mprotect(void *at, size_t size, int protection)
{
    errno = EINVAL;
    return (uintptr_t)at % PAGE ? -1 : __real_mprotect(at, fy_round_up(size, PAGE), protection);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void an_offset_arena_grows_by_slabs_that_are_not_whole_pages(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    ferry_arena *arena;
    ferry_arena_params params = {.kind = FERRY_ARENA_OFFSETS, .slab_bytes = 20 * FY_KIB};
    OK(ferry_arena_create(connection.link, &params, &arena));
    enum { BLOCKS = 12, BYTES = 12 * 1024 };
    void *blocks[BLOCKS];
    ferry_arena_hold hold;
    OK(ferry_arena_acquire(arena, FERRY_ACCESS_WRITE, NULL, FERRY_TO_END, &hold));
    for (size_t i = 0; i < BLOCKS; i++) {
        OK(ferry_arena_alloc(arena, BYTES, 0, &blocks[i]));
        pattern_fill(blocks[i], BYTES, i);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        assert_true(pattern_matches(blocks[i], BYTES, i));
    OK(ferry_arena_release(&hold));
    OK(ferry_arena_destroy(arena));
    connection_close(&connection);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_offset_arena_grows_by_slabs_that_are_not_whole_pages)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
