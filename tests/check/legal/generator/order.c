/* Queues, wait lists, gates and waits: what orders commands, and what tells that they have ended.
 */
#include "generator.h"

static pthread_mutex_t gates_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t no_gate_is_unset = PTHREAD_COND_INITIALIZER;
static int unset_gates;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `each`
#define EACH_OF(each, set)                                                                         \
    for (struct command *each = NOW->commands; each < NOW->commands + NOW->command_count; each++)  \
        if (each->self & (set))
// NOLINTEND(bugprone-macro-parentheses)

void choose_queues(void)
{
    /* Another thread's flush of a shared queue may spread to those that it waits for. */
    bool all_shared = one_in(3);
    NOW->queue_count = one_in(2) ? 1 : 2 + (int)below(2);
    unsigned taken = 0;
    for (int i = 0; i < NOW->queue_count; i++) {
        size_t index = below(MAX_QUEUES);
        if (driver.flush_hides_commands)
            index = all_shared ? index % 2 : 2 + index % 3;
        if (taken & 1U << index) {
            NOW->queue_count = i;
            break;
        }
        taken |= 1U << index;
        NOW->queues[i] = (struct queue){.handle = me->queues[index],
                                        .in_order = index % 2 == 0 || !driver.out_of_order,
                                        .shared = index < 2};
    }
}

bool have_ended(commands some)
{
    return !(some & ~NOW->ended);
}

static void note_ended(commands some)
{
    EACH_OF (command, some)
        NOW->ended |= command->self | command->earlier;
    NOW->unflushed = NULL;
}

void flush_queue(const struct queue *queue)
{
    OK(clFlush(queue->handle));
    NOW->unflushed = NULL;
}

/* A command that asked for no event is on an in-order queue, where a marker can stand for it. */
static cl_event event_after(struct command *command)
{
    if (!command->event)
        OK(clEnqueueMarkerWithWaitList(command->queue->handle, 0, NULL, &command->event));
    return command->event;
}

static void follow(struct command *command, const struct command *earlier)
{
    command->earlier |= earlier->self | earlier->earlier;
    command->gate = earlier->gate > command->gate ? earlier->gate : command->gate;
}

static void fill_wait_list(struct command *command, commands needed)
{
    /* Latest first, as it follows most of the others. Some lists say more than they need to. */
    for (struct command *earlier = command; earlier-- > NOW->commands;) {
        bool is_ordered = earlier->self & (command->earlier | NOW->ended);
        if (!(earlier->self & needed) || (is_ordered && !(earlier->event_out && one_in(8))))
            continue;
        command->wait_list[command->wait_count++] = event_after(earlier);
        command->listed |= earlier->self;
        follow(command, earlier);
        if (earlier->queue != command->queue)
            flush_queue(earlier->queue);
    }
    if (NOW->gate && one_in(2)) {
        command->wait_list[command->wait_count++] = NOW->gate;
        command->gate = NOW->gates_made;
    }
    command->waits = command->wait_count ? command->wait_list : NULL;
}

static struct command *new_command(cl_command_type type)
{
    REQUIRE(NOW->command_count < MAX_COMMANDS);
    struct command *command = &NOW->commands[NOW->command_count];
    command->self = (commands)1 << NOW->command_count++;
    command->type = type;
    command->last_status = CL_QUEUED;
    command->queue = &NOW->queues[below(NOW->queue_count)];
    EACH_OF (earlier, command->queue->before_next)
        follow(command, earlier);
    if (!command->queue->in_order || !one_in(4))
        command->event_out = &command->event;
    return command;
}

struct command *begin_command(cl_command_type type, struct object *first, struct object *second)
{
    struct command *command = new_command(type);
    fill_wait_list(command, first->users | (second ? second->users : 0));
    first->users |= command->self;
    if (second)
        second->users |= command->self;
    return command;
}

void allow_blocking(struct command *command)
{
    command->blocking = !NOW->gate && one_in(3);
}

/* Whether the driver's clFinish or blocking call can be believed. */
static bool waits_in_full(const struct queue *queue)
{
    return !driver.flush_hides_commands || (!queue->shared && NOW->unflushed == queue);
}

void end_command(struct command *command, cl_int status)
{
    struct queue *queue = command->queue;
    trace("command %d of type %#x on queue %d (%s, %s), blocking %u, after %#llx and gate %d",
          (int)(command - NOW->commands), command->type, (int)(queue - NOW->queues),
          queue->in_order ? "in order" : "out of order", queue->shared ? "shared" : "private",
          command->blocking, (unsigned long long)command->listed, command->gate);
    if (status != CL_SUCCESS)
        fail("the call gave %d", status);
    queue->enqueued |= command->self;
    if (queue->in_order)
        queue->before_next |= command->self;
    NOW->unflushed = queue;
    if (command->event_out && one_in(8))
        set_callback(command);

    /* A blocking write promises only that its source is free again. */
    bool is_write =
        command->type == CL_COMMAND_WRITE_BUFFER || command->type == CL_COMMAND_WRITE_BUFFER_RECT;
    if (command->blocking && !waits_in_full(queue))
        wait_for(command->self);
    else if (command->blocking)
        note_ended(is_write ? 0 : command->self);
}

void enqueue_barrier(void)
{
    struct command *barrier = new_command(CL_COMMAND_BARRIER);
    EACH_OF (earlier, barrier->queue->enqueued)
        follow(barrier, earlier);
    barrier->queue->before_next |= barrier->self;
    end_command(barrier, clEnqueueBarrierWithWaitList(barrier->queue->handle, WAITS_OF(barrier)));
}

void wait_for(commands wanted)
{
    EACH_OF (command, wanted) {
        if (have_ended(command->self))
            continue;
        set_gate();
        bool finishes = waits_in_full(command->queue) && one_in(2);
        trace("%s for command %d", finishes ? "clFinish" : "clWaitForEvents",
              (int)(command - NOW->commands));
        OK(finishes ? clFinish(command->queue->handle)
                    : clWaitForEvents(1, (cl_event[]){event_after(command)}));
        note_ended(finishes ? command->queue->enqueued : command->self);
    }
}

struct command *random_command(void)
{
    struct command *command = &NOW->commands[NOW->command_count ? below(NOW->command_count) : 0];
    if (NOW->command_count && one_in(2))
        command = &NOW->commands[NOW->command_count - 1];
    return command->event_out ? command : NULL;
}

void make_gate(void)
{
    if (NOW->gate || (driver.waiting_locks_queue && NOW->queues[0].shared))
        return;
    pthread_mutex_lock(&gates_lock);
    unset_gates++;
    pthread_mutex_unlock(&gates_lock);
    NOW->gate = NOT_NULL(clCreateUserEvent(ctx, NULL));
    NOW->gates_made++;
}

void set_gate(void)
{
    if (!NOW->gate)
        return;
    trace("sets gate %d", NOW->gates_made);
    me->gates_set = NOW->gates_made;
    OK(clSetUserEventStatus(NOW->gate, CL_COMPLETE));
    OK(clReleaseEvent(NOW->gate));
    NOW->gate = NULL;
    pthread_mutex_lock(&gates_lock);
    if (--unset_gates == 0)
        pthread_cond_broadcast(&no_gate_is_unset);
    pthread_mutex_unlock(&gates_lock);
}

void release_events(void)
{
    EACH_OF (command, ~(commands)0) {
        if (command->event)
            OK(clReleaseEvent(command->event));
    }
}

void begin_releases(void)
{
    pthread_mutex_lock(&gates_lock);
    while (unset_gates)
        pthread_cond_wait(&no_gate_is_unset, &gates_lock);
}

void end_releases(void)
{
    pthread_mutex_unlock(&gates_lock);
}
