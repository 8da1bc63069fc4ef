#include "generator.h"

/* SplitMix64 */
static uint64_t next(void)
{
    uint64_t x = me->random += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

/* Each episode has a sequence of its own, so that it can be run alone. */
void seed_episode(void)
{
    me->random = seed;
    me->random = next() + (uint64_t)me->number;
    me->random = next() + me->episode_number;
    me->random = next();
}

size_t below(size_t limit)
{
    return next() % limit;
}

bool one_in(size_t n)
{
    return below(n) == 0;
}

void randomise(uint8_t *bytes, size_t size)
{
    uint32_t state = (uint32_t)next();
    for (size_t i = 0; i < size; i++)
        bytes[i] = (state + (uint32_t)i * 0x9e3779b1) >> 24;
}

size_t random_size(void)
{
    if (one_in(24))
        return one_in(3) ? LARGEST : GROUP * (1 + below(LARGEST / GROUP));
    if (one_in(2))
        return PAGE * (1 + below(5));
    return GROUP * (1 + below(one_in(2) ? 16 : 3 * PAGE / GROUP));
}

struct rows random_range(size_t size)
{
    size_t unit = size % PAGE == 0 && one_in(2) ? PAGE : 1;
    size_t offset = one_in(2) ? 0 : below(size / unit) * unit;
    size_t length = one_in(2) ? size - offset : (1 + below((size - offset) / unit)) * unit;
    return (struct rows){offset, length, 1, length};
}
