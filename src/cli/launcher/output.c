#include "cli/launcher/output.h"

#include "check/report/options.h"
#include "cli/launcher/launcher.h"

#include <sys/stat.h>
#include <unistd.h>

static bool is_same_regular_file(int one, int other)
{
    struct stat a;
    struct stat b;
    return fstat(one, &a) == 0 && fstat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool output_open(struct output *output, const char *pattern)
{
    struct ck_text path = CK_TEXT_IN(output->path);
    output->has_pid = ck_expand_path(&path, pattern);
    output->is_new = lstat(output->path, &(struct stat){0}) != 0;
    output->file = fopen(output->path, "ae");
    return output->file || cannot("write", output->path);
}

bool output_is_same(const struct output *one, const struct output *other)
{
    return one->file && other->file && is_same_regular_file(fileno(one->file), fileno(other->file));
}

bool output_empty(const struct output *output)
{
    if (!output->file)
        return true;
    int file = fileno(output->file);
    bool is_its_own = is_same_regular_file(file, file) &&
                      !is_same_regular_file(file, STDOUT_FILENO) &&
                      !is_same_regular_file(file, STDERR_FILENO);
    return !is_its_own || ftruncate(file, 0) == 0 || cannot("empty", output->path);
}

bool output_close(struct output *output)
{
    bool has_failed = ferror(output->file);
    has_failed |= fclose(output->file) != 0;
    output->file = NULL;
    return !has_failed || cannot("write", output->path);
}

void output_discard(struct output *output)
{
    if (!output->file)
        return;
    fclose(output->file);
    output->file = NULL;
    if (output->is_new)
        unlink(output->path);
}
