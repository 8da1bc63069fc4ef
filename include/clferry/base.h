/* Conventions of the whole library, errors and the version.
 *
 * - Functions return OpenCL's codes, and write their outputs only on success. Channels add two
 *   codes, and always say how many messages moved.
 * - Every function may be called from any thread, except that an object must not be destroyed
 *   while another call uses it. A function that blocks must not be called from an OpenCL callback.
 * - Destroying takes NULL. Where it can fail it returns a status, and the object then remains.
 * - Sizes and offsets are in bytes, unless their names say otherwise.
 * - A struct that may grow begins with `struct_size`. Set it to the struct's sizeof; zero stands
 *   for its size in version 0.1, so fields added later are then ignored. In parameters, a zero
 *   field means the default.
 * - The library never prints, exits or aborts.
 */
#ifndef CLFERRY_BASE_H
#define CLFERRY_BASE_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>
#include <stddef.h>
#include <stdint.h>

#define FERRY_VERSION_MAJOR 0
#define FERRY_VERSION_MINOR 1
#define FERRY_VERSION_PATCH 0

#define FERRY_API __attribute__((visibility("default")))
#define FERRY_MUST_CHECK __attribute__((warn_unused_result))

#ifdef __cplusplus
extern "C" {
#endif

/* Why the calling thread's latest failed call failed, with the values at fault. Never NULL.
 * Valid until that thread's next call into the library. */
FERRY_API const char *ferry_last_error(void);

/* The version of the library in use, as "major.minor.patch". */
FERRY_API const char *ferry_version(void);

#ifdef __cplusplus
}
#endif

#endif
