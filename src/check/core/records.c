#include "check/core/records.h"

cl_icd_dispatch ck_driver;
struct ck_enqueues ck_enqueues_under_way;

bool ck_is_used_elsewhere(const struct ck_memory *root, const struct ck_enqueue *own)
{
    const struct ck_enqueue *other;
    LIST_FOREACH (other, &ck_enqueues_under_way, entry) {
        for (unsigned i = 0; other != own && i < other->command.use_count; i++) {
            if (other->command.uses[i].memory->root == root)
                return true;
        }
    }
    return ck_memory_pending(root, CK_ENDED);
}
