#include "probe/behaviour/behaviour.h"

#include "check/catalogue/catalogue.h"
#include "probe/behaviour/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct run {
    const struct behaviour_choices *choices;
    const struct device *device;
    json_t *rows;
    struct process child;
    size_t results_owed; /* by the child; zero while there is none */
    bool cannot_open;    /* the device, so that no more time is spent on it */
};

bool row_has_status(const json_t *row, const char *status)
{
    const char *own = json_string_value(json_object_get(row, "status"));
    return own && strcmp(own, status) == 0;
}

static json_t *without_answer(const char *status, json_t *detail)
{
    return json_pack("{ss sn so s{} s{}}", "status", status, "answer", "detail", detail, "cases",
                     "figures");
}

static bool is_listed(const struct behaviour_choices *choices, const struct experiment *experiment)
{
    return !choices->only_named || choices->named[experiment - experiments];
}

static bool is_requested(const struct behaviour_choices *choices,
                         const struct experiment *experiment)
{
    return experiment->within_spec || choices->outside_spec || choices->only_named;
}

/* NULL if it lacks nothing. */
static const char *lack_of(const struct device *device, const struct experiment *experiment)
{
    cl_device_svm_capabilities missing = experiment->needs & ~device->svm;
    if (!missing)
        return NULL;
    if (!device->svm || missing & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)
        return "SVM";
    return missing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? "fine-grain SVM" : "SVM atomics";
}

static json_t *device_key(const struct device *device)
{
    return device ? json_pack("[is]", (int)device->index, device->name) : NULL;
}

/* A child for `first` and, if that is within the specification, for the others that are. */
static bool start_child(struct run *run, const struct experiment *first, const struct device *other)
{
    json_t *names = json_pack("[s]", first->name);
    for (const struct experiment *next = first + 1;
         first->within_spec && next < experiments + EXPERIMENT_COUNT && next->within_spec; next++) {
        if (is_listed(run->choices, next) && !lack_of(run->device, next))
            json_array_append_new(names, json_string(next->name));
    }
    size_t count = json_array_size(names);
    json_t *fields = json_pack("{so so so*}", "experiments", names, "device",
                               device_key(run->device), "other", device_key(other));
    char *request = json_dumps(fields, JSON_COMPACT);
    json_decref(fields);
    char *arguments[] = {"clferry", "probe", BEHAVIOUR_CHILD_FLAG, request, NULL};
    bool started = request && process_start(&run->child, arguments, run->choices->environment);
    run->results_owed = started ? count : 0;
    free(request);
    return started;
}

/* Ends the child, and says what became of it. `when` completes a sentence. */
static json_t *end_child(struct run *run, const char *when)
{
    int status = process_end(&run->child);
    run->results_owed = 0;
    if (!WIFSIGNALED(status))
        return without_answer("crashed", json_sprintf("The process exited with status %d %s.",
                                                      WEXITSTATUS(status), when));
    if (run->child.timed_out && WTERMSIG(status) == SIGKILL)
        return without_answer("timed-out", json_sprintf("The process was killed after %g s %s.",
                                                        run->choices->limit_seconds, when));
    return without_answer("crashed",
                          json_sprintf("The process died of signal %d (%s) %s.", WTERMSIG(status),
                                       strsignal(WTERMSIG(status)), when));
}

/* Lets the child shut its driver down. Trouble there is added to its last result. */
static void dismiss_child(struct run *run, json_t *result)
{
    process_read_line(&run->child, run->choices->limit_seconds);
    int status = process_end(&run->child);
    run->results_owed = 0;
    if (!WIFSIGNALED(status))
        return;
    json_object_set_new(result, "detail",
                        json_sprintf("%s The process then %s on its way out.",
                                     json_string_value(json_object_get(result, "detail")),
                                     run->child.timed_out ? "hung" : "crashed"));
}

/* The child's first line, or NULL with the reason in `failure`. A server may turn away a client
 * that follows the last one closely, as PoCL remote 7.1 does, so there is a second try after a
 * pause. */
static const char *open_child(struct run *run, const struct experiment *experiment,
                              const struct device *other, json_t **failure)
{
    for (bool last_try = false;; last_try = true) {
        if (!start_child(run, experiment, other)) {
            *failure = without_answer("failed",
                                      json_sprintf("Cannot start a process: %s.", strerror(errno)));
            return NULL;
        }
        const char *line = process_read_line(&run->child, run->choices->limit_seconds);
        if (line)
            return line;
        json_t *ending = end_child(run, "while it opened the device, before the experiment");
        if (last_try) {
            json_object_set_new(ending, "status", json_string("failed"));
            run->cannot_open = !other;
            *failure = ending;
            return NULL;
        }
        json_decref(ending);
        sleep(1);
    }
}

static json_t *result_from_child(struct run *run, const struct experiment *experiment,
                                 const struct device *other)
{
    json_t *result = NULL;
    const char *line = run->results_owed ? "" : open_child(run, experiment, other, &result);
    if (!line)
        return result;
    if (!*line)
        line = process_read_line(&run->child, run->choices->limit_seconds);
    result = line ? json_loads(line, 0, NULL) : NULL;
    if (json_unpack(result, "{ss ss}", "status", &line, "detail", &line) != 0) {
        json_decref(result);
        return end_child(run, "during the experiment");
    }
    if (--run->results_owed == 0 || !row_has_status(result, "answered"))
        dismiss_child(run, result);
    return result;
}

static json_t *result_of(struct run *run, const struct experiment *experiment,
                         const struct device *other)
{
    const char *lack = lack_of(run->device, experiment);
    if (lack)
        return without_answer("unsupported", json_sprintf("The device has no %s.", lack));
    if (!is_requested(run->choices, experiment))
        return without_answer("not-requested", json_string("Add --outside-spec to run it."));
    if (run->cannot_open)
        return without_answer("failed", json_string("Not tried: the device would not open."));
    if (run->choices->on_start)
        run->choices->on_start(run->device, experiment->name,
                               (double)(experiment - experiments) / EXPERIMENT_COUNT);
    return result_from_child(run, experiment, other);
}

static bool add_row(struct run *run, const struct experiment *experiment,
                    const struct device *other)
{
    json_t *result = result_of(run, experiment, other);
    json_t *row = json_pack("{ss so ss sb ss ss}", "experiment", experiment->name, "other_device",
                            other ? json_integer(other->index) : json_null(), "question",
                            experiment->question, "within_spec", experiment->within_spec, "promise",
                            experiment->promise, "rule", ck_catalogue[experiment->rule].id);
    bool whole = json_object_update(row, result) == 0;
    json_decref(result);
    if (whole && run->choices->on_row)
        run->choices->on_row(row);
    return json_array_append_new(run->rows, row) == 0 && whole;
}

json_t *behaviour_run(const struct behaviour_choices *choices, const struct device *device)
{
    struct run run = {.choices = choices, .device = device, .rows = json_array()};
    bool whole = true;
    for (size_t i = 0; i < EXPERIMENT_COUNT; i++) {
        const struct experiment *experiment = &experiments[i];
        unsigned rows = experiment->on_pairs ? choices->devices->count : 1;
        for (unsigned j = 0; j < rows && is_listed(choices, experiment); j++)
            whole &= add_row(&run, experiment,
                             experiment->on_pairs ? &choices->devices->items[j] : NULL);
    }
    if (choices->on_start)
        choices->on_start(device, NULL, 1);
    if (whole)
        return run.rows;
    json_decref(run.rows);
    return NULL;
}
