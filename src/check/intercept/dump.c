/* Arguments as files in version 1.0 of NumPy's format. */
#include "check/intercept/kernels.h"

#include "check/report/options.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct element {
    char kind;
    size_t bytes, lanes;
};

static struct element element_of(const struct ck_capture *capture)
{
    static const struct {
        const char *name;
        char kind;
        size_t bytes;
    } scalars[] = {{"char", 'i', 1}, {"uchar", 'u', 1}, {"short", 'i', 2}, {"ushort", 'u', 2},
                   {"int", 'i', 4},  {"uint", 'u', 4},  {"long", 'i', 8},  {"ulong", 'u', 8},
                   {"half", 'f', 2}, {"float", 'f', 4}, {"double", 'f', 8}};
    const char *type = capture->param.type ? capture->param.type : "";
    size_t letters = strcspn(type, "0123456789");
    size_t lanes = type[letters] ? strtoul(type + letters, NULL, 10) : 1;
    lanes += lanes == 3;
    for (size_t i = 0; i < FY_COUNT(scalars); i++) {
        if (strlen(scalars[i].name) == letters && strncmp(type, scalars[i].name, letters) == 0 &&
            lanes && lanes <= 16 && capture->size % (lanes * scalars[i].bytes) == 0)
            return (struct element){scalars[i].kind, scalars[i].bytes, lanes};
    }
    size_t record = capture->param.type_bytes;
    return (struct element){'u', 1, record && capture->size % record == 0 ? record : 1};
}

static struct element describe(const struct ck_capture *capture, char *shape, size_t room)
{
    if (capture->memory && capture->memory->view.type == CK_IMAGE) {
        const struct ck_image_layout *image = &capture->memory->image;
        snprintf(shape, room, "%zu, %zu, %zu, %zu", image->size[2], image->size[1], image->size[0],
                 image->pixel / image->channel_bytes);
        return (struct element){image->channel_kind, image->channel_bytes};
    }
    struct element element = element_of(capture);
    size_t count = capture->size / element.bytes / element.lanes;
    int used = capture->memory || count > 1 ? snprintf(shape, room, "%zu,", count) : 0;
    shape[used] = '\0';
    if (element.lanes > 1)
        snprintf(shape + used, room - (size_t)used, "%zu,", element.lanes);
    return element;
}

static bool write_array(FILE *file, const struct ck_capture *capture)
{
    enum { HEADER_BYTES = 192, PREFIX_BYTES = 10 };
    static const unsigned char prefix[PREFIX_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREFIX_BYTES, 0};
    char shape[96];
    char fields[HEADER_BYTES - PREFIX_BYTES];
    struct element element = describe(capture, shape, sizeof shape);
    snprintf(fields, sizeof fields, "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%s), }",
             element.kind, element.bytes, shape);
    return fwrite(prefix, sizeof prefix, 1, file) == 1 &&
           fprintf(file, "%-*s\n", (int)sizeof fields - 1, fields) > 0 &&
           fwrite(capture->data, 1, capture->size, file) == capture->size;
}

void ck_dump(const struct ck_capture *capture, const char *kernel, unsigned number,
             const char *when)
{
    char path[PATH_MAX];
    const char *name = capture->param.name;
    const char *directory = ck_options.dump_directory;
    int start = snprintf(path, sizeof path, "%.3000s/", directory);
    snprintf(path + start, sizeof path - (size_t)start, "%.100s.%d.%u.arg%u%s%.100s.%s.npy", kernel,
             getpid(), number, capture->index, name ? "-" : "", name ? name : "", when);
    /* A binary can give its kernels any name. */
    for (char *at = path + start; *at; at++) {
        if (*at == '/' || *at < ' ' || *at > '~')
            *at = '_';
    }
    mkdir(directory, 0777);
    FILE *file = capture->data ? fopen(path, "we") : NULL;
    bool written = file && write_array(file, capture);
    if ((file && fclose(file) != 0) || !written) {
        dprintf(STDERR_FILENO, "clferry: cannot save %s: %s\n", path,
                capture->data ? strerror(errno) : "the driver does not let the host read it");
        if (file)
            unlink(path);
    }
}
