/* A fresh copy of this tool as a child process, which prints lines and cannot outlive its parent.
 */
#ifndef PROBE_PROCESS_H
#define PROBE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    int output;
    char line[8192];
    bool timed_out;
};

/* A copy of the environment, or NULL. Take it before any OpenCL call: loaders split their lists of
 * drivers and layers in place, so a child would get only the first of each. */
char **environment_copy(void);
void environment_free(char **environment);

/* False, with errno set, if it could not be started. */
bool process_start(struct process *process, char *const *arguments, char *const *environment);

/* NULL once the child has ended or the time is up. The line lasts until the next call. */
const char *process_read_line(struct process *process, double seconds);

/* Kills what is left of the child and of its own children, and returns its wait status. */
int process_end(struct process *process);

#endif
