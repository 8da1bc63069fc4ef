/* Tells a signal that was sent to the launcher alone from one that was sent to its whole process
 * group or job, which the program has already got. The kernel does not say which it was. So an idle
 * process, the witness, stands in the group with every signal blocked, and is asked. */
#ifndef CLI_WITNESS_H
#define CLI_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

/* With all signals blocked. `command` is the program's, among the launcher's own arguments. */
bool witness_start(char *const *command);
void witness_end(void);

/* For a signal that the launcher has just taken: whether the witness got it from the same sender.
 * Repeats that were merged with it there are taken from the launcher too. */
bool witness_shares(int number, pid_t sender);

#endif
