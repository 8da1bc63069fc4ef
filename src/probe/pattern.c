#include "probe/pattern.h"

#include <string.h>

static uint64_t word_at(size_t offset, uint64_t seed)
{
    uint64_t mixed = (offset + seed * 0xd1342543de82ef95) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 29) | 0x0101010101010101;
}

void pattern_fill(void *bytes, size_t size, uint64_t seed)
{
    size_t at = 0;
    for (; size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t word = word_at(at, seed);
        memcpy((char *)bytes + at, &word, sizeof word);
    }
    uint64_t last = word_at(at, seed);
    memcpy((char *)bytes + at, &last, size - at);
}

bool pattern_matches(const void *bytes, size_t size, uint64_t seed)
{
    uint64_t differences = 0;
    size_t at = 0;
    for (; size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        differences |= word ^ word_at(at, seed);
    }
    uint64_t last = word_at(at, seed);
    return differences == 0 && memcmp((const char *)bytes + at, &last, size - at) == 0;
}
