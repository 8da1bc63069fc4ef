#include "generator.h"

#include <dlfcn.h>

struct driver driver;

static bool leave_out_if(bool reason, const char *what)
{
    if (reason)
        printf("not generated here: %s\n", what);
    return reason;
}

void study_driver(bool has_threads)
{
    cl_command_queue_properties properties = 0;
    char version[128];
    OK(clGetDeviceInfo(dev, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, sizeof properties, &properties,
                       NULL));
    OK(clGetDeviceInfo(dev, CL_DRIVER_VERSION, sizeof version, version, NULL));
    driver.out_of_order = !leave_out_if(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                        "out-of-order queues");
    /* It can deadlock when one waiting thread takes up the task that another has handed over. */
    driver.out_of_order &= !leave_out_if(platform_is("Intel") && has_threads,
                                         "out-of-order queues that several threads wait for");
    driver.coarse_svm = !leave_out_if(!has_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), "SVM");
    driver.fine_svm = !leave_out_if(!has_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER), "fine-grain SVM");
    driver.refuses_concurrent_svm = leave_out_if(platform_is("NVIDIA") && has_threads,
                                                 "threads that allocate and free SVM at once");
    driver.releases_deadlock = leave_out_if(platform_is("NVIDIA") && has_threads,
                                            "a release while other threads have commands running");

    bool old_rusticl = platform_is("rusticl") && strtol(version, NULL, 10) < 25;
    driver.flush_hides_commands = leave_out_if(
        old_rusticl, "trust in clFinish or a blocking call once the queue may have been flushed");
    driver.waiting_locks_queue = leave_out_if(old_rusticl, "user events on a shared queue");
    driver.cannot_unmap_early = leave_out_if(old_rusticl, "an unmap before its map has ended");
    driver.drops_resized_mappings =
        leave_out_if(platform_is("NVIDIA"),
                     "a map of another size at the offset of an unmap that has not ended");
    driver.statuses_lag = leave_out_if(platform_is("rusticl") || platform_is("NVIDIA"),
                                       "the status of a command that only its queue puts first");
    driver.listed_statuses_lag = leave_out_if(
        platform_is("NVIDIA"), "the status of a command of the same queue in a wait list");
    driver.ends_empty_commands_early = leave_out_if(
        platform_is("NVIDIA"), "a map or unmap that moves nothing, behind unfinished commands");
    driver.deletes_late = leave_out_if(platform_is("Intel"), "a wait for a destructor callback");
    driver.maps_are_transfers = leave_out_if(platform_is("AMD"), "the type of a map's event");

    bool has_sanitizer = dlsym(RTLD_DEFAULT, "__tsan_init");
    driver.forbids_libc_threads = leave_out_if(has_sanitizer, "threads that the C library starts");
    driver.delays_signals = leave_out_if(has_sanitizer, "asynchronous signals");
    fflush(stdout);
}
