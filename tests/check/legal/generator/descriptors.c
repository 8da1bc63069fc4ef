/* The program needs every descriptor that its limit allows. */
#include "generator.h"

#include <errno.h>
#include <sys/resource.h>

enum { TIGHT_LIMIT = 64, USUAL_LIMIT = 1024 };
static int taken[USUAL_LIMIT];

/* The seed chooses the limit, and whether it could be raised again. */
void limit_descriptors(void)
{
    struct rlimit limit;
    OK(getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = seed % 2 ? USUAL_LIMIT : TIGHT_LIMIT;
    if (seed / 2 % 2)
        limit.rlim_max = limit.rlim_cur;
    OK(setrlimit(RLIMIT_NOFILE, &limit));
}

static int take_all(void)
{
    int count = 0;
    for (int next; (next = dup(STDERR_FILENO)) >= 0; taken[count++] = next)
        REQUIRE(count < USUAL_LIMIT);
    REQUIRE(errno == EMFILE);
    return count;
}

static int give_back(int count)
{
    for (int i = 0; i < count; i++)
        OK(close(taken[i]));
    return count;
}

int spare_descriptors(void)
{
    return give_back(take_all());
}

void without_spare_descriptors(void (*work)(void))
{
    int count = take_all();
    me->has_no_descriptors = true;
    work();
    me->has_no_descriptors = false;
    give_back(count);
}
