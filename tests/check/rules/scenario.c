/* The table of scenarios, and main. */
#include "shapes.h"

enum { MAX_ENTRIES = 512 };

static struct entry {
    char name[128];
    struct scenario scenario;
    const struct shape *shape;
} table[MAX_ENTRIES];
static int entry_count;

static void add_entry(struct scenario scenario, const struct shape *in, const char *suffix)
{
    if (entry_count == MAX_ENTRIES) {
        fprintf(stderr, "more than %d scenarios in one program\n", MAX_ENTRIES);
        exit(2);
    }
    struct entry *entry = &table[entry_count++];
    *entry = (struct entry){.scenario = scenario, .shape = in};
    snprintf(entry->name, sizeof entry->name, "%s%s%s%s", scenario.name, in ? "." : "",
             in ? in->name : "", suffix);
}

void add_scenario(struct scenario scenario)
{
    struct scenario legal = scenario;
    legal.expected = "legal";
    if (!scenario.shapes)
        add_entry(scenario, NULL, "");
    if (scenario.look_alike) {
        legal.name = scenario.look_alike;
        add_entry(legal, NULL, "");
    }
    for (const struct shape *each = all_shapes; each->name; each++) {
        if ((each->kind & scenario.shapes) == each->kind) {
            add_entry(scenario, each, "");
            add_entry(legal, each, ".fixed");
        }
    }
}

static int run(const struct entry *entry)
{
    _Alignas(PAGE) char stack[OUTER_STACK_BYTES];
    const char *expected = entry->scenario.expected;
    bug = strncmp(expected, "legal", strlen("legal")) != 0;
    choose_shape(entry->shape, stack);
    if (entry->scenario.before)
        entry->scenario.before();
    open_device();
    entry->scenario.run();
    finish_queues();
    return verdict();
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: %s --list|NAME\n", argv[0]);
        return 2;
    }
    bool list = !strcmp(argv[1], "--list");
    for (const struct entry *entry = table; entry < table + entry_count; entry++) {
        const struct scenario *s = &entry->scenario;
        if (list)
            printf("%s %s:%d %s\n", entry->name, basename(s->file), s->line, s->expected);
        else if (!strcmp(argv[1], entry->name))
            return run(entry);
    }
    if (!list)
        fprintf(stderr, "%s: no scenario is named %s\n", argv[0], argv[1]);
    return list ? 0 : 2;
}
