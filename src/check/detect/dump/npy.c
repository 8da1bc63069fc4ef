#include "check/detect/dump/npy.h"

#include "check/report/options.h"
#include "check/report/output.h"
#include "check/report/report.h"

#include <errno.h>
#include <fcntl.h>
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

static bool write_array(int file, const struct ck_capture *capture, void *data)
{
    enum { HEADER_BYTES = 192, PREFIX_BYTES = 10 };
    static const unsigned char prefix[PREFIX_BYTES] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREFIX_BYTES, 0};
    char shape[96];
    char header[HEADER_BYTES + 1];
    char fields[HEADER_BYTES - PREFIX_BYTES];
    struct element element = describe(capture, shape, sizeof shape);
    snprintf(fields, sizeof fields, "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%s), }",
             element.kind, element.bytes, shape);
    memcpy(header, prefix, sizeof prefix);
    snprintf(header + sizeof prefix, sizeof header - sizeof prefix, "%-*.*s\n",
             (int)sizeof fields - 1, (int)sizeof fields - 1, fields);
    return ck_write_quietly(&(struct ck_text){header, .size = HEADER_BYTES}, file) &&
           ck_write_quietly(&(struct ck_text){data, .size = capture->size}, file);
}

void ck_save_npy(const struct ck_capture *capture, enum ck_capture_time time, const char *kernel,
                 unsigned number)
{
    char *path = ck_alloc(PATH_MAX);
    const char *name = capture->param.name;
    const char *directory = ck_options.dump_directory;
    int start = snprintf(path, PATH_MAX, "%.3000s/", directory);
    snprintf(path + start, PATH_MAX - (size_t)start, "%.100s.%d.%u.arg%u%s%.100s.%s.npy", kernel,
             getpid(), number, capture->index, name ? "-" : "", name ? name : "",
             time == CK_BEFORE ? "before" : "after");
    /* A binary can give its kernels any name. */
    for (char *at = path + start; *at; at++) {
        if (*at == '/' || *at < ' ' || *at > '~')
            *at = '_';
    }
    mkdir(directory, 0777);
    void *data = capture->data[time];
    int file = data ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    bool written = file >= 0 && write_array(file, capture, data);
    if ((file >= 0 && close(file) != 0) || !written) {
        ck_report_problem("clferry: cannot save %s: %s\n", path,
                          data ? strerror(errno) : "the driver does not let the host read it");
        if (file >= 0)
            unlink(path);
    }
    ck_free(path);
}
