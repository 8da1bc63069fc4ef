#include "rig.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const struct bo_tally *tally;
bool is_forced;

void rig_start(int argc, char **argv)
{
    select_devices(argc, argv);
    const char *name = getenv(BO_TALLY_VARIABLE);
    int file = name ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    tally = mmap(NULL, sizeof *tally, PROT_READ, MAP_SHARED, file, 0);
    if (tally == MAP_FAILED || tally->processes == 0) {
        fputs("this program must run under clferry boost --summary\n", stderr);
        exit(EXIT_FAILURE);
    }
    close(file);
    const char *path = getenv("CLFERRY_PATH");
    is_forced = path && strcmp(path, "staged") == 0;
}

cl_command_queue rig_queue(const struct connection *connection,
                           cl_command_queue_properties properties)
{
    cl_int status;
    cl_command_queue queue =
        clCreateCommandQueue(connection->context, first_device->id, properties, &status);
    OK(status);
    return queue;
}

struct connection rig_open(cl_command_queue_properties properties)
{
    if ((first_device->queue_properties & properties) != properties)
        skip();
    cl_int status;
    struct connection connection = {
        clCreateContext(NULL, 1, &first_device->id, NULL, NULL, &status)};
    OK(status);
    connection.queue = rig_queue(&connection, properties);
    return connection;
}

void rig_close(struct connection *connection)
{
    OK(clFinish(connection->queue));
    OK(clReleaseCommandQueue(connection->queue));
    OK(clReleaseContext(connection->context));
}

static uint64_t calls_of(enum bo_way way, enum bo_outcome outcome)
{
    uint64_t calls = 0;
    for (size_t size = 0; size < BO_SIZES; size++)
        calls += tally->traffic[way][size][outcome].calls;
    return calls;
}

uint64_t calls_ending_as(enum bo_outcome outcome)
{
    uint64_t calls = 0;
    for (enum bo_way way = 0; way < BO_WAYS; way++)
        calls += calls_of(way, outcome);
    return calls;
}

uint64_t boosted(void)
{
    return calls_ending_as(BO_STAGED) + calls_ending_as(BO_MAPPED) + calls_ending_as(BO_BOUNCED) -
           calls_of(BO_MAP, BO_BOUNCED);
}

cl_int write_all(cl_command_queue queue, cl_mem buffer, const void *host, size_t size)
{
    return clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL);
}

cl_int read_all(cl_command_queue queue, cl_mem buffer, void *host, size_t size)
{
    return clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL);
}
