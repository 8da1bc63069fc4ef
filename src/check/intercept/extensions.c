/* Extension functions come straight from the driver, so they are wrapped when they are looked up,
 * or else counted as blind spots. */
#include "check/intercept/calls.h"

#include "check/model/model.h"

typedef void (*function)(void);

/* The driver's own, which differs from platform to platform. */
static function real_function(cl_context context, const char *name)
{
    size_t size = 0;
    cl_platform_id platform = NULL;
    if (ck_driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &size) != CL_SUCCESS ||
        !size)
        return NULL;
    cl_device_id *devices = ck_alloc(size);
    ck_driver.clGetContextInfo(context, CL_CONTEXT_DEVICES, size, devices, NULL);
    ck_driver.clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                              NULL);
    ck_free(devices);
    function found;
    *(void **)&found = ck_driver.clGetExtensionFunctionAddressForPlatform(platform, name);
    return found;
}

static void *leave_with(void *made, enum ck_runner outer, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    ck_leave(outer, status);
    return made;
}

static cl_mem CL_API_CALL create_buffer_nv(cl_context context, cl_mem_flags flags,
                                           cl_bitfield nv_flags, size_t size, void *host,
                                           cl_int *status_out)
{
    typedef cl_mem(CL_API_CALL * type)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *,
                                       cl_int *);
    enum ck_runner outer = CK_ENTER("clCreateBufferNV", {context, CK_KIND_CONTEXT});
    type real = (type)real_function(context, ck_here().call);
    cl_int status = CL_INVALID_CONTEXT;
    struct ck_memory_request request = {context, flags, host, size};
    ck_memory_requested(&request);
    cl_mem buffer = real ? real(context, flags, nv_flags, size, host, &status) : NULL;
    ck_memory_created(&request, buffer);
    return leave_with(buffer, outer, status, status_out);
}

static cl_command_queue CL_API_CALL create_queue_khr(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *properties,
                                                     cl_int *status_out)
{
    typedef cl_command_queue(CL_API_CALL * type)(cl_context, cl_device_id,
                                                 const cl_queue_properties *, cl_int *);
    enum ck_runner outer =
        CK_ENTER("clCreateCommandQueueWithPropertiesKHR", {context, CK_KIND_CONTEXT});
    type real = (type)real_function(context, ck_here().call);
    cl_int status = CL_INVALID_CONTEXT;
    ck_may_block();
    cl_command_queue queue = real ? real(context, device, properties, &status) : NULL;
    ck_queue_created(queue, context, device, properties);
    return leave_with(queue, outer, status, status_out);
}

static const struct {
    const char *name;
    function wrapper;
} modelled[] = {
    {"clCreateBufferNV", (function)create_buffer_nv},
    {"clCreateCommandQueueWithPropertiesKHR", (function)create_queue_khr},
};

/* For these the loader returns its own entry point, which leads through the layers. */
static const char *const in_dispatch_table[] = {
#define STATUS(type, name, parameters, arguments) #name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
};

static void note_blind_spot(const char *name)
{
    bool orders = strstr(name, "Enqueue") || strstr(name, "Wait") || strstr(name, "Blocking");
    ck_lock();
    ck_blind_spots.objects |= orders || strstr(name, "Create") || strstr(name, "Import");
    ck_blind_spots.allocations |= strstr(name, "Alloc") != NULL;
    if (orders && !ck_blind_spots.order) {
        ck_watch_pause((struct ck_moment){0});
        ck_blind_spots.order = true;
        ck_tally->limits |= CK_ORDER_INCOMPLETE;
        ck_judge_extension(name, ck_here());
    }
    ck_unlock();
}

static void *substitute(const char *name, void *found)
{
    for (size_t i = 0; found && i < FY_COUNT(modelled); i++) {
        if (strcmp(name, modelled[i].name) == 0) {
            memcpy(&found, &modelled[i].wrapper, sizeof found);
            return found;
        }
    }
    for (size_t i = 0; found && i < FY_COUNT(in_dispatch_table); i++) {
        if (strcmp(name, in_dispatch_table[i]) == 0)
            return found;
    }
    if (found)
        note_blind_spot(name);
    return found;
}

static void *CL_API_CALL look_up(const char *name)
{
    return substitute(name, ck_driver.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL look_up_for_platform(cl_platform_id platform, const char *name)
{
    return substitute(name, ck_driver.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void ck_hook_extensions(cl_icd_dispatch *hooks)
{
    hooks->clGetExtensionFunctionAddress = look_up;
    hooks->clGetExtensionFunctionAddressForPlatform = look_up_for_platform;
}
