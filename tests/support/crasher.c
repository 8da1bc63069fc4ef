/* Crashes in the driver or in its own code, for the test of with_remote.sh.
 * usage: crasher driver|own [LINE_TO_PRINT_FIRST] */
#include "probe/devices.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
    static struct device_list list;
    devices_find(&list);
    printf("attempt\n%s\n", argc > 2 ? argv[2] : "");
    fflush(stdout);
    volatile char *nowhere = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc > 1 && strcmp(argv[1], "driver") == 0)
        return clGetDeviceInfo(list.items[0].id, CL_DEVICE_NAME, 256, (char *)nowhere, NULL);
    return *nowhere;
}
