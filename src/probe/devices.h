/* The machine's OpenCL devices, and what each says about its memory. */
#ifndef PROBE_DEVICES_H
#define PROBE_DEVICES_H

#include <clferry.h>
#include <stdbool.h>

enum { MOST_DEVICES = 64, DEVICE_TEXT_BYTES = 256 };

/* Texts are printable ASCII, whatever the driver returned. */
struct device {
    unsigned index;
    cl_platform_id platform;
    cl_device_id id;
    char name[DEVICE_TEXT_BYTES];
    char platform_name[DEVICE_TEXT_BYTES];
    char version[DEVICE_TEXT_BYTES];
    char driver_version[DEVICE_TEXT_BYTES];
    cl_device_type type;
    cl_ulong global_bytes;
    cl_ulong max_buffer_bytes;
    cl_uint base_alignment_bits;
    cl_bool host_unified;
    cl_device_svm_capabilities svm;
    cl_command_queue_properties queue_properties;
};

struct device_list {
    struct device items[MOST_DEVICES];
    unsigned count;
};

void devices_find(struct device_list *list);

/* `choice` is an index, or part of the device's or its platform's name in any letter case, or
 * "gpu" or "cpu" for a type. */
bool device_matches(const struct device *device, const char *choice);

/* The first match, or NULL. With no choice, the first GPU or else the first device. */
const struct device *devices_pick(const struct device_list *list, const char *choice);

const char *device_type_name(const struct device *device);
bool device_has_extension(const struct device *device, const char *extension);

/* A context of one device, a queue and a link. */
struct connection {
    cl_context context;
    cl_command_queue queue;
    ferry_link *link;
};

/* Failures are described by ferry_last_error. */
cl_int connection_open(const struct device *device, cl_command_queue_properties properties,
                       const ferry_link_params *params, struct connection *out);
void connection_close(struct connection *connection);

/* Builds the source's kernel named k. */
cl_int connection_build_kernel(const struct connection *connection, const char *source,
                               cl_kernel *out);

#endif
