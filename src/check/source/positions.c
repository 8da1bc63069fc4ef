#include "check/source/positions.h"

#include <string.h>

enum { MOST_SHOWN = 400 };

static const struct kf_file *file_of(const struct kf_inputs *inputs, uint32_t position)
{
    const struct kf_file *found = position ? &inputs->source : NULL;
    for (const struct kf_file *file = inputs->files; found && file; file = file->hh.next) {
        if (file->position > found->position && file->position <= position)
            found = file;
    }
    return found;
}

/* From 0. */
static size_t line_index(const struct kf_file *file, uint32_t position)
{
    size_t low = 0;
    for (size_t high = file->line_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(file->lines[middle] <= position - file->position ? &low : &high) = middle;
    }
    return low;
}

struct kf_line kf_line_at(const struct kf_unit *unit, const struct kf_inputs *inputs,
                          uint32_t position)
{
    const struct kf_file *file = file_of(inputs, position);
    if (!file)
        return (struct kf_line){.text = ""};
    size_t index = line_index(file, position);
    size_t offset = position - file->position;
    size_t begin = file->lines[index];
    begin = offset - begin > MOST_SHOWN ? offset - MOST_SHOWN / 2 : begin;
    size_t length = strnlen(file->text + begin, offset - begin + MOST_SHOWN / 2);
    if (index + 1 < file->line_count && file->lines[index + 1] - begin < length)
        length = file->lines[index + 1] - begin;
    length -= length && file->text[begin + length - 1] == '\n';
    struct kf_line line = {file->path, (unsigned)index + 1, file->text + begin, length};
    for (const struct kf_line_mark *mark = unit->line_marks; mark; mark = mark->earlier) {
        if (mark->position >= file->position && mark->position < position) {
            line.number = mark->number + (unsigned)(index - line_index(file, mark->position) - 1);
            line.file = mark->file ? mark->file : line.file;
            break;
        }
    }
    return line;
}

const struct kf_name *kf_macro_at(struct kf_unit *unit, const struct kf_inputs *inputs,
                                  uint32_t position)
{
    const struct kf_file *file = file_of(inputs, position);
    if (!file)
        return NULL;
    const char *at = memrchr(file->text, '\n', position - file->position);
    at = at ? at + 1 : file->text;
    kf_skip_space(&at);
    if (*at++ != '#' || kf_scan(unit, &at).name != kf_name(unit, "define"))
        return NULL;
    return kf_scan(unit, &at).name;
}
