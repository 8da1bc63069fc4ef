#include "check/detect/host/claims.h"

#include "check/detect/host/watch/placement.h"

CK_LOCKED static void become_idle(struct ck_exposed *exposed)
{
    struct ck_memory *root = exposed->root;
    if (!ck_object_is_alive(&root->object)) {
        ck_tripwires_clear(&exposed->tripwires);
        if (root->wrapper)
            ck_host_buffer_deleted(ck_host_buffer_of(root));
    } else if (exposed->renew_when_idle) {
        exposed->renew_when_idle = false;
        ck_watch_root(root, NULL);
    }
}

CK_LOCKED static void check_again(struct ck_reminder *reminder)
{
    struct ck_exposed *exposed = CK_OWNER(reminder, struct ck_exposed, idle);
    ck_await_idle(exposed);
    ck_unref(exposed->root);
}

void ck_await_idle(struct ck_exposed *exposed)
{
    if (exposed->idle.set)
        return;
    const struct ck_origin *pending = ck_memory_pending(exposed->root, CK_POLLED);
    if (!pending) {
        become_idle(exposed);
        return;
    }
    ck_ref(exposed->root);
    exposed->idle.run = check_again;
    ck_remind(&exposed->idle, pending->moment);
}

CK_LOCKED static void finalise(void *exposed)
{
    ck_tripwires_clear(&((struct ck_exposed *)exposed)->tripwires);
}

CK_LOCKED static void died(void *exposed)
{
    ck_await_idle(exposed);
}

static const struct ck_state_class exposed_class = {sizeof(struct ck_exposed), finalise, died};

struct ck_exposed *ck_exposed_of(struct ck_memory *root)
{
    struct ck_exposed *exposed = ck_state_of(&root->object.states, &exposed_class);
    exposed->root = root;
    return exposed;
}

struct ck_exposed *ck_exposed_find(const struct ck_memory *root)
{
    return ck_state_find(root->object.states, &exposed_class);
}

void ck_clear_root_tripwires(const struct ck_memory *root)
{
    struct ck_exposed *exposed = ck_exposed_find(root);
    if (exposed)
        ck_tripwires_clear(&exposed->tripwires);
}
