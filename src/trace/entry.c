/* The layer as the loader sees it. */
#include "trace/trace.h"

#include "check/report/symbols.h"
#include "layer/handshake.h"

const char fy_layer_name[] = "clferry trace";

cl_icd_dispatch tr_below;
pthread_mutex_t tr_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static cl_icd_dispatch hooks;

static void note(struct tr_passage *passage, enum tr_work work, bool waits)
{
    passage->command.call.work = (uint8_t)work;
    passage->command.call.waits = waits;
}

static size_t volume(const size_t *region)
{
    return region[0] * region[1] * region[2];
}

static void note_launch(struct tr_passage *passage, cl_kernel kernel, cl_uint dimensions,
                        const size_t *global)
{
    passage->command.kernel = tr_kernel_number(kernel);
    passage->command.call.amount = global != NULL;
    for (cl_uint i = 0; global && i < dimensions; i++)
        passage->command.call.amount *= global[i];
}

static void note_map(struct tr_passage *passage, const void *pointer, size_t bytes)
{
    passage->command.call.amount = bytes;
    tr_mapped(pointer, bytes);
}

static void note_creation(struct tr_passage *passage, cl_mem_flags flags, size_t bytes)
{
    passage->command.call.amount = bytes;
    note(passage, flags & CL_MEM_COPY_HOST_PTR ? TR_CREATION : TR_NO_WORK, false);
}

static void note_buffer(struct tr_passage *passage, cl_mem buffer, cl_mem_flags flags, size_t bytes)
{
    tr_object_created(buffer, bytes, NULL);
    note_creation(passage, flags, bytes);
}

static void note_image(struct tr_passage *passage, cl_mem image, cl_mem_flags flags, cl_mem parent)
{
    tr_image_created(image, parent);
    note_creation(passage, flags, tr_object_bytes(image));
}

static size_t bytes_of_all(const cl_mem *objects, cl_uint count)
{
    size_t bytes = 0;
    for (cl_uint i = 0; i < count; i++)
        bytes += tr_object_bytes(objects[i]);
    return bytes;
}

static void release_all(void *const *pointers, cl_uint count)
{
    for (cl_uint i = 0; pointers && i < count; i++)
        tr_object_released(pointers[i]);
}

static void begin(struct tr_passage *passage)
{
    struct tr_call *call = &passage->command.call;
    call->begin_ns = fy_now_ns();
    if (!call->waits && call->work != TR_BUILD)
        return;
    pthread_mutex_lock(&tr_lock);
    call->site = tr_site_number(passage->stack);
    tr_write(TR_ENTERED, &call->record, sizeof *call);
    pthread_mutex_unlock(&tr_lock);
}

static bool returned(struct tr_passage *passage, cl_int status)
{
    passage->command.call.end_ns = fy_now_ns();
    passage->command.call.status = status;
    return status == CL_SUCCESS;
}

static void end(struct tr_passage *passage)
{
    struct tr_call *call = &passage->command.call;
    pthread_mutex_lock(&tr_lock);
    call->record.thread = tr_this_thread();
    call->site = tr_site_number(passage->stack);
    tr_write_call(call);
    pthread_mutex_unlock(&tr_lock);
    if (passage->event)
        tr_close_command(passage);
    if (call->waits)
        tr_sweep(false);
}

#include "trace/meanings.def"

#define SECOND(a, b, ...) b
#define IF_DEFINED(...) SECOND(__VA_ARGS__, (void)0, 0)
#define PASS(name, calling, status)                                                                \
    struct tr_passage passage = {.command.call.function = TR_##name, .stack = CK_STACK_HERE()};    \
    IF_DEFINED(BEFORE_##name);                                                                     \
    begin(&passage);                                                                               \
    calling;                                                                                       \
    if (returned(&passage, status))                                                                \
        IF_DEFINED(AFTER_##name);                                                                  \
    end(&passage)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define RETURNS(type, name, parameters, arguments, status)                                         \
    static type CL_API_CALL traced_##name parameters                                               \
    {                                                                                              \
        PASS(name, type result = hooks.name arguments, status);                                    \
        return result;                                                                             \
    }
#define STATUS(...) RETURNS(__VA_ARGS__, result)
#define OTHER(...) RETURNS(__VA_ARGS__, CL_SUCCESS)
#define MAKES(type, name, parameters, arguments)                                                   \
    static type CL_API_CALL traced_##name parameters                                               \
    {                                                                                              \
        cl_int status = CL_SUCCESS;                                                                \
        status_out = status_out ? status_out : &status;                                            \
        PASS(name, type result = hooks.name arguments, result ? CL_SUCCESS : *status_out);         \
        return result;                                                                             \
    }
#define VOID(type, name, parameters, arguments)                                                    \
    static type CL_API_CALL traced_##name parameters                                               \
    {                                                                                              \
        PASS(name, hooks.name arguments, CL_SUCCESS);                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "layer/calls.def"
#undef STATUS
#undef MAKES
#undef OTHER
#undef VOID

static const cl_icd_dispatch traced = {
#define STATUS(type, name, parameters, arguments) .name = traced_##name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
};

/* The parent's other threads may have been changing the tables, so they are left as they are. */
static void start_afresh_in_child(void)
{
    tr_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    tr_spool_forget();
    tr_names_forget();
    tr_queues_forget();
    tr_commands_forget();
    tr_memory_forget();
}

const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below)
{
    hooks = tr_below = *below;
    if (!tr_spool_find() || pthread_atfork(NULL, NULL, start_afresh_in_child) != 0)
        return &hooks;
    ck_symbols_open();
    tr_hook_queues(&hooks);
    tr_hook_events(&hooks);
    return &traced;
}
