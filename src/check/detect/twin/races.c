/* From the races in a shadow to findings. */
#include "check/detect/twin/verdict.h"

#include <inttypes.h>

enum { MOST_FOR_AN_OBJECT = 3, WARP = 32, WAVEFRONT = 64 };

struct party {
    const struct ck_twin_site *site;
    unsigned manner;
    uint32_t id, watched_group;
};

struct race {
    const struct ck_race *record;
    struct party own, other;
    bool is_local;
    enum ck_severity severity;
};

static unsigned bits_for(uint32_t count)
{
    return count > 1 ? 32 - (unsigned)__builtin_clz(count - 1) : 0;
}

static uint32_t take_bits(uint32_t *stamp, unsigned count)
{
    uint32_t field = *stamp & ((1U << count) - 1);
    *stamp >>= count;
    return field;
}

static uint32_t group_size_of(const struct ck_shadow_head *head)
{
    return head->group_size[0] * head->group_size[1] * head->group_size[2];
}

static struct party party_of(const struct ck_checked_launch *launch, const struct race *race,
                             uint32_t stamp)
{
    const struct ck_twin_text *twin = launch->twin->text;
    const struct ck_shadow_head *head = launch->shadow.head;
    struct party party = {.manner = take_bits(&stamp, CK_MANNER_BITS)};
    size_t touch = take_bits(&stamp, twin->touch_bits);
    party.site = touch - 1 < twin->touch_count ? &twin->sites[twin->touches[touch - 1]] : NULL;
    party.id = take_bits(&stamp, bits_for(group_size_of(head)));
    party.watched_group = race->is_local ? race->record->watched_group
                                         : take_bits(&stamp, bits_for(head->watched_groups));
    return party;
}

static bool is_copy(const struct party *party)
{
    return (party->manner & CK_BY_NARROW_ATOMIC) == CK_BY_COPY;
}

static bool is_in_one_group(const struct race *race)
{
    return race->own.watched_group == race->other.watched_group;
}

static bool is_one_write(const struct race *race)
{
    return race->own.site == race->other.site &&
           (race->own.manner & race->other.manner & CK_BY_WRITING);
}

/* Lockstep orders different instructions only. In a small group, only `volatile` shows that the
 * code was meant for it. */
static bool relies_on_lockstep(const struct race *race, uint32_t group_size)
{
    uint32_t apart = race->own.id ^ race->other.id;
    if (!is_in_one_group(race) || is_one_write(race) || is_copy(&race->own) ||
        is_copy(&race->other))
        return false;
    if (race->own.site->is_volatile || race->other.site->is_volatile)
        return apart < WAVEFRONT;
    return apart < WARP && group_size > WARP;
}

/* OpenCL 1.x has no atomic load, so a loop of exchanges starts from a plain one, and checks it. */
static bool is_guess_for(const struct party *read, const struct party *exchange)
{
    return !read->manner && exchange->site->compares_and_exchanges &&
           read->site->routine == exchange->site->routine;
}

/* Returns whether it is one. The record of a kernel that went astray may hold anything. */
static bool decode(const struct ck_checked_launch *launch, const struct ck_race *record,
                   struct race *race)
{
    const struct ck_twin_text *twin = launch->twin->text;
    if (!record->key || record->object - CK_FIRST_OBJECT >= twin->object_count)
        return false;
    race->record = record;
    race->is_local = twin->objects[record->object - CK_FIRST_OBJECT].space == KF_IN_LOCAL;
    race->own = party_of(launch, race, record->stamp);
    race->other = party_of(launch, race, record->other_stamp);
    if (!race->own.site || !race->other.site || is_guess_for(&race->own, &race->other) ||
        is_guess_for(&race->other, &race->own))
        return false;
    race->severity = ck_severity_if(!relies_on_lockstep(race, group_size_of(launch->shadow.head)));
    if (record->agrees)
        race->severity = CK_NOTE;
    return true;
}

static struct ck_phrase name_party(const struct ck_checked_launch *launch,
                                   const struct party *party)
{
    const struct ck_shadow_head *head = launch->shadow.head;
    uint64_t group = party->watched_group;
    if (group >= (head->watched_groups + 1) / 2)
        group +=
            (uint64_t)head->groups[0] * head->groups[1] * head->groups[2] - head->watched_groups;
    uint64_t of_group[CK_DIMENSIONS];
    uint64_t item[CK_DIMENSIONS];
    uint32_t id = party->id;
    for (size_t i = 0; i < CK_DIMENSIONS; i++) {
        of_group[i] = group % head->groups[i];
        item[i] =
            launch->range.offset[i] + of_group[i] * head->group_size[i] + id % head->group_size[i];
        group /= head->groups[i];
        id /= head->group_size[i];
    }
    struct ck_phrase name;
    struct ck_text text = CK_TEXT_IN(name.text);
    if (is_copy(party))
        ck_text_print(&text, "the asynchronous copy");
    else
        ck_text_print(&text, "work-item (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", item[0], item[1],
                      item[2]);
    ck_text_print(&text, " of group (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", of_group[0],
                  of_group[1], of_group[2]);
    return name;
}

static const char *verb_of(const struct party *party)
{
    if (party->manner & CK_BY_ATOMIC)
        return party->manner & CK_BY_WRITING ? "atomically writes" : "atomically reads";
    return party->manner & CK_BY_WRITING ? "writes" : "reads";
}

CK_LOCKED static void advise(const struct race *race)
{
    const char *flag = race->is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE";
    unsigned own_line = race->own.site->line.number;
    unsigned other_line = race->other.site->line.number;
    if (race->severity == CK_NOTE)
        ck_fix("let one work-item write it, or use an atomic function");
    else if (race->own.manner & race->other.manner & CK_BY_ATOMIC)
        ck_fix("give both memory_scope_device");
    else if (!is_in_one_group(race) && !is_one_write(race))
        ck_fix("no barrier or fence orders work-groups: put @0 and @1 in separate launches, write "
               "to another buffer, or order them by release and acquire at device scope");
    else if (is_copy(&race->own) || is_copy(&race->other))
        ck_fix("put barrier(%s) before the copy, and wait_group_events after it", flag);
    else if (is_one_write(race))
        ck_fix("give each work-item memory of its own, or use an atomic function at @0");
    else if (own_line == other_line)
        ck_fix("put barrier(%s) after each round of @0, and between its read and its write if a "
               "round has both",
               flag);
    else
        ck_fix("put barrier(%s) between @%d and @%d, and in a loop also before the next round",
               flag, own_line > other_line, own_line < other_line);
}

CK_LOCKED static void report(const struct ck_checked_launch *launch, const struct race *race)
{
    static const char *const endings[] = {
        [CK_NOTE] = "with the same value, and nothing orders them",
        [CK_WARNING] = "which works only where the two run in lockstep",
        [CK_ERROR] = "and nothing orders them"};
    struct ck_judged *j = ck_judged_new(launch, race->record->fault);
    if (j->fault.site) {
        ck_identify(j, race->record->object, race->record->offset);
        ck_find(race->is_local ? CK_KERNEL_LOCAL_RACE : CK_KERNEL_GLOBAL_RACE, race->severity,
                "kernel %s %s offset %" PRId64 " of %s, where %s %s, %s", launch->origin.kernel,
                verb_of(&race->own), j->offset, j->name.text,
                is_copy(&race->other)   ? "an asynchronous copy"
                : is_in_one_group(race) ? "another work-item"
                                        : "another work-group",
                verb_of(&race->other), endings[race->severity]);
        ck_at_fault(&j->fault, name_party(launch, &race->own).text);
        ck_at_site(race->other.site, name_party(launch, &race->other).text);
        ck_at_launch_and_object(j);
        advise(race);
    }
    ck_free(j);
}

static bool is_same_pair(const struct race *a, const struct race *b)
{
    return (a->own.site == b->own.site && a->other.site == b->other.site) ||
           (a->own.site == b->other.site && a->other.site == b->own.site);
}

static const struct ck_twin_site *later_site(const struct race *race)
{
    return race->own.site > race->other.site ? race->own.site : race->other.site;
}

/* Where all make one write, the races of its readers only follow from that. */
static unsigned weight_of(const struct race *race)
{
    return 2 * race->severity + is_one_write(race);
}

/* By object, the gravest first, and then in the order of the source. */
static bool comes_before(const struct race *a, const struct race *b)
{
    if (a->record->object != b->record->object)
        return a->record->object < b->record->object;
    return weight_of(a) != weight_of(b) ? weight_of(a) > weight_of(b)
                                        : later_site(a) < later_site(b);
}

static bool involves(const struct race *race, const struct ck_twin_site *const *sites)
{
    while (*sites && *sites != race->own.site && *sites != race->other.site)
        sites++;
    return *sites;
}

/* One missing barrier makes many pairs, so an object has only a few of its gravest reported. */
bool ck_judge_shadow(const struct ck_checked_launch *launch,
                     const struct ck_twin_site *const *wrong)
{
    struct race *races = ck_alloc(CK_RACE_SLOTS * sizeof *races);
    size_t count = 0;
    for (size_t i = 0; i < CK_RACE_SLOTS && launch->shadow.head->watched_groups; i++) {
        struct race race;
        if (!decode(launch, &launch->shadow.head->races[i], &race) || involves(&race, wrong))
            continue;
        size_t at = count++;
        for (; at && comes_before(&race, &races[at - 1]); at--)
            races[at] = races[at - 1];
        races[at] = race;
    }
    bool is_harmful = false;
    for (size_t i = 0, first = 0, reported = 0; i < count; i++) {
        if (races[i].record->object != races[first].record->object) {
            first = i;
            reported = 0;
        }
        bool is_new = weight_of(&races[i]) == weight_of(&races[first]);
        for (size_t earlier = first; earlier < i; earlier++)
            is_new &= !is_same_pair(&races[earlier], &races[i]);
        if (is_new && reported++ < MOST_FOR_AN_OBJECT)
            report(launch, &races[i]);
        is_harmful |= races[i].severity != CK_NOTE;
    }
    ck_free(races);
    return is_harmful;
}
