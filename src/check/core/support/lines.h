/* Reading a file of /proc without stdio, which calls the program's allocator. */
#ifndef CK_LINES_H
#define CK_LINES_H

#include <stdbool.h>

/* Calls `take` with each line until it returns false. A file that cannot be read has none. */
void ck_read_lines(const char *path, bool (*take)(char *line, void *data), void *data);

#endif
