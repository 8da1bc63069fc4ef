/* JNI and JVMTI are tables of functions whose positions their specifications fix, so a build needs
 * no JDK. */
#include "check/report/java.h"

#include "base/numbers.h"
#include "check/report/table.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

enum { MOST_FRAMES = 16 };
/* Before version 16 a "critical" native function may run while its thread counts as in Java. */
enum { JVMTI_17 = 0x30110000, JNI_1_8 = 0x10008 };
enum { CAN_GET_SOURCE_FILE_NAME = 1 << 11, CAN_GET_LINE_NUMBERS = 1 << 12 };

enum position {
    GET_ENV = 6,           /* of a JavaVM */
    DELETE_LOCAL_REF = 23, /* of a JNIEnv */
    DEALLOCATE = 46,
    GET_CLASS_SIGNATURE = 47,
    GET_SOURCE_FILE_NAME = 49,
    GET_METHOD_NAME = 63,
    GET_METHOD_DECLARING_CLASS = 64,
    GET_LINE_NUMBER_TABLE = 69,
    GET_STACK_TRACE = 103,
    ADD_CAPABILITIES = 141,
};

typedef void (*const *const *interface)(void);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the last arguments are types */
#define CALL(self, position, ...) ((int32_t(*)(interface, __VA_ARGS__))(*(self))[position])

struct frame {
    void *method;
    int64_t location;
};

struct line {
    int64_t start;
    int32_t number;
};

static interface machine, tools;
static struct ck_table calls_by_frame;

void ck_java_open(void)
{
    int32_t (*find_machines)(interface *, int32_t, int32_t *);
    *(void **)&find_machines = dlsym(RTLD_DEFAULT, "JNI_GetCreatedJavaVMs");
    int32_t count = 0;
    if (find_machines && (find_machines(&machine, 1, &count) != 0 || count == 0))
        machine = NULL;
}

static void open_tools(void)
{
    const uint32_t wanted[4] = {CAN_GET_SOURCE_FILE_NAME | CAN_GET_LINE_NUMBERS};
    interface found = NULL;
    if (CALL(machine, GET_ENV, interface *, int32_t)(machine, &found, JVMTI_17) == 0 &&
        CALL(found, ADD_CAPABILITIES, const void *)(found, wanted) == 0)
        tools = found;
}

static void give_back(void *memory)
{
    CALL(tools, DEALLOCATE, void *)(tools, memory);
}

/* 0 for a native method, and for one that was compiled without lines. */
static uintptr_t line_of(struct frame frame)
{
    int32_t count = 0;
    struct line *lines = NULL;
    if (CALL(tools, GET_LINE_NUMBER_TABLE, void *, int32_t *, struct line **)(tools, frame.method,
                                                                              &count, &lines) != 0)
        return 0;
    struct line best = {-1, 0};
    for (int32_t i = 0; i < count; i++) {
        if (lines[i].start <= frame.location && lines[i].start > best.start)
            best = lines[i];
    }
    give_back(lines);
    return (uintptr_t)best.number;
}

/* From "Lcom/acme/Solver;", "Solver.java" and "step". */
static const struct ck_module *describe(const char *signature, const char *file, const char *method)
{
    const char *class = signature + 1;
    size_t class_size = strcspn(class, ";");
    const char *slash = strrchr(class, '/');
    struct ck_module *module =
        ck_keep(sizeof *module + 2 * class_size + strlen(file) + strlen(method) + 3);
    if (!module)
        return NULL;
    char *function = mempcpy(module->path, class, slash ? (size_t)(slash + 1 - class) : 0);
    function = stpcpy(function, file) + 1;
    stpcpy(stpcpy(mempcpy(function, class, class_size), "."), method);
    for (char *next = function; (next = strchr(next, '/'));)
        *next = '.';
    module->function = function;
    return module;
}

static const struct ck_module *module_of(interface thread, void *method)
{
    void *class = NULL;
    if (CALL(tools, GET_METHOD_DECLARING_CLASS, void *, void **)(tools, method, &class) != 0)
        return NULL;
    char *signature = NULL;
    char *file = NULL;
    char *name = NULL;
    CALL(tools, GET_CLASS_SIGNATURE, void *, char **, char **)(tools, class, &signature, NULL);
    CALL(tools, GET_SOURCE_FILE_NAME, void *, char **)(tools, class, &file);
    CALL(tools, GET_METHOD_NAME, void *, char **, char **, char **)
    (tools, method, &name, NULL, NULL);
    const struct ck_module *module =
        signature && file && name ? describe(signature, file, name) : NULL;
    give_back(signature);
    give_back(file);
    give_back(name);
    ((void (*)(interface, void *))(*thread)[DELETE_LOCAL_REF])(thread, class);
    return module;
}

static const struct ck_call *call_of(interface thread, struct frame frame)
{
    uint64_t hash = ck_hash(0, &frame, sizeof frame);
    struct ck_call *call = ck_table_find(&calls_by_frame, hash);
    if (call || ck_pool_is_half_spent())
        return call;
    call = ck_keep(sizeof *call);
    if (!call)
        return NULL;
    call->address = line_of(frame);
    call->module = call->address ? module_of(thread, frame.method) : NULL;
    return ck_table_add(&calls_by_frame, hash, call);
}

unsigned ck_java_calls(struct ck_call *calls, unsigned most)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    interface thread = NULL;
    if (!machine || CALL(machine, GET_ENV, interface *, int32_t)(machine, &thread, JNI_1_8) != 0)
        return 0;
    pthread_once(&once, open_tools);
    struct frame frames[MOST_FRAMES];
    int32_t depth = 0;
    if (!tools || CALL(tools, GET_STACK_TRACE, void *, int32_t, int32_t, struct frame *,
                       int32_t *)(tools, NULL, 0, MOST_FRAMES, frames, &depth) != 0)
        return 0;
    unsigned count = 0;
    for (int32_t i = 0; i < depth && count < most; i++) {
        const struct ck_call *call = call_of(thread, frames[i]);
        if (call && call->module)
            calls[count++] = *call;
    }
    return count;
}
