/* Reading bytes that no command has given a value. */
#include "check/detect/order/order.h"

#include "check/core/model/blind_spots.h"

/* The undefined end of what a kernel reads, if that is too much to be padding. */
static struct fy_span undefined_end(const struct ck_command *command, const struct ck_use *use)
{
    enum { LARGEST_USUAL_GROUP = 256 };
    const struct ck_spans *defined = &use->memory->root->defined;
    struct fy_span end = use->counted;
    if (!use->is_counted)
        return (struct fy_span){0, 0};
    for (unsigned i = 0; i < defined->count; i++) {
        if (fy_spans_meet(defined->at[i], end))
            end.begin = fy_min(defined->at[i].end, end.end);
    }
    size_t element = command->kernel->signature->params[use->argument].type_bytes;
    size_t size = end.end - end.begin;
    bool is_padding =
        size / element <= LARGEST_USUAL_GROUP || size < end.begin - use->counted.begin;
    return is_padding ? (struct fy_span){0, 0} : end;
}

CK_LOCKED static void judge_undefined(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_memory *root = use->memory->root;
    bool read_back = root->discarded.stack && command->host_count && use->reads && !use->writes;
    if ((!use->reads_first && !read_back) || ck_blind_spots.order)
        return;
    struct fy_span bytes = use->is_counted ? use->counted : ck_hull(&use->bytes);
    if (root->defined.count && fy_span_holds(root->defined.at[0], bytes))
        return;
    bool is_whole = fy_span_is_empty(ck_spans_find(&root->defined, bytes));
    if (!is_whole)
        bytes = undefined_end(command, use);
    if (fy_span_is_empty(bytes))
        return;
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *other = &command->uses[i];
        if (other != use && other->memory->root == root && other->writes)
            return;
    }
    ck_find(CK_UNDEFINED_CONTENTS_USED, ck_severity_if(use->reads_first && is_whole),
            "%s reads " CK_BYTES " of " CK_LABEL ", which %s", ck_actor(&command->origin, use).text,
            CK_BYTES_OF(bytes, use->view.extent.begin), CK_LABEL_OF(use->view.label),
            root->discarded.stack ? "a migration left undefined" : "nothing has given a value");
    ck_at_command("enqueued", &command->origin);
    ck_at_access(&use->read, false);
    if (root->discarded.stack)
        ck_at("migrated", root->discarded);
    ck_at_creation(&use->view.label);
    ck_fix("fill or write %s",
           is_whole ? "it before @0" : "all of it before @0: sizes count bytes, not elements");
}

void ck_judge_undefined_contents(const struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    if ((action != CK_ACTION_LAUNCH && action != CK_ACTION_TRANSFER) || ck_blind_spots.commands)
        return;
    for (unsigned i = 0; i < command->use_count; i++)
        judge_undefined(command, &command->uses[i]);
}
