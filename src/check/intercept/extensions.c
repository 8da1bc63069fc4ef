/* Looking up extension functions: those that are not wrapped become blind spots. */
#include "check/intercept/extensions.h"

#include "check/core/model/blind_spots.h"

static struct looked_up {
    const char *name;
    const void *platform;
    ck_function real;
    struct looked_up *next;
} * looked_up;

ck_function ck_real_function(const void *handle)
{
    const char *name = ck_here().call;
    ck_function real = NULL;
    ck_lock();
    const struct ck_object *object = ck_object_find(handle);
    const struct ck_context *context = object ? (const struct ck_context *)object->context : NULL;
    for (const struct looked_up *entry = looked_up; entry; entry = entry->next) {
        if ((!real || (context && entry->platform == context->platform)) &&
            strcmp(entry->name, name) == 0)
            real = entry->real;
    }
    ck_unlock();
    return real;
}

static void remember(const char *name, cl_platform_id platform, void *real)
{
    ck_lock();
    struct looked_up *entry = looked_up;
    while (entry && (entry->name != name || entry->platform != platform))
        entry = entry->next;
    if (!entry) {
        entry = CK_NEW(struct looked_up);
        *entry = (struct looked_up){name, platform, .next = looked_up};
        memcpy(&entry->real, &real, sizeof real);
        looked_up = entry;
    }
    ck_unlock();
}

/* Of cl_khr_command_buffer, on the platform's first device that has it; or 0. */
static cl_version command_buffer_revision(cl_platform_id platform)
{
    cl_device_id devices[16];
    cl_uint count = 0;
    cl_version revision = 0;
    ck_driver.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, FY_COUNT(devices), devices, &count);
    for (cl_uint i = 0; !revision && i < fy_min(count, FY_COUNT(devices)); i++) {
        size_t size = 0;
        ck_driver.clGetDeviceInfo(devices[i], CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &size);
        cl_name_version *extensions = ck_alloc(size);
        ck_driver.clGetDeviceInfo(devices[i], CL_DEVICE_EXTENSIONS_WITH_VERSION, size, extensions,
                                  NULL);
        for (size_t j = 0; j < size / sizeof *extensions; j++) {
            if (strcmp(extensions[j].name, "cl_khr_command_buffer") == 0)
                revision = extensions[j].version;
        }
        ck_free(extensions);
    }
    return revision;
}

static ck_function wrapper_for(const struct ck_extension *extension, cl_platform_id platform)
{
    if (!extension->older_wrapper)
        return extension->wrapper;
    cl_version revision = platform ? command_buffer_revision(platform) : 0;
    if (!revision)
        return NULL;
    return revision < CL_MAKE_VERSION(0, 9, 5) ? extension->older_wrapper : extension->wrapper;
}

static const struct ck_extension *modelled(const char *name)
{
    const struct ck_extension *const tables[] = {
        ck_vendor_functions, ck_usm_functions, ck_semaphore_functions, ck_command_buffer_functions,
        ck_recording_functions};
    for (size_t i = 0; i < FY_COUNT(tables); i++) {
        for (const struct ck_extension *extension = tables[i]; extension->name; extension++) {
            if (strcmp(name, extension->name) == 0)
                return extension;
        }
    }
    return NULL;
}

/* For these the loader returns its own entry point, which leads through the layers. */
static bool is_in_dispatch_table(const char *name)
{
    static const char *const names[] = {
#define STATUS(type, name, parameters, arguments) #name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
    };
    for (size_t i = 0; i < FY_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

void ck_lose_order(const char *cause)
{
    if (ck_blind_spots.order)
        return;
    CK_TELL(blind_spot_found, (CK_BLIND_TO_ORDER, cause));
    ck_blind_spots.order = true;
    ck_tally->limits |= CK_ORDER_INCOMPLETE;
}

CK_LOCKED static void lose_arguments(const char *cause)
{
    if (ck_blind_spots.arguments)
        return;
    ck_blind_spots.arguments = true;
    ck_tally->limits |= CK_ARGUMENTS_INCOMPLETE;
    CK_TELL(blind_spot_found, (CK_BLIND_TO_ARGUMENTS, cause));
}

static void note_blind_spot(const char *name)
{
    bool enqueues = strstr(name, "Enqueue");
    ck_lock();
    ck_blind_spots.objects |= enqueues || strstr(name, "Create") || strstr(name, "Import");
    ck_blind_spots.allocations |= strstr(name, "Alloc") != NULL;
    if (enqueues || strstr(name, "Wait") || strstr(name, "Blocking") ||
        strstr(name, "clCommand") == name)
        ck_lose_order(name);
    if (strstr(name, "SetKernel") || strstr(name, "KernelArg") || strstr(name, "MutableCommand"))
        lose_arguments(name);
    ck_unlock();
}

static void *substitute(cl_platform_id platform, const char *name, void *found)
{
    if (!found || !name || strstr(name, "clGet") == name || is_in_dispatch_table(name))
        return found;
    const struct ck_extension *extension = modelled(name);
    ck_function wrapper = extension ? wrapper_for(extension, platform) : NULL;
    if (wrapper) {
        remember(extension->name, platform, found);
        memcpy(&found, &wrapper, sizeof found);
    } else {
        note_blind_spot(name);
    }
    return found;
}

static void *CL_API_CALL look_up(const char *name)
{
    return substitute(NULL, name, ck_driver.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL look_up_for_platform(cl_platform_id platform, const char *name)
{
    return substitute(platform, name,
                      ck_driver.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void ck_hook_extensions(cl_icd_dispatch *hooks)
{
    hooks->clGetExtensionFunctionAddress = look_up;
    hooks->clGetExtensionFunctionAddressForPlatform = look_up_for_platform;
}
