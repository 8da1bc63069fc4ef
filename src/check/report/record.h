/* A finding with its stacks put into words, which means the same in any process.
 *
 * It is packed as a row of terminated fields. Each is made harmless as it is packed, so whatever
 * prints or matches a record sees only printable UTF-8. An unknown field is empty, or 0. */
#ifndef CK_RECORD_H
#define CK_RECORD_H

#include "check/report/report.h"
#include "check/report/text.h"

enum { CK_SEVERITY_COUNT = CK_ERROR + 1, CK_MAX_PLACES = 160 };

extern const char *const ck_severity_names[CK_SEVERITY_COUNT];

struct ck_place {
    const char *function, *file, *module;
    uint64_t line, offset;
    const char *source; /* the text of a line of a kernel */
};

struct ck_record_site {
    const char *role, *detail;
    unsigned index; /* in the finding, where some sites may have had no stack */
    unsigned count, culprit;
    struct ck_place places[CK_MAX_PLACES];
};

struct ck_record {
    enum ck_rule rule;
    enum ck_severity severity;
    const char *message, *fix, *kernels[2], *leaked;
    unsigned site_count;
    struct ck_record_site sites[CK_MAX_SITES];
};

/* A record is its head, and then each site followed by its places, innermost first. */
void ck_pack_head(struct ck_text *packed, const struct ck_finding *finding);
void ck_pack_site(struct ck_text *packed, const struct ck_site *site, unsigned index);
void ck_pack_place(struct ck_text *packed, const struct ck_place *place);

/* The record points into `packed`. False if that is damaged. */
bool ck_record_unpack(const char *packed, size_t size, struct ck_record *record);

/* Equal for repeats of a finding, also in other processes. */
uint64_t ck_record_identity(const struct ck_record *record);

uint64_t ck_hash_kernels(const char *const kernels[2]);

/* culprits.c. The first is false for runtimes, system headers, and bindings and stubs of OpenCL. */
bool ck_place_is_own(const struct ck_place *place);
void ck_find_culprits(struct ck_record *record);

/* The innermost place that the program's author can change, or NULL if the site has none at all. */
static inline const struct ck_place *ck_culprit(const struct ck_record_site *site)
{
    return site->count ? &site->places[site->culprit] : NULL;
}

#endif
