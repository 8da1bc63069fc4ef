/* Built with AddressSanitizer by allocators.sh. An argument names a bug for the sanitizer to find.
 */
#include "plain.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

void __sanitizer_print_stack_trace(void);

static const struct ck_shim *shim;
static struct ck_block lost;
static char *guarded;
static unsigned unmapped;

static void losing(uintptr_t begin, size_t size, enum ck_loss how)
{
    if (how == CK_FREED)
        lost = (struct ck_block){begin, size};
    unmapped += how == CK_UNMAPPED;
}

static bool lift_guard(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    return info->si_addr == guarded && mprotect(guarded, 1, PROT_READ | PROT_WRITE) == 0;
}

static void check_pair(const char *create_name, const char *destroy_name, size_t size)
{
    void *(*create)(size_t);
    void (*destroy)(void *);
    *(void **)&create = dlsym(RTLD_DEFAULT, create_name);
    *(void **)&destroy = dlsym(RTLD_DEFAULT, destroy_name);
    char *pointer = create(size);
    struct ck_block block;
    REQUIRE(shim->find_block((uintptr_t)pointer + size - 1, &block));
    REQUIRE(block.begin == (uintptr_t)pointer && block.size == size);
    shim->mark_block(&block);
    destroy(pointer);
    REQUIRE(lost.begin == block.begin && lost.size == size);
    REQUIRE(!shim->find_block(block.begin, &block));
    lost = (struct ck_block){0};
}

static void *check_all(void *unused)
{
    check_pair("malloc", "free", 13);
    check_pair("malloc", "free", 5 << 20);
    if (dlsym(RTLD_DEFAULT, "_Znwm"))
        check_pair("_Znwm", "_ZdlPv", 300);
    *(volatile char *)guarded = 1;
    __sanitizer_print_stack_trace();
    REQUIRE(unmapped == 0);
    REQUIRE(munmap(guarded, 1) == 0 && unmapped == 1);
    return unused;
}

static void *commit(void *bug)
{
    char *volatile block = malloc(10);
    if (strcmp(bug, "overflow") == 0)
        block[10] = 1;
    if (strcmp(bug, "wild") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    if (strcmp(bug, "leak") != 0)
        free(block);
    if (strcmp(bug, "freed") == 0)
        block[0] = 1;
    block = NULL;
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct ck_shim_listener listener = {.losing = losing, .signal = lift_guard};
    shim = require_shim();
    shim->listen(&listener);
    shim->claim_signals();
    REQUIRE(shim->sees_heap());
    guarded = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, argc > 1 ? commit : check_all, argv[1]) == 0);
    return pthread_join(thread, NULL);
}
