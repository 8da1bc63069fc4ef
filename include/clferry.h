/* libclferry: memory shared between a host and OpenCL devices, legally and at link speed. */
#ifndef CLFERRY_H
#define CLFERRY_H

#include <clferry/arena.h>
#include <clferry/base.h>
#include <clferry/buffer.h>
#include <clferry/channel.h>
#include <clferry/launch.h>
#include <clferry/link.h>
#include <clferry/memory.h>
#include <clferry/offset.h>
#include <clferry/stream.h>
#include <clferry/transfer.h>

#endif
