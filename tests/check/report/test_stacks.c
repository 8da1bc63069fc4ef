/* A stack that is recognised must be the one that unwinding would give. */
#include "base/numbers.h"
#include "check/report/backtrace.h"
#include "check/report/table.h"
#include "check/report/text.h"

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* NOLINTBEGIN(misc-no-recursion): recursion makes the stacks under test */

#define ON_REAL_STACK __attribute__((no_sanitize("address")))

static _Thread_local unsigned mismatches;

static const struct ck_stack *intercepted(void)
{
    const struct ck_stack *recognised = CK_STACK_HERE();
    struct ck_backtrace backtrace;
    ck_backtrace_above(__builtin_frame_address(0), &backtrace);
    mismatches += recognised != ck_backtrace_intern(&backtrace);
    return recognised;
}

/* Each bit of the path picks one of two call sites, whose frames are alike. */
static const struct ck_stack *descend(unsigned path, unsigned depth)
{
    if (depth == 0)
        return intercepted();
    if (path & 1)
        return descend(path >> 1, depth - 1);
    return descend(path / 2, depth - 1);
}

static const struct ck_stack *descend_unevenly(unsigned path, size_t bytes)
{
    char *room = alloca(bytes + 1);
    const struct ck_stack *stack = descend(path, 3);
    room[0] = 0;
    return stack;
}

static void a_site_includes_its_callers(void **state)
{
    (void)state;
    static const struct ck_stack *seen[3 * 64];
    for (size_t i = 0; i < FY_COUNT(seen); i++)
        seen[i] = descend((unsigned)i, 6);
    for (size_t i = 0; i < FY_COUNT(seen); i++) {
        for (size_t j = 0; j < i; j++) {
            bool same_path = i % 64 == j % 64;
            assert_int_equal(seen[i] == seen[j], same_path);
            assert_int_equal(ck_stack_number(seen[i]) == ck_stack_number(seen[j]), same_path);
        }
    }
    assert_int_equal(mismatches, 0);
}

/* More paths than a thread remembers, some deeper than a stack holds. */
static void *wander(void *result)
{
    unsigned seed = *(unsigned *)result;
    for (int i = 0; i < 4000; i++) {
        unsigned path = (unsigned)rand_r(&seed);
        descend(path, path % 50 ? path % 12 : CK_MAX_DEPTH + 5);
        descend_unevenly(path, path % 7 * 48);
    }
    *(unsigned *)result = mismatches;
    return NULL;
}

static void threads_recognise_random_stacks(void **state)
{
    (void)state;
    pthread_t threads[3];
    unsigned results[] = {1, 2, 3};
    for (size_t i = 0; i < FY_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, wander, &results[i]), 0);
    for (size_t i = 0; i < FY_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(results[i], 0);
    }
}

static bool find_from_below(const void *address, unsigned depth, struct ck_frame *frame)
{
    return depth ? find_from_below(address, depth - 1, frame)
                 : ck_frame_containing((uintptr_t)address, frame);
}

ON_REAL_STACK static void find_own_variable(unsigned depth)
{
    char variable[100] = {0};
    struct ck_frame frame;
    assert_true(find_from_below(&variable[99], depth, &frame));
    assert_true((uintptr_t)frame.return_slot >= (uintptr_t)variable + sizeof variable);
    assert_true((uintptr_t)frame.return_slot < (uintptr_t)variable + 512);
    assert_ptr_equal(frame.return_address, __builtin_return_address(0));
    assert_int_equal(*frame.return_slot, frame.return_address);
}

static void *find_foreign_variable(void *variable)
{
    struct ck_frame frame;
    bool found = false;
    for (int i = 0; i < 3; i++)
        found |= find_from_below(variable, 1, &frame);
    return found ? variable : NULL;
}

ON_REAL_STACK static void a_variable_is_found_in_its_frame(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    for (unsigned i = 0; i < 12; i++)
        find_own_variable(i % 4 * 30);
    static int global;
    int local = 0;
    assert_null(find_foreign_variable(&global));
    pthread_t thread;
    void *found;
    assert_int_equal(pthread_create(&thread, NULL, find_foreign_variable, &local), 0);
    pthread_join(thread, &found);
    assert_null(found);
}

static void foreign_text_becomes_printable_utf8(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"caf\xC3\xA9 \xE2\x82\xAC \xF0\x9F\x98\x80", "caf\xC3\xA9 \xE2\x82\xAC \xF0\x9F\x98\x80"},
        {"\033[2J\n\t\x7F", "\\x1b[2J\\x0a\\x09\\x7f"},
        {"\xC2\x9B", "\\xc2\\x9b"},                   /* a control character of Latin-1 */
        {"\xE2\x80\xA8", "\\xe2\\x80\\xa8"},          /* a line separator */
        {"\xC0\xAF", "\\xc0\\xaf"},                   /* overlong */
        {"\xED\xA0\x80", "\\xed\\xa0\\x80"},          /* a surrogate */
        {"\xF4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"}, /* beyond Unicode */
        {"\xA9 \xE2\x82", "\\xa9 \\xe2\\x82"},
    };
    for (size_t i = 0; i < FY_COUNT(pairs); i++)
        assert_string_equal(CK_HARMLESS(pairs[i][0]), pairs[i][1]);
    char buffer[32];
    struct ck_text text = CK_TEXT_IN(buffer);
    ck_text_add_harmless(&text, "\xE2\x82\xAC\xE2\x82\xAC\xE2\x82\xAC", 4);
    assert_string_equal(buffer, "\xE2\x82\xAC\xE2\x82\xAC...");
}

/* Last, since it spends the pool. */
static void endless_sites_take_bounded_memory(void **state)
{
    (void)state;
    const struct ck_stack *seen[2];
    for (size_t i = 0; i < FY_COUNT(seen); i++) {
        seen[i] = descend(0, 30);
        for (unsigned path = 1; path < 1000000 && !ck_pool_is_half_spent(); path++)
            descend(path, 30);
    }
    assert_ptr_equal(seen[0], seen[1]);
    assert_in_range(descend(~0U, 30)->depth, 1, 4);
}

/* NOLINTEND(misc-no-recursion) */

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_site_includes_its_callers),
        cmocka_unit_test(threads_recognise_random_stacks),
        cmocka_unit_test(a_variable_is_found_in_its_frame),
        cmocka_unit_test(foreign_text_becomes_printable_utf8),
        cmocka_unit_test(endless_sites_take_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
