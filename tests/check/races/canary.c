/* Races in instrumented code, to show that the sanitizer still sees that from behind the shim. */
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

static volatile int counter;
static atomic_bool has_counted;

static void *count(void *unused)
{
    counter++;
    atomic_store_explicit(&has_counted, 1, memory_order_relaxed);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, count, NULL))
        return 1;
    while (!atomic_load_explicit(&has_counted, memory_order_relaxed))
        continue;
    count(NULL);
    return pthread_join(thread, NULL);
}
