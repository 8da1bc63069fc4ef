/* What a program learns about its commands without waiting: statuses and callbacks. */
#include "generator.h"

#include <errno.h>
#include <time.h>

static int number_of(const struct command *command)
{
    return (int)(command - NOW->commands);
}

static cl_int next_status(struct command *command)
{
    cl_int status = status_of(command->event);
    if (status < CL_COMPLETE || status > command->last_status)
        fail("command %d went from status %d to %d", number_of(command), command->last_status,
             status);
    if (status <= CL_RUNNING && command->gate > me->gates_set)
        fail("command %d has status %d behind an unset gate", number_of(command), status);
    if (status != CL_COMPLETE && have_ended(command->self) && !driver.statuses_lag)
        fail("command %d has status %d after a wait for it", number_of(command), status);
    return command->last_status = status;
}

/* A status only moves forward, so the later command is asked first. */
static cl_int poll_with_predecessors(struct command *command)
{
    cl_int status = next_status(command);
    commands before = driver.statuses_lag ? command->listed : command->earlier;
    if (driver.listed_statuses_lag)
        before &= ~command->queue->enqueued;
    for (struct command *each = NOW->commands; status <= CL_RUNNING && each < command; each++) {
        if ((each->self & before) && each->event_out && each->last_status != CL_COMPLETE &&
            next_status(each) != CL_COMPLETE)
            fail("command %d has status %d, but follows command %d, which then has %d",
                 number_of(command), status, number_of(each), each->last_status);
    }
    return status;
}

static void check_identity(const struct command *command)
{
    cl_command_type type;
    cl_command_queue queue;
    OK(clGetEventInfo(command->event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    OK(clGetEventInfo(command->event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL));
    bool is_map =
        command->type == CL_COMMAND_MAP_BUFFER || command->type == CL_COMMAND_UNMAP_MEM_OBJECT;
    if (type != command->type && !(is_map && driver.maps_are_transfers))
        fail("command %d has the type %#x, not %#x", number_of(command), type, command->type);
    REQUIRE(queue == command->queue->handle);
}

void poll_statuses(void)
{
    for (struct command *each = NOW->commands + NOW->command_count; each-- > NOW->commands;) {
        if (each->event_out && each->last_status != CL_COMPLETE) {
            check_identity(each);
            poll_with_predecessors(each);
        }
    }
}

void poll_until_complete(void)
{
    struct command *command = random_command();
    if (!command)
        return;
    set_gate();
    flush_queue(command->queue);
    while (poll_with_predecessors(command) != CL_COMPLETE)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    wait_for(command->self); /* a status is no synchronisation point */
}

static void CL_CALLBACK on_status(cl_event event, cl_int status, void *data)
{
    struct callback *callback = data;
    const struct command *command = callback->command;
    struct worker *worker = callback->worker, *owner_of_thread = me;
    me = worker;
    if (pthread_mutex_lock(&callback->lock) == EDEADLK)
        fail("a callback ran inside the call that set it, though its command could not start");
    pthread_mutex_unlock(&callback->lock);
    REQUIRE(event == command->event);
    REQUIRE(status >= CL_COMPLETE && status <= callback->awaited);
    REQUIRE(status > CL_RUNNING || command->gate <= worker->gates_set);
    REQUIRE(callback->calls++ == 0);
    const struct region *target = command->target;
    for (size_t row = 0; target && row < target->lent.count; row++) {
        size_t offset = target->lent.offset + row * target->lent.pitch;
        compare(target->bytes + offset, target->expected + offset, target->lent.size);
    }
    me = owner_of_thread;
    sem_post(&worker->called_back);
}

void set_callback(struct command *command)
{
    struct callback *callback = &command->callback;
    if (callback->worker)
        return;
    *callback = (struct callback){.worker = me,
                                  .command = command,
                                  .awaited = command->target || !one_in(3) ? CL_COMPLETE
                                             : one_in(2)                   ? CL_RUNNING
                                                                           : CL_SUBMITTED,
                                  .lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};
    /* Otherwise the driver may call at once, on this thread. */
    bool under_lock = command->gate > me->gates_set && callback->awaited != CL_SUBMITTED;
    trace("callback for status %d of command %d", callback->awaited, number_of(command));
    if (under_lock)
        pthread_mutex_lock(&callback->lock);
    OK(clSetEventCallback(command->event, callback->awaited, on_status, callback));
    if (under_lock)
        pthread_mutex_unlock(&callback->lock);
    NOW->callbacks_set++;
}

void await_callbacks(void)
{
    for (int left = NOW->callbacks_set; left; left--)
        take(&me->called_back, "a callback");
    for (int i = 0; i < NOW->command_count; i++)
        REQUIRE(NOW->commands[i].callback.calls == (NOW->commands[i].callback.worker != NULL));
}
