/* A command of the tool. Its flags are its rows of base/options.h. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "base/options.h"

#include <stdio.h>

enum { CONTINUE = -1, EXIT_USAGE = 2 };

enum operand { NO_OPERAND, OPERAND_PROGRAM, OPERAND_RULE };

/* Each line of a text ends with a newline. */
struct command {
    const char *name; /* NULL for the tool itself */
    /* Takes the arguments from its own name on, and returns an exit code. */
    int (*run)(int argc, char **argv);
    enum fy_reader reader;
    enum operand operand;
    const char *summary;
    const char *usage; /* a line for each way to call it */
    const char *description;
    const char *closing; /* follows the options; or NULL */
    const char *examples;
};

extern const struct command boost_command, check_command, explain_command, probe_command,
    settings_command, trace_command;

/* Returns false after it has printed what is wrong. A switch's value is "on" or "off". */
typedef bool take_option(enum fy_setting option, const char *value, void *context);

/* Returns an exit code, or CONTINUE with optind at the first operand. `take` may be NULL for a
 * command without flags. */
int command_parse(const struct command *command, int argc, char **argv, take_option *take,
                  void *context);

/* Prints the problem, unless it is NULL, and how to call the command. Returns EXIT_USAGE. */
int command_misused(const struct command *command, const char *problem);

/* `commands` ends with NULL, and is NULL except for the tool itself. */
void command_print_help(FILE *out, const struct command *command,
                        const struct command *const *commands);

/* The same for the generators of manual pages and completions, with tabs between fields and "-"
 * for one that is lacking:
 *
 *   usage     TEXT
 *   operand   PROGRAM or RULE
 *   text      TEXT                 a line of prose; an empty one ends a paragraph
 *   command   NAME  SUMMARY
 *   option    FLAG  LETTER  ARGUMENT  MEANING
 *   variable  NAME  DEFAULT  MEANING
 *   example   TEXT */
void command_print_rows(const struct command *command, const struct command *const *commands);

#endif
