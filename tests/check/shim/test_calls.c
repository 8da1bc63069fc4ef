/* What the listener hears of mappings and I/O, and what threads inherit. */
#include "recorder.h"

#include <aio.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <threads.h>
#include <unistd.h>

// NOLINTBEGIN(readability-redundant-declaration): libc declares them only under _FORTIFY_SOURCE
ssize_t __read_chk(int file, void *data, size_t size, size_t room);
ssize_t __pread64_chk(int file, void *data, size_t size, off64_t at, size_t room);
ssize_t __recv_chk(int file, void *data, size_t size, size_t room, int flags);
size_t __fread_chk(void *data, size_t room, size_t size, size_t count, FILE *stream);
// NOLINTEND(readability-redundant-declaration)

enum { READ_WRITE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static char data[64];
static struct iovec parts[] = {{data, 3}, {data + 8, 0}, {data + 16, 5}};

static void mappings_are_lost_in_whole_pages(void **state)
{
    (void)state;
    size_t page = getpagesize();
    forget_news();
    char *pages = mmap(NULL, 4 * page, READ_WRITE, ANONYMOUS, -1, 0);
    uintptr_t begin = (uintptr_t)pages;
    assert_int_equal(madvise(pages, page, MADV_WILLNEED), 0);
    assert_int_equal(munmap(pages + 1, page), -1);
    expect_no_news();

    assert_int_equal(mprotect(pages, 1, READ_WRITE), 0);
    expect_loss(begin, page, CK_REPROTECTED);
    munlock(pages, mlock(pages + page - 1, 2) == 0 ? 2 * page : 0);
    expect_loss(begin, 2 * page, CK_REPROTECTED);
    assert_int_equal(madvise(pages, page, MADV_DONTNEED), 0);
    expect_loss(begin, page, CK_UNMAPPED);
    assert_ptr_equal(mmap(pages, page, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0), pages);
    expect_loss(begin, page, CK_UNMAPPED);
    assert_ptr_equal(mremap(pages, 4 * page, 3 * page, 0), pages);
    expect_loss(begin + 3 * page, page, CK_UNMAPPED);
    assert_ptr_equal(mremap(pages + 2 * page, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, pages),
                     pages);
    expect_loss(begin, page, CK_UNMAPPED);
    expect_loss(begin + 2 * page, page, CK_REALLOCATED);
    char *moved = mremap(pages, page, 9 * page, MREMAP_MAYMOVE);
    expect_loss(begin, page, CK_REALLOCATED);
    assert_int_equal(munmap(moved, 9 * page), 0);
    expect_loss((uintptr_t)moved, 9 * page, CK_UNMAPPED);
    expect_no_news();
}

static void moved_data(ssize_t result, bool stores, const char *function)
{
    assert_int_equal(result, 8);
    expect_access(data, 8, stores, function);
    expect_no_news();
}

static void moved_parts(ssize_t result, bool stores, const char *function)
{
    assert_int_equal(result, 8);
    expect_access(data, 3, stores, function);
    expect_access(data + 16, 5, stores, function);
    expect_no_news();
}

static void files_are_announced(void **state)
{
    (void)state;
    int file = memfd_create("test", 0);
    forget_news();
    moved_data(write(file, data, 8), false, "write");
    moved_parts(writev(file, parts, 3), false, "writev");
    moved_data(pwrite(file, data, 8, 16), false, "pwrite");
    moved_data(pwrite64(file, data, 8, 24), false, "pwrite");
    moved_parts(pwritev(file, parts, 3, 0), false, "pwritev");
    moved_parts(pwritev64v2(file, parts, 3, 32, 0), false, "pwritev2");
    moved_data(read(file, data, 8), true, "read");
    moved_data(__read_chk(file, data, 8, 64), true, "read");
    moved_parts(readv(file, parts, 3), true, "readv");
    moved_data(pread(file, data, 8, 0), true, "pread");
    moved_data(__pread64_chk(file, data, 8, 0, 64), true, "pread");
    moved_parts(preadv64(file, parts, 3, 0), true, "preadv");
    moved_parts(preadv2(file, parts, 3, 0, 0), true, "preadv2");
    moved_data(getrandom(data, 8, 0), true, "getrandom");

    struct aiocb request = {.aio_fildes = file, .aio_buf = data, .aio_nbytes = 8};
    request.aio_sigevent.sigev_notify = SIGEV_NONE;
    assert_int_equal(aio_read(&request), 0);
    aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
    moved_data(aio_return(&request), true, "aio_read");

    FILE *stream = fdopen(file, "r+");
    moved_data(2 * (ssize_t)fwrite(data, 2, 4, stream), false, "fwrite");
    moved_data((ssize_t)(fwrite_unlocked)(data, 1, 8, stream), false, "fwrite_unlocked");
    rewind(stream);
    moved_data(4 * (ssize_t)fread(data, 4, 2, stream), true, "fread");
    moved_data((ssize_t)(fread_unlocked)(data, 1, 8, stream), true, "fread_unlocked");
    moved_data((ssize_t)__fread_chk(data, 64, 1, 8, stream), true, "fread");
    fclose(stream);
}

static void sockets_are_announced(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends), 0);
    struct mmsghdr list = {{.msg_iov = parts, .msg_iovlen = 3}};
    forget_news();
    moved_data(send(ends[0], data, 8, 0), false, "send");
    moved_data(sendto(ends[0], data, 8, 0, NULL, 0), false, "sendto");
    moved_parts(sendmsg(ends[0], &list.msg_hdr, 0), false, "sendmsg");
    moved_parts(8 * sendmmsg(ends[0], &list, 1, 0), false, "sendmmsg");
    moved_data(__recv_chk(ends[1], data, 8, 64, MSG_PEEK), true, "recv");
    moved_data(recv(ends[1], data, 8, 0), true, "recv");
    moved_data(recvfrom(ends[1], data, 8, 0, NULL, NULL), true, "recvfrom");
    moved_parts(recvmsg(ends[1], &list.msg_hdr, 0), true, "recvmsg");
    moved_parts(8 * recvmmsg(ends[1], &list, 1, 0, NULL), true, "recvmmsg");
    close(ends[0]);
    close(ends[1]);

    /* Announced whether or not the system permits the call. */
    (void)!process_vm_readv(getpid(), parts, 1, parts + 2, 1, 0);
    expect_access(data, 3, true, "process_vm_readv");
    expect_access(data + 16, 5, false, "process_vm_readv");
}

static void errors_are_kept(void **state)
{
    (void)state;
    const struct iovec *volatile none = NULL;
    volatile int negative = -1;
    int file = memfd_create("test", 0);
    errno = EPIPE;
    assert_int_equal(write(file, data, 8), 8);
    assert_int_equal(errno, EPIPE);
    forget_news();
    assert_int_equal(writev(file, none, 1), -1);
    assert_int_equal(errno, EFAULT);
    assert_int_equal(writev(file, parts, negative), -1);
    expect_no_news();
    close(file);
    assert_int_equal(read(file, data, 8), -1);
    assert_int_equal(errno, EBADF);
}

static char *guarded;

static void lift_guard(void)
{
    assert_int_equal(mprotect(guarded, 1, READ_WRITE), 0);
    assert_int_equal(getrandom(data, 8, 0), 8);
}

static void the_listener_comes_first_and_does_not_nest(void **state)
{
    (void)state;
    guarded = mmap(NULL, 1, PROT_NONE, ANONYMOUS, -1, 0);
    forget_news();
    while_listening = lift_guard;
    ssize_t got = getrandom(guarded, 16, 0);
    while_listening = NULL;
    assert_int_equal(got, 16);
    expect_access(guarded, 16, true, "getrandom");
    expect_no_news();
}

static bool left_listener;

static void reach_cancellation_point(void)
{
    pthread_testcancel();
    left_listener = true;
}

static void *read_for_ever(void *file)
{
    while_listening = reach_cancellation_point;
    pthread_cancel(pthread_self());
    return (void *)read(*(int *)file, data, 1);
}

static void cancellation_happens_in_the_call_only(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pthread_create(&thread, NULL, read_for_ever, ends), 0);
    pthread_join(thread, &result);
    assert_ptr_equal(result, PTHREAD_CANCELED);
    assert_true(left_listener);
}

static void *posix_runner(void *offset)
{
    return (char *)offset + *shim->runner();
}

static int c11_runner(void *offset)
{
    return *(int *)offset + (int)*shim->runner();
}

static void check_inheritance(enum ck_runner parent, enum ck_runner child)
{
    unsigned before = shim->program_threads();
    pthread_t posix;
    thrd_t c11;
    int offset = 100;
    *shim->runner() = parent;
    assert_int_equal(pthread_create(&posix, NULL, posix_runner, data), 0);
    assert_int_equal(thrd_create(&c11, c11_runner, &offset), thrd_success);
    *shim->runner() = CK_PROGRAM;
    void *posix_result = NULL;
    int c11_result = 0;
    pthread_join(posix, &posix_result);
    thrd_join(c11, &c11_result);
    assert_ptr_equal(posix_result, data + child);
    assert_int_equal(c11_result, offset + child);
    assert_int_equal(shim->program_threads() - before, parent == CK_PROGRAM ? 2 : 0);
}

static void threads_inherit_the_runner(void **state)
{
    (void)state;
    check_inheritance(CK_PROGRAM, CK_PROGRAM);
    check_inheritance(CK_DRIVER, CK_DRIVER);
    check_inheritance(CK_DRIVER_ALLOCATING, CK_DRIVER);

    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, (size_t)1 << 60);
    unsigned before = shim->program_threads();
    pthread_t thread;
    for (int i = 0; i < 1000; i++)
        assert_int_not_equal(pthread_create(&thread, &impossible, posix_runner, data), 0);
    assert_int_equal(shim->program_threads(), before);
}

static bool start_many_threads(void)
{
    enum { COUNT = 600 };
    static pthread_t threads[COUNT];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    bool good = true;
    for (uintptr_t i = 0; i < COUNT; i++)
        good &= pthread_create(&threads[i], &small, posix_runner, (void *)(i + 1)) == 0;
    for (uintptr_t i = 0; i < COUNT && good; i++) {
        void *result = NULL;
        good = pthread_join(threads[i], &result) == 0 && result == (void *)(i + 1);
    }
    return good;
}

static void each_thread_gets_its_argument(void **state)
{
    (void)state;
    assert_true(start_many_threads());
    expect_in_child(start_many_threads);
}

static volatile int watched_word, traps;

static bool count_trap(int number, siginfo_t *info, void *context)
{
    (void)context;
    bool mine = number == SIGTRAP && info->si_addr == &watched_word;
    traps += mine;
    return mine;
}

static void a_watchpoint_fires_with_all_signals_blocked(void **state)
{
    (void)state;
    struct perf_event_attr watch = {.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof watch,
                                    .sample_period = 1,
                                    .bp_type = HW_BREAKPOINT_W,
                                    .bp_addr = (uintptr_t)&watched_word,
                                    .bp_len = sizeof watched_word,
                                    .exclude_kernel = 1,
                                    .remove_on_exec = 1,
                                    .sigtrap = 1};
    int file = (int)syscall(SYS_perf_event_open, &watch, 0L, -1L, -1L, 0L);
    if (file < 0)
        skip();
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    static const struct ck_shim_listener listener = {.signal = count_trap};
    shim->listen(&listener);
    shim->claim_signals();
    watched_word = 1;
    int seen = traps;
    close(file);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    recorder_start();
    assert_int_equal(seen, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mappings_are_lost_in_whole_pages),
        cmocka_unit_test(files_are_announced),
        cmocka_unit_test(sockets_are_announced),
        cmocka_unit_test(errors_are_kept),
        cmocka_unit_test(the_listener_comes_first_and_does_not_nest),
        cmocka_unit_test(cancellation_happens_in_the_call_only),
        cmocka_unit_test(threads_inherit_the_runner),
        cmocka_unit_test(each_thread_gets_its_argument),
        cmocka_unit_test(a_watchpoint_fires_with_all_signals_blocked),
    };
    recorder_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
