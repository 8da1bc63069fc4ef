#include "generator.h"

/* The most that one step takes, and what the end of an episode needs. */
enum { COMMANDS_IN_RESERVE = 4 + 2 * MAX_OBJECTS, BLOCKS_IN_RESERVE = 1 + MAX_OBJECTS };

static void wait_for_one(void)
{
    if (NOW->command_count)
        wait_for(NOW->commands[below(NOW->command_count)].self);
}

static void flush_one(void)
{
    flush_queue(&NOW->queues[below(NOW->queue_count)]);
}

static void unmap_one(void)
{
    unmap(random_object());
}

static void call_back_later(void)
{
    struct command *command = random_command();
    if (command)
        set_callback(command);
}

static void touch_elsewhere(void)
{
    void (*places[])(void (*)(void)) = {with_signals_blocked, in_signal_handler, on_timer_thread};
    places[below(3 - driver.forbids_libc_threads)](touch_everything);
}

static struct step {
    const char *name;
    void (*take)(void);
    int weight;
    bool fits_small_stack;
    atomic_long count;
} steps[] = {
    {"read", read_range, 8, true},
    {"write", write_range, 8, true},
    {"read-rectangle", read_rectangle, 4, true},
    {"write-rectangle", write_rectangle, 4, true},
    {"refresh-storage", refresh_storage, 3},
    {"publish-storage", publish_storage, 3},
    {"fill", fill_range, 3},
    {"copy", copy_range, 3},
    {"launch", launch_kernel, 8},
    {"map", map_range, 8},
    {"unmap", unmap_one, 3},
    {"barrier", enqueue_barrier, 2},
    {"make-gate", make_gate, 3},
    {"set-gate", set_gate, 2},
    {"flush", flush_one, 2},
    {"wait", wait_for_one, 6, true},
    {"poll", poll_statuses, 6},
    {"poll-until-complete", poll_until_complete, 2},
    {"callback", call_back_later, 3},
    {"free", free_idle_blocks, 3},
    {"signals", take_own_signals, 2},
    {"touch-elsewhere", touch_elsewhere, 4},
};
enum { STEPS = sizeof steps / sizeof *steps };

static struct step *random_step(void)
{
    int total = 0;
    for (int i = 0; i < STEPS; i++)
        total += steps[i].weight;
    struct step *step = steps;
    for (int left = (int)below(total); left >= step->weight; step++)
        left -= step->weight;
    return step;
}

static void take_steps(void)
{
    for (size_t left = 8 + below(40); left; left--) {
        if (NOW->command_count > MAX_COMMANDS - COMMANDS_IN_RESERVE ||
            NOW->block_count > MAX_BLOCKS - BLOCKS_IN_RESERVE)
            break;
        struct step *step = random_step();
        me->step = step->name;
        step->count++;
        trace("begins");
        if (step->fits_small_stack && one_in(8))
            on_small_stack(step->take);
        else if (step->take != take_own_signals && step->take != touch_elsewhere && one_in(16))
            with_signals_blocked(step->take);
        else
            step->take();
        touch_everything();
    }
}

void run_episode(void)
{
    _Alignas(PAGE) uint8_t stack[STACK_SPACE];
    memset(NOW, 0, sizeof *NOW);
    NOW->stack = stack;
    me->gates_set = 0;
    me->step = "start";
    seed_episode();
    choose_queues();
    create_objects();
    take_steps();

    me->step = "end";
    for (struct object *each = NOW->objects; each < NOW->objects + NOW->object_count; each++) {
        unmap(each);
        read_rows(each, (struct rows){0, each->size, 1, each->size});
    }
    for (int i = 0; i < NOW->command_count; i++)
        wait_for(NOW->commands[i].self);
    set_gate();
    poll_statuses();
    await_callbacks();
    touch_everything();
    if (driver.releases_deadlock)
        meet_other_workers();
    release_events();
    release_objects();
    free_blocks();
    if (driver.releases_deadlock)
        meet_other_workers();
    NOW->stack = NULL;
}

void print_step_counts(void)
{
    printf("seed %llu passed:", (unsigned long long)seed);
    for (int i = 0; i < STEPS; i++)
        printf(" %ld %s%s", (long)steps[i].count, steps[i].name, i + 1 < STEPS ? "," : "\n");
}
