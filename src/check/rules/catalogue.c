#include "check/rules/catalogue.h"

#include "base/numbers.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_ID = 63 };

const struct ck_rule_entry ck_catalogue[CK_RULE_COUNT] = {
    [CK_USE_WHILE_WRITE_MAPPED] = {"use-while-write-mapped"},
    [CK_WRITE_WHILE_READ_MAPPED] = {"write-while-read-mapped"},
    [CK_MAP_USED_EARLY] = {"map-used-early"},
    [CK_USE_AFTER_UNMAP] = {"use-after-unmap"},
    [CK_UNMAP_UNORDERED] = {"unmap-unordered"},
    [CK_MAP_OUT_OF_RANGE] = {"map-out-of-range"},
    [CK_WRITE_THROUGH_READ_MAP] = {"write-through-read-map"},
    [CK_INVALIDATED_DATA_USED] = {"invalidated-data-used"},
    [CK_OVERLAPPING_WRITE_MAPS] = {"overlapping-write-maps"},
    [CK_RELEASED_WHILE_MAPPED] = {"released-while-mapped"},
    [CK_UNMAP_UNKNOWN_POINTER] = {"unmap-unknown-pointer"},
    [CK_HOSTPTR_OVERLAP] = {"hostptr-overlap"},
    [CK_HOSTPTR_TOO_SMALL] = {"hostptr-too-small"},
    [CK_HOSTPTR_FREED_EARLY] = {"hostptr-freed-early"},
    [CK_HOSTPTR_STALE_READ] = {"hostptr-stale-read"},
    [CK_HOSTPTR_LOST_WRITE] = {"hostptr-lost-write"},
    [CK_HOSTPTR_SELF_READ] = {"hostptr-self-read"},
    [CK_HOSTPTR_SELF_WRITE] = {"hostptr-self-write"},
    [CK_HOSTPTR_MISALIGNED] = {"hostptr-misaligned"},
    [CK_HOSTPTR_READ_AFTER_RELEASE] = {"hostptr-read-after-release"},
    [CK_READ_DEST_IN_FLIGHT] = {"read-dest-in-flight"},
    [CK_WRITE_SOURCE_IN_FLIGHT] = {"write-source-in-flight"},
    [CK_TRANSFER_PTR_TOO_SMALL] = {"transfer-ptr-too-small"},
    [CK_IMAGE_PTR_MISALIGNED] = {"image-ptr-misaligned"},
    [CK_POLL_AS_SYNC] = {"poll-as-sync"},
    [CK_UNORDERED_COMMANDS] = {"unordered-commands"},
    [CK_UNORDERED_SAME_OBJECT] = {"unordered-same-object"},
    [CK_SUBBUFFER_ALIAS_RACE] = {"subbuffer-alias-race"},
    [CK_IMAGE_BUFFER_ALIAS] = {"image-buffer-alias"},
    [CK_IMAGE_ARG_ALIAS] = {"image-arg-alias"},
    [CK_CROSS_QUEUE_NO_FLUSH] = {"cross-queue-no-flush"},
    [CK_NEVER_FLUSHED] = {"never-flushed"},
    [CK_MIGRATE_UNORDERED] = {"migrate-unordered"},
    [CK_UNDEFINED_CONTENTS_USED] = {"undefined-contents-used"},
    [CK_RELEASE_WITH_USER_EVENT_PENDING] = {"release-with-user-event-pending"},
    [CK_USER_EVENT_ABANDONED] = {"user-event-abandoned"},
    [CK_BLOCKING_IN_CALLBACK] = {"blocking-in-callback"},
    [CK_DESTRUCTOR_USES_OBJECT] = {"destructor-uses-object"},
    [CK_CALLBACK_ORDER_ASSUMED] = {"callback-order-assumed"},
    [CK_FAILED_COMMAND_RESULT_USED] = {"failed-command-result-used"},
    [CK_EVENT_ALIASES_WAIT_LIST] = {"event-aliases-wait-list"},
    [CK_OVER_RELEASE] = {"over-release"},
    [CK_STALE_HANDLE] = {"stale-handle"},
    [CK_CONTEXT_DELETED_IN_FLIGHT] = {"context-deleted-in-flight"},
    [CK_KERNEL_WRITES_READ_ONLY] = {"kernel-writes-read-only"},
    [CK_KERNEL_READS_WRITE_ONLY] = {"kernel-reads-write-only"},
    [CK_HOST_FLAG_BYPASSED] = {"host-flag-bypassed"},
    [CK_ARG_RELEASED_BEFORE_ENQUEUE] = {"arg-released-before-enqueue"},
    [CK_KERNEL_ARG_THREAD_RACE] = {"kernel-arg-thread-race"},
    [CK_KERNEL_SET_ENQUEUE_RACE] = {"kernel-set-enqueue-race"},
    [CK_HANDLE_IN_STRUCT] = {"handle-in-struct"},
    [CK_STRUCT_LAYOUT] = {"struct-layout"},
    [CK_SVM_COARSE_UNMAPPED_ACCESS] = {"svm-coarse-unmapped-access"},
    [CK_SVM_USE_WHILE_MAPPED] = {"svm-use-while-mapped"},
    [CK_SVM_RACE] = {"svm-race"},
    [CK_SVM_COARSE_MULTI_DEVICE] = {"svm-coarse-multi-device"},
    [CK_SVM_ATOMICS_FLAG_MISSING] = {"svm-atomics-flag-missing"},
    [CK_SVM_ATOMICS_WRONG] = {"svm-atomics-wrong"},
    [CK_SVM_INDIRECT_UNDECLARED] = {"svm-indirect-undeclared"},
    [CK_SVM_SYSTEM_POINTER] = {"svm-system-pointer"},
    [CK_SVM_FREE_IN_FLIGHT] = {"svm-free-in-flight"},
    [CK_SVM_FREE_BEFORE_BUFFER] = {"svm-free-before-buffer"},
    [CK_SVM_BAD_FREE] = {"svm-bad-free"},
    [CK_SVM_USE_AFTER_FREE] = {"svm-use-after-free"},
    [CK_SVM_WRONG_CONTEXT] = {"svm-wrong-context"},
    [CK_SVM_BAD_RANGE] = {"svm-bad-range"},
    [CK_SVM_ARG_MISALIGNED] = {"svm-arg-misaligned"},
    [CK_WRONG_HANDLE_TYPE] = {"wrong-handle-type"},
    [CK_OBJECT_LEAKED] = {"object-leaked"},
    [CK_CALL_FAILED] = {"call-failed"},
    [CK_EXTENSION_NOT_MODELLED] = {"extension-not-modelled"},
};

static size_t edit_distance(const char *typed, const char *id)
{
    size_t size = fy_min(strlen(id), LONGEST_ID);
    size_t row[LONGEST_ID + 1];
    for (size_t i = 0; i <= size; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= size; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)*typed) != id[i - 1]);
            diagonal = row[i];
            row[i] = fy_min(replaced, fy_min(row[i], row[i - 1]) + 1);
        }
    }
    return row[size];
}

const struct ck_rule_entry *ck_catalogue_nearest(const char *id)
{
    const struct ck_rule_entry *nearest = NULL;
    size_t least = strlen(id) / 3 + 1;
    for (size_t i = 0; i < CK_RULE_COUNT; i++) {
        size_t distance = edit_distance(id, ck_catalogue[i].id);
        if (distance < least) {
            least = distance;
            nearest = &ck_catalogue[i];
        }
    }
    return nearest;
}
