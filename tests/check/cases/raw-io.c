#include "raw-io.h"
#include "common.h"

#include <aio.h>
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static long failed_set_up(void)
{
    return errno == EPERM || errno == ENOSYS ? RAW_FORBIDDEN : -errno;
}

static void *map_ring(int ring, off_t part)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
    OK(page == MAP_FAILED);
    return page;
}

static long by_io_uring(int file, void *target, size_t size)
{
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
    if (ring < 0)
        return failed_set_up();
    char *queues = map_ring(ring, IORING_OFF_SQ_RING); /* both, since Linux 5.4 */
    struct io_uring_sqe *request = map_ring(ring, IORING_OFF_SQES);
    *request = (struct io_uring_sqe){
        .opcode = IORING_OP_READ, .fd = file, .addr = (uintptr_t)target, .len = size};
    *(unsigned *)(queues + layout.sq_off.array) = 0;
    *(unsigned *)(queues + layout.sq_off.tail) = 1;
    long result = syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) == 1 ? 0 : -errno;
    while (!result && !*(atomic_uint *)(queues + layout.cq_off.tail))
        syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0);
    if (!result)
        result = ((struct io_uring_cqe *)(queues + layout.cq_off.cqes))->res;
    OK(munmap(request, PAGE));
    OK(munmap(queues, PAGE));
    OK(close(ring));
    return result;
}

static long submit_and_wait(int file, void *target, size_t size)
{
    /* It is kept, since destroying one takes tens of milliseconds. */
    static aio_context_t context;
    if (!context && syscall(SYS_io_setup, 1, &context))
        return failed_set_up();
    struct iocb request = {.aio_fildes = file, .aio_buf = (uintptr_t)target, .aio_nbytes = size};
    struct io_event outcome = {0};
    if (syscall(SYS_io_submit, context, 1, (struct iocb *[]){&request}) != 1)
        return -errno;
    while (syscall(SYS_io_getevents, context, 1, 1, &outcome, NULL) != 1)
        OK(errno != EINTR);
    return outcome.res;
}

static long by_kernel_aio(int file, void *target, size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    long result = submit_and_wait(file, target, size);
    pthread_mutex_unlock(&lock);
    return result;
}

static long by_system_call(int file, void *target, size_t size)
{
    long result = syscall(SYS_pread64, file, target, size, 0);
    return result < 0 ? -errno : result;
}

static long by_posix_aio(int file, void *target, size_t size)
{
    struct aiocb request = {.aio_fildes = file,
                            .aio_buf = target,
                            .aio_nbytes = size,
                            .aio_lio_opcode = LIO_READ,
                            .aio_sigevent.sigev_notify = SIGEV_NONE};
    OK(lio_listio(LIO_NOWAIT, (struct aiocb *[]){&request}, 1, NULL));
    while (aio_error(&request) == EINPROGRESS)
        aio_suspend((const struct aiocb *[]){&request}, 1, NULL);
    return aio_error(&request) ? -aio_error(&request) : aio_return(&request);
}

const struct raw_reader raw_readers[RAW_READERS] = {{"syscall", by_system_call},
                                                    {"io_uring", by_io_uring},
                                                    {"io_submit", by_kernel_aio},
                                                    {"lio_listio", by_posix_aio}};
