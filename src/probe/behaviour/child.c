/* The child process: opens the devices, says so with an empty line, and runs the experiments. */
#include "probe/behaviour/behaviour.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An index alone could mean another device, if a driver fails to load this time. */
static const struct device *find_again(const struct device_list *list, json_t *wanted)
{
    int index = 0;
    const char *name = "";
    if (json_unpack(wanted, "[is]", &index, &name) != 0 || (unsigned)index >= list->count ||
        strcmp(list->items[index].name, name) != 0)
        result_give_up("failed", "The child process did not find \"%s\" as device %d.", name,
                       index);
    return &list->items[index];
}

static void run_each(json_t *names, struct lab *lab, FILE *parent)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const struct experiment *experiment = name ? experiment_named(name) : NULL;
        if (i > 0)
            result_begin(parent);
        if (!experiment || (experiment->on_pairs && !lab->other))
            result_give_up("failed", "The child process did not understand its request.");
        experiment->run(lab);
        /* Before the result, since the damage may show only now. */
        if (lab->other)
            lab_tidy(lab->other);
        lab_tidy(lab);
        result_send();
    }
}

int behaviour_serve(const char *request)
{
    /* Drivers print to standard output too. */
    FILE *parent = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    if (!parent)
        return EXIT_FAILURE;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    result_begin(parent);

    static struct device_list list;
    static struct lab lab;
    static struct lab other;
    json_t *fields = json_loads(request, 0, NULL);
    devices_find(&list);
    lab_open(&lab, find_again(&list, json_object_get(fields, "device")));
    if (json_object_get(fields, "other")) {
        lab_open(&other, find_again(&list, json_object_get(fields, "other")));
        lab.other = &other;
    }
    fputc('\n', parent);
    fflush(parent);

    run_each(json_object_get(fields, "experiments"), &lab, parent);
    if (lab.other)
        lab_close(lab.other);
    lab_close(&lab);
    json_decref(fields);
    /* The pipe stays open, so that its end tells the parent that the process has ended. */
    return EXIT_SUCCESS;
}
