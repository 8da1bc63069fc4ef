/* What a snippet on any page may use without declaring it. */
#include <clferry.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* <unistd.h> has a function of this name. */
#define link the_link

extern cl_context context;
extern cl_device_id device;
extern cl_command_queue queue;
extern cl_kernel kernel;
extern cl_event event;
extern cl_int status;
extern ferry_link *link;
extern size_t size, count;
