#include "check/report/record.h"

#include "check/report/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_FIELD = 4096, LONGEST_FUNCTION = 1024 };

struct reader {
    const char *next, *end;
};

const char *const ck_severity_names[] = {"note", "warning", "error"};

static void pack(struct ck_text *packed, const char *field, size_t most)
{
    ck_text_add_harmless(packed, field ? field : "", most);
    ck_text_add(packed, "", 1);
}

static void pack_number(struct ck_text *packed, uint64_t number)
{
    ck_text_print(packed, "%" PRIu64, number);
    ck_text_add(packed, "", 1);
}

void ck_pack_head(struct ck_text *packed, const struct ck_finding *finding)
{
    pack_number(packed, finding->rule);
    pack_number(packed, finding->severity);
    pack(packed, finding->message, LONGEST_FIELD);
    pack(packed, finding->fix, LONGEST_FIELD);
    pack(packed, finding->kernels[0], LONGEST_FUNCTION);
    pack(packed, finding->kernels[1], LONGEST_FUNCTION);
    pack(packed, finding->leaked, LONGEST_FUNCTION);
}

void ck_pack_site(struct ck_text *packed, const struct ck_site *site, unsigned index)
{
    pack(packed, "site", LONGEST_FIELD);
    pack(packed, site->role, LONGEST_FIELD);
    pack(packed, site->detail, LONGEST_FIELD);
    pack_number(packed, index);
}

void ck_pack_place(struct ck_text *packed, const struct ck_place *place)
{
    pack(packed, "place", LONGEST_FIELD);
    pack(packed, place->function, LONGEST_FUNCTION);
    pack(packed, place->file, LONGEST_FIELD);
    pack(packed, place->module, LONGEST_FIELD);
    pack_number(packed, place->line);
    pack_number(packed, place->offset);
    pack(packed, place->source, LONGEST_FIELD);
}

static const char *unpack(struct reader *reader)
{
    const char *field = reader->next;
    const char *end = memchr(field, '\0', (size_t)(reader->end - field));
    reader->next = end ? end + 1 : reader->end;
    return end ? field : "";
}

static uint64_t unpack_number(struct reader *reader)
{
    return strtoull(unpack(reader), NULL, 10);
}

/* Returns the tag that follows the site's last place. */
static const char *unpack_site(struct reader *reader, struct ck_record_site *site)
{
    site->role = unpack(reader);
    site->detail = unpack(reader);
    site->index = (unsigned)unpack_number(reader);
    site->count = 0;
    for (;;) {
        const char *tag = unpack(reader);
        if (strcmp(tag, "place") != 0)
            return tag;
        struct ck_place place;
        place.function = unpack(reader);
        place.file = unpack(reader);
        place.module = unpack(reader);
        place.line = unpack_number(reader);
        place.offset = unpack_number(reader);
        place.source = unpack(reader);
        if (site->count < CK_MAX_PLACES)
            site->places[site->count++] = place;
    }
}

bool ck_record_unpack(const char *packed, size_t size, struct ck_record *record)
{
    struct reader reader = {packed, packed + size};
    uint64_t rule = unpack_number(&reader);
    uint64_t severity = unpack_number(&reader);
    if (rule >= CK_RULE_COUNT || severity >= CK_SEVERITY_COUNT)
        return false;
    record->rule = (enum ck_rule)rule;
    record->severity = (enum ck_severity)severity;
    record->message = unpack(&reader);
    record->fix = unpack(&reader);
    record->kernels[0] = unpack(&reader);
    record->kernels[1] = unpack(&reader);
    record->leaked = unpack(&reader);
    record->site_count = 0;
    const char *tag = unpack(&reader);
    while (strcmp(tag, "site") == 0 && record->site_count < CK_MAX_SITES)
        tag = unpack_site(&reader, &record->sites[record->site_count++]);
    ck_find_culprits(record);
    return true;
}

/* By line where there is one, so that the copies of an unrolled loop are one site. Generated code
 * moves as it is compiled again, so its addresses say nothing. */
uint64_t ck_record_identity(const struct ck_record *record)
{
    uint64_t hash =
        ck_hash_text((uint64_t)record->rule * CK_SEVERITY_COUNT + record->severity, record->leaked);
    for (unsigned i = 0; i < record->site_count && record->sites[i].index < 2; i++) {
        const struct ck_record_site *site = &record->sites[i];
        hash = ck_hash(hash, &site->index, sizeof site->index);
        for (const struct ck_place *place = ck_culprit(site);
             place && place < site->places + site->count; place++) {
            if (!place->line && !*place->module)
                break;
            hash = ck_hash_text(ck_hash_text(hash, place->function), place->source);
            hash = ck_hash_text(hash, place->line ? place->file : place->module);
            hash = ck_hash(hash, place->line ? &place->line : &place->offset, sizeof(uint64_t));
        }
    }
    return hash;
}

uint64_t ck_hash_kernels(const char *const kernels[2])
{
    return ck_hash_text(ck_hash_text(1, kernels[0] ? kernels[0] : ""),
                        kernels[1] ? kernels[1] : "");
}
