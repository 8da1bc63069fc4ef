/* The layer as the loader sees it. */
#include "check/intercept/calls.h"

#include "check/core/callbacks.h"
#include "check/detect/detectors.h"
#include "layer/handshake.h"

static cl_icd_dispatch hooks;

#define FOR_HANDLE_TYPES(x, each)                                                                  \
    cl_context:                                                                                    \
    each(x, CK_KIND_CONTEXT), cl_command_queue : each(x, CK_KIND_QUEUE),                           \
                                                 cl_mem : each(x, CK_KIND_MEMORY),                 \
                                                          cl_sampler : each(x, CK_KIND_SAMPLER),   \
                                                                       cl_program                  \
        : each(x, CK_KIND_PROGRAM),                                                                \
          cl_kernel : each(x, CK_KIND_KERNEL),                                                     \
                      cl_event : each(x, CK_KIND_EVENT)
#define ITS_VALUE(x, kind) (x)
#define ITS_KIND(x, kind) (kind)
#define HANDLE(x)                                                                                  \
    {                                                                                              \
        _Generic((x), FOR_HANDLE_TYPES(x, ITS_VALUE), default                                      \
                 : NULL),                                                                          \
            _Generic((x), FOR_HANDLE_TYPES(x, ITS_KIND), default                                   \
                     : CK_KIND_NONE)                                                               \
    }

/* One function has no arguments, which makes its first one empty. */
#define SECOND(a, b, ...) b
#define EXPAND_SECOND(...) SECOND(__VA_ARGS__)
#define IF_EMPTY_ 0, 0
#define FIRST_THREE(a, b, c, ...) HANDLE(EXPAND_SECOND(IF_EMPTY_##a, a, 0)), HANDLE(b), HANDLE(c)
#define HANDLES(...) FIRST_THREE(__VA_ARGS__, 0, 0, 0)

#define WORDS(a, b, c, d, e, f, g)                                                                 \
    (uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), (uintptr_t)(e),                \
        (uintptr_t)(f), (uintptr_t)(g)
#define FOURTEEN(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...)                                    \
    WORDS(EXPAND_SECOND(IF_EMPTY_##a, a, 0), b, c, d, e, f, g), WORDS(h, i, j, k, l, m, n)
#define VALUES(...) FOURTEEN(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
#define GIVEN(arguments)                                                                           \
    &(struct ck_parameters)                                                                        \
    {                                                                                              \
#arguments, (const uintptr_t[])                                                            \
        {                                                                                          \
            VALUES arguments                                                                       \
        }                                                                                          \
    }

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define STATUS(type, name, parameters, arguments)                                                  \
    static type CL_API_CALL checked_##name parameters                                              \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(#name, HANDLES arguments);                                 \
        type result = hooks.name arguments;                                                        \
        ck_leave(outer, result, result ? GIVEN(arguments) : NULL);                                 \
        return result;                                                                             \
    }
#define MAKES(type, name, parameters, arguments)                                                   \
    static type CL_API_CALL checked_##name parameters                                              \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(#name, HANDLES arguments);                                 \
        cl_int status = CL_SUCCESS;                                                                \
        status_out = status_out ? status_out : &status;                                            \
        type result = hooks.name arguments;                                                        \
        ck_leave(outer, result ? CL_SUCCESS : *status_out, result ? NULL : GIVEN(arguments));      \
        return result;                                                                             \
    }
#define OTHER(type, name, parameters, arguments)                                                   \
    static type CL_API_CALL checked_##name parameters                                              \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(#name, HANDLES arguments);                                 \
        type result = hooks.name arguments;                                                        \
        ck_leave(outer, CL_SUCCESS, NULL);                                                         \
        return result;                                                                             \
    }
#define VOID(type, name, parameters, arguments)                                                    \
    static type CL_API_CALL checked_##name parameters                                              \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(#name, HANDLES arguments);                                 \
        hooks.name arguments;                                                                      \
        ck_leave(outer, CL_SUCCESS, NULL);                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "layer/calls.def"
#undef STATUS
#undef MAKES
#undef OTHER
#undef VOID

static const cl_icd_dispatch checked = {
#define STATUS(type, name, parameters, arguments) .name = checked_##name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
};

const char fy_layer_name[] = "clferry check";

static bool started;

const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below)
{
    static void (*const families[])(cl_icd_dispatch *) = {
        ck_hook_contexts, ck_hook_references, ck_hook_memory,   ck_hook_programs,
        ck_hook_binaries, ck_hook_kernels,    ck_hook_launches, ck_hook_transfers,
        ck_hook_maps,     ck_hook_svm,        ck_hook_markers,  ck_hook_events,
        ck_hook_sharing,  ck_hook_extensions};
    started = true;
    ck_driver = *below;
    hooks = ck_driver;
    for (size_t i = 0; i < FY_COUNT(families); i++)
        families[i](&hooks);
    ck_report_open();
    ck_threads_open();
    ck_detectors_start(ck_detectors);
    return &checked;
}

__attribute__((destructor)) static void finish(void)
{
    if (!started || ck_is_locked_here())
        return;
    if (!ck_is_forked_child()) {
        ck_await_late_callbacks();
        ck_lock();
        CK_TELL(finish, ());
        ck_unlock();
    }
    ck_report_close();
}
