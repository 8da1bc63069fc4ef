/* A program that is not linked with OpenCL. */
#include "layer/calls.h"
#include "layer/objects.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#pragma weak clFinish

#define FIND(library, name) FY_AS_FUNCTION(__typeof__(&(name)), dlsym(library, #name))

static int open_library(const char *path, int scope)
{
    /* As programs do that first see whether OpenCL is installed. */
    void *library = dlopen(path, RTLD_NOW | scope);
    if (!library || !FIND(library, clGetPlatformIDs) || dlclose(library) != 0)
        return 1;
    library = dlopen(path, RTLD_NOW | scope);
    void *source = scope == RTLD_GLOBAL ? RTLD_DEFAULT : library;
    cl_platform_id platform;
    char name[200];
    if (FIND(source, clGetPlatformIDs)(1, &platform, NULL) != CL_SUCCESS ||
        FIND(source, clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) !=
            CL_SUCCESS)
        return 1;
    dlerror();
    bool has_svm = FIND(source, clSVMAlloc);
    printf("%s, SVM %d, error %d\n", name, has_svm, dlerror() != NULL);
    printf("global %d\n", FIND(RTLD_DEFAULT, clGetPlatformIDs) != NULL);
    return 0;
}

static int look_for_opencl(void)
{
    void *const scopes[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW)};
    for (size_t i = 0; i < 3; i++) {
        bool found = FIND(scopes[i], clGetPlatformIDs);
        printf("found %d, error %d\n", found, dlerror() != NULL);
    }
    printf("weak %d\n", clFinish != NULL);
    /* These differ if dlsym takes a preloaded library for its caller. */
    printf("next %d\n", dlsym(RTLD_NEXT, "malloc") == dlsym(RTLD_DEFAULT, "malloc"));
    return 0;
}

/* local|global LIBRARY, or plugin LIBRARY [ARGUMENT], or nothing. */
int main(int argc, char **argv)
{
    if (argc < 3)
        return look_for_opencl();
    if (strcmp(argv[1], "plugin") != 0)
        return open_library(argv[2], strcmp(argv[1], "global") == 0 ? RTLD_GLOBAL : RTLD_LOCAL);
    void *plugin = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
    return plugin ? FY_AS_FUNCTION(int (*)(int, char **), dlsym(plugin, "main"))(argc - 2, argv + 2)
                  : 1;
}
