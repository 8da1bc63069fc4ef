/* The call of libclferry that keeps to each rule by itself, where there is one. */
#include "check/catalogue/catalogue.h"

#include <stddef.h>

const char *ck_library_remedy(const struct ck_rule_entry *rule)
{
    switch (rule - ck_catalogue) {
    case CK_USE_WHILE_WRITE_MAPPED:
    case CK_WRITE_WHILE_READ_MAPPED:
    case CK_MAP_USED_EARLY:
    case CK_USE_AFTER_UNMAP:
    case CK_RELEASED_WHILE_MAPPED:
    case CK_HOSTPTR_STALE_READ:
    case CK_HOSTPTR_LOST_WRITE:
    case CK_HOSTPTR_SELF_READ:
    case CK_HOSTPTR_SELF_WRITE:
    case CK_HOSTPTR_READ_AFTER_RELEASE:
        return "ferry_buffer_acquire_host gives the host current data, in order with kernels";
    case CK_HOSTPTR_OVERLAP:
        return "one ferry_buffer keeps an array coherent across contexts";
    case CK_UNORDERED_COMMANDS:
    case CK_UNORDERED_SAME_OBJECT:
    case CK_UNMAP_UNORDERED:
    case CK_CROSS_QUEUE_NO_FLUSH:
        return "ferry_launch orders the uses of a ferry_buffer across queues";
    case CK_SVM_COARSE_UNMAPPED_ACCESS:
    case CK_SVM_USE_WHILE_MAPPED:
        return "ferry_arena_acquire maps and unmaps as the device needs";
    case CK_SVM_INDIRECT_UNDECLARED:
    case CK_HANDLE_IN_STRUCT:
        return "ferry_arena_bind declares all that an arena's pointers can reach";
    case CK_SVM_RACE:
    case CK_SVM_ATOMICS_FLAG_MISSING:
    case CK_SVM_ATOMICS_WRONG:
        return "ferry_channel_send and ferry_channel_receive talk to a running kernel";
    case CK_HANDLE_AS_POINTER:
        return "ferry_host_alloc gives pinned memory as a plain pointer";
    case CK_SLOW_TRANSFER_PATH:
        return "ferry_write and ferry_read take the fastest path";
    case CK_REPEATED_UPLOAD:
        return "a ferry_buffer moves only the bytes that are stale";
    case CK_BUFFER_CHURN:
        return "ferry_mem_alloc takes buffers from a pool";
    default:
        return NULL;
    }
}
