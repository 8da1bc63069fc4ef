/* Making a channel: its parameters, the choice of a back end, and falling back. */
#include "base/system.h"
#include "faulty_driver.h"
#include "messages.h"

static void expect_backend(struct talk *t, ferry_backend first, ferry_backend wanted,
                           const char *reason)
{
    OK(create_channel(t, (ferry_channel_params){.backend = first}));
    ferry_channel_stats stats = channel_stats(t);
    if (stats.backend != wanted || !strstr(stats.fallback_reason, reason))
        fail_msg("got %s, after: %s", ferry_backend_name(stats.backend), stats.fallback_reason);
    OK(say(t, 10, 0));
    OK(hear(t, 10, PATIENCE_NS));
    ferry_channel_destroy(t->channel);
    t->channel = NULL;
}

static void only_legal_back_ends_are_chosen_unasked(void **state)
{
    (void)state;
    struct talk t = {open_on(first_device, 0, NULL)};
    bool has_atomics = first_device->svm & CL_DEVICE_SVM_ATOMICS;
    bool has_cores = fy_usable_cores() > 1 || !(first_device->type & CL_DEVICE_TYPE_CPU);
    ferry_backend best = has_atomics ? FERRY_BACKEND_SVM_ATOMICS : FERRY_BACKEND_BATCHED;
    expect_backend(&t, FERRY_BACKEND_AUTO, has_cores ? best : FERRY_BACKEND_BATCHED,
                   has_atomics ? "" : "svm-atomics: the ");
    setenv("CLFERRY_CHANNEL", "batched", 1);
    expect_backend(&t, FERRY_BACKEND_AUTO, FERRY_BACKEND_BATCHED, "");
    if (!device_has_extension(first_device, "cl_nv_create_buffer"))
        expect_backend(&t, FERRY_BACKEND_NVIDIA_HOST, best, "lacks cl_nv_create_buffer");
    setenv("CLFERRY_CHANNEL", "lots", 1);
    FAILS(create_channel(&t, (ferry_channel_params){0}), CL_INVALID_VALUE, "CLFERRY_CHANNEL is");
    unsetenv("CLFERRY_CHANNEL");
    close_talk(&t);
}

static void memory_that_is_not_shared_is_found_out(void **state)
{
    (void)state;
    if (!(first_device->type & CL_DEVICE_TYPE_CPU))
        skip();
    struct talk t = {open_with(nvidia_stand_in(&fy_loader, false), first_device, NULL)};
    expect_backend(&t, FERRY_BACKEND_AUTO, FERRY_BACKEND_BATCHED, "no fine-grain SVM");
    expect_backend(&t, FERRY_BACKEND_NVIDIA_HOST, FERRY_BACKEND_BATCHED,
                   "nvidia-host: the kernel ended, but the host does not see its stores");
    close_talk(&t);
}

static cl_int launch_and_wait(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint count, const cl_event *waits, cl_event *event)
{
    cl_int status = clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                           waits, event);
    return status == CL_SUCCESS ? clFinish(queue) : status;
}

static void a_kernel_that_never_runs_beside_the_host_is_found_out(void **state)
{
    (void)state;
    if (!(first_device->svm & CL_DEVICE_SVM_ATOMICS))
        skip();
    struct fy_driver driver = fy_loader;
    driver.clEnqueueNDRangeKernel = launch_and_wait;
    struct talk t = {open_with(&driver, first_device, NULL)};
    expect_backend(&t, FERRY_BACKEND_SVM_ATOMICS, FERRY_BACKEND_BATCHED, "in the self-test");
    close_talk(&t);
}

static void a_refused_call_leaks_nothing(void **state)
{
    (void)state;
    struct talk t = {open_with(faulty_driver(), first_device, NULL)};
    long references = faults.references;
    for (ferry_backend first = FERRY_BACKEND_BATCHED; first <= FERRY_BACKEND_SVM_ATOMICS; first++) {
        for (long call = 1; call <= (first == FERRY_BACKEND_BATCHED ? 11 : 4); call++) {
            t.channel = NULL;
            faults.refuse_call = call;
            cl_int status = create_channel(&t, (ferry_channel_params){.backend = first});
            assert_true(faults.refuse_call <= 0);
            if (status == CL_SUCCESS) {
                OK(say(&t, 2, 0));
                OK(hear(&t, 2, PATIENCE_NS));
            } else {
                FAILS(status, CL_OUT_OF_RESOURCES, "failed with");
            }
            ferry_channel_destroy(t.channel);
            assert_int_equal(faults.references, references);
        }
    }
    connection_close(&t.connection);
}

static void bad_parameters_are_named(void **state)
{
    (void)state;
    struct talk t = {open_on(first_device, 0, NULL)};
    FAILS(ferry_channel_create(t.connection.link, NULL, &t.channel), CL_INVALID_VALUE, "source");
    FAILS(create_channel(&t, (ferry_channel_params){.reply_bytes = 4097}), CL_INVALID_VALUE,
          "reply_bytes is 4097");
    FAILS(create_channel(&t, (ferry_channel_params){.capacity = UINT32_MAX}), CL_INVALID_VALUE,
          "capacity");
    FAILS(create_channel(&t, (ferry_channel_params){.idle_us = 2000000}), CL_INVALID_VALUE,
          "watchdog");
    FAILS(create_channel(&t, (ferry_channel_params){.backend = 9}), CL_INVALID_VALUE,
          "ferry_backend");
    ferry_channel_params params = {
        .source = "typedef uint ferry_message; typedef uint ferry_reply;"
                  "void ferry_handle(const uint *in, uint *out, ulong n, global void *data) {}",
        .message_bytes = 8,
        .reply_bytes = 4,
    };
    FAILS(ferry_channel_create(t.connection.link, &params, &t.channel), CL_BUILD_PROGRAM_FAILURE,
          "ferry_message_must_have_message_bytes");
    size_t moved = 1;
    FAILS(ferry_channel_send(NULL, "", 1, 0, &moved), CL_INVALID_VALUE, "the channel is NULL");
    assert_int_equal(moved, 0);
    close_talk(&t);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_legal_back_ends_are_chosen_unasked),
        cmocka_unit_test(memory_that_is_not_shared_is_found_out),
        cmocka_unit_test(a_kernel_that_never_runs_beside_the_host_is_found_out),
        cmocka_unit_test(a_refused_call_leaks_nothing),
        cmocka_unit_test(bad_parameters_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
