/* The entry points of cl_loader_layers. A layer links handshake.c and defines these two. */
#ifndef FY_LAYER_HANDSHAKE_H
#define FY_LAYER_HANDSHAKE_H

#include "layer/calls.h"

extern const char fy_layer_name[];

/* Called once. Entries that the loader lacks are NULL in `below`. Returns the layer's table. */
const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below);

#endif
