/* Building the caller's handler into a back end's kernels. */
#include "lib/channel/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char kernels_source[] = {
#include "kernels.cl.inc"
};

static cl_int explain_build(const ferry_channel *channel, cl_program program, cl_int status)
{
    const struct fy_driver *cl = channel->cl;
    cl_device_id device = channel->link->device->id;
    size_t bytes = 0;
    cl->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log)
        return FY_OUT_OF_MEMORY();
    cl->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    /* Warnings could crowd the cause out of the message. */
    const char *first = strstr(log, "error");
    while (first && first > log && first[-1] != '\n')
        first--;
    fy_error_set("the build failed with %s: %s", fy_status_name(status), first ? first : log);
    free(log);
    return status;
}

static cl_int make_kernel(ferry_channel *channel, cl_program program, const char *name,
                          cl_kernel *out)
{
    cl_int status;
    *out = channel->cl->clCreateKernel(program, name, &status);
    return fy_check(status, "clCreateKernel");
}

static cl_int build(ferry_channel *channel, cl_program program, const char *our_options,
                    const char *their_options)
{
    char *options;
    if (asprintf(&options, "%s %s", our_options, their_options ? their_options : "") < 0)
        return FY_OUT_OF_MEMORY();
    cl_int status =
        channel->cl->clBuildProgram(program, 1, &channel->link->device->id, options, NULL, NULL);
    free(options);
    return status == CL_SUCCESS ? status : explain_build(channel, program, status);
}

static cl_int create_program(const ferry_channel *channel, const char *source, size_t group,
                             cl_program *out)
{
    const struct {
        const char *name;
        size_t value;
    } constants[] = {
        {"MESSAGE_BYTES", channel->messages.item_bytes},
        {"REPLY_BYTES", channel->replies.item_bytes},
        {"LETTER_WORDS", fy_letter_words(channel, &channel->messages)},
        {"ANSWER_WORDS", fy_letter_words(channel, &channel->replies)},
        {"GROUP", group},
        {"ARGUMENT_BYTES", FY_ARGUMENT_BYTES},
        {"HEAD", FY_WORD_HEAD},
        {"STOP", FY_WORD_STOP},
        {"LETTER", FY_WORD_LETTER},
        {"DONE", FY_WORD_DONE},
        {"ENDED", FY_WORD_ENDED},
        {"ANSWER", FY_WORD_ANSWER},
        {"CONTROL_WORDS", FY_CONTROL_WORDS},
    };
    char definitions[64 * FY_COUNT(constants)] = "\n\n";
    for (size_t i = 0; i < FY_COUNT(constants); i++) {
        size_t length = strlen(definitions);
        snprintf(definitions + length, sizeof definitions - length, "#define FERRY_%s %zu\n",
                 constants[i].name, constants[i].value);
    }
    /* The caller's text comes first, so that the log has its line numbers. */
    const char *texts[] = {source, definitions, kernels_source};
    cl_int status;
    *out = channel->cl->clCreateProgramWithSource(channel->link->context, FY_COUNT(texts), texts,
                                                  NULL, &status);
    return fy_check(status, "clCreateProgramWithSource");
}

cl_int fy_channel_build(ferry_channel *channel, const ferry_channel_params *params,
                        const char *options, size_t group, const char *name,
                        const char *single_name)
{
    struct fy_attempt *way = &channel->way;
    cl_program program;
    FY_TRY(create_program(channel, params->source, group, &program));
    cl_int status = build(channel, program, options, params->build_options);
    if (status == CL_SUCCESS)
        status = make_kernel(channel, program, name, &way->kernel);
    if (status == CL_SUCCESS && single_name)
        status = make_kernel(channel, program, single_name, &way->single_kernel);
    channel->cl->clReleaseProgram(program);
    FY_TRY(status);

    size_t most;
    FY_TRY(FY_CALL(channel->cl, clGetKernelWorkGroupInfo, way->kernel, channel->link->device->id,
                   CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    way->group = fy_clamp(most, 1, group);
    return CL_SUCCESS;
}

cl_int fy_channel_set_common(ferry_channel *channel, cl_kernel kernel, cl_ulong number)
{
    FY_TRY(FY_CALL(channel->cl, clSetKernelArg, kernel, 2, sizeof number, &number));
    FY_TRY(FY_CALL(channel->cl, clSetKernelArg, kernel, 3, sizeof(cl_mem), &channel->data));
    return FY_CALL(channel->cl, clSetKernelArg, kernel, 4, sizeof(cl_uint), &channel->testing);
}
