/* Starts the loader, and stacks on it the layers that it did not load, by cl_loader_layers. */
#include "layer/attach.h"
#include "layer/start_notice.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_LAYERS = 32 };

typedef cl_int (*init_with_properties)(cl_uint, const cl_icd_dispatch *, cl_uint *,
                                       const cl_icd_dispatch **, const cl_properties *);
typedef cl_int (*deinit)(void);

union table {
    cl_icd_dispatch calls;
    void *slots[FY_SLOTS];
};

/* The layer above keeps a pointer to the table. */
struct layer {
    union table table;
    deinit finish;
    struct layer *below;
};

void *_Atomic fy_routes[FY_SLOTS];

static union table loader;
static struct layer bottom, layers[MOST_LAYERS];
static struct layer *top = &bottom;
static char first_paths[8 * PATH_MAX]; /* CLFERRY_LAYERS as the program was given it */
static _Thread_local bool building;

/* What cl_khr_icd prescribes for a loader that has no driver. */
static cl_int no_platforms(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    (void)capacity, (void)platforms;
    if (count)
        *count = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}

static void *or_absent(size_t slot, void *function)
{
    if (function)
        return function;
    return slot == FY_SLOT(clGetPlatformIDs) ? FY_AS_ADDRESS(no_platforms)
                                             : FY_AS_ADDRESS(fy_entries[slot].absent);
}

/* For some extensions a loader hands out its own entry point, which lies below our layers. */
static void *through_chain(const char *name, void *function)
{
    const struct fy_entry *entry = function && name ? fy_entry_named(name) : NULL;
    return entry && function == loader.slots[entry - fy_entries] ? FY_AS_ADDRESS(entry->exported)
                                                                 : function;
}

static void *extension(const char *name)
{
    return through_chain(name, loader.calls.clGetExtensionFunctionAddress(name));
}

static void *extension_for_platform(cl_platform_id platform, const char *name)
{
    return through_chain(name,
                         loader.calls.clGetExtensionFunctionAddressForPlatform(platform, name));
}

/* The Khronos loader has entry points for extensions that it does not export. */
static void prepare_for_layers(void)
{
    for (size_t slot = 0; slot < FY_SLOTS; slot++) {
        const struct fy_entry *entry = &fy_entries[slot];
        if (!entry->name || loader.slots[slot] != FY_AS_ADDRESS(entry->absent) ||
            !(strstr(entry->name, "KHR") || strstr(entry->name, "EXT")))
            continue;
        void *function = loader.calls.clGetExtensionFunctionAddress(entry->name);
        if (function && function != FY_AS_ADDRESS(entry->exported))
            loader.slots[slot] = function;
    }
    bottom.table = loader;
    bottom.table.calls.clGetExtensionFunctionAddress = extension;
    bottom.table.calls.clGetExtensionFunctionAddressForPlatform = extension_for_platform;
}

static void finish_layers(void)
{
    for (const struct layer *layer = top; layer; layer = layer->below)
        if (layer->finish)
            layer->finish();
}

/* Returns what is wrong, or NULL. */
static const char *shake_hands(void *library, struct layer *layer)
{
    fy_dlsym look_up = fy_real_dlsym();
    void *get_info = look_up(library, "clGetLayerInfo");
    void *init = look_up(library, "clInitLayer");
    void *newer_init = look_up(library, "clInitLayerWithProperties");
    if (!get_info || (!init && !newer_init))
        return "it lacks clGetLayerInfo or clInitLayer";
    cl_layer_api_version version = 0;
    if (FY_AS_FUNCTION(pfn_clGetLayerInfo, get_info)(CL_LAYER_API_VERSION, sizeof version, &version,
                                                     NULL) != CL_SUCCESS ||
        version != CL_LAYER_API_VERSION_100)
        return "its CL_LAYER_API_VERSION is not 100";

    const cl_icd_dispatch *target = &top->table.calls;
    const cl_icd_dispatch *own = NULL;
    cl_uint count = 0;
    cl_int status = init ? FY_AS_FUNCTION(pfn_clInitLayer, init)(FY_SLOTS, target, &count, &own)
                         : FY_AS_FUNCTION(init_with_properties, newer_init)(FY_SLOTS, target,
                                                                            &count, &own, NULL);
    if (status != CL_SUCCESS || !own)
        return "its initialisation failed";
    layer->below = top;
    memcpy(&layer->table, own, (count < FY_SLOTS ? count : FY_SLOTS) * sizeof(void *));
    for (size_t slot = 0; slot < FY_SLOTS; slot++)
        if (!layer->table.slots[slot])
            layer->table.slots[slot] = top->table.slots[slot];
    if (!init)
        layer->finish = FY_AS_FUNCTION(deinit, look_up(library, "clDeinitLayer"));
    return NULL;
}

static void complain(const char *path, const char *fault)
{
    const char *const words[] = {"clferry: the layer ", path, " was not loaded: ", fault, "\n"};
    struct iovec parts[sizeof words / sizeof *words];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    if (writev(STDERR_FILENO, parts, sizeof words / sizeof *words) < 0)
        return; /* there is nowhere else to say it */
}

static void add_layer(const char *path)
{
    if (dlopen(path, RTLD_LAZY | RTLD_NOLOAD))
        return;
    if (top == &bottom)
        prepare_for_layers();
    struct layer *layer = top == &bottom ? layers : top + 1;
    bool has_room = layer < layers + MOST_LAYERS;
    void *library = has_room ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    const char *fault = !has_room ? "there are more than 32"
                        : library ? shake_hands(library, layer)
                                  : dlerror();
    if (!fault) {
        top = layer;
        return;
    }
    complain(path, fault);
    if (strstr(path, "libclferry-check.so"))
        fy_note_unfollowed();
    if (library)
        dlclose(library);
}

/* A program may clear its environment before its first OpenCL call. */
__attribute__((constructor)) static void remember_paths(void)
{
    const char *paths = secure_getenv("CLFERRY_LAYERS");
    if (paths && strlen(paths) < sizeof first_paths)
        stpcpy(first_paths, paths);
}

static void add_layers(void)
{
    static char path[PATH_MAX];
    const char *rest = secure_getenv("CLFERRY_LAYERS");
    for (rest = rest ? rest : first_paths; *rest; rest += *rest == ':') {
        size_t length = strcspn(rest, ":");
        snprintf(path, sizeof path, "%.*s", (int)length, rest);
        rest += length;
        if (length)
            add_layer(path);
    }
}

/* ocl-icd cuts OPENCL_LAYERS up in place, and children would inherit only its first entry. */
static void start_loader(void)
{
    char *variable = getenv("OPENCL_LAYERS");
    size_t length = variable ? strlen(variable) : 0;
    cl_uint count;
    fy_start_notice *notice;
    *(void **)&notice = fy_real_dlsym()(RTLD_DEFAULT, FY_START_NOTICE_SYMBOL);
    if (notice)
        notice(true);
    loader.calls.clGetPlatformIDs(0, NULL, &count);
    if (notice)
        notice(false);
    for (size_t i = 0; i < length; i++)
        if (variable[i] == '\0')
            variable[i] = ':';
}

/* Not a library of wrappers, whose calls to them are the program's. */
static bool is_loader_or_driver(const struct fy_object *object)
{
    void *symbol = fy_object_symbol(object, "clIcdGetPlatformIDsKHR", fy_real_dlsym());
    return fy_is_loader(object) || fy_object_contains(object, (uintptr_t)symbol);
}

static void build(void)
{
    building = true;
    for (size_t slot = 0; slot < FY_SLOTS; slot++)
        if (fy_entries[slot].name)
            loader.slots[slot] = or_absent(slot, fy_loader_entry(fy_entries[slot].name));
    struct fy_object home;
    if (fy_object_at((uintptr_t)loader.calls.clGetPlatformIDs, &home) && is_loader_or_driver(&home))
        fy_rebind_to_itself(&home);
    start_loader();
    add_layers();

    const union table *first = top == &bottom ? &loader : &top->table;
    for (size_t slot = 0; slot < FY_SLOTS; slot++)
        atomic_store_explicit(&fy_routes[slot], first->slots[slot], memory_order_release);
    const struct layer *finishing = top;
    while (finishing && !finishing->finish)
        finishing = finishing->below;
    if (finishing)
        atexit(finish_layers);
    building = false;
}

static void *find(size_t slot, uintptr_t return_address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *name = fy_entries[slot].name;
    struct fy_object caller = {.path = ""};
    fy_object_at(return_address, &caller);
    void *near = fy_object_symbol(&caller, name, fy_real_dlsym());
    /* A driver's constructor may call its own functions before we can rebind them. */
    if (building)
        return fy_object_contains(&caller, (uintptr_t)near) ? near : loader.slots[slot];
    if (!fy_loader_choose(near))
        return or_absent(slot, near ? near : fy_symbol_elsewhere(name, fy_real_dlsym()));
    pthread_once(&once, build);
    return fy_routes[slot];
}

void *fy_route_find(size_t slot, uintptr_t caller)
{
    int saved_errno = errno;
    void *function = find(slot, caller);
    dlerror();
    errno = saved_errno;
    return function;
}
