#include "layer/handshake.h"
#include "stand_in.h"

const char fy_layer_name[] = "a stand-in for ROCm";
cl_icd_dispatch driver;

const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below)
{
    static cl_icd_dispatch layer;
    layer = driver = *below;
    start_supervisor();
    add_identity(&layer);
    add_pinning(&layer);
    add_maps(&layer);
    return &layer;
}
