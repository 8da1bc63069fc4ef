#include "reporter.h"

#include "check/report/options.h"
#include "check/report/report.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static void *guarded;

__attribute__((destructor)) static void close_report(void)
{
    ck_report_close();
}

static void count_call(void)
{
    ck_report_open();
    ck_tally->calls++;
}

const struct ck_stack *reporter_call(void)
{
    count_call();
    ck_tally->commands++;
    return CK_STACK_HERE();
}

void reporter_error(const struct ck_stack *earlier, const char *kernel)
{
    count_call();
    char message[256];
    snprintf(message, sizeof message, "kernel %s ran too soon", kernel);
    ck_report(&(struct ck_finding){CK_UNORDERED_COMMANDS,
                                   CK_ERROR,
                                   message,
                                   "order @0 after @1, not @3",
                                   {kernel},
                                   {{"launched", CK_STACK_HERE(), "queue #2"},
                                    {"enqueued", earlier, "queue #1"},
                                    {"left out", NULL}}});
}

void reporter_warning(const struct ck_stack *earlier)
{
    count_call();
    ck_report(&(struct ck_finding){CK_RELEASED_WHILE_MAPPED, CK_WARNING, "still mapped", "unmap it",
                                   .sites = {{"released", CK_STACK_HERE()}, {"mapped", earlier}}});
}

void reporter_note(bool of_failure)
{
    count_call();
    ck_report(&(struct ck_finding){of_failure ? CK_CALL_FAILED : CK_POLL_AS_SYNC, CK_NOTE, "legal",
                                   .sites = {{"seen", ck_stack_unwound()}}});
}

void reporter_error_nowhere(void)
{
    count_call();
    ck_report(&(struct ck_finding){CK_STALE_HANDLE, CK_ERROR, "with no site", "none"});
}

void reporter_leak(const char *noun, unsigned count)
{
    count_call();
    ck_report(&(struct ck_finding){CK_OBJECT_LEAKED, CK_NOTE, "never released",
                                   .sites = {{"created", CK_STACK_HERE()}}, .leaked = noun,
                                   .repeats = count - 1});
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    ck_report(&(struct ck_finding){CK_READ_DEST_IN_FLIGHT, CK_ERROR, "read too soon",
                                   "wait before @0",
                                   .sites = {{"host read", ck_stack_interrupted(context, false)}}});
    mprotect(guarded, (size_t)getpagesize(), PROT_READ | PROT_WRITE);
}

void reporter_guard(void *page)
{
    count_call();
    size_t page_bytes = (size_t)getpagesize();
#ifdef CLFERRY_SANITIZED
    size_t bytes = 16 * page_bytes;
#else
    size_t bytes = 6144 + getauxval(AT_MINSIGSTKSZ) + MINSIGSTKSZ * !getauxval(AT_MINSIGSTKSZ);
#endif
    char *stack =
        mmap(NULL, page_bytes + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    guarded = page;
    if (mprotect(stack, page_bytes, PROT_NONE) != 0 ||
        sigaltstack(&(stack_t){.ss_sp = stack + page_bytes, .ss_size = bytes}, NULL) != 0 ||
        sigaction(SIGSEGV, &action, NULL) != 0 || mprotect(page, page_bytes, PROT_NONE) != 0)
        abort();
}

void reporter_set_limits(void)
{
    count_call();
    ck_tally->watchable = 8;
    ck_tally->watched = 2;
    ck_tally->limits = CK_WATCHPOINTS_REFUSED | CK_HISTORY_DROPPED;
}

void reporter_in_kernel(const char *file)
{
    static char endless[100000];
    memset(endless, 'x', sizeof endless - 1);
    count_call();
    const struct ck_kernel_frame frames[] = {
        {"load", *file ? file : NULL, "\t  return in[x];\t/* {0} \033[2J */\r\nnext line", 3},
        {"blur", *file ? file : NULL, endless, 14}};
    ck_report(&(struct ck_finding){CK_KERNEL_OUT_OF_BOUNDS,
                                   CK_ERROR,
                                   "too far",
                                   "test x before @0",
                                   {"blur"},
                                   {{"kernel read", ck_stack_in_kernel(frames, 2), "work-item 7"},
                                    {"enqueued", CK_STACK_HERE()},
                                    {"called", ck_stack_in_kernel(frames + 1, 1)}}});
    ck_tally->launches += 5;
    ck_tally->launches_checked += 2;
    ck_tally->kernels_checked += ck_wants_kernel("blur");
    ck_tally->kernels_unchecked[CK_UNCHECKED_BY_OPTION] += !ck_wants_kernel("blur");
    ck_tally->kernels_unchecked[CK_UNCHECKED_NO_SOURCE]++;
}
