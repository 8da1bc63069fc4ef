/* Running a program with a layer attached, for check, boost and trace. Each function prints
 * its own failures. */
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* attach.c */

/* Prints "clferry: cannot VERB PATH: " and errno's text. Returns false. */
bool cannot(const char *verb, const char *path);
bool join_path(char path[PATH_MAX], const char *directory, const char *name);

/* A private directory for the run. Its name is empty after a failure. */
bool directory_make(char directory[PATH_MAX]);
void directory_remove(const char *directory);

/* These take the file name of one of our libraries, and put it ahead of the others of its kind. */
bool attach_layer(const char *directory, const char *name);
bool attach_preload(const char *directory, const char *name);

/* program.c */

/* From here on, signals that would end the launcher wait for program_wait, and no file of the
 * launcher gets the number of a standard stream that was closed. */
void program_prepare(void);
/* Returns 0, or the exit code of a shell that could not start the command. */
int program_start(char **command, pid_t *child);

struct listener {
    int descriptor;
    void (*on_readable)(void *context);
    void *context;
};

/* Forwards signals until the program ends, and returns its wait status. `listener` may be NULL. */
int program_wait(pid_t child, const struct listener *listener);
/* An outcome is an exit code, or the negated number of a signal. */
int program_outcome(int wait_status);
/* Dies by the signal, or returns the exit code. */
int program_end_with(int outcome);

#endif
