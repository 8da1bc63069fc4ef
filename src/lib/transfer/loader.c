/* The only file of the library that names libOpenCL's symbols. */
#include "base/numbers.h"
#include "lib/transfer/link.h"

#define LOADER_ENTRY(name) .name = (name),
const struct fy_driver fy_loader = {FY_DRIVER_CALLS(LOADER_ENTRY).now_ns = fy_now_ns};

cl_int ferry_link_create(cl_command_queue queue, const ferry_link_params *params, ferry_link **out)
{
    return fy_link_create(&fy_loader, queue, params, out);
}
