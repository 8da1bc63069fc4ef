/* Uses of SIGSEGV and SIGTRAP that print what they see. With the signals claimed, each scene also
 * touches a guarded page and raises a trap wherever it stands, which only the listener may notice.
 */
#include "plain.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
sighandler_t bsd_signal(int number, sighandler_t handler);

enum { LISTENERS_VALUE = 1234 };

static char *self, *listeners_page, *programs_page;
static bool claimed, claim_late;
static volatile sig_atomic_t heard;
static sigjmp_buf escape;

static bool listen_first(int number, siginfo_t *info, void *context)
{
    (void)context;
    bool mine = number == SIGTRAP
                    ? info->si_code == SI_QUEUE && info->si_value.sival_int == LISTENERS_VALUE
                    : info->si_addr == listeners_page &&
                          mprotect(listeners_page, 1, PROT_READ | PROT_WRITE) == 0;
    heard += mine;
    errno = EDOM;
    return mine;
}

static void claim(void)
{
    static const struct ck_shim_listener listener = {.signal = listen_first};
    require_shim()->listen(&listener);
    require_shim()->claim_signals();
    claimed = true;
}

static void touch(char *page)
{
    mprotect(page, 1, PROT_NONE);
    *(volatile char *)page = 1;
}

static void visit_listener(void)
{
    if (claim_late && !claimed)
        claim();
    if (!claimed)
        return;
    int before = heard;
    errno = 0;
    touch(listeners_page);
    pthread_sigqueue(pthread_self(), SIGTRAP, (union sigval){.sival_int = LISTENERS_VALUE});
    REQUIRE(heard == before + 2 && errno == 0);
}

static void show_set(const char *label, const sigset_t *set)
{
    printf("%s:", label);
    for (int number = 1; number < 32; number++)
        if (sigismember(set, number))
            printf(" %d", number);
    printf("\n");
}

static void show_mask(const char *label)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    show_set(label, &mask);
}

static sigset_t set_of(int first, int second)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, first);
    sigaddset(&set, second);
    return set;
}

static void mask(int how, int first, int second)
{
    sigset_t set = set_of(first, second);
    sigset_t old;
    REQUIRE(sigprocmask(how, &set, &old) == 0);
    show_set("was", &old);
}

static void plain_handler(int number)
{
    printf("handler for %d\n", number);
    show_mask("in the handler");
    visit_listener();
    mprotect(programs_page, 1, PROT_READ | PROT_WRITE);
}

static void full_handler(int number, siginfo_t *info, void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("code %d, on the page %d, context %d, stack %d\n", info->si_code,
           info->si_addr == programs_page, context != NULL, stack.ss_flags);
    plain_handler(number);
}

static void jumping_handler(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    siglongjmp(escape, number);
}

static void faulting_handler(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    printf("handler for %d\n", number);
    touch(programs_page);
}

static const char *name_of(sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler};
    return handler == SIG_DFL                    ? "default"
           : handler == SIG_IGN                  ? "ignore"
           : handler == SIG_HOLD                 ? "hold"
           : handler == plain_handler            ? "plain"
           : action.sa_sigaction == full_handler ? "full"
                                                 : "other";
}

static void show_action(int number)
{
    struct sigaction action;
    REQUIRE(__sigaction(number, NULL, &action) == 0);
    printf("%d: %s, flags %x, ", number, name_of(action.sa_handler),
           action.sa_flags & (SA_SIGINFO | SA_RESETHAND | SA_NODEFER | SA_ONSTACK | SA_RESTART));
    show_set("mask", &action.sa_mask);
}

static void install(int number, void (*handler)(int, siginfo_t *, void *), unsigned flags, int also)
{
    struct sigaction action = {.sa_sigaction = handler,
                               .sa_mask = set_of(SIGUSR2, also),
                               .sa_flags = (int)(SA_SIGINFO | flags)};
    struct sigaction old;
    REQUIRE(sigaction(number, &action, &old) == 0);
    printf("replaced %s\n", name_of(old.sa_handler));
    visit_listener();
    show_action(number);
}

static void default_fault(void)
{
    visit_listener();
    touch(programs_page);
}

static void default_trap(void)
{
    visit_listener();
    raise(SIGTRAP);
}

static void flags_and_masks(void)
{
    const unsigned flags[] = {0, SA_NODEFER, SA_RESTART, SA_ONSTACK, SA_RESETHAND};
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18}, NULL) == 0);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        install(SIGSEGV, full_handler, flags[i], i % 2 ? SIGTRAP : SIGINT);
        install(SIGTRAP, full_handler, flags[i], SIGKILL);
        touch(programs_page);
        raise(SIGTRAP);
        show_mask("after");
        show_action(SIGSEGV);
    }
    default_fault();
}

static void older_functions(void)
{
    sighandler_t (*const setters[])(int, sighandler_t) = {signal, bsd_signal, sysv_signal, sigset};
    for (size_t i = 0; i < sizeof setters / sizeof *setters; i++) {
        printf("replaced %s\n", name_of(setters[i](SIGSEGV, plain_handler)));
        visit_listener();
        show_action(SIGSEGV);
        touch(programs_page);
        show_action(SIGSEGV);
    }
    printf("held %s\n", name_of(sigset(SIGSEGV, SIG_HOLD)));
    visit_listener();
    printf("replaced %s\n", name_of(sigset(SIGSEGV, SIG_DFL)));
    printf("refused %d\n", signal(SIGSEGV, SIG_ERR) == SIG_ERR);
}

static void ignored(void)
{
    signal(SIGSEGV, SIG_IGN);
    sigignore(SIGTRAP);
    visit_listener();
    raise(SIGSEGV);
    raise(SIGTRAP);
    printf("still here\n");
    default_fault();
}

static void jump_out(void)
{
    install(SIGSEGV, jumping_handler, 0, SIGINT);
    for (volatile int round = 0; round < 6; round++) {
        if (round == 3)
            mask(SIG_BLOCK, SIGTRAP, SIGHUP);
        if (sigsetjmp(escape, 1) == 0)
            touch(programs_page);
        show_mask("after the jump");
        visit_listener();
    }
    if (sigsetjmp(escape, 0) == 0)
        touch(programs_page);
    show_mask("after a jump that keeps the mask");
    touch(programs_page);
}

static void fault_in_handler(void)
{
    install(SIGSEGV, faulting_handler, 0, SIGINT);
    touch(programs_page);
}

static void fault_while_blocked(void)
{
    install(SIGSEGV, full_handler, 0, SIGINT);
    mask(SIG_BLOCK, SIGSEGV, SIGINT);
    default_fault();
}

// NOLINTNEXTLINE(misc-no-recursion): it is meant to exhaust the stack
static size_t descend(size_t depth)
{
    volatile char frame[1024] = {1};
    return depth == SIZE_MAX ? 0 : descend(depth + 1) + frame[depth % sizeof frame];
}

static void *exhaust_stack(void *unused)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18}, NULL) == 0);
    install(SIGSEGV, jumping_handler, SA_ONSTACK, SIGINT);
    if (sigsetjmp(escape, 1) == 0)
        descend(0);
    printf("recovered\n");
    signal(SIGSEGV, SIG_DFL);
    return (char *)unused + descend(0);
}

static void in_thread(void *(*routine)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, attributes, routine, self) == 0);
    pthread_join(thread, NULL);
}

static void stack_overflow(void)
{
    in_thread(exhaust_stack, NULL);
}

static void *show_thread(void *unused)
{
    visit_listener();
    show_mask("in the thread");
    return unused;
}

static void blocked_threads(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    in_thread(show_thread, &attributes);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    in_thread(show_thread, NULL);
    mask(SIG_UNBLOCK, SIGTRAP, SIGINT);
    in_thread(show_thread, NULL);
    mask(SIG_SETMASK, SIGSTKFLT, SIGINT);
    mask(SIG_BLOCK, SIGSEGV, SIGHUP);
    mask(SIG_UNBLOCK, SIGSTKFLT, SIGHUP);
    show_thread(NULL);
    printf("refused %d\n", pthread_sigmask(99, &all, NULL));
}

static void other_handlers(void)
{
    struct sigaction action = {.sa_handler = plain_handler};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    show_action(SIGUSR1);
    install(SIGHUP, full_handler, 0, SIGSEGV);

    signal(SIGUSR1, plain_handler);
    show_action(SIGUSR1);
    mask(SIG_BLOCK, SIGUSR1, SIGINT);
    sigset_t waiting = set_of(SIGSEGV, SIGHUP);
    raise(SIGUSR1);
    printf("woken %d\n", sigsuspend(&waiting));
    raise(SIGUSR1);
    printf("woken %d\n", ppoll(NULL, 0, NULL, &waiting));
    show_mask("after");
}

static void fault_twice(int number)
{
    touch(programs_page);
    printf("handler for %d survived\n", number);
    touch(programs_page);
}

static void open_page(int number)
{
    (void)number;
    mprotect(programs_page, 1, PROT_READ | PROT_WRITE);
}

static void *fault_in_thread(void *unused)
{
    fault_twice(0);
    return show_thread(unused);
}

/* As in programs whose garbage collector lives on faults. */
static void all_blocked_but_faults(void)
{
    struct sigaction action = {.sa_handler = fault_twice};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigaction(SIGUSR1, &action, NULL);
    show_action(SIGUSR1);
    install(SIGSEGV, jumping_handler, 0, SIGINT);
    if (sigsetjmp(escape, 1) == 0)
        touch(programs_page);
    signal(SIGSEGV, open_page);
    raise(SIGUSR1);

    sigdelset(&action.sa_mask, SIGTRAP);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &action.sa_mask);
    mask(SIG_BLOCK, SIGSEGV, SIGTRAP);
    in_thread(fault_in_thread, &attributes);
}

static void pending(void)
{
    install(SIGTRAP, full_handler, 0, SIGINT);
    mask(SIG_BLOCK, SIGTRAP, SIGSEGV);
    sigset_t set;
    kill(getpid(), SIGSEGV);
    sigpending(&set);
    show_set("pending", &set);
    siginfo_t info;
    int number = sigwaitinfo(&set, &info);
    printf("took %d, from us %d\n", number, info.si_pid == getpid());
    raise(SIGTRAP);
    mask(SIG_UNBLOCK, SIGTRAP, SIGSEGV);
    mask(SIG_BLOCK, SIGTRAP, SIGINT);
    raise(SIGTRAP);
    claimed = claim_late = false; /* a signal that is pending is really blocked */
    sigemptyset(&set);
    printf("woken %d\n", sigsuspend(&set));
}

static void inherited(void)
{
    show_mask("inherited");
    show_action(SIGSEGV);
    show_action(SIGTRAP);
}

static void children(void)
{
    char *words[] = {self, "inherited", "plain", NULL};
    char *no_shim[] = {NULL};
    signal(SIGSEGV, SIG_IGN);
    signal(SIGTRAP, plain_handler);
    mask(SIG_BLOCK, SIGTRAP, SIGINT);
    visit_listener();
    pid_t child;
    REQUIRE(posix_spawn(&child, self, NULL, NULL, words, no_shim) == 0 && wait(NULL) == child);
    REQUIRE(execlp("/no/such/file", "file", NULL) == -1 && errno == ENOENT);
    visit_listener();
    if (vfork() == 0) {
        signal(SIGTRAP, SIG_DFL);
        execle(self, self, "inherited", "plain", NULL, no_shim);
        _exit(1);
    }
    wait(NULL);
    if (fork() == 0) {
        signal(SIGSEGV, plain_handler);
        visit_listener();
        mask(SIG_UNBLOCK, SIGTRAP, SIGHUP);
        touch(programs_page);
        _exit(0);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
    inherited();
    execv(self, words);
    abort();
}

// clang-format off
#define SCENE(name, fatal_signal) {#name, name, fatal_signal}
static const struct {
    const char *name;
    void (*play)(void);
    int fatal_signal;
} scenes[] = {
    SCENE(default_fault, SIGSEGV), SCENE(default_trap, SIGTRAP), SCENE(flags_and_masks, SIGSEGV),
    SCENE(older_functions, 0), SCENE(ignored, SIGSEGV), SCENE(jump_out, SIGSEGV),
    SCENE(fault_in_handler, SIGSEGV), SCENE(fault_while_blocked, SIGSEGV),
    SCENE(stack_overflow, SIGSEGV), SCENE(blocked_threads, 0), SCENE(other_handlers, 0),
    SCENE(all_blocked_but_faults, 0), SCENE(pending, 0), SCENE(inherited, 0), SCENE(children, 0),
};
// clang-format on

/* SCENE plain|claimed|claimed-late. Without arguments, lists the scenes and their exit statuses. */
int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    self = argv[0];
    listeners_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    programs_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    claim_late = argc == 3 && strcmp(argv[2], "claimed-late") == 0;
    if (argc == 3 && strcmp(argv[2], "claimed") == 0)
        claim();
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (argc != 3)
            printf("%s %d\n", scenes[i].name,
                   scenes[i].fatal_signal ? 128 + scenes[i].fatal_signal : 0);
        else if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    }
    return 0;
}
