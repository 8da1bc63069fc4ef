/* A client of the installed library, which sends a word to the first device and reads it back. */
#include <clferry.h>
#include <string.h>

int main(void)
{
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(8, platforms, &count);
    for (cl_uint i = 0; i < count && i < 8 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);

    const char word[] = "ferry";
    char back[sizeof word] = "";
    ferry_link *link = NULL;
    cl_mem buffer;
    int failed = ferry_link_create(queue, NULL, &link) ||
                 ferry_mem_alloc(link, sizeof word, &buffer) ||
                 ferry_write(link, buffer, CL_TRUE, 0, sizeof word, word, 0, NULL, NULL) ||
                 ferry_read(link, buffer, CL_TRUE, 0, sizeof word, back, 0, NULL, NULL);
    ferry_link_destroy(link);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return failed || strcmp(word, back) != 0;
}
