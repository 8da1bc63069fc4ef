#include "check/model/host_memory.h"

#include "check/model/model.h"
#include "check/support/peek.h"

/* Of each stretch that the host writes. */
enum { SCANNED_BYTES = 1 << 20, SCANNED_FOR_HEAP_BYTES = 256 };

static void forget(struct ck_memory *root, struct ck_span span)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < root->link_count; i++) {
        size_t offset = root->links[i].offset;
        if (!ck_spans_meet(span, (struct ck_span){offset, offset + sizeof(uintptr_t)}))
            root->links[kept++] = root->links[i];
    }
    root->link_count = kept;
}

/* One for each allocation is enough. */
static void add(struct ck_memory *root, struct ck_link link)
{
    const struct ck_svm *target = ck_live_svm_at(link.address);
    if ((!target && !link.to_heap) || root->link_count == CK_MAX_LINKS)
        return;
    link.to_heap = !target;
    for (unsigned i = 0; i < root->link_count; i++) {
        if (target ? root->links[i].address - target->range.begin <
                         target->range.end - target->range.begin
                   : root->links[i].to_heap)
            return;
    }
    root->links = ck_resize(root->links, (root->link_count + 1) * sizeof link);
    root->links[root->link_count++] = link;
}

void ck_links_scan(struct ck_memory *root, struct ck_span span, uintptr_t contents)
{
    forget(root, span);
    const struct ck_svm *lowest = ck_ranges_first(&ck_svm_allocations, 0, UINTPTR_MAX);
    if (!contents || !lowest || root->view.type == CK_IMAGE)
        return;
    uintptr_t low = lowest->range.begin;
    uintptr_t spread = ck_svm_allocations.root->last_end_below - low;
    bool seeks_heap = root->svm && span.end - span.begin <= SCANNED_FOR_HEAP_BYTES;
    uintptr_t words[128];
    size_t end = fy_min(span.end, span.begin + SCANNED_BYTES);
    for (size_t at = fy_round_up(span.begin, sizeof *words); at < end; at += sizeof words) {
        size_t count = fy_min(end - at, sizeof words) / sizeof *words;
        if (!ck_peek(words, contents + (at - span.begin), count * sizeof *words))
            return;
        for (size_t i = 0; i < count; i++) {
            bool to_heap = seeks_heap && ck_observer.is_heap(words[i]);
            if (to_heap || words[i] - low < spread)
                add(root, (struct ck_link){at + i * sizeof *words, words[i], to_heap});
        }
    }
}

void ck_links_copy(struct ck_memory *to, struct ck_span span, const struct ck_memory *from,
                   size_t from_offset)
{
    forget(to, span);
    for (unsigned i = 0; to != from && i < from->link_count; i++) {
        struct ck_link link = from->links[i];
        if (link.offset - from_offset < span.end - span.begin) {
            link.offset += span.begin - from_offset;
            add(to, link);
        }
    }
}

void ck_links_doubt(struct ck_memory *root)
{
    for (unsigned i = 0; i < root->link_count; i++)
        root->links[i].doubtful = true;
}
