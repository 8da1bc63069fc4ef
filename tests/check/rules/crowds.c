/* More commands, mappings or threads at once than the checker keeps apart. */
#include "scenario.h"
#include <pthread.h>

SCENARIO(more_behind_a_gate_than_are_kept, "legal")
{
    enum { FILLS = 17000 };
    cl_mem mem = blank();
    cl_event gate = new_gate();
    SEVENS(mem, .after = gate);
    for (int i = 0; i < FILLS; i++)
        SEVENS(mem, .size = sizeof(int));
    OPEN(gate);
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N, 8);
}

SCENARIO(a_gate_for_each_command, "legal")
{
    enum { GATES = 1500 };
    static cl_event gates[GATES];
    cl_mem mem = blank();
    for (int i = 0; i < GATES; i++)
        SEVENS(mem, .after = gates[i] = new_gate());
    for (int i = 0; i < GATES; i++)
        OPEN(gates[i]);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(sliding_window_freed, "error read-dest-in-flight", "sliding_window")
{
    cl_mem mem = counting();
    int *host = numbers(2 * N);
    /* In the bug, the driver never gets to store to the freed memory. */
    SEVENS(blank(), .after = bug ? new_gate() : NULL);
    for (int i = 0; i < N; i++)
        READ(mem, host + i, .async = true);
    if (!bug) {
        FINISH(q);
        VERIFY(host + N - 1, N, i);
    }
    free(host); // BUG
    if (bug)
        _exit(0);
}

SCENARIO(one_of_many_maps_is_left, "error write-while-read-mapped", "many_maps_are_all_unmapped")
{
    enum { MAPS = 100 };
    cl_mem mem = counting();
    int *views[MAPS];
    for (int i = 0; i < MAPS; i++)
        views[i] = MAP(CL_MAP_READ, mem);
    for (int i = bug; i < MAPS; i++) {
        EXPECT(views[i][i] == i);
        UNMAP(mem, views[i]);
    }
    SEVENS(mem); // BUG
}

static void *launch_and_wait(void *unused)
{
    enum { LAUNCHES = 4000 };
    cl_kernel k = build(ADD_ONE);
    cl_mem mem = wrap(zeros());
    ARG(k, 0, mem);
    for (int i = 0; i < LAUNCHES; i++) {
        cl_event done;
        RUN(k, .event = &done);
        WAIT(done);
        OK(clReleaseEvent(done));
    }
    VERIFY_BUFFER(mem, N, LAUNCHES);
    return unused;
}

SCENARIO(threads_share_an_in_order_queue, "legal")
{
    enum { THREADS = 6 };
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, launch_and_wait, NULL));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
}
