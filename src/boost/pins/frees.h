/* libclferry-frees.so, which `clferry boost --keep-pinned` preloads. */
#ifndef BO_FREES_H
#define BO_FREES_H

#include <stddef.h>

typedef void (*bo_free_listener)(const void *begin, size_t size);

/* From now on the listener is called before a range is unmapped or moved, and before a block of at
 * least `least_block_bytes` is freed or resized. Raw system calls pass unseen. */
void clferry_listen_to_frees(bo_free_listener function, size_t least_block_bytes);

#endif
