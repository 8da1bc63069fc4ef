/* The box map and the coherence state machine, against plain byte arrays. */
#include "lib/buffer/coherence.h"
#include "support.h"

enum { SIZE = 120, COPIES = 4, ROUNDS = 7000, MOST_QUEUED = 6 };

static const struct fy_box wholes[] = {
    {{{0, SIZE}, {0, 1}, {0, 1}}}, {{{0, 12}, {0, 10}, {0, 1}}}, {{{0, 6}, {0, 5}, {0, 4}}}};
static struct fy_box whole;

static struct fy_box random_box(struct random *random)
{
    struct fy_box box;
    for (unsigned axis = 0; axis < FY_AXES; axis++) {
        size_t size = random_size(random, whole.along[axis].end);
        size_t begin = random_below(random, whole.along[axis].end - size + 1);
        box.along[axis] = (struct fy_span){begin, begin + size};
    }
    return box;
}

static bool has_byte(struct fy_box box, size_t index)
{
    for (unsigned axis = 0; axis < FY_AXES; index /= whole.along[axis++].end) {
        size_t at = index % whole.along[axis].end;
        if (at < box.along[axis].begin || at >= box.along[axis].end)
            return false;
    }
    return true;
}

/* Sets the values of the box's bytes. Each must be in one run. */
static void spread(const struct fy_box_map *map, struct fy_box box, uint64_t values[SIZE])
{
    size_t bytes = 0;
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(map, &walk, &run);) {
        const struct fy_span *along = run.box.along;
        assert_true(fy_box_holds(box, run.box) && fy_box_map_at(map, &run.box) == run.value);
        for (size_t z = along[FY_Z].begin; z < along[FY_Z].end; z++) {
            for (size_t y = along[FY_Y].begin; y < along[FY_Y].end; y++) {
                size_t row = (z * whole.along[FY_Y].end + y) * whole.along[FY_X].end;
                for (size_t x = along[FY_X].begin; x < along[FY_X].end; x++, bytes++)
                    values[row + x] = run.value;
            }
        }
    }
    assert_int_equal(bytes, fy_box_bytes(box));
}

static uint64_t toggle(uint64_t value, const void *bit)
{
    return value ^ *(const uint64_t *)bit;
}

static void a_box_map_equals_an_array_and_has_no_needless_bands(void **state)
{
    whole = *(const struct fy_box *)*state;
    struct random random = random_start(1);
    struct fy_box_map map;
    uint64_t model[SIZE] = {0};
    OK(fy_box_map_init(&map, whole, 0));
    for (size_t round = 0; round < ROUNDS; round++) {
        struct fy_box box = random_box(&random);
        uint64_t value = random_below(&random, 3);
        OK(round % 2 ? fy_box_map_set(&map, box, value)
                     : fy_box_map_update(&map, box, toggle, &value));
        assert_true(fy_box_map_is_valid(&map, whole));
        uint64_t got[SIZE] = {0};
        struct fy_box seen = random_box(&random);
        spread(&map, seen, got);
        for (size_t i = 0; i < SIZE; i++) {
            if (has_byte(box, i))
                model[i] = round % 2 ? value : model[i] ^ value;
            assert_int_equal(got[i], has_byte(seen, i) ? model[i] : 0);
        }
    }
    fy_box_map_finish(&map);
}

/* Steps are scheduled at once and run later, in order. Once one fails, so do those that use a
 * copy that it spoiled, as they would by waiting for its event. */
struct step {
    struct fy_change change;
    unsigned from;
    bool is_write;
    uint64_t bytes[SIZE];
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

static void schedule_moves(struct machine *machine, unsigned copy, struct fy_box box)
{
    struct fy_box rest = box;
    for (struct fy_run stale; fy_coherence_first_stale(&machine->coherence, copy, &rest, &stale);) {
        struct step *step = &machine->steps[machine->step_count++];
        struct fy_need need = {box, (unsigned)__builtin_ctzll(stale.value), copy};
        *step = (struct step){.from = need.from};
        struct fy_box_map needed;
        OK(fy_coherence_map_need(&machine->coherence, &need, &needed));
        spread(&needed, box, step->bytes);
        fy_box_map_finish(&needed);
        OK(fy_coherence_move(&machine->coherence, &need, &step->change));
    }
    assert_int_equal(fy_coherence_suppliers(&machine->coherence, copy, box), 0);
}

static void schedule_use(struct machine *machine)
{
    unsigned copy = random_below(&machine->random, COPIES);
    struct fy_box box = random_box(&machine->random);
    size_t access = FERRY_ACCESS_READ + random_below(&machine->random, 3);
    if (access != FERRY_ACCESS_OVERWRITE)
        schedule_moves(machine, copy, box);
    if (access == FERRY_ACCESS_READ)
        return;
    struct step *step = &machine->steps[machine->step_count];
    *step = (struct step){.from = copy, .is_write = true};
    for (size_t i = 0; i < SIZE; i++)
        step->bytes[i] = has_byte(box, i);
    OK(fy_coherence_write(&machine->coherence, copy, box, &step->change));
    if (random_below(&machine->random, 8) == 0)
        OK(fy_coherence_cancel(&machine->coherence, &step->change));
    else
        machine->step_count++;
}

static void run_steps(struct machine *machine)
{
    fy_sheet_set spoiled = 0;
    for (struct step *step = machine->steps; machine->step_count > 0;
         step++, machine->step_count--) {
        unsigned to = step->change.sheet;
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
        assert_true(fy_coherence_is_valid(&machine->coherence, ~(fy_sheet_set)0));
        spoiled |= skipped || breaks ? fy_only(to) : 0;
    }
}

static void valid_copies_have_the_latest_write_that_succeeded(void **state)
{
    whole = *(const struct fy_box *)*state;
    static struct machine machine;
    machine = (struct machine){random_start(2)};
    OK(fy_coherence_init(&machine.coherence, whole));
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t uses = 1 + random_below(&machine.random, MOST_QUEUED); uses > 0; uses--)
            schedule_use(&machine);
        run_steps(&machine);
        unsigned dropped = 1 + random_below(&machine.random, COPIES - 1);
        struct fy_box box = random_box(&machine.random);
        if (!fy_coherence_is_dirty(&machine.coherence, dropped, box)) {
            OK(fy_coherence_drop(&machine.coherence, dropped, box));
            for (size_t i = 0; i < SIZE; i++)
                machine.stored[dropped][i] |= has_byte(box, i) ? ~0U : 0;
        }

        uint64_t valid[SIZE] = {0};
        spread(&machine.coherence.valid, whole, valid);
        for (size_t i = 0; i < SIZE; i++) {
            assert_int_not_equal(valid[i], 0);
            for (unsigned copy = 0; copy < COPIES; copy++) {
                if (valid[i] & fy_only(copy))
                    assert_int_equal(machine.stored[copy][i], machine.truth[i]);
            }
        }
    }
    fy_coherence_finish(&machine.coherence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(a_box_map_equals_an_array_and_has_no_needless_bands,
                                  (void *)&wholes[0]),
        cmocka_unit_test_prestate(a_box_map_equals_an_array_and_has_no_needless_bands,
                                  (void *)&wholes[1]),
        cmocka_unit_test_prestate(a_box_map_equals_an_array_and_has_no_needless_bands,
                                  (void *)&wholes[2]),
        cmocka_unit_test_prestate(valid_copies_have_the_latest_write_that_succeeded,
                                  (void *)&wholes[0]),
        cmocka_unit_test_prestate(valid_copies_have_the_latest_write_that_succeeded,
                                  (void *)&wholes[1]),
        cmocka_unit_test_prestate(valid_copies_have_the_latest_write_that_succeeded,
                                  (void *)&wholes[2]),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
