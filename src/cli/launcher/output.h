/* A file that the launcher writes. It is opened before the program starts, so that a bad path is
 * refused at once, and one that exists stays as it is until it is emptied. Each function prints its
 * own failures. */
#ifndef CLI_LAUNCHER_OUTPUT_H
#define CLI_LAUNCHER_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file; /* NULL unless it is open */
    bool is_new, has_pid;
    char path[2 * PATH_MAX];
};

/* In the pattern, %p stands for the process id. */
bool output_open(struct output *output, const char *pattern);
bool output_is_same(const struct output *one, const struct output *other);
/* Spares a file that is also a standard stream, since it has the program's output. */
bool output_empty(const struct output *output);
/* False if any write has failed. */
bool output_close(struct output *output);
/* Closes one that is still open, and removes it if it is new. */
void output_discard(struct output *output);

#endif
