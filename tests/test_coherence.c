/* The range map and the coherence state machine, against plain byte arrays. */
#include "lib/buffer/coherence.h"
#include "support.h"

enum { SIZE = 97, COPIES = 4, ROUNDS = 20000, MOST_QUEUED = 6 };

static struct fy_span random_span(struct random *random)
{
    size_t size = random_size(random, SIZE);
    size_t begin = random_below(random, SIZE - size + 1);
    return (struct fy_span){begin, begin + size};
}

static uint64_t toggle(uint64_t value, const void *bit)
{
    return value ^ *(const uint64_t *)bit;
}

static void a_range_map_equals_an_array_and_has_no_needless_runs(void **state)
{
    (void)state;
    struct random random = random_start(1);
    struct fy_range_map map;
    uint64_t model[SIZE] = {0};
    OK(fy_range_map_init(&map, (struct fy_span){0, SIZE}, 0));
    for (size_t round = 0; round < ROUNDS; round++) {
        struct fy_span span = random_span(&random);
        uint64_t value = random_below(&random, 3);
        OK(round % 2 ? fy_range_map_set(&map, span, value)
                     : fy_range_map_update(&map, span, toggle, &value));
        for (size_t i = span.begin; i < span.end; i++)
            model[i] = round % 2 ? value : model[i] ^ value;

        size_t runs = 1;
        for (size_t i = 1; i < SIZE; i++)
            runs += model[i] != model[i - 1];
        assert_int_equal(map.runs, runs);
        struct fy_span rest = random_span(&random);
        for (struct fy_run run; fy_range_map_next(&map, &rest, &run);) {
            for (size_t i = run.span.begin; i < run.span.end; i++)
                assert_int_equal(run.value, model[i]);
        }
    }
    fy_range_map_finish(&map);
}

/* Steps are scheduled at once and run later, in order. Once one fails, so do those that use a
 * copy that it spoiled, as they would by waiting for its event. */
struct step {
    struct fy_change change;
    unsigned from;
    bool is_write;
    bool bytes[SIZE];
};

struct machine {
    struct random random;
    struct fy_coherence coherence;
    unsigned stored[COPIES][SIZE];
    unsigned truth[SIZE]; /* the latest write that succeeded */
    unsigned version;
    struct step steps[MOST_QUEUED * COPIES];
    size_t step_count;
};

static void schedule_moves(struct machine *machine, unsigned copy, struct fy_span span)
{
    for (fy_copy_set suppliers;
         (suppliers = fy_coherence_suppliers(&machine->coherence, copy, span));) {
        struct step *step = &machine->steps[machine->step_count++];
        struct fy_need need = {span, (unsigned)__builtin_ctzll(suppliers), copy};
        *step = (struct step){.from = need.from};
        struct fy_span rest = span;
        for (struct fy_span found;
             fy_coherence_next_needed(&machine->coherence, &need, &rest, &found);) {
            for (size_t i = found.begin; i < found.end; i++)
                step->bytes[i] = true;
        }
        OK(fy_coherence_move(&machine->coherence, &need, &step->change));
    }
}

static void schedule_use(struct machine *machine)
{
    unsigned copy = random_below(&machine->random, COPIES);
    struct fy_span span = random_span(&machine->random);
    size_t access = FERRY_ACCESS_READ + random_below(&machine->random, 3);
    if (access != FERRY_ACCESS_OVERWRITE)
        schedule_moves(machine, copy, span);
    if (access == FERRY_ACCESS_READ)
        return;
    struct step *step = &machine->steps[machine->step_count];
    *step = (struct step){.from = copy, .is_write = true};
    for (size_t i = span.begin; i < span.end; i++)
        step->bytes[i] = true;
    OK(fy_coherence_write(&machine->coherence, copy, span, &step->change));
    if (random_below(&machine->random, 8) == 0)
        OK(fy_coherence_cancel(&machine->coherence, &step->change));
    else
        machine->step_count++;
}

static void run_steps(struct machine *machine)
{
    fy_copy_set spoiled = 0;
    for (struct step *step = machine->steps; machine->step_count > 0;
         step++, machine->step_count--) {
        unsigned to = step->change.copy;
        bool skipped = spoiled & (fy_only(to) | fy_only(step->from));
        bool breaks = !skipped && !step->is_write && random_below(&machine->random, 6) == 0;
        machine->version++;
        for (size_t i = 0; i < SIZE && !skipped; i++) {
            if (!step->bytes[i])
                continue;
            if (step->is_write)
                machine->stored[to][i] = machine->truth[i] = machine->version;
            else
                machine->stored[to][i] = breaks ? ~0U : machine->stored[step->from][i];
        }
        bool lost = false;
        if (skipped || breaks)
            OK(fy_coherence_undo(&machine->coherence, &step->change, &lost));
        else
            fy_coherence_confirm(&machine->coherence, &step->change);
        assert_true(fy_coherence_is_valid(&machine->coherence, ~(fy_copy_set)0));
        spoiled |= skipped || breaks ? fy_only(to) : 0;
    }
}

static void valid_copies_have_the_latest_write_that_succeeded(void **state)
{
    (void)state;
    static struct machine machine;
    machine.random = random_start(2);
    OK(fy_coherence_init(&machine.coherence, SIZE));
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t uses = 1 + random_below(&machine.random, MOST_QUEUED); uses > 0; uses--)
            schedule_use(&machine);
        run_steps(&machine);
        unsigned dropped = 1 + random_below(&machine.random, COPIES - 1);
        if (!fy_coherence_is_dirty(&machine.coherence, dropped)) {
            fy_coherence_drop(&machine.coherence, dropped);
            memset(machine.stored[dropped], 0xff, sizeof machine.stored[dropped]);
        }

        struct fy_span rest = machine.coherence.whole;
        for (struct fy_run run; fy_range_map_next(&machine.coherence.valid, &rest, &run);) {
            assert_int_not_equal(run.value, 0);
            for (unsigned copy = 0; copy < COPIES; copy++) {
                if (run.value & fy_only(copy))
                    assert_same_bytes(&machine.stored[copy][run.span.begin],
                                      &machine.truth[run.span.begin],
                                      fy_span_bytes(run.span) * sizeof(unsigned));
            }
        }
    }
    fy_coherence_finish(&machine.coherence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_map_equals_an_array_and_has_no_needless_runs),
        cmocka_unit_test(valid_copies_have_the_latest_write_that_succeeded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
