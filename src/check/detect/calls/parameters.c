/* The parameters of a failed call that its status is about, with their values. */
#include "check/detect/calls/calls.h"

#include "check/core/support/bytes.h"
#include "check/core/support/peek.h"
#include "check/report/text.h"
#include "check/source/tokens.h"

#include <inttypes.h>

#define BLAMES(code, names) [-(code)] = (names)
#define OBJECTS "buffer image memobj src_buffer dst_buffer src_image dst_image"

/* By their names in layer/calls.def. */
static const char *const blamed[] = {
    BLAMES(CL_MEM_OBJECT_ALLOCATION_FAILURE, "size"),
    BLAMES(CL_MEM_COPY_OVERLAP, "src_offset dst_offset size src_origin dst_origin region"),
    BLAMES(CL_IMAGE_FORMAT_MISMATCH, "src_image dst_image"),
    BLAMES(CL_IMAGE_FORMAT_NOT_SUPPORTED, "flags image_format"),
    BLAMES(CL_MISALIGNED_SUB_BUFFER_OFFSET, "buffer_create_info"),
    BLAMES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "waits event_list"),
    BLAMES(CL_INVALID_VALUE,
           "name flags map_flags offset src_offset dst_offset size origin region pattern_size ptr "
           "properties count strings num_entries num_events num_devices execution_status "
           "kernel_name command_exec_callback_type buffer_create_info"),
    BLAMES(CL_INVALID_DEVICE_TYPE, "device_type"),
    BLAMES(CL_INVALID_PLATFORM, "platform properties"),
    BLAMES(CL_INVALID_DEVICE, "device devices device_list in_device"),
    BLAMES(CL_INVALID_CONTEXT, "context"),
    BLAMES(CL_INVALID_QUEUE_PROPERTIES, "properties"),
    BLAMES(CL_INVALID_COMMAND_QUEUE, "queue"),
    BLAMES(CL_INVALID_HOST_PTR, "flags host_ptr"),
    BLAMES(CL_INVALID_MEM_OBJECT, OBJECTS " mem_objects arg_index"),
    BLAMES(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format"),
    BLAMES(CL_INVALID_IMAGE_SIZE, "image_desc image_width image_height image_depth"),
    BLAMES(CL_INVALID_SAMPLER, "sampler arg_index"),
    BLAMES(CL_INVALID_BINARY, "binaries"),
    BLAMES(CL_INVALID_BUILD_OPTIONS, "options"),
    BLAMES(CL_INVALID_PROGRAM, "program"),
    BLAMES(CL_INVALID_KERNEL_NAME, "kernel_name"),
    BLAMES(CL_INVALID_KERNEL, "kernel source_kernel"),
    BLAMES(CL_INVALID_ARG_INDEX, "arg_index arg_indx"),
    BLAMES(CL_INVALID_ARG_VALUE, "arg_index arg_value"),
    BLAMES(CL_INVALID_ARG_SIZE, "arg_index arg_size"),
    BLAMES(CL_INVALID_WORK_DIMENSION, "work_dim"),
    BLAMES(CL_INVALID_WORK_GROUP_SIZE, "global_work_size local_work_size"),
    BLAMES(CL_INVALID_WORK_ITEM_SIZE, "local_work_size"),
    BLAMES(CL_INVALID_GLOBAL_OFFSET, "global_work_offset"),
    BLAMES(CL_INVALID_EVENT_WAIT_LIST, "wait_count waits"),
    BLAMES(CL_INVALID_EVENT, "event event_list"),
    BLAMES(CL_INVALID_BUFFER_SIZE, "size buffer_create_info"),
    BLAMES(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size"),
    BLAMES(CL_INVALID_PROPERTY, "properties"),
    BLAMES(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc"),
    BLAMES(CL_INVALID_COMPILER_OPTIONS, "options"),
    BLAMES(CL_INVALID_LINKER_OPTIONS, "options"),
};

struct parameter {
    char name[32];
    uintptr_t value;
};

static const char *name_in_specification(const char *name, bool is_query)
{
    static const char *const names[][2] = {{"queue", "command_queue"},
                                           {"wait_count", "num_events_in_wait_list"},
                                           {"waits", "event_wait_list"},
                                           {"name", "param_name"}};
    for (size_t i = 0; i < FY_COUNT(names); i++) {
        if (strcmp(name, names[i][0]) == 0)
            return names[i][1];
    }
    return is_query && strcmp(name, "size") == 0 ? "param_value_size" : name;
}

static bool add_sizes(struct ck_text *text, uintptr_t address, size_t count)
{
    size_t sizes[CK_DIMENSIONS];
    if (!count || count > CK_DIMENSIONS || !ck_peek(sizes, address, count * sizeof *sizes))
        return false;
    for (size_t i = 0; i < count; i++)
        ck_text_print(text, "%s%zu%s", i ? ", " : "{", sizes[i], i + 1 == count ? "}" : "");
    return true;
}

static void add_value(struct ck_text *text, const struct parameter *parameter, size_t dimensions)
{
    const char *name = parameter->name;
    size_t count = strstr(name, "_work_") ? dimensions : 0;
    if (strstr(name, "origin") || strcmp(name, "region") == 0)
        count = CK_DIMENSIONS;
    else if (strcmp(name, "buffer_create_info") == 0)
        count = 2;
    if (add_sizes(text, parameter->value, count))
        return;
    if (!count && (strstr(name, "size") || strstr(name, "offset") || strstr(name, "num_") ||
                   kf_listed(name, "count wait_count work_dim arg_index arg_indx execution_status "
                                   "image_width image_height image_depth")))
        ck_text_print(text, "%" PRIdPTR, (intptr_t)parameter->value);
    else if (!parameter->value)
        ck_text_print(text, strstr(name, "flags") ? "0" : "NULL");
    else if (kf_listed(name, "kernel_name options"))
        ck_text_print(text, "\"%.80s\"", (const char *)ck_pointer(parameter->value));
    else
        ck_text_print(text, "0x%" PRIxPTR, parameter->value);
}

struct ck_phrase ck_blamed_parameters(cl_int status, const struct ck_parameters *given)
{
    struct ck_phrase result;
    struct ck_text text = CK_TEXT_IN(result.text);
    const char *list = status < 0 && status > -(cl_int)FY_COUNT(blamed) ? blamed[-status] : NULL;
    if (!given || !list)
        return result;
    const char *next = given->names;
    size_t dimensions = 0;
    bool is_query = false;
    for (size_t i = 0; *(next += strspn(next, "(), ")); i++) {
        struct parameter parameter = {.value = given->values[i]};
        size_t size = strcspn(next, ",)");
        memcpy(parameter.name, next, fy_min(size, sizeof parameter.name - 1));
        next += size;
        is_query |= strcmp(parameter.name, "name") == 0;
        dimensions = strcmp(parameter.name, "work_dim") == 0 ? parameter.value : dimensions;
        if (!kf_listed(parameter.name, list))
            continue;
        ck_text_print(&text, "%s%s = ", text.size ? ", " : " for ",
                      name_in_specification(parameter.name, is_query));
        add_value(&text, &parameter, dimensions);
    }
    return result;
}
