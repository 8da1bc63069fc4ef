/* Calls OpenCL by name. Built as a program and as a plug-in. */
#include "layer/calls.h"
#include "layer/objects.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#pragma weak clGetExtensionFunctionAddressForPlatform
#pragma weak clSVMAlloc
#pragma weak clCreatePipe
#pragma weak clSetDefaultDeviceCommandQueue

static void use_extensions(cl_platform_id platform)
{
    void *gl = clGetExtensionFunctionAddress("clGetGLObjectInfo");
    void *retain = clGetExtensionFunctionAddressForPlatform(platform, "clRetainDeviceEXT");
    printf("%d\n", gl ? FY_AS_FUNCTION(__typeof__(&clGetGLObjectInfo), gl)(NULL, NULL, NULL) : 1);
    printf("%d\n", FY_AS_FUNCTION(clRetainDeviceEXT_fn, retain)(NULL));
    printf("%p\n", clGetExtensionFunctionAddress("clNoSuchFunction"));
}

static void use_newer_functions(void)
{
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreatePipe(NULL, 0, 4, 4, NULL, &status);
    printf("%d %d %d %d\n", clSVMAlloc(NULL, 0, 4, 0) != NULL, made != NULL, status,
           clSetDefaultDeviceCommandQueue(NULL, NULL, NULL));
}

/* Prints the first platform's name, and then does what the argument says. */
int main(int argc, char **argv)
{
    const char *then = argc > 1 ? argv[1] : "";
    __typeof__(&clGetPlatformInfo) get_info = clGetPlatformInfo;
    if (strcmp(then, "default") == 0)
        get_info = FY_AS_FUNCTION(__typeof__(get_info), dlsym(RTLD_DEFAULT, "clGetPlatformInfo"));
    cl_platform_id platform;
    char name[200];
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        get_info(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) != CL_SUCCESS)
        return 1;
    puts(name);
    if (strcmp(then, "extensions") == 0)
        use_extensions(platform);
    if (strcmp(then, "newer") == 0)
        use_newer_functions();
    fflush(stdout);
    return strcmp(then, "exec") == 0 ? execvp(argv[2], argv + 2) : 0;
}
