/* The server of the first device, which with_remote.sh has started, is killed in mid-run. */
#include "buffers.h"
#include "messages.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIZE FY_MIB

static struct connection remote, local;
static struct talk talk;
static ferry_buffer *fetched, *prefetched, *stranded;
static unsigned char *model;
static cl_kernel local_kernel;
static pthread_t writer;
static atomic_uint writes;
static char writer_error[512];

/* The 7.1 client tries to reconnect for ever, with no pause, and leaks a socket each time. On the
 * loopback device that starves our threads and uses up all descriptors, so a refusal is made to
 * take as long as on a distant network. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size)
{
    enum { ROUND_TRIP_US = 100000 };
    int result = (int)syscall(SYS_connect, socket, address, size);
    int error = errno;
    if (result < 0)
        usleep(ROUND_TRIP_US);
    errno = error;
    return result;
}

static void *write_until_failure(void *unused)
{
    struct connection own =
        open_on(first_device, 0, &(ferry_link_params){.path = FERRY_PATH_STAGED});
    cl_mem buffer = new_buffer(&own, SIZE, 0);
    while (ferry_write(own.link, buffer, CL_FALSE, 0, SIZE, model, 0, NULL, NULL) == CL_SUCCESS &&
           ferry_link_finish(own.link) == CL_SUCCESS)
        writes++;
    snprintf(writer_error, sizeof writer_error, "%s", ferry_last_error());
    return unused;
}

/* The kernel is held up, so that the library does not see it end before the server does. */
static void write_and_prefetch(cl_kernel kernel)
{
    cl_event gate = new_user_event(&remote);
    prefetched = new_coherent(SIZE, 1, 0);
    OK(clEnqueueBarrierWithWaitList(remote.queue, 1, &gate, NULL));
    increment_on(&remote, kernel, prefetched, 0, SIZE, NULL);
    OK(ferry_buffer_prefetch(prefetched, NULL, 0, SIZE));
    set_and_release(gate, CL_COMPLETE);
}

static int kill_server_in_mid_run(void **state)
{
    (void)state;
    const char *server = getenv("CLFERRY_TEST_SERVER");
    pid_t pid = server ? (pid_t)strtol(server, NULL, 10) : 0;
    assert_true(pid > 1);
    remote = open_on(first_device, 0, NULL);
    local = open_on(second_device, 0, NULL);
    cl_kernel kernel = new_increment_kernel(&remote);
    model = new_pattern(SIZE, 1);
    fetched = new_coherent(SIZE, 1, 0);
    OK(ferry_buffer_adopt(allocate(SIZE), SIZE, &(ferry_buffer_params){.name = "data"}, &stranded));
    increment_on(&remote, kernel, fetched, 0, SIZE, model);
    assert_on_host(fetched, model, SIZE);
    increment_on(&remote, kernel, stranded, 0, SIZE, NULL);
    write_and_prefetch(kernel);
    OK(ferry_link_finish(remote.link));
    talk.connection = remote;
    OK(create_channel(&talk,
                      (ferry_channel_params){.backend = FERRY_BACKEND_BATCHED, .stall_ms = 1000}));
    local_kernel = new_increment_kernel(&local);
    assert_int_equal(pthread_create(&writer, NULL, write_until_failure, NULL), 0);
    while (writes < 3)
        let_things_run();
    assert_int_equal(kill(pid, SIGKILL), 0);
    let_things_run();
    return 0;
}

static void what_reached_the_host_is_still_good(void **state)
{
    (void)state;
    assert_on_host(fetched, model, SIZE);
    assert_on_link(&local, fetched, model, SIZE);
    assert_on_host(prefetched, model, SIZE);
}

static void a_channel_fails(void **state)
{
    (void)state;
    cl_int status = say(&talk, 8, FERRY_FOREVER);
    if (status == CL_SUCCESS)
        status = hear(&talk, 8, FERRY_FOREVER);
    assert_true(status < 0 && strstr(ferry_last_error(), "channel"));
    assert_int_equal(talk.received, 0);
}

static void a_transfer_under_way_fails(void **state)
{
    (void)state;
    assert_int_equal(pthread_join(writer, NULL), 0);
    assert_non_null(strstr(writer_error, "CL_"));
}

static void what_did_not_reach_the_host_is_an_error(void **state)
{
    (void)state;
    ferry_hold hold;
    for (int tries = 0; tries < 2; tries++) {
        assert_true(ferry_buffer_acquire_host(stranded, FERRY_ACCESS_READ, 0, SIZE, &hold) < 0);
        assert_non_null(strstr(ferry_last_error(), "buffer \"data\""));
    }
}

static void everything_can_be_destroyed(void **state)
{
    (void)state;
    ferry_channel_destroy(talk.channel);
    assert_true(ferry_buffer_destroy(stranded) < 0);
    OK(ferry_buffer_invalidate(stranded, 0, SIZE));
    OK(ferry_buffer_destroy(stranded));
    OK(ferry_buffer_destroy(fetched));
    OK(ferry_buffer_destroy(prefetched));
    OK(ferry_link_try_destroy(remote.link));
    OK(ferry_link_try_destroy(local.link));
}

static void other_links_go_on(void **state)
{
    (void)state;
    increment_on(&local, local_kernel, fetched, 0, SIZE, model);
    assert_on_host(fetched, model, SIZE);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_reached_the_host_is_still_good),
        cmocka_unit_test(a_channel_fails),
        cmocka_unit_test(a_transfer_under_way_fails),
        cmocka_unit_test(what_did_not_reach_the_host_is_an_error),
        cmocka_unit_test(other_links_go_on),
        cmocka_unit_test(everything_can_be_destroyed),
    };
    int failed = cmocka_run_group_tests(tests, kill_server_in_mid_run, NULL);
    /* The driver's own clean-up would wait for the server too. */
    fflush(NULL);
    _exit(failed);
}
