/* A descriptor for a moment, in a program that may have used up its own. */
#ifndef FY_LAYER_DESCRIPTORS_H
#define FY_LAYER_DESCRIPTORS_H

/* `work` opens a descriptor, closes it again, and returns 0 or an errno. After EMFILE it is run
 * once more, by a task that shares the memory but has none of the program's descriptors, and has
 * another process id. Returns its last result. For signal handlers too. */
int fy_with_descriptor(int (*work)(void *), void *context);

#endif
