/* The same bytes, written again to a part of an object that still has them.
 *
 * Hashing a source costs about as much as sending it. So it is done only while nothing else writes
 * the object, and ever more rarely for a source that keeps changing. */
#include "check/detect/advice/advice.h"

#include "check/core/support/peek.h"
#include "check/detect/host/host.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SLOTS = 256, REPEATS_WORTH_A_NOTE = 8, SAMPLES = 16, SAMPLE_BYTES = 64, CHUNK_BYTES = 4096 };

/* The latest upload to an object. Objects that share a slot only displace each other. */
static struct upload {
    unsigned long object;
    struct fy_region bytes;
    unsigned long writes;         /* of its root, once it was recorded */
    uint64_t sample, hash;        /* zero: not taken */
    unsigned long changes, pause; /* found only by the full hash; uploads until the next one */
    uint64_t least_ns;
    unsigned repeats;
    bool is_reported;
} uploads[SLOTS];

static bool is_upload(const struct ck_command *command)
{
    return !command->host[0].stores && !command->host[0].is_a_use &&
           command->uses[0].writes != CK_NEVER && !command->uses[0].memory->host;
}

static struct upload *slot_of(const struct ck_use *use)
{
    return &uploads[use->view.label.number % SLOTS];
}

/* Of up to `bytes` at every `step` positions. Zero if the memory cannot be read. */
static uint64_t hash_of(const struct fy_region *source, size_t bytes, size_t step)
{
    static char chunk[CHUNK_BYTES];
    uint64_t hash = 1;
    for (size_t position = 0; position < fy_region_bytes(source);) {
        size_t size = fy_min(bytes, source->width - position % source->width);
        if (!ck_peek(chunk, fy_region_box(source, position, 1).offset, size))
            return 0;
        hash = XXH3_64bits_withSeed(chunk, size, hash);
        position += step == bytes ? size : step;
    }
    return hash;
}

void ck_advice_compare_upload(const struct ck_command *command)
{
    if (!is_upload(command))
        return;
    const struct ck_use *use = &command->uses[0];
    const struct fy_region *source = &command->host[0].bytes;
    struct upload *upload = slot_of(use);
    if (upload->object != use->view.label.number)
        *upload = (struct upload){use->view.label.number};
    /* A pending transfer may have yet to fill the source. */
    struct fy_span hull = ck_hull(source);
    bool may_repeat = !upload->is_reported && upload->writes == use->memory->root->writes &&
                      ck_regions_equal(&upload->bytes, &use->bytes) && !ck_svm_at(hull.begin) &&
                      !ck_host_is_in_transfer(hull);
    uint64_t sample =
        may_repeat ? hash_of(source, SAMPLE_BYTES, fy_region_bytes(source) / SAMPLES) : 0;
    uint64_t hash = 0;
    if (upload->pause)
        upload->pause--;
    else if (sample && sample == upload->sample)
        hash = hash_of(source, CHUNK_BYTES, CHUNK_BYTES);
    if (hash && upload->hash && hash != upload->hash)
        upload->pause = 16UL << fy_min(upload->changes++, 20);
    upload->repeats = hash && hash == upload->hash ? upload->repeats + 1 : 0;
    upload->bytes = use->bytes;
    upload->sample = sample;
    upload->hash = hash;
}

void ck_advise_on_upload(const struct ck_command *command, uint64_t ns)
{
    const struct ck_use *use = &command->uses[0];
    struct upload *upload = slot_of(use);
    if (!is_upload(command) || upload->object != use->view.label.number)
        return;
    upload->writes = use->memory->root->writes;
    if (upload->repeats <= 1 || ns < upload->least_ns)
        upload->least_ns = ns;
    if (upload->repeats < REPEATS_WORTH_A_NOTE)
        return;
    upload->is_reported = true;
    ck_find(CK_REPEATED_UPLOAD, CK_NOTE,
            "%s wrote %zu KiB that " CK_LABEL
            " already held, at least %u times in a row; each call took %.3f ms or more%s",
            command->origin.place.call, fy_region_bytes(&use->bytes) / FY_KIB,
            CK_LABEL_OF(use->view.label), upload->repeats, ck_ms((double)upload->least_ns),
            command->blocking ? "" : ", before the transfer itself");
    ck_at_command("enqueued", &command->origin);
    ck_at_creation(&use->view.label);
    ck_fix("move the write at @0 out of the loop, or make it only when the data have changed");
}
