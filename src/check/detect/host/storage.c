#include "check/detect/host/storage.h"

#include "check/core/support/peek.h"
#include "check/detect/host/claims.h"
#include "check/detect/host/variables.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_SCOPES = 8 };

struct ck_scopes {
    unsigned count;
    struct ck_scope at[MAX_SCOPES];
};

static _Thread_local struct {
    struct fy_span stack;
    struct ck_scopes *scopes;
} this_thread;

struct fy_span ck_this_stack(void)
{
    return this_thread.stack;
}

void ck_mark_block(uintptr_t address)
{
    struct ck_block block;
    if (ck_find_block(address, &block))
        ck_shim->mark_block(&block);
}

static bool is_on_this_stack(uintptr_t address)
{
    struct fy_span *stack = &this_thread.stack;
    pthread_attr_t attributes;
    if (!stack->end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *low;
        size_t size;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
        *stack = (struct fy_span){(uintptr_t)low, (uintptr_t)low + size};
    }
    return stack->begin <= address && address < stack->end;
}

static bool is_mapped(uintptr_t begin, uintptr_t end)
{
    begin -= begin % FY_PAGE_BYTES;
    return syscall(SYS_msync, begin, end - begin, MS_ASYNC) == 0;
}

static void find_unmapped(struct fy_span span, struct ck_host_object *object)
{
    uintptr_t good = fy_round_up(span.begin + 1, FY_PAGE_BYTES);
    /* A device's addresses need not be mapped for the host at all. */
    if (span.end <= good || is_mapped(span.begin, span.end) || !is_mapped(span.begin, good))
        return;
    for (size_t step = (size_t)1 << 46; step >= FY_PAGE_BYTES; step /= 2) {
        if (good + step < span.end && is_mapped(span.begin, good + step))
            good += step;
    }
    *object = (struct ck_host_object){CK_HOST_PAGES, good};
}

/* Only in a program that was built with AddressSanitizer. */
static void find_poison(struct fy_span span, struct ck_host_object *object)
{
    static void *(*_Atomic first_poisoned)(void *begin, size_t size);
    static atomic_bool looked;
    if (!atomic_exchange(&looked, true)) {
        void *(*found)(void *, size_t);
        *(void **)&found = dlsym(RTLD_DEFAULT, "__asan_region_is_poisoned");
        dlerror();
        first_poisoned = found;
    }
    void *(*query)(void *, size_t) = first_poisoned;
    void *poisoned = query ? query(ck_pointer(span.begin), span.end - span.begin) : NULL;
    if ((uintptr_t)poisoned > span.begin)
        *object = (struct ck_host_object){CK_HOST_VARIABLE, (uintptr_t)poisoned};
}

static bool points_to_block_of_its_size(struct fy_span span)
{
    uintptr_t value;
    struct ck_block block;
    size_t size = span.end - span.begin;
    return size > 2 * sizeof value && span.begin % sizeof value == 0 &&
           ck_peek(&value, span.begin, sizeof value) && value != span.begin &&
           ck_find_block(value, &block) && block.begin == value && block.size == size;
}

struct ck_host_object ck_host_object_at(struct fy_span span)
{
    struct ck_host_object object = {CK_HOST_UNKNOWN};
    struct ck_block block;
    struct ck_frame frame;
    uintptr_t end;
    if (ck_find_block(span.begin, &block))
        object = (struct ck_host_object){CK_HOST_HEAP, block.begin + block.size};
    else if (is_on_this_stack(span.begin) && ck_frame_containing(span.begin, &frame))
        object = (struct ck_host_object){CK_HOST_STACK, (uintptr_t)frame.return_slot};
    else if (ck_variable_at(span.begin, &end))
        object = (struct ck_host_object){CK_HOST_VARIABLE, end};
    else
        find_unmapped(span, &object);
    if (object.storage != CK_HOST_HEAP)
        find_poison(span, &object);
    /* In a block of just that size, such a word is more likely a pointer in a list. */
    if (object.storage == CK_HOST_STACK || (object.storage && span.end != object.end))
        object.is_pointer = points_to_block_of_its_size(span);
    return object;
}

static pthread_key_t thread_end;

static void forget_scopes(void *scopes)
{
    this_thread.scopes = NULL;
    ck_free(scopes);
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&thread_end, forget_scopes);
}

uint64_t ck_scope_of(struct fy_span span)
{
    static _Atomic uint64_t numbers;
    struct ck_frame frame;
    if (!is_on_this_stack(span.begin) || !ck_frame_containing(span.begin, &frame))
        return 0;
    if (!this_thread.scopes) {
        this_thread.scopes = CK_NEW(struct ck_scopes);
        pthread_setspecific(thread_end, this_thread.scopes);
    }
    struct ck_scopes *scopes = this_thread.scopes;
    span.end = fy_min(span.end, (uintptr_t)frame.return_slot);
    for (struct ck_scope *scope = scopes->at; scope < scopes->at + scopes->count; scope++) {
        if (scope->frame.return_slot == frame.return_slot) {
            scope->span = (struct fy_span){fy_min(span.begin, scope->span.begin),
                                           fy_max(span.end, scope->span.end)};
            return scope->number;
        }
    }
    scopes->count -= scopes->count == MAX_SCOPES;
    scopes->at[scopes->count] = (struct ck_scope){++numbers, span, frame};
    return scopes->at[scopes->count++].number;
}

__attribute__((no_sanitize("address", "thread"))) static bool
has_ended(const struct ck_scope *scope, uintptr_t live)
{
    uintptr_t slot = (uintptr_t)scope->frame.return_slot;
    if (*scope->frame.return_slot != scope->frame.return_address)
        return true;
    if (live <= slot || live >= this_thread.stack.end)
        return false;
    /* A coroutine or a signal handler may have its stack in a local variable of an outer frame.
     * Ruling that out is slow, and needless if nothing is at stake. */
    ck_lock();
    bool matters = ck_is_claimed(scope->span);
    ck_unlock();
    return !matters || ck_frames_lead_to(slot, live, ck_shim->stack_base());
}

bool ck_thread_has_scopes(void)
{
    return this_thread.scopes && this_thread.scopes->count;
}

bool ck_scope_take_ended(uintptr_t live, struct ck_scope *ended)
{
    struct ck_scopes *scopes = this_thread.scopes;
    for (unsigned i = 0; scopes && i < scopes->count; i++) {
        *ended = scopes->at[i];
        if (has_ended(ended, live)) {
            scopes->at[i] = scopes->at[--scopes->count];
            return true;
        }
    }
    return false;
}
