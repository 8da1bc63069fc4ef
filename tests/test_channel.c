/* The same behaviour on every back end. A test's name begins with its route's. */
#include "faulty_driver.h"
#include "lib/channel/channel.h"
#include "messages.h"

#include <stdio.h>
#include <unistd.h>

/* Spinning parties may share one core, so traffic is bounded by time. */
#define TRAFFIC_NS (150 * FY_NS_PER_MS)

static void talk_at_random(const struct route *route, ferry_channel_params params)
{
    struct talk t = open_talk(&fy_loader, route, params);
    size_t capacity = channel_stats(&t).capacity;
    struct random random = random_start(params.message_bytes);
    uint64_t end = fy_now_ns() + TRAFFIC_NS;
    for (size_t step = 0; step < 30 || fy_now_ns() < end; step++) {
        size_t under_way = t.sent - t.received;
        size_t choice = random_below(&random, 4);
        if (under_way == 0 || (choice == 0 && under_way < capacity))
            OK(say(&t, random_below(&random, 2) ? 1 : random_size(&random, capacity - under_way),
                   0));
        else
            OK(hear(&t, choice == 1 ? random_size(&random, under_way) : under_way, PATIENCE_NS));
    }
    OK(hear(&t, t.sent - t.received, PATIENCE_NS));
    FAILS(hear(&t, 1, 0), FERRY_TIMED_OUT, "0 of 1 replies");
    assert_int_equal(channel_stats(&t).sent, t.sent);
    assert_int_equal(channel_stats(&t).received, t.sent);
    close_talk(&t);
}

static void random_traffic(void **state)
{
    talk_at_random(*state, (ferry_channel_params){.capacity = 2048});
}

/* The kernel ends all the time, at any point of the protocol. */
static void odd_sizes_and_constant_restarts(void **state)
{
    talk_at_random(*state, (ferry_channel_params){
                               .message_bytes = 3, .reply_bytes = 37, .capacity = 5, .idle_us = 1});
}

static void large_messages(void **state)
{
    talk_at_random(*state, (ferry_channel_params){.message_bytes = FY_LETTER_BYTES,
                                                  .reply_bytes = FY_LETTER_BYTES});
    talk_at_random(
        *state, (ferry_channel_params){.message_bytes = 1000, .reply_bytes = 200, .capacity = 64});
}

static void a_full_channel_pushes_back(void **state)
{
    struct talk t = open_talk(&fy_loader, *state, (ferry_channel_params){.capacity = 7});
    FAILS(say(&t, 20, 0), FERRY_TIMED_OUT, "8 of 20 messages; it is full");
    FAILS(say(&t, 1, FY_NS_PER_MS), FERRY_TIMED_OUT, "0 of 1");
    OK(hear(&t, 3, PATIENCE_NS));
    FAILS(say(&t, 4, FY_NS_PER_MS), FERRY_TIMED_OUT, "3 of 4");

    OK(ferry_channel_close(t.channel));
    FAILS(say(&t, 1, FERRY_FOREVER), FERRY_CLOSED, "is closed");
    FAILS(hear(&t, 100, FERRY_FOREVER), FERRY_CLOSED, "is closed");
    assert_int_equal(t.received, 11);
    close_talk(&t);
}

struct party {
    struct talk *talk;
    cl_int status;
};

static void *say_until_closed(void *argument)
{
    struct party *party = argument;
    struct random random = random_start(1);
    while (party->status == CL_SUCCESS)
        party->status = say(party->talk, random_size(&random, 600), FERRY_FOREVER);
    return NULL;
}

static void *hear_until_closed(void *argument)
{
    struct party *party = argument;
    struct random random = random_start(2);
    while (party->status == CL_SUCCESS)
        party->status = hear(party->talk, random_size(&random, 600), FERRY_FOREVER);
    return NULL;
}

static void threads_lose_nothing_at_a_close(void **state)
{
    struct talk t = open_talk(&fy_loader, *state, (ferry_channel_params){.capacity = 256});
    struct party parties[] = {{&t}, {&t}};
    pthread_t threads[2];
    assert_int_equal(pthread_create(&threads[0], NULL, hear_until_closed, &parties[0]), 0);
    let_things_run(); /* so that the first message must wake it */
    assert_int_equal(pthread_create(&threads[1], NULL, say_until_closed, &parties[1]), 0);
    uint64_t began = fy_now_ns();
    while (fy_now_ns() - began < (channel_stats(&t).received < 1000 ? PATIENCE_NS : TRAFFIC_NS))
        usleep(1000);
    OK(ferry_channel_close(t.channel));
    for (size_t i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(parties[i].status, FERRY_CLOSED);
    }
    assert_true(t.sent >= 1000);
    assert_int_equal(t.received, t.sent);
    close_talk(&t);
}

enum { SENDERS = 3, EACH = 100 };

struct sender {
    ferry_channel *channel;
    cl_uint first;
};

static void *count_up(void *argument)
{
    const struct sender *sender = argument;
    for (cl_uint value = sender->first; value < sender->first + EACH; value++) {
        if (ferry_channel_send(sender->channel, &value, 1, PATIENCE_NS, NULL) != CL_SUCCESS)
            break;
    }
    return NULL;
}

static void each_sender_keeps_its_order(void **state)
{
    struct talk t = open_talk(&fy_loader, *state, (ferry_channel_params){0});
    ferry_channel_params params = {
        .source = "typedef uint ferry_message, ferry_reply;"
                  "void ferry_handle(const uint *in, uint *out, ulong n, global void *data)"
                  "{ *out = *in; }",
        .message_bytes = sizeof(cl_uint),
        .reply_bytes = sizeof(cl_uint),
        .backend = channel_stats(&t).backend,
        .capacity = 32,
    };
    ferry_channel_destroy(t.channel);
    OK(ferry_channel_create(t.connection.link, &params, &t.channel));
    pthread_t threads[SENDERS];
    struct sender senders[SENDERS];
    for (cl_uint i = 0; i < SENDERS; i++) {
        senders[i] = (struct sender){t.channel, i * EACH};
        assert_int_equal(pthread_create(&threads[i], NULL, count_up, &senders[i]), 0);
    }
    cl_uint values[SENDERS * EACH];
    cl_int status = ferry_channel_receive(t.channel, values, FY_COUNT(values), PATIENCE_NS, NULL);
    for (size_t i = 0; i < SENDERS; i++)
        pthread_join(threads[i], NULL);
    OK(status);
    for (size_t i = 0; i < FY_COUNT(values); i++)
        assert_int_equal(values[i], senders[values[i] / EACH % SENDERS].first++);
    close_talk(&t);
}

static void the_handler_runs_once_for_each_message(void **state)
{
    const struct route *route = *state;
    struct talk t = open_talk(&fy_loader, route, (ferry_channel_params){0});
    ferry_channel_destroy(t.channel);
    cl_mem calls = new_buffer(&t.connection, sizeof(cl_uint), 1);
    static const cl_uint start = 5;
    OK(clEnqueueWriteBuffer(t.connection.queue, calls, CL_FALSE, 0, 4, &start, 0, NULL, NULL));
    OK(create_channel(&t, (ferry_channel_params){.backend = route->backend, .data = calls}));
    OK(say(&t, 1, 0));
    OK(say(&t, 1000, 0));
    OK(ferry_channel_close(t.channel));
    assert_buffer_equals(&t.connection, calls, &(cl_uint){start + 1001}, sizeof(cl_uint));
    OK(clReleaseMemObject(calls));
    close_talk(&t);
}

static void the_kernel_ends_when_idle_or_old(void **state)
{
    const struct route *route = *state;
    if (route->backend == FERRY_BACKEND_BATCHED)
        skip();
    struct talk t = open_talk(&fy_loader, route, (ferry_channel_params){0});
    for (uint64_t launches = 1; launches <= 3; launches++) {
        OK(say(&t, 1, 0));
        OK(hear(&t, 1, PATIENCE_NS));
        assert_true(channel_stats(&t).launches >= launches);
        OK(clFinish(t.channel->way.queue)); /* with no help from the host */
    }
    ferry_channel_destroy(t.channel);

    OK(create_channel(&t, (ferry_channel_params){.backend = route->backend, .idle_us = 500000}));
    for (uint64_t end = fy_now_ns() + PATIENCE_NS; channel_stats(&t).launches < 2;) {
        assert_true(fy_now_ns() < end);
        OK(say(&t, 1, 0));
        OK(hear(&t, 1, PATIENCE_NS));
    }
    close_talk(&t);
}

/* With faults put in after a first exchange, and no kernel left running. */
static struct talk open_faulty(void **state)
{
    struct talk t = open_talk(faulty_driver(), *state, (ferry_channel_params){.name = "it"});
    OK(say(&t, 3, 0));
    OK(hear(&t, 1, PATIENCE_NS));
    OK(fy_queue_finish(&fy_loader, &t.channel->link->quirks, t.channel->way.queue));
    return t;
}

static void expect_failure(struct talk *t, const char *text)
{
    cl_int status = say(t, 5, 0);
    assert_true(status == CL_SUCCESS || status == CL_OUT_OF_RESOURCES);
    FAILS(hear(t, 7, FERRY_FOREVER), CL_OUT_OF_RESOURCES, text);
    assert_int_equal(t->received, 3);
    FAILS(say(t, 1, FERRY_FOREVER), CL_OUT_OF_RESOURCES, text);
    FAILS(ferry_channel_close(t->channel), CL_OUT_OF_RESOURCES, text);
}

static void a_dead_kernel_is_an_error(void **state)
{
    struct talk t = open_faulty(state);
    faults.fail_launch = 1;
    expect_failure(&t, "channel \"it\": the kernel died");
    close_talk(&t);
}

static void a_stalled_device_is_an_error(void **state)
{
    struct talk t = open_faulty(state);
    cl_event gate = new_user_event(&t.connection);
    faults.launch_gate = gate;
    t.channel->stall_ns = 20 * FY_NS_PER_MS;
    expect_failure(&t, "channel \"it\": the device has stalled");
    faults.launch_gate = NULL;
    set_and_release(gate, CL_COMPLETE);
    close_talk(&t);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    static struct route routes[] = {
        {"legal/batched", FERRY_BACKEND_BATCHED},
        {"legal/svm", FERRY_BACKEND_SVM_ATOMICS},
        {"legal/svm-wide", FERRY_BACKEND_SVM_ATOMICS, true},
        {"nvidia/real", FERRY_BACKEND_NVIDIA_HOST},
        {"nvidia/stand-in", FERRY_BACKEND_NVIDIA_HOST, true},
    };
    const struct CMUnitTest each[] = {
        cmocka_unit_test(random_traffic),
        cmocka_unit_test(odd_sizes_and_constant_restarts),
        cmocka_unit_test(large_messages),
        cmocka_unit_test(a_full_channel_pushes_back),
        cmocka_unit_test(threads_lose_nothing_at_a_close),
        cmocka_unit_test(each_sender_keeps_its_order),
        cmocka_unit_test(the_handler_runs_once_for_each_message),
        cmocka_unit_test(the_kernel_ends_when_idle_or_old),
        cmocka_unit_test(a_dead_kernel_is_an_error),
        cmocka_unit_test(a_stalled_device_is_an_error),
    };
    struct CMUnitTest tests[FY_COUNT(routes) * FY_COUNT(each)];
    char names[FY_COUNT(tests)][96];
    for (size_t i = 0; i < FY_COUNT(tests); i++) {
        struct route *route = &routes[i / FY_COUNT(each)];
        tests[i] = each[i % FY_COUNT(each)];
        snprintf(names[i], sizeof names[i], "%s/%s", route->name, tests[i].name);
        tests[i].name = names[i];
        tests[i].initial_state = route;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
