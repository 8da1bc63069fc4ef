/* Deep work does not run on the program's stack, which may have only a few kilobytes left. */
#ifndef CK_OWN_STACK_H
#define CK_OWN_STACK_H

/* Runs `work` with every signal blocked that an instruction cannot raise, since a handler of the
 * program may expect its own stack. On x86-64 an unwinder finds its way back from there. */
void ck_on_own_stack(void (*work)(void *), void *argument);

#endif
